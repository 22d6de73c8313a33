"""The transcripts of Claude Code and Codex. Most lines are the agent's own notes, some of which repeat a call."""

from ...core.syntax.values import Json
from . import apis
from .conversation import Conversation
from .parts import as_sent, field, objects, text_of

_CODEX_LINES = ("session_meta", "turn_context", "response_item", "event_msg")
_CLAUDE_CODE_KEYS = ("sessionId", "session_id", "leafUuid", "messageId")
_CLAUDE_CODE_NOTES = (
    *("call-started", "api-request-shape", "api-request-blob", "attachment", "system", "summary"),
    *("queue-operation", "file-history-snapshot", "progress"),
)


def read(record: dict[str, Json], conversation: Conversation) -> bool:
    """Whether it is a line of a transcript."""
    kind = text_of(record.get("type"))
    is_codex = kind in _CODEX_LINES and isinstance(record.get("payload"), dict)
    is_claude_code = not record.keys().isdisjoint(_CLAUDE_CODE_KEYS) and (
        kind in _CLAUDE_CODE_NOTES
        or (kind in ("user", "assistant") and isinstance(record.get("message"), dict))
        or (kind and conversation.setting.is_agent)
    )
    if not (is_codex or is_claude_code):
        return False
    if not conversation.setting.is_agent:
        conversation.setting = conversation.setting._replace(is_agent=True)
    (_codex if is_codex else _claude_code)(record, conversation)
    return True


def _codex(record: dict[str, Json], conversation: Conversation) -> None:
    if record["type"] == "response_item":
        apis.message(record["payload"], conversation)
    elif record["type"] == "turn_context":
        conversation.close_turn()
        conversation.model = text_of(record["payload"].get("model"))


def _claude_code(record: dict[str, Json], conversation: Conversation) -> None:
    kind, message = record.get("type"), record.get("message")
    if kind == "progress" and isinstance(inner := field(record, "data", "message"), dict):
        # A subagent's line, which some versions keep only here.
        _claude_code(inner, conversation)
    elif kind == "api-request-shape":
        conversation.add_tools(field(record, "shape", "tools"))
    elif field(record, "attachment", "type") == "prompt_snapshot":
        conversation.add_tools([tool.get("schema") for tool in objects(record["attachment"].get("tools"))])
    elif field(record, "attachment", "type") == "deferred_tools_record":
        conversation.add_tools(record["attachment"].get("entries"))
    elif kind == "user" and isinstance(message, dict):
        # A call's result may come between two lines of one reply.
        if not any(block.get("type") == "tool_result" for block in objects(message.get("content"))):
            conversation.close_turn()
        conversation.hear(message)
    elif kind == "assistant" and isinstance(message, dict) and message.get("model") != "<synthetic>":
        # Each block of a reply has a line of its own.
        head = {"type": "message", **{key: message.get(key) for key in ("id", "model", "stop_reason")}}
        conversation.part(head, "content", list(map(as_sent, objects(message.get("content")))), "reply")
        if not message.get("id"):
            conversation.close_turn()
