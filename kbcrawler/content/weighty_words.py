"""Ordinary-looking words on which a fact turns."""

from kbcrawler.content.signs import words

# The languages whose negations are listed here.
LANGUAGES = frozenset({"en", "de", "ru", "fr", "es", "it", "pt", "nl"})


_NEGATIONS = words("""
    no not never none nor neither nobody nothing nowhere cannot without except unless non
    nicht nichts nie niemals niemand kein keine keinen keinem keiner keines nein ohne außer weder
    не нет ни нельзя никогда ничего никто без кроме невозможно
    ne pas jamais aucun aucune sans sauf rien ni nunca sin ningún ninguna ninguno nada excepto
    mai senza nessun nessuno nessuna tranne não sem nenhum nenhuma exceto
    niet geen nooit zonder behalve niets
""")
_OTHERS = words("""
    zero one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty
    forty fifty sixty seventy eighty ninety hundred thousand million billion half double twice
    once first second third last next previous
    seconds minute minutes hour hours day days week weeks month months year years hourly daily
    weekly monthly quarterly yearly annual annually weekdays weekends morning evening night am pm
    ms mm cm m km mg g kg lb lbs oz ml l miles feet inches metres meters dollars euros pounds cents
    percent free paid only all any some always sometimes rarely must may should can required
    optional mandatory allowed permitted forbidden prohibited banned before after above below over
    under more less fewer most least minimum maximum min max higher lower earlier later open closed
    on off true false yes and or with accept accepted reject rejected refuse refused allow deny
    enable enabled disable disabled include includes included including exclude excludes excluded
    excluding increase increases decrease decreases add adds remove removes start stop public
    private left right north south east west new old small medium large red green blue black white
    null eins zwei drei vier fünf sechs sieben acht neun zehn zwölf zwanzig hundert tausend
    täglich wöchentlich monatlich jährlich kostenlos kostenpflichtig nur alle immer muss kann darf
    vor nach über unter mehr weniger mindestens höchstens erlaubt verboten geöffnet geschlossen
    und oder mit inklusive zuzüglich netto brutto
    один одна одного два две двух три трех трёх четыре пять пяти шесть семь восемь девять десять
    сто тысяч минут час часа часов день дня дней неделю недели недель месяц месяца месяцев год года
    лет ежедневно еженедельно ежемесячно ежегодно рублей бесплатно платно только все всегда можно
    нужно до после от более менее больше меньше разрешено запрещено и или с
    понедельник вторник среду четверг пятницу субботу воскресенье января февраля марта апреля мая
    июня июля августа сентября октября ноября декабря
""")


def is_negation(word: str) -> bool:
    word = word.lower().replace("’", "'")
    return word in _NEGATIONS or word.endswith("n't") or word.startswith(("n'", "non-"))


def is_weighty(word: str) -> bool:
    """Anything but a plain word in lower case may be a number, a name or code."""
    return not (word.isalpha() and word.islower()) or word in _OTHERS or is_negation(word)
