"""Cookies, without the public suffix list that Scrapy would download from a third party."""

from collections.abc import Iterable
from http.cookiejar import Cookie

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http.cookies import CookieJar


class OfflineCookiesMiddleware(CookiesMiddleware):
    """Keeps cookies without the suffix list, which matters only to a crawl of many sites."""

    def _process_cookies(
        self, cookies: Iterable[Cookie], *, jar: CookieJar, request: Request
    ) -> None:
        for cookie in cookies:
            jar.set_cookie_if_ok(cookie, request)
