"""The queue of pages that wait for their peers, or for the model."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from scrapy_structor.dom.page import Page
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValues

PAGES_PER_VOTE = 16
MAX_QUEUE_CHARACTERS = 32_000_000
_MAX_BATCH_CHARACTERS = 6_000_000  # a batch's parsed pages are in memory together
_MAX_BATCH_PAGES = 48
_MAX_KNOWN_SITE_PAGES = 64  # in one batch: selectors will fit most of them

type SiteKey = tuple[str, ItemSchema]


@dataclass(eq=False)
class ExtractionJob:
    page: Page
    vertical: ItemSchema  # of several candidates: the first, until the page has an item
    partial: Any = None  # the user's own item, to be filled
    origin: Any = None  # for the caller's use
    entry_id: str = ""  # of its copy in the journal, if it has one
    is_vertical_fixed: bool = False  # else any of the extractor's verticals may apply
    candidates: tuple[ItemSchema, ...] = ()  # set by `Extractor.prepare_job`
    is_audit: bool = False  # whether it goes to the model although it need not
    extracted_values: ExtractedValues = field(default_factory=dict)  # of its item
    detail_probability: float = 1  # that the page is of `vertical`
    created_at: float = field(default_factory=monotonic)

    @property
    def site(self) -> SiteKey:
        return self.page.site, self.vertical


class PageQueue:
    """Groups pages by site, and forms batches from the sites that are ready.

    With `is_exclusive`, a site is in one unreleased batch at a time, as its selectors
    may make the model unnecessary for its next pages.
    """

    def __init__(
        self,
        has_selectors: Callable[[ExtractionJob], bool],
        max_wait: float = float("inf"),
        is_exclusive: bool = True,
    ) -> None:
        self._has_selectors, self._max_wait = has_selectors, max_wait
        self._is_exclusive = is_exclusive
        self._queues: dict[str, deque[ExtractionJob]] = {}
        self._character_count = self._job_count = 0
        self._busy_sites: set[str] = set()
        self._flushed_sites: set[str] = set()

    def __len__(self) -> int:
        return self._job_count

    @property
    def is_full(self) -> bool:
        return self._character_count > MAX_QUEUE_CHARACTERS

    def add(self, job: ExtractionJob) -> bool:
        """Returns whether the job's site is now ready for a batch."""
        self._queues.setdefault(job.page.site, deque()).append(job)
        self._character_count += len(job.page.html)
        self._job_count += 1
        return self._is_ready(job.page.site)

    def flush_site(self, site: str) -> None:
        """Ends the wait for peers of the site's queued pages."""
        if site in self._queues:
            self._flushed_sites.add(site)

    def get_timeout(self) -> float | None:
        """Returns the seconds until `max_wait` makes a site ready, if one waits."""
        times = [
            queue[0].created_at
            for site, queue in self._queues.items()
            if site not in self._busy_sites
        ]
        return max(min(times) + self._max_wait - monotonic(), 0) if times else None

    def take_batch(self, flush: bool = False) -> list[ExtractionJob]:
        """Takes pages of the ready sites in turn. `flush` ends every wait for peers."""
        batch: list[ExtractionJob] = []
        batch_size = 0
        for site in list(self._queues):
            if not self._is_ready(site, flush):
                continue
            jobs = self._peek_site(site)
            size = sum(len(job.page.html) for job in jobs)
            if batch and batch_size + size > _MAX_BATCH_CHARACTERS:
                break
            self._remove_jobs(site, len(jobs))
            batch += jobs
            batch_size += size
            if len(batch) >= _MAX_BATCH_PAGES:
                break
        self._character_count -= batch_size
        self._job_count -= len(batch)
        return batch

    def release_batch(self, batch: Iterable[ExtractionJob]) -> None:
        for site, job in {job.page.site: job for job in batch}.items():
            self._busy_sites.discard(site)
            if self._has_selectors(job):  # they may fit the pages queued meanwhile
                self.flush_site(site)

    def take_all(self) -> list[ExtractionJob]:
        jobs = [job for queue in self._queues.values() for job in queue]
        self._queues.clear()
        self._flushed_sites.clear()
        self._character_count = self._job_count = 0
        return jobs

    def _is_ready(self, site: str, flush: bool = False) -> bool:
        queue = self._queues[site]
        return site not in self._busy_sites and (
            flush
            or len(queue) >= PAGES_PER_VOTE
            or self.is_full
            or site in self._flushed_sites
            or monotonic() - queue[0].created_at >= self._max_wait
        )

    def _peek_site(self, site: str) -> list[ExtractionJob]:
        """Returns the site's first jobs, as many as one batch may have."""
        queue = self._queues[site]
        is_known = self._has_selectors(queue[0])
        max_count = _MAX_KNOWN_SITE_PAGES if is_known else PAGES_PER_VOTE
        jobs: list[ExtractionJob] = []
        size = 0
        for job in queue:
            size += len(job.page.html)
            if len(jobs) == max_count or (jobs and size > _MAX_BATCH_CHARACTERS):
                break
            jobs.append(job)
        return jobs

    def _remove_jobs(self, site: str, count: int) -> None:
        queue = self._queues.pop(site)
        for _ in range(count):
            queue.popleft()
        if queue:
            self._queues[site] = queue  # now last in turn
        else:
            self._flushed_sites.discard(site)
        if self._is_exclusive:
            self._busy_sites.add(site)
