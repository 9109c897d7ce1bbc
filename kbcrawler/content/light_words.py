"""The few words that may differ between two texts that say the same, and those that never may."""

from kbcrawler.content.features import words

_NEGATIONS = words("""
    no not never none nor neither nobody nothing nowhere cannot without except unless non
    nicht nichts nie niemals niemand kein keine keinen keinem keiner keines nein ohne außer weder
    не нет ни нельзя никогда ничего никто без кроме невозможно
    ne pas jamais aucun aucune sans sauf rien ni nunca sin ningún ninguna ninguno nada excepto
    mai senza nessun nessuno nessuna tranne não sem nenhum nenhuma exceto
    niet geen nooit zonder behalve niets
""")
_FILLERS = words("""
    the please kindly very really truly simply actually indeed certainly also
    bitte gern gerne sehr wirklich auch пожалуйста очень действительно также тоже
""")
_SYNONYMS = """
    a an, that which, quickly promptly swiftly rapidly, quick prompt swift rapid fast,
    happy glad pleased delighted, great excellent wonderful fantastic superb outstanding,
    easy simple, easily effortlessly, help assist, helps assists, buy purchase, begin start,
    begins starts, choose select pick, get receive obtain, gets receives, reply respond,
    replies responds, offer provide, offers provides, show display, shows displays, big large,
    need require, needs requires, customer client, customers clients, shop store, often frequently,
    usually normally typically generally, whole entire, while whilst, among amongst,
    schnell rasch zügig, erhalten bekommen, быстро оперативно, купить приобрести
"""
_MEANING = {word: group.split()[0] for group in _SYNONYMS.split(",") for word in group.split()}


def is_negation(word: str) -> bool:
    word = word.lower().replace("’", "'")
    return word in _NEGATIONS or word.endswith("n't") or word.startswith(("n'", "non-"))


def gist(terms: list[str]) -> list[str]:
    """Without fillers, and with one word for its synonyms. A capital may begin a name."""
    plain = (_MEANING.get(term, term) for term in terms if term not in _FILLERS)
    return [term.casefold() if term.isalpha() else term for term in plain]
