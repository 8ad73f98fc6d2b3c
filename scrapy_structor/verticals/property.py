from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe, not_extracted


@dataclass
class Property:
    """A home or other real estate, for sale or for rent."""

    schema_types: ClassVar = (
        "RealEstateListing",
        "Residence",
        "SingleFamilyResidence",
        "House",
        "Apartment",
        "Accommodation",
        "Product",
    )
    page_cues: ClassVar = (
        "bedrooms|bathrooms|for sale|for rent|floor plan|contact agent|mortgage|sq ft"
    )

    url: str | None = None
    title: str | None = common_fields.declare_heading(
        "the title of the listing", "", ""
    )
    price: Decimal | None = common_fields.declare_price(
        "asking price|rent|guide price", "deposit|mortgage|tax|estimate|per sqft|fees"
    )
    currency: str | None = not_extracted()
    address: str | None = common_fields.declare_address(
        "the address of the property", "address"
    )
    bedrooms: int | None = describe(
        "the number of bedrooms",
        captions="bedroom|beds|bed|bd|schlafzimmer|dormitorios|quartos|chambres",
        unlike="bathrooms|baths|bath|parking|floor|photos",
        markup="numberOfBedrooms|bedrooms|beds",
        examples="2|3|4",
        patterns=[r"^\d$", r"^\d ?[^\W\d]"],
        optional=True,
    )
    floor_area: str | None = describe(
        "the living area of the property",
        captions="area|size|living area|surface|square feet|sqft",
        unlike="lot|plot|land|garden|balcony|price",
        markup="floorSize|floorSize.value",
        examples="85 m²|1,200 sq ft|2,207 sqft",
        patterns=[r"(?i)\d ?(?:m ?[²2]|sq|ft|qm|mq|м|㎡)", r"^\d[\d., ]*\D{1,8}2?$"],
        optional=True,
    )
