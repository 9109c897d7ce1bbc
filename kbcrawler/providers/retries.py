"""What the chat and embedding endpoints share: errors inside a 200, and when to try again."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

import msgspec
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

# Three retries ride out a brief fault without keeping the user waiting long.
_ATTEMPTS = 4
# Rate limits are counted by the minute.
LONGEST_WAIT = 60
# Google's RetryInfo field, or a sentence such as "Please try again in 1m4.5s".
_WAIT_IN_BODY = re.compile(
    r'(?:retryDelay\\?": ?\\?"|(?:retry|try again) (?:in|after) )((?:[\d.]+ ?(?:ms|[hms]))+)', re.I
)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


def effective_status(status: int, body: str) -> int:
    """Return the status that a reply stands for.

    A gateway that has already sent 200 puts a later failure in the body, or in its first choice.
    """
    if status != 200 or '"error"' not in body:
        return status
    try:
        reply = msgspec.json.decode(body)
    except (msgspec.DecodeError, RecursionError):
        return status
    match reply:
        case (
            {"error": {"code": code}}
            | [{"error": {"code": code}}]
            | {"choices": [{"error": {"code": code}}, *_]}
        ) if re.fullmatch(r"[45][0-9][0-9]", str(code)):
            return int(code)
        case {"error": {"message": str()}} | {
            "choices": [{"error": {"message": str()}} | {"finish_reason": "error"}, *_]
        }:
            return 502
    return status


def requested_wait(retry_after: str, body: str) -> float | None:
    """Return the seconds that a Retry-After header, or else the body, asks to wait."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    if found := _WAIT_IN_BODY.search(body):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[hms])", found[1].lower())
        return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return None


def retrying(
    is_transient: Callable[[BaseException], bool], longest_wait: float = LONGEST_WAIT
) -> Retrying:
    """Build a retry loop that obeys an error's `wait`, and otherwise backs off.

    It gives up at once when all its attempts would come too early, as with a daily quota.
    """

    def requested(error: BaseException | None) -> float | None:
        return getattr(error, "wait", None)

    def is_worth_retrying(error: BaseException) -> bool:
        return is_transient(error) and (requested(error) or 0) <= longest_wait * (_ATTEMPTS - 1)

    def pause(state: RetryCallState) -> float:
        wait = requested(state.outcome.exception() if state.outcome else None)
        return 2.0 ** (state.attempt_number - 1) if wait is None else min(wait, longest_wait)

    return Retrying(
        retry=retry_if_exception(is_worth_retrying),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=pause,
        reraise=True,
    )
