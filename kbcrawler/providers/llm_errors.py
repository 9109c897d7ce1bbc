"""The errors of a language model, and how HTTP replies map to them."""

import re

from kbcrawler.errors import KbError
from kbcrawler.providers.retries import requested_wait

# Z.ai's codes. A bare number could be a count of tokens.
_CODE = r"""code\W{1,6}%d\b"""
# Z.ai and OpenAI both answer 429 to an empty balance, as they do to a rate limit.
_NO_MONEY = re.compile(rf"{_CODE % 1113}|insufficient[_ ](?:quota|balance)|credit balance", re.I)
_OVERFLOW = re.compile(
    rf"context[_ ](?:length|size|window)|{_CODE % 1261}|(?:prompt|input) (?:is too long|exceeds)",
    re.I,
)
_FILTERED = re.compile(rf"{_CODE % 1301}|content[_ ](?:filter|policy)|\bflagged", re.I)
_BAD_KEY = re.compile(r"(?:valid|incorrect) api[_ ]key|api[_ ]key[_ ](?:not |in)valid", re.I)
# "Limit 6000, Requested 14810", or "context length is 8192 tokens. However, you requested 16500".
_TOKEN_LIMIT = re.compile(
    r"(?:limit|context length is):? (\d{1,9})\D{1,40}requested:? (?:about )?(\d{1,9})", re.I
)


class ModelError(KbError):
    """The endpoint cannot be used now: another prompt would fail too."""

    # What the attempt at an answer had used before it failed.
    tokens = 0


class TransientModelError(ModelError):
    """A temporary failure, which is worth retrying after `wait` seconds."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Rejected(ModelError):
    """The endpoint found the request invalid. `body` may name the parameter."""

    def __init__(self, message: str, body: str) -> None:
        super().__init__(message)
        self.body = body


class BadReply(ModelError):
    """This prompt got no usable reply. Another one may."""


class Malformed(BadReply):
    """The reply is not the JSON that was asked for."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The model's reply is not the JSON asked for ({reason}).")
        self.reason = reason


class TooLong(BadReply):
    """The prompt or its reply did not fit. A shorter prompt may."""


class ThoughtTooLong(TooLong):
    """The reply was cut off, and thinking took some of its room."""


class PromptOrReplyTooLong(Rejected, TooLong):
    """The context overflowed, and the endpoint names the reply's length limit as a cause."""


class OverTokenLimit(TooLong):
    """The prompt and the room reserved for its reply are together over a stated limit."""

    def __init__(self, message: str, limit: int, requested: int) -> None:
        super().__init__(message)
        self.limit, self.requested = limit, requested


def error_for_status(status: int, body: str, retry_after: str) -> ModelError:
    """Return the error for an HTTP status. `body` must be free of the key already."""
    said = f"HTTP {status}: {' '.join(body.split())[:200].rstrip('.')}".rstrip(": ")
    if error := _prompt_error(status, body, said):
        return error
    if status == 402 or (status in (400, 403, 429) and _NO_MONEY.search(body)):
        return ModelError(f"The model's account has no balance left ({said}). Top it up.")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        return ModelError(f"The model's endpoint refused the key ({said}). Check KB_LLM_API_KEY.")
    wait = requested_wait(retry_after, body)
    if status == 429:
        return TransientModelError(
            f"The model's rate limit was reached ({said}). Try again later.", wait
        )
    if status >= 500 or status in (408, 409):
        return TransientModelError(f"The model's endpoint failed ({said}). Try again later.", wait)
    refused = f"The model's endpoint refused the request ({said}). Check KB_LLM_BASE_URL"
    if status in (400, 422):
        return Rejected(f"{refused}, KB_LLM_MODEL and any KB_LLM_EXTRA_BODY.", body)
    return ModelError(f"{refused} and KB_LLM_MODEL.")


def _prompt_error(status: int, body: str, said: str) -> ModelError | None:
    """Recognize the failures that are due to one prompt."""
    # First, because this body repeats the model's reply, which may hold any of the words below.
    if "json_validate_failed" in body:
        if "max completion tokens reached" in body:
            return TooLong("The model's reply was cut off at its length limit.")
        return Malformed("the endpoint found it to be invalid JSON")
    if (found := _TOKEN_LIMIT.search(body)) and int(found[2]) > int(found[1]):
        message = f"The request is over the endpoint's limit of {found[1]} tokens ({said})."
        return OverTokenLimit(message, int(found[1]), int(found[2]))
    if status == 413 or (status not in (401, 402, 403, 429) and _OVERFLOW.search(body)):
        too_long = f"The prompt is longer than the model's context ({said})."
        names_reply_limit = re.search(r"max_(?:completion_)?tokens", body) and status in (400, 422)
        return PromptOrReplyTooLong(too_long, body) if names_reply_limit else TooLong(too_long)
    if status in (400, 403) and _FILTERED.search(body):
        return BadReply(f"The provider's content filter refused the text ({said}).")
    return None
