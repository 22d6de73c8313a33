"""Runs a target under atheris. A finding is printed and the run goes on; the exit status says whether there was one.

    pip install atheris
    python -m tests.fuzz.reader -max_total_time=600

Flags are libFuzzer's. Each kind of finding is printed again whenever a shorter input shows it.
"""

import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

MARK = "FINDING"


class Finding(Exception):
    """A broken property. Its message tells one kind from another."""


def require(holds, kind):
    if not holds:
        raise Finding(kind)


def kind_of(error):
    if isinstance(error, Finding):
        return str(error)
    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"


def fuzz(check, decode, seeds, max_length):
    """Calls `check(decode(data))` for the data that libFuzzer derives from `seeds`."""
    if sys.argv[1:2] == ["--child"]:
        _child(check, decode)
    # libFuzzer ends its process by itself, so a parent gives the verdict and clears up.
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(seeds):
            Path(corpus, str(index)).write_bytes(seed)
        flags = [f"-max_len={max_length}", "-timeout=60", "-print_final_stats=1", *sys.argv[1:], corpus]
        command = [sys.executable, "-m", sys.modules["__main__"].__spec__.name, "--child", *flags]
        found = False
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            for line in child.stdout:
                found |= line.startswith(MARK)
                print(line, end="", flush=True)
    sys.exit(child.returncode or found)


def _child(check, decode):
    import atheris

    for name, module in list(sys.modules.items()):
        if name.startswith(("argrepair_server.core.syntax.", "argrepair_server.rpc.", "argrepair_server.core.reply.")):
            for function in _functions(module, name):
                atheris.instrument_func(function)
    shortest = {}

    def one_input(data):
        case = decode(data)
        try:
            check(case)
        except Exception as error:
            kind = kind_of(error)
            if len(data) < shortest.get(kind, sys.maxsize):
                shortest[kind] = len(data)
                print(f"{MARK} {kind}: {case!a}", flush=True)

    atheris.Setup([sys.argv[0], *sys.argv[2:]], one_input)
    atheris.Fuzz()


def _functions(holder, module):
    for member in vars(holder).values():
        if getattr(member, "__module__", None) == module:
            if isinstance(member, type):
                yield from _functions(member, module)
            elif hasattr(member, "__code__"):
                yield member
