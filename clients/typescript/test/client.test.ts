import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { Client, type ClientOptions, type ReplyRequest, type Result } from "../src/index.js";
import { workspace } from "./support/workspace.js";

const { root, env, options, daemon, freeze } = workspace();
const properties = { path: { type: "string" }, dryRun: { type: "boolean" }, id: { type: "integer" } };
const define = (name: string) => ({ name, inputSchema: { type: "object", properties, required: ["path"] } });
const edit = define("edit");
const outcome = (result: Result) => (result.status === "unrepairable" ? result.problems[0]?.code : result.arguments);
const script = (code: string): ClientOptions => ({ command: [process.execPath, "-e", code, "--"] });

function open(t: TestContext, more: ClientOptions = {}): Client {
  const client = new Client({ ...options, ...more });
  t.after(() => client.close());
  return client;
}

for (const shared of [true, false]) {
  test(`repairs and refuses, with shared ${shared}`, async (t) => {
    const client = open(t, { shared });
    assert.deepEqual(await client.registerTools([edit]), ["edit"]);
    const repaired = await client.repair({ name: "functions.Edit", arguments: "{path: 'é😀', dry_run: true}" });
    assert.deepEqual([repaired.name, outcome(repaired)], ["edit", { path: "é😀", dryRun: true }]);
    assert.equal(outcome(await client.repair({ name: "edit", arguments: '{"path": "a' })), "truncated");
  });
}

test("large integers keep every digit, both ways", async (t) => {
  const client = open(t);
  const path = 'a\\" 12345678901234567890 \\';
  const sent = { path, id: -12345678901234567891n, more: [Number.MAX_SAFE_INTEGER, 0.1234567890123456] };
  assert.deepEqual(outcome(await client.repair({ name: "edit", arguments: sent, tool: edit })), sent);
  for (const id of ["9007199254740993", '"9007199254740993"', "9007199254740993.0", "9.007199254740993e15"]) {
    const result = await client.repair({ name: "edit", arguments: `{"path": "a", "id": ${id}}`, tool: edit });
    assert.deepEqual(outcome(result), { path: "a", id: 9007199254740993n });
  }
});

test("a reply's calls are judged together, and large integers keep every digit", async (t) => {
  const client = open(t);
  await client.registerTools([edit]);
  const calls = [
    { id: "a", name: "Edit", arguments: "{path: 'a', id: 9007199254740993}" },
    { name: "edit", arguments: { path: "b", id: 2n ** 64n } },
  ];
  const whole = await client.reply({ reply: { calls, finishReason: "stop" } });
  const meant = [
    { path: "a", id: 9007199254740993n },
    { path: "b", id: 2n ** 64n },
  ];
  assert.deepEqual([whole.calls.map(outcome), whole.calls.map(({ id }) => id)], [meant, ["a", null]]);
  assert.deepEqual([whole.reply.calls?.[0]?.name, whole.reply.calls?.[1]?.arguments], ["edit", meant[1]]);
  const filtered = await client.reply({ reply: { calls, finishReason: "content_filter" } });
  assert.deepEqual(filtered.calls.map(outcome), ["truncated", "truncated"]);
});

test("a provider's reply comes back in its own shape, and every param reaches the server", async (t) => {
  const client = open(t);
  const text = '<tool_call>{"name": "edit", "arguments": {"path": "a"}}</tool_call>';
  const reply = { type: "message", role: "assistant", content: [{ type: "text", text }], stop_reason: "end_turn" };
  const ask = (more = {}) => client.reply({ reply, tools: [edit], model: "acme/small-1", ...more });

  const found = await ask();
  assert.deepEqual([found.calls.map(outcome), found.reply.content.at(-1)?.type], [[{ path: "a" }], "tool_use"]);
  assert.ok(found.calls[0]?.dialect);
  const observed = await ask({ observe: true });
  assert.deepEqual([observed.calls[0]?.untouched, observed.reply], [true, reply]);
  for (const more of [
    { toolChoice: "none" },
    { posture: "minimal" },
    { messages: [{ role: "user", content: text }] },
  ]) {
    assert.deepEqual((await ask(more)).calls, []);
  }
});

test("a refusal has its handling, and a confirmed call is not asked about", async (t) => {
  const client = open(t);
  const call = { name: "edit", arguments: { path: "a<|im_end|>" }, tool: edit };
  const asked = await client.repair(call);
  assert.deepEqual([asked.status === "unrepairable" && asked.handling, asked.problems[0]?.handling], ["ask", "ask"]);
  assert.deepEqual(outcome(await client.repair({ ...call, confirmed: true })), call.arguments);
});

test("a reply is judged with its request's limit, output format and dialects", async (t) => {
  const client = open(t);
  const bare = '{"name": "edit", "arguments": {"path": "a"}}';
  const narrated = `I will edit it.\n<tool_call>${bare}</tool_call>`;
  async function outcomes(content: string, more: Partial<ReplyRequest> = {}) {
    const reply = { content, finishReason: "stop", usage: { outputTokens: 50 } };
    return (await client.reply({ reply, tools: [edit], ...more })).calls.map(outcome);
  }
  assert.deepEqual(await outcomes(narrated), ["unconfirmed"]);
  assert.deepEqual(await outcomes(narrated, { confirmed: true }), [{ path: "a" }]);
  assert.deepEqual(await outcomes(narrated, { dialects: ["hermes"] }), [{ path: "a" }]);
  assert.deepEqual(await outcomes(narrated, { confirmed: true, maxTokens: 50 }), ["truncated"]);
  assert.deepEqual(await outcomes(bare, { maxTokens: 51 }), [{ path: "a" }]);
  assert.deepEqual(await outcomes(bare, { responseFormat: { type: "json_object" } }), []);
});

test("a malformed reply is an error that names the field", async (t) => {
  await assert.rejects(open(t).reply({ reply: { calls: 1 } }), { code: "bad-request", message: /calls/ });
});

test("NaN is not sent as null", async (t) => {
  await assert.rejects(open(t).repair({ name: "edit", arguments: { id: Number.NaN } }), { code: "bad-request" });
});

test("a long call comes back whole, and one over the limit is an error", async (t) => {
  const client = open(t);
  const sent = { path: "a", text: 'é"\n'.repeat(1_000_000), id: 2n ** 64n };
  assert.deepEqual(outcome(await client.repair({ name: "edit", arguments: sent, tool: edit })), sent);
  await assert.rejects(client.repair({ name: "edit", arguments: "a".repeat(65 << 20) }), { code: "bad-request" });
});

test("a rejected tool is an error that names it, and costs the others nothing", async (t) => {
  const client = open(t);
  const broken = { name: "broken", inputSchema: { $ref: "#/$defs/missing" } };
  await assert.rejects(client.registerTools([broken, edit]), { code: "rejected-tool", message: /broken \(/ });
  assert.equal((await client.repair({ name: "edit", arguments: { path: "a" } })).status, "clean");
});

test("after a crash the same tools are in force", async (t) => {
  const client = open(t);
  await client.registerTools([edit, define("gone"), define("replaced")]);
  await client.registerTools({ type: "function", function: { name: "replaced", parameters: { required: ["x"] } } });
  await client.unregisterTools(["gone"]);
  process.kill(daemon().pid, "SIGKILL");
  const calls = ["edit", "gone", "replaced"].map((name) => client.repair({ name, arguments: { path: "a" } }));
  assert.deepEqual((await Promise.all(calls)).map(outcome), [{ path: "a" }, "unknown-tool", "invalid"]);
});

test("calls under way in a crash each get their own answer", async (t) => {
  const client = open(t);
  await client.registerTools([edit]);
  const kill = freeze();
  const sent = Array.from({ length: 200 }, (_, id) => ({ path: "a", id }));
  const calls = sent.map((args) => client.repair({ name: "edit", arguments: args }));
  kill();
  assert.deepEqual((await Promise.all(calls)).map(outcome), sent);
});

test("refusals are yielded, after a crash too, until the client closes", async (t) => {
  const [watcher, agent] = [open(t), open(t)];
  const refusals = await watcher.refusals();
  await agent.repair({ name: "edit", arguments: {}, model: "acme/first", tool: edit });
  const { tool, model, problems } = (await refusals.next()).value;
  assert.deepEqual([tool, model, problems[0].code], ["edit", "acme/first", "invalid"]);

  process.kill(daemon().pid, "SIGKILL");
  // The watcher makes no request, and nothing shows when it is back, so refuse until it hears.
  let isHeard = false;
  const next = refusals.next().finally(() => {
    isHeard = true;
  });
  while (!isHeard) await agent.repair({ name: "edit", arguments: {}, model: "acme/second", tool: edit });
  assert.equal((await next).value.model, "acme/second");

  watcher.close();
  for await (const refusal of refusals) assert.equal(refusal.model, "acme/second");
  await assert.rejects(watcher.repair({ name: "edit" }), { code: "closed" });
});

test("a missing server is an error that says how to install it", async (t) => {
  const client = open(t, { command: [join(root, "missing")] });
  const expected = { name: "ArgrepairError", code: "cannot-start", message: /git\+URL.*not on PyPI/ };
  await assert.rejects(client.repair({ name: "edit" }), expected);
  await assert.rejects(client.refusals(), expected);
});

test("a server that keeps failing is an error with its last words, however much it wrote", async (t) => {
  const client = open(t, script('process.stderr.write("x".repeat(1e6) + "last words"); process.exitCode = 3'));
  await assert.rejects(client.repair({ name: "edit" }), { code: "crashed", message: /status 3.*last words$/ });
});

test("a silent server is a time-out", async (t) => {
  const client = open(t, { ...script("process.stdin.resume()"), timeout: 50 });
  await assert.rejects(client.repair({ name: "edit" }), { code: "timeout" });
});

for (const line of ["hello", '{"id": 1, "result": {"status": "clean"}}']) {
  test(`the answer ${line} is an error`, async (t) => {
    const client = open(t, script(`console.log(${JSON.stringify(line)}); process.stdin.resume()`));
    await assert.rejects(client.repair({ name: "edit" }), { code: "bad-answer" });
    const other = open(t, script(`console.log(${JSON.stringify(line)}); process.stdin.resume()`));
    await assert.rejects(other.reply({ reply: {} }), { code: "bad-answer" });
  });
}

test("a program that never closes its client gets its answer and exits", () => {
  const program = `
    import { Client } from ${JSON.stringify(new URL("../src/index.js", import.meta.url))};
    const client = new Client(${JSON.stringify({ root, env })});
    await client.refusals();
    console.log((await client.repair({ name: "edit" })).status);`;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", program], { timeout: 120_000 });
  assert.equal(String(output), "unrepairable\n");
});
