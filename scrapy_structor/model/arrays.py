"""Rows of numbers, one a text: computed many at a time, and remembered."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Integers = NDArray[np.intp]
type Flags = NDArray[np.bool_]

_MAX_CACHED_TEXTS = 12_000
_MAX_CACHED_CHARACTERS = 500_000
_CHUNK_SIZE = 256  # so that their vectors stay in the processor's cache


class RowCache:
    """A site's pages share most of their texts, and all sites share many words.

    One array holds the rows, so the garbage collector has nothing to walk. Once it
    is full it starts afresh.
    """

    _rows: dict[str, int]
    _table: Floats
    _characters: int

    def __init__(self, compute: Callable[[list[str]], Floats], *shape: int) -> None:
        """`compute` gives [texts, *shape]."""
        self._compute, self._shape = compute, shape
        self._lock = threading.Lock()
        self._clear()

    def __len__(self) -> int:
        return len(self._rows)

    def __call__(self, texts: Sequence[str]) -> Floats:
        with self._lock:
            rows = to_integers(map(self._rows.get, texts, repeat(-1)))
            if missing := [texts[index] for index in np.flatnonzero(rows < 0).tolist()]:
                new = list(dict.fromkeys(missing))
                for start in range(0, len(new), _CHUNK_SIZE):
                    self._add(new[start : start + _CHUNK_SIZE])
                rows[rows < 0] = to_integers(map(self._rows.__getitem__, missing))
            found = self._table.take(rows, 0)
            if (
                len(self) > _MAX_CACHED_TEXTS
                or self._characters > _MAX_CACHED_CHARACTERS
            ):
                self._clear()
            return found

    def _add(self, texts: list[str]) -> None:
        start, end = len(self), len(self) + len(texts)
        if end > len(self._table):
            full, self._table = self._table, self._allocate(2 * end)
            self._table[:start] = full[:start]
        self._table[start:end] = self._compute(texts)
        self._rows.update(zip(texts, range(start, end), strict=True))
        self._characters += sum(map(len, texts))

    def _clear(self) -> None:
        self._rows = {}
        self._table, self._characters = self._allocate(0), 0

    def _allocate(self, rows: int) -> Floats:
        return np.empty((rows, *self._shape), np.float32)


def to_integers(values: Iterable[int]) -> Integers:
    return np.fromiter(values, np.intp)


def to_flags(values: Iterable[object]) -> Flags:
    return np.fromiter(values, bool)


def number_values(values: Iterable[Hashable]) -> Integers:
    """Equal values get equal numbers, counted from 0 as they first appear."""
    numbers: dict[Hashable, int] = {}
    return to_integers([numbers.setdefault(value, len(numbers)) for value in values])


def group_sums(values: NDArray[Any], sizes: Integers) -> NDArray[np.float64]:
    """The sums of consecutive groups of rows. An empty group's is 0."""
    sums = np.zeros((len(sizes), *values.shape[1:]))
    if len(values):
        starts = sizes.cumsum() - sizes
        sums[sizes > 0] = np.add.reduceat(values, starts[sizes > 0], dtype=float)
    return sums
