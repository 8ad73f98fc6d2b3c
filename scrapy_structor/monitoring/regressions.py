"""Compares a site's last crawl with the earlier ones that are comparable to it."""

from collections.abc import Sequence
from itertools import dropwhile

from scrapy_structor.monitoring.records import (
    Coverage,
    CrawlRecord,
    Metric,
    Regression,
)
from scrapy_structor.monitoring.significance import Proportion, detect_drop

# A smaller drop is no regression, however significant.
_MAX_ITEM_RATIO = 0.7
_MAX_FIELD_RATIO = 0.8
# The baseline of a monitored field. An optional one may vanish when a sale ends.
_MIN_FILL_RATE = 0.1
_MIN_OPTIONAL_FILL_RATE = 0.9


def find_regressions(history: Sequence[CrawlRecord]) -> list[Regression]:
    """Those of the last crawl: at most one for its items, and one for each field."""
    start = max((i for i, crawl in enumerate(history) if crawl.is_accepted), default=0)
    history = history[start:]
    regressions = [_test_item_count(history) or _test_items_per_page(history)]
    if history[-1].item_count:
        regressions += (
            _test_fill_rate(history, name) or _test_confidence(history, name)
            for name in history[-1].fields
        )
    return list(filter(None, regressions))


def _test_item_count(history: Sequence[CrawlRecord]) -> Regression | None:
    """Only complete crawls from the same start URLs should give as many items."""
    last = history[-1]
    if last.coverage != Coverage.COMPLETE or not last.start_digest:
        return None
    crawls = [
        crawl
        for crawl in _select_same_spider(history)
        if crawl.start_digest == last.start_digest
    ]
    counts = [c.item_count for c in crawls[:-1] if not c.has_regressed(None)]
    if counts and all(counts) and not last.item_count:  # however small the site is
        return Regression(None, Metric.ITEM_COUNT, counts[-1], 0)
    # Twice the maximum gives a count about the variance of a Poisson one.
    trials = 2 * max(crawl.item_count for crawl in crawls)
    series = [
        Proportion(crawl.item_count, trials or 1, crawl.has_regressed(None))
        for crawl in crawls
    ]
    if rate := detect_drop(series, _MAX_ITEM_RATIO, has_prior=False):
        return Regression(None, Metric.ITEM_COUNT, rate * trials, last.item_count)
    return None


def _test_items_per_page(history: Sequence[CrawlRecord]) -> Regression | None:
    """The share of listings among the pages depends on the spider and its limits."""
    last = history[-1]
    if last.coverage == Coverage.PARTIAL or not last.page_count:
        return None
    series = [
        Proportion(crawl.item_count, crawl.page_count, crawl.has_regressed(None))
        for crawl in _select_same_spider(history)
        if crawl.page_count
    ]
    if rate := detect_drop(series, _MAX_ITEM_RATIO):
        return Regression(None, Metric.ITEMS_PER_PAGE, rate, series[-1].rate)
    return None


def _test_fill_rate(history: Sequence[CrawlRecord], name: str) -> Regression | None:
    series = [
        Proportion(field.value_count, crawl.item_count, crawl.has_regressed(name))
        for crawl in history
        if crawl.item_count and (field := crawl.fields.get(name))
    ]
    min_rate = _MIN_OPTIONAL_FILL_RATE
    if not history[-1].fields[name].is_optional:
        # The baseline starts when the field first has values, as after training.
        series = list(dropwhile(lambda p: not p.successes, series))
        min_rate = _MIN_FILL_RATE
    if (rate := detect_drop(series, _MAX_FIELD_RATIO)) and rate >= min_rate:
        return Regression(name, Metric.FILL_RATE, rate, series[-1].rate)
    return None


def _test_confidence(history: Sequence[CrawlRecord], name: str) -> Regression | None:
    """A mean of values from 0 to 1 varies no more than a proportion does."""
    if not history[-1].fields[name].value_count:
        return None
    series = [
        Proportion(field.confidence_sum, field.value_count, crawl.has_regressed(name))
        for crawl in history
        if (field := crawl.fields.get(name)) and field.value_count
    ]
    if rate := detect_drop(series, _MAX_FIELD_RATIO):
        return Regression(name, Metric.CONFIDENCE, rate, series[-1].rate)
    return None


def _select_same_spider(history: Sequence[CrawlRecord]) -> list[CrawlRecord]:
    return [
        crawl
        for crawl in history
        if crawl.spider_digest == history[-1].spider_digest
        and crawl.coverage != Coverage.PARTIAL
    ]
