"""The crawl of one site: its downloads, its limits and its line in the summary."""

from collections.abc import Callable, Collection, Iterator

from scrapy_structor.extraction.page_queue import PAGES_PER_VOTE
from scrapy_structor.spiders.frontier import Frontier, FrontierRequest

MAX_CONSECUTIVE_ERRORS = 10


class SiteCrawl:
    def __init__(
        self, name: str, load_frontier: Callable[[str], Frontier], max_items: int | None
    ) -> None:
        self.name, self.max_items = name, max_items
        self.active_urls: set[str] = set()  # scheduled or downloading
        self.sitemap_urls: list[str] = []  # from robots.txt
        self.crawl_delay: float | None = None
        self.page_count = self.error_count = self.consecutive_error_count = 0
        self.last_error = ""
        self.is_finished = False
        self._load_frontier = load_frontier
        self._frontier: Frontier | None = None
        self._final_counts = (0, 0, 0)

    @property
    def frontier(self) -> Frontier:
        if self._frontier is None:
            self._frontier = self._load_frontier(self.name)
        return self._frontier

    @property
    def counts(self) -> tuple[int, int, int]:
        """Of requests, items and duplicates, including those of earlier runs."""
        if self._frontier is None:
            return self._final_counts
        state = self._frontier.state
        return state.request_count, state.item_count, state.duplicate_count

    @property
    def has_reached_limit(self) -> bool:
        return self.max_items is not None and self.counts[1] >= self.max_items

    @property
    def is_unreachable(self) -> bool:
        return self.consecutive_error_count >= MAX_CONSECUTIVE_ERRORS

    @property
    def has_failed(self) -> bool:
        return bool(self.last_error) and not (self.page_count or self.counts[1])

    @property
    def status(self) -> str:
        if self.has_reached_limit:
            return "item limit"
        if self.has_failed or self.is_unreachable:
            return self.last_error
        if not self.is_finished:
            return "interrupted" if self.counts[0] else "not started"
        return "finished" if self.counts[1] else "no detail page found"

    def iter_requests(self, concurrency: int) -> Iterator[FrontierRequest]:
        frontier = self.frontier
        while len(self.active_urls) < concurrency and not self.is_unreachable:
            if self.max_items is not None:
                remaining = self.max_items - frontier.state.item_count
                # Even a small limit leaves the first pages enough peers.
                if remaining <= 0 or frontier.pending_count >= max(
                    remaining, PAGES_PER_VOTE
                ):
                    return
            if not (request := frontier.pop_request()):
                return
            yield request

    def record_error(self, message: str, is_transient: bool = False) -> None:
        self.last_error = message
        self.error_count += 1
        self.consecutive_error_count = (
            self.consecutive_error_count + 1 if is_transient else 0
        )

    def save(self) -> None:
        if self._frontier:
            self._frontier.save()

    def finish(self) -> None:
        """Releases the frontier's memory."""
        self.save()
        self._final_counts, self._frontier, self.is_finished = self.counts, None, True


def format_summary(sites: Collection[SiteCrawl]) -> str:
    rows = [["site", "requests", "items", "duplicates", "errors", "status"]]
    for site in sites:
        counts = (f"{count:,}" for count in (*site.counts, site.error_count))
        rows.append([site.name, *counts, site.status])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells, status in rows:
        cells = [cell.rjust(widths[index]) for index, cell in enumerate(cells, 1)]
        lines.append("  ".join([name.ljust(widths[0]), *cells, status]))
    return "\n".join(lines)
