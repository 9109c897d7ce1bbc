"""What a page's HTML says besides its text: structured data, contact links and class names."""

import re
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

# A view counter and the time of the last edit, in JSON-LD.
_RUNNING_VALUES = re.compile(r'"(?:userInteractionCount|dateModified)"\s*:\s*("[^"]*"|\d+)')
_OUTSIDE = re.compile(r"(?:tel|mailto):[^?]*|https?://([^/?#]*)[^?#]*", re.IGNORECASE)
# In characters. An element with more text than this is a part of the page, not a widget.
_LONGEST_WIDGET = 2500


def markup_facts(tree: LexborHTMLParser, url: str) -> list[str]:
    """List the values in a page's markup that the company document may be written from."""
    facts = [
        _RUNNING_VALUES.sub("", " ".join(script.text().split()))
        for script in tree.css('script[type="application/ld+json"]')
    ]
    facts += [
        f"{node.attrs['itemprop']} {node.attrs['content']}"
        for node in tree.css("[itemprop][content]")
        if node.attrs["itemprop"] not in ("userInteractionCount", "dateModified")
    ]
    host = urlsplit(url).netloc
    links = (_OUTSIDE.match(link.attrs["href"] or "") for link in tree.css("a[href]"))
    return facts + sorted({link[0] for link in links if link and link[1] != host})


def widget_texts(tree: LexborHTMLParser, selector: str, names: re.Pattern[str] | None) -> list[str]:
    """List the text and image descriptions of the small elements that match the selector.

    With `names`, only the elements whose class or id matches it are read.
    """
    texts = []
    for node in tree.css(selector):
        attributes = node.attributes
        if names and not names.search(f"{attributes.get('class')} {attributes.get('id')}"):
            continue
        text = " ".join(node.text(separator=" ").split())
        if len(text) <= _LONGEST_WIDGET and node.css_first("h1") is None:
            texts += [text, *(image.attrs["alt"] or "" for image in node.css("img[alt]"))]
    return texts
