"""The histories as one HTML page, with no script and no other file."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from scrapy_structor.monitoring.history import History
from scrapy_structor.monitoring.records import (
    CrawlRecord,
    HistoryKey,
    Metric,
    ValueSample,
)

REPORT_PREFIX = "<!DOCTYPE html>\n<!-- Written by scrapy structor-sites. -->"
_MAX_SAMPLE_COUNT = 10


class _Point(NamedTuple):
    """Its coordinates are percentages of the chart's size."""

    x: float
    y: float
    value: float
    finished_at: str
    has_regressed: bool


def render_report(histories: Mapping[HistoryKey, History]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["minute"] = _format_minute
    regressed_first = sorted(
        histories.items(), key=lambda entry: (not entry[1][-1].regressions, entry[0])
    )
    return environment.get_template("report.html").render(
        prefix=REPORT_PREFIX,
        histories=regressed_first,
        last_crawls=[history[-1] for history in histories.values()],
        site_count=len({key.site for key in histories}),
        regressed_count=len({k.site for k, h in regressed_first if h[-1].regressions}),
        generated_at=datetime.now(UTC).isoformat(),
        plot_items=_plot_items,
        plot_fill_rate=_plot_fill_rate,
        plot_confidence=_plot_confidence,
        list_least_confident=_list_least_confident,
        list_field_names=_list_field_names,
    )


def _plot_items(history: History) -> list[_Point]:
    counts = [crawl.item_count for crawl in history]
    return _plot(history, counts, maximum=max(counts))


def _plot_fill_rate(history: History, name: str) -> list[_Point]:
    return _plot(
        history,
        [crawl.get_fill_rate(name) for crawl in history],
        name,
        Metric.FILL_RATE,
    )


def _plot_confidence(history: History, name: str) -> list[_Point]:
    return _plot(
        history,
        [crawl.get_confidence(name) for crawl in history],
        name,
        Metric.CONFIDENCE,
    )


def _plot(
    history: History,
    values: Sequence[float | None],
    name: str | None = None,
    metric: Metric | None = None,
    maximum: float = 1,
) -> list[_Point]:
    """The axis starts at 0. A crawl without a value has no point."""
    step = 100 / max(len(history) - 1, 1)
    return [
        _Point(
            round(100 - (len(history) - 1 - index) * step, 1),
            round(100 - 100 * value / (maximum or 1), 1),
            value,
            crawl.finished_at,
            any(
                r.field == name and metric in (None, r.metric)
                for r in crawl.regressions
            ),
        )
        for index, (crawl, value) in enumerate(zip(history, values, strict=True))
        if value is not None
    ]


def _list_least_confident(crawl: CrawlRecord) -> list[tuple[ValueSample, str]]:
    """Every field's lowest value comes before any field's second lowest."""
    ranked = sorted(
        (rank, sample, name)
        for name, field in crawl.fields.items()
        for rank, sample in enumerate(field.least_confident)
    )
    return sorted((sample, name) for _, sample, name in ranked[:_MAX_SAMPLE_COUNT])


def _list_field_names(history: History) -> list[str]:
    """Those that have had a value."""
    return [
        name
        for name in dict.fromkeys(name for c in reversed(history) for name in c.fields)
        if any(crawl.get_fill_rate(name) for crawl in history)
    ]


def _format_minute(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M}"
