"""Which of several definitions is the tool's."""

import pytest

from argrepair_server.editor.locate import index


def server(name, parameters="query", docstring=""):
    return f'mcp = FastMCP({name!r})\n@mcp.tool\ndef search({parameters}):\n    """{docstring}"""\n'


def handed(description="Finds pages."):
    return f'export function add(server) {{ server.tool("search", "{description}", {{ query: z.string() }}, f); }}'


def test_two_candidates_are_told_apart_only_by_server_or_parameters(project):
    project.write({"a.py": server("docs"), "b.py": server("web"), "c.py": server("web", "query, limit")})
    assert project.file_of("search", "query") is None
    assert project.file_of("search", "query limit") == "c.py"
    assert project.file_of("search", "query", server="docs") == "a.py"
    assert project.file_of("search", "query", server="web") == "b.py"
    assert project.file_of("search", server="web") is None


def test_another_servers_tool_does_not_show_in_the_only_file(project):
    project.write({"a.py": server("docs")})
    assert project.file_of("search", "query", server="github") is None
    assert project.file_of("search", "owner repo") is None
    assert project.file_of("search", "phrase", server="docs") == "a.py"


def test_two_servers_in_one_file(project):
    tool = "@{0}.list_tools()\ndef f():\n  return [Tool(name='search', inputSchema={{}})]\n"
    text = "import mcp\na, b = 1, 2\na = Server('docs')\nb = Server(name='web')\n" + tool.format("a") + tool.format("b")
    project.write({"a.py": text})
    starts = [project.find("search", server=name).place.span.start for name in ("docs", "web")]
    assert starts == [text.index("'search'"), text.rindex("'search'")]


def test_a_tool_that_is_handed_its_server_belongs_to_the_nearest(project):
    for name in ("docs", "web"):
        made = f'const server = new McpServer({{ name: "{name}", version: "1" }});'
        project.write({f"{name}/src/index.ts": made, f"{name}/src/tools/search.ts": handed()})
    assert project.file_of("search", "query", server="web") == "web/src/tools/search.ts"
    assert project.file_of("search", "query", server="github") is None


def test_where_the_server_is_unknown_the_description_must_not_differ(project):
    project.write({"index.ts": "new McpServer({ name: manifest.name });", "search.ts": handed()})
    assert project.file_of("search", "query", server="docs", description="Finds pages.\nAnd more.") == "search.ts"
    assert project.file_of("search", "query", server="github", description="Search GitHub.") is None


def test_a_name_with_a_hosts_prefix(project):
    project.write({"a.py": server("Docs MCP Server", docstring="Finds pages."), "b.py": server("web")})
    assert project.file_of("mcp__docs__search", "query") == "a.py"
    assert project.file_of("mcp__mine__search", "query", description="Finds pages.") == "a.py"
    assert project.file_of("mcp__github__search", "query", description="Search GitHub.") is None


def test_a_server_that_the_proxy_calls_otherwise(project):
    project.write({"a.py": server("Docs Server", docstring="Finds pages.")})
    assert project.file_of("search", "query", server="docs", description="Finds pages.") == "a.py"
    assert project.file_of("search", "query", server="web", description="Finds pages.") is None
    project.write({"a.py": server("mcp-server")})
    assert project.file_of("search", "query", server="a") == "a.py"


def test_a_mounted_server(project):
    main = "import a, b\nmain = FastMCP('all')\nmain.mount(a.mcp, namespace='docs')\nmain.mount(b.mcp)"
    project.write({"a.py": server("docs"), "b.py": server("web"), "main.py": main})
    assert project.file_of("docs_search", "query", server="all") == "a.py"
    assert project.file_of("search", "query", server="all") == "b.py"


SUBCLASSES = {
    "plain": "class Own(FastMCP): ...\nmain = Own('all')\nmain.mount(a.mcp, 'docs')",
    "generic, twice": "class A(FastMCP[X]): ...\nclass B(A): ...\nmain = B(name='all')\nmain.mount(a.mcp, 'docs')",
    "imported": "from base import Own\nmain = Own('all')\nmain.mount(a.mcp, namespace='docs')",
    "renamed": "from fastmcp import FastMCP as Base\nmain = Base('all')\nmain.mount(a.mcp, 'docs')",
    "names itself": (
        "class Own(FastMCP):\n  def __init__(self, url):\n    super().__init__('all')\n"
        "main = Own('http://x')\nmain.mount(a.mcp, 'docs')"
    ),
    "mounts by itself": "class Own(FastMCP):\n  def wire(self):\n    self.mount(a.mcp, 'docs')",
    "handed over": "def wire(mcp):\n  mcp.mount(a.mcp, 'docs')",
}


@pytest.mark.parametrize("main", SUBCLASSES.values(), ids=SUBCLASSES)
def test_a_subclass_that_mounts_a_server(project, main):
    base = "from fastmcp import FastMCP\nclass Own(FastMCP): ..."
    project.write({"a.py": server("docs"), "b.py": server("web"), "base.py": base, "main.py": f"import a\n{main}"})
    assert project.find("docs_search", "query", server="all").place_of_path("/query").text == "query"
    assert project.file_of("docs_search", "query", server="all") == "a.py"


def test_a_subclass_is_a_server_of_its_own(project):
    own = "class Own(FastMCP): ...\n" + server("docs").replace("FastMCP", "Own")
    project.write({"a.py": own, "b.py": server("web"), "main.py": "import a\nFastMCP('all').mount(a.mcp, 'd')"})
    assert project.file_of("search", "query", server="docs") == project.file_of("d_search", "query") == "a.py"
    assert project.file_of("search", "query", server="other") is None


def test_a_subclass_in_a_script(project):
    def made(name):
        start = f"class Own extends McpServer {{}}\nconst s = new Own({{name: '{name}'}});\n"
        return start + 's.tool("search", "Finds.", { query: z.string() }, f);'

    project.write({"a.ts": made("docs"), "b.js": made("web")})
    assert [project.file_of("search", "query", server=name) for name in ("docs", "web")] == ["a.ts", "b.js"]


def test_a_built_copy_is_no_candidate(project):
    project.write({"src/a.ts": handed(), "dist/a.js": handed(), "lib/a.js": handed() + "\n//# sourceMappingURL=a.map"})
    assert project.file_of("search", "query") == "src/a.ts"


def test_an_only_parameter_may_stand_for_its_fields(project):
    project.write({"a.py": "class A(BaseModel):\n  query: str\n@agent.tool\ndef search(c: RunContext, a: A): ..."})
    assert project.find("search", "query").place_of_path("/query").text == "query"
    assert project.find("search", "a").place_of_path("/a/query").text == "query"


def test_counts_alone_do_not_tie_a_tool_to_an_unnamed_server(project):
    project.write({"notes/main.py": server("")})
    assert project.file_of("search", server="notes") == "notes/main.py"
    assert project.file_of("search", server="github") is None


def test_a_name_in_too_many_files_is_looked_for_only_by_servers(project, monkeypatch):
    monkeypatch.setattr(index, "MAX_PARSED", 2)
    project.write({"a.py": "@tool\ndef search(query): ...", "b.py": "tool = search", "c.py": "tool = search"})
    assert project.find("search", "query") is None
    project.write({"b.py": server("docs")})
    assert project.file_of("search", "query", server="docs") == "b.py"
