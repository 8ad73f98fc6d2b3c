"""The state of one page: its labels, merged with the model's prediction."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import contains
from typing import Any, Literal

from scrapy_structor.dom.page import Page
from scrapy_structor.labelling.prediction_job import Prediction
from scrapy_structor.labelling.samples import Sample
from scrapy_structor.labels.csv_cells import LIST_SEPARATOR
from scrapy_structor.labels.parsing import parse_label
from scrapy_structor.labels.reader import LabelTexts, is_non_detail
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValue

# An overridden field needs no label, and its value may not be on the page.
type _Status = Literal["predicted", "overridden", "confirmed", "corrected"]


def join_values(values: Iterable[Any]) -> str:
    return LIST_SEPARATOR.join(map(str, values))


@dataclass(frozen=True)
class FieldState:
    texts: list[str]  # empty if the page has no value
    typed: list[Any]
    status: _Status
    predicted: ExtractedValue | None


@dataclass(eq=False)
class PageState:
    sample: Sample
    schema: ItemSchema
    labels: LabelTexts
    prediction: Prediction | None  # None until the model has run on the page

    @property
    def is_complete(self) -> bool:
        is_excluded = is_non_detail(self.labels, self.schema)
        return is_excluded or (
            bool(self.labels)
            and all(f.status != "predicted" for f in self.fields.values())
        )

    @property
    def is_predicted_detail(self) -> bool:
        return self.prediction is not None and self.prediction.voted is not None

    @property
    def is_detail(self) -> bool:
        if is_non_detail(self.labels, self.schema):
            return False
        return self.is_predicted_detail or any(self.labels.values())

    @property
    def is_corrected(self) -> bool:
        has_correction = any(f.status == "corrected" for f in self.fields.values())
        return has_correction or self.is_detail != self.is_predicted_detail

    @cached_property
    def fields(self) -> dict[str, FieldState]:
        values = self.prediction.voted if self.prediction else None
        if values is None:
            values = (
                self.prediction.standalone if self.prediction and self.is_detail else {}
            )
        return {s.name: self._merge(s, values.get(s.name)) for s in self.schema.fields}

    def _merge(self, spec: FieldSpec, predicted: ExtractedValue | None) -> FieldState:
        typed = list(predicted.value.typed) if predicted else []
        if (texts := self.labels.get(spec.name)) is None:
            texts = list(predicted.value.texts) if predicted else []
            names = self.prediction.overridden_names if self.prediction else ()
            status: _Status = "overridden" if spec.name in names else "predicted"
            return FieldState(texts, typed, status, predicted)
        options = [_list_typed_values(text, spec, self.sample.page) for text in texts]
        # Unlike in training, case, punctuation and the order of entries matter.
        if len(options) == len(typed) and all(
            map(contains, options, typed, strict=True)
        ):
            return FieldState(texts, typed, "confirmed", predicted)
        return FieldState(
            texts, [values[0] for values in options], "corrected", predicted
        )


@lru_cache(maxsize=8192)
def _list_typed_values(text: str, spec: FieldSpec, page: Page) -> list[Any]:
    """The value in the page's own format is first."""
    page_value = spec.kind.parse(text, page.create_context())
    values = parse_label(text, spec, page.create_context()) or [text]
    return sorted(values, key=lambda value: value != page_value)
