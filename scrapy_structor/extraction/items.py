"""Builds a page's item from its extracted values."""

import math
from collections.abc import Callable, Collection
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import Any, get_args

from scrapy_structor.errors import SettingError
from scrapy_structor.extraction.options import select_fields
from scrapy_structor.extraction.overrides import Corrections, Overrides
from scrapy_structor.extraction.page_queue import ExtractionJob, SiteKey
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_classes import read_declarations
from scrapy_structor.schema.item_schema import ItemSource
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.values.price import get_price_currency
from scrapy_structor.values.variant import Variant
lazy from scrapy_structor.dom.variants import ProductPage, extract_variants

DEFAULT_MIN_CONFIDENCE = 0.5

_NO_CORRECTIONS = Corrections()
_TIMESTAMP_CONVERTERS: dict[type, Callable[[datetime], Any]] = {
    datetime: lambda time: time,
    str: lambda time: time.isoformat(timespec="seconds"),
    date: datetime.date,
    float: datetime.timestamp,
    int: lambda time: int(time.timestamp()),
}


class ItemBuilder:
    """Applies the options that leave the store as it is, and so apply at once."""

    def __init__(
        self,
        min_confidence: float,
        field_names: frozenset[str] | None,
        overrides: Overrides,
        extra_names: Collection[str],
    ) -> None:
        """`extra_names` are the fields that the item classes gain."""
        self._min_confidence, self._field_names = min_confidence, field_names
        self._overrides, self._extra_names = overrides, extra_names

    def list_model_fields(self, site: SiteKey) -> list[FieldSpec]:
        """Returns the item's fields that the model or its selectors fill."""
        overridden = self._overrides.get_overridden_fields(site[0])
        fields = select_fields(site[1], self._field_names).fields
        return [field for field in fields if field.name not in overridden]

    def build(self, job: ExtractionJob, values: ExtractedValues) -> tuple[Any, int]:
        """Sets `job.extracted_values`. Returns the item, and its missed overrides."""
        schema = select_fields(job.vertical, self._field_names)
        corrections = self._overrides.apply(job, schema)
        confident = filter_by_confidence(values, self._min_confidence)
        job.extracted_values = {
            field.name: confident[field.name]
            for field in schema.fields
            if field.name in confident and field.name not in corrections.overrides
        } | corrections.values
        has_evidence = "evidence" in self._extra_names
        item = build_item(job, has_evidence, self._extra_names, corrections, confident)
        return item, corrections.miss_count


def parse_min_confidence(value: Any) -> float:
    try:
        threshold = math.nan if isinstance(value, bool) else float(value)
    except TypeError, ValueError, OverflowError:
        threshold = math.nan
    if not 0 <= threshold <= 1:
        raise SettingError(
            f"STRUCTOR_MIN_CONFIDENCE takes a number from 0 to 1, not {value!r}."
        )
    return threshold


def filter_by_confidence(
    values: ExtractedValues, min_confidence: float
) -> ExtractedValues:
    return {
        k: value for k, value in values.items() if value.confidence >= min_confidence
    }


def build_item(
    job: ExtractionJob,
    with_evidence: bool,
    extra_names: Collection[str] = (),
    corrections: Corrections = _NO_CORRECTIONS,
    uncorrected: ExtractedValues | None = None,
) -> Any:
    """Returns the item of `job.extracted_values`."""
    page, schema, extracted = job.page, job.vertical, job.extracted_values
    values: dict[str, Any] = {"url": page.url}
    if "vertical" in extra_names:
        values["vertical"] = schema.name
    for field in schema.fields:
        typed = extracted[field.name].value.typed if field.name in extracted else ()
        values[field.name] = field.field_type.to_item_value(typed)
    if "currency" in corrections.overrides:
        currency = extracted.get("currency")
        values["currency"] = currency and currency.value.typed[0]
    else:
        values["currency"] = _find_currency(job, extracted, uncorrected or {})
    if schema.has_variants and "variants" not in corrections.overrides:
        known = {**(uncorrected or {}), **extracted}
        # Their prices need the currency, also where STRUCTOR_FIELDS leaves it out.
        currency_code = values["currency"] or _find_currency(job, known, {})
        values["variants"] = _extract_variants(job, known, currency_code)
    item_class = schema.output_class if job.partial is None else type(job.partial)
    if convert := _get_timestamp_converter(item_class, "scraped_at" in extra_names):
        values["scraped_at"] = convert(page.fetched_at)
    if with_evidence:
        values["evidence"] = _build_evidence(extracted, corrections)
    texts = {name: value.value.texts for name, value in extracted.items()}
    source = ItemSource(page.fetched_at, job.detail_probability, texts)
    return schema.create_item(values, job.partial, extra_names, source)


def _extract_variants(
    job: ExtractionJob, values: ExtractedValues, currency: str | None
) -> list[Variant]:
    name, sku, price = (
        values[key].value.typed[0] if key in values else None
        for key in ("name", "sku", "price")
    )
    # A user's class may declare these with other types.
    product = ProductPage(
        job.page,
        name=name if isinstance(name, str) else None,
        sku=sku if isinstance(sku, str) else None,
        price=price if isinstance(price, Decimal) else None,
        currency=currency,
    )
    return extract_variants(product)


def _find_currency(
    job: ExtractionJob, values: ExtractedValues, uncorrected: ExtractedValues
) -> str | None:
    """An overridden price may lack the sign that the model's price has."""
    names = [f.name for f in job.vertical.fields if f.is_price and f.name in values]
    for source in (values, uncorrected):
        for name in filter(source.__contains__, names):
            text = source[name].value.texts[0]
            if currency := get_price_currency(text, job.page.create_context()):
                return currency
    return None


def _build_evidence(
    values: ExtractedValues, corrections: Corrections
) -> dict[str, dict[str, Any]]:
    evidence: dict[str, dict[str, Any]] = {
        name: {
            "text": " | ".join(extracted.value.texts),
            "confidence": extracted.confidence,
            "xpath": extracted.xpath or None,
        }
        for name, extracted in values.items()
    }
    for name in corrections.values:
        evidence[name]["override"] = corrections.overrides[name].describe()
    return evidence


@cache
def _get_timestamp_converter(
    item_class: type, is_requested: bool
) -> Callable[[datetime], Any] | None:
    """Returns None if the class's `scraped_at` is missing, or the user's to fill."""
    missing = None, {"structor": False}
    annotation, metadata = read_declarations(item_class).get("scraped_at", missing)
    if not (is_requested or metadata.get("structor", True)):
        return None
    types = annotation, *get_args(annotation)
    return _TIMESTAMP_CONVERTERS[
        next((cls for cls in _TIMESTAMP_CONVERTERS if cls in types), str)
    ]
