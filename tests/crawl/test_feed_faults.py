"""A feed that cannot be opened or written stops the crawl, and loses no item."""

import csv
import io
import json
import resource
from dataclasses import fields

import pytest

from scrapy_structor.verticals import Book
from tests.support.crawling import (
    PAGES,
    PATHS,
    UrlListSpider,
    make_project,
    read_json_lines,
    run_crawl,
    run_scrapy,
    serve_pages,
)

EXPECT_FAILURE = {"status": 1}
APPEND = {"format": "jsonlines", "mode": "append"}


@pytest.mark.parametrize(
    ("uri", "mode", "message"),
    [
        ("existing/items.jsonl", "append", "existing/items.jsonl: Not a directory"),
        ("existing", "create", "FEED_MODE=append"),
        ("%(missing)s.jsonl", "append", "unknown placeholder"),
        ("unknown://items.jsonl", "append", "Cannot open the feeds"),
    ],
)
def test_a_feed_that_cannot_be_opened_stops_the_crawl_at_once(
    tmp_path, uri, mode, message
):
    for name in ("existing", "items.jsonl"):
        (tmp_path / name).write_text('{"earlier": true}\n')
    feeds, request_log = {uri: APPEND | {"mode": mode}}, []
    with serve_pages(PAGES, request_log=request_log) as url:
        result = run_crawl(
            tmp_path,
            [url + PATHS[0]],
            options=EXPECT_FAILURE,
            FEEDS=feeds,
            JOBDIR="job",
        )
    [line] = result.find_log_lines("Stopping the crawl")
    assert message in line
    assert request_log == result.find_log_lines("Traceback") == []
    assert result.items == [{"earlier": True}]  # although its mode is "overwrite"


def test_scrapy_fetch_prints_the_page_although_the_projects_feed_exists(tmp_path, shop):
    (tmp_path / "items.jsonl").write_text('{"earlier": true}\n')
    make_project(
        tmp_path,
        FEED_MODE="create",
        FEEDS={"items.jsonl": {"format": "jsonlines"}},
        STRUCTOR_ALLOW="/book/",
    )
    result = run_scrapy(tmp_path, "fetch", f"{shop}/")
    assert "</html>" in result.stdout
    assert result.items == [{"earlier": True}]


def test_a_device_that_is_full(tmp_path, shop, warm_store):
    feeds = {"/dev/full": APPEND | {"format": "xml"}}
    result = run_crawl(
        tmp_path,
        [shop + PATHS[0]],
        store=warm_store,
        options=EXPECT_FAILURE,
        FEEDS=feeds,
    )
    assert result.find_log_lines("Stopping the crawl: Cannot write the feed /dev/full")
    assert not result.find_log_lines("Traceback") + result.find_log_lines("Stored xml")


class LimitingFileSizeSpider(UrlListSpider):
    name = "limiting-file-size"

    def request(self, url):
        return super().request(url).replace(dont_filter=False)

    def parse(self, response):
        if size := self.settings.getint("MAX_FILE_SIZE"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        if self.settings.getbool("HAS_OWN_ITEMS"):
            yield {"url": f"{response.url}#own"}


def read_csv(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))


@pytest.mark.parametrize("can_write_journal", [True, False])
def test_a_resumed_crawl_completes_the_feeds_that_filled_up(
    tmp_path, shop, warm_store, can_write_journal
):
    """Three feeds have space for a few items, and `items.jsonl` for all."""
    max_size = 1_000_000 if can_write_journal else 12_000
    padding = " " * (max_size - 900)
    header = ",".join(f.name for f in fields(Book) if f.name != "evidence")
    (tmp_path / "full.jsonl").write_text(f'{{"url": "earlier"}}{padding}\n')
    (tmp_path / "full.json").write_text(f'[{padding}{{"url": "earlier"}}]')
    (tmp_path / "full.csv").write_text(
        f"{header}\r\nearlier\r\n" + padding.replace(" ", "\n")
    )
    settings = {
        "JOBDIR": "job",
        "CONCURRENT_REQUESTS": 2,
        "HAS_OWN_ITEMS": can_write_journal,
        "FEEDS": {
            "items.jsonl": APPEND,
            "full.jsonl": APPEND,
            "full.json": APPEND | {"format": "json"},
            "full.csv": APPEND | {"format": "csv", "fields": header.split(",")},
        },
    }
    urls = [shop + path for path in PATHS[:12]]
    first = run_crawl(
        tmp_path,
        urls,
        LimitingFileSizeSpider,
        store=warm_store,
        options=EXPECT_FAILURE,
        MAX_FILE_SIZE=max_size,
        **settings,
    )
    assert first.find_log_lines("Stopping the crawl: Cannot write the feed")
    assert 1 < len(read_json_lines(tmp_path / "full.jsonl")) < len(urls)

    run_crawl(tmp_path, urls, LimitingFileSizeSpider, **settings)
    expected = ["earlier", *urls, *(f"{url}#own" for url in urls if can_write_journal)]
    for items in (
        [{"url": "earlier"}, *read_json_lines(tmp_path / "items.jsonl")],
        read_json_lines(tmp_path / "full.jsonl"),
        json.loads((tmp_path / "full.json").read_text("utf-8")),
        read_csv(tmp_path / "full.csv"),
    ):
        actual = [item["url"] for item in items]
        # A page that is fetched again repeats its item in the feeds that had it.
        assert sorted(actual if can_write_journal else set(actual)) == sorted(expected)


def test_an_appended_feed_continues_after_its_last_whole_item(
    tmp_path, shop, warm_store
):
    contents = {
        "truncated.jsonl": '{"url": "earlier"}\n{"url": "ha',
        "unterminated.jsonl": '{"url": "earlier"}',
        "unclosed.json": '[\n{"url": "earlier"},\n',
        "unterminated.csv": "url\r\nearlier",
    }
    feeds = {}
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
        feeds[name] = APPEND | {"format": name.partition(".")[2], "fields": ["url"]}
    run_crawl(tmp_path, [shop + PATHS[0]], store=warm_store, FEEDS=feeds)
    expected = [{"url": "earlier"}, {"url": shop + PATHS[0]}]
    assert read_json_lines(tmp_path / "truncated.jsonl") == expected
    assert read_json_lines(tmp_path / "unterminated.jsonl") == expected
    assert json.loads((tmp_path / "unclosed.json").read_text()) == expected
    assert read_csv(tmp_path / "unterminated.csv") == expected
