"""Muon for the weight matrices and AdamW for the rest, with a moving average.

`torch.optim.Muon` orthogonalises in bfloat16, which most CPUs only emulate. There its
step would take longer than the batch's gradients.
"""

import math
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_UPDATE_RMS = 0.2  # about AdamW's, so that both take one learning rate
_MAX_GRADIENT_NORM = 2
_AVERAGED_SHARE = 0.1  # of the steps so far: the time constant of the moving average


class Optimizer:
    def __init__(self, parameters: Mapping[str, Tensor], weight_decay: float) -> None:
        self._parameters = {name: p.requires_grad_() for name, p in parameters.items()}
        self._weight_decay, self.step_count = weight_decay, 0
        self.averages = {name: p.detach().clone() for name, p in parameters.items()}
        self._momenta = {
            name: torch.zeros_like(parameter)
            for name, parameter in parameters.items()
            if name.endswith(".weight") and len(parameter) > 1
        }
        others = [p for name, p in parameters.items() if name not in self._momenta]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Applies the parameters' gradients, and clears them."""
        torch.nn.utils.clip_grad_norm_(self._parameters.values(), _MAX_GRADIENT_NORM)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        self.step_count += 1
        share = min(1, 1 / (_AVERAGED_SHARE * self.step_count))
        for name, parameter in self._parameters.items():
            if parameter.ndim > 1:
                parameter.mul_(1 - learning_rate * self._weight_decay)
            if name in self._momenta and parameter.grad is not None:
                momentum = self._momenta[name].lerp_(parameter.grad, 1 - _MOMENTUM)
                update = orthogonalize(parameter.grad.lerp(momentum, _MOMENTUM))
                scale = _UPDATE_RMS * math.sqrt(max(parameter.shape))
                parameter.sub_(update, alpha=learning_rate * scale)
            self.averages[name].lerp_(parameter, share)
            parameter.grad = None

    def save(self, path: Path) -> None:
        tensors = {"step_count": torch.tensor(self.step_count)}
        for name, parameter in self._parameters.items():
            own = self._get_tensors(name) | self._adam.state.get(parameter, {})
            tensors |= {f"{name}/{key}": value.detach() for key, value in own.items()}
        save_file(tensors, temporary := path.with_suffix(".partial"))
        temporary.replace(path)

    @torch.no_grad()
    def load(self, path: Path) -> None:
        tensors = load_file(path)
        self.step_count = int(tensors.pop("step_count"))
        for stored_name, value in tensors.items():
            name, _, key = stored_name.partition("/")
            if key in (own := self._get_tensors(name)):
                own[key].copy_(value)
            else:
                parameter = self._parameters[name]
                self._adam.state[parameter][key] = value.to(parameter.device)

    def _get_tensors(self, name: str) -> dict[str, Tensor]:
        tensors = {"value": self._parameters[name], "average": self.averages[name]}
        return tensors | (
            {"momentum": self._momenta[name]} if name in self._momenta else {}
        )


def orthogonalize(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    result: Tensor = matrix / (matrix.norm() + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = result @ result.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        result = torch.addmm(result, polynomial, result, beta=linear)
    return result
