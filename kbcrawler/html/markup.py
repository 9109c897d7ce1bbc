"""What a page's HTML says besides its text: structured data, forms, contact links and widgets."""

import json
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.html.hints import is_collapsed, names_of
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import tidy

JsonObject = dict[str, Any]

# A view counter and the time of the last edit, in JSON-LD.
_RUNNING_VALUES = re.compile(r'"(?:userInteractionCount|dateModified)"\s*:\s*("[^"]*"|\d+)')
_OUTSIDE = re.compile(r"(?:tel|mailto):[^?]*|https?://([^/?#]*)[^?#]*", re.IGNORECASE)
# In characters. An element with more text than this is a part of the page, not a widget.
_LONGEST_WIDGET = 2500
_MICRODATA = "[itemprop=telephone], [itemprop=email], [itemprop=foundingDate], [itemprop=address]"
_MAP_QUERY = re.compile(r"\bmaps\b.*?(?:[?&]q=|%3A0x\w+!2s)([^&!]+)")
_MOST_PROPERTIES = 50
_MOST_FORMS = 10
_MOST_LABELS = 100
# With more, it is an application or an order.
_MOST_FIELDS = 20
_WRAPPERS = 4
_TYPED = ("text", "email", "tel", "number", "date", "url", "file")
# Traps for robots, and the fields that a script fills with a campaign's name.
_UNSEEN = re.compile(r"honeypot|validation_container|(?<!\S)(?:\S*visibility_)?hidden(?!\S)")
_FIELD_MARK = re.compile(r"\(([^()]+)\)|\* ?(\w+)")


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


def load_json(text: str) -> Any:
    """Return the value of a page's JSON, or None if it is broken. Numbers stay as written."""
    try:
        return json.loads(text, strict=False, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None


def json_ld(tree: LexborHTMLParser) -> list[Any]:
    """List the value of each JSON-LD script that parses."""
    values = (load_json(x.text()) for x in tree.css('script[type="application/ld+json"]'))
    return [value for value in values if value is not None]


def objects(values: list[Any]) -> Iterator[JsonObject]:
    """Yield every object in these JSON values, each before those that it holds."""
    pending = values[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)


def of_type(node: JsonObject, *types: str) -> bool:
    """Tell whether a JSON-LD object has one of these schema.org types."""
    given = node.get("@type")
    names = given if isinstance(given, list) else [given]
    return any(isinstance(name, str) and name.rpartition("/")[2] in types for name in names)


def text_of(value: object) -> str:
    """Return a JSON value if it is text, without the lone surrogates that JSON can spell."""
    return value.encode(errors="ignore").decode().strip() if isinstance(value, str) else ""


def microdata(tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each microdata property that gives a company's details."""
    for node in tree.css(_MICRODATA)[:_MOST_PROPERTIES]:
        value = node.attributes.get("content") or node.text(separator=" ")
        yield node.attrs.sget("itemprop"), tidy(value)


def embedded_maps(tree: LexborHTMLParser) -> Iterator[str]:
    """Yield the place that each embedded map shows, as its owner typed it."""
    for frame in tree.css("iframe")[:_MOST_PROPERTIES]:
        source = frame.attributes.get("data-src") or frame.attributes.get("src") or ""
        if found := _MAP_QUERY.search(source):
            yield tidy(unquote_plus(found[1]))


def _unless_required_mark(mark: re.Match[str]) -> str:
    return "" if ANY_LANGUAGE.equals("field_mark", mark[1] or mark[2]) else mark[0]


def _wrappers(control: LexborNode) -> Iterator[LexborNode]:
    """The control, and the few elements round it inside its form."""
    node: LexborNode | None = control
    for _ in range(_WRAPPERS):
        if node is None or node.tag == "form":
            return
        yield node
        node = node.parent


def _is_shown(control: LexborNode) -> bool:
    given = control.attributes
    if (given.get("type") or "text") not in _TYPED or given.get("tabindex") == "-1":
        return False
    around = (node.attributes for node in _wrappers(control))
    return not any(
        is_collapsed(x) or x.get("aria-hidden") == "true" or _UNSEEN.search(names_of(x))
        for x in around
    )


def _label_before(control: LexborNode) -> LexborNode | None:
    """A label that is tied to no control names the one that follows it."""
    node = control.prev
    if node is not None and node.is_text_node:
        node = node.prev
    if node is None or node.tag != "label" or "for" in node.attributes:
        return None
    return None if node.css_first("input, select, textarea") else node


def _name(control: LexborNode, labels: dict[str | None, LexborNode]) -> str:
    given = control.attributes
    around = (node for node in _wrappers(control) if node.tag == "label")
    label = labels.get(given.get("id") or "") or next(around, None) or _label_before(control)
    parts = label.traverse(include_text=True) if label else ()
    before = takewhile(lambda node: node.tag not in ("select", "textarea"), parts)
    text = tidy("".join(node.text_content or "" for node in before))
    text = text or given.get("aria-label") or given.get("placeholder") or ""
    return tidy(_FIELD_MARK.sub(_unless_required_mark, text)).strip("*: ")


def contact_forms(tree: LexborHTMLParser) -> Iterator[list[str]]:
    """Yield the field names of each form that takes a message or a phone number."""
    for form in tree.css("form")[:_MOST_FORMS]:
        shown = filter(_is_shown, form.css("input, textarea, select"))
        controls = list(islice(shown, _MOST_FIELDS + 1))
        is_other = form.css_first("[type=password]") or "comment" in names_of(form.attributes)
        if is_other or len(controls) > _MOST_FIELDS:
            continue
        labels = {x.attributes.get("for"): x for x in form.css("label[for]")[:_MOST_LABELS]}
        names = [_name(control, labels) for control in controls]
        kinds = [control.attributes.get("type") or control.tag or "" for control in controls]
        asks_phone = "tel" in kinds or any(ANY_LANGUAGE.contains("phone", x) for x in names)
        # A newsletter may ask for a phone number too, but for nothing more.
        calls_back = asks_phone and kinds != ["email", "tel"]
        if "textarea" in kinds or calls_back:
            yield [name for name in dict.fromkeys(names) if name]
