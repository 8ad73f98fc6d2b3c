"""Detects an item that the crawl has already emitted, as after a redirect."""

from scrapy_structor.extraction.page_queue import ExtractionJob

_GENERATION_SIZE = 100_000


class DuplicateItemFilter:
    """Keeps two generations of fingerprints, so that its memory is bounded."""

    def __init__(self) -> None:
        self._current: set[int] = set()
        self._previous: set[int] = set()

    def add(self, job: ExtractionJob) -> bool:
        """Returns whether the job's URL has given the same values before."""
        values = frozenset([(k, v.value.key) for k, v in job.extracted_values.items()])
        fingerprint = hash((job.page.url, job.vertical, values))
        is_duplicate = fingerprint in self._current or fingerprint in self._previous
        if len(self._current) == _GENERATION_SIZE:
            self._current, self._previous = set(), self._current
        self._current.add(fingerprint)
        return is_duplicate
