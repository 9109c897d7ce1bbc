"""The kinds of line that several sections have."""

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.rendering.markup import (
    Row,
    inline,
    line,
    marks,
    voiced,
)
from kbcrawler.company.rendering.sheet import Sheet
from kbcrawler.company.shape import (
    LABELS,
)


def said(sheet: Sheet, fact: Fact) -> str:
    return voiced(fact, sheet.cues) + marks(fact)


def labelled(kind: Kind, text: str, *facts: Fact) -> Row:
    return Row(f"**{LABELS[kind]}:** {text}".rstrip(), facts)


def bullet(sheet: Sheet, fact: Fact) -> Row:
    """`- **subject:** value`, or whichever of the two it has."""
    if fact.subject and fact.value:
        return Row(f"- **{inline(fact.subject.rstrip(':'))}:** {said(sheet, fact)}", (fact,))
    return Row(f"- {line(fact.subject) or voiced(fact, sheet.cues)}{marks(fact)}", (fact,))


def listed(facts: list[Fact], most: int) -> str:
    names = [inline(fact.subject) for fact in facts[:most]]
    return ("; " if any("," in name for name in names) else ", ").join(names)
