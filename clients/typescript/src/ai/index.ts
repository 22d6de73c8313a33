import type { LanguageModelMiddleware } from "ai";
import { Connection } from "../connection.js";
import { callerOf } from "../location.js";
import { type ClientOptions, isOff, processKey } from "../options.js";
import type { Posture } from "../protocol.js";
import { deliverFeedback } from "./feedback.js";
import { withoutMarkup } from "./prose.js";
import { Reviewer, withQuestionUsage } from "./review.js";
import { hidesStatuses } from "./statuses.js";
import { observeStream, repairStream, sendingStreamed } from "./stream.js";
import { Transcript } from "./transcript.js";

export interface MiddlewareOptions extends ClientOptions {
  /** How much to repair, in place of the settings' choice. With "off", no server is started. */
  posture?: Posture;
  /** Judge, count and report each reply, but change nothing. */
  observe?: boolean;
}

const connections = new Map<string, Connection>();

/** Shares one process among equal options, since a web handler may create the middleware for each request. */
function connectionFor(options: ClientOptions): Connection {
  const key = processKey(options);
  const connection = connections.get(key) ?? new Connection(structuredClone(options));
  connections.set(key, connection);
  return connection;
}

/**
 * Middleware for `wrapLanguageModel` that checks each tool call before the SDK sees it.
 *
 * It is written against the types of `ai` 6. The parts that it reads are the same in 7, and it passes on the rest.
 */
export function repairToolCalls(options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const { observe, posture } = options;
  const setup = { connection: connectionFor(options), location: callerOf(repairToolCalls), posture };
  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      return observe || isOff(options) ? params : { ...params, prompt: deliverFeedback(params.prompt) };
    },

    async wrapGenerate({ doGenerate, params, model }) {
      const reply = await doGenerate();
      if (isOff(options)) return reply;

      const reviewer = new Reviewer(setup, model, params, reply.request?.body);
      const transcript = Transcript.of(reply);
      if (observe) {
        reviewer.observe(transcript);
        return reply;
      }

      const review = await reviewer.review(transcript, async (again) => {
        const answer = await model.doGenerate(again);
        return { transcript: Transcript.of(answer), body: answer.request?.body };
      });
      const { replaced, written, markup } = review;
      const step = withQuestionUsage(reply, review);
      const content = reply.content.map((part) => replaced.get(part) ?? part);
      if (written.length === 0) return { ...step, content };
      const finishReason = { ...reply.finishReason, unified: "tool-calls" } as const;
      return { ...step, content: [...withoutMarkup(content, markup), ...written], finishReason };
    },

    async wrapStream({ doStream, params, model }) {
      if (isOff(options)) return doStream();

      const borrowsRaw = hidesStatuses(model) && !params.includeRawChunks;
      const reply = await (borrowsRaw ? model.doStream({ ...params, includeRawChunks: true }) : doStream());
      const reviewer = new Reviewer(setup, model, params, reply.request?.body);
      const transform = observe
        ? observeStream(reviewer, borrowsRaw)
        : repairStream(reviewer, sendingStreamed(model), borrowsRaw);
      return { ...reply, stream: reply.stream.pipeThrough(transform) };
    },
  };
}
