"""A phone or e-mail address under [facts] reaches the pages' chunks in each of its spellings."""

import re

import pytest

from kbcrawler.content.blocks import ExtractedPage, markdown_blocks, to_markdown
from kbcrawler.refine.corrections import Corrections
from tests.sites import page, prose

LONDON, MOSCOW, COLOGNE = "+44 20 7946 0111", "+7 (495) 555-01-42", "+49 221 4710 55"
NEW = "+44 20 7946 0999"


def superseded(markdown, old, new=NEW):
    corrections = Corrections().superseding({old: new})
    blocks = markdown_blocks(markdown)
    return to_markdown(corrections.apply(ExtractedPage(url="https://x.example/"), blocks).blocks)


@pytest.mark.parametrize(
    ("old", "spelling"),
    [
        *((LONDON, x) for x in ("020 7946 0111", "(020) 7946-0111", "+44 (0)20 7946 0111")),
        *((LONDON, x) for x in ("02079460111", "0044 20 7946 0111", "(+44) 20 7946 0111")),
        (LONDON, "7946 0111"),
        (LONDON, "[020 7946 0111](tel:+442079460111)"),
        *((MOSCOW, x) for x in ("8 (495) 555-01-42", "84955550142", "+7 495 5550142", "555-01-42")),
        *((COLOGNE, x) for x in ("0221 / 47 10 55", "+49 (0) 221-471055")),
        *(("(502) 555-0142", x) for x in ("502.555.0142", "1-502-555-0142", "+1 (502) 555 0142")),
    ],
)
def test_a_phone_is_replaced_in_each_spelling(old, spelling):
    for text in ("Call {}.", "Call us (on {}) now", "Tel/Fax: {}", "Ring {} 24 hours a day"):
        assert superseded(text.format(spelling), old).strip() == text.format(NEW)


@pytest.mark.parametrize(
    ("old", "text"),
    [
        (LONDON, "**Fax:** 020 7946 0111"),
        (LONDON, "Our partner is on 0161 7946 0111, or (0161) 7946 0111."),
        (LONDON, "Order 5502079460111 and invoice 79460111"),
        (COLOGNE, "Lager: 0221 471055-12, Büro: 0221 4710 55 13."),
    ],
)
def test_another_number_is_left_alone(old, text):
    assert superseded(text, old).strip() == text


def test_links_and_disguises_follow():
    assert "(tel:+442079460999)" in superseded("[Call us](tel:020%207946%200111)", LONDON)
    text = "[Write](mailto:Hi@firm.example), hi [at] firm [dot] example, not sushi@firm.example"
    assert superseded(text, "hi@firm.example", "desk@firm.example").strip() == (
        "[Write](mailto:desk@firm.example), desk@firm.example, not sushi@firm.example"
    )


def test_a_sites_only_phone_and_email_leave_every_output_on_the_first_crawl(serve, user):
    contact = "<p>Phone: +44 20 7946 0111</p><p>Fax: 020 7946 0112</p><p>hi@firm.example</p>"
    faq = (
        "<h2>Can I ring?</h2><p>Yes, on (020) 7946-0111, or write to HI@firm.example.</p>"
        f"<h2>Who delivers?</h2><p>A courier, whose line is 0161 496 0000. {prose(2)}</p>"
    )
    site = serve(
        {
            "/": page("Home", links=["/contact", "/faq"]),
            "/contact": page("Contact", f"{contact}<p>{prose(1)}</p>"),
            "/faq": page("FAQ", faq),
        }
    )
    user.kb.mkdir(parents=True)
    (user.kb / "corrections.toml").write_text(
        f'[facts]\nphone = "{NEW}"\nemail = "desk@firm.example"'
    )
    result = user.crawl(site.url())

    for name in ("chunks_index.json", "scraped_raw.txt", "knowledge_base.md", "facts.json"):
        text = user.read(name).lower()
        assert not re.search(r"7946\W?0111", text)
        assert "hi@firm" not in text and f"yes, on {NEW}, or write to desk@firm.example" in text
    assert "020 7946 0112" in user.text() and "0161 496 0000" in user.text()
    assert "[facts]" not in result.stdout and "no longer matches" not in result.stdout
