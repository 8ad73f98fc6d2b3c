"""The network's operations in torch, for training and for CUDA."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn import functional

from scrapy_structor.model.backend import Array, Backend, SparseMatrix

_TOKENS_PER_CUDA_BATCH = 50_000


class TorchBackend(Backend):
    out_of_memory = torch.OutOfMemoryError

    def __init__(self, device: str = "cpu") -> None:
        self.device, self.is_training = device, False
        if torch.device(device).type == "cuda":
            self.tokens_per_batch = _TOKENS_PER_CUDA_BATCH

    def array(self, values: NDArray[Any]) -> Array:
        return torch.as_tensor(values).to(self.device, non_blocking=True)

    def numpy(self, array: Array) -> NDArray[Any]:
        values: NDArray[Any] = array.detach().cpu().numpy()
        return values

    def to_float(self, array: Array) -> Array:
        return array.float()

    def lookup(self, table: Array, rows: Array) -> Array:
        # Its gradient is faster than that of indexing, and repeatable.
        return functional.embedding(rows, table)

    def pool(self, matrix: SparseMatrix, table: Array) -> Array:
        return functional.embedding_bag(
            matrix.indices,
            table.contiguous(),
            matrix.offsets,
            mode="sum",
            per_sample_weights=matrix.weights,
            include_last_offset=True,
        )

    def concatenate(self, arrays: Sequence[Array], axis: int = -1) -> Array:
        return torch.cat(list(arrays), axis)

    def linear(self, inputs: Array, weight: Array, bias: Array) -> Array:
        return functional.linear(inputs, weight, bias)

    def layer_norm(self, inputs: Array) -> Array:
        return functional.layer_norm(inputs, inputs.shape[-1:])

    def relu(self, inputs: Array) -> Array:
        return inputs.relu()

    def exp(self, inputs: Array) -> Array:
        return inputs.exp()

    def log_softmax(self, logits: Array) -> Array:
        return logits.log_softmax(-1)

    def maximum(self, inputs: Array) -> Array:
        return inputs.amax(-1, keepdim=True)

    def select_top(self, scores: Array, count: int, *tables: Array) -> list[Array]:
        indices = scores.topk(count).indices
        return [table.gather(-1, indices) for table in tables]

    def dropout(self, inputs: Array, rate: float) -> Array:
        if not self.is_training:
            return inputs
        # On a CPU this is several times as fast as `functional.dropout`.
        return inputs * ((torch.rand_like(inputs) >= rate) / (1 - rate))

    def detach(self, array: Array) -> Array:
        return array.detach()

    def without_gradients(self) -> AbstractContextManager[object]:
        return torch.no_grad()
