"""Signs, on a page with text of its own, that a script is to add more.

Every page with a script comes here, so it is searched as bytes, and only so far.
"""

import re

WINDOW = 16_000
LARGEST_SCRIPT = 12_000
_MOST = 20

MOUNT = re.compile(
    r"root|app|(?:app|react|vue)-(?:root|app)|application|__next|__nuxt|___gatsby|q-app|svelte"
    r"|swagger-ui|redoc(?:-container)?|rapi-doc|router-(?:view|outlet)"
)
# What the ids of empty elements say when they are there for looks, ads, forms or pop-ups.
_TRIMMINGS = re.compile(
    r"bg|background|zone|pop|modal|overlay|backdrop|dialog|toast|tooltip|portal|banner|cookie|icon"
    r"|captcha|chat|form|spacer|anchor|progress|side|toc|above|below|action|map|video|player|slide"
    r"|carousel|search|share|social|comment|disqus|announcer|fb-|^gf_|dfp|gpt|top|bottom|footer"
    r"|message|error|status|result$|(?:^|[-_])ads?(?:$|[-_\d])|\d{3}"
)
_MOUNTED = re.compile(rf" id=[\"']?(?:{MOUNT.pattern})[\"' >]|<app-root".encode())
_EMPTY = re.compile(
    rb" id=[\"']?([\w-]{1,60}+)[^<>]{0,300}+>\s*+</(?:div|main|section|article|[uod]l|tbody)>"
)
_WAITING = re.compile(
    r">\s*(?:Loading|Wird geladen|Lädt|Загрузка)[^<>.]{0,30}(?:\.\.\.|…|&hellip;)\s*<".encode()
)
_WAITING_WORDS = [word.encode() for word in ("Loading", "geladen", "Lädt", "Загрузка")]
_MARKERS = (b" v-for=", b" ng-repeat=", b" ng-view", b"></app-root>", b' hx-trigger="load')
_LOADERS = (b"fetch(", b"XMLHttpRequest", b"$.get", b"attachShadow")
_LOADS = re.compile(rb"(?<!\w)(?:%s)" % b"|".join(map(re.escape, _LOADERS)))
_WRITES = re.compile(rb"innerHTML|textContent|innerText|insertAdjacent|\.append|\.html\(|replaceCh")
_SENDS = re.compile(rb"(?i)post|submit|click|createElement\(.script")


def may_hold_content(name: str) -> bool:
    return not _TRIMMINGS.search(name)


def is_app(body: bytes) -> bool:
    """Whether a framework takes the page over, whatever it already holds."""
    return b"<script" in body and bool(_MOUNTED.search(body))


def hole_in(body: bytes, start: int, end: int) -> str | None:
    """`start` and `end` are the content's."""
    content = body[start : min(end, start + WINDOW)]
    if any(word in content for word in _WAITING_WORDS) and _WAITING.search(content):
        return "loading"
    if marker := next((marker for marker in _MARKERS if marker in content), None):
        return marker.decode()
    names: list[str] = [name.decode() for name in _EMPTY.findall(content)]
    if mount := next((name for name in names if MOUNT.fullmatch(name)), None):
        return mount
    names = [name for name in names if may_hold_content(name.lower())][:_MOST]
    if not names and end - start > WINDOW:
        return None
    for code in _loading_scripts(body, start):
        if b"attachShadow" in code:
            return "shadow root"
        for name in names:
            # An element's id is also a global variable.
            if re.search(
                rb"[\"'#]%b[\"' ]|(?<![\w.])%b\.(?:inner|textC)" % ((name.encode(),) * 2), code
            ):
                return name
    return None


def filled_by_script(body: bytes, start: int) -> bool:
    """Whether a small script in the page loads something and writes it there, unasked."""
    return any(not _SENDS.search(code) for code in _loading_scripts(body, start))


def _loading_scripts(body: bytes, start: int) -> list[bytes]:
    scripts: list[bytes] = []
    at = body.find(b"<script", start)
    while at >= 0 and len(scripts) < _MOST:
        close = body.find(b"</script", at, at + LARGEST_SCRIPT)
        code = body[at:close] if close > 0 else b""
        may_load = any(loader in code for loader in _LOADERS)
        if may_load and _LOADS.search(code) and _WRITES.search(code):
            scripts.append(code)
        at = body.find(b"<script", close if close > 0 else at + LARGEST_SCRIPT)
    return scripts
