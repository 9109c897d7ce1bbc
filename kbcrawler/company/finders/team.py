"""Finds the people who work for the company.

A name alone proves nothing: it may be a customer's, an author's or a street's. So every name on the
site is a candidate, its mentions are pooled, and weighted signs decide. Where they leave doubt,
person_verdict.py does.
"""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import compress

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.person_mentions import find_mentions
from kbcrawler.company.finders.person_names import (
    is_acronym,
    is_known_name,
    name_words,
    plain_name,
)
from kbcrawler.company.finders.person_signs import Mention, Sign, add_signs, usual_spelling
from kbcrawler.company.finders.person_verdict import choose
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import is_stop_word

# In log-odds: down to this, a name is now and then of someone who works here.
_NEAR_MISS = -5
# Below this, a person's name may be anyone's, even if it has a member's given name in it.
_STRANGER = -8
# A name is compared with at most this many others that share the start of a word with it.
_MOST_NAMESAKES = 20
# So many of a person's mentions are looked for in the stored text.
_MOST_QUOTED = 20
_SOFT_ENDING = re.compile("(?:e?y|ie)$")


def find_people(site: Site, company: str, contacts: list[Fact]) -> list[Fact]:
    """Find the team: first those who are listed, then those whom a sentence introduces.

    If nobody is likely enough, a near miss keeps the document from saying that the site names none.
    """
    mentions, people = find_candidates(site, company, contacts)
    order = {x: (not x.is_listed, n) for n, x in enumerate(mentions)}
    chosen = compress(people, choose(people))
    team = [(sorted(_telling(x), key=order.__getitem__), x) for x in chosen]
    team.sort(key=lambda x: order[x[0][0]])
    rows = [_row(sure, every, site) for sure, every in team]
    if rows := [x for x in rows if not _is_branch(x, contacts, site.cues)]:
        return rows
    return [
        Fact(Kind.TOPIC_PAGE, group=Section.TEAM, evidence=x.fact.evidence).doubted(
            "may name a person"
        )
        for x in sorted(filter(_may_work_here, mentions), key=Mention.odds)[-1:]
    ]


def _is_branch(row: Fact, contacts: list[Fact], cues: Lexicon) -> bool:
    """Tell the name of one of the company's addresses, which has no role and no given name."""
    is_place = any(x.kind is Kind.ADDRESS and x.subject == row.subject for x in contacts)
    return is_place and not (row.value or is_known_name(row.subject, cues))


def _telling(mentions: list[Mention]) -> list[Mention]:
    """Return the mentions that each show a person to work here, or else the best one."""
    return [x for x in mentions if x.odds() > 0] or [max(mentions, key=Mention.odds)]


def _may_work_here(mention: Mention) -> bool:
    """Tell a near miss, or a person's name that nothing shows to be an outsider's."""
    is_open = mention.signs.get(Sign.KNOWN_NAME) and not mention.is_outsider
    return mention.odds() > (_STRANGER if is_open else _NEAR_MISS)


def find_candidates(
    site: Site, company: str, contacts: list[Fact]
) -> tuple[list[Mention], list[list[Mention]]]:
    """Return every mention of a name with all its signs: in the site's order, and by person."""
    mentions = find_mentions(site, company, contacts)
    people = _by_person(mentions, site.cues)
    add_signs(people, site, company, contacts)
    return mentions, people


def _by_person(mentions: list[Mention], cues: Lexicon) -> list[list[Mention]]:
    """Group "Dr Ann B. Lee", "Ann Lee" and "Ann". Each group starts with its fullest spelling."""
    spellings: dict[frozenset[str], list[Mention]] = defaultdict(list)
    for mention in mentions:
        spellings[frozenset(plain_name(mention.fact.subject, cues).split())].append(mention)
    people: dict[frozenset[str], list[Mention]] = {}
    by_word: dict[str, list[frozenset[str]]] = defaultdict(list)
    for words in sorted(spellings, key=_fullness, reverse=True):
        own = spellings[words]
        near = dict.fromkeys(
            x for word in sorted(words) for x in by_word[word[:3]][:_MOST_NAMESAKES]
        )
        same = [x for x in near if _are_one(words, x) and not _stand_apart(own, spellings[x])]
        if len(words) == 1 and any(x.peers[1:] for x in own):
            same = [x for x in same if words <= x]  # the cards of Jen and Jennifer are two people's
        if same[1:] and len(words) == 1 and not any(x.is_listed for x in own):
            continue  # which "Ann" is meant cannot be told
        if same:
            max((people[x] for x in same), key=_standing).extend(own)
        else:
            people[words] = [*own]
            for word in words:
                by_word[word[:3]].append(words)
    return list(people.values())


def _fullness(name: frozenset[str]) -> tuple[int, bool]:
    """Rank a name by its number of words, and then above one with an initial."""
    return len(name), min(map(len, name), default=0) > 1


def _standing(mentions: list[Mention]) -> float:
    return max(map(Mention.odds, mentions))


def _are_one(words: frozenset[str], fuller: frozenset[str]) -> bool:
    """Tell whether a name is part of another, or its short form: Kate Lee for Katherine Lee."""
    rest, other_rest = words - fuller, fuller - words
    # The "B." of Ann B. Lee stands for a middle name.
    if len(words) > 2:
        rest = frozenset(x for x in rest if x not in {other[0] for other in other_rest})
    return not rest or (len(rest) == 1 and any(_is_short_for(min(rest), x) for x in other_rest))


def _is_short_for(word: str, other: str) -> bool:
    """Kate is short for Katherine and Jenny is Jennie, but Daniel is not short for Daniela."""
    short, long = sorted((word, other), key=len)
    if len(short) > 4 and _SOFT_ENDING.sub("", short) == _SOFT_ENDING.sub("", long):
        return True
    return 2 < len(short) < len(long) - 1 and long.startswith(short[: max(3, len(short) - 1)])


def _stand_apart(mentions: list[Mention], others: list[Mention]) -> bool:
    """Two cards of one team, each with its own role, are two people."""
    cards, other_cards = (
        {x.fact.source: x.fact.value for x in group if x.signs.get(Sign.CAPTION)}
        for group in (mentions, others)
    )
    return any(other_cards.get(page, role) != role for page, role in cards.items())


def _row(sure: list[Mention], every: list[Mention], site: Site) -> Fact:
    """Take the name, the role and the background each from the best mention that has it.

    Mentions in the stored text come before those in a picture's description or a title, since
    one quote that cannot be found there would cost the whole row.
    """
    cues = site.cues
    likeliest = sorted(every, key=Mention.odds, reverse=True)[:_MOST_QUOTED]
    quotable = {x for x in likeliest if site.sources.locate(x.fact)}
    if not quotable.isdisjoint(sure):
        sure, every = ([x for x in mentions if x in quotable] for mentions in (sure, every))
    facts = [x.fact for x in sorted(sure, key=lambda x: (not x.is_listed, x.fact.rank))]
    padded = {x.fact.subject for x in every if _is_padded(x, every, cues)}
    named = next((x for x in facts if x.subject not in padded), facts[0])
    # A card has the name as its bearer likes it. A sentence or a legal notice may not.
    is_carded = any(x.is_listed and not x.signs.get(Sign.CONTACT_OR_LEGAL_PAGE) for x in sure)
    if not is_carded or " " not in plain_name(named.subject, cues):
        own = [x for x in every if not x.is_outsider and x.odds() > _STRANGER]
        own = [x for x in own if x.fact.subject not in padded]
        usual = usual_spelling(own or sure, cues)
        is_same = plain_name(usual.subject, cues) == plain_name(named.subject, cues)
        named = named if is_same else usual
    with_role = next((x for x in facts if _is_role(x, cues)), replace(named, value=""))
    # A sentence says more than a degree.
    told = max(facts, key=lambda x: (ends_sentence(x.detail), bool(x.detail)))
    evidence = tuple(dict.fromkeys(y for x in (named, with_role, told) for y in x.evidence))
    return replace(named, value=with_role.value, detail=told.detail, evidence=evidence)


def _is_padded(mention: Mention, every: list[Mention], cues: Lexicon) -> bool:
    """Tell a spelling that adds another word to the name, as "Ann Optics" or "Book Ann" does."""
    name, signs = mention.fact.subject, mention.signs
    words = name_words(name, cues)
    if not name.isupper() and any(is_acronym(x, name) for x in words[1:-1]):
        return True
    others = {plain_name(x.fact.subject, cues) for x in every}
    without_last, without_first = (plain_name(" ".join(x), cues) for x in (words[:-1], words[1:]))
    if signs[Sign.LAST_WORD_IS_ORDINARY] and signs[Sign.IS_THE_COMPANY]:
        return True
    if signs[Sign.LAST_WORD_IS_ORDINARY] and words[2:] and without_last in others:
        return True
    # Where a card has the given name alone, only a surname may be added, and that comes after it.
    carded = {
        plain_name(x.fact.subject, cues)
        for x in every
        if x.is_listed and x.signs[Sign.ONE_WORD] and x.signs[Sign.KNOWN_NAME]
    }
    return name.isascii() and without_first in carded and without_last not in others


def _is_role(fact: Fact, cues: Lexicon) -> bool:
    """A job title may also stand in a slogan, a sentence, a firm's name or the person's own."""
    role = fact.value
    first, _, rest = role.partition(" ")
    is_sentence = first.istitle() and is_stop_word(first) and not cues.equals("role", rest)
    is_sentence = is_sentence or cues.starts("first_person", role)
    # In Russian the pattern is a dash, which may also part two titles.
    is_sentence = is_sentence or any(fold(x[0]) for x in cues.pattern("is_a").finditer(role))
    is_name = has_phrase(fold(role), plain_name(fact.subject, cues))
    return bool(role) and not (is_sentence or is_name or cues.pattern("premises").search(role))
