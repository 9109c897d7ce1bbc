"""The few pages of a site that are worth reading for facts, whatever its size."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from kbcrawler.company.facts import Rank
from kbcrawler.company.reading.outline import unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.topics import TOPICS, company_topics, page_topics, topics_of_page
from kbcrawler.company.reading.urls import leads_to_itself, segments, spellings
from kbcrawler.company.sources import Sources, is_source
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.content.media_types import HTML
from kbcrawler.html.layout import Link
from kbcrawler.store.versions import Page
from kbcrawler.text.lexicon import ENGLISH, base_language, languages, lexicon_for
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import title_parts, topics_at_ends
from kbcrawler.text.words import share_of_name, word_count

MAX_PAGES = 60
MAX_PAGES_OF_TOPIC = 6
MAX_CHILDREN = 60
_MOST_FILES = 20
_MOST_FOLDERS = 500
_SAMPLE = 500
_MAX_LINKS = 500
_SHORT_PAGE = 800
_UNREAD = {"post", "posts", "reviews", "utility", "careers"}
# A manual's "Services" or "Team" page is about its subject, not about a company.
_READ_IN_MANUALS = {"contact", "about", "imprint"}
_MANUAL_GENERATORS = re.compile(
    rb"(?i)generator[^>]{0,40}(?:sphinx|mkdocs|docbook|publican|docutils|doxygen|docusaurus"
    rb"|vitepress|mdbook|gitbook)|_static/doctools|mkdocs version"
)


class Site:
    """`pages` are those read, the home page first. Others are read through `open`.

    `failed` are the topics whose finder met markup that it could not handle.
    """

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.version = version = sources.version
        self.failed: list[str] = []
        self._stored = lru_cache(4096)(self._find)
        start = self._stored(version.source, "") or self._top_page()
        self._root = segments(start.url) if start else []
        self._labels: dict[str, set[str]] = defaultdict(set)
        self._linked: set[str] = set()
        self._opens_with_contact: set[str] = set()
        sample = list(islice(version.pages(), _SAMPLE))
        self._sample_languages = Counter((page.language or "")[:2] for page in sample)
        self.language = self._language_of(start, sample) or version.main_language()
        self.home = sources.read(start.url) if start else None
        self.cues = lexicon_for(self._cue_language())
        self.is_manual = self._is_manual(sample)
        if self.home:
            self._read_menu(self.home)
        chosen = [sources.read(page.url) for page in self._chosen()]
        self.pages = [*filter(None, [self.home]), *chosen]
        parts = Counter(part for page in self.pages for part in set(title_parts(page.title)))
        self._common_title = {part for part, count in parts.items() if count > 2}
        self._opens_with_contact = {x.url for x in self.pages if self._is_headed_contact(x)}
        for reading in self.pages:
            self._prepare(reading)

    def about(self, *topics: str) -> list[Reading]:
        """Return the pages read that are on any of these topics, in that order. "home" is one."""
        found = (page for topic in topics for page in self.pages if topic in page.topics)
        return list(dict.fromkeys(found))

    def rank(self, reading: Reading, topic: str) -> Rank:
        """Return how far a page is trusted on a topic."""
        if reading.from_owner:
            return Rank.OWNER
        if topic in reading.topics:
            return Rank.TOPIC_PAGE
        return Rank.HOME if reading is self.home else Rank.PAGE

    def topics(self, page: Page) -> set[str]:
        """Return a page's topics, from its URL, its title and the menu's label for it.

        One of `pages` may also have one from its first heading. Opening a page changes nothing.
        """
        if self.home and page.url == self.home.url:
            return {"home"}
        if page.url in self._opens_with_contact:
            return {"contact"}
        return page_topics(page, self.cues, self._root) | self._labels.get(page.url, set())

    def is_name_of(self, topic: str, name: str) -> bool:
        """Tell whether a whole name stands for a topic."""
        return topic in company_topics(name, self.cues)

    def topics_of_name(self, name: str) -> frozenset[str]:
        """Return the topics that a label or a title stands for."""
        return topics_of_page(name, self.cues)

    def folder_topics(self, page: Page) -> set[str]:
        """Return the topics of the folder that a page is in."""
        return self._topics_of_folder(tuple(segments(page.url)[:-1]))

    def is_in_menu(self, page: Page) -> bool:
        """Tell whether the home page's menus link to a page."""
        return page.url in self._labels

    def is_side_page(self, reading: Reading) -> bool:
        """Tell whether a page has no topic, and the home page does not link to it."""
        return not (reading.topics or reading.from_owner or reading.url in self._linked)

    def in_menu(self, topic: str) -> list[Page]:
        """Return the pages whose label in a menu names a topic."""
        urls = (url for url, topics in self._labels.items() if topic in topics)
        return [page for url in urls if (page := self.version.page(url)) and self.speaks(page)]

    def is_site_name_in(self, text: str) -> bool:
        """Tell whether a text has the site's name, if that is of several words."""
        names = map(fold, (*(x.site_name for x in self.pages[:1]), *self._common_title))
        return any(" " in name and has_phrase(fold(text), name) for name in names)

    def name_of(self, reading: Reading) -> str:
        """Return the shortest of the page's heading, its title and the menu's label for it."""
        is_homes = self.home and reading is not self.home and reading.title == self.home.title
        parts = [x for x in title_parts(reading.title) if x not in self._common_title]
        parts = [] if is_homes else parts
        heading = [line.text for line in reading.content if line.level == 1][:1]
        own = [
            link.text
            for link in reading.links
            if link.box.zone == "menu" and link.text and leads_to_itself(reading.url, link.href)
        ]
        # A language switch leads to the page itself too, and has none of its words.
        own = [x for x in own if share_of_name(x, " ".join([*heading, *parts]) or x)]
        names = [unbulleted(name).rstrip(" ¶") for name in (*heading, *parts[:1], *own[:1])]
        # A theme may set the site's name as every page's heading.
        names = [name for name in names if name not in self._common_title] or names
        return min(filter(fold, names), key=word_count, default=reading.title)

    def target(self, reading: Reading, link: Link) -> Page | None:
        """Return the other page of the site that a link leads to."""
        page = self._stored(reading.url, link.href.partition("#")[0])
        return page if page and page.url != reading.url else None

    def open(self, page: Page) -> Reading:
        """Read a page, whether or not it is one of `pages`."""
        known = next((reading for reading in self.pages if reading.url == page.url), None)
        return known or self._prepare(self.sources.read(page.url))

    def every_page(self) -> Iterator[Page]:
        """Yield the pages with text in the main language, and the owner's files."""
        return (page for page in self.version.pages() if is_source(page) and self.speaks(page))

    def speaks(self, page: Page) -> bool:
        """Tell whether a page is in the main language. A short page's may be a wrong guess."""
        if page.url.startswith(EXTRA_PREFIX) or not page.language or not self.language:
            return True
        code = page.language[:2]
        is_sure = (
            page.size > _SHORT_PAGE or self._sample_languages[code] > 2 or f"/{code}/" in page.url
        )
        # A page that the menu puts on a topic is no translation, whatever its text looks like.
        is_own = self._labels.get(page.url, set()) - {"policy"} and f"/{code}/" not in page.url
        return code == self.language[:2] or not is_sure or bool(is_own)

    def _language_of(self, start: Page | None, sample: list[Page]) -> str | None:
        """Return the start page's language, unless it is short and the only page that has it."""
        if not (start and start.language):
            return None
        is_alone = start.size <= _SHORT_PAGE and self._sample_languages[start.language[:2]] == 1
        return None if is_alone and any(x.size > _SHORT_PAGE for x in sample) else start.language

    def _cue_language(self) -> str | None:
        """A theme's English text may outweigh a site's own. English cues apply in any case."""
        declared = self.home.declared_language if self.home else ""
        is_padded = base_language(self.language) == ENGLISH and declared in languages()
        return declared if is_padded else self.language

    @cached_property
    def _families(self) -> dict[tuple[str, ...], list[Page]]:
        families: dict[tuple[str, ...], list[Page]] = defaultdict(list)
        for page in self.every_page():
            path = tuple(segments(page.url))
            is_near = 1 < len(path) - len(self._root) <= 3
            has_room = len(families) < _MOST_FOLDERS or path[:-1] in families
            if (
                is_near
                and has_room
                and page.kind not in ("docs", "post")
                and len(families[path[:-1]]) < MAX_CHILDREN
            ):
                families[path[:-1]].append(page)
        return families

    @cached_property
    def folders(self) -> list[tuple[set[str], list[Page]]]:
        """The topics of each folder, such as /services/, with the pages in it."""
        named = ((self._topics_of_folder(path), pages) for path, pages in self._families.items())
        return [(topics, pages) for topics, pages in named if "posts" not in topics]

    def _topics_of_folder(self, path: tuple[str, ...]) -> set[str]:
        """Its name gives them, or the menu's label for its own page."""
        if len(path) <= len(self._root):
            return set()
        labelled = (x for url, x in self._labels.items() if tuple(segments(url)) == path)
        return set(company_topics(path[-1], self.cues)).union(*labelled)

    def _find(self, base: str, href: str) -> Page | None:
        pages = map(self.version.page, spellings(base, href))
        return next((page for page in pages if page and is_source(page)), None)

    def _top_page(self) -> Page | None:
        """Where the start URL led, if it was redirected."""
        pages = (p for p in self.version.pages() if not p.url.startswith(EXTRA_PREFIX))
        return min(filter(is_source, pages), key=lambda p: len(segments(p.url)), default=None)

    def _is_manual(self, sample: list[Page]) -> bool:
        """A product's documentation and nothing else: no prices, and no company behind it."""
        home = self.home
        if not home or home.page.media_type != HTML:
            return False
        links = [
            x
            for x in home.links[:_MAX_LINKS]
            if company_topics(x.text, self.cues) & {"pricing", "contact"}
        ]
        has_phone = any(link.href.startswith("tel:") for link in home.links)
        if has_phone or any(x.href.startswith("#") or self.target(home, x) for x in links):
            return False
        if _MANUAL_GENERATORS.search(self.version.store.blob(home.page.body)):
            return True
        docs = sum(page.kind == "docs" for page in sample)
        is_mostly_docs = docs > max(2, len(sample) / 3) and not home.typed("Organization")
        return is_mostly_docs or self.cues.contains("documentation", home.title)

    def _read_menu(self, home: Reading) -> None:
        """Give each page that the home page links to the topics of the link's text."""
        by_keyword = set()
        own_words = fold(f"{home.site_name} {home.title}").split()
        for link in () if self.is_manual else home.links[:_MAX_LINKS]:
            in_menu = link.box.zone != "main"
            topics = company_topics(link.text, self.cues) if "#" not in link.href else frozenset()
            if not (page := self.target(home, link)):
                continue
            # "About Ann" and "Contact Acme" have words of the site's name.
            unnamed = " ".join(word for word in fold(link.text).split() if word not in own_words)
            if in_menu and not topics and "#" not in link.href:
                topics = company_topics(unnamed, self.cues) & {"about", "contact"}
            self._linked.add(page.url)
            if in_menu or topics:
                self._labels[page.url] |= topics - {"utility", "posts"}
                if "services" in topics_at_ends(link.text, self.cues):
                    by_keyword.add(page.url)
        # "Roofing services" are all of them, unless "Plumbing services" stand beside them.
        if len(by_keyword) == 1 and not any("services" in x for x in self._labels.values()):
            self._labels[by_keyword.pop()].add("services")

    def _worth(self, page: Page) -> tuple[int, int, int] | None:
        """Lower is read first, and None never."""
        depth = len(segments(page.url)) - len(self._root)
        if page.url.startswith(EXTRA_PREFIX):
            return -1, 0, 0
        if not self.speaks(page):
            return None
        if self.is_manual and (depth > 1 or page.kind not in ("about", "contact", "legal")):
            return None
        if page.kind == "docs" and depth > 1 and page.url not in self._labels:
            return None
        topics = self.topics(page)
        wanted = topics & _READ_IN_MANUALS if self.is_manual else topics - _UNREAD
        if "home" in topics or "post" in topics or (not wanted and (topics or self.is_manual)):
            return None
        if page.kind == "docs" and not wanted and page.url not in self._labels:
            return None
        order = min(map(TOPICS.index, wanted), default=len(TOPICS))
        # In any language, what the menu and then the home page link to matters most.
        return order, (page.url not in self._labels) + (page.url not in self._linked), depth

    def _chosen(self) -> list[Page]:
        best: dict[int, list[tuple[tuple[int, int, int], int, Page]]] = defaultdict(list)
        for number, page in enumerate(filter(is_source, self.version.pages())):
            if worth := self._worth(page):
                most = {len(TOPICS): MAX_PAGES, -1: _MOST_FILES}.get(worth[0], MAX_PAGES_OF_TOPIC)
                best[worth[0]] = heapq.nsmallest(most, [*best[worth[0]], (worth, number, page)])
        ranked = sorted(entry for entries in best.values() for entry in entries)
        return [page for _, _, page in ranked[:MAX_PAGES]]

    def _is_headed_contact(self, reading: Reading) -> bool:
        """A page's address and title may say nothing, while its text opens with "Contact"."""
        first = [] if self.topics(reading.page) or self.is_manual else reading.content[:1]
        return any(x.level and self.is_name_of("contact", x.text) for x in first)

    def _prepare(self, reading: Reading) -> Reading:
        reading.topics = self.topics(reading.page)
        return reading
