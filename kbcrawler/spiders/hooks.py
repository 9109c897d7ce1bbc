"""Running a subclass's CrawlSpider rules, SitemapSpider hooks and callbacks.

The frontier decides what is fetched, and when. So a request from the user's code is not sent as
it is: its URL is queued, and the request waits for that page. Its callback then gets the response,
which after a 304 is the stored copy. Only a request that cannot be a page, such as a POST, goes to
the downloader directly.
"""

import logging
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from functools import partial
from inspect import isawaitable
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.link import Link
from scrapy.responsetypes import responsetypes
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders.sitemap import iterloc
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.misc import arg_to_iter
from scrapy.utils.url import url_is_from_any_domain
from twisted.python.failure import Failure

from kbcrawler.content.media_types import HTML
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.discovery.rules import ASSET, DOCUMENT, LOGIN, OTHER_SITE, OUTSIDE, Priority
from kbcrawler.discovery.sitemaps import Sitemap
from kbcrawler.discovery.urls import normalize, resolve
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.html.linked_styles import without_styles
from kbcrawler.store.responses import stored_response
from kbcrawler.store.url_table import Entry, State

logger = logging.getLogger(__name__)

# A spider that sets none of these needs no SpiderHooks, and takes the fast path.
HOOKS = (
    "rules",
    "start",
    "parse",
    "parse_start_url",
    "sitemap_urls",
    "sitemap_rules",
    "sitemap_follow",
    "sitemap_filter",
    "sitemap_alternate_links",
)
# Keys in a waiting request's meta: the entry of the page whose callback made it, and whether the
# rules are applied to its response.
_FOUND_ON = "kb_found_on"
_FOLLOW = "kb_follow"
# A URL skipped for such a reason is no page, but a callback that asks for it still gets it.
_NOT_A_PAGE = (ASSET, DOCUMENT, LOGIN, OUTSIDE)
# LinkExtractor keeps `restrict_css` in the first of these.
_RESTRICTIONS = ("restrict_xpaths", "restrict_text")


class SpiderHooks:
    """Connects a customised spider to the frontier. `overridden` names the HOOKS that it sets."""

    frontier: Frontier  # set by the driver, once the run is open

    def __init__(self, spider: Any, overridden: set[str]) -> None:
        self.chooses_links = bool(spider.rules)
        self.sitemap_urls: list[str] = list(arg_to_iter(spider.sitemap_urls))
        self._spider, self._overridden = spider, overridden
        self._sitemap_rules = [
            (re.compile(pattern), getattr(spider, call) if isinstance(call, str) else call)
            for pattern, call in spider.sitemap_rules
        ]
        self._with_rules: dict[Callable[..., Any], Callable[..., Any]] = {}
        self._seen: set[object] = set()
        self._new: list[tuple[str, Request]] = []
        self._waiting: dict[str, list[Request]] = defaultdict(list)
        self._due: set[str] = set()
        self._followed: set[str] = set()
        self._listed: set[str] = set()
        self._filtered_out: set[str] = set()

    # CrawlSpider's rules

    def denies(self, url: str) -> bool:
        """Tell whether a rule's `deny` matches a URL that no other rule accepts."""
        extractors = [rule.link_extractor for rule in self._spider._rules]
        patterns = (pattern for each in extractors for pattern in getattr(each, "deny_res", ()))
        is_denied = any(pattern.search(url) for pattern in patterns)
        return is_denied and not any(_matches(extractor, url) for extractor in extractors)

    def follow_copy(self, entry: Entry, html: bytes) -> None:
        """Queue the links that the rules choose in the last good copy of a page that failed."""
        is_followed = entry.url in self._followed or entry.priority == Priority.START
        if is_followed and self.frontier.options.discover != "sitemap":
            response = HtmlResponse(entry.url, body=html, encoding="utf-8")
            response.request = Request(entry.url)
            for request in filter(None, self._spider._requests_to_follow(response)):
                request.meta[_FOUND_ON] = entry
                self._ask(request)
            self.admit_requests()

    def visit_starts(self) -> None:
        """Ask for each start page on behalf of `parse_start_url` and the rules."""
        uses_parse = not self.chooses_links and "parse_start_url" not in self._overridden
        callback = self._spider.parse if uses_parse else self._spider.parse_start_url
        for entry in list(self.frontier.table.entries()):
            if entry.priority == Priority.START:
                self._ask(self._request(entry.url, callback))

    def _request(self, url: str, callback: Callable[..., Any]) -> Request:
        """Make a request whose response goes to `callback`, and then to the rules."""
        if self.chooses_links:
            then_rules = partial(self._spider.parse_with_rules, callback=callback, cb_kwargs={})
            callback = self._with_rules.setdefault(callback, then_rules)
        return Request(url, callback, meta={_FOLLOW: True})

    # SitemapSpider's hooks

    def choose_sitemaps(self, index: Sitemap) -> list[str]:
        """Return the sitemaps of an index that pass `sitemap_filter` and `sitemap_follow`."""
        patterns = self._spider.sitemap_follow
        listed = self._filtered(index) if index.sitemaps else ()
        return [url for url in listed if any(re.search(pattern, url) for pattern in patterns)]

    def choose_pages(self, sitemap: Sitemap, response: Response, *, named: bool) -> list[str]:
        """Return the pages of a sitemap that the hooks accept, and ask for their callbacks.

        A CrawlSpider knows no sitemaps, so one that the user has not `named` must not bring in
        what the rules keep out. Its entries are offered to the rules like links.
        """
        listed = self._filtered(sitemap) if sitemap.pages else ()
        urls = [url for written in listed if (url := resolve(response.url, written))]
        if self.chooses_links and not named and "sitemap_rules" not in self._overridden:
            requests = list(self._by_rules(urls, response))
        else:
            requests = list(self._by_sitemap_rules(urls))
        for request in requests:
            self._ask(request)
        chosen = [request.url for request in requests]
        self._listed.update(filter(None, map(normalize, chosen)))
        self._filtered_out.update(filter(None, map(partial(resolve, response.url), sitemap.pages)))
        return chosen

    def skip_filtered_pages(self) -> None:
        """Keep links from bringing in what the sitemap hooks left out, unless `rules` choose."""
        if not self.chooses_links:
            urls = sorted(self._filtered_out - self._listed)
            self.frontier.leave_out(urls, "by the spider's sitemap_filter or sitemap_rules")

    def _filtered(self, sitemap: Sitemap) -> Iterable[str]:
        entries = self._spider.sitemap_filter(sitemap.entries())
        return iterloc(entries, self._spider.sitemap_alternate_links)

    def _by_sitemap_rules(self, urls: list[str]) -> Iterator[Request]:
        for url in urls:
            callbacks = (call for pattern, call in self._sitemap_rules if pattern.search(url))
            if callback := next(callbacks, None):
                yield self._request(url, callback)

    def _by_rules(self, urls: list[str], sitemap: Response) -> Iterator[Request]:
        left = dict.fromkeys(urls)
        unclaimed: dict[str, None] = {}
        for number, rule in enumerate(self._spider._rules):
            matching = [url for url in left if _matches(rule.link_extractor, url)]
            # A rule that looks at a link's place or text cannot claim a URL for its callback.
            if any(getattr(rule.link_extractor, name, True) for name in _RESTRICTIONS):
                links = rule.process_links([Link(url) for url in matching])
                unclaimed |= dict.fromkeys(link.url for link in links)
                continue
            for url in matching:
                del left[url]
            for link in rule.process_links([Link(url) for url in matching]):
                request = self._spider._build_request(number, link)
                if request := rule.process_request(request, sitemap):
                    yield request
        for url in unclaimed:
            if url in left:
                yield self._request(url, _no_callback)

    # Requests from the user's code

    def intercept(self, request: Request) -> None:
        """Take a request that may be a page away from the scheduler, by raising IgnoreRequest."""
        if self._is_from_rule(request):
            if self.frontier.options.discover != "sitemap":
                self._ask(request)
            raise IgnoreRequest
        if request.dont_filter:
            return
        if request.method == "GET" and not request.body:
            self._ask(request)
            raise IgnoreRequest
        fingerprint = self._spider.crawler.request_fingerprinter.fingerprint(request)
        if fingerprint in self._seen:
            raise IgnoreRequest
        self._seen.add(fingerprint)

    def admit_requests(self) -> bool:
        """Queue the URLs of new requests. Returns whether `answer_due` has anything to look at."""
        frontier, new, self._new = self.frontier, self._new, []
        start = Entry(frontier.options.start)
        with frontier.store.transaction():
            for link, request in new:
                frontier.admit([link], request.meta.get(_FOUND_ON, start))
                url = frontier.scope.respell(link)
                self._waiting[url].append(request)
                self._due.add(url)
                if self._follows(request):
                    self._followed.add(url)
        return bool(self._due)

    def waiting_request(self, url: str) -> Request | None:
        """Return the request whose headers, cookies and meta the fetch of a URL should have."""
        return self._waiting[url][0] if url in self._waiting else None

    async def answer(self, entry: Entry, result: Response | Failure) -> AsyncIterator[Any]:
        """Yield the output of the callbacks or errbacks that wait for a page just fetched."""
        entry = self.frontier.table.get(entry.url) or entry
        self._due.add(entry.url)
        if entry.state == State.FETCHED and not (self.chooses_links or entry.url in self._waiting):
            self._seen.add((entry.url, self._spider.parse))
            self._waiting[entry.url].append(Request(entry.url, self._spider.parse))
        if isinstance(result, Response):
            if result.status >= 400:
                result = Failure(HttpError(result, "Ignoring non-200 response"))  # type: ignore[no-untyped-call]
            elif result.status >= 300 or "download_stopped" in result.flags:
                return  # `answer_due` follows a redirect, and reads the store after a 304
            elif entry.state not in (State.FETCHED, State.SKIPPED):
                return
        for request in self._waiting.pop(entry.url, ()):
            async for output in _call_back(request, result, entry):
                yield output

    async def answer_due(self, _: Response) -> AsyncIterator[Any]:
        """Yield the output of the requests whose URLs have been settled without answering them."""
        due, self._due = sorted(self._due), set()
        for url in due:
            entry = self.frontier.table.get(url) or Entry(url, State.SKIPPED)
            if entry.state == State.QUEUED:
                continue
            for request in self._waiting.pop(url, ()):
                if entry.state == State.REDIRECTED:
                    self._ask(request.replace(url=entry.detail))
                elif result := self._stored_result(entry):
                    async for output in _call_back(request, result, entry):
                        yield output
                elif self._goes_direct(request, entry):
                    yield request.replace(dont_filter=True)
                else:
                    logger.debug("Not following %s: %s", url, entry.reason)

    def _ask(self, request: Request) -> None:
        """Let a request wait for its page, unless the same callback has asked for it before."""
        if url := normalize(request.url):
            if request.callback is None:
                default = self._spider._parse if self.chooses_links else self._spider.parse
                request = request.replace(callback=default)
            key = (self.frontier.scope.respell(url), request.callback)
            if key not in self._seen:
                self._seen.add(key)
                self._new.append((url, request))

    def _is_from_rule(self, request: Request) -> bool:
        return bool(request.callback == self._spider._callback)

    def _follows(self, request: Request) -> bool:
        if self._is_from_rule(request):
            return bool(self._spider._rules[request.meta["rule"]].follow)
        return _FOLLOW in request.meta or request.callback == self._spider._parse

    def _stored_result(self, entry: Entry) -> Response | Failure | None:
        if entry.state in (State.FAILED, State.GONE):
            return Failure(Refusal(State(entry.state), entry.reason or "", entry.detail))  # type: ignore[no-untyped-call]
        # A start page is read for its links even if it is excluded.
        is_read = entry.state == State.FETCHED or entry.priority == Priority.START
        if not is_read or not (stored := stored_response(self.frontier.store, entry.url)):
            return None
        content_type = f"{HTML}; charset=utf-8" if stored.media_type == HTML else stored.media_type
        return responsetypes.from_content_type(content_type)(
            entry.url,
            headers={"Content-Type": content_type},
            body=without_styles(self.frontier.store.blob(stored.body)),
            flags=["cached"],
        )

    def _goes_direct(self, request: Request, entry: Entry) -> bool:
        is_listed = _FOLLOW in request.meta and _FOUND_ON not in request.meta
        if is_listed or self._is_from_rule(request):
            return False
        if entry.reason == OTHER_SITE:
            return url_is_from_any_domain(entry.url, getattr(self._spider, "allowed_domains", ()))
        return entry.reason in _NOT_A_PAGE


async def _call_back(
    request: Request, result: Response | Failure, entry: Entry
) -> AsyncIterator[Any]:
    """Yield the output of a request's callback or errback, be that sync or async."""
    if isinstance(result, Response):
        assert request.callback
        output = request.callback(result.replace(request=request), **request.cb_kwargs)
    elif request.errback:
        result.request = request  # type: ignore[attr-defined]
        output = request.errback(result)
    else:
        return
    if isawaitable(output):
        output = await output
    many = output if isinstance(output, AsyncIterator) else arg_to_iter(output)
    async for each in as_async_generator(many):
        if isinstance(each, Request):
            each.meta[_FOUND_ON] = entry
        yield each


def _matches(extractor: Any, url: str) -> bool:
    """Tell whether a link extractor accepts a URL. A custom one need not be able to say."""
    return not hasattr(extractor, "matches") or bool(extractor.matches(url))


def _no_callback(response: Response) -> None:
    pass
