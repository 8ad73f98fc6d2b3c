"""JSON Lines and CSV feeds."""

import csv
import json
from dataclasses import replace

import pytest
from demo_shop import FIELDS
from demo_shop.book_page import render_book_page

from scrapy_structor.verticals import Book
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    UrlListSpider,
    get_url_path,
    run_crawl,
    serve_pages,
)

FORMULAS = {f"/formula/{n}": f"{sign}SUM(A1:A9)" for n, sign in enumerate("+@")}
THREE_AUTHORS, NO_ISBN, OWN_FORMULA = PATHS[9], PATHS[4], PATHS[10]


class WithOwnRowSpider(UrlListSpider):
    name = "with-own-row"

    def parse(self, response):
        if get_url_path(response.url) == PATHS[0]:
            yield {"formula": "=1+1", "list": ["a", "b"]}
        elif get_url_path(response.url) == OWN_FORMULA:
            yield Book(title="=1+1")


@pytest.fixture(scope="module")
def result(module_directory, warm_store):
    pages = {path: PAGES[path] for path in PATHS[:11]} | {
        path: render_book_page(replace(BOOKS[PATHS[0]], title=title), [])
        for path, title in FORMULAS.items()
    }
    feeds = {
        "books.csv": {
            "format": "csv",
            "item_classes": ["scrapy_structor.verticals.Book"],
        },
        "others.csv": {"format": "csv", "item_classes": ["builtins.dict"]},
    }
    with serve_pages(pages) as url:
        return run_crawl(
            module_directory,
            (url + path for path in pages),
            WithOwnRowSpider,
            store=warm_store,
            FEEDS=feeds,
            STRUCTOR_EVIDENCE=True,
        )


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def rows(result):
    return {
        get_url_path(row["url"]): row
        for row in read_csv(result.directory / "books.csv")
    }


def test_json_lines_hold_lists_nulls_and_the_pages_own_text(result):
    assert result.items_by_path[THREE_AUTHORS]["author"] == BOOKS[THREE_AUTHORS].author
    assert result.items_by_path[NO_ISBN]["isbn_13"] is None
    assert {path: result.items_by_path[path]["title"] for path in FORMULAS} == FORMULAS


def test_csv_has_a_column_for_each_field_and_bars_between_entries(rows):
    assert list(rows[NO_ISBN]) == ["url", *FIELDS, "evidence"]
    for path in PATHS[:10]:
        book = BOOKS[path]
        cells = book.get_expected_item() | {"author": " | ".join(book.author)}
        assert [rows[path][name] for name in FIELDS] == [
            v or "" for v in cells.values()
        ]


def test_csv_holds_evidence_as_json(result, rows):
    evidence = result.items_by_path[THREE_AUTHORS]["evidence"]
    assert json.loads(rows[THREE_AUTHORS]["evidence"]) == evidence


def test_csv_keeps_a_spreadsheet_from_running_page_text(rows):
    assert rows[OWN_FORMULA]["title"] == "'=1+1"
    assert [rows[p]["title"] for p in FORMULAS] == [f"'{t}" for t in FORMULAS.values()]


def test_csv_writes_other_items_as_scrapy_does(result):
    assert read_csv(result.directory / "others.csv") == [
        {"formula": "=1+1", "list": "a,b"}
    ]
