// Finding the calls of a reply, and which of them the stop reason concerns.

import type {
  LanguageModelV3Content as Content,
  LanguageModelV3FinishReason as FinishReason,
  LanguageModelV3StreamPart as StreamPart,
  LanguageModelV3ToolCall as ToolCall,
} from "@ai-sdk/provider";
import type { Review } from "./review.js";

const BROKEN_OFF = "incomplete";

export function repairContent(content: Content[], finish: FinishReason, review: Review): Promise<Content[]> {
  const last = content.findLastIndex((part) => part.type === "tool-call");
  return Promise.all(
    content.map((part, index) => (isOurs(part) ? review(part, index === last ? reasonOf(finish) : undefined) : part)),
  );
}

/** Holds each call until another begins or the reply ends, since only then is it known whether it was cut off. */
export function repairStream(review: Review): TransformStream<StreamPart, StreamPart> {
  let held: { call: ToolCall; after: StreamPart[] } | undefined;
  let hasFailed = false;

  async function release(output: TransformStreamDefaultController<StreamPart>, finishReason?: string): Promise<void> {
    if (!held) return;
    const { call, after } = held;
    held = undefined;
    const reviewed = await review(call, finishReason).catch((error: unknown): StreamPart => {
      hasFailed = true;
      return { type: "error", error };
    });
    output.enqueue(reviewed);
    for (const part of after) output.enqueue(part);
  }

  return new TransformStream({
    async transform(part, output) {
      if (part.type === "finish") {
        await release(output, reasonOf(part.finishReason));
        output.enqueue(hasFailed ? { ...part, finishReason: { ...part.finishReason, unified: "error" } } : part);
        return;
      }
      if (part.type === "tool-call" || part.type === "tool-input-start") await release(output);
      if (isOurs(part)) held = { call: part, after: [] };
      else if (held) held.after.push(part);
      else output.enqueue(part);
    },
    flush: (output) => release(output, BROKEN_OFF),
  });
}

function isOurs(part: Content | StreamPart): part is ToolCall {
  return part.type === "tool-call" && !part.providerExecuted;
}

/** Either reason may be the only one to show a cut-off: a provider can say "tool-calls" of any reply that has some. */
function reasonOf({ unified, raw }: FinishReason): string {
  if (unified === "error") return BROKEN_OFF;
  return unified === "length" || unified === "content-filter" ? unified : (raw ?? unified);
}
