"""The walk-through of docs/client-sites.md, for two sites that share one table."""

from tests.delivery.servers import PASSWORD
from tests.fleet.hooks import write_sites
from tests.sites import page, prose

OLD_PHONE, NEW_PHONE = "+44 20 7946 0111", "+44 20 7946 0999"


def company(name):
    contact = f'<p>Call us on <a href="tel:{OLD_PHONE}">{OLD_PHONE}</a>. {prose(name)}</p>'
    return {
        "/": page(name, links=["/contact", "/delivery", "/offer", "/history"]),
        "/contact": page("Contact", f"{contact}<p>Write to info@mysite.example.</p>"),
        "/delivery": delivery(name, "five"),
        "/offer": page("Spring offer", f"<p>Tulips at half price. {prose(name + 'offer')}</p>"),
        "/history": page(f"History of {name}"),
    }


def delivery(name, days):
    return page("Delivery", f"<p>{name} delivers within {days} days. {prose(name * 2)}</p>")


def test_from_the_first_crawl_to_a_corrected_and_fresh_database(user, serve, postgres, endpoint):
    sites = {name: serve(company(name)) for name in ("Florist", "Grocer")}
    target = postgres.target.replace(PASSWORD, "${DB_PASSWORD}")
    write_sites(
        user.folder, **{n: {"url": s.url(), "out": n, "sync": target} for n, s in sites.items()}
    )
    env = endpoint.env | {"DB_PASSWORD": PASSWORD}
    outputs = []

    def run(*args, code=0, **variables):
        outputs.append(user.run(*args, code=code, env=env | variables))
        return outputs[-1]

    def held(name):
        rows = postgres.rows().values()
        return "\n".join(row["content"] for row in rows if row["site"] == sites[name].url())

    def syncs():
        return [site["sync"] for site in run("status", "--json").json]

    run("crawl", "--all")
    for name in sites:
        assert OLD_PHONE in held(name) and "Tulips" in held(name)
        (user.folder / name / "corrections.toml").write_text(
            f'[facts]\nphone = "{NEW_PHONE}"\noffice_hours = "Daily, 8:00 to 18:00"\n'
            f'[[replace]]\nold = "{OLD_PHONE}"\nnew = "{NEW_PHONE}"\n'
            '[[replace]]\nold = "info@mysite.example"\nnew = "hello@firm.example"\n'
        )
        (user.folder / name / "extra").mkdir()
        (user.folder / name / "extra" / "faq.csv").write_text(
            f"question,answer\nDo you sell gift cards?,{name} sells them from ten pounds.\n"
        )
    assert "Synced version 2" in run("rebuild", "Florist").stdout
    assert "from ten pounds" in held("Florist") and "from ten pounds" not in held("Grocer")

    for name, site in sites.items():
        site.routes["/delivery"] = delivery(name, "two")
        del site.routes["/offer"]
    failed = run("crawl", "--all", "--json", code=1, DB_PASSWORD="s3cret-but-wrong")
    assert [(e["result"], e["ok"]) for e in failed.json] == [("published", False)] * 2
    assert "is published, but not synced" in failed.stderr
    assert syncs() == ["behind", "behind"]

    caught_up = run("crawl", "--all", "--json").json
    assert [ending["result"] for ending in caught_up] == ["unchanged"] * 2
    assert syncs() == ["current", "current"]
    for name in sites:
        text = held(name)
        for current in ("within two days", NEW_PHONE, "hello@firm.example", "8:00 to 18:00"):
            assert current in text
        assert f"{name} sells them from ten pounds" in text
        for outdated in ("within five days", "7946 0111", "info@mysite.example", "Tulips"):
            assert outdated not in text
    assert len(postgres.rows()) == sum(ending["sync"]["records"] for ending in caught_up)

    run("export", "Grocer", "--format", "faq-csv", "--to", "faqs.csv")
    assert "Grocer sells them from ten pounds." in (user.folder / "faqs.csv").read_text()

    run("rollback", "Florist")
    assert "within five days" in held("Florist") and "within two days" in held("Grocer")
    assert not any("s3cret" in result.output for result in outputs)
    written = (path for path in user.folder.rglob("*") if path.is_file())
    assert not any(b"s3cret" in path.read_bytes() for path in written)
