import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_structor.values.availability import (
    compile_state_patterns,
    parse_availability,
)
from tests.support.values import parse_values

STATEMENTS = {
    "InStock": "In stock|10 in stock|Only 3 left|Ships within 2 days|Auf Lager|En stock"
    "|Disponível|Op voorraad|Skladem|В наличии|在庫あり|https://schema.org/InStock",
    "OutOfStock": "Out of stock|Not in stock|Currently unavailable|No longer available"
    "|Nicht mehr lieferbar|Rupture de stock|No disponible|Indisponível|Non disponibile"
    "|Niet op voorraad|Niedostępny|Není skladem|Нет в наличии|Stokta yok|売り切れ"
    "|http://schema.org/SoldOut|Out-of-stock",
    "PreOrder": "Pre-order|Available to pre-order|Jetzt vorbestellen|Précommande"
    "|Предзаказ|https://schema.org/PreOrder",
}
NOT_IN_STOCK = (
    "0 in stock|In stock: 0|0 left|None available|Isn't available"
    "|Notify me when available|Email me when back in stock|Back in stock soon"
    "|Bald wieder lieferbar|Pas en stock|Plus disponible|No hay en stock"
    "|Non più disponibile|Nie je na sklade|Ni na zalogi|Nije dostupno|Nincs raktáron"
    "|Slut i lager|Не в наличии|没有货"
)


@pytest.mark.parametrize(
    ("text", "name"),
    [(text, name) for name, texts in STATEMENTS.items() for text in texts.split("|")],
)
def test_statement_gives_its_schema_name(text, name):
    assert parse_values("availability", text) == [name]


@pytest.mark.parametrize("text", ["Availability", "Stockholm", "In stock. " * 20])
def test_captions_and_prose_give_none(text):
    assert parse_values("availability", text) == []


@pytest.mark.parametrize("text", NOT_IN_STOCK.split("|"))
def test_denial_or_a_promise_is_never_in_stock(text):
    assert parse_values("availability", text) != ["InStock"]


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(
    st.one_of(
        [
            st.from_regex(pattern, fullmatch=True)
            for _, pattern in compile_state_patterns()
        ]
    )
)
def test_stem_prefilter_rejects_no_statement(text):
    if any(pattern.search(text.lower()) for _, pattern in compile_state_patterns()):
        assert parse_availability(text) is not None


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("https://schema.org/InStoreOnly", "InStock"),
        ("https://schema.org/MadeToOrder", "InStock"),
        ("Back in stock!", "InStock"),
        ("Wieder auf Lager", "InStock"),
        ("Hay existencias", "InStock"),
        ("Back in stock in 2 weeks", "OutOfStock"),
        ("Ab 12.05. wieder lieferbar", "OutOfStock"),
        ("Bientôt de retour en stock", "OutOfStock"),
        ("Binnenkort weer op voorraad", "OutOfStock"),
        ("Немає на складі", "OutOfStock"),
        ("غير متوفر", "OutOfStock"),
        ("Передзамовлення", "PreOrder"),
    ],
)
def test_restocking_notices_and_more_statements(text, name):
    assert parse_values("availability", text) == [name]
