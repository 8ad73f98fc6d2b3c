"""Variants in a page's embedded state: a list of goods under a key like "variants"."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from scrapy_structor.dom.variants.product_page import (
    Ownership,
    ProductPage,
    get_common_prefix,
)
from scrapy_structor.dom.variants.records import (
    VariantList,
    iter_texts,
    list_objects,
    normalize_keys,
    read_record,
)
from scrapy_structor.dom.variants.search import (
    JsonObject,
    JsonSearch,
    iter_matches,
    unescape_attribute,
    unescape_string,
)

_KEY_SUFFIXES = "ariants", "ariations", "kus"  # of "variants", "childSkus" and the like
_KEY_END = re.compile(
    r"""(?P<quote>\\"|&quot;|["']?)\s?[:=]\s*+"""
    r"(?=\[\s*+\{|\{(?:&quot;|\W{1,2})(?:edges|nodes))"
)
_PARENT_NAME_KEYS = "title", "name", "productname", "producttitle", "displayname"
_PARENT_URL_KEYS = "handle", "slug", "urlkey", "url", "canonicalurl"
_FOREIGN_KEY = re.compile(r"(?i)(?:related|recommend|similar|sell|bundle|cart)\w*$")
_MAX_KEY_LENGTH = 40
_DELIMITERS_BY_QUOTE = {"&quot;": ('"', '"'), '\\"': ("<script", "</script")}
_MAX_LISTS = 60
_MAX_ESCAPED_TEXTS = 4
_HUNDREDTHS_KEYS = frozenset({"public_title", "option1"})  # Shopify's format


def iter_embedded_lists(product: ProductPage) -> Iterator[VariantList]:
    html = product.page.html
    escaped_texts: dict[tuple[int, int], str] = {}  # the quote, by span
    yield from _iter_lists(html, product, escaped_texts)
    for (start, end), quote in islice(escaped_texts.items(), _MAX_ESCAPED_TEXTS):
        unescape = unescape_attribute if quote == "&quot;" else unescape_string
        yield from _iter_lists(unescape(html[start:end]), product, {})


def _iter_lists(
    text: str, product: ProductPage, escaped_texts: dict[tuple[int, int], str]
) -> Iterator[VariantList]:
    """Add to `escaped_texts` the attributes and scripts that have an escaped list."""
    search = JsonSearch(text)
    seen = set()
    keys = (key for end in _KEY_SUFFIXES for key in iter_matches(text, end, _KEY_END))
    for key in islice(keys, _MAX_LISTS):
        start, quote = key.start(), key["quote"]
        if quote in _DELIMITERS_BY_QUOTE:
            opening, closing = _DELIMITERS_BY_QUOTE[quote]
            span = text.rfind(opening, 0, start) + 1, text.find(closing, start)
            escaped_texts[span] = quote
            continue
        if _FOREIGN_KEY.search(text, max(start - _MAX_KEY_LENGTH, 0), start):
            continue
        value, end = search.decode_value(key.end())
        entries = _list_entries(value)
        if not entries or (source := text[key.end() : end]) in seen:
            continue
        parent = search.decode_enclosing_object(start) if quote == '"' else {}
        # A list of "skus" with the product's own may also be a bundle or a cart.
        is_variants = not text.endswith("kus", 0, start)
        if variant_list := _create_list(entries, parent, product, is_variants):
            if variant_list.ownership is Ownership.IDENTIFIER:
                seen.add(source)
            yield variant_list


def _list_entries(value: Any) -> list[JsonObject]:
    """Unwrap a GraphQL connection."""
    if isinstance(value, dict):
        value = value.get("nodes") or value.get("edges")
    entries = [entry.get("node", entry) for entry in list_objects(value)]
    return list_objects(entries)


def _create_list(
    entries: list[JsonObject],
    parent: JsonObject,
    product: ProductPage,
    match_skus: bool,
) -> VariantList | None:
    """Return None for a list of other things, such as an experiment's variants."""
    fields = normalize_keys(parent)
    name = next(iter_texts(fields, _PARENT_NAME_KEYS), None)
    url = next(iter_texts(fields, _PARENT_URL_KEYS), None)
    if name is None:  # "Trail Shoe - Red / 42" names its product
        names = [str(entry.get("name") or "") for entry in entries]
        prefix = get_common_prefix(names)
        is_whole = len(names) == 1 and not entries[0].get("public_title")
        name = prefix if is_whole else prefix.rpartition(" - ")[0]
    skus = (str(entry.get("sku") or entry.get("skuId")) for entry in entries)
    ownership = product.rate_ownership(name, url, skus if match_skus else ())
    if (url or name) and not ownership:
        return None
    records = list(map(read_record, entries))
    if not any(record.sku or record.gtin or record.price for record in records):
        return None
    is_shopify = not _HUNDREDTHS_KEYS.isdisjoint(entries[0])
    return VariantList(records, ownership, default_scale=100 if is_shopify else None)
