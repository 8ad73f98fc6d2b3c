"""Converting a row's texts to labels, and checking that its page has each value."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from scrapy_structor.dom.page import Page
from scrapy_structor.labels.label import Label, LabelledPage
from scrapy_structor.labels.parsing import check_spreadsheet_damage, parse_label
from scrapy_structor.labels.reader import LabelRow, is_non_detail
from scrapy_structor.labels.search import LabelFinder, get_label_finder
from scrapy_structor.schema.annotations import FieldType
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.values import VALUE_TYPES
from scrapy_structor.values.date import infer_day_first
from scrapy_structor.values.text import parse_text

_MAX_QUOTED_LENGTH = 80
_KIND_DESCRIPTIONS = {
    "isbn": "an ISBN with a valid check digit",
    "gtin": "a GTIN with a valid check digit",
    "availability": "InStock, OutOfStock or PreOrder",
    "integer": "a whole number",
    "image": "an image URL",
    "timestamp": "a date",
}


class LabelNotFoundError(ValueError):
    def __init__(self, message: str, label: Label) -> None:
        super().__init__(message)
        self.label = label


def validate_rows(
    pages: dict[LabelRow, Page],
    schema: ItemSchema,
    problems: list[str],
    not_found: list[str],
    extracted_values: Mapping[Page, ExtractedValues] | None = None,
) -> Iterator[LabelledPage]:
    """Invalid labels are added to `problems`, and those not on the page `not_found`."""
    date_orders = {
        spec: infer_day_first(t for row in pages for t in row.texts.get(spec.name, ()))
        for spec in schema.fields
        if spec.kind.find
    }
    for row, page in tqdm(pages.items(), "Finding the labels", delay=2):
        resolver, labels = LabelResolver(page, (extracted_values or {}).get(page)), {}
        for spec in schema.fields:
            try:
                if (texts := row.texts.get(spec.name)) is not None:
                    day_first = date_orders.get(spec)
                    labels[spec.name] = resolver.resolve(spec, texts, day_first)
            except LabelNotFoundError as error:
                not_found.append(f"{row.origin}, {spec.name}: {error}.")
                labels[spec.name] = error.label
            except ValueError as error:
                problems.append(f"{row.origin}, {spec.name}: {error}.")
        is_detail = not is_non_detail(row.texts, schema)
        yield LabelledPage(page, labels, is_detail, row.origin, resolver.day_first)


def quote_text(text: str) -> str:
    is_long = len(text) > _MAX_QUOTED_LENGTH
    return repr(f"{text[:_MAX_QUOTED_LENGTH]}…" if is_long else text)


class LabelResolver:
    """Chooses the interpretation of a label's texts that one page has."""

    def __init__(self, page: Page, extracted: ExtractedValues | None = None) -> None:
        """A label that equals one of the `extracted` values needs no search."""
        self._page, self._extracted = page, extracted or {}
        self.day_first: bool | None = None  # the page's date order, if a label shows it

    @property
    def finder(self) -> LabelFinder:
        return get_label_finder(self._page, self.day_first)

    def resolve(
        self, spec: FieldSpec, texts: list[str], day_first: bool | None = None
    ) -> Label:
        """Raise ValueError if `texts` are invalid, ambiguous or not on the page.

        `day_first` is the date order of `texts`, not of the page.
        """
        if not texts:
            return Label([])
        options = self._list_interpretations(spec, texts, day_first)
        known = self._extracted.get(spec.name)
        if known and len(options) == 1 and options[0].accepts(known.value, spec):
            return self._split_entries(spec, options[0])
        if not (labels := self._filter_found(spec, options)):
            for text in self.finder.find_missing_entries(spec, options[0]):
                check_spreadsheet_damage(text)
            labels = self._respell(spec, texts)
        if not labels:
            raise LabelNotFoundError(
                self._explain_missing(spec, options[0]), options[0]
            )
        if len(labels) > 1 and spec.kind.name != "gtin":  # these differ in zeros only
            first, second = ((label.typed or label.shown)[0] for label in labels[:2])
            raise ValueError(
                f"{texts[0]!r} may be {first} or {second}, and the page has both. "
                "Write the one that you mean in that form"
            )
        return self._split_entries(spec, labels[0])

    def _list_interpretations(
        self, spec: FieldSpec, texts: list[str], day_first: bool | None
    ) -> list[Label]:
        if spec.kind.parse is parse_text or spec.is_long_text:
            return [Label(texts)]
        entry_values = []
        for text in texts:
            check_spreadsheet_damage(text)
            if not (
                values := parse_label(text, spec, self._page.create_context(day_first))
            ):
                raise ValueError(_explain_invalid(spec, text))
            if len(texts) == 1:
                return [Label(texts, typed=[value]) for value in values]
            found = (value for value in values if self._find_value(spec, text, value))
            entry_values.append(next(found, values[-1]))
        return [Label(texts, typed=entry_values)]

    def _find_value(self, spec: FieldSpec, text: str, value: Any) -> list[str]:
        """Return the page's spelling of `value`, preferably a visible one."""
        candidates = self.finder.find(spec, Label([text], typed=[value]))
        best = max(candidates, key=lambda c: c.span.is_visible, default=None)
        return list(best.value.texts) if best else []

    def _filter_found(self, spec: FieldSpec, labels: Sequence[Label]) -> list[Label]:
        """2024-02-01 as the label of 01/02/2024 also sets the page's date order."""
        other_orders = (True, False) if spec.kind.name in ("date", "timestamp") else ()
        for day_first in dict.fromkeys([self.day_first, *other_orders]):
            finder = get_label_finder(self._page, day_first)
            if found := [x for x in labels if not finder.find_missing_entries(spec, x)]:
                self.day_first = day_first
                return found
        return []

    def _respell(self, spec: FieldSpec, texts: list[str]) -> list[Label]:
        """Return a text field's website, date, ISBN or price as the page spells it."""
        if len(texts) > 1:
            return []
        if spec.kind.name == "website":
            label = Label([re.sub(r"^https?://|/$", "", texts[0])])
            return self._filter_found(spec, [label])
        if spec.kind.parse is not parse_text or spec.is_long_text:
            return []
        for kind in (VALUE_TYPES[name] for name in ("date", "isbn", "price")):
            if kind.find and kind.find(texts[0]) == texts:
                typed_spec = replace(spec, field_type=FieldType(kind))
                values = parse_label(texts[0], typed_spec, self._page.create_context())
                spellings = (self._find_value(typed_spec, texts[0], v) for v in values)
                if labels := [Label(spelling) for spelling in spellings if spelling]:
                    return labels
        return []

    def _split_entries(self, spec: FieldSpec, label: Label) -> Label:
        """Split "Ann Roe, Bo Li" if the page has an element for each name."""
        if spec.is_list and len(label.shown) == 1 and not label.typed:
            split = Label(re.split(r" ?[,;] ?", label.shown[0]))
            if len(split.shown) > 1 and any(
                len(candidate.span.texts) > 1 and split.accepts(candidate.value, spec)
                for candidate in self.finder.find(spec, split)
            ):
                return split
        return label

    def _explain_missing(self, spec: FieldSpec, label: Label) -> str:
        document, messages = self.finder.document, []
        scripts = [e.source.text for e in document.tree.elements if e.tag == "script"]
        for text in self.finder.find_missing_entries(spec, label):
            hint = "no text is similar"
            if nearest_text := self.finder.find_nearest_text(spec, text):
                hint = f"the nearest text is {quote_text(nearest_text)}"
            if not document.spans:
                hint = "it has no text, and may be rendered by JavaScript"
            elif any(f'"{text}"' in script for script in filter(None, scripts)):
                hint += ". A script contains it, but not as data of the page's item"
            if spec.is_list and re.search("[,;]", text):
                hint += ", and ' | ' separates a list's entries"
            messages.append(f"{quote_text(text)} is not on the page; {hint}")
        return ". ".join(messages)


def _explain_invalid(spec: FieldSpec, text: str) -> str:
    expected = _KIND_DESCRIPTIONS.get(spec.kind.name, f"a {spec.kind.name}")
    if spec.kind.name == "text":
        expected = f"one of {', '.join(spec.field_type.choices)}"
    elif expected == "a date" and re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        expected += ". If it is a spreadsheet's day number, format the column as dates"
    return f"{quote_text(text)} is not {expected}"
