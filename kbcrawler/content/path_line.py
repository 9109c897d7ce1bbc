"""A chunk's first line, which says where on its page the text stands."""

from kbcrawler.content.prose import shortened
from kbcrawler.text.tokens import block_tokens

# A block of a PDF has this and its page's number as its anchor.
PAGE_ANCHOR = "page="


class PathLines:
    """Writes one page's section paths, each in at most `budget` tokens."""

    def __init__(self, fallback: str, budget: int) -> None:
        self._fallback = fallback
        self._budget = budget
        self._written: dict[tuple[str, ...], tuple[str, int]] = {}

    def text(self, path: tuple[str, ...]) -> str:
        """The line without its brackets."""
        return (self._written.get(path) or self._write(path))[0]

    def tokens(self, path: tuple[str, ...]) -> int:
        """Of the line in its brackets, with the blank line after it."""
        return (self._written.get(path) or self._write(path))[1]

    def _write(self, path: tuple[str, ...]) -> tuple[str, int]:
        names = [name[:1000].replace("<!--", "<!-") for name in path or (self._fallback,)]
        each = self._budget
        while (tokens := block_tokens(f"[{' > '.join(names)}]")) > self._budget and each > 1:
            each = each * 2 // 3
            if each < 6 and len(names) > 2:
                names, each = [names[0], names[-1]], self._budget // 2
            names = [shortened(name, each) for name in names]
        self._written[path] = " > ".join(names), tokens
        return self._written[path]
