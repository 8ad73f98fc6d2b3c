"""The network's inputs for one vertical: a row for each span that a field may be in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

import numpy as np

from scrapy_structor.dom.spans import MAX_SPAN_LENGTH, Span
from scrapy_structor.dom.words import split_words
from scrapy_structor.model.arrays import (
    Floats,
    Integers,
    number_values,
    to_flags,
    to_integers,
)
from scrapy_structor.model.features import (
    FEATURE_UNIT,
    Columns,
    FeatureTable,
    measure_nesting,
    quantize,
    scale_count,
    select_rows,
    stack_columns,
)
from scrapy_structor.model.page_features import NEIGHBOURS, PageFeatures, PageInputs
from scrapy_structor.model.price_features import scale_ratio
from scrapy_structor.model.row_set import RowSet
from scrapy_structor.model.schema_encoding import encode_schema
from scrapy_structor.model.text_features import TextInputs, build_text_inputs
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema

_MAX_CLAIMS = 4
_MAX_MATCHED_ENTRIES = 8
_MIN_OWNER_SIMILARITY = 0.3
_SHARED_MATCHES = (
    "label_caption_share",
    "own_names_caption_share",
    "label_unlike_share",
)
_MIN_NAME_SIMILARITY = 0.7
_NAME_LEVELS = {"own": slice(1), "near": slice(1, 3), "far": slice(3, 7)}


@dataclass(slots=True)
class ModelInputs:
    page: PageInputs
    page_features: FeatureTable  # [1, features]
    field_features: FeatureTable
    field_vectors: Floats
    subject: int  # the field that names the page's entity
    row_counts: Integers  # [fields]; the rows are sorted by field
    row_spans: Integers
    row_features: FeatureTable
    row_keys: Integers  # equal for equal values
    row_amounts: Floats  # NaN for a value that is no number
    row_pattern_hits: Floats
    texts: list[TextInputs]


class FieldFeatures:
    def __init__(self, page: PageFeatures, vertical: ItemSchema) -> None:
        self.page, self.vertical = page, vertical
        self.schema = encode_schema(vertical, page.vectors)
        self._matches = self._match_spans()
        self._row_sets = [_get_row_set(page, field) for field in vertical.fields]
        # By field: what the page's structured data gives for it, the best first.
        self._claims: list[list[str]] = []
        self._claim_words: list[set[str]] = []
        self._claimed_price = 0.0
        self._texts: list[TextInputs] = []
        tables, hits = zip(
            *map(self._describe_rows, range(len(vertical.fields))), strict=True
        )
        row_counts = to_integers(map(len, tables))
        self.row_columns = np.repeat(np.arange(len(tables)), row_counts)  # their fields
        keys = (key for rows in self._row_sets for key in rows.keys)
        self.inputs = ModelInputs(
            page.inputs,
            stack_columns(self._describe_page(), 1),
            self.schema.field_features,
            self.schema.field_vectors,
            vertical.subject,
            row_counts,
            np.concatenate([rows.indices for rows in self._row_sets], dtype=np.int16),
            np.concatenate(tables),
            number_values(keys).astype(np.int16),
            np.concatenate([rows.amounts for rows in self._row_sets]),
            np.concatenate(hits),
            self._texts,
        )

    def get_span(self, row: int) -> Span:
        span: Span = self.page.spans[self.inputs.row_spans[row]]
        return span

    def get_rows(self, column: int) -> range:
        """Return the rows of the field with index `column`."""
        start = int(self.inputs.row_counts[:column].sum())
        return range(start, start + self.inputs.row_counts[column])

    def compare_claims(
        self, column: int, texts: Sequence[str], keys: Sequence[str]
    ) -> Columns:
        """With the values that structured data gives for the field."""
        claims, words = self._claims[column], self._claim_words[column]
        inside, around = measure_nesting(keys, claims[0] if claims else "")
        shared, word_counts = np.zeros(len(keys)), np.ones(len(keys))
        for index, text in enumerate(texts if words else ()):
            if not words.isdisjoint(own := split_words(text[:MAX_SPAN_LENGTH])):
                shared[index] = len(words.intersection(own))
                word_counts[index] = len(set(own))
        return {
            "has_claim": bool(claims),
            "is_first_claim": inside == 1,
            "is_claim": to_flags(map(claims.__contains__, keys)),
            "in_claim": inside,
            "around_claim": around,
            "claim_precision": shared / word_counts,
            "claim_recall": shared / max(len(words), 1),
        }

    def _match_spans(self) -> FeatureTable:
        """[fields, spans, features]: the declarations against a span's context."""
        page, schema, inputs = self.page, self.schema, self.page.inputs
        texts = [text[:80] for text in page.texts]
        own = schema.match_words(texts, page.words) | schema.match_meanings(page.words)
        own["shape_like_example"] = schema.match_shapes(texts)
        own = {name: quantize(scores) for name, scores in own.items()}
        matches = select_rows(own, page.span_indices)
        neighbours = dict(zip(NEIGHBOURS, inputs.span_neighbours.T, strict=True))
        as_label = {k: v for k, v in own.items() if "example" not in k}
        brief = {
            k: own[k] for k in ("caption_share", "unlike_share", "text_like_caption")
        }
        matches |= select_rows(as_label, neighbours["label"], "label_")
        for name in ("first", "next", "section"):
            matches |= select_rows(brief, neighbours[name], f"{name}_")
        by_step = schema.match_words(page.xpaths.step_names, inputs.step_words)
        self._named_steps = (by_step["caption_share"] > 0) | (
            by_step["word_like_name"] >= _MIN_NAME_SIMILARITY
        )
        steps = page.xpaths.steps[neighbours["first"]].T
        for name, levels in _NAME_LEVELS.items():
            matches |= {
                f"{name}_names_{key}": quantize(scores)[steps[levels]].max(0)
                for key, scores in by_step.items()
            }
        self._match_names = list(matches)
        return np.stack([scores.T for scores in matches.values()], -1)

    def _describe_rows(self, column: int) -> tuple[FeatureTable, Floats]:
        """Return the features of a field's rows, and their pattern hits."""
        field, rows = self.vertical.fields[column], self._row_sets[column]
        markup = self._match_properties(field, rows.spans)
        self._collect_claims(field, rows, markup)
        if field.is_long_text and rows.spans:
            is_stated = (markup["property_rank"] > 0) & ~rows.is_visible
            self._texts.append(
                build_text_inputs(
                    self.page,
                    column,
                    rows.indices,
                    is_stated.tolist(),
                    self._named_steps[:, column],
                )
            )
        hits = measure_pattern_hits([span.texts for span in rows.spans], field)
        matches = self._matches[column, rows.indices]
        columns = rows.columns | markup | hits
        columns |= self.compare_claims(column, rows.texts, rows.keys)
        # What the other spans with the same value add.
        for name in _SHARED_MATCHES:
            best = np.zeros(len(matches), np.int8)
            np.maximum.at(best, rows.groups, matches[:, self._match_names.index(name)])
            columns[f"copy_{name}"] = best[rows.groups] * FEATURE_UNIT
        starts_with_caption, claim_ratios = np.zeros((2, len(matches)), np.float32)
        has_caption = matches[:, self._match_names.index("caption_share")]
        for row in np.flatnonzero(has_caption).tolist():
            caption = field.inline_caption_pattern.match(rows.texts[row])
            starts_with_caption[row] = caption is not None
        if field.kind.name == "price":
            claim_ratios += [
                scale_ratio(amount, self._claimed_price)
                for amount in rows.amounts.tolist()
            ]
        columns["starts_with_caption"] = starts_with_caption
        columns["ratio_to_claim"] = claim_ratios
        table = np.hstack([matches, stack_columns(columns, len(matches))])
        return table, hits["pattern_share"]

    def _match_properties(self, field: FieldSpec, spans: list[Span]) -> Columns:
        table = np.zeros((len(spans), 4), np.float32)
        for index, span in enumerate(spans):
            if span.property_path:
                table[index] = _match_property(span.property_path, field, self.vertical)
        names = "property_rank", "property_suffix", "property_prefix", "entity_type"
        return dict(zip(names, table.T, strict=True))

    def _collect_claims(self, field: FieldSpec, rows: RowSet, markup: Columns) -> None:
        spans, keys = rows.spans, rows.keys
        ranks, entities = markup["property_rank"], markup["entity_type"]
        claiming = [
            index
            for index in np.argsort(-ranks - entities, stable=True)[
                : 8 * _MAX_CLAIMS
            ].tolist()
            if ranks[index]
            and self.page.measure_owner_similarity(spans[index])
            >= _MIN_OWNER_SIMILARITY
        ]
        if claiming and field.kind.name == "price" and not self._claimed_price:
            self._claimed_price = float(rows.amounts[claiming[0]])
        self._claims.append([*dict.fromkeys(keys[i] for i in claiming)][:_MAX_CLAIMS])
        self._claim_words.append(
            {
                word
                for index in claiming
                if spans[index].property_path == spans[claiming[0]].property_path
                for word in split_words(spans[index].text[:MAX_SPAN_LENGTH])
            }
        )

    def _describe_page(self) -> Columns:
        page, vertical = self.page, self.vertical
        texts = dict.fromkeys(text[:80] for text in page.texts[: len(page.tokens)])
        cues = self.schema.match_cues(list(texts))
        owners = {
            (token.owner, page.measure_owner_similarity(token))
            for token in page.tokens
            if token.property_path and token.entity in vertical.schema_types
        }
        columns, url = page.token_columns, urlsplit(page.document.page.url)
        has_price = (columns["currency_count"] > 0) & (columns["digit_count"] > 0)
        return {
            "has_cues": bool(vertical.cues),
            "cue_count": scale_count((cues > 0.7).sum(), 2),
            "partial_cue_count": scale_count((cues > 0.2).sum(), 3),
            "entity_count": scale_count(len(owners), 1),
            "entity_similarity": max((score for _, score in owners), default=0),
            "has_own_type": any(
                t.entity == vertical.name for t in page.tokens if t.property_path
            ),
            "field_count": scale_count(len(vertical.fields), 2),
            "price_count": scale_count(has_price.sum(), 3),
            "link_share": columns["in_link"].mean(),
            "h1_count": scale_count(columns["in_h1"].sum(), 2),
            "heading_in_title": (columns["in_title"] * columns["is_heading"]).max(),
            "heading_in_url": (columns["in_url"] * columns["is_heading"]).max(),
            "prose_length": scale_count(page.lines.prose_length / 100, 3),
            "has_own_og_type": vertical.name in page.stated_keys.get("og:type", ""),
            "longest_link_run": scale_count(
                (
                    columns["same_path_count"]
                    * columns["in_link"]
                    * ~columns["in_chrome"]
                ).max(),
                1,
            ),
            "is_home_url": url.path in ("", "/") and not url.query,
        }


def measure_pattern_hits(values: Sequence[Sequence[str]], field: FieldSpec) -> Columns:
    """Equation 10: the share of the field's patterns that each value matches."""
    sizes = np.minimum(to_integers(map(len, values)), _MAX_MATCHED_ENTRIES)
    texts = [
        text[:120] for entries in values for text in entries[:_MAX_MATCHED_ENTRIES]
    ]
    owners = np.repeat(np.arange(len(values)), sizes)
    shares = np.zeros((max(len(field.patterns), 1), len(values)), np.float32)
    for index, pattern in enumerate(field.patterns):
        shares[index] = (
            np.bincount(owners, to_flags(map(pattern.search, texts)), len(values))
            / sizes
        )
    share = shares.mean(0)
    return {
        "first_pattern": shares[0],
        "pattern_share": share,
        # A pattern that little of the page matches says more.
        "pattern_rarity": share * (1 - share.sum() / max(len(values), 1)),
    }


def _get_row_set(page: PageFeatures, field: FieldSpec) -> RowSet:
    key = field.kind, field.is_list
    if key not in page.row_sets:
        page.row_sets[key] = RowSet(page, field)
    rows: RowSet = page.row_sets[key]
    return rows


@lru_cache(maxsize=8192)
def _match_property(
    path: str, field: FieldSpec, vertical: ItemSchema
) -> tuple[float, ...]:
    entity, _, name = path.lower().partition(".")
    names = name, name.removesuffix(".name")
    declared = [entry.lower() for entry in field.markup]
    ranks = (1 / rank for rank, entry in enumerate(declared, 1) if entry in names)
    return (
        max(ranks, default=0) ** 0.5,
        any(own.endswith(f".{entry}") for own in names for entry in declared),
        any(name.startswith(f"{entry}.") for entry in declared),
        1 if entity in vertical.schema_types else -1 if entity else 0,
    )
