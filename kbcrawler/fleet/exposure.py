"""Scrapyd shows a job's arguments to anyone who asks, and logs them. No secret may be in them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_VARIABLE = re.compile(r"\$\{[^}]*\}")
_PLAIN_HEADER = re.compile(r"(?i)accept(-\w+)?|user-agent|from|referer|cache-control|dnt")
_SECRET_NAME = re.compile(
    r"(?i)(^|[._-])(auth|authorization|cookies?|headers|pass|password|secret|token|key)([.]|$)"
)
_IN_ADDRESS = re.compile(r"(?i)(?:^[\w+]+://|^)(.*)@|[?&][\w-]*(?:password|key|token)=([^&]*)")


def written_secret(table: Mapping[str, Any], above: str = "") -> str | None:
    """The name of a value that holds a secret itself, and not a `${NAME}` that stands for it."""
    for key, value in table.items():
        name = above + key
        if isinstance(value, Mapping):
            if found := written_secret(value, f"{name}."):
                return found
        elif not _PLAIN_HEADER.fullmatch(key):
            texts = map(str, value if isinstance(value, list) else [value])
            secrets = (secret for text in texts for secret in _secrets(name, text))
            if any(secret and not _VARIABLE.search(secret) for secret in secrets):
                return name
    return None


def _secrets(name: str, text: str) -> Iterator[str]:
    if name == "auth":
        yield text.partition(":")[2] or text
    elif _SECRET_NAME.search(name):
        yield from re.split(r"[;\n]", text) if name in ("cookies", "headers") else [text]
    elif name == "sync" or name.rpartition(".")[2].isupper():
        for address in text.split(",") if name != "sync" else [text]:
            for credentials, option in _IN_ADDRESS.findall(address):
                user, _, password = credentials.partition(":")
                # Chroma and Qdrant have no users: a name alone is their key.
                is_key = address.lower().startswith(("chroma", "qdrant", "http")) and name == "sync"
                yield option or password or (user if is_key else "")
