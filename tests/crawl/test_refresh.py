import time

import pytest

from tests.sites import Reply, page, prose, redirect, text

QUICK_BACKOFF = ("-s", "KB_BACKOFF_SECONDS=0.01")
FILES = ["chunks_index.json", "scraped_raw.txt", "llms.txt", "knowledge_base.md", "facts.json"]
LEAVES = [f"/p{n}" for n in range(8)]


def pricing(price, more=""):
    cards = f"<div class='plan'><h3>Grower</h3><p>${price} per month</p></div>"
    return page("Pricing", f"{cards}<p>{prose('pricing')}</p>{more}")


@pytest.fixture
def site(serve, user):
    """Crawled once. /deep is reached only through /hub."""
    site = serve(
        {
            "/": page("Home", links=["/hub", "/pricing", *LEAVES]),
            "/hub": page("Hub", links=["/deep"]),
            "/deep": page("Deep"),
            "/pricing": pricing(49),
            **{path: page(path) for path in LEAVES},
        }
    )
    user.crawl(site.url())
    site.hits.clear()
    return site


def version_numbers(user):
    return [version["version"] for version in user.run("versions", user.kb, "--json").json]


def ids(user):
    return {chunk["id"]: chunk["source"] for chunk in user.chunks()}


def test_an_unchanged_site_costs_no_body_and_makes_no_version(site, user):
    before = user.chunks()
    time.sleep(1)
    report = user.run("crawl", "--out", user.kb, "--pace", "fast", "--json").json

    assert not site.requested(200)
    assert (report["result"], report["version"], report["refined"]) == ("unchanged", 1, 0)
    for old, new in zip(before, user.chunks(), strict=True):
        assert new["fetched"] > old["fetched"]
        assert new | {"fetched": ""} == old | {"fetched": ""}


def test_a_footer_date_or_a_nonce_is_no_change(serve, user):
    def stamped(hit):
        stamp = f"<footer>Generated on 2026-03-{len(site.hits) % 28 + 1:02}</footer>"
        nonce = f"<script nonce='{time.monotonic_ns()}'></script>"
        return page(hit.path, links=LEAVES, head=nonce).replace("</body>", f"{stamp}</body>")

    site = serve(dict.fromkeys(["/", *LEAVES], stamped), etags=False)
    user.crawl(site.url())
    assert "has not changed" in user.crawl(site.url()).stdout
    assert version_numbers(user) == [1]


def test_last_modified_alone_makes_a_conditional_request(serve, user):
    date = "Mon, 02 Mar 2026 10:00:00 GMT"

    def dated(hit):
        if hit.headers.get("if-modified-since") == date:
            return Reply(status=304)
        return Reply(page("Home"), headers={"Last-Modified": date})

    site = serve({"/": dated}, etags=False)
    user.crawl(site.url())
    user.crawl(site.url())
    assert site.requested(304) == ["/"] and user.paths() == {"/"}


def test_a_page_leaves_only_on_evidence(site, user):
    before = ids(user)
    site.routes |= {
        "/p0": Reply("", 404),
        "/p1": Reply("", 410),
        "/robots.txt": text("User-agent: *\nDisallow: /p2"),
        "/hub": Reply("Later", 503),
        "/p4": lambda hit: None,
        "/p5": "<html><body></body></html>",
        **dict.fromkeys(["/p6", "/p7"], redirect("/closed", 302)),
        "/closed": page("Closed"),
        "/pricing": text("upstream connect error"),
        "/deep": page("Deep", "<p>The deep page has been rewritten.</p>"),
    }
    result = user.crawl(site.url(), "--exclude", "/p3", *QUICK_BACKOFF)

    assert user.paths() == {"/", "/hub", "/deep", "/pricing", *LEAVES[4:]}
    assert {source for id_, source in ids(user).items() if id_ not in before} == {site.url("/deep")}
    assert {page["url"] for page in user.report()["stale"]} == set(
        map(site.url, ["/hub", "/pricing", *LEAVES[4:]])
    )
    assert f"{site.url('/hub')} (HTTP 503, " in result.stdout
    diff = user.run("diff", user.kb, "--json").json
    assert [page["url"] for page in diff["removed"]] == [site.url(path) for path in LEAVES[:4]]
    assert "+The deep page has been rewritten." in diff["changed"][0]["diff"]

    site.routes |= {
        "/hub": page("Hub"),
        "/pricing": pricing(49),
        **{path: page(path) for path in LEAVES[4:]},
    }
    user.crawl(site.url())
    assert user.paths() == {"/", "/hub", "/pricing", *LEAVES[4:]}
    assert not user.report()["stale"]


def test_a_lower_cap_deletes_nothing(site, user):
    before = ids(user)
    user.crawl(site.url(), "--max-pages", 2)
    assert ids(user) == before
    assert len(user.report()["stale"]) == 10
    assert version_numbers(user) == [1]


def test_a_sitemap_that_is_down_deletes_nothing(serve, user):
    listing = Reply("<urlset><url><loc>/unlinked</loc></url></urlset>", type="text/xml")
    site = serve({"/": page("Home"), "/unlinked": page("Unlinked"), "/sitemap.xml": listing})
    user.crawl(site.url())
    for fault in (
        Reply("<urlset><url><loc>/</loc></url><url>", type="text/xml"),
        page("Down for a moment"),
        listing,
        Reply("<urlset></urlset>", type="text/xml"),
    ):
        site.routes["/sitemap.xml"] = fault
        user.crawl(site.url())
        assert user.paths() == {"/", "/unlinked"}


def test_a_url_that_fails_hides_no_page_unless_it_is_an_old_broken_link(site, user):
    site.routes |= {"/hub": redirect("/hub/"), "/hub/": Reply("", 500)}
    for _ in range(2):
        assert "as far as it could be read" in user.crawl(site.url()).stdout
        assert "/deep" in user.paths()
    site.routes["/hub"] = page("Hub", links=["/hub/"])
    user.crawl(site.url())
    assert "/deep" not in user.paths()


def test_pages_outlast_a_site_that_is_down_behind_its_cache(site, serve, user):
    before, elsewhere = ids(user), serve()
    del site.routes["/hub"]
    site.routes |= {
        "*": page("Sorry", "<p>Something went wrong.</p>"),
        "/p2": redirect("/closed", 302),
        "/closed": page("Closed", "<p>We will be back soon.</p>"),
        **dict.fromkeys(["/p0", "/p1"], redirect(elsewhere.url(), 302)),
    }
    user.crawl(site.url())
    assert ids(user) == before and not elsewhere.hits
    assert user.fate(site.url("/hub"))["reason"] == "shows an error or maintenance notice"


def test_a_status_page_does_not_take_the_place_of_a_second_site(serve, user):
    site = serve({"/": page("Home", links=LEAVES), **{path: page(path) for path in LEAVES}})
    desk = serve({"/": page("Help", links=["/a", "/b"]), "/a": page("A"), "/b": page("B")})
    user.crawl(site.url(), "--also", desk.url())
    before = ids(user)
    site.routes["/status"] = page("Status")
    desk.routes = dict.fromkeys(desk.routes, redirect(site.url("/status"), 302))
    assert "redirected for now" in user.crawl(site.url()).stdout
    assert ids(user) == before


def test_a_deleted_page_leaves_a_site_that_always_fills_its_cap(serve, user):
    site = serve({"/": page("Home", links=["/faq", *LEAVES]), **{p: page(p) for p in LEAVES}})
    site.routes["/faq"] = page("Old")
    user.crawl(site.url(), "--max-pages", 4)
    site.routes |= {"/": page("Home", links=LEAVES), "/faq": Reply("", 404)}
    user.crawl(site.url())
    assert user.paths() == {"/", *LEAVES[:3]}


def test_a_start_page_that_is_down_does_not_widen_the_scope(serve, user):
    listing = text("/docs/a\n/docs/b\n/shop")
    site = serve({path: page(path) for path in ("/docs/a", "/docs/b", "/shop")})
    site.routes |= {"/docs": page("Docs", links=["/docs/a"]), "/sitemap.xml": listing}
    user.crawl(site.url("/docs"))
    site.routes["/docs"] = Reply("", 500)
    user.crawl(site.url("/docs"))
    assert user.paths() == {"/docs", "/docs/a", "/docs/b"}


def test_new_pages_do_not_make_up_for_lost_ones(site, user):
    others = [f"/other{n}" for n in range(12)]
    site.routes = {"/": page("Home", links=others), **{path: page(path) for path in others}}
    assert "over half the pages (11 of 12)" in user.crawl(site.url(), code=1).stderr


def test_a_maintenance_notice_is_not_published_unless_forced(site, user):
    before, routes = {name: user.read(name) for name in FILES}, site.routes
    site.routes = {"*": page("Maintenance", "<p>We will be back in an hour.</p>")}
    assert "maintenance notice" in user.crawl(site.url(), code=1).stderr
    assert {name: user.read(name) for name in FILES} == before

    notice = {"*": page("Maintenance", "<p>We will be back in an hour.</p>")}
    site.routes = routes | {"/p0": Reply("", 500), "/hub": notice["*"]}
    user.crawl(site.url())
    assert "back in an hour" not in user.text() and {"/p0", "/hub", "/deep"} <= user.paths()

    site.routes = notice
    user.crawl(site.url(), "--force")
    assert user.paths() == {"/"}


def test_a_rollback_restores_every_file_and_holds_the_rejected_content(site, user):
    first = {name: user.read(name) for name in FILES}
    site.routes["/pricing"] = pricing(4900)
    user.crawl(site.url())
    second = {name: user.read(name) for name in FILES}
    assert "$49 per month to $4900 per month" in user.run("diff", user.kb).stdout

    user.run("rollback", user.kb)
    assert {name: user.read(name) for name in FILES} == first
    user.crawl(site.url())
    assert "$4900" not in user.text()
    assert "/pricing" in site.requested(304)

    user.run("rollback", user.kb, 2)
    assert {name: user.read(name) for name in FILES} == second
    user.run("rollback", user.kb, 1)

    user.run("rebuild", user.kb, "--company", "Larkspur Ltd")
    assert "$4900" not in user.text()
    site.routes |= {"/pricing": Reply("", 500), "/p0": page("Edited meanwhile")}
    user.crawl(site.url())
    site.routes["/pricing"] = pricing(4900, "<p>Another sentence.</p>")
    user.crawl(site.url())
    assert "$4900" not in user.text()
    site.routes["/pricing"] = pricing(59)
    user.crawl(site.url())
    assert "$59" in user.text()
    assert version_numbers(user) == [1, 2, 3, 4, 5]

    assert user.run("rollback", user.kb, 3, "--json").json["version"] == 3
    assert user.run("rollback", user.kb, "--json").json["version"] == 1


def test_a_rollback_takes_a_bad_selector_back_too(serve, user):
    site = serve({"/": page("Home", f"<p class='x'>Opening hours.</p><p>{prose(1)}</p>")})
    user.crawl(site.url())
    user.run("rebuild", user.kb, "--remove-selectors", ".x")
    user.run("rollback", user.kb)
    assert "has not changed" in user.crawl(site.url()).stdout


def test_own_material_that_a_rebuild_brought_back_holds_no_refresh(site, user):
    (user.kb / "extra").mkdir()
    (user.kb / "extra/hours.md").write_text("The yard opens at seven.")
    site.routes["/pricing"] = pricing(4900)
    user.crawl(site.url())
    assert "To apply them again: kbcrawler rebuild" in user.run("rollback", user.kb).stderr
    user.run("rebuild", user.kb)
    site.routes["/pricing"] = pricing(59)
    user.crawl(site.url())
    assert "$59" in user.text() and "opens at seven" in user.text()


def test_a_new_page_and_one_edit_change_few_chunks(serve, user):
    def manual(edit=""):
        return page("Manual", "".join(f"<p>{prose(n)}{edit * (n == 9)}</p>" for n in range(60)))

    site = serve({"/": page("Home", links=["/manual", "/docs"]), "/manual": manual()})
    site.routes["/"] = page("Home", links=["/manual", "/docs", "/terms"])
    site.routes["/terms"] = page("Terms", f"<p>{prose('terms', 300)}</p>")
    user.crawl(site.url())
    before = ids(user)

    site.routes |= {"/manual": manual(" " + prose("more", 30)), "/docs": site.routes["/terms"]}
    user.crawl(site.url())
    assert len(before) > 10
    assert 1 <= len(before.keys() - ids(user).keys()) <= 2
    copied = next(chunk for chunk in user.chunks() if chunk["source"] == site.url("/terms"))
    assert copied["also_in"] == [site.url("/docs")]


def test_a_rebuild_applies_selectors_sizes_and_corrections_with_no_network(serve, user):
    body = f"<p class='promo'>Buy now and save.</p><p>Mail old@firm.test.</p><p>{prose(1, 300)}</p>"
    site = serve({"/": page("Home", body)})
    user.crawl(site.url())
    site.stop()
    (user.folder / "sites.toml").write_text(
        '["127.0.0.1"]\nremove_selectors = [".promo"]\nsettings.KB_CHUNK_TOKENS = 200'
    )
    (user.kb / "corrections.toml").write_text(
        '[[replace]]\nold = "old@firm.test"\nnew = "new@firm.test"\n[[remove]]\ntext = "Nobody"'
    )
    (user.kb / "knowledge_base.md").write_text("My own words")
    result = user.run("rebuild", user.kb)

    assert "Buy now" not in user.text() and "new@firm.test" in user.text()
    assert max(chunk["tokens"] for chunk in user.chunks()) < 350
    assert "no longer matches anything" in result.stdout and "Nobody" in result.stdout
    (copy,) = user.kb.glob("knowledge_base.edited-*.md")
    assert copy.read_text() == "My own words" and copy.name in result.stdout


def test_a_content_selector_that_matches_nowhere_is_named(serve, user):
    result = user.crawl(serve({"/": page("Home")}).url(), "--content-selector", "#mian")
    assert "'#mian' matches no text" in result.stdout and user.paths() == {"/"}
    assert "matches no" not in user.run("rebuild", user.kb, "--content-selector", "main").stdout


def test_the_folder_of_another_site_is_refused(site, serve, user):
    other = serve({"/": page("Other")})
    assert site.url() in user.crawl(other.url(), "--force", code=1).stderr
    assert not other.hits
