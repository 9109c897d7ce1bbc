"""The fields that a user adds to every request to a model's endpoint."""

from collections.abc import Mapping
from typing import Any

import msgspec

from kbcrawler.errors import UsageError

_RESERVED = ("model", "messages", "input", "stream")


def read_extra_body(variables: Mapping[str, str], name: str) -> dict[str, Any]:
    """Parse the JSON object in the variable `name`. No message repeats it: it may hold a key."""
    text = variables.get(name, "{}")
    # Docker's --env-file and Windows' `set` keep the quotes that a shell would remove.
    if text.startswith("'") and text.endswith("'"):
        text = text[1:-1]
    try:
        fields = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(
            f'{name} must be a JSON object, such as {{"user": "shop"}}, with straight double '
            f"quotes inside and single quotes around it ({error})."
        ) from None
    if reserved := [field for field in _RESERVED if field in fields]:
        raise UsageError(f"{name} cannot set `{reserved[0]}`, which kbcrawler decides.")
    return fields


def with_extra_body(fields: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Merge the user's fields over kbcrawler's own. A null leaves the field out."""
    return {name: value for name, value in {**fields, **extra}.items() if value is not None}
