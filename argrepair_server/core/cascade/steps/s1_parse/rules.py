"""The rules of step 1. The reader, in `syntax`, takes each liberty and notes it under its rule's name."""

from typing import ClassVar

from ....policy.posture import Posture
from ....syntax.errors import ErrorCode
from ...base.rule import Rule, require

SYNTAX_RULES: dict[str, "type[SyntaxRule]"] = {}


class SyntaxRule(Rule):
    posture = Posture.MINIMAL
    claims_keys = False
    moves = False
    did: ClassVar[str]
    advice: ClassVar[str] = "Send the arguments as one strict JSON object."
    in_a_file: ClassVar[str | None] = "this is not JSON or JSON5"
    """A person's file gets no repairs, and this is its error. None for what such a file may hold."""
    refusal: ClassVar[tuple[ErrorCode, str]] = ("unparseable", "it is not strict JSON for an object")
    """Where the rule may not run."""

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            require(cls, "did")
            SYNTAX_RULES[name] = cls
        super().__init_subclass__(name)


class RelaxedJson(SyntaxRule, name="relaxed-json"):
    r"""JSON5 is read as JSON: trailing commas, comments, single quotes, bare keys, hex and `\'`.

    From `standard` up, a comment is dropped only on the terms of a lead-in (see `surrounding-text`), and never where
    a value should be: between a comma or an opening bracket and the closing one. A bare key among quoted ones must be
    declared, since it may be the rest of a string. In a command or a pattern, `\'` between double quotes is refused.

    From `standard` up, some escapes have two readings outside strict JSON, and are refused: `\b`, `\f`, `\r` without
    `\n`, and any in a word that starts with a drive letter, but for `\\` and a line break that space follows.

    Unlike JSON5, an invalid escape keeps its backslash. Also refused are `NaN` and infinities, a backslash at the end
    of a line, `\_`, a broken `\u`, and `\x`, `\v` and `\0` in double quotes; the other kind of quote both escaped and
    bare in one string; an escape in a bare key; and a comment that touches a closing quote, holds an ellipsis or could
    be a division.

    Before: {path: 'a.md', /* the limit */ limit: 0x10,}
    After: {"path": "a.md", "limit": 16}
    """

    did = "Read relaxed JSON."
    advice = "Send strict JSON: double quotes on keys and strings, no trailing commas, no comments."
    in_a_file = None


class PythonLiteral(SyntaxRule, name="python-literal"):
    """Python's `True`, `False`, `None` and tuples are read as their JSON forms.

    Before: {"path": "a.md", "dryRun": True, "tags": ("a", "b")}
    After: {"path": "a.md", "dryRun": true, "tags": ["a", "b"]}
    """

    did = "Read Python literals as JSON."
    advice = "JSON has true, false, null and [lists], not Python's spellings."
    in_a_file = "JSON has true, false, null and [lists], not Python's spellings"


class OddQuotes(SyntaxRule, name="odd-quotes"):
    """Curly quotes and quote tokens such as `<|"|>` delimit a string. Inside a string they are left alone.

    Before: {“path”: “a.md”}
    After: {"path": "a.md"}
    """

    did = "Read curly quotes or quote tokens as quotes."
    advice = 'Put strings in plain " quotes.'
    in_a_file = "a string is in curly quotes"


class EqualsSign(SyntaxRule, name="equals-sign"):
    """`=` between a key and its value is read as `:`. Among keys with a colon, such a key must be declared.

    Before: {"path" = "a.md"}
    After: {"path": "a.md"}
    """

    did = "Read = as :."
    advice = "Put : between a key and its value."
    in_a_file = "expected a colon"


class MissingComma(SyntaxRule, name="missing-comma"):
    """A comma is supplied between two members of an object, but never between the items of an array.

    Before: {"path": "a.md" "limit": 5}
    After: {"path": "a.md", "limit": 5}
    """

    did = "Supplied a missing comma."
    advice = "Put a comma between members."
    in_a_file = "a comma is missing"


class BareValue(SyntaxRule, name="bare-value"):
    """One unquoted token is read as a string, where the schema wants one.

    It must hold a slash, or be a glob such as `*.toml` or an enum member. Any other bare word
    may be a variable or a placeholder, such as `file_content`.

    Before: {"path": docs/a.md, "mode": append}
    After: {"path": "docs/a.md", "mode": "append"}
    """

    did = "Read an unquoted value as a string."
    advice = "Put every string in double quotes."
    in_a_file = "a value is not in quotes"


class ControlCharacter(SyntaxRule, name="control-character"):
    r"""A raw line break, tab or other control character in a string is kept as that character.

    Before: {"path": "a.md", "content": "one⏎two"}
    After: {"path": "a.md", "content": "one\ntwo"}
    """

    did = "Kept a raw control character in a string."
    advice = r"Write line breaks and tabs in strings as \n and \t."
    in_a_file = "a string holds a raw line break"


class LiteralBackslash(SyntaxRule, name="literal-backslash"):
    r"""The backslash of an invalid escape, such as `\d`, is kept.

    Once a call holds one, every backslash is kept in each string that starts with a drive letter and
    holds no `\\` or `\"`. A `\u` without its four digits is refused, unless it starts a word such as
    `\usepackage`. From `standard` up so is `\_`, which may be Markdown's escape.

    Before: {"path": "C:\Users\new.md"}
    After: {"path": "C:\\Users\\new.md"}
    """

    did = "Kept unescaped backslashes as they were."
    advice = r"Write each backslash in a string as \\."
    in_a_file = "a backslash in a string must be doubled"


class InnerQuotes(SyntaxRule, name="inner-quotes"):
    r"""Unescaped quotes stay inside their string when they come in pairs and none could end it.

    None may stand before `,` `:` `}` or `]`, and each pair must enclose text that neither starts nor
    ends with space or `+`.

    Before: {"path": "a.py", "content": "print("ready")"}
    After: {"path": "a.py", "content": "print(\"ready\")"}
    """

    did = "Kept unescaped quotes inside a string."
    advice = r"Write each quote inside a string as \"."


class DoubleEncoded(SyntaxRule, name="double-encoded"):
    r"""Arguments that were JSON-encoded twice or more are decoded until an object appears.

    Before: "{\"path\": \"a.md\"}"
    After: {"path": "a.md"}
    """

    moves = True
    did = "Decoded arguments that were encoded more than once."
    advice = "Send the arguments as an object, not as a string that holds one."


class EmptyArguments(SyntaxRule, name="empty-arguments"):
    """Empty text, `null` and absent arguments are read as `{}`.

    Name: list_files
    Before: null
    After: {}
    """

    did = "Read empty arguments as {}."
    advice = "Send {} when there are no arguments."


class SurroundingText(SyntaxRule, name="surrounding-text"):
    """A lead-in, a byte-order mark, a fence, special tokens, closing tags and surplus `}` are dropped.

    A lead-in may hold only spaces, `,.:!` (but no `..`), the words `here`, `are`, `the`, `arguments`, `sure`, `on`,
    `it` and `undefined`, and words of the tool's name or of keys that the call sets. Closed reasoning may hold
    anything that names no absent property. A text whose start was lost, as a leading `:` or `,` or a surplus `]`
    shows, is refused.

    Before: Here are the arguments: {"path": "a.md"}}<|call|>
    After: {"path": "a.md"}
    """

    did = "Ignored the text round the object."
    advice = "Send only the JSON object, with nothing before or after it."


class DoubledBraces(SyntaxRule, name="doubled-braces"):
    """`{{…}}`, as a prompt template writes it, is read as `{…}`.

    Before: {{"path": "a.md"}}
    After: {"path": "a.md"}
    """

    did = "Read doubled braces as single ones."
    in_a_file = "a brace is doubled"


class RepeatedObject(SyntaxRule, name="repeated-object"):
    """The same object twice is read once, and an empty object just before the real one is skipped.

    Before: {}{"path": "a.md"}{"path": "a.md"}
    After: {"path": "a.md"}
    """

    did = "Read one object where it was repeated or followed an empty one."


class RepeatedKey(SyntaxRule, name="repeated-key"):
    """The same key with the same value twice is read once.

    Before: {"path": "a.md", "path": "a.md"}
    After: {"path": "a.md"}
    """

    did = "Read a repeated key once."
    advice = "Send each key once."
    in_a_file = None


class ParameterMarkup(SyntaxRule, name="parameter-markup"):
    """Arguments that are wholly in parameter markup are read from their tags. Every tag must be closed.

    Before: <parameter name="path">a.md</parameter>
    After: {"path": "a.md"}
    """

    moves = True
    did = "Read the arguments from parameter markup."


class StandardSyntax(SyntaxRule):
    posture = Posture.STANDARD


class InnerBrace(StandardSyntax, name="inner-brace"):
    """The missing `}` of an array's item is supplied, when it has only one possible place.

    Name: apply_edits
    Before: {"encoding": "utf-8", "edits": [{"oldText": "a", "newText": "b"]}
    After: {"encoding": "utf-8", "edits": [{"oldText": "a", "newText": "b"}]}
    """

    did = "Supplied the missing } of an array's item."
    advice = "Close each object with } before the next item or the ]."
    in_a_file = "a } is missing"


class SurplusBrace(StandardSyntax, name="surplus-brace"):
    r"""In an array that is sent as text, a second `}` after an item is dropped.

    Name: apply_edits
    Before: {"encoding": "utf-8", "edits": "[{\"oldText\": \"a\", \"newText\": \"b\"}}]"}
    After: {"encoding": "utf-8", "edits": [{"oldText": "a", "newText": "b"}]}
    """

    did = "Dropped a surplus } after an array's item."
    advice = "Close each object once."
    in_a_file = "a } is surplus"


class QuotedObject(StandardSyntax, name="quoted-object"):
    """Quotes round a whole strict object, with nothing escaped, are dropped.

    Before: "{"path": "a.md"}"
    After: {"path": "a.md"}
    """

    did = "Dropped the quotes round the object."
    advice = "Send the arguments as an object, not in quotes."


class OuterBraces(StandardSyntax, name="outer-braces"):
    """A tool's only parameter, written as a strict member without the braces, gets them. No other can be lost.

    Name: search
    Before: "query": "tide tables"
    After: {"query": "tide tables"}
    """

    did = "Supplied the braces round the only parameter."
    advice = "Put the arguments between { and }."


class StreamSnapshots(StandardSyntax, name="stream-snapshots"):
    """Of a stream's cumulative snapshots, the last is read. It must be whole, and every other must be its prefix.

    Before: {"pa{"path": "a.{"path": "a.md"}
    After: {"path": "a.md"}
    """

    did = "Read the last of several snapshots of the arguments."


class EscapedSpace(StandardSyntax, name="escaped-space"):
    r"""Outside a string, `\n`, `\r` and `\t` are white space.

    Before: {"path": "a.md",\n"limit": 5}
    After: {"path": "a.md", "limit": 5}
    """

    did = "Read escapes outside strings as white space."
    advice = r"Write \n only inside strings."


class KeywordArguments(StandardSyntax, name="keyword-arguments"):
    """Keyword arguments in closed parentheses are read, if the names are declared and the values are literals.

    Before: (path="a.md", limit=5)
    After: {"path": "a.md", "limit": 5}
    """

    moves = True
    did = "Read keyword arguments as an object."


class ArgumentsInList(StandardSyntax, name="arguments-in-list"):
    """An array of one object is that object, and `[]` is `{}` for a tool without parameters.

    Not if the object could as well be an item of one of the tool's arrays.

    Before: [{"path": "a.md"}]
    After: {"path": "a.md"}
    """

    moves = True
    did = "Took the arguments out of an array."
    advice = "Send the arguments as an object, not as an array."
    refusal = ("not-an-object", "it is an array")


class LoneString(StandardSyntax, name="lone-string"):
    """A JSON string is the value of a tool's only parameter, unless it looks like arguments in some other form.

    The same holds for a string in an `envelope`.

    Name: search
    Before: "tide tables"
    After: {"query": "tide tables"}
    """

    moves = True
    did = "Read a lone string as the only parameter."
    advice = "Send an object, with the parameter's name as its key."
    refusal = ("not-an-object", "it is a string")


class TrailingWords(SyntaxRule, name="trailing-words"):
    """Words after the object are dropped, if they name no absent property.

    The other postures refuse them, since they may narrow or withdraw the call.

    Before: {"path": "a.md"} I hope that helps.
    After: {"path": "a.md"}
    """

    posture = Posture.LENIENT
    did = "Ignored the words after the object."
    advice = "It was a guess that the words after the object change nothing. Send only the object."
    refusal = ("ambiguous-parse", "words follow the object and may change it, so put what they say into its parameters")


class FinalBrace(SyntaxRule, name="final-brace"):
    """The one missing final `}` is added after a string, array, object or literal.

    Only when `finishReason` says that the reply is complete.

    Finish reason: tool_calls
    Before: {"path": "a.md"
    After: {"path": "a.md"}
    """

    posture = Posture.LENIENT
    did = "Added the missing final }."
    advice = "It was a guess that only the final } was missing. Close the object."


class MixedEscapes(SyntaxRule, name="mixed-escapes"):
    r"""In a call that mixes invalid escapes with valid ones, the valid ones are read as escapes.

    Before: {"path": "a.md", "content": "\d+\n"}
    After: {"path": "a.md", "content": "\\d+\n"}
    """

    posture = Posture.LENIENT
    did = "Read the valid escapes as escapes, beside unescaped backslashes."
    advice = r"It was a guess which backslashes are escapes. Write each literal one as \\."
    in_a_file = None  # the backslash is reported by literal-backslash
