"""sites.toml: each site's own arguments, selectors and settings."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kbcrawler.config.bot import BotSettings
from kbcrawler.config.environment import environment
from kbcrawler.config.options import Options
from kbcrawler.config.url_secrets import hide_secrets, split_secrets
from kbcrawler.config.validation import find_saved, read_toml, unknown_name_error, validated
from kbcrawler.discovery.urls import path_of, site_of, start_url
from kbcrawler.errors import UsageError

DEFAULT_FILE = Path("sites.toml")
# One site's table, as `crawl --all` hands it to the process or the node that crawls it.
HANDED_FILE = "handed-site.json"


@dataclass(frozen=True)
class SiteEntry:
    """One site of sites.toml. `arguments` and `bot` are validated, and `url` is always given."""

    name: str
    arguments: dict[str, Any]
    settings: dict[str, Any]
    where: str
    file: Path = DEFAULT_FILE
    bot: dict[str, Any] = field(default_factory=dict)

    @property
    def start(self) -> str:
        """Return the start URL, normalized and without secrets."""
        return start_url(split_secrets(self.arguments["url"])[0])


def sites_file(named: Path | str | None = None) -> Path | None:
    """Return the file that KB_SITES_FILE names, else the current folder's sites.toml, if any."""
    if named := named or environment().get("KB_SITES_FILE"):
        return Path(named).expanduser()
    return find_saved(DEFAULT_FILE)


def load_sites(path: Path | None) -> list[SiteEntry]:
    """Read and validate every site in the file."""
    if path is None:
        return []
    if path.name == HANDED_FILE:
        handed = json.loads(path.read_bytes())
        return [site_entry(handed["name"], handed["table"], Path(handed["file"]))]
    return [site_entry(name, table, path) for name, table in site_tables(path).items()]


def load_valid_sites(path: Path | None) -> tuple[list[SiteEntry], dict[str, str]]:
    """Read the sites that are valid, and for each of the others its name and error."""
    entries, errors = [], {}
    if path:
        for name, table in site_tables(path).items():
            try:
                entries.append(site_entry(name, table, path))
            except UsageError as error:
                errors[name] = str(error)
    return entries, errors


def site_tables(path: Path) -> dict[str, dict[str, Any]]:
    """Read each site's table, by name, without validating it."""
    return _tables(read_toml(path), path)


def _tables(tables: Mapping[str, Any], path: Path, above: str = "") -> dict[str, dict[str, Any]]:
    """Find the sites' tables, joining names that TOML splits, as in an unquoted [example.com]."""
    found: dict[str, dict[str, Any]] = {}
    for key, table in tables.items():
        # In [sites."example.com"], the quoted key is the whole host.
        name = key if "." in key else above + key
        if not isinstance(table, dict):
            raise UsageError(f'{key!r} in {path} must stand under a site, such as ["example.com"].')
        has_host = "." in name or ":" in name or "url" in table or name == "localhost"
        inner = {
            inner_key: value
            for inner_key, value in table.items()
            if isinstance(value, dict)
            and inner_key not in (*Options.model_fields, "settings")
            and not (has_host and (inner_key == "bot" or any(word.isupper() for word in value)))
        }
        own = {inner_key: value for inner_key, value in table.items() if inner_key not in inner}
        parts = {name: own} if own or not inner else {}
        # ["example.com"] and [example.com.settings] are two tables to TOML, and one site.
        for site, part in [*parts.items(), *_tables(inner, path, f"{name}.").items()]:
            if twice := found.get(site, {}).keys() & part.keys():
                raise UsageError(f'{min(twice)!r} stands twice under ["{site}"] in {path}.')
            found[site] = found.get(site, {}) | part
    return found


def site_entry(name: str, table: dict[str, Any], path: Path) -> SiteEntry:
    """Validate one site's table. Its relative paths start at the file's folder."""
    if any("${" not in value for value in split_secrets(name)[1].values()):
        raise UsageError(
            f'["{hide_secrets(name)}"] in {path} has a secret in its name, which summaries show. '
            "Name the table for the host, and give the address as its `url`."
        )
    where = f'under ["{name}"] in {path}'
    for key in table:
        if key.isupper():
            raise UsageError(f'{key} {where} is a setting: put it under ["{name}".settings].')
        if key in BotSettings.model_fields:
            raise UsageError(f'{key} {where} is for the bot: put it under ["{name}".bot].')
        if key not in (known := [*Options.model_fields, "settings", "bot"]):
            raise unknown_name_error(key, known, where)
    table = dict(table)
    settings, bot = (_inner_table(table, key, name, where) for key in ("settings", "bot"))
    bot = {"color" if key == "colour" else key: value for key, value in bot.items()}
    validated(BotSettings, bot, f'under ["{name}".bot] in {path}')
    if "url" not in table and not re.fullmatch(r"\S+[.:]\S+|localhost", name.strip()):
        raise UsageError(f'["{name}"] in {path} is not named for a host, so it needs a `url`.')
    options = validated(Options, {"url": name} | table, where)
    arguments = options.model_dump(exclude_unset=True)
    for key in ("out", "questions"):
        if key in arguments:
            arguments[key] = path.parent / arguments[key]
    return SiteEntry(name, arguments, settings, where, path, bot)


def _inner_table(table: dict[str, Any], key: str, name: str, where: str) -> dict[str, Any]:
    if not isinstance(inner := table.pop(key, {}), dict):
        raise UsageError(f'`{key}` {where} must be a table: ["{name}".{key}].')
    return inner


def find_entry(entries: list[SiteEntry], typed: str) -> SiteEntry | None:
    """Find the entry with this name, else the one that best matches this URL."""
    for entry in entries:
        if entry.name == typed.strip():
            return entry
    url = start_url(typed)

    def host(address: str) -> str:
        return (urlsplit(address).hostname or "").removeprefix("www.")

    def fits(entry: SiteEntry) -> bool:
        folder = path_of(entry.start).rstrip("/") + "/"
        ports = {urlsplit(entry.start).port, urlsplit(url).port} - {None}
        same_host = host(entry.start) == host(url) and len(ports) <= 1
        return same_host and f"{path_of(url)}/".startswith(folder)

    return max(
        filter(fits, entries),
        key=lambda entry: (site_of(entry.start) == site_of(url), len(path_of(entry.start))),
        default=None,
    )


def entry_of_folder(entries: list[SiteEntry], folder: Path, url: str) -> SiteEntry | None:
    """Find the entry whose `out` is the folder, else the URL's among those with no `out`."""
    for entry in entries:
        if "out" in entry.arguments and entry.arguments["out"].resolve() == folder.resolve():
            return entry
    return find_entry([entry for entry in entries if "out" not in entry.arguments], url)
