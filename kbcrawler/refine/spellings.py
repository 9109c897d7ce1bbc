"""One phone number or e-mail address, in each way that a site may write it."""

import re
from contextlib import suppress

from kbcrawler.refine.phrases import Phrase, Span
from kbcrawler.text.contacts import disguised_at, disguised_dot
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.normalize import CURRENCY_SIGNS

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


def _parts(number: str) -> tuple[str, str, str]:
    """The country code, the national number, and that without its area code."""
    import phonenumbers

    with suppress(phonenumbers.NumberParseException):
        parsed = phonenumbers.parse(number)
        national = phonenumbers.national_significant_number(parsed)
        area = phonenumbers.length_of_geographical_area_code(parsed)
        return str(parsed.country_code), national, national[area:]
    national = re.sub(r"^[18](?=\d{10}$)", "", re.sub(r"\D", "", number)).lstrip("0")
    return "", national, national


class PhoneNumber(Phrase):
    """With or without its codes, however it is grouped. Not where it is given as a fax."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.is_address = False
        code, national, local = _parts(text)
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
        return self._last_digits in re.sub(r"\D+", "", markdown)

    def in_text(self, text: str) -> list[Span]:
        def is_fax(start: int) -> bool:
            label = text[max(0, start - 24) : start]
            # As in "Phone / Fax:".
            shared = re.split(r"\d", label)[-1]
            return bool(_FAX.search(label)) and not ANY_LANGUAGE.contains("phone", shared)

        return [span for span in super().in_text(text) if not is_fax(span[0])]


class EmailAddress(Phrase):
    """In any case, and also as "name [at] host [dot] example"."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        spelled = "".join({"@": _AT, ".": _DOT}.get(x) or re.escape(x) for x in text)
        self._pattern = re.compile(rf"(?<![^\W_])(?<!\w[-._+]){spelled}(?![-.]?[^\W_])", re.I)


def any_spelling(contact: str) -> Phrase:
    return EmailAddress(contact) if "@" in contact else PhoneNumber(contact)
