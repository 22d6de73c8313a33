"""Arguments written as in a Python call: (path="a", limit=5)."""

from .errors import ReadError
from .patterns import regex
from .reader import Reader
from .values import Json

START = regex(r"\(\s*+[^\W\d]\w*+\s*+=(?!=)")
_PIECE_OF_A_NAME = regex(r"\w*+\s*+\Z")


class KeywordReader(Reader):
    keyword = regex(r"([^\W\d]\w*+)\s*+=(?!=)")

    def whole(self, start: int) -> tuple[Json, int]:
        text, at = self.text, self.skip(start + 1)
        members: dict[str, Json] = {}
        while not text.startswith(")", at):
            keyword = self.keyword.match(text, at)
            if keyword is None:
                raise self.unexpected(len(text) if _PIECE_OF_A_NAME.match(text, at) else at, "a parameter's name and =")
            if not (self.options.is_property(keyword[1]) or self.options.is_alias(keyword[1])):
                raise ReadError("ambiguous-parse", "a name is no parameter, so it may be the rest of a string", at)
            value, end = self.value(self.skip(keyword.end()), 1, ")")
            self.add(members, keyword[1], value, at)
            at = self.skip(end)
            if text.startswith(",", at):
                at = self.skip_to_member(at + 1)
            elif not text.startswith(")", at):
                raise self.unexpected(at, "a comma or )")
        if "bare-value" in self.notes:
            raise ReadError("unparseable", "a value is a variable or an expression", self.notes["bare-value"])
        self.notes["keyword-arguments"] = start
        return members, at + 1
