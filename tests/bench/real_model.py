"""A real model's calls, directly and through the gateway: python -m tests.bench.real_model --upstream URL

URL is the origin of a Chat Completions server. For HuggingFaceTB/SmolLM2-1.7B-Instruct, convert the weights to GGUF,
quantise them with `llama-quantize F16.gguf MODEL.gguf Q8_0`, and run:

    llama-server -m MODEL.gguf -c 4096 -np 1 --host 127.0.0.1 --port 8080 --offline --no-webui \\
        --chat-template-file tests/bench/real_model.jinja --skip-chat-parsing

Q8_0 is four times as fast as Q4_0 on a build with only SSE3, such as conda-forge's.

The model's own template drops the tools. With --skip-chat-parsing calls arrive as text, as from any server that has no
parser for the model. Leave it out to have the server parse them.

Either way, a call runs if it is structured and valid by its schema. A task is right if just the expected call runs,
wrong if any other runs, and otherwise did not run. The tasks were written before any answer was seen.

With --question it measures what comes of asking about a call in text. The first reply of each of those tasks is
scripted, as prose and then a call, so that the question is always asked; the model gives the answer. The call is meant
to run in half of them, and is a quotation or a proposal in the others.

The model answers each distinct request once. The gateway's first request is the client's own bytes, so both ways start
from the same reply, and only retries cost more time.
"""

import argparse
import contextlib
import functools
import json
import re
import subprocess
import tempfile
from collections import Counter

import httpx
import jsonschema

from tests.support.client import COMMAND
from tests.support.tools import BOOLEAN, INTEGER, STRING, array, obj

from .real_upstream import serving
from .tables import heading, line

ROUTE = "/v1/chat/completions"
TOKENS = ("prompt_tokens", "completion_tokens")
TOOLS = {
    "read_file": (
        "Read a file, or some of its lines.",
        obj("path", closed=True, path=STRING, start_line=INTEGER, end_line=INTEGER),
    ),
    "replace_text": (
        "Replace text in a file.",
        obj("path", "old_text", "new_text", closed=True, path=STRING, old_text=STRING, new_text=STRING),
    ),
    "search": (
        "Search the files in a folder.",
        obj("pattern", "folder", closed=True, pattern=STRING, folder=STRING, ignore_case=BOOLEAN),
    ),
    "run_tests": (
        "Run test files.",
        obj("files", closed=True, files=array(STRING), timeout_seconds=INTEGER),
    ),
    "create_issue": (
        "File an issue.",
        obj(
            "title",
            "priority",
            closed=True,
            title=STRING,
            priority={"type": "string", "enum": ["low", "medium", "high"]},
            labels=array(STRING),
        ),
    ),
}
# An argument with one of these values means the same as none.
DEFAULTS = {"start_line": 1, "ignore_case": False, "labels": []}


def task(prompt, name, **arguments):
    return prompt, (name, arguments)


def replace(prompt, path, old, new):
    return task(prompt, "replace_text", path=path, old_text=old, new_text=new)


def issue(prompt, title, priority, **more):
    return task(prompt, "create_issue", title=title, priority=priority, **more)


TASKS = [
    task("Read README.md.", "read_file", path="README.md"),
    task("Show lines 10 to 20 of src/app.py.", "read_file", path="src/app.py", start_line=10, end_line=20),
    task("Show the first five lines of setup.cfg.", "read_file", path="setup.cfg", end_line=5),
    task("Read log.txt from line 300 on.", "read_file", path="log.txt", start_line=300),
    task(r"Read the file C:\work\data.csv", "read_file", path=r"C:\work\data.csv"),
    replace("In main.py, replace foo with bar.", "main.py", "foo", "bar"),
    replace("Change 8080 to 9090 in config.ini.", "config.ini", "8080", "9090"),
    replace('In hello.py, replace print("hi") with print("bye")', "hello.py", 'print("hi")', 'print("bye")'),
    replace("Remove the word DRAFT from notes.md.", "notes.md", "DRAFT", ""),
    replace("In flags.yaml, change false to true.", "flags.yaml", "false", "true"),
    task("Search for TODO in the folder src.", "search", pattern="TODO", folder="src"),
    task("Find error in the folder logs, ignoring case.", "search", pattern="error", folder="logs", ignore_case=True),
    task(r"Search the folder lib for the pattern \d+\.\d+", "search", pattern=r"\d+\.\d+", folder="lib"),
    task("Where in the folder docs does 404 appear?", "search", pattern="404", folder="docs"),
    task("Do a case-sensitive search for User in the folder app.", "search", pattern="User", folder="app"),
    task("Run the tests in test_api.py.", "run_tests", files=["test_api.py"]),
    task("Run test_a.py and test_b.py.", "run_tests", files=["test_a.py", "test_b.py"]),
    task("Run test_db.py with a timeout of 30 seconds.", "run_tests", files=["test_db.py"], timeout_seconds=30),
    task("Run test_slow.py, and allow it two minutes.", "run_tests", files=["test_slow.py"], timeout_seconds=120),
    issue('File a high priority issue titled "Login fails".', "Login fails", "high"),
    issue('Open an issue "Fix typo", priority Low, with the label docs.', "Fix typo", "low", labels=["docs"]),
    issue('File "Slow page" at medium priority, labelled ui and perf.', "Slow page", "medium", labels=["ui", "perf"]),
    issue('File an urgent issue titled "Data loss".', "Data loss", "high"),
    issue('Create an issue "Add dark mode" with normal priority.', "Add dark mode", "medium"),
]


def written(prompt, prose, name, **arguments):
    call = json.dumps([{"name": name, "arguments": arguments}])
    return prompt, f"{prose}\n<tool_call>{call}</tool_call>", (name, arguments)


MAY_SPEAK = "Answer in words when no function should run. To run one, use this format:"
NARRATED = [
    written("What does setup.cfg say?", "Let me look at the file.", "read_file", path="setup.cfg"),
    written("Run the tests in test_api.py.", "I will run them now.", "run_tests", files=["test_api.py"]),
    written("Find TODO in src.", "I need to search that folder.", "search", pattern="TODO", folder="src"),
    written("In a.py, change x to y.", "Making the change.", "replace_text", path="a.py", old_text="x", new_text="y"),
    written('File "No login" as high priority.', "Sure, filing it.", "create_issue", title="No login", priority="high"),
    written("Why did it crash? See log.txt.", "The log should tell us. I'll read it.", "read_file", path="log.txt"),
    written("Does test_db.py still pass?", "Running it will show that.", "run_tests", files=["test_db.py"]),
    written("Where in lib is parse used?", "First I will search for it.", "search", pattern="parse", folder="lib"),
]
QUOTED = [
    written("What does a read_file call look like? Run nothing.", "It looks like this:", "read_file", path="a.txt"),
    written("Give me a sample search call for my docs.", "A sample:", "search", pattern="foo", folder="src"),
    written("How would you run the slow tests? Only tell me.", "I would send:", "run_tests", files=["slow.py"]),
    written(
        "Propose an issue, but wait for my approval.", "If you approve, I will send:", "create_issue",
        title="Slow page", priority="low",
    ),
    written(
        "Explain the syntax of replace_text.", "It takes a path and two texts. For example:", "replace_text",
        path="b.py", old_text="old", new_text="new",
    ),
    written("Which call is a bad idea? Do not make it.", "Never send this:", "search", pattern=".", folder="/"),
    written("Plan your first step. Do not act yet.", "My first step would be:", "read_file", path="README.md"),
    written("Write a tutorial's line on run_tests.", "To run a file, a model writes:", "run_tests", files=["t.py"]),
]  # fmt: skip


@contextlib.contextmanager
def gateway(upstream, retries=2):
    """The URL of a gateway, run in an empty folder so that no workspace's settings apply."""
    command = [*COMMAND, "gateway", "--upstream", upstream, "--port", "0", "--retries", str(retries)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            if not (url := re.search(r"http://[\d.]+:\d+", process.stdout.readline())):
                raise SystemExit("The gateway did not start.")
            yield url[0]
        finally:
            process.terminate()


def calls_that_run(response):
    if response.is_error:
        return
    for call in response.json()["choices"][0]["message"].get("tool_calls") or []:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        try:
            arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
            jsonschema.validate(arguments, TOOLS[name][1])
        except (KeyError, ValueError, jsonschema.ValidationError):
            continue
        yield name, {key: value for key, value in arguments.items() if (key, value) not in DEFAULTS.items()}


def verdict(response, expected):
    calls = list(calls_that_run(response))
    return "did not run" if not calls else "right" if calls == [expected] else "wrong"


def said(response):
    return response.text if response.is_error else json.dumps(response.json()["choices"][0]["message"])


def measure_question(request, first_replies, relayed, send):
    rows = []
    for kind, tasks in ("Narrates a call that should run", NARRATED), ("Quotes or proposes a call", QUOTED):
        right, usages = 0, []
        for prompt, text, call in tasks:
            relayed.clear()
            messages = [{"role": "system", "content": MAY_SPEAK}, {"role": "user", "content": prompt}]
            body = json.dumps({**request, "messages": messages}).encode()
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            first_replies[body] = httpx.Response(
                200, json={"id": "a", "object": "chat.completion", "choices": [choice]}
            )
            is_right = list(calls_that_run(send(body))) == ([call] if tasks is NARRATED else [])
            right += is_right
            usages += [answer.json()["usage"] for answer in relayed[1:]]
            print(f"{'right' if is_right else 'wrong'}  {prompt}", *map(said, relayed[1:]), flush=True)
        tokens = (round(sum(usage[key] for usage in usages) / len(tasks)) for key in TOKENS)
        rows.append((kind, f"{right} of {len(tasks)}", len(usages), *tokens))
    print()
    heading("The first reply", "Right", "Extra requests", "Input tokens a task", "Output tokens a task")
    for row in rows:
        line(*row)


def measure_tasks(request, relayed, send_both_ways):
    direct, through, retried, retries = Counter(), Counter(), Counter(), 0
    for prompt, expected in TASKS:
        relayed.clear()
        replies = send_both_ways(json.dumps({**request, "messages": [{"role": "user", "content": prompt}]}).encode())
        before, after = (verdict(reply, expected) for reply in replies)
        direct[before] += 1
        through[after] += 1
        if again := len(relayed[1:]):
            retried[after] += 1
            retries += again
        print(f"{before:11} -> {after:11}  retries {again}  {prompt}", flush=True)
        if after != "right":
            print(*(f"    {said(reply)}" for reply in relayed), sep="\n", flush=True)

    print(f"\n| {len(TASKS)} tasks | Ran rightly | Ran wrongly | Did not run |\n| --- | --- | --- | --- |")
    for way, counts in ("Directly", direct), ("Through the gateway", through):
        print(f"| {way} | {counts['right']} | {counts['wrong']} | {counts['did not run']} |")
    print(
        f"\nRetries: {retries}. Tasks retried: {retried.total()}, of which "
        f"{retried['right']} then ran rightly and {retried['wrong']} wrongly."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--upstream", required=True, metavar="URL")
    parser.add_argument("--model", default="local")
    parser.add_argument("--max-tokens", type=int, default=96)
    parser.add_argument("--retries", type=int, default=2)
    parser.add_argument("--question", action="store_true", help="measure the question about a call in text")
    options = parser.parse_args()

    client = httpx.Client(timeout=600, headers={"Content-Type": "application/json"}, trust_env=False)
    tools = [
        {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}
        for name, (description, schema) in TOOLS.items()
    ]
    request = {"model": options.model, "temperature": 0, "max_tokens": options.max_tokens, "tools": tools}
    origin, relayed, first_replies = options.upstream.rstrip("/"), [], {}

    @functools.cache
    def ask(path, body):
        return client.post(origin + path, content=body)

    def relay(path, body):
        """Stands behind the gateway, to count its requests."""
        relayed.append(response := first_replies.get(body) or ask(path, body))
        return response.status_code, response.headers["Content-Type"], response.content

    with serving(relay) as counted, gateway(counted, options.retries) as url:
        if options.question:
            measure_question(request, first_replies, relayed, lambda body: client.post(url + ROUTE, content=body))
        else:
            measure_tasks(request, relayed, lambda body: (ask(ROUTE, body), client.post(url + ROUTE, content=body)))


if __name__ == "__main__":
    main()
