"""The typed facts that the company document is rendered from."""

from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import Self

# The `source` of what the owner set under [facts].
CORRECTIONS_SOURCE = "corrections.toml"
# In a value of several lines, it starts each line of code.
CODE_MARK = "\t"
# In a quotation, it joins the cells of a row or the lines of a card.
ROW_JOINT = " · "
# The `group` of a service's text or item that the site gives under the service's name, without
# showing that it is a description or a part. The document gives it no label.
UNLABELLED = "unlabelled"
CONFIRMED = "confirmed"
CONFIRMED_BY_OWNER = "confirmed by the owner"


class Kind(StrEnum):
    """What a fact states. docs/company-document.md gives each kind's subject, value and detail."""

    NAME = "name"
    OVERVIEW = "overview"
    FOUNDED = "founded"
    HEADQUARTERS = "headquarters"
    INDUSTRY = "industry"
    COMPANY_TYPE = "company_type"
    SERVICE = "service"
    SERVICE_ITEM = "service_item"
    SERVICE_AUDIENCE = "service_audience"
    SERVICE_DIFFERENTIATOR = "service_differentiator"
    STEP = "step"
    INDUSTRY_SERVED = "industry_served"
    PERSON = "person"
    CLIENT = "client"
    PARTNER = "partner"
    CASE_STUDY = "case_study"
    PRICE = "price"
    PRICE_LIST = "price_list"
    PRICING_NOTE = "pricing_note"
    FAQ = "faq"
    EMAIL = "email"
    PHONE = "phone"
    ADDRESS = "address"
    WEBSITE = "website"
    OFFICE_HOURS = "office_hours"
    RESPONSE_TIME = "response_time"
    SOCIAL = "social"
    CONTACT_FORM = "contact_form"
    NOTE = "note"
    TOPIC_PAGE = "topic_page"
    SECTION = "section"


class Origin(StrEnum):
    """Who worded a fact. The site's are copied by code."""

    SITE = "site"
    MODEL = "model"
    OWNER = "owner"


class Rank(IntEnum):
    """How far a fact's page is trusted on its topic. Of two that disagree, the lower wins."""

    OWNER = 0
    TOPIC_PAGE = 1
    HOME = 2
    PAGE = 3
    POST = 4


CONTACT_KINDS = frozenset({Kind.EMAIL, Kind.PHONE, Kind.ADDRESS, Kind.WEBSITE, Kind.SOCIAL})
# Kinds whose subject is a name, which must be on the page as it is written.
NAMED_KINDS = {Kind.SERVICE, Kind.PERSON, Kind.CLIENT, Kind.PARTNER, Kind.PRICE, Kind.FAQ}
SERVICE_PARTS = frozenset({Kind.SERVICE_ITEM, Kind.SERVICE_AUDIENCE, Kind.SERVICE_DIFFERENTIATOR})


@dataclass(frozen=True, slots=True)
class Evidence:
    """Words that are on a page. `source` is the page's URL, or `extra/<file>`."""

    source: str
    quote: str


@dataclass(frozen=True, slots=True)
class Fact:
    """One statement, in plain text: the renderer adds all Markdown.

    `subject` is what it is about (a service, a person, a question), `value` what is said of it,
    `detail` a qualification (a person's background, a price's conditions), and `group` the
    heading that it stands under (a price list, a process, a list's lead-in). `doubt` says why it
    is unconfirmed. `verdict` is a model's on a copied fact (CONFIRMED, or why it was rejected), or
    else CONFIRMED_BY_OWNER.
    """

    kind: Kind
    value: str = ""
    subject: str = ""
    detail: str = ""
    group: str = ""
    evidence: tuple[Evidence, ...] = ()
    origin: Origin = Origin.SITE
    rank: Rank = Rank.PAGE
    unconfirmed: bool = False
    doubt: str = field(default="", compare=False)
    verdict: str = field(default="", compare=False)

    def doubted(self, reason: str) -> Self:
        """Return the fact marked as unconfirmed. `audit` shows the owner the reason."""
        return replace(self, unconfirmed=True, doubt=reason)

    @property
    def source(self) -> str:
        """Return the page of the first quote."""
        return self.evidence[0].source if self.evidence else ""

    @property
    def texts(self) -> tuple[str, str, str, str]:
        """Return the group, subject, value and detail."""
        return self.group, self.subject, self.value, self.detail


@dataclass(frozen=True, slots=True)
class Dropped:
    """A fact that was kept out of the document, and why."""

    fact: Fact
    reason: str
