import pytest

from kbcrawler.discovery.doc_versions import DocVersions
from kbcrawler.discovery.robots import Robots
from kbcrawler.discovery.rules import Rules
from kbcrawler.discovery.scope import Scope

ORIGIN = "https://a.test"


def rules(**options):
    scope = Scope()
    scope.add_start(f"{ORIGIN}/", f"{ORIGIN}/", "/")
    return Rules(scope, **options)


@pytest.mark.parametrize(
    "path",
    [
        "/blog/cartography",
        "/docs/login-flow",
        "/docs/cli/login",
        "/docs/cli/logout.html",
        "/guide/node.js/",
        "/docs/node.js",
        "/docs/package.json",
        "/products/feed",
        "/releases/1.2",
        "/shop?colour=red&size=m",
    ],
)
def test_skip_rules_match_whole_segments_and_real_extensions(path):
    assert rules().objection(ORIGIN + path) is None


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/login", "login, cart or system page"),
        ("/en/Sign-Up/", "login, cart or system page"),
        ("/shop/cart.php", "login, cart or system page"),
        ("/cdn-cgi/l/email-protection", "login, cart or system page"),
        ("/api/logout", "login, cart or system page"),
        ("/index.php?action=logout", "login, cart or system page"),
        ("/shop/?add-to-cart=5", "login, cart or system page"),
        ("/logo.PNG", "asset"),
        ("/static/app.js", "asset"),
        ("/src.tar.gz", "asset"),
        ("/prices.pdf", "document"),
        ("/shop?a=1&b=2&c=3", "too many query parameters"),
        ("/a/b/a/b/a/b/a/b", "endless links"),
        ("/" + "x" * 2000, "URL too long"),
    ],
)
def test_what_is_not_content_is_skipped(path, reason):
    assert rules().objection(ORIGIN + path) == reason


def test_a_manual_s_page_on_logging_out_is_read_unless_there_is_a_session_to_lose():
    assert rules().objection(f"{ORIGIN}/docs/auth/logout/") is None
    assert rules(is_logged_in=True).objection(f"{ORIGIN}/docs/auth/logout/")


def test_include_and_exclude_take_a_folder_with_or_without_a_star():
    chosen = rules(include=["/docs/*"], exclude=["/docs/old"])
    verdicts = {
        p: chosen.objection(ORIGIN + p) for p in ["/docs", "/docs/older", "/docs/old/a", "/"]
    }
    assert verdicts == {
        "/docs": None,
        "/docs/older": None,
        "/docs/old/a": "excluded",
        "/": "excluded",
    }


def test_a_page_that_the_user_names_is_not_taken_for_a_login():
    assert rules(priority_globs=["/events/register"]).objection(f"{ORIGIN}/events/register") is None


def test_a_language_folder_is_skipped_but_a_department_is_not():
    english = rules(languages=["en"])
    assert english.objection(f"{ORIGIN}/de-at/preise") == "language"
    assert english.objection(f"{ORIGIN}/it/helpdesk") is None


def test_the_order_is_chosen_then_useful_then_blog_then_listings():
    paths = ["/jobs/x", "/about-us", "/greenhouses", "/blog/pricing", "/blog/tag/soil"]
    order = [rules(priority_globs=["/jobs/*"]).priority(ORIGIN + path) for path in paths]
    assert order == sorted(set(order))


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("\ufeffUser-agent: *\nDisallow: /private", False),
        ("User-agent: *\rDisallow: /private\r", False),
        ("User-agent: KBcrawler/1.0\nDisallow: /\n\nUser-agent: *\nAllow: /", False),
        ("User-agent: kb\nDisallow: /\n\nUser-agent: Mozilla\nDisallow: /", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: kbcrawler\nDisallow:", True),
        ("User-agent: kbcrawler\nDisallow: /x\n\nUser-agent: kbcrawler\nDisallow: /private", False),
        ("User-agent: *\nDisallow: /private\nAllow: /private/*.html$", True),
        ("User-agent: other\nUser-agent: kbcrawler # us\nDisallow: /priv", False),
    ],
)
def test_robots_txt_is_matched_on_our_token(text, allowed):
    assert Robots(text.encode()).allows(f"{ORIGIN}/private/a.html") is allowed


def left_out(paths, start="/", include=(), also=()):
    urls = [ORIGIN + path for path in paths]
    editions = DocVersions(include, set(urls).__contains__, [f"http://www.a.test{x}" for x in also])
    for path in (start, *also):
        editions.observe(ORIGIN + path, is_start=True)
    for url in urls:
        editions.observe(url)
    return [path for path in paths if editions.other_than_chosen(ORIGIN + path)]


def test_one_version_of_the_docs_is_kept():
    paths = ["/en/1.0/a", "/en/2.0/a", "/en/latest/a", "/en/stable/a"]
    assert left_out(paths) == paths[:3]
    assert left_out(paths, start="/en/1.0/") == paths[1:]
    assert left_out(paths, include=["/en/2.0/*"]) == [paths[0], paths[2]]
    assert left_out(paths, also=["/en/2.0"]) == [paths[0], paths[2]]
    assert left_out(paths, start="/en/1.0/", also=["/en/2.0/"]) == paths[2:]
    assert left_out(["/1.9/a", "/1.9/b", "/1.10/a", "/1.10/b"]) == ["/1.9/a", "/1.9/b"]
    assert left_out(["/docs/a", "/docs/next/a", "/docs/2.x/a"]) == ["/docs/next/a", "/docs/2.x/a"]
    assert left_out(["/docs/current/a", "/docs/15/a"]) == ["/docs/15/a"]


@pytest.mark.parametrize(
    "paths",
    [
        ["/releases/1.0/", "/releases/2.0/", "/releases/latest/"],
        ["/api/v1/users", "/api/v2/orders"],
        ["/docs/setup", "/docs/dev/setup"],
        ["/rooms/1/photos", "/rooms/2/photos", "/rooms/latest/photos"],
        ["/docs/1.1/", "/docs/1.2/"],
        ["/manual/1.1/overview", "/manual/1.2/overview"],
        ["/chapter/1.1/exercises", "/chapter/1.1/a", "/chapter/1.2/exercises", "/chapter/1.2/b"],
    ],
)
def test_numbered_folders_that_are_not_copies_are_all_kept(paths):
    assert left_out(paths) == []
