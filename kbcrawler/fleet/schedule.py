"""`crawl --all` and `crawl --every`, from the first round until they are stopped."""

import json
import re
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial

from kbcrawler.errors import KbError, UsageError
from kbcrawler.fleet.local import ThisMachine
from kbcrawler.fleet.rounds import Machines, Round
from kbcrawler.fleet.status import results_table
from kbcrawler.fleet.tasks import Task, every_site, one_site, require_sites_file
from kbcrawler.publishing.hooks import CommandResult, describe_result, error_of
from kbcrawler.store.database import STORE_ERRORS, STORE_FILE, Store
from kbcrawler.store.search_index import embedded_texts, index_keys, latest_model
from kbcrawler.store.versions import current
from kbcrawler.terminal import say, warn

_UNITS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?|hourly": 3600,
    "d|days?|daily": 86400,
    "w|weeks?|weekly": 7 * 86400,
}
# A period of over a year is a typing error.
_LONGEST = 366 * 86400


def parse_duration(typed: str) -> float:
    """Convert a time such as "24h", "1h30m", "2 days" or "daily" to seconds.

    A bare number is refused, since it could be meant in any unit.
    """
    text = "".join(typed.lower().split())
    parts = re.findall(r"(\d+(?:\.\d+)?|^)([a-z]+)", text[:40])
    lengths = [
        next((length for names, length in _UNITS.items() if re.fullmatch(names, unit)), 0)
        for _, unit in parts
    ]
    total = sum(float(n or 1) * length for (n, _), length in zip(parts, lengths, strict=True))
    if "".join(map("".join, parts)) != text or 0 in lengths or not 0 < total <= _LONGEST:
        raise UsageError(f"Bad value {typed!r} for --every: give a time such as 30m, 24h or 7d.")
    return total


def crawl_unattended(
    arguments: Mapping[str, str],
    settings: Mapping[str, str],
    *,
    all_sites: bool,
    every: str | None,
    nodes: Sequence[str],
    jobs: int,
    as_json: bool,
) -> int:
    """Crawl one site or all of them, once or every so often. Returns the exit code."""
    period = None if every is None else parse_duration(every)
    if period and arguments.get("force"):
        raise UsageError("--force with --every would let every bad crawl through. Use it once.")
    read_tasks = partial(every_site if all_sites else one_site, arguments, settings)
    tasks = read_tasks()
    machines: Callable[[], Machines] = ThisMachine
    if nodes:
        from kbcrawler.fleet.cluster import Cluster
        from kbcrawler.fleet.node import Node

        machines = partial(Cluster, [Node(url) for url in nodes], require_sites_file(settings))

    def run_round() -> bool:
        results = Round(machines(), jobs, _progress if all_sites else lambda _: None).run(tasks)
        _show(results, all_sites=all_sites, as_json=as_json, indent=None if period else 2)
        for task in () if nodes else tasks:
            _index_if_searched(task)
        return not any(map(error_of, results))

    _interrupt_on_signals()
    try:
        if period is None:
            return 0 if run_round() else 1
        while True:
            due = time.time() + period
            try:
                run_round()
            except KbError as error:
                warn(f"Error: {error}")
            if not _wait_until(due):
                return 0
            tasks = _read_again(read_tasks, tasks)
    except KeyboardInterrupt:
        warn("\nStopped. Run the same command again to go on from here.")
        return 1


def _index_if_searched(task: Task) -> None:
    """Complete the index of a site that has been searched before. A failure is only a warning."""
    if not task.folder or not (task.folder / STORE_FILE).is_file():
        return
    try:
        with Store.open(task.folder) as store:
            if not index_keys(store):
                return
            from kbcrawler.providers.search_models import Models
            from kbcrawler.retrieval.searcher import Searcher

            searcher = Searcher(current(store), Models())
            model = latest_model(store)
            # Asking the store first spares an endpoint a call in every round.
            if not model or not embedded_texts(store, model).issuperset(searcher.index.keys):
                searcher.prepare()
    except STORE_ERRORS as error:
        warn(f"Warning: {task.name} was not indexed. {error}")


def _interrupt_on_signals() -> None:
    numbers = (signal.SIGINT, signal.SIGTERM)

    def interrupt(*_: object) -> None:
        for number in numbers:  # a second one would cut short the stopping of the jobs
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)


def _wait_until(due: float) -> bool:
    """Sleep until the time `due`, and return False if interrupted.

    It sleeps in steps, since a sleep does not count the time that the machine is suspended.
    """
    try:
        start = datetime.fromtimestamp(max(due, time.time()))
        warn(f"The next round starts at {start:%Y-%m-%d %H:%M:%S}.")
        while (left := due - time.time()) > 0:
            time.sleep(min(left, 60))
    except KeyboardInterrupt:
        return False
    return True


def _read_again(read_tasks: Callable[[], list[Task]], before: list[Task]) -> list[Task]:
    try:
        return read_tasks()
    except KbError as error:
        warn(f"Error: {error} This round crawls what the last one did.")
        return before


def _progress(run: CommandResult) -> None:
    warn(f"{run['site']}: {run['result']}")


def _show(
    results: list[CommandResult], *, all_sites: bool, as_json: bool, indent: int | None
) -> None:
    if as_json:
        say(json.dumps(results if all_sites else results[0], indent=indent))
    else:
        say(results_table(results) if all_sites else describe_result(results[0]))
    for run in filter(error_of, results):
        warn(f"Error: {run['site']}: {error_of(run)}")
