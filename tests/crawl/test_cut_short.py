"""A page whose script died half way, after the server had sent status 200."""

from tests.sites import page, prose


def test_a_page_that_stops_half_way_keeps_its_last_copy(serve, user):
    links = ["/", "/prices"]
    whole = page("Prices", f"<p>{prose('prices')}</p><p>A massage costs £80.</p>", links)
    site = serve({"/": page("Spa", links=links), "/prices": whole})
    user.crawl(site.url())
    site.routes["/prices"] = whole[: whole.index("<p>A massage")]
    assert "cut short" in user.crawl(site.url()).stdout
    assert "£80" in user.text()

    site.routes["/prices"] = whole.replace("£80", "£90")
    site.routes |= {path: site.routes[path].replace("</html>", "") for path in links}
    user.crawl(site.url())
    assert "£90" in user.text()
