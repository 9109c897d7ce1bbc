"""Crawling on this machine, each site in its own process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import cast

from kbcrawler.fleet.tasks import Task
from kbcrawler.publishing.hooks import CommandResult
from kbcrawler.publishing.status import save_failure
from kbcrawler.spiders.job import read_result
from kbcrawler.terminal import warn

# The end of a crashed crawl's output is shown: this many characters hold a traceback.
_SHOWN_OUTPUT = 4000
# How long a child may take to exit before it is killed.
_GRACE_SECONDS = 2


class Process:
    """A `Job` that crawls one site in a child process."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._scratch = tempfile.TemporaryDirectory()
        self._result, self._output = (Path(self._scratch.name) / n for n in ("result", "output"))
        self._result.touch()
        with self._output.open("wb") as output:
            # -P: no module in the user's folder may stand in for a library.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "kbcrawler.fleet.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=output,
                start_new_session=True,
                bufsize=0,
            )
        given = {
            "arguments": task.spider_arguments(),
            "settings": dict(task.settings),
            "mode": task.mode,
            "result_file": str(self._result),
        }
        assert self._process.stdin
        self._input = self._process.stdin
        with suppress(BrokenPipeError):
            self._input.write(f"{json.dumps(given)}\n".encode())

    def poll(self) -> CommandResult | None:
        """Return the crawl's result, or None while it runs. A crash becomes a failed result."""
        if (code := self._process.poll()) is None:
            return None
        run = cast(CommandResult | None, read_result(self._result.read_text("utf-8", "replace")))
        output = self._output.read_text("utf-8", "replace")
        self.stop()
        if run is None or "Traceback" in output or "LOG_LEVEL" in self._task.settings:
            warn(f"{self._task.name}: {output[-_SHOWN_OUTPUT:].strip() or 'no output'}")
        if run is None:
            how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
            run = self._task.failure(f"The crawl {how}, before it was done.")
        if "totals" not in run and self._task.folder:
            run = self._task.failure(run["message"])
            save_failure(self._task.folder, run)
        return run

    def stop(self) -> None:
        """End the child, and its browser. A crawl commits every page, so nothing is lost."""
        self._input.close()
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS)
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()


class ThisMachine:
    """The `Machines` protocol, for crawls on this machine."""

    interval = 0.1

    def place(self, tasks: list[Task]) -> list[tuple[Task, str]]:
        """Assign every task to this machine."""
        return [(task, "") for task in tasks]

    def start(self, task: Task, place: str) -> Process:
        """Start a site's crawl in a child process."""
        return Process(task)

    def ended(self, task: Task, run: CommandResult) -> None:
        """Do nothing, since each local knowledge base stores its own last result."""
