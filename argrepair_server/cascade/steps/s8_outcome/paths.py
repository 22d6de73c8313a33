"""Paths whose backslashes were read as escapes."""

import functools

from ....policy.posture import Posture
from ....syntax.names import split_words
from ....syntax.patterns import regex
from ....syntax.values import Json
from ...core.effects import Effects
from ...core.rule import SUSPECT_MEMBER, Code
from ...core.site import Site
from ..s1_parse.codes import AmbiguousParse

_CONTROL = regex(r"[\x00-\x1f]")
_PATH = regex(
    r"(?:\A| )(?:(?:file|dir|folder) ?names?|(?:file|dir)?paths?|pathnames?|files?|(?:work|out|sub)?dirs?"
    r"|director(?:y|ies)|folders?|cwd)(?: \d+)?\Z"
)
_MAY_BE_A_PATH = regex(r"(?:\A| )(?:source|src|destination|dest|dst|target|location|from|to|input|output|root)s?\Z")
_ABOUT_A_PATH = regex(r"(?i)\b(?:path|file ?name|directory|folder)\b")
_ABOUT_FILES = regex(r"(?i)file|dir|folder|path")
_BROKEN_PATH = regex(r"\A(?:[A-Za-z]:|\.\.?)[\x00-\x1f\\]|\A[^ ]{0,255}\.\w{1,5}\Z")


class PathControl(Code, name="path-control"):
    r"""A path holds a control character, as `"C:\temp\new"` does in strict JSON. Its code is `ambiguous-parse`.

    A path is a property named like one, such as `path`, `output_file` or `cwd`. Under a name such as `source`
    or `target`, the description or the value must say so too. `minimal` does not check this, and `disable` can
    turn it off.

    Before: {"path": "C:\temp\new.txt"}
    """

    summary = "The path {place} holds a control character."
    posture = Posture.STANDARD
    may_be_disabled = True
    when = SUSPECT_MEMBER
    is_doubt = True
    handling = "ask"
    reported_as = AmbiguousParse

    @staticmethod
    def suspects(key: str, value: Json) -> bool:
        return len(key) <= 64 and _is_path(key) is not False and _broken(value) is not None

    @classmethod
    def check(cls, site: Site) -> Effects:
        for key in site.node.properties:
            value = site.value.get(key)
            if type(value) in (str, list) and cls.suspects(key, value) and (_is_path(key) or _is_said(site, key)):
                place = site.at(key)
                message = f"{place.label} is a path, but holds a tab, a line break or another control character."
                yield site.problem(AmbiguousParse, place, message, r"Write each backslash in a path as \\, or use /.")


@functools.lru_cache(maxsize=1024)
def _is_path(key: str) -> bool | None:
    """None if the name alone does not say."""
    words = " ".join(split_words(key))
    return True if _PATH.search(words) else None if _MAY_BE_A_PATH.search(words) else False


def _broken(value: Json) -> str | None:
    if type(value) is str:
        return value if not value.isprintable() and _CONTROL.search(value) else None
    return next((item for item in value if type(item) is str and _CONTROL.search(item)), None)


def _is_said(site: Site, key: str) -> bool:
    text, node = _broken(site.value[key]) or "", site.node.child(key)
    about = f"{node.keyword('format', '')} {node.keyword('description', '')}"[:400]
    is_one_word = " " not in text and len(text) < 256
    return bool(
        _BROKEN_PATH.match(text)
        or (is_one_word and (_ABOUT_A_PATH.search(about) or _ABOUT_FILES.search(site.run.tool.name)))
    )
