import logging
import os
import time
import traceback

import msgspec
import pytest

from kbcrawler.errors import UsageError
from kbcrawler.providers.llm import BadReply, ModelError, TooLong, language_model
from kbcrawler.providers.llm_settings import model_settings
from tests.scripted_model import KEY, Raw, ScriptedModel, completion

NOW = {"Retry-After": "0"}


class Reply(msgspec.Struct):
    word: str


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with ScriptedModel({"word": "yes"}) as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        yield scripted


def ask(data="text"):
    return language_model().ask("Reply in JSON.", data, Reply).word


def test_no_model_is_used_unless_one_is_named(server, monkeypatch):
    monkeypatch.setenv("KB_LLM_MODEL", " ")
    assert language_model() is None


@pytest.mark.parametrize("key", [KEY, ""])
def test_only_its_own_key_is_sent(server, monkeypatch, key):
    monkeypatch.setenv("KB_LLM_API_KEY", key)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: foreign\nAuthorization: foreign")
    assert ask() == "yes"
    assert "foreign" not in str(server.headers)
    assert server.headers[0].get("authorization") == (f"Bearer {key}" if key else None)


def test_a_redirect_does_not_take_the_key_elsewhere(server):
    with ScriptedModel({"word": "no"}) as other:
        server.replies = [Raw(307, "", {"Location": f"{other.url}/chat/completions"})]
        with pytest.raises(ModelError, match="KB_LLM_BASE_URL"):
            ask()
        assert not other.requests


@pytest.mark.parametrize("status", [200, 401, 404, 429, 500])
def test_an_echoed_key_is_in_no_error_or_log(server, caplog, status):
    caplog.set_level(logging.DEBUG)
    server.replies = [Raw(status, {"error": f"bad key {KEY}"}, {**NOW, "X-Key": KEY})]
    with pytest.raises(ModelError) as caught:
        ask()
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text + repr(model_settings())
    assert "bad key ***" in shown
    assert KEY not in shown


@pytest.mark.parametrize(
    ("reply", "error", "message", "requests"),
    [
        (Raw(429, {"error": {"code": "1113"}}), ModelError, "no balance", 1),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), ModelError, "no balance", 1),
        (Raw(429, "slow down", NOW), ModelError, "rate limit", 4),
        (Raw(503, "busy", NOW), ModelError, "HTTP 503", 4),
        (Raw(401, "who?"), ModelError, "KB_LLM_API_KEY", 1),
        (Raw(200, "<html>Welcome</html>"), ModelError, "KB_LLM_BASE_URL", 1),
        (Raw(400, "the request exceeds the available context size"), TooLong, "context", 1),
        (completion('{"word": "ye', "length"), TooLong, "cut off", 1),
        (completion({"word": "yes"}, prompt_tokens=4096), TooLong, "only 4096", 1),
        (completion("", "sensitive"), BadReply, "content filter", 1),
        ("Sure!", BadReply, "not the JSON", 2),
        ({"other": 1}, BadReply, "word", 2),
    ],
)
def test_each_failure_is_named_and_tried_a_bounded_number_of_times(
    server, reply, error, message, requests
):
    server.replies = [reply]
    with pytest.raises(error, match=message):
        ask("word " * 8000)
    assert len(server.requests) == requests


def test_passing_failures_are_outlasted_and_every_token_is_counted(server):
    fenced = '<think>{maybe}</think>\n```json\n{"word": "yes"}\n```'
    server.replies = [Raw(429, "", NOW), "{broken", Raw(500, "", NOW), fenced]
    model = language_model()
    assert model.ask("Reply in JSON.", "text", Reply).word == "yes"
    assert (model.usage.prompt_tokens, model.usage.completion_tokens) == (200, 40)


def test_a_parameter_that_the_endpoint_refuses_is_given_up(server):
    server.replies[:0] = [
        Raw(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        Raw(400, "Unsupported value: 'temperature' does not support 0"),
    ]
    assert ask() == "yes"
    assert set(server.requests[-1]) == {
        "model",
        "messages",
        "response_format",
        "max_completion_tokens",
    }


def test_glm_is_asked_for_plain_json_without_thinking(server, monkeypatch):
    monkeypatch.setenv("KB_LLM_MODEL", "glm-5.1")
    ask()
    assert server.requests[0]["thinking"] == {"type": "disabled"}
    assert server.requests[0]["response_format"] == {"type": "json_object"}


def test_a_dead_or_silent_endpoint_is_named(server, monkeypatch):
    monkeypatch.setenv("KB_LLM_TIMEOUT", "1")
    server.replies = [lambda _: time.sleep(1.3) or "{}"]
    with pytest.raises(ModelError, match="did not answer in time"):
        ask()
    server.stop()
    with pytest.raises(ModelError, match=f"Cannot reach the model at {server.url}"):
        ask()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KB_LLM_BASE_URL", ""),
        ("KB_LLM_BASE_URL", "localhost:8080/v1"),
        ("KB_LLM_BASE_URL", "http://localhost:port/v1"),
        ("KB_LLM_BASE_URL", f"http://me:{KEY}@localhost/v1"),
        ("KB_LLM_API_KEY", f"“{KEY}”"),
        ("KB_LLM_APIKEY", KEY),
        ("KB_LLM_CONTEXT_TOKENS", "12"),
        ("KB_LLM_BUDGET_TOKENS", "lots"),
        ("KB_LLM_TIMEOUT", "-1"),
    ],
)
def test_a_bad_setting_is_refused_by_name(server, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=name) as caught:
        model_settings()
    assert KEY not in str(caught.value)


def test_settings_are_read_from_a_file_saved_on_windows(server, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("KB_LLM_")]:
        monkeypatch.delenv(name)
    lines = ["KB_LLM_MODEL = scripted", f'KB_LLM_BASE_URL="{server.url}/chat/completions"']
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode("utf-16"))
    assert ask() == "yes"
