"""Whose a contact is, what belongs to it, and which of several names is the company's."""

import pytest

from tests.company.building import document, html, json_ld

FOOTER = (
    "<footer><p>4 Mill Road, Ely CB7 4AA</p><p>Phone: +44 1353 418773</p>"
    "<p>post@fernhill.org</p></footer>"
)
PHONE = "+44 1353 418773"


def site(folder, pages, footer=FOOTER):
    """Build the document of a home page and `pages`, which maps each title to its content."""
    links = "".join(f'<a href="/{title.lower()}">{title}</a>' for title in pages)
    header = f"<header><nav>{links}</nav></header>"
    paths = {"/": ("Home", "")} | {f"/{x.lower()}": (x, body) for x, body in pages.items()}
    return document(
        folder,
        {
            path: html(
                f"{title} | Fernhill",
                f"<main><h1>{title}</h1>{body}</main>",
                header=header,
                footer=footer,
            )
            for path, (title, body) in paths.items()
        },
    )


def in_footer(folder, block, lang="en", head=""):
    body = f"<main><h1>Fernhill</h1></main><footer>{block}</footer>"
    return document(folder, {"/": html("Fernhill", body, lang=lang, head=head)})


def test_a_direct_line_bears_the_name_on_its_card(tmp_path):
    card = "<h3>Ann Webb</h3><p>Designer</p><p>Tel: +44 7911 418774</p>"
    assert site(tmp_path, {"Team": card}).pairs("phone") == {
        "": PHONE,
        "Ann Webb": "+44 7911 418774",
    }


def test_a_number_on_another_page_counts_only_beside_a_known_contact(tmp_path):
    own = "<h3>Weddings</h3><p>Tel: +44 7911 418774</p><p>post@fernhill.org</p>"
    other = "<h3>Marquee Hire</h3><p>A firm nearby</p><p>Tel: +44 7911 418775</p>"
    found = site(tmp_path, {"Parties": own + other}).pairs("phone")
    assert found == {"": PHONE, "Weddings": "+44 7911 418774"}


def test_other_offices_on_a_branchs_page_are_not_the_companys(tmp_path):
    council = "<h4>Permit Office</h4><p>9 Castle Street, Ely CB7 4BB</p><p>Phone: 01353 418999</p>"
    text = "".join(f"<p>Garden {x} is laid out in beds.</p>" for x in "ABCDEFGHIJKLMN")
    branch = "<address>7 Fen Lane, Soham CB7 5AA</address>"
    result = site(tmp_path, {"Soham": council + text + branch})
    assert result.values("address") == ["4 Mill Road, Ely CB7 4AA", "7 Fen Lane, Soham CB7 5AA"]
    assert result.values("phone") == [PHONE]


def test_a_car_park_is_not_the_companys_address(tmp_path):
    page = "<p>4 Mill Road, Ely CB7 4AA</p><h2>By car</h2><p>Car park: 9 Fen Lane, Ely CB7 4BB</p>"
    assert site(tmp_path, {"Contact": page}).values("address") == ["4 Mill Road, Ely CB7 4AA"]


@pytest.mark.parametrize(("label", "is_own"), [("E-mail", True), ("Outside adviser", False)])
def test_another_domain_in_the_legal_notice_needs_a_known_phone(tmp_path, label, is_own):
    page = f"<p>Phone: {PHONE}</p><p>{label}: desk@plantcare.org</p>"
    emails = site(tmp_path, {"Imprint": page}).values("email")
    assert ("desk@plantcare.org" in emails) == is_own


def test_the_webmaster_is_someone_else_but_the_mailbox_is_not(tmp_path):
    page = "<p>webmaster@plantcare.org</p><p>Webmaster:</p><p>Bo Lind</p><p>bo@pixelshed.org</p>"
    emails = site(tmp_path, {"Contact": page}).values("email")
    assert emails == ["webmaster@plantcare.org", "post@fernhill.org"]


def test_an_icon_on_a_card_gives_its_address(tmp_path):
    icon = '<a href="mailto:ann@fernhill.org"><i class="fa fa-envelope"></i></a>'
    page = f"<h3>Ann Webb</h3>{icon}<p>Designer</p>"
    assert "ann@fernhill.org" in site(tmp_path, {"Team": page}).values("email")


def test_a_link_that_shows_only_an_icon_fonts_glyph_is_read(tmp_path):
    link = '<p><a href="https://www.instagram.com/fernhill/">\uf16d</a></p>'
    assert in_footer(tmp_path, link).values("social") == ["https://www.instagram.com/fernhill/"]


def test_a_mistyped_domain_is_doubted_beside_the_right_one(tmp_path):
    footer = "<footer><p>post@fernhil.org</p></footer>"
    result = site(tmp_path, {"Team": "<p>ann@fernhill.org</p>"}, footer)
    doubted = {x["value"]: bool(x.get("unconfirmed")) for x in result.facts("email")}
    assert doubted == {"post@fernhil.org": True, "ann@fernhill.org": False}


def test_the_footer_of_one_page_may_have_the_only_address(tmp_path):
    menu = html("Menu", "<h1>Menu</h1><p>Soup</p><footer>Email: cook88@gmail.com</footer>")
    pages = {"/": html("Fernhill", '<nav><a href="/menu">Menu</a></nav><h1>Hi</h1>'), "/menu": menu}
    assert document(tmp_path, pages).values("email") == ["cook88@gmail.com"]


@pytest.mark.parametrize(
    ("lang", "block", "phones"),
    [
        (
            "de",
            "<p><b>Telefon</b>040 41877312</p><p>Dorf 1, 22549 Hamburg</p>",
            ["+49 40 41877312"],
        ),
        ("ja", "<p>0261-41-8773</p>", ["+81 261-41-8773"]),
        ("zh", "<p>邮箱： 418773120@qq.com</p>", []),
        ("ja", "<p>〒160-0022</p><p>東京都新宿区新宿4-1-8</p>", []),
        ("en", "<p>Phone number, for example: 020 7946 0321</p>", []),
        ("en", "<p>Phone: 977 41 87 73 977 41 87 74</p>", ["977 41 87 73", "977 41 87 74"]),
    ],
)
def test_a_phone_is_whole_and_no_other_number(tmp_path, lang, block, phones):
    assert in_footer(tmp_path, block, lang).values("phone") == phones


@pytest.mark.parametrize(
    ("lang", "block", "address"),
    [
        ("en", "Fernhill Ltd, 4 Mill Road, Ely CB7 4AA", "4 Mill Road, Ely CB7 4AA"),
        ("en", "Address: Lot 4187 & 4188 Teluk Estate 24000 Kemaman", None),
        ("en", "13, Ring Road,<br>Ist Floor Mayur Vihar-IV,<br>New Delhi 110 091", None),
        ("es", "Av. Colón 4187,<br>Mar del Plata, Provincia de Buenos Aires", None),
        ("fr", "7 place du Four, 63630 Saint‑Jean‑des‑Prés", None),
        ("en", "5 Fen Street,<br>Crace, 2911<br>Thursday 2 to 3 pm", "5 Fen Street, Crace, 2911"),
        (
            "fr",
            "SIRET: 418 773 120 000 28 – 10A chemin du Four - 67140 Barr",
            "10A chemin du Four - 67140 Barr",
        ),
        (
            "en",
            '4 Mill Road, Ely <a href="https://maps.google.com/?cid=1">Directions</a>',
            "4 Mill Road, Ely",
        ),
        ("es", "02 Dirección Recife 418, 07730 Lindavista", "Recife 418, 07730 Lindavista"),
    ],
)
def test_an_address_has_all_its_parts_and_no_more(tmp_path, lang, block, address):
    whole = block.removeprefix("Address: ").replace("<br>", " ")
    assert in_footer(tmp_path, f"<p>{block}</p>", lang).values("address") == [address or whole]


@pytest.mark.parametrize(
    ("block", "hours"),
    [
        ("Mon – Fri<br>9:00 – 12:00<br>14:00 – 18:00", "Mon – Fri 9:00 – 12:00, 14:00 – 18:00"),
        (
            "Closed<br>Monday<br>9 – 5 pm<br>Tuesday<br>9 – 4 pm",
            "Monday 9 – 5 pm; Tuesday 9 – 4 pm",
        ),
        ("Closed<br>Monday<br>Tue – Fri 9 – 5 pm", "Closed Monday; Tue – Fri 9 – 5 pm"),
        (
            "Mon – Fri 8:00 – 17:00</p><p>If it is urgent you may come without an appointment, but"
            " only at these times:</p><p>Mon – Fri 9:00 – 10:30",
            "Mon – Fri 8:00 – 17:00",
        ),
        ("(Mon – Fri 9:00 – 17:00)", "Mon – Fri 9:00 – 17:00"),
        ("03 Hours Mon – Fri 9:00 – 17:00", "Mon – Fri 9:00 – 17:00"),
        ('<a href="/b">Book for Monday</a><br>Mon – Fri 9:00 – 17:00', "Mon – Fri 9:00 – 17:00"),
    ],
)
def test_hours_read_as_one_schedule(tmp_path, block, hours):
    assert in_footer(tmp_path, f"<p>{block}</p>").values("office_hours") == [hours]


def test_structured_hours_are_given_once_and_as_a_range(tmp_path):
    days = {"dayOfWeek": ["Monday", "Tuesday", "Wednesday"], "opens": "09:00", "closes": "17:00"}
    data = {"@type": "Store", "openingHours": "Mo-We 09:00-17:00"}
    result = in_footer(tmp_path, "", head=json_ld(data | {"openingHoursSpecification": days}))
    assert result.values("office_hours") == ["Monday–Wednesday 09:00–17:00"]


@pytest.mark.parametrize(
    ("titles", "body", "name"),
    [
        (("Fernhill", "Contact « Fernhill"), "<footer>© 2024 Garden Care</footer>", "Fernhill"),
        (("青山花园", "青山花园-联系我们"), "<footer>© 2024 Company</footer>", "青山花园"),
        (("Fernhill Garden Studio, Ely, Soham, Newmarket", ""), "", "Fernhill Garden Studio"),
        (("Offices of Ann Webb", ""), "<footer>© 2024 Offices of</footer>", "Offices of Ann Webb"),
        (("Fern Hill", ""), "<footer>© fernhill.org 2024</footer>", "Fern Hill"),
        (
            ("Home", "Contact"),
            "<p>Fern Hill Trust</p><p>post@fernhilltrust.org</p><footer>© 2024 Pixel Shed</footer>",
            "Fern Hill Trust",
        ),
    ],
)
def test_the_companys_name(tmp_path, titles, body, name):
    home, other = titles
    page = f"<h1>{home}</h1>{body}"
    pages = {"/": html(home, page), "/contact": html(other or home, f"<p>Write to us.</p>{body}")}
    assert document(tmp_path, pages).built.company == name


def test_the_legal_notice_names_a_company_that_nothing_else_does(tmp_path):
    notice = "<h1>Imprint</h1><p>Webb Surveys<br>4 Mill Road<br>Ely CB7 4AA</p>"
    pages = {"/": html("Welcome", "<h1>Welcome</h1>"), "/imprint": html("Imprint", notice)}
    assert document(tmp_path, pages).built.company == "Webb Surveys"


def test_a_copyright_holder_that_links_to_another_site_is_the_designer(tmp_path):
    footer = '<footer>© 2024 <a href="https://pixelshed.example/">Pixel Shed</a></footer>'
    page = html("Webb Garden Design Ely Soham", "<p>We plant hedges.</p>", footer=footer)
    assert document(tmp_path, {"/": page}).built.company == "Webb Garden Design Ely Soham"


def test_the_text_spells_out_a_profiles_handle_where_nothing_names_the_company(tmp_path):
    link = '<a href="https://facebook.com/FernHillTutors/">Facebook</a>'
    pages = {
        "/": html("About Us", f"<p>Fern Hill tutors teach maths.</p>{link}"),
        "/areas": html("Areas", "<p>Fern Hill Tutors comes to Ely.</p>"),
    }
    assert document(tmp_path, pages).built.company == "Fern Hill Tutors"


def test_a_drafts_title_on_the_inner_pages_is_not_the_name(tmp_path):
    pages = {f"/{n}": html("Salon website", f"<p>Cut number {n}.</p>") for n in range(3)}
    pages = {"/": html("Fernhill Hair", "<p>We cut hair.</p>")} | pages
    assert document(tmp_path, pages).built.company == "Fernhill Hair"


def test_a_page_of_the_menu_lists_branches_under_numbered_headings(tmp_path):
    addresses = ["4 Mill Road, Ely CB7 4AA", "9 Fen Lane, Soham CB7 5BB"]
    rooms = "".join(f"<h2>Address {n}</h2><p>{x}</p>" for n, x in enumerate(addresses, 1))
    assert site(tmp_path, {"Surgeries": rooms}, footer="").values("address") == addresses


def test_an_address_does_not_start_inside_the_link_before_it(tmp_path):
    block = (
        '<a href="/">Fernhill | Centro de apoio em Terapia Infantil</a> '
        '<a href="https://maps.google.com/x">Rua das Flores, 41<br>Curitiba PR 80730-000</a>'
    )
    found = in_footer(tmp_path, block, lang="pt").values("address")
    assert found == ["Rua das Flores, 41, Curitiba PR 80730-000"]


def test_a_country_alone_is_no_address(tmp_path):
    assert not in_footer(tmp_path, "<p>Address: New Zealand</p>").values("address")


def test_a_credited_designers_handle_is_not_the_name(tmp_path):
    body = '<p>Designed by Pixel Shed</p><a href="https://facebook.com/pixelshed">Facebook</a>'
    assert document(tmp_path, {"/": html("Home", body)}).built.company == "firm.example"
