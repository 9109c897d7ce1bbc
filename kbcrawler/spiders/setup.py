"""From spider arguments, sites.toml and settings to a run that may start."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from scrapy.settings import BaseSettings, Settings

from kbcrawler.config.environment import environment
from kbcrawler.config.plan import Plan, make_plan
from kbcrawler.config.sites import SiteEntry, load_sites, sites_file
from kbcrawler.config.tuning import TUNING_NAMES, Tuning
from kbcrawler.config.validation import unknown_name_error, validated
from kbcrawler.crawl.checkpoint import remembered
from kbcrawler.errors import UsageError

# Scrapy's own default, used when there is no delay between requests.
FAST_CONCURRENCY = 16


def configure(settings: BaseSettings, arguments: Mapping[str, Any]) -> tuple[Plan, Tuning]:
    """Validate the arguments, and apply the site's own settings. What `-s` has set still wins."""
    # Scrapyd adds `_job` and `_version`.
    arguments = {name: value for name, value in arguments.items() if not name.startswith("_")}
    entries = load_sites(sites_file(settings.get("KB_SITES_FILE")))
    for entry in entries:
        _check_settings(entry, settings)
    plan = make_plan(arguments, entries, partial(remembered, published_only="url" in arguments))

    if plan.options.pace == "fast":
        settings.setdict({"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}, priority="spider")
    if plan.entry:
        settings.setdict(plan.entry.settings, priority="spider")
    _check_values(
        {name: settings[name] for name in settings if settings.getpriority(name)}, "in the settings"
    )
    if not settings.getpriority("CONCURRENT_REQUESTS"):
        # With a delay, requests queued behind it could not be held back when the server asks.
        concurrency = 1 if settings.getfloat("DOWNLOAD_DELAY") else FAST_CONCURRENCY
        settings.set("CONCURRENT_REQUESTS", concurrency, priority="spider")
    if "KB_REDIS_URL" not in settings:
        settings.set("KB_REDIS_URL", environment().get("KB_REDIS_URL", ""), priority="project")
    tuning = _tuning(settings, "in the settings")
    if tuning.redis_url:
        from kbcrawler.distributed.run_config import use_workers

        use_workers(settings, plan, tuning)
    return plan, tuning


def _tuning(settings: Mapping[str, Any], where: str) -> Tuning:
    ours = {name: settings[name] for name in settings if name.startswith("KB_")}
    for name in ours:
        if name.startswith(("KB_LLM_", "KB_EMBEDDING_")):
            raise UsageError(f"{name} {where} belongs in the environment or in .env.")
    return validated(Tuning, ours, where)


def _check_settings(entry: SiteEntry, settings: BaseSettings) -> None:
    known = {*settings, *TUNING_NAMES}
    for name in entry.settings:
        if name not in known and not name.startswith(("PLAYWRIGHT_", "KB_")):
            raise unknown_name_error(name, known, entry.where)
    _check_values(entry.settings, entry.where)
    _tuning(entry.settings, entry.where)


def _check_values(values: Mapping[str, Any], where: str) -> None:
    """Scrapy reads a setting when it first needs it, which may be in mid-crawl."""
    defaults, given = Settings(), BaseSettings(values)
    if (level := values.get("LOG_LEVEL", "INFO")) not in (levels := logging.getLevelNamesMapping()):
        raise unknown_name_error(str(level), levels, f"for LOG_LEVEL {where}")
    for name, value in values.items():
        default = defaults.get(name)
        try:
            if isinstance(default, bool):
                given.getbool(name)
            elif isinstance(default, int | float) and value != default and given.getfloat(name) < 0:
                raise ValueError
            elif isinstance(default, BaseSettings):
                given.getdict(name)
        except (TypeError, ValueError):
            kinds = {bool: "true or false", BaseSettings: "a table"}
            wanted = kinds.get(type(default), "a number, 0 or more")
            raise UsageError(f"Bad value {value!r} for {name} {where}: give {wanted}.") from None
