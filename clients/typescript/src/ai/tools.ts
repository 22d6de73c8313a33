// What the SDK shows of a request's tools, and of who calls them.

import type {
  LanguageModelV3CallOptions as CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3ProviderTool,
  LanguageModelV3ToolCall as ToolCall,
} from "@ai-sdk/provider";
import { isObject } from "../json.js";
import type { Location } from "../location.js";

export type Tool = LanguageModelV3FunctionTool | LanguageModelV3ProviderTool;

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";

export function define(tool: Tool, location: Location | undefined): object {
  // Middleware is not shown the schema of a provider's tool, but can still catch broken and cut-off text.
  if (tool.type === "provider") return { name: tool.name, inputSchema: { type: "object" }, "x-repair": { location } };
  // Nor is it shown what made a schema. The SDK asks zod and the other generators for draft 7, which they declare.
  const origin = tool.inputSchema.$schema === DRAFT_7 ? "generated" : undefined;
  return { name: tool.name, inputSchema: tool.inputSchema, "x-repair": { origin, location, textLimits: "pass" } };
}

/** Whether text may call the tool. It may not if only the provider, or only a program of the model's, may. */
export function takesTextCalls(tool: Tool): boolean {
  const callers = optionOf(tool, "allowedCallers");
  return tool.type === "function" && (!Array.isArray(callers) || callers.includes("direct"));
}

/** Whether a program or the provider parses the call's result, which then has no room for hints. */
export function isResultParsed(call: ToolCall, tool: Tool | undefined): boolean {
  const caller = fieldOf(call.providerMetadata, "caller");
  const isFromProgram = isObject(caller) && caller.type !== "direct";
  return isFromProgram || tool?.type === "provider" || optionOf(tool, "outputSchema") !== undefined;
}

export function isInOtherNamespace(call: ToolCall, tool: Tool): boolean {
  const called = fieldOf(call.providerMetadata, "namespace");
  const declared = optionOf(tool, "namespace");
  return called !== undefined && !(isObject(declared) && declared.name === called);
}

/** Whether the provider stores each request in a conversation, to which nothing can be added unseen. */
export function isConversationStored({ providerOptions }: CallOptions): boolean {
  return fieldOf(providerOptions, "conversation") !== undefined;
}

function optionOf(tool: Tool | undefined, name: string): unknown {
  return tool?.type === "function" ? fieldOf(tool.providerOptions, name) : undefined;
}

/** Finds a field under any provider, since one API goes by several names, such as "openai" and "azure". */
function fieldOf(byProvider: Record<string, Record<string, unknown>> | undefined, name: string): unknown {
  return Object.values(byProvider ?? {}).find((fields) => fields?.[name] != null)?.[name];
}
