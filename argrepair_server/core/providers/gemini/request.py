"""Requests of Gemini's generateContent, on Google AI and on Vertex. They may be in camelCase or snake_case."""

from ...syntax.values import Json
from ..api import KEPT, Api
from ..deltas import give_ids
from ..request import RawRequest, sets_a_format
from ..stream import Object
from ..turn import ToolResult
from .calls import plain
from .framing import Array, Events
from .stream import GeminiReader, GeminiWriter
from .turn import CALL, RESULTS, GeminiTurn, has_prose, is_blank, member, parts_of, spelt

_STREAMED = ":streamGenerateContent"
_AS_NUMBERS = "enum-encoding=int"
_STATUSES = {403: "PERMISSION_DENIED", 500: "INTERNAL", 504: "DEADLINE_EXCEEDED"}
_SERVER_WORK = ("executableCode", "toolCall", *RESULTS)


class GeminiApi(Api):
    endings = (":generateContent", _STREAMED)
    turn = GeminiTurn
    writer = GeminiWriter
    output_key = "candidates"
    history_key = "contents"
    result_key = b'"response"'

    def reader(self, request: RawRequest) -> GeminiReader:
        return GeminiReader(Array() if self.streams_plain_json(request) else Events())

    def error(self, status: int, message: str) -> Object:
        kind = _STATUSES.get(status, "INVALID_ARGUMENT" if status < 500 else "UNAVAILABLE")
        return {"error": {"code": status, "message": message, "status": kind}}

    def has_unread_call(self, body: Object) -> bool:
        return bool(member(_candidate(body), "finishReason") == "MALFORMED_FUNCTION_CALL")

    def model(self, request: RawRequest) -> str | None:
        return request.path.rpartition(":")[0].rpartition("/models/")[2].rpartition("/")[2] or None

    def tools(self, request: RawRequest) -> bytes:
        return b"[%b]" % raw if (raw := request.raw("tools")).startswith(b"{") else raw

    def lists_tools(self, request: RawRequest) -> bool:
        return _AS_NUMBERS not in _form(request) and super().lists_tools(request)

    def why_unrepaired(self, request: RawRequest) -> str | None:
        if _AS_NUMBERS in _form(request) and super().lists_tools(request):
            return f"the request has tools, and numbers for their types and its stop reasons ({_AS_NUMBERS})"
        return super().why_unrepaired(request)

    def tool_choice(self, request: RawRequest) -> Json:
        config = member(request.value("toolConfig") or request.value("tool_config"), "functionCallingConfig")
        if member(config, "mode") in ("NONE", "none"):
            return "none"
        return {"allowedFunctionNames": _listed(names)} if (names := member(config, "allowedFunctionNames")) else None

    def is_streamed(self, request: RawRequest) -> bool:
        return _STREAMED in request.path

    def streams_plain_json(self, request: RawRequest) -> bool:
        return self.is_streamed(request) and not _form(request).startswith("sse")

    def may_have_more_tools(self, request: RawRequest) -> bool:
        # The actions of computer use come as calls to functions that nobody declared.
        uses_computer = any(key in request.raw("tools") for key in (b'"computerUse"', b'"computer_use"'))
        return uses_computer or bool(request.value("cachedContent") or request.value("cached_content"))

    def messages(self, request: RawRequest) -> list[Json]:
        prompt = request.value("systemInstruction") or request.value("system_instruction")
        return ([{"role": "system", "content": prompt}] if prompt else []) + _listed(request.value("contents"))

    def max_tokens(self, request: RawRequest) -> int | None:
        return limit if type(limit := member(_config(request), "maxOutputTokens")) is int else None

    def has_output_format(self, request: RawRequest) -> bool:
        config = _config(request)
        has_schema = any(member(config, key) for key in ("responseSchema", "responseJsonSchema", "responseFormat"))
        return has_schema or sets_a_format(str(member(config, "responseMimeType") or ""))

    def ask_again(self, request: Object, reply: Object, results: list[str]) -> Object:
        said = [plain(part) for part in parts_of(_candidate(reply)) if not is_blank(part)]
        answers: list[Object] = []
        for call, result in zip(_calls(said), results, strict=False):
            named = {key: call[key] for key in ("id", "name") if call.get(key)}
            answers.append(
                {"functionResponse": {**named, "response": {"output" if result == KEPT else "error": result}}}
            )
        turn = [{"role": "model", "parts": said}] if said else []
        turn.append({"role": "user", "parts": answers or [{"text": results[0]}]})
        # Only a lone content may go without a role.
        history = [{"role": "user", **content} for content in _listed(request.get("contents"))]
        # The token goes on with a reply that was cut, which this request no longer does.
        kept = {key: item for key, item in request.items() if key != spelt(request, "continuationToken")}
        return {**kept, "contents": history + turn}

    def has_failures(self, history: bytes) -> bool:
        return b'"error"' in history

    def add_note(self, failure: ToolResult, note: str) -> None:
        if isinstance(response := failure.holder.get("response"), dict):
            response["argrepair"] = note

    def join(self, request: RawRequest, earlier: list[Object], reply: Object, replaced: list[Object]) -> None:
        candidate, carried, calls = _candidate(reply), list[Object](), list[Object]()
        # The prose and the calls of a try that could not be parsed may be parts of its bad call.
        for other in earlier:
            parts, is_read = parts_of(_candidate(other)), not self.has_unread_call(other)
            calls += [part for part in parts if is_read and member(part, CALL) is not None]
            rest = [part for part in parts if member(part, CALL) is None and not is_blank(part)]
            keeps_prose = is_read and other is earlier[0]
            carried += [part for part in rest if keeps_prose or any(member(part, key) for key in _SERVER_WORK)]
        own = [part for part in parts_of(candidate) if member(part, CALL) is None]
        calls += [part for part in parts_of(candidate) if member(part, CALL) is not None]
        give_ids([call for call in _calls(calls) if call.get("id")], "id", member(reply, "responseId"))
        gap = [{"text": "\n\n"}] if has_prose(carried) and has_prose(own) else []
        candidate["content"] = {"role": "model", "parts": carried + gap + own + calls}


def _form(request: RawRequest) -> str:
    return request.query.get("alt") or request.query.get("$alt") or "json"


def _config(request: RawRequest) -> Json:
    return request.value("generationConfig") or request.value("generation_config")


def _listed(given: Json) -> list[Json]:
    """The API takes one value in place of any list."""
    return given if isinstance(given, list) else [] if given is None else [given]


def _candidate(reply: Object) -> Json:
    return next(iter(_listed(reply.get("candidates"))), None)


def _calls(parts: list[Object]) -> list[Object]:
    return [call for part in parts if (call := member(part, CALL)) is not None]
