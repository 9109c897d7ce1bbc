"""Telling a site's webhook of a change or a failure."""

import logging
from typing import Any

import httpx
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from kbcrawler.config.secrets import expand
from kbcrawler.errors import KbError, UsageError

TIMEOUT_SECONDS = 10


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code == 429 or error.response.is_server_error
    return isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)


def post(webhook: str, text: str, details: dict[str, Any]) -> None:
    """The address is often the only key that a webhook has, so no message or log holds it."""
    url = expand(webhook, "in `webhook`")
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError("`webhook` must be an address with http:// or https://.")
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # Chat services show `text`, and take what is in angle brackets for a mention or a link.
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(3),
        wait=wait_exponential(multiplier=0.5),
        reraise=True,
    )
    body = {"text": text, **details}
    try:
        retrying(lambda: httpx.post(url, json=body, timeout=TIMEOUT_SECONDS).raise_for_status())
    except httpx.HTTPStatusError as error:
        raise KbError(f"it answered {error.response.status_code}.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise KbError(f"it could not be reached ({type(error).__name__}).") from None
