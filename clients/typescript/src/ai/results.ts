// Applies the server's result to one tool call, before the SDK sees it.

import type { LanguageModelV3ToolCall as ToolCall } from "@ai-sdk/provider";
import { unsafeIntegers, wouldRound } from "../integers.js";
import { isObject, parse, strictValue } from "../json.js";
import type { CallResult } from "../protocol.js";
import { withFeedback } from "./feedback.js";
import { isInOtherNamespace, isResultParsed, type Tool } from "./tools.js";

export function applyResult(call: ToolCall, result: CallResult, tools: readonly Tool[]): ToolCall {
  const tool = tools.find(({ name }) => name === result.name);
  if (result.untouched) {
    const { failureNote } = result;
    if (!failureNote) return call;
    const rounded = strictValue(call.input) === undefined ? undefined : roundedIn(parse(call.input));
    if (rounded !== undefined) return refuse(call, wouldRound(call.toolName, rounded));
    return withFeedback(call, { written: call.input, ...(isResultParsed(call, tool) ? {} : { failureNote }) });
  }
  // The SDK finds a tool by name alone, so an exact name is checked whatever its namespace. A near one is not ours.
  if (tool && tool.name !== call.toolName && isInOtherNamespace(call, tool)) return call;

  const named = { ...call, toolName: result.name };
  if (result.status === "unrepairable") return refuse(named, result.error);

  const unsafe = roundedIn(result.arguments);
  if (unsafe !== undefined) return refuse(named, wouldRound(result.name, unsafe));

  const isAsSent = result.status === "clean" && isObject(strictValue(call.input));
  const accepted = isAsSent ? named : { ...named, input: JSON.stringify(result.arguments) };
  const takesHints = tool !== undefined && !isResultParsed(call, tool);
  return takesHints && result.hints.length > 0 ? withFeedback(accepted, { hints: result.hints }) : accepted;
}

/** Gives the path of the first integer that the SDK would round. */
function roundedIn(value: unknown): string | undefined {
  return [...unsafeIntegers(value)].find(([, item]) => typeof item === "bigint")?.[0];
}

/** Gives the call an input that is not JSON, which is the one thing that the SDK will not run, whatever the schema. */
function refuse(call: ToolCall, error: string): ToolCall {
  return withFeedback({ ...call, input: `Refused. ${error}` }, { error, sent: call.input });
}
