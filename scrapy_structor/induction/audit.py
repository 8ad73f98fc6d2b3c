"""Which of the pages that need no model are sent to it anyway."""

from dataclasses import dataclass, field
from time import monotonic

MIN_AUDIT_INTERVAL, MAX_AUDIT_INTERVAL = 50, 1000  # pages
# Loading the model takes as long as extracting thousands of pages with selectors.
MODEL_LOADING_INTERVAL = 10_000  # pages, across crawls
MODEL_LOADING_DELAY = 60  # seconds of one crawl


@dataclass
class AuditSchedule:
    """Counts one site's pages. The intervals between audits double up to a maximum.

    An audit loads the model only in a crawl that is too long to notice it, or once in
    `MODEL_LOADING_INTERVAL` pages.
    """

    page_count: int = 0  # with those of earlier crawls
    _pages_since_audit: int = 0
    _interval: int = MIN_AUDIT_INTERVAL
    _started_at: float = field(default_factory=monotonic)

    def count_page(self, is_model_loaded: bool) -> bool:
        """Counts a page, and returns whether to audit it."""
        self.page_count += 1
        self._pages_since_audit += 1
        is_due = self.page_count % MODEL_LOADING_INTERVAL == 0 or (
            self._pages_since_audit >= self._interval
            and (
                is_model_loaded or monotonic() - self._started_at >= MODEL_LOADING_DELAY
            )
        )
        if is_due:
            self._pages_since_audit = 0
            self._interval = min(2 * self._interval, MAX_AUDIT_INTERVAL)
        return is_due
