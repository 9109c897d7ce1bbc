"""The company's name: the one that its structured data, titles and copyright line agree on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import dropwhile, filterfalse, groupby, islice

from kbcrawler.company.facts import Evidence, Fact, Kind
from kbcrawler.company.finders.structured_data import organizations
from kbcrawler.company.finders.ties import is_tied, share_in
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.topics import company_topics
from kbcrawler.company.reading.urls import host_of
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.html.layout import Link
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.contacts import find_emails, find_phones
from kbcrawler.text.lexicon import Lexicon, any_word
from kbcrawler.text.normalize import UNSPACED, UNSPACED_RUN, fold, has_phrase
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import is_small_word, is_stop_word, word_count

# What parts the holder's name from the rest of a copyright line.
_AROUND_HOLDER = re.compile(
    rf"{COPYRIGHT.pattern}|[®™@|·•]|\(c\)|all content|copyright|(?<! \w)\. | [–—-] "
    r"|all rights? reserved|(?:[-–] ?)?(?:19|20)\d\d(?: ?[-–] ?present)?",
    re.IGNORECASE,
)
# Separators that set off a site's name, but may as well stand inside the title of a page.
_WEAK_SEPARATOR = re.compile(rf" [«‹›<>~] |(?<=[{UNSPACED}])[-_]+|[-_]+(?=[{UNSPACED}])")
_QUOTED = re.compile(r'[«"“„]([^«»"“”„]{2,60})[»"”“]')
_VERSION = re.compile(r" v?\d+(?:\.\d+)+\b.*")
_AROUND_NAME = re.compile(rf"^{any_word('before_company_name')} | (?:Home ?[Pp]age|Home)$")
_HOME_LINK = re.compile(r"(?:https?://[^/]+|\.)?/?(?:index\.\w+)?")
_URL = re.compile(r"https?://|www\.")
_DOMAIN = re.compile(r"(?i)[\w-]{4,}\.[a-z]{2,6}")
_DOMAIN_LABEL = re.compile(r"@(?:www\.)?([a-z]{8,40})\.")
_HANDLE = re.compile(r"/@?([a-z]{8,40})/?$")
_BEFORE_REMARK = re.compile(r"(\S+ [^,(]+?)(?:, | \()")
_NOT_A_NAME = re.compile(r"[:：§@]|\d{3}|\d$")
_SLUG = re.compile(r"([a-z\d]{8,40})(?:[-.][a-z]+)*")
_PUNCTUATION = re.compile(r"[^\w ]")
# In characters. Shorter endings are words such as "about" or "list".
_SHORTEST_ENDING, _LONGEST_ENDING = 5, 30
_TOP_LINES = 30
_PAGES_READ, _IMPRINT_LINES, _MOST_DOMAINS = 12, 20, 3
# In words. A longer name is likely a description.
_NAME_WORDS, _TOWN_WORDS = 4, 2
_Witnesses = dict[str, Counter[str]]
_Forms = dict[str, dict[str, Evidence]]


def bare_name(name: str, cues: Lexicon) -> str:
    """Return a company's name folded, and without its legal form."""
    return cues.without("legal_form", name)


def _cleaned(name: str, cues: Lexicon, text: str) -> str:
    if quoted := _QUOTED.search(name):
        return quoted[1]
    # In "Smith Funeral Home" the last word is the name's own, as the site's `text` shows.
    if not (name.endswith(" Home") and name in text):
        name = _AROUND_NAME.sub("", name)
    words = _VERSION.sub("", name).split()
    if len(words) > 1 and cues.equals("documentation", words[-1]) and words[-1].islower():
        words.pop()
    # A script without spaces sets "Official site" off from the name with one, or with nothing.
    if words[1:] and UNSPACED_RUN.match(words[-1]) and cues.equals("not_company", words[-1]):
        words.pop()
    name = " ".join(words)
    end = re.search(rf"(?<=[{UNSPACED}]{{3}}){cues.regex('website')}$", name)
    name = name[: end.start()] if end and cues.equals("not_company", end[0]) else name
    return name.strip(" ,.:|~*=-–—®™★☆：，、。")


def _is_unfinished(name: str) -> bool:
    """Tell a scrap, such as "Offices of" or the "Us" of "About Us", from a name."""
    *rest, last = name.split()
    return is_stop_word(last.lower()) and (last.islower() or not (rest or last.isupper()))


def _addressees(reading: Reading, cues: Lexicon) -> Iterator[str]:
    """Yield the first line of each paragraph that goes on with a postal address."""
    for _, group in groupby(reading.content[:_IMPRINT_LINES], lambda line: line.box):
        first, *rest = (line.text for line in group)
        is_name = word_count(first) <= 2 * _NAME_WORDS and not _NOT_A_NAME.search(first)
        if is_name and find_postal_addresses("\n".join(rest), cues):
            yield first


def _in_markup(reading: Reading) -> Iterator[tuple[str, str, str]]:
    """Yield each kind of witness in a page's head, the name that it gives, and words to quote."""
    for node in organizations(reading):
        for name in strings(node.get("name")):
            yield "schema", next(iter(title_parts(name)), ""), name
    for node in reading.typed("WebSite"):
        for name in strings(node.get("name")):
            yield "site name", next(iter(title_parts(name)), ""), name
    for part in title_parts(reading.site_name)[:1]:
        yield "site name", part, reading.site_name
    for part in title_parts(_WEAK_SEPARATOR.sub("|", reading.title)):
        yield "title", part, reading.title
        if word_count(part) > _NAME_WORDS and (start := _BEFORE_REMARK.match(part)):
            yield "title", start[1], reading.title


def _in_text(reading: Reading, cues: Lexicon) -> Iterator[tuple[str, str, str]]:
    """Yield each kind of witness that a visitor sees, as `_in_markup` does."""
    if "imprint" in reading.topics:
        yield from (("imprint", x, x) for x in islice(_addressees(reading, cues), 1))
    word, _, named = "".join(title_parts(reading.title)[:1]).partition(" ")
    is_addressed = "contact" in company_topics(word, cues) and named.istitle()
    if is_addressed and not company_topics(f"{word} {named}", cues):
        # The title "Contact Acme" gives an addressee, as a legal notice does.
        yield "imprint", named, reading.title
    for link in reading.links[:1]:
        is_logo = link.box.zone == "menu" and _HOME_LINK.fullmatch(link.href)
        if is_logo and not company_topics(link.text, cues):
            yield "logo", link.text, link.text
    if "home" in reading.topics:
        yield from _shown_names(reading, cues)
    for line in reading.lines[-80:]:
        if line.words < 25 and COPYRIGHT.search(line.text):
            text = line.text
            for phone in find_phones(text):
                text = text.replace(phone[0], "|")
            for link in (x for x in line.links if company_topics(x.text, cues)):
                text = text.replace(link.text, "|")
            rest = (x.strip().removeprefix("by ") for x in _AROUND_HOLDER.split(text))
            yield "copyright", next((part for part in rest if fold(part)[1:]), ""), line.text


def _shown_names(home: Reading, cues: Lexicon) -> Iterator[tuple[str, str, str]]:
    """Yield the name in "Logo of Acme", a main heading, and the start of a long title."""
    for image in (x for x in home.images[:2] if cues.contains("logo", x.alt)):
        words = re.sub(rf"(?i)\b{cues.regex('logo')}\b", "", image.alt).strip(" -–—:|").split()
        name = " ".join(dropwhile(is_small_word, words))
        if name[:1].isupper() and 1 < word_count(name) <= _NAME_WORDS:
            yield "logo", name, image.alt
    # A short main heading is a name, and no slogan, if the sentences below it use it too.
    prose = fold(" ".join(x.text for x in home.lines[:300] if x.is_prose))
    for line in [x for x in home.lines[:_TOP_LINES] if x.level == 1][:1]:
        is_proper = line.words <= _NAME_WORDS and (line.text.istitle() or line.text.isupper())
        if is_proper and has_phrase(prose, fold(line.text)):
            yield "logo", line.text, line.text
    for part in title_parts(home.title)[:1]:
        for line in home.lines[:_TOP_LINES] if word_count(part) > _NAME_WORDS else ():
            if part.startswith(f"{line.text} ") and line.words <= _NAME_WORDS:
                yield "logo", line.text, line.text


def _is_name(name: str, witness: str, cues: Lexicon) -> bool:
    if not bare_name(name, cues) or _URL.match(name) or _is_unfinished(name):
        return False
    is_stock = cues.equals("not_company", bare_name(name, cues))
    is_stock |= cues.equals("not_company", name) or cues.contains("placeholder", name)
    return not (is_stock or (witness == "title" and company_topics(name, cues)))


def _is_town(name: str, cues: Lexicon) -> bool:
    """Tell a town by its ending, in a script without spaces."""
    ends = (x.end() == len(name) for x in cues.pattern("unspaced_place").finditer(name))
    return word_count(name) <= _TOWN_WORDS and any(ends)


def _outward(reading: Reading) -> list[Link]:
    """Return a page's links to other sites."""
    return [x for x in reading.links if _URL.match(x.href) and host_of(reading.url) not in x.href]


def _candidates(site: Site, pages: list[Reading], addresses: str) -> tuple[_Witnesses, _Forms]:
    """Return for each bare name how often each witness gives it, and its spellings."""
    cues = site.cues
    witnesses: _Witnesses = defaultdict(Counter)
    forms: _Forms = defaultdict(dict)
    lines = (line for page in pages[:1] for line in page.lines[:300])
    text = " ".join(x.text for x in lines if x.is_prose or COPYRIGHT.search(x.text))
    for reading in pages:
        claims = (*_in_markup(reading), *_in_text(reading, cues))
        for witness, given, quote in dict.fromkeys(claims):
            if _is_name(name := _cleaned(given, cues, text), witness, cues):
                key = bare_name(name, cues)
                witnesses[key][witness] += 1
                witnesses[key]["legal"] |= name != given.strip() and bool(_QUOTED.search(given))
                witnesses[key]["legal"] |= key != fold(name)
                witnesses[key]["home"] |= reading is site.home
                forms[key].setdefault(name, Evidence(reading.url, quote))
    if ending := _common_ending([page.title for page in pages]):
        witnesses[bare_name(ending, cues)]["title"] = len(pages)
        forms[bare_name(ending, cues)].setdefault(ending, Evidence(pages[0].url, ending))
    for key, seen in list(witnesses.items()):
        if set(+seen) <= {"title", "legal", "site name"} and seen["title"] < 2:
            del witnesses[key]  # the subject of one inner page, which a plugin may call the site
    # The text may spell out the company's domain, where titles and markup do not name it.
    labels = _DOMAIN_LABEL.findall(f"@{addresses.lower()}")[:_MOST_DOMAINS]
    # Where nothing else names it, the handle of a linked profile may.
    links = (x.href for page in pages[:1] for x in _outward(page) if not witnesses)
    labels += [x for href in links for x in _HANDLE.findall(href.lower())][:_MOST_DOMAINS]
    for label in dict.fromkeys(labels):
        is_named = any(is_tied(label, key) for key in witnesses)
        if not is_named and (fact := _spelled_out(label, site)) and fact.value.istitle():
            witnesses[bare_name(fact.value, cues)]["domain"] = 1
            forms[bare_name(fact.value, cues)][fact.value] = fact.evidence[0]
    return witnesses, forms


def find_name(site: Site) -> Fact:
    """Find the company's name. It has no evidence if it is only the host's name."""
    cues, host = site.cues, host_of(site.version.source)
    pages = site.pages[:_PAGES_READ]
    mail = (x.href for page in pages[:1] for x in page.links if x.href.startswith("mailto:"))
    lines = (line for page in site.about("home", "contact") for line in page.lines[:300])
    addresses = " ".join((host, *mail, *(x[0] for line in lines for x in find_emails(line.text))))
    witnesses, forms = _candidates(site, pages, addresses)
    # A theme repeats its tagline as the description, which is then no second witness.
    prose = ["" if fold(x.description) in witnesses else fold(x.description) for x in pages[:1]]
    prose += [fold(line.text) for page in site.about("home", "about") for line in page.lines[:300]]

    for key in _credits(witnesses, pages, addresses, cues):
        del witnesses[key]

    lines = (line for page in site.about("home", "about") for line in page.lines[:300])
    common = {word for line in lines if line.is_prose for word in line.text.split()}

    # A logo's description or the first heading may say anything, so it only bears a name out.
    shown = [x.alt for page in pages[:1] for x in page.images[:2]]
    shown += [x.text for page in pages[:1] for x in page.lines if x.level == 1][:1]
    shown = [bare_name(cues.without("logo", _AROUND_NAME.sub("", x)), cues) for x in shown]

    holders = (x for key, seen in witnesses.items() if seen["copyright"] for x in forms[key])
    before_comma = {bare_name(x.partition(",")[0], cues) for x in holders if "," in x}
    before_comma -= {key for key, seen in witnesses.items() if seen["copyright"]}

    def score(key: str) -> float:
        seen = witnesses[key]
        return (
            3 * bool(seen["schema"])
            + 2.5 * bool(seen["copyright"])
            + 2 * bool(seen["site name"])
            + 3 * min(1, seen["title"] / len(pages))
            + 2 * seen["legal"]
            + 1 * seen["home"]
            + 1 * bool(seen["logo"] or key in shown)
            + 1 * bool(seen["imprint"] or seen["domain"])
            # "Alder Inn, Bath" in a copyright line bears out "Alder Inn", and not "Bath".
            + 1.5 * (key in before_comma)
            - 3 * all(map(_DOMAIN.fullmatch, forms[key]))
            - 1 * all(_SLUG.fullmatch(x) and "." not in x for x in forms[key])
            + 2 * share_in(key, addresses)
            + 0.5 * min(4, sum(has_phrase(text, key) for text in prose))
            + 2
            * any(text.split()[:2] == key.split()[:2] or text.startswith(key) for text in prose[:1])
            - max(0, word_count(key) - _NAME_WORDS) * (not (seen["copyright"] and seen["title"]))
            # "Dentist of Bath" and "Hostel" end every title, and say what the company is.
            - 3 * (not seen["copyright"] and (cues.starts("role", key) or key in common))
            - 3 * (not seen["copyright"] and _is_town(next(iter(forms[key])), cues))
            # "Salon website" is a draft's title, left on the inner pages.
            - 5 * (not seen["home"] and cues.contains("website", key))
        )

    def is_description(key: str) -> bool:
        """Only titles have it, and it reads as a sentence or is a word found nowhere else."""
        seen = witnesses[key]
        if set(+seen) - {"title", "home"} or key in shown:
            return False
        words = next(iter(forms[key])).split()
        is_sentence = words[_NAME_WORDS:] and sum(x.islower() for x in words) > len(words) / 2
        is_lone = seen["title"] == 1 and len(pages) > 2 and not words[1:]
        return bool(is_sentence) or (is_lone and not is_tied(" ".join([addresses, *prose]), key))

    if not (best := max(filterfalse(is_description, witnesses), key=score, default=None)):
        return Fact(Kind.NAME, host or "Company")
    name = min(forms[best], key=lambda form: (form.islower(), len(form)))
    return _spelled_out(name, site) or Fact(Kind.NAME, name, evidence=(forms[best][name],))


def _credits(
    witnesses: _Witnesses, pages: list[Reading], addresses: str, cues: Lexicon
) -> list[str]:
    """List the names that only a copyright line has, if an address bears out the home's title.

    Such a name is likely the web agency's. So is one that links to another site.
    """
    links = [x for page in pages[:1] for x in _outward(page)]
    titles = [
        key for key, seen in witnesses.items() if (seen["title"] and seen["home"]) or seen["domain"]
    ]
    lone = [key for key, seen in witnesses.items() if set(+seen) <= {"copyright", "home"}]
    if not is_tied(" ".join((addresses, *(x.href for x in links))), *titles):
        lone = [
            key for key in lone if titles and any(bare_name(x.text, cues) == key for x in links)
        ]
    if not lone:
        return []
    lines = (x for page in pages if "imprint" not in page.topics for x in page.lines[:300])
    texts = [x.text for x in lines if not COPYRIGHT.search(x.text)]
    own = " ".join([addresses, *(f"{page.title} {page.description}" for page in pages), *texts])
    return [key for key in lone if not is_tied(own, key)]


def _common_ending(titles: list[str]) -> str:
    """What the home page's title and most others end in, in a script that has no separators."""
    first, sizes = "".join(titles[:1]), range(_SHORTEST_ENDING, _LONGEST_ENDING)
    endings = (first[-size:] for size in reversed(sizes))
    least = max(2, len(titles) / 2)
    ending = next((x for x in endings if sum(y.endswith(x) for y in titles) > least), "")
    name = _PUNCTUATION.split(ending)[-1]
    return name if len(name) >= _SHORTEST_ENDING and UNSPACED_RUN.search(name) else ""


def _spelled_out(name: str, site: Site) -> Fact | None:
    """The name as the text writes it, where the markup has its initials or a slug of it."""
    slug = _SLUG.fullmatch(name)
    spaced = re.compile(rf"(?i)\b{' ?'.join(slug[1])}\b") if slug else None
    # A page may be careless with the capitals, so a slug is sought on more of them.
    others = site.pages[:_PAGES_READ] if slug else []
    spellings = []
    for reading in dict.fromkeys([*site.about("home", "about", "contact"), *others]):
        for line in reading.lines:
            initials = "".join(word[0] for word in line.text.split() if word[0].isupper())
            if initials == name and line.words > 1 and line.box.zone != "main":
                return Fact(Kind.NAME, line.text, evidence=reading.cite(line))
            found = spaced.search(line.text) if spaced else None
            if found and " " in found[0] and not site.cues.contains("third_party", line.text):
                spellings.append(Fact(Kind.NAME, found[0], evidence=reading.cite(found[0])))
    return min(spellings, key=lambda fact: not fact.value.istitle(), default=None)
