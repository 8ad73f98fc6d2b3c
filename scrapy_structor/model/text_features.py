"""The inputs of the long-text head: one row for each line that a field may include."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrapy_structor.model.arrays import (
    Flags,
    Floats,
    Integers,
    number_values,
    to_flags,
    to_integers,
)
from scrapy_structor.model.features import (
    Columns,
    FeatureTable,
    scale_count,
    select_rows,
    stack_columns,
)
from scrapy_structor.model.lines import MIN_PROSE_LENGTH
from scrapy_structor.model.page_features import PageFeatures
from scrapy_structor.values.text import normalize_key

CONTAINER_LEVELS = 3
_CHUNK_LENGTH = 20
_MAX_CHUNKS = 12


@dataclass(slots=True)
class TextInputs:
    """Of one long-text field on one page. Its rows are in document order."""

    column: int  # the field's index
    features: FeatureTable
    groups: Integers  # [rows, groups]: containers, named ancestor, path, section
    lengths: Floats  # characters


def build_text_inputs(
    page: PageFeatures,
    column: int,
    span_indices: Integers,
    is_stated: Sequence[bool],
    named_steps: Flags,
) -> TextInputs:
    """Structured data gives the spans that `is_stated` marks as the field.

    `named_steps` marks the XPath steps whose class or id names the field.
    """
    spans = [page.spans[index] for index in span_indices.tolist()]
    tokens = page.inputs.span_neighbours[span_indices]
    starts, ends = (
        to_integers(s.start for s in spans),
        to_integers(s.end for s in spans),
    )
    is_visible = ends > starts
    lengths = np.array([len(span.text) for span in spans], np.float32)
    columns = page.lines.describe_ranges(starts, ends)
    columns["length"] = scale_count(lengths, 4) - 1
    groups = []
    for level, (numbers, first, last) in enumerate(
        page.xpaths.find_containers(tokens[:, 0], ends - starts, CONTAINER_LEVELS)
    ):
        described = page.lines.describe_ranges(first, last)
        described |= {"is_first": first == starts, "is_last": last == ends}
        columns |= select_rows(described, slice(None), f"container{level}_")
        groups.append(number_values((numbers * is_visible).tolist()))
    numbers, first, last = page.xpaths.find_ancestors(tokens[:, 0], named_steps)
    groups.append(number_values((numbers * is_visible).tolist()))
    is_named = (numbers > 0) & is_visible
    is_long = np.bincount(groups[-1], lengths * is_named) >= MIN_PROSE_LENGTH
    columns |= select_rows(
        page.lines.describe_ranges(first, last), slice(None), "named_"
    )
    columns["is_named"], columns["named_count"] = (
        is_named,
        scale_count(is_long.sum(), 1),
    )
    groups.append(number_values(span.element.path for span in spans))
    groups.append(number_values((tokens[:, -1] * is_visible).tolist()))
    prose = lengths * (columns["prose_density"] > 0)
    for index, numbers in enumerate(groups):
        totals = np.bincount(numbers, prose)
        columns[f"group{index}_prose"] = totals[numbers] / max(totals.max(), 1)
    columns |= _compare_copies([span.text for span in spans], is_visible, is_stated)
    table = stack_columns(columns, len(spans))
    return TextInputs(column, table, np.stack(groups, 1).astype(np.int16), lengths)


def measure_containment(key: str, other_key: str) -> float:
    """The share of `key`'s evenly spaced chunks that `other_key` contains."""
    step = max(_CHUNK_LENGTH, len(key) // _MAX_CHUNKS)
    starts = range(0, max(len(key) - _CHUNK_LENGTH // 2, 1), step)
    return sum(key[i : i + _CHUNK_LENGTH] in other_key for i in starts) / len(starts)


def _compare_copies(
    texts: list[str], is_visible: Flags, is_stated: Sequence[bool]
) -> Columns:
    """Compare the visible lines with the structured data's text, and the reverse."""
    keys = list(map(normalize_key, texts))
    stated = [key for key, flag in zip(keys, is_stated, strict=True) if flag]
    stated_key = " ".join(stated)
    visible_key = "".join(k for k, flag in zip(keys, is_visible, strict=True) if flag)
    openings = [key[: 2 * _CHUNK_LENGTH] for key in stated[:4] if key]
    numbers = number_values(keys)
    return {
        "stated_length": scale_count(max(map(len, stated), default=0), 5),
        "containment": [
            measure_containment(key, stated_key if flag else visible_key)
            for key, flag in zip(keys, is_visible, strict=True)
        ],
        "has_stated_opening": to_flags(
            any(map(k.__contains__, openings)) for k in keys
        ),
        "copy_count": scale_count(np.bincount(numbers)[numbers] - 1, 1),
        "is_repeat": np.diff(np.maximum.accumulate(numbers), prepend=-1) == 0,
    }
