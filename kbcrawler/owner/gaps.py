"""Groups the questions that the bot declined, or that visitors marked unhelpful."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Literal

import numpy as np

from kbcrawler.background_index import BackgroundIndex
from kbcrawler.config.corrections import load_corrections
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.owner_answers import AnswerBook
from kbcrawler.retrieval.questions import MAX_QUESTION
from kbcrawler.retrieval.wordings import Wordings
from kbcrawler.store.conversations import ConversationLog, Exchange
from kbcrawler.store.database import digest
from kbcrawler.store.read_only import open_to_read
from kbcrawler.store.versions import Version, current, head
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import fold

GapState = Literal["open", "answered", "dismissed"]
# Only so many wordings, the most asked and then the latest, are compared by meaning. The others
# join one that has the same words. This bounds the model's work, however long the log is.
_COMPARED = 2000
# How many other wordings a gap lists.
_LISTED_WORDINGS = 50
# How many wordings, the most asked, are asked again of each version. Each costs a search.
_RETRIED = 50


@dataclass
class Gap:
    """A question that visitors got no good answer to, in all of its wordings.

    `reply` is the bot's latest, and `answer` the owner's, if there is one.
    """

    id: str
    question: str
    wordings: list[str]
    count: int
    declined: int
    unhelpful: int
    first: str
    last: str
    reply: str
    state: GapState
    answer: str


def find_gaps(folder: Path) -> list[Gap]:
    """List the gaps in a knowledge base's log, the most asked first."""
    log = ConversationLog(folder)
    if not (failed := [exchange for exchange in log.gaps() if fold(exchange.question)]):
        return []
    with open_to_read(folder) as store:
        version = head(store)
        language = (version and version.main_language()) or "en"
    corrections, wordings = load_corrections(folder), Wordings(language, Models())
    asked: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in (_in_context(exchange, log, wordings) for exchange in failed):
        asked[fold(exchange.question)].append(exchange)
    book, dismissed = AnswerBook(corrections.answers, wordings), {*map(fold, corrections.dismissed)}
    resolved = _answered_since(log, asked)
    keys = sorted(asked, key=lambda key: (len(asked[key]), asked[key][-1].created), reverse=True)
    questions = [asked[key][-1].question for key in keys]
    answers = [*book.certain(questions[:_COMPARED]), *map(book.exact, questions[_COMPARED:])]
    groups: dict[tuple[GapState, str, int], list[Exchange]] = defaultdict(list)
    new_replies = {}
    for key, leader, answer in zip(keys, _leaders(questions, wordings), answers, strict=True):
        # The owner's answer may itself have been marked unhelpful, or not have been given.
        if answer and not _failed_despite(asked[key][-1], answer.text):
            groups["answered", answer.text, 0] += asked[key]
        elif key in dismissed or fold(questions[leader]) in dismissed:
            groups["dismissed", "", leader] += asked[key]
        else:
            groups["answered" if key in resolved else "open", "", leader] += asked[key]
            if key in resolved:
                new_replies[asked[key][-1].id] = resolved[key]
    gaps = [_gap(group, state, answer, new_replies) for (state, answer, _), group in groups.items()]
    return sorted(gaps, key=lambda gap: (gap.count, gap.last), reverse=True)


def open_gaps(folder: Path) -> list[Gap]:
    """List the gaps that are neither answered nor dismissed, the most asked first."""
    return [gap for gap in find_gaps(folder) if gap.state == "open"]


def to_retry(log: ConversationLog, version: int) -> list[Exchange]:
    """List the last failure of each question that has not been asked of this version.

    The most asked are first.
    """
    failed = log.gaps()
    latest = {fold(exchange.question): exchange for exchange in failed}
    counts = Counter(fold(exchange.question) for exchange in reversed(failed))
    chosen = (latest[key] for key, _ in counts.most_common(_RETRIED) if key)
    return [x for x in chosen if (x.retried or x.version) != version]


def retry(exchange: Exchange, index: BackgroundIndex, log: ConversationLog) -> None:
    """Ask a failed question again, and record the answer if new text settles it.

    An answer from text that was there before may be one that a model or a visitor turned down. And
    since a wrong answer would hide the gap, the new text must have most of the question's words.
    """
    version = current(index.kb.store)
    history = [{"role": "user", "content": turn.question} for turn in _earlier(exchange, log)]
    answer = index.ask(exchange.question, history=history, use_model=False)
    known = {*Version(version.store, exchange.version).record_ids()}
    known |= {cited.quote for cited in exchange.citations}
    new = [f"{x.path} {x.quote}" for x in answer.citations if x.id and not known & {x.id, x.quote}]
    stems = Wordings(version.main_language() or "en", Models()).stems
    asked, said = stems(exchange.question), stems(" ".join(new))
    is_settled = answer.answered and not answer.contacts and len(asked & said) > len(asked - said)
    log.set_retried(exchange.id, version.number, answer.answer if is_settled else "")


def _in_context(exchange: Exchange, log: ConversationLog, wordings: Wordings) -> Exchange:
    """Put the question before it in front of one such as "And how much is it?".

    By itself it would tell the owner nothing, and an answer to it would be given on any topic.
    """
    text = exchange.question
    is_partial = exchange.follow_up and (
        ANY_LANGUAGE.starts("conjunction", text) or not wordings.stems(text)
    )
    if is_partial and (earlier := _earlier(exchange, log)):
        return replace(exchange, question=f"{earlier[-1].question} {text}"[-MAX_QUESTION:])
    return exchange


def _earlier(exchange: Exchange, log: ConversationLog) -> list[Exchange]:
    turns = log.conversation(exchange.conversation).exchanges
    return [*takewhile(lambda turn: turn.id != exchange.id, turns)]


def _failed_despite(exchange: Exchange, answer: str) -> bool:
    return any(cited.quote == answer for cited in exchange.citations)


def _answered_since(log: ConversationLog, asked: dict[str, list[Exchange]]) -> dict[str, str]:
    """Map the questions that have got another answer since they last failed to that answer."""
    since = min(exchanges[-1].created for exchanges in asked.values())
    found = {key: failed[-1].new_reply for key, failed in asked.items() if failed[-1].new_reply}
    for question, reply, created in log.good_replies(since):
        if failures := asked.get(key := fold(question)):
            is_new = all(reply != failure.reply for failure in failures)
            if is_new and created >= failures[-1].created:
                found[key] = reply
    return found


def _leaders(questions: Sequence[str], wordings: Wordings) -> list[int]:
    """Return for each question the number of the one that leads its group: the closest before it.

    Comparing with leaders alone keeps a chain of small differences from joining two topics.
    """
    vectors = wordings.vectors(questions[:_COMPARED])
    closeness = vectors @ vectors.T
    leads = np.zeros(len(vectors), bool)
    by_words: dict[frozenset[str], int] = {}
    leaders = []
    for n, question in enumerate(questions):
        leader = n
        if n < len(vectors):
            row = closeness[n]
            close = sorted(
                np.flatnonzero(leads & (row >= wordings.threshold)), key=lambda x: -row[x]
            )
            alike = (
                x for x in map(int, close) if wordings.is_alike(question, questions[x], row[x])
            )
            leader = next(alike, n)
        leader = by_words.setdefault(frozenset(wordings.stems(question) or [question]), leader)
        if leader == n < len(vectors):
            leads[n] = True
        leaders.append(leader)
    return leaders


def _gap(
    exchanges: list[Exchange], state: GapState, answer: str, new_replies: dict[str, str]
) -> Gap:
    counts = Counter(fold(exchange.question) for exchange in exchanges)
    spelled = {fold(exchange.question): exchange.question for exchange in reversed(exchanges)}
    question, *others = (spelled[key] for key, _ in counts.most_common(1 + _LISTED_WORDINGS))
    last = max(reversed(exchanges), key=lambda exchange: exchange.created)
    return Gap(
        id=digest(f"{state} {fold(question)}".encode())[:16],
        question=question,
        wordings=others,
        count=len(exchanges),
        declined=sum(not exchange.answered for exchange in exchanges),
        unhelpful=sum(exchange.helpful is False for exchange in exchanges),
        first=min(exchange.created for exchange in exchanges),
        last=last.created,
        reply=new_replies.get(last.id, last.reply),
        state=state,
        answer=answer,
    )
