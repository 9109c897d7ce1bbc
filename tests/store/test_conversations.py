import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from kbcrawler.errors import KbError
from kbcrawler.store.conversations import ConversationLog, Exchange, Message, Source, Totals
from kbcrawler.store.database import now


@pytest.fixture
def log(tmp_path):
    return ConversationLog(tmp_path)


def asked(question, **fields):
    return Exchange(**{"question": question, "reply": "Yes.", "answered": True} | fields)


def test_reading_a_log_that_is_not_there_makes_no_file(log, tmp_path):
    assert (log.exchanges(), log.conversations(), log.totals()) == ([], [], Totals())
    assert not log.mark("unknown", True)
    log.expire(0)
    assert not list(tmp_path.iterdir())


def test_rows_come_back_as_they_were_stored(log):
    cited = [Source(source="extra/prices.md", quote="£5 'each'")]
    exchange = asked("Сколько?", conversation="a", citations=cited, version=3, follow_up=True)
    message = Message(conversation="a", contact="ann@example.com", text="Call me")
    log.add(exchange)
    log.add(message)
    assert log.mark(exchange.id, False)
    log.set_delivered(message.id)

    (conversation,) = log.conversations()
    assert conversation.exchanges == [replace(exchange, helpful=False)]
    assert conversation.messages == [replace(message, delivered=True)]
    assert log.exchange(exchange.id).helpful is False
    assert log.path.stat().st_mode & 0o077 == 0


def test_gaps_are_the_declined_and_the_unhelpful_questions(log):
    log.add(asked("answered", conversation="a"))
    log.add(asked("declined", conversation="b", answered=False))
    log.add(asked("unhelpful", conversation="c", helpful=False))
    log.add(asked("declined, but helpful", conversation="d", answered=False, helpful=True))
    log.add(asked("a person, please", conversation="e", answered=False, kind="handoff"))
    log.add(Message(conversation="f", created=now(timedelta(seconds=5)), contact="x", text="y"))

    assert [gap.question for gap in log.gaps()] == ["declined", "unhelpful"]
    assert log.gaps(since=now(timedelta(hours=1))) == []
    assert [found.id for found in log.conversations(0, 3)] == ["f", "e", "d"]
    assert [found.id for found in log.conversations(gaps=True)] == ["c", "b"]
    assert [found.id for found in log.conversations(messages=True)] == ["f"]
    assert log.totals() == Totals(conversations=6, exchanges=5, gaps=2, messages=1)


def test_expired_and_deleted_text_is_gone_from_the_file(log):
    log.expire(7)
    log.add(asked("an old secret", created=now(timedelta(days=-8))))
    log.add(Message(created=now(timedelta(days=-8)), contact="old@example.com", text="Hi"))
    log.add(asked("forget this", conversation="a"))
    log.add(asked("recent"))
    assert log.totals() == Totals(conversations=2, exchanges=2), "hidden before it is erased"

    log.expire(7)
    log.delete("a")
    assert [exchange.question for exchange in log.exchanges()] == ["recent"]
    for text in (b"an old secret", b"old@example.com", b"forget this"):
        assert text not in log.path.read_bytes()


def test_processes_that_start_together_lose_nothing(log, tmp_path):
    script = (
        "import pathlib, sys; from kbcrawler.store.conversations import *\n"
        "log = ConversationLog(pathlib.Path(sys.argv[1]))\n"
        "for _ in range(15): log.add(Exchange(question='q', reply='r', answered=True))"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert log.totals().exchanges == 45


def test_a_newer_or_damaged_log_is_refused_by_name(log):
    with closing(sqlite3.connect(log.path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(KbError, match="newer kbcrawler"):
        log.exchanges()
    log.path.write_bytes(b"not a database" * 100)
    with pytest.raises(KbError, match=r"conversations\.sqlite"):
        log.add(asked("Hello?"))
