"""What is kept of links, images and icons."""

import re
from urllib.parse import quote, unquote, urljoin

from kbcrawler.content.html.markdown import escape_inline, one_line, write

_DOWNLOAD = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|epub|ics|vcf|zip|gz|tgz|bz2|xz|7z|rar"
    r"|exe|msi|dmg|pkg|deb|rpm|apk|iso|whl|jar)(?:[?#]|$)",
    re.IGNORECASE,
)
_POINTING = {"here", "click here", "this link", "link", "this form", "hier", "здесь", "ссылке"}
_FILE_NAME = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif)\b|_|^\S*\d{3}|^\S+-\S+-\S+$", re.I)
_DECORATION = re.compile(
    r"\b(?:logo|icon|avatar|placeholder|background|banner|thumbnail|arrow|spacer|логотип)\b", re.I
)
_YES = re.compile(r"\b(?:check|checkmark|tick|yes|done|included)\b")
_NO = re.compile(r"\b(?:times|cross|xmark|close|no|x|minus|remove|cancel|excluded)\b")


def written_link(text: str, attributes: dict[str, str | None], base: str) -> str:
    """The link's text, with its target where a reader could not do without it."""
    href = (attributes.get("href") or "").strip()
    scheme, _, rest = href.partition(":")
    if scheme.lower() in ("mailto", "tel"):
        return _with_contact(text, one_line(unquote(rest.partition("?")[0])).strip("/"), scheme)
    needed = "download" in attributes or _DOWNLOAD.search(href) or text.strip().lower() in _POINTING
    if not needed or len(href) > 500 or "\n" in text or href.startswith("#") or href in text:
        return text
    try:
        target = urljoin(base, href)
    except ValueError:
        return text
    if ":" in target.partition("/")[0] and not target.startswith(("http:", "https:", "ftp:")):
        return text
    label = text.replace("[", r"\[").replace("]", r"\]") if "`" not in text else text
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
    """A description informs; a file's name, a lone word or "company logo" does not."""
    return " " in alt and not _FILE_NAME.search(alt) and not _DECORATION.search(alt)


def icon_meaning(attributes: dict[str, str | None], inner: str = "") -> str:
    """What an icon says where it is a table cell's whole value."""
    for name in ("aria-label", "alt", "title"):
        if label := one_line(attributes.get(name) or ""):
            return label
    source = (attributes.get("src") or "").rpartition("/")[2][:100]
    names = f"{attributes.get('class')} {attributes.get('data-icon')} {source} {inner}"
    names = names.lower().replace("_", " ")
    return "Yes" if _YES.search(names) else "No" if _NO.search(names) else ""
