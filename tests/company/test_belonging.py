"""A line of the document keeps what it belongs to: its title, its label, its author or its card."""

import pytest

from kbcrawler.company.shape import NO_INFORMATION, NONE_FOUND
from tests.company.building import document, html

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"
REVIEWS = (
    "They turned our bare yard into a garden that we use every single day.",
    "I had given up on the lawn, and now it is the greenest in the street.",
)


def each(template, *rows):
    return "".join(template.format(*row.split("|")) for row in rows)


def prices(result):
    return [(x["group"], x["subject"], x["value"]) for x in result.facts("price")]


@pytest.fixture
def site(tmp_path):
    def build(home="", *, intro=INTRO, title="Fernhill", footer="", **pages):
        named = {
            f"/{name}": html(name.title(), f"<main>{body}</main>") for name, body in pages.items()
        }
        start = html(title, f"<main>{intro}{home}</main>", footer=footer)
        return document(tmp_path, {"/": start} | named)

    return build


def test_a_price_above_its_cards_heading_is_quoted_with_that_card(site):
    card = '<div><a href="/book">from £{} Book now!</a><h4>{}</h4><p>{}</p></div>'
    cards = each(card, "50|Loft|One bed.", "80|Barn|Two beds.", "95|Mill|Three beds.")
    quoted = site(prices=f"<h3>Our rooms</h3><div>{cards}</div>").section("Pricing")
    for price, name in ("50", "Loft"), ("80", "Barn"), ("95", "Mill"):
        assert any(price in line and name in line for line in quoted.splitlines())


def test_an_entry_of_a_quoted_list_is_one_line(site):
    entry = "<li><p>{}</p><p>Tray: £{} Half: £{}</p></li>"
    entries = each(entry, "Leek pie|40|25", "Fig tart|50|30", "Plum cake|60|35")
    quoted = site(prices=f"<h2>Catering</h2><ul>{entries}</ul>").section("Pricing")
    assert "> Fig tart · Tray: £50 Half: £30\n" in quoted


def test_the_home_pages_headline_titles_no_price_list(site):
    cards = each("<div><h3>{}</h3><p>From £{}</p></div>", "Survey|90", "Plan|400", "Build|900")
    result = site(f"<h1>Crafted with care</h1><h2>Prices</h2><div>{cards}</div>")
    assert {group for group, _, _ in prices(result)} == {""}


def test_prices_that_are_all_zero_are_blanks(site):
    card = '<div><h3>{}</h3><p>$000 per night</p><a href="/book">Book now</a></div>'
    assert not prices(site(prices=each(card, "Loft", "Barn", "Mill")))


def test_a_feature_keeps_its_label(site):
    card = (
        "<div><h3>{}</h3><p>£{}</p><p>Beds:</p><p>2 large</p><p>Not included:</p><p>Meals</p></div>"
    )
    result = site(prices=each(card, "Loft|50", "Barn|80"))
    assert result.facts("price")[0]["detail"] == "Beds: 2 large; Not included: Meals"


def test_a_line_below_a_price_with_its_unit_is_set_apart(site):
    card = "<div><h3>{}</h3><p>£{} / month</p><p>Monthly visit</p></div>"
    result = site(prices=each(card, "Basic|50", "Full|80"))
    assert result.values("price")[0] == "£50 / month; Monthly visit"


def test_two_entries_on_one_line_may_start_with_figures(site):
    result = site(prices="<h2>Tasting</h2><p>3 glasses — £20 · 5 glasses — £35</p>")
    assert result.pairs("price") == {"3 glasses": "£20", "5 glasses": "£35"}


@pytest.mark.parametrize(
    ("corner", "group"), [("Off season (Oct-Mar)", "Off season (Oct-Mar)"), ("Type of pitch", "")]
)
def test_a_tables_first_header_titles_it_if_it_is_a_condition(site, corner, group):
    rows = each("<tr><td>{}</td><td>£{}</td><td>£{}</td></tr>", "Tent|20|100", "Van|30|150")
    head = f"<tr><th>{corner}</th><th>Day</th><th>Week</th></tr>"
    assert prices(site(prices=f"<table>{head}{rows}</table>"))[0][:2] == (group, "Tent")


def test_the_parts_of_a_package_are_not_offers_of_their_own(site):
    card = "<div><h3>{}</h3><p>Turf - £{}</p><p>Edging - £{}</p><p>Total: £{}</p></div>"
    result = site(prices=each(card, "Small plot|100|20|120", "Large plot|300|50|350"))
    assert "Edging" not in result.subjects("price")
    assert "Edging - £50" in result.section("Pricing")


def test_two_reviews_by_one_author_both_keep_the_name(site):
    reviews = each("<p>{}</p><h5>- Ida</h5>", *REVIEWS)
    quoted = site(f"<h2>Testimonials</h2>{reviews}").section("Clients")
    assert quoted.endswith(each("\n> {}\n> \\- Ida", *REVIEWS))


@pytest.mark.parametrize(
    "following",
    [
        "<div><h2>Used tools</h2><p>We sell spades and forks with years of work left.</p></div>",
        "<div><h4>Contact details</h4><p>Write to us on any day, and we will call.</p></div>",
    ],
)
def test_a_title_over_a_script_does_not_get_the_next_sections_text(site, following):
    before = "<p>Lawns</p><p>Ponds</p><p>Hedges</p>"
    result = site(f"{before}<h2>Our reviews</h2><div class='widget'></div>{following}")
    assert result.section("Clients") == "See “Our reviews” at <https://firm.example/>"


def test_a_quotation_ends_with_its_section(site):
    reviews = each("<div><p>{}</p><p>Ida</p></div>", *REVIEWS)
    story = "<div><p>Since 2009</p><p>It all began with one mower and a borrowed van.</p></div>"
    result = site(f"<section><h2>Testimonials</h2>{reviews}</section>{story}")
    assert result.section("Clients").endswith(f"{REVIEWS[1]} · Ida")


def test_a_cards_text_is_quoted_with_its_title_and_is_no_overview(site):
    cards = each(
        "<div><h3>{}</h3><p>{}</p></div>",
        "Patience|We never rush it, however long the winter may last.",
        "Honesty|We say so at once when it cannot be done as you wish.",
        "Tidiness|We sweep up before we leave, on every day of the job.",
    )
    result = site(f"<div>{cards}</div>", intro="")
    assert not result.facts("overview")
    assert "> Patience · We never rush it" in result.text


def test_an_overview_has_its_sentence_whole(site):
    broken = "<p>At Fernhill, the health of every tree and shrub in your garden is always</p>"
    result = site(intro=f"{broken}<p>our first concern.</p>")
    assert result.values("overview")[0].endswith("is always our first concern.")


@pytest.mark.parametrize(
    ("section", "text", "line"),
    [
        ("Industries", "We plant for hotels and other businesses.", NONE_FOUND),
        ("Industries", "We plant in spring and in autumn.", NO_INFORMATION),
        ("Clients", "Our sponsors paid for the new greenhouse.", NONE_FOUND),
    ],
)
def test_a_page_that_is_not_read_for_facts_speaks_against_a_stock_line(site, section, text, line):
    assert site(gallery=f"<p>{text}</p>").section(section) == line


def test_an_audience_under_a_subheading_is_not_that_of_the_whole_service(site):
    links = each('<li><a href="/{}">{}</a></li>', "lawns|Lawn care", "ponds|Pond cleaning")
    kinds = each(
        "<h2>{}</h2><p>{}</p>",
        "Turfing|New turf is laid in a single day.",
        "Meadows|A meadow is ideal for families with little time to mow.",
        "Feeding|Feed is spread twice in the year.",
    )
    result = site(
        f"<h2>Our services</h2><ul>{links}</ul>",
        lawns=f"<h1>Lawn care</h1>{kinds}",
        ponds="<h1>Pond cleaning</h1><p>Pond cleaning is ideal for owners of old ponds.</p>",
    )
    assert "Lawn care" in result.subjects("service")
    assert "Lawn care" not in result.subjects("service_audience")


def test_a_steps_number_may_end_its_card(site):
    card = "<div><h3>{}</h3><p>{}</p><h4>{}</h4></div>"
    cards = each(
        card,
        "Survey|We measure the plot and test the soil.|1",
        "Drawing|We draw two plans for you to compare.|2",
        "Planting|We dig, plant and water everything in.|3",
    )
    result = site(f"<h2>Our process</h2><div>{cards}</div>")
    assert result.subjects("step") == ["Survey", "Drawing", "Planting"]


@pytest.mark.parametrize(
    ("title", "holder", "name"),
    [
        ("Alder Inn — Bath", "Alder Inn, Bath", "Alder Inn"),
        ("Alder Inn", "Company, Inc", "Alder Inn"),
    ],
)
def test_the_name_is_neither_the_town_nor_a_themes(site, title, holder, name):
    intro = "<p>Bath has many inns, and this is the oldest of them all.</p>" * 2
    result = site(intro=intro, title=title, footer=f"<footer>© 2026 {holder}</footer>")
    assert result.built.company == name


def test_a_long_name_counts_if_the_title_and_the_copyright_line_agree(site):
    name = "J & B's Heritage Plum Farm"
    result = site(
        intro="<p>Whole crates are sold from the barn on every day of the harvest.</p>" * 4,
        title=f"{name} | Whole Crates",
        footer=f"<footer>© 2026 {name}</footer>",
    )
    assert result.built.company == name


@pytest.mark.parametrize("line", ["<h2>The £12 Lunch Menu</h2>", "<p>Mondays £5 Fish Supper</p>"])
def test_the_words_before_a_sum_are_not_its_name_if_one_follows(site, line):
    result = site(prices=line)
    assert not prices(result)
    assert "£" in result.section("Pricing")


def test_a_second_price_under_one_name_has_the_card_quoted(site):
    card = "<div><h3>{}</h3><p>£{} Popular</p><p>One hour</p><p>Two hours</p><p>£{}</p></div>"
    assert not prices(site(prices=each(card, "Lesson|50|90", "Party|80|150")))


def test_a_later_sections_heading_is_not_that_of_the_prices_before_it(site):
    plans = each("<div><h3>{}</h3><p>£{}</p></div>", "Survey|90", "Plan|400", "Build|900")
    terms = "<h2>{}</h2><p>Please read this with care before you book a visit.</p>"
    body = f"<div>{plans}{terms.format('Terms')}</div><div>{terms.format('Parking')}</div>"
    assert {group for group, _, _ in prices(site(prices=body))} == {""}


def test_a_slogan_above_the_home_pages_prices_is_not_their_title(site):
    entries = each("<p>{}: £{}</p>", "Survey|90", "Plan|400", "Build|900")
    result = site(f"<h2>Green all year</h2><h3>Prices</h3>{entries}")
    assert {group for group, _, _ in prices(result)} == {""}


@pytest.mark.parametrize(
    ("text", "is_labelled"),
    [
        ("Mowing and feeding from spring to autumn.", True),
        ("With a free test of the soil.", False),
        ("2 hours, up to 400 square metres", False),
    ],
)
def test_a_term_or_an_addition_does_not_say_what_a_service_is(site, text, is_labelled):
    cards = each("<div><h3>{}</h3><p>{}</p></div>", f"Lawn care|{text}", "Pond cleaning|By hand.")
    services = site(f"<h2>Our services</h2><div>{cards}</div>").section("Services")
    assert f"{'**What it is:**' if is_labelled else '>'} {text}" in services


def test_a_list_item_keeps_its_label_and_value_together(site):
    items = each("<li>{}<br>{}</li>", "Tools|Supplied", "Waste|Taken away")
    card = f"<div><h3>{{}}</h3><p>Includes:</p><ul>{items}</ul></div>"
    result = site(f"<h2>Our services</h2><div>{each(card, 'Lawn care', 'Pond cleaning')}</div>")
    assert "- Tools · Supplied\n- Waste · Taken away" in result.section("Services")


def test_a_step_does_not_have_a_themes_sample_text(site):
    card = "<h3>Step {}. {}</h3><p>Lorem ipsum dolor sit amet, consectetur adipiscing elit.</p>"
    result = site("<h2>How to book</h2>" + each(card, "1|Pick a day", "2|Pay the deposit"))
    assert result.pairs("step") == {"Pick a day": "", "Pay the deposit": ""}


def test_the_founders_stories_are_not_quoted_as_services(site):
    story = "<h2>About us</h2><p>Ida built the greenhouse by herself in one long winter.</p>"
    assert site(story, intro="").section("Services") == NONE_FOUND


def test_a_steps_bold_number_is_not_its_name(site):
    steps = each("<li><b>{}</b>{}</li>", "1|Soil test", "2|Planting plan", "3|Delivery")
    result = site(f"<h2>How it works</h2><ol>{steps}</ol>")
    assert result.section("How").endswith("### Step 3\n\nDelivery")


def test_a_form_is_not_quoted_as_the_page_of_services(site):
    form = "<h1>Request a quote</h1><p>Thanks for writing. We will answer as soon as we can.</p>"
    result = site('<nav><a href="/request">Services</a></nav>', request=form)
    assert "Thanks for writing" not in result.text


def test_the_figures_of_tax_law_are_not_prices(site):
    lines = ("Standard deduction|15,000", "Child tax credit|2,000", "Gift limit|19,000")
    assert not prices(
        site('<a href="/figures">Figures</a>', figures=each("<p>{}: ${}</p>", *lines))
    )
