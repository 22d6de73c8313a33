"""What a provider's stop reason says about a call. A reason not listed here says nothing."""

import functools

from ....syntax.names import fold

_CUT_OFF = frozenset(
    fold(reason)
    for reason in (
        *("length", "content_filter", "incomplete", "max_output_tokens", "max_tokens", "safety"),
        *("model_context_window_exceeded", "refusal", "content_filtered", "guardrail_intervened"),
        *("model_length", "recitation", "blocklist", "prohibited_content", "spii"),
    )
)
_COMPLETE = frozenset(fold(reason) for reason in ("tool_calls", "stop", "completed", "tool_use", "end_turn"))


@functools.lru_cache(maxsize=32)
def _key(reason: str) -> str:
    # str() of an SDK's enum gives "FinishReason.MAX_TOKENS".
    return fold(reason).removeprefix("finishreason")


def is_cut_off(reason: str | None) -> bool:
    return reason is not None and _key(reason[:128]) in _CUT_OFF


def is_complete(reason: str | None) -> bool:
    return reason is not None and _key(reason[:128]) in _COMPLETE
