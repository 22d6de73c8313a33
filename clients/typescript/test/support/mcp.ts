// The same tool on each kind of MCP server, with that SDK's own client.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport as Memory1 } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server as Server1 } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer as McpServer1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { McpServer as McpServer2, InMemoryTransport as Memory2, Server as Server2 } from "@modelcontextprotocol/server";
import { z } from "zod";
import { repairToolCalls, type ServerOptions } from "../../src/mcp/index.js";

export const INFO = { name: "files", version: "1" };
export const SLOPPY = { file: "a", dryRun: "true" };
export const TYPO = { path: "a", dry_rum: true };
export const inputSchema = z.object({ path: z.string(), dry_run: z.boolean().optional() });

/** Writes the settings under which every repair runs and every refusal blocks. */
export function writeStrictSettings(root: string): void {
  const models = { "*": { invalid: "refuse", unknownKeys: "pass", renames: "run" } };
  writeFileSync(join(root, "argrepair.json5"), JSON.stringify({ models }));
}

export function echo(input: unknown) {
  return { content: [{ type: "text" as const, text: JSON.stringify(input) }], structuredContent: { done: true } };
}

export function texts(result: object): string[] {
  return (result as { content: { text: string }[] }).content.map(({ text }) => text);
}

export async function connect1(server: McpServer1 | Server1): Promise<Client1> {
  const [near, far] = Memory1.createLinkedPair();
  const client = new Client1(INFO);
  await Promise.all([server.connect(far), client.connect(near)]);
  return client;
}

export async function connect2(server: McpServer2 | Server2): Promise<Client2> {
  const [near, far] = Memory2.createLinkedPair();
  const client = new Client2(INFO);
  await Promise.all([server.connect(far), client.connect(near)]);
  return client;
}

export type Call = (input: unknown, name?: string) => Promise<Record<string, unknown>>;

export function caller(client: Client1 | Client2): Call {
  return (input, name = "delete_file") => client.callTool({ name, arguments: input as Record<string, unknown> });
}

function inPages(schema: z.ZodObject, cursor: string | undefined) {
  const tool = { name: "delete_file", inputSchema: z.toJSONSchema(schema) as { type: "object" } };
  return cursor === undefined ? { tools: [], nextCursor: "" } : { tools: [tool] };
}

const outputSchema = z.object({ done: z.boolean() });
const withTools = { capabilities: { tools: {} } };

/** Without options, the server has no argrepair. */
export const SERVERS: Record<string, (options?: ServerOptions, schema?: z.ZodObject) => Promise<Call>> = {
  async "McpServer 1"(options, schema = inputSchema) {
    const server = new McpServer1(INFO);
    if (options) repairToolCalls(server, options);
    server.registerTool("delete_file", { inputSchema: schema, outputSchema }, echo);
    return caller(await connect1(server));
  },
  async "McpServer 2"(options, schema = inputSchema) {
    const server = new McpServer2(INFO);
    server.registerTool("delete_file", { inputSchema: schema, outputSchema }, echo);
    if (options) repairToolCalls(server, options);
    return caller(await connect2(server));
  },
  async "Server 1"(options, schema = inputSchema) {
    const server = new Server1(INFO, withTools);
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => inPages(schema, params?.cursor));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => echo(schema.parse(params.arguments)));
    if (options) repairToolCalls(server, options);
    return caller(await connect1(server));
  },
  async "Server 2"(options, schema = inputSchema) {
    const server = new Server2(INFO, withTools);
    if (options) repairToolCalls(server, options);
    server.setRequestHandler("tools/list", ({ params }) => inPages(schema, params?.cursor));
    server.setRequestHandler("tools/call", ({ params }) => echo(schema.parse(params.arguments)));
    return caller(await connect2(server));
  },
};
