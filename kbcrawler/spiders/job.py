"""A crawl as a job of `crawl --all` or of Scrapyd: how it gets its site, and tells its result."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kbcrawler.config.sites import HANDED_FILE
from kbcrawler.store.database import STORE_FILE
from kbcrawler.terminal import printable

# Arguments: a site's table, in place of sites.toml; and folders to look for stores in.
SITE = "_site"
SURVEY = "_survey"
RESULT_MARK = "kbcrawler result: "


@contextmanager
def handed_file(site: str) -> Iterator[Path]:
    """Write a site's table to a temporary sites file, and yield its path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / HANDED_FILE
        path.write_text(site, "utf-8")
        yield path


def survey(folders: str) -> dict[str, Any]:
    """Report which of these folders, given as a JSON list, hold a store on this machine."""
    return {"held": [name for name in json.loads(folders) if (Path(name) / STORE_FILE).is_file()]}


def log_result(log_file: str, text: str, result: Mapping[str, Any]) -> None:
    """Append a job's result to its log, since Scrapyd serves the log but keeps no exit code."""
    with Path(log_file).open("a", encoding="utf-8") as log:
        log.write(f"{printable(text)}\n{RESULT_MARK}{json.dumps(result)}\n")


def read_result(log: str) -> dict[str, Any] | None:
    """Read a job's result from its log. Returns None if the job did not come to its end."""
    _, mark, rest = f"\n{log}".rpartition(f"\n{RESULT_MARK}")
    try:
        return dict(json.loads(rest.partition("\n")[0])) if mark else None
    except ValueError:
        return None
