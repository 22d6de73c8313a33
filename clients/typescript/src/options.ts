import type { Posture } from "./protocol.js";

export interface ClientOptions {
  /** The program and its first arguments, to which `serve` is added. The default is `["argrepair"]`. */
  command?: readonly [string, ...string[]];
  /** The workspace. By default the server looks for it from the current folder upward. */
  root?: string;
  /** Variables for the server, on top of this process's own. */
  env?: Readonly<Record<string, string>>;
  /** Whether to use the workspace's daemon, where editors see the refusals. The default is true. */
  shared?: boolean;
  /** How many milliseconds to wait for an answer, the server's start included. The default is 30,000. */
  timeout?: number;
}

export function isOff({ posture, env }: ClientOptions & { posture?: Posture }): boolean {
  const variable = env?.ARGREPAIR_DISABLE ?? process.env.ARGREPAIR_DISABLE ?? "";
  return posture === "off" || /^(1|true|yes)$/i.test(variable.trim());
}

/** Gives a key that is the same for options that can share a process. */
export function processKey({ command, root, env, shared, timeout }: ClientOptions): string {
  return JSON.stringify([command, root, env, shared, timeout]);
}
