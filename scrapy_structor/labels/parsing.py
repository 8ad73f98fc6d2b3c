"""Parsing a typed field's label, as people and spreadsheets write it."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from stdnum import isbn

from scrapy_structor.labels.text_matching import GROUPED_NUMBER, PLAIN_NUMBER
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values import ParseContext
from scrapy_structor.values.choice import ANSWER, NO, YES

_SCIENTIFIC_NUMBER = re.compile(r"\d(?:[.,](\d+))?E\+?(\d\d?)", re.IGNORECASE)
_CLOCK_DURATION = re.compile(r"(?:(\d+) days?, )?(\d{1,2}):(\d\d)(?::00)?")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|DIV/0!|[A-Z]+[!?]|#{3,})")
_FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF0C, 0xFF1B)}
_BOOLEAN_ALIASES = {"1": YES, "y": YES, "0": NO, "n": NO}


def check_spreadsheet_damage(text: str) -> None:
    """Raise ValueError if `text` is an error cell or a rounded identifier."""
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise ValueError(f"{text} is a spreadsheet's error, not a value")
    match = _SCIENTIFIC_NUMBER.fullmatch(text)
    if match and len(match[1] or "") < int(match[2]):
        raise ValueError(
            f"a spreadsheet has rounded this number to {text}. Format the column as "
            "text, and enter the digits again"
        )


def parse_label(text: str, spec: FieldSpec, context: ParseContext) -> list[Any]:
    """Return the typed values that `text` may mean: two for 01/02/2024 or 1.234."""
    kind = spec.kind.name
    text = _remove_number_format(text, kind)
    spellings, contexts = [text], [context]
    if kind in ("date", "timestamp") and context.day_first is None:
        contexts = [replace(context, day_first=order) for order in (True, False)]
    elif kind == "isbn" and isbn.is_valid(padded := text.removesuffix(".0").zfill(10)):
        spellings = [isbn.to_isbn13(padded)]
    elif kind == "gtin":  # spreadsheets drop leading zeros
        spellings = [text.removesuffix(".0").zfill(size) for size in (8, 12, 13, 14)]
    elif kind == "duration" and (clock := _CLOCK_DURATION.fullmatch(text)):
        spellings = ["{} d {} h {} min".format(*clock.groups("0"))]
    elif kind in ("integer", "duration"):
        spellings = [re.sub(r"[.,]00?$", "", text)]
    elif spec.kind is ANSWER:
        spellings = [_BOOLEAN_ALIASES.get(text.lower(), text)]
    parsed = (spec.kind.parse(s, c) for s in spellings for c in contexts)
    values = [value for value in parsed if value is not None]
    if kind in ("price", "number") and PLAIN_NUMBER.fullmatch(text):
        values.append(text.replace(",", "."))
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
            values.append(re.sub(r"\D", "", text))
        # 1.500 becomes 1.5, which a message can distinguish from 1500.
        values = [Decimal(f"{Decimal(str(v)).normalize():f}") for v in values]
    elif kind in ("date", "timestamp") and len(re.findall(r"\d+", text)) > 1:
        values = [
            value for value in values if "-" in value
        ]  # "Jnue 29, 2010" is not 2010
    return list(dict.fromkeys(values))


def _remove_number_format(text: str, kind: str) -> str:
    if kind in ("text", "long_text", "image"):
        return text
    text = text.translate(_FULL_WIDTH_TO_ASCII)
    if _SCIENTIFIC_NUMBER.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')):f}"
    if GROUPED_NUMBER.fullmatch(text):
        separators = "['’ ]" if kind in ("price", "number") else r"\D"
        return re.sub(rf"{separators}(?=\d{{3}})", "", text)
    return text
