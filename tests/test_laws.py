"""The eight laws, over generated schemas and damaged calls. The last test breaks each on purpose."""

import copy
import json
import re
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argrepair_server import Repairer
from argrepair_server.core.cascade.base import place
from argrepair_server.core.cascade.engine import report, run
from argrepair_server.core.cascade.steps.s1_parse import read as parse
from argrepair_server.core.cascade.steps.s1_parse.remarks import STOCK_WORDS
from argrepair_server.core.cascade.steps.s3_keys import envelopes, renames
from argrepair_server.core.cascade.steps.s5_values import scalars
from argrepair_server.core.cascade.steps.s6_strict_keys import stray
from argrepair_server.core.schema.node import Node
from argrepair_server.editor.client.capabilities import Capabilities
from argrepair_server.editor.diagnostics import collect
from argrepair_server.editor.documents import Editor
from argrepair_server.rpc.messages import read_message
from argrepair_server.rpc.methods import Methods
from argrepair_server.rpc.params import Params
from argrepair_server.system.environment import Root
from argrepair_server.workspace.view import View
from argrepair_server.workspace.workspace import Workspace
from tests.support import generate
from tests.support.client import message
from tests.support.generate import damaged_calls, postures, valid_calls
from tests.support.tools import exactly, tool

origins = st.sampled_from(["authored", "authored", "zod"])


def repair(schema, arguments, posture, origin="authored", **options):
    return Repairer(tool(schema, origin=origin)).repair("t", arguments, posture=posture, **options)


def without_closers(schema):
    if isinstance(schema, dict):
        return {k: without_closers(v) for k, v in schema.items() if (k, v) != ("additionalProperties", False)}
    return [without_closers(item) for item in schema] if isinstance(schema, list) else schema


def valid_out(data):
    (schema, _, sent), origin = data.draw(damaged_calls()), data.draw(origins)
    result = repair(schema, sent, data.draw(postures), origin)
    assert (result.arguments is None) == (result.status == "unrepairable")
    if result.arguments is None:
        assert result.problems and 0 < len(result.error) <= 2000
    else:
        judged = without_closers(schema) if origin == "zod" else schema
        assert jsonschema.Draft202012Validator(judged).is_valid(result.arguments)


def valid_in_untouched(data):
    schema, value = data.draw(valid_calls())
    sent = data.draw(st.sampled_from([value, json.dumps(value)]))
    result = repair(schema, sent, data.draw(postures), data.draw(origins))
    assert (result.status, result.hints) == ("clean", ())
    assert json.dumps(result.arguments) == json.dumps(value)


def one_reading(data):
    schema, meant = data.draw(valid_calls())
    # Damage that keeps the meaning is undone or refused, and never read as something else.
    result = repair(schema, generate.spell_text(data.draw, generate.respell(data.draw, meant)), "standard")
    assert result.arguments is None or exactly(result.arguments) == exactly(meant)
    # A second value for a property is a second reading, however it is spelt.
    for name in meant.keys() & set(generate.NAMES):
        text, other = json.dumps(meant), json.dumps({**meant, name: [meant[name]]})
        first, second = generate.respellings(name)[0], generate.respellings(name)[-1]
        rest = {key: item for key, item in meant.items() if key != name}
        twice = [text + other, f"{text[:-1]}, {other[1:]}", {**rest, first: meant[name], second: meant[name]}]
        posture = data.draw(st.sampled_from(["minimal", "standard", "lenient"]))
        assert [repair(schema, sent, posture).status for sent in twice] == ["unrepairable"] * 3


def leaves(value):
    """Every scalar, in a form that no repair of type or spelling changes."""
    if isinstance(value, (dict, list)):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]
    if isinstance(value, str):
        try:
            inner = json.loads(value)
        except ValueError:
            member = re.sub("[ _-]", "", value.lower())
            return [member if member in ("inprogress", "done", "readonly", "true", "false") else value]
        return [value] if isinstance(inner, str) else leaves(inner)
    return [json.dumps(value)]


def nothing_invented_or_lost(data):
    schema, value, sent = data.draw(damaged_calls())
    before = copy.deepcopy(sent)
    result = repair(schema, sent, data.draw(postures), data.draw(origins))
    assert sent == before
    if result.arguments is not None:
        came, went = Counter(leaves(value)), Counter(leaves(result.arguments))
        rules = Counter(item.rule for item in result.repairs)
        lost, invented = came - went, went - came
        assert set(lost) <= {"null", ""}
        assert (
            lost.total()
            <= rules["omit-empty"]
            + rules["key-alias"]
            + rules["key-spelling"]
            + rules["key-typo"]
            + rules["flattened-keys"]
        )
        assert set(invented) <= {"3"} and invented.total() <= rules["fill-default"]


def cut_off_never_runs(data):
    schema, value, _ = data.draw(damaged_calls())
    text = json.dumps(value, indent=data.draw(st.sampled_from([None, 1])), ensure_ascii=data.draw(st.booleans()))
    repairer, posture = Repairer(tool(schema)), data.draw(postures)
    reason = data.draw(st.sampled_from([None, "stop", "tool_calls", "length"]))
    for end in range(1, len(text)):
        result = repairer.repair("t", text[:end], posture=posture, finish_reason=reason)
        if result.arguments is None:
            assert result.problems[0].code == "truncated" or posture == "lenient"
        else:
            assert posture == "lenient" and reason in ("stop", "tool_calls")
            assert "final-brace" in [item.rule for item in result.repairs]
            assert json.loads(text[:end] + "}").items() <= value.items() and not text[:end].rstrip()[-1].isdigit()
    assert repairer.repair("t", value, posture=posture, finish_reason="max_tokens").problems[0].code == "truncated"


def stable(data):
    (schema, _, sent), posture, origin = data.draw(damaged_calls()), data.draw(postures), data.draw(origins)
    repairer = Repairer(tool(schema, origin=origin))
    result = repairer.repair("t", sent, posture=posture)
    assert result == repairer.repair("t", sent, posture=posture) == repair(schema, sent, posture, origin)
    if result.status == "repaired":
        assert result.repairs and result.hints
        again = repairer.repair("t", result.arguments, posture=posture)
        assert again.status == "clean" and exactly(again.arguments) == exactly(result.arguments)


MARKER = "s3cr3t"


def marked(value):
    """With the marker in every string, and in every key that is data or no identifier."""
    if isinstance(value, dict):
        return {key if key.isidentifier() else f"{MARKER} {key}": marked(item) for key, item in value.items()}
    return [marked(item) for item in value] if isinstance(value, list) else MARKER if isinstance(value, str) else value


def no_values_leave(data):
    schema, value, _ = data.draw(damaged_calls())
    text = json.dumps(marked({**value, "a b": 1}))
    workspace, pushed = Workspace(Root(Path(__file__).parent / "cases")), []
    methods = Methods(workspace, pushed.append)
    methods.table["repair/subscribe"](Params(None))
    for name, arguments in (("t", text), ("t", text[:-2]), ("t", text + MARKER + '"'), (f"{MARKER} t", text)):
        params = {"name": name, "arguments": arguments, "tool": tool(schema), "posture": data.draw(postures)}
        methods.table["repair/toolCall"](Params(read_message(message("", params, 1)).params))
    assert len(pushed) >= 3
    assert MARKER not in repr(
        (pushed, list(collect(Editor(View(workspace), [], "utf-16", Capabilities({})))), workspace.counters._fresh)
    )


def with_something_meant(draw, schema, value):
    """A valid call with something added that changes what it asks, and that thing's name."""
    text, name = json.dumps(value), draw(st.sampled_from([name for name in generate.NAMES if name not in value]))
    schema["properties"].setdefault(name, {"type": "integer"})
    said = draw(st.sampled_from([name, " ".join(re.findall("[A-Z]?[a-z]+", name)).lower()]))
    verb = draw(st.sampled_from(["append", "undo", "Revert", "not", "later", "a.txt"]))
    inside = f"{text[1:-1]}, " if value else ""
    additions = [
        (f"{text} but only the {verb} ones", verb),
        (f"```json\n{text}\n```\n{verb}", verb),
        (f"With the {said} at seven: {text}", name),
        (f"{{/* {said} is seven */ {text[1:]}", name),
        (f"{{{inside}// and the {verb} ones\n}}", verb),
        ({verb: value}, verb),
        ({"arguments": {verb: text}}, verb),
        ({**value, draw(st.sampled_from([f"{name}_ms", f"is_{name}", f"new-{name}"])): 7}, name),
        ({**value, "settings": {name: 7}}, name),
        ({**value, draw(st.sampled_from(["simulate", "previewOnly", "what_if"])): True}, "dryRun"),
    ]
    return draw(st.sampled_from(additions))


def nothing_meant_is_ignored(data):
    schema, value = data.draw(valid_calls())
    sent, meant = with_something_meant(data.draw, schema, value)
    result = repair(schema, sent, "standard", data.draw(origins))
    # The tool acts only on what it declares.
    assert result.arguments is None or meant in (result.arguments.keys() - value.keys()) & schema["properties"].keys()


words = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=8)
meaningful = st.one_of(words, st.booleans(), st.integers(), st.lists(words, min_size=1, max_size=2))


def no_key_is_left_over_by_a_repair(data):
    schema, value = data.draw(valid_calls())
    key = data.draw(words.map("x_{}".format))
    sent = {**generate.respell(data.draw, value), key: data.draw(meaningful)}
    sent = data.draw(st.sampled_from([sent, {"arguments": sent}, f"```json\n{json.dumps(sent)}\n```", repr(sent)]))
    posture, confirmed = data.draw(st.sampled_from(["standard", "lenient"])), data.draw(st.booleans())
    result = repair(schema, sent, posture, data.draw(origins), confirmed=confirmed)
    assert result.status != "repaired" or key not in result.arguments
    assert result.status != "clean" or exactly(result.arguments) == exactly(sent)


def no_remark_is_dropped_unless_it_says_nothing(data):
    schema, value = data.draw(valid_calls())
    text, said = json.dumps(value), data.draw(st.lists(st.sampled_from(sorted(STOCK_WORDS)), max_size=3))
    said.insert(data.draw(st.integers(0, len(said))), "q" + data.draw(words))
    remark = " ".join(said)
    sent = data.draw(st.sampled_from([f"{remark}: {text}", f"{{/* {remark} */{text[1:]}", f"{text} // {remark}"]))
    assert repair(schema, sent, "standard").arguments is None or remark.lower() in text.lower()


# Law 8 holds for calls written as text too: see `test_words_round_a_text_call_never_let_it_run_unasked`.


def accept_anything(patch):
    patch.setattr(Node, "_compile", lambda self, leeway: lambda value: True)


def trim_strings(patch):
    accepted = report.accepted
    patch.setattr(
        report,
        "accepted",
        lambda call, trace, value: accepted(call, trace, {k: v[:3] if type(v) is str else v for k, v in value.items()}),
    )


def take_the_last_alias(patch):
    patch.setattr(renames, "_doubt", lambda *_: None)


def round_ids(patch):
    patch.setattr(scalars, "read_integer", lambda text: int(float(text)))


def close_partial_json(patch):
    read = parse._read
    patch.setattr(parse, "_read", lambda text, run: read(text + "}" if type(text) is str else text, run))


def return_the_first_draft(patch):
    settle = run._settle
    patch.setattr(run, "_settle", lambda call, trace: (settle(call, trace), call.value)[1])


def publish_any_key(patch):
    patch.setattr(place, "public_name", lambda name: name)


def skip_remarks(patch):
    patch.setattr(parse, "check_remarks", lambda *_: None)


def pass_any_key(patch):
    patch.setattr(stray, "_problems", lambda site: [])


def leave_keys_over(patch):
    patch.setattr(run, "_weigh_warnings", lambda *_: None)


def unwrap_any_key(patch):
    patch.setattr(envelopes, "_is_own_name", lambda *_: True)


LAWS = {
    valid_out: accept_anything,
    valid_in_untouched: trim_strings,
    one_reading: take_the_last_alias,
    nothing_invented_or_lost: round_ids,
    cut_off_never_runs: close_partial_json,
    stable: return_the_first_draft,
    no_values_leave: publish_any_key,
    nothing_meant_is_ignored: skip_remarks,
    no_key_is_left_over_by_a_repair: leave_keys_over,
    no_remark_is_dropped_unless_it_says_nothing: skip_remarks,
}


def check(law, **options):
    @settings(**options)
    @given(st.data())
    def holds(data):
        law(data)

    holds()


@pytest.mark.parametrize("law", LAWS)
def test_law_holds(law):
    check(law)


@pytest.mark.parametrize(
    ("law", "damage"),
    [*LAWS.items(), (nothing_meant_is_ignored, pass_any_key), (nothing_meant_is_ignored, unwrap_any_key)],
)
@pytest.mark.extended
def test_law_is_seen_to_break(law, damage, monkeypatch):
    damage(monkeypatch)
    with pytest.raises(AssertionError):
        check(law, phases=["generate"], report_multiple_bugs=False, max_examples=2000)
