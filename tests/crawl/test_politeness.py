import gzip
import ssl
import time
from email.utils import formatdate
from itertools import pairwise

import psutil
import pytest
import trustme
from scrapy.settings import Settings

from kbcrawler import __version__
from kbcrawler.spiders.setup import configure
from tests.sites import Reply, page, text

QUICK_BACKOFF = ("-s", "KB_BACKOFF_SECONDS=0.05")


def gaps(hits):
    return [later.time - earlier.time for earlier, later in pairwise(hits)]


def in_turn(*replies):
    queue = list(replies)
    return lambda hit: queue.pop(0) if len(queue) > 1 else queue[0]


def test_by_default_a_crawl_waits_names_itself_and_does_not_listen(serve, user):
    listening = []

    def look(hit):
        listening.extend(c for c in psutil.Process(crawl.pid).net_connections() if not c.raddr)
        return page("A")

    site = serve({"/": page("Home", links=["/a"]), "/a": look})
    crawl = user.start("crawl", site.url(), "--discover", "links")
    assert crawl.wait(120) == 0

    assert site.requested() == ["/robots.txt", "/", "/a"]
    assert min(gaps(site.hits)) >= 1.4
    for hit in site.hits:
        agent = hit.headers["user-agent"]
        assert agent.startswith("Mozilla/5.0 (") and agent.endswith(f" kbcrawler/{__version__}")
    assert not listening
    assert (user.folder / f"kb/127.0.0.1-{site.server_port}/chunks_index.json").exists()


def test_the_polite_delay_is_between_one_and_a_half_and_three_seconds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = Settings()
    settings.setmodule("kbcrawler.settings")
    configure(settings, {"url": "example.com"})
    delay, jitter = settings["DOWNLOAD_DELAY"], settings["DOWNLOAD_DELAY_JITTER"]
    assert (delay * (1 - jitter), delay * (1 + jitter)) == pytest.approx((1.5, 3))
    assert settings["CONCURRENT_REQUESTS"] == 1


def test_robots_txt_and_its_crawl_delay_hold_at_the_fast_pace(serve, user):
    rules = "\ufeffUser-agent: kbcrawler\nDisallow: /private\nCrawl-delay: 0.3\n"
    paths = [f"/p{n}" for n in range(4)]
    site = serve({path: page(path) for path in paths})
    site.routes |= {
        "/": page("Home", links=[*paths, "/private/a", "/sneaky"]),
        "/sneaky": Reply(status=302, headers={"Location": "/private/b"}),
        "/robots.txt": text(rules),
    }
    user.crawl(site.url(), "--discover", "links", "-s", "USER_AGENT=fixed/1")

    assert not [path for path in site.requested() if "private" in path]
    assert user.fate(site.url("/private/b"))["reason"] == "robots.txt"
    assert min(gaps(site.hits[1:])) >= 0.25
    assert {hit.headers["user-agent"] for hit in site.hits} == {"fixed/1"}


@pytest.mark.parametrize(("delay", "notices"), [(0.1, 0), (3.1, 1)])
def test_a_long_crawl_delay_is_logged_once(serve, user, delay, notices):
    rules = text(f"User-agent: *\nCrawl-delay: {delay}\n")
    site = serve({"/": page("Home"), "/robots.txt": rules})
    result = user.crawl(site.url(), "--discover", "links")
    assert result.stderr.count(f"asks for {delay} s between requests") == notices


@pytest.mark.parametrize(
    ("robots", "message"),
    [
        (Reply("Later", 503), "robots.txt is unavailable"),
        (text("User-agent: *\nDisallow: /"), "robots.txt forbids"),
    ],
)
def test_nothing_is_fetched_without_leave_from_robots_txt(serve, user, robots, message):
    site = serve({"/": page("Home"), "/robots.txt": robots})
    result = user.crawl(site.url(), *QUICK_BACKOFF, code=1)
    assert set(site.requested()) == {"/robots.txt"}
    assert message in result.stderr and len(result.output.splitlines()) == 1


def test_the_body_of_a_missing_robots_txt_is_not_rules(serve, user):
    site = serve({"/": page("Home"), "/robots.txt": Reply("User-agent: *\nDisallow: /", 404)})
    user.crawl(site.url())
    assert user.paths() == {"/"}


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_leaves_the_whole_host_alone(serve, user, as_date):
    def busy(hit):
        site.routes["/a"] = page("A", links=["/b"])
        wait = formatdate(time.time() + 3, usegmt=True) if as_date else "2"
        return Reply("Slow down", 429, headers={"Retry-After": wait})

    site = serve(
        {"/": page("Home", links=["/a", "/c"]), "/a": busy, "/b": page("B"), "/c": page("C")}
    )
    user.crawl(site.url(), "-s", "CONCURRENT_REQUESTS=1", *QUICK_BACKOFF)

    refused = next(n for n, hit in enumerate(site.hits) if hit.status == 429)
    assert gaps(site.hits)[refused] >= 1.9
    assert user.paths() == {"/", "/a", "/b", "/c"}


def test_refusals_are_retried_with_growing_waits_a_bounded_number_of_times(serve, user):
    site = serve(
        {
            "/": page("Home", links=["/passing", "/busy"]),
            "/passing": in_turn(Reply("No", 403), page("Passing", links=["/down"])),
            "/busy": in_turn(Reply("Later", 503), page("Busy")),
            "/down": Reply("Later", 503),
        }
    )
    user.crawl(site.url(), "-s", "KB_BACKOFF_SECONDS=0.2")

    waits = gaps([hit for hit in site.hits if hit.path == "/down"])
    assert len(waits) == 3
    assert all(wait >= least for wait, least in zip(waits, (0.2, 0.4, 0.8), strict=True))
    assert user.paths() == {"/", "/passing", "/busy"}
    assert user.fate(site.url("/down"))["reason"] == "HTTP 503"


def test_a_shut_section_does_not_cost_the_open_pages(serve, user):
    shut, fine = ([f"/{name}/{n}" for n in range(40)] for name in ("members", "open"))
    site = serve({"/": page("Home", links=shut + fine), **dict.fromkeys(shut, Reply("No", 403))})
    site.routes |= {path: page(path) for path in fine}
    user.crawl(site.url(), *QUICK_BACKOFF)
    assert user.paths() == {"/", *fine}


def test_a_page_past_a_limit_is_refused_and_the_crawl_goes_on(serve, user):
    def hang(hit):
        time.sleep(20)

    bomb = Reply(gzip.compress(b" " * 3_000_000), headers={"Content-Encoding": "gzip"})
    hops = {f"/hop{n}": Reply(status=302, headers={"Location": f"/hop{n + 1}"}) for n in range(15)}
    faults = {
        "/big": ("x" * 3_000_000, "too large"),
        "/bomb": (bomb, "too large"),
        "/hung": (hang, "timed out"),
        "/dropped": (lambda hit: None, "connection failed"),
        "/garbled": (Reply("not gzip", headers={"Content-Encoding": "gzip"}), "unreadable"),
        "/nowhere": (Reply(status=302, headers={"Location": "http://["}), "bad redirect"),
        "/video": (Reply(b"\0" * 100, type="video/mp4"), "asset"),
    }
    site = serve({path: reply for path, (reply, _) in faults.items()} | hops)
    site.routes |= {"/": page("Home", links=[*faults, "/hop0", "/ok"]), "/ok": page("Fine")}
    limits = ["DOWNLOAD_MAXSIZE=1000000", "DOWNLOAD_TIMEOUT=4", "RETRY_TIMES=0"]
    result = user.crawl(site.url(), *(part for limit in limits for part in ("-s", limit)))

    assert user.paths() == {"/", "/ok"}
    assert {path: user.fate(site.url(path))["reason"] for path in faults} == {
        path: reason for path, (_, reason) in faults.items()
    }
    assert user.fate(site.url("/hop10"))["reason"] == "too many redirects"
    assert not result.stderr


def test_certificates_are_verified(serve, user, tmp_path):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    site = serve({"/": page("Home")}, tls=context)
    url = f"https://localhost:{site.server_port}/"

    assert "certificate" in user.crawl(url, code=1).stderr
    assert not site.hits

    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    user.crawl(url, env={"SSL_CERT_FILE": str(tmp_path / "ca.pem")})
    assert user.paths() == {"/"}


def test_a_plain_crawl_calls_no_third_party(serve, user):
    proxy = serve()
    cookie = {"Set-Cookie": "visit=1; Domain=127.0.0.1"}
    site = serve({"/": Reply(page("Home", links=["/a"]), headers=cookie), "/a": page("A")})
    outside = dict.fromkeys(("http_proxy", "https_proxy"), proxy.origin)
    caches = dict.fromkeys(("XDG_CACHE_HOME", "TIKTOKEN_CACHE_DIR"), str(user.folder / "cache"))
    connections = []
    proxy.verify_request = lambda request, address: connections.append(address)

    user.crawl(site.url(), env=outside | caches | {"no_proxy": "127.0.0.1"})
    assert site.hits[-1].headers["cookie"] == "visit=1"
    assert not connections
