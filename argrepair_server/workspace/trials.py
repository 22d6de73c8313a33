"""Running the calls of a calls file against the workspace. Nothing is counted or reported."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path

from ..cascade.result import Call, Outcome, Result
from ..cascade.run import repair
from ..cascade.toolbox import Toolbox
from ..policy.posture import Posture
from ..syntax.document import is_blank
from ..syntax.outline import Span
from ..syntax.values import Json, dumps, same, to_python
from .calls import LoggedCall, read_call
from .log import log_bug
from .marks import Mark
from .registry import Registry
from .settings import Settings

BAD_CALL = "bad-call"
_LINE = re.compile(r"[^\r\n]++")


@functools.lru_cache(maxsize=256)
def _inline(definition: str, settings: Settings) -> Toolbox:
    registry = Registry()
    registry.follow(settings.tools)
    if rejected := registry.register(json.loads(definition)).rejected:
        raise ValueError(f"its tool cannot be used: {rejected[0].message}")
    return registry.toolbox


def try_call(
    call: LoggedCall, toolbox: Toolbox, settings: Settings, posture: Posture | None = None, *, disabled: bool = False
) -> Outcome:
    """`posture` is for a call that names none. Raises ValueError if the call's own tool cannot be used."""
    profile = settings.models.profile(call.model, posture if call.posture is None else call.posture, disabled=disabled)
    tools = toolbox if call.tool is None else _inline(dumps(call.tool), settings)
    outcome = repair(Call(call.name, call.arguments, call.finish_reason, profile), tools)
    if outcome.bug:
        log_bug(outcome.bug)
    return outcome


def unmet(expect: dict[str, Json], result: Result) -> str | None:
    code = result.problems[0].code if result.problems else None
    if expect["status"] != result.status:
        return f"expected {expect['status']}, but the call is {result.status}" + (f" ({code})" if code else "")
    if expect.get("code") not in (None, code):
        return f"expected the code {expect['code']}, but it is {code}"
    wanted, got = to_python(expect.get("arguments")), to_python(result.arguments)
    if "arguments" not in expect or same(wanted, got):
        return None
    keys = (
        [key for key in {**wanted, **got} if not same(wanted.get(key, ()), got.get(key, ()))]
        if got and isinstance(wanted, dict)
        else []
    )
    return "the arguments are not those expected" + (f", at {', '.join(keys[:5])}" if keys else "")


def _summary(result: Result) -> str:
    steps = [(item.rule, item.path) for item in result.repairs] + [(item.code, item.path) for item in result.problems]
    listed = ", ".join(f"{name} at {path}" if path else name for name, path in list(dict.fromkeys(steps))[:8])
    return f"{result.status}: {listed}" if listed else result.status


@functools.lru_cache(maxsize=4096)
def _verdicts(line: str, toolbox: Toolbox, settings: Settings) -> tuple[tuple[str, bool, str], ...]:
    """The code of each mark, whether it is an error, and its message."""
    try:
        call = read_call(line)
        result = try_call(call, toolbox, settings).result
    except ValueError as error:
        return ((BAD_CALL, True, str(error)),)
    missed = unmet(call.expect, result) if call.expect else None
    return ((result.status, False, _summary(result)), *([("unmet-expectation", True, missed)] if missed else []))


def of_calls(path: Path, text: str, toolbox: Toolbox, settings: Settings) -> Iterator[Mark]:
    for line in _LINE.finditer(text):
        if not is_blank(line[0]):
            verdicts = _verdicts if len(line[0]) < 4096 else _verdicts.__wrapped__
            for code, is_error, message in verdicts(line[0], toolbox, settings):
                yield Mark(path, text, Span(*line.span()), code, "error" if is_error else "information", message)
