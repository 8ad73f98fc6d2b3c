"""The item pipeline component, which owns a crawl's extractor from start to close.

It never holds an item in `process_item`: waiting there for a page's peers deadlocks
the crawl. Finished items enter the pipelines from the top, as a spider's do.
"""

import logging
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import replace
from time import monotonic
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import HtmlResponse
from scrapy.utils.defer import deferred_from_coro

from scrapy_structor.crawl.batch_runner import BatchRunner
from scrapy_structor.crawl.emitter import ItemEmitter
from scrapy_structor.crawl.engine import EngineControl
from scrapy_structor.crawl.monitor import CrawlMonitor
from scrapy_structor.crawl.recovery import RecoveryManager
from scrapy_structor.crawl.serializers import JournalEntry, UnwrittenItem
from scrapy_structor.crawl.settings import create_extractor, get_max_wait
from scrapy_structor.crawl.shutdown import ERROR_REASON, ShutdownHandler
from scrapy_structor.crawl.startup import log_startup_error
from scrapy_structor.crawl.status import CrawlStatus
from scrapy_structor.errors import FeedError
from scrapy_structor.extraction.page_queue import ExtractionJob

logger = logging.getLogger(__name__)

_MAX_INLINE_CHARACTERS = 1_500_000  # a larger page is scanned in a thread
_STATS_INTERVAL = 0.5  # seconds
_COUNTER_SAVE_INTERVAL = 60


class StructorPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self.status = CrawlStatus(crawler, lambda: self._recovery.release_reserve())
        with log_startup_error(), ExitStack() as on_error:
            max_wait = get_max_wait(crawler.settings)
            self.extractor = create_extractor(crawler.settings)
            on_error.callback(self.extractor.close)
            self._recovery: RecoveryManager = RecoveryManager(
                crawler, self.extractor, self.status.fail
            )
            self.monitor = CrawlMonitor(crawler, self.extractor)
            on_error.pop_all()
        self._crawler = crawler
        self._control = EngineControl(crawler)
        self._emitter = ItemEmitter(
            crawler, self.status, self._recovery, self.extractor.stats, self.monitor
        )
        self._runner = BatchRunner(
            crawler,
            self.extractor,
            self._emitter,
            self.status,
            self._control,
            max_wait,
            after_batch=self._report_progress,
        )
        self._shutdown: ShutdownHandler | None = None
        # By URL, the pages of an earlier crawl that this one may fetch again.
        self._postponed: dict[str, list[ExtractionJob]] = {}
        self._stats_published_at = self._counters_saved_at = monotonic()
        self._has_preloaded = self._is_closed = False
        self._is_accepting = True
        crawler.signals.connect(self._start_crawl, signals.engine_started)
        crawler.signals.connect(self._flush_when_idle, signals.spider_idle)
        crawler.signals.connect(self._finish_crawl, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Returns one for each crawler, whichever component asks first."""
        if not hasattr(crawler, "structor_pipeline"):
            crawler.structor_pipeline = cls(crawler)  # type: ignore[attr-defined]
        pipeline: Self = crawler.structor_pipeline  # type: ignore[attr-defined]
        return pipeline

    # For the spider middleware.

    async def submit(self, job: ExtractionJob) -> Any:
        """Returns the page's item if selectors fit it, and else queues the page."""
        extractor = self.extractor
        if not extractor.prepare_job(job):
            return self._emitter.filter_item(job, None)
        is_small = len(job.page.html) < _MAX_INLINE_CHARACTERS
        if is_small and extractor.selectors.is_loaded(job):
            item = extractor.extract_with_selectors(job)
        else:
            item = await self.status.run_in_thread(
                extractor.extract_with_selectors, job
            )
        if superseded := self._postponed.pop(job.page.url, None):
            await self._recovery.remove(superseded)
        if item is None:
            await self._enqueue_new_page(job)
        if monotonic() - self._stats_published_at > _STATS_INTERVAL:
            await self._report_progress()
        return None if item is None else self._emitter.filter_item(job, item)

    async def extract_now(self, job: ExtractionJob) -> Any:
        """Returns the page's item without a wait for peers."""
        items = None
        if self.extractor.prepare_job(job):
            items = await self.status.run_abortable(self.extractor.extract_batch, [job])
        return self._emitter.filter_item(job, (items or {}).get(job))

    async def wait_for_capacity(self) -> None:
        await self._runner.wait_for_capacity()

    async def wait_while_closing(self) -> None:
        if self._shutdown:
            await self._shutdown.wait_while_closing()

    # For the shutdown handler.

    @property
    def has_failed(self) -> bool:
        return self.status.has_failed

    @property
    def item_count(self) -> int:
        return self._runner.item_count

    @property
    def pending_page_count(self) -> int:
        return self._runner.pending_page_count

    def flush(self, site: str | None = None) -> bool:
        """Ends the wait for peers, on one site or all. Returns whether work remains."""
        if site is not None:
            self._runner.queue.flush_site(site)
            self._runner.start_consumer()
            return True
        postponed, self._postponed = self._postponed, {}
        for jobs in postponed.values():
            for job in jobs:
                self._runner.queue.add(job)
        self._runner.flush()
        return self._runner.is_busy

    async def abort(self) -> int:
        """Saves the unread pages instead of reading them, and returns their number."""
        self.status.abort()
        page_count, jobs = self.pending_page_count, self._runner.take_unfinished_jobs()
        if page_count:
            # A third Ctrl-C skips the rest of the close, but lets the write finish.
            self._crawler.stats.set_value("finish_reason_error", True)
            if self._recovery.is_enabled:
                logger.warning("Saving %d waiting pages for the next crawl", page_count)
        await self._emitter.defer_jobs(jobs)
        return page_count

    def stop_accepting(self) -> None:
        """Entries that are recovered from now on stay in the journal."""
        self._is_accepting = False

    # Starting and closing.

    async def _start_crawl(self) -> None:
        # In a copy of a signal handler's context, item pipelines can await a Request.
        self._runner.context = copy_context()
        engine = self._crawler.engine
        self._shutdown = ShutdownHandler(engine, self._control, self)
        try:
            self._emitter.feeds.check_feeds()
        except FeedError as error:
            self.status.record_failure(error)
            await engine.close_spider_async(reason=ERROR_REASON, error=True)
        else:
            await self._recovery.start(self._enqueue_recovered)

    def _flush_when_idle(self) -> None:
        if self.flush() or self._recovery.expects_takeover:
            raise DontCloseSpider

    async def close_spider(self) -> None:
        if self._is_closed:
            return
        self._is_closed, self._is_accepting = True, False
        await self._runner.close()
        await self._recovery.close()
        # After an abort, the summary would describe an unfinished crawl.
        await self.status.run_in_thread(
            self.extractor.close, not self.status.is_aborted
        )
        self._publish_stats()
        self._emitter.log_unread_pages()

    async def _finish_crawl(self) -> None:
        await self.close_spider()  # a user's ITEM_PROCESSOR need not have called it
        if self.has_failed:
            self.status.set_failure_stats()

    # The queue and the stats.

    async def _enqueue_new_page(self, job: ExtractionJob) -> None:
        # Signal handlers get the request and headers. A retained body stalls the crawl.
        job.origin, job.page = job.origin.replace(body=b""), replace(job.page)
        if self._recovery.is_resumable:
            await self._recovery.save([job])
        if self.status.is_aborted or self.has_failed:
            await self._emitter.defer_jobs([job])
            return
        if self.extractor.selectors.needs_model and not self._has_preloaded:
            self._has_preloaded = True
            deferred_from_coro(self.status.run_abortable(self.extractor.preload_model))
        self._runner.enqueue(job)

    def _enqueue_recovered(self, entries: list[JournalEntry]) -> None:
        if not self._is_accepting or self.status.is_aborted:
            return
        jobs = [entry for entry in entries if isinstance(entry, ExtractionJob)]
        if items := [entry for entry in entries if isinstance(entry, UnwrittenItem)]:
            logger.info("Took over %d items that a feed could not write", len(items))
            self._emitter.unwritten_items += items
            self._runner.start_consumer()
        if jobs:
            logger.info("Took over %d pages that a stopped crawl left", len(jobs))
        self.extractor.stats.count("pages/taken_over", len(jobs))
        for job in filter(self.extractor.prepare_job, jobs):
            job.origin = HtmlResponse(job.page.url, request=Request(job.page.url))
            if self._recovery.is_resumable:
                self._runner.enqueue(job)
            else:
                self._postponed.setdefault(job.page.url, []).append(job)

    async def _report_progress(self) -> None:
        self._publish_stats()
        if monotonic() - self._counters_saved_at > _COUNTER_SAVE_INTERVAL:
            self._counters_saved_at = monotonic()
            await self.status.run_in_thread(self.extractor.save_counters)

    def _publish_stats(self) -> None:
        self._stats_published_at = monotonic()
        for name, count in self.extractor.stats.counts.items():
            self._crawler.stats.set_value(f"structor/{name}", count)
