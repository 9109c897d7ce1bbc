"""One page as a source of prices: its sums, their headings, and the facts made of its offers."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.reading.outline import unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.price_headings import headings_above
from kbcrawler.company.reading.price_text import Offer, PriceText
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import find_phones
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.topics import title_parts, topics_at_ends
from kbcrawler.text.words import share_of_name

# Reasons in `dropped`.
NOT_A_PRICE = "its words or its place show that it is no price"
NO_SIGN = "nothing shows that it is one of the company's prices"
REPEATED = "its sums are stated from another place"

# So many offers in one style are a price list, whatever their page is called.
LIST_LENGTH = 3
# The most words that one price has for what it includes.
DETAIL_WORDS = 30
# A shorter line, in characters, has its label above it.
_TAG_LENGTH = 30
# A page is that of a service if its title has this share of the service's words.
_PART_OF_NAME = 0.5
_CLAUSE = re.compile(r"\d\d?(?:\.| [-–]) ")
_FEWEST_CLAUSES = 5
_COLONS = (":", "：")
# A unit that the page sets in smaller type, with no space before it: "$98per session".
_GLUED_UNIT = re.compile(r"(?<=[\d€])(?=[a-z]{2,} )|(?<=[€₽])(?=[^\W\d]{2})")


class PricePage:
    """A page with prices. It `is_list` if they are its topic, and may be that of a `service`."""

    def __init__(self, reading: Reading, site: Site, service: str) -> None:
        self.reading, self.site, self.cues, self.service = reading, site, site.cues, service
        self.is_list = "pricing" in reading.topics
        self.text = PriceText(reading, site.cues)
        self.rank = site.rank(reading, "pricing")

    @cached_property
    def headings(self) -> dict[Line, list[Line]]:
        """The headings that each line stands under, the outermost first."""
        return headings_above(self.reading, set())

    def heading_of(self, line: Line) -> Line | None:
        """Return the nearest heading that a line stands under."""
        return next(reversed(self.headings[line]), None)

    @cached_property
    def subject(self) -> str:
        """What all the page's prices are for, or "" if it is a general page."""
        reading, site = self.reading, self.site
        name = site.name_of(reading)
        # A link may bear one service's name, and lead to a page of many.
        is_own = share_of_name(self.service, f"{name} {reading.title}") >= _PART_OF_NAME
        if reading.from_owner or is_own:
            return self.service
        # Each branch or department may have a price list of its own.
        is_one_of_several = self.is_list and len(site.about("pricing")) > 1
        is_branch = is_one_of_several and not site.is_name_of("pricing", name)
        has_letters = any(map(str.isalpha, name))  # a dish's number may be set as the heading
        is_fit = has_letters and not (self._is_general(name) or price_sums(name))
        return name if is_fit and (is_branch or not reading.topics) else ""

    def _is_general(self, title: str) -> bool:
        """Tell whether a title is the company's name, or one such as "About us" or "Contact"."""
        is_other = any(self.site.is_name_of(x, title) for x in ("about", "contact", "faq"))
        return is_other or self.is_company(title)

    @cached_property
    def is_not_for_sale(self) -> bool:
        """Whether the page's sums are a cart's, other businesses' prices, salaries or penalties."""
        if self.reading.topics:
            return False
        if self.service:  # a guide's title may have been taken for a service
            return self._is_area_guide() or self._is_comparison()
        is_cart = self.cues.equals("cart_page", self.site.name_of(self.reading))
        is_guide = self._is_area_guide() or self._is_comparison() or self._is_survey()
        return is_cart or is_guide or self._is_small_print()

    def _is_small_print(self) -> bool:
        """Tell a job advert by the page's heading, and a legal text by its numbered clauses."""
        if "careers" in topics_at_ends(self.site.name_of(self.reading), self.cues):
            return True
        clauses = sum(x.is_title and bool(_CLAUSE.match(x.text)) for x in self.reading.content)
        sums = sum(bool(self.text.sums(x.text)) for x in self.reading.content)
        return clauses >= max(_FEWEST_CLAUSES, 2 * sums)

    def _is_survey(self) -> bool:
        """Tell whether several of the page's sums are averages, as in a guide to a town's costs."""
        pairs = pairwise(x.text for x in self.reading.content)
        labelled = (f"{a} {b}" if len(b) < _TAG_LENGTH else b for a, b in pairs if price_sums(b))
        return sum(self.cues.contains("statistic", x) for x in labelled) > 1

    def _is_area_guide(self) -> bool:
        """Tell whether the page is titled as a guide to the area, and gives distances."""
        reading, cues = self.reading, self.cues
        if not cues.contains("area_guide", reading.title):
            return False
        return sum(cues.contains("distance", x.text) for x in reading.content) >= LIST_LENGTH

    def _is_comparison(self) -> bool:
        """Tell whether the company is itself one entry among others, which have prices."""
        titles = [x for x in self.reading.content if x.level > 1]
        # Folding parts the words of a script that has no spaces.
        own = [x for x in titles if any(self.is_company(fold(y)) for y in title_parts(x.text)[:1])]
        if not own:
            return False
        priced = {self.heading_of(x) for x in self.reading.content if price_sums(x.text)}
        others = Counter(x.style for x in titles if x in priced)
        return any(x not in priced and others[x.style] >= LIST_LENGTH for x in own)

    def is_company(self, name: str) -> bool:
        """Tell whether a name is the site's own, with no word before or after it."""
        has_name, words = self.site.is_site_name_in, name.split()
        return has_name(name) and not any(has_name(" ".join(x)) for x in (words[1:], words[:-1]))

    def leave_out(self, lines: Iterable[Line], reason: str) -> None:
        """Record why the document does not have the sums in these lines."""
        for line in lines:
            if self.text.sums(line.text):
                seen = Fact(Kind.PRICING_NOTE, line.text, evidence=self.reading.cite(line))
                self.site.sources.leave_out(seen, reason)

    def fact(self, offer: Offer, words: int = 0, *, is_unique: bool = False) -> Fact:
        """Make an offer's fact, with a detail of up to `words`.

        A plan whose name `is_unique` on the site needs no list's title.
        """
        reading = self.reading
        titles = self.titles(offer.headings)
        titles = [x for x in titles if not (offer.is_plan and is_unique and x.level)]
        ended = [line for line in offer.features if self.cues.equals("ended", line.text)]
        features = ended or _fitting_features(offer, words)
        # A list that is cut short must not read as whole.
        is_cut = not ended and 0 < len(features) < len(offer.features)
        detail = offer.conditions or _joined(features) + "; …" * bool(is_cut)
        evidence = reading.cite(*sorted({*offer.lines, *features, *titles}, key=lambda x: x.index))
        if fold(offer.name) not in fold(" ".join(x.quote for x in evidence)):
            evidence = reading.cite(*(x.text for x in offer.lines[-2:])) + evidence
        price, group = _GLUED_UNIT.sub(" ", offer.price), self.group(titles, offer.name)
        name = offer.name.rstrip(" ,;–—-")
        fact = Fact(Kind.PRICE, price, name, detail, group, evidence, rank=self.rank)
        return fact.doubted("its offer has ended") if ended else fact

    def titles(self, headings: list[Line]) -> list[Line]:
        """Return the nearest heading that says what is priced, and above it what tells it apart."""
        site = self.site
        general = [n for n, x in enumerate(headings) if site.is_name_of("pricing", x.text)]
        # On the home page, what stands above "Prices" is a greeting or a slogan.
        start = max(general, default=0) if self.reading is site.home else 0
        titles = [
            line
            for line in headings[start:]
            if not (ends_sentence(line.text) and (line.level == 1 or line.text[-1] != "."))
            and not (site.is_name_of("pricing", line.text) or self._is_general(line.text))
            and line not in self.text.headline
            and not site.cues.equals("price", line.text)
            and not (site.cues.starts("call_to_action", line.text) or find_phones(line.text))
        ]
        # A label, or a title that the page has twice, such as "Adults", says too little alone.
        is_label = titles[1:] and not titles[-1].level and titles[-2].level != 1
        is_vague = is_label or (titles and self._title_counts[titles[-1].text] > 1)
        return sorted(titles[-2 if is_vague else -1 :], key=lambda line: line.index)

    @cached_property
    def _title_counts(self) -> Counter[str]:
        return Counter(line.text for line in self.reading.lines if line.is_title)

    def group(self, titles: list[Line], name: str = "") -> str:
        """Join the page's subject and the list's titles, unless the offer's name says as much."""
        subject = self.subject
        own = [x.text.rstrip(":：.,・") for x in titles if not (subject and x.level == 1)]
        if any(has_phrase(fold(title), fold(subject)) for title in own if subject):
            subject = ""
        if subject and fold(subject) == fold(name):
            return ""
        parts = {fold(x): x for x in (subject, *own) if fold(x) not in ("", fold(name))}
        return " — ".join(parts.values())


def _fitting_features(offer: Offer, words: int) -> list[Line]:
    """Return the features that fit in `words`, and any with a further sum, such as a setup fee."""
    features: list[Line] = []
    label: list[Line] = []
    for line in offer.features:
        if line.text.endswith(_COLONS):
            label = [line]
            continue
        # A label such as "Beds:" or "Not included:" says what the lines below it mean.
        lines = [x for x in label if x.index + 1 == line.index]
        size = sum(x.words for x in (*lines, line))
        is_fee = line.words <= DETAIL_WORDS and price_sums(line.text)
        if size <= words or is_fee:
            features += [*lines, line]
            words -= size
        elif lines:
            words = 0
    # A heading at the end is that of a text which is not here.
    return features[:-1] if features[1:] and features[-1].level else features


def _joined(features: list[Line]) -> str:
    texts = (unbulleted(x.text).strip(".,;。•·✓✔ ") for x in features)
    joined = "".join(x + (" " if x.endswith((*_COLONS, "、")) else "; ") for x in texts)
    return joined.removesuffix("; ")
