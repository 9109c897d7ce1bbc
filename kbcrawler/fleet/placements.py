"""Which node holds each site's store, and how the site last stood: a file beside sites.toml."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec

from kbcrawler.errors import KbError
from kbcrawler.files import read_saved, replacing
from kbcrawler.publishing.follow_up import Ending
from kbcrawler.publishing.status import Standing


class Record(msgspec.Struct):
    """`sites` maps a folder to its node, and the nodes in `asked` have told which they hold.

    `in_doubt` says that a node which could not be asked is likely to hold some.
    """

    sites: dict[str, str] = {}
    asked: list[str] = []
    in_doubt: bool = False
    last: dict[str, Standing] = {}


class Placements:
    def __init__(self, sites_file: Path) -> None:
        self.path = sites_file.with_suffix(".nodes.json")
        text = read_saved(self.path) if self.path.exists() else "{}"
        try:
            self.record = msgspec.json.decode(text, type=Record)
        except msgspec.DecodeError as error:
            raise KbError(
                f"Cannot read {self.path}: {error}. Delete it, and the nodes are asked again."
            ) from None

    def last_known(self, site: str) -> Standing | None:
        return self.record.last.get(site)

    def note(self, site: str, ending: Ending) -> None:
        """What the node told of the site, else what it last did, with this run's result."""
        before = self.last_known(site) or Standing(site=site, folder=ending["folder"])
        told: dict[str, Any] = ending.get("standing") or asdict(before)
        self.record.last[site] = replace(
            msgspec.convert(told, Standing),
            site=site,
            node=ending.get("node") or before.node,
            last_run=ending["finished"],
            result=ending["result"],
            message=ending["message"],
        )
        self.save()

    def save(self) -> None:
        with replacing(self.path) as file:
            file.write(f"{json.dumps(msgspec.to_builtins(self.record), indent=2)}\n".encode())
