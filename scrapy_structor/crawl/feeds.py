"""Detects feeds that cannot be opened or written."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO, Any, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions import feedexport
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, ItemFilter
from scrapy.http import Response
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from scrapy_structor.crawl.feed_files import (
    FileFeedStorage,
    check_writable,
    feed_failed,
)
from scrapy_structor.crawl.serializers import UnwrittenItem
from scrapy_structor.errors import FeedError

type _UnwrittenHandler = Callable[[UnwrittenItem, Response | None], Awaitable[None]]


class FeedMonitor:
    """Reports a feed's failure, and passes on each item that the feed then lacks."""

    def __init__(
        self,
        crawler: Crawler,
        on_error: Callable[[Exception], None],
        on_unwritten: _UnwrittenHandler,
    ) -> None:
        self._crawler = crawler
        self._on_error, self._on_unwritten = on_error, on_unwritten
        self._exporter = crawler.get_extension(FeedExporter)
        self._failed_feeds: set[str] = set()
        if self._exporter:
            # The extension has connected first, so these run after its handlers.
            crawler.signals.connect(self._check_item, signals.item_scraped)
            crawler.signals.connect(self._check_stored_feed, signals.feed_slot_closed)
            crawler.signals.connect(self._record_failure, feed_failed)

    def check_feeds(self) -> None:
        """Raises FeedError if a feed cannot be opened. No feed is then written."""
        if is_inspection_command(self._crawler):
            return
        if self._exporter is None:
            if self._crawler.settings.getdict("FEEDS") and self._is_export_enabled():
                raise FeedError(
                    "Cannot open the feeds. Correct FEEDS, -o or -O: see the error "
                    "above."
                )
            return
        try:
            opened_feeds = {slot.uri_template for slot in self._exporter.slots}
            if self._exporter.feeds.keys() - opened_feeds:
                raise FeedError(
                    "Cannot open a feed whose URI has an unknown placeholder. Correct "
                    "FEEDS, -o or -O: see the error above."
                )
            for slot in self._exporter.slots:
                self._check_slot(slot)
        except FeedError:
            self._exporter.slots = []  # closing them would replace files by empty ones
            raise

    async def export(self, entry: UnwrittenItem) -> bool:
        """Writes an item to the feeds that lack it, and returns whether all have it."""
        if self._exporter is None:
            return False
        assert self._crawler.spider
        filters = {
            slot: slot.filter
            for slot in self._exporter.slots
            if slot.uri_template in entry.written_feeds or self._failed_feeds
        }
        for slot, item_filter in filters.items():
            slot.filter = _ExcludingFilter(item_filter, entry.item)
        try:
            await self._exporter.item_scraped(entry.item, self._crawler.spider)
        finally:
            for slot, item_filter in filters.items():
                slot.filter = item_filter
        self._commit_item()
        return not self._failed_feeds

    def _is_export_enabled(self) -> bool:
        extensions = self._crawler.settings.get_component_priority_dict_with_base(
            "EXTENSIONS"
        )
        classes = map(load_object, build_component_list(extensions))
        return any(isinstance(c, type) and issubclass(c, FeedExporter) for c in classes)

    def _check_slot(self, slot: FeedSlot) -> None:
        assert self._crawler.spider
        try:
            if isinstance(slot.storage, feedexport.FileFeedStorage):
                check_writable(Path(slot.storage.path), slot.storage.write_mode)
            elif type(slot.storage).open is feedexport.BlockingFeedStorage.open:
                # It opens only a temporary file.
                cast(IO[bytes], slot.storage.open(self._crawler.spider)).close()
        except OSError as error:
            raise _build_error("open", slot, error) from None

    def _record_failure(self, component: object, error: OSError) -> None:
        assert self._exporter
        for slot in self._exporter.slots:
            if component is slot.storage or component is slot.exporter:
                self._failed_feeds.add(slot.uri_template)
                self._on_error(_build_error("write", slot, error))
                return
        self._on_error(FeedError(f"Cannot finish a batch of a feed: {error}."))

    async def _check_item(self, item: Any, response: Any) -> None:
        assert self._exporter
        self._commit_item()
        if self._failed_feeds:
            written_feeds = sorted(self._exporter.feeds.keys() - self._failed_feeds)
            await self._on_unwritten(
                UnwrittenItem(item, written_feeds),
                response if isinstance(response, Response) else None,
            )

    def _commit_item(self) -> None:
        assert self._exporter
        for slot in self._exporter.slots:
            if slot.uri_template in self._failed_feeds:
                slot.filter = _RejectingFilter(None)
                if isinstance(slot.storage, FileFeedStorage):
                    # Scrapy would log that it has stored all the items.
                    slot.itemcount, slot.store_empty = 0, False
            elif isinstance(slot.storage, FileFeedStorage) and slot.storage.file:
                slot.storage.file.commit()

    def _check_stored_feed(self, slot: FeedSlot) -> None:
        stat = f"feedexport/failed_count/{type(slot.storage).__name__}"
        if self._crawler.stats.get_value(stat):
            self._on_error(FeedError("Cannot store a feed: see the error above."))


class _RejectingFilter(ItemFilter):
    def accepts(self, item: Any) -> bool:
        return False


class _ExcludingFilter(ItemFilter):
    def __init__(self, base_filter: ItemFilter, excluded_item: Any) -> None:
        self._base_filter, self._excluded_item = base_filter, excluded_item

    def accepts(self, item: Any) -> bool:
        return item is not self._excluded_item and self._base_filter.accepts(item)


def is_inspection_command(crawler: Crawler) -> bool:
    """Whether `scrapy fetch`, `view`, `parse` or `check` runs the crawler.

    They inherit the project's `FEEDS`, and replace the spider's `start` method.
    """
    module_name = getattr(crawler.spidercls.start, "__module__", None) or ""
    return module_name.startswith("scrapy.commands.")


def _build_error(action: str, slot: FeedSlot, error: OSError) -> FeedError:
    # A remote URI may contain a password.
    is_local = isinstance(slot.storage, feedexport.FileFeedStorage)
    name = slot.uri if is_local else f"{slot.uri.partition(':')[0]}:"
    advice = (
        "Replace it with -O, or append to it with -s FEED_MODE=append."
        if isinstance(error, FileExistsError)
        else "Give it a writable path with free space."
    )
    return FeedError(
        f"Cannot {action} the feed {name}: {error.strerror or error}. {advice}"
    )
