"""A rollback does not bring back what the owner has removed since."""

from tests.sites import page, prose

LINKS = ["/", "/prices"]


def prices(price):
    body = f"<p>Our door code is tulip.</p><p>{prose('prices')}</p><p>A massage costs {price}.</p>"
    return page("Prices", body, LINKS)


def test_a_rollback_over_a_removal_is_refused_and_its_advice_works(serve, user):
    home = page("Spa", f"<p>{prose('spa')}</p><p>The door code is tulip.</p>", LINKS)
    site = serve({"/": home, "/prices": prices("£80")})
    user.crawl(site.url())
    site.routes["/prices"] = prices("£8")
    (user.kb / "corrections.toml").write_text('[[remove]]\ntext = "door code"')
    user.crawl(site.url())

    assert "1 --page '/*'" in user.run("rollback", user.kb, code=1).output
    assert "tulip" not in user.text()
    user.run("rollback", user.kb, "1", "--page", "/*")
    user.crawl(site.url())
    assert "£80" in user.text() and "tulip" not in user.text()

    (user.kb / "corrections.toml").unlink()
    user.run("rollback", user.kb, "1")
    assert "tulip" in user.text()
