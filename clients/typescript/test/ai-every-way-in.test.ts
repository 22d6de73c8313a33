// The table that the Python tests put through every way in, through the middleware.

import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, type LanguageModelMiddleware, streamText, wrapLanguageModel } from "ai";
import { repairToolCalls } from "../src/ai/index.js";
import { call, type Reply, scripted } from "./support/model.js";
import { ROWS, type Row, schema } from "./support/table.js";
import { spy } from "./support/tools.js";
import { workspace } from "./support/workspace.js";

const middleware = repairToolCalls(workspace().options);
const UNIFIED = { tool_calls: "tool-calls", stop: "stop", length: "length", content_filter: "content-filter" } as const;

function replyOf({ calls, text = "", reason }: Row): Reply {
  const content = calls?.map(([name, input]) => call(name, input)) ?? [{ type: "text", text }];
  return { content, finish: { unified: UNIFIED[reason], raw: reason } };
}

for (const mode of ["generateText", "streamText"]) {
  async function run(row: Row, using: LanguageModelMiddleware | []): Promise<unknown[]> {
    const { ran, edit: write } = spy(schema);
    const model = wrapLanguageModel({ model: scripted([replyOf(row)]), middleware: using });
    const settings = { model, tools: { write }, prompt: "Go.", maxRetries: 0 };
    await (mode === "generateText" ? await generateText(settings) : streamText({ ...settings, onError() {} })).steps;
    return ran;
  }

  for (const [name, row] of ROWS) {
    test(`${mode}: ${name}`, async () => {
      // After a limit the SDK runs no call, not even a whole one, with or without the middleware.
      const isAtLimit = row.reason === "length";
      if (isAtLimit) assert.deepEqual(await run(row, []), []);
      assert.deepEqual(await run(row, middleware), isAtLimit ? [] : row.runs);
    });
  }
}
