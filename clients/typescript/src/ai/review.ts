// One tool call, from what the model sent to what the SDK may see.

import type { LanguageModelV3, LanguageModelV3ToolCall } from "@ai-sdk/provider";
import type { Connection } from "../connection.js";
import { isObject, RawJson } from "../json.js";
import type { Json } from "../protocol.js";
import type { Location } from "./location.js";
import { withNote } from "./notes.js";
import { repairAmong, type Tool } from "./toolset.js";

export type Review = (call: LanguageModelV3ToolCall, finishReason?: string) => Promise<LanguageModelV3ToolCall>;

export function reviewer(
  connection: Connection,
  { provider, modelId }: LanguageModelV3,
  tools: readonly Tool[],
  location: Location | undefined,
): Review {
  // The SDK names the API after the provider, as in "openai.responses".
  const model = `${provider.split(".")[0]}/${modelId}`;
  const isProviders = (name: string) => tools.some((tool) => tool.name === name && tool.type === "provider");

  return async (call, finishReason) => {
    const sent = strictValue(call.input);
    // Some of a provider's tools take free text.
    if (typeof sent === "string" && isProviders(call.toolName)) return call;

    // A provider may have written this text from an object that it closed after a cut-off. Sent as an object, it does
    // not count as proof that the call is whole.
    const args = isObject(sent) ? new RawJson(call.input) : call.input;
    const request = { name: call.toolName, arguments: args, model, finishReason };
    const result = await repairAmong(connection, tools, location, request);
    const named = { ...call, toolName: result.name };
    if (result.status === "unrepairable") return refuse(named, result.error);

    const unsafe = findBigInt(result.arguments, "");
    if (unsafe !== undefined) return refuse(named, wouldRound(result.name, unsafe));

    const repaired = { ...named, input: JSON.stringify(result.arguments) };
    // A provider's tool has results of a fixed shape, with no room for hints.
    return result.hints.length > 0 && !isProviders(result.name)
      ? withNote(repaired, { hints: result.hints })
      : repaired;
  };
}

/** Input that is not JSON is the one thing that the SDK will not run, whatever the schema. */
function refuse(call: LanguageModelV3ToolCall, error: string): LanguageModelV3ToolCall {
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

function strictValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
