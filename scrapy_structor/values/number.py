"""Whole and fractional numbers."""

import re
from contextlib import suppress
from decimal import Decimal

from price_parser.parser import parse_number

from scrapy_structor.values.digits import normalize_digits
from scrapy_structor.values.value_type import ParseContext, ValueType

INTEGER_PATTERN = re.compile(
    r"(?:(?<!\S)(?<!\d )[-−])?"
    r"(?<![\d.,/٫])(?:\d{1,3}(?:[.,٬'’]\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d{1,12})"
    r"(?![.,/٫]?\d)"
)
_NUMBER = re.compile(
    r"(?<![\w.,])[-−]?\d{1,12}(?:[.,٫٬．]\d{1,12}|['’]\d{3}){0,4}(?!\d)"
)
# It starts with a character class, so `re` skips the other positions quickly.
_NUMERIC_RUN = re.compile(r"\d[\d.,/٫٬'’]*")
_THOUSANDS_OR_FRACTION = re.compile(r"\d{1,3}[.,]\d{3}")
_MAX_DIGITS = 12
_DECIMAL_POINT_LANGUAGES = ("", "en", "zh", "ja", "ko", "th", "he", "hi", "ms", "ar")


def uses_decimal_point(context: ParseContext) -> bool:
    return context.language[:2] in _DECIMAL_POINT_LANGUAGES


def find_integers(text: str) -> list[str]:
    return [
        integer
        for run in _NUMERIC_RUN.finditer(text)
        for integer in INTEGER_PATTERN.findall(text, max(run.start() - 1, 0), run.end())
    ]


def parse_integer(text: str, _: ParseContext) -> int | None:
    if text.isdecimal() and len(text) <= _MAX_DIGITS:
        return int(text)
    match = INTEGER_PATTERN.search(text)
    return int(re.sub(r"[.,٬'’]", "", match[0]).replace("−", "-")) if match else None


def parse_decimal(digits: str, separator: str | None = None) -> Decimal | None:
    """After a lone zero, a separator is a decimal one."""
    return parse_number(digits, digits[1] if digits[:2] in ("0.", "0,") else separator)


def parse_float(text: str, context: ParseContext) -> float | None:
    if text.isdecimal() and len(text) <= _MAX_DIGITS:
        return float(text)
    if not (match := _NUMBER.search(text)):
        return None
    digits = re.sub("['’]", "", normalize_digits(match[0]).lstrip("-−"))
    separator = None
    if _THOUSANDS_OR_FRACTION.fullmatch(digits):
        separator = "." if uses_decimal_point(context) else ","
    if (number := parse_decimal(digits, separator)) is None:
        return None
    return float(number if match[0][0].isdigit() else -number)


def parse_rating(text: str, context: ParseContext) -> float | None:
    """In any language, the separator in an average such as 4.667 is a decimal one."""
    if match := _NUMBER.search(text):
        with suppress(ValueError):
            return float(normalize_digits(match[0]).replace(",", "."))
    return parse_float(text, context)


INTEGER = ValueType("integer", parse_integer, find_integers)
NUMBER = ValueType("number", parse_float, _NUMBER.findall)
RATING = ValueType("number", parse_rating, _NUMBER.findall)
