"""Finding secrets in a job's arguments, which Scrapyd logs and shows to anyone who asks."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_VARIABLE = re.compile(r"\$\{[^}]*\}")
_PLAIN_HEADER = re.compile(r"(?i)headers\.(accept(-\w+)?|user-agent|from|referer|cache-control)$")
_SECRET_NAME = re.compile(
    r"(?i)(^|[._-])(auth|authorization|cookies?|headers|pass|password|secret|token|key)([.]|$)"
)
_CREDENTIALS = re.compile(r"(?:[\w+]+://)?+(.*)@")
_KEY_OPTION = re.compile(r"(?i)[?&][\w-]*(?:password|key|token)=([^&]*)")


def written_secret(table: Mapping[str, Any], above: str = "") -> str | None:
    """Return the name of a value that is a secret written out, in place of a `${NAME}`."""
    for key, value in table.items():
        name = above + key
        if isinstance(value, Mapping):
            if found := written_secret(value, f"{name}."):
                return found
        elif not _PLAIN_HEADER.search(name):
            texts = map(str, value if isinstance(value, list) else [value])
            secrets = (secret for text in texts for secret in _secrets(name, text))
            if any(secret.strip() and not _VARIABLE.search(secret) for secret in secrets):
                return name
    return None


def _secrets(name: str, text: str) -> Iterator[str]:
    if name == "auth":
        yield text.partition(":")[2] or text
    elif _SECRET_NAME.search(name):
        yield from re.split(r"[;\n]", text) if name in ("cookies", "headers") else [text]
    elif name == "sync":
        # Chroma and Qdrant have no users: a name alone is their key.
        yield from _in_address(text, user_is_key=not text.lower().startswith(("p", "$")))
    elif re.match(r"[\w+]+://", text) or "PROX" in name:
        for address in text.split(","):
            yield from _in_address(address.strip(), user_is_key=False)


def _in_address(address: str, *, user_is_key: bool) -> Iterator[str]:
    yield from _KEY_OPTION.findall(address)
    if credentials := _CREDENTIALS.match(re.split(r"\?[\w-]+=", address)[0]):
        user, _, password = credentials[1].partition(":")
        yield password or (user if user_is_key else "")
