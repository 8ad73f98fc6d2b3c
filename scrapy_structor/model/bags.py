"""Sparse matrices as bags of row indices, the form of torch's `embedding_bag`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scrapy_structor.model.arrays import Floats, to_integers


@dataclass(slots=True)
class Bags:
    indices: NDArray[Any]  # of all bags, one after another
    sizes: NDArray[Any]  # [bags]

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[int]]) -> Self:
        indices = np.fromiter(chain.from_iterable(lists), np.int32)
        return cls(indices, to_integers(map(len, lists)).astype(np.int32))

    @classmethod
    def from_groups(cls, groups: NDArray[Any], group_count: int = 0) -> Self:
        """Bag g holds the positions at which `groups` is g."""
        sizes = np.bincount(groups, minlength=group_count)
        return cls(np.argsort(groups, stable=True), sizes)

    @classmethod
    def concatenate(cls, parts: Sequence[Bags], shifts: Sequence[int] = ()) -> Self:
        """Each part's indices are raised by its entry in `shifts`."""
        indices = np.concatenate([part.indices for part in parts])
        if len(shifts):
            indices = indices + np.repeat(shifts, [len(p.indices) for p in parts])
        return cls(indices, np.concatenate([part.sizes for part in parts]))

    def get_offsets(self) -> NDArray[np.int64]:
        """[bags + 1]"""
        return np.concatenate([[0], self.sizes.cumsum()])

    def get_weights(self, power: float = 1) -> Floats:
        weights = np.maximum(self.sizes, 1).astype(np.float32) ** -power
        return np.repeat(weights, self.sizes)

    def sum_rows(self, table: Floats) -> Floats:
        """[bags, width]: the weighted sum of each bag's rows of `table`."""
        parts = self.get_weights(), self.indices, self.get_offsets()
        return np.asarray(csr_array(parts, (len(self.sizes), len(table))) @ table)

    def max_rows(self, table: Floats) -> Floats:
        """[bags, ...]: the maxima of each bag's rows of `table`, and at least 0."""
        maxima = np.zeros((len(self.sizes), *table.shape[1:]), np.float32)
        starts = self.get_offsets()
        # Much faster than `reduceat` on wide rows.
        for offset in range(self.sizes.max(initial=0)):
            longer = np.flatnonzero(self.sizes > offset)
            rows = table[self.indices[starts[longer] + offset]]
            maxima[longer] = np.maximum(maxima[longer], rows)
        return maxima
