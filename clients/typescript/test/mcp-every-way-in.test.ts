// The table that the Python tests put through every way in, through the line.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { McpServer } from "@modelcontextprotocol/server";
import { repairToolCalls } from "../src/mcp/index.js";
import { caller, connect2, echo, INFO, texts } from "./support/mcp.js";
import { ROWS, schema } from "./support/table.js";
import { workspace } from "./support/workspace.js";

const { root, options } = workspace();
// Behind MCP, a move is otherwise left to the model.
writeFileSync(join(root, "argrepair.json5"), '{ models: { "*": { renames: "run" } } }');

// A server sees no reply, and the SDK's client sends only objects.
for (const [row, { calls, reason, runs }] of ROWS) {
  const [name, text] = calls?.[0] ?? [];
  if (reason !== "tool_calls" || !text?.match(/^\{".*\}$/)) continue;
  test(row, async () => {
    const server = new McpServer(INFO);
    server.registerTool("write", { inputSchema: schema }, echo);
    repairToolCalls(server, options);
    const result = await caller(await connect2(server))(JSON.parse(text), name);
    assert.deepEqual(result.isError ? [] : [JSON.parse(texts(result)[0] ?? "")], runs);
  });
}
