"""A page's main list of products, and the URL of its next page."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.document import Document
from scrapy_structor.model.arrays import Floats, Integers
from scrapy_structor.model.blas import limit_blas_threads
from scrapy_structor.model.files import VECTORS_FILE, get_shipped_directory
from scrapy_structor.model.listing.candidate_features import encode_candidates
from scrapy_structor.model.listing.candidates import (
    FINDERS,
    NEXT_PAGE,
    Candidate,
    find_page_links,
)
from scrapy_structor.model.listing.cards import CARD, PAGE, encode_cards, propose_cards
from scrapy_structor.model.listing.network import Inputs, compute_logits
from scrapy_structor.model.listing.page_index import PageIndex
from scrapy_structor.model.numpy_backend import NumpyBackend
from scrapy_structor.model.weights import load_ensemble
from scrapy_structor.model.word_vectors import load_word_vectors
from scrapy_structor.selectors.extracted_value import ExtractedValue, ExtractedValues
from scrapy_structor.values.currency import find_signs, get_sign_pattern
from scrapy_structor.values.price import get_price_currency
from scrapy_structor.values.text import normalize_key
from scrapy_structor.verticals.product_list import ListedProduct

LISTING_FILE = "listing.safetensors"
# Below 0.5, as the few real listings in training leave unseen ones underconfident.
MIN_LISTING_PROBABILITY = 0.4
_CARD_THRESHOLD = 0.5


class ListingPrediction(NamedTuple):
    probability: float  # that the page is a product listing
    values: ExtractedValues  # empty for a page with no product cards


class Choice(NamedTuple):
    candidate: Candidate
    probability: float


class ListingPredictor:
    def __init__(self, weights_path: Path) -> None:
        self._members = load_ensemble(weights_path, NumpyBackend())
        self._vectors = load_word_vectors(get_shipped_directory() / VECTORS_FILE)

    def predict(
        self, document: Document, min_probability: float, min_confidence: float
    ) -> ListingPrediction:
        """A page below `min_probability` has no values.

        Products, and their fields, below `min_confidence` are left out.
        """
        index = PageIndex(document)
        cards, groups = propose_cards(index)
        if not len(cards):
            return ListingPrediction(0, {})
        inputs = encode_cards(index, cards, groups, self._vectors)
        page_logits = self._score(PAGE, inputs)
        probability = float(_apply_sigmoid(page_logits).max())
        if probability < min_probability:
            return ListingPrediction(probability, {})
        # Only PAGE is trained on the related products of detail pages.
        confidences = _apply_sigmoid((page_logits + self._score(CARD, inputs)) / 2)
        confidences /= confidences.max()  # a listing has at least one card
        rows = _suppress_overlaps(
            index, cards, confidences, max(min_confidence, _CARD_THRESHOLD)
        )
        selected = cards[rows].tolist()
        if not (products := self._extract_products(index, selected, min_confidence)):
            return ListingPrediction(probability, {})
        first, last = index.elements[selected[0]], index.elements[selected[-1]]
        names = tuple(product.name or "" for product in products)
        values = {
            "products": ExtractedValue(
                Value(names, products, "|".join(str(p.url) for p in products)),
                round(float(confidences[rows].mean()), 3),
                first.find_container(first.start, last.end).xpath(),
            )
        }
        links = find_page_links(index, selected)
        for link, confidence in self._choose(index, NEXT_PAGE, links).values():
            values[NEXT_PAGE] = ExtractedValue(
                Value((link.element.get("href"),), (link.value,), link.value),
                round(confidence, 3),
                f"{link.element.xpath()}/@href",
            )
        return ListingPrediction(probability, values)

    def _extract_products(
        self, index: PageIndex, cards: Sequence[int], min_confidence: float
    ) -> tuple[ListedProduct, ...]:
        fields: dict[int, dict[str, Candidate]] = defaultdict(dict)
        for head, find_candidates in FINDERS.items():
            candidates = [c for card in cards for c in find_candidates(index, card)]
            for card, choice in self._choose(index, head, candidates).items():
                if choice.probability >= min_confidence:
                    fields[card][head] = choice.candidate
        products: dict[str, ListedProduct] = {}
        for card in cards:
            chosen = fields[card]
            product = ListedProduct(**{name: c.value for name, c in chosen.items()})
            if price := chosen.get("price"):
                product.currency = _get_currency(index, price)
            if product.url and product.name:
                products.setdefault(product.url, product)
        return tuple(products.values())

    def _choose(
        self, index: PageIndex, head: str, candidates: list[Candidate]
    ) -> dict[int, Choice]:
        """By card, the likeliest value in a softmax where "none" has the logit 0."""
        if not candidates:
            return {}
        inputs = encode_candidates(index, head, candidates, self._vectors)
        odds = np.exp(self._score(head, inputs))
        cards = inputs.groupings[1]
        probabilities = odds / (1 + np.bincount(cards, odds)[cards])
        by_value: dict[object, Choice] = {}
        for row in np.argsort(-probabilities):
            candidate = candidates[row]
            value = _get_value_key(head, candidate)
            best, total = by_value.get((candidate.card, value), (candidate, 0))
            by_value[candidate.card, value] = Choice(
                best, total + probabilities[row].item()
            )
        ranked = sorted(by_value.values(), key=lambda choice: choice.probability)
        return {choice.candidate.card: choice for choice in ranked}

    def _score(self, head: str, inputs: Inputs) -> Floats:
        with limit_blas_threads():
            logits = [
                compute_logits(weights, head, inputs, self._vectors)
                for weights in self._members
            ]
        return np.asarray(np.mean(logits, 0).clip(-50, 50), np.float32)


def _apply_sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)), np.float32)


def _get_value_key(head: str, candidate: Candidate) -> object:
    """Candidates with the same key are one answer, as an image's sizes are."""
    if head == "image_url":
        return candidate.element.parent
    return normalize_key(candidate.text) if head == "name" else candidate.value


def _get_currency(index: PageIndex, price: Candidate) -> str | None:
    """The sign may be a text node of its own."""
    text = price.text
    if not find_signs(text):
        nearby = index.texts[max(price.start - 1, 0) : price.end + 1]
        text = next(filter(get_sign_pattern().fullmatch, nearby), text)
    return get_price_currency(text, index.context)


def _suppress_overlaps(
    index: PageIndex, cards: Integers, probabilities: Floats, threshold: float
) -> list[int]:
    """Non-maximum suppression: the rows of the likeliest of nested cards."""
    is_covered = np.zeros(len(index.elements), bool)
    selected = []
    for row in np.argsort(-probabilities, stable=True):
        subtree = is_covered[cards[row] : index.stops[cards[row]]]
        if probabilities[row] >= threshold and not subtree.any():
            subtree[:] = True
            selected.append(int(row))
    return sorted(selected)


@cache
def load_listing_predictor() -> ListingPredictor:
    """With the shipped weights, which STRUCTOR_MODEL does not replace."""
    return ListingPredictor(get_shipped_directory() / LISTING_FILE)
