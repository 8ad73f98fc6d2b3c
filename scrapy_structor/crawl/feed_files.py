"""Local feed files, which stay valid when a write fails."""

import errno
import io
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any, Self, cast

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions import feedexport

# A signal, with `component` (a feed's storage or exporter) and `error`.
feed_failed = object()

_BLOCK_SIZE = 65536


class FeedFile(io.FileIO):
    """An unbuffered file that, after a failed write, ends with its last whole item."""

    def __init__(
        self, path: str, mode: str, on_error: Callable[[OSError], None]
    ) -> None:
        super().__init__(path, mode)
        self._path, self._on_error = Path(path).resolve(), on_error
        self._uncommitted_size = 0
        self._has_failed = False

    @property
    def has_content(self) -> bool:
        """Whether it is a regular file, and has bytes that can be read."""
        path = self._path
        return path.is_file() and path.stat().st_size > 0 and os.access(path, os.R_OK)

    def write(self, data: Any) -> int:
        remaining = memoryview(data).cast("B")
        size = len(remaining)
        try:
            while remaining and not self._has_failed:
                written_size = super().write(remaining)
                self._uncommitted_size += written_size
                remaining = remaining[written_size:]
        except OSError as error:
            self._has_failed = True
            self._roll_back()
            self._on_error(error)
        return size

    def commit(self) -> None:
        """Marks the end of an item."""
        self._uncommitted_size = 0

    def starts_with(self, prefix: bytes) -> bool:
        """Leading whitespace is ignored."""
        with self._path.open("rb") as file:
            return file.read(_BLOCK_SIZE).lstrip().startswith(prefix)

    def read_tail(self, including: bytes = b"") -> tuple[int, bytes]:
        """Returns an offset and the bytes from there, with the last `including`."""
        with self._path.open("rb") as file:
            end, size = file.seek(0, os.SEEK_END), _BLOCK_SIZE
            while True:
                offset = file.seek(max(end - size, 0))
                if including in (tail := file.read()) or not offset:
                    return offset, tail
                size *= 2

    def rewrite(self, convert: Callable[[Path, Path], None]) -> None:
        """Replaces the file, atomically, by what `convert(source, target)` writes."""
        path = self._path
        with NamedTemporaryFile(dir=path.parent, delete_on_close=False) as temporary:
            convert(path, target := Path(temporary.name))
            shutil.copymode(path, target)
            target.replace(path)
        with path.open("ab") as replacement:
            os.dup2(replacement.fileno(), self.fileno(), inheritable=False)

    def _roll_back(self) -> None:
        with suppress(OSError):  # a pipe or a device cannot be truncated
            # Otherwise another process has appended to the file since.
            if (end := self.tell()) == os.fstat(self.fileno()).st_size:
                self.truncate(max(end - self._uncommitted_size, 0))


class FileFeedStorage(feedexport.FileFeedStorage):
    """Has the name of Scrapy's class, which is a part of the `feedexport/` stats."""

    _crawler: Crawler
    file: FeedFile | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        storage = cls(*args, **kwargs)
        storage._crawler = crawler
        return storage

    def open(self, spider: Spider) -> IO[bytes]:
        try:
            _create_parent_directory(Path(self.path))
            self.file = FeedFile(self.path, self.write_mode, self._report_error)
        except OSError as error:  # raising it would keep the item from the other feeds
            self._report_error(error)
            self.file = FeedFile(os.devnull, "wb", self._report_error)
        return cast(IO[bytes], self.file)

    def _report_error(self, error: OSError) -> None:
        self._crawler.signals.send_catch_log(feed_failed, component=self, error=error)


def check_writable(path: Path, mode: str) -> None:
    """Raises the error that opening `path` would, and creates or changes no file."""
    if not os.path.lexists(path):
        _create_parent_directory(path)
        TemporaryFile(dir=path.parent).close()
        with suppress(FileNotFoundError):
            path.stat()  # raises for a name that is too long
    elif "x" in mode:
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
    elif not path.is_fifo():  # its reader would see the end of the file
        path.open("ab").close()


def _create_parent_directory(path: Path) -> None:
    if not path.parent.exists():  # `mkdir` has a less clear error for a file
        path.parent.mkdir(parents=True, exist_ok=True)
