"""A crawl that is killed or stopped, and then resumed from its JOBDIR."""

import asyncio
import os
import shutil
import signal
import sqlite3
from dataclasses import dataclass
from decimal import Decimal

import pytest

from scrapy_structor.model.files import WEIGHTS_FILE
from scrapy_structor.model.predictor import Predictor
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.storage.records import STATE_KEY
from scrapy_structor.verticals import Book
from tests.support.crawling import (
    PATHS,
    NeverIdleSpider,
    UrlListSpider,
    get_expected_fields,
    get_extracted_fields,
    get_url_path,
    run_crawl,
)

EXPECT_KILL = {"status": -signal.SIGKILL}
APPEND = {"items.jsonl": {"format": "jsonlines"}}
FEW_PATHS = PATHS[:4]


@dataclass
class PricedBook(Book):
    cost: Decimal | None = None


def kill_process(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


class KilledWhileWaitingSpider(NeverIdleSpider):
    name = "killed-while-waiting"
    page_count = 0

    def parse(self, response):
        self.page_count += 1
        yield PricedBook(cost=Decimal("1.50"))

    async def tick(self, response):
        if self.page_count == len(FEW_PATHS):
            await asyncio.sleep(1)
            kill_process()
        async for request in super().tick(response):
            yield request


class KilledInTheModelSpider(UrlListSpider):
    name = "killed-in-the-model"

    def parse(self, response):
        Predictor.predict_pages = kill_process


class KilledInTheStoreSpider(UrlListSpider):
    name = "killed-in-the-store"

    def __init__(self):
        super().__init__()
        self.connect, sqlite3.connect = sqlite3.connect, self.connect_with_trace
        self.is_writing_state = False

    def connect_with_trace(self, *arguments, **options):
        database = self.connect(*arguments, **options)
        database.set_trace_callback(self.kill_before_commit)
        return database

    def kill_before_commit(self, sql):
        self.is_writing_state |= sql.startswith("INSERT") and f"'{STATE_KEY}'" in sql
        if self.is_writing_state and sql == "COMMIT":
            kill_process()


class ResumedSpider(UrlListSpider):
    name = "resumed"


class FilteringSpider(UrlListSpider):
    name = "filtering"

    def request(self, url):
        return super().request(url).replace(dont_filter=False)


def test_pages_that_waited_for_peers_give_their_items_once(tmp_path, shop):
    job = {"JOBDIR": "job", "FEEDS": APPEND}
    urls = [shop + path for path in FEW_PATHS]
    assert not run_crawl(
        tmp_path, urls, KilledWhileWaitingSpider, options=EXPECT_KILL, **job
    ).items
    result = run_crawl(tmp_path, [], ResumedSpider, **job)
    assert get_extracted_fields(result) == get_expected_fields(FEW_PATHS)
    assert {item["cost"] for item in result.items} == {"1.50"}
    assert result.stats["structor/pages/taken_over"] == len(FEW_PATHS)
    assert run_crawl(tmp_path, [], ResumedSpider, **job).items == result.items


@pytest.mark.parametrize("spider", [KilledInTheModelSpider, KilledInTheStoreSpider])
def test_pages_that_were_being_read_give_their_items(tmp_path, shop, spider):
    job = {"JOBDIR": "job", "FEEDS": APPEND}
    run_crawl(
        tmp_path,
        (shop + path for path in FEW_PATHS),
        spider,
        options=EXPECT_KILL,
        **job,
    )
    assert get_extracted_fields(
        run_crawl(tmp_path, [], ResumedSpider, **job)
    ) == get_expected_fields(FEW_PATHS)


def test_after_a_clean_stop_each_item_comes_once(tmp_path, shop):
    job = {"JOBDIR": "job", "FEEDS": APPEND, "CONCURRENT_REQUESTS": 2}
    urls = [shop + path for path in PATHS[:24]]
    first = run_crawl(tmp_path, urls, FilteringSpider, CLOSESPIDER_PAGECOUNT=7, **job)
    assert 7 <= len(first.items) < 24
    assert get_extracted_fields(
        run_crawl(tmp_path, urls, FilteringSpider, **job)
    ) == get_expected_fields(PATHS[:24])


class OutOfMemorySpider(UrlListSpider):
    name = "out-of-memory"

    def parse(self, response):
        Predictor.predict_pages = lambda *_, **__: bytearray(2**62)


def test_too_little_memory_stops_the_crawl(tmp_path, shop):
    result = run_crawl(
        tmp_path, [shop + FEW_PATHS[0]], OutOfMemorySpider, options={"status": 1}
    )
    assert result.find_log_lines("free memory")
    assert result.stats["structor/pages/unread"] == 1


def test_pages_survive_a_model_that_cannot_be_loaded(tmp_path, shop):
    job = {"JOBDIR": "job", "FEEDS": APPEND}
    damaged = shutil.copytree(Checkpoint.find().directory, tmp_path / "damaged")
    (damaged / WEIGHTS_FILE).write_bytes(b"")
    options = {"status": 1, "STRUCTOR_MODEL": damaged}
    result = run_crawl(tmp_path, [shop + FEW_PATHS[0]], options=options, **job)
    [line] = result.find_log_lines("Stopping the crawl")
    assert "Cannot load the model" in line
    assert "STRUCTOR_MODEL" in line
    assert (
        list(map(get_url_path, run_crawl(tmp_path, [], ResumedSpider, **job).urls))
        == FEW_PATHS[:1]
    )
