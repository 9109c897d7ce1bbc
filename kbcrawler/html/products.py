"""A product's variants, prices and stock, added to its page from the shop's data.

Only what the page does not show is added, and nothing that contradicts what it shows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from html import escape, unescape
from itertools import islice, takewhile
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.html.controls import MOVED, short_text
from kbcrawler.html.markup import JsonObject, load_json, objects, of_type, text_of
from kbcrawler.html.parsing import parse, texts_after
from kbcrawler.html.revealing import ancestors
from kbcrawler.text.lexicon import ANY_LANGUAGE, lexicon_for
from kbcrawler.text.money import AMOUNT, find_money, has_money
from kbcrawler.text.normalize import fold, has_phrase, numbers, tidy
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import word_count

# Shopify's themes get no more variants than this.
_MAX_VARIANTS = 250
# A longer list is of countries or dates.
_MAX_CHOICES = 30
# In characters after its name. A price or a stock label further on may be another product's.
_SUMMARY_LENGTH = 700
# In characters: how far from its name the price in a row or a card may be.
_ROW_LENGTH = 200
# In words, such as "From $5 including tax".
_LONGEST_PRICE = 5
_SHOP_SIGNS = ("variations", "/cart/add", "ProductJson", "data-product-json", "schema.org/Offer")
_CART_FORMS = (
    "form.cart, form.variations_form, form[action*=cart i], form[action*=basket i],"
    " form[class*=product i], form[id*=product i]"
)
_PICKERS = "variant-radios, variant-selects, table.variations"
_PICKER_LABELS = "legend, label.form__label, th label"
_STOCK_LABELS = '[class*="stock" i], [class*="availab" i], [class*="inventory" i]'
# schema.org's ItemAvailability, as the names of phrases in the language files.
_AVAILABILITY = {
    **dict.fromkeys(("instock", "limitedavailability", "onlineonly", "instoreonly"), "in_stock"),
    **dict.fromkeys(("outofstock", "soldout", "discontinued"), "out_of_stock"),
    **dict.fromkeys(("preorder", "presale", "backorder", "madetoorder"), "on_order"),
}
_OLD_PRICE_TYPES = ("StrikethroughPrice", "ListPrice")
_VARYING = ("color", "size", "material", "pattern")
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,6})?")
_AMOUNT = re.compile(AMOUNT)


@dataclass(frozen=True)
class _Variant:
    """`stock` names a phrase, or is empty if unknown. A product's only variant needs no name."""

    name: str
    price: Decimal | None
    old_price: Decimal | None = None
    currency: str = ""
    stock: str = ""


def add_product_data(tree: LexborHTMLParser, html: str, data: list[Any], language: str) -> None:
    """Add what a product's page leaves to its scripts. `data` is the page's JSON-LD."""
    products = [x for x in objects(data) if of_type(x, "Product", "ProductGroup")]
    if not products and not any(sign in html for sign in _SHOP_SIGNS):
        return
    if (heading := _heading(tree, products)) is None:
        return
    title = fold(heading.text())
    own = next((x for x in products if _names(text_of(x.get("name")), title)), {})
    offers = list(islice(_json_ld_variants(own), _MAX_VARIANTS))
    variants = _woocommerce_variants(tree) or _shopify_variants(tree, title) or offers
    variants = variants or _microdata_variants(heading)
    is_choice = bool(variants[1:]) and all(x.name for x in variants)
    if not is_choice:
        _list_choices(tree)
    if not variants:
        return
    tag = tree.css_first('meta[property$=":price:currency"]')
    currency = next((x.currency for x in offers), "") or (tag.attrs.sget("content") if tag else "")
    variants = [replace(x, currency=x.currency or currency) for x in variants[:_MAX_VARIANTS]]
    summary = _Summary(heading, variants, language)
    if is_choice:
        lines = [summary.variant_line(variant) for variant in dict.fromkeys(variants)]
        markup = "".join(f"<li>{line}</li>" for line in lines if line)
        _insert(tree, summary.end, "ul", markup)
        if all(lines):  # the list takes the place of the options, under their labels
            pickers = tree.css(_PICKERS)[:1]
            labels = [tidy(x.text()).rstrip(":") for p in pickers for x in p.css(_PICKER_LABELS)]
            _insert(tree, summary.end, "p", escape(" / ".join(labels)) + ":" * bool(labels))
            for picker in pickers:
                picker.attrs[MOVED] = ""
    else:
        _insert(tree, summary.end, "p", summary.product_line(variants))


class _Summary:
    """What the page shows beside a product's name, and the lines that would complete it."""

    def __init__(self, heading: LexborNode, variants: list[_Variant], language: str) -> None:
        self._lexicon = lexicon_for(language)
        self._text, self.end = "", heading
        texts = list(texts_after(heading))
        for node in texts:
            if len(self._text) > _SUMMARY_LENGTH:
                break
            if (text := node.text_content or "").strip() or not self._text.endswith(" "):
                self._text += " " * (self._text[-1:].isalnum() and text[:1].isalnum())
                self._text += re.sub(r"\s+", " ", text)
                # A sum in a sentence, such as the least order for free delivery, is no price.
                is_label = word_count(text) <= _LONGEST_PRICE
                if self.end is heading and is_label and has_money(self._text[-len(text) - 8 :]):
                    self.end = node
        shows_price = self.end is not heading
        self.end = _block_round(self.end, heading)
        self._body = [heading, *ancestors(heading)][-1]
        rest = tidy(" ".join(node.text_content or "" for node in texts))
        # Some themes put the price above the name.
        first = texts[0].mem_id if texts else None
        before = takewhile(lambda x: x.mem_id != first, texts_after(self._body, inside=True))
        above = tidy(" ".join(node.text_content or "" for node in before))[-_ROW_LENGTH:]
        shown = [found[0] for found in find_money(f"{self._text} | {above} | {rest}")]
        prices = {_key(x.price) for x in variants if x.price is not None}
        self._model = next((money for money in shown if numbers(money) & prices), "")
        # Data in another currency, before tax or out of date does not override the page.
        self._contradicts = shows_price and not self._model
        self._has_rows = all(_has_row(rest, variant) for variant in variants)

    def variant_line(self, variant: _Variant) -> str:
        """Return a variant's name with its price and stock, or nothing if the page has them."""
        price, stock = self._price(variant), self._stock(variant.stock)
        if self._has_rows:
            if variant.stock in ("", "in_stock") or self._shows_stock():
                return ""
            price = ""
        details = ", ".join(filter(None, (price, stock)))
        return f"{escape(variant.name)}: {details}" if details else escape(variant.name)

    def product_line(self, variants: list[_Variant]) -> str:
        """Return the price and stock that all the offers share, each unless the page shows one."""
        first, price = variants[0], ""
        priced = sorted((x for x in variants if x.price), key=lambda x: x.price or 0)
        if priced and not self._model and len({x.currency for x in priced}) == 1:
            ends = dict.fromkeys(map(self._price, (priced[0], priced[-1])))
            price = " – ".join(filter(None, ends))
        is_one_stock = len({x.stock for x in variants}) == 1
        stock = self._stock(first.stock) if is_one_stock and not self._shows_stock() else ""
        return ", ".join(filter(None, (price, stock)))

    def _shows_stock(self) -> bool:
        words = (self._lexicon.phrase(name) for name in set(_AVAILABILITY.values()))
        labels = (short_text(node, 10) for node in self._body.css(_STOCK_LABELS)[:20])
        shown = fold(self._text)
        return ANY_LANGUAGE.contains("stock_status", self._text) or any(
            has_phrase(shown, fold(text)) for text in (*words, *labels) if text and fold(text)
        )

    def _stock(self, name: str) -> str:
        return escape(self._lexicon.phrase(name)) if name else ""

    def _price(self, variant: _Variant) -> str:
        if not variant.price or self._contradicts or not (self._model or variant.currency):
            return ""
        price = self._money(variant.price, variant.currency)
        if variant.old_price and variant.old_price > variant.price:
            return f"<del>{self._money(variant.old_price, variant.currency)}</del> {price}"
        return price

    def _money(self, amount: Decimal, currency: str) -> str:
        """Written as the page writes its own price, if it shows one."""
        figures = list(_AMOUNT.finditer(self._model))
        shown = figures[0][0] if figures else ""
        cents = re.search(r"[.,](?=\d\d$)", shown)
        places = max(2 if cents or amount % 1 else 0, len(_key(amount).partition(".")[2]))
        thousands = re.search(r"\D(?=\d{3})", shown)
        marks = {",": thousands[0] if thousands else "", ".": cents[0] if cents else "."}
        figure = f"{amount:,.{places}f}".translate(str.maketrans(marks))
        if not figures:
            return escape(f"{figure} {currency}")
        return escape(self._model[: figures[0].start()] + figure + self._model[figures[-1].end() :])


def _has_row(text: str, variant: _Variant) -> bool:
    """Whether the text has the variant's price soon after its name, as a table or a card does."""
    if variant.price is None or not variant.name:
        return False
    places = islice(re.finditer(rf"(?<!\w){re.escape(variant.name)}(?!\w)", text), 10)
    sums = (x for at in places for x in find_money(text[at.end() : at.end() + _ROW_LENGTH])[:2])
    return any(_key(variant.price) in numbers(money[0]) for money in sums)


def _heading(tree: LexborHTMLParser, products: list[JsonObject]) -> LexborNode | None:
    """The page's main heading. Some themes have the `h1` round their logo."""
    headings = [x for x in tree.css("main h1") + tree.css("h1") if short_text(x)][:10]
    names = [text_of(product.get("name")) for product in products[:_MAX_VARIANTS]]
    lower = tree.css("h2")[:10] if len(products) == 1 else []
    named = (x for x in headings + lower if any(_names(name, fold(x.text())) for name in names))
    return next(named, headings[0] if headings else None)


def _names(name: str, title: str) -> bool:
    """Whether a name in the data is the heading's, perhaps with a brand or the shop's name."""
    name = unescape(name)
    short, long = sorted((fold(name), title), key=len)
    is_most = len(short) * 2 > len(long) and has_phrase(long, short)
    return is_most or title in map(fold, title_parts(name)[:1])


def _block_round(node: LexborNode, heading: LexborNode) -> LexborNode:
    """The outermost element round the shown price that holds little else."""
    holders = {x.mem_id for x in ancestors(heading)}
    for parent in ancestors(node):
        is_inline = parent.tag in ("span", "bdi", "a", "b", "strong", "s", "del", "ins", "p")
        if parent.mem_id in holders or (not is_inline and len(tidy(parent.text())) > 120):
            break
        node = parent
    table = next((x for x in ancestors(node) if x.tag in ("table", "ul", "dl", "select")), None)
    return table if table is not None and table.mem_id not in holders else node


def _insert(tree: LexborHTMLParser, after: LexborNode, tag: str, markup: str) -> None:
    if markup:
        node = tree.create_node(tag)
        node.inner_html = markup
        after.insert_after(node)


def _list_choices(tree: LexborHTMLParser) -> None:
    """With no data, the options of the order form at least name the variants."""
    form = next((x for x in tree.css(_CART_FORMS) if x.css_first("select")), None)
    for select in form.css("select")[:10] if form else ():
        options = [tidy(x.text()) for x in select.css("option") if x.attrs.get("value", "-")]
        # Options with a price are read as they are, and bare numbers are quantities.
        names = [name for name in options if not has_money(name)]
        is_quantity = all(name.rstrip("+").isdigit() for name in names) and "1" in names
        is_shown = all(x.tag != "noscript" for x in ancestors(select))
        if form and names and is_shown and not is_quantity and 1 < len(options) <= _MAX_CHOICES:
            labels = (x for x in form.css("label[for]") if x.attrs["for"] == select.id)
            label = next((f"{tidy(x.text()).rstrip(':')}: " for x in labels), "")
            _insert(tree, form, "p", escape(label + ", ".join(names)))


def _amount(value: object) -> Decimal | None:
    text = text_of(value)
    return Decimal(text) if _PLAIN_NUMBER.fullmatch(text) else None


def _cents(value: object) -> Decimal | None:
    amount = _amount(value)
    return amount / 100 if amount and "." not in text_of(value) else amount


def _key(amount: Decimal) -> str:
    """As `numbers` spells it."""
    return f"{amount.normalize():f}"


def _stock_of(is_in_stock: object) -> str:
    return ("in_stock" if is_in_stock else "out_of_stock") if isinstance(is_in_stock, bool) else ""


def _listed(value: object) -> list[JsonObject]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items[:_MAX_VARIANTS] if isinstance(item, dict)]


def _woocommerce_variants(tree: LexborHTMLParser) -> list[_Variant]:
    form = tree.css_first("form[data-product_variations]")
    # A listing, or a related product's card, has such forms too.
    if form is None or any(x.tag == "li" for x in ancestors(form)):
        return []
    labels = {
        select.attrs.sget("name"): {
            value: tidy(x.text()) for x in select.css("option") if (value := x.attrs.get("value"))
        }
        for select in form.css("select")
    }
    variants = []
    for item in _listed(load_json(form.attrs.sget("data-product_variations"))):
        names = []
        for attributes in _listed(item.get("attributes")):
            for key, value in attributes.items():
                # An empty value stands for any of the options.
                options, slug = labels.get(key, {}), text_of(value)
                names.append(options.get(slug, slug) if slug else ", ".join(options.values()))
        notice = parse(text_of(item.get("availability_html")))
        is_on_order = notice.css_first(".available-on-backorder") is not None
        variant = _Variant(
            name=" / ".join(filter(None, names)),
            price=_amount(item.get("display_price")),
            old_price=_amount(item.get("display_regular_price")),
            stock="on_order" if is_on_order else _stock_of(item.get("is_in_stock")),
        )
        variants += [variant] if item.get("variation_is_visible", True) else []
    return variants


def _shopify_variants(tree: LexborHTMLParser, title: str) -> list[_Variant]:
    """A theme prints the product, or its list of variants, as JSON with prices in cents."""
    for script in tree.css('script[type="application/json"]'):
        value = load_json(text) if '"available"' in (text := script.text()) else None
        owner = ""
        if isinstance(value, dict):
            product = next(iter(_listed(value.get("product"))), value)
            owner, value = text_of(product.get("title")), product.get("variants")
        items = [item for item in _listed(value) if {"title", "price", "available"} <= item.keys()]
        names = (owner or text_of(x.get("name")).removesuffix(f" - {x['title']}") for x in items)
        # Without the product's name, only the place of the data says whose it is.
        is_picker = script.parent is not None and script.parent.css_matches(_PICKERS)
        if items and all(_names(name, title) if name else is_picker for name in names):
            return [
                _Variant(
                    name=text_of(item.get("title")),
                    price=_cents(item.get("price")),
                    old_price=_cents(item.get("compare_at_price")),
                    stock=_stock_of(item.get("available")),
                )
                for item in items
            ]
    return []


def _json_ld_variants(product: JsonObject) -> Iterator[_Variant]:
    group = text_of(product.get("name"))
    for item in _listed(product.get("hasVariant")) or [product]:
        traits = " / ".join(filter(None, (text_of(item.get(key)) for key in _VARYING)))
        for outer in _listed(item.get("offers")):
            for offer in _listed(outer.get("offers")) or [outer]:
                offered = next(iter(_listed(offer.get("itemOffered"))), {})
                names = (unescape(text_of(x.get("name"))) for x in (offer, offered, item))
                own = (name.removeprefix(unescape(group)).lstrip(" -–,:|") for name in names)
                name = next(filter(None, own), traits) or text_of(offer.get("sku"))
                ends = [offer[key] for key in ("lowPrice", "highPrice") if key in offer]
                if ends and "price" not in offer:
                    yield from (_offer(offer | {"price": end}, "") for end in ends)
                else:
                    yield _offer(offer, name)


def _offer(offer: JsonObject, name: str) -> _Variant:
    specified = _listed(offer.get("priceSpecification"))
    old = [x for x in specified if text_of(x.get("priceType")).endswith(_OLD_PRICE_TYPES)]
    # Any other kind of price, such as a member's or one for a quantity, is not the product's.
    plain = [x for x in specified if not x.keys() & {"priceType", "validForMemberTier"}]
    priced = next((x for x in (offer, *plain) if "price" in x), offer)
    return _Variant(
        name=name,
        price=_amount(priced.get("price")),
        old_price=_amount(old[0].get("price")) if old else None,
        currency=text_of(priced.get("priceCurrency") or offer.get("priceCurrency")),
        stock=_AVAILABILITY.get(
            re.split("[/:]", text_of(offer.get("availability")))[-1].lower(), ""
        ),
    )


def _microdata_variants(heading: LexborNode) -> list[_Variant]:
    scopes = (x for x in ancestors(heading) if x.attrs.sget("itemtype").endswith("/Product"))
    product = next(scopes, None)
    offer = product.css_first("[itemprop=offers]") if product else None
    values = {
        node.attrs.sget("itemprop"): node.attrs.get("content") or node.attrs.get("href")
        for node in (offer.css("[itemprop]") if offer else ())
    }
    return [_offer(values, "")] if values else []
