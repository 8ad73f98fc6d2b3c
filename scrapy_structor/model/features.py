"""Named feature columns, and those that describe a text's shape."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scrapy_structor.model.arrays import Floats, to_integers

type Columns = dict[str, Any]  # by name: one number a row, or one for all rows
type FeatureTable = NDArray[np.int8]  # [rows, features], in units of FEATURE_UNIT

FEATURE_UNIT = 1 / 64
_MAX_SHAPE_LENGTH = 200
_MARKS = {
    "period": ".。",
    "comma": ",，、",
    "colon": ":：",
    "slash": "/",
    "dash": "-–—",
    "bar": "|·•»>;",
    "opening": "([（【",
    "closing": ")]）】",
    "percent": "%",
    "quote": "\"'“”‘’",
    "exclamation": "!?",
}
_CLASSES = ("other", "lower", "upper", "uncased", "digit", "space", "currency", *_MARKS)
_CATEGORIES = {"Ll": 1, "Lu": 2, "Lo": 3, "Nd": 4, "No": 4, "Zs": 5, "Sc": 6}
_SHARE_CLASSES = ("lower", "upper", "uncased", "digit")
_EDGE_CLASSES = ("lower", "upper", "digit", "currency", "period", "colon", "closing")


def stack_columns(columns: Mapping[str, Any], row_count: int) -> FeatureTable:
    """Features lie between -2 and 2. One byte each keeps a training set in memory."""
    table = np.empty((len(columns), row_count), np.float32)
    for index, column in enumerate(columns.values()):
        table[index] = column
    return quantize(table.T)


def quantize(values: Floats) -> FeatureTable:
    return np.rint(values / FEATURE_UNIT).clip(-127, 127).astype(np.int8, order="C")


def scale_count(counts: ArrayLike, unit: float = 4) -> Floats:
    """A signed logarithm."""
    values = np.asarray(counts, np.float32)
    return np.asarray(np.sign(values) * np.log1p(np.abs(values)) / unit, np.float32)


def select_rows(columns: Columns, rows: Any, prefix: str = "") -> Columns:
    return {prefix + name: column[rows] for name, column in columns.items()}


def describe_shapes(texts: Sequence[str]) -> Columns:
    """Lengths, and counts of character classes."""
    lengths = to_integers(map(len, texts))
    sizes = lengths.clip(1, _MAX_SHAPE_LENGTH)
    joined = "".join([text[:_MAX_SHAPE_LENGTH] or " " for text in texts])
    codes = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32)
    classes = _classify_characters()[np.minimum(codes, 0xFFFF)]
    cells = np.repeat(np.arange(len(texts)) * len(_CLASSES), sizes) + classes
    table = np.bincount(cells, minlength=len(texts) * len(_CLASSES))
    counts = dict(zip(_CLASSES, table.reshape(-1, len(_CLASSES)).T, strict=True))
    ends = sizes.cumsum()
    first, last = classes[ends - sizes], classes[ends - 1]
    return {
        "length": scale_count(lengths, 3) - 0.8,
        "is_one_character": lengths == 1,
        "capitals_per_word": counts["upper"] / (counts["space"] + 1) / 2,
        **{f"{name}_share": counts[name] / sizes for name in _SHARE_CLASSES},
        **{
            f"{name}_count": scale_count(counts[name], 1.5)
            for name in ("other", *_CLASSES[4:])
        },
        **{f"starts_{name}": first == _CLASSES.index(name) for name in _EDGE_CLASSES},
        **{f"ends_{name}": last == _CLASSES.index(name) for name in _EDGE_CLASSES},
    }


def measure_nesting(keys: Sequence[str], other: str) -> tuple[Floats, Floats]:
    """The share of `other` that a key inside it covers, and the reverse."""
    inside, around = np.zeros((2, len(keys)), np.float32)
    if other:
        lengths = to_integers(map(len, keys))
        inside += (
            np.fromiter(map(other.__contains__, keys), bool) * lengths / len(other)
        )
        around += np.array([other in key for key in keys], bool) * (
            len(other) / np.maximum(lengths, 1)
        )
    return np.sqrt(inside), np.sqrt(around)


@cache
def _classify_characters() -> NDArray[np.intp]:
    categories = map(unicodedata.category, map(chr, range(0x10000)))
    classes = to_integers([_CATEGORIES.get(category, 0) for category in categories])
    for name, marks in _MARKS.items():
        classes[list(map(ord, marks))] = _CLASSES.index(name)
    return classes
