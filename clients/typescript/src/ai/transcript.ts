// What a model said in one reply, gathered from the SDK's parts, streamed or not.

import type {
  LanguageModelV3Content as Content,
  LanguageModelV3FinishReason as FinishReason,
  LanguageModelV3StreamPart as StreamPart,
  LanguageModelV3ToolCall as ToolCall,
  LanguageModelV3Usage as Usage,
} from "@ai-sdk/provider";
import { Statuses } from "./statuses.js";

export function isClientCall(part: Content | StreamPart): part is ToolCall {
  return part.type === "tool-call" && !part.providerExecuted;
}

export class Transcript {
  text = "";
  reasoning = "";
  finish: FinishReason | undefined;
  outputTokens: number | undefined;
  readonly calls: ToolCall[] = [];
  /** The results of the tools that the provider ran during this reply. */
  readonly results: unknown[] = [];
  readonly statuses = new Statuses();
  #hasError = false;

  add(part: Content | StreamPart): void {
    if (isClientCall(part)) this.calls.push(part);
    else if (part.type === "text") this.text += part.text;
    else if (part.type === "text-delta") this.text += part.delta;
    else if (part.type === "reasoning") this.reasoning += part.text;
    else if (part.type === "reasoning-delta") this.reasoning += part.delta;
    else if (part.type === "tool-result") this.results.push(part.result);
    else if (part.type === "raw") this.statuses.read(part.rawValue);
    else if (part.type === "finish") this.end(part);
    else if (part.type === "error") this.#hasError = true;
  }

  /** Takes a whole reply, or a stream's last part. */
  end({ finishReason, usage }: { finishReason: FinishReason; usage: Usage }): void {
    this.finish = finishReason;
    this.outputTokens = usage.outputTokens.total;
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
