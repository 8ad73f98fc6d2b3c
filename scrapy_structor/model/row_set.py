"""The spans that may hold a value of one type. Fields of that type share them."""

import re
from functools import cached_property

import numpy as np

from scrapy_structor.dom.candidates import can_hold_field, make_value_key
from scrapy_structor.model.arrays import Integers, number_values, to_flags
from scrapy_structor.model.features import Columns, scale_count
from scrapy_structor.model.page_features import PageFeatures
from scrapy_structor.model.price_features import Amount, compare_amounts
from scrapy_structor.schema.field_spec import FieldSpec

_CURRENCY_SIGN = re.compile(r"[^\d\s.,'’-]")
_DAY_KEY_LENGTH = len("20000131")  # copies of a date may differ in their time
_MIN_PROXIMITY = 0.5  # at most two nodes apart
_MAX_AMOUNT = 1e30  # within float32


class RowSet:
    def __init__(self, page: PageFeatures, field: FieldSpec) -> None:
        self._type = field.kind
        self.indices: Integers = (  # into `page.spans`
            page.text_spans
            if field.is_long_text
            else np.flatnonzero(
                to_flags(can_hold_field(span, field) for span in page.value_spans)
            )
        )
        self.spans = [page.spans[index] for index in self.indices.tolist()]
        entries = page.span_indices[self.indices].tolist()
        self.texts = [page.texts[entry] for entry in entries]
        # A typed value's key replaces its text's.
        self.keys = [page.keys[entry] for entry in entries]
        self.amounts = np.full(len(entries), np.nan, np.float32)
        self.is_visible = to_flags(span.is_visible for span in self.spans)
        self.columns = self._parse_values(page)
        self.columns |= self._describe_amounts() | self._describe_copies()

    @cached_property
    def groups(self) -> Integers:
        """Equal for rows of equal value."""
        return number_values(self.keys)

    def _parse_values(self, page: PageFeatures) -> Columns:
        row_count = len(self.spans)
        counts, coverage, states, precisions = np.zeros((4, row_count), np.float32)
        prices = []
        tokens = page.inputs.span_neighbours[self.indices, 0]
        is_hidden = page.token_columns["is_hidden"][tokens]
        is_struck = page.token_columns["is_struck"][tokens]
        for row, span in enumerate(self.spans if self._type.find else ()):
            found = self._type.find and self._type.find(text := span.texts[0])
            if not found or (value := self._type.parse(found[0], page.context)) is None:
                continue
            key = make_value_key(value)
            if self._type.name in ("date", "timestamp"):
                precisions[row], key = len(key) / 10, key[:_DAY_KEY_LENGTH]
            self.keys[row] = key
            counts[row], coverage[row] = len(found), len(found[0]) / len(text)
            states[row] = (key == "instock") - (key == "outofstock")
            if isinstance(value, str):
                continue
            self.amounts[row] = amount = min(float(value), _MAX_AMOUNT)
            if self._type.name == "price" and amount > 0 and span.is_visible:
                is_whole = len(found) == 1 and not is_hidden[row]
                is_whole &= _CURRENCY_SIGN.search(found[0]) is not None
                prices.append(
                    Amount(span.start, span.end, amount, row, is_whole, is_struck[row])
                )
        return compare_amounts(prices, page.document.tree, row_count) | {
            "value_count": scale_count(counts, 1),
            "value_coverage": coverage,
            "stock_state": states,
            "is_struck": is_struck,
            "date_precision": precisions,
        }

    def _describe_amounts(self) -> Columns:
        amounts = np.nan_to_num(self.amounts)
        return {
            "amount": np.log(np.abs(amounts) + 0.01) / 7 * ~np.isnan(self.amounts),
            "is_zero": self.amounts == 0,
            "is_fractional": amounts % 1 > 0,
            "row_count": scale_count(len(amounts)),
        }

    def _describe_copies(self) -> Columns:
        """Count the rows of equal value, so that markup knows how the page shows it."""
        columns, groups = self.columns, self.groups
        masks: Columns = {"visible": self.is_visible, "markup": ~self.is_visible}
        masks["struck"] = columns["is_struck"]
        for name, sign in ("above_neighbour", 1), ("below_neighbour", -1):
            masks[name] = sum(
                (sign * columns[f"{side}_ratio"] > 0)
                & (columns[f"{side}_proximity"] >= _MIN_PROXIMITY)
                for side in ("previous", "next")
            )
        return {
            f"{name}_value_copies": scale_count(np.bincount(groups, mask)[groups], 2)
            for name, mask in masks.items()
        }
