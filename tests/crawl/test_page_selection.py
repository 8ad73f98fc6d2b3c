"""STRUCTOR_ALLOW and `Request.meta["structor"]`."""

import pytest
from scrapy import Request
from scrapy.settings import Settings

from scrapy_structor import StructorError
from scrapy_structor.crawl.settings import DEFAULTS, create_extractor
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    UrlListSpider,
    get_book_fields,
    get_expected_fields,
    get_url_path,
    run_crawl,
)

ALLOWED = PATHS[:9]
LISTING, OTHER_LISTING = [path for path in PAGES if "/category/" in path][:2]
SKIPPED, AS_PRODUCT, MISSPELLED, *PLAIN = ALLOWED
DECLARED = PATHS[20]
OVERRIDES = {
    SKIPPED: False,
    AS_PRODUCT: "product",
    MISSPELLED: "prodcut",
    DECLARED: True,
    OTHER_LISTING: True,
}


class OverridingSpider(UrlListSpider):
    name = "overriding"

    def request(self, url):
        path = get_url_path(url)
        meta = {"structor": OVERRIDES[path]} if path in OVERRIDES else {}
        return Request(url, meta=meta)


@pytest.fixture(scope="module")
def result(module_directory, shop, warm_store):
    return run_crawl(
        module_directory,
        (shop + path for path in PAGES),
        OverridingSpider,
        store=warm_store,
        STRUCTOR_ALLOW=[r"/book/100\d-", f"{LISTING}$"],
    )


def test_only_allowed_or_declared_pages_are_read(result):
    expected_paths = [*PLAIN, AS_PRODUCT, LISTING, DECLARED, OTHER_LISTING]
    assert sorted(map(get_url_path, result.urls)) == sorted(expected_paths)
    assert "structor/pages/not_detail" not in result.stats
    assert {
        path: get_book_fields(result.items_by_path[path]) for path in PLAIN
    } == get_expected_fields(PLAIN)


def test_an_allowed_page_is_a_detail_page_whatever_it_looks_like(result, first_crawl):
    assert LISTING in result.items_by_path.keys() - first_crawl.items_by_path.keys()


def test_a_pattern_on_the_command_line_may_hold_a_comma(tmp_path, shop, warm_store):
    options = {"STRUCTOR_ALLOW": r"/book/10{1,2}[1-3]-"}
    result = run_crawl(
        tmp_path, (shop + path for path in PATHS), store=warm_store, options=options
    )
    assert result.urls == [shop + path for path in PATHS[:3]]


def build_extractor(allow):
    settings = DEFAULTS | {"STRUCTOR_VERTICAL": "book", "STRUCTOR_ALLOW": allow}
    return create_extractor(Settings(settings), with_store=False)


@pytest.mark.parametrize(
    "allow",
    [
        "['/p/1','/p/2']",
        ' [ "/p/1", "/p/2" ]',
        "('/p/1', \"/p/2\",)",
        r"[r'/p/[12]\b']",
        r"['/p/1\b', '/p/2\D*$']",
        r'["/p/1\D*$", "/p/2"]',
        "[/-]p/[12]",
    ],
)
def test_text_is_a_json_list_a_python_list_or_one_pattern(allow):
    with build_extractor(allow) as extractor:
        matches = [
            extractor.get_declared_page_type(f"http://a.example/p/{n}") for n in "123"
        ]
    assert matches == [True, True, False]


@pytest.mark.parametrize(
    "allow", ["[/p/1,/p/2]", "[/p/[0-9]+]", "['/p/1',/p/2]", '["/p/1', "['/p/1', 2]"]
)
def test_a_malformed_list_is_not_read_as_a_character_class(allow):
    with pytest.raises(StructorError, match="STRUCTOR_ALLOW"):
        build_extractor(allow)


def test_false_skips_an_allowed_page(result, shop):
    assert shop + SKIPPED in result.response_urls
    assert SKIPPED not in result.items_by_path


def test_true_declares_a_detail_page(result, first_crawl):
    assert (
        OTHER_LISTING in result.items_by_path.keys() - first_crawl.items_by_path.keys()
    )
    assert (
        get_book_fields(result.items_by_path[DECLARED])
        == BOOKS[DECLARED].get_expected_item()
    )


def test_a_name_changes_the_vertical_of_one_page(result):
    item, book = result.items_by_path[AS_PRODUCT], BOOKS[AS_PRODUCT]
    assert "title" not in item
    assert item["name"] == book.title
    assert (item["price"], item["currency"]) == (str(book.price), "USD")


def test_a_wrong_name_skips_the_page_and_lists_the_verticals(result):
    [line] = result.find_log_lines("prodcut")
    assert MISSPELLED in line
    assert "product, recipe" in line
    assert result.stats["structor/pages/failed"] == 1
