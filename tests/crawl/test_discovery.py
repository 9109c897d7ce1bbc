import gzip
import random
import time

from tests.sites import Reply, page, prose, redirect, text


def urlset(*locations):
    entries = "".join(f"<url><loc>{location}</loc></url>" for location in locations)
    return Reply(f"<urlset>{entries}</urlset>", type="application/xml")


def index(*locations):
    entries = "".join(f"<sitemap><loc>{location}</loc></sitemap>" for location in locations)
    return Reply(f"<sitemapindex>{entries}</sitemapindex>", type="application/xml")


def pages(*paths):
    return {path: page(f"Page {path}") for path in paths}


def test_sitemaps_come_first_and_links_find_the_rest(serve, user, tmp_path):
    other = serve(pages("/elsewhere"))
    secret = tmp_path / "secret.html"
    secret.write_text(page("Secret"))
    site = serve(pages("/", "/b", "/c", "/d?x=1&y=2"))
    site.routes |= {
        "/a": page("A", links=["/b"]),
        "/robots.txt": text("Sitemap: /maps/main.xml"),
        "/maps/main.xml": index("main.xml", "z.gz?part=1", other.url("/map.xml"), secret.as_uri()),
        "/maps/z.gz?part=1": Reply(
            gzip.compress(
                urlset(
                    "/a", site.url("/d?x=1&y=2"), other.url("/elsewhere"), secret.as_uri(), "../c"
                ).body.encode()
            ),
            type="application/octet-stream",
        ),
    }
    user.crawl(site.url())

    assert user.paths() == {"/", "/a", "/b", "/c", "/d?x=1&y=2"}
    assert len(site.requested()) == len(set(site.requested()))
    assert not other.hits
    assert user.fate(other.url("/elsewhere"))["reason"] == "other site"
    assert user.fate(secret.as_uri())["reason"] == "not a web address"
    problems = {note["url"] for note in user.report()["sitemaps"] if "problem" in note}
    assert problems == {other.url("/map.xml"), secret.as_uri()}


def test_a_crawl_stays_under_its_folder_and_finds_a_sitemap_by_its_usual_name(serve, user):
    site = serve(pages("/news/9", "/about", "/newsletter"))
    site.routes |= {
        "/news/": page("News", links=["/about"]),
        "/robots.txt": text("Sitemap: /missing.xml"),
        "/sitemap-index.xml": index("/child.txt"),
        "/child.txt": text(f"{site.url('/news/9')}\n{site.url('/newsletter')}"),
    }
    user.crawl(site.url("/news/"))
    assert user.paths() == {"/news/", "/news/9"}
    assert not {"/about", "/newsletter"} & set(site.requested())


def test_one_page_under_many_addresses_and_many_pages_under_one_canonical(serve, user):
    canonical = '<link rel="canonical" href="/">'
    spellings = ["/a", "/a/", "/a/index.html", "/a?utm_source=x"]
    home = page("Home", links=[*spellings, "/stub", "/de/", "/loop1", "/gated", "/ghost"])
    site = serve(
        {
            **dict.fromkeys(spellings, page("A", head=canonical)),
            "/": redirect("/en/"),
            "/en/": home,
            "/de/": page("Start", head=canonical),
            "/stub": '<meta http-equiv="refresh" content="0; url=/target">',
            "/target": page("Target", head=canonical),
            "/loop1": redirect("/loop2"),
            "/loop2": redirect("/loop1"),
            "/gated": lambda hit: page("Gated") if "cookie" in hit.headers else redirect("/gate"),
            "/gate": Reply(status=302, headers={"Location": "/gated", "Set-Cookie": "seen=1"}),
            "*": home,
        }
    )
    user.crawl(site.url())
    assert user.paths() == {"/en/", "/de/", "/a", "/target", "/gated"}
    assert not any(chunk["also_in"] for chunk in user.chunks())
    assert user.fate(site.url("/a/"))["detail"] == site.url("/a")
    assert user.fate(site.url("/loop1"))["reason"] == "redirect loop"


def test_the_cap_is_exact_and_takes_the_preferred_pages(serve, user):
    preferred = ["/pricing", "/contact", "/faq", "/docs/", "/about-us"]
    rest = [f"/{folder}/p{n}" for folder in ("tag", "blog", "aisle") for n in range(11)]
    links = [*rest, "/zz/chosen", "/help/missing", *preferred]
    site = serve({"/": page("Hub", links=links), **pages(*rest, "/zz/chosen", *preferred)})
    result = user.crawl(site.url(), "--max-pages", 7, "--priority", "/zz/*")

    assert user.paths() == {"/", "/zz/chosen", *preferred}
    assert len(site.requested(200)) == 7
    assert user.report()["cap"] == {"max_pages": 7, "reached": True, "left": 33}
    assert user.fate(site.url("/blog/p1"))["outcome"] == "not visited"
    assert "33 URLs left" in result.stdout


def test_the_order_of_responses_changes_nothing(serve, user):
    shared = f"<h2>Warranty</h2><p>{prose('shared', 400)}</p>"
    bodies = {
        f"/p{n}": page(
            *((f"P{n}", None) if n % 5 else ("Terms", shared)), [f"/p{n * 7 % 30}", f"/p{n + 1}"]
        )
        for n in range(30)
    }

    def late(hit):
        time.sleep(random.random() / 30)
        return bodies[hit.path]

    site = serve({"/": page("Home", links=list(bodies)[::3]), **dict.fromkeys(bodies, late)})
    crawls = []
    for name in ("one", "two"):
        user.kb = user.folder / name
        user.crawl(site.url(), "--max-pages", 25)
        crawls.append([(chunk["id"], chunk["also_in"]) for chunk in user.chunks()])
    assert crawls[0] == crawls[1]
    assert any(others for _, others in crawls[0])


def test_a_calendar_is_given_up_and_not_found_pages_give_no_chunk(serve, user):
    def anything(hit):
        if not hit.path.startswith("/events?month="):
            return page("Page not found", f"<p>Sorry, {hit.path} does not exist.</p>")
        month = int(hit.path.partition("=")[2].partition("&")[0])
        days = [f"/events?month={month}&day={day}" for day in range(1, 8)]
        links = [f"/events?month={month + 1}", f"/events?month={month - 1}", *days]
        return page(f"Month {month}", "<p>Nothing is planned.</p>", links)

    chain = {f"/part{n}": page(f"Part {n}", links=[f"/part{n + 1}"]) for n in range(130)}
    site = serve({"/": page("Home", links=["/events?month=0", "/part0"]), **chain, "*": anything})
    user.crawl(site.url())

    assert set(chain) <= user.paths()
    assert sum("/events" in path for path in site.requested()) < 200
    assert "does not exist" not in user.text()


def test_also_adds_a_site_and_include_narrows_both(serve, user):
    helpdesk = serve({"/kb/": page("Help", links=["/kb/a", "/forum"]), **pages("/kb/a", "/forum")})
    site = serve({"/": page("Home", links=["/kb/x", "/jobs"]), **pages("/kb/x", "/jobs")})
    user.crawl(site.url(), "--also", helpdesk.url("/kb/"), "--include", "/kb/*")
    sources = {chunk["source"] for chunk in user.chunks()}
    assert sources == {site.url("/kb/x"), helpdesk.url("/kb/"), helpdesk.url("/kb/a")}


def test_the_summary_names_subdomains_and_other_versions(serve, user):
    versions = [f"/docs/{name}/" for name in ("1.0", "2.0", "stable")]
    links = ["http://help.localhost/", "/a", "/b", *versions]
    site = serve({path: page(path, links=links) for path in ("/", "/a", "/b", *versions)})
    site.routes["/docs/stable/"] = redirect("/docs/2.0/", 302)
    result = user.crawl(f"localhost:{site.server_port}")
    assert user.paths() == {"/", "/a", "/b", "/docs/2.0/"}
    assert "help.localhost" in result.stdout
    assert "/docs/1.0/" in result.stdout


def test_languages_keeps_only_those_named(serve, user):
    german = (
        "<p>Wir liefern die Geräte innerhalb von zwei Tagen, und der Versand ist kostenlos.</p>"
    )
    site = serve({"/": page("Home", links=["/versand"]), "/versand": page("Versand", german)})
    user.crawl(site.url(), "--languages", "EN-gb")
    assert user.paths() == {"/"}
    assert user.fate(site.url("/versand"))["reason"] == "language"


def test_a_preview_reads_no_more_than_the_start_page_and_writes_nothing(serve, user):
    listed = [f"/docs/p{n}" for n in range(40)] + ["/blog/one", "/login", "/a.pdf"]
    site = serve({"/": page("Home", links=["/pricing"]), "/sitemap.xml": urlset(*listed)})
    found = user.run("crawl", site.url(), "--preview", "--json", "-s", "DOWNLOAD_DELAY=0.1").json

    assert found["sections"] == {"/docs/": 40, "/": 2, "/blog/": 1}
    assert found["skipped"] == {"login, cart or system page": 1, "document": 1}
    assert found["seconds"] == 4
    assert sorted(site.requested()) == ["/", "/robots.txt", "/sitemap.xml"]
    assert not list(user.folder.iterdir())
