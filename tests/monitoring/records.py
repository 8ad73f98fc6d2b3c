"""Builders of crawl records."""

from scrapy_structor.monitoring.history import append_crawl
from scrapy_structor.monitoring.records import CrawlRecord, FieldRecord


def build_record(item_count, price_count=None, confidence=0.9, optional=False, **more):
    """By default, every page gave an item with a price."""
    price_count = item_count if price_count is None else price_count
    price = FieldRecord(optional, price_count, price_count * confidence)
    defaults = {
        "finished_at": "2027-01-01T06:00:00+00:00",
        "start_digest": "home page",
        "page_count": item_count,
        "fields": {"price": price},
    }
    return CrawlRecord(item_count=item_count, **defaults | more)


def build_history(*records):
    history = []
    for record in records:
        history = append_crawl(history, record)
    return history
