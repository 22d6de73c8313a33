"""What the words in a name, or in a model's remark, say."""

import functools

from .names import fold, split_words, stems
from .patterns import regex

NEGATIONS = stems("no not non nor never dont without except exclude unless skip disable ignore omit deny block hide")
UNITS = stems(
    "ms msec millis milliseconds s sec secs seconds min mins minutes hours days weeks months years bytes kb mb gb "
    "cents dollars usd eur px pct percent km m cm mm miles kg g"
)
FILLERS = stems("is a an the use do be should enable flag mode option value only as in of to")
"""Words that leave a name's meaning as it is."""
SMALL_WORDS = stems("a an and as at be by do for from i in is it me my now of on or so the this to up will with")
"""Too common in a sentence to name a property there."""

_NO_EFFECT = frozenset(
    map(
        stems,
        (
            *("dry", "preview", "simulate", "simulation", "validate", "validation", "verify", "check", "test", "plan"),
            *("what if", "whatif", "noop", "no op", "pretend", "mock", "fake", "sandbox", "draft", "read", "readonly"),
            *("test run", "trial run", "preview changes", "validateonly", "checkonly", "estimate", "rehearse"),
        ),
    )
)
_EFFECTS = stems("apply commit confirm execute run save send write publish persist live overwrite delete act")
_COMMAND_WORDS = stems(
    "command cmd cmdline script shell bash sh zsh powershell terminal exec args argv pattern regex regexp glob "
    "expression expr sql grep sed awk jq xpath"
)
_ABOUT_A_COMMAND = regex(r"(?i)\b(?:shell|bash|command line|regex|regular expression|glob|sql)\b")
_PROSE_WORDS = stems("description explanation reason justification message title note summary comment")
_PATH = regex(
    r"(?:\A| )(?:(?:file|dir|folder) ?names?|(?:file|dir)?paths?|pathnames?|files?|(?:work|out|sub)?dirs?"
    r"|director(?:y|ies)|folders?|cwd)(?: \d+)?\Z"
)
_MAY_BE_A_PATH = regex(r"(?:\A| )(?:source|src|destination|dest|dst|target|location|from|to|input|output|root)s?\Z")


@functools.lru_cache(maxsize=1024)
def names_a_path(key: str) -> bool | None:
    """Whether a short key is named like a path. None if the name alone does not say."""
    words = " ".join(split_words(key))
    return True if _PATH.search(words) else None if _MAY_BE_A_PATH.search(words) else False


def asks_for_no_effect(name: str, *, is_on: bool = True) -> bool:
    """For a flag such as `dry_run` that is on, or `execute` that is off."""
    words = stems(name) - FILLERS
    if words in _NO_EFFECT:
        return is_on
    is_on ^= bool(words & NEGATIONS)
    words -= NEGATIONS
    if words in _NO_EFFECT or "dryrun" in fold(name):
        return is_on
    return not is_on and bool(words) and words - stems("changes") <= _EFFECTS


def holds_a_command(key: str, tool: str, description: str = "") -> bool:
    """Whether the value under `key` is for a shell or a pattern matcher, where a backslash has a meaning."""
    words = stems(key)
    if words & _PROSE_WORDS:
        return False
    return bool((words | stems(tool)) & _COMMAND_WORDS or _ABOUT_A_COMMAND.search(description[:400]))
