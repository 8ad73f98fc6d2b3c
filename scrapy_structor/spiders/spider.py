"""`StructorSpider`, which connects each site's frontier to Scrapy's engine."""

import logging
import re
from collections import OrderedDict
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path
from time import monotonic
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider, DropItem, IgnoreRequest
from scrapy.http import HtmlResponse, Response, XmlResponse
from scrapy.robotstxt import RobotParser
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.asyncio import create_looping_call, sleep
from scrapy.utils.httpobj import urlparse_cached

from scrapy_structor.crawl.addon import Addon
from scrapy_structor.crawl.pipeline import StructorPipeline
from scrapy_structor.crawl.startup import log_startup_error
from scrapy_structor.dom.page import Page
from scrapy_structor.errors import SettingError
from scrapy_structor.signals import page_extracted
from scrapy_structor.spiders.database import FrontierDatabase, Outcome
from scrapy_structor.spiders.frontier import Frontier, FrontierRequest
from scrapy_structor.spiders.settings import apply_defaults
from scrapy_structor.spiders.site_crawl import SiteCrawl, format_summary
from scrapy_structor.spiders.sitemaps import iter_sitemap_urls
from scrapy_structor.spiders.start_urls import has_same_owner, parse_start_url
from scrapy_structor.spiders.urls import join_url, parse_url

logger = logging.getLogger(__name__)

_URL_KEY = "structor_url"  # the URL under which the frontier knows the request
_POLL_INTERVAL = 0.1  # seconds
_SAVE_INTERVAL = 1
_PROGRESS_INTERVAL = 5
_HTTPS_PROBE_TIMEOUT = 10
_SITEMAP_BATCH_SIZE = 500
_OVERLOAD_STATUSES = (429, 503)


class StructorSpider(Spider):
    """Crawls from each of `start_urls` to the detail pages of its site.

    ::

        class Shops(StructorSpider):
            name = "shops"
            start_urls = ["https://shop.example", "books.example"]
            custom_settings = {"STRUCTOR_VERTICAL": "product"}
            max_items_per_site = 500
            deny = [r"/blog/"]
    """

    max_items_per_site: int | None = None
    deny: str | Sequence[str] = ()  # regular expressions for URLs not to request

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        apply_defaults(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        # Not in `update_settings`, after which a command merges its own ADDONS again.
        crawler.settings.setdefault_in_component_priority_dict("ADDONS", Addon, 500)
        with log_startup_error():
            spider._validate_arguments()
            spider._set_up()
        return spider

    async def start(self) -> AsyncIterator[Any]:
        for url in self.start_urls:
            self.add_start_url(url)
        return
        yield  # Scrapy requires a generator

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """Override it to see each HTML page, or to yield a partly filled item."""

    def should_follow(self, url: str) -> bool:
        """Override it to rule out links in ways that `deny` cannot."""
        return not any(pattern.search(url) for pattern in self._deny_patterns)

    def add_start_url(self, url: str) -> None:
        """Adds a URL or a bare host name to a running crawl."""
        if not (parsed := parse_start_url(url)):
            raise SettingError(f"{url!r} is not an HTTP URL or a host name.")
        if not (site := self._sites.get(parsed.site)):
            site = SiteCrawl(parsed.site, self._load_frontier, self.max_items_per_site)
            self._sites[site.name] = site
        if site in self._active_sites:
            self._seed_site(site, url)
        else:
            site.is_finished = False
            self._waiting_sites.setdefault(site, []).append(url)
            self._activate_sites()

    def report_summary(self, table: str) -> None:
        logger.info("Crawled sites:\n%s", table)

    # Setup.

    def _validate_arguments(self) -> None:
        """`-a` gives each argument as a string."""
        urls: Any = self.start_urls
        self.start_urls = (
            re.split(r",?\s+|,(?=https?://)", urls.strip())
            if isinstance(urls, str)
            else list(urls)
        )
        for url in self.start_urls:
            if not parse_start_url(url):
                raise SettingError(
                    f"start_urls: {url!r} is not an HTTP URL or a host name."
                )
        if (limit := self.max_items_per_site) is not None:
            if not str(limit).isdecimal() or not int(limit):
                raise SettingError(
                    f"max_items_per_site takes a positive integer, not {limit!r}."
                )
            self.max_items_per_site = int(limit)
        patterns = [self.deny] if isinstance(self.deny, str) else self.deny
        try:
            self._deny_patterns = [re.compile(pattern) for pattern in patterns]
        except re.error as error:
            raise SettingError(
                f"deny: {error.pattern!r} is not a regular expression: {error}."
            ) from None

    def _set_up(self) -> None:
        job_directory = self.settings["JOBDIR"]
        self._database = FrontierDatabase(
            Path(job_directory, "frontier.sqlite3") if job_directory else None
        )
        self._sites: dict[str, SiteCrawl] = {}
        # With their start URLs.
        self._waiting_sites: OrderedDict[SiteCrawl, list[str]] = OrderedDict()
        self._active_sites: dict[SiteCrawl, None] = {}  # an ordered set
        self._poller: Any = None
        self._saved_at = self._progress_logged_at = monotonic()
        connect = self.crawler.signals.connect
        connect(self._start_polling, signals.spider_opened)
        connect(self._read_robots_txt, signals.robots_parsed)
        connect(self._check_redirect, signals.request_scheduled)
        connect(self._apply_crawl_delay, signals.request_reached_downloader)
        connect(self._record_extraction, page_extracted)
        connect(self._continue_when_idle, signals.spider_idle)
        connect(self._close_database, signals.engine_stopped)

    def _load_frontier(self, site: str) -> Frontier:
        max_depth = self.settings.getint("DEPTH_LIMIT")
        return Frontier(self._database, site, self.should_follow, max_depth)

    def _find_site(self, url: str) -> SiteCrawl | None:
        parsed = parse_url(url)
        return self._sites.get(parsed.site) if parsed else None

    @property
    def _pipeline(self) -> StructorPipeline:
        return StructorPipeline.from_crawler(self.crawler)

    # Requests.

    def _activate_sites(self) -> None:
        max_count = self.settings.getint("CONCURRENT_REQUESTS") or len(self._sites)
        while self._waiting_sites and len(self._active_sites) < max_count:
            site, urls = self._waiting_sites.popitem(last=False)
            self._active_sites[site] = None
            for url in urls:
                self._seed_site(site, url)

    def _seed_site(self, site: SiteCrawl, url: str) -> None:
        if "://" in url:
            site.frontier.add_start_url(url)
            self._schedule_requests(site)
            return
        # A failed HTTPS request must not make Scrapy skip the host's robots.txt.
        meta = dict.fromkeys(
            (
                "dont_obey_robotstxt",
                "dont_redirect",
                "dont_retry",
                "handle_httpstatus_all",
            ),
            True,
        )
        probe = Request(
            join_url(f"https://{url}", "/robots.txt"),
            self._seed_with_https,
            errback=self._seed_with_http,
            cb_kwargs={"host_url": url},
            meta=meta | {"structor": False, "download_timeout": _HTTPS_PROBE_TIMEOUT},
            dont_filter=True,
        )
        site.active_urls.add(url)
        self.crawler.engine.crawl(probe)

    def _seed_with_https(self, response: Response, host_url: str) -> None:
        self._finish_probe(host_url, "https")

    def _seed_with_http(self, failure: Any) -> None:
        self._finish_probe(failure.request.cb_kwargs["host_url"], "http")

    def _finish_probe(self, host_url: str, scheme: str) -> None:
        if site := self._find_site(url := f"{scheme}://{host_url}"):
            site.active_urls.discard(host_url)
            self._seed_site(site, url)

    def _schedule_requests(self, site: SiteCrawl) -> None:
        """Few requests at a time, so that each is chosen with the latest feedback."""
        if site not in self._active_sites or not self.crawler.engine.running:
            return
        concurrency = self.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        if total := self.settings.getint("CONCURRENT_REQUESTS"):
            concurrency = min(concurrency, total // len(self._active_sites))
        for request in site.iter_requests(max(concurrency, 1)):
            site.active_urls.add(request.url)
            self.crawler.engine.crawl(self._build_request(site, request))

    def _build_request(self, site: SiteCrawl, source: FrontierRequest) -> Request:
        request = Request(
            source.url,
            self._handle_sitemap if source.is_sitemap else self._handle_page,
            errback=self._handle_failure,
            meta={_URL_KEY: source.url},
            dont_filter=True,
        )
        if source.is_sitemap:
            request.meta["structor"] = False
        # Scrapy would let two ports of one host share a download slot.
        host = urlparse_cached(request).hostname
        if ":" in site.name and host not in self.settings["DOWNLOAD_SLOTS"]:
            request.meta["download_slot"] = site.name
        return request

    def _check_redirect(self, request: Request) -> None:
        url = request.meta.get(_URL_KEY, request.url)
        previous_urls = request.meta.get("redirect_urls", ())
        if url == request.url or url not in previous_urls[-1:]:
            return
        if not (site := self._find_site(url)):
            raise IgnoreRequest
        site.active_urls.discard(url)
        source, target = parse_url(url), parse_url(request.url)
        if (
            source
            and target
            and target.site != site.name
            and site.frontier.is_start(url)
        ):
            site.frontier.postpone_request(url)
            site.last_error = f"redirects to {target.site}"
            # Restarting a finished site could repeat a redirect loop without end.
            known = self._sites.get(target.site)
            if has_same_owner(source, target) and not (known and known.is_finished):
                self.add_start_url(target.text)
        elif site.frontier.redirect_request(url, request.url):
            site.active_urls.add(request.url)
            request.meta[_URL_KEY] = request.url
            return
        self._schedule_requests(site)
        raise IgnoreRequest

    def _read_robots_txt(self, robotparser: RobotParser, request: Request) -> None:
        if site := self._find_site(request.url):
            site.sitemap_urls = [
                join_url(request.url, u) for u in robotparser.sitemaps()
            ]
            agent = self.settings["ROBOTSTXT_USER_AGENT"] or self.settings["USER_AGENT"]
            site.crawl_delay = robotparser.crawl_delay(agent)

    def _apply_crawl_delay(self, request: Request) -> None:
        if (site := self._find_site(request.url)) and site.crawl_delay:
            slot = self.crawler.engine.downloader.slots[request.meta["download_slot"]]
            slot.delay, slot.jitter = max(slot.delay, site.crawl_delay), 0
            request.meta["autothrottle_dont_adjust_delay"] = True

    # Responses.

    def _handle_page(self, response: Response) -> Any:
        if isinstance(response, XmlResponse):
            return self._handle_sitemap(response)
        if not (site := self._find_site(url := response.meta[_URL_KEY])):
            return None
        frontier = site.frontier
        site.page_count += 1
        site.consecutive_error_count = 0
        try:
            if (
                isinstance(response, HtmlResponse)
                and response.body
                and response.status == 200
            ):
                frontier.add_page(url, response.selector.root)
                if self._pipeline.extractor.get_declared_page_type(url) is False:
                    frontier.record_outcome(url, Outcome.NO_ITEM)
            else:
                frontier.record_outcome(url, Outcome.FAILED)
        finally:
            self._finish_download(site, url)
        return self.parse(response) if isinstance(response, HtmlResponse) else None

    async def _handle_sitemap(self, response: Response) -> None:
        if not (site := self._find_site(url := response.meta[_URL_KEY])):
            return
        entries = iter_sitemap_urls(response.body)
        try:
            for batch in batched(entries, _SITEMAP_BATCH_SIZE, strict=False):
                site.frontier.add_sitemap_entries(url, batch)
                await sleep(0)  # other sites continue during a large sitemap
        finally:
            site.frontier.record_outcome(url, Outcome.SKIPPED)
            self._finish_download(site, url)

    def _handle_failure(self, failure: Any) -> None:
        request, error = failure.request, failure.value
        if not (site := self._find_site(url := request.meta[_URL_KEY])):
            return
        status = error.response.status if isinstance(error, HttpError) else None
        is_transient = status in _OVERLOAD_STATUSES or not isinstance(
            error, IgnoreRequest
        )
        message = f"HTTP {status}" if status else str(error) or type(error).__name__
        message = " ".join(message.split())[:100]
        if is_transient:
            logger.warning("Cannot download %s: %s", url, message)
            site.record_error(message, is_transient=True)
            site.frontier.postpone_request(url)
        elif status and request.callback != self._handle_sitemap:
            site.record_error(message)
            site.frontier.record_outcome(url, Outcome.FAILED)
        else:
            if site.frontier.is_start(url):
                site.last_error = message
            if not status:  # never sent, as when robots.txt forbids it
                site.frontier.state.request_count -= 1
            site.frontier.record_outcome(url, Outcome.SKIPPED)
        self._finish_download(site, url, is_reachable=not is_transient)

    def _finish_download(
        self, site: SiteCrawl, url: str, is_reachable: bool = True
    ) -> None:
        site.active_urls.discard(url)
        if is_reachable and site.frontier.is_start(url):
            paths = ["/sitemap.xml"]
            if not self.settings.getbool("ROBOTSTXT_OBEY"):
                paths.append("/robots.txt")
            for sitemap_url in (*site.sitemap_urls, *paths):
                site.frontier.add_sitemap_url(join_url(url, sitemap_url))
        self._schedule_requests(site)

    def _record_extraction(self, response: Response, item: Any) -> None:
        url = response.meta.get(_URL_KEY, response.url)
        if not (site := self._find_site(url)):
            return
        frontier, drop_reason = site.frontier, None
        if item is None:
            frontier.record_outcome(url, Outcome.NO_ITEM)
        elif site.has_reached_limit:
            frontier.postpone_request(url)
            drop_reason = "over_limit"
        elif not frontier.record_item(url, adapter := ItemAdapter(item)):
            drop_reason = "duplicate"
        elif adapter.get("url") == url:
            with suppress(AttributeError, TypeError, ValueError):  # a frozen item
                adapter["url"] = frontier.remove_session_id(url)
        self._schedule_requests(site)
        if drop_reason:
            self.crawler.stats.inc_value(f"structor/spider/dropped/{drop_reason}")
            raise DropItem(drop_reason)

    # Progress and completion.

    def _start_polling(self) -> None:
        self._poller = create_looping_call(self._poll_sites)
        self._poller.start(_POLL_INTERVAL, now=False)

    def _poll_sites(self) -> None:
        if self.crawler.engine.running:
            self._advance_sites()
        now = monotonic()
        if self.settings["JOBDIR"] and now - self._saved_at > _SAVE_INTERVAL:
            self._saved_at = now
            self._save_frontiers()
        if now - self._progress_logged_at > _PROGRESS_INTERVAL:
            self._progress_logged_at = now
            self._log_progress()

    def _advance_sites(self) -> None:
        for site in list(self._active_sites):
            if not site.active_urls:
                self._schedule_requests(site)
            if site.active_urls:
                continue
            if url := site.frontier.find_pending_url():
                # Its next request depends on pages that wait for their peers.
                self._pipeline.flush(Page(url, "").site)
            else:
                site.finish()
                del self._active_sites[site]
        self._activate_sites()

    def _continue_when_idle(self) -> None:
        if self._pipeline.flush():
            raise DontCloseSpider
        # Another component may have consumed a request or a response without notice.
        for site in self._active_sites:
            site.active_urls.clear()
            site.frontier.abandon_pending_requests()
        while self._active_sites and not any(s.active_urls for s in self._active_sites):
            self._advance_sites()
        if self._active_sites:
            raise DontCloseSpider
        if self._sites and all(site.has_failed for site in self._sites.values()):
            raise CloseSpider("no_site_reachable", error=True)

    def _log_progress(self) -> None:
        counts = [site.counts for site in self._sites.values()]
        logger.info(
            "%d items from %d requests; %d of %d sites finished",
            sum(item_count for _, item_count, _ in counts),
            sum(request_count for request_count, _, _ in counts),
            sum(site.is_finished for site in self._sites.values()),
            len(self._sites),
        )

    def _save_frontiers(self) -> None:
        for site in self._sites.values():
            site.save()
        self._database.connection.commit()

    def _close_database(self) -> None:
        if self._poller and self._poller.running:
            self._poller.stop()
            self.report_summary(format_summary(self._sites.values()))
        self._save_frontiers()
        self._database.close()
