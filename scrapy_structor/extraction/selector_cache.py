"""The compiled selectors of recently seen sites, which extract without the model."""

from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

from scrapy_structor.extraction.page_queue import ExtractionJob, SiteKey
from scrapy_structor.extraction.results import Outcome, PageResult
from scrapy_structor.induction.audit import AuditSchedule
from scrapy_structor.induction.template import Template, extract_with_templates
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.storage.records import get_group, load_counters, load_templates
from scrapy_structor.storage.store import Store

_MAX_SITES = 2048


@dataclass(slots=True)
class _Entry:
    templates: list[Template] | None  # None if they must be loaded again
    audit_schedule: AuditSchedule


class SelectorCache:
    """Safe to share between threads. When disabled, it fits no page."""

    def __init__(self, store: Store, checkpoint: Checkpoint, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        self.needs_model = not is_enabled  # whether a page came from an unknown site
        self.is_model_loaded = False  # audits are then cheap, and more frequent
        self._store, self._checkpoint = store, checkpoint
        self._entries: dict[SiteKey, _Entry] = {}
        self._lock = Lock()

    def is_loaded(self, job: ExtractionJob) -> bool:
        """Returns whether `extract_values` needs no call to the store."""
        return not self.is_enabled or all(
            self._get_cached((job.page.site, vertical)) is not None
            for vertical in job.candidates
        )

    def has_selectors(self, job: ExtractionJob) -> bool:
        """Makes no call to the store."""
        return any(self._get_cached((job.page.site, v)) for v in job.candidates)

    def extract_values(self, job: ExtractionJob) -> PageResult | None:
        """Returns None if no selectors fit the page, or if it is to be audited."""
        if not self.is_enabled or job.is_audit:
            return None
        for vertical in job.candidates:
            templates = self.get_templates(site := (job.page.site, vertical))
            # The model gets a page that raises, and reports what is wrong with it.
            with suppress(Exception):
                if result := extract_with_templates(templates, job.page, vertical):
                    if self.start_audit(job, site):
                        return None
                    values, probability = result[0], result[1].detail_probability
                    return PageResult(Outcome.COMPILED, vertical, values, probability)
        return None

    def start_audit(self, job: ExtractionJob, site: SiteKey) -> bool:
        """Counts a page that needs no model, and returns whether it is audited."""
        with self._lock:
            if entry := self._entries.get(site):
                job.is_audit = entry.audit_schedule.count_page(self.is_model_loaded)
        return job.is_audit

    def get_templates(self, site: SiteKey) -> list[Template]:
        if (templates := self._get_cached(site)) is None:
            checkpoint = self._checkpoint
            templates = load_templates(
                self._store, *site, checkpoint.network_fingerprint, checkpoint.rule_sets
            )
            self.needs_model |= templates is None
            self.set_templates(site, templates := templates or [])
        return templates

    def set_templates(self, site: SiteKey, templates: list[Template]) -> None:
        if not self.is_enabled:
            return
        if entry := self._entries.get(site):
            entry.templates = templates
            return
        counters = load_counters(self._store, get_group(*site))
        schedule = AuditSchedule(counters.item_count + counters.non_detail_count)
        with self._lock:
            self._entries[site] = _Entry(templates, schedule)
            if len(self._entries) > _MAX_SITES:
                del self._entries[next(iter(self._entries))]

    def invalidate(self, site: SiteKey) -> None:
        """For a site that another process has changed."""
        if entry := self._entries.get(site):
            entry.templates = None

    def _get_cached(self, site: SiteKey) -> list[Template] | None:
        entry = self._entries.get(site)
        return entry.templates if entry else None
