"""Text to typed value, with one module for each value type."""

from scrapy_structor.values.age_rating import AGE_RATING
from scrapy_structor.values.availability import AVAILABILITY
from scrapy_structor.values.date import DATE
from scrapy_structor.values.duration import DURATION
from scrapy_structor.values.identifier import GTIN, ISBN
from scrapy_structor.values.link import IMAGE, LINK, WEBSITE
from scrapy_structor.values.number import INTEGER, NUMBER
from scrapy_structor.values.price import PRICE
from scrapy_structor.values.text import LONG_TEXT, PHONE, TEXT
from scrapy_structor.values.timestamp import TIMESTAMP
from scrapy_structor.values.value_type import ParseContext, ValueType

VALUE_TYPES = {
    value_type.name: value_type
    for value_type in (
        TEXT,
        LONG_TEXT,
        PRICE,
        DATE,
        ISBN,
        GTIN,
        DURATION,
        INTEGER,
        NUMBER,
        AVAILABILITY,
        PHONE,
        WEBSITE,
        IMAGE,
        LINK,
        AGE_RATING,
        TIMESTAMP,
    )
}

__all__ = ["VALUE_TYPES", "ParseContext", "ValueType"]
