"""Keeping numpy's matrix products on the thread that asks for them."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy  # noqa: F401  # the controller finds only the libraries already loaded
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

_controller = ThreadpoolController()
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """BLAS's other threads would spin between our small products, on a crawl's core.

    The limit is the whole process's, so the last thread to leave lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
