"""`Extractor`, which serves the crawl, the commands and the library."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from scrapy_structor.dom.page import MAX_PAGE_CHARACTERS, Page, decode_html
from scrapy_structor.errors import StoreError, StructorError
from scrapy_structor.extraction.batch_processor import BatchProcessor
from scrapy_structor.extraction.diagnosis import EXCLUDED
from scrapy_structor.extraction.items import (
    DEFAULT_MIN_CONFIDENCE,
    ItemBuilder,
    parse_min_confidence,
)
from scrapy_structor.extraction.options import (
    VerticalSpec,
    compile_url_patterns,
    load_verticals,
    narrow_schema,
    parse_field_names,
    parse_worker_count,
    select_fields,
)
from scrapy_structor.extraction.overrides import Overrides
from scrapy_structor.extraction.page_queue import ExtractionJob, PageQueue
from scrapy_structor.extraction.results import Outcome, PageResult, isolate_page_error
from scrapy_structor.extraction.selector_cache import SelectorCache
from scrapy_structor.extraction.site_log import SiteLog
from scrapy_structor.extraction.stats import ExtractionStats
from scrapy_structor.extraction.worker import WorkerConfig
from scrapy_structor.extraction.worker_pool import WorkerPool, run_in_daemon_thread
from scrapy_structor.model.device import check_device
from scrapy_structor.schema.item_schema import ItemSchema, get_field_names
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.storage.factory import is_url, open_store
from scrapy_structor.storage.records import add_counters, get_group

logger = logging.getLogger(__name__)

type Items = dict[ExtractionJob, Any]


class Extractor:
    """Extracts the items of one vertical, or of several, from pages of any sites.

    >>> with Extractor("book") as extractor:
    ...     books = list(extractor.extract([(url, html)]))

    The arguments are the `STRUCTOR_` settings of the same names. Without a `store`,
    what it learns of each site lasts until it is closed.
    """

    def __init__(
        self,
        vertical: VerticalSpec | Iterable[VerticalSpec],
        *,
        model: str | Path | None = None,
        device: str | None = None,
        store: str | Path | None = None,
        evidence: bool = False,
        compile: bool = True,
        allow: str | re.Pattern[str] | Iterable[str | re.Pattern[str]] = (),
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        fields: str | Iterable[str] | None = None,
        overrides: str | Path | None = None,
        timestamp: bool = False,
        workers: int | None = None,
    ) -> None:
        schemas = load_verticals(vertical)
        self._field_names = parse_field_names(fields, schemas)
        self.verticals = tuple(narrow_schema(s, self._field_names) for s in schemas)
        self.vertical = self.verticals[0]
        self.overrides = Overrides(overrides, schemas)
        self._url_patterns = compile_url_patterns(allow)
        self._extra_names = (
            ["vertical"] * (len(schemas) > 1)
            + ["scraped_at"] * bool(timestamp)
            + ["evidence"] * bool(evidence)
        )
        min_confidence = parse_min_confidence(min_confidence)
        self._items = ItemBuilder(
            min_confidence,
            self._field_names,
            self.overrides,
            self._extra_names,
        )
        worker_count = parse_worker_count(workers)
        check_device(device)
        checkpoint = Checkpoint.find(model)
        _check_trained_verticals(checkpoint, schemas)

        self._is_closed = False
        self.store = open_store(store)
        self.stats = ExtractionStats(SiteLog(self._items.list_model_fields))
        self.selectors = SelectorCache(self.store, checkpoint, compile)
        self.processor = BatchProcessor(
            self.store, checkpoint, device, self.selectors, min_confidence
        )
        if store and not is_url(store):
            store = Path(store).expanduser().resolve()
        config = WorkerConfig(
            str(store or ""),
            checkpoint,
            device,
            compile,
            self._field_names,
            min_confidence,
        )
        self.pool = WorkerPool(
            self.processor, self.selectors, self.store, config, worker_count
        )

    def extract(self, pages: Iterable[tuple[str, str | bytes]]) -> Iterator[Any]:
        """Yields one item for each detail page among these `(url, html)` pairs.

        A site's first pages wait for their peers, so the order may differ.
        """
        decoded_pages = (
            Page(url, decode_html(html) if isinstance(html, bytes) else html)
            for url, html in pages
        )
        return (item for _, item in self.process_pages(decoded_pages))

    def close(self, log_summary: bool = True) -> None:
        with closing(self.pool), closing(self.store):
            if log_summary:
                self.stats.log_summary()
                self.overrides.log_summary()
            self.save_counters()
            self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def column_names(self) -> list[str]:
        """The fields of all its item classes, for a feed with fixed columns."""
        names = [n for s in self.verticals for n in get_field_names(s.output_class)]
        return list(dict.fromkeys(names + self._extra_names))

    def list_ignored_fields(self, site: str, schema: ItemSchema) -> set[str]:
        """Returns the fields that the options keep empty on `site`."""
        selected = select_fields(schema, self._field_names).fields
        unselected = {field.name for field in schema.fields if field not in selected}
        return unselected | self.overrides.get_disabled_fields(site)

    def process_pages(
        self, pages: Iterable[Page]
    ) -> Iterator[tuple[ExtractionJob, Any]]:
        """As `extract`, with each item's job. Its `origin` is the page."""
        queue = self.create_queue()
        running: dict[Future[Items], list[ExtractionJob]] = {}
        for page in pages:
            if self._is_closed:
                raise StructorError("The extractor is closed. Take its items first.")
            is_detail = self.get_declared_page_type(str(page.url))
            declared_page = replace(page, is_detail=True) if is_detail else page
            job = ExtractionJob(declared_page, self.vertical, origin=page)
            if not self.prepare_job(job):
                continue
            if is_detail is False:
                self.stats.count_no_item(job, Outcome.EXCLUDED, EXCLUDED)
            elif (item := self.extract_with_selectors(job)) is not None:
                yield job, item
            elif queue.add(job) or job.is_audit or running:
                if job.is_audit:  # the site's next pages depend on its result
                    queue.flush_site(job.page.site)
                yield from self._run_batches(queue, running, flush=False)
        yield from self._run_batches(queue, running, flush=True)

    # The steps of `process_pages`. A crawl calls them from its reactor and threads.

    def create_queue(self, max_wait: float = float("inf")) -> PageQueue:
        selectors = self.selectors
        return PageQueue(selectors.has_selectors, max_wait, selectors.is_enabled)

    def get_declared_page_type(self, url: str) -> bool | None:
        """Returns whether `allow` matches `url`. None leaves it to the model."""
        patterns = self._url_patterns
        return any(pattern.search(url) for pattern in patterns) if patterns else None

    def prepare_job(self, job: ExtractionJob) -> bool:
        """Sets the job's candidate verticals, and returns whether its page is valid."""
        if job.is_vertical_fixed:
            job.vertical = narrow_schema(job.vertical, self._field_names)
        job.candidates = (job.vertical,) if job.is_vertical_fixed else self.verticals
        with isolate_page_error(job, self.stats.count_failure):
            if len(job.page.html) > MAX_PAGE_CHARACTERS:
                raise ValueError(f"it has more than {MAX_PAGE_CHARACTERS:,} characters")
            return job.page.site is not None  # a malformed URL raises
        return False

    def extract_with_selectors(self, job: ExtractionJob) -> Any:
        """Returns the page's item if compiled selectors fit it, else None."""
        if result := self.selectors.extract_values(job):
            with suppress(Exception):  # `extract_batch` gets the page, and reports it
                return self._create_item(job, result)
        return None

    def preload_model(self) -> None:
        if not self.pool.uses_workers:
            self.processor.preload_model(self.verticals)

    def extract_batch(self, jobs: Sequence[ExtractionJob]) -> Items:
        """Returns the item of each page that has one."""
        batch, items = self.pool.run_batch(jobs), {}
        for job, result in zip(jobs, batch.pages, strict=True):
            if result.vertical is None:
                self.stats.count_no_item(job, result.outcome, result.reason)
                continue
            with isolate_page_error(job, self.stats.count_failure):
                items[job] = self._create_item(job, result)
        for update in batch.site_updates:
            self.stats.count_update(update)
        self.stats.count("audits/total", batch.audit_count)
        self.stats.count("batches/in_workers", batch.is_from_worker)
        return items

    def save_counters(self) -> None:
        """For `structor-sites`. No item depends on them."""
        counters = self.stats.take_counters()
        try:
            if counters:
                add_counters(
                    self.store, {get_group(*k): v for k, v in counters.items()}
                )
        except StoreError as error:
            logger.warning("The counts of pages are not saved. %s", error)

    def _run_batches(
        self,
        queue: PageQueue,
        running: dict[Future[Items], list[ExtractionJob]],
        flush: bool,
    ) -> Iterator[tuple[ExtractionJob, Any]]:
        """Returns when the pool has room for more pages or, with `flush`, is idle."""
        while True:
            has_room = len(running) < self.pool.concurrency
            if has_room and (jobs := queue.take_batch(flush)):
                if self.pool.uses_workers:
                    running[run_in_daemon_thread(self.extract_batch, jobs)] = jobs
                else:
                    yield from self.extract_batch(jobs).items()
                    queue.release_batch(jobs)
                continue
            timeout = None if flush or queue.is_full or not has_room else 0
            if not (finished := wait(running, timeout, FIRST_COMPLETED).done):
                return
            for future in finished:
                queue.release_batch(running.pop(future))
                yield from future.result().items()

    def _create_item(self, job: ExtractionJob, result: PageResult) -> Any:
        assert result.vertical
        job.vertical, job.detail_probability = (
            result.vertical,
            result.detail_probability,
        )
        item, miss_count = self._items.build(job, result.values)
        self.stats.count_item(job, result)
        if miss_count:
            self.stats.count("overrides/missed", miss_count)
        return item


def _check_trained_verticals(checkpoint: Checkpoint, schemas: list[ItemSchema]) -> None:
    rule_sets = checkpoint.rule_sets
    if rule_sets and not any(r.is_about(s) for r in rule_sets for s in schemas):
        logger.warning(
            "The model in %s was trained on %s, not %s: its rules do not apply.",
            checkpoint.directory,
            ", ".join(sorted({rules.vertical_names[0] for rules in rule_sets})),
            " or ".join(schema.name for schema in schemas),
        )
