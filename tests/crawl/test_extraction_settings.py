"""The extraction settings in a crawl, in `scrapy parse` and in `scrapy shell`."""

import csv
from datetime import UTC, datetime

import pytest
from scrapy import signals
from scrapy.exceptions import DropItem

from scrapy_structor.signals import page_extracted
from scrapy_structor.verticals import Book, Job
from tests.support.crawling import (
    BOOKS,
    PATHS,
    UrlListSpider,
    make_crawl_project,
    run_crawl,
    run_scrapy,
    serve_pages,
)
from tests.support.shop_pages import (
    build_product,
    render_job_page,
    render_listing_page,
    render_product_markup,
    render_product_page,
)

PRODUCTS = list(map(build_product, range(6)))
PAGES = {
    p.path: render_product_page(p, head=render_product_markup(p)) for p in PRODUCTS
} | {
    "/careers/1": render_job_page(),
    "/careers/own": render_job_page("Posted today"),
    "/careers/dropped": render_job_page("Posted yesterday"),
    "/c/cookware": render_listing_page(),
}
OVERRIDES = """["127.0.0.1"]
brand = { value = "Own Label" }
sku = { css = ".gone" }
"""


class MixedSpider(UrlListSpider):
    name = "mixed"

    @classmethod
    def from_crawler(cls, crawler):
        spider = super().from_crawler(crawler)
        crawler.signals.connect(spider.check_page, page_extracted)
        crawler.signals.connect(spider.count_item, signals.item_scraped)
        return spider

    def parse(self, response):
        if response.url.endswith("/own"):
            yield Job(title="Own title")

    def check_page(self, response, item):
        self.crawler.stats.inc_value("test/pages" if item else "test/empty_pages")
        if response.url.endswith("/dropped"):
            raise DropItem("not needed")

    def count_item(self):
        self.crawler.stats.inc_value("test/items")


@pytest.fixture(scope="module")
def mixed_crawl(module_directory):
    (module_directory / "overrides.toml").write_text(OVERRIDES)
    with serve_pages(PAGES) as url:
        return run_crawl(
            module_directory,
            [url + path for path in PAGES],
            MixedSpider,
            FEEDS={"items.csv": {"format": "csv"}},
            options={
                "STRUCTOR_VERTICAL": "product,job",
                "STRUCTOR_FIELDS": "price,brand,sku,title,company",
                "STRUCTOR_OVERRIDES": "overrides.toml",
                "STRUCTOR_TIMESTAMP": True,
                "STRUCTOR_WORKERS": 2,
            },
        )


def test_each_item_names_its_vertical_and_has_the_selected_fields(mixed_crawl):
    items = mixed_crawl.items_by_path
    assert {path: item["vertical"] for path, item in items.items()} == {
        **{product.path: "product" for product in PRODUCTS},
        "/careers/1": "job",
        "/careers/own": "job",
    }
    for product in PRODUCTS:
        item = items[product.path]
        assert (item["price"], item["name"]) == (str(product.price), None)
        assert datetime.fromisoformat(item["scraped_at"]).tzinfo == UTC
    own = items["/careers/own"]
    assert (own["title"], own["company"]) == ("Own title", "Halden Logistics")
    assert mixed_crawl.stats["structor/batches/in_workers"]


def test_a_csv_feed_has_the_columns_of_every_vertical(mixed_crawl):
    with (mixed_crawl.directory / "items.csv").open(newline="") as file:
        rows = {row["vertical"]: row for row in csv.DictReader(file)}
    assert rows["job"]["company"] == "Halden Logistics"
    assert rows["product"]["brand"] == "Own Label"


def test_an_override_that_matches_nothing_is_counted_and_logged(mixed_crawl):
    assert mixed_crawl.stats["structor/overrides/missed"] == len(PRODUCTS)
    assert mixed_crawl.find_log_lines("field 'sku' gave no value on 6 of 6 pages")
    assert not mixed_crawl.find_log_lines("always empty")


def test_page_extracted_is_sent_once_a_page_and_can_drop_the_item(mixed_crawl):
    counts = [mixed_crawl.stats[f"test/{n}"] for n in ("pages", "empty_pages", "items")]
    assert counts == [9, 1, 8]


def test_an_invalid_override_stops_the_crawl_before_its_first_request(tmp_path):
    (tmp_path / "overrides.toml").write_text(OVERRIDES)
    requests = []
    with serve_pages(PAGES, request_log=requests) as url:
        options = {"status": 1, "STRUCTOR_OVERRIDES": "overrides.toml"}
        run = run_crawl(tmp_path, [url], options=options)
    assert run.find_log_lines("overrides.toml, site '127.0.0.1', field 'brand'")
    assert "Traceback" not in run.log
    assert requests == []


class PartialBookSpider(UrlListSpider):
    name = "partial-book"

    def parse(self, response):
        if response.url.endswith(PATHS[0]):
            yield Book(publisher="Own publisher")
            yield response.follow(PATHS[1])


def test_scrapy_parse_prints_each_item_once(tmp_path, shop, warm_store):
    make_crawl_project(tmp_path, [], PartialBookSpider, store=warm_store)
    arguments = "--spider=partial-book", "--depth=2", "--nocolour"
    run = run_scrapy(tmp_path, "parse", shop + PATHS[0], *arguments)
    assert run.stdout.count("'url':") == 2
    for text in ("Own publisher", *(BOOKS[path].isbn_13 for path in PATHS[:2])):
        assert run.stdout.count(text) == 1


def test_extract_item_works_in_scrapy_shell(tmp_path, shop):
    make_crawl_project(tmp_path, [])
    code = "__import__('scrapy_structor').extract_item(response, 'book').title"
    run = run_scrapy(tmp_path, "shell", shop + PATHS[0], "-c", code)
    assert run.stdout.strip() == BOOKS[PATHS[0]].title
