"""Notices, stale pages and damage, through real refreshes of a site with a template."""

import sqlite3
import uuid
from contextlib import closing
from datetime import timedelta

from kbcrawler.crawl import transient_errors
from kbcrawler.retrieval.answers import cite
from kbcrawler.store.database import Store, now
from kbcrawler.store.versions import current, numbered
from tests.sites import Reply, page, prose, redirect, text

PHP_WARNING = (
    "<br />\n<b>Warning</b>:  mysqli_connect(): Access denied for user 'shop_rw'@'localhost' in "
    "<b>/var/www/db.php</b> on line <b>12</b><br />\n"
)
MEMBERS = "<p>Ta strona jest dostępna tylko dla członków.</p>"


def framed(title, body=None, links=()):
    body = f"<p>{prose(title)}</p>" if body is None else body
    body += "".join(f'<p><a href="{link}">{link}</a></p>' for link in links)
    footer = "<footer><p>Larkspur Nursery grows hardy plants for northern gardens.</p></footer>"
    return page(title, body, links=["/", "/about"]).replace("</body>", f"{footer}</body>")


def firewall(hit):
    return (
        "<html><head><title>Request Rejected</title></head><body>The requested URL was rejected. "
        f"Please consult with your administrator.<br><br>Your support ID is: {uuid.uuid4().int}"
    )


def nursery(serve, names):
    paths = [f"/{name}" for name in ("about", *names, *(f"plant{c}" for c in "abcdefghijklmn"))]
    return serve({"/": framed("Home", links=paths), **{p: framed(p[1:].title()) for p in paths}})


def stale(user):
    return {
        "/" + entry["url"].split("/", 3)[3]: entry["reason"] for entry in user.report()["stale"]
    }


def let_days_pass(user, days):
    with Store.open(user.kb) as store:
        earlier = now(-timedelta(days=days))
        clocks = store.meta.failing
        store.meta.failing = {url: (s, last and earlier) for url, (s, last) in clocks.items()}


def test_notices_are_never_published_and_their_pages_leave_in_time(serve, user):
    held = [
        "hub",
        "wall",
        "works",
        "club",
        "lounge",
        "offer",
        "sso",
        "homeward",
        "form",
        "php",
        "noisy",
        "down",
    ]
    site = nursery(serve, [*held, "rewritten", "landing", "old", "ferns", "mosses", *"pqrs"])
    site.routes |= {"/hub": framed("Hub", links=["/deep"]), "/deep": framed("Deep")}
    site.routes["/offer"] = framed("Pricing", "<div><h3>Grower</h3><p>$49 per month</p></div>")
    user.crawl(site.url())
    before = {c["id"] for c in user.chunks() if c["source"].rpartition("/")[2] in held}

    home = site.routes["/"].replace("/old", "/fresh")
    site.routes |= {
        "/": home.replace("</main>", '<a href="/annex">Annex</a></main>'),
        **dict.fromkeys(["/hub", "/wall", "/fresh"], firewall),
        "/works": "<h1>Site en maintenance</h1><p>Nous revenons très vite.</p>",
        **{f"/{name}": framed(name.title(), MEMBERS) for name in ("club", "lounge", "annex")},
        "/offer": redirect("/login?next=/offer", 302),
        "/sso": redirect("https://id.example.test/authorize?state=1", 302),
        "/form": framed("Form", "<p>Bitte anmelden.</p><form><input type=password></form>"),
        "/homeward": redirect("/", 302),
        **{f"/{x}": framed(x.title(), "<p>Discontinued.</p>") for x in ("ferns", "mosses")},
        "/php": PHP_WARNING,
        "/noisy": PHP_WARNING + framed("Noisy", f"<p>{prose('Noisy')}</p><p>Now in blue.</p>"),
        "/down": Reply("", 500),
        "/rewritten": framed("Rewritten", "<p>This offer has ended.</p>"),
        "/landing": f"<h1>Spring at last</h1><p>{prose('landing', 400)}</p>",
        "/deep": framed("Deep", "<p>Reached through the links that its hub last had.</p>"),
    }
    quick = ("-s", "KB_BACKOFF_SECONDS=0.01")
    junk = ("rejected", "maintenance", "członków", "anmelden", "shop_rw")
    user.crawl(site.url(), *quick)
    assert stale(user).keys() == {f"/{name}" for name in held}
    assert stale(user)["/offer"] == "blocked"
    assert stale(user)["/club"] == "shows the same notice as other pages"
    assert {chunk["id"] for chunk in user.chunks() if chunk["stale"]} == before
    assert user.paths().isdisjoint({"/old", "/fresh", "/annex"})
    assert all(said in user.text() for said in ("has ended", "Spring at last", "Reached through"))
    assert not any(word in user.text() for word in junk)
    with Store.open(user.kb) as store:
        sections = current(store).chunks_of("knowledge_base.md")
        priced = next(section for section in sections if "Grower" in section.content)
        assert "hardy plants" not in priced.content
        assert cite(priced, "$49").stale and not all(section.stale for section in sections)

    let_days_pass(user, 8)
    assert f"{site.url('/down')} (HTTP 500)" in user.crawl(site.url(), *quick).stdout
    assert "Now in blue" in user.text() and not stale(user)
    site.routes |= {"/lounge": framed("Lounge"), "/works": "<p>Wartungsarbeiten.</p>"}
    user.crawl(site.url(), *quick)
    assert user.paths() & {f"/{name}" for name in held} == {"/noisy", "/lounge"}
    assert not any(word in user.text() for word in (*junk, "Wartung"))


def test_force_drops_a_refused_page_but_nothing_in_an_outage_and_a_redesign_is_published(
    serve, user
):
    site = nursery(serve, ["offer", "x", "y", "z"])
    site.routes |= dict.fromkeys(["/x", "/y", "/z"], firewall)
    user.crawl(site.url())
    assert "rejected" not in user.text() and user.fate(site.url("/x"))["outcome"] == "failed"
    routes, paths = site.routes, user.paths()
    site.routes = {"/": routes["/"], "/robots.txt": text(""), "*": Reply("", 401)}
    user.crawl(site.url(), "--force", "-s", "KB_STALE_DAYS=0")
    assert user.paths() == paths and len(stale(user)) == len(paths) - 1

    menu = "".join(f'<a href="{path}">Go {path}</a> ' for path in routes)
    site.routes = {
        path: f"<header>{menu}</header><h1>New</h1><p>{prose(path)}</p>" for path in routes
    } | {"/offer": Reply("", 401)}
    user.crawl(site.url())
    assert stale(user).keys() == {"/offer"} and prose("/about") in user.text()
    assert "are dropped" in user.crawl(site.url(), "--force").stdout
    assert user.paths() == paths - {"/offer"} | {"/x", "/y", "/z"}
    with Store.open(user.kb) as store:
        assert site.url("/offer") in current(store).stale_since(numbered(store, 1))


def test_only_time_between_runs_in_which_the_site_answered_counts(tmp_path, monkeypatch):
    def count(day, failed=(), unknown=()):
        monkeypatch.setattr(transient_errors, "now", lambda: f"2026-03-{day:02}T00:00:00+00:00")
        return [
            span.days for span in transient_errors.count_failures(store, failed, unknown).values()
        ]

    with Store.create(tmp_path) as store:
        assert [count(1, ["a"]), count(3, ["a"])] == [[0], [2]]
        count(4, unknown=["a"])
        assert [count(20, ["a"]), count(21, ["a"])] == [[2], [3]]
        count(22)
        assert count(23, ["a"]) == [0]


def test_damaged_pages_are_fetched_again_and_a_doubled_slash_loses(serve, user):
    names = ["body", "text", "cache", "links", "edited", "contact"]
    site = nursery(serve, names)
    site.routes["/sitemap.xml"] = text(f"{site.origin}//contact\n{site.url('/about')}")
    user.crawl(site.url())
    assert "/contact" in user.paths() and user.fate(site.url("//contact"))["reason"] == "duplicate"
    raw = user.read("scraped_raw.txt")
    with closing(sqlite3.connect(user.kb / "store.sqlite")) as db, db:
        for name, change in {
            "body": "blobs SET data = x'00' WHERE hash IN (SELECT body",
            "text": "blobs SET data = substr(data, 1, 20) WHERE hash IN (SELECT text",
            "edited": "blobs SET data = 'text' WHERE hash IN (SELECT text",
            "cache": "cache SET data = x'00' WHERE key IN (SELECT extraction",
            "links": "responses SET links = x'00' WHERE url IN (SELECT url",
        }.items():
            db.execute(f"UPDATE {change} FROM pages WHERE url = ?)", (site.url(f"/{name}"),))
    assert "damaged. To fetch it again, run" in user.run("rebuild", user.kb, code=1).stderr

    site.routes["/edited"] = framed("Edited", f"<p>{prose('anew')}</p>")
    site.hits.clear()
    assert user.crawl(site.url(), "--json").json["changes"]["changed"] == 1
    assert set(site.requested(200)) == {"/sitemap.xml", *(f"/{name}" for name in names[:5])}
    assert user.read("scraped_raw.txt") == raw.replace(prose("Edited"), prose("anew"))
