"""The add-on beside Scrapy's own spiders and its HTTP cache, and among bad pages."""

import json
import pickle
from datetime import UTC, datetime
from pathlib import Path

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider

from scrapy_structor.dom.page import MAX_PAGE_CHARACTERS
from tests.support.crawling import (
    PAGES,
    PATHS,
    MockResponse,
    get_expected_fields,
    get_extracted_fields,
    run_crawl,
    serve_pages,
)
from tests.support.shop_pages import render_job_page


class FollowingSpider(CrawlSpider):
    name = "following"
    rules = (Rule(LinkExtractor(deny="/basket"), follow=True),)

    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.start_urls = json.loads(Path("urls.json").read_text())
        self.allowed_domains = ["127.0.0.1"]


class BookSitemapSpider(SitemapSpider):
    name = "mapped"

    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.sitemap_urls = json.loads(Path("urls.json").read_text())

    def parse(self, response):
        pass


def test_a_crawl_spider_and_then_its_http_cache(tmp_path, warm_store):
    with serve_pages(PAGES) as url:
        live = run_crawl(
            tmp_path,
            [f"{url}/"],
            FollowingSpider,
            store=warm_store,
            HTTPCACHE_ENABLED=True,
        )
    cached = run_crawl(tmp_path, [f"{url}/"], FollowingSpider, HTTPCACHE_ENABLED=True)
    assert (
        get_extracted_fields(live)
        == get_extracted_fields(cached)
        == get_expected_fields(PATHS)
    )
    assert "httpcache/miss" not in cached.stats


def test_relative_dates_count_from_the_time_of_a_cached_response(tmp_path):
    settings = {"HTTPCACHE_ENABLED": True, "STRUCTOR_VERTICAL": "job"}
    settings["STRUCTOR_MIN_CONFIDENCE"] = 0.3  # the model is unsure of a relative date
    with serve_pages({"/job/1": render_job_page("Posted 3 days ago")}) as url:
        run_crawl(tmp_path, [f"{url}/job/1"], STRUCTOR_ALLOW="/nothing", **settings)
    [path] = tmp_path.glob(".scrapy/httpcache/**/pickled_meta")
    timestamp = datetime(2024, 3, 2, 12, tzinfo=UTC).timestamp()
    path.write_bytes(
        pickle.dumps(pickle.loads(path.read_bytes()) | {"timestamp": timestamp})
    )
    [item] = run_crawl(tmp_path, [f"{url}/job/1"], **settings).items
    assert item["date_posted"] == "2024-02-28"


def test_a_sitemap_spider(tmp_path, warm_store):
    with serve_pages(pages := dict(PAGES)) as url:
        entries = "".join(f"<url><loc>{url}{path}</loc></url>" for path in PATHS)
        pages["/sitemap.xml"] = MockResponse(
            f"<urlset>{entries}</urlset>", 200, "text/xml"
        )
        result = run_crawl(
            tmp_path, [f"{url}/sitemap.xml"], BookSitemapSpider, store=warm_store
        )
    assert get_extracted_fields(result) == get_expected_fields(PATHS)
    assert not result.find_log_lines("ERROR")


def test_bad_pages_cost_no_other_page_its_item(tmp_path, warm_store):
    book_page = PAGES[PATHS[0]]
    within_limits = {
        "/empty": "",
        "/binary": "".join(map(chr, range(256))) * 40,
        "/one-text": f"<p>{'word ' * 200_000}</p>",
        "/bomb": f'<script type="application/ld+json">{"[" * 100_000}</script>',
    }
    over_limit = {"/deep": "<div>" * 10_000, "/huge": "x" * (MAX_PAGE_CHARACTERS + 1)}
    malformed = {
        PATHS[0]: f"{book_page}text<html><p>more",
        PATHS[1]: f"<html>{PAGES[PATHS[1]]}",
    }
    pages = PAGES | within_limits | over_limit | malformed
    with serve_pages(pages) as url:
        paths = [*within_limits, *over_limit, *PATHS[:4]]
        result = run_crawl(tmp_path, (url + path for path in paths), store=warm_store)
    assert get_extracted_fields(result) == get_expected_fields(PATHS[:4])
    assert result.stats["structor/pages/failed"] == len(over_limit)
    assert all(result.find_log_lines(f"Skipped {url}{path}") for path in over_limit)
