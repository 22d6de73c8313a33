// Putting one reply to the server, and turning its answer into the SDK's parts.

import { randomUUID } from "node:crypto";
import type {
  LanguageModelV3CallOptions as CallOptions,
  LanguageModelV3,
  LanguageModelV3ToolCall as ToolCall,
} from "@ai-sdk/provider";
import { askReply } from "../answers.js";
import type { Connection } from "../connection.js";
import { ArgrepairError } from "../error.js";
import { isObject, RawJson, strictValue, stringify } from "../json.js";
import type { Location } from "../location.js";
import type { Posture, ReplyRequest, ReplyResult } from "../protocol.js";
import { plainHistory } from "./history.js";
import { applyResult } from "./results.js";
import { define, type Tool, takesTextCalls } from "./tools.js";
import type { Transcript } from "./transcript.js";

export interface Setup {
  connection: Connection;
  location: Location | undefined;
  posture: Posture | undefined;
}

export interface Review {
  /** What takes the place of each structured call. */
  replaced: Map<object, ToolCall>;
  /** The calls that were written as text. */
  written: ToolCall[];
  /** The end of the text, where those stood. */
  markup: string;
}

const warned = new WeakSet<Connection>();

/** Reads the limit that was really sent. A provider may have a default, or add a thinking budget to `maxOutputTokens`. */
function tokenLimitIn(body: unknown): number | undefined {
  const limit = isObject(body) ? (body.max_completion_tokens ?? body.max_output_tokens ?? body.max_tokens) : undefined;
  return typeof limit === "number" ? limit : undefined;
}

/** Checks the replies to one request. */
export class Reviewer {
  readonly #setup: Setup;
  readonly #model: string;
  readonly #params: CallOptions;
  readonly #tools: readonly Tool[];
  readonly #maxTokens: number | undefined;

  /** `body` is the request as the provider sent it, if it says. */
  constructor(setup: Setup, { provider, modelId }: LanguageModelV3, params: CallOptions, body: unknown) {
    this.#setup = setup;
    // The SDK names the API after the provider, as in "openai.responses".
    this.#model = `${provider.split(".")[0]}/${modelId}`;
    this.#params = params;
    this.#tools = params.tools ?? [];
    this.#maxTokens = tokenLimitIn(body) ?? params.maxOutputTokens;
  }

  /** Checks a reply, and throws if its structured calls could not be checked. Unchecked text is prose. */
  async review(transcript: Transcript): Promise<Review> {
    const unchanged: Review = { replaced: new Map(), written: [], markup: "" };
    if (transcript.calls.length > 0) return { ...unchanged, replaced: await this.#judgeCalls(transcript) };
    const found = await this.#findCalls(transcript).catch((error: unknown) => this.#warn(error));
    return { ...unchanged, ...found };
  }

  /** Reports a reply without waiting, so that a slow or missing server costs the application nothing. */
  observe(transcript: Transcript): void {
    const done = transcript.calls.length > 0 ? this.#judgeCalls(transcript, true) : this.#findCalls(transcript, true);
    done.catch((error: unknown) => this.#warn(error));
  }

  async #judgeCalls(transcript: Transcript, observe?: true): Promise<Review["replaced"]> {
    const sent = transcript.calls.filter((call) => !this.#isFreeText(call));
    if (sent.length === 0) return new Map();
    const calls = sent.map(({ toolCallId: id, toolName: name, input }) => ({
      id,
      name,
      // A provider may have written this text from an object that it closed after a cut-off. Sent as an object, it
      // does not count as proof that the call is whole.
      arguments: isObject(strictValue(input)) ? new RawJson(input) : input,
      status: transcript.statuses.ofCalls.get(id),
    }));
    const answer = await this.#ask(this.#tools, transcript, { reply: { calls }, observe });
    return new Map(
      sent.map((call, index) => {
        const result = answer.calls[index];
        if (!result) throw new ArgrepairError("bad-answer", "The server left a call unanswered.");
        return [call, applyResult(call, result, this.#tools)];
      }),
    );
  }

  async #findCalls(transcript: Transcript, observe?: true): Promise<Pick<Review, "written" | "markup"> | undefined> {
    const { text, reasoning, results } = transcript;
    const { prompt, toolChoice, responseFormat } = this.#params;
    const tools = this.#tools.filter(takesTextCalls);
    // After any other ending the SDK would not run a call, and would leave it in the history with no result.
    if (!transcript.endsNormally || tools.length === 0) return undefined;

    const { calls, content, reply } = await this.#ask(tools, transcript, {
      // The calls' ids are made from the reply's, and must not repeat even in a history that is pruned.
      reply: { id: randomUUID(), content: text, reasoning },
      messages: plainHistory(prompt, results),
      toolChoice: toolChoice?.type === "tool" ? { name: toolChoice.toolName } : toolChoice?.type,
      responseFormat: responseFormat?.type === "json",
      observe,
    });
    const written = calls.flatMap((result) => {
      if (result.untouched || result.id === null) return [];
      const args = reply.calls?.find(({ id }) => id === result.id)?.arguments ?? {};
      const input = typeof args === "string" ? args : stringify(args);
      return [applyResult({ type: "tool-call", toolCallId: result.id, toolName: result.name, input }, result, tools)];
    });
    return { written, markup: text.slice(content.length) };
  }

  #ask(
    tools: readonly Tool[],
    { finishReason, outputTokens }: Transcript,
    request: ReplyRequest,
  ): Promise<ReplyResult> {
    const { connection, location, posture } = this.#setup;
    return askReply(connection, {
      ...request,
      reply: { ...request.reply, finishReason, usage: { outputTokens } },
      tools: tools.map((tool) => define(tool, location)),
      model: this.#model,
      maxTokens: this.#maxTokens,
      posture,
    });
  }

  /** Whether the call is to one of a provider's tools that take free text. */
  #isFreeText({ toolName, input }: ToolCall): boolean {
    const isProviders = this.#tools.some(({ name, type }) => name === toolName && type === "provider");
    return isProviders && typeof strictValue(input) === "string";
  }

  #warn(error: unknown): undefined {
    if (warned.has(this.#setup.connection)) return;
    warned.add(this.#setup.connection);
    process.emitWarning(`A reply went on unchecked. ${String(error)}`, "ArgrepairWarning");
  }
}
