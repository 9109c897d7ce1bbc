"""Tells from a site's domain, addresses and language how its phone numbers are dialled."""

import re
from dataclasses import dataclass
from functools import cached_property

from kbcrawler.company.facts import Fact
from kbcrawler.company.finders.places import (
    Place,
)
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import host_of
from kbcrawler.text.addresses import country_of
from kbcrawler.text.contacts import find_emails
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.normalize import CAPITAL, digits
from kbcrawler.text.words import search_spelling

_ENDS_IN_STATE = re.compile(r"(?m), [A-Z]{2}$")
_FOUR_DIGITS, _FIVE_DIGITS = (rf"\b\d{{{n}}},? {CAPITAL}[^\W\dA-Z]" for n in (4, 5))
# For each language that several countries speak, how their addresses differ.
_POSTCODES = {
    "en": {
        "US": r"\b[A-Z]{2},? \d{5}\b",
        "GB": r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",
        "CA": r"\b[A-Z]\d[A-Z] \d[A-Z]\d\b",
        "AU": r"\b(?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT) \d{4}\b",
    },
    "de": {"DE": _FIVE_DIGITS, "AT": _FOUR_DIGITS, "CH": _FOUR_DIGITS},
    "fr": {"FR": rf"\b\d\d ?\d{{3}},? {CAPITAL}", "BE": _FOUR_DIGITS, "CH": _FOUR_DIGITS},
    "es": {"ES": _FIVE_DIGITS, "MX": _FIVE_DIGITS},
    "it": {"IT": _FIVE_DIGITS, "CH": _FOUR_DIGITS},
    "pt": {"PT": r"\b\d{4}-\d{3}\b", "BR": r"\b\d{5}-\d{3}\b"},
    "nl": {"NL": r"\b\d{4} ?[A-Z]{2}\b", "BE": _FOUR_DIGITS},
    "ru": {"RU": ""},
}
_OFFICIAL = ("official", "de_facto_official")
# Countries' domains that are sold to anyone.
_NOT_COUNTRIES = {"IO", "CO", "AI", "ME", "TV", "CC", "FM", "LY", "SH", "TO", "WS", "GG", "SO"}


@dataclass
class Countries:
    """The countries that a site may be in, which decide how its numbers are dialled."""

    site: Site
    places: list[Place]
    addresses: list[Fact]

    def with_code(self, written: str, *, strict: bool = False) -> str | None:
        """Return the number with its country's code, or as it is if several countries fit.

        Return None if none fits. If `strict`, it must have the trunk prefix that its country has.
        """
        import phonenumbers

        forms, written = set(), search_spelling(written)
        for region in self._regions:
            try:
                number = phonenumbers.parse(written, region)
            except phonenumbers.NumberParseException:
                continue
            usual = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
            is_usual = not strict or digits(usual) == digits(written)
            if phonenumbers.is_valid_number(number) and is_usual:
                national = phonenumbers.national_significant_number(number)
                prefix = len(digits(written)) - len(national)
                rest = re.sub(r"\d", "", written, count=prefix) if prefix > 0 else written
                # A freephone number cannot be dialled from abroad, but for North America's.
                types = phonenumbers.PhoneNumberType
                is_free = phonenumbers.number_type(number) in (types.TOLL_FREE, types.SHARED_COST)
                rest = rest.replace("()", "").replace("( ", "(").lstrip(" .-/")
                full = f"+{number.country_code} {rest}"
                is_local = is_free and number.country_code not in (1, 7)
                # In Argentina, a mobile's prefix stands in the middle of its number.
                forms.add(written if is_local or not digits(written).endswith(national) else full)
        return written if len(forms) > 1 else next(iter(forms), None)

    @cached_property
    def _regions(self) -> set[str]:
        """The countries that the site points to, or else those that its language allows."""
        import phonenumbers
        from babel.core import get_global

        host = host_of(self.site.version.source)
        emails = (x[0] for place in self.places for y in place.lines for x in find_emails(y.text))
        endings = {x.rpartition(".")[2].upper().replace("UK", "GB") for x in (host, *emails)}
        named = endings - _NOT_COUNTRIES
        for place in self.places:
            dialled = (x.href for x in place.reading.links if x.href.startswith("tel:"))
            for text in (*dialled, *(line.text for line in place.lines)):
                if code := re.search(r"\+(\d{1,3})[\d ()-]{7}", text):
                    codes = (int(code[1][:n]) for n in (1, 2, 3))
                    named.update(map(phonenumbers.region_code_for_country_code, codes))
        language = base_language(self.site.language)
        text = "\n".join(fact.value for fact in self.addresses)
        stated = {country_of(x.value, self.site.cues.language) for x in self.addresses} - {""}
        named |= stated
        for postcodes in () if stated else (_POSTCODES.get(language, {}), _POSTCODES["en"]):
            if fitting := {region for region, x in postcodes.items() if re.search(x, text)}:
                named |= fitting
                break
        # English is written everywhere.
        spoken = {
            region
            for region, languages in get_global("territory_languages").items()
            for code, facts in languages.items()
            if base_language(code) == language != "en" and facts["official_status"] in _OFFICIAL
        }
        named &= phonenumbers.SUPPORTED_REGIONS
        is_american = self.site.cues.contains("american_state", text) or _ENDS_IN_STATE.search(text)
        spoken = spoken or ({"US"} if is_american else set())
        return named or spoken & phonenumbers.SUPPORTED_REGIONS
