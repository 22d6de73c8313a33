from collections.abc import Iterator

from ...schema.errors import ToolError
from ...schema.normalise import normalise
from ..base import Lint, show
from ..finding import Finding
from ..subject import Subject


class InvalidPattern(Lint, name="invalid-pattern", severity="error"):
    r"""A `pattern`, or a key of `patternProperties`, is no regular expression, so the tool is rejected.

    Spellings that only Python or a browser reads, such as `\Z` and `[\w-.]`, are accepted.

    Before: {"name": "open", "inputSchema": {"properties": {"path": {"pattern": "*.md"}}}}
    After: {"name": "open", "inputSchema": {"properties": {"path": {"pattern": "\\.md$"}}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    for part in subject.parts:
        if isinstance(pattern := part.keywords.get("pattern"), str) and (message := _fault(pattern)):
            yield InvalidPattern.at_value((*part.where, "pattern"), message)
        patterns = part.keywords.get("patternProperties")
        for pattern in patterns if isinstance(patterns, dict) else ():
            if message := _fault(pattern):
                yield InvalidPattern.at_key((*part.where, "patternProperties", pattern), message)


def _fault(pattern: str) -> str | None:
    try:
        normalise({"pattern": pattern})
    except ToolError:
        advice = "Close its brackets, and escape any special character that is meant literally."
        if pattern.startswith("*"):
            advice = "It looks like a glob: write .* for *."
        return f"{show(pattern)} is not a valid regular expression. {advice}"
    return None
