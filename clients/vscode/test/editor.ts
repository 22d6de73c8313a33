/** Real VS Code with the packaged extension: code-server in a throwaway profile, driven through Chromium. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { type Workspace, which } from "./workspace";

const PATIENCE = 120_000;
const VSIX = join(__dirname, "../../argrepair.vsix");
const OFFLINE = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "always",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export interface Options {
  /** A `.code-workspace` file to open in place of the folder. */
  workspaceFile?: string;
  askForTrust?: boolean;
  serverOffPath?: boolean;
  settings?: object;
}

export async function until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(100);
  }
}

export class Editor {
  page!: Page;
  private browser: Browser | undefined;
  private server: ChildProcess | undefined;

  constructor(private readonly workspace: Workspace) {}

  async start(options: Options = {}): Promise<void> {
    const address = await this.serve(options);
    this.browser = await chromium.launch({ executablePath: which("chromium"), args: ["--disable-gpu"] });
    this.page = await this.browser.newPage({ viewport: { width: 1280, height: 900 }, deviceScaleFactor: 1.5 });
    this.page.setDefaultTimeout(PATIENCE);
    const target = options.workspaceFile ? { workspace: options.workspaceFile } : { folder: this.workspace.folder };
    await this.page.goto(`${address}?${new URLSearchParams(Object.entries(target))}`);
    await this.page.locator(".explorer-item", { hasText: "agent.py" }).first().waitFor();
  }

  async close(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      // The whole group, so that no extension host is left to start a new daemon.
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
  }

  async open(name: string): Promise<void> {
    await this.page.locator(".explorer-item", { hasText: name }).last().dblclick();
    await this.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  async command(title: string): Promise<void> {
    // The palette lists only what is there when it opens, and loses the focus to a view that is still loading.
    await this.retry(`the command ${title}`, async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${title}`, { timeout: 5000 });
      await this.choice(title).click({ timeout: 5000 });
    });
  }

  choice(text: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first();
  }

  async answer(prompt: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-message", { hasText: prompt }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** A word in the open file. */
  word(text: string): Locator {
    return this.page.locator(".editor-instance .view-line").getByText(text).first();
  }

  /** A row of the Problems view, which must be open. */
  problem(text: string): Locator {
    return this.page.locator(".markers-panel .monaco-list-row", { hasText: text }).first();
  }

  /** Points at a place until its hover holds a text. */
  async hover(place: Locator, text: string): Promise<void> {
    await this.retry(`a hover with ${text}`, async () => {
      await this.page.mouse.move(0, 0);
      await place.hover({ force: true, timeout: 5000 });
      await this.page.locator(".monaco-hover:visible", { hasText: text }).waitFor({ timeout: 5000 });
    });
  }

  /** Applies a quick fix at a place in the open file, or at a row of the Problems view. */
  async fix(place: Locator, title: string): Promise<void> {
    const action = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    await this.retry(`the fix ${title}`, async () => {
      await place.dblclick({ timeout: 5000 });
      await this.page.locator(".editor-instance .monaco-editor.focused").waitFor({ timeout: 5000 });
      await this.page.keyboard.press("Control+.");
      await action.waitFor({ timeout: 5000 });
    });
    // The menu ignores clicks until the pointer has moved over it.
    await action.hover({ force: true });
    await action.click();
  }

  private async retry(what: string, attempt: () => Promise<void>): Promise<void> {
    await until(what, async () => {
      try {
        await attempt();
        return true;
      } catch {
        await this.page.keyboard.press("Escape");
        return false;
      }
    });
  }

  private async serve(options: Options): Promise<string> {
    const home = join(this.workspace.scratch, "editor");
    mkdirSync(join(home, "User"), { recursive: true });
    writeFileSync(join(home, "User/settings.json"), JSON.stringify({ ...SETTINGS, ...options.settings }));
    const program = which(process.env.CODE_SERVER ?? "code-server");
    // It needs the Node that is installed beside it.
    const places = [dirname(program), ...(process.env.PATH ?? "").split(delimiter)];
    const path = places.filter((place) => !options.serverOffPath || !existsSync(join(place, "argrepair")));
    // VSCODE_CLI stops it from taking PATH from a login shell.
    const env = {
      ...this.workspace.env,
      VSCODE_CLI: "1",
      PATH: path.join(delimiter),
      HOME: home,
      EXTENSIONS_GALLERY: "{}",
    };
    const profile = ["--user-data-dir", home, "--config", join(home, "config.yaml")];
    execFileSync(program, [...profile, "--install-extension", VSIX], { env });

    const trust = options.askForTrust ? [] : ["--disable-workspace-trust"];
    const flags = [...profile, ...OFFLINE, ...trust, "--auth", "none", "--bind-addr", "127.0.0.1:0"];
    this.server = spawn(program, flags, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    let output = "";
    this.server.stdout?.on("data", (data) => {
      output += data;
    });
    const address = () => /http:\/\/127\.0\.0\.1:\d+\//.exec(output)?.[0] ?? "";
    await until("code-server to listen", () => address() !== "");
    return address();
  }
}
