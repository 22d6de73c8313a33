"""Tools as people write them in Python. Each is `find_docs`, and « » marks where its path should show."""

import pytest

BARE = "def find_docs(«query»: str): ...\n"
TOOL = "@mcp.tool\ndef find_docs(filters: {}): ...\n"
MODEL = "class Filter(BaseModel):\n    «tag»: str\n"
SCHEMA = '{"type": "object", "properties": {«"query"»: {"type": "string"}}}'

QUERY = {
    "a bare decorator": f"@mcp.tool\n{BARE}",
    "stacked decorators": f"@traced\n@app.tool(tags={{'a'}})\n@retry(3)\nasync {BARE}",
    "a name by keyword": "@mcp.tool(name='find_docs')\ndef other(«query», *rest, **more): ...",
    "a name by position": "@tool('find_docs')\ndef other(*, «query»='a'): ...",
    "a name in a constant": "NAME = 'find_docs'\n@mcp.tool(name=NAME)\ndef other(«query»: str = ''): ...",
    "inside a function": f"def register(mcp):\n    @mcp.tool()\n    {BARE}",
    "added later": f"{BARE}mcp.add_tool(find_docs)",
    "added under a name": "def other(«query»): ...\nmcp.add_tool(Tool.from_function(other, name='find_docs'))",
    "a decorator called by hand": "def other(«query»): ...\nmcp.tool(name='find_docs')(other)",
    "a method": "class A:\n def __init__(self):\n  self.mcp.tool(self.find_docs)\n def find_docs(self, «query»): ...",
    "the low-level server": (
        f"@s.list_tools()\nasync def f():\n  return [types.Tool(name='find_docs', inputSchema={SCHEMA})]"
    ),
    "an enum of names": f"class N(str, Enum):\n  FIND = 'find_docs'\nTool(name=N.FIND.value, input_schema={SCHEMA})",
    "a model's JSON": "class A(BaseModel):\n  «query»: str\nTool(name='find_docs', inputSchema=A.model_json_schema())",
    "the Agents SDK": "@function_tool(name_override='find_docs')\ndef f(c: RunContextWrapper[A], «query»: str): ...",
    "pydantic-ai": f"@agent.tool_plain\n{BARE}",
    "a list of functions": f"{BARE}Agent(model, tools=[other, find_docs])",
    "LangChain's args_schema": "class A(BaseModel):\n «query»: str\n@tool(args_schema=A)\ndef find_docs(query): ...",
    "BaseTool": "class A(BaseModel):\n «query»: str\nclass T(BaseTool):\n name: str = 'find_docs'\n args_schema = A",
    "from_function": "def f(«query»): ...\nStructuredTool.from_function(func=f, name='find_docs')",
    "a model as a tool": "class A(BaseModel):\n «query»: str\nopenai.pydantic_function_tool(A, name='find_docs')",
    "Claude's agent SDK": "@tool('find_docs', 'Finds.', {«'query'»: str})\nasync def f(args): ...",
    "OpenAI's JSON": f"def find_docs(q): ...\nT = [{{'function': {{'name': 'find_docs', 'parameters': {SCHEMA}}}}}]",
    "Anthropic's JSON": f"S = {SCHEMA}\nT = dict(name='find_docs', input_schema=S)\nS = None",
    "an alias in Annotated": "@mcp.tool\ndef find_docs(«q»: Annotated[str, Field(alias='query')]): ...",
    "beside a call": f"@mcp.tool\n{BARE}client.call_tool('find_docs', {{'query': 1}})",
    "newer syntax": f"type A[T] = list[T]\nx = f'{{a['b']}}'\n@mcp.tool\n{BARE}",
    "after wide characters": "# 😀\r\n@mcp.tool\r\ndef find_docs(é='😀', «query»=1): ...",
}


@pytest.mark.parametrize("text", QUERY.values(), ids=QUERY)
def test_a_parameter(project, text):
    project.check({"server.py": text}, "find_docs", "/query")


NESTED = {
    "a model": (MODEL + TOOL.format("Filter"), "/filters/tag"),
    "a list in a union": (MODEL + TOOL.format("Annotated[list[Filter] | None, Field()] = None"), "/filters/*/tag"),
    "a map": (MODEL + TOOL.format("typing.Optional[dict[str, Filter]]"), "/filters/*/tag"),
    "a forward reference": (TOOL.format("'list[Filter]'") + MODEL, "/filters/*/tag"),
    "a type alias": (MODEL + "Filters = list[Filter]\n" + TOOL.format("Filters"), "/filters/*/tag"),
    "a base class": (MODEL + "class B(Filter):\n  n: int\n" + TOOL.format("B"), "/filters/tag"),
    "an override": ("class A:\n tag: int\nclass B(A):\n «tag»: str\n" + TOOL.format("B"), "/filters/tag"),
    "recursion": (MODEL + "    any: list['Filter']\n" + TOOL.format("Filter"), "/filters/any/*/any/*/tag"),
    "an alias": ("class F:\n «from_»: str = Field(alias='to')\n" + TOOL.format("F"), "/filters/to"),
    "alias choices": (
        "class F:\n «a»: str = Field(validation_alias=AliasChoices('b', 'c'), alias='d')\n" + TOOL.format("F"),
        "/filters/b",
    ),
    "an alias generator": ("class F:\n «max_age»: int\n" + TOOL.format("F"), "/filters/maxAge"),
    "create_model": ("F = create_model('F', «tag»=(str, ...))\n" + TOOL.format("F"), "/filters/tag"),
    "an unknown type": ("@mcp.tool\ndef find_docs(«filters»: library.Filter): ...", "/filters/tag"),
    "an undeclared key": ("@mcp.tool\ndef «find_docs»(query): ...", "/colour"),
    "a $ref": (
        "Tool(name='find_docs', inputSchema={'properties': {'f': {'items': {'$ref': '#/$defs/F'}}},"
        f"'$defs': {{'F': {SCHEMA}}}}})",
        "/f/*/query",
    ),
}


@pytest.mark.parametrize(("text", "path"), NESTED.values(), ids=NESTED)
def test_a_nested_property(project, text, path):
    project.check({"server.py": text}, "find_docs", path)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("from .models.search import Filter", "Filter"),
        ("from app.models import Filter as F", "F"),
        ("from .models import search", "search.Filter"),
        ("import app.models.search", "app.models.search.Filter"),
        ("from .models import *", "Filter"),
    ],
)
def test_an_imported_model(project, line, name):
    files = {"src/app/models/search.py": MODEL, "src/app/models/__init__.py": "from .search import Filter"}
    project.check({**files, "src/app/server.py": f"{line}\n{TOOL.format(name)}"}, "find_docs", "/filters/tag")


def test_a_function_that_another_file_registers(project):
    files = {"a.py": BARE, "server.py": "from a import find_docs\nmcp.tool()(find_docs)"}
    project.check(files, "find_docs", "/query")


def test_what_a_framework_supplies_is_no_parameter(project):
    signature = "self, query, ctx: Context | None, db=Depends(f), user=1, state: Annotated[dict, InjectedState] = 1"
    project.write({"a.py": f"@mcp.tool(exclude_args=['user'])\ndef find_docs({signature}): ..."})
    assert list(project.find("find_docs").parameters) == ["query"]


@pytest.mark.parametrize(
    "text",
    [
        "def find_docs(query): ...  # a tool",
        "@mcp.prompt\ndef find_docs(query): ...  # no tool",
        "@mcp.tool(name='other')\ndef find_docs(query): ...\nAgent(tools=[find_docs])",
        "'''\n@mcp.tool\ndef find_docs(query): ...\n'''",
        "session.call_tool('find_docs', {'query': 1})",
    ],
)
def test_what_is_no_such_tool(project, text):
    project.write({"a.py": text})
    assert project.find("find_docs") is None
