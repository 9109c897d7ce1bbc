"""A Scrapyd node, and a job on it."""

import logging
import re
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import httpx

from kbcrawler.config.certificates import ssl_context
from kbcrawler.config.environment import expand
from kbcrawler.errors import KbError, UsageError
from kbcrawler.spiders.job import read_result

PROJECT = "kbcrawler"
PORT = 6800
# How long a node may be out of reach in mid-job before the job counts as failed.
PATIENCE_SECONDS = 60


class Node:
    """A client for one Scrapyd server. `name` is its address without user and password."""

    def __init__(self, typed: str) -> None:
        scheme, _, rest = expand(typed.strip(), "in --scrapyd").rpartition("://")
        credentials, _, place = rest.rpartition("@")
        port = f":{PORT}" if not scheme and re.fullmatch(r"[^:/]+", place) else ""
        try:
            url = httpx.URL(f"{scheme or 'http'}://{place}{port}")
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise UsageError(f"Give --scrapyd an address such as http://host:{PORT}.")
        self.name = str(url).rstrip("/")
        user, _, password = map(unquote, credentials.partition(":"))
        logging.getLogger("httpx").setLevel(logging.WARNING)
        self._client = httpx.Client(
            verify=ssl_context(),
            base_url=url,
            auth=(user, password) if credentials else None,
            timeout=httpx.Timeout(60, connect=10),
        )

    def request(self, method: str, path: str, **how: Any) -> httpx.Response:
        """Send an HTTP request. Raises KbError if the node is down or refuses the login."""
        try:
            response = self._client.request(method, path, **how)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise KbError(f"{self.name} does not answer ({cause}).") from None
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise KbError(f"{self.name} wants another user or password: http://USER:PASSWORD@host.")
        return response

    def call(self, method: str, service: str, **how: Any) -> dict[str, Any]:
        """Call a service of Scrapyd's JSON API, and return its reply."""
        response = self.request(method, f"{service}.json", **how)
        try:
            reply = dict(response.json())
        except (ValueError, TypeError):
            code = response.status_code
            raise KbError(f"{self.name} does not answer as Scrapyd does (HTTP {code}).") from None
        if reply.get("status") != "ok":
            cause = str(reply.get("message")).strip().rpartition("\n")[2]
            raise KbError(f"{self.name} refused: {cause}")
        return reply

    def check(self) -> None:
        """Raise KbError unless the node answers and has the project deployed."""
        if PROJECT not in self.call("GET", "listprojects", timeout=10).get("projects", ()):
            raise KbError(f"{self.name} has no project {PROJECT}. Run scrapyd-deploy for it.")


class NodeJob:
    """A job on a node, scheduled when it is created."""

    def __init__(
        self,
        node: Node,
        arguments: Mapping[str, str],
        settings: Mapping[str, str],
        priority: int = 0,
    ) -> None:
        self._node = node
        self._id = uuid.uuid4().hex
        self._log = f"logs/{PROJECT}/site/{self._id}.log"
        self._heard = time.monotonic()
        data = {
            **arguments,
            "project": PROJECT,
            "spider": "site",
            "jobid": self._id,
            "priority": priority,
            "setting": [f"{name}={value}" for name, value in settings.items()],
        }
        try:
            node.call("POST", "schedule", data=data)
        except BaseException:  # Ctrl-C too: the node may have taken the job all the same
            self.stop()
            raise

    def result(self) -> dict[str, Any] | None:
        """Return the job's result, or None while it waits or runs.

        Raises KbError if it ended without one.
        """
        node = self._node
        try:
            reply = node.call("GET", "status", params={"project": PROJECT, "job": self._id})
            is_over = reply["currstate"] not in ("pending", "running")
            log = node.request("GET", self._log) if is_over else None
        except KbError as error:
            if time.monotonic() - self._heard < PATIENCE_SECONDS:
                return None
            raise KbError(f"{error} The result of job {self._id} is unknown.") from None
        self._heard = time.monotonic()
        if log is None:
            return None
        if not log.is_success:
            raise KbError(
                f"{node.name} has no log of job {self._id}, so its result is unknown. "
                "Either it never started, or the node's logs_dir is not set."
            )
        if result := read_result(log.text):
            return result
        raise KbError(f"The job was cancelled, was killed or crashed. See {node.name}/{self._log}")

    def stop(self) -> None:
        """Cancel the job, if the node can be reached."""
        with suppress(KbError):
            self._node.call("POST", "cancel", data={"project": PROJECT, "job": self._id}, timeout=5)
