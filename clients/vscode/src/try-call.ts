/** Asks for a tool and its arguments, and shows what the server makes of the call. No tool is run. */

import * as vscode from "vscode";
import type { Server } from "./server";

interface Definition {
  name?: string;
  function?: Definition;
  toolSpec?: Definition;
}

/** The last text tried on each tool, since the next try is usually a small change to it. */
const lastTried = new Map<string, string>();

export async function tryCall(servers: Server[], output: vscode.OutputChannel, tool?: string): Promise<void> {
  const server = await pickServer(servers);
  if (!server) return;
  const name = tool ?? (await pickTool(server));
  if (name === undefined) return;
  const text = await vscode.window.showInputBox({
    prompt: `Arguments for ${name}, as a model might send them`,
    value: lastTried.get(name) ?? "{}",
    ignoreFocusOut: true,
  });
  if (text === undefined) return;
  lastTried.set(name, text);
  const lines = await server.request<string[]>("$/argrepair/tryCall", { name, arguments: text });
  output.appendLine([`> ${name} ${text}`, ...lines, ""].join("\n"));
  output.show(true);
}

async function pickServer(servers: Server[]): Promise<Server | undefined> {
  if (servers.length === 0) throw new Error("argrepair needs an open folder.");
  if (servers.length === 1) return servers[0];
  const uri = vscode.window.activeTextEditor?.document.uri;
  const folder = (uri && vscode.workspace.getWorkspaceFolder(uri)) ?? (await vscode.window.showWorkspaceFolderPick());
  return servers.find((server) => server.folder.index === folder?.index);
}

async function pickTool(server: Server): Promise<string | undefined> {
  const { tools } = await server.request<{ tools: Definition[] }>("repair/listTools", {});
  // Each tool comes back in its provider's format.
  const names = tools.flatMap((tool) => (tool.function ?? tool.toolSpec ?? tool).name ?? []);
  if (names.length === 0) throw new Error("There is no tool to try: this workspace has none in a tool file.");
  return vscode.window.showQuickPick(names, { placeHolder: "The tool to call" });
}
