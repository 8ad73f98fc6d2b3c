"""STRUCTOR_VERTICAL as the user's own item class."""

import dataclasses

import attrs
import pydantic
import pytest
import scrapy
from itemadapter import ItemAdapter

from scrapy_structor import Extractor
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    UrlListSpider,
    get_default_store,
    get_url_path,
    run_crawl,
)

SAMPLE = PATHS[:4]
TITLE = {"description": "the title of the book", "captions": "name|heading"}
ISBN = {"description": "the 13-digit ISBN of the book", "kind": "isbn"}
# The pages show a publisher, so only this keeps the field empty.
NOT_EXTRACTED = {"structor": False}


@dataclasses.dataclass
class DataclassBook:
    url: str | None = None
    title: str | None = dataclasses.field(default=None, metadata=TITLE)
    isbn_13: str | None = dataclasses.field(default=None, metadata=ISBN)
    publisher: str | None = dataclasses.field(default=None, metadata=NOT_EXTRACTED)


@attrs.define
class AttrsBook:
    url: str | None = None
    title: str | None = attrs.field(default=None, metadata=TITLE)
    isbn_13: str | None = attrs.field(default=None, metadata=ISBN)
    publisher: str | None = attrs.field(default=None, metadata=NOT_EXTRACTED)


class ScrapyBook(scrapy.Item):
    url = scrapy.Field()
    title = scrapy.Field(TITLE)
    isbn_13 = scrapy.Field(ISBN)
    publisher = scrapy.Field(NOT_EXTRACTED)


class PydanticBook(pydantic.BaseModel):
    url: str | None = None
    title: str | None = pydantic.Field(None, json_schema_extra=TITLE)
    isbn_13: str | None = pydantic.Field(None, json_schema_extra=ISBN)
    publisher: str | None = pydantic.Field(None, json_schema_extra=NOT_EXTRACTED)


class WithClassSpider(UrlListSpider):
    name = "with-class"
    custom_settings = {"STRUCTOR_VERTICAL": ScrapyBook}  # noqa: RUF012

    def parse(self, response):
        if get_url_path(response.url) == SAMPLE[0]:
            yield ScrapyBook(publisher="Mine")


def get_rows(items):
    return {
        get_url_path(item["url"]): (
            item["title"],
            item["isbn_13"],
            item.get("publisher"),
        )
        for item in map(ItemAdapter, items)
    }


EXPECTED = {path: (BOOKS[path].title, BOOKS[path].isbn_13, None) for path in SAMPLE}


@pytest.fixture(scope="module")
def by_import_path(module_directory, shop):
    return run_crawl(
        module_directory,
        (shop + path for path in SAMPLE),
        STRUCTOR_VERTICAL=f"{__name__}.DataclassBook",
        STRUCTOR_ALLOW="/book/",
    )


@pytest.fixture(scope="module")
def store(by_import_path):
    """Serves every class here, since they describe the same fields."""
    return get_default_store(by_import_path.directory)


def test_an_import_path(by_import_path):
    assert get_rows(by_import_path.items) == EXPECTED
    assert list(by_import_path.items[0]) == ["url", "title", "isbn_13", "publisher"]


def test_a_class_in_the_spiders_settings(tmp_path, shop, store):
    urls = [shop + path for path in SAMPLE]
    result = run_crawl(
        tmp_path, urls, WithClassSpider, store=store, STRUCTOR_ALLOW="/book/"
    )
    assert len(result.items) == len(SAMPLE)
    assert get_rows(result.items) == EXPECTED | {
        SAMPLE[0]: (*EXPECTED[SAMPLE[0]][:2], "Mine")
    }


@pytest.mark.parametrize("item_class", [AttrsBook, PydanticBook])
def test_attrs_and_pydantic_items_reach_the_feed(tmp_path, shop, store, item_class):
    result = run_crawl(
        tmp_path,
        (shop + path for path in SAMPLE),
        store=store,
        STRUCTOR_VERTICAL=f"{__name__}.{item_class.__name__}",
        STRUCTOR_EVIDENCE=True,
    )
    assert get_rows(result.items) == EXPECTED
    assert all(item["evidence"].keys() == {"title", "isbn_13"} for item in result.items)


@pytest.mark.parametrize("evidence", [False, True])
@pytest.mark.parametrize("cls", [DataclassBook, AttrsBook, ScrapyBook, PydanticBook])
def test_items_are_of_the_users_class(store, cls, evidence):
    with Extractor(cls, store=store, evidence=evidence) as extractor:
        pages = ((f"http://127.0.0.1{path}", PAGES[path]) for path in SAMPLE)
        items = list(extractor.extract(pages))
    assert get_rows(items) == EXPECTED
    assert all(isinstance(item, cls) for item in items)
    assert all(("evidence" in ItemAdapter(item)) == evidence for item in items)
