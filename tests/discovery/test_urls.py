import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcrawler.discovery.scope import Scope, folder_of
from kbcrawler.discovery.urls import alias_key, normalize, resolve, site_of, start_url
from kbcrawler.errors import UsageError


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com", "https://example.com/"),
        ("  HTTP://Example.COM/Docs ", "http://example.com/Docs"),
        ("example.com:8443/a b", "https://example.com:8443/a%20b"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1:8000/x", "http://127.0.0.1:8000/x"),
        ("//example.com", "https://example.com/"),
        ("пример.рф/цены", "https://xn--e1afmkfd.xn--p1ai/%D1%86%D0%B5%D0%BD%D1%8B"),
        ("https://example.com:443/?utm_source=mail#top", "https://example.com/"),
    ],
)
def test_an_address_is_read_as_people_type_it(typed, url):
    assert start_url(typed) == url


@pytest.mark.parametrize(
    "typed", ["", "not a url", "ftp://example.com", "file:///etc/hosts", "http://", "a.com:x/"]
)
def test_what_is_no_web_address_is_refused(typed):
    with pytest.raises(UsageError, match="not a web address"):
        start_url(typed)


@pytest.mark.parametrize("typed", ["https://ann:hunter2@example.com/", "ann:hunter2@example.com"])
def test_a_password_in_the_address_is_refused_and_not_repeated(typed):
    with pytest.raises(UsageError) as refusal:
        start_url(typed)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("../b?x=1&utm_medium=y&gclid=z", "https://a.test/b?x=1"),
        ("%7euser/%2e%2e/%c3%a4", "https://a.test/docs/%C3%A4"),
        ("100%", "https://a.test/docs/100%25"),
        ("x;jsessionid=12AB", "https://a.test/docs/x"),
        ("https://a.test/a/../../b/./c", "https://a.test/b/c"),
        ("/.well-known/x", "https://a.test/.well-known/x"),
        ("/#/pricing", "https://a.test/#/pricing"),
        ("/#/", "https://a.test/"),
        ("mailto:x@a.test", None),
        ("http://[broken", None),
    ],
)
def test_links_get_one_spelling(link, url):
    assert resolve("https://a.test/docs/page", link) == url


@given(st.text(alphabet="ab/.%2eE?&=#!;:@[]\\ \né-", max_size=25))
def test_normalizing_twice_changes_nothing_and_stays_on_the_host(tail):
    url = normalize(f"https://a.test/{tail}")
    assert url.startswith("https://a.test/")
    assert normalize(url) == url
    assert url.isascii() and url.split() == [url]


def test_www_and_scheme_do_not_make_another_site_but_a_port_does():
    assert site_of("http://www.a.test/") == site_of("https://a.test/x")
    assert site_of("http://a.test:81/") != site_of("http://a.test/")


def test_the_usual_spellings_of_a_page_share_a_key():
    spellings = ["/a", "/a/", "/a/index.html", "/a?ref=x", "/a.html"]
    assert len({alias_key(f"https://a.test{path}") for path in spellings}) == 1


@pytest.mark.parametrize(
    ("start", "landing", "links", "inside", "outside"),
    [
        ("/", "/en/", [], "/de/", None),
        ("/news/", "/news/", [], "/news", "/newsletter"),
        ("/news/", "/news/2026/", [], "/news/9", "/about"),
        ("/guide/intro", "/guide/intro", ["/guide/setup"], "/guide/setup", "/blog/"),
        ("/guide/intro", "/guide/intro", ["/guide/intro/a", "/guide/b"], "/guide/b", "/blog/"),
        ("/guide/intro", "/guide/intro/", ["/guide/setup/"], "/guide/setup/", "/blog/"),
        ("/en/docs", "/en/docs", ["/en/docs/a", "/en/pricing"], "/en/docs/b", "/en/pricing"),
        ("/docs", "/docs/", ["/docs/b", "/pricing"], "/docs/a", "/pricing"),
        ("/docs", "/docs", ["/docs/a", "/pricing"], "/docs/a", "/pricing"),
        ("/home/", "/home/", ["/pricing/"], "/pricing/", None),
        ("/home/", "/home/", ["/home/sofas/", "/garden/"], "/home/beds/", "/garden/"),
        ("/about", "/about", ["/pricing"], "/pricing", None),
        ("/docs/", "/manual/intro", [], "/manual/setup", "/blog/"),
    ],
)
def test_the_scope_is_the_start_folder(start, landing, links, inside, outside):
    scope, origin = Scope(), "https://a.test"
    start, landing, links = origin + start, origin + landing, [origin + link for link in links]
    scope.add_start(start, landing, folder_of(start, landing, links), links)
    assert origin + inside in scope
    assert outside is None or origin + outside not in scope


def test_a_start_redirect_to_www_and_https_decides_the_spelling():
    scope = Scope()
    scope.add_start("http://a.test/", "https://www.a.test/en/", "/")
    assert scope.respell("http://a.test/de/") == "https://www.a.test/de/"
    assert "https://help.a.test/" not in scope
