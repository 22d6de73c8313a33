// Streams, in which nothing can be judged until the stop reason arrives. One stream may hold several replies.

import type { LanguageModelV3, LanguageModelV3StreamPart as StreamPart } from "@ai-sdk/provider";
import { withFeedback } from "./feedback.js";
import { type Reviewer, type Send, withQuestionUsage } from "./review.js";
import { hidesStatuses } from "./statuses.js";
import { isClientCall, Transcript } from "./transcript.js";

type Stream = TransformStream<StreamPart, StreamPart>;
type Finish = Extract<StreamPart, { type: "finish" }>;

/** Parts that have no place in the history, so that their order does not matter. `ai` 7 has "ping". */
const PLACELESS: ReadonlySet<string> = new Set(["raw", "ping"]);

/** Sends a request as a stream, which is all that some models take, and relays none of it. */
export function sendingStreamed(model: LanguageModelV3): Send {
  return async (params) => {
    const { stream, request } = await model.doStream({ ...params, includeRawChunks: hidesStatuses(model) });
    const transcript = new Transcript();
    await stream.pipeTo(new WritableStream({ write: (part) => transcript.add(part) }));
    return { transcript, body: request?.body };
  };
}

export function observeStream(reviewer: Reviewer, dropsRaw: boolean): Stream {
  let transcript = new Transcript();
  return new TransformStream({
    transform(part, output) {
      transcript.add(part);
      if (!(dropsRaw && part.type === "raw")) output.enqueue(part);
      if (part.type !== "finish") return;
      reviewer.observe(transcript);
      transcript = new Transcript();
    },
    flush: () => reviewer.observe(transcript),
  });
}

/** Passes text on at once, and holds calls, with whatever must follow them in the history, until the stop reason. */
export function repairStream(reviewer: Reviewer, send: Send, dropsRaw: boolean): Stream {
  let transcript = new Transcript();
  const held: StreamPart[] = [];

  function mustWait(part: StreamPart): boolean {
    if (isClientCall(part)) return true;
    if (held.length === 0 || PLACELESS.has(part.type)) return false;
    // The next call's input may be shown as it comes, unless it would overtake text.
    return !(part.type.startsWith("tool-input-") && held.every(isClientCall));
  }

  async function release(output: TransformStreamDefaultController<StreamPart>, finish?: Finish): Promise<void> {
    for (const part of await reviewed(reviewer, send, transcript, held.splice(0), finish)) output.enqueue(part);
    transcript = new Transcript();
  }

  return new TransformStream({
    async transform(part, output) {
      transcript.add(part);
      if (part.type === "finish") await release(output, part);
      else if (mustWait(part)) held.push(part);
      else if (!(dropsRaw && part.type === "raw")) output.enqueue(part);
    },
    flush: (output) => release(output),
  });
}

async function reviewed(
  reviewer: Reviewer,
  send: Send,
  transcript: Transcript,
  held: StreamPart[],
  finish: Finish | undefined,
): Promise<StreamPart[]> {
  const finishAs = (unified?: "tool-calls" | "error"): Finish[] =>
    finish ? [unified ? { ...finish, finishReason: { ...finish.finishReason, unified } } : finish] : [];
  try {
    const review = await reviewer.review(transcript, send);
    const { replaced, written, markup } = review;
    finish &&= withQuestionUsage(finish, review);
    if (written.length === 0) return [...held.map((part) => replaced.get(part) ?? part), ...finishAs()];
    // The text has gone out with the calls in it, so they are cut from later prompts instead.
    const calls = written.map((call, index) => (index === 0 ? withFeedback(call, { markup }) : call));
    return [...calls, ...finishAs("tool-calls")];
  } catch (error) {
    return [...held.filter((part) => !isClientCall(part)), { type: "error", error }, ...finishAs("error")];
  }
}
