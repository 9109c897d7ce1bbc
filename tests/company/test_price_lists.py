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


@pytest.mark.parametrize("form", ["{} dinars", "{} DH", "RM {}", "{},00 R$", "{}, 00 €"])
def test_a_local_currency_is_read(tmp_path, form):
    prices = {"Mowing": form.format(250), "Pruning": form.format(400), "Felling": form.format(900)}
    assert priced(tmp_path, listing(prices)).pairs("price") == prices


@pytest.mark.parametrize("unit", ["min", "kg", "per week", "trees", "man", "Ft", "solar"])
def test_another_word_beside_several_figures_is_no_currency(tmp_path, unit):
    amounts = {"Mowing": f"25 {unit}", "Pruning": f"40 {unit}", "Felling": f"90 {unit}"}
    assert priced(tmp_path, listing(amounts)).pairs("price") == {}


def test_each_size_keeps_its_own_price(tmp_path):
    size = "<span class='size'><span>{}</span><span class='sum'>{}</span></span>"
    sizes = {"Small bag": "$4.50", "Large bag": "$7.50", "Trailer load": "$60.00"}
    body = "<h2>Logs</h2><p>" + "".join(size.format(*pair) for pair in sizes.items()) + "</p>"
    assert priced(tmp_path, body).pairs("price") == sizes


def cards(*pairs, price="p"):
    card = f"<div><h4>{{}}</h4><{price} class='sum'>{{}}</{price}></div>"
    return "".join(card.format(*pair) for pair in pairs)


def groups(result):
    return {fact["subject"]: fact["group"] for fact in result.facts("price")}


def test_the_minutes_of_a_duration_are_not_thousands(tmp_path):
    body = "<p>Pruning 1h30 140 €</p><p>Felling 2h30 260 €</p><p>Mowing 1h 45 €</p>"
    expected = {"Pruning 1h30": "140 €", "Felling 2h30": "260 €", "Mowing 1h": "45 €"}
    assert priced(tmp_path, body).pairs("price") == expected


def test_slashes_before_a_price_are_no_part_of_the_name(tmp_path):
    body = "<p>Mowing // $20</p><p>Pruning // $35</p><p>Felling // $90</p>"
    assert priced(tmp_path, body).subjects("price") == ["Mowing", "Pruning", "Felling"]


def test_a_range_that_ends_in_an_abbreviation_keeps_its_name(tmp_path):
    prices = {"Покос травы": "4 500 - 5 500 руб.", "Обрезка сада": "6 000 - 9 000 руб."}
    assert priced(tmp_path, cards(*prices.items()), "ru", "Цены").pairs("price") == prices


def test_a_name_may_say_what_two_sums_are_for(tmp_path):
    card = "<div><h4>{}</h4><p>£4</p><p>£7</p></div>"
    body = card.format("Logs (half / full)") + card.format("Kindling")
    assert priced(tmp_path, body).pairs("price") == {"Logs (half / full)": "£4; £7"}


def test_the_last_of_a_row_of_tabs_heads_no_panel(tmp_path):
    tabs = "".join(
        f"<li><h3>{name}</h3><p>(by appointment)</p></li>" for name in ("Homes", "Firms")
    )
    body = f"<ul>{tabs}</ul><div>{cards(('Mowing', '£20'), ('Pruning', '£35'))}</div>"
    assert groups(priced(tmp_path, body)) == {"Mowing": "", "Pruning": ""}


def test_a_plans_header_does_not_head_the_other_plans(tmp_path):
    body = (
        "<table><tr><th>10 bags</th><th>20 bags</th></tr><tr><td>£45</td><td>£80</td></tr></table>"
    )
    assert groups(priced(tmp_path, body)) == {"10 bags": "", "20 bags": ""}


def test_two_rows_of_headers_both_label_a_price(tmp_path):
    body = (
        "<table><tr><th>Cabin</th><th colspan=2>Summer</th><th colspan=2>Winter</th></tr>"
        "<tr><th></th><th>Night</th><th>Week</th><th>Night</th><th>Week</th></tr>"
        "<tr><td>Larch</td><td>£90</td><td>£500</td><td>£60</td><td>£350</td></tr></table>"
    )
    expected = "Summer Night: £90; Summer Week: £500; Winter Night: £60; Winter Week: £350"
    assert priced(tmp_path, body).pairs("price") == {"Larch": expected}


def test_a_fields_label_does_not_name_a_price(tmp_path):
    fields = {"Name of the job": "Hedge laying", "Season": "Winter", "Usual price": "£90"}
    row = "<div class='label'>{}</div><div class='value'>{}</div>"
    body = "<div>" + "".join(row.format(*pair) for pair in fields.items()) + "</div>"
    result = priced(tmp_path, body + cards(("Mowing", "£20")))
    assert "Name of the job" not in result.subjects("price")
    assert "£90" in result.section("Pricing")


def test_a_table_that_a_script_draws_from_hidden_rows_is_read(tmp_path):
    body = (
        "<div><div class='t431__data-part1' style='display:none'>Job;Price, €</div>"
        "<div class='t431__data-part2' style='display:none'>Mowing;20\nRoots &lt;b&gt;;35</div>"
        "</div>"
    )
    assert priced(tmp_path, body).pairs("price") == {"Mowing": "20 €", "Roots <b>": "35 €"}


def test_a_list_of_features_that_is_cut_says_so(tmp_path):
    features = "".join(f"<li>Feature number {n} of the plan</li>" for n in range(12))
    body = "".join(
        f"<div><h3>{x}</h3><p>£{len(x)}0</p><ul>{features}</ul></div>" for x in ("Yard", "Estate")
    )
    details = [fact["detail"] for fact in priced(tmp_path, body).facts("price")]
    assert [detail[-3:] for detail in details] == ["; …", "; …"]


def other_page(tmp_path, title, body):
    menu = f"<nav><a href='/other'>{title}</a></nav>"
    pages = {
        "/": html("Larch", "<main><h1>Larch</h1></main>", header=menu),
        "/other": html("Larch", f"<main><h1>{title}</h1>{body}</main>", header=menu),
    }
    return document(tmp_path, pages).subjects("price")


SUMS = listing({"Graduates": "£2,100", "Climbers": "£2,400", "Foremen": "£2,900"})


@pytest.mark.parametrize(("title", "count"), [("Summer courses", 3), ("Graduate careers", 0)])
def test_a_job_adverts_sums_are_no_prices(tmp_path, title, count):
    assert len(other_page(tmp_path, title, SUMS)) == count


def test_the_sums_in_numbered_clauses_are_no_prices(tmp_path):
    clause = "<h2>{}. On the use of the yard</h2><p>Visitors keep to the paths at all times.</p>"
    assert other_page(tmp_path, "The yard", "".join(map(clause.format, range(1, 8))) + SUMS) == []


def test_a_fee_is_quoted_with_the_case_in_which_it_is_due(tmp_path):
    filler = (
        "Our crews work all year round and in nearly any weather that is safe for climbing. " * 2
    )
    said = "There is no charge for travel within the town. Elsewhere the charge is £15 a visit."
    assert said in priced(tmp_path, f"<p>{filler}{said}</p>").section("Pricing")


def test_a_short_start_page_does_not_decide_the_language(tmp_path):
    text = "<p>Cortamos a relva e podamos as árvores do seu jardim durante todo o ano.</p>" * 15
    prices = {"Corte de relva": "20 €", "Poda de árvores": "35 €", "Limpeza": "15 €"}
    menu = "<nav><a href='/a'>Jardim</a></nav>"
    start = "<p>Benvenuti nel giardino della nostra famiglia, che è aperto tutti i giorni.</p>"
    pages = {
        "/": html("Larício", start, header=menu, lang=""),
        "/a": html("Jardim", f"<h1>Jardim</h1>{text}{listing(prices)}", header=menu, lang=""),
    }
    assert document(tmp_path, pages).pairs("price") == prices


def test_a_plans_figure_and_unit_make_one_name(tmp_path):
    card = "<div><h3>{}</h3><h3>Litres</h3><p>£{}</p></div>"
    body = card.format(240, 9) + card.format(660, 19)
    assert priced(tmp_path, body).pairs("price") == {"240 Litres": "£9", "660 Litres": "£19"}


def test_each_tab_keeps_its_plans_though_they_cost_the_same(tmp_path):
    card = "<div><h3>{}</h3><p>£{}</p><a href='/order'>Order now</a></div>"
    panel = f"<div>{card.format('Small bin', 9)}{card.format('Large bin', 19)}</div>"
    result = priced(tmp_path, f"<ul><li>Homes</li><li>Firms</li></ul><div>{panel * 2}</div>")
    assert [fact["group"] for fact in result.facts("price")] == ["Homes"] * 2 + ["Firms"] * 2


def test_a_name_may_end_in_another_languages_small_word(tmp_path):
    prices = {"Small bin": "£9", "Mini van": "£60", "Garden den": "£120"}
    assert priced(tmp_path, cards(*prices.items())).pairs("price") == prices


def test_a_name_may_start_as_a_unit_does(tmp_path):
    prices = {"Day course": "£90", "Class pass": "£60", "Hour with a climber": "£45"}
    body = "".join(f"<p>{name}</p><p>{price}</p>" for name, price in prices.items())
    assert priced(tmp_path, body).pairs("price") == prices


def test_a_figure_that_ends_a_bold_name_is_no_part_of_the_sum(tmp_path):
    body = (
        "<p><b>Shed type 1</b> <span>700 €</span></p><p><b>Shed type 2</b> <span>900 €</span></p>"
    )
    assert priced(tmp_path, body).pairs("price") == {"Shed type 1": "700 €", "Shed type 2": "900 €"}


def test_a_lone_sum_is_not_named_by_a_distant_line(tmp_path):
    text = "<p>We come with our own tools and take all the cuttings away with us afterwards.</p>"
    body = (
        f"<div><p>Serving the whole valley</p>{text * 9}<p class='tag'>From £56 a month</p></div>"
    )
    result = priced(tmp_path, body)
    assert result.subjects("price") == []
    assert "From £56 a month" in result.section("Pricing")


def test_a_calculators_empty_results_are_no_prices(tmp_path):
    fields = {"Base fee": "£5", "Area": "£0", "Distance": "£0", "Disposal": "£0"}
    assert priced(tmp_path, listing(fields)).pairs("price") == {"Base fee": "£5"}


def test_model_numbers_on_a_page_of_services_are_no_prices(tmp_path):
    sizes = listing({"City tyres": "R14", "Van tyres": "R16", "Sports tyres": "R19"})
    assert other_page(tmp_path, "Services", sizes) == []


@pytest.mark.parametrize(("question", "count"), [("What does it cost?", 3), ("Am I covered?", 0)])
def test_a_folded_answers_sums_are_prices_only_if_those_are_asked(tmp_path, question, count):
    body = f"<button>{question}</button><div class='answer' hidden>{SUMS}</div>"
    assert len(priced(tmp_path, body, title="Services").subjects("price")) == count


def test_a_long_list_does_not_swallow_a_special_at_the_same_price(tmp_path):
    long = listing({f"Shrub of size {n}": f"£{n}" for n in range(10, 60)})
    specials = {"Spring tidy": "£20", "Leaf clearing": "£30", "Gutter check": "£40"}
    menu = "<nav><a href='/prices'>Prices</a></nav>"
    pages = {
        "/": html("Larch", f"<h1>Larch</h1>{cards(*specials.items())}", header=menu),
        "/prices": html("Prices", f"<h1>Prices</h1>{long}", header=menu),
    }
    assert specials.items() <= document(tmp_path, pages).pairs("price").items()
