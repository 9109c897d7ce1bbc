"""Price lists whose currency, separators or markup are out of the ordinary."""

import pytest

from tests.company.building import document, html


def priced(tmp_path, body, lang="en", title="Prices"):
    menu = f"<nav><a href='/prices'>{title}</a></nav>"
    pages = {
        "/": html("Larch", "<main><h1>Larch</h1></main>", header=menu, lang=lang),
        "/prices": html(title, f"<main><h1>{title}</h1>{body}</main>", header=menu, lang=lang),
    }
    return document(tmp_path, pages)


def listing(pairs):
    return "<ul>" + "".join(f"<li>{name}: {price}</li>" for name, price in pairs.items()) + "</ul>"


@pytest.mark.parametrize("form", ["{} dinars", "{} Ft", "RM {}", "{},00 R$"])
def test_a_local_currency_is_read(tmp_path, form):
    prices = {"Mowing": form.format(250), "Pruning": form.format(400), "Felling": form.format(900)}
    assert priced(tmp_path, listing(prices)).pairs("price") == prices


@pytest.mark.parametrize("unit", ["min", "kg", "per week", "trees"])
def test_another_word_beside_several_figures_is_no_currency(tmp_path, unit):
    amounts = {"Mowing": f"25 {unit}", "Pruning": f"40 {unit}", "Felling": f"90 {unit}"}
    assert priced(tmp_path, listing(amounts)).pairs("price") == {}


def test_each_size_keeps_its_own_price(tmp_path):
    size = "<span class='size'><span>{}</span><span class='sum'>{}</span></span>"
    sizes = {"Small bag": "$4.50", "Large bag": "$7.50", "Trailer load": "$60.00"}
    body = "<h2>Logs</h2><p>" + "".join(size.format(*pair) for pair in sizes.items()) + "</p>"
    assert priced(tmp_path, body).pairs("price") == sizes
