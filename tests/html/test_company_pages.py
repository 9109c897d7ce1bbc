"""What site builders' markup makes easy to lose, and the buttons and labels that it adds."""

import pytest

from tests.html.pages_of import article, cleaned, holders, markdown, site

MENU = '<header><nav><a href="/a">About</a> <a href="/b">Shop</a></nav></header>'
FIELDS = '<input name="name"><input type="email"><textarea></textarea><button>Send</button>'
EMAIL = '<form><input type="email"><button>Go</button></form>'


def within_a_page(html):
    return markdown(f"{MENU}{article('cress')}{html}<p>That is all there is to say on cress.</p>")


KEPT = {
    "a heading in the breadcrumb's banner": (
        '<div class="bg-breadcrumb"><h3>Sowing by hand</h3><ol class="breadcrumb">'
        '<li><a href="/">Home</a></li><li><a href="/b">Shop</a></li></ol></div>',
        "### Sowing by hand\n\nThat is all",
    ),
    "a figure in an element of its own": (
        "<p><b>Phone</b>0117-496-0123, <b>Juniors (8+)</b>17:00</p>",
        "**Phone** 0117-496-0123, **Juniors (8+)** 17:00",
    ),
    "sizes with their prices": (
        '<p><span class="size"><span>6 pcs</span><span>$8.50</span></span>'
        '<span class="size"><span>10 pcs</span><span>$12.50</span></span></p>',
        "6 pcs $8.50 10 pcs $12.50",
    ),
    "services in a menu": (
        '<ul class="service-menu"><li><a href="/cut">Haircut</a> 45 min</li>'
        '<li><a href="/dye">Colour and finish</a> 90 min</li></ul>',
        "- Haircut 45 min\n- Colour and finish 90 min",
    ),
    "linked prices in a menu": (
        '<div class="catalog-menu"><a href="/a"><span>New clutch</span><span>from $90</span></a>'
        '<a href="/b"><span>Oil change</span><span>from $30</span></a></div>',
        "New clutch from $90 Oil change from $30",
    ),
    "a slider's captions": (
        '<div class="quotes-nav"><p>We came back twice.</p><a href="/jo">Jo Park</a></div>',
        "We came back twice.",
    ),
    "a section on society": (
        '<div class="social-impact"><p>We plant a tree per order.</p><a href="/i">Report</a></div>',
        "We plant a tree per order.",
    ),
    "a bakery's cookies": (
        '<div class="cookies"><p>Baked each morning.</p><a href="/o">The range</a></div>',
        "Baked each morning.",
    ),
    "a policy's section on cookies": (
        '<div id="cookies"><h2>5. Cookies</h2><p>This site uses two, as <a href="/l">the list</a>'
        " shows.</p></div>",
        "This site uses two",
    ),
    "a section's header": (
        "<section><header><p>Honest work, fair pay</p></header><p>We keep it so.</p></section>",
        "Honest work, fair pay",
    ),
    "a banner with no heading": (
        '<header><div>Handmade pots since 1982</div><a class="btn" href="#a">Book now</a></header>',
        "Handmade pots since 1982",
    ),
    "an offer round an address field": (
        f"<section><h2>Vents that think</h2><p>Set up in a day.</p>{EMAIL}"
        "<p>No credit card required.</p></section>",
        "## Vents that think\n\nSet up in a day.\n\nNo credit card required.",
    ),
    "a form's list": (
        f"<form><ul><li>Arrive ten minutes early</li><li>Bring a towel</li></ul>{FIELDS}</form>",
        "- Bring a towel",
    ),
    "a plain button over hidden text": (
        '<div><button>Returns</button> <div x-show="open"><p>Free both ways.</p></div></div>',
        "**Returns**\n\nFree both ways.",
    ),
    "a button in a sentence": ("<p>Press <button>Save</button> to end.</p>", "Press Save to end."),
    "a discount on a button": ("<button>Yearly (save 20%)</button>", "Yearly (save 20%)"),
    "an offer on a button": ('<a class="btn" href="/q">Get a free quote</a>', "Get a free quote"),
    "a service on a button": ('<a class="btn" href="/k">Kitchen fitting</a>', "Kitchen fitting"),
    "a number behind a button": ('<a class="btn" href="tel:02079460123">Book now</a>', "0123"),
    "an invitation in a sentence": (
        '<p>You can <a href="/m">read more</a> in the shop.</p>',
        "You can read more in the shop.",
    ),
    "a hidden story": ('<p class="success-story hidden">Yields doubled.</p>', "Yields doubled."),
    "a hidden slide": ('<p class="slide" aria-live="polite" hidden>Fine roses.</p>', "Fine roses."),
    "a row of two spans": (
        '<div class="flex"><span>Monday</span><span>closed</span></div>',
        "Monday closed",
    ),
    "a word in letters": ('<p class="flex"><span>o</span><span>a</span><span>k</span></p>', "oak"),
    "raised cents": ("<p><sup>$</sup>19<sup>99</sup> for 2 m<sup>2</sup></p>", "$19.99 for 2 m^2"),
    "cents in a box": (
        "<div><span>$</span><span>39</span>"
        ' <div><span class="price-fraction">95</span></div></div>',
        "$39.95",
    ),
    "cents in a block": ("<div>R$ <b>47</b>\n<p>,50</p></div>", "R$ **47,50**"),
    "a figure after no sum": ("<div>Size <b>47</b>\n<p>.22</p></div>", "Size **47**\n\n.22"),
    "a counter at zero": ('<p><span data-stop="25">00</span> years</p>', "25 years"),
    "an empty counter": (
        '<p><span class="purecounter" data-purecounter-end="521"></span> jobs</p>',
        "521 jobs",
    ),
    "a counter in a wrapper": (
        '<p class="counter" data-number-value="98"><span class="percent-value"></span>% stay</p>',
        "98% stay",
    ),
    "an address in Base64": (
        '<p>Ask <joomla-hidden-mail first="aW5mbw==" last="bGFya3NwdXIuZXhhbXBsZQ==">'
        "It is protected.</joomla-hidden-mail></p>",
        "Ask info@larkspur.example",
    ),
    "a headline in a drawing": (
        "<svg><foreignObject><h2>Grow more</h2></foreignObject></svg>",
        "## Grow more",
    ),
    "lettered clauses": ('<ol type="a" start="2"><li>Seeds</li></ol>', "- b. Seeds"),
    "roman clauses": ('<ol type="I" start="14"><li>Seeds</li></ol>', "- XIV. Seeds"),
}


@pytest.mark.parametrize(("html", "text"), KEPT.values(), ids=KEPT)
def test_content_is_kept(html, text):
    assert text in within_a_page(html)


LEFT_OUT = {
    "a call to action": '<div><a class="button is-large" href="/book">Book a visit →</a></div>',
    "two in a row": '<a class="btn" href="/a">Get started</a> <a class="btn" href="/b">Log in</a>',
    "a form's instructions": "<form><p>Fields with a star are required.</p>"
    f"<p>By sending this you agree to our terms.</p>{FIELDS}</form>",
    "a newsletter's promise": f"<div><p>Our news reaches you each month.</p>{EMAIL}</div>",
    "a breadcrumb that ends in the title": '<nav><ol><li><a href="/">The growers of Larkspur.</a>'
    '</li><li><a href="/b">What do growers ask us?</a></li><li>All about cress</li></ol></nav>',
}


@pytest.mark.parametrize("html", LEFT_OUT.values(), ids=LEFT_OUT)
def test_the_interface_is_left_out(html):
    assert within_a_page(html) == within_a_page("")


def test_a_teaser_loses_only_its_link():
    text = within_a_page('<ul><li>Frost came early. <a href="/f">Read more</a></li></ul>')
    assert "- Frost came early.\n" in text


@pytest.mark.parametrize(
    "line",
    [
        "Our barn was built in May 2004.",
        "Book today for 12 June 2026!",
        "Fees updated 1 May 2025: £9",
    ],
)
def test_a_last_line_with_a_date_is_no_time_stamp(line):
    assert markdown(f"{article('cress')}<p>{line}</p>").endswith(line)


def test_what_a_form_states_is_kept_once():
    pages = site("{}", ["peas", "beans", "leeks", "kale", "chard", "mint"])
    for topic in ("frost", "pumps", "valves"):
        form = f"<form><h2>On {topic}</h2><p>We reply within one working day.</p>{FIELDS}</form>"
        pages[f"/{topic}"] = f"{article(topic)}{form}<p>Ask about {topic} in the shop too.</p>"
    texts, _ = cleaned(pages)
    assert holders(texts, "one working day") == holders(texts, "## On ") == ["/frost"]


@pytest.mark.parametrize("tag", ["footer", "header", "aside"])
@pytest.mark.parametrize("remark", ["Cash only", "Free parking behind the shop", "30-day returns"])
def test_a_short_remark_round_the_content_is_kept_once(tag, remark):
    labels = ["Follow us", "Powered by Pagely", "Select page", "Visitors online: 12"]
    lines = "".join(f"<p>{line}</p>" for line in [remark, *labels])
    texts, _ = cleaned(site(f'{{}}<{tag}><a href="/">Home</a>{lines}</{tag}>'))
    assert holders(texts, remark) == ["/frost"]
    assert not any(holders(texts, label) for label in labels)


def test_remarks_are_kept_on_a_site_of_one_page_with_their_heading():
    footer = (
        "<footer><h4>Areas served</h4><ul><li>Leeds</li><li>York</li></ul>"
        "<p>© 2024 Larkspur. Gas Safe registered.</p></footer>"
    )
    text = cleaned({"/": article("cress") + footer})[0]["/"]
    assert text.endswith("#### Areas served\n\n- Leeds\n- York\n\nGas Safe registered")


@pytest.mark.parametrize(
    "line", ["Local time 12:4%d", "Thursday 1%d December", "%d people online", "Shop ref k%dx"]
)
def test_a_short_line_that_changes_by_itself_is_no_remark(line):
    first, second = (cleaned(site(f"{{}}<footer>{line % n}</footer>"))[0] for n in (3, 4))
    assert first == second


@pytest.mark.parametrize(
    ("names", "is_shown"),
    [
        ("badge w-condition-invisible", False),
        ("elementor-hidden-desktop elementor-hidden-tablet elementor-hidden-mobile", False),
        ("elementor-hidden-desktop elementor-hidden-tablet", True),
        ("hidden", True),
    ],
)
def test_what_a_builder_shows_on_no_screen_is_not_said(names, is_shown):
    text = within_a_page(f'<div class="{names}"><p>This course is sold out.</p></div>')
    assert ("sold out" in text) == is_shown
