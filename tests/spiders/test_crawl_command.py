"""`scrapy structor-crawl` and `StructorSpider`, in loopback crawls."""

import re
import shutil
import socket
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from scrapy.settings import Settings

from scrapy_structor.spiders import StructorSpider
from scrapy_structor.verticals import Book
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    PROCESS_TIMEOUT,
    MockResponse,
    get_default_store,
    get_url_path,
    make_project,
    run_scrapy,
    serve_pages,
)

ORPHAN_PATH = "/book/orphan"


def render_sitemap(tag, entry_tag, urls):
    entries = "".join(f"<{entry_tag}><loc>{url}</loc></{entry_tag}>" for url in urls)
    return MockResponse(f"<{tag}>{entries}</{tag}>", media_type="application/xml")


def get_host(url):
    return url.removeprefix("http://")


def get_summary(run, url):
    [line] = [x for x in run.log.splitlines() if x.startswith(f"{get_host(url)} ")]
    names = ("site", "requests", "items", "duplicates", "errors", "status")
    return dict(zip(names, re.split(r"\s{2,}", line), strict=True))


def build_shop_pages(url, external_url):
    """The demo shop, with a stale and partial sitemap, aliases and unsafe links."""
    links = [
        "/out",
        f"{external_url}/partner",
        "/cart/add?id=1",
        "/leave",
        "/moved",
        f"{PATHS[0]}?ref=home",
        f"{PATHS[1]}?utm_source=banner",
    ]
    footer = "".join(f'<a href="{link}">Link {n}</a>' for n, link in enumerate(links))
    title = BOOKS[PATHS[2]].title
    return PAGES | {
        "/": PAGES["/"].replace("</footer>", f"{footer}</footer>"),
        "/robots.txt": MockResponse(
            f"User-agent: *\nDisallow: /basket\nSitemap: {url}/index.xml\n",
            media_type="text/plain",
        ),
        "/index.xml": render_sitemap("sitemapindex", "sitemap", [f"{url}/books.xml"]),
        "/books.xml": render_sitemap(
            "urlset",
            "url",
            [url + ORPHAN_PATH, f"{url}/book/deleted", f"{external_url}/book/1"],
        ),
        ORPHAN_PATH: PAGES[PATHS[2]].replace(title, "An Unlisted Title"),
        f"{PATHS[0]}?ref=home": PAGES[PATHS[0]],
        "/out": MockResponse("", 302, location=f"{external_url}/landing"),
        "/leave": MockResponse("", 302, location="/account/logout"),
        "/moved": MockResponse("", 301, location=PATHS[3]),
    }


@pytest.fixture(scope="module")
def crawl(module_directory, warm_store):
    """Outside a project, from a file: a shop, and a slow, a dead and a moved site."""
    shutil.copytree(warm_store, get_default_store(module_directory))
    shop_log, external_log, shop_pages = [], [], {}
    is_shop_complete = threading.Event()

    def respond_after_shop():
        deadline = time.monotonic() + PROCESS_TIMEOUT / 2
        while time.monotonic() < deadline:
            if {path.partition("?")[0] for path, _ in list(shop_log)} >= set(PATHS):
                is_shop_complete.set()
                break
            time.sleep(0.02)
        return "<h1>Slow</h1>"

    with ExitStack() as stack:
        external_url = stack.enter_context(serve_pages({}, "127.0.0.2", external_log))
        shop_url = stack.enter_context(serve_pages(shop_pages, request_log=shop_log))
        shop_pages |= build_shop_pages(shop_url, external_url)
        slow_url = stack.enter_context(serve_pages({"/": respond_after_shop}))
        redirect = MockResponse("", 301, location=external_url)
        moved_url = stack.enter_context(serve_pages({"/": redirect}))
        dead_socket = stack.enter_context(socket.socket())
        dead_socket.bind(("127.0.0.1", 0))  # never listens, so it refuses connections
        dead_url = f"http://127.0.0.1:{dead_socket.getsockname()[1]}"
        (module_directory / "sites.txt").write_text(
            f"# Shops\n{slow_url}\n{dead_url}\n\n{get_host(shop_url)}\n{moved_url}\n"
        )
        run = run_scrapy(
            module_directory,
            *("structor-crawl", "sites.txt", "-O", "items.jsonl"),
            STRUCTOR_VERTICAL="book",
            DOWNLOAD_DELAY=0,
            DOWNLOAD_TIMEOUT=PROCESS_TIMEOUT,
        )
    return SimpleNamespace(
        run=run,
        shop_url=shop_url,
        dead_url=dead_url,
        moved_url=moved_url,
        paths=[path for path, _ in shop_log],
        external_log=external_log,
        is_shop_complete=is_shop_complete.is_set(),
    )


def test_links_and_the_sitemap_give_each_book_once(crawl):
    assert sorted(map(get_url_path, crawl.run.urls)) == sorted([*PATHS, ORPHAN_PATH])


def test_no_url_is_requested_twice(crawl):
    paths = [path for path in crawl.paths if path != "/robots.txt"]
    assert len(paths) == len(set(paths))
    assert not [path for path in paths if "utm_source" in path]


def test_links_redirects_and_sitemaps_do_not_leave_the_site(crawl):
    assert "/out" in crawl.paths
    assert crawl.external_log == []
    assert "redirects to 127.0.0.2" in get_summary(crawl.run, crawl.moved_url)["status"]


def test_forbidden_and_state_changing_urls_are_not_requested(crawl):
    assert "/leave" in crawl.paths
    assert not {"/basket", "/cart/add?id=1", "/account/logout"} & set(crawl.paths)


def test_a_slow_site_does_not_block_another(crawl):
    assert crawl.is_shop_complete


def test_the_summary_has_a_line_for_each_site(crawl):
    summary = get_summary(crawl.run, crawl.shop_url)
    assert (summary["items"], summary["status"]) == (str(len(PATHS) + 1), "finished")
    assert "refused" in get_summary(crawl.run, crawl.dead_url)["status"]


class ShopSpider(StructorSpider):
    name = "shops"
    deny = "/about"

    def parse(self, response):
        if "/book/" in response.url:
            yield Book(publisher="Own value")


def test_a_job_stops_at_the_item_limit_and_resumes(tmp_path, warm_store):
    make_project(tmp_path, SPIDER_MODULES=[__name__], DOWNLOAD_DELAY=0, JOBDIR="job")
    shutil.copytree(warm_store, get_default_store(tmp_path))
    request_log = []
    with serve_pages(PAGES, request_log=request_log) as url:
        command = ("crawl", "shops", "-a", f"start_urls={url}", "-o", "items.jsonl")
        first = run_scrapy(tmp_path, *command, "-a", "max_items_per_site=7")
        second = run_scrapy(tmp_path, *command)
    assert len(first.items) == 7
    assert get_summary(first, url)["status"] == "item limit"
    assert sorted(map(get_url_path, second.urls)) == sorted(PATHS)
    assert {item["publisher"] for item in second.items} == {"Own value"}
    paths = [path for path, _ in request_log]
    assert paths.count("/") == 1
    assert "/about" not in paths


class DelayRecorder:
    """A downloader middleware that records the download slot's delay in the stats."""

    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def process_response(self, request, response):
        slot = self.crawler.engine.downloader.slots[request.meta["download_slot"]]
        self.crawler.stats.set_value("last_delay", slot.delay)
        return response


def test_in_a_project_it_obeys_crawl_delay_and_overwrites_the_feed(tmp_path):
    middlewares = {f"{__name__}.DelayRecorder": 950}
    make_project(tmp_path, FEED_MODE="create", DOWNLOADER_MIDDLEWARES=middlewares)
    (tmp_path / "items.jsonl").write_text('{"url": "stale"}\n')
    robots = MockResponse("User-agent: *\nCrawl-delay: 0.4\n", media_type="text/plain")
    with serve_pages({"/robots.txt": robots}) as url:
        run = run_scrapy(tmp_path, "structor-crawl", url, "-O", "items.jsonl", status=1)
    assert run.items == []
    assert run.stats["last_delay"] >= 0.4
    assert get_summary(run, url)["status"] == "HTTP 404"


def test_the_default_throttle_yields_to_the_project():
    defaults, project = Settings(), Settings({"DOWNLOAD_DELAY": 0})
    for settings in (defaults, project):
        ShopSpider.update_settings(settings)
    assert defaults["DOWNLOAD_DELAY"] > 0
    assert defaults["AUTOTHROTTLE_ENABLED"]
    assert project["DOWNLOAD_DELAY"] == 0
    assert not project["AUTOTHROTTLE_ENABLED"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.txt"], 2, "The file missing.txt does not exist"),
        (["--max-items", "0"], 1, "takes a positive integer, not '0'"),
        (["--deny", "("], 1, "'(' is not a regular expression"),
    ],
)
def test_a_bad_argument_stops_the_command(tmp_path, shop, arguments, status, message):
    command = ("structor-crawl", shop, *arguments)
    run = run_scrapy(tmp_path, *command, status=status, STRUCTOR_VERTICAL="book")
    assert message in run.log
    assert "Traceback" not in run.log
