"""Loading the pages that label rows name, from files and from the store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from w3lib.url import canonicalize_url, safe_url_string

from scrapy_structor.dom.page import MAX_PAGE_CHARACTERS, SUFFIXES, Page, decode_html
from scrapy_structor.labels.reader import LabelRow
from scrapy_structor.labels.search import get_label_finder

_MAX_PEERS_PER_DIRECTORY = 12


def load_saved_pages(
    rows: Sequence[LabelRow], problems: list[str]
) -> dict[LabelRow, Page | None]:
    """A row with only a web URL maps to None. An invalid row goes to `problems`."""
    pages: dict[LabelRow, Page | None] = {}
    for row in rows:
        try:
            parts = urlsplit(row.url)
            if row.file is None and parts.scheme == "file":
                row.file = Path(url2pathname(parts.path))
            if row.file:
                has_url = parts.hostname or parts.scheme == "file"
                pages[row] = _read_page(row.file, row.url if has_url else "")
            elif parts.scheme in ("http", "https") and parts.hostname:
                safe_url_string(row.url)  # raises for an invalid port
                pages[row] = None
            else:
                raise ValueError(f"{row.url!r} is not an http(s):// URL")
        except OSError as error:
            problems.append(f"{row.origin}: cannot read {row.file}: {error.strerror}.")
        except ValueError as error:
            problems.append(f"{row.origin}: {error}.")
    return pages


def match_stored_pages(
    rows: Sequence[LabelRow], stored_pages: Sequence[Page]
) -> dict[LabelRow, Page]:
    pages_by_url = {canonicalize_url(page.url): page for page in stored_pages}
    pages = {}
    for row in rows:
        if page := pages_by_url.get(canonicalize_url(row.url)):
            row.origin += f" (as stored on {page.fetched_at:%Y-%m-%d})"
            pages[row] = page
    return pages


def iter_unlabelled_peers(
    pages: dict[LabelRow, Page], stored_pages: Sequence[Page]
) -> Iterator[Page]:
    """Yield the sites' other stored pages, and the files next to the labelled ones."""
    sites = {page.site for page in pages.values()}
    urls = {page.url for page in pages.values()}
    yield from (p for p in stored_pages if p.site in sites and p.url not in urls)
    pages_by_path = {row.file.resolve(): p for row, p in pages.items() if row.file}
    pages_by_directory = defaultdict(list)
    for path, page in pages_by_path.items():
        pages_by_directory[path.parent].append(page)
    for directory, labelled_pages in pages_by_directory.items():
        if len({page.site for page in labelled_pages}) > 1:
            continue
        paths = sorted(
            path
            for path in directory.iterdir()
            if path.suffix.lower() in SUFFIXES and path not in pages_by_path
        )
        for path in paths[:_MAX_PEERS_PER_DIRECTORY]:
            try:
                url = f"{labelled_pages[0].url}#{path.name}"
                page = replace(_read_page(path, ""), url=url)
                get_label_finder(page)  # raises for a page past the parser's limits
            except OSError, ValueError:
                continue  # no row names this file
            yield page


def _read_page(path: Path, url: str) -> Page:
    if path.stat().st_size > MAX_PAGE_CHARACTERS:
        raise ValueError(f"{path} is larger than {MAX_PAGE_CHARACTERS:,} bytes")
    return Page(url or path.resolve().as_uri(), decode_html(path.read_bytes()))
