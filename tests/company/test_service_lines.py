"""Each line under Services and Pricing says something true of the thing that it names."""

import pytest

from tests.company.building import document, html

TEXT = "We come out and finish the job within a week, and take the rubbish away."


def page(title, body, head=""):
    menu = "<nav><a href='/prices'>Prices</a> <a href='/trees'>Trees</a></nav>"
    return html(title, f"<main>{body}</main>", header=menu, head=head)


def prices(tmp_path, body):
    pages = {"/": page("Larch", "<h1>Larch</h1>"), "/prices": page("Prices", body)}
    found = document(tmp_path, pages).facts("price")
    return [(fact["group"], fact["subject"], fact["value"]) for fact in found]


def test_the_cards_of_a_page_in_the_menu_are_services(tmp_path):
    names = {"/a": "Stump removal", "/b": "Crown inspection", "/c": "Hedge maintenance"}
    card = f"<div><h3><a href='{{}}'>{{}}</a></h3><p>{TEXT}</p></div>"
    cards = "".join(card.format(*pair) for pair in names.items())
    pages = {"/": page("Larch", "<h1>Larch</h1>"), "/trees": page("Trees", cards)}
    pages |= {path: page(name, f"<h1>{name}</h1><p>{name}</p>") for path, name in names.items()}
    assert document(tmp_path, pages).subjects("service") == list(names.values())


def test_a_line_break_in_a_heading_makes_no_second_service(tmp_path):
    names = ["Stump<br>Grinding", "Crown Lifting", "Hedge Laying"]
    cards = "".join(f"<div><h3>{name}</h3><p>{TEXT}</p></div>" for name in names)
    result = document(tmp_path, {"/": page("Larch", f"<h2>Our services</h2>{cards}")})
    assert result.subjects("service") == ["Stump Grinding", "Crown Lifting", "Hedge Laying"]


def test_a_tax_in_a_price_list_is_no_service(tmp_path):
    names = ["Single room", "Double room", "Tourist tax"]
    rows = "".join(f"<tr><td>{name}</td><td>€5{n}</td></tr>" for n, name in enumerate(names))
    pages = {"/": page("Larch", "<h1>Larch</h1>"), "/prices": page("Prices", f"<table>{rows}")}
    result = document(tmp_path, pages)
    assert (result.subjects("service"), result.subjects("price")) == (names[:2], names)


def test_a_dishs_number_heads_nothing(tmp_path):
    dishes = "<h1>D1</h1><p>Plum tart</p><p>£5</p><h1>D2</h1><p>Lemon ice</p><p>£4</p>"
    assert prices(tmp_path, f"<h2>Sweets</h2>{dishes}") == [
        ("Sweets", "Plum tart", "£5"),
        ("Sweets", "Lemon ice", "£4"),
    ]


def test_tabs_name_their_panels_and_not_the_first_panels_cards(tmp_path):
    card = "<div><h4>{}</h4><div>£{}</div></div>"
    lawns = card.format("Mowing", 20) + card.format("Edging", 10)
    trees = card.format("Felling", 90) + card.format("Pruning", 50)
    tabs = "<div><button>Lawns</button><button>Woods</button></div>"
    found = prices(tmp_path, f"{tabs}<div><div>{lawns}</div><div>{trees}</div></div>")
    assert [group for group, _, _ in found] == ["Lawns", "Lawns", "Woods", "Woods"]


@pytest.mark.parametrize("labels", [["Sauna", "Barre", "Yoga"], ["🔥", "🩰", "🧘"]])
def test_a_cards_label_is_its_name_where_its_heading_is_a_slogan(tmp_path, labels):
    headings = ["Heat therapy after a workout", "Ballet training for adults", "Calm for busy heads"]
    card = f"<div><span>{{}}</span><h3>{{}}</h3><p>{TEXT}</p></div>"
    cards = "".join(map(card.format, labels, headings))
    result = document(tmp_path, {"/": page("Larch", f"<h2>Our services</h2>{cards}")})
    assert result.subjects("service") == (labels if labels[0].isalpha() else headings)


def test_the_entries_after_services_in_a_menu_are_not_its_dropdown(tmp_path):
    places = "<li><a href='/n'>North Yard</a></li><li><a href='/s'>South Yard</a></li>"
    menu = "<nav><ul><li><a href='/services'>Services</a></li>"
    menu += f"<li><a href='/y'>Yards</a><ul>{places}</ul></li></ul></nav>"
    cards = "".join(f"<h3>{x}</h3><p>{TEXT}</p>" for x in ("Felling", "Pruning", "Planting"))
    bodies = {"/": "Larch", "/services": cards, "/y": "Two", "/n": "Kendal", "/s": "Lancaster"}
    pages = {path: html("Larch", f"<main>{x}</main>", header=menu) for path, x in bodies.items()}
    assert document(tmp_path, pages).subjects("service") == ["Felling", "Pruning", "Planting"]


def test_each_labelled_price_of_a_line_is_its_own(tmp_path):
    body = "<p>Head Gardener: £40 per hour Apprentice: £20 per hour</p><p>One-Off Visit: £18</p>"
    assert [found[1:] for found in prices(tmp_path, body)] == [
        ("Head Gardener", "£40 per hour"),
        ("Apprentice", "£20 per hour"),
        ("One-Off Visit", "£18"),
    ]


def test_a_price_that_only_the_faq_gives_is_under_pricing(tmp_path):
    answer = "Our fee is £250 for a first visit to the garden."
    faq = page("FAQ", f"<h1>FAQ</h1><h2>What are the costs?</h2><p>{answer}</p>")
    result = document(tmp_path, {"/": page("Larch", "<h1>Larch</h1>"), "/faq": faq})
    assert result.values("pricing_note") == [answer]


def test_a_question_with_a_sum_is_no_price(tmp_path):
    body = "<p>Mowing: £20</p><h3>Why does felling cost from £90?</h3>"
    assert prices(tmp_path, body) == [("", "Mowing", "£20")]
