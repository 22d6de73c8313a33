"""Which posture a call runs in."""

import os

from ..policy.policy import Profile
from ..policy.posture import Posture

_PROFILES = {posture: Profile(posture) for posture in Posture}


def disabled_by_environment() -> bool:
    return os.environ.get("ARGREPAIR_DISABLE", "").strip().lower() in ("1", "true", "yes")


def profile_for(posture: Posture | None, *, disabled: bool | None = None) -> Profile:
    """The environment wins over the call's `posture`, and that over the default."""
    if disabled_by_environment() if disabled is None else disabled:
        return _PROFILES[Posture.OFF]
    return _PROFILES[Posture.STANDARD if posture is None else posture]
