"""A language model behind any OpenAI-compatible endpoint, asked for JSON."""

import logging
import re
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from tenacity import RetryCallState, retry, retry_if_exception_type, stop_after_attempt

from kbcrawler.providers.llm_errors import (
    BadReply,
    Malformed,
    ModelError,
    PassingError,
    TooLong,
    refusal,
)
from kbcrawler.providers.llm_settings import ModelSettings, model_settings

if TYPE_CHECKING:
    from openai import OpenAI

__all__ = ["BadReply", "LanguageModel", "ModelError", "TooLong", "Usage", "language_model"]

Shape = TypeVar("Shape")

_LONGEST_WAIT = 60
_SENT_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type"}
_AGAIN = "\n\nYour last reply could not be used: {}. Reply with the one JSON object described."


@dataclass
class Usage:
    """What the endpoint said that it used, failed attempts included."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Tokens(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Tokens | None = None


def language_model() -> "LanguageModel | None":
    settings = model_settings()
    return LanguageModel(settings) if settings else None


def _pause(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait", None)
    return min(asked, _LONGEST_WAIT) if asked is not None else 2.0 ** (state.attempt_number - 1)


class LanguageModel:
    """Safe to share between threads."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings, self.name = settings, settings.name
        self.usage = Usage()
        self._lock = threading.Lock()
        # Not `json_schema`: Z.ai accepts it and answers in another shape.
        self._extras: dict[str, Any] = {
            "response_format": {"type": "json_object"},
            "temperature": 0,
            "max_tokens": min(settings.context_tokens // 2, 16_000),
        }
        if settings.name.lower().startswith("glm"):
            self._extras["thinking"] = {"type": "disabled"}

    def ask(self, instructions: str, data: str, shape: type[Shape]) -> Shape:
        """The reply as `shape`, a msgspec type that `instructions` must describe as JSON."""
        try:
            return _decode(self._complete(instructions, data), shape)
        except Malformed as error:
            reminder = _AGAIN.format(error.__cause__)
        return _decode(self._complete(instructions + reminder, data), shape)

    def _complete(self, instructions: str, data: str) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        body = self._post(messages)
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice = completion.choices[0]
        except (msgspec.DecodeError, IndexError):
            raise refusal(200, body, "") from None
        tokens = completion.usage or _Tokens()
        with self._lock:
            self.usage.requests += 1
            self.usage.prompt_tokens += tokens.prompt_tokens or 0
            self.usage.completion_tokens += tokens.completion_tokens or 0
        if choice.finish_reason in ("length", "model_context_window_exceeded"):
            raise TooLong("The model's reply was cut off at its length limit.")
        if choice.finish_reason in ("sensitive", "content_filter"):
            raise BadReply("The provider's content filter stopped the reply.")
        if _was_cut(len(instructions) + len(data), tokens.prompt_tokens or 0):
            raise TooLong(
                f"The endpoint read only {tokens.prompt_tokens} tokens of the prompt. "
                "Set KB_LLM_CONTEXT_TOKENS to the size of its context."
            )
        return choice.message.content or ""

    @retry(
        retry=retry_if_exception_type(PassingError),
        stop=stop_after_attempt(4),
        wait=_pause,
        reraise=True,
    )
    def _post(self, messages: list[Any]) -> str:
        # No error keeps its cause, whose text may repeat the key.
        import openai

        while True:
            extras = dict(self._extras)
            try:
                request = {"model": self.name, "messages": messages, **extras}
                reply = self._client.post("/chat/completions", body=request, cast_to=str)
                return self._without_key(reply)
            except openai.APIStatusError as error:
                status, body = error.status_code, self._without_key(error.response.text)
                if status not in (400, 422) or not self._give_up_extras(extras, body):
                    wait = error.response.headers.get("retry-after", "")
                    raise refusal(status, body, wait) from None
            except openai.APITimeoutError:
                raise ModelError(
                    f"The model at {self.settings.base_url} did not answer in time. "
                    f"KB_LLM_TIMEOUT is {self.settings.timeout} seconds."
                ) from None
            except openai.APIConnectionError as error:
                cause = self._without_key(str(error.__cause__ or error)).rstrip(".")
                message = f"Cannot reach the model at {self.settings.base_url}: {cause}."
                raise PassingError(message, 0.5) from None

    def _give_up_extras(self, sent: dict[str, Any], complaint: str) -> bool:
        """Endpoints differ in the parameters that they take, and name the one they refuse."""
        refused = [name for name in sent if name in complaint]
        with self._lock:
            kept = {name: value for name, value in self._extras.items() if name not in refused}
            if "max_tokens" in refused and "max_completion_tokens" in complaint:
                kept["max_completion_tokens"] = sent["max_tokens"]
            self._extras = kept
        return bool(refused)

    def _without_key(self, text: str) -> str:
        key = self.settings.api_key
        # A local server's "ollama" or "none" is a word, and no secret.
        if len(key) < 8 and key.isalpha():
            return text
        for form in (key, key.replace("/", r"\/")) if key else ():
            text = text.replace(form, "***")
        return text

    @cached_property
    def _client(self) -> "OpenAI":
        import openai

        for library in ("openai", "httpx2", "httpcore2"):
            logging.getLogger(library).setLevel(logging.WARNING)
        return openai.OpenAI(
            base_url=self.settings.base_url,
            api_key="set for each request",
            max_retries=0,  # the client's own would wait out an empty balance
            timeout=openai.Timeout(self.settings.timeout, connect=10),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._set_headers]}
            ),
        )

    def _set_headers(self, request: Any) -> None:
        """The client fills headers from OPENAI_* variables, which are not this endpoint's."""
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        request.headers["User-Agent"] = "kbcrawler"
        if self.settings.api_key:
            request.headers["Authorization"] = f"Bearer {self.settings.api_key}"


def _was_cut(characters: int, tokens_read: int) -> bool:
    """Whether the endpoint stopped at a context's size, well before the end of the prompt."""
    at_a_limit = any(abs(tokens_read - 2**power) <= 8 for power in range(11, 18))
    return at_a_limit and tokens_read < characters / 5


def _decode(text: str, shape: type[Shape]) -> Shape:
    # Some models think aloud first, or put their JSON in a code fence.
    if re.match(r"\s*<think>", text):
        text = text.partition("</think>")[2]
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Malformed(f"The model's reply is not the JSON asked for ({error}).") from error
