"""A shop's notes and opening hours, from the pages to the chunks and through a refresh."""

from tests.sites import page, prose

PEANUTS = "This cake contains peanuts."
SOLD_OUT = "Out of stock"
WEEK = ["Weekdays", "9am–5pm", "Saturday", "10–2", "Sunday", "By arrangement"]
CAKES = [f"/cakes/{number}" for number in range(12)]


def shop(sold_out):
    footer = "".join(f"<div>{line}</div>" for line in WEEK)
    allergens = f"<h2>Allergens</h2><p>{prose('allergens', 260)}</p><p>{PEANUTS}</p>"
    pages = {"/": page("Bakery", links=[*CAKES, "/print/cakes/0"])}
    for path in CAKES:
        body = f"<p>{prose(path, 260)}</p>"
        body += allergens if path in CAKES[:4] else f"<p>{SOLD_OUT}</p>" * (path in sold_out)
        pages[path] = page(f"Cake {path[7:]}", body)
    pages["/print/cakes/0"] = pages[CAKES[0]].replace("<nav>", '<nav class="print">')
    return {
        path: html.replace("</body>", f"<footer>{footer}</footer></body>")
        for path, html in pages.items()
    }


def test_each_page_keeps_its_notes_and_a_copy_is_stored_once(serve, user):
    def sources(text):
        found = [chunk["source"] for chunk in user.chunks() if text in chunk["content"]]
        return sorted(source.removeprefix(site.origin) for source in found if "://" in source)

    site = serve(shop(sold_out=CAKES[4:7]))
    user.crawl(site.url())
    assert sources(PEANUTS) == CAKES[:4]
    assert sources(SOLD_OUT) == CAKES[4:7]
    assert sources("\n\n".join(WEEK)) == ["/"]
    copy = site.url("/print/cakes/0")
    copied = {chunk["source"] for chunk in user.chunks() if copy in chunk["also_in"]}
    assert copied == {site.url(CAKES[0])}

    site.routes = shop(sold_out=CAKES[5:10])
    user.crawl(site.url())
    assert sources(SOLD_OUT) == CAKES[5:10]
