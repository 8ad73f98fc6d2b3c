"""Whether a crawl has failed or was aborted, and blocking calls that respect that."""

import logging
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.asyncio import run_in_thread
from scrapy.utils.defer import deferred_from_coro

from scrapy_structor.crawl.shutdown import ERROR_REASON
from scrapy_structor.errors import StructorError
from scrapy_structor.extraction.worker_pool import run_in_daemon_thread

logger = logging.getLogger(__name__)


class CrawlStatus:
    def __init__(self, crawler: Crawler, on_failure: Callable[[], None]) -> None:
        self.has_failed = False
        self._crawler, self._on_failure = crawler, on_failure
        self._aborted: Future[None] = Future()

    @property
    def is_aborted(self) -> bool:
        return self._aborted.done()

    def abort(self) -> None:
        self._aborted.set_result(None)

    def fail(self, error: Exception) -> None:
        """Stops the crawl, with a failing exit status."""
        if not self.has_failed:
            self.record_failure(error)
            engine = self._crawler.engine
            deferred_from_coro(
                engine.close_spider_async(reason=ERROR_REASON, error=True)
            )

    def record_failure(self, error: Exception) -> None:
        self.has_failed = True
        self._on_failure()
        unexpected = None if isinstance(error, StructorError) else error
        logger.error("Stopping the crawl: %s", error, exc_info=unexpected)
        self.set_failure_stats()

    def set_failure_stats(self) -> None:
        """The engine ignores an error that comes while it is already closing."""
        self._crawler.stats.set_value("finish_reason", ERROR_REASON)
        self._crawler.stats.set_value("finish_reason_error", True)

    async def run_in_thread[T](
        self, function: Callable[..., T], *arguments: Any
    ) -> T | None:
        """An error stops the crawl, and gives None."""
        try:
            return await run_in_thread(function, *arguments)
        except Exception as error:
            self.fail(error)
            return None

    async def run_abortable[T](
        self, function: Callable[..., T], *arguments: Any
    ) -> T | None:
        """As `run_in_thread`, but `abort` gives None at once."""
        result = run_in_daemon_thread(function, *arguments)

        def wait_for_result() -> T | None:
            futures: list[Future[Any]] = [result, self._aborted]
            wait(futures, return_when=FIRST_COMPLETED)
            return None if self.is_aborted else result.result()

        return await self.run_in_thread(wait_for_result)
