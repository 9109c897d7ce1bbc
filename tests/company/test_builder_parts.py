"""Forms, footers, shop cards and leftovers, as site builders and their plugins write them."""

import pytest

from tests.company import layouts
from tests.company.building import document, html
from tests.company.layouts import each, home, inner
from tests.company.widgets import nest, wix, zero

MESSAGE = "<input placeholder='Name'><textarea placeholder='Message'></textarea>"
FORMS = {
    "newsletter": ("<input placeholder='First name'><input type=email placeholder='Email'>", []),
    "newsletter by text": (
        "<input type=email placeholder=Email><input type=tel placeholder=Phone>",
        [],
    ),
    "call back": ("<input placeholder='Имя'><input placeholder='Телефон'>", ["Имя, Телефон"]),
    "labels round the fields": (
        "<label>Name (required)<span><input></span></label>"
        "<label>Topic<select><option>Roof</option></select></label>"
        "<label>Message<textarea>Hello</textarea></label>",
        ["Name, Topic, Message"],
    ),
    "campaign fields": (
        MESSAGE + "<div class='gfield_visibility_hidden'><p><input placeholder='utm'></p></div>",
        ["Name, Message"],
    ),
    "trap for robots": (
        MESSAGE + "<input placeholder='If you are human, leave this blank'>",
        ["Name, Message"],
    ),
    "application": (MESSAGE + each("<input placeholder='Field {n}'>", range(30)), []),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_contact_form(tmp_path, form):
    fields, expected = FORMS[form]
    assert document(tmp_path, home(f"<form>{fields}</form>")).values("contact_form") == expected


def footed(text, lang="en"):
    return home("", lang, footer=f"<footer>{text}</footer>")


def rows(*texts):
    return "".join(wix("p", text) for text in texts)


FAR = "<p>We have mended the roofs of this valley through many winters.</p>" * 30
LINES = {
    "a link to the map": (
        "address",
        footed("12 Mill Road, Kendal LA9 4AB (<a href='/m'>Map</a>)"),
        ["12 Mill Road, Kendal LA9 4AB"],
    ),
    "a suite on a street with no ending": (
        "address",
        footed(rows("410 N. Larkway Suite 35", "Dayton, OH 45402")),
        ["410 N. Larkway Suite 35, Dayton, OH 45402"],
    ),
    "a house number in words": (
        "address",
        footed("Two Alder Parkway, Suite 60, Dayton, OH 45402"),
        ["Two Alder Parkway, Suite 60, Dayton, OH 45402"],
    ),
    "a german address in text boxes": (
        "address",
        footed(rows("Larch GmbH", "Lärchenweg 4", "\u200b", "79098 Freiburg", "Anfahrt"), "de"),
        ["Lärchenweg 4, 79098 Freiburg"],
    ),
    "a russian address on a canvas": (
        "address",
        footed(zero("Адрес:", "г. Тверь, ул. Лесная, д. 4 (на карте)", "Почта"), "ru"),
        ["г. Тверь, ул. Лесная, д. 4"],
    ),
    "a footer that only a class marks": (
        "phone",
        home(nest("elementor-location-footer", "<p>+44 20 7946 0321</p>") + FAR),
        ["+44 20 7946 0321"],
    ),
    "whom else to contact": (
        "phone",
        home(f"{FAR}<p>Contact insurers directly:</p><p>Call +44 20 7946 0999.</p>{FAR}"),
        [],
    ),
    "days in spans": (
        "office_hours",
        footed("<span>Mon - Fri: 9:00 AM – 5:00 PM</span><span>Saturday: 9:00 AM – 1:00 PM</span>"),
        ["Mon - Fri: 9:00 AM – 5:00 PM; Saturday: 9:00 AM – 1:00 PM"],
    ),
    "a phone before the hours": (
        "office_hours",
        footed("1-800-555-0142 Mon-Fri 8am-5pm"),
        ["Mon-Fri 8am-5pm"],
    ),
    "times with dots": (
        "office_hours",
        footed("Mo-Fr 08.00-12.00 Uhr", "de"),
        ["Mo-Fr 08.00-12.00 Uhr"],
    ),
    "times of classes": (
        "office_hours",
        footed("<h4>Class times</h4><p>Mondays 9:00-10:30</p><p>Fridays 19:00-20:30</p>"),
        [],
    ),
    "a button to subscribe": (
        "social",
        footed("<a href='https://youtube.com/subscription_center?add_user=larch'>Watch</a>"),
        [],
    ),
    "gift certificates": (
        "note",
        home("<h2>Gift certificates</h2><p>A roof check makes a thoughtful present.</p>"),
        [],
    ),
    "sums in reviews": (
        "price",
        home("<h2>Roofer reviews</h2><p>Cost: £310</p><p>Good work.</p><p>Cost: £420</p>"),
        [],
    ),
    "a discount": (
        "price",
        inner("/prices", "Prices", "<p>Survey: £80</p><p>Discount: £10</p>"),
        ["£80"],
    ),
    "calls that are questions": (
        "faq",
        home(each("<details><summary>Thinking of {0}?</summary>{text}</details>", ["it", "us"])),
        [],
    ),
    "a step that starts in bold": (
        "step",
        home("<h2>How it works</h2><ol><li><b>Ring</b>, and we come.<li><b>Pay:</b> By card.</ol>"),
        ["Ring, and we come.", "By card."],
    ),
}


@pytest.mark.parametrize("case", LINES)
def test_what_a_page_states(tmp_path, case):
    kind, pages, expected = LINES[case]
    assert document(tmp_path, pages).values(kind) == expected


@pytest.mark.parametrize(
    "notice",
    ["All content copyright © Larch Works ® 2026", "Copyright Larch Works 2026", "Â© Larch Works"],
)
def test_the_name_in_a_copyright_line(tmp_path, notice):
    pages = {
        "/": html(
            "Roofs mended | Larch Works", "<p>Hello.</p>", footer=f"<footer>{notice}</footer>"
        )
    }
    assert document(tmp_path, pages).built.company == "Larch Works"


@pytest.mark.parametrize(
    ("names", "is_shown"),
    [
        ("elementor-hidden-desktop elementor-hidden-tablet elementor-hidden-mobile", False),
        ("elementor-hidden-desktop elementor-hidden-tablet elementor-hidden-phone", False),
        ("w-condition-invisible", False),
        ("elementor-hidden-desktop elementor-hidden-tablet", True),
    ],
)
def test_a_section_that_no_screen_shows(tmp_path, names, is_shown):
    pages = home(nest(names, f"<h2>Our team</h2>{layouts.TEAM_CARDS}"))
    assert document(tmp_path, pages).pairs("person") == (layouts.PEOPLE if is_shown else {})


@pytest.mark.parametrize(
    ("shown", "price"),
    [
        ("<span>£60</span> <span>£45</span>", None),
        ("<div>£60</div><div>£45 -25%</div>", None),
        ("<span class='price--compare'>£60</span> <span>£45</span>", "£45"),
        ("£45 – £60", "£45 – £60"),
        ("<p>MSRP:</p><p>£45 | Ships free</p><p>(2)</p>", "£45 | Ships free"),
    ],
)
def test_products_on_a_shops_home_page(tmp_path, shown, price):
    names = ["Slate Hook", "Ridge Tile", "Moss Brush", "Gutter Guard"]
    cards = each(f"<div><h3><a href='/p{{n}}'>{{0}}</a></h3><div>{shown}</div></div>", names)
    result = document(tmp_path, home(f"<h2>Featured</h2><div>{cards}</div>"))
    assert result.pairs("price") == (dict.fromkeys(names, price) if price else {})
    assert not any(fact["detail"] for fact in result.facts("price"))


def test_a_shops_cart_and_currency_picker_give_no_prices(tmp_path):
    cart = (
        "<cart-drawer><h2>Your cart is empty</h2><div class='totals'><h2>Estimated total</h2>"
        "<p>£0.00 GBP</p></div><button>Check out</button></cart-drawer>"
        "<ul><li><a href='#'>Austria EUR €</a></li><li><a href='#'>Canada CAD $</a></li></ul>"
        "<p>Free delivery from £50</p>"
    )
    pages = inner("/prices", "Prices", cart + "<h1>Prices</h1><p>Survey: £80</p>")
    assert document(tmp_path, pages).pairs("price") == {"Survey": "£80"}


def test_a_label_with_no_for_names_the_field_after_it(tmp_path):
    fields = "<label>Full name</label> <input placeholder='Jo Bloggs'>"
    fields += "<label>Message</label><textarea placeholder='e.g. a quote'></textarea>"
    built = document(tmp_path, home(f"<form>{fields}</form>"))
    assert built.values("contact_form") == ["Full name, Message"]
