"""The company's profiles on social networks: not share buttons, and not its site builder's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product, takewhile
from urllib.parse import unquote, urlsplit

from rapidfuzz.distance import Levenshtein

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.places import Place
from kbcrawler.company.finders.samples import is_made_up
from kbcrawler.company.finders.structured_data import organizations
from kbcrawler.company.finders.ties import has_name, is_tied
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import host_of
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.text.contacts import find_emails, is_whole_phone, phone_key
from kbcrawler.text.normalize import digits, fold, strip_accents

_MOST_PROFILES = 20
# In words: a line such as "Follow us on Instagram @name".
_BUTTON_WORDS = 5
# In lines: a designer's strip, with a name and a contact or two.
_STRIP_LINES = 3
_HANDLE = r"[^/]+"
# Each network's name, and the start of a path that is a profile there.
_NETWORKS = {
    "facebook.com": (
        "Facebook",
        # The app's "copy link" gives share/ID for a page, and share/p/ID for a post.
        rf"(?:people|pages)/{_HANDLE}/\d+|(?:groups|pg?)/{_HANDLE}|share/\w{{8,}}|{_HANDLE}",
    ),
    "instagram.com": ("Instagram", _HANDLE),
    "twitter.com": ("X (Twitter)", _HANDLE),
    "x.com": ("X (Twitter)", _HANDLE),
    "linkedin.com": (
        "LinkedIn",
        rf"(?:company|company-beta|companies|school|showcase|in|pub)/{_HANDLE}",
    ),
    "youtube.com": ("YouTube", rf"(?:channel|c|user)/{_HANDLE}|{_HANDLE}"),
    "tiktok.com": ("TikTok", f"@{_HANDLE}"),
    "pinterest.com": ("Pinterest", _HANDLE),
    "threads.net": ("Threads", f"@{_HANDLE}"),
    "bsky.app": ("Bluesky", f"profile/{_HANDLE}"),
    "xing.com": ("Xing", rf"(?:pages|companies|profile)/{_HANDLE}"),
    "github.com": ("GitHub", _HANDLE),
    "vimeo.com": ("Vimeo", r"[^/\d][^/]*"),
    "yelp.com": ("Yelp", f"biz/{_HANDLE}"),
    "discord.gg": ("Discord", _HANDLE),
    "behance.net": ("Behance", _HANDLE),
    "dribbble.com": ("Dribbble", _HANDLE),
    "threads.com": ("Threads", f"@{_HANDLE}"),
    "fb.com": ("Facebook", _HANDLE),
    "line.me": ("LINE", rf"(?:R/)?ti/p/{_HANDLE}|(?!R/|S/){_HANDLE}/?$"),
    "lin.ee": ("LINE", _HANDLE),
    "note.com": ("note", f"{_HANDLE}/?$"),
    "weibo.com": ("Weibo", rf"(?:u|p)/\d+|{_HANDLE}"),
    "xiaohongshu.com": ("Xiaohongshu", f"user/profile/{_HANDLE}"),
    "douyin.com": ("Douyin", f"user/{_HANDLE}"),
    "bilibili.com": ("Bilibili", r"\d+"),
    "telegram.me": ("Telegram", _HANDLE),
    "vk.com": ("VK", _HANDLE),
    "vk.ru": ("VK", _HANDLE),
    "ok.ru": ("OK", rf"(?:group|profile)/{_HANDLE}|{_HANDLE}"),
    "dzen.ru": ("Dzen", rf"id/{_HANDLE}|{_HANDLE}"),
    "rutube.ru": ("Rutube", f"channel/{_HANDLE}"),
    "t.me": ("Telegram", _HANDLE),
    "wa.me": ("WhatsApp", r"(?:message|qr|c)/\w+|(?:%2[0Bb]|[\d+ ()-])+(?=/|$)"),
    "whatsapp.com": ("WhatsApp", "send"),
}
_NOT_A_PROFILE = re.compile(
    r"(?i)(?:share\w*(?:\.php)?|intent|dialog|plugins|watch|embed|playlist|shorts|hashtag|search"
    r"|home|login|pin|p|reel|explore|policy\w*|privacy|legal|about|help|tr|i|lineit|subscription_center"
    r"|invites|accounts|stories|video\S*|wall\S*|https?:)$"
)
_BUILDERS = re.compile(
    r"(?i)(?:^|/|@)(?:wix\w*|squarespace|shopify|webflow\w*|framer|wordpress\w*|tilda\w*|joomla"
    r"|elementor\w*|elegantthemes|envato|themeforest|godaddy|weebly|jimdo|bitrix\w*|1c.?bitrix"
    r"|your-?\w*|username|example|facebook|twitter|instagram)(?:[-_.]com)?$"
)
_ABOUT_OTHERS = {"policy", "imprint", "clients", "cases", "team"}
_ACCOUNT = re.compile(r"\b(?:phone|id)=[^&]+")
_PERSONAL = re.compile(r"linkedin\.com/(?:in|pub)/")
_REPOSITORY = re.compile(r"github\.com/[^/]+/[^/]")
# A slip that browsers forgive on a site that is served over plain HTTP.
_ONE_SLASH = re.compile(r":/(?=\w)")
# A handle or a network that suggests the maker of a site's theme.
_DESIGNERS = re.compile(r"(?i)theme|template|design|dribbble|behance")
# A handle may shorten a word to about this many letters. Fewer would match by chance.
_TYING_LETTERS = 5


def _profile(href: str) -> tuple[str, str, str] | None:
    """Return the network's name, the profile's handle, and its link without tracking."""
    href = _ONE_SLASH.sub("://", href)
    domain = ".".join(host_of(href).split(".")[-2:])
    # Pinterest has a domain in each country.
    domain = "pinterest.com" if re.search(r"(?:^|\.)pinterest\.", host_of(href)) else domain
    if domain not in _NETWORKS:
        return None
    network, shape = _NETWORKS[domain]
    parts = urlsplit(href)
    found = re.match(shape, parts.path.lstrip("/"))
    if (
        not (found and fold(found[0]))
        or _NOT_A_PROFILE.match(found[0])
        or _BUILDERS.search(found[0])
    ):
        return None
    if re.search(r"/(?:status|posts|videos|photos|blob|edit|tree|issues)/.", parts.path):
        return None
    needs_query = found[0] in ("send", "profile.php")
    link = re.split(r"[?#]|profilecard|admin/", href)[0]
    if needs_query:
        if not (account := _ACCOUNT.search(parts.query)):
            return None
        link += f"?{parts.query[: account.end()]}"
    return network, link if needs_query else found[0], link.strip()


def _credited(reading: Reading, site: Site) -> Iterator[str]:
    """Yield the links in a credit line, and those of a small element that a credit opens."""
    cues = site.cues
    for line in reading.lines:
        if line.links and cues.contains("third_party", line.text):
            yield from (link.href for link in line.links if link.text)
        for box in takewhile(lambda x: x.end - x.start <= _STRIP_LINES, line.box.lineage()):
            text = " ".join(x.text for x in reading.lines[box.start : box.end])
            opening = " ".join(text.split()[:_BUTTON_WORDS])
            if cues.contains("third_party", opening) and not COPYRIGHT.search(text):
                yield from (link.href for link in reading.links if box in link.box.lineage())


def _candidates(site: Site, places: list[Place]) -> Iterator[tuple[Place, str, bool]]:
    """Yield each link, and whether it stands where the company speaks for itself."""
    everywhere = [{link.href for link in page.links} for page in site.pages[:8]]
    designers = {href for place in places for href in _credited(place.reading, site)}
    designers = {href for href in designers if not is_tied(href, places[0].company)}
    for place in places:
        wanted = {line.index for line in place.lines}
        # A feed of posts links to everyone whom they mention.
        posts = (x for x in place.reading.lines if x.words > _BUTTON_WORDS and not x.is_link)
        mentions = {x for line in posts for x in line.links if x.text.startswith("@")}
        mentions = {x for x in mentions if not is_tied(x.href, place.company)}
        for link in place.reading.links:
            is_framed = link.box.zone in ("menu", "footer")
            repeats = len(everywhere) > 1 and all(link.href in links for links in everywhere)
            beside = link.index in wanted or link.index == len(place.reading.lines)
            if (
                (is_framed or not site.is_manual)
                and link.href not in designers
                and link not in mentions
            ):
                yield place, link.href, is_framed or repeats or beside
    for place in places:
        for node in organizations(place.reading):
            yield from ((place, href, True) for href in strings(node.get("sameAs")))


def _elsewhere(site: Site, places: list[Place]) -> Iterator[tuple[Place, str, bool]]:
    """Yield the links on other pages that have the company's whole name."""
    for place, reading in product(places[:1], site.pages):
        name = fold(place.company).replace(" ", "")
        named = (x.href for x in reading.links if x.href.lower().rstrip("/").endswith(f"/{name}"))
        yield from ((replace(place, reading=reading), href, False) for href in named)


def _only_ones(site: Site, places: list[Place]) -> Iterator[tuple[Place, str, bool]]:
    """Yield a network's only profile, if it is in a footer or its link names the network."""
    by_network = defaultdict(list)
    pages = (x for x in site.pages if not x.topics & _ABOUT_OTHERS)
    for place, reading in product(places[:1], pages):
        for link in reading.links:
            if profile := _profile(link.href):
                by_network[profile[0]].append((profile[1], replace(place, reading=reading), link))
    for network, entries in by_network.items():
        is_only = len({handle.lower() for handle, _, _ in entries}) == 1
        for handle, place, link in entries if is_only else ():
            is_offered = link.box.zone == "footer" or fold(network) in fold(link.text).split()
            is_offered |= has_name(handle, place.company)
            if is_offered and link.href not in set(_credited(place.reading, site)):
                yield place, link.href, True
                break


def _team_profiles(place: Place) -> set[str]:
    """Several people's own profiles in a page's content are none of them the company's."""
    links = (link for link in place.reading.links if link.box.zone == "main")
    profiles = {link.href for link in links if _PERSONAL.search(link.href)}
    return profiles if len(profiles) > 1 else set()


def _is_in_content(href: str, place: Place) -> bool:
    """Tell whether a link is only in a page's own text, on a page that is not for contacts."""
    links = [link for link in place.reading.links if link.href == href]
    is_text = all(link.text and link.box.zone == "main" for link in links)
    return bool(links) and is_text and "contact" not in place.reading.topics


def _may_chat(href: str, place: Place, phones: list[Fact]) -> bool:
    """Tell whether a chat link's number, which no visitor proofreads, can be trusted.

    If the site does not show that number, the link must say what it is for, and show no other.
    """
    number = digits(unquote(href).partition("text=")[0])
    if not phones or any(phone_key(x.value) in number for x in phones):
        return bool(phones) or not is_made_up(number)
    texts = [x.text for x in place.reading.links if x.href == href]
    is_named = any("whatsapp" in x.lower() for x in texts) and not any(map(is_whole_phone, texts))
    is_slip = any(Levenshtein.distance(phone_key(x.value), phone_key(number)) < 3 for x in phones)
    return is_named and not (is_slip or is_made_up(number))


def _without_strangers(
    profiles: dict[Fact, str], site: Site, company: str, places: list[Place]
) -> Iterator[Fact]:
    """Doubt a handle that is on several networks and has nothing to do with the site.

    A theme's icons lead to its maker until someone changes them. A designer's are left out.
    """
    shown = " ".join(line.text for place in places for line in place.lines)
    texts = [company, host_of(site.version.source), *(x[0] for x in find_emails(shown))]
    texts += [f"{x.title} {x.description}" for x in site.about("home")]
    stems = {word[:_TYING_LETTERS] for word in fold(" ".join(texts)).split() if word[3:]}
    # A handle cannot be compared with a name in another script.
    is_latin = strip_accents(fold(company)).isascii()
    for fact, name in profiles.items():
        twins = {x: y for x, y in profiles.items() if y.startswith(name) or name.startswith(y)}
        is_own = len(twins) == 1 or name.isdigit() or not is_latin
        if is_own or is_tied(" ".join(twins.values()), company, *stems) or is_tied(shown, name):
            yield fact
        elif any(_DESIGNERS.search(x.value) for x in twins):
            site.sources.leave_out(fact, "another party's contact")
        else:
            yield fact.doubted("nothing on the site ties this name to the company")


def find_socials(site: Site, company: str, places: list[Place], phones: list[Fact]) -> list[Fact]:
    """Find the profiles that bear the company's name, or stand among its contacts."""
    found: dict[tuple[str, str], Fact] = {}
    mentioned: set[Fact] = set()
    personal = {href for place in places for href in _team_profiles(place)}
    links = (*_candidates(site, places), *_elsewhere(site, places), *_only_ones(site, places))
    # Facebook's old addresses, with /pg/, give way to the same page's present one.
    for place, href, is_placed in sorted(links, key=lambda link: "/pg/" in link[1]):
        if href in personal or not (profile := _profile(href)):
            continue
        network, handle, link = profile
        is_named = is_tied(handle.rpartition("/")[2], company)
        is_first = all(network != other for other, _ in found)
        is_placed &= network != "WhatsApp" or _may_chat(href, place, phones)
        # A link to a repository is more often the credit of the site's theme.
        is_placed &= not _REPOSITORY.search(link)
        if site.is_manual and not is_named:
            continue
        if is_named or (is_placed and (is_first or not _PERSONAL.search(link))):
            link = f"https:{link}" if link.startswith("//") else link
            fact = Fact(Kind.SOCIAL, link, network, evidence=place.reading.cite(href))
            found.setdefault((network, handle.lower().removeprefix("pg/").lstrip("@")), fact)
            mentioned |= {fact} if not is_named and _is_in_content(href, place) else set()
    # Beside the company's own, a profile that the content links to is an event's or a person's.
    own = {x.subject for (_, handle), x in found.items() if is_tied(handle, company)}
    found = {key: x for key, x in found.items() if x not in mentioned or x.subject not in own}
    first = islice(found.items(), _MOST_PROFILES)
    names = {x: fold(handle.rpartition("/")[2]).replace(" ", "") for (_, handle), x in first}
    return list(_without_strangers(names, site, company, places))
