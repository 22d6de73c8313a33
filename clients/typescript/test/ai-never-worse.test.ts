// A call that works without the middleware still reaches its tool, after one question at most.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { generateText, type LanguageModelMiddleware, stepCountIs, streamText, wrapLanguageModel } from "ai";
import { z } from "zod";
import { repairToolCalls } from "../src/ai/index.js";
import { Connection } from "../src/connection.js";
import { call, calling, lastPrompt, type Reply, scripted } from "./support/model.js";
import { spy } from "./support/tools.js";
import { workspace } from "./support/workspace.js";

const { root, options } = workspace();
const middleware = repairToolCalls(options);
const STOP = { unified: "stop", raw: "stop" } as const;
const MARKUP = '<tool_call>{"name": "write", "arguments": {"path": "a.md"}}</tool_call>';
const saying = (text: string): Reply => ({ content: [{ type: "text", text }], finish: STOP });
const writing = (input: object) => calling("write", JSON.stringify(input));

/** It takes more than its schema says: another name, other types and unknown keys. */
const lenient = z.preprocess(
  ({ headline, ...rest }: Record<string, unknown>) => ({ path: headline, ...rest }),
  z.object({
    path: z.coerce.string(),
    size: z.preprocess((size) => (size === "big" ? 10 : size), z.number()).optional(),
    tags: z.preprocess((tags) => (typeof tags === "string" ? tags.split("+") : tags), z.array(z.string())).optional(),
  }),
);

function* samples(count: number): Generator<object> {
  let seed = 21;
  function pick<T>(...items: T[]): T {
    seed = (seed * 48271) % 2147483647;
    return items[seed % items.length] as T;
  }
  for (let made = 0; made < count; made++) {
    yield {
      [pick("path", "path", "headline")]: pick<unknown>("a", "a", "a<|im_end|>", "bell\u0007", "é\n😀", 7),
      ...pick({}, {}, { size: 3 }, { size: "3" }, { size: "big" }, { size: "huge" }, { sise: 4 }),
      ...pick({}, {}, { tags: ["a"] }, { tags: "a+b" }, { tags: [1] }),
      ...pick({}, {}, { colour: "red" }, { colour: null }, { reason: "It is due." }),
    };
  }
}

for (const mode of ["generateText", "streamText"]) {
  /** Runs one step, as the SDK does by default, unless `more` says otherwise. */
  async function run(replies: Reply[], using: LanguageModelMiddleware | [] = middleware, more: object = {}) {
    const [mock, { ran, edit: write }] = [scripted(replies), spy(lenient)];
    const model = wrapLanguageModel({ model: mock, middleware: using });
    const settings = { model, tools: { write }, prompt: "Please write a.md", maxRetries: 0, ...more };
    const result = mode === "generateText" ? await generateText(settings) : streamText({ ...settings, onError() {} });
    const steps = await result.steps;
    return { ran, steps, requests: mock.doGenerateCalls.length + mock.doStreamCalls.length, ...lastPrompt(mock) };
  }
  const looping = { stopWhen: stepCountIs(9) };

  describe(mode, () => {
    test("a call that works without the middleware works with it", async () => {
      const kinds = new Set<string>();
      for (const input of samples(80)) {
        const alone = await run([writing(input)], []);
        if (alone.ran.length === 0) continue;
        const { ran, requests, steps } = await run([writing(input), writing(input), writing(input)]);
        const { hints, failureNote } = steps[0]?.toolCalls[0]?.providerMetadata?.argrepair ?? {};
        assert.ok(ran.length === 1 && requests <= 2, JSON.stringify(input));
        if (!hints) assert.deepEqual(ran, alone.ran);
        kinds.add(requests === 2 ? "asked" : failureNote ? "passed" : "ran");
      }
      assert.deepEqual([...kinds].sort(), ["asked", "passed", "ran"]);
    });

    for (const [name, reply, path] of [
      ["an echo of the user's words", saying(MARKUP), "a.md"],
      ["an echo in loose JSON", saying(MARKUP.replace('"path"', "path")), "a.md"],
      [
        "a call that ends the reasoning",
        { content: [{ type: "reasoning", text: `Hm.\n${MARKUP}` }], finish: STOP },
        "a.md",
      ],
      ["a call that ends in a token", writing({ path: "b<|im_end|>" }), "b<|im_end|>"],
      ["such a call in loose JSON", calling("write", "{path: 'b<|im_end|>'}"), "b<|im_end|>"],
    ] as [string, Reply, string][]) {
      test(`${name} runs after one question, in every conversation`, async () => {
        for (const _ of "ab") {
          const { ran, requests, results, steps } = await run([reply, reply]);
          assert.deepEqual([ran, requests], [[{ path }], 2]);
          assert.match(results[0]?.text ?? "", /^The call to write was not run/);
          assert.deepEqual(steps[0]?.providerMetadata?.argrepair, {
            questionUsage: { inputTokens: 1, outputTokens: 1 },
          });
        }
      });
    }

    test("a quotation stays as it was", async () => {
      const text = `The file holds:\n${MARKUP}`;
      const { ran, steps } = await run([saying(text), saying("That was a quotation.")]);
      assert.deepEqual([ran, steps[0]?.text, steps[0]?.toolCalls], [[], text, []]);
    });

    test("the reply's other calls run once, whether or not the answer repeats them", async () => {
      const calls = (...inputs: object[]) => ({ content: inputs.map((input) => call("write", JSON.stringify(input))) });
      const [kept, doubtful, corrected] = [{ path: "a" }, { path: "b", sise: 4 }, { path: "b", size: 4 }];
      for (const answer of [calls(corrected), calls(kept, corrected)]) {
        const { ran, results } = await run([calls(kept, doubtful), answer]);
        assert.deepEqual(ran, [kept, corrected]);
        assert.match(results[0]?.text ?? "", /will run/);
      }
    });

    test("a question that gets no answer is the call's result, and can be answered in the next step", async () => {
      const doubtful = () => writing({ path: "a", colour: "red" });
      const failing: Reply = { content: [], onSent: () => assert.fail("The provider is down.") };
      const cut = { ...doubtful(), finish: { unified: "length", raw: "length" } } as const;
      for (const answer of [saying("Hm."), calling("other", "{}"), failing, cut]) {
        const { ran, results } = await run([doubtful(), answer, doubtful()], middleware, looping);
        assert.deepEqual([ran.length, results.map(({ type }) => type)], [1, ["error-text", "text"]]);
      }
    });

    test("a key that has worked is not asked about again", async () => {
      const replies = ["a", "a", "b"].map((path) => writing({ path, colour: "red" }));
      assert.deepEqual((await run(replies, middleware, looping)).ran, [{ path: "a" }, { path: "b" }]);
    });

    test("nothing is asked in a conversation that the provider stores", async () => {
      const providerOptions = { openai: { conversation: "stored" } };
      const { ran, requests } = await run([writing({ path: "a", colour: "red" })], middleware, { providerOptions });
      assert.deepEqual([ran.length, requests], [1, 1]);
    });

    test("a blocked call never runs, however often it comes", async () => {
      const replies = [1, 2, 3].map(() => writing({ path: "a", dry_run: true }));
      assert.deepEqual((await run(replies, middleware, looping)).ran, []);
    });

    test("a call that would be passed is blocked if the SDK would round it", async () => {
      const reply = calling("write", '{"path": "a", "tags": "a+b", "size": 9007199254740993}');
      assert.deepEqual((await run([reply])).ran, []);
    });

    for (const observe of [false, true]) {
      test(`passed calls are counted with their fate, with observe ${observe}`, async (t) => {
        const own = { ...options, root: join(root, `${mode}-${observe}`) };
        mkdirSync(own.root);
        const replies = ["big", "huge", "big"].map((size) => writing({ path: "a", size }));
        const { results } = await run(replies, repairToolCalls({ ...own, observe }), looping);
        const noted = results.map(({ text }) => /Invalid input.*\n\nNote on your call: .*size/s.test(text));
        assert.deepEqual([noted, results[0]?.text], [[false, !observe, false], "ok"]);

        const connection = new Connection(own);
        t.after(() => connection.close());
        let counts: Record<string, number> = {};
        // An observed reply is reported after the run has gone on.
        for (let tries = 0; counts.worked !== 2 && tries < 200; tries++) {
          const { fates = [] } = (await connection.request("repair/stats", {})) as {
            fates?: { fate: string; count: number }[];
          };
          counts = Object.fromEntries(fates.map(({ fate, count }) => [fate, count]));
          await new Promise((resolve) => setTimeout(resolve, 25));
        }
        assert.deepEqual(counts, { passed: 3, worked: 2, failed: 1 });
      });
    }

    test("settings make it a gate", async () => {
      const own = { ...options, root: join(root, "gate") };
      mkdirSync(own.root, { recursive: true });
      writeFileSync(join(own.root, "argrepair.json5"), '{models: {"*": {invalid: "refuse", unknownKeys: "pass"}}}');
      const replies = [writing({ path: "a", size: "big" }), writing({ path: "b", colour: "red" })];
      assert.deepEqual((await run(replies, repairToolCalls(own), looping)).ran, [{ path: "b" }]);
    });
  });
}
