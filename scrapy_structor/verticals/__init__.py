"""The built-in verticals, one file each, and users' own item classes."""

from pkgutil import resolve_name

from itemadapter import ItemAdapter

from scrapy_structor.errors import SettingError
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.values.variant import Variant
from scrapy_structor.verticals.article import Article
from scrapy_structor.verticals.auto import Auto
from scrapy_structor.verticals.book import Book
from scrapy_structor.verticals.camera import Camera
from scrapy_structor.verticals.event import Event
from scrapy_structor.verticals.job import Job
from scrapy_structor.verticals.movie import Movie
from scrapy_structor.verticals.nbaplayer import NbaPlayer
from scrapy_structor.verticals.product import Product
from scrapy_structor.verticals.product_list import ListedProduct, ProductList
from scrapy_structor.verticals.property import Property
from scrapy_structor.verticals.recipe import Recipe
from scrapy_structor.verticals.restaurant import Restaurant
from scrapy_structor.verticals.university import University
lazy from scrapy_structor.verticals.zyte import ZyteSchema  # an optional dependency

__all__ = [
    "BUILT_IN",
    "Article",
    "Auto",
    "Book",
    "Camera",
    "Event",
    "Job",
    "ListedProduct",
    "Movie",
    "NbaPlayer",
    "Product",
    "ProductList",
    "Property",
    "Recipe",
    "Restaurant",
    "University",
    "Variant",
    "is_vertical_item",
    "load_built_in_verticals",
    "load_vertical",
]

# The verticals of detail pages.
BUILT_IN: dict[str, type] = {
    item_class.__name__.lower(): item_class
    for item_class in (
        Article,
        Auto,
        Book,
        Camera,
        Event,
        Job,
        Movie,
        NbaPlayer,
        Property,
        Product,
        Recipe,
        Restaurant,
        University,
    )
}
# A listing has its own model, and its fields are not inherited.
_CLASSES_BY_NAME = BUILT_IN | {ProductList.vertical_name: ProductList}
_ZYTE_PACKAGE = "zyte_common_items."
_schemas: dict[type, ItemSchema] = {}


def load_built_in_verticals() -> list[ItemSchema]:
    return list(map(load_vertical, BUILT_IN.values()))


def is_vertical_item(item: object) -> bool:
    """Whether `item` is of a vertical that has been loaded."""
    return isinstance(item, tuple(_schemas))


def load_vertical(reference: object) -> ItemSchema:
    """Return the schema for a vertical's name, an item class or its import path."""
    if isinstance(reference, ItemSchema):
        return reference
    item_class = _resolve_item_class(reference)
    if item_class not in _schemas:
        _schemas[item_class] = _create_schema(item_class)
    return _schemas[item_class]


def _create_schema(item_class: type) -> ItemSchema:
    if any(cls.__module__.startswith(_ZYTE_PACKAGE) for cls in item_class.__mro__):
        return ZyteSchema(item_class, load_vertical)
    if item_class not in _CLASSES_BY_NAME.values():
        return ItemSchema(item_class, load_built_in_verticals())
    schema = ItemSchema(item_class)
    schema.reference = schema.name
    return schema


def _resolve_item_class(reference: object) -> type:
    item_class, problem = reference, "is not a vertical"
    if isinstance(reference, str):
        item_class = _CLASSES_BY_NAME.get(reference.strip().lower())
        if item_class is None and "." in reference:
            try:
                item_class = resolve_name(reference)
            except (ImportError, AttributeError, ValueError) as error:
                problem = f"cannot be imported ({error})"
                if reference.startswith(_ZYTE_PACKAGE) and isinstance(
                    error, ImportError
                ):
                    problem += "; install scrapy-structor[zyte]"
    if isinstance(item_class, type) and ItemAdapter.is_item_class(item_class):
        return item_class
    raise SettingError(
        f"{reference!r} {problem}. STRUCTOR_VERTICAL takes one of "
        f"{', '.join(_CLASSES_BY_NAME)}, or an item class or its import path."
    )
