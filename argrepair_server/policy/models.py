"""The profile of a call, from its model, its own posture and the environment."""

import re
from collections.abc import Mapping

from .policy import Profile
from .posture import Posture

_MAX_REMEMBERED = 1024


def _glob(pattern: str) -> re.Pattern[str]:
    """Only * and ? are special, since model ids hold brackets and slashes."""
    first, *rest = (re.escape(part).replace(r"\?", ".") for part in pattern.split("*"))
    # Each part but the last is taken where it first fits, so that matching never backtracks.
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL)


class Models:
    def __init__(self, profiles: Mapping[str, Profile]) -> None:
        self._profiles = profiles
        globs = sorted((key for key in profiles if "*" in key or "?" in key), key=len, reverse=True)
        self._globs = [(_glob(key), profiles[key]) for key in globs]
        self._matched: dict[str | None, Profile] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Models) and self._profiles == other._profiles

    def profile(self, model: str | None, posture: Posture | None = None, *, disabled: bool = False) -> Profile:
        """The environment's switch wins over the call's posture, and that over the model's."""
        profile = self._matched.get(model)
        if profile is None:
            profile = self._match(model)
            if len(self._matched) >= _MAX_REMEMBERED:
                self._matched.clear()
            if len(model or "") <= 256:
                self._matched[model] = profile
        posture = Posture.OFF if disabled else posture
        return profile if posture is None else profile._replace(posture=posture)

    def _match(self, model: str | None) -> Profile:
        if not model:
            return self._profiles.get("*", Profile())
        matching = (profile for glob, profile in self._globs if glob.fullmatch(model))
        return self._profiles.get(model) or next(matching, Profile())
