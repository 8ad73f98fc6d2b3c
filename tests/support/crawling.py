"""Real crawls: a loopback server in this process, and `scrapy` in another.

A test module declares the spiders and components that it needs, and the crawl's
process imports them from there.
"""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from demo_shop import FIELDS, build_catalog, render_site
from scrapy import Request, Spider, signals

from tests.support.fork_server import run_forked

ROOT = Path(__file__).resolve().parents[2]
PROCESS_TIMEOUT = 180  # seconds: only a deadlocked crawl reaches it
TORCH_IMPORT_STATUS = 99  # the exit status that the `no_torch` fixture causes

BOOKS = build_catalog()
PAGES = render_site()
PATHS = list(BOOKS)

_COMMON_SETTINGS = {
    "EXTENSIONS": json.dumps({"tests.support.crawling.CrawlRecorder": 0}),
    "HTTPPROXY_ENABLED": False,
    "LOG_LEVEL": "INFO",
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}


class MockResponse(NamedTuple):
    body: str
    status: int = 200
    media_type: str = "text/html"
    location: str | None = None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a stopped crawl closes the connection
            super().handle()

    def do_GET(self):
        self.server.request_log.append((self.path, self.headers["User-Agent"]))
        page = self.server.pages.get(self.path, MockResponse("<h1>Not found</h1>", 404))
        page = page() if callable(page) else page
        response = MockResponse(page) if isinstance(page, str) else page
        body = response.body.encode()
        self.send_response(response.status)
        self.send_header("Content-Type", f"{response.media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        if response.location:
            self.send_header("Location", response.location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def serve_pages(pages, host="127.0.0.1", request_log=None):
    """Yields the URL of `{path: page}`: HTML, a MockResponse, or a callable.

    Each request's path and user agent are appended to `request_log`.
    """
    with _Server((host, 0), _Handler) as server:
        server.pages, server.request_log = (
            pages,
            [] if request_log is None else request_log,
        )
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


class UrlListSpider(Spider):
    """Fetches the given URLs and does nothing with them."""

    name = "visit"

    async def start(self):
        for url in json.loads(Path("urls.json").read_text()):
            yield self.request(url)

    def request(self, url):
        return Request(url, dont_filter=True)

    def parse(self, response):
        pass


class NeverIdleSpider(UrlListSpider):
    """Stays busy until it is stopped, so that idleness releases no waiting page."""

    name = "never-idle"

    async def start(self):
        async for request in super().start():
            yield request
        yield Request("data:,", self.tick, dont_filter=True)

    async def tick(self, response):
        await asyncio.sleep(0.1)
        yield response.request.copy()


class CrawlRecorder:
    """An extension that saves the crawl process's stats, responses and imports."""

    def __init__(self, crawler):
        self.crawler, self.response_urls = crawler, []
        crawler.signals.connect(self.record_response, signals.response_received)
        crawler.signals.connect(self.write_record, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def record_response(self, response):
        self.response_urls.append(response.url)

    def write_record(self):
        record = {
            "stats": self.crawler.stats.get_stats(),
            "response_urls": self.response_urls,
            "modules": sorted({"torch", "numpy"} & sys.modules.keys()),
        }
        Path("crawl_record.json").write_text(json.dumps(record, default=str))


@dataclass(repr=False)
class CommandResult:
    """The output and the recorded state of one `scrapy` command."""

    directory: Path
    stdout: str
    log: str
    items: list
    stats: dict | None = None
    response_urls: list | None = None
    modules: list | None = None  # those of torch and numpy that were imported

    @property
    def urls(self):
        return sorted(item["url"] for item in self.items if "url" in item)

    @property
    def items_by_path(self):
        return {get_url_path(item["url"]): item for item in self.items if "url" in item}

    @property
    def book_response_urls(self):
        return sorted(url for url in self.response_urls if "/book/" in url)

    def find_log_lines(self, text):
        return [line for line in self.log.splitlines() if text in line]


def get_url_path(url):
    return urlsplit(url).path


def get_book_fields(item):
    return {name: item[name] for name in FIELDS}


def get_expected_fields(paths, books=BOOKS):
    return {path: books[path].get_expected_item() for path in paths}


def get_extracted_fields(run):
    """Comparable with `get_expected_fields`. Fails if a page gave two items."""
    assert len(run.urls) == len(run.items_by_path)
    return {path: get_book_fields(item) for path, item in run.items_by_path.items()}


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def _build_environment(python_path=()):
    paths = [*python_path, ROOT, ROOT / "example_project"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SCRAPY_")}
    return environment | {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "PYTHONUTF8": "1",
        "HF_HUB_OFFLINE": "1",  # no crawl may need a download
    }


def run_python(directory, *arguments, python_path=()):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=directory,
        env=_build_environment(python_path),
        capture_output=True,
        encoding="utf-8",
        timeout=PROCESS_TIMEOUT,
    )


def _format_options(settings):
    return [f"--set={k}={v}" for k, v in (_COMMON_SETTINGS | settings).items()]


@contextmanager
def start_scrapy(directory, *arguments):
    """Yields the command's process, with its log to be read from `stderr`."""
    with subprocess.Popen(
        [sys.executable, "-m", "scrapy", *arguments, *_format_options({})],
        cwd=directory,
        env=_build_environment(),
        stderr=subprocess.PIPE,
        encoding="utf-8",
        # Tests that run in the background would pass on their ignoring of Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def run_scrapy(directory, *arguments, status=0, python_path=(), **settings):
    """Runs a command in `directory`, with `-s` settings, and checks its exit status."""
    record_file, feed = directory / "crawl_record.json", directory / "items.jsonl"
    record_file.unlink(missing_ok=True)
    arguments = [*arguments, *_format_options(settings)]
    environment = _build_environment(python_path)
    if "PYTHONIOENCODING" in environment:  # only a new interpreter reads it
        process = run_python(
            directory, "-m", "scrapy", *arguments, python_path=python_path
        )
    else:
        process = run_forked(directory, arguments, environment, PROCESS_TIMEOUT)
    print(process.stderr)  # pytest shows it on a failure
    assert process.returncode == status, "unexpected exit status"
    return CommandResult(
        directory,
        process.stdout,
        process.stderr,
        read_json_lines(feed) if feed.exists() else [],
        **json.loads(record_file.read_text()) if record_file.exists() else {},
    )


def make_project(directory, **settings):
    """A Scrapy project with the add-on, the book vertical and these settings."""
    settings = {
        "ADDONS": {"scrapy_structor.Addon": 500},
        "STRUCTOR_VERTICAL": "book",
    } | settings
    directory.mkdir(exist_ok=True)
    (directory / "scrapy.cfg").write_text("[settings]\ndefault = project_settings\n")
    (directory / "project_settings.py").write_text(
        "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    )
    return directory


def make_crawl_project(
    directory, urls, spider=UrlListSpider, *, store=None, **settings
):
    """A project whose `spider` crawls `urls`, starting from a copy of `store`."""
    feeds = {"items.jsonl": {"format": "jsonlines", "mode": "overwrite"}}
    settings["FEEDS"] = feeds | settings.get("FEEDS", {})
    make_project(directory, SPIDER_MODULES=[spider.__module__], **settings)
    (directory / "urls.json").write_text(json.dumps(list(urls)))
    if store:
        shutil.copytree(store, get_default_store(directory))


def read_log_until(process, text):
    """Returns the first unread line of the process's log that contains `text`."""
    for line in process.stderr:
        print(line, end="")  # pytest shows it on a failure
        if text in line:
            return line
    raise AssertionError(f"the log has no line with {text!r}")


def run_crawl(
    directory, urls, spider=UrlListSpider, *, store=None, options=None, **settings
):
    """Crawls `urls` from a project in `directory`, starting from a copy of `store`.

    `settings` go into the project's settings module, and `options` to `scrapy`.
    """
    make_crawl_project(directory, urls, spider, store=store, **settings)
    return run_scrapy(directory, "crawl", spider.name, **options or {})


def get_default_store(directory):
    return directory / ".scrapy" / "structor"
