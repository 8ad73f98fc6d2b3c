"""The array operations that the network is written in.

The network otherwise uses only what numpy's arrays and torch's tensors share:
operators, indexing, and methods such as `reshape` and `sum`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from numpy.typing import NDArray

type Array = Any  # of the backend in use


class SparseMatrix(NamedTuple):
    """In compressed sparse row format."""

    weights: Array
    indices: Array
    offsets: Array


class Backend(ABC):
    """Operations without an axis act on the last one."""

    device = "cpu"
    tokens_per_batch = 1
    out_of_memory: type[Exception] = MemoryError

    @abstractmethod
    def array(self, values: NDArray[Any]) -> Array:
        """On the device. It may share the values' memory."""

    @abstractmethod
    def numpy(self, array: Array) -> NDArray[Any]: ...

    @abstractmethod
    def to_float(self, array: Array) -> Array: ...

    @abstractmethod
    def lookup(self, table: Array, rows: Array) -> Array:
        """`table[rows]`, for a table of two dimensions."""

    @abstractmethod
    def pool(self, matrix: SparseMatrix, table: Array) -> Array:
        """`matrix @ table`"""

    @abstractmethod
    def concatenate(self, arrays: Sequence[Array], axis: int = -1) -> Array: ...

    @abstractmethod
    def linear(self, inputs: Array, weight: Array, bias: Array) -> Array:
        """The weight is [outputs, inputs]."""

    @abstractmethod
    def layer_norm(self, inputs: Array) -> Array: ...

    @abstractmethod
    def relu(self, inputs: Array) -> Array: ...

    @abstractmethod
    def exp(self, inputs: Array) -> Array: ...

    @abstractmethod
    def log_softmax(self, logits: Array) -> Array: ...

    @abstractmethod
    def maximum(self, inputs: Array) -> Array:
        """[..., 1]"""

    @abstractmethod
    def select_top(self, scores: Array, count: int, *tables: Array) -> list[Array]:
        """Of each table, the entries at the `count` highest scores."""

    def dropout(self, inputs: Array, rate: float) -> Array:
        return inputs

    def detach(self, array: Array) -> Array:
        """The same values, through which no gradient flows."""
        return array

    def without_gradients(self) -> AbstractContextManager[object]:
        return nullcontext()
