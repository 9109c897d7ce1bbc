"""Finds the people who work for the company.

A name alone proves nothing: it may be a customer's, an author's or a street's. So every name on the
site is a candidate, its mentions are pooled, and fitted weights decide by their signs and wording.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter, itemgetter

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.person_mentions import find_mentions
from kbcrawler.company.finders.person_names import ORDINARY, plain_name, word_score
from kbcrawler.company.finders.person_network import weigh
from kbcrawler.company.finders.person_signs import OWN_PAGES, Mention, Sign
from kbcrawler.company.finders.person_surroundings import Surroundings
from kbcrawler.company.finders.person_ties import add_ties
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import is_stop_word

# In log-odds: above the first a person is stated, and down to the second now and then works here.
_LIKELY, _NEAR_MISS = 0, -5
# In log-odds: so much is enough for a name in a row that is mostly of the team.
_IN_THE_ROW = -3
# In log-odds: a mention this far below a person's best one may be about someone else.
_DOUBTFUL = 3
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
    odds = weigh(people)
    order = {x: (not x.is_listed, n) for n, x in enumerate(mentions)}
    team = [sorted(x, key=order.__getitem__) for x in choose(people, odds)]
    team.sort(key=lambda x: order[_telling(x)[0]])
    if team:
        return [_row(x, site) for x in team]
    near = [(x, each) for x, each in zip(odds, people, strict=True) if _may_work_here(each, x)]
    return [
        Fact(Kind.TOPIC_PAGE, group=Section.TEAM, evidence=_telling(x)[0].fact.evidence).doubted(
            "may name a person"
        )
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


def _telling(mentions: list[Mention]) -> list[Mention]:
    """Return the mentions that show a person to work here about as well as the best one does."""
    own = [x for x in mentions if not x.is_outsider]
    least = min(0, max(x.odds for x in own) - _DOUBTFUL)
    return [x for x in own if x.odds > least or (x.is_listed and x.fact.value)]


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
        if len(words) == 1 and any(x.is_listed and x.peers[1:] for x in own):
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


def _standing(mentions: list[Mention]) -> tuple[bool, int]:
    """Rank the people whom a short name may mean: first those with a card in the team."""
    return any(x.is_team_card for x in mentions), len(mentions)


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
        {x.fact.source: x.fact.value for x in group if x.is_team_card and x.fact.value}
        for group in (mentions, others)
    )
    return any(other_cards.get(page, role) != role for page, role in cards.items())


def _row(every: list[Mention], site: Site) -> Fact:
    """Take the name, the role and the background each from the best mention that has it.

    Mentions in the stored text come before those in a picture's description or a title, since
    one quote that cannot be found there would cost the whole row.
    """
    cues = site.cues
    own = sorted((x for x in every if not x.is_outsider), key=attrgetter("odds"), reverse=True)
    quotable = {x for x in own[:_MOST_QUOTED] if site.sources.locate(x.fact)} or set(own)
    usable = [x for x in every if x in quotable]
    usable.sort(key=lambda x: (not x.is_team_card, not x.is_listed, x.fact.rank))
    named = _spelling(usable, cues)
    facts = [x.fact for x in _telling(usable) if not _may_be_another(x, named, cues)] or [named]
    with_role = next((x for x in facts if _is_role(x, cues)), replace(named, value=""))
    # A sentence says more than a degree.
    told = max(facts, key=lambda x: (ends_sentence(x.detail), bool(x.detail)))
    evidence = tuple(dict.fromkeys(y for x in (named, with_role, told) for y in x.evidence))
    return replace(named, value=with_role.value, detail=told.detail, evidence=evidence)


def _spelling(mentions: list[Mention], cues: Lexicon) -> Fact:
    """Return the first mention's spelling if it is a card's, or else the usual full name."""
    names = {x: plain_name(x.fact.subject, cues) for x in mentions}
    spellings = Counter(names.values())
    names = {x: name for x, name in names.items() if not _is_padded(x, name, spellings)}
    first, short = next(iter(names.items()))
    # A card has the name as its bearer likes it. A sentence or a legal notice may not.
    if first.is_listed and first.spot.reading.topics.isdisjoint(("imprint", "contact")):
        if " " in short:
            return first.fact
        # Only a surname may be added, and that comes after the given name.
        names = {x: name for x, name in names.items() if name.startswith(short)}
    return max(names, key=lambda x: (" " in names[x], spellings[names[x]])).fact


def _is_padded(mention: Mention, name: str, spellings: Iterable[str]) -> bool:
    """Tell a spelling that adds an ordinary word to another, as "Ann Lee Optics" does.

    After a given name alone it may well be a surname, unless the two are the company's name.
    """
    words, fewest = set(name.split()), 1 if mention.is_brand else 2
    others = (set(x.split()) for x in spellings if len(x.split()) >= fewest)
    added = (word for x in others if x < words for word in words - x)
    return any(word_score(word) < ORDINARY for word in added if word[1:])


def _may_be_another(mention: Mention, named: Fact, cues: Lexicon) -> bool:
    """Tell a given name alone that is only like the person's, or stands on a side page."""
    name = plain_name(mention.fact.subject, cues)
    is_own_page = not mention.spot.reading.topics.isdisjoint(OWN_PAGES)
    is_same = has_phrase(plain_name(named.subject, cues), name)
    return " " not in name and not (mention.is_listed or (is_own_page and is_same))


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
