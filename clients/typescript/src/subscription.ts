// The refusals that one reader has yet to take.

import type { RefusalEvent } from "./protocol.js";

const MAX_UNREAD = 10_000;
const AN_HOUR = 3_600_000;

export class Subscription implements AsyncIterableIterator<RefusalEvent> {
  readonly #unread: RefusalEvent[] = [];
  readonly #waiting: (() => void)[] = [];
  readonly #onEnd: () => void;
  #end: { error: unknown } | undefined;

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  push(event: RefusalEvent): void {
    if (this.#unread.push(event) > MAX_UNREAD) this.#unread.shift();
    this.#waiting.shift()?.();
  }

  end(error?: unknown): void {
    this.#end ??= { error };
    this.#onEnd();
    for (const wake of this.#waiting.splice(0)) wake();
  }

  async next(): Promise<IteratorResult<RefusalEvent>> {
    while (this.#unread.length === 0 && !this.#end) {
      // The pipes do not keep Node alive, and a program that only watches must not exit.
      const keepAlive = setInterval(() => {}, AN_HOUR);
      await new Promise<void>((wake) => this.#waiting.push(wake));
      clearInterval(keepAlive);
    }
    const value = this.#unread.shift();
    if (value) return { value, done: false };
    if (this.#end?.error) throw this.#end.error;
    return { value: undefined, done: true };
  }

  async return(): Promise<IteratorResult<RefusalEvent>> {
    this.#unread.length = 0;
    this.end();
    return { value: undefined, done: true };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
