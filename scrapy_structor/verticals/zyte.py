"""The classes of zyte-common-items: a built-in vertical extracts, and this converts."""

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

import zyte_common_items as zyte
from zyte_common_items.processors import gtin_processor

from scrapy_structor.errors import SettingError
from scrapy_structor.schema.item_classes import get_field_names, read_declarations
from scrapy_structor.schema.item_schema import ItemSchema, ItemSource
from scrapy_structor.values.currency import find_signs
from scrapy_structor.values.variant import Variant
from scrapy_structor.verticals.article import Article
from scrapy_structor.verticals.job import Job
from scrapy_structor.verticals.product import Product
from scrapy_structor.verticals.product_list import ListedProduct, ProductList

_FULL_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def _format_price(price: Decimal) -> str:
    """At least two decimal digits, as that package's processors write."""
    return f"{price:.2f}" if price == round(price, 2) else f"{price:f}"


def _format_timestamp(timestamp: str) -> str | None:
    """A day becomes its midnight. A month or a year alone has no such form."""
    if not _FULL_DATE.match(timestamp):
        return None
    formatted = datetime.fromisoformat(timestamp).isoformat(timespec="seconds")
    return formatted.replace("+00:00", "Z")


def _convert_availability(availability: str | None) -> str | None:
    return availability if availability in ("InStock", "OutOfStock") else None


def _convert_gtin(gtin: str | None) -> Any:
    return gtin_processor(gtin, None) if gtin else None


def _convert_rating(rating: Decimal | None, count: int | None) -> zyte.AggregateRating:
    value = None if rating is None else float(rating)
    return zyte.AggregateRating(ratingValue=value, reviewCount=count)


def _convert_variants(variants: list[Variant]) -> list[zyte.ProductVariant]:
    return [
        zyte.ProductVariant(
            name=variant.name,
            sku=variant.sku,
            gtin=_convert_gtin(variant.gtin),
            price=None if variant.price is None else _format_price(variant.price),
            availability=_convert_availability(variant.availability),
        )
        for variant in variants
    ]


def _convert_products(products: list[ListedProduct]) -> list[zyte.ProductFromList]:
    return [
        zyte.ProductFromList(
            url=product.url,
            name=product.name,
            price=None if product.price is None else _format_price(product.price),
            currency=product.currency,
            mainImage=zyte.Image(product.image_url) if product.image_url else None,
        )
        for product in products
    ]


class _Field(NamedTuple):
    sources: str  # the built-in fields, separated by spaces
    convert: Callable[..., Any] = str  # takes their values, if one is not empty
    is_raw: bool = False  # takes the page's text in place of the value


class _Conversion(NamedTuple):
    item_class: type
    metadata_class: type
    fields: dict[str, _Field]


_CONVERSIONS = {
    zyte.Product: _Conversion(
        Product,
        zyte.ProductMetadata,
        {
            "name": _Field("name"),
            "price": _Field("price", _format_price),
            "currencyRaw": _Field(
                "price", lambda text: next(iter(find_signs(text)), None), is_raw=True
            ),
            "regularPrice": _Field("regular_price", _format_price),
            "brand": _Field("brand", zyte.Brand),
            "sku": _Field("sku"),
            "gtin": _Field("gtin", _convert_gtin),
            "availability": _Field("availability", _convert_availability),
            "mainImage": _Field("image_url", zyte.Image),
            "description": _Field("description"),
            "breadcrumbs": _Field(
                "breadcrumbs", lambda names: [zyte.Breadcrumb(name=n) for n in names]
            ),
            "aggregateRating": _Field("rating review_count", _convert_rating),
            "variants": _Field("variants", _convert_variants),
        },
    ),
    zyte.ProductList: _Conversion(
        ProductList,
        zyte.ProductListMetadata,
        {
            "products": _Field("products", _convert_products),
            "paginationNext": _Field("next_page_url", lambda url: zyte.Link(url=url)),
        },
    ),
    zyte.Article: _Conversion(
        Article,
        zyte.ArticleMetadata,
        {
            "headline": _Field("headline"),
            "authors": _Field(
                "author", lambda names: [zyte.Author(name=name) for name in names]
            ),
            "datePublished": _Field("date_published", _format_timestamp),
            "datePublishedRaw": _Field("date_published", is_raw=True),
            "articleBody": _Field("body"),
        },
    ),
    zyte.JobPosting: _Conversion(
        Job,
        zyte.JobPostingMetadata,
        {
            "jobTitle": _Field("title"),
            "hiringOrganization": _Field(
                "company", lambda name: zyte.HiringOrganization(name=name)
            ),
            "jobLocation": _Field("location", lambda raw: zyte.JobLocation(raw=raw)),
            "datePublished": _Field("date_posted", _format_timestamp),
            "datePublishedRaw": _Field("date_posted", is_raw=True),
            "baseSalary": _Field("salary", lambda raw: zyte.BaseSalary(raw=raw)),
            "employmentType": _Field("employment_type"),
            "description": _Field("description"),
        },
    ),
}


class ZyteSchema(ItemSchema):
    """It has the built-in vertical's name and fields, and so shares its selectors."""

    def __init__(
        self, output_class: type, load_vertical: Callable[[type], ItemSchema]
    ) -> None:
        base = next((cls for cls in output_class.__mro__ if cls in _CONVERSIONS), None)
        if base is None:
            names = ", ".join(cls.__name__ for cls in _CONVERSIONS)
            raise SettingError(
                f"{output_class.__name__} cannot be a vertical. Of zyte-common-items, "
                f"STRUCTOR_VERTICAL takes {names} and their subclasses."
            )
        item_class, self._metadata_class, fields = _CONVERSIONS[base]
        added = {
            name: declaration
            for name, declaration in read_declarations(output_class).items()
            if name not in get_field_names(base)
        }
        if added:
            item_class = _add_fields(item_class, output_class.__name__, added)
        vars(self).update(vars(load_vertical(item_class)))
        self._fields = fields | {name: _Field(name, _identity) for name in added}
        self.output_class = output_class
        self.reference = self.path
        self._empty_values = {"url": None}
        self.check_constructor()

    @property
    def field_names(self) -> list[str]:
        extracted = set(super().field_names)
        return [
            name
            for name, field in self._fields.items()
            if extracted.intersection(field.sources.split())
        ]

    def _resolve_names(self, names: Collection[str]) -> set[str]:
        sources = (self._fields[n].sources if n in self._fields else n for n in names)
        return super()._resolve_names(" ".join(sources).split())

    def create_item(
        self,
        values: Mapping[str, Any],
        partial: Any = None,
        extra_names: Collection[str] = (),
        source: ItemSource | None = None,
    ) -> Any:
        converted = self._convert_values(values, source.texts if source else {})
        if source:
            fetched_at = source.fetched_at.astimezone(UTC).isoformat()
            metadata = self._metadata_class(
                dateDownloaded=_format_timestamp(fetched_at)
            )
            if hasattr(metadata, "probability"):
                metadata.probability = round(float(source.probability), 4)
            converted["metadata"] = metadata
        # Its pipelines look items up by their exact class, so this gets no subclass.
        subclass_names = [name for name in extra_names if name != "vertical"]
        item = super().create_item(converted, partial, subclass_names)
        if "vertical" in extra_names and isinstance(item, zyte.Item):
            item._unknown_fields_dict["vertical"] = self.name
        return item

    def _convert_values(
        self, values: Mapping[str, Any], texts: Mapping[str, Any]
    ) -> dict[str, Any]:
        kept_names = "url", "currency", "scraped_at", "evidence"
        converted = {name: values[name] for name in kept_names if name in values}
        for name, field in self._fields.items():
            arguments = [
                next(iter(texts.get(key, ())), None)
                if field.is_raw
                else values.get(key)
                for key in field.sources.split()
            ]
            if any(argument not in (None, []) for argument in arguments):
                converted[name] = field.convert(*arguments)
        for variant in converted.get("variants", ()):
            variant.currency = converted.get("currency") if variant.price else None
        return converted


def _identity(value: Any) -> Any:
    return value


def _add_fields(
    item_class: type, name: str, declarations: Mapping[str, tuple[Any, Any]]
) -> type:
    """Return a subclass of a built-in vertical that has a user's additional fields."""
    fields = [
        (key, annotation or Any, dataclasses.field(default=None, metadata=metadata))
        for key, (annotation, metadata) in declarations.items()
    ]
    return dataclasses.make_dataclass(name, fields, bases=(item_class,))
