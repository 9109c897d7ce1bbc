import pytest

from kbcrawler.content.opening_hours import find_clock_ranges
from kbcrawler.text.contacts import (
    decode_cloudflare_email,
    find_emails,
    find_phones,
    is_email,
    phone_key,
    undisguise_emails,
)
from kbcrawler.text.dates import (
    has_day_and_month,
    has_day_range,
    read_date,
    without_dates,
)
from kbcrawler.text.money import (
    currency_of,
    currency_pattern,
    find_money,
    has_money,
    price_sums,
)


def texts(matches):
    return [match[0] for match in matches]


@pytest.mark.parametrize(
    ("money", "currency"),
    [
        *[("$19.99", "$"), ("US$ 5", "$"), ("20 CAD", "$"), ("£1,500", "£"), ("GBP12", "£")],
        *[("20–30 €", "€"), ("20 bis 30 Euro", "€"), ("1\u202f500 euros", "€"), ("EUR 9,-", "€")],
        *[("100 zł", "zł"), ("100 PLN", "zł"), ("249 kr", "kr"), ("kr. 249", "kr")],
        *[("1 200 Kč", "kč"), ("CHF 1'200", "chf"), ("Rs. 500", "rs"), ("₩9,000", "₩")],
        *[("KSh 7,500", "ksh"), ("KES 7,500", "ksh"), ("Tsh. 900", "tsh"), ("USH 80", "ush")],
        *[("2 500 FCFA", "fcfa"), ("300 Kz", "kz"), ("Dhs 85", "dhs"), ("85 dhs", "dhs")],
        *[("1 500 руб.", "₽"), ("300 рублей", "₽"), ("300р", "₽"), ("90 грн", "₴")],
        *[("1,000円", "¥"), ("3万円", "¥"), ("￥500", "¥"), ("88元", "¥"), ("45.-", "")],
    ],
)
def test_money(money, currency):
    assert texts(find_money(f"Tea: {money}, daily")) == [money]
    assert currency_of(money) == currency


def test_money_in_a_script_without_spaces():
    assert texts(find_money("料金は1,000円です。送料¥500。")) == ["1,000円", "¥500"]


@pytest.mark.parametrize(
    "text",
    ["PHP 8", "TOP 10", "12 AWG", "20 Ft", "3.-5. Mai", "5 Europeans", "стр. 5", "3 рубашки", "$x"],
)
def test_what_is_no_money(text):
    assert not has_money(text)


def test_large_sums_are_no_prices():
    text = "We raised $3.8M, $150K and €2 Mio. A wash is $5 mild, or $9 billed monthly."
    assert texts(price_sums(text)) == ["$5", "$9"]


def test_a_currency_without_an_amount():
    assert all(map(currency_pattern().search, ["Price (EUR)", "Цена, руб.", "料金（円）"]))
    assert not currency_pattern().search("Europe")


@pytest.mark.parametrize(
    "text",
    [
        *("Since 2024-03-03T10:00", "3.3.2024", "3rd of March 2024", "Mar. 3, 2024"),
        *("am 3. März 2024", "3 марта 2024 г.", "le 3 mars 2024", "3 de marzo de 2024"),
        *("3 marzo 2024", "3 de março de 2024", "3 mrt 2024", "公開2024年3月3日", "3 мар 2024"),
    ],
)
def test_read_date(text):
    assert read_date(text) == "2024-03-03"


@pytest.mark.parametrize(
    "text",
    ["03/04/2024", "May 2024", "31.02.2024", "1970-01-01", "3 markets 2024", "Decks 3, 2024"],
)
def test_what_is_no_full_date(text):
    assert read_date(text) is None


def test_without_dates():
    assert without_dates("Built Tue, 5 Mar 2024 at 10:15 pm by us") == "Built  by us"
    assert without_dates("From May 2024 to 03/04/25.") == "From  to ."
    assert without_dates("Marketing 2024") == "Marketing 2024"


def test_days_and_hours():
    assert all(map(has_day_and_month, ["25 December", "May 3", "am 3. Oktober", "5月3日"]))
    assert not has_day_and_month("Mon-Fri 9-5, hours may vary, 4 out of 5")
    assert all(map(has_day_range, ["Mon–Fri", "Montag bis Freitag", "пн-пт", "Sat. - Sun."]))
    assert not has_day_range("month to month, satin-sunset")
    text = "9am to 5 p.m., 8 bis 18 Uhr, с 9:00 до 18:00, 9h30-12h, 9時～18時, ages 9-12"
    expected = ["9am to 5 p.m.", "8 bis 18 Uhr", "9:00 до 18:00", "9h30-12h", "9時～18時"]
    assert texts(find_clock_ranges(text)) == expected


def test_emails():
    text = "Write to a.b+c@mail.firm.example. Or ご連絡はinfo@firm.exampleまでお願いします。@handle"
    assert texts(find_emails(text)) == ["a.b+c@mail.firm.example", "info@firm.example"]
    assert is_email("почта@фирма.рф") and not is_email("info@firm.exampleまで")


def test_disguised_emails():
    assert undisguise_emails("info [at] firm (Punkt) example") == "info@firm.example"
    assert undisguise_emails("Mail: info at firm dot example") == "Mail: info@firm.example"
    assert undisguise_emails("Find us at firm dot example") == "Find us at firm dot example"
    hidden = bytes([7, *(byte ^ 7 for byte in b"a@firm.example")]).hex()
    assert decode_cloudflare_email(hidden) == "a@firm.example"
    assert decode_cloudflare_email("xyz") == decode_cloudflare_email("") == ""


@pytest.mark.parametrize(
    "phone",
    [
        *("+44 (0)20 7946 0958", "(212) 555-0142", "555-0142", "030 1234-56", "01.23.45.67.89"),
        *("612 345 678", "8 (495) 123-45-67", "02079460958", "０３－１２３４－５６７８"),
    ],
)
def test_phones(phone):
    assert texts(find_phones(f"Shop: {phone}.")) == [phone]
    assert texts(find_phones(f"電話{phone}まで")) == [phone]


@pytest.mark.parametrize(
    "text",
    [
        *("2019-2024", "2024-03-05 10", "05.03.2024", "9.00 - 17.30", "192.168.10.1", "3.1415926"),
        *("1 500 000", "1000-2000", "$1 234 567 890", "Order 48151623", "/item/555-0142"),
    ],
)
def test_what_is_no_phone(text):
    assert not find_phones(text)


def test_digits_in_one_run_are_a_phone_by_their_label():
    assert texts(find_phones("Call 2125550142")) == texts(find_phones("Tel.2125550142"))
    assert phone_key(find_phones("Call 2125550142")[0][0]) == phone_key("+1 212-555-0142")


@pytest.mark.parametrize(
    ("text", "sums"), [("Lesson$18.000", ["$18.000"]), ("Trim£25", ["£25"]), ("match$1", [])]
)
def test_a_sum_may_be_glued_to_its_name(text, sums):
    assert [found[0] for found in find_money(text)] == sums
