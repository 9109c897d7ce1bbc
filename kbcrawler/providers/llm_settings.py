"""Which language model to use, if any: the KB_LLM_* variables, checked."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

from kbcrawler.config.environment import environment
from kbcrawler.errors import UsageError
from kbcrawler.providers.extra_body import read_extra_body

_NAMES = [
    f"KB_LLM_{name}"
    for name in (
        "MODEL",
        "BASE_URL",
        "API_KEY",
        "CONTEXT_TOKENS",
        "BUDGET_TOKENS",
        "TIMEOUT",
        "EXTRA_BODY",
    )
]
_EXAMPLES = "https://api.z.ai/api/paas/v4/, https://api.openai.com/v1 or http://localhost:11434/v1"
_OLLAMA_PORT = 11434
_WHOLE_NUMBER = re.compile(r"[0-9]{1,9}|[0-9]{1,3}(?:[,_ ][0-9]{3}){1,2}")


@dataclass(frozen=True)
class ModelSettings:
    """The validated settings of a language model."""

    name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    context_tokens: int = 32_000
    budget_tokens: int = 200_000
    timeout: int = 600
    extra_body: dict[str, Any] = field(default_factory=dict, repr=False)
    is_ollama: bool = False


def model_settings() -> ModelSettings | None:
    """Read the KB_LLM_* variables, or return None unless KB_LLM_MODEL is set.

    No error message repeats a value, which may be a misplaced key.
    """
    variables = environment()
    for name in variables.keys() - _NAMES:
        if name.startswith("KB_LLM_") and (meant := get_close_matches(name, _NAMES, 1, 0.8)):
            raise UsageError(f"{name} is not a setting. Did you mean {meant[0]}?")
    if "KB_LLM_MODEL" not in variables:
        return None
    key = variables.get("KB_LLM_API_KEY", "")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise UsageError("KB_LLM_API_KEY holds a space or another character that no key has.")
    base_url, port = _address(variables.get("KB_LLM_BASE_URL", ""))
    # Ollama cuts a longer prompt without an error.
    context = 4096 if port == _OLLAMA_PORT else ModelSettings.context_tokens
    return ModelSettings(
        variables["KB_LLM_MODEL"],
        base_url,
        key,
        _number(variables, "KB_LLM_CONTEXT_TOKENS", context, least=4000),
        _number(variables, "KB_LLM_BUDGET_TOKENS", ModelSettings.budget_tokens, least=1),
        _number(variables, "KB_LLM_TIMEOUT", ModelSettings.timeout, least=1),
        read_extra_body(variables, "KB_LLM_EXTRA_BODY"),
        is_ollama=port == _OLLAMA_PORT,
    )


def _address(text: str) -> tuple[str, int | None]:
    # There is no default: a guess would send the key to a provider that did not issue it.
    wrong = UsageError(f"With KB_LLM_MODEL, set KB_LLM_BASE_URL to an address such as {_EXAMPLES}.")
    try:
        url = urlsplit(text)
        port = url.port
    except ValueError:
        raise wrong from None
    if url.scheme not in ("http", "https") or not url.hostname or re.search(r"\s", text):
        raise wrong
    if "@" in url.netloc or url.query:
        raise UsageError("KB_LLM_BASE_URL takes no password or query. Use KB_LLM_API_KEY.")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return f"{url.scheme}://{url.netloc}{path}", port


def _number(variables: dict[str, str], name: str, default: int, *, least: int) -> int:
    text = variables.get(name, str(default))
    if not _WHOLE_NUMBER.fullmatch(text) or (number := int(re.sub(r"\D", "", text))) < least:
        raise UsageError(f"{name} must be a whole number, {least} or more.")
    return number
