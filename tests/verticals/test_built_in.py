"""The built-in verticals' public fields, and users' own."""

from dataclasses import asdict, make_dataclass
from decimal import Decimal
from typing import get_type_hints

import pytest

from scrapy_structor.errors import SettingError
from scrapy_structor.schema.field_spec import describe
from scrapy_structor.verticals import (
    BUILT_IN,
    ListedProduct,
    ProductList,
    Variant,
    load_vertical,
)
from tests.support.values import parse_field, parse_values

FIELDS = {
    "article": "headline author date_published body",
    "event": "name start_date venue address price currency",
    "property": "title price currency address bedrooms floor_area",
    "auto": "model price currency engine fuel_economy",
    "book": "title author isbn_13 publisher publication_date",
    "camera": "model price currency manufacturer",
    "job": "title company location date_posted salary employment_type description",
    "movie": "title director genre mpaa_rating",
    "nbaplayer": "name team height weight",
    "product": (
        "name price currency regular_price brand sku gtin availability image_url"
        " description breadcrumbs rating review_count variants"
    ),
    "recipe": "title author total_time servings ingredients",
    "restaurant": "name address phone cuisine",
    "university": "name phone website type",
}
LISTS = (
    "author",
    "director",
    "genre",
    "cuisine",
    "ingredients",
    "breadcrumbs",
    "variants",
)
TYPES = (
    dict.fromkeys(LISTS, list[str])
    | dict.fromkeys(("price", "regular_price", "rating"), Decimal | None)
    | dict.fromkeys(("total_time", "servings", "review_count", "bedrooms"), int | None)
    | {"variants": list[Variant]}
)
VALUE_TYPES = {
    "price": "price",
    "regular_price": "price",
    "isbn_13": "isbn",
    "gtin": "gtin",
    "publication_date": "date",
    "date_posted": "date",
    "total_time": "duration",
    "servings": "integer",
    "availability": "availability",
    "phone": "phone",
    "website": "website",
    "image_url": "image",
    "mpaa_rating": "age_rating",
    "date_published": "timestamp",
    "start_date": "timestamp",
    "body": "long_text",
    "description": "long_text",
    "rating": "number",
    "review_count": "integer",
    "bedrooms": "integer",
}


def test_built_in_names():
    assert sorted(BUILT_IN) == sorted(FIELDS)


@pytest.mark.parametrize("name", FIELDS)
def test_an_item_has_its_fields_in_order_typed_and_empty(name):
    names = ["url", *FIELDS[name].split()]
    empty = asdict(BUILT_IN[name]())
    assert list(empty.items()) == [(n, [] if n in LISTS else None) for n in names]
    hints = get_type_hints(BUILT_IN[name])
    assert [hints[n] for n in names] == [TYPES.get(n, str | None) for n in names]


@pytest.mark.parametrize("name", FIELDS)
def test_extracted_fields_have_their_value_types(name):
    fields = load_vertical(name).fields
    expected = [n for n in FIELDS[name].split() if n not in ("currency", "variants")]
    assert [field.name for field in fields] == expected
    for field in fields:
        assert field.kind.name == VALUE_TYPES.get(field.name, "text")
        assert field.is_list == (field.name in LISTS)


@pytest.mark.parametrize("name", FIELDS)
def test_a_fields_examples_parse_and_its_patterns_match_some(name):
    for field in load_vertical(name).fields:
        if field.patterns and field.examples:
            hits = (p.search(text) for p in field.patterns for text in field.examples)
            assert any(hits), field.name
        if field.kind.find:
            assert all(parse_values(field.kind.name, text) for text in field.examples)


def test_a_users_field_takes_its_kind_from_its_type():
    types = [("rent", Decimal | None), ("rooms", int), ("area", float), ("tags", list)]
    fields = load_vertical(make_dataclass("Flat", types)).fields
    assert [field.kind.name for field in fields] == [
        "price",
        "integer",
        "number",
        "text",
    ]
    assert [field.is_list for field in fields] == [False, False, False, True]


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"kind": "colour"}, "the kinds are text, long_text"),
        ({"patterns": ["("]}, "invalid pattern"),
        ({"patterns": list("abcdef")}, "more than 5 patterns"),
        ({"structor": False}, "no field to extract"),
    ],
)
def test_invalid_declaration_names_the_cause(metadata, message):
    item_class = make_dataclass("Flat", [("rent", str, describe("rent", **metadata))])
    with pytest.raises(SettingError, match=message):
        load_vertical(item_class)


def test_product_list_holds_nested_items():
    schema = load_vertical("product_list")
    assert (schema.item_class, schema.reference) == (ProductList, "product_list")
    rows = (ListedProduct(name="Mug"), ListedProduct(name="Jug"))
    assert schema.fields[0].field_type.to_item_value(rows) == list(rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Free", [0]),
        ("Admission: free", [0]),
        ("Free entry, doors at 7", [0]),
        ("Eintritt frei", [0]),
        ("入場無料", [0]),
        ("Tickets €12", [12]),
        ("Free parking", []),
        ("Feel free to call", []),
        ("Free entry for members", []),
    ],
)
def test_free_admission_is_a_price_of_zero(text, expected):
    assert parse_field("event", "price", text) == expected


def test_free_is_no_price_of_a_product():
    assert parse_field("product", "price", "Free") == []


@pytest.mark.parametrize("text", ["4.667", "4,667"])
@pytest.mark.parametrize("language", ["en", "de"])
def test_rating_has_no_thousands_separator(text, language):
    values = parse_field("product", "rating", text, language=language)
    assert values == [Decimal("4.667")]
