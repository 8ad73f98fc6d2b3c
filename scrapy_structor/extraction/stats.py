"""Counts of pages, items and fields: for the crawl's stats, and by site."""

from collections import Counter, defaultdict
from contextlib import suppress
from threading import Lock

from scrapy_structor.extraction.diagnosis import FAILED
from scrapy_structor.extraction.page_queue import ExtractionJob, SiteKey
from scrapy_structor.extraction.results import Outcome, PageResult, SiteUpdate
from scrapy_structor.extraction.site_log import SiteLog
from scrapy_structor.induction.site_state import SiteCounters


class ExtractionStats:
    """Safe to share between threads. It passes each event on to `site_log`."""

    def __init__(self, site_log: SiteLog) -> None:
        self._site_log = site_log
        self._counts: Counter[str] = Counter()
        self._site_counters: dict[SiteKey, SiteCounters] = defaultdict(SiteCounters)
        self._lock = Lock()

    @property
    def counts(self) -> dict[str, int]:
        """By the name of the stat, without `structor/`. No count is 0."""
        with self._lock:
            self._counts["sites/learned"] = self._site_log.learned_count
            return dict(+self._counts)

    def count(self, name: str, increment: int = 1) -> None:
        with self._lock:
            self._counts[name] += increment

    def count_item(self, job: ExtractionJob, result: PageResult) -> None:
        with self._lock:
            counts, counters = self._counts, self._site_counters[job.site]
            counts["items"] += 1
            counts[f"pages/{result.outcome}"] += 1
            counters.item_count += 1
            for name, value in job.extracted_values.items():
                counts[f"fields/{name}"] += 1
                counters.value_counts[name] += 1
                per_mille = round(1000 * value.confidence)
                counters.confidence_per_mille_sums[name] += per_mille
            self._site_log.record_item(job, result.values)
            if result.outcome is Outcome.COMPILED:
                self._site_log.record_compiled(job.site)

    def count_no_item(
        self, job: ExtractionJob, outcome: Outcome | None, reason: str
    ) -> None:
        # A malformed URL has no site.
        with self._lock, suppress(TypeError, ValueError):
            if outcome:
                self._counts[f"pages/{outcome}"] += 1
            self._site_log.record_no_item(job, reason)
            if outcome is Outcome.NOT_DETAIL:
                self._site_counters[job.site].non_detail_count += 1

    def count_failure(self, job: ExtractionJob) -> None:
        self.count_no_item(job, Outcome.FAILED, FAILED)

    def count_update(self, update: SiteUpdate) -> None:
        with self._lock:
            self._counts["audits/failed"] += len(update.failed_audits)
            self._counts["sites/relearned"] += update.has_changed
            self._site_log.record_update(update)

    def take_counters(self) -> dict[SiteKey, SiteCounters]:
        """Returns each site's counts since the last call."""
        with self._lock:
            counters = self._site_counters
            self._site_counters = defaultdict(SiteCounters)
        return counters

    def log_summary(self) -> None:
        with self._lock:
            self._site_log.log_summary()
