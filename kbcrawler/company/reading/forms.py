"""The forms through which a visitor writes to the company, and the fields that they show."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.company.reading.elements import is_collapsed, names_of
from kbcrawler.text.normalize import tidy

_MOST_FORMS = 10
_MOST_LABELS = 100
# With more, it is an application or an order.
_MOST_FIELDS = 20
_WRAPPERS = 4
_TYPED = ("text", "email", "tel", "number", "date", "url", "file")
# Traps for robots, and the fields that a script fills with a campaign's name.
_UNSEEN = re.compile(r"honeypot|validation_container|(?<!\S)(?:\S*visibility_)?hidden(?!\S)")
_PHONE = re.compile(r"(?i)phone|(?<![a-z])tel(?:efon)?(?![a-z])|телефон")
_REQUIRED = re.compile(
    r"(?i)\((?:required|optional|erforderlich|pflichtfeld|обязательно)\)|\* ?required"
)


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


def _name(control: LexborNode, labels: dict[str | None, LexborNode]) -> str:
    given = control.attributes
    around = (node for node in _wrappers(control) if node.tag == "label")
    label = labels.get(given.get("id") or "") or next(around, None)
    parts = label.traverse(include_text=True) if label else ()
    before = takewhile(lambda node: node.tag not in ("select", "textarea"), parts)
    text = tidy("".join(node.text_content or "" for node in before))
    text = text or given.get("aria-label") or given.get("placeholder") or ""
    return tidy(_REQUIRED.sub("", text)).strip("*: ")


def contact_forms(tree: LexborHTMLParser) -> Iterator[list[str]]:
    """Those that take a message or a phone number, as a newsletter's and a search's do not."""
    for form in tree.css("form")[:_MOST_FORMS]:
        shown = filter(_is_shown, form.css("input, textarea, select"))
        controls = list(islice(shown, _MOST_FIELDS + 1))
        is_other = form.css_first("[type=password]") or "comment" in names_of(form.attributes)
        if is_other or len(controls) > _MOST_FIELDS:
            continue
        labels = {x.attributes.get("for"): x for x in form.css("label[for]")[:_MOST_LABELS]}
        names = [_name(control, labels) for control in controls]
        kinds = [control.attributes.get("type") or control.tag or "" for control in controls]
        # A newsletter may ask for a phone number too, but for nothing more.
        calls_back = any(map(_PHONE.search, (*kinds, *names))) and kinds != ["email", "tel"]
        if "textarea" in kinds or calls_back:
            yield [name for name in dict.fromkeys(names) if name]
