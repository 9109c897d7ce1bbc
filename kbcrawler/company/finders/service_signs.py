"""The signs that a name on a site is one of its services: its words, its card and its list."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cache, lru_cache
from itertools import islice
from statistics import fmean

import numpy as np

from kbcrawler.company.finders.service_lists import (
    LOOSE,
    OFFER_TOPICS,
    Listing,
    Mention,
    Place,
    Title,
    kind_of_title,
)
from kbcrawler.company.finders.service_words import meaning
from kbcrawler.company.reading.outline import is_listed
from kbcrawler.company.reading.site import Site
from kbcrawler.html.hints import topics_of_names
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import is_stop_word, share_of_name, stems, word_count

Signs = dict[str, float]

# A card gives its price, and says what it is, within this many lines and characters.
_OPENING_LINES, _OPENING_CHARACTERS = 5, 400
# A card's own element is within this many of its title.
_CARD_DEPTH = 4
_SHORT_NAME_WORDS = 4
# So many characters of running text open the home page, and are read of each page.
_HOME_OPENING, _PAGE_PROSE = 1500, 5000
# So many of a page's lines and pictures are searched for a name.
_PAGE_LINES, _PAGE_PICTURES = 300, 100
_FILE_NAME = 80
# A page of this many characters says something about its subject.
_SHORT_PAGE = 500
# A list is mostly of one kind, so the mean of each of these over its entries is a sign too.
_OF_PEERS = (
    *("meaning", "service word", "we", "long name", "digits", "shares a word"),
    *("priced", "own page", "page title agrees", "in prose", "described"),
)


def add_signs(candidates: list[list[Mention]], taken: set[str], site: Site) -> None:
    """Give each mention its signs. A candidate is all the mentions of one thing.

    `taken` are the folded names of the company, its people and its towns.
    """
    summary = ""
    if home := site.home:
        headings = (line.text for line in home.content if line.level == 1)
        summary = " ".join((home.title, home.description, *headings))
    text = _SiteText(site, taken)
    lists: dict[Listing, list[Mention]] = defaultdict(list)
    for mentions in candidates:
        for mention in mentions:
            mention.signs = _name_signs(mention.name, summary, site.cues) | _card_signs(mention)
            mention.signs |= text.signs(mention.name)
            mention.signs |= {f"doubt: {x}": 1 for x in mention.doubts}
            lists[mention.listing].append(mention)
        _share(_candidate_signs(mentions, site), mentions)
    of_site: Signs = {
        "size of site": math.log(len(site.pages) or 1),
        "candidates": math.log(len(candidates) or 1),
        "site has a titled list": any(x.title is Title.SERVICES and lists[x][2:] for x in lists),
    }
    for listing, mentions in lists.items():
        for n, mention in enumerate(listing.mentions):
            mention.signs |= {"first": n == 0, "last": n == len(listing.mentions) - 1}
        counts = Counter(stem for name in {x.name for x in mentions} for stem in stems(name))
        for mention in mentions:
            mention.signs["shares a word"] = any(counts[x] > 1 for x in stems(mention.name))
        _share(of_site | _list_signs(listing, mentions, site), mentions)


class _SiteText:
    """The site's prose, labels, titles and pictures. A business keeps speaking of its offers."""

    def __init__(self, site: Site, taken: set[str]) -> None:
        self._site, self._taken = site, taken
        texts = [" ".join(x.text for x in page.content if x.is_prose) for page in site.pages]
        self._opening = stems("".join(texts[:1])[:_HOME_OPENING])
        self._text = fold(" ".join(text[:_PAGE_PROSE] for text in texts))
        self._pages = Counter(stem for text in texts for stem in stems(text[:_PAGE_PROSE]))
        lines = (x for page in site.pages for x in page.lines[:_PAGE_LINES])
        self._labels = fold(" ".join(x.text for x in lines if not (x.is_prose or x.repeated)))
        summaries = (x for page in site.pages for x in (page.title, page.description))
        self._summaries = fold(" ".join(dict.fromkeys(summaries)))
        pictures = (x.alt for page in site.pages for x in page.images[:_PAGE_PICTURES])
        self._pictures = fold(" ".join(dict.fromkeys(pictures)))
        files = (x.src for page in site.pages for x in page.images[:_PAGE_PICTURES])
        anchors = (x for page in site.pages for x in islice(page.anchors, _PAGE_LINES))
        self._files = stems(" ".join({x.rpartition("/")[2][:_FILE_NAME] for x in files}))
        self._anchors = stems(" ".join(set(anchors)))
        self._title = "".join(x.title for x in site.pages[:1])
        self.signs = cache(self._signs)

    def _signs(self, name: str) -> Signs:
        own, folded, title = stems(name), fold(name), kind_of_title(name, self._site)
        return {
            "has another's name": any(x in folded and has_phrase(folded, x) for x in self._taken),
            "has the site's name": self._site.is_site_name_in(name),
            "titles services": title <= Title.HINT,
            "titles another topic": title is Title.OTHER,
            "titles prices": "pricing" in self._site.topics_of_name(name),
            "in prose": math.log1p(self._text.count(folded)),
            "in labels": math.log1p(self._labels.count(folded)),
            "in summaries": math.log1p(self._summaries.count(folded)),
            "in pictures": folded in self._pictures,
            "in file names": len(own & self._files) / (len(own) or 1),
            "in anchors": len(own & self._anchors) / (len(own) or 1),
            "in the site's title": share_of_name(name, self._title),
            "words in prose": math.log1p(min((self._pages[x] for x in own), default=0)),
            "in the home page's opening": len(own & self._opening) / (len(own) or 1),
        }


def _share(signs: Signs, mentions: list[Mention]) -> None:
    for mention in mentions:
        mention.signs |= signs


@lru_cache(1024)
def _name_signs(name: str, summary: str, cues: Lexicon) -> Signs:
    return {
        "meaning": meaning(name),
        "service word": cues.contains("service_word", name),
        "we": cues.contains("we", name) or cues.contains("first_person", name),
        "in site summary": share_of_name(name, summary),
        "long name": min(1, max(0, word_count(name) / _SHORT_NAME_WORDS - 1)),
        "digits": any(map(str.isdigit, name)),
        "comma": "," in name or "、" in name,
        "one word": word_count(name) == 1,
        "length": math.log(len(name)),
        "capitals": name.isupper(),
        "lower case": name[0].islower(),
        "benefit": cues.starts("benefit", name),
        "trade": cues.equals("trade", name),
        "may be a topic": cues.equals("also_service", name),
        "stop words": fmean(map(is_stop_word, name.lower().split())),
    }


def _card_signs(card: Mention) -> Signs:
    if not isinstance(line := card.quote, Line):
        return {}
    opening = "\n".join(x.text for x in card.body[:_OPENING_LINES])[:_OPENING_CHARACTERS]
    boxes = islice(line.box.lineage(), _CARD_DEPTH)
    is_price_row = bool(price_sums(line.text))
    return {
        "heading": line.level > 1,
        "panel": line.role in ("summary", "dt"),
        "list item": is_listed(line),
        "link": line.is_link,
        "bold lead": bool(line.lead) and not line.bold,
        "sentence": line.text.endswith((".", "。")),
        "text repeats name": share_of_name(card.name, opening),
        "described": any(x.is_prose for x in card.body[:_OPENING_LINES]),
        "classed": any("services" in topics_of_names(box.names) for box in boxes),
        "price row": is_price_row,
        "priced": is_price_row or bool(price_sums(opening)),
        **{f"h{level}": line.level == level for level in range(1, 5)},
        "bold": line.bold,
        "cell": bool(line.box.cell),
        "button": line.role == "button" or any(x.is_button for x in line.links),
        "hidden": line.box.hidden,
        "colon": line.text.endswith((":", "：")),
        "lines of card": math.log1p(len(card.body)),
        "card has a list": any(map(is_listed, card.body[:_OPENING_LINES])),
        "card has a link": any(x.is_link for x in card.body[:_OPENING_LINES]),
        "card has headings": any(x.level for x in card.body[:_OPENING_LINES]),
        "pictured": any(
            abs(x.index - line.index) <= 1 for x in card.reading.images[:_PAGE_PICTURES]
        ),
        "share of its line": len(card.name) / len(line.text),
        "framed": line.box.zone != "main",
        "names its page": share_of_name(card.name, card.reading.title),
    }


def _candidate_signs(mentions: list[Mention], site: Site) -> Signs:
    """What any mention of a thing shows of it."""
    page = next((x.page for x in mentions if x.page), None)
    page_name = "".join(title_parts(page.title)[:1]) if page else ""
    places = {x.listing.place for x in mentions}
    topics = {t for x in mentions if isinstance(x.quote, Line) for t in x.reading.topics}
    return {
        "own page": bool(page),
        "page title agrees": max(share_of_name(x, page_name) for x in {y.name for y in mentions}),
        "page in another language": bool(page and not site.speaks(page)),
        "post": bool(page and "post" in site.topics(page)),
        "price list": bool(page and "pricing" in site.topics(page)),
        "product": bool(page and page.kind == "product"),
        "ever in a submenu": Place.SUBMENU in places,
        "ever in a section": Place.SECTION in places,
        "ever titled": any(x.listing.title is Title.SERVICES for x in mentions),
        "ever priced": any(x.signs.get("priced") for x in mentions),
        "ever a heading": any(x.signs.get("heading") for x in mentions),
        "ever on a services page": "services" in topics,
        "ever on the home page": "home" in topics,
        "ever in a menu": Place.MENU in places,
        "only loose": places <= LOOSE,
        "mentions": math.log(len(mentions)),
        "pages with it": math.log(len({x.reading for x in mentions})),
        "size of its page": math.log1p(page.size / _SHORT_PAGE) if page else 0,
        "its page is in the menu": bool(page and site.is_in_menu(page)),
    }


def _list_signs(listing: Listing, mentions: list[Mention], site: Site) -> Signs:
    """`mentions` are those of its entries that may be services."""
    first, size = mentions[0], len(listing.mentions)
    ruled_out = 1 - sum(not x.doubts for x in mentions) / size
    signs: Signs = {
        f"place {listing.place.name.lower()}": 1,
        f"title {listing.title.name.lower()}": 1,
        "entries": math.log(size),
        "repeats": 1 - len({x.name for x in listing.mentions}) / size,
        "uneven": float(np.std([math.log(len(x.name)) for x in listing.mentions])),
        "alone": size == 1,
        "pair": size == 2,
        # A main menu always has other topics.
        "among other topics": ruled_out / 3 if listing.place is Place.MENU else ruled_out,
        **{f"peers: {x}": fmean([y.signs.get(x, 0) for y in mentions]) for x in _OF_PEERS},
    }
    if isinstance(first.quote, Line):
        reading = first.reading
        is_offer_page = not OFFER_TOPICS.isdisjoint(reading.topics)
        above = bisect_left(reading.content, first.quote.index, key=lambda line: line.index)
        signs |= {
            "far down": math.log1p(above),
            "on an offer page": is_offer_page,
            "list on an offer page": is_offer_page and size > 1,
            "on a pricing page": "pricing" in reading.topics,
            "on the home page": reading is site.home,
            "on a services page": "services" in reading.topics,
            "length of page": math.log1p(len(reading.content)),
            "share of page above": above / (len(reading.content) or 1),
            "on an about page": "about" in reading.topics,
            "on a page of the menu": site.is_in_menu(reading.page),
        }
    return signs
