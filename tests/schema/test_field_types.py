"""A user's field types choose the parsing, in every kind of item class."""

import dataclasses
import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Literal, NewType, Optional

import attrs
import pydantic
import pytest
import scrapy
from itemadapter import ItemAdapter

from scrapy_structor.errors import SettingError
from scrapy_structor.values import ParseContext
from scrapy_structor.verticals import Book, load_vertical
from tests.support.books import BOOK
from tests.support.labels import vertical_of


class Cover(Enum):
    HARDCOVER = "hc"
    MASS_MARKET = "mass market"


class Level(IntEnum):
    EASY = 1


def create_dataclass(name, annotation, metadata):
    declared = dataclasses.field(default=None, metadata=metadata)
    return dataclasses.dataclass(
        type("Thing", (), create_namespace(name, annotation, declared))
    )


def create_attrs_class(name, annotation, metadata):
    declared = attrs.field(default=None, metadata=metadata)
    return attrs.define(type("Thing", (), create_namespace(name, annotation, declared)))


def create_pydantic_model(name, annotation, metadata):
    declared = pydantic.Field(None, json_schema_extra=metadata)
    return type(
        "Thing", (pydantic.BaseModel,), create_namespace(name, annotation, declared)
    )


def create_scrapy_item(name, annotation, metadata):
    declared = create_namespace(name, annotation, scrapy.Field(metadata))
    return type("Thing", (scrapy.Item,), declared)


def create_namespace(name, annotation, declared):
    return {
        "__module__": __name__,
        "__annotations__": {name: annotation},
        name: declared,
    }


every_class = pytest.mark.parametrize(
    "declare",
    [create_dataclass, create_attrs_class, create_pydantic_model, create_scrapy_item],
)


def parse_item(item_class, **texts):
    """The item's values, from a page that shows these texts."""
    vertical, values = load_vertical(item_class), {}
    for field in vertical.fields:
        text, kind = texts.get(field.name, ""), field.kind
        parts = kind.find(text) if kind.find else text.split(", ")
        parsed = [
            kind.parse(part, ParseContext("https://shop.example/")) for part in parts
        ]
        values[field.name] = field.field_type.to_item_value(
            value for value in parsed if value is not None
        )
    return ItemAdapter(vertical.create_item(values))


@every_class
@pytest.mark.parametrize(
    ("annotation", "text", "value"),
    [
        (str, "12 Elm St", "12 Elm St"),
        (int, "1,200 pages", 1200),
        (float, "4,5 stars", 4.5),
        (Decimal, "Now $19.90", Decimal("19.90")),
        (bool, "Signed: Yes", True),
        (bool, "Sold out", False),
        (date, "June 29th, 2010", date(2010, 6, 29)),
        (date, "June 2010", None),
        (datetime, "29 June 2010", datetime(2010, 6, 29)),
        (timedelta, "1 hr 30 mins", timedelta(minutes=90)),
        (Cover, "A Mass-Market book", Cover.MASS_MARKET),
        (Cover, "Hard cover", Cover.HARDCOVER),
        (Cover, "Spiral", None),
        (Level, "easy", Level.EASY),
        (Literal["new", "used"], "Renewed, USED", "used"),
        (Literal["A", "A+", "A++"], "Class A+", "A+"),
        (Literal["$", "$$"], "Cost: $$", "$$"),
        (Literal["Groß"], "groß", "Groß"),
        (Literal[5, 45], "4.5 or 45", 45),
        (Optional[int], "7", 7),  # noqa: UP045
        (Annotated[int | None, "rooms"], "7", 7),
        (NewType("Rooms", int), "7", 7),
        ("Decimal | None", "$5", Decimal(5)),
        (list[str], "Elm, Oak", ["Elm", "Oak"]),
        (list[int] | None, "38 or 40", [38, 40]),
        (list["Cover"], "hardcover", [Cover.HARDCOVER]),
        (Sequence[float], "1.5", [1.5]),
        (tuple[str, ...], "Elm, Oak", ("Elm", "Oak")),
        (set[int], "3 and 3", {3}),
    ],
)
def test_type_chooses_the_parsing(declare, annotation, text, value):
    actual = parse_item(declare("fact", annotation, {}), fact=text)["fact"]
    assert (actual, type(actual)) == (value, type(value))


@pytest.mark.parametrize(
    ("name", "annotation", "kind", "text", "value"),
    [
        ("fact", str, "price", "$5.50", "5.50"),
        ("fact", datetime, "timestamp", "1 May 2020, 7 pm", datetime(2020, 5, 1, 19)),
        ("fact", int, "duration", "1 hour", 60),
        ("fact", int, "price", "$5.00", 5),
        ("fact", int, "price", "$5.50", None),
        ("price", float, None, "2 for $5.50", 5.5),
        ("price", str, None, "Now $5.50", "$5.50"),
        ("isbn_13", int, None, "978-0-14-143951-8", 9780141439518),
        ("release_date", str, None, "Out on 1 May 2020", "1 May 2020"),
        ("releaseDate", str, None, "Out on 1 May 2020", "1 May 2020"),
        ("faxNumber", str, None, "Fax 212-555-0142", "212-555-0142"),
        ("cookMinutes", int, None, "1 hour", 60),
        ("datePosted", str, None, "1 May 2020", "2020-05-01"),
    ],
)
def test_kind_or_a_name_refines_the_type(name, annotation, kind, text, value):
    actual = parse_item(
        create_pydantic_model(name, annotation, {"kind": kind}), **{name: text}
    )
    assert (actual[name], type(actual[name])) == (value, type(value))


@pytest.mark.parametrize(
    ("name", "text", "url"),
    [
        ("homepage", "See www.kite.example", "http://www.kite.example/"),
        ("link", "https://kite.example/a", "https://kite.example/a"),
        ("coverImage", "/a.jpg", "https://shop.example/a.jpg"),
    ],
)
def test_pydantic_url_is_absolute(name, text, url):
    item = parse_item(
        create_pydantic_model(name, pydantic.HttpUrl | None, {}), **{name: text}
    )
    assert item[name] == pydantic.HttpUrl(url)


@every_class
@pytest.mark.parametrize(
    "annotation", [bytes, dict[str, pydantic.HttpUrl], list[list[str]], Book]
)
def test_type_that_no_page_gives_is_rejected(declare, annotation):
    with pytest.raises(SettingError, match=r"'fact' has type .*structor=False"):
        load_vertical(declare("fact", annotation, {}))


def test_unknown_name_in_an_annotation_is_named():
    with pytest.raises(SettingError, match="'Money' is not defined"):
        load_vertical(create_dataclass("fact", "Money", {}))


def test_kind_that_contradicts_the_type_is_rejected():
    with pytest.raises(SettingError, match="kind 'date', which gives text"):
        vertical_of({"kind": "date"}, year=int)


def test_attrs_takes_a_type_as_an_argument_too():
    flat = attrs.make_class("Flat", {"rooms": attrs.field(default=None, type=int)})
    assert parse_item(flat, rooms="3 rooms")["rooms"] == 3


@every_class
def test_metadata_describes_a_field(declare):
    metadata = {
        "description": "the size",
        "examples": [40],
        "patterns": re.compile("m"),
    }
    [field] = load_vertical(declare("deckArea", str, metadata)).fields
    assert (field.description, field.examples) == ("the size", ("40",))
    assert field.captions == ("deck area",)
    assert [bool(pattern.search("40 m")) for pattern in field.patterns] == [True]


class Strict(pydantic.BaseModel):
    tags: list[str]
    note: str | None = pydantic.Field(None, alias="Note", json_schema_extra=print)
    stars: int | None = pydantic.Field(None, le=5, description="the mark")
    sizes: list[int] = pydantic.Field(default_factory=list, min_length=1)


@attrs.define
class Checked:
    note: str | None = None
    stars: int | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.le(5))
    )


@pytest.mark.parametrize("item_class", [Strict, Checked])
def test_rejected_value_empties_only_its_own_field(item_class, caplog):
    assert parse_item(item_class, stars="4")["stars"] == 4
    assert not caplog.text
    item = parse_item(item_class, note="Elm", stars="45")
    assert (item["note"], item["stars"]) == ("Elm", None)
    assert "Left stars" in caplog.text


def test_rejected_value_leaves_the_users_own_values():
    item = load_vertical(Checked).create_item(
        {"note": "Elm", "stars": 9}, Checked("Mine")
    )
    assert item == Checked("Mine")


def test_class_that_cannot_be_empty_is_rejected():
    with pytest.raises(SettingError, match="Give each of its fields a default"):
        load_vertical(pydantic.create_model("Flat", rooms=(int, ...)))


def test_built_in_vertical_is_extended_by_a_field():
    @dataclasses.dataclass
    class LongBook(Book):
        pages: int | None = None

    vertical = load_vertical(LongBook)
    assert [field.captions for field in vertical.fields[:-1]] == [
        field.captions for field in BOOK.fields
    ]
    assert vertical.fingerprint != BOOK.fingerprint
    assert vertical.lineage == ["longbook", "book"]
    item = parse_item(LongBook, title="Elm", pages="320 pages").item
    assert item == LongBook(title="Elm", pages=320)


type Amount = Decimal | None
type Names = list[Name]
type Name = Annotated[str, "a person's name"]
type Maybe[T] = T | None
type Entries[T] = tuple[T, ...]


@pytest.mark.parametrize(
    ("alias", "plain"),
    [
        (Amount, Decimal),
        (Names | None, list[str]),
        (Maybe[date], date),
        (Maybe[Entries[Cover]], tuple[Cover, ...]),
        (list[Maybe[int]], list[int]),
    ],
    ids=str,
)
def test_type_alias_is_read_as_its_value(alias, plain):
    assert vertical_of(entry=alias).fingerprint == vertical_of(entry=plain).fingerprint


@pytest.mark.parametrize("decorator", [dataclasses.dataclass, attrs.define])
def test_deferred_annotation_may_name_a_later_class(decorator):
    @decorator
    class Ticket:
        tier: Tier | None = None

    class Tier(Enum):
        STANDING = "standing"

    [tier] = load_vertical(Ticket).fields
    assert tier.field_type.to_item_value(["standing"]) is Tier.STANDING


def test_field_that_is_not_extracted_may_have_an_undefined_type():
    @dataclasses.dataclass
    class Ticket:
        name: str | None = None
        order: Order | None = dataclasses.field(  # noqa: F821
            default=None, metadata={"structor": False}
        )

    assert [field.name for field in load_vertical(Ticket).fields] == ["name"]
