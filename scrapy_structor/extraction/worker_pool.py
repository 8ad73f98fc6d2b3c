"""Runs batches in this process or, once the model is the bottleneck, in workers."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from time import monotonic
from typing import Any

from scrapy_structor.extraction.batch_processor import BatchProcessor
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.extraction.results import BatchResult
from scrapy_structor.extraction.selector_cache import SelectorCache
from scrapy_structor.extraction.worker import (
    WorkerConfig,
    WorkerError,
    WorkerProcess,
    is_importable,
)
from scrapy_structor.model.device import choose_device
from scrapy_structor.storage.sqlite_store import SQLiteStore
from scrapy_structor.storage.store import Store

logger = logging.getLogger(__name__)

MAX_AUTOMATIC_WORKERS = 8
_MEMORY_PER_WORKER = 768 * 2**20  # bytes, for a batch of the largest usual pages
# The load is judged over at least this much work: a worker takes a second to start.
_MIN_WINDOW_PAGES = 64
_MIN_WINDOW_SECONDS = 2
_UTILIZATION_THRESHOLD = 0.6


class WorkerPool:
    """`run_batch` blocks, and may be called from `concurrency` threads at once.

    With a `worker_count` of None, the number of workers starts at 0 and doubles while
    the model is busy most of the time, up to what the machine allows.
    """

    def __init__(
        self,
        processor: BatchProcessor,
        selectors: SelectorCache,
        store: Store,
        config: WorkerConfig,
        worker_count: int | None,
    ) -> None:
        self._processor, self._selectors, self._config = processor, selectors, config
        self._store = store
        self._store_directory: TemporaryDirectory[str] | None = None
        self._is_automatic = worker_count is None
        self._size = worker_count or 0  # workers start when a batch needs them
        self._workers: set[WorkerProcess] = set()
        self._idle_workers: list[WorkerProcess] = []
        self._lock, self._processor_lock = Lock(), Lock()
        self._is_closed = False
        self._reset_window()

    @property
    def concurrency(self) -> int:
        return max(self._size, 1)

    @property
    def uses_workers(self) -> bool:
        return self._size > 0

    def run_batch(self, jobs: Sequence[ExtractionJob]) -> BatchResult:
        started_at = monotonic()
        if (result := self._run_in_worker(jobs)) is None:
            with self._processor_lock:
                result = self._processor.process(jobs)
        with self._lock:
            if self._is_automatic:
                self._record_load(jobs, monotonic() - started_at)
        return result

    def close(self) -> None:
        """Kills the workers. Each of their writes to the store is one transaction."""
        with self._lock:
            self._is_closed = True
        self._stop_workers()
        if self._store_directory:
            self._store_directory.cleanup()

    def _stop_workers(self) -> bool:
        """Returns whether workers were in use. None starts afterwards."""
        with self._lock:
            was_in_use, self._is_automatic, self._size = self.uses_workers, False, 0
            workers, self._workers = self._workers, set()
        for worker in workers:
            worker.kill()
        return was_in_use

    def _run_in_worker(self, jobs: Sequence[ExtractionJob]) -> BatchResult | None:
        verticals = {vertical for job in jobs for vertical in job.candidates}
        names = self._config.field_names
        if not (self._size and all(is_importable(v, names) for v in verticals)):
            return None
        try:
            if (worker := self._acquire_worker()) is None:
                return None
            result = worker.run_batch(jobs)
        except WorkerError as error:
            if self._is_closed:
                raise
            if self._stop_workers():
                logger.warning("Running the model in the main process: %s", error)
            return None
        self._idle_workers.append(worker)
        result.is_from_worker = True
        self._selectors.is_model_loaded |= bool(result.site_updates)
        for site in {(job.page.site, v) for job in jobs for v in job.candidates}:
            self._selectors.invalidate(site)
            self._selectors.get_templates(site)
        return result

    def _acquire_worker(self) -> WorkerProcess | None:
        # One GPU serves one process best, and has no memory to spare for copies.
        if choose_device(self._config.device) != "cpu" or hasattr(sys, "frozen"):
            self._stop_workers()
        with self._lock:
            if not self._size:
                return None
            if self._idle_workers:
                return self._idle_workers.pop()
            if not self._config.store_location:
                self._share_temporary_store()
            self._workers.add(worker := WorkerProcess(self._config))
        logger.info("Started worker process %d for the model", worker.pid)
        return worker

    def _share_temporary_store(self) -> None:
        """Until now it has had no name, so that a killed process leaves no file."""
        assert isinstance(self._store, SQLiteStore)
        directory = TemporaryDirectory(prefix="structor-", ignore_cleanup_errors=True)
        self._store_directory = directory
        with self._processor_lock:
            self._store.move_to(Path(directory.name))
        self._config = self._config._replace(
            store_location=directory.name, is_store_temporary=True
        )

    def _record_load(self, jobs: Sequence[ExtractionJob], seconds: float) -> None:
        self._page_count += len(jobs)
        self._busy_seconds += seconds
        self._sites.update(job.page.site for job in jobs)
        if (
            self._page_count < _MIN_WINDOW_PAGES
            or self._busy_seconds < _MIN_WINDOW_SECONDS
        ):
            return
        capacity = (monotonic() - self._window_started_at) * self.concurrency
        # While it learns selectors, a site is in one batch at a time.
        is_divisible = len(self._sites) > 1 or not self._selectors.is_enabled
        if is_divisible and self._busy_seconds > _UTILIZATION_THRESHOLD * capacity:
            size = min(2 * self.concurrency, get_max_worker_count())
            self._size = size if size > 1 else 0
        self._reset_window()

    def _reset_window(self) -> None:
        self._window_started_at, self._busy_seconds = monotonic(), 0.0
        self._page_count = 0
        self._sites: set[str] = set()


def run_in_daemon_thread[T](function: Callable[..., T], *arguments: Any) -> Future[T]:
    """Unlike with an executor, the process may exit while `function` runs."""
    future: Future[T] = Future()

    def run_function() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run_function, name="structor-model", daemon=True).start()
    return future


def get_max_worker_count() -> int:
    """Returns how many workers the cores and the memory, or a container's, allow."""
    core_counts, memory_sizes = [os.process_cpu_count() or 1], []
    with suppress(AttributeError, OSError, ValueError):  # Windows has no sysconf
        memory_sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):  # an unlimited resource reads "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        core_counts.append(round(quota / period))
    with suppress(OSError, ValueError):
        memory_sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    # The main process needs as much memory as a worker.
    by_memory = [size // _MEMORY_PER_WORKER - 1 for size in memory_sizes]
    return min(MAX_AUTOMATIC_WORKERS, *core_counts, *by_memory)
