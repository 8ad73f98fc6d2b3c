"""Real crawls of a shop that breaks, and `structor-sites` after them."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import fmean
from threading import Barrier

import pytest
from scrapy import Request

from scrapy_structor.monitoring.history import HistoryStore
from scrapy_structor.monitoring.records import Coverage
from scrapy_structor.signals import site_regressed
from scrapy_structor.spiders import StructorSpider
from scrapy_structor.storage.factory import open_store
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    MockResponse,
    UrlListSpider,
    get_default_store,
    make_crawl_project,
    run_crawl,
    run_scrapy,
    serve_pages,
)

SAMPLE = PATHS[:12]
WITHOUT_PUBLISHER = {
    path: re.sub(r"<tr><th>Publisher</th>.*?</tr>", "", PAGES[path]) for path in SAMPLE
}
PUBLISHER_MESSAGE = "127.0.0.1 (book) regressed: the fill rate of publisher fell from"


class AlertingSpider(UrlListSpider):
    name = "alerting"

    @classmethod
    def from_crawler(cls, crawler):
        spider = super().from_crawler(crawler)
        crawler.signals.connect(spider.print_alert, site_regressed)
        return spider

    async def print_alert(self, site, field, baseline_rate, rate):
        print(json.dumps([site, field, baseline_rate, rate]))


def load_history(location):
    with closing(open_store(location)) as store:
        [history] = HistoryStore(store).load(["127.0.0.1"]).values()
    return history


def crawl_shop(directory, pages, **settings):
    with serve_pages(pages) as url:
        urls = (url + path for path in SAMPLE)
        return run_crawl(directory, urls, AlertingSpider, **settings)


@pytest.fixture(scope="module")
def healthy_store(tmp_path_factory, warm_store):
    result = crawl_shop(tmp_path_factory.mktemp("healthy"), PAGES, store=warm_store)
    assert (result.stdout, result.find_log_lines("regressed")) == ("", [])
    return get_default_store(result.directory)


@pytest.fixture(scope="module")
def broken_crawl(module_directory, healthy_store):
    return crawl_shop(module_directory, WITHOUT_PUBLISHER, store=healthy_store)


def test_a_lost_field_gives_a_warning_a_stat_and_the_signal(broken_crawl):
    assert broken_crawl.find_log_lines(f"WARNING: {PUBLISHER_MESSAGE}")
    assert broken_crawl.stats["structor/sites/regressed"] == 1
    rate = fmean(bool(book.publisher) for book in BOOKS.values())
    expected = ["127.0.0.1", "publisher", pytest.approx(rate, abs=0.05), 0]
    assert json.loads(broken_crawl.stdout) == expected


def test_the_check_fails_until_the_change_is_accepted(broken_crawl, tmp_path, no_torch):
    shutil.copytree(get_default_store(broken_crawl.directory), tmp_path / "store")

    def run_sites(*arguments, **options):
        options |= no_torch | {"STRUCTOR_STORE": "store"}
        return run_scrapy(tmp_path, "structor-sites", *arguments, **options)

    arguments = "--check", "--html", "report.html"
    assert PUBLISHER_MESSAGE in run_sites(*arguments, status=1).stdout
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "1 of 1 regressed" in report
    assert any(item["url"] in report for item in broken_crawl.items)
    run_sites("127.0.0.1", "--accept")
    assert "regressed: 0 of 1" in run_sites(*arguments).stdout


def test_a_check_of_no_store_fails(tmp_path):
    result = run_scrapy(tmp_path, "structor-sites", "--check", status=1)
    assert result.find_log_lines("The store knows no site")


def test_a_site_that_refuses_or_drops_every_request(tmp_path, healthy_store):
    def drop_connection():
        raise ConnectionResetError

    pages = dict.fromkeys(SAMPLE, MockResponse("Forbidden", 403))
    pages[SAMPLE[0]] = drop_connection
    result = crawl_shop(tmp_path, pages, store=healthy_store)
    assert json.loads(result.stdout) == ["127.0.0.1", None, len(SAMPLE), 0]
    assert result.find_log_lines("(HTTP 403 on 11, no response on 1 of 12 pages)")


def test_a_site_whose_start_host_stops_redirecting_to_it(tmp_path, warm_store):
    with serve_pages(PAGES) as url:
        pages = {path: MockResponse("", 301, location=url + path) for path in SAMPLE}
        with serve_pages(pages, "127.0.0.2") as start_url:
            urls = [start_url + path for path in SAMPLE]
            run_crawl(tmp_path, urls, AlertingSpider, store=warm_store)
            pages |= dict.fromkeys(SAMPLE, MockResponse("Forbidden", 403))
            result = run_crawl(tmp_path, urls, AlertingSpider)
    assert json.loads(result.stdout) == ["127.0.0.1", None, len(SAMPLE), 0]
    assert result.find_log_lines("(HTTP 403 on 12 of 12 pages)")


class ShopSpider(StructorSpider):
    name = "shop"


def test_a_site_that_robots_txt_now_forbids(tmp_path, warm_store):
    make_crawl_project(tmp_path, [], ShopSpider, store=warm_store, DOWNLOAD_DELAY=0)
    robots = MockResponse("User-agent: *\nDisallow: /", media_type="text/plain")
    with serve_pages(pages := dict(PAGES)) as url:
        arguments = "crawl", ShopSpider.name, "-a", f"start_urls={url}"
        run_scrapy(tmp_path, *arguments)
        pages["/robots.txt"] = robots
        result = run_scrapy(tmp_path, *arguments, status=1)
    assert result.find_log_lines(f"the item count fell from {len(BOOKS)} to 0")


def test_a_disabled_or_unselected_field_is_no_regression(tmp_path, healthy_store):
    (path := tmp_path / "overrides.toml").write_text(
        '["127.0.0.1"]\npublisher = { disabled = true }\n'
    )
    result = crawl_shop(
        tmp_path,
        PAGES,
        store=healthy_store,
        STRUCTOR_OVERRIDES=str(path),
        STRUCTOR_FIELDS=["author", "publisher"],
    )
    assert {(item["title"], item["publisher"]) for item in result.items} == {
        (None, None)
    }
    assert result.stdout == ""


def test_a_crawl_without_monitoring_is_not_recorded(tmp_path, healthy_store):
    crawl_shop(tmp_path, {}, store=healthy_store, STRUCTOR_MONITORING=False)
    assert load_history(get_default_store(tmp_path)) == load_history(healthy_store)


class FilteredSpider(UrlListSpider):
    name = "filtered"

    def request(self, url):
        return Request(url)


def test_a_resumed_crawl_is_not_taken_for_a_smaller_site(tmp_path, shop, warm_store):
    urls = [shop + path for path in SAMPLE]
    run_crawl(tmp_path, urls[1:], FilteredSpider, store=warm_store, JOBDIR="job")
    result = run_crawl(tmp_path, urls, FilteredSpider, JOBDIR="job")
    assert (result.urls, result.find_log_lines("regressed")) == (urls[:1], [])
    *_, first, resumed = load_history(get_default_store(tmp_path))
    assert (first.coverage, resumed.coverage) == (Coverage.COMPLETE, Coverage.PARTIAL)


def test_workers_that_share_a_queue_make_one_record(tmp_path, warm_store, redis_url):
    """Each fetches one page at a time, so both are open when the barrier is passed."""
    shutil.copytree(warm_store, store := tmp_path / "store")
    barrier = Barrier(2, timeout=60)

    def wait_for_other_worker():
        barrier.wait()
        return PAGES[PATHS[0]]

    def run_worker(name):
        return run_crawl(
            tmp_path / name,
            [url + path for path in ("/a", "/b", *SAMPLE)],
            FilteredSpider,
            STRUCTOR_STORE=str(store),
            REDIS_URL=redis_url,
            SCHEDULER="scrapy_redis.scheduler.Scheduler",
            DUPEFILTER_CLASS="scrapy_redis.dupefilter.RFPDupeFilter",
            SCHEDULER_PERSIST=True,
            CONCURRENT_REQUESTS=1,
        )

    pages = PAGES | dict.fromkeys(("/a", "/b"), wait_for_other_worker)
    with serve_pages(pages) as url, ThreadPoolExecutor() as pool:
        results = list(pool.map(run_worker, "ab"))
    assert all(result.items for result in results)
    [record] = load_history(store)[len(load_history(warm_store)) :]
    assert (record.item_count, record.page_count) == (len(SAMPLE) + 2,) * 2
    assert record.coverage == Coverage.COMPLETE
