"""Cutting running text that is too long for one chunk."""

import re

from kbcrawler.text.tokens import count_tokens

# The best place first: a sentence's end, a line's, a clause's, a word's, anywhere.
_SEPARATORS = [
    r"""[.!?…][)"'»”*]{0,3}\s+|[。！？]""",
    r"\n\s*",
    r"[;:,—]\s+|[；，、]",
    r"\s+",
    r".{8}",
    "",
]
_BLOCK_MARKUP = re.compile(r"[-+*_=]+(?:\s|$)|\d+[.)](?:\s|$)|```|~~~|[#>|<\s]")


def fragments(text: str, size: int) -> list[str]:
    """Parts of about `size` tokens at most, which joined are the text."""
    # Imported here since it takes 0.2 s, and most sites have no such text.
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        separators=_SEPARATORS,
        is_separator_regex=True,
        keep_separator="end",
        strip_whitespace=False,
        chunk_size=size,
        chunk_overlap=0,
        length_function=fragment_tokens,
    )
    return splitter.split_text(text)


def fragment_tokens(text: str) -> int:
    """A space at the end is not counted: it will be part of the next word's token."""
    return count_tokens(text.removesuffix(" ") or text)


def safe_start(text: str) -> str:
    """What must precede text from the middle of a line, lest it open a list, heading or fence."""
    return "… " if _BLOCK_MARKUP.match(text) else ""


def shortened(text: str, tokens: int) -> str:
    """The text, or as many of its first words as fit with an ellipsis."""
    if len(text) <= tokens * 10 and count_tokens(text) <= tokens:
        return text
    text = text[: tokens * 10]
    while text and (size := count_tokens(text + "…")) > tokens:
        text = text[: len(text) * tokens // size]
    return (text.rpartition(" ")[0] or text) + "…"
