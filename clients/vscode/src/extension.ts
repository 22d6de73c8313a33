/** The entry point: a server for each workspace folder, and the commands. */

import * as vscode from "vscode";
import { SAVE_SETTINGS, saveSettings } from "./save-settings";
import { Server } from "./server";
import { tryCall } from "./try-call";

let servers: Server[] = [];

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("argrepair");
  const calls = vscode.window.createOutputChannel("argrepair calls");

  function restart(): void {
    void deactivate();
    const folders = vscode.workspace.workspaceFolders ?? [];
    servers = folders.filter(({ uri }) => uri.scheme === "file").map((folder) => new Server(folder, log));
  }

  context.subscriptions.push(
    log,
    calls,
    vscode.commands.registerCommand("argrepair.tryCall", (tool?: string) => tryCall(servers, calls, tool)),
    vscode.commands.registerCommand("argrepair.restart", restart),
    vscode.commands.registerCommand(SAVE_SETTINGS, saveSettings),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("argrepair.path")) restart();
    }),
  );
  restart();
}

export async function deactivate(): Promise<void> {
  await Promise.all(servers.map((server) => server.stop()));
}
