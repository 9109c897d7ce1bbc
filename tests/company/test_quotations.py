"""Quoted and made lines claim no more than their page shows."""

import pytest

from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import NONE_FOUND
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from tests.company.building import OTHER_CARDS, document, html, stored

INTRO = "<p>Fernhill is a garden design studio for small city plots.</p>"
SERVICES = f"<section><h2>Our services</h2><div>{OTHER_CARDS}</div></section>"
PRAISE = (
    "They turned our bare yard into a garden that we use every single day.|Ida",
    "I had given up on the lawn, and now it is the greenest in the street.|Tom",
)


def each(template, *rows):
    return "".join(template.format(*row.split("|")) for row in rows)


@pytest.fixture
def site(tmp_path):
    def build(home="", *, intro=INTRO, head="", lang="en", **pages):
        named = {
            f"/{name}": html("Fernhill", f"<main>{body}</main>", lang=lang)
            for name, body in pages.items()
        }
        home = html("Fernhill", f"<main>{intro}{home}</main>", head=head, lang=lang)
        return document(tmp_path, {"/": home} | named)

    return build


@pytest.mark.parametrize(
    ("text", "is_labelled"),
    [
        ("Native shrubs, dug in by hand.", True),
        ("Hedge planting (or laying) is a winter job that takes a day.", True),
        ("We offer hedge planting across the valley.", True),
        ("Our vans are stocked with all that the day may need.", False),
        ("Must be booked a month ahead.", False),
        ("Fernhill aims to become the valley's first choice.", False),
        ("Another side of hedge planting involves the neighbours.", False),
        ("We offer a free call with a gardener before you choose your hedge.", False),
    ],
)
def test_only_a_definition_or_a_phrase_is_what_a_service_is(card, text, is_labelled):
    said = card(f"<p>{text}</p>")
    assert text in said
    assert said.startswith("**What it is:**" if is_labelled else "> ")


def test_a_quotation_goes_on_past_its_hook(card):
    text = "Fences are dull. They also rot. We put in beech, which lasts a century."
    assert card(f"<p>{text}</p>") == f"> {text}"


def test_the_paragraphs_of_a_card_in_a_list_are_not_its_items(site):
    text = "<p>The work is done in winter, when the roots rest.</p><p>It takes one dry day.</p>"
    names = ("Hedge planting", "Tree felling", "Lawn care")
    found = site(f"<h2>Our services</h2><ul>{each(f'<li><h3>{{}}</h3>{text}</li>', *names)}</ul>")
    assert found.subjects("service") == [*names]
    assert not found.facts("service_item")


def test_a_lead_in_that_says_more_than_included_is_kept(card):
    said = card("<p>Native shrubs.</p><h4>Tools we offer</h4><ul><li>Spades</li><li>Saws</li></ul>")
    assert said.endswith("_Tools we offer_\n- Spades\n- Saws")


def test_a_late_cue_names_no_audience(card):
    text = (
        "The council may claim back any grant that was spent on a wall but intended for families."
    )
    assert "Who it's for" not in card(f"<p>Native shrubs, dug in by hand.</p><p>{text}</p>")


def test_the_first_part_of_a_page_does_not_speak_for_the_service(site):
    parts = each(
        "<h2>{}</h2><p>{}</p>",
        "Mildew|It shows as a white dust on the young leaves in a dry June.",
        "Aphids|They gather on the soft tips, and the ants look after them.",
        "Frost|It browns the buds that have opened too early in the year.",
    )
    found = site(**{"services/hedges": f"<h1>Hedge planting</h1>{parts}"})
    assert found.pairs("service")["Hedge planting"] == ""


def test_a_stray_fee_is_no_example_of_the_prices(site):
    found = site(SERVICES, prices="<h1>Prices</h1><p>Late cancellation: £10</p>")
    assert "£10" in found.section("Pricing")
    assert "£10" not in found.section("FAQs")


def test_a_boast_does_not_say_what_the_company_does(site):
    boast = "We provide the highest level of work at a fair flat rate."
    found = site(SERVICES, intro=f"<p>{boast}</p>")
    assert boast in found.section("Company Overview")
    assert boast not in found.section("FAQs")


def test_the_overview_has_no_sentence_that_points_at_the_page(site):
    found = site("<p>Fernhill is a stockist of the following makes of mower and trimmer.</p>")
    assert "stockist" not in found.section("Company Overview")


def test_the_overview_keeps_to_the_sites_language(site):
    own = "Fernhill è un vivaio di famiglia che coltiva rose antiche e alberi da frutto in collina."
    other = "Fernhill is a family nursery that grows old roses and fruit trees up in the hills."
    more = "<p>Le piante crescono all'aperto e sono vendute in vaso durante tutto l'anno.</p>" * 3
    overview = site(intro=f"<p>{own}</p><p>{other}</p>{more}", lang="it").section("Company")
    assert own in overview
    assert other not in overview


def test_reviews_with_no_title_are_quoted_with_their_authors(site):
    quoted = site(each("<div><p>“{}”</p><p>{}</p></div>", *PRAISE)).section("Clients")
    assert quoted.endswith(each("\n> “{}” · {}", *PRAISE))


def test_reviews_that_every_page_repeats_are_quoted(tmp_path):
    praise = "<div>" + each("<div><p>“{}”</p><p>{}</p></div>", *PRAISE) + "</div>"
    topics = ["", "hedges", "ponds", "paths", "walls", "trees", "lawns", "beds"]
    pages = {
        f"/{x}": html(
            "Fernhill", f"<h1>Fernhill {x}</h1><p>We work on {x or 'gardens'}.</p>{praise}"
        )
        for x in topics
    }
    quoted = document(tmp_path, pages).section("Clients")
    assert quoted.endswith(each("\n> “{}” · {}", *PRAISE))


def test_the_staffs_own_words_are_no_reviews(site):
    found = site(team="<h1>Team</h1>" + each("<div><p>“{}”</p><p>{}</p></div>", *PRAISE))
    assert found.section("Clients") == NONE_FOUND


def test_a_title_over_a_widget_does_not_take_the_next_section(site):
    found = site(f"<h2>Our partners</h2><h2>About us</h2>{INTRO}")
    assert found.section("Clients") == "See “Our partners” at <https://firm.example/>"


def test_a_section_with_mock_latin_is_only_linked(site):
    filler = "Terra ventos habendum nubes aquae fuerat, tellus inter utque caelum erat quoque sibi."
    assert ">" not in site(f"<h2>Testimonials</h2><p>{filler}</p>").section("Clients")[:-1]


@pytest.mark.parametrize(
    "rest",
    ["<h2>Contact</h2><p>Ring the bell.</p>", "<div>4 Mill Lane, Ely CB7 4AA</div><p>Map</p>"],
)
def test_a_quoted_page_ends_with_its_topic(site, rest):
    text = "Every job starts with a walk round the garden, on a dry day."
    found = site(**{"how-we-work": f"<h1>How we work</h1><p>{text}</p>{rest}"})
    assert found.section("How It Works").endswith(f"> {text}")


def test_a_page_of_rates_with_no_word_of_them_is_only_linked(site):
    found = site(rates="<h1>Rooms and rates</h1><p>Sketches of the rooms are coming soon!</p>")
    assert "Sketches" not in found.section("Pricing")


def test_a_sentence_that_ends_in_a_link_is_never_given_by_half(site):
    text = "<p>Fill in the form for a</p><p><a href='/form'>🔗 first visit.</a></p>"
    rest = "<h3>2. Walk</h3><p>We walk round the garden with you.</p>"
    found = site(
        f"<h2>How it works</h2><h3>1. Ask</h3>{text}{rest}", services=f"{text}<p>Or ring</p>"
    )
    assert found.pairs("step")["Ask"] == "Fill in the form for a 🔗 first visit."
    assert "for a\n" not in found.section("Services")


def test_a_link_back_to_the_top_is_no_answer(site):
    pairs = ("Do you dig?|Yes, by hand.", "Do you mow?|Yes, weekly.")
    body = each("<h2>{}</h2><p>{}</p><p><a href='#top'>Up again</a></p>", *pairs)
    assert site(faq=f"<h1>FAQ</h1>{body}").values("faq") == ["Yes, by hand.", "Yes, weekly."]


def test_a_counters_caption_goes_with_its_figure(site):
    text = "The gardens that we look after lie all over the valley."
    found = site(f"<h2>Our clients</h2><p>{text}</p><div>0</div><div>Happy owners</div>")
    assert found.section("Clients").endswith(text)


def test_a_service_with_a_warranty_in_its_name_is_no_note(site):
    card = (
        "<div><h3>Warranty check</h3><p>A look at each plant before its first year ends.</p></div>"
    )
    assert not site(f"<h2>Our services</h2><div>{card}{OTHER_CARDS}</div>").facts("note")


@pytest.mark.parametrize(
    ("heading", "lines"),
    [
        ("Gardens made<br>to be <a href='/x'>lived in</a>", ["Gardens made to be lived in"]),
        (
            "We dig the plot.<br>then we plant",
            ["We dig the plot.", "then we plant"],
        ),
    ],
)
def test_a_heading_cut_inside_a_sentence_is_one_line(tmp_path, heading, lines):
    version = stored(tmp_path, {"/": html("Fernhill", f"<h2>{heading}</h2>{INTRO}")}).version
    home = Site(Sources(version, Corrections())).home
    assert [line.text for line in home.lines if line.level] == lines
