"""Selects the product's list of variants, completes it, and scales its prices."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

from scrapy_structor.dom.variants.product_page import (
    Ownership,
    ProductPage,
    get_common_prefix,
)
from scrapy_structor.dom.variants.records import VariantList, VariantRecord
from scrapy_structor.values.currency import get_decimal_digits
from scrapy_structor.values.text import normalize_key
from scrapy_structor.values.variant import Variant

# The product's price is that of a variant. If none has it, theirs are in another
# currency, before a discount or without tax.
_MAX_PRICE_RATIO = Decimal("1.01")
_MAX_OUTLIER_RATIO = 1000  # some shops give a sold-out variant a price of 99999.99
_MIN_IDENTIFIER_LENGTH = 5  # a shorter one may be an index
_NAME_SEPARATOR = re.compile(r" [-–—|] |: ")
_FIELDS = "name", "sku", "gtin", "price", "availability"


def merge_lists(
    lists: Iterable[VariantList], product: ProductPage
) -> list[Variant] | None:
    """Return None if no list tells which variants the product has."""
    candidates = []
    for variant_list in lists:
        _normalize_list(variant_list, product)
        candidates.append(variant_list)
        if _is_complete(variant_list):  # saves the search of the remaining sources
            break
    owned = [
        candidate
        for candidate in candidates
        if candidate.ownership
        and (_count_named(candidate.records) > 1 or _is_single(candidate))
    ]
    if not owned:
        return None
    best = max(owned, key=_rank_list)
    for other in candidates:
        if other is not best:
            _fill_records(best.records, other.records)
    distinct = {(r.name, r.sku, r.gtin): r for r in reversed(best.records)}
    return [
        Variant(*(getattr(record, name) for name in _FIELDS))
        for record in best.records
        if (record.name or record.sku or record.gtin)
        and distinct[record.name, record.sku, record.gtin] is record
    ]


def _is_single(variant_list: VariantList) -> bool:
    return variant_list.is_exhaustive and len(variant_list.records) == 1


def _count_named(records: Sequence[VariantRecord]) -> int:
    return len({(r.name, r.sku, r.gtin) for r in records} - {(None, None, None)})


def _rank_list(variant_list: VariantList) -> tuple[int, ...]:
    records = variant_list.records
    value_count = sum(bool(getattr(r, name)) for r in records for name in _FIELDS)
    return variant_list.ownership, _count_named(records), value_count


def _is_complete(variant_list: VariantList) -> bool:
    records = variant_list.records
    return (
        variant_list.ownership is Ownership.IDENTIFIER
        and len(records) > 1
        and all(r.name and r.price and r.availability for r in records)
    )


def _normalize_list(variant_list: VariantList, product: ProductPage) -> None:
    records = variant_list.records
    _shorten_names(records, product.title)
    _scale_prices(variant_list, product)
    if len(records) > 1:
        for name in "name", "sku", "gtin":  # a value that all share is the product's
            if len({getattr(record, name) for record in records}) == 1:
                for record in records:
                    setattr(record, name, None)


def _shorten_names(records: Sequence[VariantRecord], title: str) -> None:
    """Remove the product's name from "Trail Shoe - Red / 42"."""
    prefix = get_common_prefix([record.name or "" for record in records])
    title_key = normalize_key(title)
    for separator in reversed(list(_NAME_SEPARATOR.finditer(prefix))):
        key = normalize_key(prefix[: separator.start()])
        if key and key in title_key:
            for record in records:
                record.name = (record.name or "")[separator.end() :] or None
            return


def _scale_prices(variant_list: VariantList, product: ProductPage) -> None:
    """Convert minor units, and remove the prices that are in an unknown unit."""
    for record in variant_list.records:
        currencies = {(record.currency or "").upper(), product.currency or ""} - {""}
        if len(currencies) > 1:
            record.price = None
    if not (records := [record for record in variant_list.records if record.price]):
        return
    digit_count = get_decimal_digits(product.currency or product.page.declared_currency)
    # Some platforms count hundredths in every currency, whatever its decimal digits.
    is_unscaled = all(record.is_scale_unknown for record in records)
    scales = (1, 10**digit_count, 100) if is_unscaled else (1,)
    scale = variant_list.default_scale if is_unscaled else 1
    amounts = [record.price for record in records if record.price]
    if reference := product.price:
        ratio, scale = min(
            (max(amount / scale / reference, reference * scale / amount), scale)
            for scale in scales
            for amount in set(amounts)
        )
        scale = scale if ratio <= _MAX_PRICE_RATIO else None
    for record, amount in zip(records, amounts, strict=True):
        record.price = None
        if scale and not (
            reference and amount / scale > _MAX_OUTLIER_RATIO * reference
        ):
            record.price = _quantize_price(amount / scale, digit_count)


def _quantize_price(price: Decimal, digit_count: int) -> Decimal:
    """Pad to the currency's digits, and remove floating-point noise beyond three."""
    padded = round(price, digit_count)
    return padded if abs(padded - price) < Decimal("0.0005") else round(price, 3)


def _fill_records(
    records: Sequence[VariantRecord], others: Sequence[VariantRecord]
) -> None:
    """Copy missing values from the records that have the same identifier or SKU."""
    for key in "identifier", "sku":
        counts = Counter(getattr(other, key) for other in others)
        by_value = {getattr(other, key): other for other in others}
        for record in records:
            value = getattr(record, key)
            if len(value or "") >= _MIN_IDENTIFIER_LENGTH and counts[value] == 1:
                for name in _FIELDS:
                    if getattr(record, name) is None:
                        setattr(record, name, getattr(by_value[value], name))
