"""Finds and replaces a phrase, a phone number or an e-mail address, however it is written."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, product

from kbcrawler.text.contacts import disguised_at, disguised_dot, find_emails
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.markdown import visible_runs
from kbcrawler.text.normalize import CURRENCY_SIGNS, strip_accents

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
# Characters that a keyboard and a typeset page write differently.
_ALIKE = {
    character: f"[{group}]" for group in ("'‘’ʼ", '"“”„«»', "-‐‑‒–—−", "её") for character in group
}
# Scripts from Thai on are written without spaces, so a phrase may end anywhere in them.
_WORD = r"[^\W_\u0e00-\uffff]"
_ADDRESS = re.compile(r"\S+[@./]\S*\w/?")
_MARKS = re.compile(r"!?\[|\]\(.*?\)(?![^(]*\))|\*+|~~|`+")
_EMPTIED = re.compile(r"\[\]\([^()\s]*\)|(?<![*\w])\*{4}(?![*\w])")
# A price's sign, amount and unit are often separate elements, shown with or without a space.
_PRICE_JOINT = re.compile(
    rf"(?<=[{CURRENCY_SIGNS}])\s*(?=\d)|(?<=\d)\s*(?=[{CURRENCY_SIGNS}])"
    rf"|(?<=[\d{CURRENCY_SIGNS}])\s*(?=/\s*[^\W\d])"
)

Span = tuple[int, int]

_GAP = r"[\s()./‐-―−-]{0,3}"
# What is dialled before a national number from inside the country, besides 0.
_TRUNKS = {"1": "1", "7": "78", "": "018"}
# Without its area code, a shorter number could be any figure.
_SHORTEST_LOCAL = 7
# More digits make it another number, such as the fax's extension.
_END = r"(?![\w%]|[-./]\d| - \d{1,4}(?! ?[\w:.])| \d{1,4}(?! ?[\w:/-]|\.\d))"
_FAX = re.compile(rf"(?i)\b(?:{any_word('fax')}|f(?=[.:]))[\s.:*|-]{{0,5}}$")
_AT = rf"(?:@|{disguised_at()})"
_DOT = rf"(?:\.|{disguised_dot()})"


class Phrase:
    """Matches whole words and whole numbers, whatever the spaces and the style of quotes."""

    def __init__(self, text: str, *, any_case: bool = False) -> None:
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()
        self.is_address = bool(_ADDRESS.fullmatch(text))
        # Several words in capitals are how a style sheet shows them, not how they are written.
        any_case = any_case or "@" in text or (text.isupper() and len(text.split()) > 1)
        self._pattern = re.compile(_pattern(text), re.IGNORECASE if any_case else 0)
        self._longest_word = max(re.findall(r"[^\W_её]+", text.lower()), key=len, default="")
        self._has_markup = "".join(run for run, _, _ in visible_runs(text)) != text

    def may_be_in(self, markdown: str) -> bool:
        """Tell quickly whether a text may have the phrase. This rules out nearly every block."""
        return self._longest_word in markdown.lower().replace("*", "").replace("`", "")

    def in_text(self, text: str) -> list[Span]:
        """Return the spans of the phrase in plain text."""
        return [match.span() for match in self._pattern.finditer(text)]

    def in_markdown(self, markdown: str) -> list[Span]:
        """Return the phrase's spans in Markdown. An address is also found in a link's target."""
        shown = "".join(text for text, _, _ in visible_runs(markdown))
        spans = source_spans(markdown, self.in_text(shown))
        if self.is_address or self._has_markup:
            spans += self.in_text(markdown)
        return list(_apart(sorted(spans, key=lambda span: (span[0], -span[1]))))


def source_spans(markdown: str, shown: list[Span]) -> list[Span]:
    """Return where spans of the visible text stand in the Markdown."""
    runs = [run for run in visible_runs(markdown) if run[0]] if shown else []
    offsets = [0, *accumulate(len(text) for text, _, _ in runs)]

    def source(offset: int) -> Span:
        index = bisect_right(offsets, offset) - 1
        text, start, end = runs[index]
        if len(text) != end - start:
            return start, end
        start += offset - offsets[index]
        return start, start + 1

    return [(source(start)[0], source(end - 1)[1]) for start, end in shown]


def spliced(markdown: str, spans: list[Span], new: str, *, is_plain: bool) -> str:
    """Replace each span with `new`, keeping balanced any emphasis or link that it cuts."""
    parts, position = [], 0
    for start, end in spans:
        opening, closing = ("", "") if is_plain else _unpaired_marks(markdown, start, end)
        parts += [markdown[position:start], new + closing + opening if closing else opening + new]
        position = end
    text = "".join([*parts, markdown[position:]])
    return text if new or is_plain else _EMPTIED.sub("", text)


def _unpaired_marks(markdown: str, start: int, end: int) -> tuple[str, str]:
    """Return a span's markup that opens what ends after it, and that closes what began before."""
    opening: list[str] = []
    closing = ""
    for match in _MARKS.finditer(markdown, start, end):
        mark = match[0]
        before, after = markdown[match.start() - 1], markdown[match.end() : match.end() + 1]
        if before == "\\" or (before.isspace() and after.isspace()):
            continue
        if opening and (opening[-1] == mark or (mark[0] == "]" and opening[-1][-1] == "[")):
            opening.pop()
        elif mark[-1] == "[":
            if "](" in markdown[match.end() : match.end() + 500]:
                opening.append(mark)
        elif mark[0] != "]" and (before.isspace() or (after.isalnum() and not before.isalnum())):
            opening.append(mark)
        else:
            closing += mark
    return "".join(opening), closing


def _apart(spans: list[Span]) -> Iterator[Span]:
    reached = 0
    for start, end in spans:
        if start >= reached:
            yield start, end
            reached = end


def _pattern(text: str) -> str:
    parts = []
    for piece in re.findall(r"\s+|[,;] (?=\S)|\.\.\.|.", _PRICE_JOINT.sub("\0", text)):
        if piece.isspace():
            parts.append(r"\s++")
        elif piece in (", ", "; "):
            # What a page sets on two lines, people type with a comma between.
            parts.append(rf"(?:{piece[0]}\s++| *+\n\s*+)")
        elif piece == "\0":
            parts.append(r"\s*+")
        elif piece in ("...", "…"):
            parts.append(r"(?:\.\.\.|…)")
        else:
            parts.append(_ALIKE.get(piece) or re.escape(piece))
    before = f"(?<!{_WORD})" if re.match(_WORD, text[:1]) else ""
    after = f"(?!{_WORD})" if re.match(_WORD, text[-1:]) else ""
    # 10 is not in 10.50, nor info@firm.example in old.info@firm.example.
    if text[:1].isdigit():
        before += r"(?<!\d[.,])"
    if text[-1:].isdigit():
        after += r"(?![.,]\d)"
    if re.fullmatch(r"[^\s@]+@[^\s@]+\w", text):
        before, after = before + r"(?<!\w[-._+])", after + r"(?![-.]\w)"
    return before + "".join(parts) + after if text else "(?!)"


def _number_parts(number: str) -> tuple[str, str, str]:
    """Return the country code, the national number, and that without its area code."""
    import phonenumbers

    with suppress(phonenumbers.NumberParseException):
        parsed = phonenumbers.parse(number)
        national = phonenumbers.national_significant_number(parsed)
        area = phonenumbers.length_of_geographical_area_code(parsed)
        return str(parsed.country_code), national, national[area:]
    national = re.sub(r"^[18](?=\d{10}$)", "", re.sub(r"\D", "", number)).lstrip("0")
    return "", national, national


class PhoneNumber(Phrase):
    """Matches a phone number in any grouping, with or without its codes, unless it is a fax."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.is_address = False
        code, national, local = _number_parts(text)
        country = code or r"\d{1,3}"
        abroad = rf"(?:\+ ?|00 ?){'?' * bool(code)}{country}{_GAP}(?:0{_GAP})?"
        prefix = rf"(?:{abroad}|[0{_TRUNKS.get(code, '')}]{_GAP})?"
        forms = [rf"(?:\((?=[+\d ]{{1,8}}\)))?{prefix}{_GAP.join(national)}"]
        if _SHORTEST_LOCAL <= len(local) < len(national):
            forms.append(rf"(?<![\d)] )(?<!\))(?<!\d [-/] )(?=\d+[ .-]){_GAP.join(local)}")
        self._pattern = re.compile(
            rf"(?<![\w+=#{CURRENCY_SIGNS}])(?<!\d[-.])(?<!\w/)(?:{'|'.join(forms)}){_END}"
        )
        self._last_digits = national[-2:]

    def may_be_in(self, markdown: str) -> bool:
        """Tell quickly whether the text has the number's last digits."""
        return self._last_digits in re.sub(r"\D+", "", markdown)

    def in_text(self, text: str) -> list[Span]:
        """Return the spans of the number in plain text, except after a fax label."""

        def is_fax(start: int) -> bool:
            label = text[max(0, start - 24) : start]
            # As in "Phone / Fax:".
            shared = re.split(r"\d", label)[-1]
            return bool(_FAX.search(label)) and not ANY_LANGUAGE.contains("phone", shared)

        return [span for span in super().in_text(text) if not is_fax(span[0])]


class EmailAddress(Phrase):
    """Matches an e-mail address in any case, and as "name [at] host [dot] example"."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        spelled = "".join({"@": _AT, ".": _DOT}.get(x) or re.escape(x) for x in text)
        self._pattern = re.compile(rf"(?<![^\W_])(?<!\w[-._+]){spelled}(?![-.]?[^\W_])", re.I)


class PersonName(Phrase):
    """Matches a name in any case, also as "Webb, Ann" and in an address like ann.webb@host."""

    def __init__(self, text: str) -> None:
        super().__init__(text, any_case=True)
        *given, last = unicodedata.normalize("NFC", text).split()
        surname = f"(?:{_pattern(last)}|{_pattern(last.upper())})"
        # The word on either side is captured: "Jo Webb, Ann Hart" names two other people.
        self._inverted = re.compile(
            rf"(?:\b(\w+) )?({surname}, {_pattern(' '.join(given))})(?= (\w)|)"
        )
        pairs = product(_ascii_spellings(given[0]), _ascii_spellings(last))
        self._mailboxes = {name for a, b in pairs for name in (a + b, b + a)}

    @staticmethod
    def fits(text: str) -> bool:
        """Tell whether a text is shaped like a name: two or three words with a capital."""
        words = text.split()
        return 2 <= len(words) <= 3 and text.istitle() and not re.search(r"[^\w .'’-]|\d", text)

    def may_be_in(self, markdown: str) -> bool:
        """Tell quickly whether a text has a word of the name, or an e-mail address."""
        return "@" in markdown or super().may_be_in(markdown)

    def in_text(self, text: str) -> list[Span]:
        """Return the spans of the name, in any of its forms, in plain text."""
        spans = super().in_text(text) + self.inverted_in(text) + self._addresses(text)
        return list(_apart(sorted(spans)))

    def in_markdown(self, markdown: str) -> list[Span]:
        """Return the name's spans in Markdown, with an address in a link's target."""
        return list(_apart(sorted(super().in_markdown(markdown) + self._addresses(markdown))))

    def inverted_in(self, text: str) -> list[Span]:
        """Return the spans at which the surname stands first."""
        return [
            found.span(2)
            for found in (self._inverted.finditer(text) if ", " in text else ())
            if not any(word and word[0].isupper() for word in (found[1], found[3]))
        ]

    def _addresses(self, text: str) -> list[Span]:
        return [
            found.span()
            for found in (find_emails(text) if "@" in text else ())
            if re.sub("[^a-z]", "", found[0].partition("@")[0].lower()) in self._mailboxes
        ]


def _ascii_spellings(name: str) -> set[str]:
    """Spell a name as e-mail addresses do: Müller is muller or mueller."""
    letters = unicodedata.normalize("NFD", name.casefold())
    forms = (strip_accents(form) for form in (letters, letters.replace("\u0308", "e")))
    return {re.sub(r"\W", "", form) for form in forms}


def any_spelling(contact: str) -> Phrase:
    """Return a matcher for every spelling of a phone number or e-mail address."""
    return EmailAddress(contact) if "@" in contact else PhoneNumber(contact)
