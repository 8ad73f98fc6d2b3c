"""Waiting pages pass from a dead worker to a live one, in either store."""

from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from types import SimpleNamespace
from typing import Any

import pytest

from scrapy_structor.crawl.journal import LEASE_TIMEOUT, PageJournal
from scrapy_structor.crawl.serializers import (
    UnwrittenItem,
    deserialize_entry,
    serialize_entry,
)
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.storage.factory import open_store
from scrapy_structor.verticals import Book, load_vertical
from tests.support.books import BOOK


class Shelf(Enum):
    TOP = 1


@dataclass
class Shelved(Book):
    extra: Any = None


@pytest.fixture
def clock():
    return SimpleNamespace(time=0)


@pytest.fixture
def poll_for(clock):
    """Polls once a second, and returns the entries that the journals take over."""

    def poll_for(seconds, *journals):
        entries = []
        for _ in range(seconds):
            clock.time += 1
            entries += [entry for journal in journals for entry in journal.poll()]
        return entries

    return poll_for


@pytest.fixture
def start_worker(store_setting, clock):
    with closing(open_store(store_setting)) as store:

        def start_worker(job_name="books", entries=(), has_feed=True):
            journal = PageJournal(
                store, job_name, BOOK, has_feed, clock=lambda: clock.time
            )
            journal.add(entries)
            assert journal.poll() == []
            return journal

        yield start_worker


def build_job(name, vertical=BOOK, partial=None):
    return ExtractionJob(
        Page(f"https://shop.example/{name}", f"<h1>{name}"), vertical, partial
    )


def get_names(jobs):
    return sorted(job.page.html.removeprefix("<h1>") for job in jobs)


def test_one_worker_takes_over_what_a_dead_one_had_not_removed(start_worker, poll_for):
    jobs = [build_job(name) for name in "abc"]
    start_worker(entries=jobs).remove(jobs[:1])
    first, second = start_worker(), start_worker()
    assert poll_for(LEASE_TIMEOUT - 1, first, second) == []
    assert first.expects_takeover
    assert get_names(poll_for(1, first, second)) == ["b", "c"]


def test_pages_are_taken_over_again_if_the_next_worker_dies_too(start_worker, poll_for):
    start_worker(entries=[build_job("a")])
    for _ in range(2):
        assert get_names(poll_for(LEASE_TIMEOUT, start_worker())) == ["a"]


def test_a_live_worker_keeps_its_pages_and_does_not_delay_others(
    start_worker, poll_for
):
    busy, idle = start_worker(entries=[build_job("a")]), start_worker()
    assert poll_for(70, busy, idle) == []
    assert not idle.expects_takeover


def test_an_outage_does_not_expire_a_lease(start_worker, clock):
    start_worker(entries=[build_job("a")])
    other = start_worker()
    clock.time += 5 * LEASE_TIMEOUT
    assert other.poll() == []


def test_a_closed_worker_is_not_waited_for(start_worker):
    start_worker().close()
    assert not start_worker().expects_takeover


def test_the_pages_of_a_closed_worker_are_taken_over_at_once(start_worker):
    closed, other = start_worker(entries=[build_job("a")]), start_worker()
    closed.close()
    assert get_names(other.poll()) == ["a"]


@pytest.mark.parametrize("options", [{"job_name": "films"}, {"has_feed": False}])
def test_another_job_or_one_with_no_feed_takes_nothing(start_worker, poll_for, options):
    start_worker(entries=[build_job("a")])
    assert poll_for(LEASE_TIMEOUT, start_worker(**options)) == []


@pytest.mark.parametrize(
    "extra",
    [
        ["date", "no tag"],
        {1: {"a", "b"}, "t": (Decimal("1.50"), b"\xff", Shelf.TOP)},
        [date(2020, 1, 2), datetime(2020, 1, 2, tzinfo=UTC), timedelta(minutes=5)],
        Book(title="Inside"),
    ],
)
def test_the_spiders_item_and_vertical_are_restored(start_worker, poll_for, extra):
    saved = build_job("a", load_vertical("movie"), Shelved(title="Own", extra=extra))
    start_worker(entries=[saved])
    [restored] = poll_for(LEASE_TIMEOUT, start_worker())
    assert (restored.partial, restored.vertical) == (saved.partial, saved.vertical)
    assert restored.page.fetched_at == saved.page.fetched_at


def test_an_item_whose_class_is_gone_becomes_a_dict(
    start_worker, poll_for, monkeypatch
):
    start_worker(entries=[UnwrittenItem(Shelved(extra=Shelf.TOP), ["a.csv"])])
    monkeypatch.delitem(globals(), "Shelved")
    [restored] = poll_for(LEASE_TIMEOUT, start_worker())
    assert (restored.item["extra"], restored.written_feeds) == ("TOP", ["a.csv"])


def test_an_item_that_cannot_be_serialized_is_not_stored(start_worker, caplog):
    start_worker(entries=[job := build_job("a", partial=Shelved(extra=object()))])
    assert not job.entry_id
    assert "it contains a value of type object" in caplog.text


@pytest.mark.parametrize("name", ["subprocess:Popen", "os:system", "this:s"])
def test_stored_data_can_construct_nothing_but_items(name):
    record = serialize_entry(build_job("a"), BOOK) | {"partial": [name, ["dict", []]]}
    with pytest.raises(TypeError):
        deserialize_entry(record, BOOK)
