"""Merges the records of the workers that share one crawl's request queue."""

from collections.abc import Callable
from time import time
from uuid import uuid4

from scrapy_structor.monitoring.records import (
    Coverage,
    CrawlRecord,
    CrawlRecords,
    HistoryKey,
)
from scrapy_structor.storage.store import Store

HEARTBEAT_INTERVAL = 1  # seconds
HEARTBEAT_TIMEOUT = 10

_HEARTBEAT_PREFIX, _PART_PREFIX = "heartbeat ", "part "
_UNFINISHED_KEY = "unfinished"  # the queue was not empty when the last worker left


class SharedCrawl:
    """One worker's membership. The last worker to leave gets every worker's records."""

    def __init__(self, job_name: str, clock: Callable[[], float] = time) -> None:
        self._group, self._clock = f"crawl:{job_name}", clock
        self._worker_id = uuid4().hex

    def send_heartbeat(self, store: Store) -> None:
        key = _HEARTBEAT_PREFIX + self._worker_id
        store.write({(self._group, key): self._clock()})

    def leave(
        self, store: Store, records: CrawlRecords, coverage: Coverage
    ) -> CrawlRecords:
        """Returns the whole crawl's records, or none while another worker runs."""
        group = self._group
        part = [[*key, record.to_dict()] for key, record in records.items()]
        with store.locked(group):
            store.write(
                {
                    (group, _PART_PREFIX + self._worker_id): part,
                    (group, _HEARTBEAT_PREFIX + self._worker_id): None,
                }
            )
            heartbeats = store.items(group, _HEARTBEAT_PREFIX).values()
            if any(self._clock() - sent < HEARTBEAT_TIMEOUT for sent in heartbeats):
                return {}
            # The counts lack a dead worker's part, or that of the crawl's first run.
            is_partial = bool(heartbeats or store.get(group, _UNFINISHED_KEY))
            parts = store.items(group, _PART_PREFIX).values()
            store.delete(group)
            if coverage != Coverage.COMPLETE:
                store.write({(group, _UNFINISHED_KEY): True})
        merged: CrawlRecords = {}
        for site, vertical, stored in (entry for part in parts for entry in part):
            key, record = HistoryKey(site, vertical), CrawlRecord.from_dict(stored)
            record.coverage = Coverage.PARTIAL if is_partial else coverage
            if key in merged:
                merged[key].merge(record)
            else:
                merged[key] = record
        return merged
