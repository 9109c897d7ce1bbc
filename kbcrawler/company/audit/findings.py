"""What an audit finds."""

from dataclasses import dataclass
from enum import StrEnum

_SHOWN = 90


class Level(StrEnum):
    """The site's content can mend a fault. A warning needs a look, and a question the client."""

    FAULT = "fault"
    WARNING = "warning"
    ASK = "ask"


@dataclass(frozen=True)
class Finding:
    """One thing that an audit reports. `line` counts from 1."""

    level: Level
    section: str
    message: str
    line: int | None = None


def cited(text: str) -> str:
    """Return the start of a text in quotation marks, for a message."""
    text = " ".join(text.split())
    return f'"{text[:_SHOWN]}{"…" * (len(text) > _SHOWN)}"'
