"""Extractive answers: quote the best passages, or decline."""

from kbcrawler.company.shape import FROM_OWNER
from kbcrawler.content.chunk import DOCUMENT_SOURCE, Chunk
from kbcrawler.retrieval.answerability import confidence
from kbcrawler.retrieval.passages import passages_of, plain
from kbcrawler.retrieval.ranking import SAME_TOPIC, Match, Ranking
from kbcrawler.retrieval.results import Answer, Citation
from kbcrawler.text.lexicon import lexicon_for
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.words import search_words

# The most quotes in an answer, and the length up to which one is extended, so that it stays short.
QUOTES = 4
QUOTE_CHARACTERS = 900
# A passage that scores this much less than the best one is not worth quoting.
MARGIN = 0.2
# An old post is quoted after a current page only if it leads by this many times `SAME_TOPIC`.
_OLD_POST_LEAD = 2
# The company document adds labels, so it still repeats a page if one word in this many is new.
_WORDS_PER_NEW_WORD = 4
# The most passages added on each side of a quote. Those further off seldom bear on it.
_NEIGHBOURS = 5


def declined(language: str = "en") -> str:
    """Return the sentence that says that the site has no answer."""
    return lexicon_for(language).phrase("declined")


def cite(record: Chunk, quote: str) -> Citation:
    """Build the citation of a quote, naming the section of the chunk in which it stands."""
    end = record.content.rfind(quote) + len(quote)
    context = next((p.context for p in passages_of(record) if p.end >= end), record.path)
    same = context.rpartition(" > ")[2] in record.path
    return Citation(
        source=record.source,
        path=record.path if same else context,
        quote=quote,
        fetched=record.fetched,
        published=record.published,
        title=record.title,
        link=record.link or record.source,
        kind=record.kind,
        id=record.id,
        stale=record.stale,
    )


def citation_marks(cited: list[Citation], citations: list[Citation]) -> str:
    """Format marks such as "[1] [2] (2021-03-04)", adding new citations to `citations`.

    A post's mark is followed by its date.
    """
    written = []
    for citation in cited:
        if citation not in citations:
            citations.append(citation)
        dated = citation.kind == "post" and citation.published
        written.append(f"[{citations.index(citation) + 1}]" + (f" ({dated[:10]})" if dated else ""))
    return " ".join(dict.fromkeys(written))


def quoted_answer(ranking: Ranking) -> Answer:
    """Answer with quotes from the best matches, or decline if confidence is too low."""
    if confidence(ranking) <= 0:
        return Answer(answered=False, answer=declined())
    citations: list[Citation] = []
    blocks = [
        "> " + quote.quote.replace("\n", "\n> ") + f"\n\n{citation_marks([quote], citations)}"
        for quote in _quotes(ranking.matches)
    ]
    return Answer(answered=True, answer="\n\n".join(blocks), citations=citations)


def _quotes(matches: list[Match]) -> list[Citation]:
    best = matches[0]
    quotes: list[Citation] = []
    taken: set[tuple[str, int]] = set()
    for found in matches:
        if len(quotes) == QUOTES or found.score < best.score - MARGIN:
            break
        match = _original(found, matches)
        record, passages = match.record, match.passages
        superseded = (
            match.old
            and not best.old
            and match.strength < best.strength + _OLD_POST_LEAD * SAME_TOPIC
        )
        if superseded or (record.id, match.position) in taken or _repeats(match, quotes):
            continue
        window = _window(match, taken)
        taken.update((record.id, position) for position in window)
        text = record.content[passages[window[0]].start : passages[window[-1]].end]
        quotes.append(cite(record, text.strip("\n").rstrip()))
    return quotes


def _original(match: Match, matches: list[Match]) -> Match:
    """Return the page that a passage of the company document copies, if it is a match too."""
    if match.record.source != DOCUMENT_SOURCE:
        return match
    copied = fold(match.passage.text)
    pages = (x for x in matches if x.record.source != DOCUMENT_SOURCE and not x.old)
    return next((x for x in pages if has_phrase(fold(x.passage.text), copied)), match)


def _repeats(match: Match, quotes: list[Citation]) -> bool:
    """Tell whether a match only repeats a quote that is already chosen.

    The company document repeats a page with a few words of its own. Other pages must match in every
    word, since the one that differs may be a price.
    """
    said = set(search_words(match.passage.text.replace(FROM_OWNER, "")))

    def repeats(quote: Citation) -> bool:
        new_words = said - set(search_words(plain(quote.quote)))
        is_copy = DOCUMENT_SOURCE in (match.record.source, quote.source)
        return len(new_words) <= (len(said) / _WORDS_PER_NEW_WORD if is_copy else 0)

    return bool(said) and any(map(repeats, quotes))


def _window(match: Match, taken: set[tuple[str, int]]) -> range:
    """Extend a passage with its neighbours in the section, which may hold its conditions."""
    passages = match.passages
    first = last = match.position
    room = QUOTE_CHARACTERS - len(match.passage.text)
    for step in (1, -1) * _NEIGHBOURS:
        n = last + 1 if step > 0 else first - 1
        free = 0 <= n < len(passages) and (match.record.id, n) not in taken
        if free and passages[n].section == match.passage.section and len(passages[n].text) <= room:
            first, last, room = min(first, n), max(last, n), room - len(passages[n].text)
    return range(first, last + 1)
