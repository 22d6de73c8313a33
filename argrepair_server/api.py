"""The in-process API: the server's cascade, with no server."""

from collections.abc import Collection
from typing import Any, Literal, NoReturn

from msgspec import Struct
from msgspec.structs import asdict, replace

from .core.cascade.base.result import Problem, Repair, Result
from .core.policy.posture import read_posture
from .core.schema.errors import ToolError
from .core.syntax.values import Json, to_python
from .service.service import ReplyRequest, Request, Service
from .system.environment import is_disabled
from .system.forks import load_before_forks
from .workspace.files.settings import Settings
from .workspace.registry import Registry

__all__ = ["Problem", "Repair", "Repairer", "ReplyCall", "ReplyResult", "Result", "ToolError"]

_NO_SETTINGS = Settings()

load_before_forks()


_PostureName = Literal["off", "minimal", "standard", "lenient"]


class ReplyCall(Result, frozen=True, kw_only=True):
    """One call of a reply."""

    id: str | None
    dialect: str | None = None
    """For a call that was written as text."""
    untouched: bool = False
    """Whether repairs are off for it, so that the reply has it as it was written."""

    def to_dict(self) -> dict[str, Any]:
        marks = {"dialect": self.dialect, "untouched": self.untouched}
        return {**Result.to_dict(self), "id": self.id, **{name: mark for name, mark in marks.items() if mark}}


class ReplyResult(Struct, frozen=True):
    calls: tuple[ReplyCall, ...]
    content: str
    """The prose, less the calls."""
    reply: dict[str, Any]
    """The reply as JSON in its own shape, fit to append to the history."""

    def to_dict(self) -> dict[str, Any]:
        """The form that `repair/reply` answers with."""
        return {"calls": [call.to_dict() for call in self.calls], "content": self.content, "reply": self.reply}


def _as_json(value: object) -> Json:
    """A copy, with each SDK object in its JSON form."""
    if isinstance(value, dict):
        return {key: item if type(item) is str else _as_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_as_json(item) for item in value]
    dump = getattr(value, "model_dump", None)
    return dump(mode="json", exclude_none=True) if dump else value


def _with_plain_numbers(result: Result) -> Result:
    if result.arguments and (plain := to_python(result.arguments)) is not result.arguments:
        return replace(result, arguments=plain)
    return result


def _raise(bug: Exception) -> NoReturn:
    raise bug


class Repairer:
    """Compiles `tools` once, and repairs calls to them. It reads and writes no file, and threads may share it.

    `tools` is one definition, a list of them or an object with `tools`, in any provider's format. Raises
    ToolError, naming each tool that cannot be used and why.
    """

    def __init__(self, tools: object) -> None:
        self._service = Service(lambda: _NO_SETTINGS, disabled=is_disabled(), on_bug=_raise)
        self._registry = Registry()
        if rejected := self._registry.register(tools).rejected:
            raise ToolError("; ".join(f"{tool.name}: {tool.message}" for tool in rejected))

    def repair(
        self,
        name: str,
        arguments: object = None,
        *,
        finish_reason: str | None = None,
        posture: _PostureName | None = None,
        confirmed: bool = False,
    ) -> Result:
        """`arguments` is the model's text, or the object that an SDK made of it, and is never changed."""
        if not isinstance(name, str):
            raise TypeError(f"name must be a string, not {type(name).__name__}")
        if not (finish_reason is None or isinstance(finish_reason, str)):
            raise TypeError(f"finish_reason must be a string, not {type(finish_reason).__name__}")
        chosen = None if posture is None else read_posture(posture)
        request = Request(name, arguments, finish_reason, None, chosen, confirmed=confirmed)
        return _with_plain_numbers(self._service.repair(request, self._registry.toolbox).result)

    def reply(
        self,
        reply: object,
        *,
        messages: object = None,
        tool_choice: object = None,
        max_tokens: int | None = None,
        response_format: object = None,
        posture: _PostureName | None = None,
        dialects: Collection[str] | None = None,
        confirmed: bool = False,
    ) -> ReplyResult:
        """`reply` is a provider's response, as JSON or as its SDK's object, or the neutral shape, and is never changed.

        Raises ValueError, naming the field, if it is malformed or past a limit.
        """
        try:
            given = _as_json(reply), _as_json(messages), _as_json(tool_choice)
            # The SDKs take a class for a format.
            output_format = isinstance(response_format, type) or _as_json(response_format)
        except RecursionError:
            raise ValueError("reply or messages is past the limit on nesting") from None
        request = ReplyRequest(
            *given,
            posture=None if posture is None else read_posture(posture),
            confirmed=confirmed,
            max_tokens=max_tokens,
            response_format=output_format,
            dialects=dialects,
        )
        repaired = self._service.reply(request, self._registry.toolbox)
        calls = tuple(
            ReplyCall(
                **asdict(_with_plain_numbers(call.outcome.result)),
                id=call.id,
                dialect=call.dialect,
                untouched=call.is_untouched,
            )
            for call in repaired.calls
        )
        return ReplyResult(calls, repaired.content, to_python(repaired.reply) if calls else repaired.reply)
