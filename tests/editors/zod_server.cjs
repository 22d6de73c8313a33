// An MCP server for the editors' tests, which copy it into a workspace. NODE_PATH leads to its packages.

const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { z } = require("zod");

const SearchInput = z.object({
  query: z.string().describe("The words to look for."),
});

const server = new McpServer({ name: "pages", version: "1.0.0" });
server.registerTool("search", { description: "Search the pages.", inputSchema: SearchInput.shape }, (input) => ({
  content: [{ type: "text", text: `found ${input.query}` }],
}));
server.connect(new StdioServerTransport());
