"""A store that fails stops the crawl, and says why."""

import resource
import shutil
import signal
import threading
from contextlib import ExitStack, closing

import pytest
import redis

from scrapy_structor import Extractor, StructorError
from scrapy_structor.storage import retry
from scrapy_structor.storage.factory import open_store
from scrapy_structor.storage.sqlite_store import FILE_NAME
from tests.support.crawling import (
    PAGES,
    PATHS,
    UrlListSpider,
    get_default_store,
    get_expected_fields,
    get_extracted_fields,
    make_crawl_project,
    read_json_lines,
    read_log_until,
    run_crawl,
    serve_pages,
    start_scrapy,
)
from tests.support.redis_server import PASSWORD, find_free_port, start_redis

EXPECT_FAILURE = {"status": 1}


class FillingTheDiskSpider(UrlListSpider):
    name = "filling-the-disk"

    def parse(self, response):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))


def test_a_disk_that_fills_up(tmp_path, shop):
    result = run_crawl(
        tmp_path,
        (shop + path for path in PATHS[:8]),
        FillingTheDiskSpider,
        options=EXPECT_FAILURE,
    )
    [line] = result.find_log_lines("Stopping the crawl")
    assert FILE_NAME in line
    assert "free space" in line


class ReportingAFullDiskSpider(UrlListSpider):
    name = "reporting-a-full-disk"

    def parse(self, response):
        usage = shutil.disk_usage(".")
        shutil.disk_usage = lambda path: usage._replace(free=4096)
        yield response.follow(PATHS[1])


def test_a_crawl_stops_before_scrapys_queue_fills_the_disk(tmp_path, shop, warm_store):
    job = {
        "JOBDIR": "job",
        "FEEDS": {"items.jsonl": {"format": "jl", "mode": "append"}},
    }
    urls = [shop + path for path in PATHS[:2]]
    result = run_crawl(
        tmp_path,
        urls[:1],
        ReportingAFullDiskSpider,
        store=warm_store,
        options=EXPECT_FAILURE,
        **job,
    )
    assert result.find_log_lines("The disk of JOBDIR job is full")
    assert run_crawl(tmp_path, [], **job).urls == urls


class FillingRedisSpider(UrlListSpider):
    name = "filling-redis"

    def parse(self, response):
        limit = self.settings["MAXMEMORY"]
        redis.Redis.from_url(self.settings["STRUCTOR_STORE"]).config_set(
            "maxmemory", limit
        )


def test_a_redis_that_fills_up_costs_the_resumed_crawl_no_page(tmp_path, shop):
    with start_redis(tmp_path) as url:
        job = {"STRUCTOR_STORE": url, "JOBDIR": "job"}
        urls = [shop + path for path in PATHS[:4]]
        result = run_crawl(
            tmp_path,
            urls,
            FillingRedisSpider,
            options=EXPECT_FAILURE,
            MAXMEMORY=1,
            **job,
        )
        assert result.find_log_lines("Redis with free memory")
        redis.Redis.from_url(url).config_set("maxmemory", 0)
        assert (
            run_crawl(tmp_path, [], FillingRedisSpider, MAXMEMORY=0, **job).urls == urls
        )


def test_a_store_that_is_damaged(tmp_path, shop, warm_store):
    content = (warm_store / FILE_NAME).read_bytes()
    get_default_store(tmp_path).mkdir(parents=True)
    damaged = content[:12288] + b"\x55" * (len(content) - 12288)
    (get_default_store(tmp_path) / FILE_NAME).write_bytes(damaged)
    result = run_crawl(tmp_path, [shop + PATHS[0]], options=EXPECT_FAILURE)
    assert result.find_log_lines("a damaged store can be deleted")


def test_a_store_in_a_newer_format(tmp_path, shop):
    with closing(open_store(get_default_store(tmp_path))) as store:
        store.write({("store", "format"): 99})
    assert run_crawl(tmp_path, [shop], options=EXPECT_FAILURE).find_log_lines(
        "Upgrade scrapy-structor"
    )


def test_a_redis_that_is_unreachable(tmp_path, shop):
    url = f"redis://:{PASSWORD}@127.0.0.1:{find_free_port()}"
    result = run_crawl(
        tmp_path,
        [shop],
        options=EXPECT_FAILURE | {"LOG_LEVEL": "DEBUG"},
        STRUCTOR_STORE=url,
    )
    assert result.find_log_lines("names a running Redis")
    assert PASSWORD not in result.log
    assert not result.find_log_lines("Traceback") + result.find_log_lines("Retrying")


def test_a_redis_restart_under_scrapy_redis_loses_no_page(tmp_path):
    """The model reads the site, so that the journal and the locks are in use."""
    paths, port = PATHS[:8], find_free_port()
    is_requested, is_redis_down = threading.Event(), threading.Event()

    def respond_during_outage():
        is_requested.set()
        is_redis_down.wait(60)
        return PAGES[paths[4]]

    def restart_redis():
        return start_redis(tmp_path, port, appendonly="yes", appendfsync="always")

    with (
        serve_pages(PAGES | {paths[4]: respond_during_outage}) as url,
        ExitStack() as stack,
    ):
        with restart_redis() as redis_url:
            make_crawl_project(
                tmp_path,
                [url + path for path in paths],
                REDIS_URL=redis_url,
                STRUCTOR_STORE=f"{redis_url}?decode_responses=True",
                SCHEDULER="scrapy_redis.scheduler.Scheduler",
                DUPEFILTER_CLASS="scrapy_redis.dupefilter.RFPDupeFilter",
                CONCURRENT_REQUESTS=1,
            )
            process = stack.enter_context(start_scrapy(tmp_path, "crawl", "visit"))
            assert is_requested.wait(60)
        is_redis_down.set()
        read_log_until(process, "Retrying Redis")
        with restart_redis():
            log = process.communicate()[1]
    assert (process.returncode, "ERROR" in log) == (0, False), log
    items = read_json_lines(tmp_path / "items.jsonl")
    assert sorted(item["url"] for item in items) == sorted(url + path for path in paths)


class StoppingRedisSpider(UrlListSpider):
    name = "stopping-redis"
    page_count = 0

    def parse(self, response):
        retry.RETRY_TIMEOUT = 0.2
        self.page_count += 1
        if self.page_count == 3:
            redis.Redis.from_url(self.settings["STRUCTOR_STORE"]).shutdown(nosave=True)


def test_pages_survive_a_redis_that_stays_down_and_loses_its_data(tmp_path, shop):
    urls = [shop + path for path in PATHS[:3]]
    with start_redis(tmp_path) as url:
        result = run_crawl(
            tmp_path,
            urls,
            StoppingRedisSpider,
            options=EXPECT_FAILURE,
            STRUCTOR_STORE=url,
        )
    assert result.find_log_lines("Kept 3 waiting pages")
    with start_redis(tmp_path) as url:
        result = run_crawl(tmp_path, [], StoppingRedisSpider, STRUCTOR_STORE=url)
    assert get_extracted_fields(result) == get_expected_fields(PATHS[:3])


@pytest.mark.parametrize(
    ("replace_url", "message"),
    [
        (lambda url: f"{url}?no_such_option=1", "options that redis-py accepts"),
        (lambda url: url.replace(PASSWORD, "wrong"), "has its password"),
    ],
)
def test_a_wrong_redis_url_is_not_retried(redis_url, replace_url, message, caplog):
    with pytest.raises(StructorError, match=message):
        Extractor("book", store=replace_url(redis_url))
    assert "Retrying" not in caplog.text
