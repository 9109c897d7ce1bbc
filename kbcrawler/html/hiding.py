"""The ways in which CSS values put an element's text out of sight."""

import math
import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from kbcrawler.html.styles import Style

_MAY_HIDE = re.compile(
    r"display\s*:\s*(?:none|var)|visibility\s*:\s*(?:hidden|collapse)|opacity\s*[:(]\s*[0.]"
    r"|clip(?:-path)?\s*:|scale[xy3d]*\s*[:(]\s*[0.]|(?<!-)color\s*:\s*(?:transp|rgba)|fill-color"
    r"|(?:font|size|height|width)\s*:\s*(?:[0.]|[12]p|calc\(0)|-\d{3}|\d{4}px|indent|\\|/\*"
)
_INK = re.compile(r"color(?<!-color)\s*:\s*(?!var|inherit)")

# In pixels. Layouts shift things by a few hundred; hiding uses 999 and up.
_FAR_BEFORE = -999
_FAR_AFTER = 5000
_LARGEST_UNREADABLE_FONT = 2
_FAINTEST_OPACITY = 0.05
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "ch": 8, "ex": 8, "vw": 10, "vh": 10}
_PIXELS |= {"cm": 38, "mm": 3.8, "in": 96, "%": 5}
_LENGTH = re.compile(r"([-+]?(?:\d{1,12}(?:\.\d{1,12})?|\.\d{1,12})(?:e[-+]?\d)?)([a-z%]*)")
_FUNCTION = re.compile(r"(?<![\w-])([a-z3]++)\(([^()]*+)\)")
_TRANSPARENT = re.compile(
    r"transparent|#[0-9a-f]{3}0|#[0-9a-f]{6}00"
    r"|(?:rgb|hsl)a?\((?:[^,]+,[^,]+,[^,]+,|[^/]+/) ?0(?:\.0+)?%? ?\)"
)
_OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}
_COLOUR_NAMES = {"white": "#ffffff", "black": "#000000"}


class Method(Enum):
    """A way to hide text."""

    UNDISPLAYED = auto()
    TRANSPARENT = auto()
    FOLDED = auto()
    # Off the screen or clipped, which is also how text is given to screen readers alone.
    CLIPPED = auto()
    # These three are inherited, and a descendant can undo them.
    INVISIBLE = auto()
    TINY = auto()
    COLOURLESS = auto()


@lru_cache(maxsize=8192)
def may_hide(css: str) -> bool:
    """Tell, quickly and generously, whether declarations in lower case could hide text."""
    return bool(_MAY_HIDE.search(css) or ("background" in css and _INK.search(css)))


def hiding_methods(style: Style) -> set[Method]:
    """Return each way in which these values hide an element's text."""
    return set(_methods(tuple(style.items())))


@lru_cache(maxsize=2048)
def _methods(values: tuple[tuple[str, str], ...]) -> frozenset[Method]:
    """The pages of a site have the same few hidden elements."""
    style = dict(values)
    found = {
        Method.UNDISPLAYED: style.get("display") == "none"
        or style.get("content-visibility") == "hidden",
        Method.TRANSPARENT: _is_transparent(style),
        Method.FOLDED: _is_folded(style) or _is_scaled_away(style),
        Method.CLIPPED: _is_clipped(style) or _is_off_screen(style),
        Method.INVISIBLE: style.get("visibility") in ("hidden", "collapse"),
        Method.TINY: _is_tiny(style.get("font-size", "")),
        Method.COLOURLESS: _is_colourless(style),
    }
    return frozenset(method for method, applies in found.items() if applies)


def undoes(style: Style, method: Method) -> bool:
    """Tell whether a descendant with these values escapes a method that it would inherit."""
    if method is Method.INVISIBLE:
        return style.get("visibility") in ("visible", "initial")
    if method is Method.TINY:
        size = style.get("font-size", "inherit")
        is_relative = re.search(r"inherit|unset|(?:larg|small)er|\d(?:em|%|ex|ch)$", size)
        return not is_relative and not _is_tiny(size)
    return not _is_colourless(style) and any(
        name in style for name in ("color", "text-fill-color", "background", "background-color")
    )


def colour(value: str) -> str:
    """Return one spelling for a colour, so that two can be compared."""
    if re.fullmatch(r"#[0-9a-f]{3}", value):
        return "#" + "".join(digit * 2 for digit in value[1:])
    if rgb := re.fullmatch(r"rgba?\( ?(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:, ?1)? ?\)", value):
        return "#" + "".join(f"{int(part):02x}" for part in rgb.groups())
    return _COLOUR_NAMES.get(value, value)


def background(style: Style) -> str:
    """Return the element's background, or an empty string if it sets none."""
    names = ("background-image", "background-color", "background")
    return colour(next((style[name] for name in names if style.get(name, "none") != "none"), ""))


def paints_text(style: Style) -> bool:
    """Tell whether a gradient, an outline or a shadow draws letters that have no colour."""
    is_clipped = "text" in f"{style.get('background-clip')} {style.get('background')}".split()
    return is_clipped or any(name.startswith(("text-stroke", "text-shadow")) for name in style)


@lru_cache(maxsize=1024)
def _pixels(value: str) -> float:
    """NaN, for which every comparison is false, if it is no plain length."""
    match = _LENGTH.fullmatch(value)
    return float(match[1]) * _PIXELS.get(match[2], math.nan) if match else math.nan


def _ratio(value: str) -> float:
    match = _LENGTH.fullmatch(value)
    return float(match[1]) / (100 if match[2] == "%" else 1) if match else math.nan


def _calls(value: str) -> Iterator[tuple[str, list[str]]]:
    for name, arguments in _FUNCTION.findall(value):
        yield name, arguments.replace(",", " ").split() or [""]


def _is_transparent(style: Style) -> bool:
    filters = (values[0] for name, values in _calls(style.get("filter", "")) if name == "opacity")
    return any(_ratio(value) <= _FAINTEST_OPACITY for value in (style.get("opacity", ""), *filters))


def _is_tiny(size: str) -> bool:
    if size.endswith(("em", "%", "vw", "vh")):  # the base may be far larger than usual
        return _ratio(size) <= 0.01
    return _pixels(size) <= _LARGEST_UNREADABLE_FONT


def _is_colourless(style: Style) -> bool:
    ink = style.get("text-fill-color") or style.get("color")
    if not ink or paints_text(style):
        return False
    is_plain = ink not in ("inherit", "initial", "unset") and "var(" not in ink
    return bool(_TRANSPARENT.fullmatch(ink[:60])) or (is_plain and colour(ink) == background(style))


def _smallest_side(style: Style) -> float:
    """Of a box that cuts off its content. Padding and flex layout give room to one of no size."""
    sides = [math.inf]
    for side, axis in (("height", "y"), ("width", "x")):
        overflow = style.get(f"overflow-{axis}") or style.get("overflow", "")
        names = ("padding", "padding-top", "padding-bottom")
        is_padded = any(_pixels(style.get(name, "0").partition(" ")[0]) != 0 for name in names)
        grows = any(name in style for name in ("flex", "flex-grow", f"min-{side}"))
        if ("hidden" in overflow or "clip" in overflow) and not is_padded:
            limits = [f"max-{side}"] if grows else [f"max-{side}", side]
            sides += [size for name in limits if (size := _pixels(style.get(name, ""))) >= 0]
    return min(sides)


def _is_folded(style: Style) -> bool:
    return _smallest_side(style) == 0


def _is_scaled_away(style: Style) -> bool:
    calls = _calls(style.get("transform", ""))
    factors = [x for name, values in calls if name.startswith("scale") for x in values[:2]]
    return any(abs(_ratio(x)) <= 0.01 for x in (*factors, *style.get("scale", "").split()[:2]))


def _is_clipped(style: Style) -> bool:
    for name, values in _calls(f"{style.get('clip', '')} {style.get('clip-path', '')}"):
        sizes = [_pixels(value) for value in values]
        if name == "rect" and len(sizes) == 4:
            is_empty = sizes[2] - sizes[0] <= 1 or sizes[1] - sizes[3] <= 1
        elif name == "inset":
            top, right, bottom, left = (_ratio(x) if "%" in x else 0 for x in (values * 4)[:4])
            is_empty = top + bottom >= 1 or (len(values) != 3 and left + right >= 1)
        else:
            is_empty = sizes[0] == 0 if name == "circle" else all(size == 0 for size in sizes)
        if is_empty:
            return True
    return 0 < _smallest_side(style) <= 1


def _is_off_screen(style: Style) -> bool:
    def length(name: str) -> float:
        return _pixels(style.get(name, ""))

    shifts = [length("text-indent")]
    if style.get("text-indent") == "100%" and style.get("overflow") == "hidden":
        return True
    # Equal offsets on both sides centre a box, and padding takes back a negative margin.
    if style.get("position") in ("absolute", "fixed", "relative"):
        for side, other in _OPPOSITE.items():
            is_far_down = side in ("top", "bottom") and length(side) > 0  # a page can be that long
            if not is_far_down and not length(other) < 0:
                shifts.append(length(side))
    for side in ("left", "top"):
        is_far_down = side == "top" and length("margin-top") > 0
        if not is_far_down and style.get(f"padding-{side}", style.get("padding", "0")) == "0":
            shifts.append(length(f"margin-{side}"))
    for name, values in _calls(style.get("transform", "")):
        shifts += map(_pixels, values[:2]) if name.startswith("translate") else ()
    return any(shift <= _FAR_BEFORE or shift >= _FAR_AFTER for shift in shifts)
