"""What refreshes publish after a rollback, and the rollback and acceptance of single pages."""

from itertools import count
from zlib import crc32

from kbcrawler.publishing.publish import roll_back
from kbcrawler.publishing.rejections import current_rejections, held_pages
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page, current
from tests.sites import Reply, page, prose, redirect

LEAVES = [f"/p{n}" for n in range(4)]


def held(user):
    with Store.open(user.kb) as store:
        return ["/" + url.split("/", 3)[-1] for url in held_pages(store)]


def roll_back_all(user):
    with Store.open(user.kb) as store:
        roll_back(store)


def ids(user, but):
    return {chunk["id"] for chunk in user.chunks() if chunk["source"] != but}


def test_only_the_pages_that_still_have_a_rejected_change_are_held(serve, user):
    days = count(1)

    def prices(price):
        return lambda _: page(
            "Prices",
            f"<p>A day pass costs {price} and {next(days)}0 are left.</p><p>{prose(1)}</p>",
        )

    def offer(price):
        data = f'{{"@type": "Organization", "name": "Yard", "telephone": "+44 20 7946 0{price}"}}'
        head = f'<script type="application/ld+json">{data}</script>'
        return page("Home", links=["/prices", "/new", "/old", *LEAVES], head=head)

    site = serve({"/": offer(100), "/prices": prices("£80"), "/old": page("Old")})
    site.routes |= {path: page(path) for path in LEAVES}
    user.crawl(site.url())
    site.routes |= {"/": offer(999), "/prices": prices("£8"), "/old": Reply("", 404)}
    site.routes |= {"/new": page("New"), "/p0": page("/p0", f"<p>{prose('/p0')} Now in blue.</p>")}
    user.crawl(site.url())
    assert "7946 0999" in user.read("knowledge_base.md")
    roll_back_all(user)

    site.routes["/p1"] = page("/p1", f"<p>{prose('/p1')} Now in green.</p>")
    user.crawl(site.url())
    assert held(user) == ["/", "/new", "/old", "/p0", "/prices"]
    assert "£80 " in user.text() and "in green" in user.text() and "in blue" not in user.text()
    assert "7946 0100" in user.read("knowledge_base.md")
    assert user.paths() == {"/", "/prices", "/old", *LEAVES}
    assert user.fate(site.url("/new"))["reason"] == "rolled back"

    site.hits.clear()
    user.run("accept", user.kb, "/p0", site.url("/old"))
    assert "in blue" in user.text() and "/old" not in user.paths() and not site.hits
    assert held(user) == ["/", "/new", "/prices"]
    assert "No page is held at /p2" in user.run("accept", user.kb, "/p2", code=1).stderr

    site.routes |= {"/prices": redirect("/fees"), "/fees": prices("£8")}
    user.crawl(site.url())
    assert "£80 " in user.text() and "/fees" not in user.paths()

    site.routes["/prices"] = prices("£85")
    user.crawl(site.url())
    assert "£85 " in user.text() and held(user) == ["/", "/new"]

    user.crawl(site.url(), "--force")
    assert "/new" in user.paths() and held(user) == []


def test_one_page_is_rolled_back_to_before_its_last_change(serve, user):
    def prices(price):
        return page("Prices", f"<p>A day pass costs {price} at the gate.</p><p>{prose(1)}</p>")

    site = serve({"/": page("Home", links=["/prices", "/p0"]), "/prices": prices("£80")})
    user.crawl(site.url())
    site.routes |= {"/prices": prices("£8"), "/p0": page("Good news")}
    user.crawl(site.url())
    url = site.url("/prices")
    others = ids(user, but=url)

    result = user.run("rollback", user.kb, "--page", url, "--json").json
    assert (result["version"], result["pages"], result["held"]) == (3, [url], [url])
    assert "£80 " in user.text() and ids(user, but=url) == others
    assert "no other text" in user.run("rollback", user.kb, "--page", url, code=1).stderr
    report = user.crawl(site.url(), "--json").json
    assert (report["result"], report["held"]) == ("unchanged", [url])

    roll_back_all(user)
    assert "£8 " in user.text() and held(user) == []

    # No copy of the page avoids a change that a correction makes, so that holds the whole run.
    (user.kb / "corrections.toml").write_text('[[replace]]\nold = "gate"\nnew = "door"')
    user.crawl(site.url())
    roll_back_all(user)
    assert "your corrections or arguments" in user.crawl(site.url(), code=1).stderr


def test_a_typo_in_the_footer_comes_back_through_no_page(serve, user):
    days = count()

    def routes(phone, paths):
        footer = f"<footer><p>Call us on {phone}</p></footer></body>"
        day = next(days)
        return {
            path: page(path, f"<p>{prose(path)} Day {day}.</p>", paths).replace("</body>", footer)
            for path in paths
        }

    site = serve(routes("020 7946 0100", ["/", *LEAVES]))
    user.crawl(site.url())
    site.routes = routes("020 7946 0999", ["/", *LEAVES])
    user.crawl(site.url())
    roll_back_all(user)
    site.routes = routes("020 7946 0999", ["/", *LEAVES, "/contact"])
    user.crawl(site.url())
    assert "0100" in user.text() and "0999" not in user.text() + user.read("knowledge_base.md")
    user.run("accept", user.kb, "/")
    assert user.text().count("0999") == 1 and "/contact" in user.paths() and held(user) == []


def test_rejections_that_version_0_1_stored_still_hold(tmp_path):
    url = "https://a.test/"

    def text(price, day):
        return f"It costs {price}, and the tide is at 0{day}:10.\n\nTea is {price}."

    with Store.create(tmp_path) as store:
        for markdown in (text("£80", 1), text("£8", 2)):
            candidate = Candidate(store, source=url)
            candidate.add_page(Page(url=url), markdown, [])
            candidate.publish()
        added = [crc32(line.encode()) for line in text("£8", 2).splitlines() if line]
        stored = {"url": url, "text": current(store).page(url).text, "added": added, "removed": [1]}
        store.meta.head = 1
        # The second is of a version that is no longer kept.
        store.meta.rejections = [stored | {"version": 2}, stored | {"version": 99}]

        assert held_pages(store) == [url]
        kept, forgotten = current_rejections(current(store))
        assert kept.is_in(store, text("£8", 3).replace("Tea is £8", "Tea is £80"))
        assert forgotten.is_in(store, text("£8", 3))
        assert not any(r.is_in(store, text("£85", 3)) for r in (kept, forgotten))
