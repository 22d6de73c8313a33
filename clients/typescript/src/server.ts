// One server process, and JSON-RPC with it, one message a line.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { ArgrepairError } from "./error.js";
import { isObject, parse, stringify } from "./json.js";
import type { ClientOptions } from "./options.js";

const DEFAULT_TIMEOUT = 30_000;
const LONGEST_TIMER = 2 ** 31 - 1;
const KEPT_STDERR = 2_000;
const HOW_TO_INSTALL =
  "Install the server with `pip install PATH_TO_CLONE` or `pip install git+URL` (it is not on PyPI), " +
  "then put `argrepair` on PATH or set the `command` option.";

export interface Listener {
  notified(method: string, params: unknown): void;
  ended(): void;
}

interface Pending {
  resolve(result: unknown): void;
  reject(error: ArgrepairError): void;
  timer: NodeJS.Timeout;
}

export class Server {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #listener: Listener;
  readonly #timeout: number;
  readonly #pending = new Map<unknown, Pending>();
  #lastId = 0;
  #partialLine = "";
  #stderr = "";
  #end: ArgrepairError | undefined;

  constructor(options: ClientOptions, listener: Listener) {
    const { command: [program, ...first] = ["argrepair"], root, env, shared = true } = options;
    const args = [...first, "serve", ...(shared ? ["--shared"] : []), ...(root ? [`--root=${root}`] : [])];
    this.#listener = listener;
    this.#timeout = Math.min(options.timeout ?? DEFAULT_TIMEOUT, LONGEST_TIMER);
    this.#child = spawn(program, args, { env: { ...process.env, ...env }, windowsHide: true });

    this.#child.on("error", ({ message }) => {
      if (!this.#child.stdin) return;
      this.end(new ArgrepairError("cannot-start", `Cannot start ${program} (${message}). ${HOW_TO_INSTALL}`));
    });
    // Out of file descriptors, Node makes no pipes, and "error" follows.
    if (!this.#child.stdin) throw new ArgrepairError("cannot-start", `Cannot start ${program}: too many open files.`);
    this.#child.on("close", (status, signal) => {
      const message = `The argrepair server ended with ${signal ?? `status ${status}`}. ${this.#stderr}`;
      this.end(new ArgrepairError("crashed", message.trim()));
    });
    // A broken pipe is followed by "close", which knows more.
    this.#child.stdin.on("error", () => {});
    this.#child.stdout.setEncoding("utf8").on("data", (chunk: string) => this.#read(chunk));
    this.#child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      this.#stderr = (this.#stderr + chunk).slice(-KEPT_STDERR);
    });

    // Only a request's timer keeps Node alive. The server exits when its input closes.
    this.#child.unref();
    for (const pipe of [this.#child.stdin, this.#child.stdout, this.#child.stderr]) (pipe as Socket).unref();
  }

  /** Sends a request. It is written at once, so requests made in one turn reach the server together and in order. */
  async request(method: string, params: object): Promise<unknown> {
    if (this.#end) throw this.#end;
    const id = ++this.#lastId;
    // With id first, even the error for an unreadable message finds its request.
    const line = `${stringify({ jsonrpc: "2.0", id, method, params })}\n`;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const message = `The argrepair server did not answer ${method} in ${this.#timeout} ms.`;
        reject(new ArgrepairError("timeout", message));
        // Those that wait behind this request get another server.
        this.end(new ArgrepairError("crashed", message));
      }, this.#timeout);
      this.#pending.set(id, { resolve, reject, timer });
      this.#child.stdin.write(line);
    });
  }

  end(error: ArgrepairError): void {
    if (this.#end) return;
    this.#end = error;
    if (this.#pending.size === 0) {
      // On end of input the server saves its counters.
      this.#child.stdin.end();
    } else {
      this.#child.stdin.destroy();
      if (this.#child.pid !== undefined) this.#child.kill("SIGKILL");
    }
    for (const { reject, timer } of this.#pending.values()) {
      clearTimeout(timer);
      reject(error);
    }
    this.#pending.clear();
    this.#listener.ended();
  }

  #read(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.#partialLine + lines[0];
    this.#partialLine = lines.pop() ?? "";
    for (const line of lines) if (!this.#end) this.#receive(line);
  }

  #receive(line: string): void {
    const message = readMessage(line);
    if (!message) {
      this.end(new ArgrepairError("bad-answer", "The server wrote a line that is not JSON-RPC. Check `command`."));
    } else if (typeof message.method === "string") {
      this.#listener.notified(message.method, message.params);
    } else {
      const pending = this.#pending.get(message.id);
      this.#pending.delete(message.id);
      clearTimeout(pending?.timer);
      if (isObject(message.error)) pending?.reject(new ArgrepairError("bad-request", String(message.error.message)));
      else pending?.resolve(message.result);
    }
  }
}

function readMessage(line: string): Record<string, unknown> | undefined {
  try {
    const message = parse(line);
    return isObject(message) ? message : undefined;
  } catch {
    return undefined;
  }
}
