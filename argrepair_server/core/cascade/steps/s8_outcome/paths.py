"""Paths whose backslashes were read as escapes."""

from ....policy.posture import Posture
from ....syntax.patterns import regex
from ....syntax.values import Json
from ....syntax.vocabulary import names_a_path
from ...base.effects import Effects
from ...base.rule import SUSPECT_MEMBER, Code
from ...base.site import Site
from ..s1_parse.codes import AmbiguousParse

_CONTROL = regex(r"[\x00-\x1f]")
_ABOUT_A_PATH = regex(r"(?i)\b(?:path|file ?name|directory|folder)\b")
_ABOUT_FILES = regex(r"(?i)file|dir|folder|path")
_BROKEN_PATH = regex(r"\A(?:[A-Za-z]:|\.\.?)[\x00-\x1f\\]|\A[^ ]{0,255}\.\w{1,5}\Z")


class PathControl(Code, name="path-control"):
    r"""A path holds a control character, as `"C:\temp\new"` does in strict JSON. The model is asked.

    A path is a property named like one, such as `path`, `output_file` or `cwd`. Under a name such as `source`
    or `target`, the description or the value must say so too. The code is `ambiguous-parse`. `minimal` does not
    check this, and `disable` can turn it off.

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
        return len(key) <= 64 and names_a_path(key) is not False and _broken(value) is not None

    @classmethod
    def check(cls, site: Site) -> Effects:
        for key in () if site.run.call.confirmed else site.node.properties:
            value = site.value.get(key)
            if type(value) in (str, list) and cls.suspects(key, value) and (names_a_path(key) or _is_said(site, key)):
                place = site.at(key)
                message = (
                    f"{place.label} is named like a path, but holds a tab, a line break or another control character."
                )
                hint = r"In a path, write each backslash as \\, or use /."
                yield site.problem(AmbiguousParse, place, message, hint, handling="ask")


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
