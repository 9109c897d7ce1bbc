"""Removes buttons and "back" links from a page's blocks, and anchors that lead to no content.

The evidence is each link's style, place and target, so it works in any language. The label of a
link to another page of the site is no loss, since that page is read too.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.content.blocks import Block
from kbcrawler.content.control_labels import only_invites
from kbcrawler.content.features import has_fact_or_target, is_links, is_title, letters, words
from kbcrawler.html.controls import LABELS, as_label, short_text
from kbcrawler.html.hints import hints_of
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import has_money

# In characters. A longer link is a title or a sentence.
_LONGEST_LABEL = 60
# So many equal labels are a button on each card, and so many buttons in a row are a list.
_SERIES = 3
# In blocks: how far down the page its title may be, for what stands above to be a way back.
_TOP = 4
_LINKS_AND_BUTTONS = "a[href], span[class*=btn], span[class*=button]"
_ARROW = re.compile(r"[→➜➔⟶↗›>]$|^[←‹↑]|^[^«]*»$|^«[^»]*$")
_INDEX_FILE = re.compile(r"(?:index\.\w+)?$")
# A counter or a hash, which a site builder writes anew at each build or visit.
_GENERATED_ID = re.compile(r"\d{7}|(?<![a-z])(?=[a-f]*\d)[0-9a-f]{7}")
_WRAPPERS = words("div section form nav ul header aside dialog")


@dataclass(slots=True)
class _Label:
    """What a page's links with one text have in common."""

    targets: set[str] = field(default_factory=set)
    is_button: bool = False
    is_disabled: bool = False


def remove_navigation(blocks: list[Block], tree: LexborHTMLParser, url: str) -> list[Block]:
    """Return the blocks without buttons and "back" links, and clear their misleading anchors."""
    _clear_stray_anchors(blocks, tree)
    body = [block for block in blocks if block.zone != "chrome"]
    if not any(map(_may_be_button, body)) and not any(map(_last_lines, body)):
        return blocks
    labels = _read_labels(tree)
    dropped = _links_back(body, labels, url) | _buttons(body, labels, url)
    for block in body:
        _remove_buttons_of_items(block, labels)
    for before, block in pairwise(body):
        before.has_button |= id(block) in dropped and not before.linked
    return [block for block in blocks if id(block) not in dropped]


def _may_be_button(block: Block) -> bool:
    is_short = block.kind == "paragraph" and len(block.markdown) <= 2 * _LONGEST_LABEL
    return is_short and block.linked > 0 and not block.markdown.endswith((".", "。", ":"))


def _says_something(text: str) -> bool:
    """A button may state a price, a number to call, "Free delivery" or "Sold out"."""
    if has_money(text) or "%" in text or has_fact_or_target(text):
        return True
    return ANY_LANGUAGE.contains("free", text) or ANY_LANGUAGE.contains("stock_status", text)


def _read_labels(tree: LexborHTMLParser) -> dict[str, _Label]:
    """The links and buttons by their `letters`. Two side by side are listed together as well."""
    labels: dict[str, _Label] = {}
    previous, previous_name = None, ""
    for node in tree.css(_LINKS_AND_BUTTONS):
        text = node.text() if node.tag == "a" else short_text(node, 8) or ""
        if not (name := letters(text[:500])):
            continue
        attributes = node.attributes
        classes = attributes.get("class") or ""
        is_button = hints_of(classes).button or attributes.get("role") == "button"
        is_button = is_button or _ends_in_icon(node)
        follows = is_button and previous is not None and _are_siblings(previous, node)
        for key in (name, previous_name + name) if follows else (name,):
            label = labels.setdefault(key, _Label())
            label.is_button |= is_button
            label.is_disabled |= "disabled" in classes.split() or "aria-disabled" in attributes
            label.targets.add(attributes.get("href") or "")
            if key != name:
                label.targets |= labels[previous_name].targets
        previous, previous_name = node if is_button else None, name
    return labels


def _ends_in_icon(link: LexborNode) -> bool:
    """An arrow after the words is often drawn, and not written."""
    first, last = link.first_child, link.last_child
    return bool(first and last and last.tag == "svg" and (first.text_content or "").strip())


def _are_siblings(one: LexborNode, other: LexborNode) -> bool:
    return bool(one.parent and other.parent and one.parent.mem_id == other.parent.mem_id)


def _place(target: str, url: str) -> tuple[str, str]:
    """The host and the folder or file that a link leads to."""
    try:
        parts = urlsplit(urljoin(url, target))
    except ValueError:
        return target, ""
    return parts.netloc.removeprefix("www."), _INDEX_FILE.sub("", parts.path).rstrip("/") + "/"


def _leads_up(label: _Label, url: str) -> bool:
    host, path = _place("", url)
    places = (_place(target, url) for target in label.targets)
    return any(at == host and above != path and path.startswith(above) for at, above in places)


def _links_back(body: list[Block], labels: dict[str, _Label], url: str) -> set[int]:
    """The `id` of each link to a folder above the page that stands before its title or last."""
    title = next((number for number, block in enumerate(body[:_TOP]) if block.level == 1), 0)
    last = body[-1:] if len(body) > _TOP and not is_links(body[-2]) else []
    return {
        id(block)
        for block in filter(_may_be_button, [*body[:title], *last])
        if (label := labels.get(letters(block.markdown))) and _leads_up(label, url)
        if len(block.markdown) <= _LONGEST_LABEL and not _says_something(block.markdown)
    }


def _buttons(body: list[Block], labels: dict[str, _Label], url: str) -> set[int]:
    """The `id` of each button that ends a section, or that every card has."""
    links = {
        number: labels.get(letters(block.markdown), _Label())
        for number, block in enumerate(body)
        if _may_be_button(block) and is_links(block) and len(block.markdown) <= _LONGEST_LABEL
    }
    copies = Counter(body[number].markdown for number in links)
    invitations = {number for number in links if _is_on_each_card(body[number], copies)}
    buttons = {
        number
        for number, label in links.items()
        # A name leads to one place wherever it stands, but "Details" leads to many.
        if label.is_button
        or number in invitations
        or _ARROW.search(body[number].markdown)
        or min(len(label.targets), copies[body[number].markdown]) >= _SERIES
        if not label.is_disabled and not _says_something(body[number].markdown)
    }
    host, _ = _place("", url)
    dropped = set()
    seen = set()
    for _, group in groupby(enumerate(sorted(buttons)), lambda pair: pair[1] - pair[0]):
        row = [number for _, number in group]
        closes = len(row) < _SERIES and _closes_a_section(body, row[0], row[-1])
        for number in row:
            text = body[number].markdown
            # "Order on WhatsApp" tells of something that no other page may, so one copy stays.
            leaves = any(_place(to, url)[0] not in (host, "") for to in links[number].targets)
            is_idle = closes or copies[text] >= _SERIES or number in invitations
            if is_idle and (not url or not leaves or text in seen):
                dropped.add(id(body[number]))
            seen.add(text)
            body[number].has_button = leaves
    return dropped


def _is_on_each_card(link: Block, copies: Counter[str]) -> bool:
    """Such as "Read case study". Inside a card that is one link, only its words can tell."""
    return copies[link.markdown] > 1 and only_invites(as_label(link.markdown))


def _closes_a_section(body: list[Block], first: int, last: int) -> bool:
    """As against buttons that are all of their section, or that name the text below them."""
    if not first or body[first - 1].level > 1:
        return False
    after = body[last + 1 : last + 3]
    if not after or is_title(after[0]) or after[0].zone != body[last].zone:
        return True
    is_label = len(after[0].markdown) < _LONGEST_LABEL and not has_money(after[0].markdown)
    return is_label and after[-1].level > 0


def _last_lines(block: Block) -> list[str]:
    """The short paragraph that ends each item, in a list of linked cards."""
    if block.kind != "list" or not block.linked or "\n\n" not in block.markdown:
        return []
    ends = (item.rpartition("\n\n") for item in block.markdown.split("\n- "))
    return [line for card, _, line in ends if card and len(line) <= _LONGEST_LABEL]


def _remove_buttons_of_items(block: Block, labels: dict[str, _Label]) -> None:
    for line, copies in Counter(_last_lines(block)).items():
        label = labels.get(letters(line), _Label())
        is_button = copies > 1 and label.is_button and not label.is_disabled
        if (is_button or as_label(line) in LABELS) and not _says_something(line):
            block.markdown = re.sub(rf"\n\n{re.escape(line)}(?=\n- |\Z)", "", block.markdown)
            block.linked = max(0, block.linked - copies * len(line.strip()))


def _clear_stray_anchors(blocks: list[Block], tree: LexborHTMLParser) -> None:
    """Keep a wrapper's id only if it holds the heading and is lasting, or if the page links to it.

    Otherwise an empty element above the heading, such as `#toast`, would be cited.
    """
    anchored = {block.anchor: block for block in blocks if block.anchor}
    stray = set()
    for node in tree.css("[id]") if anchored else ():
        name, tag = node.id or "", node.tag or ""
        if name in anchored and (tag in _WRAPPERS or "-" in tag):
            text = short_text(node, 20)
            title = letters(anchored[name].markdown)[-20:]
            holds_title = text is None or title in letters(text)
            is_marker = "anchor" in node.attrs.sget("class")
            if _GENERATED_ID.search(name) or not (holds_title or is_marker):
                stray.add(name)
    if stray:
        stray -= {link.attrs.sget("href").partition("#")[2] for link in tree.css('a[href*="#"]')}
    for block in blocks:
        if block.anchor in stray:
            block.anchor = ""
