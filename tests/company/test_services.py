"""Services, the name and the overview are found by signs that need no word list."""

import pytest

from tests.company.building import document, html

# Finnish has no language file.
TREATMENTS = {"hieronta": "Klassinen hieronta", "urheilu": "Urheiluhieronta", "kivi": "Kuumakivet"}
FILLER = "Hoito kestää tunnin, ja sen jälkeen saat kirjalliset ohjeet kotiin seuraavalle viikolle."


def entries(pages):
    return "".join(f"<li><a href='/{path}'>{name}</a></li>" for path, name in pages.items())


def page(title, body, menu="", lang="en", head=""):
    return html(title, f"<main>{body}</main>", header=menu, lang=lang, head=head)


def test_a_dropdown_and_cards_that_agree_are_services_in_any_language(tmp_path):
    others = {"kuvat": "Kuvat", "yhteys": "Yhteystiedot"}
    menu = f"<nav><ul><li><a href='#'>Hoidot</a><ul>{entries(TREATMENTS)}</ul></li>"
    menu += f"{entries(others)}</ul></nav>"
    cards = "".join(
        f"<div><h3><a href='/{path}'>{name}</a></h3><p>{name}. {FILLER}</p></div>"
        for path, name in TREATMENTS.items()
    )
    pages = {"/": page("Lehtikuusi", f"<h1>Lehtikuusi</h1>{cards}", menu, "fi")}
    for path, name in TREATMENTS.items():
        pages[f"/{path}"] = page(name, f"<h1>{name}</h1><p>{name}: {FILLER}</p>", menu, "fi")
    for path, name in others.items():
        pages[f"/{path}"] = page(name, f"<h1>{name}</h1><p>Kesä 2020</p>", menu, "fi")
    stated = [
        x["subject"] for x in document(tmp_path, pages).facts("service") if not x["unconfirmed"]
    ]
    assert stated == list(TREATMENTS.values())


def test_the_parts_of_a_price_list_are_what_a_shop_offers(tmp_path):
    stock = {"Beef": ["Brisket", "Shin"], "Pork": ["Belly", "Loin"], "Lamb": ["Neck", "Rack"]}
    row = "<tr><td>{}</td><td>£9.50</td></tr>"
    tables = "".join(
        f"<h3>{part}</h3><table>{''.join(map(row.format, cuts))}</table>"
        for part, cuts in stock.items()
    )
    menu = "<nav><a href='/prices'>Price list</a></nav>"
    pages = {
        "/": page("Larch Butchers: beef, pork and lamb", "<h1>Larch Butchers</h1>", menu),
        "/prices": page("Price list", f"<h1>Price list</h1>{tables}", menu),
    }
    assert document(tmp_path, pages).subjects("service") == list(stock)


@pytest.mark.parametrize(
    "stray", ["If the roof is old", "Something went wrong", "Need a ladder?", "Book a visit"]
)
def test_a_condition_an_error_or_a_call_is_no_service(tmp_path, stray):
    names = ["Roof Repair", "Gutter Cleaning", "Loft Insulation", "Chimney Sweeping"]
    cards = "".join(
        f"<div><h3>{name}</h3><p>We come out and finish the job within a week.</p></div>"
        for name in (*names[:2], stray, *names[2:])
    )
    result = document(tmp_path, {"/": page("Larch", f"<h2>Our services</h2>{cards}")})
    assert result.subjects("service") == names


def test_a_themes_description_does_not_open_the_overview(tmp_path):
    leftover = "Zephyr is a responsive multipurpose template with gorgeous sliders and parallax."
    words = " ".join(
        a + b + "ing" for a in ("ba", "co", "du", "fe", "gi") for b in "bcdfghjklmnpqrstvwxyz"
    )
    body = f"<p>Larch Works is a family firm that mends roofs in Kendal.</p><ul><li>{words}</ul>"
    head = f"<meta name='description' content='{leftover}'>"
    result = document(tmp_path, {"/": page("Larch Works", body, head=head)})
    assert result.values("overview") == ["Larch Works is a family firm that mends roofs in Kendal."]


def test_a_name_is_what_titles_without_separators_end_in(tmp_path):
    titles = {"/": "駅前の歯医者。", "/a": "料金なら", "/b": "虫歯の治療は", "/c": "地図と"}
    pages = {
        path: page(f"{start}カラマツデンタル", f"<p>{start}、こちらをご覧ください。</p>", lang="ja")
        for path, start in titles.items()
    }
    assert document(tmp_path, pages).built.company == "カラマツデンタル"


def test_a_slug_in_the_markup_is_spelled_as_the_text_does(tmp_path):
    head = "<meta property='og:site_name' content='larchworks-site'>"
    body = "<p>Welcome to Larch Works, where roofs have been mended since the war.</p>"
    assert document(tmp_path, {"/": page("Home", body, head=head)}).built.company == "Larch Works"


@pytest.mark.parametrize(
    ("lang", "label", "stated"),
    [("en", "Prices", ["Single room", "Double room"]), ("fi", "Hinnat", [])],
)
def test_a_price_lists_rows_stand_in_for_services_and_unknown_words_do_not(
    tmp_path, lang, label, stated
):
    menu = f"<nav><a href='/a'>{label}</a></nav>"
    rows = "<tr><td>Single room</td><td>€50</td></tr><tr><td>Double room</td><td>€70</td></tr>"
    body = f"<table>{rows}</table>" if stated else f"<p>{FILLER}</p>"
    pages = {"/": page("Larch", "<h1>Larch</h1>", menu, lang), "/a": page(label, body, menu, lang)}
    assert document(tmp_path, pages).subjects("service") == stated


def test_an_accordions_panels_are_the_services_and_not_their_lists(tmp_path):
    names = ["Hypnosis", "Coaching"]
    panels = "".join(
        f"<details><summary>{name}</summary><ul>"
        + "".join(f"<li>Trouble {name[:2]}{letter}</li>" for letter in "abcdefghijklmnopq")
        + "</ul></details>"
        for name in names
    )
    result = document(tmp_path, {"/": page("Larch", f"<h2>Services</h2>{panels}")})
    assert result.subjects("service") == names


def services_of(tmp_path, pages):
    return list(document(tmp_path, pages).pairs("service"))


def test_a_footers_column_of_services_needs_no_links(tmp_path):
    names = ["Boiler repair", "Drain cleaning", "Bathroom fitting"]
    listed = "".join(f"<li>{name}</li>" for name in names)
    footer = f"<footer><div><h4>Services</h4><ul>{listed}</ul></div></footer>"
    home = html("Orrin Plumbing", "<main><h1>Orrin Plumbing</h1></main>", footer=footer)
    assert services_of(tmp_path, {"/": home}) == names


def test_the_tabs_of_a_services_page_are_services(tmp_path):
    names = ["Preventive dentistry", "Restorative dentistry", "Oral surgery"]
    tabs = entries({f"services#tab{n}": name for n, name in enumerate(names)})
    panels = "".join(
        f"<div id='tab{n}'><p>We offer {name.lower()} to patients of every age.</p></div>"
        for n, name in enumerate(names)
    )
    pages = {
        "/": page("Wendle Dental", "<h1>Wendle Dental</h1><a href='/services'>Services</a>"),
        "/services": page("Services", f"<h1>Services</h1><nav><ul>{tabs}</ul></nav>{panels}"),
    }
    assert services_of(tmp_path, pages) == names


def test_the_dropdown_of_a_service_lists_its_kinds(tmp_path):
    main = {"roofing": "Roofing", "gutters": "Gutter cleaning", "siding": "Siding installation"}
    kinds = {"slate": "Slate roofs", "flat": "Flat roofs"}
    menu = f"<nav><ul><li><a href='/roofing'>Roofing</a><ul>{entries(kinds)}</ul></li>"
    menu += f"{entries({'contact': 'Contact'})}</ul></nav>"
    cards = "".join(
        f"<div><h3><a href='/{path}'>{name}</a></h3><p>We offer {name} to every home.</p></div>"
        for path, name in main.items()
    )
    pages = {"/": page("Tarn & Sons", f"<h2>Our services</h2>{cards}", menu)}
    for path, name in (main | kinds).items():
        pages[f"/{path}"] = page(name, f"<h1>{name}</h1><p>Ask us about {name} today.</p>", menu)
    assert services_of(tmp_path, pages) == [*main.values(), *kinds.values()]


def test_a_service_takes_the_fuller_name_that_the_menu_gives_it(tmp_path):
    names = {"crowns": "Crowns", "bridges": "Bridges", "implants": "Implants"}
    fuller = {path: f"Dental {name}" for path, name in names.items()}
    menu = f"<nav><ul><li><a href='#'>Services</a><ul>{entries(fuller)}</ul></li></ul></nav>"
    cards = "".join(
        f"<div><h3><a href='/{path}'>{name}</a></h3><p>We fit {name} in two visits.</p></div>"
        for path, name in names.items()
    )
    pages = {"/": page("Wendle Dental", f"<h2>Our services</h2>{cards}", menu)}
    for path, name in names.items():
        pages[f"/{path}"] = page(name, f"<h1>{name}</h1><p>Ours last for many years.</p>", menu)
    assert services_of(tmp_path, pages) == list(fuller.values())


def test_a_name_that_a_line_break_parts_is_whole(tmp_path):
    names = ["Podcasts and<br>audio drama", "Film sound", "Voice recording"]
    cards = "".join(f"<div><h3>{x}</h3><p>We record, edit and mix it.</p></div>" for x in names)
    found = services_of(tmp_path, {"/": page("Oriel Sound", f"<h2>Our services</h2>{cards}")})
    assert found == ["Podcasts and audio drama", "Film sound", "Voice recording"]


def test_a_menus_name_stands_when_the_description_has_its_words_apart(tmp_path):
    names = {"music": "Music Lessons", "dance": "Dance Lessons"}
    menu = f"<nav><ul><li><a href='#'>Services</a><ul>{entries(names)}</ul></li></ul></nav>"
    pages = {"/": page("Oriel School", "<p>Oriel School opened in the old mill in 1990.</p>", menu)}
    for path in names:
        text = f"<p>Oriel School gives lessons in {path} to children of every age.</p>"
        pages[f"/{path}"] = page("Oriel School", text, menu)
    assert services_of(tmp_path, pages) == list(names.values())


def test_the_footer_of_a_services_card_is_the_cards(tmp_path):
    cards = "".join(
        f"<div><h3>{name}</h3><p>We do it in one visit.</p>"
        f"<div class='service-footer'>{price}</div></div>"
        for name, price in [("Whitening", "£190"), ("Fillings", "£85"), ("Crowns", "£420")]
    )
    built = document(tmp_path, {"/": html("Wendle Dental", f"<h2>Our services</h2>{cards}")})
    assert built.pairs("price") == {"Whitening": "£190", "Fillings": "£85", "Crowns": "£420"}


def test_a_remark_with_the_price_is_no_part_of_the_name(tmp_path):
    rows = "<li>Shiatsu (with a guest therapist, £40)</li><li>Reiki (£35)</li><li>Reflexology</li>"
    pages = {"/": page("Oriel Spa", f"<h2>Our services</h2><ul>{rows}</ul>")}
    assert services_of(tmp_path, pages) == ["Shiatsu", "Reiki", "Reflexology"]


def test_a_service_that_only_a_bare_home_pages_menu_lists_is_cited_on_its_own_page(tmp_path):
    names = {"music": "Music Lessons", "dance": "Dance Lessons"}
    menu = f"<nav><ul><li><a href='#'>Services</a><ul>{entries(names)}</ul></li></ul></nav>"
    pages = {"/": page("Oriel School", "<h1>Oriel School</h1>", menu)}
    for path, name in names.items():
        head = f"<meta name='description' content='Oriel School teaches {path} to all children.'>"
        body = f"<h2>Book {name} now</h2><ul><li>Mondays</li><li>Fridays in {path} term</li></ul>"
        pages[f"/{path}"] = page("Oriel School", body, menu, head=head)
    assert services_of(tmp_path, pages) == list(names.values())


@pytest.mark.parametrize(
    ("title", "name"), [("Tarn Funeral Home", "Tarn Funeral Home"), ("Tarn Oak Home", "Tarn Oak")]
)
def test_home_stays_in_a_name_that_the_text_uses(tmp_path, title, name):
    text = f"<p>{name} has served the families of the valley for three generations.</p>"
    assert document(tmp_path, {"/": page(title, text)}).built.company == name


def test_a_subtitle_in_the_line_of_a_name_is_no_part_of_it(tmp_path):
    names = {"Rewiring": "Old and new homes", "Lighting": "Indoors or out", "Alarms": "Any size"}
    cards = "".join(f"<li><b>{name}</b> <span>{rest}</span></li>" for name, rest in names.items())
    pages = {"/": page("Oriel Electrical", f"<h2>Our services</h2><ul>{cards}</ul>")}
    assert services_of(tmp_path, pages) == list(names)


def test_two_entries_of_a_menu_that_share_a_page_are_two_services(tmp_path):
    links = [("teeth", "Whitening"), ("braces", "Braces"), ("teeth", "Veneers")]
    items = "".join(entries({path: name}) for path, name in links)
    menu = f"<nav><ul><li><a href='#'>Services</a><ul>{items}</ul></li></ul></nav>"
    pages = {"/": page("Wendle Dental", "<p>Wendle Dental opened in the mill in 1990.</p>", menu)}
    for path, name in dict(links).items():
        pages[f"/{path}"] = page(name, f"<p>We offer {name} to patients of every age.</p>", menu)
    assert services_of(tmp_path, pages) == [name for _, name in links]


@pytest.mark.parametrize("name", ["Workshops", "Events", "Make-up"])
def test_a_name_that_could_be_a_topic_or_a_slogan_is_a_service_among_services(tmp_path, name):
    names = ["Portrait photography", name, "Wedding photography", "Photo printing"]
    cards = "".join(f"<div><h3>{x}</h3><p>We provide this in our studio.</p></div>" for x in names)
    assert services_of(tmp_path, {"/": page("Oriel", f"<h2>Our services</h2>{cards}")}) == names
