"""Prices and their currencies."""

import re
from decimal import Decimal
from functools import lru_cache

from scrapy_structor.values.currency import (
    find_signs,
    get_ambiguous_signs,
    get_decimal_digits,
    get_local_currency,
    get_sign_pattern,
    resolve_currency,
    select_sign_pattern,
)
from scrapy_structor.values.digits import crop_to_digits, normalize_digits
from scrapy_structor.values.number import parse_decimal, uses_decimal_point
from scrapy_structor.values.value_type import ParseContext, ValueType

_MULTIPLIERS = {
    10**3: "K|k|千",
    10**4: "万|萬|만",
    10**5: " Lakhs| Lakh| lakhs| lakh| Lacs| Lac",
    10**6: "M| million| Million| Mio.| Mio| mln| млн.| млн| triệu| juta| Juta",
    10**7: " Crore| crore| Cr",
    10**8: "億|亿|억",
    10**9: "bn| billion| Billion| tỷ| Miliar| miliar",
}
_SCALE_BY_SUFFIX = {
    suffix: scale
    for scale, suffixes in _MULTIPLIERS.items()
    for suffix in suffixes.split("|")
}
_MULTIPLIER = rf"(?:{'|'.join(map(re.escape, _SCALE_BY_SUFFIX))})(?![A-Za-zÀ-ɏА-я])"
# After these, a number is a quantity and no part of the price: "$25 12 pack".
_QUANTITY_UNIT = (
    r"[ -]?(?:[%\"”″×]|(?i:x|pa(?:ck|ir)s?|pk|p(?:ie)?ce?s?|count|ct|units?|items?|oz"
    r"|fl|lbs?|[mk]?g|[mc]?l|[mc]m|in|inch(?:es)?|[gtm]b|sheets|rolls|servings|tablets"
    r"|capsules|bottles|cans|sold|left|available|reviews?|ratings?|months?|days?"
    r"|years?|st(?:ück|k|uks)|unidades|pièces|pezzi)\b)"
)
_NOT_QUANTITY = rf"(?!{_QUANTITY_UNIT})"
# Cents in their own tag arrive after a space: "216 00 €", "$19 .99", "€ 5, 99".
_CENTS = (
    r"[.,]\d{1,16}|[⁰¹²³⁴-⁹]{2}|(?: [.,] ?|[.,] )\d\d(?![.,]\d| ?%)"
    rf"| \d\d(?![.,/]\d)(?:(?<=00|99|95)(?! ?%)|{_NOT_QUANTITY})"
)
_NUMBER = (
    r"(?<![\d,])(?<!(?<![^\W\d_])(?<!/)\.)"
    rf"(?:\d{{1,3}}(?:[.,'’]\d{{3}}| \d{{3}}{_NOT_QUANTITY}|,\d\d(?=,)){{1,4}}"
    rf"|\d{{1,12}})(?:{_CENTS})?(?!\d)"
    r"|(?:(?<=[$£€])|(?<=[$£€] )|^)\.\d\d(?!\d)"
)
_NUMBER_PATTERN = re.compile(rf"({_NUMBER})({_MULTIPLIER})?")
_AMOUNT = re.compile(
    rf"(?:{_NUMBER})"
    r"(?:[億亿억万萬만] ?\d[\d,]{0,4}(?=[万萬만千円元원])){0,2}"
    rf"(?:{_MULTIPLIER})?"
)
# "49,-", "1.299:-" and "500/-" are whole amounts.
_NO_CENTS = r"(?:[.,] ?[-–—]{1,2}|[:/]-)"
_NO_CENTS_PATTERN = re.compile(_NO_CENTS)
_BARE_PRICE_END = re.compile(rf"{_NO_CENTS}?(?= ?\*?$)")
_MINOR_UNITS = re.compile(r"(?<![\w.,/$£€])(\d\d?(?:\.\d)?)(p\b| ?¢| cents\b| pence\b)")
# A sign may stand in for the decimal separator: "19€99", "11 Lei 99".
_INFIX_SIGN = r"(?<![.,]\d\d)(?<=\d) ?(?:€|[Ll]ei|zł) ?"
_INFIX_CENTS = re.compile(rf"{_INFIX_SIGN}\d\d$")
_EURO_CENTS = re.compile(r"(?<![.,]\d\d)€\d\d(?![.,]?\d| ?€)")
_SIGN_AS_MARK = re.compile(rf"{_INFIX_SIGN}(?=\d\d$)")
_UNROUNDED = re.compile(r"\d{1,12}\.\d{3,}")
_THREE_FINAL_DIGITS = re.compile(r"[\d ]+([.,])\d{3}|[\d,]+,\d{3}\.\d{3}|[\d.]+,\d{3}")
_DETACHED_CENTS = re.compile(r"(.+?)(?: [.,] ?|[.,]? )(\d\d)")
_SUPERSCRIPT_CENTS = re.compile(r"[⁰¹²³⁴-⁹]{2}")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_FORMATTED_AMOUNT = re.compile(r"\d[.,]\d\d|\d \d{3}")
_GAP = re.compile(r"\.? ?[\u061c\u202a-\u202e\u2066-\u2069]{0,2} ?")
_MAX_BARE_DIGITS = 9
_MAX_AMBIGUOUS_LENGTH = 40
_DECIMAL_COMMA_CURRENCIES = ("TND", "LYD")


@lru_cache(maxsize=4096)  # called for each price field and each transform
def find_prices(text: str) -> list[str]:
    """Return the amounts with a currency sign or, if there is none, those without."""
    if not (text := crop_to_digits(text)):
        return []
    normalized = normalize_digits(text)
    spans = _find_signed_spans(normalized, select_sign_pattern(normalized))
    if not spans:
        spans = _find_bare_spans(normalized)
    if not spans and len(text) <= _MAX_AMBIGUOUS_LENGTH:
        spans = [
            match.span() for match in _MINOR_UNITS.finditer(normalized)
        ] or _find_ambiguous_spans(normalized)
    return [text[start:end] for start, end in spans]


def _find_signed_spans(text: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    sign_ends = {sign.start(): sign.end() for sign in pattern.finditer(text)}
    if not sign_ends:
        return []
    prefix_starts = {_skip_gap(text, end): start for start, end in sign_ends.items()}
    prefix_starts |= {end: start for start, end in sign_ends.items()}
    amount_ends = dict(amount.span() for amount in _AMOUNT.finditer(text))

    def get_suffix_span(amount_end: int) -> tuple[int, int] | None:
        if no_cents := _NO_CENTS_PATTERN.match(text, amount_end):
            amount_end = no_cents.end()
        start = amount_end if amount_end in sign_ends else _skip_gap(text, amount_end)
        is_sign = start in sign_ends and text[amount_end] != "."
        return (start, sign_ends[start]) if is_sign else None

    spans: list[tuple[int, int]] = []
    for start, end in amount_ends.items():
        consumed = spans[-1][1] if spans else 0
        if start < consumed:
            continue
        suffix = get_suffix_span(end)
        if (sign_start := prefix_starts.get(start, -1)) >= consumed:
            if text[end : end + 1] in (".", ",") and text[end + 1 : end + 2].isdigit():
                continue
            # A code after the amount says which dollar it is: "$19.99 CAD".
            if suffix and _is_qualifier(text, suffix, amount_ends):
                end = suffix[1]
            spans.append((sign_start, end))
        elif cents := _EURO_CENTS.match(text, end) or (
            not start and _INFIX_CENTS.match(text, end)
        ):
            spans.append((start, cents.end()))
        elif suffix:
            # In "Size 42 €59", the sign belongs to the number that it touches.
            next_end = amount_ends.get(suffix[1])
            if next_end is None or get_suffix_span(next_end):
                spans.append((start, suffix[1]))
    return spans


def _is_qualifier(text: str, sign: tuple[int, int], amounts: dict[int, int]) -> bool:
    start, end = sign
    is_code = end - start == 3 and text[start:end].isupper()
    next_start = _skip_gap(text, end)
    return is_code and not {next_start, next_start + 1} & amounts.keys()


def _skip_gap(text: str, index: int) -> int:
    gap = _GAP.match(text, index)
    return gap.end() if gap else index


def _find_bare_spans(text: str) -> list[tuple[int, int]]:
    """Return the amount that is the whole text, or all of it after a colon."""
    start = text.rfind(":", 0, -2) + 1
    if start and text[start] == " ":
        start += 1
    elif start and text[start - 2 : start - 1].isascii():  # a time or a ratio
        return []
    amount = _AMOUNT.match(text, start)
    if not amount or (amount[0].isascii() and amount[0][-1].isalpha()):  # "4K"
        return []
    if amount[0].isdecimal() and len(amount[0]) > _MAX_BARE_DIGITS:  # an identifier
        return []
    end = _BARE_PRICE_END.match(text, amount.end())
    return [(start, end.end())] if end else []


def _find_ambiguous_spans(text: str) -> list[tuple[int, int]]:
    """Return amounts with an ambiguous sign that are formatted or stand alone."""
    return [
        (start, end)
        for start, end in _find_signed_spans(text, get_sign_pattern(ambiguous=True))
        if _FORMATTED_AMOUNT.search(text, start, end)
        or (not text[end:].strip(".") and (not start or text[:start].endswith(": ")))
    ]


def parse_price(text: str, context: ParseContext) -> Decimal | None:
    text = _SIGN_AS_MARK.sub(",", normalize_digits(text))
    if minor := _MINOR_UNITS.fullmatch(text):
        return Decimal(minor[1]).scaleb(-2)
    if not (amount := _AMOUNT.search(text)):
        return None
    if _UNROUNDED.fullmatch(text):
        return _parse_unrounded(text, context)
    if amount[0] != text and not _is_sign_plausible(text, amount, context):
        return None
    total = Decimal(0)
    for digits, suffix in _NUMBER_PATTERN.findall(amount[0]):  # "1万2000" has two
        if (number := _parse_number(digits, text, context)) is None:
            return None
        if suffix:
            number *= _SCALE_BY_SUFFIX[suffix]
            number = number.to_integral() if number == int(number) else number
        total += number
    return total


def _is_sign_plausible(text: str, amount: re.Match[str], context: ParseContext) -> bool:
    """Whether "R 500" or "TOP 10" is a price: it needs cents or a matching page."""
    sign = (text[: amount.start()] + text[amount.end() :]).strip(" .")
    if sign not in get_ambiguous_signs():
        return True
    if amount.start() and amount[0][-3:-2] in (".", ","):
        return True
    if amount[0][-4:-3] in (".", ","):
        currency = resolve_currency([sign], context)
        if get_decimal_digits(currency) == 3:
            return True
    return get_local_currency(sign, context) is not None


def _parse_unrounded(text: str, context: ParseContext) -> Decimal | None:
    """Without a sign, 188.904 may be grouped thousands or a computed price."""
    digit_count = get_decimal_digits(context.declared_currency)
    whole, _, fraction = text.partition(".")
    if whole == "0" and len(fraction) == 3:
        return Decimal(text)
    if len(fraction) > 3 or len(whole) > 3 or digit_count == 3:
        return round(Decimal(text), max(digit_count, 2))
    return Decimal(whole + fraction) if digit_count == 0 else None


def _parse_number(digits: str, text: str, context: ParseContext) -> Decimal | None:
    """Parse `digits`, which are part of the price `text`."""
    digits = re.sub("['’]", "", digits)
    digits = _SUPERSCRIPT_CENTS.sub(lambda cents: f" {cents[0]}", digits)
    digits = digits.translate(_SUPERSCRIPTS)
    if digits.startswith("."):
        return Decimal(f"0{digits}")
    if detached := _DETACHED_CENTS.fullmatch(digits):
        return Decimal(re.sub(r"\D", "", detached[1]) + "." + detached[2])
    if not _THREE_FINAL_DIGITS.fullmatch(digits):
        return parse_decimal(digits)
    mark = digits[-4]
    if {".", ","} <= set(digits) or _has_three_decimals(text, mark, context):
        return parse_decimal(digits, mark)
    return parse_decimal(digits)


def _has_three_decimals(text: str, mark: str, context: ParseContext) -> bool:
    """Whether `mark` in "8.750" is the decimal separator, as in Kuwaiti dinars."""
    currency = resolve_currency(find_signs(text), context)
    if get_decimal_digits(currency) != 3:
        return False
    if mark == "." or currency in _DECIMAL_COMMA_CURRENCIES:
        return True
    return not uses_decimal_point(context)


def get_price_currency(text: str, context: ParseContext) -> str | None:
    """Return the ISO 4217 code of the price `text` on the page of `context`."""
    if minor := _MINOR_UNITS.fullmatch(text):
        if minor[2].lstrip().startswith("p"):
            return "GBP"
        is_euro = context.declared_currency == "EUR"
        return "EUR" if is_euro else resolve_currency(["$"], context)
    return resolve_currency(find_signs(text), context)


PRICE = ValueType("price", parse_price, find_prices)
