"""Child processes that never outlive their test, and patient waiting."""
import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

PATIENCE = 120  # seconds; only a failing test waits this long
DIES_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]


def wait_for(what, condition, patience=PATIENCE, every=0.1):
    """Gives the first true value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {patience} s for {what}")
        time.sleep(every)
    return value


def reads_by(pid):
    """How many `read` calls it has made, with those of its children that have ended."""
    return int(re.search(r"syscr: (\d+)", Path(f"/proc/{pid}/io").read_text())[1])


def status_of(pid, name):
    """A number from /proc/PID/status, or zero once the process has ended."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        found = re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)
        return int(found[1]) if found else 0
    return 0


class Process:
    """Start it from the main thread, since it dies with the thread that started it."""

    def __init__(self, command, log_file):
        self.command = command
        self.log_file = log_file
        self.environment = {}
        self.child = None

    def start(self, stdout=None):
        with open(self.log_file, "a") as log:
            self.child = subprocess.Popen(
                [*DIES_WITH_PARENT, *self.command], stdin=subprocess.DEVNULL, text=True,
                stdout=stdout or log, stderr=log, env={**os.environ, **self.environment})

    def running(self):
        return self.child is not None and self.child.poll() is None

    def signal(self, number):
        self.child.send_signal(number)

    def wait(self):
        return self.child.wait(PATIENCE)

    def stop(self):
        """Gives the exit status."""
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        if self.running():
            self.child.kill()
            self.wait()

    def log(self):
        return self.log_file.read_text(errors="replace")

    def children(self):
        """The ids of the processes that it has started."""
        ids = []
        for thread in Path(f"/proc/{self.child.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                ids += map(int, (thread / "children").read_text().split())
        return ids

    def asleep(self):
        """Whether no thread is running or waiting to run. One that spins always is."""
        states = []
        for thread in Path(f"/proc/{self.child.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                states.append((thread / "stat").read_text().rpartition(")")[2].split()[0])
        return "R" not in states
