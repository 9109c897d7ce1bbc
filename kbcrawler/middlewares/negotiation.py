"""Request headers that get a server's own version of a page, or word that it has not changed."""

import re

from scrapy import Request
from scrapy.http import Response

# Some bot filters refuse a browser that names no language. `mul`, the code for "several", matches
# none of a site's translations, so the site keeps to its own. `*` would too, but it is not a
# locale, and sites that parse it as one answer 500.
NO_PREFERENCE = b"mul"
ANY_LANGUAGE = b"*"

_COMPRESSED_ETAG = re.compile(rb'("[^"]+)-(?:gzip|br|deflate|zstd)"$')


class NegotiationMiddleware:
    """Sets Accept-Language, and repairs the ETags that Apache changes when it compresses."""

    def __init__(self) -> None:
        self._language = NO_PREFERENCE

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("Accept-Language", self._language)
        # Apache adds `-gzip` or `-br` to the ETag that it sends, but compares with the bare one.
        etag = request.headers.get("If-None-Match") or b""
        if b", " not in etag and (found := _COMPRESSED_ETAG.search(etag)):
            request.headers["If-None-Match"] = b'%s, %s%s"' % (
                etag,
                etag[: found.start()],
                found[1],
            )

    def process_response(self, request: Request, response: Response) -> Request | Response:
        """Ask again for any language if the server insists on one that it has."""
        if response.status != 406 or request.headers.get("Accept-Language") != NO_PREFERENCE:
            return response
        self._language = ANY_LANGUAGE
        again = request.copy()
        again.headers["Accept-Language"] = ANY_LANGUAGE
        return again
