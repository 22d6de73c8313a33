"""The codes of step 1. The reader, in `syntax`, raises a ReadError under the code's name."""

from typing import ClassVar

from ....syntax.errors import ReadError
from ...base.effects import Problem
from ...base.place import ROOT
from ...base.rule import Code, require

READ_CODES: dict[str, "type[ReadCode]"] = {}


class ReadCode(Code):
    advice: ClassVar[str]

    def __init_subclass__(cls, name: str) -> None:
        require(cls, "advice")
        super().__init_subclass__(name)
        READ_CODES[name] = cls


class Truncated(ReadCode, name="truncated"):
    """The text ends before its object does, even by one brace and whatever the stop reason.

    Also when the stop reason voids the reply or is a token limit, since servers close what they cut. After any other
    reason that is not known to mean complete, only whole strict JSON text or closed markup runs. A caller who knows
    that the call is whole sends `finishReason: "stop"`.

    Before: {"path": "a.md", "content": "hel
    """

    summary = "The call was cut off."
    is_doubt = False
    handling = "block"
    advice = "If you meant to make the call, send it again whole. If it is long, split the work into smaller calls."


class AmbiguousParse(ReadCode, name="ambiguous-parse"):
    r"""The text has more than one reading.

    It holds two different objects, one key with two values, quotes that may or may not end a string,
    backslashes that may or may not be escapes, or a comment or text round the object that may mean something.

    Where a value holds a special token or a path holds a control character, the model is only asked. `confirmed`,
    posture `minimal`, or disabling `special-token` or `path-control` lets that through.

    `minimal` also takes any comment, `\_`, and `\b`, `\f` and a Windows path as JSON5 does. `lenient` drops words
    after the object that name no absent property. No setting repairs a lead-in that may mean something, a lost start,
    an undeclared bare key among quoted ones, `\'` in a command or a broken `\u`. In a host, `off` passes these on.

    Before: {"path": "a.md"}, "dryRun": true}
    """

    summary = "The text of {place} has more than one reading."
    is_doubt = True
    handling = "block"
    advice = (
        r"Send one strict JSON object and nothing else. In strings, write \" for each quote and \\ for each backslash."
    )


class NotAnObject(ReadCode, name="not-an-object"):
    """The arguments are an array, a string, a number or a boolean.

    Before: ["a.md"]
    """

    summary = "The arguments are not an object."
    is_doubt = False
    handling = "pass"
    advice = "Send one JSON object, with the parameters as its keys."


class TooLarge(ReadCode, name="too-large"):
    r"""The call is past a limit, which the message names.

    At the time limit even a valid call is refused, also if the slow part is under `not`, `if` or `oneOf`. On a long
    string, the refusal can come a second late for each megabyte.

    It can be reached by lookaheads without `^`, such as `(?=.*\d)(?=.*[A-Z])`, on a line of some 20,000 characters that
    does not match; a back-reference to an ambiguous group, such as `^(a|aa)+\1$`, on a few dozen; a union of thousands
    of branches, on thousands of items; and ten definitions that all include each other, on any value.
    """

    summary = "The call is past one of the limits."
    is_doubt = False
    handling = "block"
    advice = "Send a smaller call."


class Unparseable(ReadCode, name="unparseable"):
    """The text cannot be read.

    It holds `NaN`, an infinity, an expression, a placeholder, a comment with an ellipsis (the model left
    something out), or syntax that this posture does not repair.

    Before: {"path": "a.md", "limit": 45*60}
    """

    summary = "The text of {place} is not JSON."
    is_doubt = False
    handling = "block"
    advice = "Send one strict JSON object, with every value written out in full and strings in double quotes."


def problem_for(error: ReadError, text: str) -> Problem:
    """For the arguments as a whole."""
    code = READ_CODES[error.code]
    return Problem(code, ROOT, explain(error, "The arguments", text), code.advice)


def explain(error: ReadError, subject: str, text: str) -> str:
    """A sentence about `subject`, which quotes `text` round the error."""
    verb = "were" if subject == "The arguments" else "was"
    if error.code == Truncated.name:
        return f"{subject} {verb} cut off: {_of_text(error.reason)}."
    near = ""
    if error.offset is not None and text:
        excerpt = text[max(error.offset - 30, 0) : error.offset + 30]
        near = f", near «{' '.join(excerpt.split())}»"
    return f"{subject} cannot be read: {_of_text(error.reason)}{near}."


def _of_text(reason: str) -> str:
    subject, _, rest = reason.partition(" ")
    return f"the text {rest}" if subject == "it" else f"the text's {rest}" if subject == "its" else reason
