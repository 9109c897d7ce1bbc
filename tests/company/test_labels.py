"""The site's words get one of the document's labels only where the page shows that it fits."""

import pytest

from tests.company.building import document, html

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"
FILLER = "<p>Every plot has its own light, soil and wind, and no two of them age alike.</p>" * 2
HOOK = "Nobody likes to look at a bare fence all winter."
OTHER_CARDS = (
    "<div><h3>Lawn care</h3><p>Mowing and feeding from spring to autumn.</p></div>"
    "<div><h3>Pond cleaning</h3><p>Silt and weed are taken out by hand.</p></div>"
)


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


@pytest.fixture
def card(site):
    """What the document says of hedge planting, given the rest of its card."""

    def build(body):
        cards = f"<div><h3>Hedge planting</h3>{body}</div>{OTHER_CARDS}"
        found = site(f"<section><h2>Our services</h2><div>{cards}</div></section>")
        return found.section("Services").split("### ")[1].removeprefix("Hedge planting").strip()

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
    assert found.pairs("service")["Paving"] == ""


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
