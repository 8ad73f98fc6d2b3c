"""The spider middleware, which collects the pages that the spider receives."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self
from weakref import WeakSet

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from scrapy_structor.crawl.parse_command import hook_parse_command
from scrapy_structor.crawl.pipeline import StructorPipeline
from scrapy_structor.dom.page import Page
from scrapy_structor.errors import SettingError
from scrapy_structor.extraction.diagnosis import EXCLUDED, NOT_HTML, describe_bad_status
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.extraction.results import Outcome
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.verticals import load_vertical

logger = logging.getLogger(__name__)


class StructorMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._pipeline = StructorPipeline.from_crawler(crawler)
        self._extractor = self._pipeline.extractor
        self._collected: WeakSet[Response] = WeakSet()
        self._is_parse_command = hook_parse_command(
            crawler, partial(self._add_item, submit=self._pipeline.extract_now)
        )

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """A paused engine would go on reading start requests."""
        async for output in start:
            self._pipeline.monitor.record_start_output(output)
            yield output
            await self._pipeline.wait_while_closing()

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        if response is not None and not self._is_parse_command:
            result = self._add_item(response, result, self._pipeline.submit)
        async for output in result:
            yield output

    def process_spider_exception(
        self, response: Response | None, exception: Exception
    ) -> AsyncIterator[Any] | None:
        """A callback that is no generator fails before it has any output."""
        if response is None or response in self._collected or self._is_parse_command:
            return None
        return self.process_spider_output(response, _raise_exception(exception))

    async def _add_item(
        self,
        response: Response,
        outputs: AsyncIterator[Any],
        submit: Callable[[ExtractionJob], Awaitable[Any]],
    ) -> AsyncIterator[Any]:
        """Yields the callback's outputs, and the page's item if `submit` gives it."""
        self._collected.add(response)
        if (job := self._create_job(response)) is None:
            async for output in outputs:
                yield output
            return
        schemas = (
            (job.vertical,) if job.is_vertical_fixed else self._extractor.verticals
        )
        item_classes = tuple(schema.output_class for schema in schemas)
        own_items, failure = [], None
        try:
            async for output in outputs:
                if isinstance(output, item_classes):
                    own_items.append(output)
                else:
                    yield output
        except Exception as error:
            failure = error  # the callback's fault must not cost the page its item
        if len(own_items) > 1:  # a listing, which the callback extracts itself
            for item in own_items:
                yield item
        else:
            for item in own_items:
                _attach_partial_item(job, item, schemas)
            if (item := await submit(job)) is not None:
                yield item
        await self._pipeline.wait_for_capacity()
        if failure:
            raise failure

    def _create_job(self, response: Response) -> ExtractionJob | None:
        """Returns None for a response that is not to be read."""
        extractor, directive = self._extractor, response.meta.get("structor")
        job = ExtractionJob(Page(response.url, ""), extractor.vertical, origin=response)
        is_detail = extractor.get_declared_page_type(response.url)
        if isinstance(directive, bool):
            is_detail = directive
        elif directive is not None:
            try:
                job.vertical, job.is_vertical_fixed = load_vertical(directive), True
            except SettingError as error:
                logger.error(
                    "Skipped %s for its meta['structor']: %s", response.url, error
                )
                extractor.stats.count("pages/failed")
                return None
        if response.status != 200:
            outcome, reason = None, describe_bad_status(response.status)
        elif not (isinstance(response, HtmlResponse) and response.body):
            outcome, reason = None, NOT_HTML
        elif is_detail is False:
            outcome, reason = Outcome.EXCLUDED, EXCLUDED
        else:
            job.page = build_page(response, bool(is_detail))
            return job
        extractor.stats.count_no_item(job, outcome, reason)
        return None


def build_page(response: Response, is_detail: bool = False) -> Page:
    # A response that was made by hand has no request.
    timestamp = response.request and response.meta.get("cache_timestamp")
    # The flag tells a cached response from one whose request copied another's meta.
    if timestamp and "cached" in response.flags:
        fetched_at = datetime.fromtimestamp(timestamp, UTC)
        return Page(response.url, response.text, fetched_at, is_detail)
    if getattr(response, "encoding", None) == "utf-8":
        return Page.from_utf8(response.url, response.text, response.body, is_detail)
    return Page(response.url, response.text, is_detail=is_detail)


def _attach_partial_item(
    job: ExtractionJob, item: Any, schemas: tuple[ItemSchema, ...]
) -> None:
    job.partial = item
    if len(schemas) > 1:  # the item's class, or its nearest base, is the vertical
        by_class = {schema.output_class: schema for schema in schemas}
        job.vertical = next(filter(None, map(by_class.get, type(item).__mro__)))
        job.is_vertical_fixed = True
    # An item with another URL may be the one result on a listing.
    url = str(ItemAdapter(item).get("url") or job.page.url)
    if job.page.url.partition("?")[0].endswith(url.partition("?")[0]):
        job.page = replace(job.page, is_detail=True)


async def _raise_exception(exception: Exception) -> AsyncIterator[Any]:
    raise exception
    yield
