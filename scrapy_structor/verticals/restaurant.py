from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class Restaurant:
    """A restaurant."""

    schema_types: ClassVar = ("Restaurant", "FoodEstablishment", "LocalBusiness")
    page_cues: ClassVar = (
        "hours|opening hours|reservations|book a table|reserve|lunch|dinner|brunch"
        "|directions|takeout|dining|price range|wine|öffnungszeiten|speisekarte"
        "|reservieren|horario|reservar|carta|cardápio|horaires|réserver|orari|prenota"
        "|openingstijden|godziny otwarcia|часы работы|营业时间|営業時間|定休日"
    )

    url: str | None = None
    name: str | None = common_fields.declare_heading(
        "the name of the restaurant",
        "fn",
        "Luigi's Trattoria|The Golden Dragon|Café Sol",
        markup="og:site_name",
    )
    address: str | None = describe(
        "the street address of the restaurant",
        captions="adr|addr|street|location|find us|adresse|anschrift|dirección|endereço"
        "|indirizzo|adres|adresa|adress|osoite|cím|map marker|адрес|地址|住所|주소",
        unlike="email|nearby|hours|directions",
        markup="address|address.streetAddress|streetAddress|street_address",
        examples="120 Main St, Springfield, IL 62701|8 Rue de Rivoli, 75004 Paris"
        "|14 High Street, London SW1A 1AA, United Kingdom"
        "|Via Roma 5, Milano, 20121, Italy|Hauptstraße 12, 10115 Berlin"
        "|Calle Mayor 3, 28013 Madrid|55 Park Avenue, New York",
        patterns=[
            r"^\d{1,5}[A-Za-z]? \w",
            r"(?i)\b(?:st|street|ave|avenue|rd|road|blvd|dr|hwy|way|rue|via|calle|rua)\b",
            r"\b\d{5}\b",
            r"\d.*, ?\w|, .*\d",
        ],
        # A phone number, an email address, a town alone, or prose.
        never=r"\d{3}\)?[ .-]\d{3}[.-]\d{4}|\+\d\d|\S@\S|^[A-Za-z]+$"
        r"| (?:is|are) |.{160}",
    )
    phone: str | None = common_fields.declare_phone()
    cuisine: list[str] = describe(
        "the kinds of food that the restaurant serves",
        is_list=True,
        captions="cuisines|food|category|categories|type|küche|cocina|cozinha|cucina"
        "|keuken|kuchnia|кухня|菜系|ジャンル",
        unlike="neighborhood|features|price|meals|browse|nearby",
        markup="servesCuisine",
        examples="Italian|Chinese|Mexican|French|Japanese|Indian|Thai|American|Seafood"
        "|Pizza|Steakhouse|Barbecue|Mediterranean|Spanish|Greek|Vegetarian|Sushi|Cafe"
        "|Burgers|Contemporary|Modern|Traditional|Asian|Diner|Korean|Vietnamese"
        "|Turkish|Lebanese|British|German|European|Fusion|Tapas|Bistro|Grill|Bakery"
        "|Noodle|Ramen|Vegan|Breakfast|Creative|Regional|Seasonal|International"
        "|Caribbean|Peruvian",
        patterns=[
            r"^[A-Z][a-z]+(?:an|ese|ish)\b",
            r"(?i)food|cuisine|pizza|grill|steak",
        ],
        never=common_fields.NOT_A_CATEGORY,
    )
