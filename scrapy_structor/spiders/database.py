"""The SQLite database of the frontiers, which keeps their URLs out of memory."""

import json
import sqlite3
from collections.abc import Iterable
from enum import StrEnum, auto
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from scrapy_structor.errors import StoreError

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS sites (name TEXT PRIMARY KEY, state TEXT);
-- A URL waits in the queue of each link class in which it was seen.
CREATE TABLE IF NOT EXISTS queue (
    class_id INT, id INT, position INT, url TEXT, parent_id INT, depth INT,
    PRIMARY KEY (class_id, id)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS queue_order ON queue (class_id, position, id);
-- The URLs that have been requested.
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, class_id INT, url TEXT, parent_id INT, depth INT,
    outcome TEXT, canonical_url TEXT, list_length INT, is_productive INT
);
CREATE INDEX IF NOT EXISTS pending_pages ON pages (id) WHERE outcome = 'pending';
-- The link classes that wait to learn whether a page is a detail page.
CREATE TABLE IF NOT EXISTS guards (
    page_id INT, class_id INT, PRIMARY KEY (page_id, class_id)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS items (page_id INTEGER PRIMARY KEY, summary TEXT);
-- `page_id` is NULL for a token that several items share.
CREATE TABLE IF NOT EXISTS tokens (id INTEGER PRIMARY KEY, page_id INT);
-- The images of the links to each URL.
CREATE TABLE IF NOT EXISTS thumbnails (
    page_id INT, image_id INT, PRIMARY KEY (page_id, image_id)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS fingerprints (id INTEGER PRIMARY KEY);
"""


class Outcome(StrEnum):
    PENDING = auto()
    ITEM = auto()
    DUPLICATE = auto()
    NO_ITEM = auto()
    FAILED = auto()
    SKIPPED = auto()  # a sitemap, a redirect, or a URL that robots.txt forbids


class QueueEntry(NamedTuple):
    id: int
    position: int
    url: str
    parent_id: int | None
    depth: int


class PageRecord(NamedTuple):
    id: int
    class_id: int
    url: str
    parent_id: int | None
    depth: int
    outcome: str = Outcome.PENDING
    canonical_url: str | None = None
    list_length: int = 0
    is_productive: bool = False


def compute_id(*parts: object) -> int:
    """A 64-bit hash that is the same in every process."""
    digest = blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


class FrontierDatabase:
    def __init__(self, path: Path | None = None) -> None:
        """Without `path`, SQLite uses a temporary file."""
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self.connection = sqlite3.connect(path or "")
            self.connection.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"Cannot open the frontier in {path}: {error}.") from None

    def close(self) -> None:
        self.connection.commit()
        self.connection.close()

    def load_state(self, site: str) -> Any:
        row = self._fetch_row("SELECT state FROM sites WHERE name = ?", site)
        return json.loads(row[0]) if row else None

    def save_state(self, site: str, state: Any) -> None:
        self._execute(
            "INSERT OR REPLACE INTO sites VALUES (?, ?)", site, json.dumps(state)
        )

    def push_entries(self, class_id: int, entries: Iterable[QueueEntry]) -> None:
        statement = "INSERT OR IGNORE INTO queue VALUES (?, ?, ?, ?, ?, ?)"
        self.connection.executemany(statement, [(class_id, *e) for e in entries])

    def pop_entry(self, class_id: int) -> QueueEntry | None:
        """Oldest page first. One page's links come in hash order, as a fair sample."""
        row = self._fetch_row(
            "DELETE FROM queue WHERE class_id = ?1 AND id = (SELECT id FROM queue "
            "WHERE class_id = ?1 ORDER BY position, id LIMIT 1) "
            "RETURNING id, position, url, parent_id, depth",
            class_id,
        )
        return QueueEntry(*row) if row else None

    def save_page(self, page: PageRecord) -> None:
        self._execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *page)

    def update_page(self, page_id: int, **values: object) -> None:
        for column, value in values.items():
            self._execute(f"UPDATE pages SET {column} = ? WHERE id = ?", value, page_id)

    def load_page(self, page_id: int | None) -> PageRecord | None:
        row = self._fetch_row("SELECT * FROM pages WHERE id = ?", page_id)
        return PageRecord(*row) if row else None

    def load_pending_pages(self) -> list[PageRecord]:
        rows = self._execute("SELECT * FROM pages WHERE outcome = 'pending'")
        return [PageRecord(*row) for row in rows]

    def load_outcomes(self, page_ids: Iterable[int]) -> dict[int, str]:
        """Of those pages that have been requested."""
        statement = (
            "SELECT pages.id, outcome FROM json_each(?) JOIN pages ON pages.id = value"
        )
        return dict(self._execute(statement, json.dumps(list(page_ids))))

    def add_guard(self, page_id: int, class_id: int) -> None:
        self._execute("INSERT OR IGNORE INTO guards VALUES (?, ?)", page_id, class_id)

    def pop_guards(self, page_id: int) -> list[int]:
        statement = "DELETE FROM guards WHERE page_id = ? RETURNING class_id"
        return [class_id for (class_id,) in self._execute(statement, page_id)]

    def add_fingerprint(self, *parts: object) -> bool:
        """Returns whether the fingerprint is new."""
        statement = "INSERT OR IGNORE INTO fingerprints VALUES (?)"
        return self._execute(statement, compute_id(*parts)).rowcount > 0

    def has_fingerprint(self, *parts: object) -> bool:
        statement = "SELECT 1 FROM fingerprints WHERE id = ?"
        return bool(self._fetch_row(statement, compute_id(*parts)))

    def _execute(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self.connection.execute(statement, parameters)

    def _fetch_row(self, statement: str, *parameters: object) -> Any:
        return self._execute(statement, *parameters).fetchone()
