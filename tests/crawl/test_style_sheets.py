"""Style sheets through a crawl, a refresh and a rebuild."""

from tests.sites import Reply, page, prose, redirect, text


def css(rules):
    return Reply(rules, type="text/css")


def test_sheets_are_read_once_kept_when_they_fail_and_stored_for_a_rebuild(serve, user):
    other = serve({"*": css(".open-day{display:none}")})
    sheets = ["/css/main.css", "/old.css", "/private/a.css", "/away.css", other.url("/x.css")]
    head = "".join(f'<link rel="stylesheet" href="{sheet}">' for sheet in sheets)
    notes = {"/": "staff", "/a": "winter", "/b": "trade", "/c": "open-day"}
    site = serve(
        {
            path: page(
                f"Page {name}",
                f'<p>{prose(name)}</p><p class="{name}">The {name} discount is 5 euros.</p>',
                notes,
                head,
            )
            for path, name in notes.items()
        }
        | {
            "/robots.txt": text("User-agent: *\nDisallow: /private/"),
            "/css/main.css": css("@import 'part.css'; @import 'p.css' print;.staff{display:none}"),
            "/css/part.css": css("@import 'main.css'; .winter{display:none}"),
            "/old.css": redirect("/new.css"),
            "/new.css": css(".trade{display:none}"),
            "/away.css": redirect(other.url("/y.css")),
        }
    )

    def shown():
        return [name for name in notes.values() if f"The {name} discount" in user.text()]

    user.crawl(site.url(), "--max-pages", 4)
    assert shown() == ["open-day"]
    assert user.paths() == set(notes)
    asked = ["/away.css", "/css/main.css", "/css/part.css", "/new.css", "/old.css"]
    assert sorted(path for path in site.requested() if path.endswith(".css")) == asked
    assert not other.hits

    site.hits.clear()
    site.routes["/css/part.css"] = css(".winter{color:blue}")
    site.routes["/new.css"] = Reply("Not found", 404)
    user.crawl(site.url(), "--max-pages", 4)
    assert shown() == ["winter", "open-day"]
    assert {"/css/main.css", *notes} <= set(site.requested(304))
    assert user.report()["refined"] == 1

    site.hits.clear()
    user.run("rebuild", user.kb)
    assert shown() == ["winter", "open-day"]
    assert not site.hits
