"""Writes the overview: prose in the third person, then the profile's lines."""

from itertools import accumulate

from kbcrawler.company.facts import Fact, Kind, Origin, Rank
from kbcrawler.company.rendering.markup import (
    Row,
    Sheet,
    inline,
    is_quoted,
    labelled,
    line,
    listed,
    marks,
    paragraphs,
    quotation,
    said,
    spaced,
)
from kbcrawler.company.rendering.sections import offer_summary
from kbcrawler.company.shape import (
    MAX_OVERVIEW_WORDS,
    PROFILE,
)
from kbcrawler.text.normalize import digits, fold
from kbcrawler.text.sentences import ends_sentence, sentences
from kbcrawler.text.words import word_count

_NAMED_IN_OVERVIEW = 8
# A sentence with no more words than these beside the company's name is a greeting or a title.
_GREETING_WORDS = 3


def _summary(sheet: Sheet) -> list[Row]:
    """What the other sections add to an overview that was copied from the site."""
    parts: list[tuple[str, list[Fact]]] = []
    if found := offer_summary(sheet, _NAMED_IN_OVERVIEW):
        parts.append(found)
    if industries := sheet.sure(Kind.INDUSTRY_SERVED)[:_NAMED_IN_OVERVIEW]:
        names = listed(sheet, industries)
        parts.append((sheet.cues.phrase("serves", names=names), industries))
    # "Its address" needs a sentence before it, and a town or a country alone is no address.
    addresses = sheet.sure(Kind.ADDRESS) if parts or sheet.of(Kind.OVERVIEW) else []
    if len(addresses) == 1 and digits(addresses[0].value):
        address = inline(addresses[0].value).rstrip(".")
        parts.append((sheet.cues.phrase("located", address=address), addresses))
    facts = tuple(fact for _, used in parts for fact in used)
    return [Row(" ".join(text for text, _ in parts), facts)] if parts else []


def _paragraph(parts: list[tuple[str, Fact]]) -> list[Row]:
    return [Row(" ".join(text for text, _ in parts), tuple(f for _, f in parts))] if parts else []


def _copied_prose(sheet: Sheet, statements: list[Fact]) -> list[list[Row]]:
    """What defines the company, what the other sections add, then the site's own voice."""
    summary = _summary(sheet)
    room = MAX_OVERVIEW_WORDS - 30 - sum(word_count(row.text) for row in summary)
    plain: list[tuple[str, Fact]] = []
    quoted: list[tuple[str, Fact]] = []
    name = fold(sheet.company).partition(" ")[0]
    for fact in statements:
        first, *rest = sentences(fact.value)
        is_named = name in fold(first).replace(" ", "")
        leads = fact is statements[0] and is_named and not is_quoted(fact, sheet.cues, first)
        leads &= word_count(first) > word_count(sheet.company) + _GREETING_WORDS
        # "Welcome to ..." and "The official website of ..." are the site's voice.
        leads &= not any(sheet.cues.contains(cue, first) for cue in ("greeting_word", "website"))
        # A passage that starts otherwise may lean on a paragraph that is not here.
        follows = fact is not statements[0] and name in fold(" ".join(first.split()[:2]))
        for text in filter(None, (first, " ".join(rest)) if leads else (fact.value,)):
            if (room := room - word_count(text)) >= 0:
                # A slogan or a title has no subject, so it cannot be the document's own sentence.
                is_about = (leads or follows) and ends_sentence(text)
                if is_about and not is_quoted(fact, sheet.cues, text):
                    plain.append((line(text), fact))
                else:
                    quoted.append((quotation(text, sheet.cues), fact))
    lead, phrase = [], ""
    if statements and not (plain and plain[0][1] is statements[0]) and quoted:
        text, fact = quoted.pop(0)
        # Only a text that says what the company is or does is given as its account of itself.
        phrase = "own_words" if fact.rank is Rank.TOPIC_PAGE else "also_says"
        lead = [(sheet.cues.phrase(phrase, quotation=text), fact)]
    if phrase == "also_says" and not plain:
        return [_paragraph(lead + quoted), summary]
    if quoted:
        quoted[0] = sheet.cues.phrase("also_says", quotation=quoted[0][0]), quoted[0][1]
    # The rest of the first passage stays near its start, which its pronouns point to.
    if quoted and quoted[0][1] is statements[0]:
        return [_paragraph(plain), _paragraph(quoted), summary]
    return [_paragraph(lead + plain), summary, _paragraph(quoted)]


def overview(sheet: Sheet) -> list[Row]:
    """Write the owner's or a model's prose, or else the site's own sentences."""
    statements = sheet.of(Kind.OVERVIEW)
    if all(fact.origin is Origin.SITE for fact in statements):
        blocks = _copied_prose(sheet, statements)
    else:
        written = [fact for fact in statements if fact.origin is not Origin.OWNER]
        lengths = accumulate(word_count(fact.value) for fact in written)
        fitting = [f for f, n in zip(written, lengths, strict=True) if n <= MAX_OVERVIEW_WORDS - 30]
        blocks = [paragraphs(f.value, f) for f in statements if f.origin is Origin.OWNER]
        blocks.append(_paragraph([(said(sheet, fact), fact) for fact in fitting]))
    profile = [
        [labelled(kind, "; ".join(inline(f.value) + marks(f) for f in facts), *facts)]
        for kind in PROFILE
        if (facts := sheet.of(kind))
    ]
    return spaced([*blocks, *profile])
