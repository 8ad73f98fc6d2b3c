"""One variant as a JSON object states it. Keys are recognised by name, not by site."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from scrapy_structor.dom.variants.product_page import Ownership, clean_text
from scrapy_structor.dom.variants.search import JsonObject
from scrapy_structor.values import ParseContext
from scrapy_structor.values.availability import parse_availability
from scrapy_structor.values.identifier import parse_gtin
from scrapy_structor.values.price import parse_price

MAX_VARIANTS = 2500
OPTION_SEPARATOR = " / "

# Keys in lower case and without underscores, the most specific first.
_NAME_KEYS = "publictitle", "title", "name", "skuname", "displayname", "label"
_OPTION_LIST_KEYS = (
    "selectedoptions", "options", "optionvalues", "variationvalues", "dimensions",
    "attributes",
)  # fmt: skip
_OPTION_KEYS = "color", "colour", "colorname", "size", "sizename", "material", "pattern"
_SKU_KEYS = "sku", "skucode", "skuid", "articlenumber"
_GTIN_KEYS = (
    "gtin", "gtin13", "gtin12", "gtin14", "gtin8", "ean", "ean13", "upc", "barcode",
)  # fmt: skip
_PRICE_KEYS = (
    "finalprice", "bestprice", "currentprice", "saleprice", "sellingprice", "price",
    "pricev2", "prices", "pricespecification",
)  # fmt: skip
_AMOUNT_KEYS = "decimalvalue", "amount", "centamount", "current", "value", *_PRICE_KEYS
_CURRENCY_KEYS = "pricecurrency", "currencycode", "currency"
_DIGIT_COUNT_KEYS = "fractiondigits", "fractionaldigits", "currencyminorunit"
_STOCK_TEXT_KEYS = "availability", "stockstatus", "availabilitystatus", "status"
_STATE_BY_FLAG = dict.fromkeys(
    ["availableforsale", "available", "isavailable", "instock", "isinstock"],
    ("OutOfStock", "InStock"),
) | dict.fromkeys(
    ["soldout", "issoldout", "outofstock", "isoutofstock"], ("InStock", "OutOfStock")
)
_PLAIN_NUMBER = re.compile(r"[0-9]{1,15}(\.[0-9]{1,20})?")
_VARIANT_PARAMETER = re.compile(r"[?&]variant=(\d+)")
_LIST_PRICE_TYPE = re.compile(r"List|Strikethrough|Regular|SRP")
_DEFAULT_NAME = "Default Title"  # Shopify's, for a product without options
_MAX_PRICE_DEPTH = 3
_EMPTY_CONTEXT = ParseContext()


@dataclass
class VariantRecord:
    name: str | None = None
    sku: str | None = None
    gtin: str | None = None
    price: Decimal | None = None
    availability: str | None = None
    currency: str | None = None
    identifier: str | None = None  # the shop's own, which joins two lists
    is_scale_unknown: bool = False  # `price` is an integer that may be in minor units


@dataclass
class VariantList:
    records: list[VariantRecord]
    ownership: Ownership
    # Whether a list of one means that there is no other variant. Structured data often
    # describes only the selected one.
    is_exhaustive: bool = True
    default_scale: int | None = None  # the divisor that the format implies


@lru_cache(maxsize=4096)
def _normalize_key(key: str) -> str:
    return key.lower().replace("_", "")


def normalize_keys(value: JsonObject) -> JsonObject:
    return {_normalize_key(key): value[key] for key in value}


def list_objects(value: Any) -> list[JsonObject]:
    """Return the objects of a JSON value that holds one or several."""
    values = value[:MAX_VARIANTS] if isinstance(value, list) else [value]
    return [entry for entry in values if isinstance(entry, dict)]


def read_text(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("value") or value.get("label") or value.get("name")
    is_text = isinstance(value, str | int) and not isinstance(value, bool)
    return (clean_text(str(value)) or None) if is_text else None


def iter_texts(fields: JsonObject, keys: Iterable[str]) -> Iterator[str]:
    return filter(None, (read_text(fields[key]) for key in keys if key in fields))


def read_record(value: JsonObject) -> VariantRecord:
    fields = normalize_keys(value)
    gtins = (
        parse_gtin(text, _EMPTY_CONTEXT) for text in iter_texts(fields, _GTIN_KEYS)
    )
    record = VariantRecord(
        name=_read_options(fields) or next(iter_texts(fields, _NAME_KEYS), None),
        sku=next(iter_texts(fields, _SKU_KEYS), None),
        gtin=next(filter(None, gtins), None),
        availability=_read_availability(fields),
        identifier=_read_identifier(fields),
    )
    if record.name == _DEFAULT_NAME:
        record.name = None
    _read_price(record, fields, _PRICE_KEYS, _MAX_PRICE_DEPTH)
    return record


def _read_options(fields: JsonObject) -> str:
    """Return the option values, such as "Red / M"."""
    for key in _OPTION_LIST_KEYS:
        options = fields.get(key)
        if isinstance(options, dict):
            options = list(options.values())
        if isinstance(options, list) and 0 < len(options) <= 4:
            texts = [read_text(option) or "" for option in options]
            if all(texts):
                return OPTION_SEPARATOR.join(texts)
    if "name" in fields or "title" in fields:  # it may have options that have no key
        return ""
    return join_option_properties(fields)


def join_option_properties(fields: JsonObject) -> str:
    return OPTION_SEPARATOR.join(dict.fromkeys(iter_texts(fields, _OPTION_KEYS)))


def _read_identifier(fields: JsonObject) -> str | None:
    for url in iter_texts(fields, ("url", "@id")):
        if parameter := _VARIANT_PARAMETER.search(url):
            return parameter[1]
    return (read_text(fields.get("id")) or "").rpartition("/")[2] or None


def _read_availability(fields: JsonObject) -> str | None:
    for key, states in _STATE_BY_FLAG.items():
        if (flag := fields.get(key)) in (True, False):
            return states[bool(flag)]
    states_in_texts = map(parse_availability, iter_texts(fields, _STOCK_TEXT_KEYS))
    return next(filter(None, states_in_texts), None)


def _read_price(
    record: VariantRecord, fields: JsonObject, keys: Iterable[str], depth: int
) -> None:
    """Set the price of `record` from the first of `keys` that has a positive one."""
    record.currency = next(iter_texts(fields, _CURRENCY_KEYS), record.currency)
    for key in keys:
        value = fields.get(key)
        if not value or (key == "saleprice" and fields.get("onsale") is False):
            continue
        if isinstance(value, dict | list):
            for child in list_objects(value) if depth else ():
                is_list_price = _LIST_PRICE_TYPE.search(str(child.get("priceType")))
                if not (record.price or is_list_price):
                    _read_price(record, normalize_keys(child), _AMOUNT_KEYS, depth - 1)
        elif text := read_text(value):
            record.price = parse_amount(text)
            record.is_scale_unknown = text.isdecimal()
            digit_count = next(iter_texts(fields, _DIGIT_COUNT_KEYS), None)
            if record.price and text.isdecimal() and digit_count in ("0", "2", "3"):
                record.price = record.price.scaleb(-int(digit_count))
                record.is_scale_unknown = False
        if record.price:
            return


def parse_amount(text: str) -> Decimal | None:
    """Parse a JSON number or a formatted price. Zero or less stands for none."""
    if _PLAIN_NUMBER.fullmatch(text):
        return Decimal(text) or None
    return None if text.startswith("-") else parse_price(text, _EMPTY_CONTEXT) or None
