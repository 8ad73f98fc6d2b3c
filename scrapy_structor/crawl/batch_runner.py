"""Takes batches from the page queue, and runs them off the reactor's thread."""

from collections.abc import Callable, Coroutine
from contextvars import copy_context
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import CallLaterResult, call_later
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from scrapy_structor.crawl.emitter import ItemEmitter
from scrapy_structor.crawl.engine import EngineControl
from scrapy_structor.crawl.status import CrawlStatus
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.extraction.page_queue import PAGES_PER_VOTE, ExtractionJob


class BatchRunner:
    """Runs as many consumers of the queue as the extractor has processes."""

    def __init__(
        self,
        crawler: Crawler,
        extractor: Extractor,
        emitter: ItemEmitter,
        status: CrawlStatus,
        control: EngineControl,
        max_wait: float,
        after_batch: Callable[[], Coroutine[Any, Any, None]],
    ) -> None:
        self.queue = extractor.create_queue(max_wait)
        self.context = copy_context()  # of the consumers, and so of the item pipelines
        self.item_count = 0
        self._extractor, self._emitter = extractor, emitter
        self._status, self._control, self._after_batch = status, control, after_batch
        self._item_limit = crawler.settings.getint("CLOSESPIDER_ITEMCOUNT")
        self._running_jobs: dict[ExtractionJob, None] = {}
        self._consumer_count = 0
        self._is_flushing = False
        self._timer: CallLaterResult | None = None
        self._waiters: list[Deferred[None]] = []
        crawler.signals.connect(self._count_item, signals.item_scraped)

    @property
    def is_busy(self) -> bool:
        return self._consumer_count > 0

    @property
    def pending_page_count(self) -> int:
        active_count = len(self._running_jobs) + len(self._emitter.active_jobs)
        return len(self.queue) + active_count

    def enqueue(self, job: ExtractionJob) -> None:
        if self.queue.add(job):
            self.start_consumer()
        elif not self._timer:
            self._reset_timer()
        self._apply_item_limit()

    def flush(self) -> None:
        """Ends every page's wait for peers, until the queue is empty."""
        if self.queue or self.is_busy:
            self._is_flushing = True
            self.start_consumer()

    def take_unfinished_jobs(self) -> list[ExtractionJob]:
        jobs = [*self._running_jobs, *self.queue.take_all()]
        self._running_jobs.clear()
        return jobs

    def start_consumer(self) -> None:
        if self._consumer_count < self._extractor.pool.concurrency:
            self._consumer_count += 1
            self.context.copy().run(deferred_from_coro, self._consume_queue())

    async def wait_for_capacity(self) -> None:
        """Slows the crawl to the model's rate. A full queue never waits for peers."""
        while self.queue.is_full and self.is_busy:
            await self._wait_for_batch()

    async def close(self) -> None:
        while self.is_busy:
            await self._wait_for_batch()
        self._cancel_timer()

    async def _consume_queue(self) -> None:
        try:
            await self._emitter.export_unwritten_items()
            while jobs := self.queue.take_batch(self._is_flushing):
                self._running_jobs |= dict.fromkeys(jobs)
                if self.queue:
                    self.start_consumer()
                try:
                    await self._process_batch(jobs)
                finally:
                    self.queue.release_batch(jobs)
                await self._after_batch()
                self._notify_waiters()
                self._apply_item_limit()
                await self._emitter.export_unwritten_items()
        except Exception as error:
            self._status.fail(error)
        self._consumer_count -= 1
        is_flush_done = self._is_flushing and not self.is_busy
        self._is_flushing &= self.is_busy
        self._reset_timer()
        self._notify_waiters()
        if is_flush_done:
            self._control.wake()

    async def _process_batch(self, jobs: list[ExtractionJob]) -> None:
        items = None
        if not self._status.has_failed:
            items = await self._status.run_abortable(
                self._extractor.extract_batch, jobs
            )
        jobs = [job for job in jobs if job in self._running_jobs]  # none after an abort
        for job in jobs:
            del self._running_jobs[job]
        if items is None:
            await self._emitter.defer_jobs(jobs)
        else:
            await self._emitter.emit_batch(jobs, items)

    def _apply_item_limit(self) -> None:
        """Pauses the crawl while waiting pages may reach `CLOSESPIDER_ITEMCOUNT`."""
        if not self._item_limit:
            return
        capacity = max(self._item_limit - self.item_count, PAGES_PER_VOTE)
        if self.pending_page_count >= capacity:
            self._control.pause("item limit")
            self.flush()
        else:
            self._control.resume("item limit")

    def _count_item(self) -> None:
        self.item_count += 1

    def _reset_timer(self) -> None:
        self._cancel_timer()
        if (timeout := self.queue.get_timeout()) is not None:
            self._timer = call_later(timeout, self.start_consumer)

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    async def _wait_for_batch(self) -> None:
        self._waiters.append(Deferred())
        await maybe_deferred_to_future(self._waiters[-1])

    def _notify_waiters(self) -> None:
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            waiter.callback(None)
