"""How much of a value there is to check: a unit for each value in it, and one for every 16 characters."""

from decimal import Decimal

from ...syntax.values import Json

CHARACTERS = 16
MAX_SIZE = 50_000
_EXACT_IN_A_FLOAT = 1 << 53


def size_of(value: Json, most: float = MAX_SIZE, long_number: int = MAX_SIZE) -> int:
    """Counting stops past `most`. A long number is past it alone: jsonschema-rs is very slow to compare those."""
    if type(value) is str:
        return 1 + len(value) // CHARACTERS
    characters, found = 0, [value]
    for item in found:  # grows as it is read
        kind = type(item)
        if kind is str:
            characters += len(item)
        elif kind is dict or kind is list:
            if len(found) + len(item) > most:
                return len(found) + len(item)
            if kind is dict:
                characters += len("".join(item))
                item = item.values()
            found += item
        elif (kind is int and abs(item) > _EXACT_IN_A_FLOAT) or kind is Decimal:
            characters += long_number * CHARACTERS
    return len(found) + characters // CHARACTERS


def full_size(value: Json) -> int:
    return size_of(value, most=float("inf"), long_number=4)
