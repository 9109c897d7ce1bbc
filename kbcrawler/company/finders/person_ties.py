"""Describes a name by its own words, and by where else the site uses them.

An owner's given name is also in a mailbox, in the reviews and beside "she". A product's words are
also in lower case, and a town's after "in".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from math import log, log1p
from urllib.parse import unquote

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.person_names import (
    HAN_NAME,
    MOST_TELLING,
    RARE,
    is_given_name,
    is_known_name,
    name_words,
    plain_name,
    word_score,
)
from kbcrawler.company.finders.person_signs import Mention, Sign, Signs
from kbcrawler.company.reading.outline import is_testimonial
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold, has_phrase, strip_accents

_WORD = re.compile(r"[^\W\d_]+")
# So many of a page's lines and pictures are counted, and so many characters of each.
_MOST_LINES, _MOST_PICTURES, _TEXT_LENGTH = 400, 60, 1500
# In letters. A shorter word is inside a mailbox by chance.
_SHORTEST_INSIDE = 3
# In characters: the surname that a Chinese or Japanese name starts with.
_HAN_SURNAME = 2
# In letters. A shorter name is another word with an ending by chance, as Anna and Karla are.
_SHORTEST_INFLECTED = 7
_NUMBERED = re.compile("(?=(\\w\\w)([一二三四五六七八九十]))")
_ROLES = (Sign.ROLE, Sign.ROLE_IN_SENTENCE, Sign.OFFICER)
# Towns and brands have names like people's, and are mentioned as often, but never in these ways.
_PERSONAL = (
    *("has a title", Sign.TITLE_FOLLOWS, Sign.SAYS_I_AM, Sign.FOLLOWS_A_CUE, Sign.AFTER_OUR),
    *(Sign.SERVES_THE_READER, Sign.GIVEN_NAME_PRESENTED, Sign.BIOGRAPHY),
)


def add_ties(people: list[list[Mention]], site: Site, company: str, contacts: list[Fact]) -> None:
    """Give each mention the signs of its name and of its person, which is a list of mentions."""
    usage = _Usage(site, company, contacts)
    of_name = cache(usage.of_name)
    for mention in (x for mentions in people for x in mentions):
        mention.signs |= of_name(mention.fact.subject)
    counts = list(map(_count_places, people))
    total = 1 + sum(counts)
    carded = sum(any(x.is_team_card for x in mentions) for mentions in people)
    known = sum(any(x.signs["known name"] and not x.is_outsider for x in y) for y in people)
    # An address may start with its addressee, so its first word does not count.
    places = " | ".join(fold(x.value).partition(" ")[2] for x in contacts if x.kind is Kind.ADDRESS)
    for mentions, count in zip(people, counts, strict=True):
        own = [x.signs for x in mentions if not x.is_outsider]
        has_role, is_person = (any(x.get(y) for x in own for y in z) for z in (_ROLES, _PERSONAL))
        pooled: Signs = {
            "mentions": log(len(mentions)) / 2,
            "names on the site": log(len(people)) / 2,
            "known names on the site": log1p(known) / 2,
            "pages with the name": log(len({x.spot.reading.url for x in mentions})),
            "share of the full names": count / total,
            "team without this name": log1p(carded) * (not any(x.is_team_card for x in mentions)),
            Sign.EVER_WITH_A_ROLE: has_role,
            Sign.EVER_AS_A_PERSON: is_person,
            Sign.PROMINENT_PERSON: (has_role or is_person) * count / total,
            Sign.NO_PERSON: _is_no_person(mentions, contacts, is_vouched=has_role or is_person),
            "also plain words": all(map(usage.is_wording, mentions)),
            "in an own address": has_phrase(places, fold(mentions[0].fact.subject)),
        }
        for mention in mentions:
            mention.signs |= pooled


def _count_places(mentions: list[Mention]) -> int:
    """Count the places that give plainly a person's full name, in the company's own words."""
    full = (x for x in mentions if x.signs["known name"] and not x.signs["one word"])
    clear = (x for x in full if not (x.is_outsider or x.signs["last word is ordinary"]))
    return len({(x.fact.source, x.spot.line is None, x.is_listed) for x in clear})


def _is_no_person(mentions: list[Mention], contacts: list[Fact], *, is_vouched: bool) -> bool:
    """Tell a pet, a business or the dead by the text, and a branch, a brand and plain words."""
    # Max Lee is not the dog Max.
    fullest = [x for x in mentions if " " in x.fact.subject] or mentions
    addresses = [x for x in contacts if x.kind is Kind.ADDRESS]
    # The title above an address may be its addressee, and then no branch's name.
    shown = ("in the home page's title", "first word inside a mailbox")
    is_ours = is_vouched or any(x.signs.get(y) for x in mentions for y in shown)
    branches = {x.subject for x in addresses if not is_ours or x.subject in x.value}
    # Among known names, an ordinary word is a rare name.
    has_peers = any(x.signs.get(Sign.PEERS_KNOWN) for x in mentions)
    is_words = not has_peers and all(map(_starts_with_a_word, mentions))
    return (
        is_words
        or all(x.is_brand for x in mentions)
        or any(x.signs.get(Sign.NO_PERSON) or x.fact.subject in branches for x in fullest)
    )


def _starts_with_a_word(mention: Mention) -> bool:
    return mention.signs["first word is ordinary"] >= 1 and not mention.signs["known name"]


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(strip_accents(text[:_TEXT_LENGTH])))


def _texts(reading: Reading, cues: Lexicon, seen: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each text of a page that is not yet `seen`, once for each kind that it is of."""
    yield "page titles", reading.title
    if "home" in reading.topics:
        yield "the home page's title", f"{reading.title} {reading.site_name} {reading.description}"
    for image in reading.images[:_MOST_PICTURES]:
        if image.src not in seen:
            seen.add(image.src)
            yield "pictures", image.alt
            yield "pictures' files", unquote(image.src.rpartition("/")[2][:_TEXT_LENGTH])
    after_place = re.compile(rf"\b{cues.regex('before_place')} (\w+(?: \w+)?)")
    for line in reading.lines[:_MOST_LINES]:
        if (text := line.text[:_TEXT_LENGTH]) in seen:
            continue
        seen.add(text)
        # An e-mail address or a link has a name in lower case too.
        yield "lower case", " ".join(x for x in text.split() if x.islower() and x[:-1].isalpha())
        if COPYRIGHT.search(text):
            yield "copyright lines", text
        if is_testimonial(line):
            yield "quotations", text
        elif line.box.zone == "main":
            yield "prose" if line.is_prose else "short lines", text
        if line.is_prose and not is_testimonial(line):
            yield "places", " ".join(after_place.findall(text))
            if cues.pattern("third_person").search(text):
                yield "prose with he or she", text
            if not reading.topics.isdisjoint(("home", "about", "team")):
                yield "own prose", text


class _Usage:
    """Counts the texts of each kind that have a word."""

    def __init__(self, site: Site, company: str, contacts: list[Fact]) -> None:
        self.cues = cues = site.cues
        self.company = fold(strip_accents(company))
        titles = [f"{x.title} {x.site_name}" for x in site.about("home")]
        self.home_titles = [fold(strip_accents(x)) for x in titles]
        titles += [x.text for home in site.about("home") for x in home.lines if x.level == 1]
        self.title = fold(strip_accents(" ".join([company, *titles])))
        seen: set[str] = set()
        texts = [x for reading in site.pages for x in _texts(reading, cues, seen)]
        texts.append(("the company's name", company))
        for fact in contacts:
            is_address = fact.kind is Kind.ADDRESS
            texts.append(("addresses", fact.value) if is_address else ("labels", fact.subject))
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        for kind, text in texts:
            self.counts[kind].update(set(_words(text)))
        self.numerals: dict[str, set[str]] = defaultdict(set)
        for word, numeral in (x for _, text in texts for x in _NUMBERED.findall(text)):
            self.numerals[word].add(numeral)
        emails = [x.value.lower().partition("@") for x in contacts if x.kind is Kind.EMAIL]
        profiles = [x.value.lower().split("/", 3)[-1] for x in contacts if x.kind is Kind.SOCIAL]
        # In these, words run together.
        self.joined = {
            "a mailbox": " ".join(x[0] for x in emails),
            "a domain": " ".join(x[2] for x in emails),
            "a profile": " ".join(profiles),
            "the company's name": self.company,
        }
        prose = [text for kind, text in texts if kind == "own prose"]
        singular, we = (sum(cues.contains(cue, x) for x in prose) for cue in ("singular", "we"))
        menu = (x.text for home in site.about("home") for x in home.links if x.box.zone == "menu")
        has_about_me = any(cues.contains("singular", x) and cues.contains("about", x) for x in menu)
        self.says_i = has_about_me or 2 * singular > we
        self.of_site: Signs = {
            "about me in the menu": has_about_me,
            "share of I in we": singular / (1 + max(singular, we)),
            "texts that say I": log1p(singular) / 2,
            "a trade in the company's name": cues.contains("role", company),
        }

    def is_wording(self, mention: Mention) -> bool:
        """Tell whether the site also uses what looks like a name as plain words.

        Such are "Grâce" at a sentence's start, "Manuelle Therapie", and 方案一 beside 方案二.
        """
        name = mention.fact.subject
        if HAN_NAME.fullmatch(name):
            numerals = self.numerals.get(name[:-1], set())
            return name[-1] in numerals and len(numerals) > 1
        first, *rest = _words(name) or [""]
        forms = (first, first[:-1]) if len(first) >= _SHORTEST_INFLECTED else (first,)
        if not any(self.counts.get("lower case", Counter[str]())[x] for x in forms):
            return False
        if rest:
            return max(map(word_score, rest)) < RARE
        return mention.spot.text.startswith(f"{name} ")

    def of_name(self, name: str) -> Signs:
        """Return the signs of one spelling of a name."""
        cues, is_han = self.cues, bool(HAN_NAME.search(name))
        words, plain = name_words(name, cues) or [name], plain_name(name, cues)
        scores = [0.0] if is_han else [word_score(x) / MOST_TELLING for x in words]
        is_firm, is_titled = (has_phrase(x, plain) for x in (self.company, self.title))
        signs: Signs = self.of_site | {
            "known name": is_known_name(name, cues),
            "has a title": bool(cues.pattern("honorific").match(name)),
            "has an initial": bool(re.search(r"\b\w\.", name)),
            "one word": len(words) == 1 and not is_han,
            "three words": len(words) > 2,
            "Han name": is_han,
            "in capitals": name.isupper(),
            "least like a name": min(scores),
            "most like a name": max(scores),
            "is the company": plain == self.company,
            "in the name of a firm that says we": is_firm and not self.says_i,
            "in the home page's title": is_titled,
            "opens the home page's title": any(x.startswith(plain) for x in self.home_titles),
            "in the title of a site that says I": is_titled and self.says_i and " " in plain,
        }
        for end, index in (("first word", 0), ("last word", -1)):
            word = "".join(_words(words[index])[index:][:1])
            word = word[:_HAN_SURNAME] if is_han and not index else word
            signs[f"{end} is like a name"] = scores[index]
            # Rare names may score a little below 0, so only the lower half of that side counts.
            signs[f"{end} is ordinary"] = max(0, -2 * scores[index] - 1)
            signs[f"{end} is a given name"] = is_given_name(words[index])
            signs |= {f"{end} in {x}": log1p(y[word]) / 2 for x, y in self.counts.items()}
            if len(word) >= _SHORTEST_INSIDE or is_han:
                signs |= {f"{end} inside {x}": word in y for x, y in self.joined.items()}
        return signs
