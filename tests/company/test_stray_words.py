"""Words that stand near a service, a price or a step, and are no part of it."""

import pytest

from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import numbers
from tests.company.building import document, html

TEXT = "We come out and finish the job within a week, and take the rubbish away."
NAMES = {"/stumps": "Stump removal", "/crowns": "Crown lifting", "/hedges": "Hedge laying"}


def page(title, body):
    menu = "<nav><a href='/prices'>Prices</a> <a href='/area'>Elmstead</a></nav>"
    return html(f"{title} | Larch Works", f"<main>{body}</main>", header=menu)


def home(tmp_path, body, **others):
    pages = {f"/{path}": text for path, text in others.items()}
    return document(tmp_path, {"/": page("Home", f"<h1>Larch Works</h1>{body}"), **pages})


def cards(first):
    others = "".join(f"<div><h3>{x}</h3><p>{TEXT}</p></div>" for x in [*NAMES.values()][1:])
    return f"<h2>Our services</h2><div><h3>Stump removal</h3>{first}</div>{others}"


def with_pages(tmp_path, body):
    links = "".join(f"<li><a href='{path}'>{name}</a></li>" for path, name in NAMES.items())
    pages = {
        path[1:]: page(name, f"<h1>{name}</h1>" + (body if path == "/stumps" else f"<p>{TEXT}</p>"))
        for path, name in NAMES.items()
    }
    return home(tmp_path, f"<h2>Our services</h2><ul>{links}</ul>", **pages)


def prices(tmp_path, body):
    found = home(tmp_path, "", prices=page("Prices", f"<h1>Prices</h1>{body}")).facts("price")
    return [(x["subject"], x["value"], x.get("detail", "")) for x in found]


def test_a_sentence_that_only_opens_with_the_name_is_quoted(tmp_path):
    hook = "Stump removal can be harder after a long frost than in any other season of the year."
    more = "".join(f"<p>Roots of kind {n} reach far below the lawn and the path.</p>" for n in "AB")
    services = with_pages(tmp_path, f"<h2>In winter</h2><p>{hook}</p>{more}").section("Services")
    assert f"> {hook}" in services
    assert "What it is" not in services


def test_the_first_of_a_cards_two_paragraphs_is_quoted(tmp_path):
    lead = "The time that it takes depends on several things."
    factors = "<ul><li>Width of the trunk</li><li>Depth of the roots</li></ul>"
    body = f"<p>{lead}</p>{factors}<p>A quotation is always given before the work starts.</p>"
    services = home(tmp_path, cards(body)).section("Services")
    assert f"> {lead}" in services
    assert "What's included" not in services


def test_a_list_that_is_cut_short_links_to_its_page(tmp_path):
    item = "<li>Class {}: " + "a stump of this width is ground down and carted off, " * 3 + "</li>"
    body = "<ul>" + "".join(map(item.format, "ABCDEFGHIJ")) + "</ul>"
    services = home(tmp_path, cards(body)).section("Services")
    assert "Class J" not in services
    assert "See <https://firm.example/>" in services


def test_the_sites_name_is_no_part_of_a_services(tmp_path):
    links = "".join(f"<li><a href='/{x}'>{x}</a></li>" for x in ("Pruning", "Felling"))
    pages = {
        x: page(x, f"<h1>Larch Works - {x}</h1><p>{TEXT}</p>").replace(
            f"{x} | Larch Works", f"Larch Works - {x}"
        )
        for x in ("Pruning", "Felling")
    }
    result = home(tmp_path, f"<h2>Our services</h2><ul>{links}</ul>", **pages)
    assert result.subjects("service") == ["Pruning", "Felling"]


def test_a_subheading_that_repeats_its_pages_name_is_no_second_service(tmp_path):
    names = ("Stump removal and repair service", "Garden stump removal")
    body = "".join(f"<div><h3>{x}</h3><p>{TEXT}</p></div>" for x in names)
    pages = {x[1:]: page(y, f"<h1>{y}</h1><p>{TEXT}</p>") for x, y in NAMES.items()}
    pages["stumps"] = page("Stump removal", f"<h1>Stump removal</h1>{body}")
    card = f"<div><h3><a href='{{}}'>{{}}</a></h3><p>{TEXT}</p></div>"
    links = "".join(card.format(*pair) for pair in NAMES.items())
    assert home(tmp_path, links, **pages).subjects("service") == [*NAMES.values()]


def test_a_second_link_to_a_services_page_is_no_second_service(tmp_path):
    links = "".join(f"<li><a href='{path}'>{name}</a></li>" for path, name in NAMES.items())
    pages = {x[1:]: page(y, f"<h1>{y}</h1><p>{TEXT}</p>") for x, y in NAMES.items()}
    # The longer name is first met with no link, so its page does not merge the two.
    more = "<li>Stump removal for gardens</li><li>Crown lifting</li>"
    again = links.replace("removal<", "removal for gardens<")
    body = "".join(f"<h2>Our services</h2><ul>{x}</ul>" for x in (more, links, again))
    body += f"<p>{TEXT}</p>"
    assert len(home(tmp_path, body, **pages).subjects("service")) == len(NAMES)


def test_a_meta_description_of_keywords_is_not_what_a_service_is(tmp_path):
    meta = "<meta name='description' content='Stump removal Elmstead Larch Works.'></head>"
    pages = {x[1:]: page(y, f"<h1>{y}</h1><p>{y} in town</p>") for x, y in NAMES.items()}
    pages["stumps"] = pages["stumps"].replace("</head>", meta)
    links = "".join(f"<li><a href='{path}'>{name}</a></li>" for path, name in NAMES.items())
    result = home(tmp_path, f"<h2>Our services</h2><ul>{links}</ul><p>{TEXT}</p>", **pages)
    assert "Elmstead" not in result.pairs("service")["Stump removal"]


def test_a_row_of_links_is_no_service(tmp_path):
    row = "<div><h3><a href='/a'>Pruning</a> <a href='/b'>Felling</a></h3></div>"
    assert home(tmp_path, cards(f"<p>{TEXT}</p>") + row).subjects("service") == [*NAMES.values()]


@pytest.mark.parametrize(
    ("line", "name", "price"),
    [
        ("Log rack CAD $17.50", "Log rack", "CAD $17.50"),
        ("Log rack, $17.50", "Log rack", "$17.50"),
        ("Stacking (optional) + $5", "Stacking (optional)", "+ $5"),
        ("Garden Pro+ $50", "Garden Pro+", "$50"),
        ("Extra twine........$.25", "Extra twine", "$.25"),
    ],
)
def test_a_name_ends_where_its_price_starts(tmp_path, line, name, price):
    assert prices(tmp_path, f"<p>{line}</p>") == [(name, price, "")]


def test_cents_alone_are_less_than_a_dollar():
    assert [numbers(x[0]) for x in price_sums("Twine is $.25")] == [{"0.25"}]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Plum tart <sup>a,g,14</sup>", "Plum tart"),
        ("Plum tart<sup>c</sup>", "Plum tart"),
        ("Turf, 10 m<sup>2</sup>", "Turf, 10 m2"),
        ("Plum tart <sup>new</sup>", "Plum tart new"),
    ],
)
def test_raised_marks_are_no_part_of_a_name(tmp_path, written, name):
    card = "<div><h3>{}</h3><p>£{}</p></div>"
    assert prices(tmp_path, card.format(written, 5) + card.format("Lemon ice", 4))[0][0] == name


def test_a_button_in_a_row_is_no_condition(tmp_path):
    row = "<tr><td>{}</td><td>£{}</td><td><a href='/order'>Book →</a></td></tr>"
    head = "<tr><th>Job</th><th>Price</th><th>Book</th></tr>"
    table = f"<table>{head}{row.format('Mowing', 20)}{row.format('Edging', 10)}</table>"
    assert prices(tmp_path, table) == [("Mowing", "£20", ""), ("Edging", "£10", "")]


def test_a_menus_first_row_is_no_header_of_the_others(tmp_path):
    dishes = {"Fondue<br>with bread and pickles": "31 per person", "Trout": "18 / 27"}
    dishes |= {"Stew": 14, "Pie": 19, "Soup": 8, "Salad": 11, "Tart": 7}
    rows = "".join(f"<tr><td>{x}</td><td>{y}</td></tr>" for x, y in dishes.items())
    assert prices(tmp_path, f"<table>{rows}</table>")[:3] == [
        ("Fondue", "31 per person", "with bread and pickles"),
        ("Trout", "18 / 27", ""),
        ("Stew", "14", ""),
    ]


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Tree work in town", ("Town average", "County average", "Felling")),
        ("Average costs", ("Pruning", "Edging", "Felling")),
    ],
)
def test_a_markets_averages_are_no_prices(tmp_path, title, names):
    rows = "".join(f"<li>{name}: ${n}00</li>" for n, name in enumerate(names, 4))
    area = page("Elmstead", f"<h1>Elmstead</h1><h2>{title}</h2><ul>{rows}</ul>")
    assert home(tmp_path, "", area=area).facts("price") == []


def test_a_booking_form_is_not_quoted_as_prices(tmp_path):
    form = page("Book online", "<h1>Book online</h1><p>Pick a day that suits you and write.</p>")
    result = home(tmp_path, "<a href='/book-online'>Book online</a>", **{"book-online": form})
    assert result.section("Pricing") == "_None was found on the pages that were read._"


def test_a_boast_about_industry_leaders_lists_no_industry(tmp_path):
    industries = ["Farms", "Schools", "Hotels"]
    body = "".join(f"<h3>{x}</h3><p>{TEXT}</p>" for x in industries)
    boast = cards(f"<p>{TEXT}</p>").replace("Our services", "Trusted by industry leaders")
    result = home(tmp_path, f"{boast}<h2>Our industries</h2>{body}")
    assert result.subjects("industry_served") == industries


def test_a_footnote_is_no_step_and_a_steps_name_no_review(tmp_path):
    names = ("Call us", "Walk the garden", "Review the plan", "※Extras")
    steps = "".join(f"<div><h3>{x}</h3><p>{TEXT}</p></div>" for x in names)
    result = home(tmp_path, f"<h2>How it works</h2>{steps}")
    assert result.subjects("step") == [*names[:3]]
    assert "Review" not in result.section("Clients")


def test_a_customers_words_in_single_quotes_are_no_overview(tmp_path):
    praise = "‘Very kind people, who work fast and neatly. I will never go to anyone else again.’"
    assert "kind people" not in home(tmp_path, f"<p>{praise}</p>").section("Company Overview")
