// Reading the server's answers to repair/toolCall and repair/registerTools.

import { ArgrepairError } from "./error.js";
import { isObject } from "./json.js";
import type { Result } from "./protocol.js";

export interface Registration {
  registered: string[];
  rejected: { name: string; message: string }[];
}

/** Callers run whatever is not a refusal, so an answer of any other shape must not get that far. */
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
