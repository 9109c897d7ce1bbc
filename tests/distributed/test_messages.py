import asyncio
from ipaddress import ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st
from redis import ConnectionPool
from scrapy import Request
from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError
from scrapy.http import Response

from kbcrawler.distributed import connection
from kbcrawler.distributed.connection import PLAIN, Codec, own_codec, read_address
from kbcrawler.distributed.messages import RUN_NAME, Job, Keys, News, RunConfig, SiteSettings
from kbcrawler.distributed.run_config import not_public
from kbcrawler.distributed.serialization import answer_of, job_of, request_of, response_of
from kbcrawler.errors import KbError, UsageError
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.store.url_table import State

SEALED = Codec("one key, long enough")
URL = "https://shop.example/a#/route"


def terms(proxies=()):
    return RunConfig("1", SiteSettings(True, True, 1, list(proxies)), [], None, False)


def there_and_back(request, outcome, codec=PLAIN):
    taken = request_of(codec.decode(codec.encode(job_of(request, "7")), Job), terms())
    return taken, response_of(request, codec.decode(codec.encode(answer_of(taken, outcome)), News))


@given(st.binary(), st.lists(st.binary(), min_size=1), st.sampled_from([PLAIN, SEALED]))
def test_every_byte_arrives(body, values, codec):
    headers = {"Set-Cookie": values}
    request = Request(URL, headers=headers, body=body)
    sent = Response(URL, 203, headers, body, ["playwright"])
    taken, got = there_and_back(request, sent, codec)
    assert (taken.url, taken.headers, taken.body) == (URL, request.headers, body)
    assert (got.status, got.headers, got.body, got.flags) == (203, sent.headers, body, sent.flags)


@pytest.mark.parametrize(
    ("raised", "kind", "words"),
    [
        (DownloadTimeoutError("slow"), DownloadTimeoutError, "slow"),
        (ConnectionResetError("reset"), DownloadFailedError, "reset"),
        (Refusal(State.FAILED, "private address", "why"), Refusal, r"private address \(why"),
        (KeyError("odd"), Refusal, "connection failed"),
    ],
)
def test_an_error_keeps_its_meaning(raised, kind, words):
    with pytest.raises(kind, match=words):
        there_and_back(Request(URL), raised)


def test_only_the_same_key_is_believed():
    job, other = job_of(Request(URL), "1"), Codec("another key, as long")
    for writer, reader in [(PLAIN, SEALED), (SEALED, PLAIN), (other, SEALED)]:
        assert reader.decode(writer.encode(job), Job) is None


def test_a_short_key_is_refused(monkeypatch):
    monkeypatch.setenv("KB_WORKER_KEY", "short")
    with pytest.raises(UsageError, match="too short"):
        own_codec(read_address("localhost", "here"))


def test_nothing_from_redis_names_a_workers_variable():
    assert PLAIN.decode(PLAIN.encode(terms(["proxy.example:80"])), RunConfig)
    assert PLAIN.decode(PLAIN.encode(terms(["a:\n${HOME}@proxy.example:80"])), RunConfig) is None


@given(st.text())
def test_no_two_runs_share_a_name(site):
    first, second = Keys.for_new_run(site), Keys.for_new_run(site)
    assert RUN_NAME.fullmatch(first.run) and first["fetch"] != second["fetch"]


def test_a_public_site_is_never_opened_as_a_private_one():
    async def resolve(host):
        known = {"shop.example": ["93.184.216.34"], "wiki.example": ["10.0.0.5"]}
        return [ip_address(found) for found in known.get(host, ())]

    origins = ["https://shop.example", "https://wiki.example", "http://only-there"]
    assert asyncio.run(not_public(origins, resolve)) == origins[1:]


@pytest.mark.parametrize(
    ("written", "shown", "password"),
    [
        (" cache:6380 ", "redis://cache:6380", None),
        ("redis://:a/b#c@d@cache/2", "redis://cache/2", "a/b#c@d"),
        ("REDISS://ann:a%2Fb@cache:1", "rediss://cache:1", "a/b"),
        ("redis://cache?password=a@b", "redis://cache", "a@b"),
        ("unix://:ab@/run/redis.sock?db=1", "unix:///run/redis.sock", "ab"),
    ],
)
def test_an_address_is_shown_without_its_password(written, shown, password):
    found = read_address(written, "here")
    assert found.shown == shown
    assert ConnectionPool.from_url(found.url).connection_kwargs.get("password") == password


@pytest.mark.parametrize(
    "written",
    ["http://:s3cret@cache", "redis://ann:s3cret", "redis://:s3cret@", "cache/x", "cache?no=1"],
)
def test_a_miswritten_address_is_not_repeated(written):
    with pytest.raises(UsageError, match="miswritten") as caught:
        read_address(written, "here")
    assert "s3cret" not in str(caught.value)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(connection, "find_spec", lambda _: None)
    with pytest.raises(KbError, match=r"\[redis\]"):
        read_address("cache", "here")
