"""One fault of one tool, over all the models that had it. Its words are plain text, which a renderer must escape."""

from dataclasses import dataclass

from ...core.cascade.order import CODES
from ...core.policy.entry import label
from ...core.schema.references import escape, unescape
from ...core.syntax.values import Json
from ...core.syntax.words import counted
from ...telemetry.counter_key import OTHER, Fate
from ...telemetry.relevance import AGAINST_THE_SCHEMA

NO_MODEL = "(no model)"
_MAX_MODELS = 4


def of_which(worked: int, failed: int) -> str:
    """Says how passed calls fared, or nothing if that is not known."""
    parts = [f"{count:,} {fate}" for count, fate in ((worked, "worked"), (failed, "failed")) if count]
    return f"of which {' and '.join(parts)}" if parts else ""


@dataclass
class Fault:
    tool: str
    server: str
    path: str
    is_key: bool
    fate: Fate
    code: str
    keyword: str
    models: dict[str, int]
    """The commonest first."""
    observed: int
    alone: int
    """The refusals that had no other cause."""
    seen: int
    meant: str
    alias: str
    """For a key, the property that it can safely be an alias of. For a missing property, that key."""
    may_open: bool
    is_mended: bool = False
    """The settings now have what was advised for it."""
    displaces: str = ""
    """For a key, the required property that was missing whenever it was sent."""
    worked: int = 0
    failed: int = 0
    """How the calls that were passed on fared, where that was seen."""
    what: str = ""
    advice: str = ""
    setting: str = ""
    """What the advice adds to the settings, if it is a setting."""

    @property
    def label(self) -> str:
        return label(self.tool, self.server)

    @property
    def count(self) -> int:
        return sum(self.models.values())

    @property
    def name(self) -> str:
        return unescape(self.path.rpartition("/")[2])

    @property
    def place(self) -> str:
        """Such as `edits[].oldText`. `[]` is any item or map key, and `*` a key that was not kept."""
        steps = ["[]" if step == OTHER else f".{unescape(step)}" for step in self.path.split("/")[1:]]
        if self.is_key and self.name == OTHER:
            steps[-1] = f".{OTHER}"
        return "".join(steps).removeprefix(".") or "The call"

    @property
    def tally(self) -> str:
        done = "asked about" if self.fate == "asked" else self.fate
        acted = f"{self.count - self.observed:,} {done}" if self.count > self.observed else ""
        verb = "passed" if self.fate == "passed" else f"would be {done}"
        observed = f"{self.observed:,} {verb} (observed)" if self.observed else ""
        return ", ".join(filter(None, (acted, observed, of_which(self.worked, self.failed))))

    @property
    def is_too_strict(self) -> bool:
        """Whether the tool has taken what its schema forbids."""
        return bool(self.worked) and self.code in AGAINST_THE_SCHEMA

    @property
    def is_warning(self) -> bool:
        """Whether the schema allows what was sent."""
        return self.code in CODES and CODES[self.code].is_warning

    @property
    def senders(self) -> str:
        """Such as `small (3), big (1)`. It is empty if no call named its model."""
        if not any(self.models):
            return ""
        if len(self.models) == 1:
            return next(iter(self.models))
        names = [f"{model or NO_MODEL} ({count:,})" for model, count in self.models.items()]
        rest = [f"and {counted(len(names) - _MAX_MODELS, 'other')}"] if len(names) > _MAX_MODELS else []
        return ", ".join(names[:_MAX_MODELS] + rest)

    @property
    def paths(self) -> list[str]:
        """Gives its own path and, for a key, that of each property which it may stand for."""
        names = (self.alias, self.displaces, *self.meant.split(" or ")) if self.is_key else ()
        return [self.path, *(f"{self.path.rpartition('/')[0]}/{escape(name)}" for name in names if name)]

    def concerns(self, path: str) -> bool:
        """Whether it is this property's own, or is a key that stands for it."""
        return path in self.paths

    def to_json(self) -> dict[str, Json]:
        return {
            "tool": self.tool,
            "server": self.server or None,
            "path": self.path,
            "undeclared": self.is_key,
            "fate": self.fate,
            "code": self.code,
            "keyword": self.keyword,
            "meant": self.meant,
            "count": self.count,
            "observed": self.observed,
            "alone": self.alone,
            **({"worked": self.worked, "failed": self.failed} if self.worked or self.failed else {}),
            "models": [{"model": model or None, "count": count} for model, count in self.models.items()],
            "alias": self.alias if self.is_key else "",
            "message": f"{self.place} {self.what}.",
            "advice": self.advice,
        }

    def __str__(self) -> str:
        senders = f", from {self.senders}" if self.senders else ""
        return f"{self.place} {self.what}: {self.tally}{senders}. {self.advice}"
