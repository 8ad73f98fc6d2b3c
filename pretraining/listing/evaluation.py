"""Scoring a listing model on saved pages."""

from decimal import Decimal

from pretraining.listing.examples import is_same_url
from pretraining.listing.pages import Row, SavedPage
from scrapy_structor.dom.document import Document
from scrapy_structor.model.listing.candidates import NEXT_PAGE
from scrapy_structor.model.listing.predictor import (
    MIN_LISTING_PROBABILITY,
    ListingPredictor,
)
from scrapy_structor.values.text import normalize_key
from scrapy_structor.verticals.product_list import ListedProduct

_MIN_CONFIDENCE = 0.5


def score_page(predictor: ListingPredictor, page: SavedPage) -> dict[str, float]:
    """Returns shares from 0 to 1, by the name of the metric."""
    values = predictor.predict(
        Document(page.load_page()), MIN_LISTING_PROBABILITY, _MIN_CONFIDENCE
    ).values
    scores = {f"pages with an item ({page.page_type})": float(bool(values))}
    if page.page_type != "listing":
        return scores
    products = values["products"].value.typed if values else ()
    match_count = sum(any(match_row(p, row) for p in products) for row in page.rows)
    link = values.get(NEXT_PAGE)
    url = link.value.key if link and link.confidence >= _MIN_CONFIDENCE else None
    return scores | {
        "row F1": 2 * match_count / (len(products) + len(page.rows)),
        "next page accuracy": is_same_url(url, page.next_page_url),
    }


def match_row(product: ListedProduct, row: Row) -> bool:
    return (
        normalize_key(product.name or "") == normalize_key(row["name"])
        and is_same_url(product.url, row["url"])
        and (row["price"] is None or product.price == Decimal(row["price"]))
    )
