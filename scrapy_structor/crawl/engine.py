"""Pausing and waking Scrapy's engine, through its public interface."""

from contextlib import suppress

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http.request import NO_CALLBACK


class EngineControl:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._pause_reasons: set[str] = set()
        self._has_paused = False
        self._wake_request = Request("data:,", meta={"allow_offsite": True})

    @property
    def has_active_requests(self) -> bool:
        """Whether a download, a callback or an item pipeline is in progress."""
        engine = self._crawler.engine
        if engine.scraper.slot and not engine.scraper.slot.is_idle():
            return True
        # The response of an awaited request never reaches the spider middlewares.
        return any(r.callback is not NO_CALLBACK for r in engine.downloader.active)

    def pause(self, reason: str) -> None:
        self._pause_reasons.add(reason)
        if not self._crawler.engine.paused:
            self._has_paused = True
            self._crawler.engine.pause()

    def resume(self, reason: str) -> None:
        """Leaves the engine paused if another reason remains, or the user paused it."""
        self._pause_reasons.discard(reason)
        if self._has_paused and not self._pause_reasons:
            self._has_paused = False
            self._crawler.engine.unpause()
            self.wake()

    def wake(self) -> None:
        """Makes the engine check its scheduler now, rather than within five seconds.

        Any call of `crawl` does that. This request is dropped before it reaches the
        scheduler, so that no stat counts it.
        """
        self._crawler.signals.connect(self._drop_request, signals.request_scheduled)
        try:
            with suppress(RuntimeError):  # the spider has closed
                self._crawler.engine.crawl(self._wake_request)
        finally:
            self._crawler.signals.disconnect(
                self._drop_request, signals.request_scheduled
            )

    def _drop_request(self, request: Request) -> None:
        if request is self._wake_request:
            raise IgnoreRequest
