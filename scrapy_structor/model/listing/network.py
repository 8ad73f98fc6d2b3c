"""The network that each of the listing model's heads is an instance of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scrapy_structor.model.arrays import Integers
from scrapy_structor.model.backend import Array, Backend, SparseMatrix
from scrapy_structor.model.bags import Bags
from scrapy_structor.model.features import (
    FEATURE_UNIT,
    Columns,
    FeatureTable,
    stack_columns,
)
from scrapy_structor.model.weights import Weights
from scrapy_structor.model.word_vectors import WordVectors

_WORD_SIZE = 16
_HIDDEN_SIZE = 48
_DROPOUT_RATE = 0.15


@dataclass(slots=True)
class Inputs:
    """One row for each card or candidate that a head scores."""

    feature_names: list[str]
    features: FeatureTable
    words: Bags  # [contexts * bags per context]
    contexts: Integers  # [rows]: rows with the same words share a context
    groupings: Integers  # [2, rows]: a row sees the mean of each of its groups

    @classmethod
    def encode(
        cls,
        columns: Columns,
        texts: Sequence[Sequence[Sequence[str]]],
        contexts: Integers,
        groupings: Sequence[Integers],
        vectors: WordVectors,
    ) -> Self:
        """`texts` is indexed by context and bag."""
        bags = [bag for context in texts for bag in context]
        words = vectors.encode([text for bag in bags for text in bag])
        offsets = words.get_offsets()[np.cumsum([0, *map(len, bags)])]
        return cls(
            list(columns),
            stack_columns(columns, len(contexts)),
            Bags(words.indices, np.diff(offsets)),
            contexts,
            np.stack(groupings),
        )


def compute_logits(
    weights: Weights, head: str, inputs: Inputs, vectors: WordVectors
) -> Array:
    """[rows]"""
    backend = weights.backend
    word_ids, indices = np.unique(inputs.words.indices, return_inverse=True)
    # A ReLU before the sum lets one word, such as "old", stand out of its bag.
    table = backend.array(4 * vectors.table[word_ids])
    table = weights.activate(f"{head}.word", _WORD_SIZE, table)
    words = _pool_bags(backend, Bags(indices, inputs.words.sizes), table, power=0.5)
    words = words.reshape(inputs.contexts.max() + 1, -1)
    words = backend.dropout(words, _DROPOUT_RATE)
    words = weights.project(f"{head}.words", _HIDDEN_SIZE, words, gain=0.3)
    features = backend.array(inputs.features.astype(np.float32) * FEATURE_UNIT)
    hidden = backend.relu(
        weights.project(f"{head}.features", _HIDDEN_SIZE, features)
        + backend.lookup(words, backend.array(inputs.contexts))
    )
    hidden = backend.dropout(hidden, _DROPOUT_RATE)
    mixed = weights.project(f"{head}.row", _HIDDEN_SIZE, hidden)
    for index, groups in enumerate(inputs.groupings):
        means = _pool_bags(backend, Bags.from_groups(groups), hidden)
        means = weights.project(f"{head}.group{index}", _HIDDEN_SIZE, means, gain=0.5)
        mixed = mixed + backend.lookup(means, backend.array(groups))
    return weights.project(f"{head}.output", 1, backend.relu(mixed))[:, 0]


def _pool_bags(backend: Backend, bags: Bags, table: Array, power: float = 1) -> Array:
    parts = bags.get_weights(power), bags.indices, bags.get_offsets()
    return backend.pool(SparseMatrix(*map(backend.array, parts)), table)
