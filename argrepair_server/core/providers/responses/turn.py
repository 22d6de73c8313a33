"""A whole response."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...reply.events import Event, OtherCall, Reasoning, Stop, ToolOutput
from ...schema.formats import in_namespace
from ...syntax.values import Json, dumps
from ..turn import GatewayTurn, NewCall, ToolResult, is_among, objects, without_empty_text

RUN_BY_THE_AGENT = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
)


class ResponsesTurn(GatewayTurn):
    sure_sign = ("output", 0, "type")
    own_items = (*RUN_BY_THE_AGENT, "reasoning")
    own_blocks = ("output_text", "refusal")
    usage_keys = ("usage.output_tokens",)
    input_keys = ("usage.input_tokens",)
    input_detail_keys = ("usage.input_tokens_details",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return "output" in reply

    @staticmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        has_text = any(part.get("type") == "output_text" for part in objects(message.get("content")))
        is_ours = has_text or message.get("type") in ResponsesTurn.own_items
        return {"output": [{"type": "message", **message}]} if is_ours else None

    @staticmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        if not str(item.get("type")).endswith("_call_output"):
            return None
        return ToolResult(item.get("call_id"), item.get("name"), item.get("output"), None, item)

    def events(self) -> Iterator[Event]:
        reply = self._field
        for item in reply.objects("output"):
            kind = item.text("type")
            if kind == "message":
                for part in item.objects("content"):
                    yield from self._prose(part, "text")
            elif kind == "reasoning":
                yield from (Reasoning(part.text("text") or "") for part in item.objects("content"))
            elif kind == "function_call":
                is_unfinished = item.text("status") not in (None, "completed")
                call = self._call(item, item.text("call_id"), is_unfinished=is_unfinished)
                space = item.text("namespace")
                yield replace(call, name=in_namespace(space, call.name), namespace=space) if space else call
            elif kind in RUN_BY_THE_AGENT:
                yield OtherCall()
            else:
                yield ToolOutput([item.value.get(key) for key in ("output", "outputs", "results")])
        detail = reply.object("incomplete_details").text("reason") if reply.has("incomplete_details") else None
        status = reply.text("status")
        yield Stop("error" if reply.has("error") else status if status in ("failed", "cancelled") else detail or status)

    def add_calls(self, calls: list[NewCall]) -> None:
        reply = self._field.value
        for item in reply["output"]:
            if item.get("type") == "message":
                item["content"] = without_empty_text(item.get("content"))
        reply["output"] = [item for item in reply["output"] if item.get("type") != "message" or item["content"]]
        # Without an `id`: a server that stores items would look for one of that id.
        reply["output"] += [
            {"type": "function_call", "call_id": id, "name": name, "arguments": dumps(arguments), "status": "completed"}
            for id, name, arguments in calls
        ]
        if isinstance(reply.get("output_text"), str):
            reply["output_text"] = "".join(holder[key] for holder, key in self._texts)

    def set_call(self, index: int, name: str, arguments: dict[str, Json] | None) -> None:
        super().set_call(index, name, arguments)
        self._holders[index].pop("namespace", None)  # `name` is the full one

    def set_namespaces(self, namespaces: dict[str, str | None]) -> None:
        for item in self._field.value["output"] or ():
            is_unsplit = item.get("type") == "function_call" and not item.get("namespace")
            if is_unsplit and (space := namespaces.get(item["name"])):
                item |= {"name": item["name"].removeprefix(in_namespace(space, "")), "namespace": space}

    def end_at_limit(self) -> None:
        self._field.value |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}

    def end_with_calls(self) -> None:
        self.value["status"] = "completed"

    def calls(self) -> list[dict[str, Json]]:
        return [item for item in self.value["output"] or () if item.get("type") in RUN_BY_THE_AGENT]

    def keep_calls(self, calls: list[dict[str, Json]]) -> None:
        items = self.value["output"]
        self.value["output"] = [
            item for item in items if item.get("type") not in RUN_BY_THE_AGENT or is_among(item, calls)
        ]

    def parts_of(self, call: dict[str, Json]) -> tuple[Json, Json]:
        sent = next(
            (call[key] for key in ("arguments", "input", "action", "actions", "operation") if key in call), None
        )
        return [call.get(key) for key in ("type", "namespace", "name")], sent

    def add_text(self, text: str) -> None:
        part = {"type": "output_text", "text": text, "annotations": []}
        message = {"type": "message", "id": f"msg_note_{self.value.get('id')}"[:64], "role": "assistant"}
        items = without_last_reasoning(self.value["output"] or [])
        self.value["output"] = before_the_calls(items, [{**message, "status": "completed", "content": [part]}])

    def is_blank(self) -> bool:
        items = [item for item in self.value["output"] or () if item.get("type") != "reasoning"]
        parts = (part for item in items for part in item.get("content") or ())
        return all(item.get("type") == "message" for item in items) and all(
            isinstance(text := part.get("text"), str) and not text.strip() for part in parts
        )

    def _takes_text(self, sent: Json) -> bool:
        return True


def without_last_reasoning(items: list[dict[str, Json]]) -> list[dict[str, Json]]:
    """Drop the sealed reasoning that led to a call which is gone. OpenAI takes it back only with the item after it."""
    end = len(items)
    while end and items[end - 1].get("type") == "reasoning" and not items[end - 1].get("content"):
        end -= 1
    return items[:end]


def before_the_calls(items: list[dict[str, Json]], more: list[dict[str, Json]]) -> list[dict[str, Json]]:
    """Add `more` ahead of the calls, since their outputs follow them, unless that parts one from its reasoning."""
    at = next((at for at, item in enumerate(items) if item.get("type") in RUN_BY_THE_AGENT), len(items))
    at = len(items) if at and items[at - 1].get("type") == "reasoning" else at
    return [*items[:at], *more, *items[at:]]
