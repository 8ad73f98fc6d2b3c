"""Delays the close of a spider until its waiting pages are read or saved."""

import logging
from time import monotonic
from typing import Literal, Protocol

from scrapy.core.engine import EngineState, ExecutionEngine
from scrapy.utils.asyncio import sleep

from scrapy_structor.crawl.engine import EngineControl

logger = logging.getLogger(__name__)

ERROR_REASON = "structor_error"

_POLL_INTERVAL = 0.02  # seconds
_PROGRESS_INTERVAL = 2
# Waiting pages may yet give the items whose absence these reasons report.
_NO_ITEM_REASONS = ("closespider_pagecount_no_item", "closespider_timeout_no_item")

type _StopMode = Literal["graceful", "fast", "force"]


class PageProcessor(Protocol):
    @property
    def item_count(self) -> int: ...

    @property
    def has_failed(self) -> bool: ...

    @property
    def pending_page_count(self) -> int: ...

    def flush(self) -> bool: ...

    async def abort(self) -> int: ...

    def stop_accepting(self) -> None: ...


class ShutdownHandler:
    """Wraps the engine's `close_spider_async`, which every way of stopping calls.

    Scrapy sends no signal between a request to close and the moment from which item
    pipelines can no longer download.
    """

    def __init__(
        self, engine: ExecutionEngine, control: EngineControl, processor: PageProcessor
    ) -> None:
        self._engine, self._control, self._processor = engine, control, processor
        self._reason: str | None = None
        self._is_error = self._is_aborting = self._has_unread_pages = False
        self._mode: _StopMode = "graceful"
        self._close_engine = engine.close_spider_async
        engine.close_spider_async = self.close_spider_async  # type: ignore[method-assign]

    async def wait_while_closing(self) -> None:
        while self._reason is not None:
            await sleep(_POLL_INTERVAL)

    async def close_spider_async(
        self,
        *,
        reason: str = "cancelled",
        mode: _StopMode = "graceful",
        error: bool = False,
    ) -> None:
        """As in Scrapy, the first call gives the reason; later ones return at once."""
        is_open = self._engine.state in (EngineState.STARTING, EngineState.RUNNING)
        if not is_open or mode not in ("graceful", "fast"):
            await self._close_engine(reason=reason, mode=mode, error=error)
            return
        is_first_call = self._reason is None
        if is_first_call or self._reason in _NO_ITEM_REASONS:
            self._reason, self._is_error = reason, error
        if mode == "fast" and self._mode == "graceful" and not self._is_aborting:
            # Not left to the loop in `_drain`: a third Ctrl-C ends the process.
            self._is_aborting = True
            self._control.pause("closing")
            self._has_unread_pages = await self._processor.abort() > 0
            self._mode, self._is_aborting = mode, False
        if is_first_call:
            await self._close()

    async def _close(self) -> None:
        processor, item_count = self._processor, self._processor.item_count
        had_pages = await self._drain()
        assert self._reason is not None
        if self._mode == "fast":
            self._is_error |= self._has_unread_pages
        elif (
            self._reason in _NO_ITEM_REASONS
            and had_pages
            and processor.item_count > item_count
        ):
            logger.info("Not closing (%s): waiting pages gave items", self._reason)
            self._reason = None
            self._control.resume("closing")
            return
        if processor.has_failed:
            self._reason, self._is_error = ERROR_REASON, True
        processor.stop_accepting()
        await self._close_engine(
            reason=self._reason, mode=self._mode, error=self._is_error
        )

    async def _drain(self) -> bool:
        """Returns whether any page was waiting."""
        had_pages, logged_at = False, -float("inf")
        while self._mode == "graceful":
            self._control.pause("closing")
            # Responses in progress may bring peers, so the flush comes after them.
            is_busy = self._is_aborting or self._control.has_active_requests
            if not (is_busy or self._processor.flush()):
                break
            if page_count := self._processor.pending_page_count:
                had_pages = True
                if monotonic() - logged_at >= _PROGRESS_INTERVAL:
                    logged_at = monotonic()
                    self._log_progress(page_count)
            await sleep(_POLL_INTERVAL)
        return had_pages

    def _log_progress(self, page_count: int) -> None:
        if self._processor.has_failed or self._reason in _NO_ITEM_REASONS:
            return
        message = "Reading %d waiting pages before closing."
        if self._reason == "shutdown":
            logger.warning(f"{message} Press Ctrl-C again to stop now.", page_count)
        else:
            logger.info(message, page_count)
