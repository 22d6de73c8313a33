import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Editor, until } from "./editor";
import { Workspace, which } from "./workspace";

const PROBLEMS = "Focus on Problems View";

function scenario(name: string, body: (editor: Editor, workspace: Workspace) => Promise<void>): void {
  test(name, async () => {
    const workspace = new Workspace();
    const editor = new Editor(workspace);
    try {
      await body(editor, workspace);
    } catch (error) {
      console.error("The window shows:", await editor.page?.innerText("body"));
      throw error;
    } finally {
      await editor.close();
      workspace.remove();
    }
  });
}

scenario("a lint shows, and its fix removes it", async (editor) => {
  await editor.start();
  await editor.open("tools.json");
  // A hint has no row in the Problems view.
  await editor.hover(editor.page.locator(".squiggly-hint"), "argrepair(unused-def)");
  await editor.fix(editor.word("Leftover"), "Remove");
  await editor.word("Leftover").waitFor({ state: "detached" });
});

scenario("refusals show in a tool file and in Python, and the alias fix repairs them", async (editor, workspace) => {
  await editor.start();
  await editor.command(PROBLEMS);
  const cases = [
    { call: workspace.agent(), tool: "bash", key: "script", property: "command", file: "tools.json" },
    { call: workspace.agent(["--own"]), tool: "search", key: "keywords", property: "query", file: "agent.py" },
  ];
  // The first fix creates the settings, and the second edits them.
  for (const { call, tool, key, property, file } of cases) {
    const text = JSON.stringify({ [key]: "ls" });
    assert.equal(await call(tool, text), "unrepairable");
    await editor.problem("unknown-key").dblclick();
    await editor.page.locator(`.monaco-editor.focused[data-uri$="/${file}"]`).waitFor();
    await editor.fix(editor.problem("unknown-key"), `Add "${key}" as an alias of "${property}"`);
    await until("the call to be repaired", async () => (await call(tool, text)) === "repaired");
    await editor.problem("unknown-key").waitFor({ state: "detached" });
  }
});

scenario("refusals through the proxy show at the parameter in FastMCP and zod", async (editor, workspace) => {
  rmSync(join(workspace.folder, "tools.json"));
  const cases = [
    { file: "fastmcp_server.py", label: "notes/search", place: "[Ln 10, Col 5]" },
    { file: "zod_server.cjs", label: "pages/search", place: "[Ln 8, Col 3]" },
  ].map((server) => ({ ...server, call: workspace.proxied(server.file) }));
  await editor.start();
  await editor.command(PROBLEMS);
  // Both have a `search`, so the first one's alias must leave the second's call refused.
  for (const { file, label, place, call } of cases) {
    const problem = editor.problem(`${label}: /query is required`);
    assert.equal(await call("search", '{"keywords": "x"}'), "refused");
    await problem.getByText(place).waitFor();
    await problem.dblclick();
    await editor.page.locator(`.monaco-editor.focused[data-uri$="/${file}"]`).waitFor();
    await editor.hover(editor.page.locator(".editor-instance .squiggly-error").first(), "1 passed, of which 1 failed");
    await editor.fix(problem, 'Add "keywords" as an alias of "query"');
    await until("the call to be repaired", async () => (await call("search", '{"keywords": "x"}')) === "found x");
    await problem.waitFor({ state: "detached" });
  }
});

scenario("a call is tried from the command and from a lens", async (editor) => {
  const shown = (text: RegExp) => editor.page.locator(".output-view .view-line", { hasText: text }).waitFor();
  await editor.start();
  await editor.open("tools.json");
  await editor.command("argrepair: Try a Call");
  await editor.choice("bash").click();
  await editor.answer("Arguments for bash", "{command: 'ls'}");
  await shown(/repaired:\sbash\s\{"command":\s"ls"\}/);

  await editor.page.locator(".codelens-decoration a").first().click();
  await editor.answer("Arguments for bash", '{"command": "pwd"}');
  await shown(/clean:\sbash\s\{"command":\s"pwd"\}/);
});

scenario("a tried call is shown with every digit", async (editor, workspace) => {
  writeFileSync(join(workspace.folder, "tools.json"), '{"name": "get", "inputSchema": {"type": "object"}}');
  await editor.start();
  await editor.open("tools.json");
  await editor.command("argrepair: Try a Call");
  await editor.choice("get").click();
  await editor.answer("Arguments for get", "{id: 9007199254740993}");
  await editor.page.locator(".output-view .view-line", { hasText: /repaired:.*9007199254740993/ }).waitFor();
});

scenario("each folder has a server, which reconnects when its daemon is stopped", async (editor, workspace) => {
  const second = workspace.addFolder("second [folder]");
  const workspaceFile = join(workspace.scratch, "both.code-workspace");
  writeFileSync(workspaceFile, JSON.stringify({ folders: [{ path: workspace.folder }, { path: second }] }));
  await editor.start({ workspaceFile });
  await editor.command(PROBLEMS);
  await workspace.agent()("bash", '{"before": "ls"}');
  await editor.problem("before").waitFor();

  workspace.stopDaemons();
  await editor.problem("before").waitFor({ state: "detached" });
  const call = workspace.agent([], second);
  await call("bash", '{"script": "ls"}');
  await editor.fix(editor.problem("unknown-key"), 'Add "script" as an alias of "command"');
  await until("the call to be repaired", async () => (await call("bash", '{"script": "ls"}')) === "repaired");
  assert.ok(!existsSync(join(workspace.folder, "argrepair.json5")));
});

scenario("a missing server gets a message, and is then found in .venv", async (editor, workspace) => {
  await editor.start({ serverOffPath: true });
  const message = editor.page.locator(".notification-toast", { hasText: /argrepair was not found.*pip install/ });
  await message.waitFor();
  workspace.write(".venv/bin/argrepair", `#!/bin/sh\nexec '${which("argrepair")}' "$@"\n`);
  await editor.command("argrepair: Restart");
  await editor.open("tools.json");
  await editor.page.locator(".codelens-decoration a").waitFor();
});

scenario("the program that a workspace names is run only once it is trusted", async (editor, workspace) => {
  const ran = () => existsSync(join(workspace.folder, "ran"));
  workspace.write("bin/server", `#!/bin/sh\ntouch ran\nexec '${which("argrepair")}' "$@"\n`);
  workspace.write(".vscode/settings.json", '{"argrepair.path": "bin/server"}');
  await editor.start({ askForTrust: true });
  await editor.page.getByRole("button", { name: "No, I don't trust" }).click();
  // Once VS Code's own JSON extension has answered, extensions are running.
  workspace.write("broken.json", "{");
  await editor.open("broken.json");
  await editor.page.locator(".squiggly-error").first().waitFor();
  assert.ok(!ran());

  await editor.command("Manage Workspace Trust");
  await editor.page
    .locator(".workspace-trust-editor .monaco-button", { hasText: /^Trust/ })
    .first()
    .click();
  await until("the workspace's program to run", ran);
});
