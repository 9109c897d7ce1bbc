from pathlib import Path

import pytest
from click.testing import CliRunner

from kbcrawler.bot.limits import visitor_of
from kbcrawler.bot.sites import find_sites
from kbcrawler.cli.main import main
from kbcrawler.config.access import logs_in
from kbcrawler.config.options import Options
from kbcrawler.config.sites import load_sites
from kbcrawler.errors import UsageError


@pytest.fixture
def sites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KB_LLM_TIMEOUT", "30")

    def read(text, **flags):
        Path("sites.toml").write_text(text)
        return find_sites([], load_sites(Path("sites.toml")), flags)

    return read


@pytest.mark.parametrize(
    "text",
    [
        '["example.com".bot]\nname = "Ada"',
        '[example.com.bot]\nname = "Ada"',
        '["example.com"]\nmax_pages = 5\n[example.com.bot]\nname = "Ada"',
        '["example.com"]\nbot.name = "Ada"',
    ],
)
def test_the_bot_table_is_found_however_it_is_written(sites, text):
    assert [(site.id, site.settings.name) for site in sites(text)] == [("example.com", "Ada")]


def test_a_host_that_ends_in_bot_is_still_a_site(sites):
    assert [site.id for site in sites("[example.bot]\nmax_pages = 5")] == ["example.bot"]


def test_flags_win_over_the_file_and_add_origins(sites):
    text = '["a.example".bot]\nname = "Ada"\ntone = "Warm"\norigins = "HTTPS://B.example:443/shop"'
    (site,) = sites(text, name="Bo", origins=("localhost:3000",))
    assert (site.settings.name, site.settings.tone) == ("Bo", "Warm")
    assert site.settings.origins == ["https://b.example", "http://localhost:3000"]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('["a.example".bot]\ngreting = "Hi"', "Did you mean 'greeting'"),
        ('["a.example"]\ngreeting = "Hi"', r'put it under \["a.example".bot\]'),
        ('["a.example"]\nbot = true', "must be a table"),
        ('["a.example".bot]\ncolor = "red; x: url(y)"', "hexadecimal"),
        ('["a.example".bot]\norigins = ["not an address"]', "give an address"),
        ('["a.example".bot]\nlog_days = true', "log_days"),
        ('["a.example".bot]\nmessages_per_minute = 0', "messages_per_minute"),
        ('["a.example"]\nout = "a/kb"\n["b.example"]\nout = "b/kb"', "both be served as 'kb'"),
    ],
)
def test_a_wrong_setting_is_named(sites, text, error):
    with pytest.raises(UsageError, match=error):
        sites(text)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ([], "or --all"),
        (["--all"], "needs a sites.toml"),
        (["--all", "--public"], "comes from sites.toml"),
        (["a.example", "--trusted-proxy", "*"], "takes an IP address"),
        (["a.example", "--port", "0"], "not a knowledge base"),
    ],
)
def test_a_wrong_command_is_explained(sites, arguments, error):
    result = CliRunner().invoke(main, ["bot", *arguments])
    assert result.exit_code in (1, 2)
    assert error in result.output


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"headers": {"Accept-Language": "de"}}, False),
        ({"headers": "User-Agent: a: b\nReferer: https://a.example"}, False),
        ({"headers": '{"Accept": "text/html", "X-Key": "k"}'}, True),
        ({"headers": "${HEADERS}"}, True),
        ({"auth": "ann:${PASSWORD}"}, True),
    ],
)
def test_only_what_may_be_a_secret_counts_as_a_login(arguments, expected):
    assert logs_in(Options(**arguments)) is expected


def test_an_ipv4_visitor_is_the_same_on_an_ipv6_socket():
    assert visitor_of("::ffff:192.0.2.1") == visitor_of("192.0.2.1")
    assert visitor_of("::ffff:192.0.2.1") != visitor_of("::ffff:192.0.2.2")
