"""Authentication and security headers for the server."""

import secrets
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse

# Trusted Types leave one way to make HTML from a string, and it takes only rendered Markdown.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types markdown"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class AccessMiddleware:
    """Requires the token if there is one, and otherwise admits only local, same-origin calls."""

    def __init__(self, token: str | None) -> None:
        self._token = token

    async def __call__(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._refusal(request) or await proceed(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        # The page itself holds no data, and must load to ask for the token.
        is_data = request.scope["path"].startswith("/api/")
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(given.strip().encode(), self._token.encode())
            if is_data and not (scheme.lower() == "bearer" and matches):
                detail = "Send the server's token as `Authorization: Bearer TOKEN`."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
            return None
        host = headers.get("host", "")
        if not _is_loopback(host):
            detail = "This server answers only as localhost. Behind a proxy, set KB_SERVE_TOKEN."
            return JSONResponse({"detail": detail}, 403)
        is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if is_data and not (is_own and headers.get("origin") in (None, f"http://{host}")):
            return JSONResponse({"detail": "Another website may not call this server."}, 403)
        return None


def _is_loopback(host: str) -> bool:
    """Tell whether a Host header names this machine. Any other name could be DNS rebinding."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return "@" not in host and (name == "localhost" or ip_address(name).is_loopback)
    except ValueError:
        return False
