"""What becomes of one `tools/call`."""

from typing import NamedTuple

from msgspec import Raw

from ..cascade.core.result import Outcome
from ..host.environment import is_disabled
from ..rpc.calls_file import CallsFile, as_params
from ..rpc.messages import encode, response
from ..rpc.params import arguments_of
from ..rpc.reporter import Report, Reporter
from ..workspace.service import Request, Service, Tools
from ..workspace.workspace import Workspace
from .catalogue import Catalogue
from .lines import VERSION_KEY, Members, join, members_of, string, value
from .upstream import UpstreamError


class Options(NamedTuple):
    model: str | None = None
    observe: bool = False
    record: CallsFile | None = None


class Forward(NamedTuple):
    line: bytes
    hints: tuple[str, ...] = ()


class Answer(NamedTuple):
    line: bytes


class Calls:
    def __init__(self, workspace: Workspace, catalogue: Catalogue, reporter: Reporter, options: Options) -> None:
        self._catalogue, self._reporter, self._options = catalogue, reporter, options
        self._service = Service(lambda: workspace.settings, self._report, disabled=is_disabled())

    def _report(self, request: Request, _tools: Tools, outcome: Outcome) -> None:
        tools = self._catalogue.definitions or []
        self._reporter.report(Report("repair/toolCall", as_params(request), [outcome], request.model, tools))

    def decide(self, line: bytes, message: Members) -> Forward | Answer:
        params, model = members_of(message.get("params")), self._options.model
        name, meta = string(params, "name"), value(params.get("_meta"))
        if name is None:
            return Forward(line)  # no tool can run, and the server has its own words for that
        meta = meta if isinstance(meta, dict) else {}
        # MCP lets a client leave out the arguments, which is no fault of the model's.
        request = Request(name, arguments_of(params.get("arguments", Raw(b"{}"))), model=model)
        if self._options.record:
            self._options.record.add(request)
        catalogue, only_looks = self._catalogue, self._options.observe or not self._service.profile(model).posture
        try:
            catalogue.refresh(name, meta)
        except UpstreamError as error:
            text = f"The call to {name[:128]} was not run, since it could not be checked: {error}."
            return Forward(line) if only_looks else refusal(message, text, VERSION_KEY in meta)
        if name in catalogue.rejected:
            return Forward(line)
        outcome = self._service.repair(request, catalogue.registry)
        result, tool = outcome.result, outcome.tool
        if only_looks or (tool and not tool.policy(self._service.profile(model)).posture):
            return Forward(line)
        if result.arguments is None:
            return refusal(message, result.error or "", VERSION_KEY in meta)
        if result.status == "repaired":
            changed = join({**params, "name": encode(result.name), "arguments": encode(result.arguments)})
            line = join({**message, "params": changed}) + b"\n"
        return Forward(line, result.hints)


def refusal(message: Members, text: str, is_new_era: bool) -> Answer:
    result = {
        "content": [{"type": "text", "text": text}],
        "isError": True,
        **({"resultType": "complete"} if is_new_era else {}),
    }
    return Answer(response(bytes(message["id"]), result) + b"\n" if "id" in message else b"")


def with_hints(message: Members, hints: tuple[str, ...]) -> bytes | None:
    """The server's answer with the hints after its content. None if it has none, as when it asks for input."""
    result = members_of(message.get("result"))
    content = bytes(result.get("content", b""))
    if not content.startswith(b"["):
        return None
    note = encode({"type": "text", "text": f"Note on your call: {' '.join(hints)}"})
    content = b"[%b]" % b",".join(filter(None, (content[1:-1].strip(), note)))
    return join({**message, "result": join({**result, "content": content})}) + b"\n"
