"""The network's inputs for the candidate values within one span's text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrapy_structor.dom.candidates import Candidate
from scrapy_structor.dom.transforms import SEPARATORS
from scrapy_structor.model.arrays import Integers, to_flags, to_integers
from scrapy_structor.model.bags import Bags
from scrapy_structor.model.features import (
    Columns,
    FeatureTable,
    scale_count,
    select_rows,
    stack_columns,
)
from scrapy_structor.model.field_features import FieldFeatures, measure_pattern_hits
from scrapy_structor.model.tokens import make_key
from scrapy_structor.values.availability import STOCK_STATES

_SIDE_LENGTH = 28
_SIDE_SHAPES = [
    "length",
    "digit_share",
    "upper_share",
    "currency_count",
    "colon_count",
    "opening_count",
    "closing_count",
    "comma_count",
    "space_count",
]
_OPERATIONS = [
    "after",
    "after_last",
    "before",
    "before_last",
    "before_caption",
    "find",
    "sum",
    "split",
    "means",
    "proper_name",
    "drop_first",
    "drop_last",
    "drop_ends",
]
_SEPARATOR_GROUPS = {
    "colon": ":：",
    "bar": ";|·•",
    "opening": "(（[",
    "closing": ")]）】",
    "dash": (" - ", " – ", " — "),
    "comma": ",",
    "slash": "/",
    "period": (". ",),
    "preposition": (" by ", " at ", " in "),
    "space": " ",
}
_GROUP_OF_SEPARATOR = {
    s: name for name, group in _SEPARATOR_GROUPS.items() for s in group
}


@dataclass(slots=True)
class CandidateInputs:
    rows: Integers  # [candidates], ascending
    features: FeatureTable
    words: Bags  # three a candidate: its own, and those cut off before and after it


def build_candidate_inputs(
    features: FieldFeatures, by_row: dict[int, list[Candidate]]
) -> CandidateInputs:
    """`by_row` is sorted, and has at least one candidate."""
    rows = to_integers(row for row, found in by_row.items() for _ in found)
    candidates = [candidate for found in by_row.values() for candidate in found]
    fields = features.row_columns[rows]
    page, schema = features.page, features.schema
    texts = [", ".join(candidate.value.texts) for candidate in candidates]
    keys = list(map(make_key, texts))
    befores, afters = zip(*map(_split_sides, candidates), strict=True)
    own = np.arange(len(rows)), fields
    columns = page.describe_texts(texts, keys) | _describe_transforms(candidates, rows)
    columns |= select_rows(schema.match_meanings(page.vectors.encode(texts)), own)
    columns["shape_like_example"] = schema.match_shapes(texts)[own]
    peers = {span: page.peers.list_texts(span) for span in {c.span for c in candidates}}
    nearest = {
        "value": [text[:80] for text in texts],
        "before": [side[-_SIDE_LENGTH:] for side in befores],
        "after": [side[:_SIDE_LENGTH] for side in afters],
    }
    for name, parts in nearest.items():
        matches = schema.match_words(parts, page.vectors.encode(parts))
        columns |= select_rows(matches, own, f"{name}_")
        columns[f"{name}_in_peers"] = [
            sum(part in peer for peer in peers[c.span]) / (len(peers[c.span]) or 1)
            if part
            else 0
            for part, c in zip(parts, candidates, strict=True)
        ]
    for name, sides in ("before", befores), ("after", afters):
        described = page.describe_texts(sides, list(map(make_key, sides)))
        kept = (
            *_SIDE_SHAPES,
            "around_host",
            "around_site_name",
            "visible_copies",
            "markup_copies",
            "in_heading",
        )
        has_text = to_flags(sides)
        columns |= {f"{name}_{key}": described[key] * has_text for key in kept}
    by_field = []
    for column in dict.fromkeys(fields.tolist()):
        indices = np.flatnonzero(fields == column).tolist()
        values = [candidates[index].value for index in indices]
        own_texts = [texts[index] for index in indices]
        value_keys = [value.key.replace("|", "") for value in values]
        declared = features.compare_claims(column, own_texts, value_keys)
        declared |= measure_pattern_hits(
            [v.texts for v in values], features.vertical.fields[column]
        )
        del declared["pattern_rarity"]  # it would depend on the other rows
        by_field.append(stack_columns(declared, len(indices)))
    table = np.hstack([stack_columns(columns, len(rows)), np.vstack(by_field)])
    triples = [part for parts in zip(*nearest.values(), strict=True) for part in parts]
    return CandidateInputs(rows.astype(np.int32), table, page.vectors.encode(triples))


def _split_sides(candidate: Candidate) -> tuple[str, str]:
    """What is cut off before the value, and after it."""
    whole, texts = candidate.span.text, candidate.value.texts
    if texts[0] not in whole:
        return "", ""
    return whole.partition(texts[0])[0], whole.rpartition(texts[-1])[2]


def _describe_transforms(candidates: Sequence[Candidate], rows: Integers) -> Columns:
    names = [*_OPERATIONS, "at_caption", "at_conjunction"]
    names += (
        f"{side}_{group}" for side in ("from", "to") for group in _SEPARATOR_GROUPS
    )
    columns = {name: np.zeros(len(candidates), bool) for name in names}
    for index, candidate in enumerate(candidates):
        for operation, argument in candidate.transforms[0]:
            side = "from" if operation.startswith("after") else "to"
            active = [operation, "at_conjunction" * (argument == "words")]
            if argument in SEPARATORS:
                active.append(f"{side}_{_GROUP_OF_SEPARATOR.get(argument)}")
            elif operation == "after":
                active.append("at_caption")
            for name in columns.keys() & active:
                columns[name][index] = True
    values = [candidate.value for candidate in candidates]
    amounts = np.array(
        [0 if isinstance(v.typed[0], str) else float(v.typed[0]) for v in values]
    )
    _, starts, groups = np.unique(rows, return_index=True, return_inverse=True)
    lowest, highest = (
        f.reduceat(amounts, starts)[groups] for f in (np.minimum, np.maximum)
    )
    return columns | {
        "is_uncut": to_flags(candidate.transforms[0] == () for candidate in candidates),
        "is_first": np.arange(len(rows)) == starts[groups],
        "entry_count": scale_count([len(value.texts) - 1 for value in values], 2),
        "coverage": [
            min(sum(map(len, c.value.texts)) / len(c.span.text), 1) for c in candidates
        ],
        "amount": scale_count(amounts, 7),
        "is_lowest": (amounts == lowest) & (lowest < highest),
        "is_highest": (amounts == highest) & (lowest < highest),
        **{
            f"is_{state}": to_flags(v.typed[0] == state for v in values)
            for state in STOCK_STATES
        },
    }
