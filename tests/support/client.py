"""A raw JSON-RPC client for the real process. It shares no code with the server or with pygls."""

import contextlib
import json
import queue
import subprocess
import sys
import threading
import time

COMMAND = [sys.executable, "-m", "argrepair_server"]
TIMEOUT = 60
MEMORY_CAP = "import resource\nresource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))"


def run(*arguments, stdin="", command=COMMAND, **options):
    return subprocess.run(
        [*command, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options
    )


def eventually(check):
    """The first true result of `check`, for what a server notices by itself."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def patched(code):
    """The command, with `code` run first."""
    return [sys.executable, "-c", f"import sys\nfrom argrepair_server.cli import main\n{code}\nsys.exit(main())"]


def frame(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def message(method, params=None, id=None):
    head = {"jsonrpc": "2.0"} if id is None else {"jsonrpc": "2.0", "id": id}
    return json.dumps({**head, "method": method, **({} if params is None else {"params": params})}).encode()


class Client:
    def __init__(self, arguments, lines=False, reading=True, command=COMMAND, **options):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*command, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, **options)
        self.lines = lines
        self.bodies = []
        self.unclaimed = []
        self._arrivals = queue.Queue()
        self._id = 0
        if reading:
            self.start_reading()

    def start_reading(self):
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        output = self.process.stdout
        while line := output.readline():
            body = line if self.lines else output.read(int(line.split(b":")[1]) + 2)[2:]
            self.bodies.append(body)
            self._arrivals.put(json.loads(body))
        self._arrivals.put(None)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, body):
        self.write(body + b"\n" if self.lines else frame(body))

    def wait_for(self, wanted):
        for found in self.unclaimed:
            if wanted(found):
                self.unclaimed.remove(found)
                return found
        while True:
            found = self._arrivals.get(timeout=TIMEOUT)
            assert found is not None, "the server closed its output"
            if wanted(found):
                return found
            self.unclaimed.append(found)

    def answer_to(self, id):
        return self.wait_for(lambda found: "method" not in found and found["id"] == id)

    def ask(self, method, params=None):
        self._id += 1
        self.send(message(method, params, self._id))
        return self.answer_to(self._id)

    def request(self, method, params=None):
        answer = self.ask(method, params)
        assert "error" not in answer, answer
        return answer["result"]

    def notify(self, method, params=None):
        self.send(message(method, params))

    def register(self, *tools):
        assert self.request("repair/registerTools", {"tools": tools})["rejected"] == []

    def call(self, name, arguments, **more):
        return self.request("repair/toolCall", {"name": name, "arguments": arguments, **more})

    def initialize(self, **more):
        result = self.request("initialize", {"processId": None, "capabilities": {}, **more})
        self.notify("initialized", {})
        return result

    def pushed(self, method, wanted=lambda params: True):
        return self.wait_for(lambda found: found.get("method") == method and wanted(found["params"]))["params"]

    def diagnostics(self, wanted, uri=None):
        """The first published set for which `wanted` is true, with its URI. Hints are left out."""

        def serious(params):
            return [item for item in params["diagnostics"] if item["severity"] != 4]

        params = self.pushed(
            "textDocument/publishDiagnostics", lambda params: uri in (None, params["uri"]) and wanted(serious(params))
        )
        return {**params, "diagnostics": serious(params)}

    def finish(self):
        """Close the input, and return the exit status."""
        self.process.stdin.close()
        return self.process.wait(TIMEOUT)

    def kill(self):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        self.process.stderr.close()
