"""Small helpers for messages."""


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """A model's text must not drive a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
