/** Takes the README's picture of a live refusal, and saves it at the path given. */

import { Editor } from "./editor";
import { Workspace } from "./workspace";

const TOOLS = `[
  {
    "name": "bash",
    "description": "Run a shell command.",
    "inputSchema": {
      "type": "object",
      "required": ["command"],
      "additionalProperties": false,
      "properties": {
        "command": { "type": "string", "description": "The command to run." }
      }
    }
  }
]
`;
const SETTINGS = {
  "breadcrumbs.enabled": false,
  "editor.hover.above": false,
  "editor.matchBrackets": "never",
  "editor.occurrencesHighlight": "off",
  "workbench.activityBar.location": "hidden",
  "workbench.colorTheme": "Dark Modern",
};

async function main(path: string): Promise<void> {
  const workspace = new Workspace();
  const editor = new Editor(workspace);
  try {
    workspace.write("tools.json", TOOLS);
    const call = workspace.agent();
    for (const key of ["command", "command", "script", "command", "script", "cmd", "script"]) {
      await call("bash", JSON.stringify({ [key]: "ls" }));
    }
    await editor.start({ settings: SETTINGS });
    await editor.open("tools.json");
    await editor.page.keyboard.press("Control+b");
    await editor.page.setViewportSize({ width: 860, height: 490 });
    await editor.page.locator(".codelens-decoration a").first().waitFor();
    // The last refusal is below the rest of the schema, so its hover hides nothing.
    await editor.page.locator(".squiggly-error").nth(1).waitFor();
    await editor.hover(editor.page.locator(".squiggly-error").last(), "Quick Fix");
    await editor.page.locator(".part.editor").screenshot({ path, animations: "disabled" });
  } finally {
    await editor.close();
    workspace.remove();
  }
}

void main(process.argv[2] ?? "refusal.png");
