"""The site's words are quoted whole, and only under a heading or a label that they fit."""

import pytest

from kbcrawler.company.shape import NONE_FOUND
from tests.company.building import OTHER_CARDS, document, html, json_ld

ABOUT = "<p>Fernhill is a garden firm that looks after lawns and ponds in Marion.</p>"


def home(folder, body, *, title="Fernhill", pages=None, **parts):
    return document(folder, {"/": html(title, f"<main>{body}</main>", **parts), **(pages or {})})


def card(folder, body):
    cards = f"<div><div><h3>Hedge laying</h3>{body}</div>{OTHER_CARDS}</div>"
    text = home(folder, f"<h2>Our services</h2>{cards}").section("Services")
    return text.partition("### Hedge laying")[2].partition("###")[0].strip()


def own_page(folder, body):
    names = {"hedges": "Hedge laying", "lawns": "Lawn care", "ponds": "Pond cleaning"}
    links = "".join(f"<li><a href='/services/{x}'>{name}</a></li>" for x, name in names.items())
    pages = {
        f"/services/{x}": html(name, f"<main><h1>{name}</h1>{body * (x == 'hedges')}</main>")
        for x, name in names.items()
    }
    text = home(folder, f"<h2>Our services</h2><ul>{links}</ul>", pages=pages).section("Services")
    return text.partition("### Hedge laying")[2].partition("###")[0].strip()


def test_a_description_is_read_across_its_line_breaks(tmp_path):
    text = card(tmp_path, "<p>Stems cut by hand and never by machine,<br>Devon style or plain.</p>")
    assert text == "**What it is:** Stems cut by hand and never by machine, Devon style or plain."


@pytest.mark.parametrize("term", ["(hawthorn and hazel only)", "Within 6 months of planting."])
def test_a_condition_is_not_what_a_service_is(tmp_path, term):
    assert card(tmp_path, f"<p>{term}</p>") == f"> {term}"


def test_a_text_under_a_subheading_is_quoted_with_it(tmp_path):
    text = card(tmp_path, "<h4>Hawthorn</h4><p>This shrub is thorny and flowers in May.</p>")
    assert text == "> Hawthorn · This shrub is thorny and flowers in May."


def test_a_card_may_open_with_also(tmp_path):
    text = "We also come in winter, when the birds have left their nests."
    assert text in card(tmp_path, f"<p>{text}</p>")


def test_a_placeholder_describes_nothing(tmp_path):
    assert card(tmp_path, "<p>More information will be added.</p>") == ""


def test_a_category_lists_its_parts_and_takes_the_text_of_none(tmp_path):
    parts = {
        "Midland style": "Stakes and binders hold the stems against cattle.",
        "Devon style": "A low hedge is pinned to the top of a bank.",
        "Welsh style": "Dead wood is woven in to stop the sheep.",
    }
    text = own_page(tmp_path, "".join(f"<h3>{x}</h3><p>{y}</p>" for x, y in parts.items()))
    assert text.splitlines() == [f"- {x} · {y}" for x, y in parts.items()]


@pytest.mark.parametrize(
    "rest",
    [
        "<p>It is not suitable for anyone with a young hedge.</p>",
        "<h2>Holly hedge care</h2><p>Holly is ideal for families who want a screen all year.</p>",
    ],
)
def test_a_warning_or_a_part_gives_no_audience(tmp_path, rest):
    text = own_page(tmp_path, f"<p>Hedge laying is a way to renew an old hedge.</p>{rest}")
    assert text == "**What it is:** Hedge laying is a way to renew an old hedge."


def test_a_breadcrumb_is_no_list_of_a_service(tmp_path):
    trail = "<li><a href='/'>Start</a></li><li><a href='/a'>Gardens</a></li><li>Old hedges</li>"
    assert "Gardens" not in card(tmp_path, f"<ul>{trail}</ul>")


@pytest.mark.parametrize(
    "aside",
    [
        "Fernhill is an old word for a slope where bracken grows thickly.",
        "Fernhill is a busy firm, so please leave a message when we are out.",
        "Fernhill is a growing firm and we are hiring gardeners for the summer.",
    ],
)
def test_an_aside_is_not_the_overview(tmp_path, aside):
    result = home(tmp_path, f"<p>{aside}</p>{ABOUT}")
    assert "garden firm" in result.section("Company Overview")
    assert aside not in result.section("Company Overview") + result.section("FAQs")


def test_a_welcome_is_quoted(tmp_path):
    text = "Welcome to Fernhill, the garden firm of Marion and its villages."
    assert f"“{text}”" in home(tmp_path, f"<p>{text}</p>").section("Company Overview")


def test_the_headline_stands_in_for_an_overview_and_an_address_does_not(tmp_path):
    footer = "<footer><address>4 Kiln Lane, Marion, OH 43302</address></footer>"
    body = "<h1>Fernhill</h1><h2>Gardeners for Marion and its villages</h2>"
    text = home(tmp_path, body, footer=footer).section("Company Overview")
    assert "Gardeners for Marion" in text
    assert "Kiln Lane" not in text


def test_a_phone_is_no_part_of_the_name(tmp_path):
    footer = "<footer><p>© 2021 Fernhill Gardens 614 - 555 - 0142</p></footer>"
    assert home(tmp_path, ABOUT, title="Home", footer=footer).built.company == "Fernhill Gardens"


def test_a_name_above_a_review_is_not_quoted_below_the_last(tmp_path):
    said = {
        "Ida": "We love our new lawn and sit on it daily.",
        "Tom": "My pond is clear again now.",
    }
    reviews = "".join(f"<p>{x}, 2021</p><p class='review'>{y}</p>" for x, y in said.items())
    text = home(tmp_path, f"{ABOUT}<div>{reviews}</div>").section("Clients")
    assert said["Ida"] in text
    assert "Tom" not in text


def test_the_partners_to_meet_are_not_business_partners(tmp_path):
    body = "<h2>Meet the partners</h2><p>Ida Marsh has laid hedges here for twenty years.</p>"
    assert "Ida" not in home(tmp_path, ABOUT + body).section("Clients")


def test_an_icon_is_no_name_of_a_step(tmp_path):
    steps = "".join(
        f"<div><div>{n}</div><div>🌱</div><div>{name}</div><p>We do this on day one.</p></div>"
        for n, name in enumerate(("Measure the plot", "Dig the beds"), 1)
    )
    result = home(tmp_path, f"<h2>How it works</h2>{steps}")
    assert result.subjects("step") == ["Measure the plot", "Dig the beds"]


def test_a_quiz_is_no_process(tmp_path):
    quiz = "<h2>How it works</h2><div>Step 1 of 3</div><p>Under 2.5 acres</p><p>2.5 to 5 acres</p>"
    assert not home(tmp_path, quiz).facts("step")


def test_a_process_in_prose_is_quoted_from_a_page_of_the_menu(tmp_path):
    text = "We walk the garden with you, and send a plan within the week."
    page = html("New here", f"<main><h2>What to expect on the first visit</h2><p>{text}</p></main>")
    menu = "<nav><a href='/'>Home</a><a href='/new'>New here</a></nav>"
    assert text in home(tmp_path, ABOUT, header=menu, pages={"/new": page}).section("How It")


def test_a_missing_page_of_the_menu_may_have_prices(tmp_path):
    menu = "<nav><a href='/'>Home</a><a href='Sheds.html'>Sheds</a></nav>"
    assert home(tmp_path, ABOUT, header=menu).section("Pricing") == NONE_FOUND


def test_a_site_in_the_first_person_is_not_said_to_present_nobody(tmp_path):
    body = "<p>I have laid hedges for twenty years.</p><p>My tools are an axe and a hook.</p>"
    assert home(tmp_path, body).section("Team") == NONE_FOUND


def test_a_part_that_is_a_list_is_not_described_by_its_first_entry(tmp_path):
    plants = "<p>Common field maple</p><p>Purple garden hazel</p><p>Wild dog rose</p>"
    others = plants.replace("<p>", "<p>Young ")
    text = own_page(tmp_path, f"<h3>Native mix</h3>{plants}<h3>Quick mix</h3>{others}")
    assert text.splitlines() == ["- Native mix", "- Quick mix"]


def test_a_paragraph_that_points_back_is_not_quoted_alone(tmp_path):
    body = "<p>Slow work makes for a hedge that lasts.</p>"
    body += "<p>This belief is why Fernhill has kept its customers for so long.</p>"
    assert "This belief" not in home(tmp_path, body + ABOUT).section("Company Overview")


def test_a_form_for_feedback_is_not_quoted_as_reviews(tmp_path):
    fields = "".join(f"<label>{x}<input></label>" for x in ("Name", "Town", "Rating"))
    body = f"<h1>Feedback</h1><p>Tell us how the work went at your place.</p><form>{fields}</form>"
    pages = {"/feedback": html("Feedback", f"<main>{body}</main>")}
    menu = "<nav><a href='/'>Home</a><a href='/feedback'>Feedback</a></nav>"
    assert home(tmp_path, ABOUT, header=menu, pages=pages).section("Clients") == NONE_FOUND


@pytest.mark.parametrize(
    "text",
    [
        "consists of cutting each stem half through and bending it along the row.",
        "Discover how an old row of thorns can become a fence that lives for decades.",
    ],
)
def test_a_cards_only_paragraph_is_quoted_however_it_starts(tmp_path, text):
    assert text in card(tmp_path, f"<p>{text}</p>")


def test_a_caption_may_follow_the_price(tmp_path):
    text = "Stems bent and staked by hand"
    assert card(tmp_path, f"<div>$15</div><p>{text}</p>") == f"**What it is:** {text}"


def test_an_address_is_no_list_of_a_service(tmp_path):
    contacts = "<li>4 Kiln Lane, Marion, OH 43302</li><li>Side gate by the barn</li>"
    assert card(tmp_path, f"<ul>{contacts}</ul>") == ""


def test_numbered_services_are_no_steps(tmp_path):
    cards = "".join(
        f"<div><div>0{n}</div><h3>{name}</h3><p>We do this work in spring and autumn.</p></div>"
        for n, name in enumerate(("Hedge laying", "Lawn care", "Pond cleaning"), 1)
    )
    result = home(tmp_path, f"<h2>Our services and how they help</h2><div>{cards}</div>")
    assert result.subjects("service")
    assert not result.facts("step")


def test_a_name_in_the_footer_may_be_the_owners(tmp_path):
    footer = "<footer><p>Fernhill - Sarah Whitlock</p></footer>"
    assert "not publicly listed" not in home(tmp_path, ABOUT, footer=footer).section("Team")


@pytest.mark.parametrize(
    ("title", "lang", "name"),
    [
        ("Official website of Fernhill Gardens", "en", "Fernhill Gardens"),
        ("青禾园艺官网", "zh", "青禾园艺"),
        ("青葉園芸｜若松市", "ja", "青葉園芸"),
    ],
)
def test_a_title_loses_what_is_not_the_name(tmp_path, title, lang, name):
    assert home(tmp_path, "<p>…</p>", title=title, lang=lang).built.company == name


def test_a_paragraph_wins_over_the_badges_above_it(tmp_path):
    text = "Stems bent and staked by hand, as they have been for ages."
    assert text in card(tmp_path, f"<div>2 workers 40 m a day</div><p>{text}</p>")


def test_the_answer_on_cost_is_not_what_a_service_is(tmp_path):
    body = "<h2>What does it cost?</h2><p>Hedge laying is a job that no grant covers.</p>"
    assert "What it is" not in own_page(tmp_path, body)


@pytest.mark.parametrize(("kind", "is_doubted"), [("GardenStore", False), ("Physician", True)])
def test_an_industry_that_only_markup_gives_is_doubted(tmp_path, kind, is_doubted):
    head = json_ld({"@type": kind, "name": "Fernhill"})
    (fact,) = home(tmp_path, ABOUT, head=head).facts("industry")
    assert fact["unconfirmed"] is is_doubted


def test_a_call_to_the_reader_is_not_quoted_among_reviews(tmp_path):
    body = (
        "<h2>Testimonials</h2><div><p>“They laid our hedge in two days, and it has thrived.”</p>"
        "<p>T Tom Whitlock</p></div><p>Have we worked for you too? Your word counts with us.</p>"
    )
    text = home(tmp_path, ABOUT + body).section("Clients")
    assert text.endswith("thrived.” · Tom Whitlock")
