// Checking a call against the tools of its own request, on a connection that other requests share.

import type { LanguageModelV3FunctionTool, LanguageModelV3ProviderTool } from "@ai-sdk/provider";
import { type Registration, readResult, throwIfRejected } from "../answers.js";
import { Connection } from "../connection.js";
import type { ClientOptions } from "../options.js";
import type { Call, Result } from "../protocol.js";
import type { Location } from "./location.js";

export type Tool = LanguageModelV3FunctionTool | LanguageModelV3ProviderTool;

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const connections = new Map<string, Connection>();

/** A web handler may create the middleware for each request, which must not cost a process each time. */
export function connectionFor(options: ClientOptions): Connection {
  const key = JSON.stringify([options.command, options.root, options.env, options.shared, options.timeout]);
  const connection = connections.get(key) ?? new Connection(structuredClone(options));
  connections.set(key, connection);
  return connection;
}

export async function repairAmong(
  connection: Connection,
  tools: readonly Tool[],
  location: Location | undefined,
  call: Call,
): Promise<Result> {
  const named = tools.find(({ name }) => name === call.name);
  // A wrong name has one reading only if it has one among all the tools, and the inline `tool` param takes just one.
  const candidates = named ? [named] : tools;
  // Written in one turn, so that no other request's tools come between.
  const [registration, answer] = await connection.exchange((server) =>
    Promise.all([
      server.request("repair/registerTools", { tools: candidates.map((tool) => define(tool, location)) }),
      server.request("repair/toolCall", call),
      server.request("repair/unregisterTools", { names: candidates.map(({ name }) => name) }),
    ]),
  );
  throwIfRejected(registration as Registration);
  return readResult(answer);
}

function define(tool: Tool, location: Location | undefined): object {
  // Middleware is not shown the schema of a provider's tool, but can still catch broken and cut-off text.
  if (tool.type === "provider") return { name: tool.name, inputSchema: { type: "object" }, "x-repair": { location } };
  // Nor is it shown what made a schema. The SDK asks zod and the other generators for draft 7, which they declare.
  const origin = tool.inputSchema.$schema === DRAFT_7 ? "generated" : undefined;
  return { name: tool.name, inputSchema: tool.inputSchema, "x-repair": { origin, location, textLimits: "pass" } };
}
