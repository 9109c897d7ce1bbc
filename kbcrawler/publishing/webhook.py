"""Telling a site's webhook of a change or a failure."""

import html
import logging
from typing import Any

import httpx
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from kbcrawler.config.certificates import ssl_context
from kbcrawler.config.environment import expand
from kbcrawler.errors import KbError, UsageError

# Short, with few tries, because the command waits for the webhook before it exits.
TIMEOUT_SECONDS = 10
_TRIES = 3
# Discord refuses a message of over 2,000 UTF-16 code units, and the fences take some.
_DISCORD_UNITS = 1990


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code == 429 or error.response.is_server_error
    return isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)


def post(webhook: str, text: str, details: dict[str, Any]) -> None:
    """Send a message to the webhook. Raises KbError if it cannot be delivered.

    The address is often the webhook's only secret, so no error or log line holds it.
    """
    url = expand(webhook, "in `webhook`")
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError("`webhook` must be an address with http:// or https://.")
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # Slack and its like show `text`, and take what is in angle brackets for a mention or a link.
    message = {"text": html.escape(text, quote=False)}
    try:
        try:
            _send(url, message | _for_discord(text) | details)
        except httpx.HTTPStatusError as error:
            if error.response.status_code != httpx.codes.BAD_REQUEST:
                raise
            # Some services, such as Google Chat, refuse a field that they do not know.
            _send(url, message)
    except httpx.HTTPStatusError as error:
        raise KbError(f"it answered {error.response.status_code}.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise KbError(f"it could not be reached ({type(error).__name__}).") from None


def _for_discord(text: str) -> dict[str, Any]:
    """Put the text in a code block, where a site's words make no link and mention nobody."""
    units = text.replace("`", "'").encode("utf-16-le", "replace")
    shown = units[: 2 * _DISCORD_UNITS].decode("utf-16-le", "ignore")
    return {"content": f"```\n{shown}\n```", "allowed_mentions": {"parse": []}}


@retry(
    retry=retry_if_exception(_is_transient),
    stop=stop_after_attempt(_TRIES),
    wait=wait_exponential(multiplier=0.5),
    reraise=True,
)
def _send(url: str, body: dict[str, Any]) -> None:
    httpx.post(url, json=body, timeout=TIMEOUT_SECONDS, verify=ssl_context()).raise_for_status()
