"""The application: its routes, its errors and its static files."""

import sqlite3
from importlib.resources import files
from pathlib import PurePath

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from kbcrawler import __version__
from kbcrawler.background_index import BackgroundIndex, IndexNotReady
from kbcrawler.errors import KbError, UsageError
from kbcrawler.lookup import Changes, NotFound
from kbcrawler.web import asking, browsing, history
from kbcrawler.web.access import AccessMiddleware
from kbcrawler.web.context import AppState
from kbcrawler.web.url_report import UrlReport

# The largest request body in bytes. The only body is a question.
MAX_BODY = 64 * 1024
_STATUSES = {UsageError: 422, NotFound: 404, IndexNotReady: 503, KbError: 409}
_ERRORS = (
    (401, "The token is missing or wrong"),
    (403, "The request came from another website, or under a host name that is not loopback"),
    (404, "There is no such page, version or report"),
    (409, "Nothing is published yet, or a file of the knowledge base is missing or damaged"),
    (413, f"The body is over {MAX_BODY // 1024} KiB"),
    (422, "A parameter is missing or wrong"),
)
# Not mimetypes, which on Windows believes a registry that often calls JavaScript plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Problem(BaseModel):
    """The body of an error response."""

    detail: str


def create_app(index: BackgroundIndex, token: str | None = None) -> FastAPI:
    """Build the FastAPI application. With a `token`, every API call must send it."""
    app = FastAPI(
        title="kbcrawler",
        summary="Ask, search and inspect a knowledge base. No call changes its content.",
        version=__version__,
        docs_url=None,  # FastAPI's two viewers come from a CDN; the page has its own
        redoc_url=None,
        max_body_size=MAX_BODY,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.library = AppState(index, Changes(), UrlReport(index.kb.folder))
    for router in (asking.router, browsing.router, history.router):
        app.include_router(
            router,
            prefix="/api",
            responses={code: {"model": Problem, "description": why} for code, why in _ERRORS},
            # This only documents the token in OpenAPI. AccessMiddleware checks it.
            dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
        )
    for error in (KbError, OSError, sqlite3.DatabaseError, RequestValidationError):
        app.add_exception_handler(error, _explain)
    app.middleware("http")(AccessMiddleware(token))
    _add_page(app)
    return app


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
        return JSONResponse({"detail": " ".join(faults)}, 422)
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    headers = {"Retry-After": "5"} if isinstance(error, IndexNotReady) else None
    return JSONResponse({"detail": str(error)}, status, headers)


def static_files(package: str) -> dict[str, tuple[bytes, str]]:
    """Read the files in a package's `static` folder, as each name's content and media type."""
    return {
        file.name: (file.read_bytes(), media_type)
        for file in files(package).joinpath("static").iterdir()
        if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
    }


def _add_page(app: FastAPI) -> None:
    assets = static_files("kbcrawler.web")

    @app.get("/static/{name}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in assets:
            raise HTTPException(404)
        return Response(assets[name][0], media_type=assets[name][1])

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return await asset("index.html")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> Response:
        return RedirectResponse("./#/api")
