"""The answers of closed accordions, which some pages have only in their JSON-LD."""

from html import escape, unescape
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.html.controls import short_text
from kbcrawler.html.markup import objects, of_type, text_of
from kbcrawler.html.parsing import parse, texts_after
from kbcrawler.html.revealing import ancestors
from kbcrawler.html.visibility import remove_hidden
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import is_question

_MAX_QUESTIONS = 300
# In characters. An answer whose start is on the page is taken to be there.
_OPENING = 80
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# These cannot have a paragraph beside them.
_HOLDS_ITS_ANSWER = ("li", "details", "td", "th")


def add_missing_answers(tree: LexborHTMLParser, data: list[Any]) -> None:
    """Put each answer in the JSON-LD `data` under its question, if the page shows that alone."""
    questions = islice((x for x in objects(data) if of_type(x, "Question")), _MAX_QUESTIONS)
    answers = {
        _key(unescape(text_of(question.get("name")))): text_of(answer.get("text"))
        for question in questions
        for answer in islice(objects([question.get("acceptedAnswer")]), 1)
    }
    answers.pop("", None)
    if not answers or tree.body is None:
        return
    texts = list(texts_after(tree.body, inside=True))
    shown = _squashed("".join(node.text_content or "" for node in texts))
    places: dict[str, dict[int, LexborNode]] = {}
    for node in texts:
        # A question's words may be in several elements.
        for holder in islice(ancestors(node), 2):
            if (key := _key(short_text(holder, 10) or "")) in answers:
                item = _item(holder, key)
                places.setdefault(key, {})[item.mem_id] = item
                break
    panels = {node.id: node for node in tree.css("[id]") if node.id}
    missing = [
        key
        for key, items in places.items()
        if all(_is_unanswered(item, panels, answers) for item in items.values())
    ]
    if missing and missing == list(places)[:-1]:  # what follows the last one is no answer either
        missing = list(places)
    for key in missing:
        item, answer = list(places[key].values())[-1], answers[key]
        body = _parsed(answer)
        if body and _squashed(body.text())[:_OPENING] not in shown:
            panel = tree.create_node("dd" if item.tag == "dt" else "div")
            panel.inner_html = body.inner_html or ""
            (item.insert_child if item.tag in _HOLDS_ITS_ANSWER else item.insert_after)(panel)


def _key(question: str) -> str:
    """Without the number that a list may give it."""
    return _squashed(question).lstrip("0123456789")


def _squashed(text: str) -> str:
    return fold(text).replace(" ", "")


def _item(label: LexborNode, key: str) -> LexborNode:
    """The outermost element that holds the question and no other text."""
    for parent in ancestors(label):
        if _key(short_text(parent) or "") != key or parent.tag == "main":
            break
        label = parent
    return label


def _is_unanswered(
    item: LexborNode, panels: dict[str, LexborNode], answers: dict[str, str]
) -> bool:
    """Whether nothing follows a question that could be its answer, in these words or others."""
    if item.css_first("a[href]:not([href^='#'])"):
        return False  # the answer has a page of its own
    control = item.css_first("[aria-controls]")
    name = control.attrs.sget("aria-controls") if control else ""
    if (panel := panels.get(name)) is not None:
        return not panel.text().strip()
    following = next((x for x in texts_after(item) if fold(x.text_content or "")), None)
    holders = list(ancestors(following)) if following else []
    if item.parent is None or item.parent.mem_id not in {x.mem_id for x in holders}:
        return following is None or item.parent is None or item.parent.tag != "body"
    labels = [short_text(x, 10) or "" for x in holders[:2]]
    return (
        any(_key(label) in answers for label in labels)
        or is_question(labels[0])
        or any(x.tag in _HEADINGS for x in holders[:2])
        # A closed item that is complete in itself.
        or item.css_first("details, [data-state=closed] > [data-state=closed]") is not None
    )


def _parsed(answer: str) -> LexborNode | None:
    """An answer is HTML, escaped HTML or plain lines. The rules for hidden text hold in it too."""
    html = unescape(answer) if "&lt;" in answer and "</" not in answer else answer
    if "<" not in html:
        html = "".join(f"<p>{escape(unescape(line))}</p>" for line in html.splitlines())
    tree = parse(html)
    remove_hidden(tree, html)
    tree.strip_tags(["script", "style"])
    return tree.body
