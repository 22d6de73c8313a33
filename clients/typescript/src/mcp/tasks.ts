// Calls that run as tasks, whose results the client fetches later.

import { isObject } from "../json.js";
import { type Context, errorOf, errorResult, type Request, type Result, withNote } from "./messages.js";
import type { Decision } from "./sidecar.js";

const INVALID_PARAMS = -32602;
const MAX_NOTES = 10_000;

export type Notes = Pick<Decision, "note" | "failureNote">;

/** The notes of tasks. They are not kept with a server, since a stateless one is made anew for each request. */
const notes = new Map<string, Notes>();

function keyOf(server: string, context: Context, taskId: unknown): string {
  return JSON.stringify([server, context.sessionId, taskId]);
}

/** Answers with a refusal, inside a task if the client asked for one. Version 2 of the SDK ignores `task`. */
export async function refuse(text: string, request: Request, context: Context): Promise<Result> {
  const { taskStore, mcpReq } = context;
  const asked = request.params?.task;
  if (mcpReq || !isObject(asked)) return errorResult(text);
  if (!taskStore) throw Object.assign(new Error(text), { code: INVALID_PARAMS });
  // A copy, since a task must begin as "working" and a store may change its own.
  const task = { ...(await taskStore.createTask({ ttl: asked.ttl })) };
  await taskStore.updateTaskStatus(task.taskId, "working", text);
  // The SDK's client never fetches the result of a "failed" task, so the model would not learn what to mend.
  await taskStore.storeTaskResult(task.taskId, "completed", errorResult(text));
  return { task };
}

/** Keeps the note for later, if the result is a task's handle. */
export function keepTaskNote(result: Result, { note, failureNote }: Notes, server: string, context: Context): void {
  const task = result.resultType === "task" ? result : result.task;
  if (!(note || failureNote) || !isObject(task)) return;
  notes.set(keyOf(server, context, task.taskId), { note, failureNote });
  if (notes.size > MAX_NOTES) notes.delete(notes.keys().next().value as string);
}

/** Adds the kept note to a task's result, which is the answer to `tasks/result` and is inside that to `tasks/get`. */
export function withTaskNote(answer: Result, server: string, request: Request, context: Context): Result {
  const kept = notes.get(keyOf(server, context, request.params?.taskId));
  if (!kept) return answer;
  const noted = (result: Result) => withNote(result, (errorOf(result) !== undefined && kept.failureNote) || kept.note);
  return isObject(answer.result) ? { ...answer, result: noted(answer.result) } : noted(answer);
}
