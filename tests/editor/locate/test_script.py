"""Tools as people write them in TypeScript and JavaScript. « » marks where a path of `find_docs` should show."""

import pytest

SHAPE = "{ «query»: z.string().describe('Words') }"
OBJECT = f"z.object({SHAPE})"
SCHEMA = '{ type: "object" as const, properties: { «query»: { type: "string" } } }'


def registered(schema):
    return f'server.registerTool("find_docs", {{ description: "Finds.", inputSchema: {schema} }}, async () => 1);\n'


QUERY = {
    "a bare shape": registered(SHAPE),
    "an object": registered(f"{OBJECT}.strict().refine(f, {{ query: 1 }})"),
    "a quoted key": registered('{ «"query"»: z.string() }'),
    "a shorthand key": "const query = z.string();\n" + registered("{ «query» }"),
    "a constant": f"export const Args: Shape = {SHAPE} satisfies Shape;\n" + registered("Args"),
    "a constant's shape": f"const Args = {OBJECT};\n" + registered("Args.shape"),
    "a spread": f"const Base = {OBJECT};\n" + registered("{ ...Base.shape, limit: z.number() }"),
    "an extension": "const A = z.object({ query: z.any() });\n" + registered(f"A.extend({SHAPE})"),
    "a pick": f"const A = {OBJECT};\n" + registered("A.pick({ query: true }).partial()"),
    "a union": registered(f'z.discriminatedUnion("kind", [z.object({{ a: z.any() }}), {OBJECT}])'),
    "a function's result": f"const args = () => {OBJECT};\n" + registered("args()"),
    "parameters called type and items": registered("{ type: z.string(), items: z.array(x), «query»: z.string() }"),
    "server.tool": f'server.tool("find_docs", {SHAPE}, handler);',
    "server.tool in full": f'this.server.tool(`find_docs`, "Finds " + what, {SHAPE}, {{ title: "a" }}, async () => 1);',
    "a parameter called description": 'server.tool("find_docs", { description: z.any(), «query»: z.any() }, () => 1)',
    "a name and settings in constants": (
        f'const name = "find_docs", config = {{ inputSchema: {SHAPE} }};\ns.registerTool(name, config, f);'
    ),
    "the low-level server": (
        f's.setRequestHandler(List, async () => ({{ tools: [{{ name: "find_docs", inputSchema: {SCHEMA} }}] }}))'
    ),
    "zodToJsonSchema": (
        f'enum N {{ FIND = "find_docs" }}\nconst A = {OBJECT};\n'
        "const t = { name: N.FIND, inputSchema: zodToJsonSchema(A, { target: 'a' }) as ToolInput };"
    ),
    "a task": registered(SHAPE).replace("server.registerTool", "server.experimental.tasks.registerToolTask"),
    "a helper": f'export default CreateReadTool("find_docs", "Finds.", {SHAPE}, handler);',
    "a name beside its settings": f'export default {{ name: "find_docs", config: {{ inputSchema: {SHAPE} }} }};',
    "defined and then registered": f'const t = {{ name: "find_docs", schema: {SHAPE} }}; s.tool(t.name, t.schema, f);',
    "fastmcp": f'server.addTool({{ name: "find_docs", parameters: {OBJECT}, execute }});',
    "Vercel, inline": f"streamText({{ tools: {{ find_docs: tool({{ inputSchema: {OBJECT}, execute }}) }} }});",
    "Vercel, shorthand": f"const find_docs = tool({{ parameters: {OBJECT} }});\nf({{ tools: {{ find_docs }} }});",
    "Vercel, by another name": (
        f"const t = tool({{ inputSchema: jsonSchema<A>({SCHEMA}) }});\nf({{ tools: {{ find_docs: t }} }});"
    ),
    "Vercel, from a factory": (
        f"const make = (s) => tool({{ inputSchema: {OBJECT} }});\nf({{ tools: {{ find_docs: make(s) }} }});"
    ),
    "LangChain": f'const a = tool(async ({{ query }}) => 1, {{ name: "find_docs", schema: {OBJECT} }});',
    "LangChain's class": f'class A extends StructuredTool {{ name = "find_docs"; schema = {OBJECT}; }}',
    "Mastra": f'createTool({{ id: "find_docs", inputSchema: {OBJECT} }});',
    "OpenAI's JSON": (
        f'const tools = [{{ type: "function", function: {{ name: "find_docs", parameters: {SCHEMA} }} }}];'
    ),
    "beside a call": registered(SHAPE) + 'client.callTool({ name: "find_docs", arguments: { query: 1 } });',
    "the nearer of two constants": (
        f"const A = {{ query: 1 }};\nfunction f() {{ const A = {SHAPE};\n{registered('A')} }}"
    ),
    "after wide characters": "// 😀\r\nconst a = <A>b;" + registered("{ é: z.literal('😀'), «query»: z.string() }"),
}


@pytest.mark.parametrize("text", QUERY.values(), ids=QUERY)
def test_a_parameter(project, text):
    project.check({"server.ts": text}, "find_docs", "/query")


NESTED = {
    "an array": (registered(f"{{ f: z.array({OBJECT}).min(1).optional() }}"), "/f/*/query"),
    "an array by method": (f"const A = {OBJECT};" + registered("{ f: A.array() }"), "/f/*/query"),
    "a record": (registered(f"{{ f: z.record(z.string(), {OBJECT}) }}"), "/f/*/query"),
    "another's field": (f"const A = z.object({{ g: {OBJECT} }});" + registered("{ f: A.shape.g }"), "/f/query"),
    "lazy": (
        "const A = z.lazy(() => z.object({ «query»: z.any(), f: z.array(A) }));" + registered("A"),
        "/f/*/f/*/query",
    ),
    "a getter": ("const A = z.object({ «query»: z.any(), get f() { return A; } });" + registered("A"), "/f/f/query"),
    "a default is no schema": (registered("{ «f»: z.any().default({ query: 1 }) }"), "/f/query"),
    "no schema": ('server.tool(«"find_docs"», async () => 1);', "/colour"),
}


@pytest.mark.parametrize(("text", "path"), NESTED.values(), ids=NESTED)
def test_a_nested_property(project, text, path):
    project.check({"server.mjs": text + "const page = <b>JSX</b>;"}, "find_docs", path)


@pytest.mark.parametrize(
    ("line", "exported"),
    [
        ('import { Args } from "./schemas/search.js"', "export const Args = {}"),
        ('import { B as Args } from "./schemas"', "const A = {}; export {{ A as B }}"),
        ('import Args from "@/schemas/search"', "export default {}"),
        ('import * as all from "./schemas/index.js"; const { Args } = all', "export const Args = {}"),
        ('const { Args } = require("./schemas/search")', "const Args = {}; module.exports = {{ Args }}"),
        ('const Args = require("./schemas/search").A', "exports.A = {}"),
    ],
)
def test_an_imported_schema(project, line, exported):
    files = {"src/schemas/search.ts": exported.format(OBJECT), "src/schemas/index.ts": 'export * from "./search.js"'}
    project.check({**files, "src/server.ts": f"{line};\n{registered('Args')}"}, "find_docs", "/query")


def test_a_name_from_another_file(project):
    server = f'import {{ N }} from "./names";\nserver.tool(N.FIND, {SHAPE}, f);'
    project.check(
        {"names.ts": 'export const N = { FIND: "find_docs" } as const', "a.ts": server}, "find_docs", "/query"
    )


def test_circles_end(project):
    files = {"a.ts": 'export * from "./b"; import { B } from "./b"; export const A = B.extend(A);' + registered("A")}
    project.write({**files, "b.ts": 'export * from "./a"; export { A as B } from "./a";'})
    assert project.find("find_docs").parameters is None
