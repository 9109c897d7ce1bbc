"""Addresses and phones as each country writes them, in the places where sites set them."""

import pytest

from kbcrawler.text.normalize import digits, fold
from tests.company.building import document, html

# The language, the address with | for a line break, the phone, and its country's code if known.
FORMATS = [
    ("en", "88 Alder rd.|Norwalk CT. 06-850", "(203)-481-17-52", ""),
    ("en", "N64 W2391 Main St|Sussex, Wisconsin", "262.418.7730", "+1"),
    ("en", "One Harbor Plaza|Stamford, Connecticut 06902", "1-877-418-7730", "+1"),
    ("en", "1450 S 300 W|Salt Lake City, Utah", "801 418 7730", "+1"),
    ("en", "Asheville, NC", "(828) 418-7730", "+1"),
    ("en", "RR 2, Site 14|Olds, Alberta", "403-418-7730", "+1"),
    ("en", "The Old Forge|Little Marlow|Bucks|SL7 3RS", "01628 418773", "+44"),
    ("en", "Unit 4|Riverside Business Park|Bakewell|Derbyshire", "(01629) 418 773", ""),
    ("en", "Ballyhea|Charleville|Co. Cork", "063 41877", ""),
    ("en", "Level 2, 18 Kent St|Sydney, New South Wales 2000", "(02) 9418 7730", ""),
    ("en", "14B Totara Grove|Hillcrest|Hamilton 3216|New Zealand", "07 841 8773", "+64"),
    ("en", "Cnr Jan Smuts & Bolton|Rosebank|Johannesburg|South Africa", "011 418 7730", "+27"),
    ("en", "#24, 3rd Cross, Indiranagar|Bengaluru - 560 038, India", "98450 41877", "+91"),
    ("en", "Brgy San Roque|Lipa, Batangas|4217 Philippines", "0917 418 7730", "+63"),
    ("en", "10 Anson Road #22-02|Singapore 079903", "6418 7730", "+65"),
    ("en", "Plot 7, Admiralty Way|Lekki Phase 1|Lagos, Nigeria", "0803 418 7730", "+234"),
    ("en", "Al Quoz Industrial Area 3|Dubai, United Arab Emirates", "04 418 7730", "+971"),
    ("de", "Am Alten Markt 3|D - 24103 Kiel", "04 31 / 41 87 73", "+49"),
    ("de", "Dorf 12|A-6345 Kössen", "0 53 75 - 41 87", "+43"),
    ("de", "Im Grund 4|8604 Volketswil|Schweiz", "044 418 77 30", "+41"),
    ("de", "Q 7, 24|68161 Mannheim", "0621 418773-0", "+49"),
    ("fr", "Lieu-dit Les Granges|24200 Sarlat-la-Canéda", "05.53.41.87.73", "+33"),
    ("fr", "ZA du Moulin|Route de Brest|29 000 Quimper", "02 98 41 87 73", "+33"),
    ("fr", "418, rang Saint-Joseph|Sainte-Julie (Québec) J3E 1Y2", "450 418-7730", "+1"),
    ("fr", "Chaussée de Wavre 418|1040 Etterbeek, Belgique", "02/418.77.30", "+32"),
    ("es", "Ctra. de Toledo, km 4,5|28905 Getafe", "91 418 77 30", "+34"),
    ("es", "Cra. 15 # 93-47 Of. 302|Bogotá, Colombia", "310 418 7730", "+57"),
    (
        "es",
        "Av. Juárez 418, Col. Centro|C.P. 44100 Guadalajara, Jal., México",
        "33 3418 7730",
        "+52",
    ),
    ("es", "Los Leones 418, of. 62|Providencia, Santiago de Chile", "2 2418 7730", ""),
    ("es", "San Rafael, Escazú, Costa Rica", "2241-8773", "+506"),
    ("it", "Loc. Pian di Sotto|53024 Montalcino (SI)", "0577.418773", "+39"),
    ("it", "C.da Serra s.n.c.|97100 Ragusa RG", "333/4187730", "+39"),
    ("pt", "Quinta da Ribeira|5085-034 Pinhão", "254 418 773", "+351"),
    ("pt", "SCS Quadra 2, Bloco C, Sala 418|Asa Sul, Brasília - DF", "(61) 9 9418-7730", ""),
    ("nl", "De Hoef 4a|5311 gh Gameren", "0418 - 41 87 73", "+31"),
    ("nl", "Kerkplein 4 bus 2|9000 Gent", "09/418.77.30", "+32"),
    ("ru", "Московская обл., д. Борки|Лесная, 4", "8 (495) 418-77-30", "+7"),
    ("ru", "г. Алматы, мкр. Самал-2, д. 41", "8-727-341-87-73", "+7"),
    ("ja", "〒399-9301|長野県北安曇郡白馬村北城4187", "０２６１－４１－８７７３", "+81"),
    ("ja", "京都市中京区寺町通御池上る上本能寺前町418", "075(418)7730", "+81"),
    ("zh", "广东省佛山市南海区狮山镇科技工业园A区", "0757-84187730", ""),
    ("zh", "香港九龍觀塘開源道41號8樓B室", "2418 7730", ""),
]
LABELS = {
    "en": ("Address", "Phone"),
    "de": ("Anschrift", "Telefon"),
    "fr": ("Adresse", "Tél."),
    "es": ("Dirección", "Teléfono"),
    "it": ("Indirizzo", "Tel."),
    "pt": ("Endereço", "Telefone"),
    "nl": ("Adres", "Telefoon"),
    "ru": ("Адрес", "Телефон"),
    "ja": ("所在地", "電話"),
    "zh": ("地址", "电话"),
}
MAIL = "<p>post@fernhill.org</p>"
SETTINGS = {
    "labels": "<p>{a}: {address}</p><p>{p}: {phone}</p>",
    "bold labels": "<p><b>{a}</b> {address}</p><p><b>{p}</b> {phone}</p>",
    "headings": "<h4>{a}</h4><div><p>{paragraphs}</p></div><h4>{p}</h4><p>{phone}</p>",
    "icons": '<p><i class="fa fa-map-marker"></i>{address}</p>'
    '<p><svg class="lucide lucide-phone" aria-hidden="true"></svg>{phone}</p>',
    "emoji": "<div>📍</div><div>{address}</div><div>📞 {phone}</div>",
    "letterhead": "<p>Fernhill</p><p>{paragraphs}</p><p>{phone}</p>" + MAIL,
    "below the phone": MAIL + "<p>{phone}</p><p>{address}</p>",
}


def contacts(folder, block, lang="en", head=""):
    body = f"<main><h1>Fernhill</h1></main><footer>{block}<p>© 2024 Fernhill</p></footer>"
    return document(folder, {"/": html("Fernhill", body, lang=lang, head=head)})


def written(setting, lang, address, phone):
    return SETTINGS[setting].format(
        a=LABELS[lang][0],
        p=LABELS[lang][1],
        address=address.replace("|", "<br>"),
        paragraphs=address.replace("|", "</p><p>"),
        phone=phone,
    )


# With no sign of an address in their words, these need a label or an icon.
NEED_A_LABEL = ("Ballyhea", "Los Leones", "Московская", "香港")


@pytest.mark.parametrize(("number", "entry"), list(enumerate(FORMATS)))
def test_each_format_is_copied_whole(tmp_path_factory, number, entry):
    lang, address, phone, code = entry
    settings = list(SETTINGS)[: 5 if address.startswith(NEED_A_LABEL) else None]
    for setting in settings[number % 4 :: 4]:
        block = written(setting, lang, address, phone)
        result = contacts(tmp_path_factory.mktemp("kb"), block, lang)
        assert [fold(x) for x in result.values("address")] == [fold(address)], setting
        [found] = result.values("phone")
        assert found.startswith(code), setting
        assert digits(found).endswith(digits(phone)[-7:]), setting


@pytest.mark.parametrize(
    "block",
    [
        "<p>Gardens For Everyone</p>",
        "<p>Design, Planting, Care</p>",
        "<p>Ann Webb, Managing Director</p>",
        "<p>Ann Webb, MD</p>",
        "<p>Established 1998</p>",
        "<p>Top 10 Garden Designers</p>",
        "<p>Licence 418773</p>",
        "<p>Serving Kent, Surrey and Sussex</p>",
        "<p>Open 7 Days</p>",
        "<p>5000 Happy Clients</p>",
        "<p>ISO 9001 Certified</p>",
        "<p>Virginia Webb</p><p>Head Gardener</p>",
        "<p>The Way To Grow</p>",
        '<p><i class="fa fa-map-marker"></i> Free Parking</p>',
        '<p><i class="fa fa-map-marker"></i> -32.341164, 19.028404</p>',
        '<p><a href="https://maps.google.com/?cid=1">4.8, Based on 27 reviews</a></p>',
        "<p>Address: on request</p>",
    ],
)
def test_other_lines_beside_a_phone_are_no_address(tmp_path, block):
    result = contacts(tmp_path, f"<p>Fernhill</p>{block}<p>+44 20 7946 0321</p>{MAIL}")
    assert result.values("address") == []


def test_an_embedded_map_marks_the_line_that_it_shows(tmp_path):
    frame = '<iframe src="https://maps.google.com/maps?q=Los+Leones+418,+Providencia"></iframe>'
    result = contacts(tmp_path, f"<p>Los Leones 418, Providencia</p>{frame}", "es")
    assert result.values("address") == ["Los Leones 418, Providencia"]


@pytest.mark.parametrize(
    ("sentence", "addresses"),
    [
        ("Fernhill is a garden studio located in Boulder, Colorado.", ["Boulder, Colorado"]),
        (
            "Ring the bell at 14 Alder Road in Boulder when you come by.",
            ["14 Alder Road in Boulder"],
        ),
        ("Our favourite nursery is located in Boulder, Colorado.", []),
    ],
)
def test_a_sentence_gives_the_address_if_nothing_else_does(tmp_path, sentence, addresses):
    pages = {
        "/": html("Fernhill", "<h1>Fernhill</h1>"),
        "/contact": html("Contact", f"<main><p>{sentence}</p></main>"),
    }
    assert document(tmp_path, pages).values("address") == addresses


def test_a_mailbox_bears_its_holders_name(tmp_path):
    block = "<h4>Ann Webb</h4><p>Designer</p><p>awebb@fernhill.org</p><p>Invoices: pay@fernhill.org"
    result = contacts(tmp_path, f"{block}</p><h4>More Info</h4><p>info@fernhill.org</p>")
    assert result.subjects("email") == ["Ann Webb", "Invoices", ""]


def test_a_page_that_is_not_read_for_facts_gives_its_own_mailbox(tmp_path):
    jobs = "<main><h1>Careers</h1><p>Apply to jobs@fernhill.org or to cv@agency.org.</p></main>"
    pages = {"/": html("Fernhill", f"<footer>{MAIL}</footer>"), "/careers": html("Careers", jobs)}
    result = document(tmp_path, pages)
    assert result.pairs("email") == {"": "post@fernhill.org", "Careers": "jobs@fernhill.org"}


def test_profiles_that_a_feed_mentions_are_not_the_companys(tmp_path):
    own = '<a href="https:/twitter.com/fernhill">Twitter</a>'
    post = 'Many thanks to <a href="https://twitter.com/spadeco">@spadeco</a> for the new tools'
    result = contacts(tmp_path, f"<p>{own}</p><p>{post}</p>")
    assert result.values("social") == ["https://twitter.com/fernhill"]


def test_a_number_linked_to_a_register_is_no_phone(tmp_path):
    link = '<a href="https://register.example/company/04418773">04418773</a>'
    assert contacts(tmp_path, f"<p>Fernhill Ltd is company {link}</p>").values("phone") == []


def test_hours_do_not_repeat_their_label(tmp_path):
    result = contacts(tmp_path, "<p><b>Opening hours</b> Mon → Fri 9:00 – 17:00</p>")
    assert result.values("office_hours") == ["Mon → Fri 9:00 – 17:00"]
