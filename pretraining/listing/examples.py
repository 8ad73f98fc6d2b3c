"""Training examples from labelled, weakly labelled and generated pages."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from lxml import etree
from numpy.typing import NDArray
from w3lib.url import canonicalize_url

from pretraining.listing.page_generator import (
    EMPTY_LAYOUT,
    GeneratedPage,
    extract_layout,
    generate_listing,
    generate_negative,
)
from pretraining.listing.pages import Row, SavedPage
from pretraining.listing.style import ShopStyle
from pretraining.listing.weak_labels import find_priced_cards, infer_images, infer_rows
from scrapy_structor.dom.document import Document
from scrapy_structor.model.arrays import Integers
from scrapy_structor.model.listing.candidate_features import encode_candidates
from scrapy_structor.model.listing.candidates import (
    FINDERS,
    NEXT_PAGE,
    Candidate,
    find_page_links,
)
from scrapy_structor.model.listing.cards import CARD, encode_cards, propose_cards
from scrapy_structor.model.listing.network import Inputs
from scrapy_structor.model.listing.page_index import PageIndex
from scrapy_structor.model.word_vectors import WordVectors
from scrapy_structor.values.text import normalize_key

UNLABELLED = -1
_MAX_CARDS = 10  # of a page, for the heads of the fields
_DETAIL_PAGE_SHARE = 0.3  # articles and recipes are many, and easy negatives


@dataclass
class Example:
    head: str
    source: str  # "labelled", "weak", "generated", or the type of a negative page
    site: str
    fold: int
    inputs: Inputs
    labels: NDArray[np.int8]  # [rows]: 0, 1 or UNLABELLED


class ExampleBuilder:
    def __init__(
        self, pages: Sequence[SavedPage], vectors: WordVectors, seed: int
    ) -> None:
        self._vectors, self._seed = vectors, seed
        # A generated page takes names only from its own fold.
        self._names: dict[int, list[str]] = defaultdict(list)
        self._categories: dict[int, list[str]] = defaultdict(list)
        for page in pages:
            self._categories[page.fold] += page.categories
            names = [row["name"] for row in page.rows[:4]]
            names += [page.product_name] * (page.page_type == "product")
            self._names[page.fold] += filter(str.strip, names)

    def build_examples(self, saved: SavedPage) -> list[Example]:
        rng = random.Random(f"{self._seed} {saved.url}")
        if saved.page_type == "detail" and rng.random() > _DETAIL_PAGE_SHARE:
            return []
        return [
            Example(
                head, source, saved.site, saved.fold, inputs, np.array(labels, np.int8)
            )
            for source, (head, inputs, labels) in self._encode_page(saved, rng)
        ]

    def _encode_page(
        self, saved: SavedPage, rng: random.Random
    ) -> Iterator[tuple[str, Encoded]]:
        page = saved.load_page()
        index = PageIndex(Document(page))
        cards, groups = propose_cards(index)
        if saved.page_type == "listing":
            for encoded in self._encode_listing(index, saved.rows, saved.next_page_url):
                yield "labelled", encoded
            return
        priced_cards = find_priced_cards(index, cards, groups)
        # Adverts for cars or flats may pass for products, so they are not negatives.
        if saved.page_type != "shop" and not (
            saved.page_type == "index" and priced_cards
        ):
            for encoded in self._encode_cards(index, cards, groups, [0] * len(cards)):
                yield saved.page_type, encoded
        if saved.page_type in ("shop", "product"):
            for encoded in self._encode_fields(index, infer_rows(index, priced_cards)):
                yield "weak", encoded
        if saved.page_type in ("shop", "index"):
            links = find_page_links(index, [])
            if urls := [c.value for c in links if c.element.get("rel") == "next"]:
                for encoded in self._encode_next_page(
                    index, links, urls[0], is_weak=True
                ):
                    yield "weak", encoded
        if saved.page_type == "product":
            sources = [index.elements[card].source for card in priced_cards]
            for generated, has_layout in self._generate_pages(
                saved, page.html, sources, rng
            ):
                index = PageIndex(Document(generated.page))
                source = "generated" if generated.rows else "generated negative"
                for encoded in self._encode_listing(index, *generated[1:]):
                    if encoded[0] != CARD or has_layout:
                        yield source, encoded

    def _generate_pages(
        self, saved: SavedPage, html: str, cards: list[Any], rng: random.Random
    ) -> Iterator[tuple[GeneratedPage, bool]]:
        """From a detail page's layout and the lxml elements of its related products."""

        def draw_style() -> ShopStyle:
            names = rng.choices(self._names[saved.fold], k=60)
            return ShopStyle(rng.random(), names, self._categories[saved.fold] or names)

        layout = extract_layout(html)
        real_cards = [
            etree.tostring(card, method="html", encoding="unicode", with_tail=False)
            for card in cards
            if card.tag not in ("td", "tr")
        ]
        yield generate_listing(draw_style(), layout, real_cards), True
        if rng.random() < 0.5:
            yield generate_negative(draw_style(), layout), True
        for _ in range(2):  # cheap to parse
            yield generate_listing(draw_style(), EMPTY_LAYOUT, []), False

    def _encode_listing(
        self, index: PageIndex, rows: list[Row], next_page_url: str | None
    ) -> Iterator[Encoded]:
        cards, groups = propose_cards(index)
        labels, rows_by_card = locate_rows(index, cards, groups, rows)
        yield from self._encode_cards(index, cards, groups, labels)
        if rows_by_card:
            yield from self._encode_fields(index, rows_by_card)
            links = find_page_links(index, list(rows_by_card))
            yield from self._encode_next_page(index, links, next_page_url)

    def _encode_cards(
        self, index: PageIndex, cards: Integers, groups: Integers, labels: list[int]
    ) -> Iterator[Encoded]:
        if len(cards):
            yield CARD, encode_cards(index, cards, groups, self._vectors), labels

    def _encode_fields(
        self, index: PageIndex, rows: dict[int, Row]
    ) -> Iterator[Encoded]:
        rows = infer_images(index, rows)
        cards = sorted(rows)
        cards = cards[:: max(len(cards) // _MAX_CARDS, 1)]
        for head, find_candidates in FINDERS.items():
            if not any(head in rows[card] for card in cards):
                continue
            candidates = [c for card in cards for c in find_candidates(index, card)]
            labels = [label_candidate(index, head, c, rows[c.card]) for c in candidates]
            # Where no candidate has the label's value, "none" would be a false answer.
            solved = {
                c.card for c, label in zip(candidates, labels, strict=True) if label
            }
            labels = [
                label if c.card in solved or rows[c.card][head] is None else UNLABELLED
                for c, label in zip(candidates, labels, strict=True)
            ]
            if max(labels, default=UNLABELLED) != UNLABELLED:
                yield (
                    head,
                    encode_candidates(index, head, candidates, self._vectors),
                    labels,
                )

    def _encode_next_page(
        self,
        index: PageIndex,
        links: list[Candidate],
        url: str | None,
        is_weak: bool = False,
    ) -> Iterator[Encoded]:
        links = [link for link in links if not is_weak or link.element.tag == "a"]
        labels = [int(bool(url) and is_same_url(link.value, url)) for link in links]
        if is_weak:  # the attribute gave the label
            for link in links:
                link.element.source.attrib.pop("rel", None)
        if links and (any(labels) or not url):
            yield (
                NEXT_PAGE,
                encode_candidates(index, NEXT_PAGE, links, self._vectors),
                labels,
            )


type Encoded = tuple[str, Inputs, list[int]]  # a head, its inputs, and their labels


def is_same_url(first: str | None, second: str | None) -> bool:
    if first == second:
        return True
    # Canonicalizing is slow, and changes no letter or digit outside an escape.
    if "%" not in f"{first}{second}" and len(first or "") != len(second or ""):
        return False
    return canonicalize_url(first or "") == canonicalize_url(second or "")


def label_candidate(index: PageIndex, head: str, candidate: Candidate, row: Row) -> int:
    if head not in row:
        return UNLABELLED
    if (expected := row[head]) is None:
        return 0
    if head == "url":
        return is_same_url(candidate.value, index.resolve_url(expected))
    if head == "name":
        return normalize_key(candidate.value) == normalize_key(expected)
    if head == "price":
        return bool(candidate.value == Decimal(expected))
    return candidate.value in map(index.resolve_url, expected)


def locate_rows(
    index: PageIndex, cards: Integers, groups: Integers, rows: list[Row]
) -> tuple[list[int], dict[int, Row]]:
    """Returns a label for each of `cards`, and the row of each product's best card."""
    numbers = {
        row.get("fragment")
        or canonicalize_url(index.resolve_url(row["url"]) or ""): number
        for number, row in enumerate(rows)
    }
    is_marked = any("fragment" in row for row in rows)
    numbers_by_href: dict[str, int | None] = {}
    matches: dict[int, list[int]] = defaultdict(list)  # by row: positions in `cards`
    for position, card in enumerate(cards.tolist()):
        hrefs = set(filter(None, index.hrefs[card : index.stops[card]]))
        for href in hrefs - numbers_by_href.keys():
            key = (
                href.rpartition("#")[2]
                if is_marked
                else canonicalize_url(index.resolve_url(href) or "")
            )
            numbers_by_href[href] = numbers.get(key)
        found = {
            number for href in hrefs if (number := numbers_by_href[href]) is not None
        }
        if len(found) == 1:
            matches[found.pop()].append(position)
    match_counts = Counter(
        group for positions in matches.values() for group in set(groups[positions])
    )
    images = index.count_elements(index.is_image)[cards]
    sizes = index.ends[cards] - index.starts[cards]
    prices = [index.is_price[index.starts[c] : index.ends[c]].sum() for c in cards]
    labels, rows_by_card = [0] * len(cards), {}
    for number, positions in matches.items():
        best = max(positions, key=lambda p: (prices[p] > 0, match_counts[groups[p]]))
        for position in positions:
            if not cards[best] <= cards[position] < index.stops[cards[best]]:
                labels[position] = UNLABELLED  # a wrapper, or a copy in a carousel
            elif prices[position] == prices[best] and bool(images[position]) == bool(
                images[best]
            ):
                labels[position] = 1 if 3 * sizes[position] > 2 * sizes[best] else 0
        rows_by_card[int(cards[best])] = rows[number]
    return labels, rows_by_card
