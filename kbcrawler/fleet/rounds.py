"""One round over the sites, a few at a time, wherever they are crawled."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from kbcrawler.errors import KbError
from kbcrawler.fleet.tasks import Task
from kbcrawler.publishing.hooks import CommandResult, error_of, notify


class Job(Protocol):
    """One site's running crawl."""

    def poll(self) -> CommandResult | None:
        """Return the crawl's result, or None while it runs."""

    def stop(self) -> None:
        """End the crawl."""


class Machines(Protocol):
    """Where crawls run: this machine, or Scrapyd nodes. Jobs are polled every `interval` s."""

    interval: float

    def place(self, tasks: list[Task]) -> list[tuple[Task, str]]:
        """Pair each task with a machine's name. One that cannot be placed gets a refusal."""

    def start(self, task: Task, place: str) -> Job:
        """Start the task on the named machine."""

    def ended(self, task: Task, run: CommandResult) -> None:
        """Record a task's result."""


class Round:
    """Crawls each site once, at most `jobs` at a time on each machine."""

    def __init__(
        self, machines: Machines, jobs: int, on_end: Callable[[CommandResult], None]
    ) -> None:
        self._machines = machines
        self._jobs = jobs
        self._on_end = on_end
        self._running: list[tuple[Task, str, Job]] = []
        self._results: dict[str, CommandResult] = {}

    def run(self, tasks: list[Task]) -> list[CommandResult]:
        """Run the tasks and return their results, in order. On any error, stop every job."""
        waiting = self._machines.place(tasks)
        try:
            while waiting or self._running:
                waiting = [entry for entry in waiting if not self._try_start(*entry)]
                time.sleep(self._machines.interval if self._running else 0)
                for task, place, job in list(self._running):
                    if run := job.poll():
                        self._running.remove((task, place, job))
                        self._end(task, place, run)
        finally:
            for _, _, job in self._running:
                job.stop()
        return [self._results[task.name] for task in tasks]

    def _try_start(self, task: Task, place: str) -> bool:
        if task.refusal:
            self._end(task, place, task.failure(task.refusal))
            return True
        busy = Counter(place for _, place, _ in self._running)
        # Two crawls of one host at once would double its pace.
        if busy[place] >= self._jobs or any(t.host == task.host for t, _, _ in self._running):
            return False
        try:
            self._running.append((task, place, self._machines.start(task, place)))
        except (KbError, OSError) as error:
            self._end(task, place, task.failure(str(error)))
        return True

    def _end(self, task: Task, place: str, run: CommandResult) -> None:
        run = {"site": task.name, **run, "ok": not error_of(run)}
        if place:
            run["node"] = place
        self._machines.ended(task, run)
        run.pop("standing", None)
        self._results[task.name] = run
        self._on_end(run)
        notify(task.webhook, run, task.notified_file if place else None)
