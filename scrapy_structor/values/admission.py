"""An event's price, which is 0 where the page states that admission is free."""

import re
from decimal import Decimal

from scrapy_structor.values.price import find_prices, parse_price
from scrapy_structor.values.value_type import ParseContext, ValueType

_FREE = (
    r"free(?: of charge)?|no charge|frei|kostenlos|kostenfrei|gr[aá]tis|gratuit[aoe]?"
    r"|libre|liber[oa]|livre|vrije?|fritt?|wolny|bezpłatny|zdarma|volný|ingyenes"
    r"|ücretsiz|бесплатн\w{1,2}|свободный|вільний|無料|免费|免費|무료"
)
_ADMISSION = (
    r"admission|entry|entrance|event|tickets?|to attend|eintritt|teilnahme|entrée"
    r"|entrada|ingresso|toegang|entree|entré|inträde|wstęp|vstup|giriş|вход|вхід"
    r"|入場|参加費|入场|입장"
)
# "Free" alone must be a whole statement: "free parking" says nothing about admission.
_FREE_ADMISSION = re.compile(
    rf"(?<!\w)(?:(?:{_ADMISSION}):? ?(?:is |ist |est |es )?(?:{_FREE})"
    rf"|(?:{_FREE})(?:er)? (?:{_ADMISSION}))(?!\w| for\b| für\b| of charge for)"
    rf"|(?:^|(?<=: ))(?:{_FREE})(?=[.!]?$| \()",
    re.IGNORECASE,
)
_MAX_STATEMENT_LENGTH = 80


def find_admission_prices(text: str) -> list[str]:
    is_short = len(text) <= _MAX_STATEMENT_LENGTH
    return find_prices(text) + (_FREE_ADMISSION.findall(text) if is_short else [])


def parse_admission_price(text: str, context: ParseContext) -> Decimal | None:
    if (price := parse_price(text, context)) is not None:
        return price
    return Decimal(0) if _FREE_ADMISSION.match(text) else None


ADMISSION_PRICE = ValueType("price", parse_admission_price, find_admission_prices)
