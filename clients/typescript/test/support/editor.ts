import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

interface Diagnostic {
  code: string;
  range: { start: { line: number } };
  data: { tool: string; models: string[] };
}

/** An LSP connection to the workspace's daemon. */
export async function openEditor({ root, env }: { root: string; env: Record<string, string> }) {
  const relay = spawn("argrepair", ["serve", "--shared", "--root", root], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface(relay.stdout)[Symbol.asyncIterator]();
  const send = (message: object) => relay.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const receive = async () => JSON.parse((await lines.next()).value);

  const params = { processId: null, rootUri: pathToFileURL(root).href, capabilities: {} };
  send({ id: 1, method: "initialize", params });
  while ((await receive()).id !== 1);
  send({ method: "initialized", params: {} });

  return {
    close: () => void relay.stdin.end(),
    async diagnosticFor(tool: string): Promise<Diagnostic & { uri: string }> {
      for (;;) {
        const { params } = await receive();
        const found = params?.diagnostics?.find(({ data }: Diagnostic) => data?.tool === tool);
        if (found) return { ...found, uri: params.uri };
      }
    },
  };
}
