"""What [facts] has taken out of the document and the pages still say, with the way to mend it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from kbcrawler.company.facts import Fact, Kind, Origin
from kbcrawler.company.shape import section_of
from kbcrawler.company.superseded import CONTACT_SHAPES
from kbcrawler.company.wording import fold, holds, word_count
from kbcrawler.content.phrases import Phrase
from kbcrawler.content.spellings import any_spelling
from kbcrawler.store.versions import Version

_MOST_VALUES = 12
_MOST_SPELLINGS = 4
_LONGEST = 30
# Kinds that the owner names one by one. A whole section that is reworded makes nothing false.
_BY_SUBJECT = {Kind.PRICE, Kind.FAQ, Kind.PERSON, Kind.SERVICE, Kind.CLIENT, Kind.PARTNER}
_BY_VALUE = {
    *(Kind.PHONE, Kind.EMAIL, Kind.ADDRESS, Kind.OFFICE_HOURS, Kind.SOCIAL),
    *(Kind.FOUNDED, Kind.HEADQUARTERS, Kind.RESPONSE_TIME),
}
# A year, a town or a sum means something else on another page.
_OWN_PAGE_ONLY = {Kind.FOUNDED, Kind.HEADQUARTERS, Kind.PRICE, Kind.FAQ}


@dataclass
class _Outdated:
    """`new` is None if nothing takes its place. `found` has a page for each spelling."""

    fact: Fact
    old: str
    new: str | None
    found: dict[str, str] = field(default_factory=dict)

    def phrases(self) -> list[Phrase]:
        """The whole value, or failing that its lines as the page sets them."""
        if self.fact.kind in CONTACT_SHAPES:
            return [any_spelling(self.old)]
        lines = self.fact.evidence[0].quote.splitlines() if self.old == self.fact.value else []
        parts = [x for x in lines if word_count(x) > 1 and holds(fold(self.old), fold(x))]
        return [Phrase(text) for text in dict.fromkeys((self.old, " ".join(parts), *parts)) if text]


def _outdated(fact: Fact, owned: list[Fact]) -> _Outdated | None:
    rivals = [other for other in owned if other.kind is fact.kind]
    written = [
        fold(x.value) for x in owned if (x.kind, x.group) == (Kind.SECTION, section_of(fact))
    ]
    if fact.kind in _BY_SUBJECT:
        rivals = [other for other in rivals if fold(other.subject) == fold(fact.subject)]
        if not rivals:
            return None if written else _Outdated(fact, fact.subject, None)
    elif fact.kind not in _BY_VALUE:
        return None
    values = [other.value for other in rivals]
    if fact.kind in CONTACT_SHAPES:
        is_kept = any(map(any_spelling(fact.value).in_text, values))
    else:
        is_kept = any(holds(fold(value), fold(fact.value)) for value in values)
    if is_kept or not fact.value or any(holds(text, fold(fact.value)) for text in written):
        return None
    return _Outdated(fact, fact.value, values[0] if values else None)


def _look_for(entries: list[_Outdated], version: Version) -> None:
    sought = [(entry, entry.phrases()) for entry in entries]
    for page in version.pages() if entries else ():
        markdown = version.markdown(page)
        for entry, phrases in sought:
            is_elsewhere = entry.fact.kind in _OWN_PAGE_ONLY and page.url != entry.fact.source
            if is_elsewhere or len(entry.found) >= _MOST_SPELLINGS:
                continue
            spans = (x.in_markdown(markdown) for x in phrases if x.may_be_in(markdown))
            for start, end in next(filter(None, spans), [])[:_MOST_SPELLINGS]:
                written = markdown[start:end].replace("*", "").replace("\\", "")
                entry.found.setdefault(" ".join(written.split()), page.url)


def _warning(entry: _Outdated, written: str, url: str) -> str:
    def toml(key: str, text: str) -> str:
        return f"\n    {key} = {json.dumps(text, ensure_ascii=False)}"

    if entry.new is None and entry.fact.kind not in CONTACT_SHAPES:
        mend = "[[remove]]" + toml("text", written)
    else:
        mend = "[[replace]]" + toml("old", written) + toml("new", entry.new or "")
    mend += toml("page", url) if entry.fact.kind in _OWN_PAGE_ONLY else ""
    shown = written if word_count(written) <= _LONGEST else f"{written[:80]}…"
    return (
        f"[facts] overrides the site's {entry.fact.kind.replace('_', ' ')}, but the chunks of "
        f'{url} still say "{shown}". If that is outdated, add to corrections.toml:\n    {mend}'
    )


def outdated_warnings(before: list[Fact], after: list[Fact], version: Version) -> Iterator[str]:
    """`before` and `after` are the facts without and with those that the owner set."""
    had, has = set(before), set(after)
    owned = [fact for fact in after if fact not in had]
    gone = [f for f in before if f not in has and f.origin is not Origin.OWNER]
    found = (_outdated(fact, owned) for fact in gone)
    entries = list({entry.old: entry for entry in found if entry}.values())[:_MOST_VALUES]
    _look_for(entries, version)
    for entry in entries:
        yield from (_warning(entry, written, url) for written, url in entry.found.items())
