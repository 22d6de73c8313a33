r"""A real coding agent's edit, directly and through the gateway: python -m tests.bench.real_agent COMMAND...

A scripted upstream on loopback sends the agent one edit: as a clean call (the control), as relaxed JSON with a
key spelt in the wrong case, and written as text. The check passes if the clean call edits the file either way, and
those two only through the gateway. Last comes a call with no arguments and then a clean one, to show that the agent
can read a reply that the gateway retried. That edits the file either way, since an agent also asks again.

COMMAND runs in a throwaway folder, with a throwaway HOME and no variable but PATH. In it, {url} stands for the origin
of the upstream or the gateway. For Qwen Code (Chat Completions), Codex CLI (Responses) and Claude Code (Messages):

    qwen --auth-type openai --openai-base-url {url}/v1 --openai-api-key dummy -m local --approval-mode auto-edit Edit

    codex exec --skip-git-repo-check -s workspace-write -m local -c model_provider=local \
        -c 'model_providers.local={name="local", base_url="{url}/v1", wire_api="responses"}' \
        -c analytics.enabled=false -c check_for_update_on_startup=false -c features.plugins=false Edit

    env ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=dummy CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
        claude --model local --permission-mode acceptEdits -p Edit
"""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

from tests.bench.real_model import gateway, serving

BEFORE, AFTER = "colour = red\n", "colour = blue\n"
# How the edit is sent, and what becomes of the file without the gateway.
FORMS = {"clean": "edited", "relaxed": "unchanged", "text": "unchanged", "retried": "edited"}
# Qwen Code has no flag for these.
QWEN_SETTINGS = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}


def script(tools, path):
    """The calls that edit the file with these tools. The last one is the edit."""
    edit = {"old_string": "red", "new_string": "blue", "file_path": str(path)}
    if "Edit" in tools:
        return [("Read", {"file_path": str(path)}), ("Edit", edit)]
    if "edit" in tools:
        return [("read_file", {"file_path": str(path)}), ("edit", edit)]
    if "exec_command" in tools:
        return [("exec_command", {"cmd": f"echo {AFTER.strip()} > {path.name}"})]
    return []


def written(form, name, arguments):
    """A reply as (name, arguments), or as (None, text)."""
    if form == "text":
        return None, f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"
    if form == "relaxed":
        misspelt = {"old_string": "oldString", "cmd": "Cmd"}
        return name, "{" + "".join(f"{misspelt.get(key, key)}: '{value}', " for key, value in arguments.items()) + "}"
    return name, json.dumps(arguments)


def chat_events(head, name, text):
    call = {"index": 0, "id": f"call_{head['id']}", "type": "function", "function": {"name": name, "arguments": text}}
    delta = {"role": "assistant", **({"tool_calls": [call]} if name else {"content": text})}
    head = {**head, "object": "chat.completion.chunk", "created": 1}
    yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if name else "stop"}]}
    yield {**head, "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}


def responses_events(head, name, text):
    head = {**head, "object": "response", "created_at": 1}
    item = {"id": f"item_{head['id']}", "status": "completed"}
    place = {"item_id": item["id"], "output_index": 0}
    if name:
        item |= {"type": "function_call", "call_id": f"call_{head['id']}", "name": name, "arguments": text}
        empty = {"arguments": ""}
        middle = [("function_call_arguments.delta", {"delta": text})]
        middle += [("function_call_arguments.done", {"arguments": text})]
    else:
        part = {"type": "output_text", "text": text, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        empty, place["content_index"] = {"content": []}, 0
        middle = [("content_part.added", {"part": {**part, "text": ""}}), ("output_text.delta", {"delta": text})]
        middle += [("output_text.done", {"text": text}), ("content_part.done", {"part": part})]
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    events = [
        ("created", {"response": {**head, "status": "in_progress", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": {**item, **empty, "status": "in_progress"}}),
        *((kind, place | fields) for kind, fields in middle),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": {**head, "status": "completed", "output": [item], "usage": usage}}),
    ]
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def messages_events(head, name, text):
    if name:
        block = {"type": "tool_use", "id": f"toolu_{head['id']}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": text}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {**head, "type": "message", "role": "assistant", "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if name else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


APIS = {"completions": chat_events, "responses": responses_events, "messages": messages_events}


class Upstream:
    """Streams the script, one call a request, and then says that it is done."""

    def __init__(self, form, path):
        self.form, self.path, self.requests, self.sent = form, path, [], 0

    def __call__(self, route, body):
        request = json.loads(body)
        events = APIS.get(route.partition("?")[0].rpartition("/")[2])
        if not events or not request.get("stream"):
            return 404, "application/json", b'{"error": {"message": "Only streamed replies are scripted."}}'
        self.requests.append(request)
        tools = {tool.get("function", tool).get("name") for tool in request.get("tools") or []}
        reply = None, "Done."
        calls = script(tools, self.path)
        if calls and self.form == "retried":
            calls.insert(-1, (calls[-1][0], {}))
        if left := calls[self.sent :]:
            reply = written(self.form if len(left) == 1 else "clean", *left[0])
            self.sent += 1
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events({"id": f"r{len(self.requests)}", "model": request["model"]}, *reply)
        )
        return 200, "text/event-stream", (stream + ("data: [DONE]\n\n" if events is chat_events else "")).encode()


def attempt(command, form, way, verbose):
    """What became of the file when the agent ran once."""
    with contextlib.ExitStack() as stack:
        home, folder = (Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve() for _ in range(2))
        (home / ".qwen").mkdir()
        (home / ".qwen" / "settings.json").write_text(json.dumps(QWEN_SETTINGS))
        path = folder / "notes.txt"
        path.write_text(BEFORE)
        url = stack.enter_context(serving(upstream := Upstream(form, path)))
        if way == "gateway":
            url = stack.enter_context(gateway(url))
        agent = subprocess.run(
            [word.replace("{url}", url) for word in command],
            cwd=folder,
            env={"HOME": str(home), "PATH": os.environ["PATH"]},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if verbose or agent.returncode or not upstream.sent:
            print(f"The agent's exit status was {agent.returncode}.\n{agent.stdout}{agent.stderr}")
        if not upstream.sent:
            raise SystemExit("The agent offered no tool that the script knows.")
        if verbose:
            last = upstream.requests[-1]
            print("The history ended with", json.dumps(last.get("messages", last.get("input"))[-2:])[-1500:])
        return {BEFORE: "unchanged", AFTER: "edited"}.get(path.read_text(), "damaged")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--verbose", action="store_true", help="print the agent's output and the end of its history")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND")
    options = parser.parse_args()
    if not any("{url}" in word for word in options.command):
        parser.error("COMMAND must hold {url}, or the agent would call its own provider")
    passed = True
    for form, expected in FORMS.items():
        direct, through = (attempt(options.command, form, way, options.verbose) for way in ("direct", "gateway"))
        print(f"{form:8} directly: {direct:10} through the gateway: {through}", flush=True)
        passed &= (direct, through) == (expected, "edited")
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
