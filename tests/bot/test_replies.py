from urllib.parse import unquote

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kbcrawler.bot.profile import Profile
from kbcrawler.bot.replies import link_to_quote, public_reply, sanitize_markdown, without_sources
from kbcrawler.bot.widget import texts
from kbcrawler.config.bot import BotSettings
from kbcrawler.retrieval.results import Answer, Citation, Contact

# As the least careful front end would render it.
MARKDOWN = MarkdownIt("commonmark", {"html": True}).enable("table")
PIECES = [
    *"[]()<>`!\\|:\n ",
    *("[a](https://x.example)", "![a](//x.example/p.png)", "[1]", "[1]: //x.example", "\n\n"),
    *("<img src=x onerror=y>", "<https://x.example>", "<a@b.example>", "<br>", "<!--", "```"),
    *("\n> ", "\n    ", "\n|-|-|\n", "https://x.example/", "word", "\r"),
]


def active_parts(markdown):
    tokens = [t for block in MARKDOWN.parse(markdown) for t in (block, *(block.children or ()))]
    return [t for t in tokens if t.type in ("link_open", "image", "html_inline", "html_block")]


@settings(max_examples=200)
@example("    ```\n\n[a](https://x.example)")
@example("www.x.example```<img src=x>```")
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_renders_as_html_an_image_or_a_link(text):
    assert not active_parts(sanitize_markdown(text))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("See [our **prices**](/prices) [1] (2021-03-04)", "See our **prices** [1] (2021-03-04)"),
        ("[![Logo](a.png)](https://x.example)", "Logo"),
        ("Use `<b>` if a < b, not <b>", "Use `<b>` if a < b, not &lt;b>"),
        ("> ```html\n> <b>[a](b)</b>\n> ```", "> ```html\n> <b>[a](b)</b>\n> ```"),
        ("| ~~£5~~ £4<br>each |", "| ~~£5~~ £4 each |"),
        ("Pay at https://x.example/p?api_key=abc.", "Pay at `https://x.example/p`."),
    ],
)
def test_text_keeps_its_words_and_emphasis(written, shown):
    assert sanitize_markdown(written) == shown


@pytest.mark.parametrize(
    ("url", "quote", "link"),
    [
        (
            "https://a.example/faq?token=s3cr3t-value&page=2#cost",
            "## Cost\n\n- It costs **£4**, and [e-bikes](/e) & trailers cost a little more.",
            "https://a.example/faq?page=2#cost:~:text=It costs £4, and,cost a little more.",
        ),
        (
            "https://a.example/",
            "| Plan | Price |\n| --- | --- |\n| Family plan | £89 |",
            "https://a.example/#:~:text=Family plan-,£89&text=Family plan",
        ),
        (
            "https://a.example/",
            "送料は無料です。返品もできます。",
            "https://a.example/#:~:text=送料は無料です。",
        ),
        ("https://a.example/", "![A map](map.png)", "https://a.example/"),
    ],
)
def test_a_link_names_the_quoted_words(url, quote, link):
    assert unquote(link_to_quote(url, quote)) == link


def test_a_fragment_escapes_its_own_syntax():
    assert link_to_quote("http://a/", "e-bike, A&B").endswith("text=e%2Dbike%2C%20A%26B")


def reply_to(**answer):
    origins = frozenset({"https://a.example"})
    profile = Profile(("", 1, ""), BotSettings(), "Acme", "en", origins, [], {}, [])
    return public_reply(Answer(**answer), profile)


def cited(source, quote, title="Notes"):
    return Citation(source=source, link=source, path="A > B", quote=quote, fetched="", title=title)


def test_only_web_pages_are_linked():
    citations = [
        cited("owner", "| Day hire | £9 |"),
        cited("extra/notes.md", "Park behind."),
        cited("https://a.example/a_(b)", "Yes", title="x](https://x.example) <img src=x>"),
    ]
    text = "Write at https://a.example/form [1]"
    reply = reply_to(
        answered=True, answer=text, citations=citations, notice="http://10.0.0.5 failed"
    )
    assert [link.attrs["href"] for link in active_parts(reply.content)] == [
        "https://a.example/a_%28b%29#:~:text=Yes",
    ]
    assert without_sources(reply.content) == text
    for private in ("extra/", "10.0.0.5"):
        assert private not in repr(reply)


def test_a_decline_shows_its_contacts_and_what_comes_close():
    reply = reply_to(
        answered=False,
        answer="Dazu habe ich auf der Website keine Antwort gefunden.",
        language="de",
        related=[cited("owner", "Nein"), cited("https://a.example/", "Ja")],
        contacts=[Contact(kind="phone", value="030 1234", link="tel:+49301234")],
    )
    assert reply.content.split("\n\n")[1:] == [
        "- [030 1234](tel:+49301234)",
        texts("de")["related"],
        "- [Notes](https://a.example/#:~:text=Ja)",
    ]
