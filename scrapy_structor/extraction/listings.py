"""Product listings, which have their own model and need no state of their site."""

from collections.abc import Callable

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.diagnosis import explain_no_item
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.extraction.results import Outcome, PageResult
lazy from scrapy_structor.model.listing.predictor import (
    MIN_LISTING_PROBABILITY,
    load_listing_predictor,
)


def extract_listing(
    job: ExtractionJob,
    detail_result: PageResult | None,
    parse_page: Callable[[Page], Document],
    min_confidence: float,
) -> PageResult:
    """Returns the likelier of the page's listing and `detail_result`.

    That is the result of the job's other candidate verticals, if it has any.
    """
    if detail_result is None:
        min_probability = 0 if job.page.is_detail else MIN_LISTING_PROBABILITY
    elif detail_result.outcome is Outcome.NOT_DETAIL:
        min_probability = MIN_LISTING_PROBABILITY
    elif detail_result.outcome is Outcome.MODEL:
        min_probability = max(detail_result.detail_probability, MIN_LISTING_PROBABILITY)
    else:
        return detail_result
    document = parse_page(job.page)
    predictor = load_listing_predictor()
    probability, values = predictor.predict(document, min_probability, min_confidence)
    if values:
        vertical = next(schema for schema in job.candidates if schema.is_listing)
        return PageResult(Outcome.MODEL, vertical, values, probability)
    return detail_result or PageResult(
        Outcome.NOT_DETAIL, reason=explain_no_item(document, job.candidates)
    )
