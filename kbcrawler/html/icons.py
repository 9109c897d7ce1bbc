"""Tells what an icon means: yes or no, or which contact detail stands beside it."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, pairwise
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.html.hints import Attributes

YES, NO = "Yes", "No"

_YES = re.compile(r"\b(?:check|checkmark|tick|yes|done|included)\b")
_NO = re.compile(
    r"\b(?:times|cross|xmark|close|minus|remove|cancel|excluded|not.included)\b"
    r"|(?:icon|lucide|bi|feather)-(?:x|no)\b|\b(?:x|no)(?:-mark|-circle|-icon|\.\w{3})\b"
)
# The names that icon sets give to the pictures beside contact details. A group is named for the
# word list of the label that the picture stands for.
_CONTACTS = re.compile(
    r"(?<![a-z])(?:(?P<fax>fax|printer)|(?P<phone>(?:tele|smart)?phone|tel|call|mobile|whatsapp)"
    r"|(?P<address>map|marker|pin|location|geo|place|address)"
    r"|(?P<email_label>envelope|e?mail)|(?P<hours>clock|schedule))(?![a-z])"
)
# "hide-on-mobile" and "place-items-center" are about layout.
_ICON_NAME = re.compile(
    r"(?<!\S)\S*?(?:icon|ico\b|\b(?:f[aiel]s?|bi|bxs?|ti|la|ri|ph|mdi|lnr|lni|lucide|feather)-)\S*"
)
_SHAPES = "path, line, polyline, polygon, rect, circle, ellipse"
_NOT_DRAWN = "defs, clipPath, mask"
_ID = re.compile(r"#[\w:.-]{1,100}")
# A tick or a cross, with a badge round it, takes fewer characters and elements than these.
_MAX_MARKUP = 5000
_MAX_SHAPES = 8
_MAX_SEGMENTS = 150
# The distances below are shares of the width and height of the mark.
_MIDDLE = 0.5 + 0.5j
_STEP = 0.06
# How far the outline of a bold stroke may be from its centre line.
_STROKE = 0.24
# A ring, box or shield round a mark stays this far from its own centre.
_HOLLOW = 0.33

# The points along one stroke, with x as the real part and y, downwards, as the imaginary part.
Outline = list[complex]


def named_meaning(attributes: Attributes, more_names: str = "") -> str:
    """Return YES or NO if an icon's class or file is named for a tick or a cross."""
    source = attributes.get("src") or ""
    is_spacer = source.endswith(".gif") and attributes.get("alt") == ""
    file = "" if is_spacer or source.startswith("data:") else source.rpartition("/")[2][:100]
    names = f"{attributes.get('class')} {attributes.get('data-icon')} {file} {more_names}"
    return _meaning_of_names(names[:1000])


def contact_icon(node: LexborNode, names: str) -> str:
    """Return "address", "phone", "fax", "email_label" or "hours" if the element is that icon."""
    given = node.attributes
    words = [*_ICON_NAME.findall(names), given.get("data-icon"), given.get("data-lucide")]
    if node.tag == "img":
        source = given.get("data-src") or given.get("src") or ""
        is_drawn = not source.startswith("data:") and not source.endswith(("jpg", "jpeg"))
        words += [source.rpartition("/")[2][:100]] * is_drawn
    elif node.tag == "svg" and (use := node.css_first("use")):
        words += use.attributes.values()
    elif "material-" in names:
        words.append(node.text(deep=False))
    found = _CONTACTS.search(" ".join(filter(None, words)).lower())
    return (found and found.lastgroup) or ""


@lru_cache(maxsize=4096)
def _meaning_of_names(names: str) -> str:
    names = names.lower().replace("_", " ")
    return NO if _NO.search(names) else YES if _YES.search(names) else ""


class IconShapes:
    """Judges the drawings of one page by their shape."""

    def __init__(self) -> None:
        self._symbols: dict[str, LexborNode] | None = None

    def meaning(self, icon: LexborNode) -> str:
        """Return YES or NO if an `svg`, or an `img` with SVG as its data, is a tick or a cross."""
        if icon.tag == "img":
            markup = _embedded_svg(icon.attrs.sget("src"))
        elif icon.tag == "svg":
            markup = (self._symbol(icon) or icon).html or ""
        else:
            return ""
        return _drawn_meaning(markup) if 0 < len(markup) <= _MAX_MARKUP else ""

    def _symbol(self, svg: LexborNode) -> LexborNode | None:
        use = svg.css_first("use")
        target = use and (use.attrs.get("href") or use.attrs.get("xlink:href"))
        if not target or not _ID.fullmatch(target):
            return None
        if self._symbols is None:
            self._symbols = {f"#{node.id}": node for node in svg.parser.css("svg[id], svg [id]")}
        return self._symbols.get(target)


def _embedded_svg(source: str) -> str:
    kind, _, data = source[: 3 * _MAX_MARKUP].partition(",")
    if kind.startswith("data:image/svg"):
        with suppress(ValueError):
            return b64decode(data).decode() if kind.endswith("base64") else unquote(data)
    return ""


@lru_cache(maxsize=2000)
def _drawn_meaning(markup: str) -> str:
    try:
        outlines = list(_outlines(markup))
        points = [point for outline in outlines for point in outline]
        size = max(_size(points)) if points else 0
        strokes = [outline for outline in outlines if not _is_frame(outline, size)]
        mark = [point for stroke in strokes for point in stroke]
        width, height = _size(mark) if mark else (0, 0)
        if not 0.6 * height < width < 1.9 * height:
            return ""
        mark = _in_unit_square(mark)
        # Each stroke of a cross reaches its middle, unlike the dots of a die or a percent sign.
        ends = accumulate(map(len, strokes), initial=0)
        is_joined = all(
            min(abs(p - _MIDDLE) for p in mark[a:b]) < _STROKE for a, b in pairwise(ends)
        )
        if is_joined and width < 1.35 * height and _is_cross(mark):
            return NO
        return YES if _is_tick(mark) else ""
    except (ValueError, ArithmeticError, LookupError, TypeError, AttributeError):
        return ""  # svgelements raises any of these for a path that is not well formed


def _outlines(markup: str) -> Iterator[Outline]:
    import svgelements as svg  # few pages need it, and it is slow to load

    kinds = {"path": svg.Path, "line": svg.SimpleLine, "polyline": svg.Polyline, "rect": svg.Rect}
    kinds |= {"polygon": svg.Polygon, "circle": svg.Circle, "ellipse": svg.Ellipse}
    tree = LexborHTMLParser(f"<svg>{markup}</svg>")
    unseen = {x.mem_id for holder in tree.css(_NOT_DRAWN) for x in holder.css(_SHAPES)}
    shapes = [node for node in tree.css(_SHAPES) if node.mem_id not in unseen]
    for node in shapes if len(shapes) <= _MAX_SHAPES else []:
        values = {k: v for k, v in node.attributes.items() if v and "%" not in v}
        values["transform"] = " ".join(reversed(list(_transforms(node))))
        path = abs(svg.Path(kinds[node.tag or ""](values)))
        if len(path) > _MAX_SEGMENTS:
            raise ValueError("too detailed for a tick or a cross")
        for part in path.as_subpaths():
            drawn = (segment for segment in part if not isinstance(segment, svg.Move))
            if outline := [complex(*x.point(step / 4)) for x in drawn for step in range(5)]:
                yield _densified(outline)


def _transforms(node: LexborNode | None) -> Iterator[str]:
    while node is not None and node.tag != "body":
        yield node.attrs.sget("transform")
        node = node.parent


def _densified(outline: Outline) -> Outline:
    """Add points along the long lines of an outline."""
    step = max(_size(outline)) * _STEP or 1
    points = outline[:1]
    for start, end in pairwise(outline):
        count = int(abs(end - start) / step) + 1
        points += [start + (end - start) * (n + 1) / count for n in range(count)]
    return points


def _size(points: Outline) -> tuple[float, float]:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return max(xs) - min(xs), max(ys) - min(ys)


def _in_unit_square(points: Outline) -> Outline:
    width, height = _size(points)
    left, top = min(point.real for point in points), min(point.imag for point in points)
    return [complex((p.real - left) / width, (p.imag - top) / height) for p in points]


def _is_frame(outline: Outline, icon_size: float) -> bool:
    """Tell whether an outline is a ring or a box, perhaps with a gap, round the icon's mark."""
    if min(_size(outline)) <= 0.5 * icon_size:
        return False
    points = _in_unit_square(outline)
    return all(abs(point - _MIDDLE) > _HOLLOW for point in points)


def _is_cross(points: Outline) -> bool:
    # The notches between the arms tell it from a blot.
    notches = (0.5, 0.5j, 1 + 0.5j, 0.5 + 1j)
    is_notched = all(abs(point - notch) > 0.16 for point in points for notch in notches)
    return is_notched and _follows(
        points, [(0.05 + 0.05j, 0.95 + 0.95j), (0.95 + 0.05j, 0.05 + 0.95j)]
    )


def _is_tick(points: Outline) -> bool:
    """A tick has a short arm down to a point left of the middle, and a long one up to the right."""
    left = _centre([point for point in points if point.real < 0.08])
    bottom = _centre([point for point in points if point.imag > 0.95])
    top = _centre([point for point in points if point.imag < 0.08])
    if not (0.3 < left.imag < 0.75 and 0.2 < bottom.real < 0.47 and top.real > 0.78):
        return False
    return _follows(points, [(left, bottom - 0.07j), (bottom - 0.07j, top)])


def _centre(points: Outline) -> complex:
    return sum(points) / len(points)


def _follows(points: Outline, strokes: list[tuple[complex, complex]]) -> bool:
    """Tell whether the points lie along the strokes, all the way and nowhere else."""
    if any(min(_distance(point, *stroke) for stroke in strokes) > _STROKE for point in points):
        return False
    along = (start + (end - start) * n / 6 for start, end in strokes for n in range(7))
    return all(any(abs(point - place) <= _STROKE for point in points) for place in along)


def _distance(point: complex, start: complex, end: complex) -> float:
    share = ((point - start) / (end - start)).real
    return abs(point - start - (end - start) * min(1.0, max(0.0, share)))
