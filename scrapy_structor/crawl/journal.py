"""Stored copies of waiting pages and unwritten items, which outlive their worker.

Each worker of a job increments a heartbeat counter in the job's registry. When a
counter has not changed for the length of a lease, another worker takes over the
entries. No clocks need to agree.
"""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from time import monotonic
from typing import Any
from uuid import uuid4

from scrapy_structor.crawl.serializers import (
    JournalEntry,
    deserialize_entry,
    deserialize_entry_without_classes,
    serialize_entry,
)
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.factory import Store

logger = logging.getLogger(__name__)

HEARTBEAT_INTERVAL = 1  # seconds, as are the timeouts
LEASE_TIMEOUT = 10
_MISSED_HEARTBEAT_TIMEOUT = 3 * HEARTBEAT_INTERVAL
# A live worker that has entries for longer is busy with a crawl of its own.
_STANDBY_TIMEOUT = 60
_STOPPED = -1  # the heartbeat of a worker that has closed with entries left

type _Changes = dict[tuple[str, str], Any]


@dataclass
class _WorkerState:
    heartbeat: int
    has_entries: bool
    has_advanced: bool  # whether its heartbeat has been seen to change
    silent_seconds: float = 0


class PageJournal:
    """With a `lease_timeout` of 0, every other worker of the job counts as stopped."""

    def __init__(
        self,
        store: Store,
        job_name: str,
        vertical: ItemSchema,
        has_feed: bool = True,
        lease_timeout: float = LEASE_TIMEOUT,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self._store, self._vertical, self._has_feed = store, vertical, has_feed
        self._lease_timeout, self._clock = lease_timeout, clock
        self._registry = f"workers {job_name}"
        self._worker_id = f"{os.getpid()}-{uuid4().hex}"
        self._heartbeats = count()
        self._entry_ids: set[str] = set()
        self._workers: dict[str, _WorkerState] = {}
        self._polled_at = self._removed_at = self._clock()
        self._is_registered = self._has_warned = False

    def __contains__(self, entry: JournalEntry) -> bool:
        return entry.entry_id in self._entry_ids

    def add(self, entries: Iterable[JournalEntry]) -> None:
        """Sets the `entry_id` of each entry, unless its item cannot be serialized."""
        records = {
            entry: (entry.entry_id or uuid4().hex, record)
            for entry in entries
            if entry not in self and (record := self._serialize(entry))
        }
        if not records:
            return
        group = _get_entry_group(self._worker_id)
        self._write_registered({(group, k): v for k, v in records.values()}, True)
        for entry, (entry_id, _) in records.items():
            entry.entry_id = entry_id
            self._entry_ids.add(entry_id)

    def remove(self, entries: Iterable[JournalEntry]) -> None:
        if entry_ids := {entry.entry_id for entry in entries if entry in self}:
            group = _get_entry_group(self._worker_id)
            self._store.write({(group, entry_id): None for entry_id in entry_ids})
            self._entry_ids -= entry_ids
            self._removed_at = self._clock()

    def poll(self) -> list[JournalEntry]:
        """Sends a heartbeat, and takes over the entries of stopped and dead workers."""
        if self._lease_timeout:
            self._write_registered({}, bool(self._entry_ids))
        registry, now = self._store.items(self._registry), self._clock()
        # A longer gap is an outage or a stall, which may silence live workers too.
        elapsed = min(now - self._polled_at, 2 * HEARTBEAT_INTERVAL)
        previous_states, self._polled_at = self._workers, now
        workers = {}
        for worker_id, (heartbeat, has_entries, has_feed) in registry.items():
            # `scrapy fetch` or `shell` would consume the entries, and save no item.
            if worker_id == self._worker_id or has_feed > self._has_feed:
                continue
            state = previous_states.get(worker_id)
            if state and state.heartbeat == heartbeat:
                state.silent_seconds += elapsed
            else:
                state = _WorkerState(heartbeat, has_entries, state is not None)
            workers[worker_id] = state
        self._workers = workers
        return [
            entry
            for worker_id, state in workers.items()
            if state.heartbeat == _STOPPED
            or state.silent_seconds >= self._lease_timeout
            for entry in self._take_over(worker_id, state.heartbeat)
        ]

    @property
    def expects_takeover(self) -> bool:
        """Whether another worker has entries, or may have died with some."""
        is_on_standby = self._clock() - self._removed_at < _STANDBY_TIMEOUT
        return self._lease_timeout > 0 and any(
            not state.has_advanced
            or state.silent_seconds > _MISSED_HEARTBEAT_TIMEOUT
            or (state.has_entries and is_on_standby)
            for state in self._workers.values()
        )

    def close(self) -> None:
        """Remaining entries pass to the next worker without waiting for the lease."""
        if self._is_registered:
            status = [_STOPPED, True, self._has_feed] if self._entry_ids else None
            self._store.write({(self._registry, self._worker_id): status})

    def _write_registered(self, changes: _Changes, has_entries: bool) -> None:
        """One transaction, so that no entry is stored without its worker."""
        status = [next(self._heartbeats), has_entries, self._has_feed]
        self._store.write(changes | {(self._registry, self._worker_id): status})
        self._is_registered = True

    def _take_over(self, worker_id: str, heartbeat: int) -> list[JournalEntry]:
        with self._store.locked(self._registry):
            status = self._store.get(self._registry, worker_id)
            if status is None or status[0] != heartbeat:
                return []
            records = self._store.items(_get_entry_group(worker_id))
            changes: _Changes = {(self._registry, worker_id): None}
            entries = []
            for entry_id, record in records.items():
                entries.append(entry := self._deserialize(record))
                entry.entry_id = entry_id
                changes[_get_entry_group(worker_id), entry_id] = None
                changes[_get_entry_group(self._worker_id), entry_id] = record
            self._write_registered(changes, bool(records or self._entry_ids))
        self._entry_ids.update(records)
        return entries

    def _serialize(self, entry: JournalEntry) -> dict[str, Any] | None:
        try:
            return serialize_entry(entry, self._vertical)
        except (TypeError, RecursionError) as error:
            level = logging.DEBUG if self._has_warned else logging.WARNING
            self._has_warned = True
            logger.log(level, "An item cannot be stored for the next crawl: %s.", error)
            return None

    def _deserialize(self, record: dict[str, Any]) -> JournalEntry:
        try:
            return deserialize_entry(record, self._vertical)
        except (TypeError, ValueError, KeyError) as error:
            logger.error("Resuming an entry without its item class: %s", error)
            return deserialize_entry_without_classes(record, self._vertical)


def _get_entry_group(worker_id: str) -> str:
    return f"waiting {worker_id}"
