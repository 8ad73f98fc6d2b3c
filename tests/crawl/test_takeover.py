"""Which crawl takes over the pages that a second Ctrl-C left in a store directory."""

from contextlib import closing

import pytest

from scrapy_structor.crawl.journal import PageJournal
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.storage.factory import open_store
from scrapy_structor.verticals import load_vertical
from tests.support.crawling import (
    PAGES,
    PATHS,
    UrlListSpider,
    get_default_store,
    make_crawl_project,
    read_json_lines,
    run_python,
    run_scrapy,
)

URLS = [f"http://127.0.0.1{path}" for path in PATHS[:2]]

RUN_TWO_CRAWLERS = f"""
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.project import get_project_settings

from {__name__} import OverlappingSpider

process = AsyncCrawlerProcess(get_project_settings())
process.crawl(OverlappingSpider, process=process)
process.start()
"""


class OverlappingSpider(UrlListSpider):
    """Given a `process`, it stays open while a second crawler starts and finishes."""

    name = "overlapping"
    process = None

    async def start(self):
        if self.process:
            await self.process.crawl(OverlappingSpider)
        return
        yield


@pytest.fixture
def project(tmp_path):
    make_crawl_project(
        tmp_path,
        [],
        OverlappingSpider,
        BOT_NAME="bot",
        FEEDS={"items.jsonl": {"format": "jsonlines", "mode": "append"}},
        STRUCTOR_ALLOW="/book/",
        REMOTE_CONTROL_ENABLED=False,
        TELNETCONSOLE_ENABLED=False,
    )
    vertical = load_vertical("book")
    with closing(open_store(get_default_store(tmp_path))) as store:
        journal = PageJournal(store, f"bot {OverlappingSpider.name} book", vertical)
        journal.add(
            ExtractionJob(Page(url, PAGES[path], is_detail=True), vertical)
            for url, path in zip(URLS, PATHS, strict=False)
        )
        journal.close()
    return tmp_path


def test_one_of_two_concurrent_crawlers_gives_their_items(project):
    result = run_python(project, "-c", RUN_TWO_CRAWLERS)
    assert result.returncode == 0, result.stderr
    assert (
        sorted(item["url"] for item in read_json_lines(project / "items.jsonl")) == URLS
    )


def test_scrapy_fetch_leaves_them_in_a_project_with_feeds(project, shop):
    result = run_scrapy(
        project, "fetch", f"{shop}/", "--spider", OverlappingSpider.name
    )
    assert result.items == []
