"""The site's words get one of the document's labels only where the page shows that it fits."""

import pytest

from tests.company.building import OTHER_CARDS, document, html

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"
FILLER = "<p>Every plot has its own light, soil and wind, and no two of them age alike.</p>" * 2
HOOK = "Nobody likes to look at a bare fence all winter."


def each(template, *rows):
    return "".join(template.format(*row.split("|")) for row in rows)


def bullets(*items, tag="ul"):
    return f"<{tag}>{each('<li>{}</li>', *items)}</{tag}>"


@pytest.fixture
def site(tmp_path):
    def build(home="", *, lang="en", **pages):
        named = {
            "/" + name.replace("__", "/"): html("Fernhill", f"<main>{body}</main>", lang=lang)
            for name, body in pages.items()
        }
        home = html("Fernhill", f"<main>{INTRO * (lang == 'en')}{home}</main>", lang=lang)
        return document(tmp_path, {"/": home} | named)

    return build


def test_a_pages_hook_is_quoted_with_no_label_and_answers_no_question(site):
    found = site(services__hedges=f"<h1>Hedge planting</h1><h2>Green</h2><p>{HOOK}</p>{FILLER}")
    assert f"### Hedge planting\n\n> {HOOK}" in found.section("Services")
    assert HOOK not in found.section("FAQs")


@pytest.mark.parametrize(
    ("lead", "label"),
    [
        ("<h4>What's included</h4>", "**What's included:**"),
        ("<p>The service includes:</p>", "**What's included:**"),
        ("<h4>Not included</h4>", "_Not included_"),
        ("<p>Before the day, please arrange:</p>", "_Before the day, please arrange:_"),
    ],
)
def test_a_list_stands_under_its_own_lead_in(card, lead, label):
    said = card(f"<p>Native hedges, dug in by hand.</p>{lead}{bullets('Water', 'Parking')}")
    assert said.endswith(f"{label}\n- Water\n- Parking")


def test_conditions_are_not_what_is_included(card):
    terms = bullets("A deposit is due a week before the work.", "Frost may delay the planting.")
    said = card(f"<p>Native hedges, dug in by hand.</p>{terms}")
    assert "- A deposit is due" in said
    assert "included" not in said


def test_one_notice_under_several_services_describes_none(site):
    cards = each("<div><h3>{}</h3><p>Fully booked until the spring.</p></div>", "Fencing", "Paving")
    found = site(f"<h2>Our services</h2><div>{cards}{OTHER_CARDS}</div>")
    assert "### Paving\n\n> Fully booked until the spring." in found.section("Services")


def test_a_text_copied_from_the_service_that_it_names_is_left_out(site):
    cards = each("<div><h3>{}</h3><p>Fencing is built of oak.</p></div>", "Fencing", "Paving")
    found = site(f"<h2>Our services</h2><div>{cards}{OTHER_CARDS}</div>").pairs("service")
    assert (found["Fencing"], found["Paving"]) == ("Fencing is built of oak.", "")


@pytest.mark.parametrize(
    ("title", "is_process"),
    [("From sketch to garden: the stages", True), ("Reasons to like moss", False)],
)
def test_numbered_lines_are_steps_under_a_title_that_hints_at_it(site, title, is_process):
    rows = ("01|Survey|The plot is measured in a day.", "02|Drawing|A plan is drawn to scale.")
    found = site(f"<h2>{title}</h2>" + each("<div><p>{}</p><h3>{}</h3><p>{}</p></div>", *rows))
    assert found.subjects("step") == ["Survey", "Drawing"] * is_process
    assert "No information" not in found.section("How It Works")


@pytest.mark.parametrize(
    "text",
    [
        "However, we are a small firm and cannot take on every garden.",
        "* We are a member of the guild only for work inside the city.",
    ],
)
def test_the_overview_has_no_sentence_that_leans_on_another(site, text):
    assert text[-30:] not in site(f"<p>{text}</p>").section("Company Overview")


def test_a_companys_name_is_no_title_of_industries(site):
    found = site(f"<h2>Larch Industries Ltd</h2>{bullets('Quality', 'Safety', 'Value')}")
    assert not found.facts("industry_served")


@pytest.mark.parametrize(
    "text",
    [
        "Be the envy of the whole street this summer!",
        f"{HOOK} {'The wind finds every gap in it, and the birds find nowhere to nest. ' * 6}",
    ],
    ids=["slogan", "article"],
)
def test_a_slogan_or_an_articles_opening_is_not_what_a_service_is(card, text):
    assert card(f"<p>{text}</p>").startswith(f"> {text[:40]}")


@pytest.mark.parametrize("text", ["Tel. 01632 960 001", "2.Roots are soaked for an hour first."])
def test_a_phone_number_or_a_lists_item_is_no_description(card, text):
    assert card(f"<p>{text}</p>") == ""


@pytest.mark.parametrize(
    ("item", "is_included"), [("Mulch", True), ("Payable over 18 months", False)]
)
def test_a_cards_terms_are_not_its_parts(card, item, is_included):
    said = card(f"<p>Native hedges, dug in by hand.</p>{bullets('Digging', item)}")
    assert f"- Digging\n- {item}" in said
    assert ("What's included" in said) == is_included


def test_a_list_far_below_the_name_needs_a_lead_in(card):
    assert "Mildew" not in card(f"<p>Native hedges.</p>{FILLER}{bullets('Mildew', 'Box blight')}")


def test_a_page_that_bears_another_services_name_describes_only_that(site):
    cards = each(
        '<div><h3><a href="/services/{}">{}</a></h3></div>',
        *("paving|Paving", "paving|Tree surgery", "ponds|Pond cleaning"),
    )
    found = site(
        f"<h2>Our services</h2><div>{cards}</div>",
        services__paving="<h1>Paving</h1><p>Brick and stone are laid on a bed of sand.</p>",
        services__ponds="<h1>Pond cleaning</h1><p>Silt and weed are taken out by hand.</p>",
    )
    assert not found.pairs("service").get("Tree surgery")


@pytest.mark.parametrize(
    "labels", [("STEP ONE", "STEP TWO"), ("STEP.1", "STEP.2"), ("Step01", "Step02"), ("01", "02")]
)
def test_a_steps_label_is_not_its_name(site, labels):
    rows = ("Survey|The plot is measured in a day.", "Drawing|A plan is drawn to scale.")
    steps = each("<div><p>{}</p><h3>{}</h3><p>{}</p></div>", *map("{}|{}".format, labels, rows))
    assert site(f"<h2>How it works</h2>{steps}").subjects("step") == ["Survey", "Drawing"]


@pytest.mark.parametrize(
    ("above", "is_process"),
    [
        ("<p>Process</p><h2>From mud to meadow</h2>", True),
        ("<h2>Before the day</h2><p>Please take these 3 steps before we come.</p>", True),
        ("<p>How we help</p><h2>From mud to meadow</h2>", False),
        ("<h2>The Fernhill method</h2>", False),
    ],
)
def test_a_label_or_a_lead_in_may_say_that_numbered_lines_are_steps(site, above, is_process):
    rows = (f"{n}|Part {x}|This takes about one whole day." for n, x in enumerate("ABC", 1))
    found = site(above + each("<div><p>0{}</p><h3>{}</h3><p>{}</p></div>", *rows))
    assert len(found.facts("step")) == 3 * is_process


def test_a_step_told_in_bullets_keeps_them_all(site):
    first = bullets("Levels", "Soil samples from each of the beds")
    second = bullets("Sketch", "Plant list", "Quote")
    found = site(f"<h2>How it works</h2><h3>1. Survey</h3>{first}<h3>2. Plan</h3>{second}")
    assert found.pairs("step") == {
        "Survey": "Levels; Soil samples from each of the beds",
        "Plan": "Sketch; Plant list; Quote",
    }


def test_a_calculators_tabs_are_no_steps(site):
    tabs = each("<div><p>{}</p><p>{}</p></div>", "1|Size", "2|Soil", "3|Result")
    assert not site(f"<h2>Estimate</h2><p>Get a figure in 3 steps.</p>{tabs}").facts("step")


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("<p>At the first visit the plot is measured and photographed.</p>", "How It Works"),
        ("<p>Most of the work is for the hotel industry along the coast.</p>", "Industries"),
        ("<h2>What our clients say about us</h2>", "Clients"),
    ],
)
def test_a_passing_mention_speaks_against_the_stock_line(site, text, section):
    assert "No information" not in site(text).section(section)


def test_the_section_below_a_row_of_badges_is_no_award(site):
    below = "<h2>Our mission</h2><p>Every street in the city should have a tree of its own.</p>"
    assert not site(f'<h2>Awards</h2><img src="/badge.png">{below}').facts("note")


def test_a_cut_off_description_loses_its_last_sentence(tmp_path):
    whole = "Fernhill designs and plants small gardens for houses and flats all over the city."
    cut = "Each plan starts from the light and the soil of the plot, and from the wishes of"
    head = f'<meta name="description" content="{whole} {cut}">'
    found = document(tmp_path, {"/": html("Fernhill", f"<p>{HOOK}</p>", head=head)})
    assert found.values("overview") == [whole]


ANSWERS = {
    "Do you work in winter?": "Yes, unless the ground is frozen or under water.",
    "Can I keep my shed?": "Yes, and it can be moved to another corner of the plot.",
}


@pytest.mark.parametrize(
    "template",
    [
        "<button><div>{}</div><div>{}</div></button>",
        "<div><h3>{}</h3><nav><p>{}</p></nav></div>",
    ],
)
def test_an_answer_inside_a_control_is_read(site, template):
    pairs = "".join(template.format(*pair) for pair in ANSWERS.items())
    assert site(faq=f"<h1>FAQ</h1>{pairs}").pairs("faq") == ANSWERS


def test_a_groups_heading_is_no_unanswered_question(site):
    pairs = "".join("<dt>{}</dt><dd>{}</dd>".format(*pair) for pair in ANSWERS.items())
    found = site(faq=f"<h1>FAQ</h1><h3>Part 1: What happens on site?</h3><dl>{pairs}</dl>")
    assert found.pairs("faq") == ANSWERS


def test_figures_with_no_currency_are_not_quoted_as_prices(site):
    found = site("<h2>Pumps</h2><p>Running cost factor 3</p><p>Flow up to 120.50 litres</p>")
    assert "120.50" not in found.section("Pricing")


def test_sums_in_a_biography_are_no_excerpt_on_pricing(site):
    story = "<p>Last year she won a claim of £90,000 plus fees for a neighbour's flooded plot.</p>"
    signs = site(about=f"<h1>About us</h1>{story}").facts("topic_page")
    assert all(x["unconfirmed"] for x in signs if x["group"].startswith("Pricing"))


def test_a_signed_review_is_not_the_companys_word(site):
    review = "<p>We are a family of five and we all love the new garden.</p><p>- Tamsin</p>"
    assert "family of five" not in site(f"<h2>Lovely</h2>{review}").section("Company Overview")


def test_a_list_under_a_subheading_is_not_what_is_included(site):
    why = f"<h3>Why hedges matter</h3><p>{HOOK}</p>{bullets('Shelter', 'Nests', 'Shade')}"
    found = site(services__hedges=f"<h1>Hedge planting</h1><h2>What we offer</h2>{why}")
    assert "_Why hedges matter_\n- Shelter" in found.section("Services")


def test_a_steps_broken_sentence_is_joined(site):
    rows = ("1|Measure the plot and|note its soil", "2|Draw a plan and|price it")
    found = site("<h2>How we work</h2>" + each("<div><div>{}</div><p>{}</p><p>{}</p></div>", *rows))
    assert found.subjects("step")[1] == "Draw a plan and price it"


def test_a_list_of_downloads_is_no_part_of_a_service(card):
    assert "View" not in card(bullets("Plant guide", "View", "Price guide", "View"))
