"""What the stores share: JSON values by group and key, locks and a format."""

import json
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from scrapy_structor.errors import StoreError

FORMAT = 4
FORMAT_ADDRESS = "store", "format"
LOCK_TIMEOUT = 600  # seconds: far longer than learning a site takes

_DECODING_ERRORS = zlib.error, json.JSONDecodeError, UnicodeDecodeError

type Address = tuple[str, str]  # a group, and a key in it


class Store(ABC):
    """Safe to share between threads and processes. Its calls may block."""

    _errors: tuple[type[Exception], ...]  # its library's

    def __init__(self, name: str, hint: str) -> None:
        self._name, self._hint = name, hint
        self._held: set[tuple[int, str]] = set()

    def get(self, group: str, key: str) -> Any:
        with self._translate_errors():
            encoded = self._get(group, key)
            return None if encoded is None else _decode_value(encoded)

    def items(self, group: str, prefix: str = "") -> dict[str, Any]:
        with self._translate_errors():
            entries = self._get_entries(group).items()
            return {k: _decode_value(v) for k, v in entries if k.startswith(prefix)}

    def groups(self, prefix: str) -> list[str]:
        with self._translate_errors():
            return sorted(
                name for name in self._list_groups() if name.startswith(prefix)
            )

    def write(self, changes: Mapping[Address, Any]) -> None:
        """In one transaction. None deletes."""
        encoded = {
            address: None if value is None else _encode_value(value)
            for address, value in changes.items()
        }
        with self._translate_errors():
            self._write(encoded)

    def delete(self, group: str) -> None:
        with self._translate_errors():
            self._write({(group, key): None for key in self._get_entries(group)})

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Hold one at a time: two names may share a lock. A killed holder loses it."""
        holder = threading.get_ident(), name
        if holder in self._held:
            yield
            return
        with self._translate_errors():
            lock = self._acquire(name)
        self._held.add(holder)
        try:
            with lock:
                yield
        finally:
            self._held.remove(holder)

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _get(self, group: str, key: str) -> bytes | None: ...

    @abstractmethod
    def _get_entries(self, group: str) -> dict[str, bytes]: ...

    @abstractmethod
    def _list_groups(self) -> list[str]: ...

    @abstractmethod
    def _write(self, changes: Mapping[Address, bytes | None]) -> None: ...

    @abstractmethod
    def _acquire(self, name: str) -> AbstractContextManager[object]:
        """Takes the lock. Leaving the result releases it."""

    def _check_format(self) -> None:
        if (version := self.get(*FORMAT_ADDRESS)) is None:
            self.write({FORMAT_ADDRESS: FORMAT})
        elif version not in range(1, FORMAT + 1):
            self.close()
            raise StoreError(
                f"The store {self._name} has format {version}, and this release "
                f"reads formats up to {FORMAT}. Upgrade scrapy-structor, or set "
                "STRUCTOR_STORE to another store."
            )

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        errors: tuple[type[Exception], ...] = (
            OSError,
            *_DECODING_ERRORS,
            *self._errors,
        )
        try:
            yield
        except errors as error:
            cause = (
                "a value is damaged" if isinstance(error, _DECODING_ERRORS) else error
            )
            raise StoreError(
                f"Cannot use the store {self._name}: {str(cause).rstrip('.')}. "
                f"{self._hint}"
            ) from error


def _encode_value(value: Any) -> bytes:
    """Pages shrink to a fifth, and the checksum shows damage."""
    return zlib.compress(json.dumps(value).encode(), 1)


def _decode_value(encoded: bytes) -> Any:
    return json.loads(zlib.decompress(encoded))
