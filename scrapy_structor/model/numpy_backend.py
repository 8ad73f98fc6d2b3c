"""The network's operations in numpy, for reading pages on a CPU.

Importing torch takes seconds and hundreds of megabytes, and stalls other threads.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scrapy_structor.model.backend import Array, Backend, SparseMatrix


class NumpyBackend(Backend):
    def array(self, values: NDArray[Any]) -> Array:
        return values

    def numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def to_float(self, array: Array) -> Array:
        return array.astype(np.float32)

    def lookup(self, table: Array, rows: Array) -> Array:
        return table.take(rows, 0)

    def pool(self, matrix: SparseMatrix, table: Array) -> Array:
        return csr_array(tuple(matrix), (len(matrix.offsets) - 1, len(table))) @ table

    def concatenate(self, arrays: Sequence[Array], axis: int = -1) -> Array:
        return np.concatenate(arrays, axis)

    def linear(self, inputs: Array, weight: Array, bias: Array) -> Array:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ weight.T
        outputs += bias
        return outputs.reshape(*inputs.shape[:-1], len(bias))

    def layer_norm(self, inputs: Array) -> Array:
        centred = inputs - inputs.mean(-1, keepdims=True)
        variance = np.einsum("...i,...i", centred, centred) / inputs.shape[-1]
        centred *= (variance[..., None] + 1e-5) ** -0.5
        return centred

    def relu(self, inputs: Array) -> Array:
        return np.maximum(inputs, 0)

    def exp(self, inputs: Array) -> Array:
        return np.exp(inputs)

    def log_softmax(self, logits: Array) -> Array:
        shifted = logits - logits.max(-1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))

    def maximum(self, inputs: Array) -> Array:
        return inputs.max(-1, keepdims=True)

    def select_top(self, scores: Array, count: int, *tables: Array) -> list[Array]:
        indices = np.argpartition(-scores, count - 1)[..., :count]
        return [np.take_along_axis(table, indices, -1) for table in tables]
