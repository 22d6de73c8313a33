// One `tools/call`: asking the sidecar about it, and doing as it says.

import { unsafeIntegers, wouldRound } from "../integers.js";
import { RawJson, stringify } from "../json.js";
import type { ClientOptions } from "../options.js";
import type { Posture } from "../protocol.js";
import { type Context, errorOf, type Handler, type Request, type Result, withNote } from "./messages.js";
import type { Sdk } from "./sdk.js";
import { type Decision, type Sidecar, sidecarFor } from "./sidecar.js";
import { keepTaskNote, refuse } from "./tasks.js";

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

interface Judged extends Decision {
  /** Reports how the call ended, once, with the server's error if it had one. Gives the note for the result. */
  conclude?(error: string | undefined): Promise<string | undefined>;
}

export class Calls {
  readonly #sdk: Sdk;
  readonly #options: ServerOptions;
  readonly #sidecar: Sidecar;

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

    const judged = await judging;
    let result: Result;
    try {
      result = await this.#run(judged, request, context, next);
    } catch (error) {
      const note = await judged.conclude?.(messageOf(error));
      if (!note) throw error;
      const { code, data } = Object(error);
      throw Object.assign(new Error(`${messageOf(error)}\n\n${note}`, { cause: error }), { code, data });
    }
    const note = judged.conclude ? await judged.conclude(errorOf(result)) : judged.note;
    keepTaskNote(result, note, this.#sdk.name, context);
    return withNote(result, note);
  }

  async #judge(request: Request, name: string, context: Context): Promise<Judged> {
    const { model, posture, observe } = this.#options;
    const sent = request.params?.arguments;
    // As text, since the tool may change the object before the call is concluded.
    const text = sent === undefined ? undefined : new RawJson(JSON.stringify(sent));
    const tools = await this.#sdk.list(request, context, !observe);
    // A tool that is hidden from this caller is not described to them, nor taken for another.
    if (this.#sdk.has(name) && !tools.some((tool) => tool.name === name)) return {};
    const call = { name, arguments: text, model, posture, observe };
    const decision = await this.#sidecar.ask(this.#sdk.name, tools, call);
    if (!decision.awaitsAnswer) return decision;
    const conclude = async (error: string | undefined) =>
      (await this.#sidecar.ask(this.#sdk.name, tools, { ...call, answer: { error } })).note;
    return { ...decision, conclude };
  }

  async #run(judged: Judged, request: Request, context: Context, next: Handler): Promise<Result> {
    // A tool that started now would never hear of the cancellation.
    (context.mcpReq ?? context).signal?.throwIfAborted();
    const { refusal, name } = judged;
    if (refusal !== undefined) return refuse(refusal, request, context);
    if (name === undefined) return next(request, context);

    const inexact = inexactInteger(request.params?.arguments, judged.arguments);
    if (inexact !== undefined) return refuse(wouldRound(name, inexact), request, context);
    // Any `bigint` is one of the numbers that came, and becomes that number again.
    const repaired = {
      ...request,
      params: { ...request.params, name, arguments: JSON.parse(stringify(judged.arguments)) },
    };
    if (await this.#sdk.lacksScopes(repaired, context)) {
      const text = `The call to ${name} was not run: it needs more authorization. Send it again, corrected.`;
      return refuse(text, request, context);
    }
    return next(repaired, context);
  }
}

/** Runs the call as sent, without waiting for the sidecar, and reports how it ended. */
async function observe(judging: Promise<Judged>, run: () => Promise<Result>): Promise<Result> {
  let error: string | undefined;
  try {
    const result = await run();
    error = errorOf(result);
    return result;
  } catch (thrown) {
    error = messageOf(thrown);
    throw thrown;
  } finally {
    void judging.then(({ conclude }) => conclude?.(error));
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
