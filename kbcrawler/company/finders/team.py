"""Finds the people who work for the company.

A name alone proves nothing: it may be a customer's, an author's or a street's. So every name on the
site is a candidate, its mentions are pooled, and fitted weights decide by their signs and wording.
"""

import re
from collections import defaultdict
from operator import itemgetter

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.person_mentions import find_mentions
from kbcrawler.company.finders.person_names import (
    is_known_name,
    nickname_forms,
    plain_name,
    single_letters,
)
from kbcrawler.company.finders.person_network import weigh
from kbcrawler.company.finders.person_rows import person_row, telling_mentions
from kbcrawler.company.finders.person_signs import Mention, Sign
from kbcrawler.company.finders.person_surroundings import Surroundings
from kbcrawler.company.finders.person_ties import add_ties
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.text.lexicon import Lexicon

# In log-odds: above the first a person is stated, and down to the second now and then works here.
_LIKELY, _NEAR_MISS = -0.15, -5
# In log-odds: so much is enough for a name in a row that is mostly of the team.
_IN_THE_ROW = -3
# In log-odds: below this, about one in five names with no role is not of the team.
_SURE = 2.5
_NO_ROLE = "the site does not say what this person does for the company"
# A name is compared with at most this many others that share the start of a word with it.
_MOST_NAMESAKES = 20
_SOFT_ENDING = re.compile("(?:e?y|ie)$")


def find_people(site: Site, company: str, contacts: list[Fact]) -> list[Fact]:
    """Find the team: first those who are listed, then those whom a sentence introduces.

    If nobody is likely enough, a near miss keeps the document from saying that the site names none.
    """
    mentions, people = find_candidates(site, company, contacts)
    odds = weigh(people)
    order = {x: (not x.is_listed, n) for n, x in enumerate(mentions)}
    team = [sorted(x, key=order.__getitem__) for x in choose(people, odds)]
    team.sort(key=lambda x: order[telling_mentions(x)[0]])
    if team:
        doubtful = {x for each, own in zip(people, odds, strict=True) if own < _SURE for x in each}
        rows = ((person_row(x, site), x[0] in doubtful) for x in team)
        return [
            x.doubted(_NO_ROLE) if is_doubtful and not x.value else x for x, is_doubtful in rows
        ]
    near = [(x, each) for x, each in zip(odds, people, strict=True) if _may_work_here(each, x)]
    return [
        Fact(
            Kind.TOPIC_PAGE, group=Section.TEAM, evidence=telling_mentions(x)[0].fact.evidence
        ).doubted("may name a person")
        for _, x in sorted(near, key=itemgetter(0))[-1:]
    ]


def choose(people: list[list[Mention]], odds: list[float]) -> list[list[Mention]]:
    """Return the people who are likely enough, unless the page itself shows that they are not."""
    possible = [(x, own) for x, own in zip(people, odds, strict=True) if _is_open(x)]
    likely = {x for mentions, own in possible if own > _LIKELY for x in mentions}

    def is_in_a_team(mention: Mention) -> bool:
        # In "Ann and Tom Lee", one is enough.
        others = len(mention.peers) - (not mention.is_listed)
        return 2 * len(likely.intersection(mention.peers)) > max(1, others)

    return [
        mentions
        for mentions, own in possible
        if own > _LIKELY or (own > _IN_THE_ROW and any(map(is_in_a_team, mentions)))
    ]


def _is_open(mentions: list[Mention]) -> bool:
    """Tell whether any mention may be of a person, and of one who is no outsider."""
    return any(not (x.is_outsider or x.signs[Sign.NO_PERSON]) for x in mentions)


def _may_work_here(mentions: list[Mention], odds: float) -> bool:
    return odds > _NEAR_MISS and _is_open(mentions)


def find_candidates(
    site: Site, company: str, contacts: list[Fact]
) -> tuple[list[Mention], list[list[Mention]]]:
    """Return every mention of a name with all its signs: in the site's order, and by person."""
    mentions = find_mentions(site, company, contacts)
    surroundings = Surroundings(site, company, mentions)
    for mention in mentions:
        mention.signs |= surroundings.signs(mention)
        mention.wording = surroundings.wording(mention)
    people = _by_person(mentions, site.cues)
    add_ties(people, site, company, contacts)
    return mentions, people


def _by_person(mentions: list[Mention], cues: Lexicon) -> list[list[Mention]]:
    """Group "Dr Ann B. Lee", "Ann Lee" and "Ann". Each group starts with its fullest spelling."""
    spellings: dict[frozenset[str], list[Mention]] = defaultdict(list)
    forms = [[plain_name(y, cues) for y in nickname_forms(x.fact.subject)] for x in mentions]
    formal = {familiar: name for familiar, name in forms if familiar != name}
    # A nickname alone means the one person who has it.
    formal |= {familiar.partition(" ")[0]: name for familiar, name in formal.items()}
    for mention, (_, name) in zip(mentions, forms, strict=True):
        spellings[frozenset(formal.get(name, name).split())].append(mention)
    people: dict[frozenset[str], list[Mention]] = {}
    by_word: dict[str, list[frozenset[str]]] = defaultdict(list)
    for words in sorted(spellings, key=_fullness, reverse=True):
        own = spellings[words]
        near = dict.fromkeys(
            x for word in sorted(words) for x in by_word[word[:3]][:_MOST_NAMESAKES]
        )
        same = [x for x in near if _are_one(words, x) and not _stand_apart(own, spellings[x])]
        if len(words) == 1 and any(x.is_listed and x.peers[1:] for x in own):
            same = [x for x in same if words <= x]  # the cards of Jen and Jennifer are two people's
        if len(words) == 1:
            # "Ask Ann" is no second Ann beside Ann Lee.
            same = [x for x in same if is_known_name(people[x][0].fact.subject, cues)] or same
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


def _standing(mentions: list[Mention]) -> tuple[bool, int]:
    """Rank the people whom a short name may mean: first those with a card in the team."""
    return any(x.is_team_card for x in mentions), len(mentions)


def _are_one(words: frozenset[str], fuller: frozenset[str]) -> bool:
    """Tell whether a name is part of another, or its short form: Kate Lee for Katherine Lee."""
    rest, other_rest = words - fuller, fuller - words
    # The "B." of Ann B. Lee stands for a middle name.
    if len(words) > 2:
        rest = frozenset(x for x in rest if x not in {other[0] for other in other_rest})
    # A full name may be misspelt, with one letter for two.
    if len(words) > 1 and set(map(single_letters, rest)) <= set(map(single_letters, other_rest)):
        return True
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
        {x.fact.source: x.fact.value for x in group if x.is_team_card and x.fact.value}
        for group in (mentions, others)
    )
    return any(other_cards.get(page, role) != role for page, role in cards.items())
