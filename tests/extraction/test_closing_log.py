"""The closing log says why a site gave no items, or a field stayed empty."""

import logging

import pytest

from scrapy_structor import Extractor
from tests.support.crawling import MockResponse, run_crawl, serve_pages
from tests.support.shop_pages import (
    COOKIE_WALL,
    ROBOT_CHECK,
    build_product,
    render_app_shell,
    render_job_page,
    render_layout,
    render_listing_page,
    render_next_data,
    render_product_markup,
    render_product_page,
    render_recipe_markup,
)

PRODUCTS = [build_product(number) for number in range(6)]
FIELDS = "name,price,regular_price,brand,sku,gtin,availability,image_url"
SITES = {
    "shells": [render_app_shell()] * 3,
    "framed-shells": [render_layout("Shop", "<p>Loading…</p>", render_next_data())] * 3,
    "shells-with-notice": [
        render_app_shell("<h2>We use cookies</h2><script src='/app.js'></script>")
    ],
    "cookies": [COOKIE_WALL] * 2,
    "robots": [ROBOT_CHECK],
    "listings": [render_listing_page("Cookware"), render_listing_page("Baking", 12)],
    "recipes": [render_listing_page(head=render_recipe_markup())],
    "careers": [render_job_page()],
    "no-sku": [
        render_product_page(product, rows={"Brand": product.brand})
        for product in PRODUCTS
    ],
    "lone": [render_product_page(PRODUCTS[0], rows={})],
    "whole": [
        render_listing_page(),
        *(
            render_product_page(product, rows={}, head=render_product_markup(product))
            for product in PRODUCTS
        ),
    ],
}


class RecordingHandler(logging.Handler):
    def __init__(self):
        super().__init__()
        self.records = []

    def emit(self, record):
        self.records.append(record)


@pytest.fixture(scope="module")
def warnings():
    """Each site's warnings, from one extractor."""
    logger, handler = logging.getLogger("scrapy_structor"), RecordingHandler()
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        with Extractor("product", fields=FIELDS) as extractor:
            pages = (
                (f"https://{site}.example/p/{number}", html)
                for site, pages in SITES.items()
                for number, html in enumerate(pages)
            )
            list(extractor.extract(pages))
    finally:
        logger.removeHandler(handler)
    lines = [record.getMessage() for record in handler.records]
    return {
        site: [line for line in lines if f" {site}.example" in line] for site in SITES
    }


@pytest.mark.parametrize(
    ("site", "cause", "remedy"),
    [
        ("shells", "JavaScript", "scrapy-playwright"),
        ("framed-shells", "JavaScript", "scrapy-playwright"),
        ("shells-with-notice", "JavaScript", "scrapy-playwright"),
        ("cookies", "cookie wall", "Send the cookies"),
        ("robots", "robot check", "more slowly"),
        ("listings", "listings", "Follow the links"),
        ("recipes", "markup of the vertical recipe", "STRUCTOR_VERTICAL to 'recipe'"),
        ("careers", "not like one product", "STRUCTOR_ALLOW"),
    ],
)
def test_a_site_without_items_gets_one_warning_with_a_cause_and_a_remedy(
    warnings, site, cause, remedy
):
    [line] = warnings[site]
    pages = len(SITES[site])
    assert line.startswith(f"No items from {site}.example: ")
    assert f"({pages} of {pages})" in line
    assert f"https://{site}.example/p/" in line
    assert cause in line
    assert remedy in line


def test_a_field_that_is_always_empty_is_named_with_what_to_do(warnings):
    [line] = [line for line in warnings["no-sku"] if "sku was" in line]
    assert "always empty" in line
    assert "structor-label" in line
    assert not any(name in line for name in ("brand", "gtin", "price"))


def test_an_empty_field_on_a_single_page_is_no_warning(warnings):
    assert warnings["lone"] == []


def test_empty_optional_fields_get_no_warning(warnings):
    assert warnings["whole"] == []


def test_a_pattern_that_matches_nothing_is_named(caplog):
    with Extractor("product", allow="/product/") as extractor:
        pages = [
            (f"https://shop.example{product.path}", render_product_page(product))
            for product in PRODUCTS
        ]
        assert list(extractor.extract(pages)) == []
        assert caplog.messages == []
    [line] = caplog.messages
    assert "(6 of 6)" in line
    assert "STRUCTOR_ALLOW" in line
    assert pages[0][0] in line


def test_shells_that_are_declared_detail_pages_are_attributed_to_javascript(caplog):
    with Extractor("product", allow="/p/") as extractor:
        pages = [
            (f"https://shop.example{product.path}", render_app_shell())
            for product in PRODUCTS
        ]
        list(extractor.extract(pages))
    assert "scrapy-playwright" in caplog.text


def test_a_broad_crawl_warns_of_its_largest_failures_only(caplog):
    caplog.set_level(logging.INFO, "scrapy_structor")
    with Extractor("product", allow="/product/") as extractor:
        urls = [f"https://shop{n}.example/{p}" for n in range(50) for p in range(n + 1)]
        list(extractor.extract((url, render_app_shell()) for url in urls))
    warned = [r for r in caplog.records if r.levelno == logging.WARNING]
    assert (len(warned), len(caplog.records)) == (20, 50)
    assert "shop49.example" in warned[0].getMessage()


def test_closing_twice_logs_once(caplog):
    with Extractor("product", allow="/product/") as extractor:
        list(extractor.extract([("https://shop.example/", render_app_shell())]))
    extractor.close()
    assert len(caplog.messages) == 1


def test_a_crawl_counts_each_reason_for_which_its_pages_gave_nothing(module_directory):
    pages = {
        f"/p/{number}": MockResponse("<h1>Forbidden</h1>", 403) for number in range(3)
    }
    pages |= {
        f"/api/{n}": MockResponse("{}", media_type="application/json") for n in (1, 2)
    }
    pages |= {"/about": render_app_shell()}
    with serve_pages(pages) as url:
        run = run_crawl(
            module_directory,
            [url + path for path in pages],
            STRUCTOR_VERTICAL="product",
            STRUCTOR_ALLOW=["/p/", "/api/"],
        )
    [line] = run.find_log_lines("No items from 127.0.0.1")
    assert "WARNING" in line
    refused, not_html, excluded = line.split(" of 6)")[1:]
    assert "(3 of 6)" in line
    assert "403. The site refuses the crawler" in refused
    assert "not HTML" in not_html
    assert "STRUCTOR_ALLOW" in excluded
