"""The expected values of a page, and how well a value matches them."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from scrapy_structor.dom.candidates import Value, list_candidates
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import Span
from scrapy_structor.labels.shingles import MIN_LONG_TEXT_F1, compare_shingles
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values import ParseContext
from scrapy_structor.values.text import normalize_key, parse_text


@dataclass
class Label:
    """One field on one page. An empty label means that the page has no value."""

    shown: list[str]  # a list field's entries, or another field's alternatives
    hidden: list[str] = field(default_factory=list)  # only in structured data
    typed: list[Any] = field(default_factory=list)  # `shown`, parsed

    @property
    def is_none(self) -> bool:
        return not (self.shown or self.hidden or self.typed)

    def is_typed(self, spec: FieldSpec) -> bool:
        """Whether values are compared with `typed` rather than as text."""
        is_text = spec.is_long_text or spec.kind.parse is parse_text
        return bool(self.typed) and not is_text

    def compute_precision_recall(
        self, value: Value, spec: FieldSpec
    ) -> tuple[float, float]:
        """Each is 0 or 1, except for lists and long text, which get partial credit."""
        if spec.is_long_text:
            text = "\n".join(value.texts)
            scores = (compare_shingles(text, t) for t in self.shown + self.hidden)
            return max(scores, key=sum, default=(0, 0))
        if self.is_typed(spec):
            actual, expected = set(value.typed), set(self.typed)
            hit_count = sum(
                any(_is_equal(a, e, spec) for e in expected) for a in actual
            )
        else:
            actual, expected = set(map(normalize_key, value.texts)), self._keys
            if spec.is_list and self.shown:
                expected = set(map(normalize_key, self.shown))
            hit_count = len(actual & expected)
        if not (spec.is_list and hit_count):
            return float(bool(hit_count)), float(bool(hit_count))
        return hit_count / len(actual), hit_count / len(expected)

    def match(self, value: Value, spec: FieldSpec) -> float:
        """Return the F1 of `value`."""
        return compute_f1(*self.compute_precision_recall(value, spec))

    def accepts(self, value: Value | None, spec: FieldSpec) -> bool:
        """Whether `value`, or the lack of one, is correct."""
        if value is None:
            return not self.shown
        return self.match(value, spec) >= (MIN_LONG_TEXT_F1 if spec.is_long_text else 1)

    def may_be_in(self, key: str, spec: FieldSpec) -> bool:
        """A fast filter on `key`, the `normalize_key` of a text."""
        return self.is_typed(spec) or any(part in key for part in self._keys)

    def best_in(
        self, span: Span, key: str, spec: FieldSpec, context: ParseContext
    ) -> float:
        """Return the highest F1 of the candidates in `span`, whose key is `key`."""
        if not self.may_be_in(key, spec):
            return 0
        candidates = list_candidates(span, spec, context)
        return max((self.match(c.value, spec) for c in candidates), default=0)

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(normalize_key, self.shown + self.hidden)) - {""}


@dataclass(eq=False)
class LabelledPage:
    page: Page
    labels: dict[str, Label]  # by field name; a missing field is unlabelled
    is_detail: bool = True
    origin: str = ""  # for messages, such as "row 4"
    day_first: bool | None = None  # the site's date order, if a label shows it


@dataclass
class LabelledSite:
    name: str
    vertical: str
    pages: list[LabelledPage]
    fold: int | None = None  # None for a generated site, which is never scored

    @property
    def details(self) -> list[LabelledPage]:
        return [page for page in self.pages if page.is_detail]

    @property
    def others(self) -> list[LabelledPage]:
        return [page for page in self.pages if not page.is_detail]


def compute_f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision and recall else 0


def _is_equal(actual: Any, expected: Any, spec: FieldSpec) -> bool:
    if not isinstance(actual, str):
        return float(actual) == float(expected)
    if spec.kind.name == "timestamp" and "T" in actual:
        # A label may omit the time, its seconds or its offset.
        with suppress(ValueError):
            time, label_time = map(datetime.fromisoformat, (actual, expected))
            if "T" not in expected:
                return time.date() == label_time.date()
            return label_time in (time, time.replace(tzinfo=None))
    return bool(actual == expected)
