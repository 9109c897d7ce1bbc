"""Section paths: the headings above a block, and the first line of a chunk that names them."""

import re
from dataclasses import dataclass

from kbcrawler.content.blocks import Block
from kbcrawler.content.splitting import shortened
from kbcrawler.text.markdown import plain_text
from kbcrawler.text.tokens import block_tokens

# The text of a heading that was removed while its section stayed.
UNNAMED = "…"

_WORD = re.compile(r"\w+")
_TITLE_JOINT = re.compile(r" (?:[-|–—·•»/]|::) ")

# A block of a PDF has this and its page's number as its anchor.
PAGE_ANCHOR = "page="


@dataclass(slots=True)
class Section:
    """A heading and the blocks up to the next one. A page's first section may have no heading.

    `path` is the page's name, then the text of each heading from the outermost to this one.
    """

    path: tuple[str, ...]
    blocks: list[Block]


def section_paths(title: str, blocks: list[Block]) -> list[Section]:
    """Group a page's blocks into sections, each with its path of headings."""
    name = _page_name(" ".join(title.split()), blocks)
    root = (name,) if name else ()
    sections: list[Section] = []
    open_headings: list[tuple[int, tuple[str, ...]]] = []
    for block in blocks:
        if block.kind == "heading":
            while open_headings and open_headings[-1][0] >= block.level:
                open_headings.pop()
            path = open_headings[-1][1] if open_headings else root
            text = heading_text(block)
            if text not in ("", UNNAMED) and not (path and _ends_with(path[-1], text)):
                path = (*path, text)
            open_headings.append((block.level, path))
            sections.append(Section(path, [block]))
        elif sections:
            sections[-1].blocks.append(block)
        else:
            sections.append(Section(root, [block]))
    return sections


def heading_text(heading: Block) -> str:
    """Return a heading's text without its markup."""
    return plain_text(heading.markdown.lstrip("#"))


def _ends_with(step: str, heading: str) -> bool:
    """Tell whether a path's last step is the heading, perhaps with the name of a book or site."""
    step, heading = step.casefold(), heading.casefold()
    before_a_name = step.startswith(f"{heading} (") and step.endswith(")")
    return step == heading or step.endswith(f": {heading}") or before_a_name


def _page_name(title: str, blocks: list[Block]) -> str:
    """Name a page by its main heading if the title only adds the site's name to that."""
    headings = [block for block in blocks if block.kind == "heading"]
    if not title or not headings:
        return title
    main = heading_text(min(headings, key=lambda heading: heading.level))
    said, titled = _words(main), _words(title)
    if set(titled) <= set(said):
        return main
    # The title's last part is the site's name, and a heading that repeats it names no page.
    leading_parts = (title[: joint.start()] for joint in _TITLE_JOINT.finditer(title[:300]))
    return main if said in map(_words, leading_parts) else title


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class PathLines:
    """Writes one page's section paths, each in at most `budget` tokens."""

    def __init__(self, fallback: str, budget: int) -> None:
        self._fallback = fallback
        self._budget = budget
        self._written: dict[tuple[str, ...], tuple[str, int]] = {}

    def text(self, path: tuple[str, ...]) -> str:
        """Return the path line without its brackets."""
        return (self._written.get(path) or self._write(path))[0]

    def tokens(self, path: tuple[str, ...]) -> int:
        """Count the tokens of the path line, with its brackets and the blank line after it."""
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
