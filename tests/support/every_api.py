"""An agent for each of the gateway's five APIs, all of which tell of a turn in the same words."""

import contextlib
from typing import ClassVar

import anthropic
import openai

from . import native_agents, sdk_agents

ERRORS = (openai.APIError, anthropic.APIError, *native_agents.ERRORS)


class _InTheSameWords:
    def ask(self, **options):
        turn = super().ask(**options)
        stop = next((stop for stop, own in self.stops.items() if own == turn.stop), turn.stop)
        return turn._replace(stop="calls" if stop == "done" and turn.calls else stop)


class OllamaAgent(_InTheSameWords, native_agents.OllamaAgent):
    stops: ClassVar = {"done": "stop", "length": "length"}


class GeminiAgent(_InTheSameWords, native_agents.GeminiAgent):
    stops: ClassVar = {"done": "stop", "length": "length", "void": "OTHER"}


EVERY_AGENT = {**sdk_agents.AGENTS, "ollama": OllamaAgent, "gemini": GeminiAgent}


@contextlib.contextmanager
def every_rig_in(folder, *flags):
    """Gives a rig for each API, by its name."""
    with sdk_agents.rig_in(folder / "sdk", *flags) as rig, native_agents.rig_in(folder / "native", *flags) as native:
        yield {api: rig if api in sdk_agents.AGENTS else native for api in EVERY_AGENT}
