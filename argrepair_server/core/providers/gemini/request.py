"""Requests of Gemini's generateContent, on Google AI and on Vertex. They may be in camelCase or snake_case."""

from ...syntax.values import Json
from ..api import Api
from ..request import RawRequest, sets_a_format
from ..stream import Object
from .calls import plain
from .framing import Array, Events
from .stream import GeminiReader, GeminiWriter
from .turn import CALL, RESULTS, GeminiTurn, is_blank, member, parts_of, spelt

_STREAMED = ":streamGenerateContent"
_AS_NUMBERS = "enum-encoding=int"
_STATUSES = {403: "PERMISSION_DENIED", 500: "INTERNAL", 504: "DEADLINE_EXCEEDED"}
_SERVER_WORK = ("executableCode", "toolCall", *RESULTS)
_INPUT_COUNTS = ("promptTokenCount", "promptTokensDetails", "cachedContentTokenCount", "cacheTokensDetails")


class GeminiApi(Api):
    endings = (":generateContent", _STREAMED)
    turn = GeminiTurn
    writer = GeminiWriter
    output_key = "candidates"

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

    def ask_again(self, request: Object, reply: Object, results: dict[str, str]) -> Object:
        said, answers, at = list[Object](), list[Object](), 0
        for part in parts_of(_candidate(reply)):
            if (call := member(part, CALL)) is None:
                said += [] if is_blank(part) else [part]
                continue
            if result := results.get(call.get("id") or str(at)):
                named = {key: call[key] for key in ("id", "name") if call.get(key)}
                answers.append({"functionResponse": {**named, "response": {"error": result}}})
                said.append(plain(part))
            at += 1
        turn = [{"role": "model", "parts": said}] if said else []
        turn.append({"role": "user", "parts": answers or [{"text": "\n\n".join(results.values())}]})
        # Only a lone content may go without a role.
        history = [{"role": "user", **content} for content in _listed(request.get("contents"))]
        # The token goes on with a reply that was cut, which this request no longer does.
        kept = {key: item for key, item in request.items() if key != spelt(request, "continuationToken")}
        return {**kept, "contents": history + turn}

    def join(self, request: RawRequest, earlier: list[Object], reply: Object) -> None:
        _report_first_input(member(earlier[0], "usageMetadata"), member(reply, "usageMetadata"))
        if not (candidate := _candidate(reply)):
            return
        carried: list[Object] = []
        for other in earlier:
            # The prose of a try that could not be parsed may hold the rest of its call.
            keeps_prose = other is earlier[0] and self.is_streamed(request) and not self.has_unread_call(other)
            parts = [part for part in parts_of(_candidate(other)) if member(part, CALL) is None and not is_blank(part)]
            carried += [part for part in parts if keeps_prose or any(member(part, key) for key in _SERVER_WORK)]
        gap = [{"text": "\n\n"}] if _has_prose(carried) and _has_prose(parts_of(candidate)) else []
        candidate["content"] = {"role": "model", "parts": carried + gap + parts_of(candidate)}


def _form(request: RawRequest) -> str:
    return request.query.get("alt") or request.query.get("$alt") or "json"


def _config(request: RawRequest) -> Json:
    return request.value("generationConfig") or request.value("generation_config")


def _listed(given: Json) -> list[Json]:
    """The API takes one value in place of any list."""
    return given if isinstance(given, list) else [] if given is None else [given]


def _candidate(reply: Object) -> Json:
    return next(iter(_listed(reply.get("candidates"))), None)


def _has_prose(parts: list[Object]) -> bool:
    return any(part.get("text") and not part.get("thought") for part in parts)


def _report_first_input(first: Json, usage: Json) -> None:
    """Put the first try's input in the last one's usage, since agents take it for the size of their own context."""
    if not (isinstance(first, dict) and isinstance(usage, dict)):
        return
    counts = member(usage, "totalTokenCount"), member(usage, "promptTokenCount"), member(first, "promptTokenCount")
    if all(type(count) is int for count in counts):
        usage[spelt(usage, "totalTokenCount")] = counts[0] - counts[1] + counts[2]
    for key in _INPUT_COUNTS:
        usage.pop(spelt(usage, key), None)
        if member(first, key) is not None:
            usage[spelt(first, key)] = member(first, key)
