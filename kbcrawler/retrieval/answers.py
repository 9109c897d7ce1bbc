"""Answers made of quotations: the sentence that settles a question, or what comes close."""

import re
from dataclasses import replace

from kbcrawler.company.shape import FROM_OWNER
from kbcrawler.content.chunk import DOCUMENT_SOURCE, Chunk
from kbcrawler.retrieval.answerability import (
    Verdict,
    is_on_topic,
    is_unconfirmed,
    judge,
    unread,
)
from kbcrawler.retrieval.expectations import ANYTHING, Expectation
from kbcrawler.retrieval.intents import bare
from kbcrawler.retrieval.passages import (
    IMAGE_LINE,
    Passage,
    passages_of,
    plain,
    sections_of,
    table_header,
)
from kbcrawler.retrieval.ranking import Match, Ranking
from kbcrawler.retrieval.results import Answer, Citation
from kbcrawler.retrieval.wanted import Excerpt
from kbcrawler.text.lexicon import Lexicon, lexicon_for
from kbcrawler.text.markdown import code_fences
from kbcrawler.text.sentences import ends_sentence, is_question, sentence_starts
from kbcrawler.text.words import stems

# The `source` and `kind` of a citation of what the owner set under [facts].
OWNER = "owner"
# The most citations or related passages of a reply.
QUOTES = 4
# A quote is extended with its neighbours up to this length, which a visitor will still read.
QUOTE_TOKENS = 270
# A quote also takes in any of so many best matches that stand close by, rather than citing each.
_JOINED = 8
# An answer shows the other rows of its table that score within this: any may be the one meant.
_TIED_ROW = 0.15
# An answer starts after its passage's first sentence only if a later one leads by these log-odds.
_LATER_SENTENCE_LEAD = 2
# A citation names its page anyway.
_PAGE_TITLE = re.compile(r"\A# .*\n+")
_LIST_ITEM = re.compile(r"(?:[-*]|\d+\.) ")
# A line such as "Fax: 555 0100" needs no line before it to be understood.
_LABELLED_LINE = re.compile(r"[^\n:：\d]{2,40}[:：]\** *[^\s/*]")


def declined(language: str = "en") -> str:
    """Return the sentence that says that no answer was found."""
    return lexicon_for(language).phrase("declined")


def cite(record: Chunk, quote: str, passage: Passage | None = None) -> Citation:
    """Build the citation of a quote, naming the section of `passage`, or that in which it ends.

    A line of the company document is cited as the owner's, since no other is searched.
    """
    if record.source == DOCUMENT_SOURCE:
        name = lexicon_for(record.language).phrase("reply_owner")
        quote = quote.replace(f" {FROM_OWNER}", "")
        record = replace(record, source=OWNER, kind=OWNER, path=name, title=name)
    end = record.content.rfind(quote) + len(quote)
    passage = passage or next((p for p in passages_of(record) if p.end >= end), None)
    context = passage.context if passage else record.path
    same = record.kind == OWNER or context.rpartition(" > ")[2] in record.path
    return Citation(
        source=record.source,
        path=record.path if same else context,
        quote=quote,
        fetched=record.fetched,
        # Other pages are kept up to date, so the day of their first version would mislead.
        published=record.published if record.kind == "post" else None,
        title=record.title,
        link="" if record.kind == OWNER else record.link or record.source,
        kind=record.kind,
        id=record.id,
        stale=record.stale,
    )


def cite_owner(quote: str, fetched: str, lexicon: Lexicon) -> Citation:
    """Build the citation of words of the owner's that stand in no record."""
    name = lexicon.phrase("reply_owner")
    return Citation(source=OWNER, path=name, title=name, quote=quote, fetched=fetched, kind=OWNER)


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


def quoted_answer(ranking: Ranking, expected: Expectation = ANYTHING, margin: float = 0) -> Answer:
    """Quote the passage that settles a question, or decline and offer those that come close.

    Its log-odds must exceed `margin`. With no reranker they are on another scale, and need none.
    """
    verdict = judge(ranking, expected)
    matches = verdict.matches
    if verdict.confidence <= margin * ranking.reranked or not is_on_topic(ranking, verdict):
        return Answer(answered=False, answer=declined(), related=related(ranking, verdict))
    best = matches[0]
    first, *others = quotes([best, *filter(ranking.is_close, matches[1:])])
    citations: list[Citation] = []
    lead = _lead(ranking, best, matches[1:], expected).replace(f" {FROM_OWNER}", "")
    blocks = ["> " + lead.replace("\n", "\n> "), citation_marks([first], citations)]
    if others:
        lexicon = lexicon_for(best.record.language)
        blocks.append(lexicon.phrase("reply_further", marks=citation_marks(others, citations)))
    return Answer(answered=True, answer="\n\n".join(blocks), citations=citations)


def related(ranking: Ranking, verdict: Verdict | None = None) -> list[Citation]:
    """Quote the passages that come close to a question, in the verdict's order if there is one."""
    verdict = verdict or unread(ranking)
    if not (is_on_topic(ranking, verdict) and any(map(ranking.is_close, ranking.matches))):
        return []
    # A reworded question matches even its answer weakly, so the reader's order is trusted.
    is_read = "reader" in verdict.signals
    return quotes([x for x in verdict.matches if is_read or ranking.is_close(x)])


def quotes(matches: list[Match]) -> list[Citation]:
    """Cite the first matches, each with its neighbours, and no passage twice."""
    cited: list[Citation] = []
    taken: set[tuple[str, int]] = set()
    for match in matches:
        record, passages = match.record, match.passages
        if len(cited) == QUOTES:
            break
        # Chunks overlap, and pages repeat each other.
        if (record.id, match.passage.start) in taken or _is_quoted(match, cited):
            continue
        first, last = _window(match, matches[:_JOINED], taken)
        taken.update((record.id, passage.start) for passage in passages[first : last + 1])
        text = record.content[passages[first].start : passages[last].end].strip("\n").rstrip()
        cited.append(cite(record, _PAGE_TITLE.sub("", text), match.passage))
    return cited


def _is_quoted(match: Match, cited: list[Citation]) -> bool:
    text = match.passage.text.replace(FROM_OWNER, "").removeprefix("A: ").strip()
    return bool(text) and any(text in plain(quote.quote) for quote in cited)


def _window(match: Match, best: list[Match], taken: set[tuple[str, int]]) -> tuple[int, int]:
    """Extend a passage with its neighbours in the section, which may hold its conditions.

    If room is left, extend it to those of the `best` matches that are in other sections.
    """
    record, passages = match.record, match.passages
    room = QUOTE_TOKENS * len(record.content) / max(record.tokens, 1)
    sections = [passage.section for passage in passages]
    own = [n for n, section in enumerate(sections) if section == match.passage.section]
    wanted = sorted(own, key=lambda n: (abs(n - match.position), -n))
    for other in best:
        if other.passages == passages and other.position not in own:
            # A section is quoted from its heading on, or its text would seem to be the next one's.
            is_later = other.position > match.position
            wanted.append(other.position if is_later else sections.index(other.passage.section))
    first = last = match.position
    for n in wanted:
        span = passages[min(first, n) : max(last, n) + 1]
        if span[-1].end - span[0].start <= room and not any(
            (record.id, passage.start) in taken or is_unconfirmed(record, passage)
            for passage in span
        ):
            first, last = min(first, n), max(last, n)
    return first, last


def _lead(ranking: Ranking, match: Match, others: list[Match], expected: Expectation) -> str:
    """Return what an answer shows: rows under their header, or a passage from its best sentence.

    Neither the value that is wanted nor a word of the topic is cut off. The text's own heading is
    shown, since it may be what "I" or "it" stands for, and so is any other that adds one of those.
    """
    content, passage = match.record.content, match.passage
    section = sections_of(content)[passage.section]
    if header := table_header(content, section, passage.end):
        tied = {
            other.passage
            for other in others[:_JOINED]
            if other.passages == match.passages
            and other.score > match.score - _TIED_ROW
            and table_header(content, section, other.passage.end) == header
        }
        rows = sorted({passage, *tied}, key=lambda row: row.start)
        lines = (content[row.start : row.end].rpartition(header)[2].strip() for row in rows)
        return "\n".join([header, *lines])
    start = max(passage.start, section.body[0].start) if section.body else passage.start
    text = content[start : passage.end]
    text = (IMAGE_LINE.sub("", text).strip("\n") or text.strip("\n")).rstrip()
    titles = [plain(content[span.start : span.end]) for span in section.titles if section.body]
    title = titles[-1] if titles else passage.context.rpartition(" > ")[2]
    topic = stems(bare(" ".join(expected.topic) or ranking.question))

    def gives(part: str) -> set[str]:
        """Return what a part has of the topic's stems, and of the kind of value wanted."""
        has_value = expected.wanted and expected.has_value(Excerpt.of(match, part))
        return topic & stems(bare(part)) | ({str(expected.wanted)} if has_value else set())

    if not is_question(title):
        starts = _starts_up_to_best(ranking, passage.context, text)
        needed = gives(text) - (topic & gives(title))
        text = text[max(n for n in starts if needed <= gives(text[n:])) :]
    shown = [x for x in titles if gives(x) - gives(text)]
    is_page_title = " > " not in passage.context
    needs_title = section.body and not (is_page_title and ends_sentence(text))
    if shown or needs_title or is_question(title):
        return f"**{' — '.join(dict.fromkeys([*shown, title]))}**\n\n{text}"
    return text


def _starts_up_to_best(ranking: Ranking, context: str, text: str) -> list[int]:
    """List the offsets of a passage's sentences, up to the one that bears most on the question."""
    starts = [0, *(n for n in sentence_starts(text) if _may_start(text[:n], text[n:]))]
    if len(starts) == 1 or code_fences(text):
        return [0]
    parts = (text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True))
    scores = ranking.rerank(ranking.question, [f"{context}: {plain(part)}" for part in parts])
    if scores is None or scores.max() < scores[0] + _LATER_SENTENCE_LEAD:
        return [0]
    return starts[: scores.argmax() + 1]


def _may_start(before: str, after: str) -> bool:
    """Tell whether a quote can start between two texts: after a statement, and outside markup.

    An item of a list stays with the words that introduce it, unless it has a label of its own.
    """
    is_open = before.count("[") != before.count("]") or any(
        before.count(mark) % 2 for mark in ("**", "~~", "`")
    )
    stands_alone = not _LIST_ITEM.match(after) or _LABELLED_LINE.match(after)
    return bool(
        ends_sentence(before.rstrip()) and stands_alone and not (is_question(before) or is_open)
    )
