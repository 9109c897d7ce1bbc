"""What can go wrong with a language model, in words that say what to do about it."""

import re

from kbcrawler.errors import KbError

# Z.ai and OpenAI both answer 429 to an empty balance, as they do to a rate limit.
_NO_MONEY = re.compile(r"\b1113\b|insufficient[_ ](?:quota|balance)|credit balance", re.I)
_OVERFLOW = re.compile(
    r"context[_ ](?:length|size|window)|\b1261\b|(?:prompt|input) (?:is too long|exceeds)", re.I
)


class ModelError(KbError):
    """The endpoint cannot be used now: another prompt would fail too."""


class PassingError(ModelError):
    """A failure that waiting may mend."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class BadReply(ModelError):
    """This prompt got no usable reply. Another one may."""


class Malformed(BadReply):
    pass


class TooLong(BadReply):
    """The prompt or its reply did not fit. A shorter prompt may."""


def refusal(status: int, body: str, retry_after: str) -> ModelError:
    """The error for an HTTP status. `body` must be free of the key already."""
    said = f"HTTP {status}: {' '.join(body.split())[:200].rstrip('.')}".rstrip(": ")
    if status == 402 or (status in (400, 403, 429) and _NO_MONEY.search(body)):
        return ModelError(f"The model's account has no balance left ({said}). Top it up.")
    if status in (401, 403):
        return ModelError(f"The model's endpoint refused the key ({said}). Check KB_LLM_API_KEY.")
    if status == 413 or (status != 429 and _OVERFLOW.search(body)):
        return TooLong(f"The prompt is longer than the model's context ({said}).")
    if status == 400 and re.search(r"\b1301\b|content[_ ](?:filter|policy)", body):
        return BadReply(f"The provider's content filter refused the text ({said}).")
    wait = float(retry_after) if retry_after.isdecimal() else None
    if status == 429:
        return PassingError(f"The model's rate limit was reached ({said}). Try again later.", wait)
    if status >= 500 or status in (408, 409):
        return PassingError(f"The model's endpoint failed ({said}). Try again later.", wait)
    return ModelError(
        f"The model's endpoint refused the request ({said}). "
        "Check KB_LLM_BASE_URL and KB_LLM_MODEL."
    )
