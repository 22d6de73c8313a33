// A server that is started when needed, and again after a crash.

import { ArgrepairError } from "./error.js";
import type { ClientOptions } from "./options.js";
import { type Listener, Server } from "./server.js";

const ATTEMPTS = 3;

export interface Owner extends Partial<Listener> {
  /** Sends a new server whatever the last one knew. */
  restore?(server: Server): Promise<unknown>[];
}

export class Connection {
  readonly #options: ClientOptions;
  readonly #owner: Owner;
  #server: Server | undefined;
  #closed: ArgrepairError | undefined;

  constructor(options: ClientOptions, owner: Owner = {}) {
    this.#options = options;
    this.#owner = owner;
  }

  /** Sends a request, and again if the server dies first, which is safe since repair is pure. */
  async request(method: string, params: object): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      if (this.#closed) throw this.#closed;
      try {
        return await (this.#server ?? this.#start()).request(method, params);
      } catch (error) {
        if (attempt === ATTEMPTS || !(error instanceof ArgrepairError && error.code === "crashed")) throw error;
      }
    }
  }

  close(): void {
    this.#closed = new ArgrepairError("closed", "The argrepair client is closed.");
    this.#server?.end(this.#closed);
  }

  #start(): Server {
    const server = new Server(this.#options, {
      notified: (method, params) => this.#owner.notified?.(method, params),
      ended: () => {
        this.#server = undefined;
        this.#owner.ended?.();
      },
    });
    this.#server = server;
    // A server that lacks the tools must answer no call.
    for (const step of this.#owner.restore?.(server) ?? []) step.catch((error) => server.end(error));
    return server;
  }
}
