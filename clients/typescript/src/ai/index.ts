import type { LanguageModelMiddleware } from "ai";
import type { ClientOptions } from "../options.js";
import { callerOf } from "./location.js";
import { deliverNotes } from "./notes.js";
import { repairContent, repairStream } from "./reply.js";
import { reviewer } from "./review.js";
import { connectionFor } from "./toolset.js";

/** Middleware for `wrapLanguageModel` that repairs or refuses each tool call before the SDK sees it. */
export function repairToolCalls(options: ClientOptions = {}): LanguageModelMiddleware {
  const connection = connectionFor(options);
  const location = callerOf(repairToolCalls);
  return {
    specificationVersion: "v3",
    transformParams: async ({ params }) => ({ ...params, prompt: deliverNotes(params.prompt) }),
    async wrapGenerate({ doGenerate, params, model }) {
      const review = reviewer(connection, model, params.tools ?? [], location);
      const reply = await doGenerate();
      return { ...reply, content: await repairContent(reply.content, reply.finishReason, review) };
    },
    async wrapStream({ doStream, params, model }) {
      const review = reviewer(connection, model, params.tools ?? [], location);
      const reply = await doStream();
      return { ...reply, stream: reply.stream.pipeThrough(repairStream(review)) };
    },
  };
}
