"""Several pages' inputs as one set of arrays. Tokens, spans and rows are not padded."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scrapy_structor.model.arrays import Floats, Integers, to_integers
from scrapy_structor.model.backend import Array, Backend, SparseMatrix
from scrapy_structor.model.bags import Bags
from scrapy_structor.model.candidate_features import CandidateInputs
from scrapy_structor.model.features import FEATURE_UNIT
from scrapy_structor.model.field_features import ModelInputs
from scrapy_structor.model.xpath_features import XPATH_DEPTH

SHORTLIST_SIZE = 16  # rows a field
MASKED = -1e4  # the logit of padding
# By level, from the token's element up: the weights of two sums of its steps.
_LEVELS = np.arange(XPATH_DEPTH)
_NEAR_WEIGHTS = (0.7 ** _LEVELS[:6]).astype(np.float32)
_FAR_WEIGHTS = np.full(XPATH_DEPTH, 0.2, np.float32)


@dataclass(slots=True)
class _Arrays:
    def to_device(self, backend: Backend) -> Self:
        moved = {f.name: _move(getattr(self, f.name), backend) for f in fields(self)}
        return replace(self, **moved)


def _move(value: Any, backend: Backend) -> Any:
    """Feature tables become floats on the device."""
    if isinstance(value, list):
        return [_move(entry, backend) for entry in value]
    if isinstance(value, SparseMatrix):
        return SparseMatrix(*(_move(part, backend) for part in value))
    if value.dtype == np.int8:
        return backend.to_float(backend.array(value)) * FEATURE_UNIT
    return backend.array(value)


@dataclass(slots=True)
class Batch(_Arrays):
    token_features: Array
    token_words: SparseMatrix
    token_neighbours: Array  # [2, tokens]: the previous and the next
    token_steps: Array  # [2, tokens]: its element's and the parent's
    token_ancestors: list[SparseMatrix]  # [tokens, steps]: near ones, and all
    token_groups: Array  # [4, tokens]: two containers, equal texts, the page
    group_means: list[SparseMatrix]  # [groups, tokens]
    step_tags: Array
    step_words: SparseMatrix
    peer_words: SparseMatrix
    peer_owners: Array
    visible_matrix: SparseMatrix  # [tokens, peers]
    span_features: Array
    span_members: SparseMatrix  # [spans, tokens]
    span_neighbours: Array  # [NEIGHBOURS, spans]
    page_features: Array
    # All [pages, fields, ...], padded:
    field_features: Array
    field_vectors: Array
    field_mask: Array
    is_subject: Array
    field_rows: Array  # [pages, fields, most rows]
    row_mask: Array  # the same shape: 0, or MASKED
    # All [rows]:
    row_features: Array
    row_fields: Array  # into pages * fields
    row_spans: Array
    row_keys: Array
    row_amounts: Array
    row_positions: Array  # of the first token
    row_pattern_hits: Array


@dataclass(slots=True)
class CandidateBatch(_Arrays):
    rows: Array
    features: Array
    words: SparseMatrix


@dataclass(slots=True)
class TextBatch(_Arrays):
    """The lines of all long-text fields, one field of one page after another."""

    rows: Array  # into the `Batch`
    features: Array
    neighbours: Array  # [4, lines]: the two previous and the two next
    groups: Array  # [groups, lines]; the last is the whole field
    group_means: list[SparseMatrix]


def build_visible_matrix(peer_owners: Integers, token_count: int) -> SparseMatrix:
    """Section 3.1.3: a peer is visible only to the node whose position it takes."""
    return to_matrix(Bags.from_groups(peer_owners, token_count))


def collate(inputs: Sequence[ModelInputs]) -> Batch:
    pages = [entry.page for entry in inputs]
    token_counts = to_integers(len(page.token_features) for page in pages)
    token_starts = _find_starts(token_counts)
    step_starts = _find_starts([len(page.step_tags) for page in pages])
    steps = _join([page.token_steps for page in pages], step_starts)
    groups = _join_groups([page.token_groups for page in pages])
    peer_owners = _join([page.peer_owners for page in pages], token_starts)
    neighbours = _join([page.span_neighbours for page in pages], token_starts)
    span_starts = _find_starts([len(page.span_features) for page in pages])
    row_spans = _join([entry.row_spans for entry in inputs], span_starts)
    row_counts = _pad([entry.row_counts for entry in inputs])
    offsets = np.arange(max(row_counts.max(), SHORTLIST_SIZE))
    is_row = offsets < row_counts[..., None]
    first_rows = _find_starts(row_counts.ravel()).reshape(*row_counts.shape, 1)
    field_numbers = np.arange(row_counts.shape[1])
    return Batch(
        token_features=np.concatenate([page.token_features for page in pages]),
        token_words=_join_words([page.token_words for page in pages]),
        token_neighbours=_find_neighbours(token_counts, (-1, 1)),
        token_steps=steps[:, :2].T.copy(),
        token_ancestors=[
            _weigh_levels(steps[:, 2:], _NEAR_WEIGHTS),
            _weigh_levels(steps, _FAR_WEIGHTS),
        ],
        token_groups=groups,
        group_means=[to_matrix(Bags.from_groups(numbers)) for numbers in groups],
        step_tags=np.concatenate([page.step_tags for page in pages]),
        step_words=_join_words([page.step_words for page in pages]),
        peer_words=_join_words([page.peer_words for page in pages]),
        peer_owners=peer_owners,
        visible_matrix=build_visible_matrix(peer_owners, len(groups[0])),
        span_features=np.concatenate([page.span_features for page in pages]),
        span_members=to_matrix(
            Bags.concatenate(
                [page.span_members for page in pages], token_starts.tolist()
            )
        ),
        span_neighbours=neighbours.T.copy(),
        page_features=np.concatenate([entry.page_features for entry in inputs]),
        field_features=_pad([entry.field_features for entry in inputs]),
        field_vectors=_pad([entry.field_vectors for entry in inputs]),
        field_mask=_pad([np.ones(len(e.row_counts), np.float32) for e in inputs]),
        is_subject=np.array([field_numbers == e.subject for e in inputs], np.float32),
        field_rows=(first_rows + offsets) * is_row,
        row_mask=np.where(is_row, np.float32(0), np.float32(MASKED)),
        row_features=np.concatenate([entry.row_features for entry in inputs]),
        row_fields=np.repeat(np.arange(row_counts.size), row_counts.ravel()),
        row_spans=row_spans,
        row_keys=np.concatenate([entry.row_keys for entry in inputs]),
        row_amounts=np.concatenate([entry.row_amounts for entry in inputs]),
        row_positions=neighbours[row_spans, 0].astype(np.float32),
        row_pattern_hits=np.concatenate([entry.row_pattern_hits for entry in inputs]),
    )


def collate_candidates(
    candidates: Sequence[CandidateInputs], first_rows: Sequence[int]
) -> CandidateBatch:
    """`first_rows` has, for each page's candidates, its first row in the `Batch`."""
    return CandidateBatch(
        _join([entry.rows for entry in candidates], first_rows),
        np.concatenate([entry.features for entry in candidates]),
        _join_words([entry.words for entry in candidates]),
    )


def collate_texts(inputs: Sequence[ModelInputs]) -> TextBatch | None:
    first_rows = _find_starts([len(entry.row_spans) for entry in inputs])
    texts, starts = [], []
    for entry, first_row in zip(inputs, first_rows, strict=True):
        texts += entry.texts
        starts += [first_row + entry.row_counts[: t.column].sum() for t in entry.texts]
    if not texts:
        return None
    counts = to_integers(len(text.features) for text in texts)
    groups = _join_groups([text.groups for text in texts])
    return TextBatch(
        _join(list(map(np.arange, counts)), starts),
        np.concatenate([text.features for text in texts]),
        _find_neighbours(counts, (-2, -1, 1, 2)),
        groups,
        [to_matrix(Bags.from_groups(numbers)) for numbers in groups],
    )


def to_matrix(bags: Bags, power: float = 1) -> SparseMatrix:
    indices = bags.indices.astype(np.int64, copy=False)
    return SparseMatrix(bags.get_weights(power), indices, bags.get_offsets())


def _find_neighbours(counts: Integers, offsets: Sequence[int]) -> Integers:
    """[offsets, entries], within each of the consecutive sequences of `counts`."""
    first = np.repeat(_find_starts(counts), counts)
    last = first + np.repeat(counts, counts) - 1
    return np.add.outer(offsets, np.arange(len(first))).clip(first, last)


def _join_groups(parts: Sequence[Integers]) -> Integers:
    """[groups + 1, entries], from each part's [entries, groups] and its own index."""
    groups = _join(parts, _find_starts([part.max(0) + 1 for part in parts]))
    owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return np.stack([*groups.T, owners])


def _join_words(parts: Sequence[Bags]) -> SparseMatrix:
    return to_matrix(Bags.concatenate(parts), power=0.5)


def _weigh_levels(steps: Integers, weights: Floats) -> SparseMatrix:
    indices = steps[:, : len(weights)].ravel()
    offsets = np.arange(len(steps) + 1) * len(weights)
    return SparseMatrix(np.tile(weights, len(steps)), indices, offsets)


def _find_starts(counts: Any) -> Integers:
    return np.asarray(np.cumsum(counts, 0) - counts)


def _join(parts: Sequence[NDArray[Any]], shifts: Any) -> Integers:
    pairs = zip(parts, shifts, strict=True)
    return np.concatenate([part.astype(np.int64) + shift for part, shift in pairs])


def _pad(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    shape = len(parts), max(map(len, parts)), *parts[0].shape[1:]
    padded = np.zeros(shape, parts[0].dtype)
    for row, part in zip(padded, parts, strict=True):
        row[: len(part)] = part
    return padded
