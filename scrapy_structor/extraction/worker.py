"""A worker process that runs `BatchProcessor`, and the parent's handle on it.

They exchange pickles over the worker's standard input and output, so the worker exits
however its parent does. Unlike a child of `multiprocessing`, it does not import the
user's main module.
"""

import copyreg
import io
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any, NamedTuple

from scrapy_structor.errors import SettingError, StructorError
from scrapy_structor.extraction.batch_processor import BatchProcessor
from scrapy_structor.extraction.options import narrow_schema
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.extraction.results import BatchResult
from scrapy_structor.extraction.selector_cache import SelectorCache
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.storage.factory import open_store
from scrapy_structor.verticals import load_vertical

_ENTRY_POINT = f"from {__name__} import serve_batches; serve_batches()"


class WorkerError(Exception):
    """A worker cannot process a batch, which the main process may still do."""


class WorkerConfig(NamedTuple):
    store_location: str  # empty while a temporary store has no directory
    checkpoint: Checkpoint
    device: str | None
    compile: bool
    field_names: frozenset[str] | None
    min_confidence: float
    is_store_temporary: bool = False


class WorkerProcess:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(str(path or ".") for path in sys.path),
            "OPENBLAS_NUM_THREADS": "1",
        }
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _ENTRY_POINT],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        except OSError as error:
            raise WorkerError(f"cannot start a worker process: {error}") from error
        self.pid = self._process.pid
        # For an extractor that is dropped without `close`.
        weakref.finalize(self, _kill_process, self._process).atexit = False

    def run_batch(self, jobs: Sequence[ExtractionJob]) -> BatchResult:
        assert self._process.stdin
        assert self._process.stdout
        # Without the caller's objects, and without the pages' cached encodings.
        plain_jobs = [
            replace(job, page=replace(job.page), partial=None, origin=None)
            for job in jobs
        ]
        try:
            # Nested, so that a worker that cannot load the jobs can still say why.
            request = self._config, _serialize(plain_jobs, self._config)
            self._process.stdin.write(_serialize(request, self._config))
            self._process.stdin.flush()
            result, log_records = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.PickleError) as error:
            self.kill()
            status = self._process.returncode
            raise WorkerError(f"worker {self.pid} exited with {status}") from error
        for record in log_records:
            if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                logger.handle(record)
        if isinstance(result, BatchResult):
            return result
        self.kill()
        raise result

    def kill(self) -> None:
        _kill_process(self._process)


def _kill_process(process: subprocess.Popen[bytes]) -> None:
    # Leaving the block closes the pipes, and waits for the process.
    with suppress(OSError, ValueError), process:
        process.kill()


def serve_batches() -> None:
    """The main function of a worker."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_IGN)  # a graceful stop needs its work
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a user's module may print
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logger = logging.getLogger("scrapy_structor")
    logger.addHandler(QueueHandler(records))
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    config = None
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # the parent has exited
        while True:
            config, jobs = pickle.load(sys.stdin.buffer)
            result: BatchResult | Exception
            try:
                result = _process_batch(config, pickle.loads(jobs))
            except (StructorError, WorkerError) as error:
                result = error
            except Exception as error:
                result = WorkerError(f"a worker process failed with {error!r}")
            log_records = [records.get() for _ in range(records.qsize())]
            output.write(_serialize((result, log_records), config))
            output.flush()
    if config and config.is_store_temporary:
        shutil.rmtree(config.store_location, ignore_errors=True)
    os._exit(0)


@cache
def is_importable(schema: ItemSchema, field_names: frozenset[str] | None) -> bool:
    """Returns whether another process can load the same schema."""
    parts = schema.output_class.__module__.split(".")
    for name in accumulate(parts, "{}.{}".format):
        spec = getattr(sys.modules.get(name), "__spec__", None)
        # Importing a module whose top level runs this extraction would run it again.
        if name == "__main__" or not spec or getattr(spec, "_initializing", False):
            return False
    with suppress(WorkerError):
        return _load_schema(schema.reference, field_names, schema.fingerprint) is schema
    return False


def _process_batch(config: WorkerConfig, jobs: list[ExtractionJob]) -> BatchResult:
    processor, selectors = _create_processor(config)
    for job in jobs:
        for vertical in job.candidates:
            selectors.invalidate((job.page.site, vertical))
    return processor.process(jobs)


@cache
def _create_processor(config: WorkerConfig) -> tuple[BatchProcessor, SelectorCache]:
    store = open_store(config.store_location)
    selectors = SelectorCache(store, config.checkpoint, config.compile)
    processor = BatchProcessor(
        store, config.checkpoint, "cpu", selectors, config.min_confidence
    )
    return processor, selectors


def _serialize(message: Any, config: WorkerConfig) -> bytes:
    pickler = pickle.Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = copyreg.dispatch_table | {
        **dict.fromkeys(
            [ItemSchema, *ItemSchema.__subclasses__()], partial(_reduce_schema, config)
        ),
        ExtractedValue: _reduce_value,
        Checkpoint: lambda model: (Checkpoint, (model.directory, model.config)),
    }
    pickler.dump(message)
    return buffer.getvalue()


def _reduce_value(value: ExtractedValue) -> tuple[Any, ...]:
    return ExtractedValue, (value.value, value.confidence, value.xpath)


def _reduce_schema(config: WorkerConfig, schema: ItemSchema) -> tuple[Any, ...]:
    return _load_schema, (schema.reference, config.field_names, schema.fingerprint)


def _load_schema(
    reference: str, field_names: frozenset[str] | None, fingerprint: str
) -> ItemSchema:
    try:
        schema = narrow_schema(load_vertical(reference), field_names)
    except SettingError:
        raise WorkerError(f"a worker process cannot import {reference}") from None
    if schema.fingerprint != fingerprint:
        raise WorkerError(f"the declaration of {reference} has changed")
    return schema
