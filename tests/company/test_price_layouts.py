"""Prices in a local currency's sign, with cents set apart, or in preformatted text."""

from tests.company.building import document, html


def pricing(folder, title, body):
    path = f"/{title.lower()}"
    home = html("Kestrel Lodge", f'<nav><a href="{path}">{title}</a></nav><h1>Kestrel Lodge</h1>')
    page = html(title, f"<main><h1>{title}</h1>{body}</main>")
    return document(folder, {"/": home, path: page}).section("Pricing & Engagement Models")


def test_a_tariff_in_a_local_sign(tmp_path):
    body = "<ul><li>Garden room - KSh 7,400</li><li>Loft suite - KSh 9,100</li></ul>"
    assert "**Garden room:** KSh 7,400" in pricing(tmp_path, "Tariff", body)


def test_cents_in_a_block_of_their_own(tmp_path):
    card = (
        "<div><h3>{}</h3><div><span>R$ <strong>{}</strong> <p>,50<br>/night</p></span></div></div>"
    )
    body = card.format("Garden room", 47) + card.format("Loft suite", 82)
    assert "**Loft suite:** R$ 82,50" in pricing(tmp_path, "Prices", body)


def test_preformatted_prices_are_quoted_with_their_names(tmp_path):
    rates = (
        "<pre>One night: ${}\nOne week, paid ahead: ${}\nEach further guest, per night: $15</pre>"
    )
    body = f"<p>Garden room</p>{rates.format(70, 420)}<p>Loft suite</p>{rates.format(95, 570)}"
    body += "<h2>Extras</h2><p>A late departure costs $25 on any day of the week.</p>"
    text = pricing(tmp_path, "Prices", f'{body}<pre>book(room="loft", limit="$333")</pre>')
    assert text.index("Garden room") < text.index("$420") < text.index("Loft") < text.index("$570")
    assert "$333" not in text
