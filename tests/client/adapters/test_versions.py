"""A version of a framework that lacks a part on which a check depends."""

import sys
import tomllib

import pytest
from agents import OpenAIChatCompletionsModel
from langchain_core.callbacks.base import LLMManagerMixin
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from argrepair_client import ArgrepairError
from argrepair_client._adapters import SUPPORTED_VERSIONS
from argrepair_client.pydantic_ai import RepairCapability
from tests.client.adapters.hosts import Reply, Script, run_pydantic
from tests.client.adapters.provider import MODELS, serving, talk
from tests.support.tools import PROJECT

CALL = Reply(("clean", "{}"))


@pytest.fixture
def without_fetch_response(monkeypatch):
    """The SDK still finds the method under that name in its own code, and nobody else does."""

    def hide(self, name):
        if name == "_fetch_response" and not sys._getframe(1).f_globals["__name__"].startswith("agents."):
            raise AttributeError(name)
        return object.__getattribute__(self, name)

    monkeypatch.setattr(OpenAIChatCompletionsModel, "__getattribute__", hide, raising=False)


@pytest.mark.parametrize("way", ["agents-run", "agents-run_streamed"])
def test_openai_agents_without_its_stop_reason(way, client, tools, without_fetch_response):
    error, _ = talk(way, tools.all, CALL, client=client)
    assert isinstance(error, ArgrepairError) and tools.ran == []
    assert "no OpenAIChatCompletionsModel._fetch_response. argrepair supports openai-agents 0.28" in str(error)


@pytest.mark.parametrize("switch", [{"observe": True}, {"posture": "off"}])
def test_a_missing_part_costs_nothing_while_observing_or_off(switch, client, tools, without_fetch_response):
    seen, _ = talk("agents-run", tools.all, CALL, client=client, **switch)
    assert (seen.output, len(tools.ran)) == ("done", 1)


def test_langchain_without_a_callback(client, tools, monkeypatch):
    monkeypatch.delattr(LLMManagerMixin, "on_stream_event")
    error, _ = talk("ChatOpenAI-stream", tools.all, CALL, client=client)
    assert isinstance(error, ArgrepairError) and tools.ran == []
    assert "no BaseCallbackHandler.on_stream_event. argrepair supports langchain 1.7" in str(error)


def test_pydantic_ai_without_the_sign_of_run_stream(client, tools, monkeypatch):
    check = RepairCapability.after_model_request

    async def check_without_it(self, ctx, *, request_context, response):
        del request_context._stream_reattemptable
        return await check(self, ctx, request_context=request_context, response=response)

    monkeypatch.delattr(ModelRequestContext, "_stream_reattemptable")
    monkeypatch.setattr(RepairCapability, "after_model_request", check_without_it)
    error, _ = talk("pydantic-run_stream", tools.all, client=client)
    assert isinstance(error, ArgrepairError)
    assert "no ModelRequestContext._stream_reattemptable. argrepair supports pydantic-ai 2.82" in str(error)


@pytest.mark.parametrize(
    "wrap", [lambda model: model, WrapperModel, FallbackModel], ids=["plain", "wrapper", "fallback"]
)
def test_pydantic_ais_invented_stop_is_known_by_the_models_public_class(wrap, client, tools, monkeypatch):
    with serving(Script(Reply(("clean", ""), reason=""))) as (url, _):
        model = MODELS["pydantic"][1](url)
        monkeypatch.delattr(type(model), "_missing_finish_reason")
        seen = run_pydantic("events", None, tools.all, chat=wrap(model), client=client)
    assert (seen.output, tools.ran) == ("done", [])


@pytest.mark.parametrize(("extra", "versions"), SUPPORTED_VERSIONS.items())
def test_the_supported_versions_start_where_the_extra_does(extra, versions):
    (requirement,) = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["optional-dependencies"][extra]
    assert f">={versions.split()[0]}," in requirement
