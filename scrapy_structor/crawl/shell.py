"""`extract_item`, for `scrapy shell` and tests."""

from collections.abc import Iterable
from typing import Any

from scrapy.http import HtmlResponse, Response

from scrapy_structor.crawl.middleware import build_page
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.extraction.options import VerticalSpec


def extract_item(
    response: Response, vertical: VerticalSpec | Iterable[VerticalSpec], **options: Any
) -> Any:
    """Returns the item of one page, or None if it is no detail page.

    >>> extract_item(response, "product", evidence=True)

    `options` are the keyword arguments of `Extractor`.
    """
    if not isinstance(response, Response):
        raise TypeError(
            f"extract_item takes a Scrapy response, not {type(response).__name__}. "
            "Extractor.extract takes (url, html) pairs."
        )
    with Extractor(vertical, **options) as extractor:
        if response.status != 200 or not isinstance(response, HtmlResponse):
            return None
        results = extractor.process_pages([build_page(response)])
        return next((item for _, item in results), None)
