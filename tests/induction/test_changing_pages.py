"""Compiled selectors meet pages that differ from those that they were learned on."""

import dataclasses
import re
from decimal import Decimal

from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.model.prediction import PageSample
from tests.support.crawling import BOOKS, PAGES, PATHS, get_url_path

SITE = "http://127.0.0.1"
EARLIER_PATHS, LATER_PATHS = PATHS[:16], PATHS[16:]
NON_DETAIL_PATHS = [path for path in PAGES if path not in BOOKS]
PRODUCT_TYPES = ["Kettle", "Toaster", "Blender", "Skillet"]
BRANDS = ["Alder", "Birch", "Cedar", "Dogwood", "Elm"]


def extract_books(extractor, paths, change=str):
    pages = [(SITE + path, change(PAGES[path])) for path in paths]
    return {get_url_path(item.url): item for item in extractor.extract(pages)}


def render_product_page(number, sale=None):
    name = f"{BRANDS[number % 5]} Steel {PRODUCT_TYPES[number % 4]}"
    prices = f'<span class="amount">${40 + number}.99</span>'
    if sale:
        prices = (
            f'<span class="amount old" style="text-decoration: line-through">'
            f'${40 + number}.99</span> <span class="special-price">Now ${sale}</span>'
        )
    return (
        f"{SITE}/item/{number}",
        f"<html lang='en'><title>{name} | Kitchen Shop</title><body>"
        "<nav><a href='/'>Home</a> <a href='/cart'>Cart</a></nav>"
        f"<main class='product'><h1>{name}</h1><div class='price'>{prices}</div>"
        f"<p class='stock'>In stock</p><p>SKU: KS-{7100 + number}</p>"
        "<button>Add to cart</button></main></body></html>",
    )


def test_a_sale_price_beside_the_usual_one_is_the_price():
    with Extractor("product", workers=0) as extractor:
        assert len(list(extractor.extract(map(render_product_page, range(16))))) == 16
        prices = [
            item.price
            for page in (
                render_product_page(16, "30.49"),
                render_product_page(17, "31.49"),
            )
            for item in extractor.extract([page])
        ]
        [usual] = extractor.extract([render_product_page(18)])
    assert prices == [Decimal("30.49"), Decimal("31.49")]
    assert usual.price == Decimal("58.99")


def test_an_optional_field_that_moves_is_found_again():
    def move_isbn(html):
        row = r"<tr><th>ISBN-13</th><td>(.*?)</td></tr>(.*?)</table>"
        return re.sub(row, r"\2</table><p>ISBN-13: \1</p>", html, flags=re.DOTALL)

    assert any(BOOKS[path].isbn_13 is None for path in EARLIER_PATHS)
    assert move_isbn(PAGES[LATER_PATHS[0]]) != PAGES[LATER_PATHS[0]]
    with Extractor("book", workers=0) as extractor:
        extract_books(extractor, EARLIER_PATHS)
        items = extract_books(extractor, LATER_PATHS, move_isbn)
    assert {path: item.isbn_13 for path, item in items.items()} == {
        path: BOOKS[path].isbn_13 for path in LATER_PATHS
    }


def test_pages_once_declared_detail_pages_are_classified_again_without_allow(tmp_path):
    with Extractor("book", store=tmp_path, allow=".", workers=0) as extractor:
        assert extract_books(extractor, NON_DETAIL_PATHS).keys() == set(
            NON_DETAIL_PATHS
        )
    with Extractor("book", store=tmp_path, workers=0) as extractor:
        assert extract_books(extractor, EARLIER_PATHS + NON_DETAIL_PATHS).keys() == set(
            EARLIER_PATHS
        )


def test_a_heading_alone_does_not_make_a_page_fit():
    titled = dataclasses.make_dataclass(
        "Titled", [(name, str | None, None) for name in ("url", "title")]
    )
    with Extractor(titled, allow="/book/", workers=0) as extractor:
        assert len(extract_books(extractor, EARLIER_PATHS)) == len(EARLIER_PATHS)
        listing = ExtractionJob(Page(SITE + "/", PAGES["/"]), extractor.vertical)
        assert extractor.prepare_job(listing)
        assert extractor.extract_with_selectors(listing) is None


def test_one_page_that_breaks_the_vote_costs_only_its_own_item(monkeypatch):
    create_sample = PageSample.from_predictions

    def fail_on_one_page(page, *args, **kwargs):
        if page.url.endswith(EARLIER_PATHS[2]):
            raise ValueError("unforeseen")
        return create_sample(page, *args, **kwargs)

    monkeypatch.setattr(PageSample, "from_predictions", fail_on_one_page)
    with Extractor("book", workers=0) as extractor:
        assert extract_books(extractor, EARLIER_PATHS[:4]).keys() == set(
            EARLIER_PATHS[:4]
        ) - {EARLIER_PATHS[2]}
        assert extractor.stats.counts["pages/failed"] == 1
