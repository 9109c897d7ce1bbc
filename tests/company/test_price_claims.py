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
    "a phrase below a price ends it": (
        "<div><h3>Dynamo</h3><p>Lights all night</p><p>£60</p><p>on any hire</p></div>",
        [("", "Dynamo", "£60 on any hire")],
    ),
    "a sentence in bold is no entry": ("<p><b>空気入れは￥500頂戴します。</b></p>", []),
    "a cart may be for hire": ("<p>Trailer cart £9</p>", [("", "Trailer cart", "£9")]),
    "a comparison in prose has no offers": (
        table(["Fees", f"Our checks cost £20{' and no more' * 5}.", "Their checks cost £35 each."]),
        [],
    ),
    "a description that is set as a heading heads nothing": (
        "<h2>Wraps</h2>"
        + "".join(f"<p>{x} wrap ... £5</p><h3>With {x} sauce</h3>" for x in ("Egg", "Bean", "Ham")),
        [("Wraps", f"{x} wrap", "£5") for x in ("Egg", "Bean", "Ham")],
    ),
    "a letter is a currency on a list that has no other": (
        "<p>Tandem R 400</p><p>Trailer R150</p><p>Helmet R35 per day</p>",
        [("", "Tandem", "R 400"), ("", "Trailer", "R150"), ("", "Helmet", "R35 per day")],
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
    assert "\n".join(result.values("price_list")).splitlines() == (
        ["Solo", "£40", "Members · £30", "Pair", "£60", "Members · £50"]
    )


MENU = "".join(f"<p>{x} tart 4.{n}0</p>" for n, x in enumerate(("Plum", "Fig", "Pear", "Lime")))
QUOTED = {
    "the end of a sentence": ["Book three repair classes", "at a gentle price: £60"],
    "an aside for a name": ["Leek pie (half) ... £4", "(whole) ... £7"],
    "three sums with no labels": ["Weekly class", "£50 £45 £40"],
    "sizes of one dish": ["Leek soup", "Cup £4; Bowl £6"],
    "a list that is mostly unclear": ["Road", "Tyre £20", "Trail", "Tyre £35", "Valve £3"],
    "a worked example": ["For example:", "Frame £400", "Less savings £50", "Wheels £200"],
}


@pytest.mark.parametrize("lines", QUOTED.values(), ids=QUOTED)
def test_what_is_quoted_whole(tmp_path, lines):
    result = read(tmp_path, "<h2>Workshop</h2>" + "".join(f"<p>{x}</p>" for x in lines))
    assert not stated(result)
    assert "\n".join(lines) in result.values("price_list")[0]


@pytest.mark.parametrize("space", ["", " "])
def test_a_sum_that_touches_the_name_is_not_a_part_of_it(tmp_path, space):
    result = read(tmp_path, f"<h2>Workshop</h2><p>Helmet{space}$25 $22 $20</p>")
    assert stated(result) == [("Workshop", "Helmet", "$25 $22 $20")]


def test_a_dish_and_its_extra_on_one_line_of_a_menu_with_no_currency(tmp_path):
    line = "Leaves with olives, tomatoes and feta in a lime dressing 8.50 Add chicken for 3.50"
    result = read(tmp_path, f"<h2>Tarts</h2>{MENU}<h2>Salads</h2><p>Garden</p><p>{line}</p>")
    assert [name for _, name, _ in stated(result) if "tart" not in name] == []
    assert f"> Garden\n> {line}" in result.section("Pricing")


def test_a_quoted_table_keeps_its_rows(tmp_path):
    rows = [["Days", "Child", "Adult"], ["Full", "£10", "£20"], ["Half", "£6", "£12"]]
    layout = f"<table><tr><td><p>For example:</p>{table(*rows)}</td></tr></table>"
    assert "> Full · £10 · £20\n> Half · £6 · £12" in read(tmp_path, layout).section("Pricing")


def test_a_feature_may_have_the_number_of_the_price(tmp_path):
    card = "<div><h3>{}</h3><p>£{}</p><ul><li>30 cm wide</li></ul></div>"
    result = read(tmp_path, card.format("Basket", 30) + card.format("Crate", 45))
    assert [x["detail"] for x in result.facts("price")] == ["30 cm wide"] * 2


def test_a_long_quotation_is_cut_and_links_to_the_rest(tmp_path):
    rows = "".join(f"<p>Frame number {n} in steel</p><p>Hire £{n}</p>" for n in range(1, 200))
    section = read(tmp_path, f"<h2>Frames</h2>{rows}").section("Pricing")
    assert "> Frame number 1 in steel\n> Hire £1\n" in section
    assert "£199" not in section
    assert section.endswith("<https://firm.example/prices>")


def test_each_branch_keeps_its_whole_list(tmp_path):
    rows = "<p>Tandem £20</p><p>Trailer £{}</p>"
    pages = {f"/{x}-prices": main(f"{x} prices", rows.format(len(x))) for x in ("Ely", "Soham")}
    found = stated(document(tmp_path, {"/": HOME, **pages}))
    assert [group for group, name, _ in found if name == "Tandem"] == ["Ely prices", "Soham prices"]


def test_an_articles_sums_are_no_prices(tmp_path):
    title = "What the law says about hiring out bicycles and what it may mean for riders"
    body = "".join(f"<h3>{x} limit £{n}00</h3>" for n, x in enumerate(("Lock", "Lamp", "Bell"), 1))
    assert not stated(read(tmp_path, body, "/hire-law", title))


def test_a_denial_is_no_way_to_a_quote(tmp_path):
    text = "<p>The first call is not a free consultation, and takes ten minutes.</p>"
    assert not read(tmp_path, text, "/services", "Services").values("pricing_note")


def test_a_struck_price_is_dropped_where_no_offer_is_read(tmp_path):
    result = read(tmp_path, "<p>This spring a full overhaul costs <s>£140</s> £110 for all.</p>")
    assert "£140" not in result.section("Pricing")
    assert dropped(result)["£140"] == "a struck-out price"


def test_a_price_among_features_is_quoted_under_its_cards_title(tmp_path):
    card = "<div><h3>{}</h3><h4>{}</h4><ul><li>Light<li>Quiet<li>£{} fitted</ul></div>"
    result = read(tmp_path, card.format("Belt", "Benefits", 90) + card.format("Hub", "Merits", 70))
    assert not stated(result)
    belt = result.section("Pricing").partition("### Hub")[0]
    assert belt.startswith("### Belt") and "> Benefits\n> Light · Quiet · £90 fitted" in belt


def cards(template, *values):
    return "".join(f"<div>{template.format(*x)}</div>" for x in values)


INNS = (("The Swan", 90), ("The Plough", 70), ("Mill Lodge", 120))
OTHER_SUMS = {
    "an appeal": (
        "Our track",
        cards("<h6>{}</h6><h5>£{}</h5>", ("Raised", 700), ("Still needed", 4300)),
    ),
    "a cart": (
        "Your basket",
        cards("<h3>{}</h3><p>£{} each</p>", ("Bell", 4), ("Lamp", 9), ("Lock", 20)),
    ),
    "a guide to the area": (
        "Where to stay",
        cards("<h3>{}</h3><p>2 miles</p><p>From £{} per night</p>", *INNS),
    ),
}


@pytest.mark.parametrize(("title", "body"), OTHER_SUMS.values(), ids=OTHER_SUMS)
def test_sums_that_are_not_the_companys_prices(tmp_path, title, body):
    result = read(tmp_path, body, "/more", title)
    assert not stated(result)
    assert not result.values("price_list")


@pytest.mark.parametrize(("own", "count"), [("Larch Cycles — Ely", 0), ("Why Larch Cycles", 3)])
def test_a_comparison_has_the_company_as_one_entry(tmp_path, own, count):
    home = HOME.replace("<title>", "<meta property='og:site_name' content='Larch Cycles'><title>")
    body = f"<div><h3>{own}</h3><p>That is us.</p></div>"
    body += cards("<h3>{}</h3><p>From £{} per day</p>", *INNS)
    assert len(stated(document(tmp_path, {"/": home, "/hire": main("Hire", body)}))) == count


@pytest.mark.parametrize(("own", "count"), [("青葉自転車", 0), ("青葉自転車が選ばれる理由", 3)])
def test_a_title_with_no_spaces_may_only_mention_the_company(tmp_path, own, count):
    home = HOME.replace("<title>", "<meta property='og:site_name' content='青葉自転車'><title>")
    body = f"<div><h3>{own}</h3><p>That is us.</p></div>"
    body += cards("<h3>{}</h3><p>From £{} per day</p>", *INNS)
    assert len(stated(document(tmp_path, {"/": home, "/hire": main("Hire", body)}))) == count


@pytest.mark.parametrize(("title", "count"), [("The riders' circle", 3), ("Careers", 0)])
def test_fees_at_an_address_that_job_offers_have_too(tmp_path, title, count):
    body = "<h2>Fees</h2>" + table(["Child", "£5"], ["Adult", "£9"], ["Family", "£20"])
    home = f"<nav><a href='/'>Home</a><a href='/join'>{title}</a></nav>{HOME}"
    assert len(stated(document(tmp_path, {"/": home, "/join": main(title, body)}))) == count


def test_a_product_is_named_by_the_heading_below_its_category_and_price(tmp_path):
    card = "<div><div>Lights</div><div>£{1}</div></div><h3>{0}</h3><p>Bright</p>"
    result = read(tmp_path, cards(card, ("Glow", 9), ("Beam", 14), ("Flare", 20)))
    assert [x[1:] for x in stated(result)] == [("Glow", "£9"), ("Beam", "£14"), ("Flare", "£20")]


def test_a_row_with_an_empty_first_cell_is_a_kind_of_the_thing_above(tmp_path):
    rows = table(["Tyre swap", "Front", "£8"], ["", "Rear", "£11"], ["Chain", "", "£5"])
    names = [name for _, name, _ in stated(read(tmp_path, rows))]
    assert names == ["Tyre swap — Front", "Tyre swap — Rear", "Chain"]


def test_a_heading_that_has_the_pages_name_stands_alone(tmp_path):
    body = "<h2>Tandems by the day</h2><p>Steel £20</p><p>Carbon £30</p><p>Cargo £40</p>"
    found = stated(read(tmp_path, body, "/tandems", "Tandems"))
    assert {group for group, _, _ in found} == {"Tandems by the day"}


def test_quoted_lists_keep_their_headings_and_the_pages_order(tmp_path):
    part = "<h2>{0}s</h2><p>{0} (half) ... £{1}</p><p>(whole) ... £{1}.50</p>"
    body = (
        part.format("Pie", 4)
        + part.format("Tart", 5)
        + "<h2>Hot cups</h2><p>Tea £2</p><p>Milk £1</p>"
    )
    lines = read(tmp_path, body).section("Pricing").splitlines()
    assert [x for x in lines if x.startswith("#")] == ["### Pies", "### Tarts", "### Hot cups"]


def test_a_time_before_a_sum_is_no_part_of_it(tmp_path):
    result = read(tmp_path, "<h2>Workshop</h2><p>Late return until 19:15 $20</p>")
    assert not stated(result)
    assert "Late return until 19:15 $20" in result.section("Pricing")


def test_an_about_page_gives_its_rates_and_not_the_sums_of_a_life_story(tmp_path):
    rate = "Trailers are charged at £5 per day."
    text = "<p>Last year she won a claim of £90,000 plus fees for a flooded plot.</p>"
    result = read(tmp_path, f"{text}<p>{rate}</p>", "/about", "About us")
    assert result.values("pricing_note") == [rate]


def test_a_button_inside_a_quoted_list_does_not_lose_the_list(tmp_path):
    button = "<div><a href='/vouchers.pdf'>Download File</a></div>"
    body = f"<h2>Pies</h2>{button}<p>Leek pie (half) ... £4</p><p>(whole) ... £7</p>"
    assert "> Leek pie (half) ... £4\n> (whole)" in read(tmp_path, body).section("Pricing")
