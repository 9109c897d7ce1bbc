"""FAQs whose questions and answers are not side by side, and what is no part of them."""

import pytest

from tests.company.building import document, html

ASKED = {
    "Do you deliver?": "Yes, within ten miles.",
    "Can I pay by card?": "Yes, at the door.",
    "How long does oak last?": "For a lifetime.",
}
ENTRIES = "".join(f"<h3>{question}</h3><p>{answer}</p>" for question, answer in ASKED.items())


def faqs(folder, body, others=None):
    home = html("Fernhill", "<main><h1>Fernhill</h1></main>", header="<a href='/faq'>FAQ</a>")
    pages = {"/": home, "/faq": html("FAQ", f"<main><h1>FAQ</h1>{body}</main>")}
    return document(folder, pages | (others or {})).pairs("faq")


def test_each_answer_on_a_page_of_its_own(tmp_path):
    links = "".join(f"<li><a href='/q{n}'>{question}</a></li>" for n, question in enumerate(ASKED))
    paging = "<p>Previous: <a href='/q0'>Do you deliver?</a></p><p>Read by 41 visitors</p>"
    pages = {
        f"/q{n}": html(question, f"<main><h2>{question}</h2><p>{answer}</p>{paging}</main>")
        for n, (question, answer) in enumerate(ASKED.items())
    }
    intro = "<p>Our customers often ask us about these things before they order.</p>"
    assert faqs(tmp_path, f"{intro}<ul>{links}</ul>", pages) == ASKED


def test_badges_below_the_question(tmp_path):
    cards = (f"<div><p>{q}</p><p>Q</p><p>A</p><p>{a}</p></div>" for q, a in ASKED.items())
    assert faqs(tmp_path, "".join(cards)) == ASKED


def test_labels_on_lines_of_their_own(tmp_path):
    lines = (f"<p>Question:</p><p><b>{q}</b></p><p>Answer:</p><p>{a}</p>" for q, a in ASKED.items())
    assert faqs(tmp_path, "".join(lines)) == ASKED


def test_a_heading_among_bold_questions(tmp_path):
    bold = ENTRIES.replace("<h3>", "<p><b>").replace("</h3>", "</b></p>")
    assert len(faqs(tmp_path, f"<h4>Is it oak?</h4><p>Always.</p>{bold}")) == 1 + len(ASKED)


def test_a_heading_inside_a_panel(tmp_path):
    panels = (
        f"<div><button aria-controls='p'>{q}</button><div><h3>In short</h3><p>{a}</p></div></div>"
        for q, a in ASKED.items()
    )
    assert faqs(tmp_path, "".join(panels)) == {q: f"In short\n{a}" for q, a in ASKED.items()}


def test_an_accordion_of_statements(tmp_path):
    stated = {"What to bring": "Your drawings.", "Ways to pay": "By card or in cash."}
    folded = (f"<details><summary>{x}</summary><p>{y}</p></details>" for x, y in stated.items())
    assert faqs(tmp_path, "".join(folded)) == stated


@pytest.mark.parametrize(
    "after",
    [
        "<p><b>Caught your eye?</b></p><p><a href='/contact'>Contact us</a></p>",
        "<p><a href='/costs'>Cost calculator →</a></p>",
        "<h3>Any recipes for wax?</h3><p>[insert recipes]</p>",
        "<h2>Write to us</h2><h3>Example: Can you copy my old door?</h3><p>Name</p>",
    ],
)
def test_what_follows_the_last_answer(tmp_path, after):
    assert faqs(tmp_path, ENTRIES + after) == ASKED


def test_a_plain_heading_beside_an_accordion_of_links(tmp_path):
    entries = "".join(f"<h5><a href='#'>{q}</a></h5><p>{a}</p>" for q, a in ASKED.items())
    body = f"<div class='faq'>{entries}<h5>Woods we use</h5><p>Oak</p><p>Larch</p></div>"
    assert list(faqs(tmp_path, body)) == list(ASKED)
