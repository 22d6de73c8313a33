"""Whose shape a reply has, and its choices. This loads nothing of the cascade, since the Python client uses it too."""

from typing import TypeVar

from ..reply.events import StructuredCall
from ..syntax.values import Json, value_at
from .anthropic.turn import AnthropicTurn
from .bedrock.turn import BedrockTurn
from .chat.turn import ChatTurn
from .gemini.turn import GeminiTurn
from .neutral import NeutralTurn
from .ollama.turn import OllamaTurn
from .responses.turn import ResponsesTurn
from .turn import Field, LooseField, Turn

T = TypeVar("T", bound=Turn)

PROVIDERS = (ChatTurn, GeminiTurn, BedrockTurn, ResponsesTurn, OllamaTurn, AnthropicTurn, NeutralTurn)
"""The first that recognises a reply or a message is its provider."""
MAX_CHOICES = 128


def provider_of(reply: Json) -> type[Turn] | None:
    """Recognise whose shape a whole reply has."""
    return next((provider for provider in PROVIDERS if isinstance(reply, dict) and provider.recognises(reply)), None)


def is_a_reply(value: Json) -> bool:
    """Whether a value that could be anything, such as a record of a log, is surely a provider's whole reply."""
    if not ((provider := provider_of(value)) and provider.sure_sign):
        return False
    return isinstance(holder := value_at(value, provider.sure_sign[:-1]), dict) and provider.sure_sign[-1] in holder


def turns_of(reply: Json, reader: type[Field] = Field) -> list[Turn]:
    """Split a reply of any provider into its choices. Raises ReplyError."""
    return split_turns(reply, provider_of(reply) or NeutralTurn, reader)


def split_turns(reply: Json, provider: type[T], reader: type[Field] = Field) -> list[T]:
    """Split a reply of a known provider into its choices. Raises ReplyError."""
    whole = reader(reply, "reply")
    turns = list(map(provider, whole.objects(provider.choices_key) if provider.choices_key else [whole]))
    if len(turns) > MAX_CHOICES:
        whole.refuse(f"reply has more than the limit of {MAX_CHOICES} choices")
    id = next((text for text in map(whole.value.get, provider.id_keys) if type(text) is str), "")
    for index, turn in enumerate(turns):
        turn.label = f"{id}/{index}"
        # The usage is that of all the choices together.
        turn.output_tokens = sum(map(whole.count, turn.usage_keys)) // len(turns)
    return turns


def calls_in(reply: Json) -> list[StructuredCall]:
    """Find the structured calls of a reply's first choice, and pass over whatever is malformed."""
    events = (event for turn in turns_of(reply, LooseField)[:1] for event in turn.events())
    return [event for event in events if isinstance(event, StructuredCall)]
