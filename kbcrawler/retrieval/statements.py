"""The check of a model's statement: its quotes are in the sources, and it adds nothing to them."""

import re
from dataclasses import dataclass

import msgspec

from kbcrawler.company.verify import unsupported_text
from kbcrawler.content.chunk import Chunk
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.markdown import LINK_TARGET, STRUCK
from kbcrawler.text.sentences import sentence_starts

_WORD = re.compile(r"[^\W_]+")
_LONGEST_QUOTE = 4000


class Evidence(msgspec.Struct):
    source: int
    quote: str


class Statement(msgspec.Struct):
    text: str
    evidence: list[Evidence] = []


class Unsupported(Exception):
    """Says why a statement cannot be given as the site's."""


@dataclass(frozen=True)
class Checker:
    """`language` is the statements' own."""

    sources: list[Chunk]
    question: str
    company: str
    language: str

    def quotes(self, statement: Statement) -> list[tuple[Chunk, str]]:
        """Each quote as the site has it, in whole sentences. Raises Unsupported."""
        quotes = [self._located(evidence) for evidence in statement.evidence]
        if fault := self._fault(statement.text, quotes) if quotes else "no quote":
            raise Unsupported(fault)
        return quotes

    def _located(self, evidence: Evidence) -> tuple[Chunk, str]:
        words = _WORD.findall(_visible(evidence.quote[:_LONGEST_QUOTE]))
        if words and 1 <= evidence.source <= len(self.sources):
            source = self.sources[evidence.source - 1]
            visible = _visible(source.text)
            if found := re.search(r"[\W_]*+".join(words), visible, re.IGNORECASE):
                # A part of a sentence could leave out its "not".
                ends = [0, *sentence_starts(visible), len(visible)]
                start = max(end for end in ends if end <= found.start())
                stop = min(end for end in ends if end >= found.end())
                return source, source.text[start:stop].strip()
        raise Unsupported("quote not in its source")

    def _fault(self, text: str, quotes: list[tuple[Chunk, str]]) -> str | None:
        lines = [self.company]
        for source, quote in quotes:
            targets = (target.removeprefix("mailto:") for target in LINK_TARGET.findall(quote))
            lines += [source.path, _visible(quote), *(t for t in targets if t in text)]
        quoted = "\n".join(lines)
        languages = {base_language(source.language) for source, _ in quotes} - {""}
        if self.language and languages - {self.language}:
            # In a translation, a capital letter no longer marks a word that the site must have.
            return unsupported_text(text, quoted, names=False)
        if "de" in languages:
            # Every noun has one, so a noun only has to be somewhere in what the model was given.
            given = "\n".join([quoted, self.question, *(source.content for source in self.sources)])
            return unsupported_text(text, quoted, names=False) or unsupported_text(text, given)
        return unsupported_text(text, quoted)


def _visible(markdown: str) -> str:
    """Link targets and struck-out text as filler, so that all offsets stay as they are."""
    for hidden in (LINK_TARGET, STRUCK):
        markdown = hidden.sub(lambda match: "~" * len(match[0]), markdown)
    return markdown
