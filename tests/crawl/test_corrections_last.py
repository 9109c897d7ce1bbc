"""A correction outlasts the site's own edits."""

from tests.sites import page, prose

LINKS = ["/", "/pricing", "/contact"]


def routes(price, phone):
    plans = (("Single", "$1,900"), ("Couple", price), ("Family", "$5,200"))
    cards = "".join(f"<div><h3>{name}</h3><p>{cost}</p></div>" for name, cost in plans)
    home = "<p>Our Couple treatment costs $3,400.</p><p>Call us on (212) 555-0142.</p>"
    return {
        "/": page("Spa", f"<p>{prose('spa')}</p>{home}", LINKS),
        "/pricing": page("Pricing", cards, LINKS),
        "/contact": page("Contact", f"<p>{prose('contact')}</p><p>Phone: {phone}</p>", LINKS),
    }


def test_a_value_that_the_site_changes_on_one_page_stays_corrected_on_the_others(serve, user):
    site = serve(routes("$3,400", "(212) 555-0142"))
    user.kb.mkdir(parents=True)
    corrections = user.kb / "corrections.toml"
    corrections.write_text('[facts]\nphone = "(212) 555-0199"\n[facts.pricing]\nCouple = "$3,700"')
    user.crawl(site.url())
    site.routes |= routes("$3,900", "(212) 555-0177")
    user.crawl(site.url())
    user.run("rebuild", user.kb)
    assert "costs $3,700" in user.text() and "Call us on (212) 555-0199" in user.text()
    assert "3,400" not in user.text() and "3,900" not in user.text()

    corrections.write_text('[facts.pricing]\nSingle = "$3,700"')
    user.run("rebuild", user.kb)
    assert "costs $3,400" in user.text() and "555-0142" in user.text()
