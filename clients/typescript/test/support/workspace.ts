import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";

/** A root and a state folder for one test file, whose daemon is stopped at the end. */
export function workspace() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "argrepair-")));
  const env = { ARGREPAIR_STATE_DIR: join(root, "state") };
  const argrepair = (...args: string[]) =>
    execFileSync("argrepair", args, { cwd: root, env: { ...process.env, ...env }, encoding: "utf8" });
  after(() => {
    argrepair("stop", "--all");
    rmSync(root, { recursive: true, force: true });
  });

  function daemon(): { pid: number; connections: number } {
    const { daemons } = JSON.parse(argrepair("status", "--json"));
    assert.equal(daemons.length, 1);
    return daemons[0];
  }

  /** Freezes the daemon, so that a request stays unanswered until the function returned kills it. */
  function freeze(): () => void {
    const { pid } = daemon();
    process.kill(pid, "SIGSTOP");
    return () => void process.kill(pid, "SIGKILL");
  }

  function counts(model: string): string[] {
    const rows: { model: string; status: string; count: number }[] = JSON.parse(argrepair("stats", "--json")).counters;
    return rows.flatMap((row) => (row.model === model ? Array(row.count).fill(row.status) : [])).sort();
  }

  async function assertCounted(model: string, expected: string[]): Promise<void> {
    for (let tries = 0; tries < 60 && counts(model).length < expected.length; tries++) await setTimeout(300);
    assert.deepEqual(counts(model), expected);
  }

  return { root, env, options: { root, env }, daemon, freeze, assertCounted };
}
