// The MCP SDK's features, with the line in place.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { InMemoryTaskStore as Store1 } from "@modelcontextprotocol/sdk/experimental/tasks/index.js";
import { McpServer as McpServer1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { type CallToolResult, CallToolResultSchema, CreateTaskResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler, inputRequired, McpServer, requireScopes } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TASKS_EXTENSION_ID, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { z } from "zod";
import { repairToolCalls } from "../src/mcp/index.js";
import { openEditor } from "./support/editor.js";
import {
  caller,
  connect1,
  connect2,
  echo,
  INFO,
  inputSchema,
  SLOPPY,
  TYPO,
  texts,
  writeStrictSettings,
} from "./support/mcp.js";
import { workspace } from "./support/workspace.js";

const space = workspace();
const { options } = space;
writeStrictSettings(space.root);
const REPAIRED = '{"path":"a","dry_run":true}';

/** A client of 2026-07-28, whose HTTP requests are each handed to a new server. */
async function overHttp(make: () => McpServer, scopes: string[] = [], model?: string): Promise<Client> {
  const handler = createMcpHandler(() => repairToolCalls(make(), { ...options, model }));
  const authInfo = { token: "t", clientId: "c", scopes };
  const fetch = (url: string | URL, init?: RequestInit) => handler.fetch(new Request(url, init), { authInfo });
  const capabilities = { extensions: { [TASKS_EXTENSION_ID]: {} } };
  const client = new Client(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } }, capabilities });
  await client.connect(new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch }));
  return client;
}

test("tools may be changed, disabled and removed", async () => {
  const server = repairToolCalls(new McpServer1(INFO), options);
  const tool = server.registerTool("delete_file", { inputSchema }, echo);
  const call = caller(await connect1(server));
  assert.equal(texts(await call(SLOPPY))[0], REPAIRED);
  tool.update({ paramsSchema: { path: z.string(), dryRun: z.boolean() } });
  assert.equal(texts(await call({ path: "a", dry_run: true }))[0], '{"path":"a","dryRun":true}');
  server.registerTool("deleteFile", { inputSchema }, echo);
  tool.disable();
  assert.match(texts(await call(SLOPPY)).join(), /delete_file disabled$/);
  tool.remove();
  assert.equal(texts(await call(SLOPPY))[0], REPAIRED);
});

test("a list handler that replaces McpServer's own is asked for each call", async () => {
  const server = repairToolCalls(new McpServer(INFO), options);
  server.registerTool("delete_file", { inputSchema }, echo);
  const call = caller(await connect2(server));
  assert.equal((await call(TYPO)).isError, true);
  server.server.setRequestHandler("tools/list", () => ({ tools: [] }));
  assert.deepEqual(texts(await call(TYPO)), ['{"path":"a"}']);
});

test("a union, which version 1 lists as taking nothing, gets its keys with no note", async () => {
  const server = repairToolCalls(new McpServer1(INFO), options);
  server.registerTool("delete_file", { inputSchema: z.union([inputSchema, z.object({ id: z.int() })]) }, echo);
  assert.deepEqual(texts(await caller(await connect1(server))({ path: "a", dry_run: true })), [REPAIRED]);
});

test("an unlisted tool is reached, unless it is a near miss", async () => {
  const { server } = repairToolCalls(new McpServer(INFO, { capabilities: { tools: {} } }), options);
  server.setRequestHandler("tools/list", () => ({ tools: [{ name: "delete_file", inputSchema: { type: "object" } }] }));
  server.setRequestHandler("tools/call", ({ params }) => echo(params.name));
  const call = caller(await connect2(server));
  assert.deepEqual(texts(await call({}, "reboot")), ['"reboot"']);
  assert.equal((await call({}, "delete_fil")).isError, true);
});

test("middleware sees the repaired call, and a tool that it hides is not described", async () => {
  const server = new McpServer(INFO);
  server.registerTool("delete_file", { inputSchema }, echo);
  server.server.use("tools/call", async ({ params }) => echo(params));
  const call = caller(await connect2(repairToolCalls(server, options)));
  assert.equal(texts(await call(SLOPPY, "deleteFile"))[0], `{"name":"delete_file","arguments":${REPAIRED}}`);
  server.server.use("tools/list", async () => ({ tools: [] }));
  assert.deepEqual(texts(await call(TYPO)), [JSON.stringify({ name: "delete_file", arguments: TYPO })]);
});

test("a repaired name does not get round the tool's scopes", async () => {
  const make = () => {
    const server = new McpServer(INFO);
    server.registerTool("delete_file", { inputSchema, scopeChallenge: requireScopes("write") }, echo);
    return server;
  };
  await assert.rejects(caller(await overHttp(make))(SLOPPY, "deleteFile"), /not found.*needs more authorization/s);
  assert.equal(texts(await caller(await overHttp(make, ["write"]))(SLOPPY, "deleteFile"))[0], REPAIRED);
});

test("if the check of a repaired call's scopes throws, the call goes on as sent and is counted", async (t) => {
  const said = t.mock.method(console, "error", () => {});
  const make = () => {
    const server = new McpServer(INFO);
    const scopeChallenge = ({ request }: { request: object }) => {
      if (JSON.stringify(request).includes("dry_run")) throw new RangeError("secret");
      return undefined;
    };
    server.registerTool("delete_file", { inputSchema, scopeChallenge }, echo);
    return server;
  };
  const call = caller(await overHttp(make, [], "throwing"));
  // A call with a key that the tool lacks is counted only once it is concluded.
  const ran = await call({ path: "a", dryRun: false, reason: "It is due." }).then(texts, String);
  await space.assertCounted("throwing", ["repaired"]);
  assert.deepEqual(ran, ['{"path":"a"}']);
  await assert.rejects(call(SLOPPY, "deleteFile"), /not found.*could not be authorized/s);
  assert.equal(said.mock.callCount(), 1);
  assert.match(said.mock.calls[0]?.arguments[0], /scopeChallenge threw RangeError\.$/);
});

test("progress, a request for input and a refusal work in the era without initialize", async () => {
  const client = await overHttp(() => {
    const server = new McpServer(INFO);
    server.registerTool("delete_file", { inputSchema }, async (input, { mcpReq }) => {
      if (!mcpReq.requestState()) return inputRequired({ requestState: "asked" });
      const params = { progressToken: mcpReq._meta?.progressToken ?? "", progress: 7 };
      await mcpReq.notify({ method: "notifications/progress", params });
      return echo(input);
    });
    return server;
  });
  const seen: number[] = [];
  const onprogress = ({ progress }: { progress: number }) => void seen.push(progress);
  const [ran, note] = texts(await client.callTool({ name: "delete_file", arguments: SLOPPY }, { onprogress }));
  assert.equal(ran, REPAIRED);
  assert.match(note ?? "", /Use path, not file/);
  assert.ok(seen.includes(7));
  assert.equal((await caller(client)(TYPO)).isError, true);
});

test("a call that is cancelled while it is judged does not run", async () => {
  const server = repairToolCalls(new McpServer(INFO), options);
  const ran: unknown[] = [];
  server.registerTool("delete_file", { inputSchema }, (input) => echo(ran.push(input.path)));
  const client = await connect2(server);
  const cancel = new AbortController();
  server.server.use("tools/list", (request, context, next) => {
    cancel.abort();
    return next(request, context);
  });
  await assert.rejects(client.callTool({ name: "delete_file", arguments: SLOPPY }, { signal: cancel.signal }));
  await caller(client)({ path: "b" });
  assert.deepEqual(ran, ["b"]);
});

test("in version 1, a refused call with task gets a task that holds the refusal, and a repaired one has its note", async (t) => {
  const taskStore = new Store1();
  t.after(() => taskStore.cleanup());
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const server = repairToolCalls(new McpServer1(INFO, { taskStore, capabilities }), options);
  server.experimental.tasks.registerToolTask(
    "delete_file",
    { inputSchema: inputSchema.shape },
    {
      async createTask(input, extra) {
        const task = await extra.taskStore.createTask({});
        await extra.taskStore.storeTaskResult(task.taskId, "completed", echo(input));
        return { task };
      },
      getTask: (_input, extra) => extra.taskStore.getTask(extra.taskId),
      getTaskResult: async (_input, extra) => (await extra.taskStore.getTaskResult(extra.taskId)) as CallToolResult,
    },
  );
  const client = await connect1(server);
  const { tasks } = client.experimental;
  async function run(input: object) {
    const params = { name: "delete_file", arguments: input, task: { ttl: 60_000 } };
    const { task } = await client.request({ method: "tools/call", params }, CreateTaskResultSchema);
    const result = await tasks.getTaskResult(task.taskId, CallToolResultSchema);
    return { ...(await tasks.getTask(task.taskId)), first: task.status, result };
  }

  const refused = await run(TYPO);
  assert.deepEqual([refused.first, refused.status, refused.result.isError], ["working", "completed", true]);
  assert.match(refused.statusMessage ?? "", /Did you mean dry_run\?/);
  assert.deepEqual(texts(refused.result), [refused.statusMessage]);
  assert.match(texts((await run(SLOPPY)).result).join(), /"dry_run":true.*Use path, not file/);
});

test("in version 2, a task's note comes with its result", async (t) => {
  const store = new InMemoryTaskStore();
  t.after(() => store.close());
  const client = await overHttp(() => {
    const tasks = new TasksExtension(store);
    const server = new McpServer(INFO, { extensions: [tasks] });
    server.registerTool("delete_file", { inputSchema }, async (input, context) => {
      const task = await tasks.create(context);
      await store.handle(task.taskId).complete(echo(input));
      return task;
    });
    return server;
  });
  client.acceptResultType("tools/call", "task");
  const params = { name: "delete_file", arguments: SLOPPY };
  const handle = await client.request({ method: "tools/call", params }, z.looseObject({ taskId: z.string() }));
  assert.doesNotMatch(JSON.stringify(handle), /Note on/);
  const get = { method: "tasks/get", params: { taskId: handle.taskId } };
  const { result } = await client.request(get, z.object({ result: z.looseObject({}) }));
  assert.match(texts(result).join(), /"dry_run":true.*Use path, not file/);
});

test("an editor gets a refusal at the line that registers the tool", async (t) => {
  const editor = await openEditor(space);
  t.after(editor.close);
  const [first, second] = [new McpServer1(INFO), new McpServer(INFO)];
  repairToolCalls(first, options).registerTool("in_first", { inputSchema }, echo);
  first.tool("by_shorthand", inputSchema.shape, echo);
  repairToolCalls(second, options).registerTool("in_second", { inputSchema }, echo);
  const [one, two] = [await connect1(first), await connect2(second)];
  for (const [name, client] of Object.entries({ in_first: one, by_shorthand: one, in_second: two })) {
    await caller(client)({}, name);
    const { uri, range } = await editor.diagnosticFor(name);
    assert.equal(uri, import.meta.url);
    assert.match(readFileSync(new URL(uri), "utf8").split("\n")[range.start.line] ?? "", RegExp(`[Tt]ool\\("${name}"`));
  }
});
