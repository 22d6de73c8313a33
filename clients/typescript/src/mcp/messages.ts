// The parts of MCP's messages that are read here, which both major versions of the SDK share.

import { isObject } from "../json.js";

export type Result = Record<string, unknown>;

export interface Request {
  method: string;
  params?: Record<string, unknown>;
}

export interface Context {
  sessionId?: string;
  /** Version 1 only, as are the next two. */
  signal?: AbortSignal;
  taskStore?: TaskStore;
  requestInfo?: { headers: Record<string, unknown> };
  /** Version 2 only, as is `http`. */
  mcpReq?: { method: string; signal: AbortSignal; envelope?: Record<string, unknown> };
  http?: { authInfo?: unknown; req?: { headers: Headers } };
}

export interface TaskStore {
  createTask(options: object): Promise<{ taskId: string }>;
  updateTaskStatus(taskId: string, status: string, message: string): Promise<void>;
  storeTaskResult(taskId: string, status: string, result: Result): Promise<void>;
}

export type Handler = (request: Request, context: Context) => Promise<Result>;

export function errorResult(text: string): Result {
  return { content: [{ type: "text", text }], isError: true };
}

/** The text of a result that is an error. */
export function errorOf(result: Result): string | undefined {
  if (result.isError !== true) return undefined;
  const content = Array.isArray(result.content) ? result.content : [];
  return content.flatMap((item) => (isObject(item) && typeof item.text === "string" ? [item.text] : [])).join("\n");
}

/** Whether a result is the tool's last word, and not a task's handle or a request for input. */
export function isFinal(result: Result): boolean {
  return (result.resultType ?? "complete") === "complete" && !isObject(result.task);
}

/** Adds a note to a tool's result. A task's handle and a request for input have no place for one. */
export function withNote(result: Result, note: string | undefined): Result {
  if (!note || !isFinal(result) || !Array.isArray(result.content)) return result;
  return { ...result, content: [...result.content, { type: "text", text: note }] };
}
