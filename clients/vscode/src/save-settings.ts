/** Saves the settings after a quick fix: running agents see only what is saved, and the file is often not in view. */

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { SETTINGS_FILE } from "./documents";

export const SAVE_SETTINGS = "argrepair.saveSettings";

export async function saveSettings(uri: vscode.Uri): Promise<void> {
  await (await vscode.workspace.openTextDocument(uri)).save();
}

export const provideCodeActions: Middleware["provideCodeActions"] = async (document, range, context, token, next) => {
  const actions = await next(document, range, context, token);
  for (const action of actions ?? []) {
    if (!(action instanceof vscode.CodeAction)) continue;
    const settings = action.edit?.entries().find(([uri]) => uri.path.endsWith(`/${SETTINGS_FILE}`))?.[0];
    // Changes of the user's own are theirs to save.
    if (settings && !isUnsaved(settings)) {
      action.command ??= { title: "Save the settings", command: SAVE_SETTINGS, arguments: [settings] };
    }
  }
  return actions;
};

function isUnsaved(uri: vscode.Uri): boolean {
  return vscode.workspace.textDocuments.some((open) => open.isDirty && open.uri.toString() === uri.toString());
}
