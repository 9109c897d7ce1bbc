"""The chunks and the company document come from one reading of a page."""

import pytest

from kbcrawler.company.build import build_document
from kbcrawler.content.blocks import to_markdown
from kbcrawler.html.extraction import extract_page, read_structure
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from tests.company.building import ORIGIN, Result, document, html, json_ld, refined
from tests.company.correcting import main, publish

FOOTER = """<footer><p>Phone: +44 20 7946 0321</p>
<a href="https://www.instagram.com/larchcycles"><i class="icon"></i></a>
<a href="https://www.facebook.com/wix"><i class="icon"></i></a></footer>"""


def page(title, text, **parts):
    return html(title, f"<main><h1>{title}</h1><p>{text}</p></main>", footer=FOOTER, **parts)


def markdown(body):
    return to_markdown(extract_page(html("Prices", body), ORIGIN).blocks)


def lines(body):
    return [line.text for line in read_structure(html("Prices", body), ORIGIN).layout.lines]


@pytest.mark.parametrize(
    ("body", "written", "plain"),
    [
        ('<p>$19<span class="cents">99</span></p>', "$19.99", ["$19.99"]),
        ("<p><sup>$</sup>19<sup>99</sup></p>", "$19.99", ["$19.99"]),
        ('<p>5 <span class="accents">99</span></p>', "5 99", ["5 99"]),
        ('<p><span class="price-before">£99</span> £80</p>', "~~£99~~ £80", ["£80"]),
        ('<p><span data-hook="price-before-discount">£9</span> £8</p>', "~~£9~~ £8", ["£8"]),
        ("<p>Jane Doe<small>CEO</small></p>", "Jane Doe CEO", ["Jane Doe", "CEO"]),
        (
            "<p>Mon 9:00<small>Tue 10:00</small></p>",
            "Mon 9:00 Tue 10:00",
            ["Mon 9:00", "Tue 10:00"],
        ),
        (
            "<p>Email<u>jo@firm.example</u></p>",
            "Email jo@firm.example",
            ["Email", "jo@firm.example"],
        ),
        ("<p>It is run by Lark<u>OS</u></p>", "It is run by LarkOS", ["It is run by LarkOS"]),
        ('<ul><li><svg class="icon-x"></svg><p>Weeding</p></li></ul>', "- ✗ Weeding", ["Weeding"]),
    ],
)
def test_the_blocks_and_the_lines_agree(body, written, plain):
    assert markdown(body) == written
    assert lines(body) == plain


def test_the_depth_guard_holds_for_the_lines():
    assert lines("<div>" * 30_000 + "Deep down") == ["Deep down"]


def test_a_card_has_its_portrait_link_and_block():
    card = '<div class="card"><a href="/jo"><img src="jo.jpg"><h3>Jo Ash</h3></a><p>Baker</p></div>'
    layout = read_structure(html("Team", card), ORIGIN).layout
    name, role = layout.lines
    assert [(x.src, x.box.names) for x in layout.images] == [("jo.jpg", "card")]
    assert [(link.href, link.text) for link in name.links] == [("/jo", "Jo Ash")]
    assert (name.block.markdown, role.block.markdown) == ("### Jo Ash", "Baker")


def test_a_product_form_keeps_its_state_and_not_its_labels():
    form = """<h1>Oak stool</h1><p>A low stool with three legs, turned by hand from local oak.</p>
    <form action="/cart/add"><div>Quantity</div><input type="number"><p>Out of stock</p>
    <button>Add to cart</button></form>"""
    assert markdown(form).endswith("local oak.\n\nOut of stock")


def test_markup_is_written_once_and_the_footer_cites_its_keeper(tmp_path):
    leftover = json_ld({"@type": "Organization", "name": "Larch", "telephone": "+44 161 496 0000"})
    site = {
        "/": page("Larch Cycles", "We mend bicycles of every kind.", head=leftover),
        "/about": page("About", "The workshop opened beside the canal."),
        "/contact": page("Contact", "Come by any day, or write to us."),
    }
    with Store.create(tmp_path) as store:
        candidate, found = refined(store, site, Corrections())
        version = candidate.version
        texts = {page.url: version.markdown(page) for page in version.pages()}
        options = {"name": None, "corrections": Corrections(), "partial": False, "previous": None}
        built = build_document(version, found=found, **options)
        assert build_document(version, **options).facts_json == built.facts_json
    (phone,) = Result(built).facts("phone")
    assert {evidence["source"] for evidence in phone["evidence"]} == {f"{ORIGIN}/"}
    everything = "\n".join(texts.values())
    assert everything.count("Instagram: https://www.instagram.com/larchcycles") == 1
    assert "wix" not in everything
    assert "0000" not in everything


def test_a_quote_is_parted_at_a_struck_price(tmp_path):
    prices = "<p>Service: <del>£60</del> £45</p><p>Wheel truing: £20</p><p>New chain: £25</p>"
    result = document(tmp_path, {"/": page("Larch", "We mend."), "/prices": main("Prices", prices)})
    assert result.pairs("price")["Service"] == "£45"


def test_a_replacement_matches_the_same_text_in_the_page_and_the_document(tmp_path):
    faq = "<h2>Do you deliver?</h2><p>Yes, for £19<sup>99</sup> a trip.</p>"
    faq += "<h2>Do you collect?</h2><p>Yes, every day.</p>"
    result = publish(
        tmp_path,
        {"/faq": main("FAQ", faq)},
        '[[replace]]\nold = "£19.99 a trip"\nnew = "£25 a day"',
    )
    assert result.document.pairs("faq")["Do you deliver?"] == "Yes, for £25 a day."
    assert "19" not in result.pages["/faq"]


def test_a_footer_that_outweighs_the_page_is_still_the_footer():
    promises = "".join(f"<h3>Promise {n}</h3><p>{'We keep our word. ' * 9}</p>" for n in range(12))
    source = html("Team", "<main><h1>Team</h1></main>", footer=f"<footer>{promises}</footer>")
    _, *rest = read_structure(source, ORIGIN).layout.lines
    assert {line.box.zone for line in rest} == {"footer"}
