"""Currencies of the world, and what a page declares about its own."""

import re
from decimal import Decimal

import pytest
from babel import Locale, localedata
from babel.languages import get_official_languages
from babel.numbers import get_territory_currencies

from scrapy_structor.dom.page import Page
from scrapy_structor.values import ParseContext
from scrapy_structor.values.currency import get_currency_codes
from scrapy_structor.values.price import find_prices, get_price_currency, parse_price


def read_prices(text, host="shop.com", language="en", html=""):
    context = Page(
        f"https://{host}/", f'<html lang="{language}">{html}'
    ).create_context()
    return [
        (amount, get_price_currency(part, context))
        for part in find_prices(text)
        if (amount := parse_price(part, context)) is not None
    ]


def test_every_iso_code_is_a_sign():
    assert len(get_currency_codes()) > 150
    for code in get_currency_codes():
        assert read_prices(f"{code} 12.50") == [(Decimal("12.50"), code)]


def test_every_local_sign_in_babel_gives_its_currency_in_its_country():
    failures = set()
    for identifier in localedata.locale_identifiers():
        language, *_, territory = identifier.split("_") * 2
        if language not in get_official_languages(territory, de_facto=True):
            continue
        for code in get_territory_currencies(territory):
            symbol = Locale.parse(identifier).currency_symbols.get(code, code)
            sign = " ".join(re.sub("[\u200b\u200f]", "", symbol).split())
            prices = read_prices(f"{sign} 125", language=f"en-{territory}")
            if sign and prices != [(125, code)]:
                failures.add((sign, code, identifier))
    assert not failures


@pytest.mark.parametrize(
    ("text", "host", "amount", "currency"),
    [
        ("KD 3.250", "shop.com", "3.250", "KWD"),
        ("KWD 1,250", "shop.com", "1250", "KWD"),
        ("OMR 1,204.750", "shop.com", "1204.750", "OMR"),
        ("49,900 DT", "shop.tn", "49.900", "TND"),
        ("1 249,000 TND", "shop.tn", "1249", "TND"),
        ("$19.990", "shop.cl", "19990", "CLP"),
        ("250.000đ", "shop.com", "250000", "VND"),
        ("٢٬٣٠٠٫٧٥ د.إ", "shop.com", "2300.75", "AED"),
        ("৳ ৪৫০", "shop.com", "450", "BDT"),
        ("￥２，４８０", "shop.jp", "2480", "JPY"),
        ("1万2000円", "shop.com", "12000", "JPY"),
        ("£1.25 million", "shop.com", "1250000", "GBP"),
        ("₹45 Lakh", "shop.com", "4500000", "INR"),
        ("£.80", "shop.com", "0.80", "GBP"),
        ("Only 65p each", "shop.com", "0.65", "GBP"),
        ("79¢", "shop.ca", "0.79", "CAD"),
        ("$12⁴⁹", "shop.com", "12.49", "USD"),
        ("7 Lei 49", "shop.com", "7.49", "RON"),
        ("2.499,90 Lei", "shop.md", "2499.90", "MDL"),
        ("S/. 89.90", "shop.com", "89.90", "PEN"),
        ("R 1 299", "shop.co.za", "1299", "ZAR"),
        ("$18 24 pack", "shop.com", "18", "USD"),
        ("$18 250 ml", "shop.com", "18", "USD"),
        ("$18 49 each", "shop.com", "18.49", "USD"),
        ("£90", "shop.eg", "90", "EGP"),
        ("90,000 تومان", "shop.ir", "90000", None),
    ],
)
def test_local_formats_give_amount_and_currency(text, host, amount, currency):
    assert read_prices(text, host) == [(Decimal(amount), currency)]


@pytest.mark.parametrize(
    "text", ["TOP 10", "AMD 5600", "KD55", "R 500", "1.50 L", "2.40 KGS", "1080p", "4K"]
)
def test_words_units_and_models_are_no_prices(text):
    assert read_prices(text) == []


@pytest.mark.parametrize(
    ("html", "currency"),
    [
        ('<script>{"priceCurrency": "NZD"}</script>', "NZD"),
        ("<meta content='NZD' itemprop='priceCurrency'>", "NZD"),
        ('<span itemprop="priceCurrency">NZD</span>', "NZD"),
        ('<meta property="og:price:currency" content="NZD">', "NZD"),
        ('<script>{"shop": {"currencyCode": "NZD"}}</script>', "NZD"),
        ('<script>Shopify.currency = {"active":"NZD"}</script>', "NZD"),
        ('<script>{"currency": "CAD", "priceCurrency": "NZD"}</script>', "NZD"),
        ('<script>[{"currency": "CAD"}, {"currency": "NZD"}]</script>', "USD"),
        ('<script>{"currency": "EUR"}</script>', "USD"),
    ],
)
def test_declaration_resolves_a_shared_sign(html, currency):
    assert read_prices("$5", html=html) == [(5, currency)]


@pytest.mark.parametrize(
    ("currency", "amount"), [("JOD", Decimal("12.500")), ("CLP", 12500), ("USD", None)]
)
def test_the_declared_currency_resolves_three_final_digits(currency, amount):
    page = Page("https://shop.com/", f'{{"priceCurrency": "{currency}"}}')
    assert parse_price("12.500", page.create_context()) == amount


def test_context_without_a_page_declares_nothing():
    assert get_price_currency("12.50", ParseContext()) is None
