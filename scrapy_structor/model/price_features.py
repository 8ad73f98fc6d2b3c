"""Each amount of money against the different ones nearest to it on the page.

A sale price is the lower of two, a percentage or a saving beside them often confirms
the pair, and an instalment divides the price evenly.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from scrapy_structor.dom.tree import Tree
from scrapy_structor.model.features import Columns

_MAX_DISTANCE = 10  # text nodes
_MAX_SKIPPED = 4  # copies of the same amount
_PERCENTAGE = re.compile(r"(?<![\d.,])(\d\d?)(?:[.,]\d+)? ?%|% ?(\d\d?)\b")
_SMALL_INTEGER = re.compile(r"(?<![\d.,])\d\d?(?![.,]?\d)")
_PAIR_FEATURES = (
    "ratio",
    "proximity",
    "is_struck",
    "is_on_same_line",
    "matches_percentage",
    "matches_saving",
    "matches_count",
    "may_be_tax",
)
_NAMES = [
    *(f"{side}_{name}" for side in ("previous", "next") for name in _PAIR_FEATURES),
    "is_fragment",
    "is_saving",
]


class Amount(NamedTuple):
    start: int  # text nodes
    end: int
    value: float
    row: int
    is_whole_price: bool  # shown, with a currency sign, and alone in its span
    is_struck: bool


def compare_amounts(amounts: Sequence[Amount], tree: Tree, row_count: int) -> Columns:
    table = np.zeros((row_count, len(_NAMES)), np.float32)
    prices = _remove_nested(amount for amount in amounts if amount.is_whole_price)
    starts, ends = [price.start for price in prices], [price.end for price in prices]
    for amount in amounts:
        first, last = bisect_right(ends, amount.start), bisect_left(starts, amount.end)
        sides = [
            [
                price
                for price in side
                if price.value != amount.value
                and _measure_gap(amount, price) <= _MAX_DISTANCE
            ]
            for side in (
                prices[max(first - _MAX_SKIPPED, 0) : first][::-1],
                prices[last : last + _MAX_SKIPPED],
            )
        ]
        values = {price.value for side in sides for price in side}
        table[amount.row] = [
            *_describe_pair(amount, sides[0], values, tree),
            *_describe_pair(amount, sides[1], values, tree),
            any(price.value != amount.value for price in prices[first:last]),
            any(_contains(values, value + amount.value) for value in values),
        ]
    return dict(zip(_NAMES, table.T, strict=True))


def scale_ratio(value: float, other_value: float) -> float:
    """A signed logarithm with a step at 1, so that a small difference shows."""
    if value == other_value or not (value > 0 and other_value > 0):
        return 0
    logarithm = math.log(value / other_value)
    return math.copysign(0.5 + abs(logarithm) / 2, logarithm)


def _remove_nested(amounts: Iterable[Amount]) -> list[Amount]:
    outermost: list[Amount] = []
    for amount in sorted(amounts, key=lambda amount: (amount.start, -amount.end)):
        if not outermost or amount.start >= outermost[-1].end:
            outermost.append(amount)
    return outermost


def _measure_gap(first: Amount, second: Amount) -> int:
    return max(first.start - second.end, second.start - first.end)


def _contains(values: Iterable[float], expected: float) -> bool:
    return any(math.isclose(value, expected, rel_tol=0.002) for value in values)


def _describe_pair(
    amount: Amount, others: list[Amount], values: set[float], tree: Tree
) -> list[float]:
    """The `_PAIR_FEATURES` of the nearest of `others`. `values` are all near ones."""
    if not others:
        return [0] * len(_PAIR_FEATURES)
    other, nodes = others[0], tree.nodes
    lower, higher = sorted((amount.value, other.value))
    start, end = min(amount.start, other.start), max(amount.end, other.end)
    text = " ".join(node.text[:80] for node in nodes[max(start - 4, 0) : end + 5])
    percentages = (int(first or second) for first, second in _PERCENTAGE.findall(text))
    counts = (count for count in map(int, _SMALL_INTEGER.findall(text)) if count > 1)
    return [
        scale_ratio(amount.value, other.value),
        1 / (1 + _measure_gap(amount, other) / 2),
        other.is_struck,
        nodes[amount.start].line == nodes[other.start].line,
        any(abs(100 * (1 - lower / higher) - shown) < 1 for shown in percentages),
        _contains(values, higher - lower),
        _contains((count * lower for count in counts), higher),
        any(abs(higher / lower - 1 - rate / 100) < 0.001 for rate in range(19, 26)),
    ]
