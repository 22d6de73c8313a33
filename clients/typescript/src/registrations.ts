// What a client has registered, to tell a new server. Only the server can find the names in a provider's format, so
// whole batches are kept, each for as long as it holds a tool that is in force.

import type { RawJson } from "./json.js";
import type { Server } from "./server.js";

interface Batch {
  tools: RawJson;
  names: readonly string[];
}

export class Registrations {
  readonly #batchOf = new Map<string, Batch>();
  #hasRegistered = false;

  add(tools: RawJson, names: readonly string[]): void {
    const batch = { tools, names };
    this.#hasRegistered = true;
    // Removed first, so that the map stays in the order of registration.
    this.remove(names);
    for (const name of names) this.#batchOf.set(name, batch);
  }

  remove(names: readonly string[]): void {
    for (const name of names) this.#batchOf.delete(name);
  }

  restore(server: Server): Promise<unknown>[] {
    if (!this.#hasRegistered) return [];
    const batches = [...new Set(this.#batchOf.values())];
    const removed = batches.flatMap(({ names }) => names).filter((name) => !this.#batchOf.has(name));
    return [
      // Even with no tool left, the connection must not fall back on the workspace's tool files.
      server.request("repair/registerTools", { tools: [] }),
      ...batches.map(({ tools }) => server.request("repair/registerTools", { tools })),
      server.request("repair/unregisterTools", { names: removed }),
    ];
  }
}
