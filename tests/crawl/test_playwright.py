"""A shop that JavaScript renders, crawled through scrapy-playwright."""

import json
import shutil

import pytest
from scrapy import Request

from tests.support.crawling import MockResponse, UrlListSpider, run_crawl, serve_pages
from tests.support.shop_pages import (
    build_product,
    render_app_shell,
    render_listing_page,
    render_product_page,
)

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HANDLER = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
PRODUCTS = [build_product(number) for number in range(6)]
VIEWS = {product.path: render_product_page(product) for product in PRODUCTS} | {
    "/c/cookware": render_listing_page()
}
APP = (
    f"const view = {json.dumps(VIEWS)}[location.pathname];"
    "const page = new DOMParser().parseFromString(view, 'text/html');"
    "document.title = page.title;"
    "document.getElementById('root').replaceChildren(...page.body.childNodes);"
)

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")


class RenderingSpider(UrlListSpider):
    name = "rendering"

    def request(self, url):
        return Request(url, meta={"playwright": True})


def test_rendered_pages_give_their_items_like_any_other(module_directory):
    pages = dict.fromkeys(VIEWS, render_app_shell("<script src='/app.js'></script>"))
    pages["/app.js"] = MockResponse(APP, media_type="text/javascript")
    with serve_pages(pages) as url:
        result = run_crawl(
            module_directory,
            [url + path for path in VIEWS],
            RenderingSpider,
            STRUCTOR_VERTICAL="product",
            DOWNLOAD_HANDLERS={"http": HANDLER},
            PLAYWRIGHT_LAUNCH_OPTIONS={"executable_path": CHROMIUM, "args": FLAGS},
        )
    assert result.urls == sorted(url + product.path for product in PRODUCTS)
    for product in PRODUCTS:
        item = result.items_by_path[product.path]
        assert (item["name"], item["price"]) == (product.name, str(product.price))
        assert (item["sku"], item["image_url"]) == (product.sku, url + product.image)
    assert result.stats["finish_reason"] == "finished"
    assert result.find_log_lines("ERROR") == []
