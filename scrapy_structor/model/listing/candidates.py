"""Candidates for the fields of a card and for the next page."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from scrapy_structor.dom.spans import get_largest_image
from scrapy_structor.dom.tree import Element, normalize_text
from scrapy_structor.model.listing.page_index import DIGIT, PageIndex
from scrapy_structor.values.link import parse_image_url
from scrapy_structor.values.price import find_prices, parse_price

NEXT_PAGE = "next_page_url"
_MAX_SPAN_NODES = 6
_MAX_NAME_LENGTH = 300
_MAX_PRICE_LENGTH = 80
_MAX_PAGE_LINK_LENGTH = 30
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|webp|avif|gif|svg)\b", re.IGNORECASE)
_IMAGE_URL = re.compile(r"(?:https?:|\.{0,2}/|[\w-]+[/.])[^<>\"]*")
_BACKGROUND = re.compile(r"""url\(\s*['"]?([^'"()]+)""")


class Candidate(NamedTuple):
    card: int  # the index of the card's element
    element: Element
    start: int  # it covers nodes[start:end]
    end: int
    attribute: str  # empty for text
    text: str
    value: Any


def find_links(index: PageIndex, card: int) -> Iterator[Candidate]:
    for element in index.get_subtree(card):
        href = index.hrefs[index.indices[element]]
        if href and (url := index.resolve_url(href)):
            yield Candidate(card, element, element.start, element.end, "", href, url)


def find_names(index: PageIndex, card: int) -> Iterator[Candidate]:
    for element, start, end, text in _iter_spans(index, card):
        if len(text) <= _MAX_NAME_LENGTH and any(map(str.isalpha, text)):
            yield Candidate(card, element, start, end, "", text, text)
    for element in index.get_subtree(card):
        for attribute in ("alt", "title") if element.tag in ("a", "img") else ():
            if text := normalize_text(element.get(attribute)[:_MAX_NAME_LENGTH]):
                start = element.start
                yield Candidate(card, element, start, start, attribute, text, text)


def find_amounts(index: PageIndex, card: int) -> Iterator[Candidate]:
    """A longer span counts only if it reads differently, as "$19" and "$19 99" do."""
    seen: dict[str, set[int]] = defaultdict(set)
    for element, start, end, span_text in _iter_spans(index, card):
        for text in find_prices(span_text[:_MAX_PRICE_LENGTH]):
            if seen[text].isdisjoint(range(start, end)) and (
                amount := parse_price(text, index.context)
            ):
                seen[text].update(range(start, end))
                yield Candidate(card, element, start, end, "", text, amount)


def find_images(index: PageIndex, card: int) -> Iterator[Candidate]:
    """Any attribute may hold the URL, as every lazy loader names its own."""
    for element in index.get_subtree(card):
        sources = element.source.iter() if element.tag == "noscript" else ()
        for source in sources or [element.source]:
            is_image = source.tag in ("img", "source")
            for attribute, text in source.items():
                if attribute == "style":
                    text = match[1] if (match := _BACKGROUND.search(text)) else ""
                elif attribute in ("alt", "title", "href", "class", "type") or not (
                    (is_image and "/" in text) or _IMAGE_FILE.search(text)
                ):
                    continue
                elif attribute.endswith("set"):
                    text = get_largest_image(text)
                if _IMAGE_URL.fullmatch(text := text.strip(", \t\r\n")) and (
                    url := parse_image_url(text, index.context)
                ):
                    start = element.start
                    yield Candidate(card, element, start, start, attribute, text, url)


def find_page_links(index: PageIndex, cards: Sequence[int]) -> list[Candidate]:
    """Links outside `cards` that have a short text and a number or query in the URL."""
    is_outside = np.ones(len(index.elements), bool)
    for card in cards:
        is_outside[card : index.stops[card]] = False
    candidates = []
    for position in np.flatnonzero(is_outside & np.isin(index.tags, ("a", "link"))):
        element = index.elements[position]
        start, end, href = element.start, element.end, index.hrefs[position]
        text = index.tree.get_text(start, min(end, start + _MAX_SPAN_NODES))
        if "next" in element.get("rel").lower().split():
            href = href or element.get("href").strip()
        elif len(text) > _MAX_PAGE_LINK_LENGTH or not (
            "?" in href or DIGIT.search(href)
        ):
            continue
        url = href and index.resolve_url(href)
        if url and url.partition("#")[0] != index.page.url:
            candidates.append(Candidate(0, element, start, end, "", text, url))
    return candidates


FINDERS: dict[str, Callable[[PageIndex, int], Iterator[Candidate]]] = {
    "url": find_links,
    "name": find_names,
    "price": find_amounts,
    "image_url": find_images,
}


def _iter_spans(index: PageIndex, card: int) -> Iterator[tuple[Element, int, int, str]]:
    """Each text node of the card, then each element of a few nodes, innermost first."""
    for start in range(index.starts[card], index.ends[card]):
        yield index.tree.nodes[start].element, start, start + 1, index.texts[start]
    seen = set()
    for element in reversed(index.get_subtree(card)):
        span = start, end = element.start, element.end
        if 1 < end - start <= _MAX_SPAN_NODES and span not in seen:
            seen.add(span)
            yield element, start, end, index.tree.get_text(start, end)
