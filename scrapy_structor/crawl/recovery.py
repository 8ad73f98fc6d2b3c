"""Keeps what a crawl could not finish, for the crawl that resumes it or takes over."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Lock
from zlib import crc32

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import CallLaterResult, call_later, run_in_thread
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from scrapy_structor.crawl.feeds import is_inspection_command
from scrapy_structor.crawl.journal import HEARTBEAT_INTERVAL, PageJournal
from scrapy_structor.crawl.serializers import JournalEntry
from scrapy_structor.crawl.settings import get_default_directory, get_store_location
from scrapy_structor.crawl.sources import SourcesSpider
from scrapy_structor.errors import StoreError
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.storage.factory import Store, is_url
from scrapy_structor.storage.sqlite_store import FILE_NAME, SQLiteStore

logger = logging.getLogger(__name__)

_RESERVE_BYTES = 8_000_000
_MIN_FREE_BYTES = 500_000


class RecoveryManager:
    """Owns a crawl's journals. Their errors go to `on_error`, and are never raised.

    The shared journal is in a Redis store. The local one is in `JOBDIR` or else in the
    store's directory, and also takes the entries that Redis could not.
    """

    def __init__(
        self,
        crawler: Crawler,
        extractor: Extractor,
        on_error: Callable[[Exception], None],
    ) -> None:
        settings, spider = crawler.settings, crawler.spider or crawler.spidercls
        self._vertical, self._on_error = extractor.vertical, on_error
        has_feed = bool(settings.getdict("FEEDS") or settings["FEED_URI"])
        self._has_feed = has_feed and not is_inspection_command(crawler)
        self.is_enabled = not issubclass(crawler.spidercls, SourcesSpider)
        self._job_name = f"{settings['BOT_NAME']} {spider.name} {self._vertical.name}"
        self._shared: PageJournal | None = None
        self._local: PageJournal | None = None
        self._local_store: Store | None = None
        self._local_lock = Lock()
        self._takeover_lock = ExitStack()
        self._reserve_path: Path | None = None
        location = get_store_location(settings)
        if self.is_enabled and is_url(location):
            self._shared = PageJournal(
                extractor.store, self._job_name, self._vertical, self._has_feed
            )
            location = get_default_directory()
        self._local_directory = Path(location).expanduser()
        self._has_jobdir = self.is_enabled and bool(settings["JOBDIR"])
        if self._has_jobdir:
            self._local_directory = Path(settings["JOBDIR"], "structor")
            self._reserve_path = self._local_directory / "reserve"
            self._open_local_journal()
            crawler.signals.connect(self._check_free_space, signals.request_scheduled)
        self._recovered_ids: set[str] = set()
        self._timer: CallLaterResult | None = None
        self._polling: Deferred[None] | None = None
        self._is_closed = self._has_failed = False

    @property
    def is_resumable(self) -> bool:
        """Whether the next crawl continues this one, rather than starting over."""
        return self._has_jobdir or self._shared is not None

    @property
    def expects_takeover(self) -> bool:
        return self._shared is not None and self._shared.expects_takeover

    async def start(self, on_recovered: Callable[[list[JournalEntry]], None]) -> None:
        """`on_recovered` gets the entries that other workers leave, now and later."""
        if not self.is_enabled:
            return
        await self._run(self._allocate_reserve)
        if (self._local_directory / FILE_NAME).exists():
            await self._poll(self._take_over_local_entries, on_recovered)
        if (shared := self._shared) is None:
            return

        async def poll_shared() -> None:
            if await self._poll(shared.poll, on_recovered) and not self._is_closed:
                self._timer = call_later(HEARTBEAT_INTERVAL, schedule_poll)

        def schedule_poll() -> None:
            self._polling = deferred_from_coro(poll_shared())

        await poll_shared()

    async def save(self, entries: Sequence[JournalEntry]) -> None:
        """An entry that could not be saved keeps an empty `entry_id`."""
        if not (self.is_enabled and entries):
            return
        # A Redis that has failed may also have lost what it had acknowledged.
        if (
            self._shared
            and not self._has_failed
            and await self._run(self._shared.add, entries)
        ):
            return
        await self._write_locally(lambda: self._open_local_journal().add(entries))

    async def remove(self, entries: Sequence[JournalEntry]) -> None:
        if self._shared and any(entry in self._shared for entry in entries):
            await self._run(self._shared.remove, entries)
        if (local := self._local) and any(entry in local for entry in entries):
            await self._write_locally(lambda: local.remove(entries))

    def release_reserve(self) -> None:
        """On a full disk, frees space for the journal and for Scrapy's own state."""
        if self._reserve_path:
            with suppress(OSError):
                self._reserve_path.unlink()

    async def close(self) -> None:
        self._is_closed = True
        self.release_reserve()
        if self._timer:
            self._timer.cancel()
        if self._polling:
            await maybe_deferred_to_future(self._polling)
        for resource in (
            self._shared,
            self._local,
            self._local_store,
            self._takeover_lock,
        ):
            if resource:
                await self._run(resource.close)

    async def _poll(
        self,
        poll: Callable[[], list[JournalEntry]],
        on_recovered: Callable[[list[JournalEntry]], None],
    ) -> bool:
        entries: list[JournalEntry] = []
        if self._is_closed or not await self._run(lambda: entries.extend(poll())):
            return False
        # After a failure of Redis, both journals may have an entry.
        duplicates = [e for e in entries if e.entry_id in self._recovered_ids]
        entries = [e for e in entries if e.entry_id not in self._recovered_ids]
        self._recovered_ids.update(entry.entry_id for entry in entries)
        if duplicates and self._shared:
            await self._run(self._shared.remove, duplicates)
        if entries:
            on_recovered(entries)
        return True

    def _take_over_local_entries(self) -> list[JournalEntry]:
        """Holds a file lock from a takeover until `close`.

        The local journal has no heartbeats, so a concurrent crawl of the same job would
        otherwise take the entries over again.
        """
        journal = self._open_local_journal()
        if self._has_jobdir:
            return journal.poll()
        path = self._local_directory / "locks" / f"job-{crc32(self._job_name.encode())}"
        with ExitStack() as lock:
            try:
                database = sqlite3.connect(path, timeout=0, check_same_thread=False)
                lock.enter_context(closing(database)).execute("BEGIN IMMEDIATE")
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    return []
                raise StoreError(
                    f"Cannot lock {path}: {error}. Its directory must be writable, "
                    "with free space."
                ) from error
            if entries := journal.poll():
                self._takeover_lock = lock.pop_all()
        return entries

    async def _write_locally(self, write: Callable[[], None]) -> None:
        if not await self._run(write) and self._reserve_path:
            self.release_reserve()
            await self._run(write)

    async def _run(self, function: Callable[..., None], *arguments: object) -> bool:
        """Calls `function` in a thread, and returns whether it succeeded."""
        try:
            await run_in_thread(function, *arguments)
        except Exception as error:
            self._has_failed = True
            self._on_error(error)
            return False
        return True

    def _open_local_journal(self) -> PageJournal:
        with self._local_lock:
            if self._local is None:
                setting = "JOBDIR" if self._has_jobdir else "STRUCTOR_STORE"
                self._local_store = SQLiteStore(self._local_directory, setting)
                # A JOBDIR has one worker at a time. In another directory, a worker
                # adds entries only when it stops.
                self._local = PageJournal(
                    self._local_store,
                    "job" if self._has_jobdir else self._job_name,
                    self._vertical,
                    self._has_feed,
                    lease_timeout=0,
                )
            return self._local

    def _check_free_space(self) -> None:
        """Scrapy loses a request that it fails to write to the queue in `JOBDIR`."""
        with suppress(OSError):
            usage = shutil.disk_usage(self._local_directory)
            if usage.total and usage.free < _MIN_FREE_BYTES:  # 0: it is not reported
                self._on_error(
                    StoreError(
                        f"The disk of JOBDIR {self._local_directory.parent} is full. "
                        "Free some space, and resume the crawl."
                    )
                )

    def _allocate_reserve(self) -> None:
        if self._reserve_path:
            # Random bytes, since a file system may compress zeros. If the disk has
            # less space than this, the first write that fails reports it.
            try:
                self._reserve_path.write_bytes(os.urandom(_RESERVE_BYTES))
            except OSError:
                self.release_reserve()
