"""What is kept of links, images and icons."""

import re
from urllib.parse import quote, unquote, urljoin

from kbcrawler.html.hints import Attributes
from kbcrawler.html.markdown import escape_inline, write
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import CURRENCY_SIGNS, tidy

_DOWNLOAD = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|epub|ics|vcf|zip|gz|tgz|bz2|xz|7z|rar"
    r"|exe|msi|dmg|pkg|deb|rpm|apk|iso|whl|jar)(?:[?#]|$)",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif)\b|_|^\S*\d{3}|^\S+-\S+-\S+$", re.I)
_FIGURE_SIGN = re.compile(f"[%{CURRENCY_SIGNS}]")
_YES = re.compile(r"\b(?:check|checkmark|tick|yes|done|included)\b")
_NO = re.compile(
    r"\b(?:times|cross|xmark|close|minus|remove|cancel|excluded|not.included)\b"
    r"|(?:icon|lucide|bi|feather)-(?:x|no)\b|\b(?:x|no)(?:-mark|-circle|-icon|\.\w{3})\b"
)


def written_link(text: str, attributes: Attributes, base: str) -> str:
    """The link's text, with its target where a reader could not do without it."""
    href = (attributes.get("href") or "").strip()
    if not text and ":" not in href:
        return ""
    scheme, _, rest = href.partition(":")
    if scheme.lower() in ("mailto", "tel"):
        return _with_contact(text, tidy(unquote(rest.partition("?")[0])).strip("/"), scheme)
    needed = "download" in attributes or _DOWNLOAD.search(href) or _only_points(text)
    if not needed or len(href) > 500 or "\n" in text or href.startswith("#") or href in text:
        return text
    try:
        target = urljoin(base, href)
    except ValueError:
        return text
    if ":" in target.partition("/")[0] and not target.startswith(("http:", "https:", "ftp:")):
        return text
    label = text.replace("[", r"\[").replace("]", r"\]") if "`" not in text else text
    if "/" not in target and "." not in target:
        return text
    return write("a", label, {"href": quote(target, safe="%/:?#&=@+,;~!$")})


def _with_contact(text: str, target: str, scheme: str) -> str:
    if scheme.lower() == "tel":
        shown = sum(map(str.isdigit, text)) >= 5 or sum(map(str.isdigit, target)) < 7
    else:
        shown = "@" in text or "@" not in target
    if shown:
        return text
    target = escape_inline(target)
    return f"{text.rstrip()} ({target}) " if text.strip() else f" {target} "


def informative_alt(alt: str) -> bool:
    """A description or a credential informs; a file's name, a caption word or a logo does not."""
    if _FILE_NAME.search(alt[:300]) or _is_decoration(alt):
        return False
    if alt.count(" ") >= 4:
        return True
    return " " in alt and bool(
        _FIGURE_SIGN.search(alt) or ANY_LANGUAGE.contains("telling_image", alt)
    )


def icon_meaning(attributes: Attributes, symbol: str = "") -> str:
    """What an icon says by its label or, failing that, by its name."""
    label = tidy(attributes.get("aria-label") or attributes.get("alt") or "")
    label = label or tidy(attributes.get("title") or "")
    if label and not _FILE_NAME.search(label[:300]) and not _is_decoration(label):
        return label
    source = (attributes.get("src") or "").rpartition("/")[2][:100]
    names = f"{label} {attributes.get('class')} {attributes.get('data-icon')} {source} {symbol}"
    names = names.lower().replace("_", " ")
    return "No" if _NO.search(names) else "Yes" if _YES.search(names) else ""


def _only_points(text: str) -> bool:
    return text.strip().lower() in ANY_LANGUAGE.word_set("pointing_link")


def _is_decoration(alt: str) -> bool:
    return ANY_LANGUAGE.contains("decoration", alt)
