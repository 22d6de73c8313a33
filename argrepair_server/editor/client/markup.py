"""A hover's text, as Markdown or plain. Names from tools and models stay text in both."""

import re
from collections.abc import Iterable

from ...core.syntax.words import printable

# An underscore inside a word means nothing. A colon, an @ and `www.` would each make a link.
_SPECIAL = re.compile(r"[\\`*\[\]<>&~|$@!#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


class Markup:
    def __init__(self, *, is_markdown: bool) -> None:
        self.is_markdown = is_markdown

    def text(self, text: str) -> str:
        return _SPECIAL.sub(r"\\\g<0>", printable(text)) if self.is_markdown else printable(text)

    def bold(self, text: str) -> str:
        return f"**{self.text(text)}**" if self.is_markdown else printable(text)

    def names(self, names: Iterable[str]) -> str:
        return ", ".join(f"`{name.replace('`', ' ')}`" if self.is_markdown else name for name in map(printable, names))

    def items(self, lines: Iterable[str]) -> str:
        return "\n".join(f"- {self.text(line)}" for line in lines)

    def block(self, text: str, language: str) -> str:
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
        return f"{fence}{language}\n{text}\n{fence}" if self.is_markdown else text

    def prose(self, markdown: str) -> str:
        """Our own documentation, whose only markup is backticks."""
        return markdown if self.is_markdown else markdown.replace("`", "")
