"""Variants in JSON-LD and microdata: `hasVariant`, `isVariantOf` or several offers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice, pairwise
from typing import Any

import lxml.html

from scrapy_structor.dom.structured_data import decode_json_ld, index_nodes
from scrapy_structor.dom.variants.product_page import Ownership, ProductPage
from scrapy_structor.dom.variants.records import (
    MAX_VARIANTS,
    VariantList,
    VariantRecord,
    join_option_properties,
    list_objects,
    normalize_keys,
    read_record,
    read_text,
)
from scrapy_structor.dom.variants.search import JsonObject, iter_positions

_SEVERAL_OFFERS = re.compile(r'"offers"\s*:\s*\[')
_MICRODATA_TYPE = re.compile(
    r"""itemtype=["']?https?://schema\.org/(Product|Offer)\b"""
)
_MAX_SCRIPTS = 100
_MAX_LISTS = 20
_MAX_SCOPE_DEPTH = 4
_VALUE_ATTRIBUTES = "content", "href", "value"


def iter_schema_org_lists(product: ProductPage) -> Iterator[VariantList]:
    html = product.page.html
    documents = [
        document
        for script in _iter_json_ld_scripts(html)
        if "Variant" in script
        or "GroupWith" in script
        or _SEVERAL_OFFERS.search(script)
        for document in decode_json_ld(script)
    ]
    yield from islice(_iter_lists(documents, product), _MAX_LISTS)
    if _has_microdata_variants(html):
        products = _parse_microdata(product.page.utf8)
        yield from islice(_iter_lists(products, product), _MAX_LISTS)


def _iter_json_ld_scripts(html: str) -> Iterator[str]:
    end = 0
    for _ in range(_MAX_SCRIPTS):
        if (start := html.find("ld+json", end)) < 0:
            return
        if (end := html.find("</script", start)) < 0:
            return
        yield html[html.find(">", start, end) + 1 or end : end]


def _iter_lists(documents: list[Any], product: ProductPage) -> Iterator[VariantList]:
    nodes = [node for document in documents for node in list_objects(document)]
    for key in "@graph", "mainEntity":
        nodes += [child for node in nodes for child in list_objects(node.get(key))]
    nodes = [node for node in nodes if "Product" in str(node.get("@type"))]
    nodes_by_id = index_nodes(documents) if nodes else {}

    def resolve(value: Any) -> list[JsonObject]:
        return [
            nodes_by_id.get(str(node.get("@id")), node) if len(node) == 1 else node
            for node in list_objects(value)
        ]

    def read_variant(node: JsonObject) -> VariantRecord:
        record = read_record(node)
        offer = read_record(next(iter(resolve(node.get("offers"))), {}))
        for name, value in asdict(offer).items():
            setattr(record, name, getattr(record, name) or value)
        return record

    def create_list(parent: JsonObject, members: list[JsonObject]) -> VariantList:
        records = list(map(read_variant, members))
        is_name_shared = len({record.name for record in records}) < len(records)
        for record, member in zip(records, members, strict=True):
            record.is_scale_unknown = False
            if is_name_shared:
                options = join_option_properties(normalize_keys(member))
                record.name = options or record.name
        skus = [read_text(parent.get("sku")), *(record.sku for record in records)]
        url = read_text(parent.get("url"))
        ownership = max(
            product.rate_ownership(read_text(parent.get("name")), url, skus),
            *(
                product.rate_ownership(None, read_text(node.get("url")))
                for member in members
                for node in (member, *resolve(member.get("offers"))[:1])
            ),
            # Related products are rarely described at the top level, and never alone.
            Ownership.PARTIAL_NAME if len(nodes) == 1 and not url else Ownership.NONE,
        )
        return VariantList(records, ownership, is_exhaustive=False)

    members_by_group = defaultdict(list)
    for node in islice(nodes, MAX_VARIANTS):
        group = next(iter(resolve(node.get("isVariantOf"))), {})
        if group_id := node.get("inProductGroupWithID") or group.get("@id"):
            members_by_group[str(group_id)].append(node)
        if members := resolve(node.get("hasVariant") or group.pop("hasVariant", None)):
            yield create_list(node, members)
        offers = resolve(node.get("offers"))
        if len(offers) == 1:  # an AggregateOffer
            offers = resolve(offers[0].get("offers"))
        offers = [o for o in offers if len(list_objects(o.get("itemOffered"))) < 2]
        # Bundles, and offers of several sellers or conditions, are no variants.
        terms = {str((o.get("seller"), o.get("itemCondition"))) for o in offers}
        if len(offers) > 1 and len(terms) == 1:
            items = (next(iter(resolve(o.get("itemOffered"))), {}) for o in offers)
            yield create_list(node, [o | i for o, i in zip(offers, items, strict=True)])
    for group_id, members in members_by_group.items():
        yield create_list(nodes_by_id.get(group_id, {}), members)


def _has_microdata_variants(html: str) -> bool:
    """Whether a product has variants or two offers, without parsing the page."""
    offers = list(iter_positions(html, "schema.org/Offer"))
    if len(offers) < 2:
        return False
    types = _MICRODATA_TYPE.findall(html, max(offers[0] - 30, 0), offers[-1] + 30)
    return ("Offer", "Offer") in pairwise(types) or 'itemprop="hasVariant"' in html


def _parse_microdata(utf8: bytes) -> list[JsonObject]:
    """Return the products in the form that JSON-LD has."""
    root = lxml.html.document_fromstring(utf8, lxml.html.HTMLParser(encoding="utf-8"))
    scopes = root.xpath(
        "//*[contains(@itemtype, 'Product')]"
        "[not(ancestor::*[contains(@itemtype, 'Product')])]"
    )
    return [_read_scope(scope, _MAX_SCOPE_DEPTH) for scope in scopes]


def _read_scope(scope: lxml.html.HtmlElement, depth: int) -> JsonObject:
    node: JsonObject = {"@type": scope.get("itemtype")}
    pending = list(scope.iterchildren("*"))[::-1]
    while pending:
        element = pending.pop()
        name = element.get("itemprop")
        if element.get("itemscope") is not None or element.get("itemtype"):
            if name and depth:
                child = _read_scope(element, depth - 1)
                if isinstance(children := node.setdefault(name, []), list):
                    children.append(child)
            continue
        if name and name not in node:
            values = filter(None, map(element.get, _VALUE_ATTRIBUTES))
            node[name] = next(values, None) or element.text_content()
        pending += list(element.iterchildren("*"))[::-1]
    return node
