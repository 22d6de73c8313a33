"""The tolerant reader: one JSON-like value, and a note of each liberty that its writer took.

It reads a text only when the text has one reading. Notes carry the names of the cascade's rules.
"""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from unicodedata import category

from msgspec import Struct

from . import quotes
from .errors import MAX_DEPTH, MAX_DIGITS, ReadError, apostrophe_in_command, too_deep, too_many_digits
from .escapes import Escapes, may_be_doubtful
from .patterns import regex
from .strict import LongString, NotStrict, scan_long_string, scan_strict, scan_string, starts_long_string
from .values import Json, is_deeper, read_float, read_integer, same

Notes = dict[str, int]
"""For each liberty taken, the offset where it first stood."""
Remarks = dict[int, str]
"""Words that were passed over, by their offsets. Only the schema and the value can say whether they matter."""

_SPACE = regex(r"[ \t\n\r]*+")
_ODD_SPACE = regex(r"[\s\ufeff]++")
_ESCAPED_SPACE = regex(r"(?:\\[nrt])++")
_COMMENT = regex(r"//[^\n\r\u2028\u2029]*+|/\*.*?\*/", re.DOTALL)
_DIVISION = regex(r"[ \t]*//\s*[\d.]+\s*(?:[,}\]]|$)", re.MULTILINE)
_CONTROL = regex(r"[\x00-\x1f]")
_BARE_CONTROL = regex(r"(?<!\\)(?<!\\\r)[\r\n]")
_PLAIN_KEY = regex(r'"([^"\\\x00-\x1f]*+)"')
_BARE_KEY = regex(r"[\w$][\w$\-]*+")
_KEY_JOINERS = ("Mn", "Mc", "Pc")
_TOKEN_END = r"(?=[\s\ufeff,}\])\"'“”‘’]|/[/*]|\\[nrt]|\Z)"
_NUMBER = regex(
    r"([+-]?)(?:(0[xX][0-9a-fA-F]++)|((?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?|\.[0-9]++)([eE][+-]?[0-9]++)?)" + _TOKEN_END
)
_LITERAL = regex(r"(true|false|null|True|False|None)" + _TOKEN_END)
_LITERALS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
_BARE_VALUE = regex(r"(?:[A-Za-z][\w+.\-]*+://)?(?:[\w.~@%#?&=*:\-]|\+\+|/(?!/))++(?=\s*+[,}\])]|[ \t]*+[\r\n])")
_NOT_A_VALUE = regex(r"[+-]?(?:NaN|nan|Infinity|inf|undefined)\Z|.*\.\.\.")
_LAST_TOKEN = regex(r"[^\s,}\])]*+\s*+\Z")
_NEXT_MEMBER = regex(
    r"""\s*+(?:["'“‘][^"'“”‘’\n]{0,256}+["'”’]|([\w$][\w$\-]*+))\s*+[:=]\s*+"""
    r"""(?:["'“‘{\[(]|<\|"|[\w.~\-]*+/[\w.]|(?:[+\-.\d][\w.+\-]*+|true|false|null|True|False|None)(?:[\s,}]|\Z)|\Z)"""
)
_STRAIGHT_END = regex(r"""["']\s*+(?:,\s*+["'“‘]|:\s*+["'“‘\d])""")
_SURPLUS_BRACE = regex(r"\}\s*+(?=\]|,\s*+\{)")
_VALID_ESCAPE = regex(r'\\["\\/bfnrtu]')
# The usual member, whose key and value can be read in only one way whatever stands round them.
_EASY_MEMBER = regex(
    r"""(?:"([^"\\\x00-\x1f]{0,256}+)"|('[^'\\\x00-\x1f]{0,256}+')|([A-Za-z_][A-Za-z0-9_]*+)):[ ]?+"""
    r"""(?:"([^"\\\x00-\x1f]{0,256}+)"|'((?:[^'\\\x00-\x1f]{1,256}+|\\.){0,16}+)'"""
    r"|(0|-?[1-9][0-9]{0,17}+)|(true|false|null|True|False|None))(?:(,)[ \t\n\r]*+|(?=[ \t\n\r]*+\}))"
)
_NEVER_SKIPPED = frozenset(map(chr, range(33, 127))) - {"/", "\\"} | {""}
_WORTH_SCANNING = 256
"""Less text than this is read here in the time that a failure in C would take."""


class Bare(str):
    """An unquoted word where a value belongs. Only a schema can say whether it is a string."""

    __slots__ = ()


def _never(_name: str) -> bool:
    return False


class Options(Struct, frozen=True):
    is_property: Callable[[str], bool] = _never
    is_alias: Callable[[str], bool] = _never
    is_tool: Callable[[str], bool] = _never
    """Whether a name is that of the tool being called."""
    is_command: Callable[[str], bool] = _never
    """Whether the value under a key is a command or a pattern."""
    only_property: str | None = None
    """The tool's, if it has just one."""
    add_final_brace: bool = False
    keep_mixed_escapes: bool = False
    trusts_json5: bool = False
    """Whether comments and escapes are what JSON5 says, even where a model may have meant more by them."""
    document: bool = False
    """A person's file, not a model's call: comments may say anything."""


class Reading(Struct, frozen=True):
    value: Json
    end: int
    notes: Notes
    last_quote: str
    """The character that closed the last string, or nothing."""
    long_string: LongString | None
    comments: Remarks


def read_value(text: str, start: int, options: Options, kind: "type[Reader] | None" = None) -> Reading:
    """Read the value at `start`, and leave what follows it. Raises a ReadError."""
    kind = kind or Reader
    reader = kind(text, options)
    value, end = reader.whole(start)
    # One invalid escape changes what the others mean, and those that C has decoded were not looked at.
    has_invalid = reader.escapes is not None and reader.escapes.invalid is not None
    if has_invalid or (not (options.document or options.trusts_json5) and may_be_doubtful(text, start, end)):
        reader = kind(text, options)
        reader.escapes = Escapes(literal_drives=has_invalid)
        reader.scans_strings = reader.scans_containers = False
        value, end = reader.whole(start)
    if reader.escapes:
        reader.judge(reader.escapes)
    return Reading(value, end, reader.notes, reader.last_quote, reader.long_string, reader.comments)


def _json5(token: str, offset: int) -> str:
    """In a person's file, an escape that a model may not have meant is just what JSON5 says it is."""
    import json5

    try:
        # json5 leaves the two halves of a surrogate pair apart.
        return str(json5.loads(token)).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    except ValueError:
        raise ReadError("unparseable", "a string holds an escape that JSON5 does not have", offset) from None


_Key = tuple[str, int, bool, bool]
"""Its name, its offset, whether it is in quotes, and whether a colon follows it, as opposed to =."""


def _check_key_styles(keys: list[_Key], members: dict[str, Json], is_declared: Callable[[str], bool]) -> None:
    """Raises a ReadError for a key that is written unlike the others, and so may be the rest of a string."""
    any_quoted, any_colon = any(key[2] for key in keys), any(key[3] for key in keys)
    before: Json = None
    for name, offset, is_quoted, has_colon in keys:
        is_odd = (any_quoted and not is_quoted) or (any_colon and not has_colon)
        if is_odd and (not is_declared(name) or (type(before) is str and before.count('"') % 2)):
            reason = "a key is written unlike the others, so it may be the rest of a string"
            raise ReadError("ambiguous-parse", reason, offset)
        before = members[name]


def ends_once(members: dict[str, Json]) -> bool:
    """Whether a } that is missing after these members has one place. In {"a": {"b": 1, "c": 2} it has two."""
    last = next(reversed(members.values()), None)
    return bool(members) and (type(last) is not dict or not last or (len(last) == 1 and ends_once(last)))


class Reader:
    escapes: Escapes | None = None
    """From the first backslash that is decoded here."""
    last_quote = ""
    long_string: LongString | None = None
    _bare_keys = False
    # What is strict is left to C. A failure there costs a pass over the text, so each kind may fail only once.
    scans_strings = scans_containers = _guesses_end = True

    def __init__(self, text: str, options: Options) -> None:
        self.text = text
        self.options = options
        self.notes: Notes = {}
        self.comments: Remarks = {}

    def whole(self, start: int) -> tuple[Json, int]:
        return self.value(self.skip(start), 0, "")

    def _note(self, name: str, offset: int | None) -> None:
        if offset is not None:
            self.notes.setdefault(name, offset)

    def judge(self, escapes: Escapes) -> None:
        mixed = escapes.mixed_at()
        if mixed is not None and not (self.options.keep_mixed_escapes or self.options.document):
            reason = "it mixes unescaped backslashes with escapes, so this one may be either"
            raise ReadError("ambiguous-parse", reason, mixed)
        if escapes.doubtful is not None and not (self.options.trusts_json5 or self.options.document):
            written = self.text[escapes.doubtful : escapes.doubtful + 2]
            raise ReadError("ambiguous-parse", f"{written} may be an escape or part of the value", escapes.doubtful)
        self._note("mixed-escapes", mixed)
        self._note("literal-backslash", escapes.invalid)
        self._note("relaxed-json", escapes.apostrophe)

    def skip(self, at: int) -> int:
        """Past white space and comments."""
        text = self.text
        while (char := text[at : at + 1]) not in _NEVER_SKIPPED:
            if char in " \t\n\r":
                at = _SPACE.match(text, at).end()  # type: ignore[union-attr]
                continue
            if char == "/":
                match = _COMMENT.match(text, at)
                if match is None:
                    if text[at : at + 2] in ("/*", "/"):
                        raise ReadError("truncated", "it ends inside a comment", len(text))
                    return at
                if not (self.options.document or self.options.trusts_json5):
                    if "..." in match[0] or "…" in match[0]:
                        raise ReadError("unparseable", "a comment stands in for something that was left out", at)
                    self.comments[at] = match[0][2:-2] if match[0][1] == "*" else match[0][2:]
            elif char == "\\" and (match := _ESCAPED_SPACE.match(text, at)):
                self._note("escaped-space", at)
                at = match.end()
                continue
            elif not (match := _ODD_SPACE.match(text, at)):
                return at
            self._note("relaxed-json", at)
            at = match.end()
        return at

    def skip_to_member(self, at: int) -> int:
        """Past what follows an opening bracket or a comma."""
        end = self.skip(at)
        if self.comments and self.text[end : end + 1] in ("}", "]", ")"):
            last = next(reversed(self.comments))
            if last >= at:
                raise ReadError("ambiguous-parse", "a comment stands where a value should be", last)
        return end

    def unexpected(self, at: int, wanted: str) -> ReadError:
        if at >= len(self.text):
            return ReadError("truncated", f"it ends where {wanted} should be", at)
        return ReadError("unparseable", f"expected {wanted}", at)

    def value(self, at: int, depth: int, closer: str) -> tuple[Json, int]:
        """The value at `at` and its end. `closer` is the bracket that would close its container."""
        char = self.text[at : at + 1]
        if char in quotes.OPENERS:
            return self._string_value(at, closer)
        if char in ("{", "[", "("):
            if depth >= MAX_DEPTH:
                raise too_deep()
            if depth and self.scans_containers and (scanned := self._scan_container(at, depth)):
                return scanned
            return self._object(at, depth, closer) if char == "{" else self._array(at, depth)
        if token := quotes.TOKEN.match(self.text, at):
            return self._token_string(token)
        return self._scalar(at)

    def _scan_container(self, at: int, depth: int) -> tuple[Json, int] | None:
        text = self.text
        if len(text) - at < _WORTH_SCANNING:
            return None
        try:
            value, end = scan_strict(text, at)
            self.scans_containers = not is_deeper(value, MAX_DEPTH - depth)
        except (NotStrict, ReadError):
            self.scans_containers = False
        if not self.scans_containers:
            return None
        if text.find('"', at, end) >= 0:
            self.last_quote = '"'
        return value, end

    def _scalar(self, at: int) -> tuple[Json, int]:
        text = self.text
        if match := _NUMBER.match(text, at):
            if not self.options.document and _DIVISION.match(text, match.end()):
                raise ReadError("unparseable", "a value is an expression, not its result", at)
            return self._number(match), match.end()
        if match := _LITERAL.match(text, at):
            return self._literal(match[1], at), match.end()
        if (match := _BARE_VALUE.match(text, at)) and not _NOT_A_VALUE.match(match[0]):
            self._note("bare-value", at)
            return Bare(match[0]), match.end()
        if match and "..." not in match[0]:
            raise ReadError("unparseable", f"JSON has no {match[0]}", at)
        raise self.unexpected(len(text) if _LAST_TOKEN.match(text, at) else at, "a JSON value")

    def _literal(self, word: str, at: int) -> bool | None:
        if word[0].isupper():
            self._note("python-literal", at)
        return _LITERALS[word]

    def _number(self, match: re.Match[str]) -> Json:
        sign, hexadecimal, digits, exponent = match.groups()
        if hexadecimal or sign == "+" or digits[0] == "." or digits[-1] == ".":
            self._note("relaxed-json", match.start())
        if hexadecimal:
            if len(hexadecimal) * 1.21 > MAX_DIGITS:
                raise too_many_digits()
            return Decimal(int(match[0], 16))
        if exponent or "." in digits:
            return read_float(match[0])
        return Decimal(read_integer(digits)) if sign == "+" else read_integer(match[0])

    def _array(self, at: int, depth: int) -> tuple[Json, int]:
        text, start = self.text, at
        closer = "]" if text[at] == "[" else ")"
        items: list[Json] = []
        comma = False
        at = self.skip_to_member(at + 1)
        while not text.startswith(closer, at):
            if items and not comma:
                raise self.unexpected(at, f"a comma or {closer}")
            item, at = self.value(at, depth + 1, closer)
            items.append(item)
            at = self.skip(at)
            if depth == 0 and type(item) is dict and (surplus := _SURPLUS_BRACE.match(text, at)):
                self._note("surplus-brace", at)
                at = surplus.end()
            if comma := text.startswith(",", at):
                at = self.skip_to_member(at + 1)
        if closer == ")":
            if len(items) == 1 and not comma:
                raise ReadError("unparseable", "a value in parentheses may be a list of one or the value itself", start)
            self._note("python-literal", start)
        elif comma:
            self._note("relaxed-json", at)
        return items, at + 1

    def _object(self, at: int, depth: int, closer: str) -> tuple[Json, int]:
        text = self.text
        at = self.skip_to_member(at + 1)
        doubled = text.startswith("{", at)
        if doubled:
            self._note("doubled-braces", at)
            at = self.skip_to_member(at + 1)
        members: dict[str, Json] = {}
        keys: list[_Key] = []
        comma, may_close = False, self.options.add_final_brace and depth == 0 and not doubled
        while not text.startswith("}", at):
            if closer == "]" and text.startswith("{" if comma else "]", at) and not doubled and ends_once(members):
                self._note("inner-brace", at)
                self._check_keys(keys, members)
                return members, text.rindex(",", 0, at) if comma else at
            if members and not comma:
                if not _NEXT_MEMBER.match(text, at):
                    raise self.unexpected(at, "a comma or }")
                self._note("missing-comma", at)
            if (easy := _EASY_MEMBER.match(text, at)) and self._take_easy(easy, members, keys):
                comma = easy.lastindex == 8
                at = self.skip_to_member(easy.end())
                continue
            end = self._member(at, depth, members, keys)
            at = self.skip(end)
            if comma := text.startswith(",", at):
                at = self.skip_to_member(at + 1)
            elif may_close and at == len(text) and self._may_close(end, members):
                self._note("final-brace", at)
                self._check_keys(keys, members)
                return members, at
        self._check_keys(keys, members)
        if comma:
            self._note("relaxed-json", at)
        if doubled and not text.startswith("}", at := self.skip(at + 1)):
            raise self.unexpected(at, "a second }")
        return members, at + 1

    def _check_keys(self, keys: list[_Key], members: dict[str, Json]) -> None:
        if (self._bare_keys or "equals-sign" in self.notes) and not self.options.document:
            _check_key_styles(keys, members, lambda name: self.options.is_property(name) or self.options.is_alias(name))

    def _take_easy(self, easy: re.Match[str], members: dict[str, Json], keys: list[_Key]) -> bool:
        key, single_key, bare_key, double, single, integer, literal, _ = easy.groups()
        if key is None:
            key = bare_key or single_key[1:-1]
        if key in members:
            return False
        keys.append((key, easy.start(), not bare_key, True))
        if bare_key:
            self._bare_keys = True
        else:
            self.last_quote = "'" if single_key else '"'
        if bare_key or single_key:
            self._note("relaxed-json", easy.start())
        if double is not None:
            members[key], self.last_quote = double, '"'
        elif single is not None:
            members[key] = self.decode(easy.start(5) - 1, easy.end(5))
        elif integer:
            members[key] = int(integer)
        else:
            members[key] = self._literal(literal, easy.start(7))
        return True

    def _may_close(self, end: int, members: dict[str, Json]) -> bool:
        # A number may have lost digits; a string, bracket or literal shows its own end.
        whole = self.text.endswith((*"\"'”’>]})", *_LITERALS), 0, end)
        return whole and not any(isinstance(item, Bare) for item in members.values()) and not self.text[end:].strip()

    def _member(self, start: int, depth: int, members: dict[str, Json], keys: list[_Key]) -> int:
        key, at = self.key(start)
        at = self.skip(at)
        keys.append((key, start, not _BARE_KEY.match(self.text, start), self.text.startswith(":", at)))
        if self.text.startswith("=", at):
            self._note("equals-sign", at)
        elif not self.text.startswith(":", at):
            raise self.unexpected(at, "a colon")
        value, end = self.value(self.skip(at + 1), depth + 1, "}")
        self.add(members, key, value, start)
        return end

    def add(self, members: dict[str, Json], key: str, value: Json, start: int) -> None:
        """Take the member that was just read from `start`."""
        if self.escapes and (apostrophe := self.escapes.needless_apostrophe) > start and self.options.is_command(key):
            raise apostrophe_in_command(apostrophe)
        if key not in members:
            members[key] = value
        elif same(members[key], value):
            self._note("repeated-key", start)
        else:
            raise ReadError("ambiguous-parse", f"the key {json.dumps(key[:64])} has two different values", start)

    def key(self, at: int) -> tuple[str, int]:
        if plain := _PLAIN_KEY.match(self.text, at):
            self.last_quote = '"'
            return plain[1], plain.end()
        if self.text[at : at + 1] in quotes.OPENERS:
            end = self._closing_quote(at)
            return self.decode(at, end), end + 1
        if token := quotes.TOKEN.match(self.text, at):
            return self._token_string(token)
        match = _BARE_KEY.match(self.text, at)
        if match is None:
            raise self.unexpected(at, "a key")
        self._note("relaxed-json", at)
        self._bare_keys = True
        end = match.end()
        # Many scripts write a word with marks that \w leaves out.
        while (char := self.text[end : end + 1]) > "\x7f" and (
            category(char) in _KEY_JOINERS or char in "\u200c\u200d"
        ):
            end = rest.end() if (rest := _BARE_KEY.match(self.text, end + 1)) else end + 1
        return self.text[at:end], end

    def _closing_quote(self, at: int) -> int:
        end = quotes.next_quote(self.text, self.text[at], at + 1)
        if end < 0:
            closed = self.text[-64:].rstrip().endswith("}")
            advice = " (if it is all there, a string lacks the kind of quote that opened it)" if closed else ""
            raise ReadError("truncated", f"it ends inside a string{advice}", len(self.text))
        return end

    def _string_value(self, at: int, closer: str) -> tuple[str, int]:
        text = self.text
        if self.scans_strings and text[at] == '"' and text.find('"', at + 1) >= 0:
            scanned = self._scan_string(at)
            if scanned and text[scanned[1] : scanned[1] + 1] in (",", "}", "]", ""):
                self.last_quote = '"'
                return scanned
        end = self._closing_quote(at)
        if not self.options.document:
            end = self._settle_end(at, end, closer)
        return self.decode(at, end), end + 1

    def _scan_string(self, at: int) -> tuple[str, int] | None:
        if self._guesses_end and starts_long_string(self.text, at):
            self._guesses_end = False
            if found := scan_long_string(self.text, at):
                self.long_string = found
                return found.value, at + len(found.json)
        try:
            return scan_string(self.text, at + 1, True)
        except ValueError:
            self.scans_strings = False
            return None

    def _settle_end(self, at: int, first: int, closer: str) -> int:
        """Whether the string at `at` ends at its `first` unescaped quote or holds it."""
        text, opener = self.text, self.text[at]
        if text.startswith(("//", "/*"), first + 1):
            raise ReadError("ambiguous-parse", "what follows a quote may be a comment or more of the string", first)
        if quotes.could_end(text, first, closer):
            comment = _COMMENT.match(text, _SPACE.match(text, first + 1).end())  # type: ignore[union-attr]
            if comment and opener == '"' and comment[0].count(opener) % 2:
                raise ReadError("ambiguous-parse", "what follows a quote may be a comment or more of the string", first)
            return first
        member = _NEXT_MEMBER.match(text, first + 1) if closer == "}" else None
        if member and (not member[1] or self._bare_keys or self.options.is_property(member[1])):
            if quotes.opens_pair(text, opener, first, closer):
                raise ReadError(
                    "ambiguous-parse", "a quote may be part of a string or stand before a missing comma", first
                )
            return first
        self._note("inner-quotes", first)
        return quotes.end_after_pairs(text, opener, first, closer)

    def decode(self, start: int, end: int) -> str:
        opener, body = self.text[start], self.text[start + 1 : end]
        if opener == "'":
            self._note("relaxed-json", start)
        elif opener != '"':
            if straight := _STRAIGHT_END.search(body):
                reason = "a string opens with a curly quote and may end at a straight one"
                raise ReadError("ambiguous-parse", reason, start + 1 + straight.start())
            self._note("odd-quotes", start)
        if control := (_BARE_CONTROL if self.options.document else _CONTROL).search(body):
            self._note("control-character", start + 1 + control.start())
        self.last_quote = self.text[end]
        if "\\" not in body:
            return body
        self.escapes = self.escapes or Escapes(literal_drives=False)
        try:
            return self.escapes.decode(body, opener, start + 1)
        except ReadError:
            if not self.options.document or opener not in "'\"":
                raise
            return _json5(self.text[start : end + 1], start)

    def _token_string(self, opener: re.Match[str]) -> tuple[str, int]:
        closer = quotes.TOKEN.search(self.text, opener.end())
        if closer is None:
            raise ReadError("truncated", "it ends inside a string", len(self.text))
        if escape := _VALID_ESCAPE.search(self.text, opener.end(), closer.start()):
            reason = "a backslash between quote tokens may be an escape or part of the value"
            raise ReadError("ambiguous-parse", reason, escape.start())
        self._note("odd-quotes", opener.start())
        self.last_quote = '"'
        return self.text[opener.end() : closer.start()], closer.end()
