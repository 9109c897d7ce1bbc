"""Keeps what the owner removed out of a comparison with versions that still have it."""

import re
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from kbcrawler.company.changes import FactChange
from kbcrawler.company.facts import Kind
from kbcrawler.company.facts_file import read_facts
from kbcrawler.content.blocks import markdown_blocks
from kbcrawler.content.sections import UNNAMED
from kbcrawler.publishing.diff import Diff, PageChange
from kbcrawler.refine.corrections import Corrections, Removal, is_page
from kbcrawler.refine.page_text import PageText, lines_of_blocks, without
from kbcrawler.store.versions import Version, current
from kbcrawler.text.normalize import fold, has_phrase

_REMOVED_HEADING = re.compile(rf"(?m)^#+ {UNNAMED}$")


class _Removed:
    """Tells which pages and facts of a version hold text that the owner has removed since."""

    def __init__(self, corrections: Corrections) -> None:
        emptied = (Removal(x.old, x.page) for x in corrections.replacements if not x.new.strip())
        self.entries = (*corrections.removals, *emptied)
        self._pages: dict[tuple[int, str], bool] = {}

    def _for(self, url: str) -> list[Removal]:
        return [entry for entry in self.entries if not entry.page or is_page(entry.page, url)]

    def is_in_text(self, text: str, url: str) -> bool:
        return any(entry.phrase.in_markdown(text) for entry in self._for(url))

    def is_in_address(self, url: str) -> bool:
        path = fold(unquote(urlsplit(url).path))
        names = (fold(entry.text) for entry in self._for(url))
        return any(" " in name and has_phrase(path, name) for name in names)

    def is_in_page(self, version: Version, url: str) -> bool:
        if (version.number, url) not in self._pages:
            self._pages[version.number, url] = self._is_in_page(version, url)
        return self._pages[version.number, url]

    def _is_in_page(self, version: Version, url: str) -> bool:
        if not (entries := self._for(url)) or not (page := version.page(url)):
            return False
        markdown = version.markdown(page)
        # A version from before records were removed whole has the record under a "…".
        if "correction_warnings" not in version.notes and _REMOVED_HEADING.search(markdown):
            return True
        text = PageText(url, lines_of_blocks(markdown_blocks(markdown)))
        return any(without(entry.phrase, text, across_blocks=True) is not text for entry in entries)

    def values(self, version: Version) -> set[str]:
        """Return the values of facts that state removed text, or that stood beside it."""
        published = {fact.value for fact in read_facts(current(version.store).facts)}
        values = set()
        for fact in read_facts(version.facts):
            texts = "\n".join([*fact.texts, *(evidence.quote for evidence in fact.evidence)])
            may_be_theirs = fact.kind is not Kind.PRICE and fact.value not in published
            if self.is_in_text(texts, fact.source) or (
                may_be_theirs and self.is_in_page(version, fact.source)
            ):
                values.add(fact.value)
        return values


def pages_with_removed_text(
    version: Version, published: Version, corrections: Corrections
) -> list[str]:
    """List the pages at which `version` would bring back text that `corrections` removes."""
    removed, texts = _Removed(corrections), published.text_keys()
    return [
        url
        for url, key in version.text_keys().items()
        if key != texts.get(url)
        and removed.is_in_page(version, url)
        and not removed.is_in_page(published, url)
    ]


def without_removed(diff: Diff, old: Version, new: Version, corrections: Corrections) -> Diff:
    """Return the comparison without anything that `corrections` removes.

    Where a version of a page holds removed text, none of that version's lines are shown: what
    belonged to the text cannot be told for certain from stored Markdown.
    """
    removed = _Removed(corrections)
    if not removed.entries:
        return diff

    def safe(pages: list[PageChange]) -> list[PageChange]:
        return [safe_page(page) for page in pages if not removed.is_in_address(page.url)]

    def safe_page(page: PageChange) -> PageChange:
        is_old_safe, is_new_safe = (not removed.is_in_page(x, page.url) for x in (old, new))
        signs = (
            ("-",) * is_old_safe + ("+",) * is_new_safe + (" ", "@") * (is_old_safe and is_new_safe)
        )
        lines = (line for line in page.diff.split("\n") if line.startswith(signs))
        title = "" if removed.is_in_text(page.title, page.url) else page.title
        return replace(page, title=title, diff="\n".join(lines))

    return replace(
        diff,
        added=safe(diff.added),
        changed=safe(diff.changed),
        removed=safe(diff.removed),
        facts=facts_without_removed(diff.facts, old, new, corrections),
    )


def facts_without_removed(
    changes: list[FactChange], old: Version, new: Version, corrections: Corrections
) -> list[FactChange]:
    """Return the changed facts without the values that went with removed text."""
    removed = _Removed(corrections)
    if not removed.entries:
        return changes
    in_old, in_new = removed.values(old), removed.values(new)
    facts = (
        replace(x, old=None if x.old in in_old else x.old, new=None if x.new in in_new else x.new)
        for x in changes
        if not removed.is_in_text(x.label, x.source) and not removed.is_in_address(x.source)
    )
    return [fact for fact in facts if (fact.old, fact.new) != (None, None)]
