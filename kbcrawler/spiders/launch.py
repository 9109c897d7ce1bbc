"""Running the spider as a whole process: its messages, its signals and its exit code."""

import json
import logging
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcessBase
from scrapy.settings import BaseSettings, Settings

from kbcrawler.config.plan import Plan
from kbcrawler.config.tuning import Tuning
from kbcrawler.config.url_secrets import Redactor, hide_secrets
from kbcrawler.crawl.checkpoint import remembered
from kbcrawler.crawl.failures import STORAGE_ERRORS, explained
from kbcrawler.crawl.pool import collect_garbage_seldom
from kbcrawler.crawl.run import Mode, Run
from kbcrawler.discovery.urls import site_of, start_url
from kbcrawler.errors import KbError
from kbcrawler.publishing.follow_up import (
    Ending,
    Followers,
    catch_up,
    ending_without_report,
    notify,
    problem,
    told,
)
from kbcrawler.publishing.status import forget_failure, note_failure, standing
from kbcrawler.publishing.summary import summary
from kbcrawler.spiders import job
from kbcrawler.spiders.setup import configure
from kbcrawler.terminal import say, warn

_STOPPED = b"\nStopped. Run the same command again to go on from here.\n"


def own_process(overrides: Mapping[str, str]) -> tuple[AsyncCrawlerProcess, Crawler]:
    """For a crawl from any folder, with no scrapy.cfg to find the project by."""
    settings = Settings()
    settings.setmodule("kbcrawler.settings", priority="project")
    settings.setdict(dict(overrides), priority="cmdline")
    process = AsyncCrawlerProcess(settings)
    return process, process.create_crawler("site")


def launch(
    process: CrawlerProcessBase,
    crawler: Crawler,
    arguments: Mapping[str, Any],
    *,
    mode: Mode = "crawl",
    as_json: bool = False,
    result_file: str | None = None,
) -> int:
    stop_at_once_on_signal()
    # Scrapyd adds `_job`, and names a log file.
    log_file = crawler.settings["LOG_FILE"] if "_job" in arguments else result_file
    if log_file and job.SURVEY in arguments:
        job.log_result(log_file, "", job.survey(arguments[job.SURVEY]))
        return 0
    plan = None
    try:
        plan, tuning = _configure(crawler.settings, arguments)
        run = Run(plan, tuning, mode=mode)
    except (KbError, *STORAGE_ERRORS) as error:
        code, ending = _exit_code(error), _refused(plan, arguments, hide_secrets(str(error)))
    else:
        crawl(process, crawler, run)
        code, ending = _conclude(run, plan, as_json=as_json)

    if cause := problem(ending):
        warn(f"Error: {cause}")
    followers = Followers.of_plan(plan) if plan else Followers()
    notify(followers.webhook, ending)
    if log_file:
        if plan:
            with suppress(KbError):
                found = standing(plan.out, sync=followers.sync, base=followers.base)
                ending["standing"] = asdict(found)
        text = f"{told(ending)}\nError: {cause}" if cause else told(ending)
        job.log_result(log_file, text, {"ok": not cause, **ending})
    return code


def _configure(settings: BaseSettings, arguments: Mapping[str, Any]) -> tuple[Plan, Tuning]:
    if job.SITE not in arguments:
        return configure(settings, arguments)
    with job.handed_file(arguments[job.SITE]) as path:
        settings.set("KB_SITES_FILE", path, priority="cmdline")
        return configure(settings, arguments)


def _exit_code(error: BaseException | None) -> int:
    return error.exit_code if isinstance(error, KbError) else 1


def _refused(plan: Plan | None, arguments: Mapping[str, Any], message: str) -> Ending:
    if plan is None:
        return ending_without_report("the site", arguments.get("out", ""), message)
    ending = ending_without_report(plan.options.start, plan.out, message)
    # A folder that is not this site's knowledge base is left as it is.
    with suppress(KbError, *STORAGE_ERRORS):
        url = remembered(plan.out).get("url")
        if url and site_of(start_url(url)) == site_of(plan.options.start):
            note_failure(plan.out, ending)
    return ending


def _conclude(run: Run, plan: Plan, *, as_json: bool) -> tuple[int, Ending]:
    """Show the report, and bring the site's sync target up to date."""
    message = explained(run.error, plan.out) if run.error else "The run ended without a report."
    if not run.report:
        ending = ending_without_report(plan.options.start, plan.out, message)
        note_failure(plan.out, ending)
        return _exit_code(run.error), ending
    forget_failure(plan.out)
    ending = dict(run.report)
    if run.access.url_secrets:  # the URLs of an older store's pages may hold them
        ending = json.loads(Redactor(run.access.secrets).redact(json.dumps(ending).encode()))
    if not as_json and (run.pages or ending.get("stale")):
        say(summary(ending))
    if not run.error:
        ending |= catch_up(plan.out, Followers.of_plan(plan))
    elif not problem(ending):
        ending |= {"result": "failed", "message": message}
    if as_json:
        print(json.dumps(ending, indent=2))
    elif synced := ending.get("sync", {}).get("summary"):
        say(synced)
    return _exit_code(run.error) if problem(ending) else 0, ending


def crawl(process: CrawlerProcessBase, crawler: Crawler, run: Run) -> None:
    if crawler.settings["LOG_LEVEL"] == "WARNING":
        # What these warn of, a page that is too large or cut off, is in the report.
        for name in ("scrapy.core.downloader", "scrapy.downloadermiddlewares"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
    collect_garbage_seldom()
    process.crawl(crawler, run)
    process.start(install_signal_handlers=False)


def stop_at_once_on_signal() -> None:
    """Every page is committed as it comes, so there is nothing to wind down and wait for."""

    def stop(*_: object) -> None:
        os.write(2, _STOPPED)
        os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
