// One tool call, from the server's verdict to what the SDK may see.

import type { LanguageModelV3ToolCall as ToolCall } from "@ai-sdk/provider";
import { isObject, strictValue } from "../json.js";
import type { CallResult, Json } from "../protocol.js";
import { withNote } from "./notes.js";
import { isInOtherNamespace, isResultParsed, type Tool } from "./tools.js";

export function applyVerdict(call: ToolCall, result: CallResult, tools: readonly Tool[]): ToolCall {
  if (result.untouched) return call;
  const tool = tools.find(({ name }) => name === result.name);
  // The SDK finds a tool by name alone, so an exact name is checked whatever its namespace. A near one is not ours.
  if (tool && tool.name !== call.toolName && isInOtherNamespace(call, tool)) return call;

  const named = { ...call, toolName: result.name };
  if (result.status === "unrepairable") return refuse(named, result.error);

  const unsafe = findBigInt(result.arguments, "");
  if (unsafe !== undefined) return refuse(named, wouldRound(result.name, unsafe));

  const isAsSent = result.status === "clean" && isObject(strictValue(call.input));
  const accepted = isAsSent ? named : { ...named, input: JSON.stringify(result.arguments) };
  const takesHints = tool !== undefined && !isResultParsed(call, tool);
  return takesHints && result.hints.length > 0 ? withNote(accepted, { hints: result.hints }) : accepted;
}

/** Input that is not JSON is the one thing that the SDK will not run, whatever the schema. */
function refuse(call: ToolCall, error: string): ToolCall {
  return withNote({ ...call, input: `Refused. ${error}` }, { error, sent: call.input });
}

function wouldRound(tool: string, path: string): string {
  return (
    `The call to ${tool} was not run.\n- The integer at ${path.slice(0, 200)} is beyond ±${Number.MAX_SAFE_INTEGER}, ` +
    "so it cannot reach the tool exactly. Send it as a string if the tool takes one there. Do not round it."
  );
}

function findBigInt(value: Json, path: string): string | undefined {
  if (typeof value === "bigint") return path;
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, item] of Object.entries(value)) {
    const found = findBigInt(item, `${path}/${key}`);
    if (found !== undefined) return found;
  }
  return undefined;
}
