// What a model said in one reply, gathered from the SDK's parts, streamed or not.

import type {
  LanguageModelV3Content as Content,
  LanguageModelV3FinishReason as FinishReason,
  LanguageModelV3GenerateResult as GenerateResult,
  LanguageModelV3StreamPart as StreamPart,
  LanguageModelV3ToolCall as ToolCall,
  LanguageModelV3Usage as Usage,
} from "@ai-sdk/provider";
import { Statuses } from "./statuses.js";

type Said = Extract<Content, { type: "text" | "reasoning" }>;
type Piece = Extract<StreamPart, { type: `${Said["type"]}-${string}` }>;

function isPiece(part: Content | StreamPart): part is Piece {
  return /^(text|reasoning)-(start|delta|end)$/.test(part.type);
}

export function isClientCall(part: Content | StreamPart): part is ToolCall {
  return part.type === "tool-call" && !part.providerExecuted;
}

export class Transcript {
  static of(reply: GenerateResult): Transcript {
    const transcript = new Transcript();
    for (const part of reply.content) transcript.add(part);
    transcript.end(reply);
    transcript.statuses.read(reply.response?.body);
    return transcript;
  }

  finish: FinishReason | undefined;
  usage: Usage | undefined;
  /** The text and the reasoning, each part with what the provider needs to take it back. */
  readonly said: Said[] = [];
  readonly calls: ToolCall[] = [];
  /** The results of the tools that the provider ran during this reply. */
  readonly results: unknown[] = [];
  readonly statuses = new Statuses();
  readonly #open = new Map<string, Said>();
  #hasError = false;

  add(part: Content | StreamPart): void {
    if (isClientCall(part)) this.calls.push(part);
    else if (part.type === "text" || part.type === "reasoning") this.said.push(part);
    else if (isPiece(part)) this.#addPiece(part);
    else if (part.type === "tool-result") this.results.push(part.result);
    else if (part.type === "raw") this.statuses.read(part.rawValue);
    else if (part.type === "finish") this.end(part);
    else if (part.type === "error") this.#hasError = true;
  }

  /** Takes a whole reply, or a stream's last part. */
  end({ finishReason, usage }: { finishReason: FinishReason; usage: Usage }): void {
    this.finish = finishReason;
    this.usage = usage;
  }

  /** Joins the parts of one kind. */
  textOf(type: Said["type"]): string {
    return this.said.map((part) => (part.type === type ? part.text : "")).join("");
  }

  #addPiece(piece: Piece): void {
    const type = piece.type.startsWith("text") ? "text" : "reasoning";
    const key = `${type} ${piece.id}`;
    const open = piece.type.endsWith("-start") ? undefined : this.#open.get(key);
    const part = open ?? ({ type, text: "" } as Said);
    if (!open) this.said.push(part);
    this.#open.set(key, part);
    if ("delta" in piece) part.text += piece.delta;
    part.providerMetadata = piece.providerMetadata ?? part.providerMetadata;
  }

  /** Whether the SDK will run the calls of this reply. */
  get endsNormally(): boolean {
    return !this.#hasError && (this.finish?.unified === "stop" || this.finish?.unified === "tool-calls");
  }

  /** The stop reason to report: the SDK's or the provider's, since either may be the only one to show a cut-off. */
  get finishReason(): string | undefined {
    // A provider reports a chunk that it cannot read, and may then go on to a normal stop without it.
    if (this.#hasError) return "error";
    if (!this.finish) return undefined;
    const { unified, raw } = this.finish;
    return this.endsNormally || unified === "other" ? (raw ?? this.statuses.ofReply ?? unified) : unified;
  }
}
