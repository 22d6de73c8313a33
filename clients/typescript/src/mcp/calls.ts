// One `tools/call`: asking the sidecar about it, and doing as it says.

import { createHmac, randomUUID } from "node:crypto";
import { unsafeIntegers } from "../integers.js";
import { RawJson, stringify } from "../json.js";
import type { ClientOptions } from "../options.js";
import type { Posture } from "../protocol.js";
import { type Context, errorOf, type Handler, isFinal, type Request, type Result, withNote } from "./messages.js";
import type { Sdk } from "./sdk.js";
import { type Decision, type Sidecar, sidecarFor } from "./sidecar.js";
import { keepTaskNote, type Notes, refuse } from "./tasks.js";

export interface ServerOptions extends ClientOptions {
  /** The model, for its settings and for the counters. MCP does not carry it. */
  model?: string;
  /** How much to repair, in place of the settings' choice. With "off", the server is left as it is. */
  posture?: Posture;
  /** Judge, count and report each call, but change nothing. */
  observe?: boolean;
  /** How many milliseconds a call may wait for argrepair, before it goes on as sent. The default is 10,000. */
  timeout?: number;
}

/** How a call ended: with the server's error if it had one, or with no result yet. */
interface Answer {
  error?: string | undefined;
  pending?: boolean;
}

interface Judged extends Decision {
  /** Reports how the call ended, once. Gives the notes for the result. */
  conclude?(answer: Answer): Promise<Notes>;
}

const SESSION_KEY = randomUUID();

export class Calls {
  readonly #sdk: Sdk;
  readonly #options: ServerOptions;
  readonly #sidecar: Sidecar;
  readonly #id = randomUUID();

  constructor(sdk: Sdk, options: ServerOptions) {
    this.#sdk = sdk;
    this.#options = options;
    this.#sidecar = sidecarFor(options);
  }

  async handle(request: Request, context: Context, next: Handler): Promise<Result> {
    if (typeof request.params?.name !== "string") return next(request, context);
    const judging = this.#judge(request, request.params.name, context).catch((error): Judged => {
      // The message may quote a value.
      this.#sidecar.sayOnce("list", `a tool call went on unchecked, since listing the tools threw ${error?.name}.`);
      return {};
    });
    if (this.#options.observe) return observe(judging, () => next(request, context));

    const judged = await this.#runnable(await judging, request, context);
    const signal = (context.mcpReq ?? context).signal;
    const conclude = async (answer: Answer): Promise<Notes> => (await judged.conclude?.(answer)) ?? judged;
    let result: Result;
    try {
      // A tool that started now would never hear of the cancellation.
      signal?.throwIfAborted();
      const { refusal, repaired = request } = judged;
      result = await (refusal === undefined ? next(repaired, context) : refuse(refusal, request, context));
    } catch (error) {
      const { note, failureNote } = await conclude(signal?.aborted ? { pending: true } : { error: messageOf(error) });
      const said = failureNote ?? (judged.conclude && note);
      if (!said || signal?.aborted) throw error;
      const { code, data } = Object(error);
      throw Object.assign(new Error(`${messageOf(error)}\n\n${said}`, { cause: error }), { code, data });
    }
    const notes = await conclude(answerIn(result));
    keepTaskNote(result, notes, this.#sdk.name, context);
    return withNote(result, (result.isError === true && notes.failureNote) || notes.note);
  }

  async #judge(request: Request, name: string, context: Context): Promise<Judged> {
    const { model, posture, observe } = this.#options;
    const sent = request.params?.arguments;
    // As text, since the tool may change the object before the call is concluded.
    const text = sent === undefined ? undefined : new RawJson(JSON.stringify(sent));
    const tools = await this.#sdk.list(request, context, !observe);
    // A tool that is hidden from this caller is not described to them, nor taken for another.
    if (this.#sdk.has(name) && !tools.some((tool) => tool.name === name)) return {};
    const call = { name, arguments: text, model, posture, observe, session: this.#session(context) };
    const decision = await this.#sidecar.ask(this.#sdk.name, tools, call);
    if (!decision.awaitsAnswer) return decision;
    return { ...decision, conclude: (answer) => this.#sidecar.ask(this.#sdk.name, tools, { ...call, answer }) };
  }

  /** Names the call's session. Without one, all that the client says of itself stands in, as a hash. */
  #session({ sessionId, requestInfo, http, mcpReq }: Context): string {
    const client = mcpReq?.envelope?.["io.modelcontextprotocol/clientInfo"];
    const credential = requestInfo?.headers.authorization ?? http?.req?.headers.get("authorization");
    // A server that is not made anew for each request has one client.
    const isStateless = requestInfo ?? http ?? mcpReq?.envelope;
    const identity = sessionId ?? (isStateless ? [credential, client] : this.#id);
    return createHmac("sha256", SESSION_KEY).update(JSON.stringify(identity)).digest("base64");
  }

  /** Adds the repaired request. If that cannot run, the call goes on as sent, with the reason for if it fails. */
  async #runnable(judged: Judged, request: Request, context: Context): Promise<Judged & { repaired?: Request }> {
    const { name } = judged;
    if (name === undefined) return judged;
    const asSent = (failureNote: string) => {
      void judged.conclude?.({ pending: true });
      return { failureNote };
    };
    const inexact = inexactInteger(request.params?.arguments, judged.arguments);
    if (inexact !== undefined) {
      return asSent(`Note on your call: it was sent as you wrote it, since a repair would round ${inexact}.`);
    }
    // Any `bigint` is one of the numbers that came, and becomes that number again.
    const repaired = {
      ...request,
      params: { ...request.params, name, arguments: JSON.parse(stringify(judged.arguments)) },
    };
    try {
      if (await this.#sdk.lacksScopes(repaired, context)) {
        return asSent("Note on your call: it was sent as you wrote it, since corrected it needs more authorization.");
      }
    } catch (error) {
      // The call as sent has passed this check already. The message may quote a value.
      this.#sidecar.sayOnce("scopes", `a tool call went on as sent, since scopeChallenge threw ${Object(error).name}.`);
      return asSent("Note on your call: it was sent as you wrote it, since corrected it could not be authorized.");
    }
    return { ...judged, repaired };
  }
}

function answerIn(result: Result): Answer {
  return isFinal(result) ? { error: errorOf(result) } : { pending: true };
}

/** Runs the call as sent, without waiting for the sidecar, and reports how it ended. */
async function observe(judging: Promise<Judged>, run: () => Promise<Result>): Promise<Result> {
  let answer: Answer = {};
  try {
    const result = await run();
    answer = answerIn(result);
    return result;
  } catch (thrown) {
    answer = { error: messageOf(thrown) };
    throw thrown;
  } finally {
    void judging.then(({ conclude }) => conclude?.(answer));
  }
}

function messageOf(error: unknown): string {
  return String(Object(error).message ?? error);
}

/**
 * The path of a large integer that a repair turned into text, or made from text. The SDK has already rounded the
 * one, and the tool would round the other.
 */
function inexactInteger(sent: unknown, repaired: unknown): string | undefined {
  const unmatched = [...unsafeIntegers(sent)];
  for (const [path, value] of unsafeIntegers(repaired)) {
    const index = unmatched.findIndex(([, other]) => other === Number(value));
    if (index === -1) return path;
    unmatched.splice(index, 1);
  }
  return unmatched[0]?.[0];
}
