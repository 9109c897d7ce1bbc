"""Contacts, names and people come out whole and once, however the markup parts or joins them."""

import pytest

from tests.company.building import document, html

FIRM = "Larkspur Joinery"
INTRO = f"<h1>{FIRM}</h1><p>We make stairs and doors for houses all over the county.</p>"
FOOTER = f"<footer><p>© 2024 {FIRM}</p></footer>"
NONE_FOUND = "_None was found on the pages that were read._"


def site(folder, pages, *, home=INTRO, lang="en"):
    """`pages` maps a path to its title and its body."""
    links = "".join(f'<a href="{path}">{title}</a> ' for path, (title, _) in pages.items())
    frame = {"header": f"<nav>{links}</nav>", "footer": FOOTER, "lang": lang}
    inner = {
        path: html(f"{title} | {FIRM}", f"<main>{body}</main>", **frame)
        for path, (title, body) in pages.items()
    }
    return document(folder, {"/": html(FIRM, f"<main>{home}</main>", **frame), **inner})


def contact(folder, body, **options):
    return site(folder, {"/contact": ("Contact", f"<h1>Contact</h1>{body}")}, **options)


def card(name, role):
    return f'<div class="member"><h3>{name}</h3><p>{role}</p></div>'


def test_an_email_that_a_line_break_cuts_is_whole(tmp_path):
    cut = '<p><a href="mailto:events@woodhall.org">events@wood<br>hall.org</a></p>'
    found = contact(tmp_path, f"{cut}<p>ann@timbergroup.net</p>")
    assert set(found.values("email")) == {"events@woodhall.org", "ann@timbergroup.net"}


@pytest.mark.parametrize("label", ["E:", "Email:", "E-mail:"])
def test_a_label_glued_to_a_phone_does_not_cut_it(tmp_path, label):
    links = f'<a href="tel:01628418773">T: 01628 418 773</a><a href="#">{label} a@larkspur.uk</a>'
    assert contact(tmp_path, f"<p>{links}</p>").values("phone") == ["+44 1628 418 773"]


def test_an_international_number_on_the_home_page_needs_no_label(tmp_path):
    filler = "".join(f"<p>Our workshop has made stairs of kind {x}.</p>" for x in "abcdefghij")
    home = f"{INTRO}{filler}<div>+55 73 99418 7730</div>{filler}"
    found = site(tmp_path, {"/stairs": ("Stairs", "<p>Oak and ash.</p>")}, home=home)
    assert found.values("phone") == ["+55 73 99418 7730"]


@pytest.mark.parametrize(
    "headings", ["<h2>Contact Information</h2>", "<h5>Fees:</h5><p>Ask.</p><h5>Reachable on:</h5>"]
)
def test_a_members_own_page_gives_a_direct_line(tmp_path, headings):
    body = f"<h1>Ann Webb</h1><p>Partner</p>{headings}<p>Phone: (828) 418-7731</p>"
    pages = {
        "/contact": ("Contact", "<p>Phone: (828) 418-7730</p>"),
        "/team/ann-webb": ("Ann Webb", body),
    }
    assert "418-7731" in site(tmp_path, pages).pairs("phone")["Ann Webb"]


def test_a_registration_number_is_no_phone(tmp_path):
    rows = "<tr><td>電話</td><td>07-7418773</td></tr><tr><td>商業登記</td><td>64187730</td></tr>"
    body = f"<p>我們是一家製作手工餅乾的工廠，歡迎來電洽詢。</p><table>{rows}</table>"
    found = contact(tmp_path, body, home=body, lang="zh")
    assert "64187730" not in found.section("Contact")


@pytest.mark.parametrize(
    ("lines", "address"),
    [
        ("Jan van der Molenstraat 4<br>3741 XK Baarn", "Jan van der Molenstraat 4, 3741 XK Baarn"),
        ("Kom langs aan de Molenstraat 4<br>3741 XK Baarn", "Molenstraat 4, 3741 XK Baarn"),
    ],
)
def test_a_street_keeps_the_name_before_its_particles(tmp_path, lines, address):
    home = "<p>Wij maken trappen en deuren voor huizen in de hele provincie en daarbuiten.</p>"
    found = contact(tmp_path, f"{home}<p>{lines}</p>", home=home, lang="nl")
    assert found.values("address") == [address]


def test_a_states_code_is_no_word_and_ends_the_address(tmp_path):
    fields = ("Location", "Bethel, ME 04217", "Service Area", "All of Western Maine")
    found = contact(tmp_path, "".join(f"<div>{x}</div>" for x in fields))
    assert found.values("address") == ["Bethel, ME 04217"]


def test_a_maps_button_is_no_part_of_an_address(tmp_path):
    link = '<p><a href="https://www.google.com/maps/search/?q=x">{}</a></p>'.format
    address = "4100 Alder St, Suite 30, Norwalk, CT 06850"
    body = "<p>Small lot at corner of 9th Street and Alder Street</p>"
    found = contact(tmp_path, body + link("Open in Google Maps") + link(address))
    assert found.values("address") == [address]


def test_a_link_pasted_into_another_is_no_profile(tmp_path):
    link = '<a href="https://www.facebook.com/https://www.facebook.com/larkspur/">Facebook</a>'
    assert "com/https" not in contact(tmp_path, link).section("Contact")


def test_a_page_that_opens_with_contact_is_the_contact_page(tmp_path):
    body = "<h2>Contact</h2><p>Mon-Fri 9am-5pm</p><p>annwebb1991@gmail.com</p>"
    found = site(tmp_path, {"/page4": ("Four", body)})
    assert found.values("email") == ["annwebb1991@gmail.com"]
    assert "9am-5pm" in found.section("Contact")


def test_a_labelled_contact_person_may_follow_a_bullet(tmp_path):
    home = "<p>当社は木の階段と扉を作っている小さな工房です。お気軽にご相談ください。</p>"
    body = f"{home}<p>★担当者名 ：椛澤 寿一（かばさわ じゅいち）</p>"
    found = site(tmp_path, {"/p4": ("連絡先", body)}, home=home, lang="ja")
    assert found.subjects("person") == ["椛澤 寿一"]


def test_a_middle_initial_makes_no_second_person(tmp_path):
    team = card("Ann B. Webb", "Partner") + card('Mark "Gus" Hale', "Of Counsel")
    about = card("Ann Beth Webb", "Partner") + card("Mark G. Hale", "Of Counsel")
    pages = {"/team": ("Team", team), "/about": ("About", f"<h2>Our team</h2>{about}")}
    assert site(tmp_path, pages).values("person") == ["Partner", "Of Counsel"]


def test_a_former_employer_with_a_persons_name_is_no_member(tmp_path):
    posts = "<ul><li>Former:</li><li>CFO Henry Dawson Company</li></ul>"
    body = f"<h2>Our team</h2>{card('Ann Webb', 'Founder')}{card('Mark Hale', 'Director')}{posts}"
    found = site(tmp_path, {"/about": ("About", body)})
    assert found.subjects("person") == ["Ann Webb", "Mark Hale"]


@pytest.mark.parametrize(
    ("what", "people"),
    [
        ("He is a lively terrier who greets you", []),
        ("Oscar is our cat", []),
        ("Visitors are met by Oscar, a young spaniel", []),
        ("Visitors are met by our dog Oscar", []),
        ("He is a dog groomer", ["Oscar"]),
        ("He is a dog lover", ["Oscar"]),
        ("His companion is a terrier", ["Oscar"]),
        ("He has a dog. She is a terrier", ["Oscar"]),
    ],
)
def test_the_office_dog_is_no_member(tmp_path, what, people):
    body = (
        f"<h1>About us</h1><p>Oscar is with us in the workshop every day. {what}.</p>"
        f"<p>Oscar is also the official Chief Biscuit Officer of {FIRM}.</p>"
    )
    assert site(tmp_path, {"/about": ("About", body)}).subjects("person") == people


@pytest.mark.parametrize(
    "role",
    [
        "Office Dog",
        "Head of Security</p><p>Golden Retriever",
        "Chief Happiness Officer</p><p>Oscar is a three-year-old beagle with a nose for biscuits.",
    ],
)
def test_a_pets_card_is_no_members(tmp_path, role):
    body = f"<h2>Our team</h2>{card('Ann Webb', 'Founder')}{card('Oscar', role)}"
    assert site(tmp_path, {"/about": ("About", body)}).subjects("person") == ["Ann Webb"]


def test_a_member_may_share_a_given_name_with_a_dog(tmp_path):
    body = f"<h2>Our team</h2>{card('Oscar Webb', 'Founder')}<p>You may meet our dog Oscar.</p>"
    assert site(tmp_path, {"/about": ("About", body)}).subjects("person") == ["Oscar Webb"]


def test_a_closed_team_section_forbids_the_stock_line(tmp_path):
    closed = f"<h2>Meet the Team</h2>{card('Ann Webb', 'Founder')}"
    button = '<button aria-controls="more" aria-expanded="false">More</button>'
    body = f'{INTRO}{button}<section id="more" hidden>{closed}</section>'
    assert site(tmp_path, {"/about": ("About", body)}).section("Team") == NONE_FOUND


def test_a_given_name_in_the_menu_forbids_the_stock_line(tmp_path):
    pages = {"/p2": ("Why Sylvia", "<p>Wood has always been a joy to work with.</p>")}
    home = f"{INTRO}<p>Sylvia works quickly and with great care on every job.</p>"
    assert "not publicly listed" not in site(tmp_path, pages, home=home).section("Team")


def test_team_building_is_not_quoted_as_the_team(tmp_path):
    home = f"{INTRO}<h3>Corporate &amp; Team Building</h3><p>Build a bench together in a day.</p>"
    assert "bench" not in site(tmp_path, {}, home=home).section("Team")


def test_ornaments_are_no_part_of_the_name(tmp_path):
    assert document(tmp_path, {"/": html(f"::: {FIRM} :::", INTRO)}).built.company == FIRM


def test_a_page_that_a_plugin_calls_the_site_does_not_name_it(tmp_path):
    head = '<meta property="og:site_name" content="Stairs">'
    pages = {
        "/": html("Joiner in Ely", "<p>Stairs and doors. Ask us.</p>" * 4, footer=FOOTER),
        "/stairs": html("Stairs", "<p>Stairs of oak.</p>", head=head, footer=FOOTER),
    }
    assert document(tmp_path, pages).built.company == FIRM


def test_the_contact_pages_title_may_name_the_company(tmp_path):
    pages = {
        "/": html("Fine Stairs And Doors Made In Ely", f"<p>{FIRM} makes stairs for you.</p>"),
        "/contact": html(f"Contact {FIRM}", "<p>larkspurjoinery@gmail.com</p>"),
    }
    assert document(tmp_path, pages).built.company == FIRM


def test_a_bracket_glued_to_its_label_stays_with_the_phone(tmp_path):
    body = "<p><b>Phone</b>(828) 418-7730</p><p>4 Mill Street, Asheville, NC 28801</p>"
    assert contact(tmp_path, body).values("phone") == ["+1 (828) 418-7730"]


def test_phones_past_the_limit_are_in_dropped(tmp_path):
    found = contact(tmp_path, "".join(f"<p>Phone: (828) 418-77{n}</p>" for n in range(30, 51)))
    assert len(found.values("phone")) == 20
    assert found.built.notes["dropped"] == {"too many numbers": 1}


@pytest.mark.parametrize(
    ("lang", "credit"),
    [
        ("en", '<div><p>Built by Pixel Barn</p><a href="{}"><i class="icon"></i></a></div>'),
        (
            "en",
            '<div><p>Drawn and built by Pixel Barn</p><p>Jo</p><div><a href="{}"></a></div></div>',
        ),
        ("de", '<footer><p>gestaltet von <a href="{}">Jo Harker</a></p></footer>'),
    ],
)
def test_the_designers_profile_is_not_the_companys(tmp_path, lang, credit):
    own = "https://www.instagram.com/woodandglue"
    footer = f'<footer><a href="{own}">Instagram</a><p>© 2024 {FIRM}</p></footer>'
    footer += credit.format("https://github.com/joharker")
    pages = {
        path: html(FIRM, f"<main>{INTRO}<p>{path}</p></main>", footer=footer, lang=lang)
        for path in ("/", "/about")
    }
    assert document(tmp_path, pages).values("social") == [own]


def test_a_question_that_line_breaks_cut_is_whole(tmp_path):
    asked = ["Which woods<br>do you use<br>for stairs?", "Do you deliver?", "Can I visit?"]
    cards = "".join(
        f"<div><h5>{x}</h5><div>Answer {n} is here.</div></div>" for n, x in enumerate(asked)
    )
    found = site(tmp_path, {"/faq": ("FAQ", f"<h1>FAQ</h1>{cards}")})
    assert found.pairs("faq")["Which woods do you use for stairs?"] == "Answer 0 is here."


def test_a_linked_price_list_forbids_the_stock_line(tmp_path):
    body = (
        '<h1>Booking</h1><p>Write to us for a date.</p><p><a href="/a.pdf">Our price list</a></p>'
    )
    found = site(tmp_path, {"/booking": ("Booking", body)})
    assert NONE_FOUND in found.section("Pricing")


def test_a_signed_text_forbids_the_stock_line_for_the_team(tmp_path):
    body = "<h1>The workshop</h1><p>It all began with one stool.</p><p>Warmly, Sylvia</p>"
    assert NONE_FOUND in site(tmp_path, {"/workshop": ("Workshop", body)}).section("Team")


@pytest.mark.parametrize(
    ("lines", "addresses"),
    [
        (["12 Bank Street", "Ely CB7 4AB"], ["12 Bank Street, Ely CB7 4AB"]),
        (["Bank: St James Savings", "3 Mill Road", "Ely CB7 4AB"], []),
        ([FIRM, "Fenland Bank", "3 Mill Road", "Ely CB7 4AB"], []),
        (
            ["Quarry Lane", "Orange NSW 2800", "PO Box 52 Orange NSW 2800"],
            ["Quarry Lane, Orange NSW 2800", "PO Box 52 Orange NSW 2800"],
        ),
    ],
)
def test_a_street_is_not_taken_for_a_bank_or_a_post_box(tmp_path, lines, addresses):
    body = "<h2>Find us</h2>" + "".join(f"<p>{line}</p>" for line in lines)
    assert contact(tmp_path, body).values("address") == addresses


def test_an_about_page_gives_the_address_above_a_phone_with_its_room(tmp_path):
    address = "仙台市青葉区本町2-4-6コーポ若葉302号"
    body = f"<h1>会社概要</h1><p>{address}</p><p>022-274-6183</p>"
    found = site(tmp_path, {"/about": ("会社概要", body)}, lang="ja")
    assert found.values("address") == [address]
