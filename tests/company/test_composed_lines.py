"""Lines that the document composes or labels itself say no more than the site shows."""

import pytest

from kbcrawler.company.shape import NONE_FOUND, UNCONFIRMED
from tests.company.building import document, html

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"
CARDS = {
    "Hedge planting": "Native hedges, dug in and watered in a single day.",
    "Lawn care": "Mowing, feeding and edging from March to October.",
    "Pond building": "Lined ponds with shelves for plants and a ramp for frogs.",
}


def cards(texts):
    made = (
        f"<div class='card'><h3>{name}</h3>{f'<p>{text}</p>' * bool(text)}</div>"
        for name, text in texts.items()
    )
    return f"<h2>Our services</h2><div>{''.join(made)}</div>"


@pytest.fixture
def site(tmp_path):
    def build(home, menu="", **pages):
        header = f"<nav>{menu}</nav>"
        bodies = {"/": home} | {f"/{name}": body for name, body in pages.items()}
        return document(
            tmp_path,
            {k: html("Fernhill", f"<main>{v}</main>", header=header) for k, v in bodies.items()},
        )

    return build


def test_summaries_give_the_described_services_as_examples(site):
    found = site(INTRO + cards(CARDS | {"Tree surgery": ""}))
    assert "Tree surgery" in found.subjects("service")
    summary = "The offerings of Fernhill include: Hedge planting, Lawn care, Pond building."
    assert summary in found.section("Company")
    assert f"A: {summary}" in found.section("FAQs")


@pytest.mark.parametrize("hook", ["You are ready for a change of scene.", "We fit around you."])
def test_a_cards_hook_is_not_what_it_is(site, hook):
    found = site(INTRO + cards(CARDS | {"Tree surgery": hook}))
    assert f"### Tree surgery\n\n> {hook}" in found.text


def test_a_themes_blind_text_describes_nothing(site):
    sample = "A small river named Duden flows by their place."
    assert "Duden" not in site(INTRO + cards(dict.fromkeys(CARDS, sample))).text


def test_a_greeting_is_not_the_documents_own_sentence(site):
    text = "Welcome to Fernhill. We design and plant small gardens in the city."
    assert f"“{text}”" in site(f"<p>{text}</p>").section("Company")


def test_terms_are_no_part_of_the_overview(site):
    terms = "<h2>Policies</h2><p>Visits are confirmed once Fernhill has received the deposit.</p>"
    assert "deposit" not in site(INTRO + terms).section("Company")


def test_who_we_are_may_hold_the_overview(site):
    text = "We are a garden design studio for small city plots."
    found = site(f"<h2>Who we are</h2><p>{text}</p>{cards(CARDS)}")
    assert found.values("overview") == [text]


def test_a_page_is_not_named_after_one_of_its_parts(site):
    page = (
        "<p>Every visit starts with a walk around the plot and a look at the soil.</p>"
        "<h1>Roof gardens</h1><p>A roof needs light pots and shelter from the wind.</p>"
    )
    found = site(INTRO, "<a href='/way'>How it works</a>", way=page)
    assert "See “How it works”" in found.section("How")


def test_the_last_step_keeps_its_whole_sentence(site):
    steps = (
        ("1", "Walk around", "the plot", "with us"),
        ("2", "Choose from", "three plans", "in colour"),
        ("3", "Watch us dig", "and plant in", "one week"),
    )
    body = "".join(f"<div>{''.join(f'<p>{x}</p>' for x in step)}</div>" for step in steps)
    found = site(f"{INTRO}<h2>How it works</h2>{body}")
    assert found.subjects("step")[-1] == "Watch us dig and plant in one week"


def test_two_founding_years_on_one_page_are_doubted(site):
    years = (
        "<h2>Fernhill Ltd</h2><p>Founded in 2012</p><h2>Fernhill Stone</h2><p>Founded in 1999</p>"
    )
    found = site(INTRO + years)
    assert f"**Founded:** 2012 {UNCONFIRMED}; 1999 {UNCONFIRMED}" in found.text


def test_signed_reviews_speak_against_having_no_clients(site):
    review = "<p>Two kind people came and turned a yard into a garden.</p><p>– Odile</p>"
    assert site(INTRO + review).section("Clients") == NONE_FOUND


def test_an_empty_shop_page_speaks_against_having_no_prices(site):
    found = site(INTRO, "<a href='/shop'>Shop</a>", shop="<h1>Shop</h1><p>Showing all plants</p>")
    assert found.section("Pricing") == NONE_FOUND


def test_a_description_that_is_a_title_does_not_say_what_the_company_does(tmp_path):
    head = '<meta name="description" content="Fernhill Gardens by Odile Marsh">'
    found = document(tmp_path, {"/": html("Fernhill Gardens", cards(CARDS), head=head)})
    assert "Odile Marsh" in found.section("Company")
    assert "Odile Marsh" not in found.section("FAQs")


def test_a_chat_link_is_nothing_to_follow(site):
    found = site(f"{INTRO}<footer><a href='https://wa.me/447700900123'>WhatsApp</a></footer>")
    assert "wa.me" in found.section("Contact")
    assert "wa.me" not in found.section("FAQs")


def test_a_passage_that_leans_on_another_is_not_joined_to_the_opening(site):
    text = "After that flood, Fernhill rebuilt the nursery on higher ground near the river."
    overview = site(f"{INTRO}<h2>History</h2><p>{text}</p>").section("Company")
    assert f"“{text}”" in overview


def test_a_short_sentence_among_told_steps_is_no_name(site):
    long = "Send a sketch of the plot with its {} marked, and say which of the plants should stay."
    steps = (long.format("walls"), "Plans arrive by post.", long.format("drains"))
    found = site(f"{INTRO}<h2>How it works</h2><ol>{''.join(f'<li>{x}</li>' for x in steps)}</ol>")
    assert found.subjects("step") == ["", "", ""]
    assert found.values("step")[1] == "Plans arrive by post"
