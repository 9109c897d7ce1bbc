import pytest

from kbcrawler.providers.verifier import Quote, entailment, unsupported, without_yes_or_no
from kbcrawler.providers.verifier.reading import read_premise

REBATE = "With a plan from your doctor, you may be eligible for a rebate."
DOGS = "Dogs are not allowed, except guide dogs."
HOURS = "Mon: 8:30 am - 6:00 pm Tues: Closed Wed: 10:00 am - 7:00 pm Thurs: 8:30 am - 4:00 pm"
LOCKER = "A locker costs $12 per month."
LATE = "We will send you a reminder. A fee may be added to late invoices."
STAYS = "Summer (1 June - 31 August): 5-night minimum stay • Christmas: 3-night minimum stay"
PAYMENT = "We take cash and cheques (we are not set up for credit cards)."
CARDS = "We accept cash, Visa and American Express as well as Care Credit."
GEARS = "We repair the gearboxes of vans and small lorries."
SERVICE = "A boiler service is from £80. We do not work on oil boilers."
TABLE = """|  |  |  |
| --- | --- | --- |
| Days a week | Babies | Toddlers |
| 3 | $305 | $260 |"""
LOAD = "The van carries up to 2,500 kg."
BAKING = "We have been baking for over 30 years."
OPENING = "周一至周五 9:00-18:00,周六 10:00-16:00"


@pytest.mark.parametrize(
    ("language", "quote", "statement"),
    [
        ("en", REBATE, "With a plan from your doctor, you will be eligible for a rebate."),
        ("it", "Il prezzo può aumentare.", "Il prezzo aumenterà sicuramente."),
        ("en", HOURS, "We are closed on Wednesdays."),
        ("en", HOURS, "We are open only on Wednesdays."),
        ("ja", "土曜 10:00〜15:00 日曜 休業", "土曜は休業です。"),
        ("en", STAYS, "Stay at least 5 nights at Christmas and 3 nights in summer."),
        ("en", LATE, "A fee will be added to late invoices."),
        ("es", "El precio puede subir en verano.", "El precio subirá en verano."),
        ("de", "Manchmal liefern wir am selben Tag.", "Wir liefern am selben Tag."),
        ("en", PAYMENT, "We take cash, cheques and credit cards."),
        ("en", GEARS, "We repair the engines of vans and small lorries."),
        ("ru", "Замена масла стоит 900 рублей.", "Замена фильтра стоит 900 рублей."),
        ("en", TABLE, "Three days a week cost $260 for babies."),
        ("en", "½ dozen eggs cost $4.", "Ten eggs cost $4."),
        ("en", "The bar opens at 4pm and the kitchen at 5pm.", "Il bar apre alle 17."),
    ],
)
def test_a_statement_that_changes_the_sense_is_refused(language, quote, statement):
    assert unsupported(statement, [Quote(quote, language=language)])


@pytest.mark.parametrize(
    ("language", "quote", "statement", "fault"),
    [
        ("en", DOGS, "No, except guide dogs.", "yes or no"),
        ("en", "Can I bring a cat? Yes, you can.", "Yes, you can.", "yes or no"),
        ("en", "We do not deliver on Sundays.", "Yes, on Sundays.", "yes or no"),
        ("en", LOCKER, "A locker costs $12 a week.", "unit"),
        ("en", "Corkage is a flat $8.", "Corkage is $8 per bottle.", "unit"),
        ("de", "Die Fähre fährt 3 mal täglich.", "Die Fähre fährt 3 mal pro Woche.", "unit"),
        ("en", HOURS, "On Wednesdays we are open from 8:30 am to 7 pm.", "number"),
        ("en", "Delivery takes 2 to 3 days.", "Delivery takes 2 to 3 weeks.", "number"),
        ("zh", OPENING, "周日 10:00-16:00 营业。", "day"),
        ("ja", "定休日は水曜日です。", "They are closed on Thursdays.", "day"),
        ("ja", "営業時間 9:00〜18:30（水曜定休）", "They are closed on Thursdays.", "day"),
        ("en", LOAD, "The van carries up to 2.5 kg.", "number"),
        ("en", LOAD, "The van carries up to 25 tonnes.", "number"),
        ("en", BAKING, "We have been baking for over four decades.", "number"),
        ("en", "The boat takes 30 guests.", "O barco leva quarenta convidados.", "number"),
        ("en", SERVICE, "A boiler service costs £80.", "limit"),
        ("en", "Ask for Nora Quill.", "Ask for Nora Quall.", "name"),
    ],
)
def test_an_exact_check_says_what_is_wrong(language, quote, statement, fault):
    assert fault in unsupported(statement, [Quote(quote, language=language)])


@pytest.mark.parametrize(
    ("language", "quote", "statement"),
    [
        ("en", REBATE, "With a plan from your doctor, you could be eligible for a rebate."),
        ("en", DOGS, "No, dogs are not allowed, except guide dogs."),
        ("en", CARDS, "We accept American Express, as well as cash and Visa."),
        ("en", LOCKER, "A locker costs $12 monthly."),
        ("en", HOURS, "We are closed on Tuesdays."),
        ("en", HOURS, HOURS),
        ("en", HOURS, "On Wednesdays we are open until 7 pm."),
        ("en", LATE, "You will be sent a reminder."),
        ("en", PAYMENT, "We take cheques and cash."),
        ("en", "There is no charge for parking.", "Parking is free."),
        ("en", "Do not hesitate to call our office.", "You can call our office."),
        ("en", "Hats may be worn indoors.", "Hats are allowed indoors."),
        ("en", TABLE, "Three days a week cost $260 for toddlers."),
        ("en", "Delivery takes 48 to 72 hours.", "Delivery takes two to three days."),
        ("en", "Our shop is at 12 Maple Blvd.", "Our shop is at 12 Maple Boulevard."),
        ("en", "Our shop is at 12 Maple Boulevard.", "Our shop is at 12 Maple Blvd."),
        ("en", "We ship across the UK.", "We ship across the United Kingdom."),
        ("en", "We ship across the United Kingdom.", "We ship across the UK."),
        ("en", "Open on Mondays 9-5 and at weekends 10-2.", "We are open on Saturdays."),
        ("es", "Lunes a viernes: 8:00 a 15:00 h.", "Los martes abrimos de 8 a 15 h."),
        ("es", "El lavado cuesta S/ 20.00.", "El lavado tiene un precio de S/ 20."),
        ("nl", "Open ma t/m vr en op zaterdag.", "We zijn op vrijdag open."),
        ("en", LOAD, "The van carries up to 2.5 tonnes."),
        ("en", BAKING, "We have been baking for over three decades."),
        ("de", "Wir backen seit 20 Jahren.", "Wir backen seit zwei Jahrzehnten."),
        ("en", "Half a dozen eggs cost $4.", "Six eggs cost $4."),
        ("en", "½ dozen eggs cost $4.", "Six eggs cost $4."),
        ("ja", "送料は600円/箱です。", "送料は1箱につき600円です。"),
        (
            "en",
            "The hall takes 80 guests at seated dinners.",
            "The hall takes 80 guests for a sit-down dinner.",
        ),
        ("en", "OpenTuesday–Saturday", "We are open Tuesday to Saturday."),
        ("ru", "Занятия ведёт Анна.", "Занятия проходят у Анны."),
        ("zh", OPENING, "On Saturdays it is open from 10 am to 4 pm."),
    ],
)
def test_a_statement_that_keeps_the_sense_passes(language, quote, statement):
    assert unsupported(statement, [Quote(quote, language=language)]) is None


@pytest.mark.parametrize(
    ("quote", "read"),
    [
        ("Wash\n\n$20\n\nTrim\n\nFrom $30", "Wash: $20. Trim: From $30."),
        ("$20\n\nWash\n\n$30\n\nTrim", "$20. Wash. $30. Trim."),
        ("Wash\n\n$20 Trim", "Wash. $20 Trim."),
    ],
)
def test_a_price_on_its_own_line_is_read_with_the_name_above_it(quote, read):
    assert read_premise([Quote(quote, language="en")], "", "").text == read


def test_a_price_is_refused_if_another_of_the_quotes_fits_better(monkeypatch):
    def judge(premise, claim):
        return entailment._LogOdds(7.0 if "$30" in claim.text else 4.5, -5.0)

    monkeypatch.setattr(entailment, "_judge", judge)
    quotes = [Quote("Wash $20 Trim $30 Colour $60", language="en")]
    assert unsupported("A trim costs $20.", quotes) == "belongs to another name"
    assert unsupported("A trim costs $30.", quotes) is None


def test_a_title_lends_its_price_only_to_a_quote_that_has_none():
    title, statement = "Glasses from £29", "Computer glasses are from £29."
    own = Quote("Computer glasses are from £32.", title, "en")
    assert unsupported(statement, [own]) == "number not in its quote"
    assert unsupported("Glasses are from £29.", [Quote("We make glasses.", title, "en")]) is None


@pytest.mark.parametrize(
    ("statement", "rest"),
    [
        ("不，我们周日不送货。", "我们周日不送货。"),
        ("Yes we close on Sundays.", "We close on Sundays."),
        ("No we close on Sundays.", "We close on Sundays."),
        ("Yes, of course! We close on Sundays.", "We close on Sundays."),
        (
            "We close on Sundays. Yes, we open on Mondays.",
            "We close on Sundays. We open on Mondays.",
        ),
        ("We close on Sundays, yes.", "We close on Sundays."),
        ("Leider nein. Wir liefern sonntags.", "Wir liefern sonntags."),
    ],
)
def test_an_unchecked_yes_or_no_is_removed(statement, rest):
    assert without_yes_or_no(statement) == rest


@pytest.mark.parametrize(
    "statement",
    ["No dogs are allowed.", "No. 5 is free.", "Correct posture helps.", "Natürlich liefern wir."],
)
def test_a_word_that_belongs_to_its_sentence_stays(statement):
    assert without_yes_or_no(statement) == statement
