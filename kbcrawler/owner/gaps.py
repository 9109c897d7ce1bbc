"""Groups the questions that the bot declined, or that visitors marked unhelpful."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Literal

import numpy as np

from kbcrawler.config.corrections import load_corrections
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.owner_answers import AnswerBook
from kbcrawler.retrieval.questions import MAX_QUESTION
from kbcrawler.retrieval.wordings import Wordings
from kbcrawler.store.conversations import ConversationLog, Exchange
from kbcrawler.store.database import digest
from kbcrawler.store.read_only import open_to_read
from kbcrawler.store.versions import head
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import fold

GapState = Literal["open", "answered", "dismissed"]
# Only so many wordings, the most asked and then the latest, are compared by meaning. The others
# join one that has the same words. This bounds the model's work, however long the log is.
_COMPARED = 2000
# How many other wordings a gap lists.
_LISTED_WORDINGS = 50


@dataclass
class Gap:
    """A question that visitors got no good answer to, in all of its wordings.

    `reply` is the bot's last, and `answer` the owner's, if there is one.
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
    for key, leader, answer in zip(keys, _leaders(questions, wordings), answers, strict=True):
        # The owner's answer may itself have been marked unhelpful, or not have been given.
        if answer and not _failed_despite(asked[key][-1], answer.text):
            groups["answered", answer.text, 0] += asked[key]
        elif key in dismissed or fold(questions[leader]) in dismissed:
            groups["dismissed", "", leader] += asked[key]
        else:
            groups["answered" if key in resolved else "open", "", leader] += asked[key]
    gaps = [_gap(exchanges, state, answer) for (state, answer, _), exchanges in groups.items()]
    return sorted(gaps, key=lambda gap: (gap.count, gap.last), reverse=True)


def open_gaps(folder: Path) -> list[Gap]:
    """List the gaps that are neither answered nor dismissed, the most asked first."""
    return [gap for gap in find_gaps(folder) if gap.state == "open"]


def _in_context(exchange: Exchange, log: ConversationLog, wordings: Wordings) -> Exchange:
    """Put the question before it in front of one such as "And how much is it?".

    By itself it would tell the owner nothing, and an answer to it would be given on any topic.
    """
    text = exchange.question
    if exchange.follow_up and (
        ANY_LANGUAGE.starts("conjunction", text) or not wordings.stems(text)
    ):
        turns = log.conversation(exchange.conversation).exchanges
        if earlier := [*takewhile(lambda turn: turn.id != exchange.id, turns)]:
            return replace(exchange, question=f"{earlier[-1].question} {text}"[-MAX_QUESTION:])
    return exchange


def _failed_despite(exchange: Exchange, answer: str) -> bool:
    return any(cited.quote == answer for cited in exchange.citations)


def _answered_since(log: ConversationLog, asked: dict[str, list[Exchange]]) -> set[str]:
    """Find the questions that have got another answer since they last failed."""
    since = min(exchanges[-1].created for exchanges in asked.values())
    found = set()
    for question, reply, created in log.good_replies(since):
        if failures := asked.get(key := fold(question)):
            is_new = all(reply != failure.reply for failure in failures)
            if is_new and created >= failures[-1].created:
                found.add(key)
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


def _gap(exchanges: list[Exchange], state: GapState, answer: str) -> Gap:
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
        reply=last.reply,
        state=state,
        answer=answer,
    )
