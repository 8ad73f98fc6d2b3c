"""Histories and shared crawls, in each store."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scrapy_structor.monitoring.history import HistoryStore
from scrapy_structor.monitoring.records import Coverage, HistoryKey, ValueSample
from scrapy_structor.monitoring.workers import HEARTBEAT_TIMEOUT, SharedCrawl
from scrapy_structor.storage.factory import open_store
from tests.monitoring.records import build_record

KEY = HistoryKey("shop.example", "product")


@pytest.fixture
def store(store_setting):
    with closing(open_store(store_setting)) as store:
        yield store


@pytest.fixture
def history(store):
    return HistoryStore(store)


def add_records(history, *records):
    for record in records:
        history.add({KEY: record})
    return history.load([KEY.site]).get(KEY)


def test_records_are_restored_and_only_the_last_keeps_page_text(history):
    records = [build_record(20), build_record(20, 1, failure_counts=Counter(a=1))]
    for record in records:
        record.fields["price"].add_samples(ValueSample(0.6, "9 €", "https://a.example"))
    first, last = add_records(history, *records)
    assert last == records[1]
    assert last.regressions
    assert first.fields["price"].least_confident == []


def test_a_spider_that_never_gave_an_item_has_no_history(history):
    assert add_records(history, build_record(0, page_count=50)) is None
    other = build_record(0, page_count=50, spider_digest="link checker")
    assert len(add_records(history, build_record(50), other)) == 1


def test_a_crawl_that_stopped_before_a_site_does_not_hide_its_regression(history):
    stopped = [
        build_record(0, coverage=c) for c in (Coverage.PARTIAL, Coverage.LIMITED)
    ]
    records = add_records(history, build_record(50), build_record(50, 0), *stopped)
    assert records[-1].regressions


def test_an_accepted_crawl_starts_a_new_baseline(history):
    add_records(history, build_record(100), build_record(100, 60))
    history.accept_last_crawl(KEY.site)
    records = add_records(history, build_record(100, 60), build_record(100, 0))
    assert [bool(record.regressions) for record in records] == [False] * 3 + [True]
    assert records[-1].regressions[0].baseline_rate == pytest.approx(0.6)


def test_concurrent_crawls_lose_no_record(store, store_setting):
    def add_record(item_count):
        with closing(open_store(store_setting)) as connection:
            HistoryStore(connection).add({KEY: build_record(item_count)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_record, range(1, 9)))
    records = HistoryStore(store).load([KEY.site])[KEY]
    assert sorted(record.item_count for record in records) == list(range(1, 9))


def start_worker(store, time=0):
    worker = SharedCrawl("bot books", clock=lambda: time)
    worker.send_heartbeat(store)
    return worker


def leave_crawl(worker, store, item_count, coverage=Coverage.COMPLETE):
    return worker.leave(store, {KEY: build_record(item_count)}, coverage).get(KEY)


def test_the_last_worker_gets_the_whole_crawl(store):
    first, second = start_worker(store), start_worker(store)
    assert leave_crawl(first, store, 30) is None
    assert leave_crawl(second, store, 12).get_fill_rate("price") == 1
    record = leave_crawl(start_worker(store), store, 5)
    assert (record.item_count, record.coverage) == (5, Coverage.COMPLETE)


def test_a_crawl_that_lost_a_worker_is_partial(store):
    start_worker(store)
    closed, last = start_worker(store), start_worker(store, HEARTBEAT_TIMEOUT)
    assert leave_crawl(closed, store, 30) is None
    record = leave_crawl(last, store, 12)
    assert (record.item_count, record.coverage) == (42, Coverage.PARTIAL)


def test_the_rest_of_a_stopped_crawl_is_partial(store):
    leave_crawl(start_worker(store), store, 30, Coverage.PARTIAL)
    coverages = [leave_crawl(start_worker(store), store, 5).coverage for _ in range(2)]
    assert coverages == [Coverage.PARTIAL, Coverage.COMPLETE]
