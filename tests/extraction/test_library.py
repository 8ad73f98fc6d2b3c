"""`Extractor`, outside a crawl."""

import dataclasses
import pickle
import random
import shutil
from decimal import Decimal

import pydantic
import pytest

from scrapy_structor import Extractor, StructorError
from scrapy_structor.verticals import Book, Product
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    get_book_fields,
    get_expected_fields,
    get_url_path,
    run_python,
)

BOOK = PAGES[PATHS[0]]
MALFORMED_PAGES = {
    "empty": ("/malformed", ""),
    "blank": ("/malformed", " \n"),
    "empty bytes": ("/malformed", b""),
    "binary junk": ("/malformed", random.Random(0).randbytes(20_000)),
    "only a comment": ("/malformed", "<!-- nothing -->"),
    "xml declaration": (
        "/malformed",
        '<?xml version="1.0" encoding="utf-8"?><p>Hi</p>',
    ),
    "deep nesting": ("/malformed", "<div>" * 5000 + "deep"),
    "broken markup": (
        "/malformed",
        '<script type="application/ld+json">{"name": [</script>',
    ),
    "nul and lone surrogate": ("/malformed", BOOK.replace("<h1>", "<h1>\0\ud800")),
    "truncated": ("/malformed", BOOK[: BOOK.index("<table>") + 4]),
    "no html": ("/malformed", None),
    "broken url": ("http://[broken/malformed", BOOK),
    "no url": (None, BOOK),
}


def list_pages(paths, site="http://127.0.0.1"):
    return [(site + path, PAGES[path]) for path in paths]


def index_by_path(items):
    fields_by_path = {
        get_url_path(item.url): get_book_fields(vars(item)) for item in items
    }
    assert len(fields_by_path) == len(items)
    return fields_by_path


@pytest.fixture(scope="module")
def extractor():
    with Extractor("book") as extractor:
        yield extractor


def test_detail_pages_become_dataclass_items(extractor):
    items = list(extractor.extract(list_pages(["/", *PATHS], "http://whole.test")))
    assert index_by_path(items) == get_expected_fields(PATHS)
    assert {type(item) for item in items} == {Book}
    assert dataclasses.is_dataclass(Book)


def test_a_price_is_a_decimal_with_its_currency():
    with Extractor("product", allow="/book/") as extractor:
        items = list(extractor.extract(list_pages(["/about", *PATHS[:6]])))
    assert {type(item) for item in items} == {Product}
    assert {type(item.price) for item in items} == {Decimal}
    assert {get_url_path(item.url): (item.price, item.currency) for item in items} == {
        path: (BOOKS[path].price, "USD") for path in PATHS[:6]
    }


def test_items_come_before_the_pages_run_out(extractor):
    pages = iter(list_pages(PATHS, "http://stream.test"))
    assert isinstance(next(extractor.extract(pages)), Book)
    assert list(pages) != []


def test_bytes_are_decoded_as_the_page_declares(extractor):
    path = PATHS[1]
    assert not BOOKS[path].publisher.isascii()
    body = PAGES[path].replace("utf-8", "iso-8859-1").encode("latin-1")
    items = list(extractor.extract([(f"http://bytes.test{path}", body)]))
    assert index_by_path(items) == get_expected_fields([path])


def test_no_pages_give_no_items(extractor):
    assert list(extractor.extract([])) == []


@pytest.mark.parametrize("name", MALFORMED_PAGES)
def test_a_malformed_page_does_not_stop_the_rest(extractor, name):
    site, (url, html) = f"http://{name.replace(' ', '-')}.test", MALFORMED_PAGES[name]
    pages = list_pages(PATHS[1:3], site)
    pages.insert(1, (site + url if url == "/malformed" else url, html))
    items = [item for item in extractor.extract(pages) if "/book/" in (item.url or "")]
    assert index_by_path(items) == get_expected_fields(PATHS[1:3])


def test_malformed_pages_that_are_declared_detail_pages_do_not_stop_the_rest(tmp_path):
    site = "http://127.0.0.1"
    malformed = [
        (site + u if u == "/malformed" else u, html)
        for u, html in MALFORMED_PAGES.values()
    ]
    with Extractor("book", allow=".", store=tmp_path) as extractor:
        items = list(extractor.extract(malformed + list_pages(PATHS[1:9])))
    books = [item for item in items if "/book/" in (item.url or "")]
    assert index_by_path(books) == get_expected_fields(PATHS[1:9])


def test_a_wrong_vertical_raises_and_names_the_valid_ones():
    with pytest.raises(StructorError, match="auto, book, camera"):
        Extractor("boook")


def list_imported_modules(directory, code):
    process = run_python(directory, "-c", f"import sys\n{code}\nprint(*sys.modules)")
    assert process.returncode == 0, process.stderr
    return set(process.stdout.split())


@pytest.mark.parametrize(
    "name", ["scrapy_structor", "scrapy_structor.commands.extract"]
)
def test_what_every_scrapy_command_imports_is_light(tmp_path, name):
    modules = list_imported_modules(tmp_path, f"import {name}")
    assert name in modules
    assert not modules & {"torch", "numpy"}


def test_a_crawls_store_serves_the_library_without_torch(tmp_path, warm_store):
    shutil.copytree(warm_store, tmp_path / "store")
    code = f"""
from scrapy_structor import Extractor
with Extractor("book", store="store") as extractor:
    [book] = extractor.extract({list_pages(PATHS[:1])!r})
assert book.title == {BOOKS[PATHS[0]].title!r}"""
    assert "torch" not in list_imported_modules(tmp_path, code)


def test_a_pydantic_default_replaces_a_missing_value():
    class Edition(pydantic.BaseModel):
        url: str = ""
        title: str = ""
        isbn_13: str = ""

    with Extractor(Edition, allow="/book/") as extractor:
        items = {
            get_url_path(i.url): i for i in extractor.extract(list_pages(PATHS[:16]))
        }
    assert {path: item.isbn_13 for path, item in items.items()} == {
        path: BOOKS[path].isbn_13 or "" for path in PATHS[:16]
    }


def test_an_item_with_evidence_can_go_to_another_process():
    with Extractor("book", evidence=True) as extractor:
        [item] = extractor.extract(list_pages(PATHS[:1]))
    copy = pickle.loads(pickle.dumps(item))
    assert isinstance(copy, Book)
    assert copy == item
    assert copy.evidence["title"]["text"] == item.title
