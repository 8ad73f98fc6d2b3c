"""A network's weights, by name, and the layers that use them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from scrapy_structor.model.backend import Array, Backend


class Weights:
    """Without `stored` values, each weight is drawn from `seed` when first used."""

    def __init__(
        self,
        backend: Backend,
        stored: Mapping[str, NDArray[Any]] | None = None,
        seed: int = 0,
    ) -> None:
        self.backend = backend
        self.arrays: dict[str, Array] = {
            name: backend.array(values.astype(np.float32))
            for name, values in (stored or {}).items()
        }
        self._random = np.random.default_rng(seed) if stored is None else None

    def get(
        self, name: str, *shape: int, deviation: float = 0, mean: float = 0
    ) -> Array:
        if name not in self.arrays and self._random:
            values = self._random.normal(mean, deviation, shape)
            self.arrays[name] = self.backend.array(np.asarray(values, np.float32))
        if name not in self.arrays or tuple(self.arrays[name].shape) != shape:
            raise WeightsError(f"it has no weight {name} of shape {shape}")
        return self.arrays[name]

    def project(self, name: str, size: int, *inputs: Array, gain: float = 1) -> Array:
        """A linear layer over the concatenated inputs: [..., size]."""
        joined = self.backend.concatenate(inputs) if len(inputs) > 1 else inputs[0]
        width = joined.shape[-1]
        weight = self.get(
            f"{name}.weight", size, width, deviation=gain / math.sqrt(width)
        )
        return self.backend.linear(joined, weight, self.get(f"{name}.bias", size))

    def activate(self, name: str, size: int, *inputs: Array) -> Array:
        """A linear layer and a ReLU."""
        return self.backend.relu(self.project(name, size, *inputs))


def save_ensemble(members: Sequence[Weights], path: Path) -> None:
    arrays = {
        f"{index}/{name}": weights.backend.numpy(array).astype(np.float16)
        for index, weights in enumerate(members)
        for name, array in weights.arrays.items()
    }
    path.write_bytes(save(arrays))  # `save_file` would let only its owner read it


def load_ensemble(path: Path, backend: Backend) -> list[Weights]:
    members: dict[str, dict[str, NDArray[Any]]] = defaultdict(dict)
    for key, values in sorted(load_file(path).items()):
        index, _, name = key.partition("/")
        members[index][name] = values
    return [Weights(backend, stored) for stored in members.values()]


class WeightsError(ValueError):
    """The stored weights are for another network or other features."""
