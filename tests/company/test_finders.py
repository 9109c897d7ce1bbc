"""Traps that single pages set."""

import pytest

from kbcrawler.company.shape import NO_ANSWER, UNCONFIRMED
from kbcrawler.content.blocks import Selectors
from tests.company.building import document, html, json_ld

HOME = html("Fernhill", "<p>Fernhill is a garden design studio for small city plots.</p>")


@pytest.fixture
def site(tmp_path):
    def build(home=HOME, **pages):
        named = {
            f"/{name}": html(name.title(), f"<main>{body}</main>") for name, body in pages.items()
        }
        return document(tmp_path, {"/": home} | named)

    return build


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("Phone: +44 20 7946 0312 / +44 20 7946 0877", ["+44 20 7946 0312", "+44 20 7946 0877"]),
        ("Call (212) 555-0181 (212) 555-0164", ["(212) 555-0181", "(212) 555-0164"]),
        ("Tel/Fax: +49 30 901820", ["+49 30 901820"]),
        ("Fax: +44 20 7946 0312", []),
        ("VAT 440 7946 03, since 1998-2024, on 12.03.2021", []),
        ("Phone: 123-456-7890", []),
        ('<a href="tel:+442079460999">+44 20 7946 0312</a>', ["+44 20 7946 0312"]),
        ('<a href="tel:+442079460312">Call us</a>', ["+442079460312"]),
    ],
)
def test_phones(site, text, phones):
    assert site(contact=f"<p>{text}</p>").values("phone") == phones


def test_a_number_that_may_be_made_up_is_marked(site):
    assert f"+1 555 123 4567 {UNCONFIRMED}" in site(contact="<p>+1 555 123 4567</p>").text


def test_an_address_behind_cloudflare_is_decoded_and_a_misspelt_one_left_out(site):
    code = "2a" + "".join(f"{byte ^ 0x2A:02x}" for byte in b"studio@firm.example")
    found = site(
        contact=f'<p><span data-cfemail="{code}">[email protected]</span></p>',
        privacy="<p>Write to stdio@firm.example, or complain to desk@watchdog.example.</p>",
    )
    assert found.values("email") == ["studio@firm.example"]


def test_a_footer_and_a_contact_page_that_disagree_are_both_marked(site):
    home = HOME.replace("</body>", "<footer>4 Reed Street, Bath BA1 2QP</footer></body>")
    found = site(home, contact="<p>17 Kiln Lane, Bath BA2 6AA</p>")
    assert [fact["unconfirmed"] for fact in found.facts("address")] == [True, True]
    assert "Where is" not in found.section("FAQs")


def test_branches_listed_together_are_not_a_disagreement(site):
    found = site(contact="<p>4 Reed Street, Bath BA1 2QP</p><p>17 Kiln Lane, Wells BA5 2AA</p>")
    assert [fact["unconfirmed"] for fact in found.facts("address")] == [False, False]


def test_structured_data_fills_in_what_the_page_does_not_show(site):
    business = {
        "@type": "LocalBusiness",
        "name": "Fernhill",
        "telephone": "+44 20 7946 0312",
        "foundingDate": "2004-05-01",
        "address": {"streetAddress": "4 Reed Street", "addressLocality": "Bath"},
        "openingHours": "Mo-Su 09:00-17:00",
        "review": {"author": {"@type": "Organization", "telephone": "+44 20 7946 0999"}},
    }
    broken = '<script type="application/ld+json">{"name": </script>'
    found = site(html("Fernhill", "<p>Gardens.</p>", head=broken + json_ld(business)))
    assert found.values("phone") == ["+44 20 7946 0312"]
    assert found.values("address") == ["4 Reed Street, Bath"]
    assert found.values("founded") == ["2004"]
    assert f"**Office Hours:** Mo-Su 09:00-17:00 {UNCONFIRMED}" in found.text


def test_hidden_text_is_no_source_but_a_closed_answer_is(site):
    found = site(
        contact='<p style="display: none">Phone: +44 20 7946 0666</p><p>Write to us.</p>',
        about="<h1>About</h1><p hidden>Fernhill is a front for something else, they say.</p>",
        faq="<div><button>Do you travel?</button><div hidden>Within Somerset.</div></div>",
    )
    assert "0666" not in found.text
    assert "a front" not in found.text
    assert found.pairs("faq") == {"Do you travel?": "Within Somerset."}


def test_removed_selectors_reach_the_facts(tmp_path):
    pages = {
        "/": HOME,
        "/contact": html("Contact", "<p class=ad>+44 20 7946 0666</p><p>Hello.</p>"),
    }
    assert not document(tmp_path, pages, selectors=Selectors(remove=(".ad",))).facts("phone")


def test_sums_that_are_not_prices(site):
    found = site(
        work="""<h2>Results</h2><ul><li>Boundary dispute $250,000</li></ul>
        <p>We raised $3.8M.</p><form><label>Budget: $1,000 - $5,000</label></form>""",
        careers="<p>Salary: from $40,000 per year</p>",
    )
    assert found.section("Pricing").startswith("_Pricing is not listed publicly.")


def test_a_table_with_plans_as_columns(site):
    found = site(
        pricing="""<table><tr><th></th><th>Patio</th><th>Meadow</th></tr>
        <tr><td>Price</td><td>£400</td><td>£900</td></tr>
        <tr><td>Visits</td><td>1</td><td>3</td></tr></table>"""
    )
    assert found.pairs("price") == {"Patio": "£400", "Meadow": "£900"}


def test_a_tables_columns_keep_their_headers_and_its_currency(site):
    found = site(
        pricing="""<table><tr><th>Job</th><th>Weekday, £</th><th>Sunday, £</th></tr>
        <tr><td rowspan="2">Mowing</td><td>20</td><td>30</td></tr><tr><td>25</td><td>35</td></tr>
        <tr><td>Raking</td><td>Included</td><td>10</td></tr></table>"""
    )
    assert found.pairs("price")["Raking"] == "Weekday, £: Included; Sunday, £: 10"
    assert "Weekday, £" not in found.subjects("price")


def test_two_pricing_pages_that_disagree_are_marked(site):
    found = site(pricing="<p>Survey: £80</p>", fees="<p>Survey: £95</p>")
    assert found.section("Pricing").count(UNCONFIRMED) == 2


def test_titles_that_stand_before_all_their_texts_are_matched_by_their_words(site):
    body = """<h2>Our services</h2><div class=t>Planting plans</div><div class=t>Pond building</div>
    <div class=t>Lighting</div>
    <div class=t>Building a pond takes two weeks from the first dig.</div>
    <div class=t>Planting plans list every plant with its place.</div>"""
    assert site(html("Fernhill", body)).pairs("service") == {
        "Planting plans": "Planting plans list every plant with its place.",
        "Pond building": "Building a pond takes two weeks from the first dig.",
        "Lighting": "",
    }


def test_selling_points_under_a_services_title_are_not_services(site):
    points = "".join(f"<h3>{x}</h3>" for x in ("Faster results", "Save water", "Better borders"))
    assert not site(html("Fernhill", f"<h2>Garden solutions</h2>{points}")).facts("service")


def test_a_themes_sample_person_is_known_by_its_sample_address(site):
    card = "<div><h3>{}</h3><p>{}</p><p>{}</p></div>".format
    team = card("Oona Pell", "Founder", "") + card("Dana Whit", "Manager", "info@mysite.com")
    assert site(team=team).subjects("person") == ["Oona Pell"]


def test_faqs_have_no_cap_and_a_missing_answer_is_said(site):
    asked = "".join(f"<h2>Is plant {n} hardy?</h2><p>It is, to zone {n}.</p>" for n in range(300))
    found = site(faq=f"{asked}<h2>Do you deliver?</h2>")
    assert len(found.facts("faq")) == 301
    assert f"**Q: Do you deliver?**\nA: {NO_ANSWER}" in found.text


def test_faqs_of_other_pages_stand_under_their_names(site):
    def page(answer):
        entity = {"name": "How long does it take?", "acceptedAnswer": {"text": f"<p>{answer}</p>"}}
        return "<p>Read on.</p>" + json_ld({"@type": "FAQPage", "mainEntity": [entity]})

    faqs = site(ponds=page("Two weeks."), lawns=page("A day.")).section("FAQs")
    assert "### Ponds\n\n**Q: How long does it take?**\nA: Two weeks." in faqs
    assert "### Lawns\n\n**Q: How long does it take?**\nA: A day." in faqs


def test_questions_as_an_articles_headings_are_not_faqs(site):
    body = "<h2>Why mulch?</h2><p>It keeps water in.</p><h2>When?</h2><p>In spring.</p>"
    assert not site(mulching=body).facts("faq")


def test_deep_nesting_and_an_empty_site_give_a_document(tmp_path):
    deep = "<div>" * 5000 + "Fernhill is a studio that designs small gardens." + "</div>" * 5000
    assert "Fernhill is a studio" in document(tmp_path, {"/": html("Fernhill", deep)}).text
    (tmp_path / "empty").mkdir()
    assert document(tmp_path / "empty", {}).built.company == "firm.example"


def test_faqs_typed_by_hand_in_bold(site):
    found = site(
        faq="""<p><b>Do you weed?</b> Only by hand.</p><p><b>Want to cancel?</b><br>Tell us.</p>
        <p><b>Payment</b></p><p><b>Do you take cards?</b></p><p>Yes.</p>
        <p><b>Still have questions?</b></p><p>Write to us.</p>"""
    )
    assert found.pairs("faq") == {
        "Do you weed?": "Only by hand.",
        "Want to cancel?": "Tell us.",
        "Do you take cards?": "Yes.",
    }


def test_first_names_and_credentials(site):
    card = "<div><h3>{}</h3><p>{}</p></div>".format
    team = card("Oona", "Senior Stylist") + card("Ravi Menon, DDS", "Dentist")
    found = site(team=f"<h2>Engineering</h2>{team}<p><b>Ada Quill</b> Office Manager</p>")
    assert found.pairs("person") == {
        "Oona": "Senior Stylist",
        "Ravi Menon, DDS": "Dentist",
        "Ada Quill": "Office Manager",
    }


def test_what_only_the_menu_names_is_marked_as_unconfirmed(site):
    names = {"ponds": "Pond building", "lawns": "Lawn laying", "about": "About"}
    menu = "".join(f'<a href="/{path}">{name}</a>' for path, name in names.items())
    found = site(
        HOME.replace("<body>", f"<body><nav>{menu}</nav>"),
        ponds="<p>Pond building takes two weeks, from digging to planting.</p>",
        lawns="<p>Lawn laying takes one day, with turf from a local farm.</p>",
        about="<p>The studio has four people and a van.</p>",
    )
    marks = {fact["subject"]: bool(fact["unconfirmed"]) for fact in found.facts("service")}
    assert marks == {"Pond building": True, "Lawn laying": True}
    assert "offers" not in found.section("Company")


def test_the_columns_after_a_price_are_its_conditions(site):
    found = site(
        pricing="""<table><tr><th>Plan</th><th>Price</th><th>Includes</th></tr>
        <tr><td>Patio</td><td>£40 per month</td><td>Two visits</td></tr></table>"""
    )
    assert found.section("Pricing") == "- **Patio:** £40 per month — Includes: Two visits"


def test_the_overview_says_a_sentence_once(site):
    said = "Fernhill is a garden design studio for small city plots."
    more = "Four designers draw, dig and plant every border themselves, from March until November."
    home = html(
        "Fernhill", f"<p>{said} {more}</p>", head=f'<meta name=description content="{said}">'
    )
    assert site(home).section("Company").count(said) == 1
