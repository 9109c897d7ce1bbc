"""A page's text as a model is shown it, and as a model's quotes are checked against it."""

from kbcrawler.content.prompt_injection import without_orders
from kbcrawler.text.markdown import STRUCK, plain_text
from kbcrawler.text.normalize import strip_invisible


def shown_text(markdown: str) -> str:
    """Return plain lines, without link targets, struck-out text and orders to a model."""
    current = "\n\n".join(STRUCK.sub("", paragraph) for paragraph in markdown.split("\n\n"))
    paragraphs = (
        "\n".join(strip_invisible(plain_text(line)) for line in paragraph.splitlines())
        for paragraph in without_orders(current).split("\n\n")
    )
    return "\n".join(filter(None, paragraphs))
