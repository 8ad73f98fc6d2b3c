"""What a batch of pages gives, as plain data that can leave a worker process."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum

from scrapy_structor.errors import ModelError, StructorError
from scrapy_structor.extraction.page_queue import ExtractionJob, SiteKey
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValues

logger = logging.getLogger(__name__)

type Guesses = dict[str, tuple[float, str]]  # by field name: a probability and a text


class Outcome(StrEnum):
    """How a page was handled. Each has a `structor/pages/` stat."""

    COMPILED = "compiled"
    REMEMBERED = "remembered"
    MODEL = "model"
    NOT_DETAIL = "not_detail"
    EXCLUDED = "excluded"
    FAILED = "failed"


@dataclass(slots=True)
class PageResult:
    outcome: Outcome
    vertical: ItemSchema | None = None  # None if the page gives no item
    values: ExtractedValues = field(default_factory=dict)
    detail_probability: float = 1
    reason: str = ""  # why it gives no item


@dataclass(slots=True)
class SiteUpdate:
    """What one batch changed in the stored state of a site."""

    site: SiteKey
    is_new: bool  # whether it had no selectors, and the model found a detail page
    is_compiled: bool
    has_changed: bool
    failed_audits: list[tuple[str, list[str]]]  # URLs and field names
    guesses: Guesses


@dataclass(slots=True)
class BatchResult:
    pages: list[PageResult]  # in the order of the jobs
    site_updates: list[SiteUpdate]
    audit_count: int
    is_from_worker: bool = False


@contextmanager
def isolate_page_error(
    job: ExtractionJob, on_error: Callable[[ExtractionJob], None]
) -> Iterator[None]:
    """One bad page must not stop the rest. A bad model or store must."""
    try:
        yield
    except StructorError:
        raise
    except (MemoryError, OSError) as error:  # the machine's fault, not the page's
        raise ModelError(
            f"Cannot read {job.page.url}: {error!r}. The model needs about 1 GiB "
            "of free memory, and its files."
        ) from error
    except Exception as error:
        logger.error("Skipped %s: %s: %s", job.page.url, type(error).__name__, error)
        logger.debug("The error in full", exc_info=error)
        on_error(job)
