"""Spreads the sites over Scrapyd nodes, and refuses to send them a secret in plain text.

Each site stays on the node that holds its store.
"""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from kbcrawler.config.plan import default_folder
from kbcrawler.errors import KbError
from kbcrawler.fleet.node import Node, NodeJob
from kbcrawler.fleet.placements import Placements
from kbcrawler.fleet.tasks import Task
from kbcrawler.publishing.hooks import CommandResult
from kbcrawler.spiders.job import SURVEY
from kbcrawler.terminal import warn

_VARIABLE = re.compile(r"\$\{[^}]*\}")
_PLAIN_HEADER = re.compile(r"(?i)headers\.(accept(-\w+)?|user-agent|from|referer|cache-control)$")
_SECRET_NAME = re.compile(
    r"(?i)(^|[._-])(auth|authorization|cookies?|headers|pass|password|secret|token|key)([.]|$)"
)
_CREDENTIALS = re.compile(r"(?:[\w+]+://)?+(.*)@")
_KEY_OPTION = re.compile(r"(?i)[?&][\w-]*(?:password|key|token)=([^&]*)")

# The Scrapyd priority of the job that lists a node's stores, so that it waits for no crawl.
_FIRST_IN_QUEUE = 100


def find_plain_secret(table: Mapping[str, Any], above: str = "") -> str | None:
    """Return the name of a value that is a secret written out, in place of a `${NAME}`."""
    for key, value in table.items():
        name = above + key
        if isinstance(value, Mapping):
            if found := find_plain_secret(value, f"{name}."):
                return found
        elif not _PLAIN_HEADER.search(name):
            texts = map(str, value if isinstance(value, list) else [value])
            secrets = (secret for text in texts for secret in _secrets(name, text))
            if any(secret.strip() and not _VARIABLE.search(secret) for secret in secrets):
                return name
    return None


def _secrets(name: str, text: str) -> Iterator[str]:
    if name == "auth":
        yield text.partition(":")[2] or text
    elif _SECRET_NAME.search(name):
        yield from re.split(r"[;\n]", text) if name in ("cookies", "headers") else [text]
    elif name == "sync":
        # Chroma and Qdrant have no users: a name alone is their key.
        yield from _in_address(text, user_is_key=not text.lower().startswith(("p", "$")))
    elif re.match(r"[\w+]+://", text) or "PROX" in name:
        for address in text.split(","):
            yield from _in_address(address.strip(), user_is_key=False)


def _in_address(address: str, *, user_is_key: bool) -> Iterator[str]:
    yield from _KEY_OPTION.findall(address)
    if credentials := _CREDENTIALS.match(re.split(r"\?[\w-]+=", address)[0]):
        user, _, password = credentials[1].partition(":")
        yield password or (user if user_is_key else "")


def _folder(task: Task) -> str:
    """Return the site's folder on its node, relative to the one that Scrapyd runs in."""
    return Path(task.handed_table.get("out") or default_folder(task.source)).as_posix()


class SiteJob:
    """A `Job` that crawls one site on a Scrapyd node."""

    def __init__(self, node: Node, task: Task) -> None:
        self._task = replace(task, folder=Path(_folder(task)))
        settings = {name: v for name, v in task.settings.items() if name != "KB_SITES_FILE"}
        self._job = NodeJob(node, task.spider_arguments(Path(task.file.name)), settings)

    def poll(self) -> CommandResult | None:
        """Return the crawl's result, or None while it waits or runs."""
        try:
            run = self._job.result()
        except KbError as error:
            return self._task.failure(str(error))
        return cast(CommandResult, run | {"source": self._task.source}) if run else None

    def stop(self) -> None:
        """Cancel the job on its node."""
        self._job.stop()


class Cluster:
    """The `Machines` protocol, for Scrapyd nodes."""

    interval = 0.5

    def __init__(self, nodes: list[Node], sites_file: Path) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._placements = Placements(sites_file)
        self._down: dict[str, str] = {}

    def place(self, tasks: list[Task]) -> list[tuple[Task, str]]:
        """Give each site the node that has its store, and a new site the least loaded node."""
        for node in self._nodes.values():
            try:
                node.check()
            except KbError as error:
                self._down[node.name] = str(error)
        tasks = list(map(_without_secrets, tasks))
        folders = [_folder(task) for task in tasks if not task.refusal]
        sites = self._placements.record.sites
        unplaced = [folder for folder in folders if sites.get(folder) not in self._nodes]
        doubt = self._find(unplaced) if unplaced else ""
        for cause in self._down.values():
            warn(f"Warning: {cause}")

        load = Counter(sites[folder] for folder in folders if folder in sites)
        live = [name for name in self._nodes if name not in self._down]
        for folder in folders if live and not doubt else ():
            if folder not in sites:
                sites[folder] = min(live, key=load.__getitem__)
                load[sites[folder]] += 1
        self._placements.save()
        return [self._placed(task, doubt or "No node answers.") for task in tasks]

    def _find(self, folders: list[str]) -> str:
        """Ask the nodes for these stores. Returns why no new store may be created, or ""."""
        record = self._placements.record
        held = self._survey(folders)
        found = {folder: node for node, theirs in held.items() for folder in theirs}
        was_lost = any(folder not in record.sites for folder in found)
        record.sites.update(found)
        unasked = [name for name in self._down if name not in record.asked]
        # A store that the record lacked shows that the nodes were in use before the record existed.
        record.in_doubt = bool(unasked) and (was_lost or record.in_doubt)
        record.asked.extend(name for name in held if name not in record.asked)
        if not record.in_doubt:
            return ""
        return (
            f"Its store may be on a node that is down. {self._down[unasked[0]]} "
            "To start the site afresh on another, leave that node out."
        )

    def _survey(self, folders: list[str]) -> dict[str, list[str]]:
        held: dict[str, list[str]] = {}
        jobs: dict[str, NodeJob] = {}
        with ExitStack() as stack:
            while left := [n for n in self._nodes if n not in held and n not in self._down]:
                for name in left:
                    try:
                        if name not in jobs:
                            asked = {SURVEY: json.dumps(folders)}
                            jobs[name] = NodeJob(self._nodes[name], asked, {}, _FIRST_IN_QUEUE)
                            stack.callback(jobs[name].stop)
                        elif result := jobs[name].result():
                            held[name] = result.get("held", [])
                    except KbError as error:
                        self._down[name] = str(error)
                time.sleep(self.interval)
        return held

    def _placed(self, task: Task, why_unplaced: str) -> tuple[Task, str]:
        if task.refusal:
            return task, ""
        node = self._placements.record.sites.get(_folder(task), "")
        if not node:
            return replace(task, refusal=why_unplaced), ""
        afresh = f"To start it afresh elsewhere, delete its line in {self._placements.path}."
        if node not in self._nodes:
            cause = f"Its store is on {node}, which no --scrapyd names."
            return replace(task, refusal=f"{cause} {afresh}"), node
        if node in self._down:
            cause = f"Its store is on a node that is down. {self._down[node]}"
            return replace(task, refusal=f"{cause} {afresh}"), node
        return task, node

    def start(self, task: Task, place: str) -> SiteJob:
        """Schedule a site's crawl on the named node."""
        return SiteJob(self._nodes[place], task)

    def ended(self, task: Task, run: CommandResult) -> None:
        """Save the site's status after its run."""
        self._placements.note(task.name, run)


def _without_secrets(task: Task) -> Task:
    name = find_plain_secret(task.handed_table) or find_plain_secret(task.settings)
    if task.refusal or not name:
        return task
    return replace(
        task,
        refusal=f"`{name}` may hold a secret, which Scrapyd would show and log. Write it as "
        "${NAME}, and set NAME in the environment or the .env of each node.",
    )
