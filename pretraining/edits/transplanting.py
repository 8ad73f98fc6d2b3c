"""One shop's price block in another shop's page, for more real-looking discounts."""

import random
from copy import deepcopy
from typing import NamedTuple

from pretraining.edits import dom
from pretraining.edits.dom import Element
from pretraining.edits.editor import PageEditor
from pretraining.edits.structured_data import update_entity
from scrapy_structor.labels.label import Label, LabelledPage

_PRICE_FIELDS = ("price", "regular_price")
# A block may state these too.
_OTHER_FIELDS = ("availability", "brand", "sku", "gtin", "rating", "review_count")
_MAX_BLOCK_LENGTH = 220


class PriceBlock(NamedTuple):
    element: Element
    labels: dict[str, Label]

    @property
    def has_discount(self) -> bool:
        return bool(self.labels["regular_price"].shown)


def copy_price_block(labelled: LabelledPage, rng: random.Random) -> PriceBlock | None:
    editor = PageEditor.from_page(labelled, rng)
    if editor is None or (block := _find_block(editor)) is None:
        return None
    if (label := editor.labels.get("regular_price")) is None:
        return None
    former = editor.find_amounts("regular_price")
    if not (label.is_none or any(block in dom.get_lineage(e) for e in former)):
        return None
    for element in [e for e in block.iterdescendants() if not editor.is_visible(e)]:
        dom.remove_element(element)
    labels = {name: editor.labels[name] for name in _PRICE_FIELDS}
    return PriceBlock(deepcopy(block), labels)


def insert_price_block(
    labelled: LabelledPage, donor: PriceBlock, rng: random.Random
) -> LabelledPage | None:
    """`labelled` has no structured data, which would still give its own price."""
    editor = PageEditor.from_page(labelled, rng)
    if editor is None or (block := _find_block(editor)) is None:
        return None
    copies = [
        element for name in _PRICE_FIELDS for element in editor.find_amounts(name)
    ]
    block.getparent().replace(block, deepcopy(donor.element))
    for element in copies:
        if not editor.contains_anchor(element):
            dom.remove_element(element)
    editor.labels |= donor.labels
    editor.drop_labels(*_OTHER_FIELDS)
    if editor.chance(0.5):
        is_stale = donor.has_discount and editor.chance(0.35)
        price = editor.get_typed(_PRICE_FIELDS[is_stale])
        update_entity(editor, "Product", offers={"@type": "Offer", "price": price})
    return editor.build_page()


def _find_block(editor: PageEditor) -> Element | None:
    """Return the price's largest short container that is apart from the heading."""
    if editor.price is None:
        return None
    excluded = dom.get_lineage(editor.heading)
    containers = [
        element
        for element in dom.get_lineage(editor.price)
        if element not in excluded
        and element.tag not in ("td", "tr", "tbody")
        and len(dom.get_text(element)) <= _MAX_BLOCK_LENGTH
    ]
    return containers[-1] if containers else None
