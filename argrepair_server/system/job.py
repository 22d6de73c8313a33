"""Running a program in the foreground, so that the terminal, the signals and the exit status are its own.

It shares our process group, so the terminal's keys reach it as they would without us. We stop only once it has
stopped, which leaves it time to restore the screen before the shell takes it back.
"""

import contextlib
import os
import resource
import signal
import time
from collections.abc import Mapping

_KEYS = {signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP}
_AWAITED = _KEYS | {signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGCHLD}
_SECONDS_TO_END = 5.0


class Job:
    def __init__(self, command: list[str], environment: Mapping[str, str]) -> None:
        """Starts the program. Raises OSError."""
        # Without a handler, some systems discard it.
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
        ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
        self.pid = os.posix_spawnp(command[0], command, environment, setsigmask=self._mask, setsigdef=ignored_by_python)
        self.has_lost_helper = False

    def detach(self) -> None:
        """Takes a forked helper away from the terminal and its signals."""
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        self.stop_forwarding()

    def stop_forwarding(self) -> None:
        for number in signal.sigpending() & _AWAITED:
            signal.sigwait([number])
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def wait(self, helper: int) -> int:
        """The program's exit status, or less its signal. It is ended if the child process `helper` ends first."""
        while True:
            number, is_only_ours = self._next_signal()
            if number != signal.SIGCHLD:
                if is_only_ours:
                    os.kill(self.pid, number)
                continue
            changed, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
            if changed and not os.WIFSTOPPED(status):
                return os.waitstatus_to_exitcode(status)
            if changed:
                _raise(os.WSTOPSIG(status))
                os.kill(self.pid, signal.SIGCONT)
            if os.waitpid(helper, os.WNOHANG)[0]:
                self.has_lost_helper = True
                self.end()
                return 1

    def _next_signal(self) -> tuple[int, bool]:
        """The terminal, and the program itself, signal the whole group."""
        if not hasattr(signal, "sigwaitinfo"):  # macOS
            number = signal.sigwait(_AWAITED)
            return number, number not in _KEYS
        sent = signal.sigwaitinfo(_AWAITED)
        return sent.si_signo, sent.si_pid != self.pid and (sent.si_pid != 0 or sent.si_signo not in _KEYS)

    def end(self) -> None:
        """Asks the program to end, and kills it if it does not. The helper may call this too."""
        deadline = time.monotonic() + _SECONDS_TO_END
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGTERM)
            os.kill(self.pid, signal.SIGCONT)
            while time.monotonic() < deadline:
                time.sleep(0.05)
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(self.pid, os.WNOHANG)
                os.kill(self.pid, 0)
            os.kill(self.pid, signal.SIGKILL)


def _raise(number: int) -> None:
    """Raising it before unblocking makes it one with the same signal from the terminal."""
    signal.raise_signal(number)
    signal.pthread_sigmask(signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_UNBLOCK, [number]))


def die_of(number: int) -> int:
    """Ends as the program did: a shell goes on with its script after status 130, but not after SIGINT."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    _raise(number)
    return 128 + number
