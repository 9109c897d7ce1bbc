"""Removes characters that draw nothing, in which a whole message can be smuggled to a model."""

import html
import re

# Controls, direction overrides, fillers, variation selectors and tag characters.
_IN_ANY_TEXT = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200d"
    "\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# Soft hyphens, direction marks and the glyphs of icon fonts, all of which code may mean.
_IN_PROSE = "\xad\u061c\u200e\u200f\u2028\u2029\ue000-\uf8ff\U000f0000-\U0010ffff"
_PROSE_RUN = re.compile(f"[{_IN_ANY_TEXT}{_IN_PROSE}]+")
_CODE_RUN = re.compile(f"[{_IN_ANY_TEXT}\r]+")
_TAG_OFFSET = 0xE0000
# The only tag sequences that Unicode recommends: the flags of England, Scotland and Wales.
_FLAGS = "|".join(
    "".join(chr(_TAG_OFFSET + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
# The start of a run that is part of how the character before it is spelt.
_SPELLING = re.compile(
    f"(?<=\U0001f3f4)(?:{_FLAGS})"
    "|(?<=[©®\u203c-\u3299\U0001f000-\U0001faff])(?<![\u2060-\u206f])[\ufe0e\ufe0f]\u200d?"  # emoji
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"  # keycaps
    "|(?<=[\u3400-\u9fff\U00020000-\U0003ffff])[\ufe00-\ufe02\U000e0100-\U000e011f]"  # Han variants
    "|(?<=[\u1800-\u18af])[\u180b-\u180f]"  # Mongolian
    "|(?<=[\u0600-\u1cff\u2600-\U0001ffff])[\u200c\u200d]"  # Persian, Indic scripts and emoji
)
_ENTITIES = re.compile(r"(?:&#?\w{1,30};)+")


def visible(text: str) -> str:
    """Return the text without invisible characters, but for those that spell a word or an emoji."""
    return text if text.isascii() and text.isprintable() else _PROSE_RUN.sub(_spelling, text)


def visible_code(code: str) -> str:
    """Like `visible`, but keep the soft hyphens and icon glyphs that code may mean."""
    return _CODE_RUN.sub(_spelling, code)


def without_invisible_entities(markdown: str) -> str:
    """Remove entities such as `&#xE0041;`, which become invisible characters when rendered."""
    return _ENTITIES.sub(_entities, markdown)


def _spelling(run: re.Match[str]) -> str:
    kept = _SPELLING.match(run.string, run.start())
    return kept[0] if kept else ""


def _entities(run: re.Match[str]) -> str:
    text = html.unescape(run[0])
    shown = visible(text)
    return run[0] if shown == text else html.escape(shown)
