from enum import IntEnum


class Posture(IntEnum):
    """How much the cascade may do. Each posture runs every rule of those below it."""

    OFF = 0
    MINIMAL = 1
    STANDARD = 2
    LENIENT = 3

    def __str__(self) -> str:
        return self.name.lower()


POSTURES = {str(posture): posture for posture in Posture}


def read_posture(name: object) -> Posture:
    if not isinstance(name, str) or name not in POSTURES:
        raise ValueError(f"posture must be one of {', '.join(POSTURES)}")
    return POSTURES[name]
