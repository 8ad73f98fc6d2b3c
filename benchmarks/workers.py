"""Three workers on ten sites, one killed midway: python -m benchmarks.workers REDIS_URL

It empties that Redis database. The sites are the demo shop, at ten loopback addresses.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import redis
from scrapy import Request, Spider, signals
from scrapy.exceptions import DontCloseSpider
from scrapy_redis.queue import PriorityQueue

from scrapy_structor.storage.factory import Store, open_store

_EXAMPLE = Path(__file__).resolve().parent.parent / "example_project"
sys.path.append(str(_EXAMPLE))

from demo_shop import build_catalog, render_site, serve  # noqa: E402

_WORKERS = 3


class Worker(Spider):
    name = "worker"
    feed: str

    async def start(self) -> AsyncIterator[Request]:
        self.crawler.signals.connect(self._wait_for_kill, signals.spider_idle)
        yield Request("data:,", dont_filter=True)  # the queue is already filled

    def parse(self, response: Any) -> None:
        pass

    def closed(self, reason: str) -> None:
        stats = self.crawler.stats.get_stats()
        Path(f"{self.feed}.stats").write_text(json.dumps(stats, default=str))

    def _wait_for_kill(self) -> None:
        if not Path("killed").exists():
            raise DontCloseSpider


@dataclass
class Outcome:
    urls: list[str]
    held: set[str]  # by the worker that was killed
    feeds: list[list[dict[str, Any]]]  # its own is the first
    stats: Counter[str]  # of the others


def run(url: str, sites: int, pages: int, kill_after: int, directory: Path) -> Outcome:
    """The first worker dies once there are `kill_after` items and it holds pages."""
    with ExitStack() as stack:
        shop, paths = render_site(pages), list(build_catalog(pages))
        hosts = (f"127.0.0.{2 + number}" for number in range(sites))
        roots = [stack.enter_context(serve(shop, host=host)) for host in hosts]
        urls = [root + path for root in roots for path in paths]
        queue = PriorityQueue(
            redis.Redis.from_url(url), Worker(), "%(spider)s:requests"
        )
        for rank, page_url in enumerate(
            urls
        ):  # site by site, so that some are always new
            queue.push(Request(page_url, priority=-rank))
        store = stack.enter_context(closing(open_store(url)))
        workers = []
        for number in range(_WORKERS):
            workers.append(stack.enter_context(_start_worker(url, number, directory)))
            stack.callback(workers[-1].kill)
            while not store.groups("workers ") and workers[0].poll() is None:
                time.sleep(0.02)  # the first gets its share, however few the pages
        held = _kill_while_holding(workers[0], store, directory, kill_after)
        if any(worker.wait(600) for worker in workers[1:]):
            raise RuntimeError("a worker failed")
    stats: Counter[str] = Counter()
    for path in directory.glob("*.stats"):
        counts = json.loads(path.read_text())
        stats.update({k: v for k, v in counts.items() if k.startswith("structor/")})
    return Outcome(
        urls, held, [_read_feed(directory, n) for n in range(_WORKERS)], stats
    )


def _start_worker(url: str, number: int, directory: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "scrapy", "runspider", __file__, "-L", "WARNING"]
    command += [
        "-a",
        f"feed={number}",
        "-o",
        f"{number}.jsonl",
        "-s",
        "ROBOTSTXT_OBEY=0",
    ]
    command += ["-s", "SPIDER_MODULES=", "-s", "REMOTE_CONTROL_ENABLED=0"]
    environment = os.environ | {
        "SCRAPY_SETTINGS_MODULE": "bookcrawl.workers",
        "REDIS_URL": url,
        "PYTHONPATH": str(_EXAMPLE),
    }
    return subprocess.Popen(command, cwd=directory, env=environment)


def _read_feed(directory: Path, number: int) -> list[dict[str, Any]]:
    path = directory / f"{number}.jsonl"
    lines = path.read_text("utf-8").split("\n")[:-1] if path.exists() else []
    return list(map(json.loads, lines))


def _kill_while_holding(
    worker: subprocess.Popen[bytes], store: Store, directory: Path, after_items: int
) -> set[str]:
    while sum(len(_read_feed(directory, n)) for n in range(_WORKERS)) < after_items:
        time.sleep(0.2)
    for _ in range(1000):
        worker.send_signal(signal.SIGSTOP)
        time.sleep(0.01)
        if held := set(_count_held_pages(worker.pid, store)):
            break
        worker.send_signal(signal.SIGCONT)
        time.sleep(0.02)
    worker.kill()
    (directory / "killed").touch()
    return held


def _count_held_pages(process: int, store: Store) -> Iterator[str]:
    for group in store.groups(f"waiting {process}-"):
        yield from (value["page"][0] for value in store.items(group).values())


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.workers", description=__doc__
    )
    parser.add_argument("url")
    parser.add_argument("--sites", type=int, default=10)
    parser.add_argument("--pages", type=int, default=500, help="of each site")
    options = parser.parse_args()
    (client := redis.Redis.from_url(options.url)).flushdb()
    with TemporaryDirectory() as scratch:
        third = options.sites * options.pages // 3
        outcome = run(options.url, options.sites, options.pages, third, Path(scratch))
    books = build_catalog(options.pages)
    items = [item for feed in outcome.feeds for item in feed]
    counts = Counter(item["url"] for item in items)
    inherited = outcome.held & {e["url"] for feed in outcome.feeds[1:] for e in feed}
    right = sum(
        books[urlsplit(item["url"]).path].get_expected_item().items() <= item.items()
        for item in items
    )
    print(
        f"{len(outcome.urls)} pages, {[len(feed) for feed in outcome.feeds]} items, "
        f"{right} wholly right, {len(items) - len(counts)} twice\n"
        f"the killed worker held {len(outcome.held)}; others gave {len(inherited)}\n"
        f"{len(outcome.urls) - len(counts)} pages were lost with its requests\n"
        f"the others: {dict(outcome.stats)}"
    )
    sizes = (client.memory_usage(e, 0) or 0 for e in client.scan_iter("structor:*"))
    print(f"the store takes {sum(sizes) / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
