"""What only Gemini's API has: signatures, the model in the path, two spellings, and its own agent."""

import json
import subprocess
import time

import pytest

from tests.bench.real_recipes import CACHE, set_up
from tests.support.client import patched
from tests.support.native_agents import BLOCKED, GO, KEY, ArrayAgent, parts_in, post, rig_in
from tests.support.native_upstream import UNSIGNED, Unread
from tests.support.sdk_agents import AS_TEXT, CLEAN, GOT_REPAIRED, REPAIRABLE, SCHEMA
from tests.support.upstream import OUTPUT_TOKENS, Call, Error, Reply, Thought

DECLARED = [{"name": "read_file", "parameters": SCHEMA}, {"name": "list_all"}]
REQUEST = {"contents": GO, "tools": [{"functionDeclarations": DECLARED}, {"googleSearch": {}}]}
FORMS = {"whole": ":generateContent", "events": ":streamGenerateContent?alt=sse", "array": ":streamGenerateContent"}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("gemini")) as rig:
        yield rig


@pytest.fixture(params=FORMS)
def ask(rig, request):
    """Plays replies for one request, and gives the chunks of its answer."""

    def ask(*replies, model="/v1beta/models/m", **members):
        rig.upstream.play(*replies)
        answer = post(rig, model + FORMS[request.param], REQUEST | members)
        assert not rig.upstream.script and len(rig.upstream.bodies) == len(replies) and not rig.upstream.rejections
        if request.param == "events":
            return [json.loads(event.removeprefix("data: ")) for event in answer.text.split("\n\n") if event]
        return answer.json() if request.param == "array" else [answer.json()]

    return ask


def calls_in(chunks):
    """Each call's name, arguments and signature."""
    parts = [part for part in parts_in(chunks) if "functionCall" in part]
    return [(*map(part["functionCall"].get, ("name", "args")), part.get("thoughtSignature")) for part in parts]


def test_each_call_has_the_signature_that_the_next_turn_needs(rig, ask):
    assert calls_in(ask(Reply(REPAIRABLE, REPAIRABLE))) == [(*GOT_REPAIRED, "sig00001"), (*GOT_REPAIRED, None)]
    assert calls_in(ask(Reply(Thought("Hm."), BLOCKED, CLEAN), Reply(REPAIRABLE))) == [(*GOT_REPAIRED, "sig00002")]
    assert rig.upstream.request(1)["contents"][1]["parts"][1]["thoughtSignature"] == "sig00001"
    chunks = ask(Reply(AS_TEXT))
    assert calls_in(chunks) == [("read_file", {"path": "c"}, UNSIGNED)]
    assert {"text": "", "thoughtSignature": "sig00001"} in parts_in(chunks)


def test_signed_text_and_what_the_server_ran_come_once_and_in_order(ask):
    signed, code = {"text": "See.", "thoughtSignature": UNSIGNED}, {"executableCode": {"code": "1"}}
    parts = parts_in(ask(Reply(signed, code, code, REPAIRABLE, code, "So.")))
    assert parts[:3] + parts[4:] == [signed, code, code, code, {"text": "So."}]
    assert parts_in(ask(Reply(code, BLOCKED), Reply(code, BLOCKED), Reply(CLEAN))).count(code) == 2


@pytest.mark.parametrize("model", ["/v1/projects/p/locations/l/publishers/google/models/pro-9", "/v1/tunedModels/t-1"])
def test_the_model_is_in_the_path(rig, ask, model):
    assert calls_in(ask(Reply(REPAIRABLE), model=model))[0][:2] == GOT_REPAIRED
    assert rig.gateway.said(f"read_file from {model.rpartition('/')[2]} repaired")


def test_a_request_may_be_in_snake_case_with_lone_values_for_lists(rig, ask):
    tools = {"function_declarations": [{"name": "read_file", "parameters_json_schema": SCHEMA}]}
    assert calls_in(ask(Reply(REPAIRABLE), tools=tools))[0][:2] == GOT_REPAIRED
    assert not calls_in(ask(Reply(CLEAN), generation_config={"max_output_tokens": OUTPUT_TOKENS}))
    assert not calls_in(ask(Reply(AS_TEXT), Reply("No."), system_instruction={"parts": {"text": AS_TEXT}}))


@pytest.mark.parametrize(
    ("config", "count"),
    [
        ({"toolConfig": {"functionCallingConfig": {"mode": "NONE"}}}, 0),
        ({"tool_config": {"function_calling_config": {"mode": "ANY", "allowed_function_names": ["list_all"]}}}, 0),
        ({"toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["read_file"]}}}, 1),
        ({"toolConfig": {"functionCallingConfig": {"streamFunctionCallArguments": True}}}, 1),
        ({"toolConfig": {"retrievalConfig": {"languageCode": "en"}}}, 1),
    ],
)
def test_a_text_call_stays_within_the_tool_choice(ask, config, count):
    assert len(calls_in(ask(Reply(AS_TEXT), **config))) == count


@pytest.mark.parametrize("more", [{"cachedContent": "c"}, {"tools": [*REQUEST["tools"], {"computerUse": {}}]}])
def test_a_call_to_a_tool_that_may_be_unlisted_goes_on(ask, more):
    assert calls_in(ask(Reply(Call("click_at", '{"x": 1}')), **more)) == [("click_at", {"x": 1}, "sig00001")]


@pytest.mark.parametrize(("reason", "count"), [("CONTINUATION", 1), ("OTHER", 0), ("SAFETY", 0), ("MODEL_ARMOR", 0)])
def test_only_stop_is_complete(ask, reason, count):
    def end(chunks):
        chunks[-1]["candidates"][0]["finishReason"] = reason
        return chunks

    chunks = ask(Reply(REPAIRABLE, CLEAN, edit=end))
    assert len(calls_in(chunks)) == count and chunks[-1]["candidates"][0]["finishReason"] == reason


def test_a_blocked_prompt_is_passed_on(rig):
    for form in ("events", "array"):
        rig.upstream.play(Reply(edit=lambda _: [{"promptFeedback": {"blockReason": "SAFETY"}}]))
        assert [post(rig, "/v1beta/models/m" + FORMS[form], REQUEST).content] == rig.upstream.sent


def test_each_of_several_candidates_is_repaired(rig):
    def twice(chunks):
        return [{**chunk, "candidates": [{**chunk["candidates"][0], "index": at}]} for chunk in chunks for at in (0, 1)]

    rig.upstream.play(Reply("Look here.", REPAIRABLE, size=5, edit=twice))
    chunks = post(rig, "/v1beta/models/m:streamGenerateContent", REQUEST).json()
    for at in (0, 1):
        own = [{"candidates": [each]} for chunk in chunks for each in chunk["candidates"] if each["index"] == at]
        assert calls_in(own)[0][:2] == GOT_REPAIRED
        assert "".join(part.get("text", "") for part in parts_in(own)) == "Look here."


def test_arguments_that_vertex_streams_by_path_are_put_together(rig):
    values = [
        {"jsonPath": "$.path", "stringValue": 'a\\"}', "willContinue": True},
        {"jsonPath": "$.path", "stringValue": "b", "willContinue": True},
        {"jsonPath": "$.path"},
        {"jsonPath": "$.rows[0]['a.b']", "nullValue": None},
        {"jsonPath": "$.rows[0].on", "boolValue": False},
        {"jsonPath": "$.rows[1][0]", "numberValue": 0},
    ]
    pieces = [{"name": "read_file"}, *({"partialArgs": [value]} for value in values)]
    parts = [*({"functionCall": {**piece, "willContinue": True}} for piece in pieces), {"functionCall": {}}]
    schema = {**SCHEMA, "properties": {**SCHEMA["properties"], "rows": {}}}
    tools = [{"functionDeclarations": [{"name": "read_file", "parametersJsonSchema": schema}]}]
    rig.upstream.play(Reply(*parts, step=3))
    chunks = post(rig, "/v1/models/m:streamGenerateContent", {**REQUEST, "tools": tools}).json()
    assert calls_in(chunks) == [
        ("read_file", {"path": 'a\\"}b', "rows": [{"a.b": None, "on": False}, [0]]}, "sig00001")
    ]
    rig.upstream.play(Reply(*parts[:3]), Reply(REPAIRABLE))
    assert ArrayAgent(rig).ask().calls == [GOT_REPAIRED] and not rig.upstream.rejections


def test_a_request_for_numbers_in_place_of_names_is_only_relayed(rig):
    rig.upstream.play(Reply(REPAIRABLE))
    answer = post(rig, "/v1beta/models/m:generateContent?%24alt=json%3Benum-encoding%3Dint", REQUEST)
    assert [answer.content] == rig.upstream.sent and rig.gateway.said("not repaired: the request has tools")


def test_a_key_in_the_query_goes_upstream_and_nowhere_else(tmp_path):
    with rig_in(tmp_path, "--record", tmp_path / "calls.jsonl") as rig:
        cut = Reply("Look.", CLEAN, edit=lambda chunks: chunks[:-1])
        rig.upstream.play(Reply(BLOCKED), Reply(Unread()), Reply(REPAIRABLE), cut, Reply(BLOCKED), Error(503, "busy"))
        path = f"/v1beta/models/m:streamGenerateContent?alt=sse&key={KEY}"
        answers = [post(rig, path, REQUEST).text for _ in range(3)]
        assert rig.upstream.paths == [path] * 6 and rig.gateway.said("error 502")
    stored = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert stored and KEY not in str([answers, rig.gateway.lines, stored])


@pytest.mark.extended
@pytest.mark.skipif(not (CACHE / "agents" / "gemini").is_dir(), reason="install it with .ci/agents gemini")
def test_gemini_cli_runs_a_tool_loop(tmp_path):
    def shell(command, name="run_shell_command", **more):
        return Call(name, json.dumps({"command": f"echo {command} >> log", **more}))

    def slowly(chunks):
        return [each for chunk in chunks for each in (chunk, lambda: time.sleep(0.1))]

    as_text = json.dumps({"name": "run_shell_command", "arguments": json.loads(shell("text").arguments)})
    home, work = tmp_path / "home", tmp_path / "work"
    work.mkdir()
    hasty = patched("from argrepair_server.gateway import outbound\noutbound.KEEP_ALIVE_SECONDS = 0.02")
    with rig_in(tmp_path, command=hasty) as rig:
        rig.upstream.play(
            Reply(Thought("Hm."), "Starting.", shell("repaired", name="RunShellCommand")),
            Reply("Next.", shell("blocked", dry_run=True), edit=slowly),
            Reply(shell("retried")),
            Reply(Thought("Hm."), Unread()),
            Reply(f"<tool_call>\n{as_text}\n</tool_call>"),
            Reply("All done."),
        )
        command, variables = set_up("gemini", home, rig.gateway.url, rig.upstream.url)
        variables["GOOGLE_GEMINI_BASE_URL"] = rig.gateway.url
        done = subprocess.run(
            command, cwd=work, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0 and "All done." in done.stdout, done.stderr
        assert len(rig.upstream.bodies) == 6 and not rig.upstream.rejections
    assert (work / "log").read_text().split() == ["repaired", "retried", "text"]
