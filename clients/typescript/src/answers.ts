// Checks the shape of the server's answers, for the client and the middleware alike.

import type { Connection } from "./connection.js";
import { ArgrepairError } from "./error.js";
import { isObject } from "./json.js";
import type { ReplyRequest, ReplyResult, Result } from "./protocol.js";

/** The protocol has one code for every bad param, so only the message shows that a definition is at fault. */
const REJECTED_TOOL = /^tools: (.*?) cannot be used: (.*)\.$/s;

export interface Registration {
  registered: string[];
  rejected: { name: string; message: string }[];
}

/** Throws unless the answer has arguments or a refusal, since callers run whatever is not a refusal. */
export function readResult(answer: unknown): Result {
  if (isObject(answer)) {
    const isAccepted = (answer.status === "clean" || answer.status === "repaired") && isObject(answer.arguments);
    const isRefused = answer.status === "unrepairable" && typeof answer.error === "string";
    if (isAccepted || isRefused) return answer as unknown as Result;
  }
  throw new ArgrepairError("bad-answer", "The server answered a call with neither arguments nor a refusal.");
}

export function throwIfRejected({ rejected }: Registration): void {
  if (rejected.length === 0) return;
  const reasons = rejected.map(({ name, message }) => `${name} (${message})`).join(", ");
  throw new ArgrepairError("rejected-tool", `argrepair cannot check calls to ${reasons}.`);
}

/** Sends `repair/reply`, and throws unless each call in its answer has a result. */
export async function askReply<Shape extends object>(
  connection: Connection,
  request: ReplyRequest<Shape>,
): Promise<ReplyResult<Shape>> {
  const answer = await connection.request("repair/reply", request).catch((error: Error) => {
    const [, name, why] = REJECTED_TOOL.exec(error.message) ?? [];
    throw name ? new ArgrepairError("rejected-tool", `argrepair cannot check calls to ${name} (${why}).`) : error;
  });
  if (!isObject(answer) || !Array.isArray(answer.calls) || !isObject(answer.reply)) {
    throw new ArgrepairError("bad-answer", "The server answered a reply without its calls.");
  }
  for (const call of answer.calls) readResult(call);
  return answer as unknown as ReplyResult<Shape>;
}
