import type { LanguageModelMiddleware } from "ai";
import { callerOf } from "../location.js";
import { isOff } from "../options.js";
import { connectionFor } from "./connections.js";
import { deliverNotes } from "./notes.js";
import type { MiddlewareOptions } from "./options.js";
import { withoutMarkup } from "./prose.js";
import { Reviewer } from "./review.js";
import { hidesStatuses } from "./statuses.js";
import { observeStream, repairStream } from "./stream.js";
import { Transcript } from "./transcript.js";

export type { MiddlewareOptions };

/**
 * Middleware for `wrapLanguageModel` that repairs or refuses each tool call before the SDK sees it.
 *
 * It is written against the types of `ai` 6. The parts that it reads are the same in 7, and it passes on the rest.
 */
export function repairToolCalls(options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const { observe, posture } = options;
  const setup = { connection: connectionFor(options), location: callerOf(repairToolCalls), posture };
  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      return observe || isOff(options) ? params : { ...params, prompt: deliverNotes(params.prompt) };
    },

    async wrapGenerate({ doGenerate, params, model }) {
      const reply = await doGenerate();
      if (isOff(options)) return reply;

      const reviewer = new Reviewer(setup, model, params);
      const transcript = new Transcript();
      for (const part of reply.content) transcript.add(part);
      transcript.finish = reply.finishReason;
      transcript.statuses.read(reply.response?.body);
      if (observe) {
        reviewer.observe(transcript);
        return reply;
      }

      const { replaced, written, markup } = await reviewer.review(transcript);
      const content = reply.content.map((part) => replaced.get(part) ?? part);
      if (written.length === 0) return { ...reply, content };
      const finishReason = { ...reply.finishReason, unified: "tool-calls" } as const;
      return { ...reply, content: [...withoutMarkup(content, markup), ...written], finishReason };
    },

    async wrapStream({ doStream, params, model }) {
      if (isOff(options)) return doStream();

      const borrowsRaw = hidesStatuses(model) && !params.includeRawChunks;
      const reply = await (borrowsRaw ? model.doStream({ ...params, includeRawChunks: true }) : doStream());
      const transform = (observe ? observeStream : repairStream)(new Reviewer(setup, model, params), borrowsRaw);
      return { ...reply, stream: reply.stream.pipeThrough(transform) };
    },
  };
}
