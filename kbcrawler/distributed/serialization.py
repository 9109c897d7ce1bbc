"""Scrapy's requests, responses and errors as messages, and back."""

from scrapy import Request, exceptions
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from twisted.internet.error import ConnectError, ConnectionClosed

from kbcrawler.distributed.messages import (
    Answer,
    DownloadError,
    Fetched,
    HeaderPairs,
    Job,
    JobMeta,
    Refused,
    RunConfig,
)
from kbcrawler.handlers.refusal import Refusal, as_refusal

# The retry middleware and the report go by an error's class.
_ERRORS: dict[str, type[Exception]] = {
    kind.__name__: kind
    for kind in (
        exceptions.CannotResolveHostError,
        exceptions.DownloadCancelledError,
        exceptions.DownloadConnectionRefusedError,
        exceptions.DownloadFailedError,
        exceptions.DownloadTimeoutError,
        exceptions.ResponseDataLossError,
    )
}


def job_of(request: Request, name: str) -> Job:
    """Turn a request into a job for a worker."""
    meta = JobMeta(
        id=name,
        is_page="entry" in request.meta,
        download_timeout=request.meta.get("download_timeout"),
        proxy=request.meta.get("proxy"),
        render=request.meta.get("render"),
        url_secrets=request.meta.get("url_secrets") or {},
    )
    return Job(request.url, request.method, _pairs(request.headers), request.body, meta)


def request_of(job: Job, config: RunConfig) -> Request:
    """Turn a job back into a request, on the worker."""
    meta = {
        "job": job.meta,
        "named": config.named,
        "credentials": config.credentials,
        "download_timeout": job.meta.download_timeout,
        "proxy": job.meta.proxy,
        "render": job.meta.render,
        "url_secrets": job.meta.url_secrets,
    }
    if job.meta.is_page:
        meta["entry"] = True
    headers = _headers(job.headers)
    return Request(job.url, method=job.method, headers=headers, body=job.body, meta=meta)


def answer_of(request: Request, outcome: Response | Exception) -> Answer:
    """Turn a worker's response or download error into its answer."""
    name = request.meta["job"].id
    if isinstance(outcome, Response):
        headers, latency = _pairs(outcome.headers), request.meta.get("download_latency")
        return Fetched(
            name, outcome.url, outcome.status, headers, outcome.body, outcome.flags, latency
        )
    if type(outcome) in _ERRORS.values() or isinstance(
        outcome, OSError | ConnectError | ConnectionClosed
    ):
        return DownloadError(name, type(outcome).__name__, str(outcome))
    refusal = as_refusal(outcome)
    return Refused(name, refusal.state, refusal.reason, refusal.detail)


def response_of(request: Request, answer: Answer) -> Response:
    """Turn an answer into a response, or raise what the worker's handler raised."""
    if isinstance(answer, Refused):
        raise Refusal(answer.state, answer.reason, answer.detail)
    if isinstance(answer, DownloadError):
        raise _ERRORS.get(answer.kind, exceptions.DownloadFailedError)(answer.message)
    request.meta["download_latency"] = answer.latency
    headers = _headers(answer.headers)
    kind = responsetypes.from_args(headers=headers, url=answer.url, body=answer.body)
    return kind(answer.url, answer.status, headers, answer.body, answer.flags)


def _pairs(headers: Headers) -> HeaderPairs:
    """List headers as text. Latin-1 keeps every byte as it was."""
    return [
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in headers.items()
        for value in values
    ]


def _headers(pairs: HeaderPairs) -> Headers:
    headers = Headers()
    for name, value in pairs:
        headers.appendlist(name.encode("latin-1", "replace"), value.encode("latin-1", "replace"))
    return headers
