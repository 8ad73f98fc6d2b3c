from decimal import Decimal

import pytest

from scrapy_structor.dom.page import Page
from scrapy_structor.values import VALUE_TYPES, ParseContext
from scrapy_structor.values.price import get_price_currency
from scrapy_structor.verticals import load_vertical
from tests.support.books import build_document
from tests.support.networks import get_best_values, predict_page
from tests.support.values import parse_values


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$19.99", "19.99", "USD"),
        ("$1,299", "1299", "USD"),
        ("$19 .99", "19.99", "USD"),
        ("Now only £7.50!", "7.50", "GBP"),
        ("$30 20% off", "30", "USD"),
        ("1.299,00 €", "1299", "EUR"),
        ("1 299,90 €", "1299.90", "EUR"),
        ("216 00 €", "216", "EUR"),
        ("€ 5, 99", "5.99", "EUR"),
        ("49,- €", "49", "EUR"),
        ("CHF 1'299.50", "1299.50", "CHF"),
        ("12x de R$ 99,90", "99.90", "BRL"),
        ("1 299 Kč", "1299", "CZK"),
        ("12 990 ₽", "12990", "RUB"),
        ("Rs. 1,23,456.00", "123456", "INR"),
        ("Rs.499", "499", "INR"),
        ("Rp 1.250.000", "1250000", "IDR"),
        ("1,980円", "1980", "JPY"),
        ("12.5万元", "125000", "CNY"),
        ("19.990000", "19.99", None),
    ],
)
def test_price_gives_its_amount_and_currency(text, amount, currency):
    assert parse_values("price", text) == [Decimal(amount)]
    assert (
        get_price_currency(*VALUE_TYPES["price"].find(text), ParseContext()) == currency
    )


@pytest.mark.parametrize("text", ["$19.99$29.99", "19,99 €29,99 €", "$19.99-$29.99"])
def test_two_prices_in_one_text_stay_apart(text):
    assert parse_values("price", text) == [Decimal("19.99"), Decimal("29.99")]


@pytest.mark.parametrize("text", ["Call us", "Save 20%", "320 pages", "188.904", "$"])
def test_other_texts_give_no_price(text):
    assert parse_values("price", text) == []


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("Size 42 €59.99", "59.99"),
        ("2024 $30", "30"),
        ("19€99", "19.99"),
        ("$20 100 sold", "20"),
        ("$0.125", "0.125"),
        ("１，９８０円", "1980"),
        ("$1.2 million", "1200000"),
    ],
)
def test_ambiguous_price_is_right_or_empty(text, amount):
    assert parse_values("price", text) in ([], [Decimal(amount)])


@pytest.mark.parametrize(
    ("text", "currency"),
    [("$19.99 CAD", "CAD"), ("AU $25.00", "AUD"), ("C $25", "CAD"), ("MX$199", "MXN")],
)
def test_dollar_that_names_its_country_is_not_american(text, currency):
    assert (
        get_price_currency(*VALUE_TYPES["price"].find(text), ParseContext()) == currency
    )


@pytest.mark.parametrize(
    ("text", "declared", "host", "language", "currency"),
    [
        ("$5", None, "shop.com", "en", "USD"),
        ("$5", None, "shop.ca", "en", "CAD"),
        ("$5", None, "shop.com", "es-mx", "MXN"),
        ("$5", None, "shop.co", "en-us", "USD"),
        ("$5", None, "shop.com.co", "es", "COP"),
        ("$5", "AUD", "shop.com", "en", "AUD"),
        ("$5", "EUR", "shop.com", "en", "USD"),
        ("5 €", "USD", "shop.com", "en", "EUR"),
        ("5.00", "PLN", "shop.com", "en", "PLN"),
        ("5 kr", None, "shop.se", "", "SEK"),
        ("5 kr", None, "shop.com", "da", "DKK"),
        ("5 kr", None, "shop.com", "en", None),
        ("¥5", None, "shop.com", "zh", "CNY"),
        ("¥5", None, "shop.jp", "", "JPY"),
        ("5元", "TWD", "shop.tw", "zh-tw", "TWD"),
    ],
)
def test_the_page_resolves_a_shared_sign(text, declared, host, language, currency):
    html = (
        f'<html lang="{language}"><meta itemprop="priceCurrency" content="{declared}">'
    )
    assert (
        get_price_currency(text, Page(f"https://{host}/", html).create_context())
        == currency
    )


def test_struck_out_price_is_the_regular_one():
    prices = "<p><del><b>$30.00</b></del></p><p>$20.00</p>"
    page = build_document(f"<h1>Amber Lantern</h1>{prices}<button>Add to cart</button>")
    values = get_best_values(predict_page(page, vertical=load_vertical("product")))
    assert (values["price"], values["regular_price"]) == (("$20.00",), ("$30.00",))
