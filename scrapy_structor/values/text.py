"""Free text, and phone numbers, which stay as the page writes them."""

import re
import unicodedata

from scrapy_structor.values.value_type import ParseContext, ValueType

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLACEHOLDERS = frozenset(
    {"n/a", "na", "n.a.", "none", "null", "undefined", "unknown", "tba", "tbd"}
    | {"not specified", "not available", "k.a.", "keine angabe", "unbekannt"}
    | {"desconocido", "não informado", "inconnu"}
)
# A postcode that stands before the number is no part of it.
_PHONE = re.compile(
    r"(?<![\w.,])(?!\d{5}(?:-\d{4})? \()"
    r"\+?\(?\d[\d ()./–-]{5,20}\d(?: ?(?:x|ext\.?) ?\d{1,5})?(?!\w)"
)


def normalize_key(text: str) -> str:
    """Return `text` without case, spacing or punctuation, for comparing values."""
    if text.isascii():
        return text.encode().lower().translate(None, _ASCII_PUNCTUATION).decode()
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKC", text).casefold())


def escape_formula(text: str) -> str:
    """Return a CSV cell that a spreadsheet does not evaluate."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def parse_text(text: str, _: ParseContext) -> str | None:
    has_value = any(map(str.isalnum, text)) and text.lower() not in _PLACEHOLDERS
    return text if has_value else None


def find_phones(text: str) -> list[str]:
    phones = _PHONE.findall(text)
    return [phone for phone in phones if 7 <= sum(map(str.isdigit, phone)) <= 18]


TEXT = ValueType("text", parse_text)
LONG_TEXT = ValueType("long_text", parse_text)  # blocks, one a line
PHONE = ValueType("phone", parse_text, find_phones)
