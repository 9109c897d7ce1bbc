"""The file beside sites.toml that says which node has each site's store, and its last status."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec

from kbcrawler.errors import KbError
from kbcrawler.files import read_saved, replacing
from kbcrawler.publishing.hooks import CommandResult
from kbcrawler.publishing.status import SiteStatus


class PlacementFile(msgspec.Struct):
    """The file's content.

    `sites` maps a folder to its node. `asked` has the nodes that have listed their stores.
    `in_doubt` says that a node which could not be asked probably has some.
    """

    sites: dict[str, str] = {}
    asked: list[str] = []
    in_doubt: bool = False
    last: dict[str, SiteStatus] = {}


class Placements:
    """Reads and writes the file."""

    def __init__(self, sites_file: Path) -> None:
        self.path = sites_file.with_suffix(".nodes.json")
        text = read_saved(self.path) if self.path.exists() else "{}"
        try:
            self.record = msgspec.json.decode(text, type=PlacementFile)
        except msgspec.DecodeError as error:
            raise KbError(
                f"Cannot read {self.path}: {error}. Delete it, and the nodes are asked again."
            ) from None

    def last_known(self, site: str) -> SiteStatus | None:
        """Return the site's status after its last run on a node, if it had one."""
        return self.record.last.get(site)

    def note(self, site: str, run: CommandResult) -> None:
        """Save a site's status after a run. If the node sent none, update the last one."""
        before = self.last_known(site) or SiteStatus(site=site, folder=run["folder"])
        told: dict[str, Any] = run.get("standing") or asdict(before)
        self.record.last[site] = replace(
            msgspec.convert(told, SiteStatus),
            site=site,
            node=run.get("node") or before.node,
            last_run=run["finished"],
            result=run["result"],
            message=run["message"],
        )
        self.save()

    def save(self) -> None:
        """Write the file."""
        with replacing(self.path) as file:
            file.write(f"{json.dumps(msgspec.to_builtins(self.record), indent=2)}\n".encode())
