"""What kind of page it is, from its address, title, declared types and text."""

import re
from urllib.parse import unquote

from kbcrawler.content.model import Block

_NAMES = {
    "legal": "privacy terms legal imprint impressum datenschutz datenschutzerklärung agb cookie "
    "cookies disclaimer policy policies license gdpr tos политика оферта соглашение politika",
    "pricing": "pricing prices price plans fees tuition rates preise tarife цены тарифы стоимость "
    "прайс ceny tseny tarify",
    "faq": "faq faqs frequently вопросы voprosy fragen",
    "contact": "contact contacts kontakt контакты kontakty locations",
    "team": "team staff people leadership attorneys mitarbeiter команда сотрудники komanda",
    "careers": "careers career jobs vacancies karriere вакансии vakansii",
    "about": "about über ueber uber unternehmen компании kompanii mission history who",
    "services": "services service solutions leistungen dienstleistungen услуги uslugi",
}
_KIND_OF = {word: kind for kind, words in _NAMES.items() for word in words.split()}
_POSTS = {"blog", "blogs", "news", "post", "posts", "articles", "insights", "press", "novosti"}
_DOCS = {"docs", "doc", "documentation", "manual", "reference", "guide", "guides", "api", "help"}
_DOCS |= {"hc", "kb", "tutorial", "howto", "ref", "wiki", "handbook"}
_ARCHIVES = {"tag", "tags", "category", "categories", "author", "archive", "archives", "search"}
_INDEXES = {"genindex", "modindex", "bookindex", "sitemap", "site-map", "py-modindex"}
_POST_TYPES = {"BlogPosting", "NewsArticle"}
_BY_TYPE = {"ContactPage": "contact", "AboutPage": "about", "Product": "product"}
_WORD = re.compile(r"[^\W\d_]+")
_HOME = re.compile(r"(?:[a-z]{2}(?:-[a-z]{2})?|home|index|default)?")
_NOT_FOUND = re.compile(
    r"(?:(?:oops|sorry|error|fehler|ошибка|упс|404|the|this|that|die|diese|эта|такая|we re) )*"
    r"(?:(?:page|file|seite|страница) )?"
    r"(?:404|not found|(?:could not|couldn t|cannot|can t|was not|wasn t) (?:be )?found"
    r"|does(?: not|n t) exist|nothing found|(?:wurde )?nicht gefunden|existiert nicht"
    r"|не найдена|не существует|ничего не найдено)(?: (?:404|error|page|not found))*"
)
_SAYS_NOT_FOUND = re.compile(
    r"page (?:you(?: a|')?\w* (?:\w+ ){0,3})?(?:was |is |could |can|does|has)?.{0,6}"
    r"(?:not|n.t) (?:be )?(?:found|exist)|(?:not|n.t) find (?:the|that|this) page"
    r"|страниц\w+ не (?:найден|существует)|seite .{0,30}(?:nicht gefunden|existiert nicht)"
)


def page_kind(url: str, title: str, types: set[str], blocks: list[Block]) -> str:
    own = [block for block in blocks if block.zone == "main"]
    if _is_not_found(title, own):
        return "not-found"
    address = url.partition("://")[2] or f"/{url}"
    path, _, query = unquote(address.partition("/")[2]).lower().partition("?")
    segments = [part for part in re.sub(r"\.\w{3,4}$", "", path).split("/") if part]
    if segments and segments[-1] == "index":
        segments.pop()
    if len(segments) < 2 and _HOME.fullmatch("".join(segments)) and not query and "#" not in url:
        return "home"
    code = sum(block.kind == "code" for block in own)
    return _by_place(segments, types, code) or _by_name(segments, title, types, own, code)


def _by_place(segments: list[str], types: set[str], code: int) -> str | None:
    last, folders = "".join(segments[-1:]), set(segments[:-1])
    paged = last.isdigit() and "page" in folders
    if last in _INDEXES or paged or (not code and not _ARCHIVES.isdisjoint(segments)):
        return "listing"
    if last in _POSTS:
        return "listing"
    if folders & _POSTS or types & _POST_TYPES:
        return "post"
    return None


def _by_name(segments: list[str], title: str, types: set[str], own: list[Block], code: int) -> str:
    in_docs = code > 0 or not _DOCS.isdisjoint(segments)
    for name in ("".join(segments[-1:]), title.lower(), *segments[-2::-1]):
        words = _WORD.findall(name)
        kinds = [_KIND_OF[word] for word in words if word in _KIND_OF]
        if kinds and len(words) <= 4 and (not in_docs or len(words) == 1 or kinds[0] == "faq"):
            return kinds[0]
    if declared := sorted(types & _BY_TYPE.keys()):
        return _BY_TYPE[declared[0]]
    if in_docs:
        return "docs"
    titles = [b.markdown for b in own if b.kind == "heading" or b.markdown.startswith("**")]
    questions = sum(text.rstrip("*").endswith("?") for text in titles)
    if questions >= 4 and questions > len(titles) * 0.7:
        return "faq"
    return "post" if "Article" in types and "article" in types else "page"


def _is_not_found(title: str, own: list[Block]) -> bool:
    size = sum(len(block.markdown) - block.linked for block in own)
    if size > 500 or any(block.kind in ("code", "table") for block in own):
        return False
    texts = [block.markdown.lower() for block in own]
    names = [title.lower(), *texts[:2]]
    if any(_NOT_FOUND.fullmatch(" ".join(re.findall(r"\w+", name[:100]))) for name in names):
        return size < 300 or any(map(_SAYS_NOT_FOUND.search, texts[1:]))
    return size < 160 and any(map(_SAYS_NOT_FOUND.search, texts))
