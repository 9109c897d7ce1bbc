from functools import partial
from pathlib import Path

import pytest
from scrapy.settings import Settings

from kbcrawler.config.corrections import load_corrections
from kbcrawler.config.plan import make_plan
from kbcrawler.config.sites import load_sites, sites_file
from kbcrawler.errors import UsageError
from kbcrawler.spiders.setup import configure

SITES = """
["example.com"]
company = "Café Müller"
exclude = ["/careers/*"]
max_pages = 50
remove_selectors = [".promo"]

["example.com".settings]
DOWNLOAD_DELAY = 5
KB_CHUNK_TOKENS = 500

[manual]
url = "example.com/docs/"
out = "manual"
"""


@pytest.fixture
def configured(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KB_SITES_FILE", raising=False)

    def configure_with(text=SITES, command_line=None, **arguments):
        Path("sites.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        settings = Settings()
        settings.setmodule("kbcrawler.settings")
        settings.setdict(command_line or {}, priority="cmdline")
        plan, tuning = configure(settings, {"url": "example.com"} | arguments)
        return plan, tuning, settings

    return configure_with


@pytest.mark.parametrize("url", ["example.com", "http://WWW.example.com:8080/shop/"])
def test_a_host_matches_with_or_without_www_and_port(configured, url):
    plan, tuning, settings = configured(url=url)
    assert (plan.options.company, plan.options.exclude) == ("Café Müller", ["/careers/*"])
    assert (settings["DOWNLOAD_DELAY"], tuning.sizes.target) == (5, 500)


@pytest.mark.parametrize("url", ["manual", "https://example.com/docs/"])
def test_a_named_table_is_found_by_name_or_address(configured, url):
    plan = configured(url=url)[0]
    assert (plan.options.start, plan.out) == ("https://example.com/docs/", Path("manual"))


def test_another_host_gets_the_defaults(configured):
    plan = configured(url="help.example.com/a/b/")[0]
    assert (plan.options.max_pages, plan.out) == (1000, Path("kb/help.example.com-a-b"))


@pytest.mark.parametrize(
    "saved",
    [
        SITES.encode("utf-8-sig"),
        SITES.encode("utf-16"),
        SITES.replace("\n", "\r\n").encode("cp1252"),
        SITES.replace('"example.com"', "example.com").encode(),
    ],
)
def test_the_file_is_read_as_people_save_it(configured, saved):
    plan, _, settings = configured(saved)
    assert (plan.options.company, settings["DOWNLOAD_DELAY"]) == ("Café Müller", 5)


def test_the_ending_that_notepad_adds_hides_no_file(configured):
    configured()
    Path("sites.toml").rename("sites.toml.txt")
    Path("corrections.toml.txt").write_text('[facts]\nphone = "1"')
    assert len(load_sites(sites_file())) == 2
    assert load_corrections(Path()).facts == {"phone": "1"}


@pytest.mark.parametrize("folder", ["kb/example.com", "./shop", "example.com"])
def test_a_knowledge_base_is_not_taken_for_an_address(configured, folder):
    Path(folder).mkdir(parents=True)
    plan = partial(make_plan, {"url": folder}, [], lambda out: {"url": "www.example.com"})
    if folder == "example.com":
        assert plan().options.start == "https://example.com/"
    else:
        with pytest.raises(UsageError, match=f"kbcrawler crawl --out {folder}"):
            plan()


def test_the_command_line_wins_over_the_file_and_the_file_over_memory(configured):
    assert configured(command_line={"DOWNLOAD_DELAY": "1"})[2].getfloat("DOWNLOAD_DELAY") == 1
    memory = {"max_pages": 7, "company": "Old", "render": "never", "content_selector": "#old"}
    arguments = {"url": "example.com", "company": "Typed"}
    options = make_plan(arguments, load_sites(Path("sites.toml")), lambda out: memory).options
    assert (options.company, options.max_pages, options.render) == ("Typed", 50, "never")
    assert not options.content_selector


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("exclude", "exlude", "Did you mean 'exclude'"),
        ("DOWNLOAD_DELAY", "DOWNLOAD_DELY", "Did you mean 'DOWNLOAD_DELAY'"),
        ("KB_CHUNK_TOKENS", "KB_CHUNK_TOKEN", "Did you mean 'KB_CHUNK_TOKENS'"),
        ('".settings]', '".setings]', "Did you mean 'settings'"),
        ("= 5\n", '= "slow"\n', "'slow' for DOWNLOAD_DELAY"),
        ("= 50\n", "= 0\n", "0 for 'max_pages'"),
        ("max_pages = 50", 'pace = "fsat"', "'polite' or 'fast'"),
        ("max_pages = 50", "DOWNLOAD_DELAY = 1", "is a setting"),
        (".promo", "..promo[", "not a CSS selector"),
        ('url = "example.com/docs/"', "", "needs a `url`"),
        ("[manual]", "[manual", "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(configured, old, new, message):
    with pytest.raises(UsageError, match=message):
        configured(SITES.replace(old, new))


def test_a_misspelt_argument_or_setting_is_refused(configured):
    with pytest.raises(UsageError, match="Did you mean 'max_pages'"):
        configured(maxpages="3")
    with pytest.raises(UsageError, match="Did you mean 'KB_WORKERS'"):
        configured(command_line={"KB_WORKER": "3"})
    with pytest.raises(UsageError, match="LOG_LEVEL"):
        configured(SITES.replace("DOWNLOAD_DELAY = 5", 'LOG_LEVEL = "LOUD"'))
