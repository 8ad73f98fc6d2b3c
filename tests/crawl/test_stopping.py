"""A crawl that is stopped still gives the items of the pages that it received."""

import asyncio
import gc
import os
import signal
import sys
import threading
from pathlib import Path
from urllib.parse import urljoin

import pytest
from demo_shop import build_catalog, render_site
from scrapy import Request
from scrapy.pipelines import ItemPipelineManager

from scrapy_structor.verticals import Book
from tests.support.crawling import (
    PAGES,
    PATHS,
    NeverIdleSpider,
    UrlListSpider,
    get_expected_fields,
    get_extracted_fields,
    get_url_path,
    make_crawl_project,
    read_json_lines,
    read_log_until,
    run_crawl,
    serve_pages,
    start_scrapy,
)

FEW_PATHS = PATHS[:5]  # too few for a vote, so they wait until the crawl closes


class InterruptedSpider(NeverIdleSpider):
    name = "interrupted"
    page_count = 0

    def parse(self, response):
        self.page_count += 1
        if self.page_count == len(FEW_PATHS):
            os.kill(os.getpid(), signal.SIGINT)


class OwnPipeline:
    def open_spider(self):
        self.file = Path("pipeline.txt").open("w")  # noqa: SIM115

    def process_item(self, item):
        print(type(item).__name__, item.url, file=self.file)
        return item

    def close_spider(self):
        self.file.close()


class DownloadingPipeline:
    async def process_item(self, item):
        await Request(urljoin(item.url, "/picture"))
        return item


def get_interpreter_state():
    return [gc.get_freeze_count() > 1000, *gc.get_threshold(), sys.getswitchinterval()]


class OwnProcessor(ItemPipelineManager):
    async def process_item_async(self, item):
        self.crawler.stats.inc_value("own/items")
        self.crawler.stats.set_value("own/interpreter", get_interpreter_state())
        return await super().process_item_async(item)

    async def close_spider_async(self):
        self.crawler.stats.inc_value("own/closed")
        return await super().close_spider_async()


@pytest.fixture(scope="module")
def page_limited(module_directory, shop):
    return run_crawl(
        module_directory,
        (shop + path for path in PATHS),
        CLOSESPIDER_PAGECOUNT=len(FEW_PATHS),
        CONCURRENT_REQUESTS=2,
        ITEM_PIPELINES={f"{__name__}.OwnPipeline": 300},
        ITEM_PROCESSOR=f"{__name__}.OwnProcessor",
    )


def test_a_page_limit(page_limited):
    assert page_limited.stats["finish_reason"] == "closespider_pagecount"
    assert len(FEW_PATHS) <= len(page_limited.items) < 16
    assert get_extracted_fields(page_limited) == get_expected_fields(
        map(get_url_path, page_limited.book_response_urls)
    )


def test_the_users_pipeline_gets_typed_items_before_it_closes(page_limited):
    lines = (page_limited.directory / "pipeline.txt").read_text().splitlines()
    assert sorted(lines) == [f"Book {url}" for url in page_limited.book_response_urls]


def test_the_users_item_processor_stays_in_use(page_limited):
    assert page_limited.stats["own/items"] == len(page_limited.book_response_urls)
    assert page_limited.stats["own/closed"] == 1


def test_the_interpreter_keeps_its_settings(page_limited):
    assert page_limited.stats["own/interpreter"] == get_interpreter_state()


def test_stats_count_the_items_that_came_at_the_close(page_limited):
    assert page_limited.stats["structor/items"] == len(page_limited.book_response_urls)


def test_an_item_limit(tmp_path):
    with serve_pages(render_site(400)) as url:
        result = run_crawl(
            tmp_path,
            (url + path for path in build_catalog(400)),
            CLOSESPIDER_ITEMCOUNT=3,
            CONCURRENT_REQUESTS=4,
        )
    assert result.stats["finish_reason"] == "closespider_itemcount"
    assert 3 <= len(result.items) <= 32
    assert result.urls == result.book_response_urls


def test_a_time_limit_and_a_pipeline_that_downloads(tmp_path, shop):
    result = run_crawl(
        tmp_path,
        (shop + path for path in FEW_PATHS),
        NeverIdleSpider,
        CLOSESPIDER_TIMEOUT=1.5,
        ITEM_PIPELINES={f"{__name__}.DownloadingPipeline": 300},
    )
    assert result.stats["finish_reason"] == "closespider_timeout"
    assert result.urls == result.book_response_urls != []
    assert not result.find_log_lines("CRITICAL") + result.find_log_lines("ERROR")


def test_no_item_limits_count_waiting_pages_and_end_a_crawl_without_items(tmp_path):
    """The page limit is reached while pages wait, and the timeout after the last."""
    with serve_pages(PAGES) as url:
        result = run_crawl(
            tmp_path,
            (url + path for path in PATHS[:7]),
            StayingOpenSpider,
            CONCURRENT_REQUESTS=1,
            CLOSESPIDER_PAGECOUNT_NO_ITEM=3,
            CLOSESPIDER_TIMEOUT_NO_ITEM=1,
            STRUCTOR_COMPILE=False,
        )
    assert result.find_log_lines("Not closing (closespider_pagecount_no_item)")
    assert result.stats["finish_reason"] == "closespider_timeout_no_item"
    assert result.items_by_path.keys() == set(PATHS[:7])
    # Nothing but the spider's requests is counted.
    for name in ("downloader/request_count", "scheduler/enqueued"):
        assert result.stats[name] == 7


class StayingOpenSpider(UrlListSpider):
    name = "staying-open"

    async def start(self):
        async for request in super().start():
            yield request
        await asyncio.Event().wait()


def test_ctrl_c_and_a_pipeline_that_awaits_a_request(tmp_path, shop):
    result = run_crawl(
        tmp_path,
        (shop + path for path in FEW_PATHS),
        InterruptedSpider,
        ITEM_PIPELINES={f"{__name__}.DownloadingPipeline": 300},
    )
    assert result.stats["finish_reason"] == "shutdown"
    assert get_extracted_fields(result) == get_expected_fields(FEW_PATHS)
    assert result.find_log_lines("waiting pages before closing. Press Ctrl-C again")


class AnnouncingSpider(NeverIdleSpider):
    name = "announcing"
    page_count = 0

    def parse(self, response):
        self.page_count += 1
        self.logger.info("Received %d pages.", self.page_count)
        yield Book(publisher=self.settings["PUBLISHER"])

    async def start(self):
        parent = (
            NeverIdleSpider if self.settings["PUBLISHER"] == "Old" else UrlListSpider
        )
        async for request in parent.start(self):
            yield request


def test_a_second_ctrl_c_keeps_the_waiting_pages_for_the_next_crawl(tmp_path):
    """Without JOBDIR. The first batch is in a pipeline, whose downloads never end."""
    paths, is_blocked, is_finished = PATHS[:20], threading.Event(), threading.Event()

    def block():
        is_blocked.set()
        is_finished.wait(120)
        return ""

    with serve_pages(PAGES | {"/picture": block}) as url:
        urls = [url + path for path in paths]
        make_crawl_project(
            tmp_path,
            urls,
            AnnouncingSpider,
            PUBLISHER="Old",
            CONCURRENT_REQUESTS=64,
            CONCURRENT_REQUESTS_PER_DOMAIN=64,
            ITEM_PIPELINES={f"{__name__}.DownloadingPipeline": 300},
        )
        with start_scrapy(tmp_path, "crawl", AnnouncingSpider.name) as process:
            read_log_until(process, "Received 20 pages.")
            assert is_blocked.wait(120)
            process.send_signal(signal.SIGINT)
            read_log_until(process, "Reading 20 waiting pages")
            process.send_signal(signal.SIGINT)
            log = process.communicate()[1]
        is_finished.set()
        assert "Kept 20 waiting pages in the store" in log
        assert (process.returncode, "Traceback" in log) == (1, False)
        assert read_json_lines(tmp_path / "items.jsonl") == []
        result = run_crawl(tmp_path, urls[:2], AnnouncingSpider, PUBLISHER="New")
    assert result.urls == sorted(urls)
    # A page that is fetched again replaces its stored copy.
    publishers = [result.items_by_path[path]["publisher"] for path in paths]
    assert publishers == ["New"] * 2 + ["Old"] * 18
    assert run_crawl(tmp_path, [], AnnouncingSpider, PUBLISHER="New").items == []
