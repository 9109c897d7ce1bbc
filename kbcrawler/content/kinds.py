"""What kind of page it is, from its address, title, declared types and text."""

import re
from urllib.parse import unquote

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import is_menu, is_title

_NAMES = {
    "legal": "privacy terms legal imprint impressum datenschutz datenschutzerklärung agb cookie "
    "cookies disclaimer policy policies license gdpr tos политика оферта соглашение politika",
    "pricing": "pricing prices price plans fees tuition rates preise tarife цены тарифы стоимость "
    "прайс ceny tseny tarify",
    "faq": "faq faqs frequently вопросы voprosy fragen",
    "contact": "contact contacts kontakt контакты kontakty locations",
    "team": "team staff people leadership attorneys mitarbeiter команда сотрудники komanda",
    "careers": "careers career jobs vacancies karriere вакансии vakansii",
    "about": "about über ueber unternehmen компании kompanii mission history who",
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
_HOME = re.compile(r"(?:[a-z]{2}(?:-[a-z]{2})?(?:/|$))?(?:(?:home|index|default)(?:\.\w{3,4}|/)?)?")
_SEARCH = re.compile(r"(?:s|q|query|search|tag)=")
_DATED_ARCHIVE = re.compile(
    r"(?:^|/)(?:19|20)\d\d(?:/(?:\d\d|(?:jan|febr)uary|march|"
    r"april|may|june|july|august|\w+ber))?$"
)
_LISTING_TITLE = re.compile(
    r"(?:index|tags|site ?map|search|поиск|suche|указатель|карта сайта)$|search results"
    r"|posts tagged|(?:tag|category): |результаты поиска|suchergebnisse"
)
_NOT_FOUND = re.compile(
    r"(?:(?:oops|sorry|error|fehler|ошибка|упс|404|the|this|that|die|diese|эта|такая|we re) )*"
    r"(?:(?:page|file|seite|страница) )?"
    r"(?:404|not found|(?:could not|couldn t|cannot|can t|was not|wasn t) (?:be )?found"
    r"|does(?: not|n t) exist|nothing found|(?:wurde )?nicht gefunden|existiert nicht"
    r"|не найдена|не существует|ничего не найдено)(?: (?:404|error|page|not found))*"
)
_SAYS_NOT_FOUND = re.compile(
    r"\b(?:page|url)\b[^.!?]{0,50}(?:not|n.t|no longer) (?:be )?(?:found|exist)"
    r"|(?:not|n.t) (?:seem to )?find (?:the|that|this|what)\b"
    r"|страниц[^.!?]{0,40} не (?:найден|существует)|такой страницы нет"
    r"|seite[^.!?]{0,40}(?:nicht gefunden|existiert (?:leider )?nicht|gibt es (?:leider )?nicht)"
)
_APOLOGISES = re.compile(
    r"sorry|oops|looking for|back|home|moved|removed|search|"
    r"извините|сожалению|главн|leider|startseite"
)
_EXPLAINS = re.compile(
    r"\b(?:means|occurs|when|returns?|returned|status|api|означает|возникает|когда|bedeutet|wenn)\b"
)


def page_kind(url: str, title: str, types: set[str], blocks: list[Block]) -> str:
    own = [block for block in blocks if block.zone == "main"]
    if _is_not_found(title, own):
        return "not-found"
    address = url.partition("://")[2] or "/page"
    path, _, query = unquote(address.partition("/")[2]).lower().partition("?")
    if _HOME.fullmatch(path) and not query:
        return "home"
    segments = [part for part in re.sub(r"\.\w{3,4}$", "", path).split("/") if part]
    if segments and segments[-1] == "index":
        segments.pop()
    if _SEARCH.match(query) or _LISTING_TITLE.match(title.lower()):
        return "listing"
    in_docs = "TechArticle" in types or not _DOCS.isdisjoint(segments)
    return _by_place(segments, types, in_docs) or _by_name(segments, title, types, own, in_docs)


def is_archive(url: str) -> bool:
    """Whether the address is of a tag, an author, a date or a later page of a list."""
    path = url.partition("://")[2].lower().rstrip("/")
    segments = path.split("/")[1:]
    return not {"page", *_ARCHIVES}.isdisjoint(segments) or _DATED_ARCHIVE.search(path) is not None


def _by_place(segments: list[str], types: set[str], in_docs: bool) -> str | None:
    last, folders = "".join(segments[-1:]), set(segments[:-1])
    if last in _INDEXES or last.startswith("genindex") or (last.isdigit() and "page" in folders):
        return "listing"
    if types & _POST_TYPES and last not in _POSTS and _ARCHIVES.isdisjoint(segments):
        return "post"
    if not in_docs and (last in _POSTS or not _ARCHIVES.isdisjoint(segments[-3:])):
        return "listing"
    if _DATED_ARCHIVE.search("/".join(segments)) and (folders & _POSTS or len(segments) <= 2):
        return "listing"
    return "post" if folders & _POSTS else None


def _by_name(
    segments: list[str], title: str, types: set[str], own: list[Block], in_docs: bool
) -> str:
    in_docs = in_docs or any(block.kind == "code" for block in own)
    for name in ("".join(segments[-1:]), *segments[-2::-1], title.lower()):
        words = _WORD.findall(name)
        kinds = [_KIND_OF[word] for word in (*words[:1], *words[-1:]) if word in _KIND_OF]
        if kinds and len(words) <= 4 and (not in_docs or len(words) == 1 or kinds[0] == "faq"):
            return kinds[0]
    if in_docs:
        return "docs"
    if declared := sorted(types & _BY_TYPE.keys()):
        return _BY_TYPE[declared[0]]
    titles = [b.markdown for b in own if b.kind == "heading" or b.markdown.startswith("**")]
    questions = sum(text.rstrip("*").endswith("?") for text in titles)
    return "faq" if questions >= 4 and questions > len(titles) * 0.7 else "page"


def _is_not_found(title: str, own: list[Block]) -> bool:
    """A short page that says so and nothing else. One that explains the error is an article."""
    size = sum(len(block.markdown) - block.linked for block in own)
    if size > 600 or any(block.kind in ("code", "table") for block in own):
        return False
    texts = [block.markdown.lower() for block in own if not is_menu(block)]
    if any(map(_EXPLAINS.search, texts)):
        return False
    names = (" ".join(re.findall(r"\w+", name[:100])) for name in [title.lower(), *texts[:3]])
    says = any(map(_SAYS_NOT_FOUND.search, texts))
    if any(map(_NOT_FOUND.fullmatch, names)):
        return says or size < 120 or any(map(_APOLOGISES.search, texts))
    headings = [block.markdown.lower() for block in own if is_title(block)]
    on_a_topic = any(not _APOLOGISES.search(t) and not _SAYS_NOT_FOUND.search(t) for t in headings)
    return says and size < 200 and not on_a_topic
