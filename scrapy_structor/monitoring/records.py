"""What one crawl gave on one site. The attribute names are stored keys."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple, Self

REDIRECT_FAILURE = "a redirect to another site"
_MAX_SAMPLES_PER_FIELD = 3


class HistoryKey(NamedTuple):
    site: str
    vertical: str


class Coverage(IntEnum):
    """How much of a site a crawl has seen, in ascending order."""

    PARTIAL = 0  # interrupted or resumed, or a worker died
    LIMITED = 1  # closed by a limit, such as CLOSESPIDER_PAGECOUNT
    COMPLETE = 2


class Metric(StrEnum):
    ITEM_COUNT = "item_count"
    ITEMS_PER_PAGE = "items_per_page"
    FILL_RATE = "fill_rate"
    CONFIDENCE = "confidence"


@dataclass(frozen=True)
class Regression:
    field: str | None  # None for a metric of whole items
    metric: Metric
    baseline_rate: float
    rate: float

    def __str__(self) -> str:
        subject, pattern = {
            Metric.ITEM_COUNT: ("the item count", ",.0f"),
            Metric.ITEMS_PER_PAGE: ("the share of pages with an item", ".0%"),
            Metric.FILL_RATE: (f"the fill rate of {self.field}", ".0%"),
            Metric.CONFIDENCE: (f"the mean confidence of {self.field}", ".2f"),
        }[self.metric]
        return (
            f"{subject} fell from {self.baseline_rate:{pattern}} "
            f"to {self.rate:{pattern}}"
        )


class ValueSample(NamedTuple):
    confidence: float
    text: str
    url: str


@dataclass
class FieldRecord:
    is_optional: bool = False  # whether pages commonly lack the field
    value_count: int = 0
    confidence_sum: float = 0
    least_confident: list[ValueSample] = field(default_factory=list)  # ascending

    def accepts_sample(self, confidence: float) -> bool:
        samples = self.least_confident
        return len(samples) < _MAX_SAMPLES_PER_FIELD or confidence < samples[-1][0]

    def add_samples(self, *samples: ValueSample) -> None:
        ordered = sorted({*self.least_confident, *samples})
        self.least_confident = ordered[:_MAX_SAMPLES_PER_FIELD]

    def merge(self, other: FieldRecord) -> None:
        self.value_count += other.value_count
        self.confidence_sum += other.confidence_sum
        self.add_samples(*other.least_confident)


@dataclass
class CrawlRecord:
    finished_at: str = ""  # ISO 8601, in UTC
    spider_digest: str = ""  # of the spider's name and the crawl's limits
    start_digest: str = ""  # of its arguments and the site's start URLs, if it has any
    coverage: Coverage = Coverage.COMPLETE
    page_count: int = 0  # requested, whether or not the download succeeded
    item_count: int = 0
    # Why requested pages gave no response with status 200, such as "HTTP 403".
    failure_counts: Counter[str] = field(default_factory=Counter)
    fields: dict[str, FieldRecord] = field(default_factory=dict)
    regressions: list[Regression] = field(default_factory=list)
    is_accepted: bool = False  # whether the user has made it the start of the baseline
    redirect_site: str = ""  # the one other site to which its start URLs redirected

    def get_fill_rate(self, name: str) -> float | None:
        if not (self.item_count and name in self.fields):
            return None
        return self.fields[name].value_count / self.item_count

    def get_confidence(self, name: str) -> float | None:
        field = self.fields.get(name)
        return (
            field.confidence_sum / field.value_count
            if field and field.value_count
            else None
        )

    def has_regressed(self, field_name: str | None) -> bool:
        return any(regression.field == field_name for regression in self.regressions)

    def describe_failures(self) -> str:
        """Returns, for example, "HTTP 403 on 38 of 40 pages", or an empty string."""
        causes = [f"{k} on {v:,}" for k, v in self.failure_counts.most_common(3)]
        noun = "page" if self.page_count == 1 else "pages"
        return f"{', '.join(causes)} of {self.page_count:,} {noun}" if causes else ""

    def describe_regression(self, key: HistoryKey, regression: Regression) -> str:
        failures = "" if regression.field else self.describe_failures()
        cause = f" ({failures})" if failures else ""
        return f"{key.site} ({key.vertical}) regressed: {regression}{cause}."

    def merge(self, other: CrawlRecord) -> None:
        """Adds another worker's part of the same crawl."""
        self.finished_at = max(self.finished_at, other.finished_at)
        self.start_digest = max(self.start_digest, other.start_digest)
        self.redirect_site = self.redirect_site or other.redirect_site
        self.page_count += other.page_count
        self.item_count += other.item_count
        self.failure_counts += other.failure_counts
        for name, record in other.fields.items():
            self.fields.setdefault(name, FieldRecord(record.is_optional)).merge(record)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "fields": {name: vars(record) for name, record in self.fields.items()},
            "regressions": list(map(asdict, self.regressions)),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        record = cls(**stored)
        record.coverage = Coverage(record.coverage)
        record.failure_counts = Counter(record.failure_counts)
        record.fields = {k: FieldRecord(**v) for k, v in stored["fields"].items()}
        for field_record in record.fields.values():
            samples = field_record.least_confident
            field_record.least_confident = list(map(ValueSample._make, samples))
        record.regressions = [
            Regression(**regression | {"metric": Metric(regression["metric"])})
            for regression in stored["regressions"]
        ]
        return record


type CrawlRecords = dict[HistoryKey, CrawlRecord]
