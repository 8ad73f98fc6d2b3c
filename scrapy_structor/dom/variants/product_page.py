"""The page's own product, and the test of whether a list of variants belongs to it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from functools import cached_property
from html import unescape
from itertools import islice, takewhile
from urllib.parse import unquote

from scrapy_structor.dom.page import Page
from scrapy_structor.dom.tree import normalize_text
from scrapy_structor.dom.variants.search import iter_positions
from scrapy_structor.values import ParseContext
from scrapy_structor.values.text import normalize_key

_HEADING = re.compile(r"<h1\b[^<>]*>(.{1,2000}?)</h1", re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")
_OPTION_SUFFIX = re.compile(r"(?: [-–—|] |, | \()[^-–—|,(]*$")
_MAX_HEADINGS = 5
_MAX_TEXT_LENGTH = 300
_MIN_NAME_OVERLAP = 0.5


class Ownership(IntEnum):
    """The evidence that a list is the product's own, from the weakest."""

    NONE = 0
    PARTIAL_NAME = 1
    NAME = 2
    IDENTIFIER = 3  # its URL, SKU or product ID


def clean_text(text: str) -> str:
    """JSON can escape a lone surrogate, which no feed could encode."""
    text = unescape(_TAG.sub(" ", text)).encode(errors="replace").decode()
    return normalize_text(text)[:_MAX_TEXT_LENGTH]


def get_common_prefix(texts: Sequence[str]) -> str:
    pairs = zip(min(texts, default=""), max(texts, default=""), strict=False)
    return "".join(first for first, _ in takewhile(lambda p: p[0] == p[1], pairs))


def get_url_slug(url: str) -> str:
    path = url.partition("?")[0].partition("#")[0]
    return unquote(path.rstrip("/").rpartition("/")[2]).lower()


@dataclass(frozen=True)
class ProductPage:
    """A page, and those of its product's fields that have been extracted."""

    page: Page
    name: str | None = None
    sku: str | None = None
    price: Decimal | None = None
    currency: str | None = None

    @cached_property
    def context(self) -> ParseContext:
        return self.page.create_context()

    @cached_property
    def heading(self) -> re.Match[str] | None:
        """The `<h1>` that has the product's name, or else the first with a text."""
        html, name_key, first = self.page.html, normalize_key(self.name or ""), None
        for position in islice(iter_positions(html, "<h1"), _MAX_HEADINGS):
            match = _HEADING.match(html, position)
            if match and (key := normalize_key(clean_text(match[1]))):
                if name_key in key or key in name_key:
                    return match
                first = first or match
        return first

    @cached_property
    def title(self) -> str:
        return self.name or (clean_text(self.heading[1]) if self.heading else "")

    def rate_ownership(
        self, name: str | None, url: str | None, skus: Iterable[str | None] = ()
    ) -> Ownership:
        """Rate an object with this name, URL or slug, and variants' SKUs."""
        slug = get_url_slug(url or "")
        if slug and slug == get_url_slug(self.page.url):
            return Ownership.IDENTIFIER
        if self.sku and self.sku in skus:
            return Ownership.IDENTIFIER
        key, own_key = normalize_key(name or ""), normalize_key(self.title)
        if key and key == own_key:
            return Ownership.NAME
        # A heading may add the brand or the selected option, but not "Pro".
        has_brand = own_key.endswith(key) and len(key) > _MIN_NAME_OVERLAP * len(
            own_key
        )
        has_option = key == normalize_key(_OPTION_SUFFIX.sub("", self.title))
        if key and not slug and (has_brand or has_option):
            return Ownership.PARTIAL_NAME
        return Ownership.NONE
