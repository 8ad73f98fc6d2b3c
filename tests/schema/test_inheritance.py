"""A user's field inherits metadata from the built-in field of its name."""

from decimal import Decimal

import pytest
import scrapy

from scrapy_structor.errors import SettingError
from scrapy_structor.verticals import load_vertical
from tests.support.books import FIELDS
from tests.support.labels import vertical_of


def get_field(schema, name):
    return next(field for field in schema.fields if field.name == name)


def test_bare_field_inherits_from_the_built_in_one_of_its_name():
    class Bare(scrapy.Item):
        author = scrapy.Field(description="who wrote it")
        isbn13 = scrapy.Field()

    author, isbn = load_vertical(Bare).fields
    assert (author.is_list, author.description) == (True, "who wrote it")
    assert author.examples == FIELDS["author"].examples
    assert isbn.kind.name == "isbn"


def test_plural_or_a_longer_name_inherits_too():
    _, authors, company = vertical_of(hall=str, authors=str, companyName=str).fields
    assert "written by" in authors.captions
    assert "employer" in company.captions


def test_only_a_first_field_is_taken_for_the_name_by_its_last_word():
    event, host = vertical_of(event_name=str, host_name=str).fields
    assert "og:title" in event.markup
    assert "og:title" not in host.markup
    assert event.examples == ()


def test_parcels_weight_does_not_inherit_from_a_players():
    assert vertical_of(weight=str).fields[0].examples == ()


@pytest.mark.parametrize(
    ("annotations", "name", "parent"),
    [
        ({"price": Decimal}, "price", "product"),
        ({"title": str, "price": Decimal}, "price", "product"),
        ({"name": str, "price": Decimal, "address": str}, "price", "product"),
        ({"address": str}, "address", "restaurant"),
        ({"venue": str, "price": Decimal}, "price", "event"),
        ({"bedrooms": int, "address": str}, "address", "property"),
        ({"headline": str, "author": str}, "author", "article"),
    ],
)
def test_specialized_vertical_needs_one_of_its_unique_names(annotations, name, parent):
    expected = get_field(load_vertical(parent), name)
    assert get_field(vertical_of(**annotations), name).captions == expected.captions


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ({"title": str, "rating": str}, "text"),
        ({"title": str, "rating": Decimal}, "number"),
        ({"model": str, "price": Decimal, "body": str}, "text"),
        ({"title": str, "author": str, "body": str}, "long_text"),
        ({"name": str, "price": Decimal, "description": str}, "long_text"),
        ({"name": str, "price": Decimal, "description": list[str]}, "text"),
        ({"name": str, "description": str}, "text"),
        ({"title": str, "address": str, "bedrooms": float}, "number"),
        ({"name": str, "venue": str, "start_date": str}, "date"),
    ],
)
def test_value_type_of_the_last_field(annotations, expected):
    assert vertical_of(**annotations).fields[-1].kind.name == expected


def test_any_text_field_may_declare_long_text():
    assert vertical_of({"kind": "long_text"}, lyrics=str).fields[0].is_long_text
    with pytest.raises(SettingError, match="'long_text', which gives one text"):
        vertical_of({"kind": "long_text"}, lyrics=list[str])


def test_optional_is_inherited():
    assert [f.is_optional for f in vertical_of(sku=str, gtin=str).fields] == [
        False,
        True,
    ]
