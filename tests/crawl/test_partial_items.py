"""A callback that yields the vertical's item itself, partly filled."""

from dataclasses import dataclass, field

import pytest
from scrapy import Request

from scrapy_structor.verticals import Book
from tests.support.crawling import (
    BOOKS,
    PATHS,
    UrlListSpider,
    get_book_fields,
    get_url_path,
    run_crawl,
)

OWN_TITLE, SHELVED, STAMPED, SKIPPED, PLAIN = PATHS[:5]


@dataclass
class ShelvedBook(Book):
    category: str | None = None
    binding: str | None = None


@dataclass
class StampedBook(Book):
    stamp: str = field(init=False, default="")


class PartialItemSpider(UrlListSpider):
    name = "partial-item"

    def request(self, url):
        return Request(url, meta={"structor": False} if SKIPPED in url else {})

    def parse(self, response):
        path = get_url_path(response.url)
        if path == OWN_TITLE:
            yield Book(title="From my own selector")
        elif path == SHELVED:
            yield ShelvedBook(category=response.css(".breadcrumb a::text")[-1].get())
        elif path == STAMPED:
            book = StampedBook(url=response.url)
            book.stamp = "checked"
            yield book
        elif path == SKIPPED:
            yield Book(url=response.url, title="Left alone")
        elif path == "/":
            yield from (Book(url=f"/card/{n}", title=f"Card {n}") for n in (1, 2))


class TypeNamePipeline:
    def process_item(self, item):
        print(type(item).__name__, get_url_path(item.url))
        return item


@pytest.fixture(scope="module", params=["new site", "known site"])
def result(request, tmp_path_factory, shop, warm_store):
    return run_crawl(
        tmp_path_factory.mktemp("own"),
        (shop + path for path in ["/", *PATHS[:5]]),
        PartialItemSpider,
        store=warm_store if request.param == "known site" else None,
        ITEM_PIPELINES={f"{__name__}.TypeNamePipeline": 300},
    )


def test_the_page_gives_no_second_item(result):
    assert sorted(map(get_url_path, result.urls)) == [*PATHS[:5], "/card/1", "/card/2"]


def test_empty_fields_are_filled_and_the_others_kept(result):
    own = {"title": "From my own selector"}
    assert (
        get_book_fields(result.items_by_path[OWN_TITLE])
        == BOOKS[OWN_TITLE].get_expected_item() | own
    )
    assert (
        get_book_fields(result.items_by_path[PLAIN]) == BOOKS[PLAIN].get_expected_item()
    )


def test_a_subclass_keeps_its_type_and_its_own_fields(result):
    item, book = result.items_by_path[SHELVED], BOOKS[SHELVED]
    assert get_book_fields(item) == book.get_expected_item()
    assert (item["category"], item["binding"]) == (book.category, None)
    assert f"ShelvedBook {SHELVED}" in result.stdout.splitlines()


def test_a_subclass_may_have_a_field_that_its_constructor_does_not_take(result):
    assert result.items_by_path[STAMPED]["stamp"] == "checked"
    assert (
        get_book_fields(result.items_by_path[STAMPED])
        == BOOKS[STAMPED].get_expected_item()
    )


def test_items_of_a_skipped_page_or_of_a_listing_are_not_filled(result):
    empty = get_book_fields(vars(Book()))
    assert get_book_fields(result.items_by_path[SKIPPED]) == empty | {
        "title": "Left alone"
    }
    assert get_book_fields(result.items_by_path["/card/1"]) == empty | {
        "title": "Card 1"
    }
