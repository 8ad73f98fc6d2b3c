"""The variant formats of WooCommerce and Magento, which name no product."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from scrapy_structor.dom.variants.option_lists import split_option_text
from scrapy_structor.dom.variants.product_page import Ownership, ProductPage, clean_text
from scrapy_structor.dom.variants.records import (
    MAX_VARIANTS,
    OPTION_SEPARATOR,
    VariantList,
    VariantRecord,
    list_objects,
    parse_amount,
    read_record,
    read_text,
)
from scrapy_structor.dom.variants.search import (
    JsonObject,
    JsonSearch,
    iter_matches,
    unescape_attribute,
)

_VARIATIONS = re.compile(r""""(\[[^"]*+)"|'(\[[^']*+)'""")
_POST_ID = re.compile(r"postid-(\d+)")
_PRODUCT_ID = re.compile(r"""data-product_id=["']?(\d+)""")
_FORM_ACTION = re.compile(r"""\saction=["']([^"']*)""")
_OPTION = re.compile(r"""<option[^<>]*?\svalue=["']([^"']+)["'][^<>]*>([^<]*)""")
_MAGENTO_CONFIG = re.compile(r'\s*\{\s*"\d+":\s*\{\s*"id"')
_MAGENTO_PRODUCT_ID = re.compile(r'name="product"\s+value="(\d+)"')
_SIGNED_NUMBER = re.compile(r"-?[0-9]{1,12}(?:\.[0-9]{1,12})?")
_MAX_PRODUCTS = 40  # on one page, with the related ones
_MAX_FORM_LENGTH = 50_000


def iter_woocommerce_lists(product: ProductPage) -> Iterator[VariantList]:
    html = product.page.html
    attributes = iter_matches(html, "data-product_variations=", _VARIATIONS)
    matches = list(islice(attributes, _MAX_PRODUCTS))
    post_id = _POST_ID.search(html) if matches else None
    for match in matches:
        tag = html[html.rfind("<", 0, match.start()) : match.start()]
        tag += html[match.end() : html.find(">", match.end())]
        product_id, action = _PRODUCT_ID.search(tag), _FORM_ACTION.search(tag)
        if post_id and product_id:
            is_own = post_id[1] == product_id[1]
        elif action and action[1]:
            is_own = bool(product.rate_ownership(None, action[1]))
        else:
            is_own = len(matches) == 1
        if is_own:
            value, _ = JsonSearch(
                unescape_attribute(match[1] or match[2])
            ).decode_value(0)
            form = html[match.end() : match.end() + _MAX_FORM_LENGTH]
            labels = {
                slug: split_option_text(clean_text(label), product).name or slug
                for slug, label in _OPTION.findall(form.partition("</form")[0])
            }
            records = [_read_variation(entry, labels) for entry in list_objects(value)]
            # An attribute without a value stands for any, so one variation may be many.
            yield VariantList(records, Ownership.IDENTIFIER, is_exhaustive=False)
            return


def _read_variation(variation: JsonObject, labels: dict[str, str]) -> VariantRecord:
    slugs = map(read_text, _get_object(variation, "attributes").values())
    names = (labels.get(slug, slug) for slug in slugs if slug)
    record = read_record(variation)
    record.name = OPTION_SEPARATOR.join(names) or None
    record.price = parse_amount(read_text(variation.get("display_price")) or "")
    record.is_scale_unknown = False
    return record


def iter_magento_lists(product: ProductPage) -> Iterator[VariantList]:
    """Read `spConfig` or `jsonConfig`, of Magento 1 or 2."""
    html = product.page.html
    keys = iter_matches(html, '"attributes":', _MAGENTO_CONFIG)
    matches = list(islice(keys, _MAX_PRODUCTS))
    if not matches:
        return
    search = JsonSearch(html)
    configs = [search.decode_enclosing_object(match.start()) for match in matches]
    by_id = {str(config.get("productId")): config for config in configs if config}
    form_start = max(html.find('id="product_addtocart_form"'), 0)
    if own_id := _MAGENTO_PRODUCT_ID.search(html, form_start):
        by_id = {key: by_id[key] for key in by_id.keys() & {own_id[1]}}
    if len(by_id) == 1:
        yield VariantList(_read_magento_config(*by_id.values()), Ownership.IDENTIFIER)


def _read_magento_config(config: JsonObject) -> list[VariantRecord]:
    options_by_child = defaultdict(list)
    for attribute in list_objects(list(_get_object(config, "attributes").values())):
        for option in list_objects(attribute.get("options")):
            children = option.get("products")
            for child in children if isinstance(children, list) else ():
                options_by_child[str(child)].append(option)
    prices, skus = _get_object(config, "optionPrices"), _get_object(config, "sku")
    base_price = _read_number(config.get("basePrice"))
    records = []
    for child, options in islice(options_by_child.items(), MAX_VARIANTS):
        labels = filter(None, (read_text(option.get("label")) for option in options))
        final_price = _get_object(_get_object(prices, child), "finalPrice")
        price = _read_number(final_price.get("amount"))
        if base_price and not price:  # Magento 1 lists each option's surcharge
            price = base_price + sum(_read_number(o.get("price")) for o in options)
        name = OPTION_SEPARATOR.join(labels) or None
        sku = read_text(skus.get(child))
        records.append(VariantRecord(name, sku, price=price if price > 0 else None))
    return records


def _get_object(parent: JsonObject, key: str) -> JsonObject:
    """PHP writes an empty mapping as a list."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _read_number(value: Any) -> Decimal:
    match = _SIGNED_NUMBER.match(str(value))
    return Decimal(match[0] if match else 0)
