// A real server on the TypeScript SDK, whose schemas are stricter than its validators.
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { z } = require("zod");

const server = new McpServer({ name: "paint", version: "1" });
const inputSchema = {
  word: z.string().regex(/^\p{L}+$/u).optional(),
  digits: z.string().trim().regex(/^\d+$/).optional(),
  short: z.string().trim().max(2).optional(),
  lines: z.string().regex(/^b.c$/ms).optional(),
  colours: z.array(z.string().regex(/^#[0-9a-f]{6}$/i)).optional(),
};
server.registerTool("echo", { inputSchema }, (sent) => ({ content: [{ type: "text", text: JSON.stringify(sent) }] }));
server.registerTool("paint", { inputSchema: z.strictObject({ wall: z.string() }) }, () => ({ content: [] }));
server.connect(new StdioServerTransport());
