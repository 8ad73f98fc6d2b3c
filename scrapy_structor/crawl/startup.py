"""Reports an error that keeps a crawl from starting in one line of the log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy_structor.errors import StructorError

logger = logging.getLogger(__name__)


@contextmanager
def log_startup_error() -> Iterator[None]:
    """The error still reaches a program that awaits the crawl.

    `scrapy crawl` does not await it, so the event loop would log it again, with a
    traceback through Scrapy.
    """
    try:
        yield
    except StructorError as error:
        logger.error("Cannot start the crawl: %s", error)
        error.is_logged = True
        for name in ("asyncio", "twisted"):
            logging.getLogger(name).addFilter(_is_new_error)
        raise


def _is_new_error(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not (isinstance(error, StructorError) and error.is_logged)
