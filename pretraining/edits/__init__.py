"""Data augmentation: new labelled pages, made by editing labelled pages.

An edit takes a `PageEditor`, updates its tree and labels, and returns False, having
changed nothing, if it does not apply to the page.
"""

import random
from collections.abc import Callable

from pretraining.edits import (
    attributes,
    availability,
    books,
    dates,
    jobs,
    prices,
    ratings,
    recipes,
    related,
    structured_data,
)
from pretraining.edits.editor import PageEditor
from pretraining.edits.hashing import hash_names
from pretraining.edits.not_found import make_not_found_page
from scrapy_structor.labels.label import LabelledPage

__all__ = ["edit_page", "hash_names", "make_not_found_page"]

type Edit = Callable[[PageEditor], bool]

# Each edit's sampling weight. Edits run in this order: removals before insertions, and
# label changes before the distractors that depend on the labels.
EDITS: dict[str, dict[Edit, float]] = {
    "product": {
        attributes.remove_attribute: 1.5,
        attributes.move_attributes: 3,
        attributes.replace_brand: 3,
        attributes.add_foreign_markup: 1,
        availability.remove_price: 1.2,
        availability.change_availability: 4,
        prices.add_discount: 2.2,
        prices.merge_discount: 1.5,
        prices.add_price_range: 1.3,
        prices.restyle_price: 2.5,
        prices.add_tax_price: 1.2,
        prices.add_false_discount: 1.5,
        prices.add_other_amount: 5.5,
        prices.add_notice: 0.8,
        ratings.add_rating: 2.5,
        availability.add_hidden_statement: 2.5,
        availability.add_store_pickup: 0.8,
        related.add_variants: 1.5,
        related.add_related_products: 2.6,
        attributes.add_attribute: 2,
        attributes.format_name: 1.5,
        attributes.defer_image: 0.7,
        structured_data.add_variant_offers: 1.5,
        structured_data.add_stale_offer: 1.6,
        structured_data.add_list_price: 0.6,
        structured_data.add_markup_brand: 0.7,
        prices.add_sale_price: 3.2,
        prices.add_distant_discount: 0.4,
    },
    "article": {books.add_byline: 1, dates.add_article_update: 1},
    "job": {
        jobs.add_relative_date: 3,
        dates.add_job_date: 2,
        jobs.add_job_board: 3,
        jobs.add_similar_jobs: 1,
    },
    "book": {
        books.merge_publisher_and_date: 1,
        books.add_contributor: 2,
        books.add_byline: 2,
        dates.add_first_publication: 1,
    },
    "recipe": {
        recipes.truncate_markup_ingredients: 1,
        recipes.group_ingredients: 3,
        recipes.duplicate_ingredients: 1,
        recipes.add_partial_times: 1,
        recipes.add_yield_measure: 1,
    },
}
_MAX_EDITS = 4


def edit_page(
    labelled: LabelledPage, vertical: str, rng: random.Random
) -> LabelledPage | None:
    """Return a copy of `labelled` with 1 to 4 random edits, or None if none applies."""
    weights = EDITS.get(vertical)
    if not weights or not labelled.is_detail:
        return None
    if (editor := PageEditor.from_page(labelled, rng)) is None:
        return None
    # Weighted sampling without replacement.
    pending = sorted(weights, key=lambda edit: rng.expovariate(weights[edit]))
    count = rng.randint(1, min(_MAX_EDITS, len(weights) - 1))
    results = [edit(editor) for edit in weights if edit in pending[:count]]
    if any(results) or any(edit(editor) for edit in pending[count:]):
        return editor.build_page()
    return None
