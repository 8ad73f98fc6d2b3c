"""A purchasable version of a product."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass
class Variant:
    """One size, colour or other version. Its price is in the product's currency."""

    name: str | None = None
    sku: str | None = None
    gtin: str | None = None
    price: Decimal | None = None
    availability: str | None = None
