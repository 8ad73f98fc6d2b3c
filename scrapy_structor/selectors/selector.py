"""Compiled selectors: where a field is on a template's pages, and how to extract it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

lazy from cssselect import HTMLTranslator

from scrapy_structor.dom.spans import Span
from scrapy_structor.dom.transforms import TextTransform
from scrapy_structor.dom.tree import MEDIA_TAGS, Element, Tree
from scrapy_structor.selectors.scan import JSON_LD_SCRIPTS

_CHILD_OF_MEDIA = re.compile(rf"((?<!\S)(?:{'|'.join(MEDIA_TAGS)})(?![\w-])\S*) > ")


class Locator(NamedTuple):
    """Finds spans. Only the regions that match its CSS are parsed."""

    region: str  # CSS, of plain tag and class names only
    tag: str  # of the region
    steps: tuple[tuple[str, str], ...]  # from the region down: a tag, a class or ""
    source: str
    extent: str
    label_text: str | None = None  # compared as text, never put into a query

    def is_positional(self, value_count: int) -> bool:
        """Whether only an index identifies the value, among `value_count` values."""
        return self.label_text is None and (
            value_count > 1 or "nth-of-type" in self.region
        )


class Selector(NamedTuple):
    locator: Locator
    transform: TextTransform
    position: int = 0  # among the matches that give a value
    value_count: int | None = None  # rows shift, so `position` may need this many
    confidence: float = 0

    def accepts_count(self, value_count: int) -> bool:
        return self.position < value_count and self.value_count in (None, value_count)


class Match(NamedTuple):
    """A span that a locator found."""

    locator: Locator
    span: Span
    region: Element
    number: int  # of the region on the page, from 1
    tree: Tree | None = None  # of the region; None for a value in JSON
    parts: Sequence[Match] = ()  # of a list over several regions

    @property
    def xpath(self) -> str:
        xpaths = (
            part.span.xpath(part.region, f"({_get_region_xpath(part)})[{part.number}]")
            for part in self.parts or [self]
        )
        return " | ".join(dict.fromkeys(xpaths))


def _get_region_xpath(match: Match) -> str:
    if match.locator.region != JSON_LD_SCRIPTS:
        return _convert_css_to_xpath(match.locator.region or match.locator.tag)
    media_type = HTMLTranslator.xpath_literal(match.region.get("type"))
    return f"//script[@type = {media_type}]"


@lru_cache(maxsize=1024)
def _convert_css_to_xpath(css: str) -> str:
    return HTMLTranslator().css_to_xpath(_CHILD_OF_MEDIA.sub(r"\1 ", css), prefix="//")
