"""Replies in the shapes that providers' documentation and users report."""

import json
import time
from email.utils import formatdate

import pytest

from kbcrawler.errors import UsageError
from kbcrawler.providers.llm import BadReply, ModelError, TooLong, language_model
from kbcrawler.providers.retries import requested_wait
from tests.company.test_llm import Reply, ask, server  # noqa: F401
from tests.scripted_model import KEY, Raw, completion

# ruff: noqa: F811

YES = {"word": "yes"}
GEMINI_WAIT = [{"error": {"code": 429, "details": [{"retryDelay": "17s"}]}}]


def error(status, message, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


def choice(message, finish_reason="stop", **fields):
    return Raw(200, {"choices": [{"message": message, "finish_reason": finish_reason, **fields}]})


def thinking_of(server):
    return [
        request.get("thinking") or request.get("reasoning_effort") for request in server.requests
    ]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": slept.append}))
    return slept


@pytest.mark.parametrize(
    ("failure", "waited"),
    [
        (error(200, "Rate limited upstream", code=429), [1]),
        (error(200, "Provider returned error", code="server_error"), [1]),
        (
            choice({"content": "a context window"}, "error", error={"code": 502, "message": "x"}),
            [1],
        ),
        (choice({"content": json.dumps({"word": "partial"})}, "error"), [1]),
        (Raw(429, GEMINI_WAIT), [17]),
        (error(429, "Limit 6000, Used 1113, Requested 5000. Please try again in 4.5s."), [4.5]),
        (error(400, "No JSON", code="json_validate_failed", failed_generation="temperature"), []),
    ],
)
def test_a_passing_failure_is_outlasted_with_the_same_parameters(server, waits, failure, waited):
    server.replies[:0] = [failure]
    assert ask() == "yes"
    first, second = (request | {"messages": None} for request in server.requests)
    assert (first, waits) == (second, waited)


@pytest.mark.parametrize(
    ("reply", "kind", "message", "requests"),
    [
        (error(200, "Insufficient credits", code=402), ModelError, "no balance", 1),
        (error(200, "Over the maximum context length", code=400), TooLong, "context", 1),
        (error(403, "Your input was flagged"), BadReply, "content filter", 1),
        (error(400, "Please pass a valid API key"), ModelError, "KB_LLM_API_KEY", 1),
        (error(400, "No JSON", code="json_validate_failed"), BadReply, "not the JSON", 2),
        (error(429, "Daily quota. Try again in 3h2m1s."), ModelError, "rate limit", 1),
        (error(413, "Limit 6000, Requested 23000"), TooLong, "6000 tokens", 1),
    ],
)
def test_a_lasting_failure_is_named(server, reply, kind, message, requests):
    server.replies = [reply]
    with pytest.raises(kind, match=message):
        ask()
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("header", "body", "seconds"),
    [
        ("2.5", "", 2.5),
        ("3", "try again in 9s", 3),
        (formatdate(0, usegmt=True), "", 0),
        ("", "Please retry in 1m4.5s.", 64.5),
        ("", "Please try again in 250ms.", 0.25),
        ("", "Please retry after 6 seconds.", 6),
        ("", json.dumps({"raw": json.dumps(GEMINI_WAIT)}), 17),
        ("nan", "Try again in a while.", None),
    ],
)
def test_the_wait_is_read_from_the_header_or_the_body(header, body, seconds):
    assert requested_wait(header, body) == seconds


def test_a_date_to_retry_after_is_a_wait():
    assert 1000 < requested_wait(formatdate(time.time() + 2000, usegmt=True), "") <= 2000


def test_content_may_be_a_list_of_parts(server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": '{"word": "no"}'}]}
    texts = [{"type": "text", "text": text} for text in ('{"word": ', '"yes"}')]
    server.replies = [choice({"content": [thought, *texts]})]
    assert ask() == "yes"


@pytest.mark.parametrize(
    ("status", "wording"),
    [
        (413, "Request too large on tokens per minute (TPM): Limit 8000, Requested {}"),
        (429, "Request too large on tokens per min (TPM): Limit 8000, Requested {}."),
        (400, "The maximum context length is 8000 tokens. However, you requested {} tokens"),
    ],
)
def test_the_room_for_the_reply_shrinks_to_fit_a_limit_that_counts_it(server, status, wording):
    def limited(prompt):
        requested = len(prompt) + server.requests[-1]["max_tokens"]
        return YES if requested <= 8000 else error(status, wording.format(requested))

    server.replies, model = [limited], language_model()
    for size in (500, 3000, 6000, 500):
        assert model.ask("Reply in JSON.", "x" * size, Reply).word == "yes"
    sent = [request["max_tokens"] for request in server.requests]
    assert sent == [16000, 4000, 4000, 4000, 2000, 4000]
    with pytest.raises(TooLong):
        model.ask("Reply in JSON.", "x" * 7500, Reply)


@pytest.mark.parametrize("message", ["This model always engages in thinking", "参数有误"])
def test_glm_that_must_think_is_asked_to_think_little(server, monkeypatch, message):
    monkeypatch.setenv("KB_LLM_MODEL", "glm-5.3")
    server.replies[:0] = [error(400, message, code="1210")]
    model = language_model()
    assert [model.ask("Reply in JSON.", "text", Reply).word for _ in range(2)] == ["yes"] * 2
    assert thinking_of(server) == [{"type": "disabled"}, "low", "low"]


def test_a_refusal_with_another_cause_changes_no_later_request(server, monkeypatch):
    monkeypatch.setenv("KB_LLM_MODEL", "glm-5.1")
    server.replies[:0] = [error(400, "No")] * 3
    model = language_model()
    with pytest.raises(ModelError, match="refused the request"):
        model.ask("Reply in JSON.", "text", Reply)
    model.ask("Reply in JSON.", "text", Reply)
    assert server.requests[-1] == server.requests[0]


def test_ollama_is_asked_not_to_think(server, monkeypatch):
    monkeypatch.setattr("kbcrawler.providers.llm_settings._OLLAMA_PORT", server.server_port)
    ask()
    assert thinking_of(server) == ["none"]


def test_any_model_that_thinks_until_it_is_cut_off_is_asked_to_stop(server):
    server.replies[:0] = [choice({"content": "", "reasoning": "Hmm"}, "length")]
    assert ask() == "yes"
    server.replies = [completion("<think>Hmm", "length")]
    with pytest.raises(TooLong, match="thinking"):
        ask()
    assert thinking_of(server) == [None, "none", None, "none", "low"]


def test_extra_fields_are_added_replaced_and_removed(server, monkeypatch, tmp_path):
    extra = {"reasoning_effort": "high", "max_completion_tokens": 900, "provider": {"zdr": True}}
    saved = json.dumps(extra | {"temperature": None, "response_format": None})
    (tmp_path / ".env").write_text(f"KB_LLM_EXTRA_BODY='{saved}'")
    monkeypatch.setenv("KB_LLM_MODEL", "glm-5.1")
    ask()
    assert server.requests[0] | {"messages": 0} == {"model": "glm-5.1", "messages": 0, **extra}


def test_an_extra_field_is_never_given_up(server, monkeypatch):
    monkeypatch.setenv("KB_LLM_EXTRA_BODY", '{"temperature": 3}')
    server.replies[:0] = [error(400, "temperature is out of range")]
    with pytest.raises(ModelError, match=r"out of range.*KB_LLM_EXTRA_BODY"):
        ask()


@pytest.mark.parametrize("text", [f"{{'key': '{KEY}'}}", "[1]", "{“a”: 1}", '{"stream": true}'])
def test_bad_extra_fields_are_refused_by_name(server, monkeypatch, text):
    monkeypatch.setenv("KB_LLM_EXTRA_BODY", text)
    with pytest.raises(UsageError, match="KB_LLM_EXTRA_BODY") as caught:
        ask()
    assert KEY not in str(caught.value)
