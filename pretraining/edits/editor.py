"""The state of one page being edited: its tree, its labels and their elements."""

import random
import re
import tomllib
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

from pretraining.edits import dom
from pretraining.edits.dom import Element
from pretraining.edits.money import MoneyFormat
from scrapy_structor.labels.label import Label, LabelledPage
from scrapy_structor.values.price import find_prices, parse_price
from scrapy_structor.values.text import normalize_key

PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
_COUNTRY_LANGUAGES = {"at": "de", "br": "pt", "mx": "es", "ar": "es", "cl": "es"}
_ATOMIC_TAGS = {"a", "button", "label", "del", "s", "strike", "h1", "h2", "h3", "dt"}
_MAX_MATCHES = 40


class PageEditor:
    """Searches cover the original page's text only, never what an edit inserted."""

    def __init__(
        self, labelled: LabelledPage, root: Element, rng: random.Random
    ) -> None:
        self.labelled, self.root, self.rng = labelled, root, rng
        self.body = root.find("body")
        self.labels = dict(labelled.labels)  # edits replace a Truth, never mutate it
        self.context = labelled.page.create_context()
        country = _COUNTRY_LANGUAGES.get(self.context.country, self.context.country)
        language = self.context.language[:2] or country
        self.language = language if language in PHRASES else "en"
        self.hiding_selectors = dom.find_hiding_selectors(root)
        self.text_nodes: list[tuple[Element, str]] = []  # the parent and the text
        for text in self.body.xpath(".//text()[normalize-space()]"):
            parent = text.getparent().getparent() if text.is_tail else text.getparent()
            if parent.tag not in ("script", "style"):
                self.text_nodes.append((parent, str(text)))
        keys = [normalize_key(text) for _, text in self.text_nodes]
        self._page_key = "".join(keys)
        self._offsets = [0, *accumulate(map(len, keys))]
        self._indexes = {node: i for i, (node, _) in enumerate(self.text_nodes)}
        self._heading_index = 0
        self.heading = self._find_heading()
        if self.heading is not None:
            self._heading_index = self._get_index(self.heading)

    @classmethod
    def from_page(cls, labelled: LabelledPage, rng: random.Random) -> Self | None:
        """Return None for a page that has no body or does not show its name."""
        if (root := dom.parse_html(labelled.page.html)) is None:
            return None
        editor = cls(labelled, root, rng)
        return None if editor.heading is None else editor

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def choose_phrase(self, key: str) -> str:
        """Return a phrase in the page's language, with `{n}` replaced by a number."""
        phrases: str = PHRASES[self.language].get(key) or PHRASES["common"][key]
        phrase = self.rng.choice(phrases.split("|")).strip()
        return phrase.replace("{n}", str(self.rng.choice((2, 3, 4, 5, 6, 10, 12))))

    def get_shown(self, field: str) -> list[str]:
        return self.labels[field].shown if field in self.labels else []

    def get_typed(self, field: str) -> str:
        typed = self.labels[field].typed if field in self.labels else []
        return str(typed[0]) if typed else ""

    def is_absent(self, field: str) -> bool:
        return field in self.labels and self.labels[field].is_none

    def drop_labels(self, *fields: str) -> None:
        for field in fields:
            self.labels.pop(field, None)

    def set_label(self, field: str, shown: str, typed: object = None) -> None:
        self.labels[field] = Label([shown], [], [] if typed is None else [str(typed)])

    def is_attached(self, element: Element) -> bool:
        return dom.get_lineage(element)[-1] is self.root

    def is_visible(self, element: Element) -> bool:
        hidden = dom.is_hidden(element, self.hiding_selectors)
        return not hidden and self.is_attached(element)

    def get_distance(self, element: Element) -> int:
        """Count text nodes from the heading; those before it count four times."""
        offset = self._get_index(element) - self._heading_index
        return offset if offset >= 0 else -4 * offset

    def find_all(self, texts: Iterable[str], max_extra: int = 40) -> list[Element]:
        """Return the smallest elements containing one of `texts`, nearest first.

        An element may have up to `max_extra` further letters.
        """
        elements = []
        for key in dict.fromkeys(filter(None, map(normalize_key, texts))):
            matches = re.finditer(re.escape(key), self._page_key)
            for match, _ in zip(matches, range(_MAX_MATCHES), strict=False):
                first, last = (
                    self.text_nodes[bisect_right(self._offsets, offset) - 1][0]
                    for offset in (match.start(), match.end() - 1)
                )
                lineage = dom.get_lineage(last)
                element = next(
                    (e for e in dom.get_lineage(first) if e in lineage), None
                )
                if element in (None, self.body) or not self.is_attached(element):
                    continue
                found = normalize_key(dom.get_text(element))
                if key in found and len(found) <= len(key) + max_extra:
                    elements.append(element)
        return sorted(dict.fromkeys(elements), key=self.get_distance)

    def find_field(self, field: str, max_extra: int = 40) -> Element | None:
        elements = self.find_all(self.get_shown(field), max_extra)
        return next(filter(self.is_visible, elements), None)

    def find_amounts(self, field: str) -> list[Element]:
        """Return the elements that show the labelled amount, hidden ones included."""
        if not (typed := self.get_typed(field)):
            return []
        return [
            element
            for element in self.find_all(self.get_shown(field))
            if Decimal(typed) in self.parse_amounts(element)
        ]

    def parse_amounts(self, element: Element) -> list[Decimal | None]:
        prices = find_prices(dom.get_text(element))
        return [parse_price(price, self.context) for price in prices]

    @cached_property
    def money(self) -> MoneyFormat | None:
        if not (self.get_shown("price") and self.get_typed("price")):
            return None
        amount, currency = Decimal(self.get_typed("price")), self.get_typed("currency")
        return MoneyFormat.from_price(self.get_shown("price")[0], amount, currency)

    @cached_property
    def price(self) -> Element | None:
        """The visible price nearest to the heading, with its currency sign."""
        elements = self.find_amounts("price") if self.money else []
        element = next(filter(self.is_visible, elements), None)
        if element is None or self.heading in dom.get_lineage(element):
            return None
        key = normalize_key(dom.get_text(element))
        while (parent := element.getparent()) is not self.body:
            if dom.get_text(parent) == dom.get_text(element):
                break
            if normalize_key(dom.get_text(parent)) != key:
                break
            element = parent
        return element

    def choose_anchor(self) -> Element:
        """Return an element of the product's summary, to insert next to."""
        anchors = [self.heading, self.price, self.price]
        statement = self.find_field("availability")
        if statement is not None and self.get_distance(statement) < 80:
            anchors.append(statement)
        return self.rng.choice([e for e in anchors if e is not None])

    def insert_near(
        self, anchor: Element, element: Element, max_levels: int = 2
    ) -> None:
        """Insert before or after `anchor` or one of its short ancestors."""
        for node in dom.get_lineage(anchor)[:4]:
            if node.tag in _ATOMIC_TAGS:
                anchor = node
        levels = self.rng.randint(0, max_levels)
        while (parent := anchor.getparent()) is not self.body:
            text = dom.get_text(parent)
            # A label stays adjacent to its value, and a block never enters a <p>.
            is_label = 0 < len(text) - len(dom.get_text(anchor)) < 25
            is_inline = parent.tag in ("p", "span", "b", "strong", "em", "font")
            if not (is_inline or (len(text) < 150 and (levels > 0 or is_label))):
                break
            anchor, levels = parent, levels - 1
        if anchor.tag in ("td", "th", "tbody", "thead"):
            anchor = next(anchor.iterancestors("tr", "table"), anchor)
        before = self.chance(0.4) and anchor.tag != "dd"
        if anchor.tag == "tr":
            element = dom.create_element("tr", dom.create_element("td", element))
        elif anchor.tag in ("li", "dd"):
            element = dom.create_element(anchor.tag, element)
        dom.insert_sibling(anchor, element, before)

    def contains_anchor(self, element: Element) -> bool:
        anchors = [e for e in (self.heading, self.price) if e is not None]
        return any(element in dom.get_lineage(anchor) for anchor in anchors)

    def get_money(self) -> MoneyFormat:
        """For an edit that has found the price."""
        assert self.money
        return self.money

    def build_page(self, **changes: Any) -> LabelledPage:
        page = replace(self.labelled.page, html=dom.serialize_html(self.root))
        return replace(replace(self.labelled, page=page, labels=self.labels), **changes)

    def _get_index(self, element: Element) -> int:
        indexes = (self._indexes[e] for e in element.iter() if e in self._indexes)
        return next(indexes, self._heading_index)

    def _find_heading(self) -> Element | None:
        fields = ("name", "title", "headline", "model")
        texts = [text for field in fields for text in self.get_shown(field)]
        elements = list(filter(self.is_visible, self.find_all(texts)))
        for tag in ("h1", "h2"):
            for element in elements:
                for node in dom.get_lineage(element)[:4]:
                    if node.tag == tag:
                        return node
        unlinked = (e for e in elements if not e.xpath("ancestor-or-self::a"))
        return next(unlinked, None)
