"""Where the network runs. Only a machine with a CUDA driver imports torch for it."""

import re
import sys
from ctypes import CDLL

lazy import torch

from scrapy_structor.errors import SettingError
lazy from scrapy_structor.model.backend import Backend
lazy from scrapy_structor.model.numpy_backend import NumpyBackend
lazy from scrapy_structor.model.torch_backend import TorchBackend

_VALID = (
    "STRUCTOR_DEVICE takes 'cpu', 'cuda' or 'cuda:N'. "
    "Unset, it picks CUDA where there is one."
)


def check_device(name: str | None) -> None:
    """Refuses a wrong name early, without torch unless CUDA's driver seems missing."""
    if name and not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise SettingError(f"{name!r} is not a device. {_VALID}")
    if name and name != "cpu" and not _has_cuda_driver():
        choose_device(name)


def choose_device(name: str | None) -> str:
    if name == "cpu" or not (name or _has_cuda_driver()):
        return "cpu"
    if not name:
        return "cuda" if torch.cuda.is_available() else "cpu"
    if int(name.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise SettingError(f"This machine has no device {name!r}. {_VALID}")
    return name


def create_backend(name: str | None) -> Backend:
    device = choose_device(name)
    return NumpyBackend() if device == "cpu" else TorchBackend(device)


def _has_cuda_driver() -> bool:
    try:
        CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
