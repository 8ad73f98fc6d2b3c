"""A store in SQLite."""

import sqlite3
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import Any
from zlib import crc32

from scrapy_structor.storage.store import LOCK_TIMEOUT, Address, Store

FILE_NAME = "sites.sqlite3"
_LOCK_FILE_COUNT = 256
_SETUP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (
        grp TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (grp, key)
    );
"""


class SQLiteStore(Store):
    """Without a directory, it lives in a temporary file that SQLite deletes."""

    _errors = (sqlite3.Error,)

    def __init__(
        self, directory: str | Path | None = None, setting: str = "STRUCTOR_STORE"
    ) -> None:
        self._directory = Path(directory).expanduser() if directory else None
        path = str(self._directory / FILE_NAME) if self._directory else ""
        super().__init__(
            path or "in the temporary directory",
            f"Set {setting} to a writable directory with free space; a damaged store "
            "can be deleted.",
        )
        self._connection_lock = threading.Lock()
        # Of two processes that switch a new file to WAL, one would fail at once.
        with self.locked("setup"), self._translate_errors(), ExitStack() as on_error:
            self._database = sqlite3.connect(path, timeout=30, check_same_thread=False)
            on_error.callback(self.close)
            self._database.executescript(_SETUP)
            self._check_format()
            on_error.pop_all()

    def close(self) -> None:
        with self._connection_lock:
            self._database.close()

    def move_to(self, directory: Path) -> None:
        """Moves a temporary store to where other processes can open it."""
        target = SQLiteStore(directory)
        with self._connection_lock, self._translate_errors(), closing(target):
            self._database.backup(target._database)
            self._database, target._database = target._database, self._database
            self._directory = directory

    def _get(self, group: str, key: str) -> bytes | None:
        query = "SELECT CAST(value AS BLOB) FROM entries WHERE grp = ? AND key = ?"
        return next((value for [value] in self._fetch_rows(query, group, key)), None)

    def _get_entries(self, group: str) -> dict[str, bytes]:
        query = "SELECT key, CAST(value AS BLOB) FROM entries WHERE grp = ?"
        return dict(self._fetch_rows(query, group))

    def _list_groups(self) -> list[str]:
        return [
            group for [group] in self._fetch_rows("SELECT DISTINCT grp FROM entries")
        ]

    def _write(self, changes: Mapping[Address, bytes | None]) -> None:
        with self._connection_lock, self._database as transaction:
            transaction.executemany(
                "DELETE FROM entries WHERE grp = ? AND key = ?", changes
            )
            transaction.executemany(
                "INSERT INTO entries VALUES (?, ?, ?)",
                [(*address, value) for address, value in changes.items() if value],
            )

    def _acquire(self, name: str) -> AbstractContextManager[object]:
        """An empty database is a file lock that works on every system."""
        with ExitStack() as held:
            if self._directory:
                (locks := self._directory / "locks").mkdir(parents=True, exist_ok=True)
                path = locks / str(crc32(name.encode()) % _LOCK_FILE_COUNT)
                lock = held.enter_context(
                    closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT))
                )
                lock.execute("BEGIN IMMEDIATE")
            return held.pop_all()

    def _fetch_rows(self, query: str, *values: str) -> list[Any]:
        with self._connection_lock:
            return self._database.execute(query, values).fetchall()
