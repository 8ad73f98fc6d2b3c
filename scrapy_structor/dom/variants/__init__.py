"""A product's variants, from structured data, embedded JSON or option lists.

This runs on known sites too, where no tree of the page exists. Each source therefore
searches the HTML for a literal first, and parses only what surrounds it.
"""

from scrapy_structor.dom.variants.embedded_json import iter_embedded_lists
from scrapy_structor.dom.variants.merging import merge_lists
from scrapy_structor.dom.variants.option_lists import read_option_lists
from scrapy_structor.dom.variants.platforms import (
    iter_magento_lists,
    iter_woocommerce_lists,
)
from scrapy_structor.dom.variants.product_page import ProductPage
from scrapy_structor.dom.variants.schema_org import iter_schema_org_lists
from scrapy_structor.values.variant import Variant

__all__ = ["ProductPage", "extract_variants"]

_SOURCES = (
    iter_schema_org_lists,
    iter_woocommerce_lists,
    iter_magento_lists,
    iter_embedded_lists,
)


def extract_variants(product: ProductPage) -> list[Variant]:
    """Return the variants of the page's own product; none if it has only one."""
    lists = (variant_list for read in _SOURCES for variant_list in read(product))
    variants = merge_lists(lists, product)
    if variants is None:
        variants = read_option_lists(product)
    return variants if len(variants) > 1 else []
