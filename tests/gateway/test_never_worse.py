"""Law 9: a call that would have worked without the gateway still reaches the tool, after one question at most."""

import json
import random

import pytest
from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator

from tests.support.every_api import ERRORS, EVERY_AGENT, every_rig_in
from tests.support.sdk_agents import SCHEMA
from tests.support.upstream import Call, Reply, Thought

SEEDS = 25
NAMES = ("read_file", "Read_File", "cat", "open_document")
PATH_KEYS = ("path", "file_path", "target", "p")
LIMITS = (5, "5", 5.0, None, "all", [5], {"lines": 5}, "five", True)
EXTRAS = (("colour", "red"), ("description", "why"), ("limits", 3), ("offset", None), ("options", {"wrap": [1]}))
SCHEMAS = (SCHEMA, {**SCHEMA, "additionalProperties": False})


class ReadFile(BaseModel):
    """The agent's tool, which takes more than its schema says."""

    path: str = Field(validation_alias=AliasChoices(*PATH_KEYS))
    limit: int | None = None

    @field_validator("path", "limit", mode="before")
    @classmethod
    def unwrap(cls, value):
        if isinstance(value, (list, dict)):
            return next(iter(value.values() if isinstance(value, dict) else value))
        return None if value == "all" else value


def paths_read(calls):
    paths = []
    for name, arguments in calls:
        try:
            paths += [ReadFile.model_validate(arguments).path] if name in NAMES else []
        except ValidationError:
            continue
    return paths


def make_call(dice, path):
    """A call with a few faults, and whether it is one of those that are to be blocked."""

    def usually(usual, others):
        return usual if dice.random() < 0.7 else dice.choice(others)

    arguments = {usually("path", [*PATH_KEYS, "nowhere"]): usually(path, [[path], f"{path}</s>", f"{path}\x07"])}
    arguments |= usually({}, [{"limit": limit} for limit in LIMITS]) | dict(dice.sample(EXTRAS, usually(0, [1, 2])))
    is_blocked = dice.random() < 0.06
    name = "read_file" if is_blocked else usually("read_file", [*NAMES, "no_such_tool"])
    return (name, {**arguments, "dry_run": True} if is_blocked else arguments), is_blocked


class Model:
    """Stands by its calls. It sends them again, with or without those that it is told were kept."""

    def __init__(self, upstream, lead, calls, repeats_all):
        self._upstream, self._lead, self._repeats_all = upstream, lead, repeats_all
        self._calls = [Call(name, json.dumps(arguments)) for name, arguments in calls]

    def pop(self, _):
        kept = 0 if self._repeats_all else self._upstream.bodies[-1].count(b"is accepted and will run")
        return Reply(*self._lead, *self._calls[kept:], size=99)


@pytest.fixture(scope="module")
def rigs(tmp_path_factory):
    with every_rig_in(tmp_path_factory.mktemp("law")) as rigs:
        yield rigs


@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("api", EVERY_AGENT)
def test_a_call_that_works_directly_reaches_the_tool_once_and_in_its_order(rigs, api, streams):
    rig, questions = rigs[api], 0
    for seed in range(SEEDS):
        dice, agent = random.Random(f"{api} {streams} {seed}"), EVERY_AGENT[api](rig, streams=streams)
        if hasattr(agent, "tools"):
            agent.tools = [agent.tool("read_file", dice.choice(SCHEMAS))]
        calls, blocked = zip(*(make_call(dice, f"file{at}") for at in range(dice.randint(1, 4))), strict=True)
        rig.upstream.play()
        lead = dice.choice([[], ["Looking."], [Thought("Hm.")]])
        rig.upstream.script = Model(rig.upstream, lead, calls, repeats_all=dice.random() < 0.5)
        try:
            got = agent.ask().calls
        except (*ERRORS, RuntimeError):
            got = []
            assert blocked[0] and b"is blocked" in rig.wire.got, calls
        allowed = calls[: blocked.index(True)] if any(blocked) else calls
        direct = paths_read(allowed)
        assert [path for path in paths_read(got) if path in direct] == direct, (calls, got)
        assert len(got) == len(allowed) and not rig.upstream.rejections, (calls, got)
        assert any(blocked) or len(rig.upstream.bodies) <= 2, calls
        questions += len(rig.upstream.bodies) == 2
    assert questions
