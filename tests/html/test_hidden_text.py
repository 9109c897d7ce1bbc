import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbcrawler.content.blocks import Selectors, to_markdown
from kbcrawler.documents.reader import extract_document
from kbcrawler.html.styles import Cascade
from kbcrawler.text.normalize import strip_invisible
from tests.html.pages_of import PROSE, extracted

TEXT = "Delivery is free"
SHEET = '<link rel="stylesheet" href="/site.css">'


def read(body, **options):
    """Every block, chrome too. `@@` stands for the text under test."""
    page = f"<!doctype html><body><main><h1>Delivery</h1><p>{PROSE}</p>{body}</main></body>"
    text = to_markdown(extracted(page.replace("@@", TEXT), **options).blocks)
    assert PROSE in text
    return text


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


HIDING = [
    *("display:none", "DISPLAY : None !important", "display:/* x */none", r"d\69splay:n\6f ne"),
    *("display:block;display:none", "display:none!important;display:block", "display:\n\tnone"),
    *("--d:none;display:var(--d)", "visibility:hidden", "visibility: collapse", "opacity:0"),
    *("content-visibility:hidden", "opacity:.0", "opacity:0.01", "opacity:0%", "filter:opacity(0)"),
    *("font-size:0", "font-size:0.0em", "font-size:1px", "font:0/0 a", "font-size:calc(0px)"),
    *("position:absolute;left:-9999px", "position:fixed;top:-999em", "text-indent:-9999px"),
    *("position:absolute;right:-10000px", "position:absolute;left:9999px", "margin-left:-9999px"),
    *("position:absolute;left:-100vw", "transform:translateX(-9999px)", "transform:scale(0)"),
    *("position:absolute;clip:rect(0,0,0,0)", "position:absolute;clip:rect(1px 1px 1px 1px)"),
    *("clip-path:inset(50%)", "clip-path:inset(0 100% 0 0)", "clip-path:circle(0)"),
    *("height:0;overflow:hidden", "width:0;overflow:clip", "max-height:0;overflow-y:hidden"),
    *("width:1px;height:1px;overflow:hidden", "color:transparent", "color:rgba(0,0,0,0)"),
    *("color:#FFF;background:white", "color:rgb(9,9,9);background-color:#090909"),
]
SHOWING = [
    *("display:none;display:block", "opacity:0.6", "font-size:9px", "font-size:.14rem", "height:0"),
    *(
        "left:-9999px",
        "position:absolute;top:6000px",
        "margin-top:5000px",
        "position:relative;left:-200px",
    ),
    *("position:absolute;left:-9999px;right:-9999px;margin:auto", "clip-path:inset(0 0 10% 0)"),
    *("margin-left:-100vw;padding-left:100vw", "height:0;overflow:hidden;padding-bottom:56%"),
    *("width:0;flex:1;overflow:hidden", "backface-visibility:hidden", "color:rgb(0,0,0)"),
    *("color:transparent;-webkit-background-clip:text", "background-color:transparent"),
    *("opacity:0;transform:translateY(20px)", "opacity:0;animation:rise 1s forwards"),
    *("max-height:0;overflow:hidden;transition:max-height .2s", "color:white;background:navy"),
]
PLACES = [
    '<p style="{}">@@</p>',
    '<p>It costs £5. <span style="{}">@@</span></p>',
    '<div style="{}"><h3>Staff</h3><ul><li>@@</li></ul></div>',
    '<table><tr><th>Zone<th>Fee<tr><td>North<td>£5 <b style="{}">@@</b></table>',
    '<pre>run <span style="{}">@@</span></pre>',
    "<style>p{{margin:0}} .x, .y{{{}}}</style><p class=y>@@</p>",
    "<style>main > #x p{{{}}}</style><div id=x><p>@@</p></div>",
]


@pytest.mark.parametrize("css", HIDING)
def test_text_that_css_hides_is_left_out(css):
    assert [place for place in PLACES if TEXT in read(place.format(css))] == []


@pytest.mark.parametrize("css", SHOWING)
def test_text_that_css_only_styles_is_kept(css):
    assert [place for place in PLACES if TEXT not in read(place.format(css))] == []


HIDDEN = {
    "the attribute": "<p HIDDEN>@@</p>",
    "after a heading": "<h2>Prices</h2><p hidden>@@</p>",
    "beside a real answer": "<h2>Do you deliver?</h2><p hidden>@@</p><p>For £5.</p>",
    "after a real answer": "<div class=faq><h3>Post?</h3><p>For £5.</p><p hidden>@@</p></div>",
    "inside a panel": "<div role=tabpanel hidden><p>For £5.</p><p hidden>@@</p></div>",
    "after a shop's button": "<div><button>Add to cart</button><p hidden>@@</p></div>",
    "a card among cards": "<div><div class=plan><h3>A</h3><button>Buy</button></div>"
    "<div class=plan><h3>B</h3><button>Buy</button></div>"
    "<div class=plan hidden><h3>C</h3>@@</div></div>",
    "dated cards and no script": "<div hidden data-until=2030><h3>Fair</h3>@@</div>" * 2,
    "one notice with data": "<div hidden data-done><h3>Sent</h3>@@</div><script src=a.js></script>",
    "a dish": "<div class=menu-item hidden>@@</div>",
    "an id that nothing names": "<p id=deal hidden>@@</p><script>track('visit')</script>",
    "a wrapper that no link opens": "<a href='#b'>Post</a><hr><div hidden><p id=a>@@</p></div>",
    "beside a link's target": "<a href='#a'>Post</a><hr><div hidden><b id=a></b><p>@@</p></div>",
    "a second main heading": "<div hidden><h1>Offers</h1><p>@@</p></div>",
    "a framework's class": f"{SHEET}<p class=d-none>@@</p><p class='a invisible'>@@</p>",
    "a rule that wins": "<style>.a{display:block}.b{display:none}</style><p class='b a'>@@</p>",
    "a rule for print": "<style>@media print{.a{display:block!important}}.a{display:none}</style>"
    "<p class=a>@@</p>",
    "a rule after junk": "<style>a{content:'}'} @import 'x'; a!b{top:0}"
    "@media screen{.a{opacity:0}}</style><p class=a>@@</p>",
    "a method in two rules": "<style>.a{position:absolute}</style>"
    "<p class=a style='left:-9999px'>@@</p>",
    "an inherited size": "<div style='font-size:0'><p style='font-size:2em'>@@</p></div>",
    "white on the page's white": "<p style='color:#fff'>@@</p><font color=white>@@</font>",
    "a statement for screen readers": f"<p class=sr-only>@@. {PROSE * 3}</p>",
    "the same in a cell": "<table><tr><td>A<td>£5<span class=sr-only>@@</span></table>",
    "alt text": "<img hidden alt='@@ for all of our staff'>"
    "<div style='visibility:hidden'><img alt='@@ for all of our staff'></div>"
    "<img width=1 height=1 alt='@@ for all of our staff'>",
    "beside a formula": "<div hidden><math><mi>x</mi></math>@@</div>",
}


@pytest.mark.parametrize("html", HIDDEN.values(), ids=HIDDEN)
def test_text_that_nothing_reveals_is_left_out(html):
    assert TEXT not in read(html)


REVEALED = {
    "a control's target": "<button aria-controls=a>Post</button><hr><div id=a hidden>@@</div>",
    "a link's target": "<a href='#a'>Post</a><hr><div id=a hidden>@@</div>",
    "a panel with a button that closes it": "<a href='?show=a'>Walks</a><hr>"
    "<div hidden><a class=close href=/><img src=x.png></a><p>@@</p></div>",
    "a lightbox's text": "<a href='#a'><img src=a.jpg></a>"
    "<div style='display:none'><div id=a><p>@@</p></div></div>",
    "a handler's target": "<b onclick=\"go('a')\">Post</b><hr><div id=a hidden>@@</div>",
    "a script's target": "<p class=a hidden>@@</p><script>$('.a').show()</script>",
    "streamed markup": "<div hidden id=S:0>@@</div><script>$RC('B:0','S:0')</script>",
    "an answer": "<div><h3>Do you deliver?</h3><p style='display:none'>@@</p></div>",
    "repeated folds": "<dl><dt>Post<dd hidden>@@<dt>Returns<dd hidden>In a week.</dl>",
    "a dialog": "<div role=dialog hidden>@@</div>",
    "a slide": "<div class=quote-slider><div class=q>A</div><div class=q hidden>@@</div></div>",
    "a switch": "<div><p><button>Home</button><button>Trade</button></p>"
    "<div class=a>£5</div><div class=a hidden>@@</div></div>",
    "read more": "<p>We post daily. <span hidden>@@</span></p><button>Read more</button>",
    "show all": "<ul><li>A<li hidden>@@<li hidden>B</ul><a href='#'>Show all</a>",
    "cards that a script picks": "<section hidden><h2>Events</h2><ul>"
    + "<li class=event data-until=2030 hidden><h3>Fair</h3>@@</li>" * 2
    + "</ul></section><script src=a.js></script>",
    "found by searching": "<div hidden=until-found>@@</div>",
    "another screen's rule": "<style>.a{display:none}@media(max-width:600px){.a{display:block}}"
    "</style><p class=a>@@</p>",
    "one screen's rule": "<style>@media(width<600px){.a{display:none}}</style><p class=a>@@</p>",
    "another screen's class": f"{SHEET}<p class='hidden md:block'>@@</p>",
    "hover": "<style>.a p{opacity:0}.a:hover p{opacity:1}</style><div class=a><p>@@</p></div>",
    "a state's class": "<style>.a{display:none}.a.on{display:block}</style><p class=a>@@</p>",
    "a rule that loses": "<style>#a{display:block}.a{display:none}</style><p id=a class=a>@@</p>",
    "a rule over the attribute": "<style>.a{display:flex}</style><p class=a hidden>@@</p>",
    "a rule for a pseudo-element": "<style>.a::after{display:none}</style><p class=a>@@</p>",
    "a rule for print": "<style media=print>.a{display:none}</style><p class=a>@@</p>",
    "a rule in a comment": "<style>/* .a{display:none} */</style><p class=a>@@</p>",
    "a key frame": "<style>@keyframes a{p{opacity:0}}</style><p>@@</p>",
    "cloaked": "<style>[x-cloak]{display:none!important}</style><p x-cloak>@@</p>",
    "a builder's animation": "<p data-w-id=1 style='opacity:0'>@@</p>",
    "a framework's fade": "<p style='opacity:0'>@@</p><script src=/_next/a.js></script>",
    "a child's own size": "<div style='font-size:0'>x<p style='font-size:1rem'>@@</p></div>",
    "a child's size in a rule": "<style>ul{font-size:0}li{font-size:14px}</style><ul><li>@@</ul>",
    "a child's size elsewhere": f"{SHEET}<div style='font-size:0'><p class=col>@@</p></div>",
    "a visible child": "<div style='visibility:hidden'><p style='visibility:visible'>@@</p></div>",
    "white on an unknown ground": f"{SHEET}<p style='color:#fff'>@@</p>",
    "a form that is being set up": "<div hidden><p>@@ on orders over £40.</p>"
    "<form><textarea></textarea></form></div>",
    "a picture's caption": "<figure><svg></svg><figcaption class=sr-only>@@</figcaption></figure>",
    "a translation": "<p lang=de>Versand frei</p><p lang=en hidden>@@</p>",
}


@pytest.mark.parametrize("html", REVEALED.values(), ids=REVEALED)
def test_text_that_can_be_seen_is_kept(html):
    assert TEXT in read(html)


@pytest.mark.parametrize(
    "page",
    [
        "<body style='display:none'><p>{}</p>",
        "<style>html{{visibility:hidden;opacity:0}}</style><p>{}</p>",
        "<p>Loading</p><div style='display:none'><p>{}</p></div><script src=a.js></script>",
        "<p>Please wait while the page loads.</p><div hidden><h1>Us</h1><p>{}</p></div>",
    ],
)
def test_a_page_that_is_hidden_until_it_loads_is_read(page):
    text = to_markdown(extracted(page.format(f"{PROSE} <span hidden>{TEXT}</span>")).blocks)
    assert PROSE in text
    assert TEXT not in text


def test_what_carries_meaning_for_a_screen_reader_is_kept():
    assert "£9 per month" in read("<p>£9<span class=sr-only> per </span>month</p>")
    assert "£9 per kg" in read("<p>£9 <span style='clip-path:inset(50%)'>per kg</span></p>")
    table = "<table><tr><th>Plan<th>Post<tr><td>A<td><svg/><span class=sr-only>Included</span>"
    assert "| A | Included |" in read(f"{table}</table>")
    formula = "<math alttext='x^2'><mi>x</mi></math>"
    assert "`x^2`" in read(f"<p class=mwe-math-element><span hidden>{formula}</span></p>")


def test_a_hidden_cell_leaves_the_others_in_their_columns():
    row = "<tr><td>A<td style='visibility:hidden'>£1<td>£5"
    assert "| A |  | £5 |" in read(f"<table><tr><th>Plan<th>Staff<th>Fee{row}</table>")


def test_a_content_selector_can_choose_a_hidden_element():
    page = extracted(f"<p>{PROSE}</p><p id=a hidden>{TEXT}</p>", selectors=Selectors("#a"))
    assert to_markdown(page.blocks) == TEXT


def test_rules_are_not_matched_once_for_each_element(monkeypatch):
    queries = set()
    select = Cascade.select
    monkeypatch.setattr(Cascade, "select", lambda *a: queries.add(a[1]) or select(*a))
    unused = "".join(f".u{number} p{{display:none}}" for number in range(500))
    assert TEXT not in read(f"<style>{unused}.a{{display:none}}</style>" + "<p class=a>@@</p>" * 99)
    assert queries == {".a"}


CSS_PIECES = ["{", "}", ";", "'", '"', "/*", "*/", "\\", "\\d800 ", "(", ")", "[", ",", "&", ".a"]
CSS_PIECES += [
    "@media x",
    "display:none",
    "clip:rect()",
    "font:",
    "padding:",
    ":not(",
    "!important",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(CSS_PIECES), max_size=12).map("".join))
def test_broken_css_hides_no_other_element(css):
    inline = css.replace('"', "&quot;")
    assert TEXT in read(f'<style>{css}</style><p class=a style="{inline}">Staff</p><p>@@</p>')


SMUGGLED = [
    tags(TEXT),
    "".join(chr(0xE0100 + byte - 16) for byte in TEXT.encode()),
    "\u200b\u200c\u200d\u2060\u2062\ufe01\ufe0f\u3164\u034f\u180e",
]


@pytest.mark.parametrize("secret", SMUGGLED, ids=["tags", "selectors", "zero width"])
def test_invisible_characters_reach_no_text_of_a_page_or_file(secret):
    entities = "".join(f"&#{ord(character)};" for character in secret)
    page = extracted(
        f"<title>Post{secret}</title><meta name=description content='Fees{entities}'>"
        f"<h2 id='a{secret}'>Zones{secret}</h2><p>It costs{entities} 5 <code>x{secret}</code></p>"
        f"<pre>run{secret}</pre><img alt='A van in front of the shop{secret}'>"
    )
    text = f"---\ntitle: Post{secret}\n---\n# Zones{secret}\n\n```\nrun{secret}\n```\n"
    files = [
        extract_document(text.encode(), "text/plain", "extra/a.txt"),
        extract_document(f"{text}\nFees{entities}".encode(), "text/markdown", "extra/a.md"),
    ]
    for found in (page, *files):
        anchors = "".join(block.anchor for block in found.blocks)
        written = found.title + found.description + anchors + to_markdown(found.blocks)
        assert written.isascii()
        assert "Zones" in written
        assert "&#" not in written


def test_characters_that_spell_something_stay_but_carry_no_message():
    scotland = "\U0001f3f4" + tags("gbsct\x7f")
    spelt = [
        scotland,
        "❤\ufe0f\u200d🔥",
        "👩\u200d🔧",
        "1\ufe0f\u20e3",
        "می\u200cروم",
        "葛\U000e0100",
    ]
    for text in spelt:
        assert strip_invisible(text) == text
        assert strip_invisible(text + tags(TEXT)) == text
    assert strip_invisible("\U0001f3f4" + tags(f"{TEXT}\x7f")) == "\U0001f3f4"


def test_no_format_character_stays_in_latin_text_unless_it_is_drawn():
    everything = map(chr, range(sys.maxunicode + 1))
    left = [
        x for x in everything if unicodedata.category(x) == "Cf" and strip_invisible(f"a{x}") != "a"
    ]
    drawn = ("ARABIC", "SYRIAC", "KAITHI", "EGYPTIAN")
    assert [x for x in left if not unicodedata.name(x).startswith(drawn)] == []


def test_a_code_tab_that_a_style_sheet_hides_is_kept():
    assert "yarn add" in read(
        "<style>.group [class*=language-]{display:none}.group .language-sh.active{display:block}"
        "</style><div class=group><div><input type=radio><label>npm</label><input type=radio>"
        "<label>yarn</label></div><div><div class='language-sh active'><pre>npm i</pre></div>"
        "<div class=language-js><pre>yarn add</pre></div></div></div>"
    )
