"""Start URLs as users give them: URLs, bare host names, and files of either."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tldextract import TLDExtract
from w3lib.encoding import read_bom

from scrapy_structor.errors import SettingError
from scrapy_structor.spiders.urls import ParsedUrl, parse_url

_BARE_HOST = re.compile(
    r"(?:(?:[\w-]+\.)+[^\W\d_][\w-]+|localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\])"
    r"(?::\d+)?(?:[/?]\S*)?",
    re.IGNORECASE,
)
_TABLE_SUFFIXES = (".csv", ".tsv")
_FILE_SUFFIXES = (*_TABLE_SUFFIXES, ".txt", ".lst", ".xlsx", ".json")

# The bundled suffix list, with no download.
_split_host = TLDExtract(None, (), include_psl_private_domains=True)


def parse_start_url(text: str) -> ParsedUrl | None:
    """A bare host name gets the scheme `https`."""
    if _BARE_HOST.fullmatch(text):
        return parse_url(f"https://{text}")
    return parse_url(text) if text.split() == [text] else None


def read_start_urls(sources: Iterable[str]) -> list[str]:
    """Each source is a URL, a host name, a file of them, or `-` for standard input."""
    urls = []
    for source in sources:
        path = Path(source).expanduser()
        if source == "-":
            urls += _parse_url_list(sys.stdin.buffer.read(), "standard input", False)
        elif "://" not in source and path.exists() and not path.is_dir():
            urls += _read_url_file(path)
        elif "://" not in source and path.suffix.lower() in _FILE_SUFFIXES:
            raise SettingError(f"The file {source} does not exist.")
        elif parse_start_url(source):
            urls.append(source)
        else:
            raise SettingError(f"{source!r} is not an HTTP URL, a host name or a file.")
    return list(dict.fromkeys(urls))


def has_same_owner(first: ParsedUrl, second: ParsedUrl) -> bool:
    """True for `shop.com` and `eu.shop.co.uk`; false for `mall.com`."""
    hosts = _split_host(first.site), _split_host(second.site)
    if all(host.suffix for host in hosts):
        return hosts[0].domain == hosts[1].domain
    short, long = sorted(
        (url.site.partition(":")[0] for url in (first, second)), key=len
    )
    return f".{long}".endswith(f".{short}")


def _read_url_file(path: Path) -> list[str]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SettingError(f"Cannot read {path}: {error.strerror}.") from None
    return _parse_url_list(content, str(path), path.suffix.lower() in _TABLE_SUFFIXES)


def _parse_url_list(content: bytes, source: str, is_table: bool) -> list[str]:
    encoding, bom = read_bom(content)
    text = content.removeprefix(bom or b"").decode(encoding or "utf-8", "replace")
    if "\0" in text:
        raise SettingError(f"{source} is not a text file. Save it as text or CSV.")
    urls, is_first_row = [], True
    for line_number, cells in enumerate(_split_rows(text.splitlines(), is_table), 1):
        if not any(cells) or cells[0].startswith("#"):
            continue
        # A cell with a scheme wins over a shop's name, such as "Books.com".
        if matches := [cell for cell in cells if parse_start_url(cell)]:
            urls.append(max(matches, key=lambda cell: "://" in cell))
        elif not is_first_row or "://" in cells[0]:  # the first may be a header
            raise SettingError(
                f"Line {line_number} of {source} has no HTTP URL or host name: "
                f"{' '.join(cells)[:100]!r}."
            )
        is_first_row = False
    if not urls:
        raise SettingError(f"{source} has no HTTP URL or host name.")
    return urls


def _split_rows(lines: list[str], is_table: bool) -> Iterator[list[str]]:
    rows: Iterable[list[str]] = (line.split() for line in lines)
    if is_table and lines:
        rows = csv.reader(lines, delimiter=max("\t;,", key=lines[0].count))
    return ([cell.strip(" \t\"',<>") for cell in row] for row in rows)
