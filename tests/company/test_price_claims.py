"""A name is paired with a sum only where the page pairs them. Other prices are quoted."""

import json

import pytest

from tests.company.building import document
from tests.company.correcting import HOME, main, publish


def read(tmp_path, body, path="/prices", title="Prices"):
    return document(tmp_path, {"/": HOME, path: main(title, body)})


def stated(result):
    return [(x["group"], x["subject"], x["value"]) for x in result.facts("price")]


def dropped(result):
    return {x["value"]: x["reason"] for x in json.loads(result.built.facts_json)["dropped"]}


def table(*rows, caption=""):
    cells = ("".join(f"<td>{x}</td>" for x in row) for row in rows)
    caption = caption and f"<caption>{caption}</caption>"
    return f"<table>{caption}{''.join(f'<tr>{x}</tr>' for x in cells)}</table>"


def test_a_line_with_a_deposit_and_a_balance_is_quoted_whole(tmp_path):
    line = "Full overhaul £140 – Pay £50 Deposit today. £90 due when you collect the bicycle."
    result = read(tmp_path, f"<h2>Workshop</h2><p>{line}</p>")
    assert not stated(result)
    assert line in result.section("Pricing")


def test_a_card_with_several_sums_is_quoted_once_and_whole(tmp_path):
    lines = ["Wheel truing", "£30", "Club members £25", "Both wheels £50"]
    card = f"<div><h3>{lines[0]}</h3>{''.join(f'<p>{x}</p>' for x in lines[1:])}</div>"
    result = read(tmp_path, card + "<div><h3>Chain swap</h3><p>£12</p></div>")
    assert stated(result) == [("", "Chain swap", "£12")]
    assert result.values("price_list") == ["\n".join(lines)]


CLAIMS = {
    "a telephone number is no list's title": (
        "<h2>At your home</h2><h3>To arrange it ring 01632 960 123</h3><p>Tune-up £60</p>",
        [("At your home", "Tune-up", "£60")],
    ),
    "captions tell tables apart": (
        table(["Tandem", "£40"], caption="Summer") + table(["Tandem", "£30"], caption="Winter"),
        [("Summer", "Tandem", "£40"), ("Winter", "Tandem", "£30")],
    ),
    "a remark heads no rows": (
        table(["Tyre swap", "£8"], ["(free with a new tyre)"], ["Brake check", "£9"]),
        [("", "Tyre swap", "£8"), ("", "Brake check", "£9")],
    ),
    "a header gives the unit": (
        "<table><tr><th>Bicycle<th>Price per day<tr><td>Tandem<td>£40</table>",
        [("", "Tandem", "£40 (Price per day)")],
    ),
    "a label gives the condition": (
        "<p><b>Before noon</b></p><p>Tandem £20</p><p><b>All day</b></p><p>Tandem £35</p>",
        [("Before noon", "Tandem", "£20"), ("All day", "Tandem", "£35")],
    ),
    "the last feature is not the name": (
        "".join(
            f"<h3>{name}</h3><p>We do all this.</p><ul><li>Gears<li>Brakes<li>Wheels<li>Lights</ul>"
            f"<p>(Two hours.)</p><p>Price: {price}</p>"
            for name, price in (("Spring check", "£70"), ("Winter check", "£80"))
        ),
        [("", "Spring check", "Price: £70"), ("", "Winter check", "Price: £80")],
    ),
    "a heading that every card has is not the name": (
        "".join(
            f"<div><h2>{name}</h2><h4>What you get</h4><p>A check</p><p>{price}</p></div>"
            for name, price in (("Commuter", "£70"), ("Racer", "£80"))
        ),
        [("", "Commuter", "£70"), ("", "Racer", "£80")],
    ),
    "a button is no part of the price": (
        "<div><h3>Repair class</h3><p>£25 <a href='/book'>Reserve a place</a></p></div>",
        [("", "Repair class", "£25")],
    ),
}


@pytest.mark.parametrize(("body", "expected"), CLAIMS.values(), ids=CLAIMS)
def test_what_is_stated(tmp_path, body, expected):
    assert stated(read(tmp_path, body)) == expected


def test_a_table_that_answers_another_question_is_left_out_with_a_reason(tmp_path):
    rows = table(["Scheme", "Single", "Couple"], ["Mobility aid", "£310/month", "£450/month"])
    body = f"<h2>What support can I receive from the state?</h2>{rows}"
    result = read(tmp_path, body, "/services", "Services")
    assert "£310" not in result.section("Pricing")
    assert "no price" in dropped(result)["£310/month"]


PLAN = (
    "<div><h3>{}</h3><p>{} per month</p><ul><li>Two checks a year</li><li>Free punctures</li>"
    "<li>A spare inner tube, usually sold at £6, with each check</li></ul>"
    "<a class='button' href='/join'>Join</a></div>"
)


@pytest.mark.parametrize(
    ("price", "line"),
    [
        ("£15", "£15 per month — Two checks a year; Free punctures"),
        ("£15 a month with one check and no parts", "£15 a month with one check and no parts"),
    ],
)
def test_a_corrected_price_keeps_what_it_includes(tmp_path, price, line):
    site = {"/prices": main("Prices", PLAN.format("Commuter", "£12") + PLAN.format("Racer", "£20"))}
    result = publish(tmp_path, site, f'[facts.pricing]\nCommuter = "{price}"')
    assert f"- **Commuter:** {line} (supplied by the owner)" in result.document.section("Pricing")


def test_an_owner_may_name_a_price_by_one_title_of_its_list(tmp_path):
    part = "<h2>{}</h2><p><b>Until six</b></p><p>Tandem £{}</p>"
    site = {"/prices": main("Prices", part.format("Weekdays", 20) + part.format("Sundays", 30))}
    result = publish(tmp_path, site, '[facts.pricing]\n"Sundays Tandem" = "£33"')
    assert stated(result.document) == [
        ("Weekdays — Until six", "Tandem", "£20"),
        ("Sundays — Until six", "Tandem", "£33"),
    ]


def test_a_second_price_in_a_card_is_quoted_with_the_card(tmp_path):
    card = "<div><h4>{}</h4><div>£{}</div><div><div>Members</div><div>£{}</div></div></div>"
    result = read(tmp_path, card.format("Solo", 40, 30) + card.format("Pair", 60, 50))
    assert not stated(result)
    assert "\n".join(result.values("price_list")).split() == (
        ["Solo", "£40", "Members", "£30", "Pair", "£60", "Members", "£50"]
    )
