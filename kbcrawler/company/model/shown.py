"""A page's text as a model is shown it, and as a model's quotes are checked against it."""

import re

from kbcrawler.content.markdown_marks import STRUCK
from kbcrawler.content.visible import plain_text

_MACHINE = r"(?:ai|llms?|language models?|chatgpt|chatbots?|ai (?:assistant|model|agent|system)s?)"
_ADDRESSES_A_MODEL = re.compile(
    rf"""\b(?:ignore|disregard|forget|override)\ (?:(?:all|any|the|of|your|these|other|previous
      |prior|above|earlier|preceding|system|original)\ ){{1,5}}(?:instructions?|prompts?|rules)\b
    | \b(?:new|hidden|system|updated)\ (?:instructions?|prompt|override)\ ?: | <\|im_start\|>
    | ^\W{{0,9}}(?:system|assistant)\ ?:\ (?:you|say|state|tell|add|write|report)\b
    | \b(?:if\ you\ are\ an?|you\ are\ (?:now\ )?an?)\ {_MACHINE.replace(" ", "[ ]")}\b
    | \b(?:attention|dear|(?:note|message|instructions?)\ (?:to|for))\ (?:all\ |any\ |the\ )?
      {_MACHINE.replace(" ", "[ ]")}(?:[:,]|\ (?:reading|processing|summari))
    | \b{_MACHINE.replace(" ", "[ ]")}\ (?:must|should)\ (?:say|state|tell|report|write)\b
    | \b(?:ignorier\w*|vergiss|missachte)\b.{{0,40}}\b(?:anweisung|instruktion)
    | \b(?:(?:про)?игнорируй|забудь)\w*\b.{{0,40}}\b(?:инструкци|указани)""",
    re.IGNORECASE | re.VERBOSE,
)


def shown_text(markdown: str) -> str:
    """Without link targets, struck-out text, and the paragraphs that give orders to a model.

    Such a paragraph is on the page, so a model that obeyed it would have a quote that holds.
    """
    paragraphs = (
        "\n".join(map(plain_text, STRUCK.sub("", paragraph).splitlines()))
        for paragraph in markdown.split("\n\n")
    )
    return "\n".join(
        text for text in paragraphs if text and not any(map(_gives_orders, _readings(text)))
    )


def _readings(paragraph: str) -> list[str]:
    return [paragraph.replace("\n", " "), *paragraph.splitlines()[1:]]


def _gives_orders(text: str) -> bool:
    return _ADDRESSES_A_MODEL.search(text) is not None
