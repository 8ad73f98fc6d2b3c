"""Precision, recall and F1 of an extractor on labelled pages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean

from tqdm import tqdm

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.labels.label import Label, LabelledPage, compute_f1
from scrapy_structor.labels.validation import quote_text
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.selectors.extracted_value import ExtractedValues


@dataclass
class FieldScore:
    page_count: int = 0
    emitted_count: int = 0
    expected_count: int = 0
    precision_sum: float = 0
    recall_sum: float = 0

    @property
    def metrics(self) -> tuple[float, float, float]:
        """Precision, recall and F1, from 0 to 100."""
        precision = 100 * self.precision_sum / (self.emitted_count or 1)
        recall = 100 * self.recall_sum / (self.expected_count or 1)
        return precision, recall, compute_f1(precision, recall)

    @property
    def is_scored(self) -> bool:
        return bool(self.emitted_count or self.expected_count)

    def add(self, spec: FieldSpec, label: Label, value: Value | None) -> None:
        precision, recall = (
            label.compute_precision_recall(value, spec) if value else (0, 0)
        )
        self.page_count += 1
        self.emitted_count += value is not None
        self.expected_count += bool(label.shown or recall)
        self.precision_sum += precision
        self.recall_sum += recall


class Scores:
    def __init__(self, fields: Sequence[FieldSpec]) -> None:
        self._fields = fields
        self.by_field = {spec.name: FieldScore() for spec in fields}
        self.misses: list[str] = []

    @property
    def means(self) -> list[float]:
        """The mean metrics of the fields with an expected or emitted value."""
        rows = [score.metrics for score in self.by_field.values() if score.is_scored]
        return [mean(column) for column in zip(*rows, strict=True)]

    def add(self, page: LabelledPage, values: ExtractedValues | None) -> None:
        """`values` is None if the page gave no item."""
        for spec in self._fields:
            if (label := page.labels.get(spec.name)) is None:
                continue
            value = get_item_value(values or {}, spec)
            self.by_field[spec.name].add(spec, label, value)
            if label.accepts(value, spec):
                continue
            actual = "no item" if values is None else "nothing"
            if value:
                actual = quote_text(" | ".join(map(str, value.typed)))
                if spec.is_long_text:  # the difference may be past the quoted part
                    actual += f" (F1 {100 * label.match(value, spec):.0f})"
            expected = quote_text(" | ".join(label.shown)) if label.shown else "(none)"
            self.misses.append(
                f"{page.origin}, {spec.name}: {actual}, not {expected}  {page.page.url}"
            )

    def format_report(self, max_misses: int | None = None) -> str:
        width = max(map(len, [*self.by_field, "field"]))

        def format_row(name: str, page_count: object, cells: Iterable[str]) -> str:
            return f"{name:{width}} {page_count:>6}" + "".join(
                f"{c:>11}" for c in cells
            )

        lines = [format_row("field", "pages", ("precision", "recall", "F1"))]
        for name, score in self.by_field.items():
            cells = (f"{x:.1f}" if score.is_scored else "-" for x in score.metrics)
            lines.append(format_row(name, score.page_count, cells))
        lines.append(format_row("mean", "", (f"{x:.1f}" for x in self.means)))
        if misses := self.misses[:max_misses]:
            lines += ["\nMisses:", *misses]
        if omitted_count := len(self.misses) - len(misses):
            lines.append(f"and {omitted_count} more")
        return "\n".join(lines)


def get_item_value(values: ExtractedValues, spec: FieldSpec) -> Value | None:
    """Return None also if the field's type cannot hold the value."""
    value = values[spec.name].value if spec.name in values else None
    is_valid = value and spec.field_type.to_item_value(value.typed) is not None
    return value if is_valid else None


def get_extracted_values(
    extractor: Extractor, pages: Sequence[LabelledPage]
) -> dict[Page, ExtractedValues]:
    """Pages that give no item are omitted."""
    progress = tqdm([page.page for page in pages], "Scoring", delay=2)
    jobs = (job for job, _ in extractor.process_pages(progress))
    return {job.origin: job.extracted_values for job in jobs}


def score_pages(extractor: Extractor, pages: Sequence[LabelledPage]) -> Scores:
    """Pages without labels serve as peers."""
    values = get_extracted_values(extractor, pages)
    return score_values(extractor.vertical.fields, pages, values)


def score_values(
    fields: Sequence[FieldSpec],
    pages: Sequence[LabelledPage],
    values: dict[Page, ExtractedValues],
) -> Scores:
    scores = Scores(fields)
    for page in pages:
        scores.add(page, values.get(page.page))
    return scores
