"""What the server answers, as frozen values. Fields that a later server adds are ignored."""

from dataclasses import dataclass
from typing import Any, Literal

Posture = Literal["off", "minimal", "standard", "lenient"]
Handling = Literal["block", "pass", "ask"]
"""What a program with its own validator may do with a refused call: stop it, hand it on, or ask the model."""


@dataclass(frozen=True)
class Repair:
    rule: str
    path: str
    message: str


@dataclass(frozen=True)
class Problem:
    code: str
    path: str
    message: str
    handling: Handling = "block"


@dataclass(frozen=True, kw_only=True)
class Result:
    """What came of checking a call: the `arguments` to validate, approve and run, or the `error` for the model."""

    status: Literal["clean", "repaired", "unrepairable"]
    name: str
    arguments: dict[str, Any] | None
    repairs: tuple[Repair, ...]
    problems: tuple[Problem, ...]
    hints: tuple[str, ...]
    error: str | None
    handling: Handling | None = None
    """Set if the call is refused."""


@dataclass(frozen=True, kw_only=True)
class ReplyCall(Result):
    """The result for one call of a reply."""

    id: str | None
    dialect: str | None = None
    """Set if the model wrote the call as text."""
    untouched: bool = False
    """If true, the result is only a report: the call must go on as the model wrote it."""
    failure_note: str | None = None
    """Set if a host passes the call on. It is to follow the tool's error, should there be one."""


@dataclass(frozen=True)
class ReplyResult:
    calls: tuple[ReplyCall, ...]
    content: str | None
    """The prose, less the calls that were written in it."""
    reply: dict[str, Any]
    """The reply as JSON in its own shape, repaired and fit for the history."""


@dataclass(frozen=True)
class Refusal:
    """A refusal of any client's call, without its values."""

    tool: str
    model: str | None
    problems: tuple[Problem, ...]


def _problems(items: list[dict[str, Any]]) -> tuple[Problem, ...]:
    return tuple(Problem(item["code"], item["path"], item["message"], item["handling"]) for item in items)


def read_result(answer: dict[str, Any]) -> Result:
    return Result(
        status=answer["status"],
        name=answer["name"],
        arguments=answer.get("arguments"),
        repairs=tuple(Repair(item["rule"], item["path"], item["message"]) for item in answer["repairs"]),
        problems=_problems(answer["problems"]),
        hints=tuple(answer["hints"]),
        error=answer.get("error"),
        handling=answer.get("handling"),
    )


def read_reply(answer: dict[str, Any]) -> ReplyResult:
    calls = tuple(
        ReplyCall(
            **vars(read_result(call)),
            id=call["id"],
            dialect=call.get("dialect"),
            untouched=bool(call.get("untouched")),
            failure_note=call.get("failureNote"),
        )
        for call in answer["calls"]
    )
    return ReplyResult(calls, answer.get("content"), answer["reply"])


def read_refusal(params: dict[str, Any]) -> Refusal:
    return Refusal(params["tool"], params["model"], _problems(params["problems"]))


def with_hints(text: str, hints: tuple[str, ...]) -> str:
    """Add to a tool's result what the model should do differently next time."""
    return f"{text}\n\nNote on your call: {' '.join(hints)}".lstrip("\n") if hints else text
