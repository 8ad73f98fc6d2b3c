from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import not_extracted
from scrapy_structor.verticals.product import Product


@dataclass
class Camera:
    """A camera in a shop."""

    schema_types: ClassVar = ("Product",)
    page_cues: ClassVar = Product.page_cues

    url: str | None = None
    model: str | None = common_fields.declare_heading(
        "the model name of the camera",
        "product name",
        "Nikon Coolpix S3000 12 MP Digital Camera (Silver)|Sony Alpha 6400 Body",
        r"(?i)camera|megapixel|\d ?mp\b",
        common_fields.CAPITALISED,
    )
    price: Decimal | None = common_fields.declare_price()
    currency: str | None = not_extracted()
    manufacturer: str | None = common_fields.declare_brand()
