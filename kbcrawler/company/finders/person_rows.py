"""Makes a person's row of the team from their mentions: the name, the role and the background."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from kbcrawler.company.facts import Fact
from kbcrawler.company.finders.person_names import (
    ORDINARY,
    plain_name,
    single_letters,
    word_score,
)
from kbcrawler.company.finders.person_signs import OWN_PAGES, Mention, Sign
from kbcrawler.company.reading.site import Site
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.sentences import ends_sentence, sentences
from kbcrawler.text.words import is_stop_word, word_count

# In log-odds: a mention this far below a person's best one may be about someone else.
_DOUBTFUL = 3
# So many of a person's mentions are looked for in the stored text.
_MOST_QUOTED = 20
_LEGAL_PAGES = ("imprint", "policy")
# In words: a longer role with a full stop inside is a biography.
_ROLE_WORDS = 6


def telling_mentions(mentions: list[Mention]) -> list[Mention]:
    """Return the mentions that show a person to work here about as well as the best one does."""
    own = [x for x in mentions if not x.is_outsider]
    least = min(0, max(x.odds for x in own) - _DOUBTFUL)
    return [x for x in own if x.odds > least or (x.is_listed and x.fact.value)]


def person_row(every: list[Mention], site: Site) -> Fact:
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
    telling = [x for x in telling_mentions(usable) if not _may_be_another(x, named, cues)]
    telling = telling or [x for x in usable if x.fact is named]
    with_role = next((x.fact for x in telling if _has_role(x, cues)), replace(named, value=""))
    stories = [x.fact for x in telling if not _is_in_a_notice(x)] or [replace(named, detail="")]
    # A sentence says more than a degree.
    told = max(stories, key=lambda x: (ends_sentence(x.detail), bool(x.detail)))
    evidence = tuple(dict.fromkeys(y for x in (named, with_role, told) for y in x.evidence))
    return replace(named, value=with_role.value, detail=told.detail, evidence=evidence)


def _spelling(mentions: list[Mention], cues: Lexicon) -> Fact:
    """Return the first mention's spelling if it is a card's, or else the usual full name."""
    names = {x: plain_name(x.fact.subject, cues) for x in mentions}
    spellings = Counter(names.values())
    names = {x: name for x, name in names.items() if not _is_padded(x, name, spellings)}
    # Of "Witte" and "Wite", the one that the site uses more is right.
    usual = {single_letters(name): name for name, _ in spellings.most_common()[::-1]}
    names = {x: name for x, name in names.items() if name in usual.values()} or names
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


def _is_in_a_notice(mention: Mention) -> bool:
    topics = mention.spot.reading.topics
    return not topics.isdisjoint(_LEGAL_PAGES) and topics.isdisjoint(("home", "about", "team"))


def _has_role(mention: Mention, cues: Lexicon) -> bool:
    """Tell whether what stands beside a name says what its bearer does in the company."""
    role, signs = mention.fact.value, mention.signs
    if not _is_role(mention.fact, cues):
        return False
    if _is_in_a_notice(mention) and cues.contains("notice_role", role):
        return False
    if cues.contains("role", role):
        return True
    # Other words are a role only where people are presented. Elsewhere they may be a town.
    shown = (Sign.TEAM_SECTION, Sign.PEERS_WITH_ROLES, Sign.PORTRAIT, Sign.STRUCTURED_DATA)
    return any(map(signs.get, (*shown, Sign.DESCRIBED, "about page", "contact page")))


def _is_role(fact: Fact, cues: Lexicon) -> bool:
    """A job title may also stand in a slogan, a sentence, a firm's name or the person's own."""
    role = fact.value
    first, _, rest = role.partition(" ")
    is_sentence = first.istitle() and is_stop_word(first) and not cues.equals("role", rest)
    is_sentence = is_sentence or cues.starts("first_person", role)
    # In Russian the pattern is a dash, which may also part two titles.
    is_sentence = is_sentence or any(fold(x[0]) for x in cues.pattern("is_a").finditer(role))
    is_sentence = is_sentence or (word_count(role) > _ROLE_WORDS and len(sentences(role)) > 1)
    # "Meet the farmer" is a heading.
    is_heading = cues.pattern("meet").match(role)
    is_name = has_phrase(fold(role), plain_name(fact.subject, cues))
    is_other = is_sentence or is_heading or is_name or cues.pattern("premises").search(role)
    return bool(role) and not is_other
