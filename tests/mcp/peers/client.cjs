// The official TypeScript client. It takes the same steps as python_client.py, and prints the same report.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema, ToolListChangedNotificationSchema } = require("@modelcontextprotocol/sdk/types.js");

async function asTask(client, call) {
  for await (const message of client.experimental.tasks.callToolStream(call, undefined, { task: {} })) {
    if (message.type === "error") throw message.error;
    if (message.type === "result") return message.result;
  }
}

async function main({ target, steps }) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { value: "Ada", name: "Ada" } }));
  const changed = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
  const transport = Array.isArray(target)
    ? new StdioClientTransport({ command: target[0], args: target.slice(1), env: process.env })
    : new StreamableHTTPClientTransport(new URL(target));
  await client.connect(transport);
  const report = [];
  for (const [name, sent, how] of steps) {
    const [call, abort, progress] = [{ name, arguments: sent }, new AbortController(), []];
    const onprogress = (news) => (progress.push(news.progress), how === "cancel" && abort.abort());
    try {
      const result = await (how === "task" ? asTask(client, call) : client.callTool(call, undefined, { onprogress, signal: abort.signal }));
      if (how === "change") await changed;
      report.push({ texts: result.content.map((item) => item.text), isError: Boolean(result.isError), progress });
    } catch (error) {
      if (!abort.signal.aborted) throw error;
      report.push("cancelled");
    }
  }
  await transport.terminateSession?.();
  await client.close();
  console.log(JSON.stringify(report));
}

main(JSON.parse(process.argv[2]));
