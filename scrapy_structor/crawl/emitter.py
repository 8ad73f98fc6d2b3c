"""Sends queued pages' items to the pipelines, or leaves the pages to the next crawl."""

import logging
from asyncio import CancelledError
from typing import Any
from weakref import WeakSet

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import DeferredList
from twisted.python.failure import Failure

from scrapy_structor.crawl.duplicates import DuplicateItemFilter
from scrapy_structor.crawl.feeds import FeedMonitor
from scrapy_structor.crawl.monitor import CrawlMonitor
from scrapy_structor.crawl.recovery import RecoveryManager
from scrapy_structor.crawl.serializers import UnwrittenItem
from scrapy_structor.crawl.status import CrawlStatus
from scrapy_structor.extraction.extractor import Items
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.extraction.stats import ExtractionStats
from scrapy_structor.signals import page_extracted

logger = logging.getLogger(__name__)


class ItemEmitter:
    def __init__(
        self,
        crawler: Crawler,
        status: CrawlStatus,
        recovery: RecoveryManager,
        stats: ExtractionStats,
        monitor: CrawlMonitor,
    ) -> None:
        self.feeds = FeedMonitor(crawler, status.fail, self._save_unwritten_item)
        self.active_jobs: set[ExtractionJob] = set()  # in the item pipelines
        self.unwritten_items: list[UnwrittenItem] = []  # of an earlier crawl
        self._crawler, self._status = crawler, status
        self._recovery, self._stats, self._monitor = recovery, stats, monitor
        self._duplicates = DuplicateItemFilter()
        # The responses of emitted pages whose items did not reach the feeds.
        self._interrupted: WeakSet[Response] = WeakSet()
        self._requeued: WeakSet[Request] = WeakSet()
        self._saved_page_count = self._unread_page_count = 0
        crawler.signals.connect(self._record_item_error, signals.item_error)

    def filter_item(self, job: ExtractionJob, item: Any) -> Any:
        """Sends `page_extracted`, and returns the item to emit, if any."""
        is_extracted = item is not None
        # The spider's own item is emitted even if it is unfilled, or a duplicate.
        item = item if is_extracted else job.partial
        if item is not None and self._duplicates.add(job) and job.partial is None:
            self._stats.count("items/repeated")
            item = None
        elif is_extracted:
            self._monitor.record_item(job)
        results = self._crawler.signals.send_catch_log(
            page_extracted, response=job.origin, item=item, dont_log=DropItem
        )
        is_dropped = any(
            isinstance(result, Failure) and isinstance(result.value, DropItem)
            for _, result in results
        )
        return None if is_dropped else item

    async def emit_batch(self, jobs: list[ExtractionJob], items: Items) -> None:
        self.active_jobs.update(jobs)
        try:
            await self._emit_items(jobs, items)
        finally:
            self.active_jobs.difference_update(jobs)
        interrupted = [job for job in jobs if job.origin in self._interrupted]
        await self._recovery.remove([job for job in jobs if job not in interrupted])
        await self.defer_jobs(interrupted)

    async def export_unwritten_items(self) -> None:
        while self.unwritten_items:
            if await self.feeds.export(entry := self.unwritten_items.pop()):
                await self._recovery.remove([entry])

    async def defer_jobs(self, jobs: list[ExtractionJob]) -> None:
        """Leaves unread pages to the next crawl, in the journal or the scheduler."""
        self._stats.count("pages/unread", len(jobs))
        self._unread_page_count += len(jobs)
        if self._recovery.is_resumable or self._status.is_aborted:
            await self._recovery.save(jobs)
        for job in jobs:
            if job.entry_id:
                self._saved_page_count += 1
            elif not self._requeue(job.origin) and job.origin not in self._interrupted:
                await self._emit_items([job], {})

    def log_unread_pages(self) -> None:
        if self._saved_page_count:
            logger.warning(
                "Kept %d waiting pages in the store. The next crawl of this spider "
                "gives their items.",
                self._saved_page_count,
            )
        if self._unread_page_count > self._saved_page_count:
            logger.warning(
                "%d pages were not read, and must be fetched again.",
                self._unread_page_count - self._saved_page_count,
            )

    async def _emit_items(self, jobs: list[ExtractionJob], items: Items) -> None:
        started = [
            deferred_from_coro(self._emit_item(item, job.origin))
            for job in jobs
            if (item := self.filter_item(job, items.get(job))) is not None
        ]
        await maybe_deferred_to_future(DeferredList(started))

    async def _emit_item(self, item: Any, response: Response) -> None:
        scraper = self._crawler.engine.scraper
        try:
            await scraper.start_itemproc_async(item, response=response)
        except CancelledError:  # for which Scrapy sends no `item_error`
            self._interrupted.add(response)

    def _record_item_error(self, response: Any) -> None:
        """A fast stop cancels the downloads that item pipelines await."""
        if self._status.is_aborted and isinstance(response, Response):
            self._interrupted.add(response)

    async def _save_unwritten_item(
        self, entry: UnwrittenItem, response: Response | None
    ) -> None:
        if self._recovery.is_resumable:
            await self._recovery.save([entry])
        if entry.entry_id or response is None:
            return
        if any(job.entry_id for job in self.active_jobs if job.origin is response):
            self._interrupted.add(response)
        else:
            self._requeue(response)

    def _requeue(self, response: Response) -> bool:
        """Returns whether the resumed crawl will fetch `response` again."""
        if not self._recovery.is_resumable or (request := response.request) is None:
            return False
        if request not in self._requeued:
            try:
                self._crawler.engine.crawl(request.replace(dont_filter=True))
            except Exception as error:  # the scheduler may share the store's fault
                logger.error("Lost %s: %s", request.url, type(error).__name__)
                return False
            self._requeued.add(request)
        return True
