"""Labels that an unlabelled page's own redundancy gives."""

from collections import Counter, defaultdict

from pretraining.listing.pages import Row
from scrapy_structor.dom.visibility import Appearance
from scrapy_structor.model.arrays import Integers
from scrapy_structor.model.listing.candidates import FINDERS
from scrapy_structor.model.listing.page_index import PageIndex
from scrapy_structor.values.text import normalize_key

_MIN_CARDS = 3
_MAX_PRICES = 4  # of a card
_MIN_NAME_LENGTH = 9


def find_priced_cards(index: PageIndex, cards: Integers, groups: Integers) -> list[int]:
    """The largest group of cards with a price, an image and a link of their own."""
    images = index.count_elements(index.is_image)
    by_group: dict[int, dict[str, int]] = defaultdict(dict)
    for card, group in zip(cards.tolist(), groups.tolist(), strict=True):
        start, end = index.starts[card], index.ends[card]
        has_name = max(map(len, index.texts[start:end])) >= _MIN_NAME_LENGTH
        price_count = index.is_price[start:end].sum()
        if images[card] and has_name and 0 < price_count <= _MAX_PRICES:
            href = next(filter(None, index.hrefs[card : index.stops[card]]))
            by_group[group].setdefault(href, card)
    largest = max(by_group.values(), key=len, default={})
    return list(largest.values()) if len(largest) >= _MIN_CARDS else []


def infer_rows(index: PageIndex, cards: list[int]) -> dict[int, Row]:
    """A name is a text that an `alt` repeats, and a price the only one not struck."""
    rows: dict[int, Row] = {}
    for card in cards:
        alts = {
            normalize_key(element.get("alt")) for element in index.get_subtree(card)
        }
        names = {
            text
            for text in index.texts[index.starts[card] : index.ends[card]]
            if len(text) >= _MIN_NAME_LENGTH and normalize_key(text) in alts
        }
        row = rows.setdefault(card, {})
        if len(names) == 1:
            row["name"] = name = names.pop()
            for link in FINDERS["url"](index, card):
                if name in index.texts[link.start : link.end]:
                    row["url"] = link.value
        amounts = {
            amount.value
            for amount in FINDERS["price"](index, card)
            if index.is_price[amount.start : amount.end].any()
            and not index.get_appearance(amount.element) & Appearance.STRUCK
        }
        if len(amounts) == 1:
            row["price"] = amounts.pop()
    return rows


def infer_images(index: PageIndex, rows: dict[int, Row]) -> dict[int, Row]:
    """Adds the URLs of the first image whose `alt` is the row's name.

    A URL that most cards have is a placeholder.
    """
    images = {card: list(FINDERS["image_url"](index, card)) for card in rows}
    counts = Counter(url for own in images.values() for url in {c.value for c in own})
    labelled = {}
    for card, row in rows.items():
        name = normalize_key(row.get("name", ""))
        named = [c for c in images[card] if normalize_key(c.element.get("alt")) == name]
        urls = [
            image.value
            for image in named
            if image.element is named[0].element
            and "src" in image.attribute
            and counts[image.value] <= len(rows) / 2
        ]
        labelled[card] = {"image_url": urls} | row if name and urls else row
    return labelled
