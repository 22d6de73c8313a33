/** Which documents a folder's server is sent. */

import { dirname } from "node:path";
import * as vscode from "vscode";

export const SETTINGS_FILE = "argrepair.json5";

// By name, since VS Code has no language for JSON5. Only the server knows which of these are tool files.
const FILES = "**/*.{json,jsonc,json5,jsonl,py,ts,tsx,mts,cts,js,jsx,mjs,cjs}";

export function documentsOf(folder: vscode.WorkspaceFolder): vscode.DocumentFilter[] {
  // The root can be above the folder, so a lone server gets every file, and one of several any settings above it.
  if (vscode.workspace.workspaceFolders?.length === 1) {
    return [{ scheme: "file", pattern: FILES }];
  }
  const above = parents(folder.uri.fsPath).map((path) => new vscode.RelativePattern(path, SETTINGS_FILE));
  return [new vscode.RelativePattern(folder, FILES), ...above].map((pattern) => ({ scheme: "file", pattern }));
}

function parents(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...parents(parent)];
}
