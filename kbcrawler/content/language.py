"""A text's language, from its script and its commonest words."""

import re
from collections import Counter

_COMMON = {
    "en": "a in the and of to is that for with you are this it on be as by or your we our from can"
    " i do how what my have not will at an if no",
    "de": "der die und das ist nicht mit von für sie ein eine zu auf den wir im sich auch oder",
    "fr": "le la les des et est une pour dans que vous qui du sur pas nous avec au sont votre",
    "es": "el la los las que y en por para una con es del se su como más al nuestro son",
    "it": "il di che per una con non sono della è le gli del più dei anche nel alla si",
    "pt": "o os que não uma para com do da em é dos das você mais ao seu são na no",
    "nl": "het een van en dat niet voor met zijn op te je wij ook aan bij uw onze wordt",
    "sv": "och att det som för är med på av till inte har vi den ett kan från våra",
    "da": "og at det som for er med på af til ikke har vi den et kan fra vores",
    "no": "og å det som for er med på av til ikke har vi den et kan fra våre",
    "fi": "ja on ei että se tai ovat kun myös voit sekä mutta kanssa joka ole",
    "pl": "i w na z się nie do jest że dla oraz jak od przez lub są",
    "cs": "se na je v že pro s jsou nebo jako které k ve také být",
    "ro": "și în de la cu pentru este care pe din sau sunt că mai",
    "hu": "az és hogy nem egy is van vagy meg csak már ez",
    "tr": "ve bir bu için ile olarak daha çok veya olan gibi her",
    "id": "dan yang untuk dengan ini dari tidak anda kami dalam pada atau",
    "vi": "và của là các có cho được với không những trong một",
    "ru": "и в не на что с по для как это или от из к вы мы при также если",
    "uk": "і в не на що з для як це або від та до ви ми є також якщо",
    "bg": "и в не на че с за като това или от да се са е ще",
}
_WORDS = {language: frozenset(words.split()) for language, words in _COMMON.items()}
_CYRILLIC = ("ru", "uk", "bg")
# A script, its usual language, and others written in it that a page may declare.
_SCRIPTS = [
    (re.compile(f"[{letters}]"), languages.split())
    for letters, languages in {
        "\u3040-\u30ff": "ja",
        "\uac00-\ud7af": "ko",
        "\u4e00-\u9fff": "zh ja",
        "\u0400-\u04ff": "ru uk bg sr mk be kk ky mn tg",
        "\u0370-\u03ff": "el",
        "\u0590-\u05ff": "he yi",
        "\u0600-\u06ff": "ar fa ur ps",
        "\u0900-\u097f": "hi mr ne",
        "\u0980-\u09ff": "bn",
        "\u0b80-\u0bff": "ta",
        "\u0e00-\u0e7f": "th",
        "\u0530-\u058f": "hy",
        "\u10a0-\u10ff": "ka",
    }.items()
]
_OTHER_SCRIPT = re.compile("[\u0370-\u1cff\u3040-\ud7af]")


def detect_language(text: str, declared: str = "") -> str | None:
    """An ISO 639-1 code. The declared one decides only where the text does not."""
    code = re.split("[-_]", declared.strip().lower())[0]
    code = {"nb": "no", "nn": "no"}.get(code, code) if re.fullmatch("[a-z]{2,3}", code) else ""
    if not text.isascii() and len(_OTHER_SCRIPT.findall(text)) > len(text) * 0.15:
        for script, languages in _SCRIPTS:
            if len(script.findall(text)) > len(text) * 0.08:
                fallback = code if code in languages else languages[0]
                known = fallback in _CYRILLIC
                return (known and _by_words(text, list(_CYRILLIC), fallback)) or fallback
    latin = [language for language in _WORDS if language not in _CYRILLIC]
    return _by_words(text, latin, code) or code or None


def _by_words(text: str, languages: list[str], declared: str) -> str | None:
    words = Counter(text.lower().split())
    scores = {
        language: sum(min(words[word], 4) for word in _WORDS[language] & words.keys())
        for language in languages
    }
    best = max(scores, key=scores.__getitem__)
    if (
        len(_WORDS[best] & words.keys()) < (3 if declared else 2)
        or scores.get(declared, 0) >= scores[best] * 0.75
    ):
        return None
    # A language without a list shares a few short words with those that have one.
    unlisted = declared and declared not in _WORDS and best != "en"
    return None if unlisted else best
