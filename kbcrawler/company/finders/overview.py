"""What the company says that it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.name import bare_name
from kbcrawler.company.finders.structured_data import organizations
from kbcrawler.company.reading.cards import in_rows
from kbcrawler.company.reading.outline import is_statement, section_of, titled, unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.language_detection import detect_language, is_mock_latin
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.sentences import ends_sentence, is_question, sentences
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import is_small_word, share_of_name, stems, word_count

_ENOUGH_WORDS = 170
_MOST_PASSAGES = 6
_PASSAGE_WORDS = 70
_NAME_START_WORDS = 4
_TITLE_EXTRA_WORDS = 3
_GREETING_WORDS = 10
_SUBJECT_WORDS = 5
# What a description written for search engines is worth, against `_score`.
_DEFINING_SCORE = 4.5
# Below it, a passage neither names the company nor says what "we" are or do.
_TELLING_SCORE = 2.5
# What a page's opening gains if it has more than `_ON_TOPIC` of the words of the site's title.
_OPENING_SCORE = 1.0
_ON_TOPIC = 0.3
# A site's own description shares at least this much of its words with its first pages. A site with
# a vocabulary under `_ENOUGH_STEMS` is too small to tell.
_SHARED_STEMS = 0.55
_ENOUGH_STEMS = 100
_PAGES_COMPARED = 12
# A footnote, a notice between stars, a template's variable, or an entry
# of a timeline: "2015: Diploma".
_FOOTNOTE_OR_DATED = re.compile(r"(?:^\(?| )[*※]|^#\w+_|^\d{4} ?[:：–—-]")
# A description of this many characters that stops without a full stop was cut to length.
_CUT_LENGTH = 145
_SIGNATURE = re.compile(r"[-–—] ?\w")
_SIGNATURE_WORDS = 8
# A second dash within this many lines makes a list of them.
_SIGNED_REACH = 3
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader")


@dataclass(frozen=True)
class _Passage:
    text: str
    reading: Reading
    score: float
    defines: bool


def names_company(text: str, company: str, site: Site) -> bool:
    """Tell whether a text has the company's name: whole, run together or its first word."""
    name, folded = bare_name(company, site.cues), fold(text)
    short = name.partition(" ")[0]
    # A long name is seldom written out.
    start = " ".join(name.split()[:_NAME_START_WORDS]) if company.isascii() else name
    is_whole = has_phrase(folded, start) or has_phrase(folded, name.replace(" ", ""))
    # "Clinic Alder" is not "Clinic Larch".
    is_other = any(x[0].isupper() and fold(x) not in name for x in text.split()[1:2])
    return is_whole or (len(short) > 6 and f"{folded} ".startswith(f"{short} ") and not is_other)


def informative(text: str, site: Site, words: int, most: int) -> str:
    """Return a text's first sentences, up to one that asks or tells the reader something."""
    kept: list[str] = []
    for sentence in sentences(text)[:most]:
        is_open = is_question(sentence.rstrip(".")) or sentence.endswith(
            (":", "：", ",", "，", "、", "..", "…")
        )
        is_aside = any(site.cues.contains(cue, sentence) for cue in ("boilerplate", "pointer"))
        if is_open or is_aside or EMAIL.search(sentence):
            break
        if site.cues.starts("call_to_action", sentence):
            break
        if word_count(" ".join([*kept, sentence])) > words * (1 if kept else 1.5):
            break
        kept.append(sentence)
    return " ".join(kept)


def uncut(description: str) -> str:
    """Return a meta description without a last sentence that was cut off to fit."""
    is_cut = len(description) >= _CUT_LENGTH and not ends_sentence(description)
    return " ".join(sentences(description)[:-1]) if is_cut else description


def is_filler(text: str, site: Site) -> bool:
    """Tell whether a text is a theme's sample paragraph, in words or in mock Latin."""
    return site.cues.contains("theme_text", text) or is_mock_latin(text)


def is_address(text: str, site: Site) -> bool:
    """Tell whether a text is a postal address, and no sentence that has one."""
    return not ends_sentence(text) and bool(find_postal_addresses(text, site.cues))


def stands_alone(text: str, site: Site, *, is_first: bool = False) -> bool:
    """Tell whether a text can be quoted by itself: it is no footnote, sample or continuation.

    One that `is_first` under its heading continues nothing.
    """
    cues = site.cues
    is_sample = cues.contains("placeholder", text) or is_filler(text, site)
    goes_on = not is_first and cues.starts("continuation", text)
    return not (is_sample or goes_on or _FOOTNOTE_OR_DATED.search(text))


def _score(text: str, company: str, site: Site) -> tuple[float, bool]:
    """Score a text, and tell whether it defines the company.

    The score is highest for "<Company> is a ...", and 0 if the company is not the subject.
    """
    cues, first = site.cues, _start_of(text)
    named, speaks = names_company(first, company, site), cues.contains("we", first)
    if cues.starts("conditional", first) or not (named or speaks):
        return 0, False
    score = 1 + 2 * named + min(word_count(text), 40) / 40 - text.count("!")
    score += 1.5 * fold(first).startswith(bare_name(company, cues))
    bonus = _definition_bonus(text, company, site)
    return score + bonus, bool(bonus)


def _definition_bonus(text: str, company: str, site: Site) -> int:
    """Return what a text gains by opening with "We are a ..." or "<Company> offers ..."."""
    cues, first = site.cues, _start_of(text)
    for pattern, bonus in (("is_a", 6), ("does", 3)):
        if not (verb := cues.pattern(pattern).search(first)):
            continue
        subject = first[: verb.start()]
        is_company = (
            names_company(subject, company, site) and word_count(subject) < word_count(company) + 4
        )
        # Spanish or Italian say "we are" with the verb alone.
        if is_company or cues.equals("we", subject) or (cues.contains("we", first) and not subject):
            return bonus
    return 0


def _is_greeting(text: str, company: str, site: Site) -> bool:
    """Tell whether a text opens as "Welcome to our website" does."""
    first = sentences(text)[0]
    words = word_count(first) - word_count(company) * names_company(first, company, site)
    return site.cues.contains("website", first) and words <= _GREETING_WORDS


def _start_of(text: str) -> str:
    return " ".join(sentences(text)[0].split()[:14])


def _subject_of(text: str) -> str:
    return " ".join(text.split()[:_SUBJECT_WORDS])


def is_signature(line: Line) -> bool:
    """Tell whether a line is a dash and a name."""
    return bool(_SIGNATURE.match(line.text)) and line.words <= _SIGNATURE_WORDS


def is_signed(line: Line, reading: Reading) -> bool:
    """Tell whether a paragraph is someone else's words, with a dash and their name below."""
    below = list(takewhile(lambda x: not x.level, reading.lines[line.index + 1 :][:_SIGNED_REACH]))
    dashed = [x for x in below if _SIGNATURE.match(x.text)]
    is_last = len(dashed) == 1 and all(x.is_prose for x in below[: below.index(dashed[0])])
    return is_last and is_signature(dashed[0]) and dashed[0] in below[:2]


def own_statements(reading: Reading, site: Site) -> list[Line]:
    """Return a page's paragraphs, less those among its reviews, FAQs, steps, people and terms."""
    cues = site.cues
    skipped = {
        line
        for cue in ("reviews_title", "faq", "process_title", "team_title")
        for title, section in titled(reading, cue, cues)
        # Under "Who we are" the company speaks of itself.
        if not site.is_name_of("about", title.text)
        for line in section
    }
    terms = (x for x in reading.titles if x.level and site.is_name_of("policy", x.text))
    skipped.update(line for title in terms for line in section_of(title, reading.lines))
    kept = (x for x in reading.content if x not in skipped and not x.is_title)
    said = (x for x in kept if any(is_statement(y, cues) for y in reading.unbroken([x])))
    return [x for x in said if not is_signed(x, reading)]


def is_sidetrack(text: str, site: Site) -> bool:
    """Tell whether a paragraph opens with a notice, or points back to the one before it."""
    first = sentences(text)[0]
    return site.cues.contains("not_description", first) or site.cues.starts("back_reference", first)


def _describing(text: str, site: Site, most: int) -> str:
    """Return a text's first sentences, up to a request, a vacancy or another notice."""
    told = sentences(informative(text, site, _PASSAGE_WORDS, most))
    return " ".join(takewhile(lambda x: not site.cues.contains("not_description", x), told))


def _texts(reading: Reading, site: Site) -> Iterator[tuple[int, str, bool]]:
    """The start of each early paragraph, and a "We are a ..." from inside one.

    Each comes with its position, and with whether it is in one of a row of cards.
    """
    details = in_rows(reading)
    cues = site.cues
    lines = [x for x in own_statements(reading, site) if stands_alone(x.text, site)]
    lines = [x for x in lines if not _FOR_SCREEN_READERS.search(x.box.names)]
    is_firm = sum(cues.contains("singular", line.text) for line in lines) < len(lines) / 3
    lines = [x for x in lines if not (is_firm and cues.contains("singular", x.text))]
    lines = [x for x in lines if not x.is_link]
    for position, line in enumerate(lines[:12]):
        text = _describing(unbulleted(reading.whole(line)), site, 3)
        # The founder's family and hobbies say nothing of the company.
        is_private = cues.contains("private", text) and cues.contains("singular", text)
        if not (is_private or (position and cues.starts("back_reference", text))):
            yield position, text, line in details
        for sentence in sentences(line.text)[1:]:
            start = " ".join(sentence.split()[:7])
            if cues.pattern("is_a").search(start) and stands_alone(sentence, site):
                yield position + 2, _describing(sentence, site, 1), False


def _passages(site: Site, company: str) -> Iterator[_Passage]:
    title = site.home.title if site.home else ""
    for reading in (x for x in site.about("home", "about") if "policy" not in x.topics):
        for position, text, is_on_card in _texts(reading, site):
            if word_count(text) < 8 or site.cues.contains("contact_call", text):
                continue
            if is_address(text, site):
                continue  # a letterhead
            # A page may give each paragraph in two languages.
            if detect_language(text, site.language or "") in (None, site.language):
                # In any language, an opening that has the words of the site's title is about it.
                is_opening = position < 2 and share_of_name(title, text) > _ON_TOPIC
                score, defines = _score(text, company, site)
                score += _OPENING_SCORE * is_opening
                # Without its title, a card's text does not say what it is about.
                if defines or not is_on_card or names_company(text, company, site):
                    yield _Passage(text, reading, score - position * 0.15, defines)
    for home in site.about("home"):
        given = [text for node in organizations(home) for text in strings(node.get("description"))]
        for description in (uncut(home.description), *given):
            text = _describing(description, site, 2)
            if word_count(text) >= 5 and not _is_leftover(text, company, site):
                score = max(_score(text, company, site)[0] - 0.5, _DEFINING_SCORE)
                # A description may be only a title: the name, and the owner's or a town's.
                defines = word_count(text) > word_count(company) + _TITLE_EXTRA_WORDS
                defines |= not names_company(text, company, site)
                if len(title_parts(text)) > 1 and fold(text) == fold(title):
                    score, defines = _TELLING_SCORE, False
                yield _Passage(text, home, score, defines)


def _is_leftover(description: str, company: str, site: Site) -> bool:
    """A description that came with the theme, or is in another language, has other words."""
    rest = site.cues.without("website", site.cues.without("before_company_name", description))
    says_more = any(not (is_small_word(x) or x in fold(company).split()) for x in rest.split())
    if not (says_more and stands_alone(description, site)) or _is_keywords(description):
        return True
    pages = site.pages[:_PAGES_COMPARED]
    shown = stems(" ".join(x.text for page in pages for x in page.lines if x.text != description))
    own = stems(description) - stems(company)
    least = _SHARED_STEMS / 2 if names_company(description, company, site) else _SHARED_STEMS
    return len(shown) > _ENOUGH_STEMS and len(own & shown) < least * len(own)


def _is_keywords(description: str) -> bool:
    """Tell whether a description is a row of search terms, with no word that makes a sentence."""
    is_list = description.count(",") > 2 and not any(map(ends_sentence, sentences(description)))
    return is_list and not any(map(is_small_word, fold(description).split()))


def find_overview(site: Site, company: str, others: list[Fact]) -> Iterator[Fact]:
    """Find what the company says that it is, without repeating the `others` facts.

    A statement that says what it is or does has the rank of the topic's own page.
    """
    taken = {sentences(fact.value)[0] for fact in others if fact.value}
    trade = stems(" ".join(fact.subject for fact in others if fact.kind is Kind.SERVICE))
    if trade and site.home:
        trade |= stems(site.home.title) - stems(company)
    said: set[str] = set()
    words = count = 0
    for passage in sorted(_passages(site, company), key=lambda passage: -passage.score):
        own = set(fold(passage.text).split())
        if passage.score <= 0 or len(own & said) > 0.6 * len(own):
            continue
        is_taken = not taken.isdisjoint(sentences(passage.text))
        if is_taken and (count or passage.score < _TELLING_SCORE):
            continue
        # A home page's other "we" are mostly notices, on bookings or deliveries.
        is_aside = count > 1 or (count and "about" not in passage.reading.topics)
        is_aside = is_aside or (count and not ends_sentence(passage.text))
        # A later passage is an aside too if it does not open with "we" or say what the firm is.
        is_a = site.cues.pattern("is_a").search(_start_of(passage.text))
        is_ours = is_a or site.cues.contains("we", _subject_of(passage.text))
        is_aside = is_aside or (count and not is_ours)
        if is_aside and passage.score < _TELLING_SCORE:
            continue
        is_greeting = _is_greeting(passage.text, company, site)
        if is_greeting and not (sentences(passage.text)[1:] or trade & stems(passage.text)):
            continue
        if site.is_manual and passage.score < _DEFINING_SCORE:
            continue
        said |= own
        taken.update(sentences(passage.text))
        # "We provide the best work" does not say what the company does.
        is_on_trade = not trade or trade & stems(passage.text)
        is_specific = (is_a or is_on_trade) and not is_greeting
        rank = Rank.TOPIC_PAGE if passage.defines and is_specific else Rank.PAGE
        yield Fact(
            Kind.OVERVIEW, passage.text, evidence=passage.reading.cite(passage.text), rank=rank
        )
        words, count = words + word_count(passage.text), count + 1
        if words >= _ENOUGH_WORDS or count == _MOST_PASSAGES:
            return
