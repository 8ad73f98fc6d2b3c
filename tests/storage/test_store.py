"""Either store holds JSON, and no more of it however long a site is crawled."""

import json
import pickle
import sqlite3
import subprocess
import sys
import threading
import traceback
import zlib
from contextlib import closing
from dataclasses import dataclass

import pytest
import redis

from scrapy_structor.errors import SettingError, StoreError
from scrapy_structor.extraction import site as site_module
from scrapy_structor.extraction.site import MAX_TEMPLATES, Site
from scrapy_structor.induction.compiling import MAX_SAMPLES
from scrapy_structor.induction.site_state import SiteCounters
from scrapy_structor.schema.field_spec import describe
from scrapy_structor.storage import redis_store
from scrapy_structor.storage.factory import is_url, open_store
from scrapy_structor.storage.records import (
    SAMPLE_PREFIX,
    add_counters,
    get_site_name,
    list_site_groups,
    load_counters,
    load_stored_pages,
)
from scrapy_structor.storage.sqlite_store import FILE_NAME
from scrapy_structor.storage.store import FORMAT
from scrapy_structor.verticals import Book, load_vertical
from tests.support.books import BOOK, build_book, build_predictions
from tests.support.redis_server import PASSWORD, find_free_port, start_redis

PAGE = build_book("Elm", Publisher="Fern Press").page


@pytest.fixture
def store(store_setting):
    with closing(open_store(store_setting)) as opened:
        yield opened


@pytest.fixture
def other(store, store_setting):
    """The same store, as another crawl has it open."""
    with closing(open_store(store_setting)) as opened:
        yield opened


def open_site(store, model="model", vertical=BOOK, name="shop.example"):
    return Site(store, name, vertical, model)


def learn_books(site, numbers):
    with site.edit():
        site.learn(
            {
                page: build_predictions(page, title=f"Book {n}", publisher=f"Press {n}")
                for n in numbers
                for page in [build_book(f"Book {n}", Publisher=f"Press {n}")]
            }
        )


def load_entries(store):
    [group] = list_site_groups(store)
    return store.items(group)


def write_raw_value(location, group, key, raw):
    if is_url(location):
        with redis.Redis.from_url(location) as client:
            client.hset(f"structor:group:{group}", key, raw)
        return
    with closing(sqlite3.connect(f"{location}/{FILE_NAME}")) as database, database:
        database.execute("REPLACE INTO entries VALUES (?, ?, ?)", (group, key, raw))


def test_values_are_written_read_and_deleted(store, other):
    store.write({("a", "x"): [1, "\ud800é"], ("a", "y"): {}, ("a*", "x"): 0})
    assert other.items("a") == {"x": [1, "\ud800é"], "y": {}}
    assert other.groups("a*") == ["a*"]
    other.write({("a", "x"): None})
    assert (store.get("a", "x"), store.get("a*", "x")) == (None, 0)
    store.delete("a")
    assert other.groups("a") == ["a*"]


@pytest.mark.parametrize(
    "raw",
    [pickle.dumps(1), zlib.compress(pickle.dumps(1)), zlib.compress(b"[1, 2]")[:-2]],
    ids=["pickle", "packed pickle", "cut short"],
)
def test_a_pickle_or_a_damaged_value_is_refused(store, store_setting, raw):
    write_raw_value(store_setting, "group", "key", raw)
    with pytest.raises(StoreError, match=r"damaged.*STRUCTOR_STORE"):
        store.get("group", "key")


def test_a_store_in_a_newer_format_is_refused_and_left_alone(store, store_setting):
    store.write({("store", "format"): FORMAT + 1})
    with pytest.raises(StoreError, match=f"format {FORMAT + 1}.*Upgrade"):
        open_store(store_setting)
    assert store.get("store", "format") == FORMAT + 1


def test_a_store_in_format_1_is_upgraded(store, store_setting):
    store.write({("store", "format"): 1})
    open_store(store_setting).close()
    assert store.get("store", "format") == FORMAT


def test_selectors_reach_another_crawl_but_not_another_model(store, other):
    learn_books(open_site(store), range(6))
    assert open_site(other).extract(PAGE)["publisher"].value.texts == ("Fern Press",)
    assert open_site(other, "retrained").extract(PAGE) is None


def test_selectors_do_not_outlive_a_change_to_a_field(store):
    @dataclass
    class Imprinted(Book):
        publisher: str | None = describe("the imprint")

    Imprinted.__name__ = "Book"
    learn_books(open_site(store), range(6))
    assert open_site(store, vertical=load_vertical(Imprinted)).extract(PAGE) is None


def test_two_crawls_add_to_each_other_s_votes(store, other):
    first, second = open_site(store), open_site(other)
    learn_books(first, range(3))
    learn_books(second, range(3, 6))
    assert open_site(store).extract(PAGE)
    assert len(load_stored_pages(store, {"shop.example"})) == 6


def test_a_lock_keeps_another_crawl_waiting(store, other):
    def increment_counter(opened):
        for _ in range(15):
            add_counters(opened, {"group": SiteCounters(item_count=1)})

    threads = [
        threading.Thread(target=increment_counter, args=[s]) for s in (store, other)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert load_counters(store, "group").item_count == 30


def test_a_killed_crawl_loses_its_lock(store, store_setting):
    code = f"""if True:
        import os
        from scrapy_structor.storage.factory import open_store
        from scrapy_structor.storage import redis_store
        redis_store.LOCK_EXPIRY = 0.3
        with open_store({store_setting!r}).locked("site"):
            os._exit(7)
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 7
    with store.locked("site"):
        assert store.get("store", "format") == FORMAT


def test_a_redis_lock_lasts_while_its_holder_lives(redis_url, monkeypatch):
    monkeypatch.setattr(redis_store, "LOCK_EXPIRY", 0.6)
    monkeypatch.setattr(redis_store, "LOCK_TIMEOUT", 1)
    first, second = open_store(redis_url), open_store(redis_url)
    with (
        first.locked("site"),
        pytest.raises(StoreError, match="does not release"),
        second.locked("site"),
    ):
        pass


@pytest.mark.parametrize("name", ["../../outside", "/etc/x y", "a*'\";--\0"])
def test_a_site_s_name_is_only_text(store, tmp_path, name):
    learn_books(open_site(store, name=name), range(1))
    assert list(map(get_site_name, list_site_groups(store))) == [name]
    files = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert all(name.isdecimal() or name.startswith(FILE_NAME) for name in files)


def test_further_pages_of_a_template_do_not_grow_the_store(store, monkeypatch):
    monkeypatch.setattr(site_module, "MAX_CACHED_PAGES", 20)
    sizes = []
    for start in range(100, 200, 15):
        learn_books(open_site(store), range(start, start + 15))
        sizes.append(len(json.dumps(load_entries(store))))
    assert (
        sum(key.startswith(SAMPLE_PREFIX) for key in load_entries(store)) == MAX_SAMPLES
    )
    assert sizes[-1] <= 1.01 * sizes[1]


def test_further_templates_do_not_grow_the_store(store):
    site = open_site(store)
    for number in range(3 * MAX_TEMPLATES):
        page = build_book(f"Book {number}")
        page.dom_fingerprint = frozenset({number})
        with site.edit():
            site.learn({page: build_predictions(page, title=f"Book {number}")})
    assert len(load_entries(store)) == 2 * MAX_TEMPLATES + 2


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / FILE_NAME).write_text("not a database" * 100)
    with pytest.raises(StoreError, match=FILE_NAME):
        open_store(tmp_path)


def test_a_full_redis_is_named_without_the_page(tmp_path):
    with start_redis(tmp_path) as url, closing(open_store(url)) as store:
        redis.Redis.from_url(url).config_set("maxmemory", 1)
        with pytest.raises(StoreError, match=r"maxmemory.*free memory") as caught:
            store.write({("group", "key"): "value"})
    assert "HSET" not in str(caught.value)


@pytest.mark.parametrize(
    "url",
    [
        "redis://user:{password}@127.0.0.1:{closed}/0",
        "redis://127.0.0.1:{closed}/0?password={password}",
        "redis://:{password}-wrong@127.0.0.1:{open}/0",
        "redis://:{password}/x@127.0.0.1:{closed}",
        "redis://127.0.0.1:{closed}#{password}@127.0.0.1",
        "redis://:{password}@[127.0.0.1",
        "postgres://user:{password}@127.0.0.1:{closed}",
    ],
)
def test_an_error_does_not_show_the_password(url, redis_url):
    port = redis_url.rpartition(":")[2].partition("/")[0]
    url = url.format(password=PASSWORD, closed=find_free_port(), open=port)
    with pytest.raises((StoreError, SettingError), match="STRUCTOR_STORE") as caught:
        open_store(url)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
