"""The earlier turns of a conversation, and how they bear on the latest question."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from kbcrawler.errors import UsageError
from kbcrawler.retrieval.intents import Intent, phrasebooks
from kbcrawler.retrieval.questions import MAX_QUESTION
from kbcrawler.text.lexicon import languages, lexicon_for

# Only so many of the latest turns are read, each up to the length of a question.
MAX_TURNS = 10
ABOUT_HISTORY = (
    'The earlier turns, oldest first, each as {"role": "user" or "assistant", "content": text}. '
    f"The last {MAX_TURNS} are read."
)
# The roles of OpenAI's protocol that are not the conversation itself.
_IGNORED_ROLES = ("system", "developer", "tool", "function")

History = Sequence[Mapping[str, Any]]


class Turn(TypedDict):
    """An earlier message of the visitor or of the bot."""

    role: Literal["user", "assistant"]
    content: str


def read_history(text: str | bytes) -> list[Turn]:
    """Read and check a history that is written as JSON. Raises UsageError."""
    try:
        return checked_history(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The history is not valid JSON: {error}.") from None


def checked_history(history: History | None) -> list[Turn]:
    """Return the latest turns of the user and the assistant. Raises UsageError for a bad shape."""
    if history is None:
        return []
    if not isinstance(history, list | tuple):
        raise UsageError('The history must be a list of {"role", "content"}, oldest first.')
    turns = []
    for number, turn in enumerate(history, 1):
        if not isinstance(turn, Mapping):
            raise UsageError(f'Turn {number} of the history must have a "role" and a "content".')
        role, content = turn.get("role"), turn.get("content")
        if role in _IGNORED_ROLES:
            continue
        if role not in ("user", "assistant"):
            raise UsageError(f'The role of turn {number} must be "user", "assistant" or "system".')
        if not isinstance(content, str):
            raise UsageError(f"The content of turn {number} must be text.")
        # A byte that the terminal's encoding lacks arrives as a lone surrogate.
        if text := content[:MAX_QUESTION].encode(errors="replace").decode().strip():
            turns.append(Turn(role=role, content=text))
    return turns[-MAX_TURNS:]


def topical_turns(turns: list[Turn]) -> list[Turn]:
    """Drop the turns that have no topic: small talk, the replies to it, and declines."""
    declines = tuple(lexicon_for(code).phrase("declined") for code in languages())
    kept = []
    is_chat = False
    for turn in turns:
        if turn["role"] == "user":
            kinds = {book.small_talk(turn["content"]) for book in phrasebooks()} - {None}
            # What follows a "yes" is on the topic, unlike what follows a greeting.
            is_chat = bool(kinds - {Intent.ACKNOWLEDGEMENT})
            if not kinds:
                kept.append(turn)
        elif kept and not is_chat and not turn["content"].startswith(declines):
            kept.append(turn)
    return kept
