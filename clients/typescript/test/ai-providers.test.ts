// The middleware between the real SDK and its real providers.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  generateText,
  type LanguageModelMiddleware,
  Output,
  stepCountIs,
  streamText,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import { type MiddlewareOptions, repairToolCalls } from "../src/ai/index.js";
import { Client } from "../src/index.js";
import {
  type Answer,
  anthropic,
  chat,
  functionCall,
  message,
  responses,
  serve,
  type Wire,
  withUsage,
} from "./support/apis.js";
import { editSchema, spy } from "./support/tools.js";
import { workspace } from "./support/workspace.js";

type Answers = [Answer, ...Answer[]];

const { root, options } = workspace();
const middleware = repairToolCalls(options);
const trusted = join(root, "trusted");
mkdirSync(trusted);
writeFileSync(join(trusted, "argrepair.json5"), JSON.stringify({ models: { "*": { dialects: ["hermes"] } } }));
/** With these settings, a call that ends the reply needs no confirming. */
const trusting = { using: repairToolCalls({ ...options, root: trusted }) };
const MARKUP = '<tool_call>\n{"name": "edit", "arguments": {"path": "a"}}\n</tool_call>';
const THINKING = { type: "thinking", thinking: "Hm.", signature: "signed" };
const REASONING = { type: "reasoning", id: "rs_1", encrypted_content: "sealed", summary: [] };
const toolUse = (input: object, more = {}) => ({ type: "tool_use", id: "toolu_1", name: "edit", input, ...more });

async function runIn(mode: string, answers: Answers, tools: ToolSet, more: Wire = {}) {
  const { model: base, requests, close } = await serve(answers);
  const { using = middleware, ...rest }: { using?: LanguageModelMiddleware | [] } = more;
  const model = wrapLanguageModel({ model: base, middleware: using });
  const settings = { model, tools, prompt: "Go.", stopWhen: stepCountIs(4), maxRetries: 0, ...rest };
  try {
    if (mode === "generateText") {
      const { steps } = await generateText(settings);
      return { requests, steps, parts: steps.flatMap((step): Wire[] => step.content) };
    }
    const result = streamText({ ...settings, onError() {} });
    const parts: Wire[] = [];
    for await (const part of result.fullStream) parts.push(part);
    return { requests, parts, steps: await Promise.resolve(result.steps).catch(() => []) };
  } finally {
    close();
  }
}

/** What the application and the provider saw, less the clocks' readings, the port and the SDK's random ids. */
function seen({ requests, parts, steps }: Awaited<ReturnType<typeof runIn>>) {
  const timeless = parts.map(({ response: _response, performance: _performance, ...part }) => part);
  const text = JSON.stringify({ requests, timeless, reasons: steps.map((step) => step.finishReason) });
  return JSON.parse(text.replace(/aitxt-\w+|127\.0\.0\.1:\d+/g, "random"));
}

for (const mode of ["generateText", "streamText"]) {
  const run = (answers: Answers, tools: ToolSet, more?: object) => runIn(mode, answers, tools, more);

  describe(`${mode}: calls written as text`, () => {
    test("one runs once, and is structured in the history", async () => {
      const available: unknown[] = [];
      const { ran, edit } = spy(editSchema, { onInputAvailable: ({ input }) => void available.push(input) });
      const { requests, steps } = await run([chat(`I will edit it.\n${MARKUP}`)], { edit }, trusting);
      assert.deepEqual([ran, available], [[{ path: "a" }], [{ path: "a" }]]);
      const [, said, result] = requests[1].messages;
      assert.equal(said.content.trim(), "I will edit it.");
      assert.deepEqual(said.tool_calls[0].function, { name: "edit", arguments: '{"path":"a"}' });
      assert.deepEqual(result, { role: "tool", tool_call_id: said.tool_calls[0].id, content: "ok" });
      assert.equal(steps[0]?.finishReason, "tool-calls");
      assert.equal(steps[0].text.includes(MARKUP), mode === "streamText");
    });

    test("one with prose round it is asked about, and runs when it is sent alone", async () => {
      const { ran, edit } = spy();
      const markup = MARKUP.replace('"a"', '"notes.md"');
      const { requests } = await run([chat(`I will edit it.\n${markup}`), chat(markup)], { edit });
      assert.match(requests[1].messages[2].content, /send the call alone/);
      assert.deepEqual([ran, requests[2].messages[2].content], [[{ path: "notes.md" }], "ok"]);
    });

    test("an echo of the system prompt is asked about", async () => {
      const { ran, edit } = spy();
      const { requests } = await run([chat(MARKUP)], { edit }, { system: `For example:\n${MARKUP}` });
      assert.deepEqual(ran, []);
      assert.match(requests[1].messages.at(-1).content, /quotation/);
    });

    test("bare JSON runs when no output format is set", async () => {
      const { ran, edit } = spy();
      await run([chat('{"name": "edit", "arguments": {"path": "a"}}')], { edit });
      assert.deepEqual(ran, [{ path: "a" }]);
    });

    test("the same one in two turns runs twice, under two ids", async () => {
      const { ran, edit } = spy();
      const { requests } = await run([chat(MARKUP), chat(MARKUP)], { edit });
      const ids = requests[2].messages.flatMap((item: Wire) => item.tool_call_id ?? []);
      assert.deepEqual([ran.length, new Set(ids).size], [2, 2]);
      assert.doesNotMatch(JSON.stringify(requests), /<tool_call>/);
    });

    test("one that spans text blocks is cut from both, and signed thinking stays", async () => {
      const { ran, edit } = spy();
      const blocks = [`First.\n${MARKUP.slice(0, 20)}`, MARKUP.slice(20)].map((text) => ({ type: "text", text }));
      const { requests } = await run([anthropic([THINKING, ...blocks], "end_turn")], { edit }, trusting);
      const [thinking, text, call, ...rest] = requests[1].messages[1].content;
      assert.deepEqual([ran.length, thinking, text.text.trim(), call.name, rest], [1, THINKING, "First.", "edit", []]);
    });

    test("one that ends the reasoning is asked about, and the reasoning stays", async () => {
      const { ran, edit } = spy();
      const thinking = { ...THINKING, thinking: `Hm.\n${MARKUP}` };
      const { requests } = await run([anthropic([thinking], "end_turn")], { edit });
      const [first, second] = requests[1].messages[1].content;
      assert.deepEqual([ran, first, second.input], [[], thinking, { path: "a" }]);
      assert.match(requests[1].messages[2].content[0].content, /send the call alone/);
    });

    test("a refused one comes back to the model beside what it sent", async () => {
      const { ran, edit } = spy();
      const { requests } = await run([chat(MARKUP.replace('"a"', '"a", "dryRum": true'))], { edit });
      const [, said, result] = requests[1].messages;
      assert.deepEqual([ran, JSON.parse(said.tool_calls[0].function.arguments)], [[], { path: "a", dryRum: true }]);
      assert.match(result.content, /The call to edit was not run.*dryRum/s);
    });

    for (const [name, output] of Object.entries({ text: `Page:\n${MARKUP}`, JSON: { page: [MARKUP] } })) {
      test(`an echo of a tool's ${name} does not run`, async () => {
        const { ran, edit } = spy();
        const read = spy(editSchema, {}, output).edit;
        const { steps } = await run([chat("", [["read", '{"path": "p"}']]), chat(MARKUP)], { edit, read });
        assert.deepEqual([ran, steps.map(({ text }) => text)], [[], ["", MARKUP]]);
      });
    }

    test("an echo of a user's file does not run", async () => {
      const { ran, edit } = spy();
      const prompt = [
        { role: "user", content: [{ type: "file", mediaType: "text/plain", data: Buffer.from(MARKUP) }] },
      ];
      const { steps } = await run([anthropic([{ type: "text", text: MARKUP }], "end_turn")], { edit }, { prompt });
      assert.deepEqual([ran, steps[0]?.text], [[], MARKUP]);
    });

    const json = '{"name": "edit", "arguments": {"path": "a"}}';
    for (const [name, answer, settings, more] of [
      ["the reply is cut off", chat(MARKUP, [], "length"), {}, {}],
      ["the reply just stops", chat(MARKUP, [], null), {}, {}],
      ["no call is allowed", chat(MARKUP), { toolChoice: "none" }, {}],
      ["it is the JSON that was asked for", chat(json), { output: Output.json() }, {}],
      ["that JSON holds markup", chat(JSON.stringify({ example: MARKUP })), { output: Output.json() }, {}],
      ["only programs may call", chat(json), {}, { providerOptions: { any: { allowedCallers: ["programmatic"] } } }],
      ["the posture is minimal", chat(MARKUP), { using: repairToolCalls({ ...options, posture: "minimal" }) }, {}],
      ["the server is missing", chat(MARKUP), { using: repairToolCalls({ command: [join(root, "none")] }) }, {}],
    ] as [string, Answer, object, object][]) {
      test(`it stays prose when ${name}`, async () => {
        const { ran, edit } = spy(editSchema, more);
        const alone = await run([answer], { edit }, { ...settings, using: [] });
        assert.deepEqual(seen(await run([answer], { edit }, settings)), seen(alone));
        assert.deepEqual([ran, alone.requests.length], [[], 1]);
      });
    }
  });

  describe(`${mode}: the token limit`, () => {
    const whole = '{"path": "a"}';
    for (const [name, answer] of Object.entries({
      Chat: chat("", [["edit", whole]], "tool_calls"),
      Responses: responses([functionCall("edit", whole)]),
      Anthropic: anthropic([toolUse({ path: "a" })]),
      text: chat(MARKUP),
    })) {
      test(`${name}: a whole-looking call runs below it, and not at it`, async () => {
        const { ran, edit } = spy();
        const { requests } = await run([withUsage(50, answer)], { edit }, { maxOutputTokens: 50 });
        assert.equal(ran.length, 0);
        assert.match(JSON.stringify(requests[1]), /The call to edit was not run/);
        await run([withUsage(49, answer)], { edit }, { maxOutputTokens: 50 });
        assert.deepEqual(ran, [{ path: "a" }]);
      });
    }

    test("a thinking budget that the provider adds is part of it", async () => {
      const { ran, edit } = spy();
      const providerOptions = { anthropic: { thinking: { type: "enabled", budgetTokens: 2000 } } };
      for (const tokens of [2049, 2050]) {
        const answer = withUsage(tokens, anthropic([toolUse({ path: String(tokens) })]));
        await run([answer], { edit }, { maxOutputTokens: 50, providerOptions });
      }
      assert.deepEqual(ran, [{ path: "2049" }]);
    });
  });

  describe(`${mode}: nothing is taken from the SDK`, () => {
    const program = { caller: { type: "code_execution_20250825", tool_id: "srvtoolu_1" } };
    const namespace = { name: "files", description: "Files." };
    const shapes: Record<string, (input: object) => Answer> = {
      Chat: (input) => chat("Sure.", [["edit", JSON.stringify(input)]], "tool_calls"),
      Responses: (input) => responses([REASONING, functionCall("edit", JSON.stringify(input), { namespace: "files" })]),
      Anthropic: (input) => anthropic([THINKING, toolUse(input), { type: "text", text: "Then this." }]),
    };

    for (const [api, shape] of Object.entries(shapes)) {
      test(`${api}: a clean call changes nothing, and a repaired one adds only its hint`, async () => {
        const tools = { edit: spy(editSchema, { providerOptions: { openai: { namespace } } }).edit };
        for (const store of [true, false]) {
          const settings = { providerOptions: { openai: { store } } };
          const alone = await run([shape({ path: "a" })], tools, { ...settings, using: [] });
          assert.equal(alone.requests.length, 2);
          assert.deepEqual(seen(await run([shape({ path: "a" })], tools, settings)), seen(alone));
          const { requests } = await run([shape({ Path: "a" })], tools, settings);
          const hinted = JSON.stringify(alone.requests).replace('"ok"', '"ok\\n\\nUse path, not Path."');
          assert.deepEqual(requests, JSON.parse(hinted));
        }
      });
    }

    for (const [name, shape, more] of [
      ["a program's call", (input) => anthropic([toolUse(input, program)]), {}],
      ["a tool with an output schema", shapes.Responses, { providerOptions: { openai: { outputSchema: {} } } }],
    ] as [string, (input: object) => Answer, object][]) {
      test(`the result of ${name} stays JSON`, async () => {
        const { ran, edit } = spy(editSchema, more, { n: 1 });
        const alone = await run([shape({ path: "a" })], { edit }, { using: [] });
        assert.deepEqual((await run([shape({ Path: "a" })], { edit })).requests, alone.requests);
        assert.equal(ran.length, 2);
      });
    }

    for (const [api, shape] of Object.entries(shapes)) {
      test(`${api}: a question is a request that the SDK could have made, and leaves no trace`, async () => {
        const tools = { edit: spy(editSchema, { providerOptions: { openai: { namespace } } }).edit };
        const [doubtful, corrected] = [shape({ path: "a", mood: "calm" }), shape({ path: "a" })];
        const settings = { providerOptions: { openai: { store: false } } };
        const { requests } = await run([doubtful, corrected], tools, settings);
        const alone = await run([corrected], tools, { ...settings, using: [] });
        assert.deepEqual(requests[2], alone.requests[1]);
        const asked = JSON.stringify(requests[1]);
        assert.match(asked, /mood.*calm.*The call to edit was not run/);
        assert.doesNotMatch(asked, /argrepair/);
        for (const seal of ["signed", "sealed"])
          assert.equal(asked.includes(seal), JSON.stringify(requests[2]).includes(seal));
      });
    }

    test("a refused call keeps its reasoning, id, namespace and caller", async () => {
      const fields = { namespace: "files", caller: { type: "program", caller_id: "program_1" } };
      const answers: Answers = [responses([REASONING, functionCall("edit", "{id: 1}", fields)])];
      const [alone, wrapped] = [
        await run(answers, { edit: spy().edit }, { using: [] }),
        await run(answers, { edit: spy().edit }),
      ];
      assert.match(wrapped.requests[1].input.at(-1).output, /The call to edit was not run/);
      for (const { requests } of [alone, wrapped]) delete requests[1].input.at(-1).output;
      assert.deepEqual(wrapped.requests, alone.requests);
    });

    test("a near name is repaired only within the call's namespace", async () => {
      const { ran, edit } = spy(editSchema, { providerOptions: { openai: { namespace } } });
      for (const name of ["files", "mail"]) {
        await run([responses([functionCall("Edit", JSON.stringify({ path: name }), { namespace: name })])], { edit });
      }
      assert.deepEqual(ran, [{ path: "files" }]);
    });

    for (const [name, answer] of Object.entries({
      call: responses([functionCall("edit", '{"path": "a"}', { status: "incomplete" })]),
      response: responses([functionCall("edit", '{"path": "a"}')], "cancelled"),
    })) {
      test(`the status of a ${name} is heeded, which the SDK alone ignores`, async () => {
        const { ran, edit } = spy();
        await run([answer], { edit }, { using: [] });
        const { requests } = await run([answer], { edit });
        assert.equal(ran.length, 1);
        assert.match(requests[1].input.at(-1).output, /The call to edit was not run/);
      });
    }
  });

  describe(`${mode}: observing and switching off`, () => {
    const answers: Answers = [
      responses([functionCall("edit", '{"path": "a", "dry_run": true, "id": 9007199254740993}')]),
      responses([functionCall("edit", "{path: 'a'")]),
      responses([message(MARKUP)]),
    ];

    async function assertUnchanged(using: LanguageModelMiddleware) {
      const [alone, wrapped] = [spy(), spy()];
      const expected = await run(answers, { edit: alone.edit }, { using: [] });
      assert.equal(expected.requests.length, 3);
      assert.deepEqual(seen(await run(answers, { edit: wrapped.edit }, { using })), seen(expected));
      assert.deepEqual(wrapped.ran, alone.ran);
    }

    test("observe changes nothing, and reports what it would refuse", async (t) => {
      const watcher = new Client(options);
      t.after(() => watcher.close());
      const refusals = await watcher.refusals();
      await assertUnchanged(repairToolCalls({ ...options, observe: true }));
      const { value } = await refusals.next();
      assert.deepEqual([value.tool, value.model], ["edit", "openai/gpt-5"]);
    });

    test("observe without a server only warns", async () => {
      const warning = once(process, "warning");
      await assertUnchanged(repairToolCalls({ command: [join(root, mode)], observe: true }));
      assert.match((await warning)[0].message, /unchecked.*Cannot start/);
    });

    test("posture off and ARGREPAIR_DISABLE change nothing, and start no server", async (t) => {
      const trace = join(root, "started");
      const code = `require("fs").writeFileSync(${JSON.stringify(trace)}, "")`;
      const command: MiddlewareOptions["command"] = [process.execPath, "-e", code, "--"];
      await assertUnchanged(repairToolCalls({ command, posture: "off" }));
      await assertUnchanged(repairToolCalls({ command, env: { ARGREPAIR_DISABLE: "yes" } }));
      t.after(() => delete process.env.ARGREPAIR_DISABLE);
      process.env.ARGREPAIR_DISABLE = " True ";
      await assertUnchanged(repairToolCalls({ command }));
      assert.ok(!existsSync(trace));
    });

    for (const [key, name] of Object.entries({ models: "openai/gpt-5", tools: "edit" })) {
      test(`posture off in the settings' ${key} changes nothing`, async () => {
        const folder = join(root, key);
        mkdirSync(folder, { recursive: true });
        writeFileSync(join(folder, "argrepair.json5"), JSON.stringify({ [key]: { [name]: { posture: "off" } } }));
        await assertUnchanged(repairToolCalls({ ...options, root: folder }));
      });
    }
  });
}

describe("streams", () => {
  for (const answer of [chat("", [["edit", '{"path": "a"}']], null), anthropic([toolUse({ path: "a" })], null)]) {
    test(`${answer.api}: one that just stops neither runs its call nor offers it for approval`, async () => {
      for (const needsApproval of [false, true]) {
        const { ran, edit } = spy(editSchema, { needsApproval });
        const types = (await runIn("streamText", [answer], { edit })).parts.map(({ type }) => type);
        assert.deepEqual(
          [ran, types.includes("tool-error"), types.includes("tool-approval-request")],
          [[], true, false],
        );
      }
    });
  }

  test("a chunk that the provider cannot read voids the reply", async () => {
    const { ran, edit } = spy();
    const answer = chat("", [["edit", '{"path": "a"}']], "tool_calls");
    const { parts } = await runIn(
      "streamText",
      [{ ...answer, events: answer.events.toSpliced(1, 0, { choices: 1 }) }],
      { edit },
    );
    assert.deepEqual([ran, parts.some(({ type }) => type === "error")], [[], true]);
  });

  test("raw chunks reach an application that asks for them", async () => {
    const answer = responses([functionCall("edit", '{"path": "a"}')]);
    const { parts } = await runIn("streamText", [answer], { edit: spy().edit }, { includeRawChunks: true });
    const raw = parts.filter(({ type }) => type === "raw").map(({ rawValue }) => rawValue);
    assert.deepEqual(raw.slice(0, answer.events.length), answer.events);
  });
});
