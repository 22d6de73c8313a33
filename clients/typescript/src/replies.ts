// Asking repair/reply, for the client and the middleware alike.

import { readResult } from "./answers.js";
import type { Connection } from "./connection.js";
import { ArgrepairError } from "./error.js";
import { isObject } from "./json.js";
import type { ReplyRequest, ReplyResult } from "./protocol.js";

/** The protocol has one code for every bad param, so only the message shows that a definition is at fault. */
const REJECTED_TOOL = /^tools: (.*?) cannot be used: (.*)\.$/s;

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
