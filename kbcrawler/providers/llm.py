"""A language model behind any OpenAI-compatible endpoint, asked for JSON."""

import logging
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from kbcrawler.config.certificates import ssl_context
from kbcrawler.providers.llm_errors import (
    BadReply,
    Malformed,
    ModelError,
    ThoughtTooLong,
    TooLong,
    TransientModelError,
    error_for_status,
)
from kbcrawler.providers.llm_parameters import Parameters
from kbcrawler.providers.llm_settings import ModelSettings, model_settings
from kbcrawler.providers.retries import effective_status, retrying

if TYPE_CHECKING:
    from openai import OpenAI

__all__ = ["BadReply", "LanguageModel", "ModelError", "TooLong", "Usage", "language_model"]

Shape = TypeVar("Shape")

_SENT_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type"}
_CHARACTERS_PER_TOKEN = 4
_AGAIN = "\n\nYour last reply could not be used: {}. Reply with the one JSON object described."


@dataclass
class Usage:
    """The token usage that the endpoint reported, failed attempts included."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, prompt_tokens: int, completion_tokens: int) -> None:
        """Count one request."""
        self.requests += 1
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += completion_tokens


class _Part(msgspec.Struct):
    type: str = "text"
    text: str | None = None


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text or "" for part in self.content if part.type == "text")
        return self.content or ""

    @property
    def shows_thinking(self) -> bool:
        parts = self.content if isinstance(self.content, list) else []
        in_content = "<think>" in self.text or any(part.type == "thinking" for part in parts)
        return bool(in_content or self.reasoning or self.reasoning_content)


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
    """Return the language model that the KB_LLM_* variables configure, or None."""
    settings = model_settings()
    return LanguageModel(settings) if settings else None


class LanguageModel:
    """A client for a chat model that replies in JSON. It is thread-safe."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings, self.name = settings, settings.name
        self.usage = Usage()
        self._lock = threading.Lock()
        self._parameters = Parameters.initial(settings)

    def ask(
        self, instructions: str, data: str, shape: type[Shape], usage: Usage | None = None
    ) -> Shape:
        """Send a prompt, and decode the reply as `shape`, retrying once if it is malformed.

        `shape` is a msgspec type, which `instructions` must describe as JSON. `usage` counts this
        call alone, with an estimate if the endpoint reports nothing.
        """
        try:
            return _decode(self._complete(instructions, data, usage), shape)
        except Malformed as error:
            reminder = _AGAIN.format(error.reason)
        return _decode(self._complete(instructions + reminder, data, usage), shape)

    def _complete(self, instructions: str, data: str, usage: Usage | None) -> str:
        """Get the reply's text, adapting the parameters until the endpoint accepts them."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        post = retrying(lambda error: isinstance(error, TransientModelError)).wraps(self._post)
        parameters = self._parameters
        while True:
            try:
                body = post({"model": self.name, "messages": messages, **parameters.fields()})
                # Save them only after a success: a refusal with another cause must not change later
                # requests.
                self._parameters = parameters.for_next_prompt()
                return self._read(body, len(instructions) + len(data), usage)
            except ModelError as error:
                if (adapted := parameters.after(error)) is None:
                    raise
                parameters = adapted

    def _read(self, body: str, prompt_characters: int, usage: Usage | None) -> str:
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice = completion.choices[0]
        except (msgspec.DecodeError, IndexError):
            raise error_for_status(200, body, "") from None
        tokens = completion.usage or _Tokens()
        with self._lock:
            self.usage.add(tokens.prompt_tokens or 0, tokens.completion_tokens or 0)
        if usage:
            usage.add(
                tokens.prompt_tokens or prompt_characters // _CHARACTERS_PER_TOKEN,
                tokens.completion_tokens or len(choice.message.text) // _CHARACTERS_PER_TOKEN,
            )
        if choice.finish_reason in ("length", "model_length", "model_context_window_exceeded"):
            # Some endpoints hide thinking. An empty reply that was cut off shows that it happened.
            if choice.message.shows_thinking or not choice.message.text.strip():
                raise ThoughtTooLong("The model's reply was cut off, after thinking used its room.")
            raise TooLong("The model's reply was cut off at its length limit.")
        if choice.finish_reason in ("sensitive", "content_filter"):
            raise BadReply("The provider's content filter stopped the reply.")
        if _was_cut(prompt_characters, tokens.prompt_tokens or 0):
            raise TooLong(
                f"The endpoint read only {tokens.prompt_tokens} tokens of the prompt. "
                "Set KB_LLM_CONTEXT_TOKENS to the size of its context."
            )
        return choice.message.text

    def _post(self, request: dict[str, Any]) -> str:
        # No error keeps its cause, whose text may repeat the key.
        import openai

        try:
            body = self._client.post("/chat/completions", body=request, cast_to=str)
            status, retry_after = effective_status(200, body), ""
        except openai.APIStatusError as error:
            status, body = error.status_code, error.response.text
            retry_after = error.response.headers.get("retry-after", "")
        except openai.APITimeoutError:
            raise ModelError(
                f"The model at {self.settings.base_url} did not answer in time. "
                f"KB_LLM_TIMEOUT is {self.settings.timeout} seconds."
            ) from None
        except openai.APIConnectionError as error:
            cause = self._without_key(str(error.__cause__ or error)).rstrip(".")
            message = f"Cannot reach the model at {self.settings.base_url}: {cause}."
            raise TransientModelError(message, 0.5) from None
        if status != 200:
            raise error_for_status(status, _error_text(self._without_key(body)), retry_after)
        return self._without_key(body)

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
                follow_redirects=False,
                verify=ssl_context(),
                event_hooks={"request": [self._set_headers]},
            ),
        )

    def _set_headers(self, request: Any) -> None:
        """Drop the headers that come from OPENAI_* variables, meant for another endpoint."""
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        request.headers["User-Agent"] = "kbcrawler"
        if self.settings.api_key:
            request.headers["Authorization"] = f"Bearer {self.settings.api_key}"


def _error_text(body: str) -> str:
    """Take the error out of a failed choice, whose partial reply must not be read as the cause."""
    with suppress(msgspec.DecodeError, RecursionError):
        match msgspec.json.decode(body):
            case {"error": {"message": _} as error, "choices": _} | {"choices": [{"error": error}]}:
                return msgspec.json.encode(error).decode()
            case {"choices": [{"finish_reason": "error"}]}:
                return "the reply ended with an error"
    return body


def _was_cut(characters: int, tokens_read: int) -> bool:
    """Tell whether the endpoint truncated the prompt at a usual context size."""
    at_a_limit = any(abs(tokens_read - 2**power) <= 8 for power in range(11, 18))
    return at_a_limit and tokens_read < characters / 5


def _decode(text: str, shape: type[Shape]) -> Shape:
    # Some models think aloud first, or put their JSON in a code fence.
    if re.match(r"\s*<think>", text):
        text = text.partition("</think>")[2]
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Malformed(str(error)) from error
