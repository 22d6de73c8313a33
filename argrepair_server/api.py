"""The in-process API: the server's cascade, with no server."""

from functools import partial
from typing import Literal

from msgspec.structs import replace

from .cascade.result import Call, Problem, Repair, Result
from .cascade.run import repair
from .policy.models import Models
from .policy.posture import read_posture
from .schema.errors import ToolError
from .syntax.values import to_python
from .workspace.environment import is_disabled
from .workspace.registry import Registry

__all__ = ["Problem", "Repair", "Repairer", "Result", "ToolError"]


class Repairer:
    """Compiles `tools` once, and repairs calls to them. It reads and writes no file, and threads may share it.

    `tools` is one definition, a list of them or an object with `tools`, in any provider's format. Raises
    ToolError, naming each tool that cannot be used and why.
    """

    def __init__(self, tools: object) -> None:
        self._profile = partial(Models({}).profile, None, disabled=is_disabled())
        self._usual = self._profile(None)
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
        profile = self._usual if posture is None else self._profile(read_posture(posture))
        outcome = repair(Call(name, arguments, finish_reason, profile), self._registry.toolbox)
        if outcome.bug:
            raise outcome.bug
        result = outcome.result
        if result.arguments and (plain := to_python(result.arguments)) is not result.arguments:
            return replace(result, arguments=plain)
        return result
