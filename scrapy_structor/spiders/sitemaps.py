"""Reads sitemaps: XML or text, plain or compressed, and those named in robots.txt."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from lxml import etree

MAX_SITEMAP_BYTES = 50 * 1024 * 1024  # the limit of the sitemap protocol

_TEXT_ENTRY = re.compile(r"^[ \t]*(?:sitemap:[ \t]*(\S+)|(https?://\S+))", re.I | re.M)


def iter_sitemap_urls(body: bytes) -> Iterator[tuple[str, bool]]:
    """Yields each URL, and whether it is another sitemap.

    A truncated or oversized sitemap gives the URLs up to that point.
    """
    body = _decompress(body).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not body.startswith(b"<"):
        for match in _TEXT_ENTRY.finditer(body.decode(errors="replace")):
            yield match[1] or match[2], bool(match[1])
        return
    entries = etree.iterparse(
        BytesIO(body),
        tag=("{*}url", "{*}sitemap"),
        recover=True,
        resolve_entities=False,
    )
    with suppress(etree.XMLSyntaxError):
        for _, entry in entries:
            if location := entry.findtext("{*}loc", "").strip():
                yield location, entry.tag.endswith("sitemap")
            entry.clear()


def _decompress(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body[:MAX_SITEMAP_BYTES]
    content = bytearray()
    with suppress(EOFError, OSError, zlib.error), gzip.open(BytesIO(body)) as stream:
        while len(content) < MAX_SITEMAP_BYTES and (chunk := stream.read1(65_536)):
            content += chunk
    return bytes(content)
