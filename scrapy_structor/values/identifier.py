"""ISBNs and other trade item numbers, validated by their check digit."""

import re

from stdnum import ean, isbn

from scrapy_structor.values.digits import normalize_digits
from scrapy_structor.values.value_type import ParseContext, ValueType

_ISBN = re.compile(
    r"(?<!\d)(?:97[89]|９７[８９]|٩٧[٨٩]|۹۷[۸۹]|৯৭[৮৯])(?:[ ‐‑–-]?\d){10}(?!\d)"
)
_ISBN_10 = re.compile(
    r"(?<![\d=‐‑–])(?<!\d-)"
    r"(?:\d-?\d{8}-?|\d{1,5}(?:[ ‐‑–-]\d{1,7}){2}[ ‐‑–-])[\dXx](?!\w|-\d)"
)
# The last two are grouped as under an EAN-13 and a UPC-A barcode.
_GTIN = re.compile(
    r"(?<!\d)(?:\d{12,14}|\d{8}|97[89](?:-?\d){10}"
    r"|\d[ -]\d{6}[ -]\d{6}|\d[ -]\d{5}[ -]\d{5}[ -]\d)(?!\d)"
)
_GTIN_HINT = re.compile(r"\d[\d -]{7}")  # many times faster than `_GTIN`
_NOT_DIGIT = re.compile(r"[^0-9]")
_SEPARATOR = re.compile(r"\W")


def find_gtins(text: str) -> list[str]:
    hint = _GTIN_HINT.search(text)
    return _GTIN.findall(text, hint.start()) if hint else []


def parse_gtin(text: str, _: ParseContext) -> str | None:
    digits = _NOT_DIGIT.sub("", normalize_digits(text))
    is_valid = len(digits) in (8, 12, 13, 14) and int(digits)
    return (
        digits if is_valid and ean.calc_check_digit(digits[:-1]) == digits[-1] else None
    )


def find_isbns(text: str) -> list[str]:
    return _ISBN.findall(text) or _ISBN_10.findall(text)


def parse_isbn(text: str, context: ParseContext) -> str | None:
    """Return the ISBN-13, also for an ISBN-10."""
    text = normalize_digits(text)
    if match := _ISBN.search(text):
        return parse_gtin(match[0], context)
    if not (match := _ISBN_10.search(text)):
        return None
    number = _SEPARATOR.sub("", match[0])
    # Ten equal digits always have a valid check digit, and are a placeholder.
    is_valid = len(number) == 10 and len(set(number)) > 1 and isbn.is_valid(number)
    return isbn.to_isbn13(number) if is_valid else None


ISBN = ValueType("isbn", parse_isbn, find_isbns)
GTIN = ValueType("gtin", parse_gtin, find_gtins)
