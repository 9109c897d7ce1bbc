"""The `site` spider, which is also the class that a user's own spider extends."""

import inspect
from collections.abc import AsyncIterator, Callable, Mapping
from difflib import get_close_matches
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.spiders import CrawlSpider, SitemapSpider

from kbcrawler.config.options import Options
from kbcrawler.crawl.frontier import SpiderRules
from kbcrawler.crawl.run import Run, open_run
from kbcrawler.discovery.urls import origin_of, start_url
from kbcrawler.spiders.driver import Driver
from kbcrawler.spiders.hooks import HOOKS, SpiderHooks
from kbcrawler.spiders.setup import configure
from kbcrawler.store.database import edit_lock

# Opens the run, given the crawler's settings, the spider's arguments and its own rules, if any.
RunOpener = Callable[[BaseSettings, Mapping[str, Any], SpiderRules | None], Run]

# A spider argument this close to an option's name is taken for a typing error.
_TYPO_SIMILARITY = 0.85


def _open_crawl(
    settings: BaseSettings, arguments: Mapping[str, Any], rules: SpiderRules | None
) -> Run:
    plan, tuning = configure(settings, arguments)
    with edit_lock(plan.out):
        return open_run(plan, tuning, rules)


class SiteSpider(SitemapSpider, CrawlSpider):
    """Crawls one site into a knowledge base. See docs/extending.md for what a subclass can set.

    Every page that is fetched is kept, whether or not a callback sees it.
    """

    name = "site"

    run: Run
    driver: Driver

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """Add kbcrawler's settings below the project's, so the spider runs in any project."""
        settings.setmodule("kbcrawler.settings", priority=SETTINGS_PRIORITIES["project"] - 1)
        super().update_settings(settings)

    @classmethod
    def from_crawler(
        cls, crawler: Crawler, *args: Any, _open: RunOpener = _open_crawl, **arguments: Any
    ) -> Self:
        """Make the spider and open its run. Raises KbError for a bad argument or folder."""
        own = cls._own_arguments(arguments)
        parameters = inspect.signature(cls.__init__).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        known = {n: v for n, v in arguments.items() if n in own or n in Options.model_fields}
        passed = {n: v for n, v in known.items() if takes_any or n in parameters}
        spider = super().from_crawler(crawler, *args, **passed)
        vars(spider).update({n: v for n, v in known.items() if n not in passed})
        spider._compile_rules()  # again, since `__init__` may set them after calling its parent's

        overridden = {
            name
            for name in HOOKS
            if inspect.getattr_static(spider, name) is not inspect.getattr_static(SiteSpider, name)
        }
        hooks = SpiderHooks(spider, overridden) if overridden else None
        given = {name: value for name, value in arguments.items() if name not in own}
        spider.run = _open(crawler.settings, given | spider._options(), hooks)
        spider.driver = Driver(crawler, spider.run, hooks)
        return spider

    @classmethod
    def _own_arguments(cls, arguments: Mapping[str, Any]) -> set[str]:
        """Return the names of the arguments that are for a subclass, and not options of the run."""
        if cls is SiteSpider:
            return set()
        declared = {*inspect.signature(cls.__init__).parameters, *dir(cls)}
        return {
            name
            for name in arguments.keys() - Options.model_fields.keys()
            if not name.startswith("_")
            and (
                name in declared
                or not get_close_matches(name, Options.model_fields, cutoff=_TYPO_SIMILARITY)
            )
        }

    def _options(self) -> dict[str, Any]:
        """Return the options that the spider's attributes give, `start_urls` included."""
        options = {
            name: value
            for name in Options.model_fields
            if (value := getattr(self, name, None)) is not None and not callable(value)
        }
        starts = [self.start_urls] if isinstance(self.start_urls, str) else list(self.start_urls)
        starts = starts or [
            f"{origin_of(start_url(url))}/" for url in self.sitemap_urls[:1] if "://" in url
        ]
        if starts and "url" not in options:
            return {"url": starts[0], "also": starts[1:]} | options
        return options

    async def start(self) -> AsyncIterator[Any]:
        """Yield nothing: the start URLs and sitemaps are fetched by the run's discovery phase."""
        return
        yield

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """Do nothing. In a spider with no `rules`, it gets each page that has no other callback."""

    def _parse(self, response: Response, **kwargs: Any) -> Any:
        """Handle a request with no callback: as CrawlSpider does if there are rules."""
        return (super()._parse if self.rules else self.parse)(response, **kwargs)
