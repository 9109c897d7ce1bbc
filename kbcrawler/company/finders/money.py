"""Sums of money in text."""

import re

_CURRENCY = (
    r"(?:[$€£₽₹¥₴₸]|(?:USD|EUR|GBP|CHF|CAD|AUD|INR|RUB|NZD|AED|[Ee]uro|EURO|Rs\.?"
    r"|[Рр]уб\w{0,3}|РУБ|р\.?|грн|тг|тенге|BYN|zł)(?![^\W\d]))"
)
_AMOUNT = r"\d+(?:[.,'’]\d+|(?<!\d{4}) \d{3}(?!\d)){0,4}(?:[.,][-–])?"
MONEY = re.compile(
    rf"(?<![^\W\d_])(?:[A-Z]{{1,2}}(?=\$))?{_CURRENCY} ?{_AMOUNT}"
    rf"|(?<![\d.,])(?:{_AMOUNT}(?:[-–]| до | bis ))?{_AMOUNT} ?{_CURRENCY}"
    # "45.-" is a price with no sign, and "3.-5. Mai" is not.
    r"|(?<![\d.,])\d{1,5}[.,][-–](?! ?[\w-])"
)
CURRENCY = re.compile(rf"(?<![^\W\d_]){_CURRENCY}")
BARE_SUM = re.compile(rf"(?:[^\W\d]{{2,4}} |\+ ?)?{_AMOUNT}(?: ?[-–] ?{_AMOUNT})?\*?")
_LARGE = re.compile(r" ?(?:[kKmMB]\b|(?i:mil|bil|bn|mio|mrd|млн|млрд|тыс))")


def sums(text: str) -> list[re.Match[str]]:
    """Those that could be a price: not "$3.8M", and not "$150K"."""
    return [found for found in MONEY.finditer(text) if not _LARGE.match(text, found.end())]
