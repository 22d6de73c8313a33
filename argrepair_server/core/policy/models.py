"""The profile of a call, from its model, its own posture and the environment."""

import functools
import re
from collections.abc import Mapping

from .policy import Profile
from .posture import Posture


def glob(pattern: str) -> re.Pattern[str]:
    """Only * and ? are special, since model ids hold brackets and slashes."""
    first, *rest = (re.escape(part).replace(r"\?", ".") for part in pattern.split("*"))
    # Each part but the last is taken where it first fits, so that matching never backtracks.
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL)


class Models:
    def __init__(self, profiles: Mapping[str, Profile]) -> None:
        self._profiles = profiles
        globs = sorted((key for key in profiles if "*" in key or "?" in key), key=len, reverse=True)
        self._globs = [(glob(key), profiles[key]) for key in globs]
        self._remembered = functools.lru_cache(1024)(self._match)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Models) and self._profiles == other._profiles

    def profile(self, model: str | None, posture: Posture | None = None, *, disabled: bool = False) -> Profile:
        """The environment's switch wins over the call's posture, and that over the model's."""
        profile = self._remembered(model) if len(model or "") <= 256 else self._match(model)
        posture = Posture.OFF if disabled else posture
        return profile if posture is None else profile._replace(posture=posture, is_posture_fixed=True)

    def _match(self, model: str | None) -> Profile:
        if not model:
            return self._profiles.get("*", Profile())
        matching = (profile for pattern, profile in self._globs if pattern.fullmatch(model))
        return self._profiles.get(model) or next(matching, Profile())
