"""Records a crawl in each site's history, and reports regressions when it closes."""

import logging
from contextlib import closing, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import Scheduler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.utils.asyncio import run_in_thread
from scrapy.utils.misc import load_object

from scrapy_structor.crawl.feeds import is_inspection_command
from scrapy_structor.crawl.settings import get_flag, get_store_location
from scrapy_structor.crawl.shutdown import ERROR_REASON
from scrapy_structor.errors import StoreError
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.monitoring.history import HistoryStore
from scrapy_structor.monitoring.recorder import CrawlRecorder, compute_digest
from scrapy_structor.monitoring.records import Coverage, CrawlRecords
from scrapy_structor.monitoring.workers import HEARTBEAT_INTERVAL, SharedCrawl
from scrapy_structor.signals import site_regressed
from scrapy_structor.storage.factory import open_store

logger = logging.getLogger(__name__)

_LIMITS = ("CLOSESPIDER_ITEMCOUNT", "CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_TIMEOUT")
# Any other reason is a limit, or a spider that closes itself.
_COVERAGE_BY_REASON = {
    "finished": Coverage.COMPLETE,
    "no_site_reachable": Coverage.COMPLETE,  # of StructorSpider
    "cancelled": Coverage.PARTIAL,
    "memusage_exceeded": Coverage.PARTIAL,
    "shutdown": Coverage.PARTIAL,
    ERROR_REASON: Coverage.PARTIAL,
}


class CrawlMonitor:
    """A fault of the history's store is logged, and does not fail the crawl."""

    def __init__(self, crawler: Crawler, extractor: Extractor) -> None:
        self._crawler = crawler
        self._recorder = CrawlRecorder(
            extractor.verticals, extractor.list_ignored_fields
        )
        settings = crawler.settings
        self._location = get_store_location(settings)
        jobdir = settings["JOBDIR"]
        self._is_resumed = bool(jobdir) and any(Path(jobdir).glob("requests.*"))
        self._spider_digest = ""
        self._arguments: list[tuple[str, Any]] = []
        self._shared_crawl: SharedCrawl | None = None
        self._heartbeats = Thread(target=self._send_heartbeats, daemon=True)
        self._is_closing = Event()
        self._is_enabled = get_flag(settings, "STRUCTOR_MONITORING")
        crawler.signals.connect(self._open, signals.spider_opened)

    def record_start_output(self, output: Any) -> None:
        if self._is_enabled and isinstance(output, Request):
            self._recorder.record_start_url(output.url)

    def record_item(self, job: ExtractionJob) -> None:
        if self._is_enabled:
            self._recorder.record_item(job.page, job.vertical, job.extracted_values)

    def _open(self, spider: Spider) -> None:
        crawler, settings = self._crawler, self._crawler.settings
        if not self._is_enabled or is_inspection_command(crawler):
            return
        limits = [settings.getfloat(name) for name in (*_LIMITS, "DEPTH_LIMIT")]
        site_limit = getattr(spider, "max_items_per_site", None)  # of StructorSpider
        self._spider_digest = compute_digest(spider.name, limits, site_limit)
        # A spider may schedule these itself, without yielding them from `start`.
        if isinstance(start_urls := getattr(spider, "start_urls", None), list):
            for url in map(str, start_urls):
                self._recorder.record_start_url(url if "://" in url else f"//{url}")
        self._arguments = _list_arguments(spider, settings)
        # Scrapy's own scheduler cannot share its queue.
        if Scheduler not in getattr(load_object(settings["SCHEDULER"]), "__mro__", ()):
            self._shared_crawl = SharedCrawl(f"{settings['BOT_NAME']} {spider.name}")
            self._heartbeats.start()
        crawler.signals.connect(self._count_request, signals.request_reached_downloader)
        crawler.signals.connect(self._record_redirect, signals.request_scheduled)
        crawler.signals.connect(self._count_response, signals.response_received)
        crawler.signals.connect(self._close, signals.spider_closed)

    def _count_request(self, request: Request) -> None:
        is_repeat = "retry_times" in request.meta or "redirect_times" in request.meta
        if request.callback is not NO_CALLBACK and not is_repeat:
            self._recorder.record_request(request.url)

    def _record_redirect(self, request: Request) -> None:
        if urls := request.meta.get("redirect_urls"):
            self._recorder.record_redirect(urls[0], request.url)

    def _count_response(self, response: Response, request: Request) -> None:
        if request.callback is not NO_CALLBACK:  # as robots.txt and images have
            first_url = request.meta.get("redirect_urls", [request.url])[0]
            self._recorder.record_response(first_url, response.url, response.status)

    def _send_heartbeats(self) -> None:
        """In a thread of its own, so that a busy event loop does not delay them."""
        assert self._shared_crawl
        with suppress(StoreError), closing(open_store(self._location)) as store:
            self._shared_crawl.send_heartbeat(store)
            while not self._is_closing.wait(HEARTBEAT_INTERVAL):
                self._shared_crawl.send_heartbeat(store)

    async def _close(self, spider: Spider, reason: str) -> None:
        self._is_closing.set()
        coverage = _COVERAGE_BY_REASON.get(reason, Coverage.LIMITED)
        try:
            records = await run_in_thread(
                self._save, Coverage.PARTIAL if self._is_resumed else coverage
            )
        except StoreError as error:
            logger.warning("This crawl is not in the sites' history. %s", error)
        else:
            await self._report(records, spider)

    def _save(self, coverage: Coverage) -> CrawlRecords:
        records = self._recorder.finish(self._spider_digest, self._arguments, coverage)
        # The extractor has closed its connection by now.
        with closing(open_store(self._location)) as store:
            if self._shared_crawl:
                self._heartbeats.join()
                records = self._shared_crawl.leave(store, records, coverage)
            HistoryStore(store).add(records)
        return records

    async def _report(self, records: CrawlRecords, spider: Spider) -> None:
        regressed = {key: r for key, r in records.items() if r.regressions}
        if site_count := len({key.site for key in regressed}):
            self._crawler.stats.set_value("structor/sites/regressed", site_count)
        for key, record in sorted(regressed.items()):
            for regression in record.regressions:
                message = record.describe_regression(key, regression)
                logger.warning("%s", message)
                await self._crawler.signals.send_catch_log_async(
                    site_regressed,
                    **key._asdict(),
                    **vars(regression),
                    message=message,
                    spider=spider,
                )


def _list_arguments(spider: Spider, settings: BaseSettings) -> list[tuple[str, Any]]:
    """What may narrow a crawl: `-a`, and `-s` for the project's own settings."""
    own_settings = {
        name: settings[name]
        for name in map(str, settings)
        if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]
        and not (hasattr(default_settings, name) or name.startswith("STRUCTOR_"))
    }
    arguments = {
        name: value
        for name, value in (vars(spider) | own_settings).items()
        if isinstance(value, str | int) and not name.startswith("_")
    }
    return sorted((arguments | {"deny": str(getattr(spider, "deny", ""))}).items())
