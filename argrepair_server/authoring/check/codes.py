"""The reference for the codes that are neither rules nor lints: those of a whole file, or of a whole call."""

from ...core.lint.reference import LintArticle
from ...core.reply.dialects import DIALECT_NAMES
from ...workspace.files.settings import BAD_SETTINGS
from ...workspace.files.source import Severity
from ...workspace.files.tool_file import BAD_FILE, BAD_TOOL
from .trials import BAD_CALL

_CODES: tuple[tuple[str, Severity, str, str], ...] = (
    (
        BAD_SETTINGS,
        "error",
        "`argrepair.json5` cannot be read, or holds a setting that is unknown or has a wrong value.",
        "None of the file counts until it is mended: a running server keeps its last good settings, and a command "
        "stops. `argrepair check` shows each mistake with its place.",
    ),
    (
        BAD_FILE,
        "error",
        "A tool file cannot be read, or is not JSON or JSON5.",
        "A running server keeps the file's last good tools. If it is no tool file, narrow `toolFiles` in the settings.",
    ),
    (
        BAD_TOOL,
        "error",
        "A tool in a tool file is rejected, so no call to it runs.",
        "The file's other tools still work. `argrepair check` gives the reason as a lint, with its place.",
    ),
    (
        BAD_CALL,
        "error",
        "A line of a calls file is not a call, or the tools that it is for cannot be had.",
        "Each line is one JSON object with the tool's `name` and its `arguments`. The other lines are still run.",
    ),
    (
        "unmet-expectation",
        "error",
        "A call in a calls file does not come out as its `expect` says.",
        "The status, the code or the arguments differ. If a tool or a setting was changed on purpose, change `expect`.",
    ),
    ("clean", "information", "The call is valid as it was sent, and runs unchanged.", ""),
    (
        "repaired",
        "information",
        "The call had exactly one reading, and runs as that.",
        "Each change is named by its rule, which has an entry of its own.",
    ),
    (
        "unrepairable",
        "information",
        "The call is refused, and the model is told what to mend.",
        "Each reason is named by its code, which has an entry of its own.",
    ),
    (
        "dialect",
        "information",
        "The model wrote the call as text, in its family's markup, and it was read from there.",
        f"The counters name the markup, as in `dialect:hermes`. There are {', '.join(DIALECT_NAMES)}.",
    ),
)


def articles() -> dict[str, LintArticle]:
    return {name: LintArticle(name, severity, summary, details, {}) for name, severity, summary, details in _CODES}
