"""The in-process API: the server's cascade, with no server."""

from typing import Literal, NoReturn

from msgspec.structs import replace

from .cascade.core.result import Problem, Repair, Result
from .host.environment import is_disabled
from .policy.posture import read_posture
from .schema.errors import ToolError
from .syntax.values import to_python
from .workspace.files.settings import Settings
from .workspace.registry import Registry
from .workspace.service import Request, Service

__all__ = ["Problem", "Repair", "Repairer", "Result", "ToolError"]

_NO_SETTINGS = Settings()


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
        posture: Literal["off", "minimal", "standard", "lenient"] | None = None,
    ) -> Result:
        """`arguments` is the model's text, or the object that an SDK made of it, and is never changed."""
        if not isinstance(name, str):
            raise TypeError(f"name must be a string, not {type(name).__name__}")
        if not (finish_reason is None or isinstance(finish_reason, str)):
            raise TypeError(f"finish_reason must be a string, not {type(finish_reason).__name__}")
        request = Request(name, arguments, finish_reason, None, None if posture is None else read_posture(posture))
        result = self._service.repair(request, self._registry.toolbox).result
        if result.arguments and (plain := to_python(result.arguments)) is not result.arguments:
            return replace(result, arguments=plain)
        return result
