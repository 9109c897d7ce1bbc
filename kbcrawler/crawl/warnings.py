"""The warnings that a run collects for its summary."""

from collections.abc import Iterator


class Warnings:
    """Messages in the order in which they were added, each one once."""

    def __init__(self) -> None:
        self._by_topic: dict[str, str] = {}

    def add(self, message: str, topic: str = "") -> None:
        """Add a message. It replaces an earlier one on the same topic."""
        self._by_topic.pop(topic, None)
        self._by_topic[topic or message] = message

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_topic.values())
