"""One message a line."""

from tests.fuzz.harness import require
from tests.fuzz.streams import GOOD, check_stream, fuzz_framing

SEEDS = [GOOD, b'\n{"id":"a","params":[NaN,"\\ud800"]}\r\n[]', b'{"jsonrpc":"2.0","id":-1.5,"result":null}']


def check(junk):
    check_stream(junk)
    items = check_stream(GOOD + b"\n" + junk + b"\n" + GOOD)
    require(items[0] == GOOD, "the message before junk is lost")
    require(len(items) > 1 and items[-1] == GOOD, "the message after junk is lost")


if __name__ == "__main__":
    fuzz_framing(check, SEEDS)
