"""Real agents, directly and under `argrepair run`: python -m tests.bench.real_agents [--only PART] [AGENT...]

Install them with .ci/agents. Each runs unmodified, in a throwaway folder with a throwaway HOME, against a scripted
model on loopback. That model answers a question of argrepair's by sending the same reply again, and never corrects a
call. So a call counts only if it takes effect as the model wrote it.

calls   Faulty calls, and what each did on disk. None may be lost unless it is blocked, none may have a wrong effect,
        and the agent must gain.
runs    The recipe of docs/agents.md gets a call repaired. A retry at 60% of the window causes no compaction. A run
        that argrepair ends does not exit with 0.
"""

import argparse
import contextlib
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.client import COMMAND as ARGREPAIR
from tests.support.raw_http import closed_port

from . import real_calls as calls
from .real_recipes import AGENTS, WINDOW, set_up
from .real_upstream import ScriptedModel, serving
from .tables import heading, line

VARIABLES = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}


@contextlib.contextmanager
def scratch():
    """A HOME and a folder to work in."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top:
        folders = [Path(top).resolve() / name for name in ("home", "work")]
        for folder in folders:
            folder.mkdir()
        yield folders


def command_for(name, home, upstream, *, through):
    """The command that runs the agent, and its environment."""
    api = AGENTS[name].recipe.api
    path = "/v1" if api == "openai" else ""
    port = closed_port()
    command, variables = set_up(name, home, (f"http://127.0.0.1:{port}" if through else upstream) + path, upstream)
    # Every API leads to the scripted model, so that no request can leave the machine.
    variables |= dict.fromkeys([*VARIABLES.values(), "OLLAMA_HOST"], upstream) | {VARIABLES[api]: upstream + path}
    options = ["--upstream", upstream + path, "--api", api, "--port", str(port)]
    return [*ARGREPAIR, "run", *options, "--", *command] if through else command, variables


def run(name, home, work, model, *, through, verbose=False, seconds=600):
    with serving(model) as upstream:
        command, variables = command_for(name, home, upstream, through=through)
        done = subprocess.run(
            command, cwd=work, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=seconds
        )
    if verbose:
        print(f"{done.stdout[-3000:]}{done.stderr[-3000:]}\nIt exited with {done.returncode}.")
    return done


def in_folder(reply, folder):
    return reply._replace(
        calls=tuple((name, text.replace("{dir}", str(folder))) for name, text in reply.calls),
        text=reply.text.replace("{dir}", str(folder)),
    )


def outcome(case, folder, history):
    before = {name: text.replace("{dir}", str(folder)) for name, text in calls.BEFORE.items()}
    after = dict.fromkeys(before) | {path.name: path.read_text() for path in folder.iterdir()}
    effect = {name: text for name, text in after.items() if text != before.get(name)}
    effect |= calls.READ if before["note.txt"] in history else {}
    if not effect.items() <= case.effect.items():
        return "wrong"
    return "worked" if effect and effect == case.effect else "none"


def outcomes(name, cases, **how):
    """What came of each case. They share a run of the agent, and it starts again with the rest if one ends it."""
    with scratch() as (home, work):
        folders = [work / f"case{number:02}" for number in range(len(cases))]
        left, history, questions = list(zip(cases, folders, strict=True)), "", 0

        def replies():
            while left:
                case, folder = left[0]
                folder.mkdir(exist_ok=True)
                for file, text in calls.BEFORE.items():
                    (folder / file).write_text(text.replace("{dir}", str(folder)))
                # Agents want a file read before it is edited, and give up after a few failures in a row.
                yield in_folder(calls.reply(AGENTS[name].read(calls.OLD)), folder)
                del left[0]
                yield in_folder(case.reply, folder)

        while count := len(left):
            done = run(name, home, work, model := ScriptedModel(replies()), **how)
            if len(left) == count:
                raise SystemExit(f"{name} took no case:\n{done.stdout}{done.stderr}")
            history += json.dumps(model.requests)
            questions += model.questions
        return [outcome(case, folder, history) for case, folder in zip(cases, folders, strict=True)], questions


def measure_calls(name, verbose):
    """The agent's row of the table, and its faults."""
    cases = calls.cases_for(name)
    (direct, _), (through, questions) = (outcomes(name, cases, through=way, verbose=verbose) for way in (False, True))
    lost, faults = [], []
    for case, before, after in zip(cases, direct, through, strict=True):
        print(f"{name:10} {case.name:32} directly: {before:7} through the gateway: {after}", flush=True)
        if before == "worked" != after:
            lost.append(case.name)
            faults += [] if case.is_blocked else [f"lost: {case.name}"]
        if after == "wrong":
            faults.append(f"wrong effect: {case.name}")
    direct, through = Counter(direct), Counter(through)
    if through["worked"] <= direct["worked"]:
        faults.append("no gain")
    meant = sum(bool(case.effect) for case in cases)
    wrong = f"{direct['wrong']}, {through['wrong']}"
    row = f"{direct['worked']} of {meant}", through["worked"], "; ".join(lost) or "None", wrong, questions
    return row, faults


def is_compacted(model):
    """Compaction asks for a summary, and then leaves the first call out of the history."""
    return bool(model.summaries) or "ran.txt" not in json.dumps(model.requests[-1])


def measure_runs(name, verbose):
    """The agent's row of the table, and its faults."""
    agent, faults = AGENTS[name], []
    tool, arguments = shell = agent.shell("echo ran >> ran.txt")

    def play(*replies, through=True):
        with scratch() as (home, work):
            done = run(name, home, work, model := ScriptedModel(replies), through=through, verbose=verbose)
            return model, done.returncode, [path.read_text() for path in work.glob("ran.txt")]

    def filling(reply, percent):
        return reply._replace(input_tokens=WINDOW * percent // 100)

    # The second call is asked about once, and then goes on as written.
    doubtful, last = calls.beside(agent.shell("true"), colour="blue"), calls.reply(agent.shell("pwd"))
    model, status, ran = play(calls.call(tool, arguments=arguments), filling(doubtful, 60), filling(last, 60))
    if not (is_repaired := (status, ran) == (0, ["ran\n"])):
        faults.append("not repaired")
    if model.questions != 1 or is_compacted(model):
        faults.append(f"compacted, or asked {model.questions} times")
    # The control: what the agent does if it is told the two tries' sum.
    control, *_ = play(calls.reply(shell), filling(doubtful, 120), filling(last, 60), through=False)
    stubborn, status, ran = play(*[calls.beside(shell, dry_run=True)] * 20)
    if ran or status == 0:
        faults.append("a blocked call ran" if ran else "a run that was ended exits with 0")
    answers = ("Yes" if answer else "No" for answer in (is_repaired, is_compacted(model), is_compacted(control)))
    return (*answers, status, len(stubborn.requests)), faults


PARTS = {
    "calls": (
        measure_calls,
        ("Took effect directly", "Through the gateway", "Lost", "Wrong effects: directly, through it", "Retries"),
    ),
    "runs": (
        measure_runs,
        ("Repaired", "Compacts after a retry at 60%", "Compacts if told 120%", "Exit status", "Requests"),
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--verbose", action="store_true", help="print the agents' output")
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"any of {', '.join(AGENTS)}; the default is all")
    options = parser.parse_args()
    if unknown := set(options.agents) - set(AGENTS):
        parser.error(f"no agent is called {unknown.pop()}; choose from {', '.join(AGENTS)}")
    faults = []
    for part in [options.only] if options.only else PARTS:
        measure, columns = PARTS[part]
        names = [name for name in options.agents or AGENTS if part == "runs" or name in calls.MEASURED]
        results = {name: measure(name, options.verbose) for name in names}
        print()
        heading("Agent", *columns)
        for name, (row, found) in results.items():
            line(AGENTS[name].title, *row)
            faults += [f"{name}: {fault}" for fault in found]
    raise SystemExit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
