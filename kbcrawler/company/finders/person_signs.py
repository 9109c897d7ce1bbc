"""A mention of a name, with the signs that speak for or against its bearer working here.

A sign has no weight of its own. person_network.py weighs them all together.
"""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from kbcrawler.company.facts import Fact
from kbcrawler.company.finders.person_wording import Wording
from kbcrawler.company.reading.page import Reading
from kbcrawler.html.layout import Line

OWN_PAGES = ("team", "about", "home", "contact", "imprint")

Signs = dict[str, float]


class Sign(StrEnum):
    """The signs that a rule reads from a card or a sentence, most of them by cue words.

    A new site often has other words, so the fitting hides these half of the time. The general
    signs, which it never hides, are plain strings.
    """

    # The place.
    TEAM_SECTION = auto()
    PROFILE_PAGE = auto()
    HEADS_THE_CONTACTS = auto()
    STRUCTURED_DATA = auto()
    OFFICER = auto()
    # A card.
    ROLE = auto()
    ROLE_NAMES_THE_COMPANY = auto()
    ROLE_IN_TEXT = auto()
    DESCRIBED = auto()
    PORTRAIT = auto()
    SIGNATURE = auto()
    BELOW_ITS_TEXT = auto()
    OTHER_TEXT = auto()
    PEERS_KNOWN = auto()
    PEERS_WITH_ROLES = auto()
    # A sentence.
    ROLE_IN_SENTENCE = auto()
    OUR_SENTENCE = auto()
    AFTER_OUR = auto()
    FOLLOWS_A_CUE = auto()
    INTRODUCED = auto()
    SAYS_I_AM = auto()
    SERVES_THE_READER = auto()
    TITLE_FOLLOWS = auto()
    GIVEN_NAME_PRESENTED = auto()
    OPENS_A_TEXT = auto()
    BIOGRAPHY = auto()
    # All of a person's mentions.
    EVER_WITH_A_ROLE = auto()
    EVER_AS_A_PERSON = auto()
    PROMINENT_PERSON = auto()
    NO_PERSON = auto()
    # Someone else's name, or a thing's.
    AMONG_REVIEWS = auto()
    QUOTED = auto()
    ROW_OF_REVIEWS = auto()
    ANOTHER_PARTY = auto()
    FOREIGN_EMAIL = auto()
    CREDITED = auto()
    EMPLOYER = auto()
    ELSEWHERE = auto()
    KNOWN_BY_TRADE = auto()
    SPOKEN_OF = auto()
    LONG_AGO = auto()
    IN_A_BIOGRAPHY = auto()
    GROUP_PHOTO = auto()
    STREET = auto()
    IN_AN_ADDRESS = auto()
    PART_OF_A_LONGER_NAME = auto()


OUTSIDERS = (
    *(Sign.AMONG_REVIEWS, Sign.QUOTED, Sign.ROW_OF_REVIEWS, Sign.ANOTHER_PARTY, Sign.CREDITED),
    *(Sign.EMPLOYER, Sign.ELSEWHERE, Sign.KNOWN_BY_TRADE, Sign.SPOKEN_OF, Sign.LONG_AGO),
    *(Sign.GROUP_PHOTO, Sign.STREET, Sign.IN_AN_ADDRESS, Sign.PART_OF_A_LONGER_NAME),
    *(Sign.FOREIGN_EMAIL, Sign.IN_A_BIOGRAPHY),
)


@dataclass(frozen=True)
class Spot:
    """Where a name stands, and the text that holds it. A title or a picture has no `line`."""

    reading: Reading
    line: Line | None
    text: str


@dataclass(eq=False)
class Mention:
    """A place where a page names someone, with the fact that it would give.

    `peers` is its row of cards, or the names that its sentence lists. `odds` are the log-odds that
    it names someone who works here.
    """

    fact: Fact
    signs: Signs
    spot: Spot
    is_listed: bool = False
    peers: "list[Mention]" = field(default_factory=list)
    wording: Wording = field(init=False)
    odds: float = 0

    @property
    def is_team_card(self) -> bool:
        """Whether it has a card or a row where the page presents its team."""
        return self.is_listed and bool(self.signs.get(Sign.TEAM_SECTION))

    @property
    def is_brand(self) -> bool:
        """Whether it is of the company's name and reads like no person's, as "Lee Dental" does."""
        signs = self.signs
        is_odd = not signs["known name"] or signs["last word is ordinary"]
        is_staff = self.is_team_card and signs[Sign.ROLE]
        return bool(signs["in the name of a firm that says we"] and is_odd and not is_staff)

    @property
    def is_outsider(self) -> bool:
        """Whether its place shows that it is a reviewer's, another firm's or a street's name."""
        return any(self.signs.get(sign) for sign in OUTSIDERS)
