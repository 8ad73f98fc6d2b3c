from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

from scrapy_structor.schema.annotations import NESTED_ITEM
from scrapy_structor.schema.field_spec import describe


@dataclass
class ListedProduct:
    """A product as its card in a listing shows it."""

    url: str | None = None
    name: str | None = None
    price: Decimal | None = None
    currency: str | None = None
    image_url: str | None = None


@dataclass
class ProductList:
    """One page of a shop's category or search results. `model.listing` fills it."""

    vertical_name: ClassVar = "product_list"
    is_listing: ClassVar = True
    schema_types: ClassVar = ("ItemList", "CollectionPage", "SearchResultsPage")

    url: str | None = None
    products: list[ListedProduct] = describe(
        "the products of the page's main list", is_list=True, kind=NESTED_ITEM
    )
    next_page_url: str | None = describe(
        "the URL of the listing's next page", optional=True
    )
