"""Measures how many products the spider finds on shops with traps, and at what cost.

    python -m benchmarks.discovery generated --count 100
    python -m benchmarks.discovery platforms
    python -m benchmarks.discovery generated --count 3 --crawl

By default it runs the frontier alone, with a simulated extractor that is always
right but answers late, as the pipeline does. `--crawl` runs `scrapy structor-crawl`
with the real model, on loopback.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import lxml.html

from benchmarks.shops.base import Product, Shop, ShopResponse
from benchmarks.shops.generated import GeneratedShop
from benchmarks.shops.platforms import generate_platform_shops
from scrapy_structor.extraction.page_queue import PAGES_PER_VOTE
from scrapy_structor.spiders.database import FrontierDatabase, Outcome
from scrapy_structor.spiders.frontier import Frontier

MIN_RECALL = 0.99
MAX_REQUESTS_PER_ITEM = 1.5

_SITE = "shop.example"
_CONCURRENCY = 4


@dataclass
class CrawlResult:
    shop: Shop
    requested_urls: list[str] = field(default_factory=list)
    product_ids: list[int] = field(default_factory=list)  # one for each emitted item
    action_count: int = 0  # requests that changed state

    @property
    def recall(self) -> float:
        return len(set(self.product_ids) & set(self.shop.products)) / len(
            self.shop.products
        )

    @property
    def requests_per_item(self) -> float:
        return len(self.requested_urls) / max(len(set(self.product_ids)), 1)

    @property
    def duplicate_count(self) -> int:
        return len(self.product_ids) - len(set(self.product_ids))

    @property
    def meets_target(self) -> bool:
        return (
            self.recall >= MIN_RECALL
            and self.requests_per_item <= MAX_REQUESTS_PER_ITEM
        )

    def get_response(self, url: str) -> ShopResponse:
        response = self.shop.get_response(url)
        self.requested_urls.append(url)
        self.action_count += response.changes_state
        return response


def simulate_crawl(shop: Shop) -> CrawlResult:
    """Pages get their outcomes in batches, except products once selectors exist."""
    result = CrawlResult(shop, ["/robots.txt", "/sitemap.xml"])
    downloads: deque[str] = deque()
    batch: list[tuple[str, Product | None]] = []

    def extract_item(url: str, product: Product | None) -> None:
        if product is None:
            frontier.record_outcome(url, Outcome.NO_ITEM)
        elif frontier.record_item(url, {"name": product.name, "price": product.price}):
            result.product_ids.append(product.id)

    with closing(FrontierDatabase()) as database:
        frontier = Frontier(database, _SITE)
        frontier.add_start_url(f"http://{_SITE}/")
        while True:
            while len(downloads) < _CONCURRENCY and (request := frontier.pop_request()):
                downloads.append(request.url)
            if not (downloads or batch):
                return result
            if not downloads or len(batch) >= PAGES_PER_VOTE:
                while batch:
                    extract_item(*batch.pop(0))
                continue
            response = result.get_response(url := downloads.popleft())
            if response.location:
                target_url = urljoin(url, response.location)
                if frontier.redirect_request(url, target_url):
                    downloads.append(target_url)
            elif response.status != 200:
                frontier.record_outcome(url, Outcome.FAILED)
            else:
                frontier.add_page(url, lxml.html.document_fromstring(response.html))
                if response.product and len(result.product_ids) >= PAGES_PER_VOTE:
                    extract_item(url, response.product)
                else:
                    batch.append((url, response.product))


@contextmanager
def serve_shop(result: CrawlResult) -> Iterator[str]:
    """Yields the URL of `result.shop`, and records its requests in `result`."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            with lock:
                response = result.get_response(self.path)
            body = response.html.encode()
            self.send_response(response.status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            if response.location:
                self.send_header("Location", response.location)
            with suppress(ConnectionError):
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def run_crawl(shop: Shop) -> CrawlResult:
    result = CrawlResult(shop)
    with tempfile.TemporaryDirectory() as directory, serve_shop(result) as url:
        feed_path = Path(directory, "items.jsonl")
        command = [sys.executable, "-m", "scrapy", "structor-crawl", url]
        command += ["-O", str(feed_path), "-s", "STRUCTOR_VERTICAL=product"]
        command += ["-s", "DOWNLOAD_DELAY=0", "-s", "HTTPPROXY_ENABLED=False"]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
        for index, line in enumerate(feed_path.read_text("utf-8").splitlines()):
            product = shop.get_response(json.loads(line)["url"]).product
            result.product_ids.append(product.id if product else -1 - index)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shops", choices=("generated", "platforms"))
    parser.add_argument("--seed", type=int, default=0, help="the first shop's index")
    parser.add_argument("--count", type=int, default=24, help="the number of shops")
    parser.add_argument("--crawl", action="store_true", help="crawl with the model")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    shops: list[Shop] = (
        [GeneratedShop(seed) for seed in seeds]
        if options.shops == "generated"
        else list(generate_platform_shops())[seeds.start : seeds.stop]
    )
    results = []
    print(f"{'shop':20} products  recall  requests/item  duplicates  actions")
    for shop in shops:
        results.append(result := (run_crawl if options.crawl else simulate_crawl)(shop))
        print(
            f"{shop.name:20} {len(shop.products):8} {result.recall:7.1%} "
            f"{result.requests_per_item:14.2f} {result.duplicate_count:11} "
            f"{result.action_count:8}{'' if result.meets_target else '  missed'}"
        )
    recall = statistics.mean(result.recall for result in results)
    cost = statistics.mean(result.requests_per_item for result in results)
    print(
        f"{sum(result.meets_target for result in results)} of {len(results)} shops "
        f"meet the target; mean recall {recall:.2%}, mean requests/item {cost:.2f}"
    )


if __name__ == "__main__":
    main()
