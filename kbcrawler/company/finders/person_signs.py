"""The signs that speak for or against a name being of someone who works for the company.

A mention has the signs of its place. This module adds those of the name's words, and those that
all the mentions of one person give together. benchmarks/fit_team.py fits the weights.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.emails import is_foreign_email
from kbcrawler.company.finders.person_names import (
    HAN_NAME,
    MOST_TELLING,
    is_acronym,
    is_known_name,
    is_namesake,
    name_words,
    person_name,
    plain_name,
    word_score,
)
from kbcrawler.company.reading.outline import is_testimonial
from kbcrawler.company.reading.site import Site
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import CAPITAL, fold, has_phrase, strip_accents
from kbcrawler.text.words import is_stop_word

OWN_PAGES = ("team", "about", "home", "contact", "imprint")
# A site with more people than this in its team quotes one of them where it says "I".
_MOST_WITH_ONE_VOICE = 2
# In letters. A longer word is more likely a German or Dutch compound.
_LONGEST_SURNAME = 13
_CAPITALS = rf"{CAPITAL}\w++(?: {CAPITAL}\w++)?(?!['’])"
# A capitalised word with no other after it.
_LONE_WORD = re.compile(rf"\b{CAPITAL}\w+\b(?![ -]{CAPITAL})")


@dataclass(frozen=True, eq=False)
class _Worth:
    prior: float
    weight: float


class Sign(Enum):
    """What may speak for or against a mention being of someone who works here.

    Each adds its `weight` to the log-odds. The fitting starts from its `prior`, which is what it
    was judged to be worth beforehand.
    """

    BASE = _Worth(-7.6, -8.6)
    TEAM_SECTION = _Worth(2.0, 3.5)
    ABOUT_PAGE = _Worth(1.0, 1.5)
    CONTACT_OR_LEGAL_PAGE = _Worth(1.0, 0.4)
    SIDE_PAGE = _Worth(-2.5, -1.8)
    PROFILE_PAGE = _Worth(3.0, 3.0)
    AMONG_REVIEWS = _Worth(-5.0, -5.0)
    ANOTHER_PARTY = _Worth(-4.0, -3.0)
    FOREIGN_EMAIL = _Worth(-6.0, -6.2)
    TITLE = _Worth(0.7, 1.3)
    KNOWN_NAME = _Worth(2.5, 1.7)
    ROLE = _Worth(2.5, 2.6)
    CAPTION = _Worth(0.5, 0.0)
    ROLE_NAMES_THE_COMPANY = _Worth(2.0, 2.2)
    DESCRIBED = _Worth(1.5, 1.6)
    ROLE_IN_TEXT = _Worth(1.0, 1.1)
    TEXT_OPENS_WITH_A_ROLE = _Worth(1.5, 1.7)
    PORTRAIT = _Worth(1.5, 0.8)
    PORTRAIT_ON_ABOUT_PAGE = _Worth(1.0, 1.0)
    SPEAKS_OF_SELF = _Worth(1.5, 1.5)
    QUOTED = _Worth(-4.0, -3.7)
    QUOTED_IN_A_TEAM = _Worth(-2.5, -2.5)
    SIGNATURE = _Worth(-2.0, -2.0)
    OTHER_TEXT = _Worth(-1.0, -0.9)
    OTHER_TEXT_AT_HOME = _Worth(-6.0, -6.0)
    EMPLOYER = _Worth(-3.0, -2.9)
    PRICED = _Worth(-3.0, -3.0)
    PEERS_KNOWN = _Worth(1.5, 1.8)
    PEERS_WITH_ROLES = _Worth(1.0, 1.8)
    PEERS_ARE_STAFF = _Worth(1.0, 1.5)
    PEERS_IN_A_TEAM = _Worth(1.0, 2.6)
    NO_PEER_KNOWN = _Worth(-2.5, -2.6)
    OFFICER = _Worth(5.5, 5.0)
    ROLE_IN_SENTENCE = _Worth(2.0, 2.1)
    ROLE_ON_AN_OWN_PAGE = _Worth(2.0, 2.0)
    ROLE_IN_THE_TITLE = _Worth(3.4, 3.5)
    OUR_SENTENCE = _Worth(0.7, 0.0)
    INTRODUCED = _Worth(3.8, 3.3)
    FOLLOWS_A_CUE = _Worth(2.0, 1.8)
    SAYS_I_AM = _Worth(4.8, 5.0)
    OPENS_A_TEXT = _Worth(0.7, 0.3)
    OPENS_A_TEXT_IN_A_TEAM = _Worth(2.8, 2.5)
    INSIDE_A_SENTENCE = _Worth(-0.7, -0.4)
    STREET = _Worth(-4.0, -4.0)
    LONG_AGO = _Worth(-4.0, -4.0)
    STRUCTURED_DATA = _Worth(6.5, 6.5)
    HONORIFIC = _Worth(0.8, 1.0)
    ONE_WORD = _Worth(-1.5, -1.0)
    COMMON_WORD = _Worth(-1.5, -2.3)
    IN_THE_SITES_NAME = _Worth(1.0, 0.9)
    IS_THE_COMPANY = _Worth(-1.0, -0.6)
    BRAND_NAME = _Worth(-2.0, -2.0)
    NAMED_WITH_A_TRADE = _Worth(2.0, 2.4)
    NAMESAKE = _Worth(1.5, 1.7)
    GIVEN_NAMESAKE = _Worth(1.0, 0.8)
    MAILBOX = _Worth(1.2, 1.8)
    THE_ONE_WHO_SAYS_I = _Worth(4.6, 4.5)
    MAY_BE_WHO_SAYS_I = _Worth(0.5, 0.9)
    ONLY_VOICE = _Worth(2.8, 2.8)
    GROUP_PHOTO = _Worth(-7.0, -7.0)
    LABELLED = _Worth(1.5, 1.5)
    FIRST_WORD_IS_A_NAME = _Worth(1.0, 0.9)
    FIRST_WORD_IS_ORDINARY = _Worth(-4.0, -4.1)
    LAST_WORD_IS_A_NAME = _Worth(1.0, 0.4)
    LAST_WORD_IS_ORDINARY = _Worth(-1.5, -2.1)
    PART_OF_A_LONGER_NAME = _Worth(-3.0, -3.0)
    CREDITED = _Worth(-5.0, -5.0)
    ROLE_FOLLOWS = _Worth(1.2, 1.5)
    AFTER_OUR = _Worth(1.5, 1.7)
    IN_A_PICTURE = _Worth(0.3, 0.0)
    IN_THE_FRAME = _Worth(0.7, 0.5)
    BESIDE_CONTACTS = _Worth(1.5, 1.1)
    OPENS_THE_LEGAL_NOTICE = _Worth(2.5, 2.6)
    JOINED_TO_STAFF = _Worth(4.0, 3.9)
    ONLY_NAME = _Worth(1.5, 2.0)
    MOST_NAMED = _Worth(1.0, 1.3)
    IN_AN_ADDRESS = _Worth(-4.0, -4.0)
    CALLED_BY_ONE_NAME = _Worth(1.0, 1.2)
    PRAISED = _Worth(1.0, 1.0)
    EVER_WITH_A_ROLE = _Worth(0.7, 0.2)
    EVER_AN_OUTSIDER = _Worth(-1.5, -0.6)
    EVER_AS_A_PERSON = _Worth(0.5, 0.4)
    EVER_A_PLACE = _Worth(-2.5, -2.5)
    TITLE_FOLLOWS = _Worth(1.0, 1.0)
    PROMINENT_PERSON = _Worth(3.5, 3.8)
    NEVER_AS_A_PERSON = _Worth(-1.0, -0.3)
    NOT_IN_THE_LISTED_TEAM = _Worth(-1.5, -1.7)
    SIGNED_CARDS = _Worth(-8.0, -8.0)
    IN_A_BIOGRAPHY = _Worth(-2.0, -1.8)
    IN_PASSING = _Worth(-0.5, -0.5)
    ONLY_IN_PASSING = _Worth(-3.0, -2.9)
    GIVEN_NAME_PRESENTED = _Worth(2.8, 3.5)
    OPENS_AN_ABOUT_TEXT = _Worth(1.5, 1.0)
    UNDER_A_CONTACT_LABEL = _Worth(3.0, 3.2)
    HEADS_THE_CONTACTS = _Worth(1.5, 1.4)
    KNOWN_BY_TRADE = _Worth(-3.0, -3.0)
    SERVES_THE_READER = _Worth(5.0, 3.9)
    ELSEWHERE = _Worth(-4.0, -4.0)
    SPOKEN_OF = _Worth(-6.0, -6.0)
    SIGNS_OUR_TEXT = _Worth(1.5, 1.5)
    LONG_BARE_LIST = _Worth(-3.0, -2.7)
    TRADES_UNDER_THE_NAME = _Worth(2.5, 2.1)
    OFTEN_A_PLACE = _Worth(-6.0, -6.1)
    IN_AN_OWN_ADDRESS = _Worth(-8.0, -8.0)
    NO_PERSON = _Worth(-12.0, -12.0)
    AMONG_STAFF = _Worth(3.5, 3.7)
    ROLE_AT_THE_COMPANY = _Worth(2.0, 1.7)
    BIOGRAPHY = _Worth(2.0, 2.0)
    HAS_A_MENU_ENTRY = _Worth(2.0, 2.0)
    EPONYM = _Worth(2.0, 2.0)
    RUNS_INTO_THE_COMPANY = _Worth(-4.0, -4.0)
    ORDINARY_WORD_INSIDE = _Worth(-3.0, -3.0)
    HOLDS_A_CONTACT = _Worth(3.5, 3.5)
    SIGNS_THE_COMPANY = _Worth(5.0, 5.0)


Signs = dict[Sign, float]

# Each of these says that the name is someone else's, or no person's.
_OUTSIDERS = (
    *(Sign.KNOWN_BY_TRADE, Sign.ELSEWHERE, Sign.SPOKEN_OF),
    *(Sign.AMONG_REVIEWS, Sign.QUOTED, Sign.ANOTHER_PARTY, Sign.CREDITED, Sign.EMPLOYER),
    *(
        Sign.STREET,
        Sign.IN_AN_ADDRESS,
        Sign.LONG_AGO,
        Sign.GROUP_PHOTO,
        Sign.SIGNED_CARDS,
        Sign.PART_OF_A_LONGER_NAME,
        Sign.RUNS_INTO_THE_COMPANY,
    ),
)
_DOUBTFUL_NAMES = (
    *(Sign.ONE_WORD, Sign.COMMON_WORD),
    *(Sign.FIRST_WORD_IS_ORDINARY, Sign.LAST_WORD_IS_ORDINARY),
)
# What one mention shows counts for the person's other mentions too.
_POOLED = {
    Sign.EVER_WITH_A_ROLE: (Sign.ROLE, Sign.ROLE_IN_SENTENCE, Sign.OFFICER),
    Sign.EVER_AS_A_PERSON: (
        *(Sign.HONORIFIC, Sign.SAYS_I_AM, Sign.FOLLOWS_A_CUE, Sign.AFTER_OUR),
        *(
            Sign.TITLE_FOLLOWS,
            Sign.SPEAKS_OF_SELF,
            Sign.SERVES_THE_READER,
            Sign.GIVEN_NAME_PRESENTED,
        ),
        Sign.BIOGRAPHY,
    ),
}
# Towns and brands have names like people's, and are mentioned as often, but never in these ways.
_PERSONAL = (
    *(Sign.EVER_WITH_A_ROLE, Sign.EVER_AS_A_PERSON, Sign.CALLED_BY_ONE_NAME),
    *(Sign.MAILBOX, Sign.HOLDS_A_CONTACT),
)


@dataclass(frozen=True)
class Spot:
    """Where a name stands, and the texts around it. A title or a picture has no `line` number."""

    url: str
    line: int | None
    words: tuple[str, ...]


@dataclass(eq=False)
class Mention:
    """A place where a page names someone, with the fact that it would give.

    `joined_to` is the name before it in "Ann Lee and Tom Lee". `peers` is its row of cards.
    """

    fact: Fact
    signs: Signs
    spot: Spot
    is_listed: bool = False
    joined_to: "Mention | None" = None
    peers: "list[Mention]" = field(default_factory=list)

    @property
    def is_outsider(self) -> bool:
        """Whether its place shows that it is a reviewer's, another firm's or a street's name."""
        return any(self.signs.get(sign) for sign in _OUTSIDERS)

    @property
    def is_clear(self) -> bool:
        """Whether it is plainly a person's full name, and in the company's own words."""
        is_doubtful = any(self.signs.get(sign) for sign in _DOUBTFUL_NAMES)
        return bool(self.signs[Sign.KNOWN_NAME]) and not (is_doubtful or self.is_outsider)

    def odds(self) -> float:
        """Return the log-odds that the person works here."""
        return round(sum(sign.value.weight * x for sign, x in self.signs.items()), 1)


def add_signs(people: list[list[Mention]], site: Site, company: str, contacts: list[Fact]) -> None:
    """Give each mention the signs of its name and of its person, which is a list of mentions."""
    ties = _Ties(site, company, people, contacts)
    for mentions in people:
        for mention in mentions:
            mention.signs |= ties.of_name(mention.fact.subject)
            # A town, a course or a brand has a story too.
            if mention.signs[Sign.COMMON_WORD] or mention.signs[Sign.LAST_WORD_IS_ORDINARY]:
                mention.signs[Sign.BIOGRAPHY] = 0
            if mention.signs[Sign.IS_THE_COMPANY]:
                mention.signs[Sign.GIVEN_NAME_PRESENTED] = 0
            # In a team of known names, "Felt" is a surname.
            for sign in (Sign.LAST_WORD_IS_ORDINARY, Sign.COMMON_WORD):
                is_vouched = (
                    mention.signs.get(Sign.PEERS_IN_A_TEAM, 0) * mention.signs[Sign.KNOWN_NAME]
                )
                mention.signs[sign] *= 1 - is_vouched
    counts = [_count_places(mentions) for mentions in people]
    named, most = sum(map(bool, counts)), sorted([0, 0, *counts])[-2]
    for mentions, count in zip(people, counts, strict=True):
        pooled = ties.of_person(mentions)
        is_person = any(pooled[x] for x in _PERSONAL)
        is_listed = any(x.is_listed for x in mentions)
        pooled |= {
            Sign.PROMINENT_PERSON: is_person * count / (1 + sum(counts)),
            Sign.NEVER_AS_A_PERSON: not (
                is_person or is_listed or any(x.signs.get(Sign.ROLE_IN_TEXT) for x in mentions)
            ),
            Sign.NOT_IN_THE_LISTED_TEAM: ties.has_team and not is_listed,
            Sign.ONLY_NAME: named == 1 and count > 0,
            Sign.MOST_NAMED: is_person and count > max(1, most),
        }
        for mention in mentions:
            mention.signs |= pooled
    _add_neighbour_signs(people)


def _add_neighbour_signs(people: list[list[Mention]]) -> None:
    """Mark the names that stand with those of likely staff, in a sentence or in a row of cards."""
    pairs = [(x.joined_to, x) for mentions in people for x in mentions if x.joined_to]
    staff = {x for mentions in people if any(y.odds() > 0 for y in mentions) for x in mentions}
    for pair in pairs:
        for one, other in (pair, pair[::-1]):
            if other in staff and not (
                one in staff or other.is_outsider or one.signs[Sign.LAST_WORD_IS_ORDINARY]
            ):
                one.signs[Sign.JOINED_TO_STAFF] = 1
    for row in {id(x.peers): x.peers for mentions in people for x in mentions}.values():
        if 2 * len(staff.intersection(row)) > len(row):
            for signs in (x.signs for x in row if x not in staff):
                signs[Sign.AMONG_STAFF] = signs[Sign.ROLE] or not signs[Sign.FIRST_WORD_IS_ORDINARY]


def usual_spelling(mentions: list[Mention], cues: Lexicon) -> Fact:
    """Return the first mention with the person's most frequent full name, if there is one."""
    names = [plain_name(x.fact.subject, cues) for x in mentions]
    counts = Counter(names)
    best = max(names, key=lambda name: (" " in name, counts[name]))
    return mentions[names.index(best)].fact


def _count_places(mentions: list[Mention]) -> int:
    """Count the places that give a person's full name as the company's own word."""
    clear = (x for x in mentions if x.is_clear)
    return len({(x.fact.source, x.signs.get(Sign.IN_A_PICTURE), x.is_listed) for x in clear})


def _ordinariness(score: float) -> float:
    """Rare names may score a little below 0, so only the lower half of that side counts."""
    return max(0, -2 * score - 1)


def _names_in_menu(site: Site) -> Iterator[str]:
    """Yield the names of people by which the home page's menus link to other pages."""
    for home in site.about("home"):
        for line in (x for x in home.lines if x.repeated or x.box.zone in ("menu", "footer")):
            for link in line.links:
                name = person_name(link.text, site.cues)
                is_name = name and is_known_name(name, site.cues)
                if name and is_name and site.target(home, link):
                    yield name


class _Ties:
    """What the whole site says of a name, wherever it is mentioned."""

    def __init__(
        self, site: Site, company: str, people: list[list[Mention]], contacts: list[Fact]
    ) -> None:
        self.cues, self.company = site.cues, company
        # An address may start with its addressee, so its first word does not count.
        addresses = (fold(x.value) for x in contacts if x.kind is Kind.ADDRESS)
        self.addresses = " | ".join(x.partition(" ")[2] for x in addresses)
        reached = (x for x in contacts if x.kind in (Kind.PHONE, Kind.EMAIL) and x.subject)
        self.holders = {plain_name(x.subject, site.cues) for x in reached}
        self.branches = {x.subject for x in contacts if x.kind is Kind.ADDRESS}
        pages = site.about(*OWN_PAGES)
        prose = [
            x.text
            for page in site.about("home", "about")
            for x in page.content
            if x.is_prose and not is_testimonial(x)
        ]
        singular, we = (
            sum(site.cues.contains(cue, x) for x in prose) for cue in ("singular", "we")
        )
        staff = [
            x for x in people if any(y.is_listed and y.signs.get(Sign.TEAM_SECTION) for y in x)
        ]
        self.says_i = 2 * singular > max(1, we) and len(staff) <= _MOST_WITH_ONE_VOICE
        self.has_team = len(staff) > _MOST_WITH_ONE_VOICE
        text = " ".join(line.text for page in pages for line in page.lines)
        mailto = " ".join(x.href for page in pages for x in page.links if "@" in x.href)
        emails = EMAIL.findall(f"{text} {mailto}")
        self.mailboxes = " ".join(x for x in emails if not is_foreign_email(x, company)).lower()
        self.menu = [set(plain_name(x, site.cues).split()) for x in _names_in_menu(site)]
        self.common = set(re.findall(r"(?<= )[^\W\d]+(?=[ ,])", text))
        brands = [x for home in site.about("home") for x in (home.site_name, home.title)]
        brands += [
            x.text
            for home in site.about("home")
            for x in home.lines
            if x.level == 1 or COPYRIGHT.search(x.text)
        ]
        self.brand = fold(strip_accents(" ".join([company, *brands])))
        # Every page counts, since a trade may have one for each town.
        where = re.compile(rf"\b{site.cues.regex('before_place')} ({_CAPITALS})")
        texts = {line.text for page in site.pages for line in page.lines}
        self.places = Counter(x for line in texts for x in where.findall(line))
        self.said: Counter[str] = Counter()
        self.praised: Counter[str] = Counter()
        for line in (x for page in pages for x in page.content if x.is_prose):
            words = self.praised if is_testimonial(line) else self.said
            words.update(_LONE_WORD.findall(line.text))

    def of_name(self, name: str) -> Signs:
        """Return the signs of one spelling of a name."""
        cues = self.cues
        plain, words = plain_name(name, cues), name_words(name, cues) or [name]
        is_han, is_known = bool(HAN_NAME.search(name)), is_known_name(name, cues)
        scores = [1.0, 1.0] if is_han else [word_score(x) / MOST_TELLING for x in words]
        is_compound = len(words[-1]) > _LONGEST_SURNAME and words[-1].isalpha()
        is_titled = bool(cues.pattern("honorific").match(name))
        first, last = scores[0], scores[-1] * (len(scores) > 1)
        is_coded = is_acronym(name.partition(" ")[0], name) and last < 0  # "ABC Roofing"
        *given, surname = name.partition(",")[0].lower().split(" ")
        # "Ann's Bakery" is not called Ann.
        is_company = has_phrase(fold(strip_accents(re.sub(r"\w+['’]s\b", "", self.company))), plain)
        return {
            Sign.KNOWN_NAME: is_known,
            Sign.HONORIFIC: is_titled,
            Sign.ONE_WORD: len(words) == 1 and not (is_han or is_titled),
            Sign.FIRST_WORD_IS_A_NAME: min(1, max(0, 2 * first)),
            Sign.FIRST_WORD_IS_ORDINARY: max(_ordinariness(first) * (not is_known), is_coded),
            Sign.LAST_WORD_IS_A_NAME: min(1, max(0, 2 * last)),
            Sign.LAST_WORD_IS_ORDINARY: max(_ordinariness(last), last < 0 and is_compound),
            Sign.ORDINARY_WORD_INSIDE: _ordinariness(min(scores[1:-1], default=0)),
            Sign.COMMON_WORD: (surname in self.common and surname != surname.upper())
            or (len(surname) > 3 and is_stop_word(surname))
            or not (is_known or self.common.isdisjoint(x for x in given if x.islower())),
            Sign.IS_THE_COMPANY: is_company and not self.says_i,
            Sign.BRAND_NAME: is_company and not (is_known or self.says_i),
        }

    def of_person(self, mentions: list[Mention]) -> Signs:
        """Return the signs that all of a person's mentions give together."""
        name = usual_spelling(mentions, self.cues).subject
        own = [x for x in mentions if not x.is_outsider]
        plain, first = plain_name(name, self.cues), "".join(name_words(name, self.cues)[:1]).title()
        is_full = " " in plain and " " in name
        is_name = is_known_name(name, self.cues) or word_score(first) >= 0
        is_plain = any(x.is_clear for x in mentions)
        is_brand = has_phrase(self.brand, plain)
        # The company's own name is in all its addresses.
        words = [x for x in plain.split() if len(x) > 3 and x in self.mailboxes]
        has_mailbox = any(x not in fold(strip_accents(self.company)) for x in words)
        is_family = is_namesake(name, self.company)
        is_given = is_full and word_score(first) > 0
        # "Ann's Bakery" is named for Ann Lee, but "Rose Garden Hotel" is not for a Rose Garden.
        in_company = [has_phrase(fold(strip_accents(self.company)), x) for x in plain.split()]
        titles = [name, *(x.fact.subject for x in mentions if x.is_listed)]
        pooled = {
            sign: any(x.signs.get(y) for x in own for y in signs) for sign, signs in _POOLED.items()
        }
        return {
            **pooled,
            # Max Lee is not the dog Max.
            Sign.NO_PERSON: any(
                x.signs.get(Sign.NO_PERSON)
                for x in mentions
                if " " in x.fact.subject or not is_full
            ),
            Sign.ONLY_IN_PASSING: all(x.signs.get(Sign.IN_PASSING) for x in mentions),
            Sign.EVER_AN_OUTSIDER: 1 - len(own) / len(mentions),
            Sign.IN_THE_SITES_NAME: is_brand,
            Sign.NAMED_WITH_A_TRADE: is_brand
            and (
                self.cues.contains("role", self.company)
                or bool(self.cues.pattern("honorific").search(self.company))
            ),
            Sign.TRADES_UNDER_THE_NAME: is_given
            and plain == plain_name(self.company, self.cues)
            and min(map(word_score, name_words(name, self.cues))) > 0,
            Sign.NAMESAKE: is_family,
            Sign.GIVEN_NAMESAKE: is_given and in_company[0] and not any(in_company[1:]),
            Sign.MAILBOX: has_mailbox,
            Sign.OFTEN_A_PLACE: self.places[name] > 1,
            Sign.IN_AN_OWN_ADDRESS: any(has_phrase(self.addresses, fold(x)) for x in titles)
            or (name in self.branches and not (is_brand or any(pooled.values()))),
            Sign.EVER_A_PLACE: any(x.signs.get(Sign.IN_AN_ADDRESS) for x in mentions),
            Sign.THE_ONE_WHO_SAYS_I: self.says_i and is_brand and is_full and is_name,
            Sign.MAY_BE_WHO_SAYS_I: self.says_i and not is_brand and (bool(words) or is_family),
            Sign.ONLY_VOICE: self.says_i and any(x.signs.get(Sign.SAYS_I_AM) for x in own),
            Sign.CALLED_BY_ONE_NAME: is_given and self.said[first] > 0 and not all(in_company),
            Sign.HOLDS_A_CONTACT: is_full
            and plain in self.holders
            and is_known_name(name, self.cues),
            Sign.SIGNS_THE_COMPANY: is_given
            and f" by {plain}" in fold(strip_accents(self.company)),
            Sign.EPONYM: is_given and is_plain and self.said[first] > 1 and all(in_company),
            Sign.HAS_A_MENU_ENTRY: is_plain
            and pooled[Sign.EVER_AS_A_PERSON]
            and any(x <= set(plain.split()) for x in self.menu),
            Sign.PRAISED: is_given and self.praised[first] > 1,
        }
