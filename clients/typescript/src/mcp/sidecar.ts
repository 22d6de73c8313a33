// The argrepair process beside an MCP server. Whatever happens to it, the server's calls go on.

import type { Registration } from "../answers.js";
import { ArgrepairError } from "../error.js";
import { isObject, RawJson } from "../json.js";
import { type ClientOptions, processKey } from "../options.js";
import { Server } from "../server.js";
import type { Definition } from "./sdk.js";

const DEFAULT_TIMEOUT = 10_000;
const REST_MILLISECONDS = 30_000;

/** The answer to `repair/mcpCall`. */
export interface Decision {
  refusal?: string;
  name?: string;
  arguments?: Record<string, unknown>;
  note?: string;
  awaitsAnswer?: boolean;
  /** For a task's result, if that is an error. */
  failureNote?: string;
}

const sidecars = new Map<string, Sidecar>();
/** Each list's definitions as text, by name. */
const definitionTexts = new WeakMap<readonly Definition[], Map<string, string>>();

/** Shares one process among equal options, since a stateless server is made anew for each request. */
export function sidecarFor(options: ClientOptions): Sidecar {
  const key = processKey(options);
  const sidecar = sidecars.get(key) ?? new Sidecar({ ...options, timeout: options.timeout ?? DEFAULT_TIMEOUT });
  sidecars.set(key, sidecar);
  return sidecar;
}

export class Sidecar {
  readonly #options: ClientOptions;
  readonly #said = new Set<string>();
  #process: Server | undefined;
  /** What the process has registered: by server and name, each tool's definition as text. */
  readonly #known = new Map<string, Map<string, string>>();
  #restsUntil = 0;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  /** Asks what to do with a call, and never throws. Without an answer, the decision is to go on as sent. */
  async ask(server: string, tools: readonly Definition[], call: object): Promise<Decision> {
    if (performance.now() < this.#restsUntil) return {};
    try {
      return await this.#ask(server, tools, call).catch((error) => {
        // The first try may only find that the daemon has been stopped.
        if (codeOf(error) !== "crashed" || performance.now() < this.#restsUntil) throw error;
        return this.#ask(server, tools, call);
      });
    } catch (error) {
      const isCallsFault = codeOf(error) === "bad-request" || error instanceof RangeError;
      // Otherwise each call would wait for a process that hangs, or start one that cannot run.
      if (!isCallsFault) this.#restsUntil = performance.now() + REST_MILLISECONDS;
      const reason = error instanceof Error ? error.message : error;
      if (isCallsFault) this.sayOnce("call", `a tool call went on unchecked. ${reason}`);
      else this.sayOnce("process", `tool calls go on unchecked until argrepair answers. ${reason}`);
      return {};
    }
  }

  /** Warns once for each topic, on standard error, since standard output may be the MCP transport. */
  sayOnce(topic: string, message: string): void {
    if (!this.#said.has(topic)) console.error(`argrepair: ${message}`);
    this.#said.add(topic);
  }

  async #ask(server: string, tools: readonly Definition[], call: object): Promise<Decision> {
    const ended = () => {
      this.#process = undefined;
      this.#known.clear();
    };
    this.#process ??= new Server(this.#options, { notified() {}, ended });
    // Sent in one turn, so that no other session's tools can come between these and the call.
    const steps = this.#register(this.#process, server, tools);
    const [decision] = await Promise.all([
      this.#request(this.#process, "repair/mcpCall", { server, ...call }),
      ...steps,
    ]);
    if (!isObject(decision)) throw new ArgrepairError("bad-answer", "The answer to repair/mcpCall is no object.");
    return decision;
  }

  #request(process: Server, method: string, params: object): Promise<unknown> {
    return process.request(method, params).catch((error) => {
      // At once, since the requests behind this one fail as if after a crash, and must not wait all over again.
      if (codeOf(error) === "timeout") this.#restsUntil = performance.now() + REST_MILLISECONDS;
      throw error;
    });
  }

  /** Registers what differs from the tools of this server's last call. */
  #register(process: Server, server: string, definitions: readonly Definition[]): Promise<unknown>[] {
    const before = this.#known.get(server);
    const tools =
      definitionTexts.get(definitions) ?? new Map(definitions.map((tool) => [tool.name, JSON.stringify(tool)]));
    definitionTexts.set(definitions, tools);
    if (tools === before) return [];
    const names = [...(before?.keys() ?? [])].filter((name) => !tools.has(name));
    const changed = [...tools].filter(([name, text]) => before?.get(name) !== text);
    this.#known.set(server, tools);
    const steps = names.length > 0 ? [this.#request(process, "repair/unregisterTools", { names, server })] : [];
    // Even with no tool, the process must not fall back on the workspace's tool files.
    if (before && changed.length === 0) return steps;
    const batch = { "x-repair": { server }, tools: changed.map(([, text]) => new RawJson(text)) };
    const registered = this.#request(process, "repair/registerTools", { tools: batch }).then(
      (answer) => {
        for (const { name, message } of (answer as Registration).rejected) {
          this.sayOnce(`tool ${name}`, `calls to ${name} go on unchecked: ${message}`);
        }
      },
      (error) => {
        process.end(error); // it must not judge later calls by the wrong tools
        throw error;
      },
    );
    return [...steps, registered];
  }
}

function codeOf(error: unknown): string | undefined {
  return error instanceof ArgrepairError ? error.code : undefined;
}
