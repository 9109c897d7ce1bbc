"""One round over the sites, a few at a time, wherever they are crawled."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from kbcrawler.errors import KbError
from kbcrawler.fleet.tasks import Task
from kbcrawler.publishing.follow_up import Ending, notify, problem


class Job(Protocol):
    def poll(self) -> Ending | None:
        """None while it runs."""

    def stop(self) -> None: ...


class Machines(Protocol):
    interval: float

    def place(self, tasks: list[Task]) -> list[tuple[Task, str]]:
        """Each task with its machine's name, or with a refusal."""

    def start(self, task: Task, place: str) -> Job: ...

    def ended(self, task: Task, ending: Ending) -> None: ...


class Round:
    """`jobs` is how many sites each machine crawls at once."""

    def __init__(self, machines: Machines, jobs: int, on_end: Callable[[Ending], None]) -> None:
        self._machines = machines
        self._jobs = jobs
        self._on_end = on_end
        self._running: list[tuple[Task, str, Job]] = []
        self._endings: dict[str, Ending] = {}

    def run(self, tasks: list[Task]) -> list[Ending]:
        """The endings, in the order of the tasks. However it ends, it leaves no job behind."""
        waiting = self._machines.place(tasks)
        try:
            while waiting or self._running:
                waiting = [entry for entry in waiting if not self._try_start(*entry)]
                time.sleep(self._machines.interval if self._running else 0)
                for task, place, job in list(self._running):
                    if ending := job.poll():
                        self._running.remove((task, place, job))
                        self._end(task, place, ending)
        finally:
            for _, _, job in self._running:
                job.stop()
        return [self._endings[task.name] for task in tasks]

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

    def _end(self, task: Task, place: str, ending: Ending) -> None:
        ending = {"site": task.name, **ending, "ok": not problem(ending)}
        ending |= {"node": place} if place else {}
        self._machines.ended(task, ending)
        ending.pop("standing", None)
        self._endings[task.name] = ending
        self._on_end(ending)
        notify(task.webhook, ending, task.notified_file if place else None)
