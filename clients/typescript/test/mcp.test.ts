// What holds for both servers of both major versions of the MCP SDK.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { McpServer as McpServer1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { repairToolCalls } from "../src/mcp/index.js";
import { type Call, INFO, inputSchema, SERVERS, SLOPPY, TYPO, texts, writeStrictSettings } from "./support/mcp.js";
import { workspace } from "./support/workspace.js";

const { root, options, daemon, assertCounted } = workspace();
writeStrictSettings(root);

/** All that the client is told, be it a result or an error. */
function answer(call: Call, input: unknown): Promise<string> {
  return call(input).then(JSON.stringify, ({ code, message }) => `${code} ${message}`);
}

for (const [kind, start] of Object.entries(SERVERS)) {
  describe(kind, () => {
    test("calls are repaired before validation, or refused", async () => {
      const call = await start(options);
      const repaired = await call(SLOPPY);
      assert.equal(texts(repaired)[0], '{"path":"a","dry_run":true}');
      assert.match(texts(repaired)[1] ?? "", /Use dry_run, not dryRun/);
      assert.deepEqual(repaired.structuredContent, { done: true });
      assert.equal(texts(await call("{path: 'a',}", "deleteFile"))[0], '{"path":"a"}');
      assert.deepEqual(texts(await call({ path: "a" })), ['{"path":"a"}']);
      const refused = await call(TYPO);
      assert.equal(refused.isError, true);
      assert.match(texts(refused).join(), /Did you mean dry_run\?/);
    });

    test("a key that the server rejects gets a note that agrees, and counts as refused", async () => {
      const call = await start({ ...options, model: kind }, inputSchema.strict());
      const said = await answer(call, { path: "a", zebra: 1 });
      assert.match(said, /Unrecognized key.*was not run/s);
      assert.doesNotMatch(said, /may ignore/);
      await assertCounted(kind, ["unrepairable"]);
    });

    test("observing and switching off leave it as it is", async () => {
      const answers = (call: Call) => Promise.all([SLOPPY, TYPO, { path: "a", zebra: 1 }].map((x) => answer(call, x)));
      const expected = await answers(await start());
      const model = `watched ${kind}`;
      for (const more of [{ observe: true }, { posture: "off" as const }, { env: { ARGREPAIR_DISABLE: "1" } }]) {
        assert.deepEqual(await answers(await start({ ...options, model, ...more })), expected);
      }
      await assertCounted(model, ["clean", "repaired", "unrepairable"]);
    });
  });
}

const start = SERVERS["McpServer 2"] ?? assert.fail();

test("servers of one name with different tools share a process, and are kept apart", async () => {
  const calls = await Promise.all(["user_id", "userId"].map((key) => start(options, z.object({ [key]: z.int() }))));
  const results = await Promise.all([...calls, ...calls].map((call) => call({ "user-id": 1 })));
  const ran = ['{"user_id":1}', '{"userId":1}'];
  assert.deepEqual(
    results.map((result) => texts(result)[0]),
    [...ran, ...ran],
  );
});

test("no repair rounds a large integer", async () => {
  const call = await start(options, z.object({ file_id: z.string().optional(), size: z.number().optional() }));
  for (const input of [{ file_id: 2 ** 60 }, { size: "1187654321098765433" }]) {
    assert.equal((await call(input)).isError, true);
  }
  const kept = await call({ fileId: "1187654321098765433", size: 1e18 });
  assert.equal(texts(kept)[0], '{"file_id":"1187654321098765433","size":1000000000000000000}');
});

test("a daemon that was killed is started again for the next call", async () => {
  const call = await start(options);
  await call(SLOPPY);
  process.kill(daemon().pid, "SIGKILL");
  assert.equal(texts(await call(SLOPPY))[0], '{"path":"a","dry_run":true}');
});

const BROKEN: Record<string, [string, ...string[]]> = {
  "is missing": ["argrepair-is-not-here"],
  crashes: [process.execPath, "-e", "process.exit(3)", "--"],
  hangs: [process.execPath, "-e", "process.stdin.resume()", "--"],
  "talks nonsense": [process.execPath, "-e", "console.log('hello')", "--"],
};
for (const [fault, command] of Object.entries(BROKEN)) {
  test(`calls go on as sent if the sidecar ${fault}, and standard error says so once`, async (t) => {
    const said = t.mock.method(console, "error", () => {});
    const call = await start({ ...options, command, timeout: 1000 });
    const results = [...(await Promise.all([call(TYPO), call(TYPO)])), await call(TYPO)];
    assert.deepEqual(results.map(texts), Array(3).fill(['{"path":"a"}']));
    assert.equal(said.mock.callCount(), 1);
    assert.match(said.mock.calls[0]?.arguments[0], /^argrepair: tool calls go on unchecked/);
  });
}

test("a sidecar that hangs is waited for only once", async (t) => {
  t.mock.method(console, "error", () => {});
  const log = join(root, "starts");
  const command = ["sh", "-c", 'echo started >> "$0"; exec cat > /dev/null 3>&1', log] as const;
  const call = await start({ ...options, command, timeout: 1000 });
  await Promise.all([call(TYPO), call(TYPO)]);
  await call(TYPO);
  assert.equal(readFileSync(log, "utf8"), "started\n");
});

test("an error from the server is not taken for a decision", async (t) => {
  const said = t.mock.method(console, "error", () => {});
  const call = await start({ ...options, timeout: 20_000, model: 7 as unknown as string });
  assert.deepEqual(texts(await call({ path: "a", dryRun: true })), ['{"path":"a"}']);
  assert.match(said.mock.calls[0]?.arguments[0], /^argrepair: a tool call went on unchecked.*model/);
});

for (const [version, make, parts] of [
  [1, () => new McpServer1(INFO), ["_requestHandlers", "_serverInfo", "_registeredTools"]],
  [2, () => new McpServer(INFO), ["_requestHandlers", "_serverInfo", "_registeredTools", "_resolveRequestHandler"]],
] as const) {
  for (const part of parts) {
    test(`version ${version} without ${part} is an error that names the supported versions`, () => {
      const server = make();
      Object.assign(part in server ? server : server.server, { [part]: undefined });
      assert.throws(() => repairToolCalls(server, options), RegExp(`has no ${part}.*sdk 1\\.32.*server 2\\.6`));
    });
  }
}

test("mistakes in the line are named", () => {
  assert.throws(() => repairToolCalls({} as McpServer), /takes an McpServer or a Server/);
  assert.throws(() => repairToolCalls(new McpServer(INFO), { posture: "strict" as "off" }), /posture must be/);
  assert.throws(() => repairToolCalls(repairToolCalls(new McpServer(INFO)).server), /already/);
});
