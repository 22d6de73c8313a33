"""The tokens that a reply says it used, and what the agent is told of a reply that took several tries."""

from typing import NamedTuple

from ..syntax.values import Json, value_at
from .turn import Field, GatewayTurn


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0


def tokens_of(reply: dict[str, Json], api: type[GatewayTurn]) -> Tokens:
    whole = Field(reply, "reply")
    return Tokens(sum(map(whole.count, api.input_keys)), sum(map(whole.count, api.usage_keys)))


def join_usage(earlier: list[tuple[dict[str, Json], float]], reply: dict[str, Json], api: type[GatewayTurn]) -> None:
    """Give `reply` the first try's input, and add to its output the share of each `earlier` try that the agent gets.

    Agents take these counts for the size of their context, and compact it when that nears the window.
    """
    last = tokens_of(reply, api)
    first = next((other for other, _ in earlier if tokens_of(other, api).input), reply)
    for path in (*api.input_keys, *api.input_detail_keys):
        _put(reply, path, value_at(first, tuple(path.split("."))))
    more = sum(int(tokens_of(other, api).output * share) for other, share in earlier)
    _add(reply, api.usage_keys[0], more)
    _add(reply, api.total_key, tokens_of(reply, api).input - last.input + more)
    # OpenRouter's price is no size, and all of it was paid.
    prices = [value_at(other, ("usage", "cost")) for other, _ in earlier]
    _add(reply, "usage.cost", sum(price for price in prices if type(price) in (int, float)))


def _add(reply: dict[str, Json], path: str, amount: float) -> None:
    if type(count := value_at(reply, tuple(path.split(".")))) in (int, float):
        _put(reply, path, count + amount)


def _put(reply: dict[str, Json], path: str, value: Json) -> None:
    """Set the value at a path with dots, if its object is there. None takes it away."""
    *outer, key = path.split(".")
    if isinstance(holder := value_at(reply, tuple(outer)), dict):
        if value is not None:
            holder[key] = value
        elif holder.get(key) is not None:
            del holder[key]
