"""A real gateway process."""

import os
import re
import subprocess
import threading
from urllib.parse import urlsplit

from .client import COMMAND, TIMEOUT, eventually

_NOT_INHERITED = ("ARGREPAIR_DISABLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


class Gateway:
    """`with Gateway(upstream_url, folder, *flags) as gateway`. Its workspace and its state are both in `folder`."""

    def __init__(self, upstream, folder, *flags, env=None, command=COMMAND):
        self.root, self.state = folder.resolve() / "root", folder.resolve() / "state"
        self.root.mkdir(parents=True, exist_ok=True)
        self.env = {
            **{name: value for name, value in os.environ.items() if _is_inherited(name)},
            "ARGREPAIR_STATE_DIR": str(self.state),
            **(env or {}),
        }
        arguments = ["gateway", "--upstream", upstream, "--port", "0", "--root", self.root, *flags]
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=self.env
        )
        first_line = self.process.stdout.readline()
        assert first_line, self.process.stderr.read()
        self.url = first_line.split()[-1]
        """The base URL, with the upstream's path."""
        self.port = urlsplit(self.url).port
        self.lines = []
        """What it has written to the terminal since, less the time."""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stderr:
            self.lines.append(re.sub(r"^\d\d:\d\d:\d\d ", "", line.rstrip("\n")))

    def said(self, text):
        """Waits for terminal lines that hold `text`."""
        return eventually(lambda: [line for line in self.lines if text in line])

    def wait(self):
        """The exit status. After it, `lines` is whole."""
        status = self.process.wait(TIMEOUT)
        self._reader.join(TIMEOUT)
        return status

    def close(self):
        """Ends the daemon too, if the gateway started one."""
        self.process.terminate()
        try:
            self.wait()
        finally:
            self.process.kill()
            self.process.stdout.close()
            self.process.stderr.close()
            if (self.state / "run").is_dir():
                subprocess.run([*COMMAND, "stop", "--all"], env=self.env, capture_output=True, timeout=TIMEOUT)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def _is_inherited(name):
    return not (name in _NOT_INHERITED or name.startswith("OTEL_") or name.lower().endswith("_proxy"))
