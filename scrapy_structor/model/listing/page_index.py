"""The links, images and amounts of a page, indexed by the elements that hold them."""

import re
from collections import Counter
from functools import cache, cached_property, partial

import numpy as np

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.tree import Element
from scrapy_structor.dom.visibility import Stylesheet
from scrapy_structor.dom.words import get_name_text
from scrapy_structor.model.arrays import Flags, Integers, to_flags, to_integers
from scrapy_structor.values.currency import get_sign_pattern
from scrapy_structor.values.link import parse_url

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
DIGIT = re.compile(r"\d")
_FORMATTED_AMOUNT = re.compile(r"\d[.,](?:\d\d(?![.,/]?\d)|-)")
_NOT_A_PAGE = re.compile(r"\s*(?:#|$|javascript:|mailto:|tel:)", re.IGNORECASE)
_MAX_PRICE_LENGTH = 50


class PageIndex:
    """Arrays have one entry for each element, or for each text node."""

    def __init__(self, document: Document) -> None:
        self.page, self.tree = document.page, document.tree
        self.context = self.page.create_context()
        self.elements = elements = self.tree.elements
        self.indices = {element: index for index, element in enumerate(elements)}
        self.tags = np.array([element.tag[:12] for element in elements], str)
        self.starts = to_integers([element.start for element in elements])
        self.ends = to_integers([element.end for element in elements])
        self.parents = [self.indices[e.parent or e] for e in elements]
        stops = list(range(1, len(elements) + 1))
        for index, parent in reversed(list(enumerate(self.parents))):
            stops[parent] = max(stops[parent], stops[index])
        self.stops = to_integers(stops)  # element i holds elements[i:stops[i]]
        self.hrefs = [_get_href(e) if e.tag == "a" else "" for e in elements]
        self.texts = [node.text for node in self.tree.nodes]
        self.resolve_url = cache(partial(parse_url, context=self.context))
        self.get_name_text = cache(get_name_text)
        self._appearances: dict[Element | None, int] = {None: 0}

    def count_elements(self, is_counted: Flags) -> Integers:
        """For each element, how many of its subtree's elements are flagged."""
        totals = np.concatenate([[0], is_counted.cumsum()])
        return to_integers(totals[self.stops] - totals[:-1])

    def get_subtree(self, index: int) -> list[Element]:
        return self.elements[index : self.stops[index]]

    def get_appearance(self, element: Element) -> int:
        """The `Appearance` flags of `element` and its ancestors."""
        pending = []
        ancestor: Element | None = element
        while ancestor and ancestor not in self._appearances:
            pending.append(ancestor)
            ancestor = ancestor.parent
        for ancestor in reversed(pending):
            own = self._stylesheet.compute_appearance(ancestor)
            self._appearances[ancestor] = self._appearances[ancestor.parent] | own
        return self._appearances[element]

    @cached_property
    def _stylesheet(self) -> Stylesheet:
        return Stylesheet(self.tree)

    @cached_property
    def is_price(self) -> Flags:
        """By text node. The currency sign may be in an adjacent node."""
        is_price = np.zeros(len(self.texts), bool)
        for index, text in enumerate(self.texts):
            if len(text) <= _MAX_PRICE_LENGTH and DIGIT.search(text):
                nearby = self.texts[max(index - 1, 0) : index + 2]
                signs = [sign for sign in nearby if len(sign) <= 3]
                is_price[index] = bool(
                    get_sign_pattern().search(" ".join([text, *signs]))
                    or (len(text) <= 12 and _FORMATTED_AMOUNT.search(text))
                )
        return is_price

    @cached_property
    def is_image(self) -> Flags:
        return to_flags(
            e.tag in ("img", "picture") or "url(" in e.get("style")
            for e in self.elements
        )

    def group_elements(self, members: list[int]) -> Integers:
        """Numbers elements by their path of tags and classes from the root.

        `members` is in document order and includes its ancestors. Of an element's
        classes only the most frequent at its depth counts: "item", not "first".
        """
        elements = [self.elements[index] for index in members]
        counts = Counter((e.depth, name) for e in elements for name in e.classes)
        paths: dict[tuple[int, str, str], int] = {}
        groups = [0] * len(self.elements)
        for index, element in zip(members, elements, strict=True):
            depth = element.depth
            name = max(element.classes, key=lambda c: counts[depth, c], default="")
            path = groups[self.parents[index]], element.tag, name
            groups[index] = paths.setdefault(path, len(paths) + 1)
        return to_integers(groups)


def _get_href(element: Element) -> str:
    href = element.get("href")
    return "" if _NOT_A_PAGE.match(href) else href.strip()
