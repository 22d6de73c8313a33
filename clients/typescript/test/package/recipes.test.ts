// The manual's code, compiled and run in a fresh project that installs the packed tarball.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { texts } from "../support/mcp.js";
import { workspace } from "../support/workspace.js";

const { root, env } = workspace();
const manual = ["typescript", "mcp-servers"].map((page) => readFileSync(`../../docs/${page}.md`, "utf8")).join("");

function inProject(program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd: root, env: { ...process.env, ...env }, encoding: "utf8" });
}

function block(heading: string, language: string): string {
  const code = manual.split(`\n## ${heading}\n`)[1]?.split(`\`\`\`${language}\n`)[1]?.split("```")[0];
  assert.ok(code, `The manual has no ${language} block under ${heading}.`);
  return code;
}

/** `rest` is what the manual leaves to the reader. */
function compile(heading: string, name: string, rest = ""): string {
  writeFileSync(join(root, `${name}.ts`), block(heading, "ts") + rest);
  const flags = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"];
  inProject(process.execPath, "node_modules/typescript/bin/tsc", ...flags, `${name}.ts`);
  return `${name}.js`;
}

function runRecipe(heading: string, name: string): string {
  return inProject(process.execPath, compile(heading, name));
}

before(() => {
  execFileSync("npm", ["pack", "--silent", "--pack-destination", root]);
  const { version, packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  // The lock file above this copy of the tests says which version of the SDK they are for.
  const own = JSON.parse(readFileSync(new URL("../../../package-lock.json", import.meta.url), "utf8")).packages;
  const locked = ["ai", "zod", "typescript", "@types/node", "@modelcontextprotocol/server"].map(
    (name) => `${name}@${{ ...packages, ...own }[`node_modules/${name}`].version}`,
  );
  writeFileSync(join(root, "package.json"), '{"private": true, "type": "module"}');
  inProject("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./argrepair-${version}.tgz`, ...locked);
});

test("the Vercel AI SDK recipe", () => {
  copyFileSync("test/support/model.ts", join(root, "scripted.ts"));
  writeFileSync(
    join(root, "yours.ts"),
    `import { tool } from "ai";
     import { z } from "zod";
     import { calling, scripted } from "./scripted.js";
     const inputSchema = z.object({ path: z.string(), dryRun: z.boolean().optional() });
     export const tools = { edit_file: tool({ inputSchema, execute: async (input) => console.log(input) }) };
     export const baseModel = scripted([calling("edit_file", "{file: 'a.md', dry_run: 'true',}")]);`,
  );
  assert.equal(runRecipe("Vercel AI SDK", "agent"), "{ path: 'a.md', dryRun: true }\n");
});

test("the client's recipe", () => {
  assert.equal(runRecipe("The client", "client"), block("The client", "text"));
});

test("the recipe for an MCP server", async (t) => {
  const client = new Client({ name: "test", version: "1" });
  const rest = `
    import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
    import { z } from "zod";
    const inputSchema = z.object({ path: z.string(), dry_run: z.boolean().optional() });
    server.registerTool("delete_file", { inputSchema }, ({ path, dry_run }) => ({
      content: [{ type: "text", text: (dry_run ? "would delete " : "deleted ") + path }],
    }));
    await server.connect(new StdioServerTransport());`;
  const args = [compile("TypeScript SDK", "server", rest)];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: root, env }));
  t.after(() => client.close());
  const result = await client.callTool({ name: "delete_file", arguments: { path: "a.md", dry_run: "true" } });
  assert.equal(`${texts(result).join("\n")}\n`, block("FastMCP", "text"));
});
