"""A call that works without argrepair still reaches its tool in every framework, after one question at most."""

import asyncio
import json
from typing import Annotated

import agents
import pydantic_ai
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.tools import tool as langchain_tool
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from argrepair_client import Client
from argrepair_client.langchain import RepairMiddleware
from argrepair_client.openai_agents import RepairModel
from argrepair_client.pydantic_ai import RepairCapability
from tests.client.adapters.hosts import HOSTS, Reply, Script, ScriptedChat, agents_model, pydantic_model
from tests.client.adapters.provider import MODELS, RESPONSES, STREAMED, WHOLE, calls_and_results, serving, talk

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")


class Page(BaseModel):
    """It takes more than its schema says: other names, other types and unknown keys."""

    title: Annotated[str, BeforeValidator(str), Field(validation_alias=AliasChoices("title", "headline"))]
    size: Annotated[int, BeforeValidator(lambda size: {"big": 10, "small": 1}.get(size, size))] = 0
    tags: Annotated[list[str], BeforeValidator(lambda tags: tags.split("+") if isinstance(tags, str) else tags)] = []

    @model_validator(mode="before")
    @classmethod
    def from_its_title(cls, page):
        return {"title": page} if isinstance(page, str) else page


def saving():
    ran = []

    def save(page: Page, folder: str = "") -> str:
        """Save a page."""
        ran.append((page.model_dump(), folder))
        return "saved"

    return save, ran


class Insisting(Script):
    """Sends one call, and sends it again as often as it is told that the call was not run."""

    def __init__(self, call):
        super().__init__(Reply(call))
        self.call, self.questions = call, 0

    def next(self, told):
        if "was not run" in told.get(f"c{self._count - 1}", "") and self.questions < 3:
            self.questions += 1
            self._replies.append(Reply(self.call))
        return super().next(told)


TEXTS = st.sampled_from(["Plan", "a<|im_end|>", "a</s>", "bell\a", "</parameter>", "é\n😀"])
FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "size": st.sampled_from([3, "3", 3.0, "big", True, "huge"]),
        "tags": st.sampled_from([["a"], "a+b", [], [1]]),
        "colour": st.sampled_from(["red", None, {"r": 1}]),
        "sise": st.just(4),
        "reason": st.just("It is due."),
    },
)
TITLES = st.dictionaries(st.sampled_from(["title", "headline"]), TEXTS | st.just(7), min_size=1, max_size=1)
PAGES = st.builds(dict.__or__, TITLES, FIELDS) | TEXTS
CALLS = st.fixed_dictionaries({"page": PAGES}, optional={"folder": TEXTS, "owner": st.just("me")})


@pytest.mark.parametrize("way", ["pydantic-run", "langchain-invoke", "agents-run"])
@settings(max_examples=40)
@given(arguments=CALLS)
@example(arguments={"page": {"title": "Plan", "size": "big"}})
@example(arguments={"page": {"title": "Plan", "colour": "red"}})
def test_a_call_that_works_without_us_works_with_us(way, client, arguments):
    name, mode = way.split("-")
    (save, alone), call = saving(), ("save", json.dumps(arguments))
    HOSTS[name][0](mode, Script(Reply(call)), [save], is_bare=True)
    (save, ran), model = saving(), Insisting(call)
    seen = HOSTS[name][0](mode, model, [save], client=client)
    assert seen.output == "done" and model.questions <= 1
    if alone:
        is_repaired = list(seen.history.values())[-1] != ("save", arguments)
        assert len(ran) == 1 and (is_repaired or ran == alone)


@pytest.mark.parametrize(
    "page",
    [
        {"headline": "Plan"},
        {"title": 7},
        {"title": "Plan", "size": "big", "tags": "a+b"},
        {"headline": "Plan", "size": "3", "colour": "red"},
        {"title": "Plan", "sise": 4},
        {"title": "Plan<|im_end|>"},
        "Plan",
    ],
    ids=json.dumps,
)
def test_pydantic_ai_takes_the_same_calls_even_with_no_retries(client, page):
    def run(**options):
        save, ran = saving()
        HOSTS["pydantic"][0]("run", Insisting(("save", json.dumps({"page": page}))), [save], **options)
        return ran

    setup = {"retries": 0}
    assert run(setup=setup, client=client) == run(setup=setup, is_bare=True) != []


def test_our_note_follows_the_frameworks_error_once(host, tools):
    script = Script(Reply(("write", '{"content": "hello"}')), *[Reply(("clean", "{}"))] * 2)
    host(script, tools.all)
    error, note = script.told["c0"].split("\n\nNote on your call: ")
    assert error and "was not run" not in error and "path is required" in note


def test_a_passed_call_that_works_gets_no_note(host):
    script = Script(Reply(("save", '{"page": {"title": "Plan", "size": "big"}}')))
    host(script, [saving()[0]])
    assert script.told == {"c0": "saved"}


def test_a_blocked_call_never_runs_however_often_it_comes(host):
    save, ran = saving()
    script = Script(*[Reply(("save", '{"page": {"title": "Plan", "dry_run": true}}'))] * 3)
    host(script, [save], setup={"retries": 3} if host.func is HOSTS["pydantic"][0] else ())
    assert ran == [] and len(script.told) == 3


def test_a_key_is_asked_about_once_in_each_conversation(host):
    for _ in range(2):
        save, ran = saving()
        first, second = (Reply(("save", json.dumps({"page": {"title": title, "colour": "red"}}))) for title in "ab")
        seen = host(Script(first, first, second), [save], approve=True)
        assert [page["title"] for page, _ in ran] == ["a", "b"] and len(seen.approved) == 2


def test_a_question_can_be_answered_with_a_correction(host):
    save, ran = saving()
    calls = ({"page": {"title": "a", key: 4}} for key in ("sise", "size"))
    script = Script(*(Reply(("save", json.dumps(call))) for call in calls))
    host(script, [save])
    assert [page["size"] for page, _ in ran] == [4]


TEXT_CALL = '<tool_call>{"name": "write", "arguments": {"path": "a.md"}}</tool_call>'
DOUBTS = {
    "echo": (Reply(text=TEXT_CALL), "a.md"),
    "loose-echo": (Reply(text='<tool_call>{"name": "write", "arguments": {path: "a.md"}}</tool_call>'), "a.md"),
    "thought": (Reply(text="", thought=f"Hm.\n{TEXT_CALL.replace('a.md', 'b.md')}"), "b.md"),
    "token": (Reply(("write", '{"path": "b.md<|im_end|>"}')), "b.md<|im_end|>"),
    "loose-token": (Reply(("write", '{path: "b.md<|im_end|>"}')), "b.md<|im_end|>"),
}


@pytest.mark.parametrize("doubt", DOUBTS)
@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_it_runs_after_one_question(way, doubt, client, tools):
    reply, path = DOUBTS[doubt]
    if doubt == "thought":  # ChatOpenAI drops the reasoning of Chat Completions
        way = way.replace("ChatOpenAI", "ChatOllama")
    fields = {"reasoning": True} if way.startswith("ChatOllama") else {}
    seen, requests = talk(way, tools.all, reply, reply, client=client, prompt="Please write a.md", fields=fields)
    assert (seen.output, [arguments["path"] for _, arguments in tools.ran], len(requests)) == ("done", [path], 3)
    assert "was not run" in calls_and_results(requests[1])[1][0]


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counting")
    with Client(root=folder, shared=False, env={"ARGREPAIR_STATE_DIR": str(folder / "state")}) as client:
        yield client


@pytest.mark.parametrize("observe", [False, True])
def test_passed_calls_are_counted_with_their_fate(host, counting, observe, request):
    calls = [("save", json.dumps({"page": {"title": "a", "size": size}})) for size in ("big", "huge", "small")]
    host(Script(*map(Reply, calls)), [saving()[0]], client=counting, observe=observe, model=request.node.name)
    rows = counting._session.request("repair/stats", "{}", ...)[0]["fates"]
    own = {row["fate"]: row["count"] for row in rows if row["model"] == request.node.name}
    assert own == {"passed": 3, "worked": 2, "failed": 1}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    (folder / "argrepair.json5").write_text('{models: {"*": {invalid: "refuse", unknownKeys: "pass"}}}')
    with Client(root=folder, shared=False, env={"ARGREPAIR_STATE_DIR": str(folder / "state")}) as client:
        yield client


def test_settings_make_it_a_gate(host, gate):
    save, ran = saving()
    pages = {"title": "a", "size": "big"}, {"title": "b", "colour": "red"}
    script = Script(*(Reply(("save", json.dumps({"page": page}))) for page in pages))
    host(script, [save], client=gate)
    assert [page["title"] for page, _ in ran] == ["b"] and "was not run" in script.told["c0"]


DOUBTFUL = ("write", '{"path": "a</s>"}')


class Report(BaseModel):
    title: str


def test_pydantic_ai_asks_nothing_in_the_reply_that_ends_the_run(client, tools):
    script = Script(Reply(DOUBTFUL, ("final_result", '{"title": "a", "colour": "red"}')))
    agent = pydantic_ai.Agent(
        pydantic_model(script),
        tools=[tools.write],
        output_type=Report,
        retries=0,
        end_strategy="exhaustive",
        capabilities=[RepairCapability(client=client)],
    )
    assert (asyncio.run(agent.run("go")).output, len(tools.ran)) == (Report(title="a"), 1)


def test_run_stream_asks_nothing_after_text(client, tools):
    setup = {"end_strategy": "exhaustive"}
    seen, _ = talk("pydantic-run_stream", tools.all, Reply(DOUBTFUL, text="Writing."), client=client, setup=setup)
    assert (seen.output, len(tools.ran)) == ("Writing.", 1)


def test_pydantic_ai_spends_no_retry_on_an_output_in_text(client):
    text = 'It is:\n<tool_call>{"name": "final_result", "arguments": {"title": "a"}}</tool_call>'
    setup = {"output_type": [str, Report], "retries": 0}
    assert talk("pydantic-run", [], Reply(text=text), client=client, setup=setup)[0].output == text


@pytest.mark.parametrize("replies", [[Reply(DOUBTFUL)] * 2, [Reply(DOUBTFUL, ("write", '{"path": "b"}'))]])
def test_langchains_return_direct_loses_no_call(client, tools, replies):
    write = langchain_tool(tools.write, return_direct=True)
    agent = create_agent(ScriptedChat(script=Script(*replies)), [write], middleware=[RepairMiddleware(client=client)])
    assert agent.invoke({"messages": "go"})["messages"][-1].text == "written"
    assert len(tools.ran) == len(replies[0].calls)


def run_one_turn(client, tools, model, is_streamed=False, **options):
    agent = agents.Agent(
        name="agent",
        model=RepairModel(model, client=client),
        tools=list(map(agents.function_tool, tools.all)),
        tool_use_behavior="stop_on_first_tool",
    )

    async def run():
        if not is_streamed:
            return await agents.Runner.run(agent, "go", max_turns=1, **options)
        result = agents.Runner.run_streamed(agent, "go", max_turns=1, **options)
        async for _ in result.stream_events():
            pass
        return result

    return asyncio.run(run())


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("api", ["agents", "agents.responses"])
def test_openai_agents_asks_within_the_turn(client, tools, api, repeats, is_streamed):
    kept = ("clean", "{}")
    script = Script(Reply(DOUBTFUL, kept, tokens=5), Reply(*[kept] * repeats, ("write", '{"path": "a"}'), tokens=7))
    with serving(script) as (url, requests):
        result = run_one_turn(client, tools, MODELS[api][1](url), is_streamed)
    assert (result.final_output, result.context_wrapper.usage.output_tokens) == ("written", 12)
    assert sorted((name, arguments.get("path")) for name, arguments in tools.ran) == [("clean", None), ("write", "a")]
    question, promise = calls_and_results(requests[1])[1]
    assert "</s>" in question and "will run" in promise


@pytest.mark.parametrize(("key", "count"), [("previous_response_id", 2), ("conversation_id", 1)])
def test_openai_agents_loses_no_call_when_the_provider_holds_the_conversation(client, tools, key, count):
    with serving(Script(*[Reply(DOUBTFUL)] * 2)) as (url, requests):
        result = run_one_turn(client, tools, MODELS["agents.responses"][1](url), **{key: "held"})
    assert (result.final_output, len(requests)) == ("written", count)


@pytest.mark.parametrize("way", [way for way in (*WHOLE, *STREAMED, *RESPONSES) if way.startswith("agents")])
def test_openai_agents_keeps_a_quotation_as_it_was(way, client, tools):
    text = f"The file holds:\n{TEXT_CALL}"
    seen, _ = talk(way, tools.all, Reply(text=text), Reply(text="That was a quotation."), client=client)
    assert (seen.output, tools.ran) == (text, [])


@pytest.mark.parametrize("answer", [Reply(), Reply(("clean", "{}")), Reply(DOUBTFUL, DOUBTFUL)])
def test_openai_agents_runs_nothing_of_an_answer_that_is_not_the_call(client, tools, answer):
    result = run_one_turn(client, tools, agents_model(Script(Reply(DOUBTFUL), answer)))
    assert tools.ran == [] and result.final_output.startswith("The call to write was not run.")


def test_openai_agents_makes_the_question_the_result_if_its_request_fails(client, tools):
    class Failing(Script):
        def next(self, told):
            if told:
                raise ConnectionError("The provider is down.")
            return super().next(told)

    result = run_one_turn(client, tools, agents_model(Failing(Reply(DOUBTFUL))))
    assert tools.ran == [] and "</s>" in result.final_output
