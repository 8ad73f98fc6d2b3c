"""Opens a store: SQLite in a directory, or Redis."""

from contextlib import ExitStack
from pathlib import Path

from scrapy_structor.storage.migrations import upgrade_store
from scrapy_structor.storage.sqlite_store import FILE_NAME, SQLiteStore
from scrapy_structor.storage.store import Store
lazy from scrapy_structor.storage.redis_store import RedisStore

__all__ = ["Store", "is_url", "open_existing_store", "open_store"]


def is_url(location: str | Path | None) -> bool:
    return "://" in str(location)


def open_store(location: str | Path | None = None) -> Store:
    """The store in this directory or at this URL. By default, a temporary one."""
    store = RedisStore(str(location)) if is_url(location) else SQLiteStore(location)
    with ExitStack() as on_error:
        on_error.callback(store.close)
        upgrade_store(store)
        on_error.pop_all()
    return store


def open_existing_store(location: str) -> Store | None:
    """Creates no directory."""
    exists = is_url(location) or Path(location, FILE_NAME).expanduser().exists()
    return open_store(location) if exists else None
