"""What one file holds: tools, MCP servers, and servers that are mounted in others."""

import re
from collections.abc import Collection, Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from .follow import Follower
from .found import Definition, Server
from .parameters import Shapes
from .reading.tree import Call, Class, Declaration, Function, Group, Member, Node, Table, Text, last_name
from .sites import Site, Sites

SERVER_MAKERS = ("FastMCP", "MCPServer", "McpServer", "Server", "createSdkMcpServer", "create_sdk_mcp_server")
MOUNTS = ("mount", "import_server")
_MAX_BASES = 4
_PLACEHOLDER = re.compile(r"mcp-server|FastMCP\w*")
"""The SDKs' names for a server that has none. The proxy calls such a server after its command."""


class Mount(NamedTuple):
    outer: Server
    inner: Server
    prefix: str
    """Of the names that the inner server's tools get."""


class Outline(NamedTuple):
    tools: list[Definition]
    servers: list[Server]
    mounts: list[Mount]
    imports: Collection[Path]
    """Listed only for a file with a server."""
    versions: dict[Path, Hashable]
    """Of the files that all this rests on."""


def outline(follow: Follower, path: Path, names: frozenset[str], *, is_located: bool = False) -> Outline:
    """Only the tools of these names. With `is_located`, every function and class is listed as one too."""
    module, sites, shapes = follow.module(path), Sites(follow, names), Shapes(follow)
    tools: dict[object, Definition] = {}
    servers: list[Server] = []
    mounts: list[Mount] = []
    for node, owners in _walk(module.body):
        for site in sites.at(node) if names else ():
            if site.name in names:
                server = next(filter(None, (_server(follow, owner) for owner in owners)), None)
                key = (site.name, site.place, server)
                tools[key] = tools.get(key) or _definition(follow, shapes, site)._replace(server=server)
        if is_located and isinstance(node, Declaration) and node.name:
            tools[node] = _definition(follow, shapes, Site(node.name, node.place, [], node, None))
        if isinstance(node, Call) and _makes_a_server(follow, node.callee) and (made := _server(follow, node)):
            servers.append(made)
        if isinstance(node, Call) and last_name(node) in MOUNTS:
            mounts += _mounts(follow, node)
    imports = {file for item in module.imports if (file := follow.file_of(item))} if servers else ()
    return Outline(list(tools.values()), servers, mounts, imports, follow.versions)


def _walk(top: Node) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each node, with the objects whose methods it is passed to or decorated with, nearest first."""
    waiting: list[tuple[Node, tuple[Node, ...]]] = [(top, ())]
    while waiting:
        node, owners = waiting.pop()
        for callee in node.decorators if isinstance(node, Declaration) else [node] if isinstance(node, Call) else ():
            while isinstance(callee, Call):
                callee = callee.callee
            owners = (callee.owner, *owners[:8]) if isinstance(callee, Member) else owners
        yield node, owners
        waiting += [(child, owners) for child in node.children()][::-1]


def _definition(follow: Follower, shapes: Shapes, site: Site) -> Definition:
    properties = None
    if site.schemas:
        properties = next(filter(None, (shapes.of(schema, may_be_shape=True) for schema in site.schemas)), None)
    elif isinstance(site.declared, Class):
        properties = shapes.of(site.declared)
    elif isinstance(site.declared, Function):
        hidden = follow.get(site.options, "exclude_args")
        excluded = [follow.text(part) for part in hidden.parts] if isinstance(hidden, Group) else []
        properties = {name: item for name, item in shapes.of_signature(site.declared).items() if name not in excluded}
    return Definition(
        site.name, site.place, None if properties is None else shapes.nested(properties), site.description
    )


def _server(follow: Follower, node: Node) -> Server | None:
    given = follow.value(node)
    for made in (given, *map(follow.value, follow.results(given))) if isinstance(given, Call) else ():
        if isinstance(made, Call) and _makes_a_server(follow, made.callee):
            naming = _call_to_the_base(follow.value(made.callee), made)
            first = follow.value(naming.arguments[0]) if naming.arguments else None
            name = follow.get(first, "name") if isinstance(first, Table) else follow.get(naming, "name") or first
            written = (follow.text(name) or "").strip()
            return Server("" if _PLACEHOLDER.fullmatch(written) else written, made.place)
    return None


def _makes_a_server(follow: Follower, callee: Node, depth: int = 0) -> bool:
    """Tells whether this is a server's class, under any name, or a subclass of one."""
    if isinstance(callee, Call):  # `FastMCP[State]`
        return _makes_a_server(follow, callee.callee, depth)
    if last_name(callee) in SERVER_MAKERS:
        return True
    found = follow.value(callee)
    if isinstance(found, Class) and depth < _MAX_BASES:
        return any(_makes_a_server(follow, base, depth + 1) for base in found.bases)
    return last_name(found) in SERVER_MAKERS and not isinstance(found, Call)


def _call_to_the_base(maker: Node, made: Call) -> Call:
    """Returns the call that names the server: a subclass's `super().__init__(…)`, unless that only hands on."""
    calls = (node for node, _ in _walk(maker) if isinstance(node, Call)) if isinstance(maker, Class) else ()
    for call in calls:
        given = (*call.arguments, *(entry.value for entry in call.keywords if entry.key))
        if last_name(call) == "__init__" and any(isinstance(part, Text) for part in given):
            return call
    return made


def _mounts(follow: Follower, call: Call) -> Iterator[Mount]:
    owner = _server(follow, call.callee.owner) if isinstance(call.callee, Member) else None
    # The prefix holds even where the outer server cannot be followed, as with `self` or a parameter.
    outer = owner or Server("", call.place)
    # FastMCP has taken the server and the prefix in either order.
    given = [*call.arguments, *filter(None, (follow.get(call, key) for key in ("server", "namespace", "prefix")))]
    prefix = next(filter(None, map(follow.text, given)), "")
    for inner in (_server(follow, part) for part in given):
        if inner:
            yield Mount(outer, inner, prefix and f"{prefix}_")
