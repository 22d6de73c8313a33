/** A throwaway workspace, with a state folder and agents of its own. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const FIXTURES = join(__dirname, "../../../../tests/editors");
const PACKAGES = join(FIXTURES, "../../.ci/mcp/node_modules");

type Caller = (name: string, text: string) => Promise<string>;

export function which(program: string): string {
  return execFileSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).trim();
}

export class Workspace {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "ar-")));
  readonly env = { ...process.env, ARGREPAIR_STATE_DIR: join(this.scratch, "state") };
  readonly folder = this.addFolder("my-agent");
  private readonly agents: ChildProcess[] = [];

  addFolder(name: string): string {
    const folder = join(this.scratch, name);
    mkdirSync(join(folder, ".git"), { recursive: true });
    copyFileSync(join(FIXTURES, "tool_file.json"), join(folder, "tools.json"));
    copyFileSync(join(FIXTURES, "agent.py"), join(folder, "agent.py"));
    return folder;
  }

  write(name: string, text: string): void {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o700 });
  }

  /** Starts an agent, whose calls give their status. */
  agent(options: string[] = [], cwd = this.folder): Caller {
    return this.start(["agent.py", ...options], cwd);
  }

  /** Copies an MCP server into the folder, and starts it behind the proxy. Its calls give "refused" or its answer. */
  proxied(server: string): Caller {
    copyFileSync(join(FIXTURES, server), join(this.folder, server));
    return this.start([join(FIXTURES, "host.py"), server], this.folder);
  }

  private start(script: string[], cwd: string): Caller {
    const python = join(dirname(which("argrepair")), "python");
    const env = { ...this.env, NODE_PATH: PACKAGES, FASTMCP_CHECK_FOR_UPDATES: "off" };
    const agent = spawn(python, script, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
    this.agents.push(agent);
    const answers = createInterface(agent.stdout)[Symbol.asyncIterator]();
    return async (name, text) => {
      agent.stdin.write(`${JSON.stringify([name, text])}\n`);
      return (await answers.next()).value;
    };
  }

  stopDaemons(): void {
    execFileSync("argrepair", ["stop", "--all"], { env: this.env });
  }

  remove(): void {
    for (const agent of this.agents) agent.kill();
    this.stopDaemons();
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 10 });
  }
}
