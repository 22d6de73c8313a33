import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  convertToModelMessages,
  generateText,
  jsonSchema,
  type LanguageModelMiddleware,
  type ModelMessage,
  readUIMessageStream,
  stepCountIs,
  streamText,
  type ToolSet,
  tool,
  type UIMessage,
  wrapLanguageModel,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { repairToolCalls } from "../src/ai/index.js";
import { openEditor } from "./support/editor.js";
import { call, calling, lastPrompt, type Reply, scripted, streamed } from "./support/model.js";
import { editSchema, spy } from "./support/tools.js";
import { workspace } from "./support/workspace.js";

const { root, options, daemon, freeze } = workspace();
const middleware = repairToolCalls(options);
const LENGTH = { unified: "length", raw: "max_tokens" } as const;
const anything = jsonSchema({});

for (const mode of ["generateText", "streamText"]) {
  async function run(
    replies: Reply[],
    tools: ToolSet,
    more: { messages?: ModelMessage[]; middleware?: LanguageModelMiddleware | [] } = {},
  ) {
    const mock = scripted(replies);
    const model = wrapLanguageModel({ model: mock, middleware: more.middleware ?? middleware });
    const messages: ModelMessage[] = [{ role: "user", content: "Go." }, ...(more.messages ?? [])];
    const settings = { model, tools, messages, stopWhen: stepCountIs(9) };
    const result = mode === "generateText" ? await generateText(settings) : streamText({ ...settings, onError() {} });
    if ("fullStream" in result) for await (const part of result.fullStream) if (part.type === "error") throw part.error;
    const content = (await result.steps).flatMap((step) => step.content);
    return { content, history: (await result.response).messages, ...lastPrompt(mock) };
  }

  describe(mode, () => {
    test("a misspelt optional key is repaired, where the SDK alone drops it", async () => {
      const { ran, edit } = spy();
      const replies = [calling("edit", '{"path": "a", "dry_run": true}')];
      await run(replies, { edit }, { middleware: [] });
      const { results, prompt } = await run(replies, { edit });
      assert.deepEqual(ran, [{ path: "a" }, { path: "a", dryRun: true }]);
      assert.deepEqual(results, [{ type: "text", text: "ok\n\nUse dryRun, not dry_run." }]);
      assert.doesNotMatch(JSON.stringify(prompt), /argrepair/);
    });

    test("broken JSON and a wrong name are repaired", async () => {
      const { ran, edit } = spy();
      await run([calling("functions.Edit", "{path: 'a', dryRun: True,}")], { other: spy().edit, edit });
      assert.deepEqual(ran, [{ path: "a", dryRun: true }]);
    });

    test("a name that fits two tools runs neither", async () => {
      const { ran, edit } = spy();
      const { results } = await run([calling("EditFile", '{"path": "a"}')], { edit_file: edit, editFile: edit });
      assert.deepEqual(ran, []);
      assert.match(results[0]?.text ?? "", /unavailable tool.*Note on your call/s);
    });

    test("a clean call's result is untouched, and hints follow a JSON result", async () => {
      const edit = tool({ inputSchema: editSchema, execute: async () => ({ n: 1 }) });
      const { results } = await run([calling("edit", '{"path": "a"}'), calling("edit", '{"Path": "a"}')], { edit });
      assert.equal(results[0]?.type, "json");
      assert.deepEqual(results[1], { type: "text", text: '{"n":1}\n\nUse path, not Path.' });
    });

    for (const [name, reply] of Object.entries({
      "in its text": calling("edit", '{"path": "a", "content": "hel', LENGTH),
      "under a normal stop": calling("edit", '{"path": "a"'),
      "and closed by the provider": calling("edit", '{"path": "a"}', LENGTH),
      "before its text": calling("edit", "", LENGTH),
      "by a filter": calling("edit", "{}", { unified: "content-filter", raw: "new_filter" }),
      "by the raw reason alone": calling("edit", '{"path": "a"}', { unified: "tool-calls", raw: "length" }),
      "by an error": calling("edit", "{}", { unified: "error", raw: undefined }),
    })) {
      test(`a call cut off ${name} is neither run nor offered for approval`, async () => {
        for (const needsApproval of [false, true]) {
          const { ran, edit } = spy(anything, { needsApproval });
          const { content, results } = await run([reply], { edit });
          assert.deepEqual(ran, []);
          assert.deepEqual(
            content.map(({ type }) => type),
            ["tool-call", "tool-error", "text"],
          );
          assert.match(results[0]?.text ?? "", /^The call to edit was not run.*cut off/s);
        }
      });
    }

    test("a void reply voids every call", async () => {
      const { edit } = spy(editSchema, { needsApproval: true });
      const sent = [call("edit", '{"path": "a"}'), call("edit", '{"path": "b"}')];
      const finish = { unified: "content-filter", raw: "refusal" } as const;
      const { content, results } = await run([{ content: sent, finish }], { edit });
      assert.ok(!content.some(({ type }) => type === "tool-approval-request"));
      assert.deepEqual(
        results.map(({ text }) => text.startsWith("The call to edit was not run")),
        [true, true],
      );
    });

    test("an earlier call can be the cut one", async () => {
      const { ran, edit } = spy();
      const sent = [call("edit", '{"path": "a'), call("edit", '{"path": "b"}')];
      const { results } = await run([{ content: sent, finish: LENGTH }], { edit });
      assert.deepEqual([ran, results.map(({ text }) => /cut off/.test(text))], [[], [true, true]]);
    });

    test("a call that another follows is whole, and the reply keeps its order", async () => {
      const { ran, edit } = spy();
      const between = { type: "text", text: "And:" } as const;
      const sent = [call("edit", "{path: 'a'}"), between, call("edit", "{path: 'b'}")];
      const { content } = await run([{ content: sent, finish: { unified: "tool-calls", raw: "length" } }], { edit });
      assert.deepEqual(ran, [{ path: "a" }]);
      assert.deepEqual(
        content.slice(0, 3).map(({ type }) => type),
        ["tool-call", "text", "tool-call"],
      );
    });

    test("valid JSON that is refused does not run, even where the SDK checks nothing", async () => {
      const { ran, edit } = spy(anything);
      const { results } = await run([calling("edit", '{"path": "a",\n"path": "b"}')], { edit });
      assert.deepEqual(ran, []);
      assert.match(results[0]?.text ?? "", /^The call to edit was not run/);
    });

    test("the model gets the refusal beside what it sent, and retries", async () => {
      const { ran, edit } = spy();
      const replies = ['{"path": "a", "dryRum": true}', '{"path": "a", "dryRun": true}'].map((t) => calling("edit", t));
      const { calls, results } = await run(replies, { edit });
      assert.deepEqual(ran, [{ path: "a", dryRun: true }]);
      assert.deepEqual(calls[0]?.input, { path: "a", dryRum: true });
      assert.equal(results[0]?.type, "error-text");
      assert.match(results[0].text, /^The call to edit was not run.*dryRum.*Send the whole call again, corrected\.$/s);
    });

    for (const [name, schema, sent, meant] of [
      ["edit", editSchema, "{file: 'a', dry_run: 'true'}", { path: "a", dryRun: true }],
      ["task", z.object({ task: z.string() }), JSON.stringify({ task: 'Say \\"hi\\".' }), { task: 'Say "hi".' }],
      ["yield", z.object({ result: z.unknown() }), JSON.stringify({ result: '{"n": 1}' }), { result: { n: 1 } }],
    ] as const) {
      test(`approval, hooks, events, history and ${name} get the same arguments`, async () => {
        const seen: unknown[] = [];
        const { ran, edit } = spy(schema, {
          needsApproval: (input) => seen.push(input) > 0,
          onInputAvailable: ({ input }) => void seen.push(input),
        });
        const { content, history } = await run([calling(name, sent)], { [name]: edit });
        const request = content.find((part) => part.type === "tool-approval-request");
        assert.ok(request);
        assert.deepEqual([ran, seen, request.toolCall.input], [[], [meant, meant], meant]);

        const approval = { type: "tool-approval-response", approvalId: request.approvalId, approved: true } as const;
        const messages: ModelMessage[] = [...history, { role: "tool", content: [approval] }];
        const { calls } = await run([], { [name]: edit }, { messages });
        assert.deepEqual([ran, calls[0]?.input], [[meant], meant]);
      });
    }

    test("a large integer is refused, unless a string can hold it", async () => {
      const { ran, edit } = spy();
      const texts = [
        '{"path": "a", "id": 9007199254740993}',
        '{"path": "a", "id": "9007199254740993"}',
        '{"path": 9007199254740993, "id": 9007199254740991}',
      ];
      const { results, prompt } = await run([{ content: texts.map((text) => call("edit", text)) }], { edit });
      assert.deepEqual(ran, [{ path: "9007199254740993", id: 9007199254740991 }]);
      for (const index of [0, 1]) assert.match(results[index]?.text ?? "", /^The call to edit was not run.* \/id /s);
      assert.doesNotMatch(JSON.stringify(prompt), /9007199254740992/);
    });

    test("a key that only explains gets a hint from zod's objects, and is passed on to an authored closed one", async () => {
      const authored = jsonSchema({ properties: { path: { type: "string" } }, additionalProperties: false });
      const told = [];
      for (const { edit } of [spy(), spy(z3.object({ path: z3.string() })), spy(authored)]) {
        const { results } = await run([calling("edit", '{"path": "a", "reason": "x"}')], { edit });
        told.push(results[0]?.text.replace(/\n\n.*reason.*/s, " and a hint"));
      }
      assert.deepEqual(told, ["ok and a hint", "ok and a hint", "ok"]);
    });

    test("concurrent requests are checked against their own tools", async () => {
      const keys = ["dryRun", "dry_run", "DryRun", "dry-run"];
      const ran = await Promise.all(
        keys.map(async (key, index) => {
          const { ran, edit } = spy(z.object({ [key]: z.boolean() }));
          const names = ["edit", "Edit", ...keys.map((_, other) => `functions.own${other}`)];
          const content = names.map((name) => call(name, '{"DRY_RUN": true}'));
          await run([{ content }], { edit, [`own${index}`]: edit });
          return ran;
        }),
      );
      assert.deepEqual(
        ran,
        keys.map((key) => Array(3).fill({ [key]: true })),
      );
    });

    test("a call that the provider ran is left alone", async () => {
      const search = { ...call("search", '{"Query": 1}'), providerExecuted: true, dynamic: true };
      const missing = repairToolCalls({ command: [join(root, "missing")] });
      const { content } = await run([{ content: [search] }], {}, { middleware: missing });
      assert.deepEqual(content[0]?.type === "tool-call" && content[0].input, { Query: 1 });
    });

    test("a provider's tool that runs here has its text checked, unless that is free text", async () => {
      const { ran, edit } = spy(anything, { type: "provider", id: "acme.shell", args: {} });
      const replies = ["{command: 'ls'}", '{"command": "rm', '"free text"'].map((text) => calling("shell", text));
      const { results } = await run(replies, { shell: edit });
      assert.deepEqual(ran, [{ command: "ls" }, "free text"]);
      assert.equal(results[0]?.text, "ok");
    });

    test("a call that cannot be checked is an error, and does not run", async () => {
      const { ran, edit } = spy();
      const missing = repairToolCalls({ command: [join(root, "missing")] });
      const replies = [calling("edit", '{"path": "a"}')];
      await assert.rejects(run(replies, { edit }, { middleware: missing }), { code: "cannot-start" });
      assert.deepEqual(ran, []);
    });

    test("a tool whose schema cannot be used gets its whole calls as written", async () => {
      const { ran, edit } = spy(jsonSchema({ $ref: "#/$defs/missing" }));
      await run([calling("edit", '{"path": "a'), calling("edit", '{"path": "b"}')], { edit });
      assert.deepEqual(ran, [{ path: "b" }]);
    });

    test("an error from the server is no go-ahead", async () => {
      const { ran, edit } = spy();
      const failing = repairToolCalls({ ...options, posture: "loose" as "off" });
      const expected = { code: "bad-request", message: /posture must be/ };
      await assert.rejects(run([calling("edit", '{"path": "a"}')], { edit }, { middleware: failing }), expected);
      assert.deepEqual(ran, []);
    });

    test("a tool that cannot be checked costs the others nothing", async () => {
      const { ran, edit } = spy();
      await run([calling("edit", "{path: 'a'}")], { edit, broken: spy(jsonSchema({ $ref: "#/$defs/missing" })).edit });
      assert.deepEqual(ran, [{ path: "a" }]);
    });

    test("killing the server between and during calls loses none and runs none twice", async () => {
      const { ran, edit } = spy();
      const between = () => process.kill(daemon().pid, "SIGKILL");
      const during = () => setTimeout(freeze(), 200);
      const replies = [
        calling("edit", "{path: '1'}"),
        { ...calling("edit", "{path: '2'}"), onSent: between },
        { ...calling("edit", "{path: '3'}"), onSent: during },
        { ...calling("functions.edit", "{path: '4'}"), onSent: during },
      ];
      await run(replies, { edit });
      assert.deepEqual(ran, [{ path: "1" }, { path: "2" }, { path: "3" }, { path: "4" }]);
    });

    test("a refusal reaches an editor, at the line that creates the middleware", async (t) => {
      const editor = await openEditor(options);
      t.after(editor.close);
      await run([calling(mode, "{}")], { [mode]: spy().edit });
      const { uri, range, code, data } = await editor.diagnosticFor(mode);
      assert.deepEqual([uri, code, data.models], [import.meta.url, "invalid", ["acme/small-1"]]);
      const line = readFileSync(new URL(uri), "utf8").split("\n")[range.start.line];
      assert.equal(line, "const middleware = repairToolCalls(options);");
    });

    test("middleware with the same options shares one process", async () => {
      const again = () =>
        run([calling("edit", "{}")], { edit: spy().edit }, { middleware: repairToolCalls({ ...options }) });
      await again();
      const { connections } = daemon();
      await Promise.all([again(), again(), again()]);
      assert.ok(daemon().connections <= connections);
    });
  });
}

test("a stream that ends without a stop reason counts as cut off", async () => {
  const model = wrapLanguageModel({ model: scripted([calling("edit", '{"path": "a"}', null)]), middleware });
  const { edit } = spy(editSchema, { needsApproval: true });
  const types = [];
  for await (const part of streamText({ model, tools: { edit }, prompt: "Go." }).fullStream) types.push(part.type);
  assert.deepEqual([types.includes("tool-error"), types.includes("tool-approval-request")], [true, false]);
});

test("refusals and hints survive a chat that is stored as UI messages", async () => {
  const content = [call("functions.edit", '{"Path": "a"}'), call("edit", '{"path": "a", "dryRum": true}')];
  const mock = scripted([{ content }]);
  const settings = { model: wrapLanguageModel({ model: mock, middleware }), tools: { edit: spy().edit } };
  let stored = "";
  const stream = streamText({ ...settings, prompt: "Go." }).toUIMessageStream();
  for await (const message of readUIMessageStream({ stream })) stored = JSON.stringify(message);

  const messages = await convertToModelMessages([JSON.parse(stored) as UIMessage]);
  await streamText({ ...settings, messages }).consumeStream();
  const { calls, results } = lastPrompt(mock);
  assert.equal(calls[0]?.toolName, "edit");
  assert.match(results[0]?.text ?? "", /Use path, not Path/);
  assert.match(results[1]?.text ?? "", /^The call to edit was not run/);
});

test("text and the input of each call arrive before the stream ends", async () => {
  const early = [{ type: "text", text: "<tool_call>" } as const, call("edit", "{}"), call("edit", '{"path": "b"}')];
  const stream = new ReadableStream({
    start(source) {
      for (const part of early.flatMap(streamed)) source.enqueue(part);
    },
  });
  const model = wrapLanguageModel({ model: new MockLanguageModelV3({ doStream: { stream } }), middleware });
  const deltas = [];
  for await (const part of (await model.doStream({ prompt: [] })).stream) {
    assert.notEqual(part.type, "tool-call");
    if ("delta" in part && deltas.push(part.delta) === 3) break;
  }
  assert.deepEqual(deltas, ["<tool_call>", "{}", '{"path": "b"}']);
});

test("a streamed text call is cut from a stored chat's prompt, unless the text has been edited", async () => {
  const text = 'Sure.\n<tool_call>{"name": "edit", "arguments": {"path": "a.md"}}</tool_call>';
  const mock = scripted([{ content: [{ type: "text", text }], finish: { unified: "stop", raw: "stop" } }]);
  const settings = { model: wrapLanguageModel({ model: mock, middleware }), tools: { edit: spy().edit } };
  const stream = streamText({ ...settings, prompt: "Go." }).toUIMessageStream();
  let stored = {} as UIMessage;
  for await (const message of readUIMessageStream({ stream })) stored = JSON.parse(JSON.stringify(message));

  async function replayed(): Promise<string[]> {
    await streamText({ ...settings, messages: await convertToModelMessages([stored]) }).consumeStream();
    const content = lastPrompt(mock).prompt[0]?.content as { type: string; text?: string }[];
    return content.map((part) => part.text?.trim() ?? part.type);
  }
  assert.deepEqual(await replayed(), ["Sure.", "tool-call"]);
  for (const part of stored.parts) if (part.type === "text") part.text = "Edited.";
  assert.deepEqual(await replayed(), ["Edited.", "tool-call"]);
});
