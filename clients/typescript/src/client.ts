import { askReply, type Registration, readResult, throwIfRejected } from "./answers.js";
import { Connection } from "./connection.js";
import { RawJson, stringify } from "./json.js";
import type { ClientOptions } from "./options.js";
import type { Call, RefusalEvent, Reply, ReplyRequest, ReplyResult, Result } from "./protocol.js";
import { Registrations } from "./registrations.js";
import { Subscription } from "./subscription.js";

/** Talks to an argrepair server, which it starts on first use and again after a crash. */
export class Client {
  readonly #connection: Connection;
  readonly #registrations = new Registrations();
  readonly #subscriptions = new Set<Subscription>();
  #isResubscribing = false;

  constructor(options: ClientOptions = {}) {
    this.#connection = new Connection(options, {
      restore: (server) => [
        ...this.#registrations.restore(server),
        ...(this.#subscriptions.size > 0 ? [server.request("repair/subscribe", {})] : []),
      ],
      notified: (method, params) => {
        if (method !== "repair/didRefuse") return;
        for (const subscription of this.#subscriptions) subscription.push(params as RefusalEvent);
      },
      ended: () => void this.#resubscribe(),
    });
  }

  /** Takes definitions in any provider's format, and gives their names. If some are rejected, the rest still count. */
  async registerTools(tools: object): Promise<string[]> {
    // As text, so that a restart sees them as they are now.
    const snapshot = new RawJson(stringify(tools));
    const answer = (await this.#connection.request("repair/registerTools", { tools: snapshot })) as Registration;
    this.#registrations.add(snapshot, [...answer.registered]);
    throwIfRejected(answer);
    return answer.registered;
  }

  async unregisterTools(names: readonly string[]): Promise<void> {
    await this.#connection.request("repair/unregisterTools", { names });
    this.#registrations.remove(names);
  }

  /** Gives the arguments to run or a refusal for the model, and throws if the call could not be checked. */
  async repair(call: Call): Promise<Result> {
    return readResult(await this.#connection.request("repair/toolCall", call));
  }

  /** Judges every call of a model's reply, those written as text too, and throws if it could not be checked. */
  async reply<Shape extends object = Reply>(request: ReplyRequest<Shape>): Promise<ReplyResult<Shape>> {
    return askReply(this.#connection, request);
  }

  /** Subscribes to every refusal in the server, until the loop is left or the client is closed. */
  async refusals(): Promise<AsyncIterableIterator<RefusalEvent>> {
    const subscription: Subscription = new Subscription(() => this.#subscriptions.delete(subscription));
    this.#subscriptions.add(subscription);
    try {
      await this.#connection.request("repair/subscribe", {});
    } catch (error) {
      subscription.end();
      throw error;
    }
    return subscription;
  }

  /** Ends the server or relay, and fails the requests that wait. A shared daemon goes on. */
  close(): void {
    for (const subscription of this.#subscriptions) subscription.end();
    this.#connection.close();
  }

  /** Starts the next server for a client that only listens, and so makes no request that would. */
  async #resubscribe(): Promise<void> {
    if (this.#isResubscribing || this.#subscriptions.size === 0) return;
    this.#isResubscribing = true;
    try {
      await this.#connection.request("repair/subscribe", {});
    } catch (error) {
      for (const subscription of this.#subscriptions) subscription.end(error);
    } finally {
      this.#isResubscribing = false;
    }
  }
}
