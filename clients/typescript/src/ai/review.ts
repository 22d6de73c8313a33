// Putting one reply to the server, and turning its answer into the SDK's parts.

import { randomUUID } from "node:crypto";
import type {
  LanguageModelV3CallOptions as CallOptions,
  LanguageModelV3,
  SharedV3ProviderMetadata as ProviderMetadata,
  LanguageModelV3ToolCall as ToolCall,
  LanguageModelV3Usage as Usage,
} from "@ai-sdk/provider";
import { askReply } from "../answers.js";
import type { Connection } from "../connection.js";
import { ArgrepairError } from "../error.js";
import { isObject, RawJson, strictValue, stringify } from "../json.js";
import type { Location } from "../location.js";
import type { Posture, ReplyRequest, ReplyResult } from "../protocol.js";
import { holdObserved } from "./feedback.js";
import { plainHistory } from "./history.js";
import { isAsked, type Judged, question, withAnswer } from "./questions.js";
import { applyResult } from "./results.js";
import { define, isConversationStored, type Tool, takesTextCalls } from "./tools.js";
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
  /** What it cost to ask the model, if it was asked. */
  questionUsage?: Usage;
}

/** Sends another request to the model, and reads all of its reply. */
export type Send = (params: CallOptions) => Promise<{ transcript: Transcript; body: unknown }>;

interface Found {
  judged: Judged[];
  markup: string;
}

const NOTHING: Found = { judged: [], markup: "" };

/** Notes what a question cost. The step's own usage stays as it is, since programs take it for the context's size. */
export function withQuestionUsage<Step extends { providerMetadata?: ProviderMetadata }>(
  step: Step,
  { questionUsage }: Review,
): Step {
  if (!questionUsage) return step;
  const tokens = { inputTokens: questionUsage.inputTokens.total, outputTokens: questionUsage.outputTokens.total };
  return { ...step, providerMetadata: { ...step.providerMetadata, argrepair: { questionUsage: tokens } } };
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
  readonly #model: LanguageModelV3;
  readonly #params: CallOptions;
  readonly #tools: readonly Tool[];
  readonly #maxTokens: number | undefined;

  /** `body` is the request as the provider sent it, if it says. */
  constructor(setup: Setup, model: LanguageModelV3, params: CallOptions, body: unknown) {
    this.#setup = setup;
    this.#model = model;
    this.#params = params;
    this.#tools = params.tools ?? [];
    this.#maxTokens = tokenLimitIn(body) ?? params.maxOutputTokens;
  }

  /** Checks a reply, and throws if its structured calls could not be checked. Any question goes through `send`. */
  async review(transcript: Transcript, send: Send): Promise<Review> {
    const first = await this.#judge(transcript);
    const mayAsk = transcript.endsNormally && !isConversationStored(this.#params);
    const answer = mayAsk && first.judged.some(isAsked) ? await this.#askModel(transcript, first, send) : undefined;
    const judged = answer ? withAnswer(first.judged, answer.judged) : first.judged;
    return {
      replaced: new Map(judged.flatMap(({ sent, call }) => (sent ? [[sent, call]] : []))),
      written: judged.flatMap(({ sent, call }) => (sent ? [] : [call])),
      markup: first.markup,
      questionUsage: answer?.usage,
    };
  }

  /** Reports a reply without waiting, so that a slow or missing server costs the application nothing. */
  observe(transcript: Transcript): void {
    holdObserved(this.#params.prompt, transcript.calls);
    this.#judge(transcript, true).catch((error: unknown) => this.#warn(error));
  }

  async #judge(transcript: Transcript, observe?: true): Promise<Found> {
    if (transcript.calls.length > 0) return { judged: await this.#judgeCalls(transcript, observe), markup: "" };
    // Unchecked text is prose.
    return (await this.#findCalls(transcript, observe).catch((error: unknown) => this.#warn(error))) ?? NOTHING;
  }

  async #askModel({ said }: Transcript, { judged, markup }: Found, send: Send) {
    const params = { ...this.#params, prompt: [...this.#params.prompt, ...question(said, markup, judged)] };
    try {
      const { transcript, body } = await send(params);
      if (!transcript.endsNormally) return undefined;
      const answer = await new Reviewer(this.#setup, this.#model, params, body).#judge(transcript);
      return { judged: answer.judged, usage: transcript.usage };
    } catch (error) {
      if (params.abortSignal?.aborted) throw error;
      // The question is then the call's result, which the model can answer in a later step.
      return undefined;
    }
  }

  async #judgeCalls(transcript: Transcript, observe?: true): Promise<Judged[]> {
    const checked = transcript.calls.filter((call) => !this.#isFreeText(call));
    if (checked.length === 0) return [];
    const calls = checked.map(({ toolCallId: id, toolName: name, input }) => ({
      id,
      name,
      // A provider may have written this text from an object that it closed after a cut-off. Sent as an object, it
      // does not count as proof that the call is whole.
      arguments: isObject(strictValue(input)) ? new RawJson(input) : input,
      status: transcript.statuses.ofCalls.get(id),
    }));
    const confirmed = isConversationStored(this.#params);
    const answer = await this.#askServer(transcript, { reply: { calls }, confirmed, observe });
    return checked.map((sent, index) => {
      const result = answer.calls[index];
      if (!result) throw new ArgrepairError("bad-answer", "The server left a call unanswered.");
      return { sent, call: applyResult(sent, result, this.#tools), result };
    });
  }

  /** Asks even if no text may be a call, since the server learns from the history how the last calls fared. */
  async #findCalls(transcript: Transcript, observe?: true): Promise<Found> {
    // A stream's end is reviewed too, though mostly nothing has come since its last reply.
    if (this.#tools.length === 0 || (!transcript.finish && transcript.said.length === 0)) return NOTHING;
    const text = transcript.textOf("text");
    const { calls, content, reply } = await this.#askServer(transcript, {
      // The calls' ids are made from the reply's, and must not repeat even in a history that is pruned.
      reply: { id: randomUUID(), content: text, reasoning: transcript.textOf("reasoning") },
      toolChoice: this.#choiceForText(transcript),
      responseFormat: this.#params.responseFormat?.type === "json",
      observe,
    });
    const judged = calls.flatMap((result) => {
      if (result.untouched || result.id === null) return [];
      const args = reply.calls?.find(({ id }) => id === result.id)?.arguments ?? {};
      const input = typeof args === "string" ? args : stringify(args);
      const call = { type: "tool-call", toolCallId: result.id, toolName: result.name, input } as const;
      return [{ call: applyResult(call, result, this.#tools), result }];
    });
    return { judged, markup: text.slice(content.length) };
  }

  /** Gives the tool choice that says which calls in text can be made real ones. */
  #choiceForText({ endsNormally }: Transcript): ReplyRequest["toolChoice"] {
    const choice = this.#params.toolChoice;
    // After any other ending the SDK would not run a call, and would leave it in the history with no result.
    if (!endsNormally || choice?.type === "none") return "none";
    const chosen = this.#tools.filter(({ name }) => choice?.type !== "tool" || name === choice.toolName);
    return { type: "allowed_tools", tools: chosen.filter(takesTextCalls).map(({ name }) => ({ name })) };
  }

  #askServer({ finishReason, usage, results }: Transcript, request: ReplyRequest): Promise<ReplyResult> {
    const { connection, location, posture } = this.#setup;
    return askReply(connection, {
      ...request,
      reply: { ...request.reply, finishReason, usage: { outputTokens: usage?.outputTokens.total } },
      tools: this.#tools.map((tool) => define(tool, location)),
      messages: plainHistory(this.#params.prompt, results),
      // The SDK names the API after the provider, as in "openai.responses".
      model: `${this.#model.provider.split(".")[0]}/${this.#model.modelId}`,
      maxTokens: this.#maxTokens,
      posture,
      host: true,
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
