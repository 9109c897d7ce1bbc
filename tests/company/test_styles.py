"""What the finders make of whole sites. Each site is built once."""

import json

import pytest

from kbcrawler.company.shape import MIN_FAQS, Section
from kbcrawler.text.normalize import fold
from tests.company import styles
from tests.company.building import document

SITES = ["SAAS", "RESTAURANT", "PRAXIS", "CLINIC", "SHOP", "MANUAL"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return {name: document(tmp_path_factory.mktemp(name), getattr(styles, name)) for name in SITES}


@pytest.mark.parametrize("site", SITES)
def test_every_document_has_the_ten_sections_and_no_unverified_fact(built, site):
    assert list(built[site].sections) == list(Section)
    assert not any("quote" in reason for reason in built[site].built.notes["dropped"])


@pytest.mark.parametrize("site", SITES)
def test_each_fact_points_to_the_lines_that_state_it(built, site):
    lines = built[site].text.splitlines()
    for fact in json.loads(built[site].built.facts_json)["facts"]:
        assert fact["evidence"]
        if fact["kind"] != "topic_page":
            stated = fold(" ".join(lines[number - 1] for number in fact["lines"]))
            said = fact["value"].partition(". ")[0] or fact["subject"]
            assert fold(said) in stated


@pytest.mark.parametrize(
    ("site", "name"),
    [
        ("SAAS", "Shiftwren"),
        ("RESTAURANT", "Ember & Gull"),
        ("PRAXIS", "Zahnarztpraxis Lindenhof"),
        ("CLINIC", "Берёзка"),
        ("SHOP", "Kettle Lane"),
        ("MANUAL", "Quillbase"),
    ],
)
def test_name(built, site, name):
    assert built[site].text.startswith(f"# {name} - Company Knowledge Base\n")


def test_the_profile_is_the_companys_own_and_not_a_customers(built):
    overview = built["SAAS"].section("Company")
    assert overview.startswith("Shiftwren is a scheduling tool for cafés, clinics and shops.")
    assert "**Founded:** 2019\n\n**Headquarters:** Leeds\n\n**Company Type:** Ltd" in overview
    assert built["PRAXIS"].values("founded") == ["1998"]
    assert built["CLINIC"].values("founded") == ["2009"]


def test_praise_and_the_first_person_are_quoted(built):
    assert "“Kettle Lane is the finest tea merchant" in built["SHOP"].section("Company")
    assert "“We are a family restaurant" in built["RESTAURANT"].section("Company")


@pytest.mark.parametrize(
    ("site", "services"),
    [
        ("SAAS", ["Rota builder", "Time clock"]),
        ("PRAXIS", ["Prophylaxe", "Implantate", "Kinderzahnheilkunde"]),
        ("CLINIC", ["УЗИ", "Приём терапевта"]),
        ("SHOP", ["Black Tea", "Teaware"]),
    ],
)
def test_each_service_once_in_the_main_language(built, site, services):
    assert built[site].subjects("service") == services


def test_only_a_list_of_what_is_included_is_given_as_one(built):
    assert built["SAAS"].values("service_item") == ["Shift templates", "Conflict warnings"]


def test_steps_industries_and_clients(built):
    saas = built["SAAS"]
    assert saas.subjects("step") == ["Import your staff", "Set the rules", "Publish"]
    assert saas.subjects("industry_served") == ["Hospitality", "Healthcare", "Retail"]
    assert saas.subjects("client") == ["Moss Bakery", "Northdock", "Pell Vets"]
    assert "### Step 2: Приём\n\nВрач проводит осмотр" in built["CLINIC"].text


@pytest.mark.parametrize(
    ("site", "team"),
    [
        ("SAAS", {"Ines Okafor": "Co-founder & CEO", "Tomas van der Berg": "Head of Engineering"}),
        (
            "PRAXIS",
            {
                "Dr. med. dent. Frauke Tiedemann": "Zahnärztin und Inhaberin",
                "Jonas Hofmeister": "Zahnmedizinischer Fachangestellter",
            },
        ),
        (
            "CLINIC",
            {"Зорина Алла Петровна": "Главный врач, кардиолог", "Ветров Глеб Ильич": "Терапевт"},
        ),
    ],
)
def test_the_team_has_no_reviewer_and_no_sample_person(built, site, team):
    assert built[site].pairs("person") == team


@pytest.mark.parametrize(
    ("site", "prices"),
    [
        (
            "SAAS",
            {
                "Seedling": "Free",
                "Grower": "$49 per month",
                "Orchard": "$129/month",
                "Enterprise": "Custom",
            },
        ),
        (
            "RESTAURANT",
            {
                "Grilled Sardines": "$14",
                "Charred Leeks": "$11",
                "Burnt Cheesecake": "$9",
                "Plum Sorbet": "$7.50",
            },
        ),
        ("PRAXIS", {"Zahnreinigung — 60 Min.": "ab 89,00 €", "Bleaching — 90 Min.": "1.250,- €"}),
        ("CLINIC", {"УЗИ сердца": "2 400 ₽", "УЗИ почек": "1 500 ₽"}),
        ("SHOP", {"Assam Breakfast": "£8.50", "Smoked Oolong": "£11.00"}),
    ],
)
def test_prices_are_current_and_under_their_own_names(built, site, prices):
    assert built[site].pairs("price") == prices


def test_the_pricing_page_outranks_the_home_page_and_an_old_post(built):
    text = built["SAAS"].text
    assert "All prices exclude VAT." in text
    assert not any(old in text for old in ("$69", "$39", "$29", "$4,000"))


@pytest.mark.parametrize(
    ("site", "emails", "phones", "addresses"),
    [
        ("SAAS", ["hello@firm.example"], [], []),
        (
            "RESTAURANT",
            ["table@firm.example"],
            ["+1 (207) 555-0142"],
            ["48 Tallow Wharf Road, Portland, ME 04101"],
        ),
        ("PRAXIS", ["praxis@firm.example"], ["+49 561 / 470 29 10"], ["Ulmenweg 12, 34117 Kassel"]),
        (
            "CLINIC",
            ["berezka-tver@mail.ru"],
            ["+7 (4822) 41-77-30"],
            ["170100, г. Тверь, ул. Вольная, д. 7"],
        ),
        ("SHOP", [], ["+44 113 496 0731"], ["9 Malt Yard, Leeds LS1 4DY"]),
    ],
)
def test_contacts_are_the_companys_own(built, site, emails, phones, addresses):
    found = [built[site].values(kind) for kind in ("email", "phone", "address")]
    assert found == [emails, phones, addresses]


def test_profiles_are_not_share_buttons_or_the_builders(built):
    assert built["SAAS"].values("social") == ["https://x.com/shiftwren"]
    assert built["RESTAURANT"].values("social") == ["https://instagram.com/emberandgull"]
    assert built["CLINIC"].values("social") == ["https://vk.com/berezka_tver"]


def test_hours_response_time_and_form(built):
    hours = "Tue – Thu 5pm – 9pm; Fri – Sat 5pm – 10:30pm; Sun – Mon Closed"
    assert built["RESTAURANT"].values("office_hours") == [hours]
    assert built["PRAXIS"].values("office_hours") == [
        "Mo – Do 8:00 – 18:00 Uhr; Fr 8:00 – 13:00 Uhr"
    ]
    assert built["SHOP"].values("response_time") == ["We reply to emails within one working day."]
    assert built["SHOP"].values("contact_form") == ["Name, Email, Comment"]


def test_faqs_are_word_for_word_however_they_are_marked_up(built):
    assert built["SAAS"].pairs("faq") == {
        "Can I cancel at any time?": "Yes. Your plan ends with the month.",
        "Is there a trial?": "Every plan has 14 days free.",
    }
    assert built["PRAXIS"].pairs("faq") == {
        "Zahlt die Kasse?": "Viele Kassen zahlen einen Zuschuss.",
        "Parken an der Praxis": "Im Hof sind vier Plätze.",
        "Tut das weh?": "Nein.\n- Wir betäuben örtlich.",
    }
    questions = ["Do you ship abroad?", "How long does tea keep", "Is it organic?"]
    assert built["SHOP"].subjects("faq") == questions


@pytest.mark.parametrize("site", ["SAAS", "PRAXIS", "CLINIC", "SHOP"])
def test_further_faqs_are_made_to_reach_eight(built, site):
    assert built[site].section("FAQs").count("**Q: ") == MIN_FAQS


def test_a_restaurant_with_a_short_menu_offers_its_courses_and_prices_its_dishes(built):
    dishes = {"Grilled Sardines", "Charred Leeks", "Burnt Cheesecake", "Plum Sorbet"}
    assert set(built["RESTAURANT"].subjects("service")) == {"Starters", "Desserts"}
    assert set(built["RESTAURANT"].subjects("price")) >= dishes


def test_a_manuals_examples_are_not_facts_but_its_faqs_are(built):
    manual = built["MANUAL"]
    assert not any(manual.facts(kind) for kind in ("service", "person", "price", "email", "phone"))
    assert manual.subjects("faq") == ["How do I open a file?"]
    assert ' with quill.open("a") as db:\n     db.read()\n' in manual.text
