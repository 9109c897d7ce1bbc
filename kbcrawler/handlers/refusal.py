"""How a middleware tells the spider that a URL will give no page, and why."""

from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadTimeoutError,
    IgnoreRequest,
    ResponseDataLossError,
)

from kbcrawler.store.url_table import State

CERTIFICATE = "bad certificate"

_REASONS: dict[type[BaseException], str] = {
    CannotResolveHostError: "unknown host",
    DownloadConnectionRefusedError: "connection refused",
    DownloadTimeoutError: "timed out",
    DownloadCancelledError: "too large",
    ResponseDataLossError: "cut off",
}


class Refusal(IgnoreRequest):
    """Says why a URL gives no page. A page that FAILED keeps its published copy.

    `reason` is a few words to count by.
    """

    def __init__(self, state: State, reason: str, detail: str | None = None) -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.state, self.reason, self.detail = state, reason, detail


def as_refusal(error: BaseException) -> Refusal:
    """Turn any download error into a Refusal with a short reason."""
    if isinstance(error, Refusal):
        return error
    if type(error) in _REASONS:
        return Refusal(State.FAILED, _REASONS[type(error)])
    said = str(error)
    if "DOWNLOAD_MAXSIZE" in said:
        return Refusal(State.FAILED, "too large")
    if "max redirections" in said:
        return Refusal(State.FAILED, "too many redirects")
    if "certificate" in said.lower() or "VerificationError" in said:
        return Refusal(State.FAILED, CERTIFICATE, "the site's TLS certificate cannot be verified")
    return Refusal(State.FAILED, "connection failed", type(error).__name__)
