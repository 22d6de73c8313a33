"""A real FastMCP server, whose schemas are stricter than its validators."""

from typing import Annotated

from fastmcp import FastMCP
from pydantic import Field, StringConstraints

server = FastMCP("people")


@server.tool
def echo(
    word: Annotated[str, Field(pattern=r"^\w+$")] = "a",
    digits: Annotated[str, Field(pattern=r"^\d+$")] = "1",
    short: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2)] = "a",
    colours: list[Annotated[str, Field(pattern=r"(?i)^#[0-9a-f]{6}$")]] | None = None,
) -> str:
    return f"{word} {digits} {short} {colours}"


server.run(show_banner=False)
