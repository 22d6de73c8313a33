// Law 9 through the line, with the default settings: a call that works without it still reaches the tool.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { repairToolCalls } from "../src/mcp/index.js";
import { type Call, caller, echo, INFO, SERVERS, texts } from "./support/mcp.js";
import { workspace } from "./support/workspace.js";

const { root, options } = workspace();
writeFileSync(join(root, "argrepair.json5"), '{ models: { gate: { invalid: "refuse" } } }');

/** It takes more than the JSON Schema that is listed for it. */
const lenient = z.object({
  path: z.string(),
  limit: z.int().max(9).catch(9).optional(),
  size: z.coerce.number().optional(),
  mode: z.preprocess((sent) => (sent === "quick" ? "fast" : sent), z.enum(["fast", "slow"])).optional(),
});

const PARTS: object[][] = [
  [{ path: "a" }, { path: "a" }, { path: "a" }, { path: "a<|im_end|>" }, { file: "a" }],
  [{}, {}, { limit: 3 }, { limit: "3" }, { limit: 30 }, { limit: "all" }, { Limit: 3 }, { limt: 3 }],
  [{}, {}, { size: " 7" }, { size: true }, { size: "1187654321098765433" }],
  [{}, {}, { mode: "quick" }, { mode: "FAST" }],
  [{}, {}, { colour: "red" }, { reason: "to see" }, { exclude: ["b"] }],
];
let seed = 9;
function pick(choices: object[]): object | undefined {
  seed = (seed * 48271) % 2147483647;
  return choices[seed % choices.length];
}
const CALLS: object[] = Array.from({ length: 80 }, () => Object.assign({}, ...PARTS.map(pick)));

/** What the model is told, be it a result or an error. */
function said(call: Call, input: unknown): Promise<string> {
  return call(input).then(
    (result) => texts(result).join("\n"),
    (error) => error.message,
  );
}

const isOurs = (text: string) => text.startsWith("The call to ");

/** Whether each call reaches the tool, if the model answers a question by sending it again. */
async function ran(call: Call): Promise<boolean[]> {
  const results: boolean[] = [];
  for (const input of CALLS) {
    const first = await said(call, input);
    results.push((isOurs(first) ? await said(call, input) : first).startsWith('{"path"'));
  }
  return results;
}

for (const [kind, start] of Object.entries(SERVERS)) {
  describe(kind, () => {
    async function lost(model?: string): Promise<object[]> {
      const direct = await ran(await start(undefined, lenient));
      const through = await ran(await start({ ...options, ...(model && { model }) }, lenient));
      assert.ok(direct.filter(Boolean).length > CALLS.length / 3 && direct.includes(false));
      return CALLS.filter((_, index) => direct[index] && !through[index]);
    }

    test("no call is lost", async () => assert.deepEqual(await lost(), []));

    test("the check fails if the line is made a gate", async () => assert.notDeepEqual(await lost("gate"), []));

    test("a moved value is asked about once in each session, and then goes on as written", async () => {
      const [one, other] = await Promise.all([start(options, lenient), start(options, lenient)]);
      const moved = { file: ".env" };
      assert.ok(isOurs(await said(one, moved)) && isOurs(await said(other, moved)));
      const again = await said(one, moved);
      assert.match(again, /expected string.*Note on your call.*\{"path": ".env"\}/s);
    });
  });
}

test("a server that is made anew for each request asks each client once", async () => {
  const handler = createMcpHandler(() => {
    const server = repairToolCalls(new McpServer(INFO), options);
    server.registerTool("delete_file", { inputSchema: lenient }, echo);
    return server;
  });
  const fetch = (url: string | URL, init?: RequestInit) => handler.fetch(new Request(url, init));
  async function connect(name: string, token: string, isModern: boolean): Promise<Call> {
    const client = new Client({ name, version: "1" }, isModern ? { versionNegotiation: { mode: "auto" } } : {});
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch, requestInit }));
    return caller(client);
  }
  const calls = await Promise.all([
    connect("a", "1", true),
    connect("b", "1", true),
    connect("a", "2", true),
    connect("a", "3", false),
  ]);
  for (const isAsked of [true, false]) {
    for (const call of calls) assert.equal(isOurs(await said(call, { path: "a", colour: "red" })), isAsked);
  }
});
