"""Dates, as ISO 8601 text at the page's own precision."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from functools import cache, lru_cache

from scrapy_structor.values.calendars import (
    BUDDHIST_ERA_OFFSET,
    ERA_OFFSETS,
    HIJRI_MONTHS,
    PERSIAN_MONTHS,
    convert_hijri_date,
    convert_persian_date,
    parse_cjk_number,
)
from scrapy_structor.values.date_names import (
    COMMON_MONTHS,
    get_month_number,
    has_month_name,
    is_weekday,
    normalize_name,
)
from scrapy_structor.values.digits import crop_to_digits, normalize_digits
from scrapy_structor.values.relative_date import (
    find_relative_dates,
    parse_relative_date,
)
from scrapy_structor.values.value_type import ParseContext, ValueType

_MIN_GREGORIAN_YEAR = 1500
_MIN_BUDDHIST_YEAR = 2400
_YEAR = r"(?:1[5-9]|20)\d\d"
# With a day or a month name, also a Hijri, Persian or Buddhist year.
_ANY_YEAR = r"(?:1[3-9]|2[045])\d\d"
_DAY = r"[0-3]?\d"
_SUFFIX = r"(?:st|nd|rd|th|er|º|\.)?"
_WORD = r"[^\W\d_]{3,12}"
_GAP = r"[./–-]"
_NO_YEAR = r"\b(?!,? '?\d\d(?![\d:]))"  # in "June 5, 98", this year would be wrong
_CJK_NUMBER = r"[\d〇零一二三四五六七八九十]"
# Hebrew, Arabic, Indic and Thai names have combining marks, periods or two words.
_SCRIPT_MONTH = (
    "|".join(sorted((name for name in COMMON_MONTHS if " " in name), key=len)[::-1])
    + r"|[\u0e01-\u0e4e]{1,3}\. ?[\u0e01-\u0e4e]\.?|[\u05d0-\u05ea\u0621-\u0e4e]{2,16}"
)
_CJK_MONTH_DAY = (
    rf"(?P<m>{_CJK_NUMBER}{{1,2}}) ?月"
    rf"(?: ?(?P<d>{_CJK_NUMBER}{{1,3}})(?: ?[日号]|(?=$|[ (（])))?"
)
_is_cjk_number = re.compile(f"{_CJK_NUMBER}+").fullmatch
_BUDDHIST_ERA = r"พ\.ศ\. ?"
_VIETNAMESE_MONTH = r"(?:tháng|thg|th)\.? ?(?P<m>[01]?\d)"
_VIETNAMESE_YEAR = rf"(?:,? năm |, ?|[ /])(?P<y>{_YEAR})"

_NUMERIC_FORMATS = (
    rf"(?P<a>{_DAY}) ?(?P<gap>{_GAP}) ?(?P<b>{_DAY}) ?(?P=gap) ?(?P<y>{_ANY_YEAR})",
    rf"(?<![./-])(?P<a>{_DAY})(?P<gap>[./-])(?P<b>{_DAY})(?P=gap)(?P<y>\d\d)(?![./-]\d)",
)
# From the most precise down, as an earlier format consumes its text. A format is tried
# only if the text has what its key lists: a four-digit (y)ear, a (m)onth's name, or
# two numbers with a (s)eparator.
_FORMATS = (
    (
        "y",
        rf"(?P<y>{_ANY_YEAR})(?:{_GAP}| ?[年년]| (?=\d\d[./]\d\d(?![./]\d))) ?"
        rf"(?P<m>[01]?\d)(?:{_GAP}| ?[月월]) ?(?P<d>{_DAY})"
        r"(?:[日일]|T[\d:.]+(?:Z|[+-]\d\d:?\d\d)?)?",
    ),
    ("ys", _NUMERIC_FORMATS[0]),
    ("s", _NUMERIC_FORMATS[1]),
    (  # Of a range of days, the first is read.
        "ym",
        rf"(?:(?<![:./-])(?P<first>{_DAY})\.?[–-])?(?P<d>{_DAY}){_SUFFIX}[ -]?"
        rf"(?:de |of )?(?P<m>{_WORD})(?:\.?,?[ -]|\.)(?:del? )?(?P<y>{_YEAR})",
    ),
    (
        "ym",
        rf"\b(?P<m>{_WORD})\.?[ /-](?P<d>{_DAY}){_SUFFIX}(?:[–-]{_DAY}(?=,))?"
        rf"(?: ?, ?|[ /-](?:del? |\d\d:[\d:]+ (?:[A-Z]+ )?)?)(?P<y>{_YEAR})",
    ),
    ("ym", rf"(?P<y>{_YEAR})(?:\.| m\.)? (?P<m>{_WORD})\.? (?P<d>{_DAY})"),
    ("ym", rf"(?P<y>{_YEAR})\. gada (?P<d>{_DAY})\. (?P<m>{_WORD})"),
    ("ym", rf"(?P<d>{_DAY}) (?P<weekday>{_WORD}) (?P<m>{_WORD})\.? (?P<y>{_YEAR})"),
    ("ym", rf"\b(?P<m>{_WORD})\.?,?[ /-](?:de )?(?P<y>{_YEAR})"),
    ("y", rf"(?P<y>{_YEAR})(?:{_GAP}| ?[年년] ?)(?P<m>[01]?\d)[月월]?"),
    ("ys", rf"(?P<m>[01]?\d){_GAP}(?P<y>{_YEAR})"),
    (
        "m",
        rf"(?P<d>{_DAY})(?:[ -]|\. (?=\w+ '))(?P<m>{_WORD})[ -]'?(?P<y>\d\d)"
        r"(?!:| ?[ap]m)",
    ),
    (
        "m",
        rf"(?P<d>{_DAY})(?:{_SUFFIX} (?:de )?|\.)(?P<m>{_WORD}){_NO_YEAR}(?! of\b)",
    ),
    ("m", rf"\b(?P<m>{_WORD})\.? (?P<d>{_DAY})(?:st|nd|rd|th)?{_NO_YEAR}"),
    ("y", rf"(?<![\w$€£.,/-])(?P<y>{_YEAR})(?![a-z]|[.,/-]\d)"),
)
# Tried before `_FORMATS`, and only on a text in which their key is found.
_REGIONAL_FORMATS = {
    re.compile(r"[年月]"): (
        rf"(?P<y>{_YEAR}|[一二][〇零一二三四五六七八九]{{3}}) ?年"
        rf"(?:[(（][^()（）]{{2,8}}[)）])? ?{_CJK_MONTH_DAY}",
        rf"(?P<era>{'|'.join(era for era in ERA_OFFSETS if not era.isascii())}) ?"
        rf"(?P<y>元|{_CJK_NUMBER}{{1,3}}) ?(?:[(（]{_YEAR}[)）])?年"
        rf"(?:[(（]{_YEAR}年?[)）])?(?: ?{_CJK_MONTH_DAY})?",
    ),
    re.compile(r"\d ?[月월] ?\d"): (
        rf"(?<![年년])(?<![年년] )(?P<m>[01]?\d) ?[月월] ?(?P<d>{_DAY}) ?[日일]",
    ),
    re.compile(r"[RHS和成國国] ?\d{1,3}[./]\d\d?[./]"): (
        rf"(?P<era>令和|平成|昭和|民[國国]|(?<![a-z])(?-i:[RHS])) ?(?P<y>\d{{1,3}})"
        rf"[./](?P<m>[01]?\d)[./](?P<d>{_DAY})(?![./]\d)",
    ),
    re.compile(r"[Tt]h(?:áng|g\.?| ?\d)"): (
        rf"(?P<d>{_DAY})[ ,]{{1,2}}{_VIETNAMESE_MONTH}{_VIETNAMESE_YEAR}",
        rf"\b{_VIETNAMESE_MONTH} (?P<d>{_DAY}), (?P<y>{_YEAR})",
        rf"\b(?=th[ág]){_VIETNAMESE_MONTH}{_VIETNAMESE_YEAR}",
        rf"(?P<d>{_DAY}) (?=th[ág]){_VIETNAMESE_MONTH}",
    ),
    re.compile(r"[\u05d0-\u0e4e]"): (
        rf"(?P<d>{_DAY}) ?(?:ב(?=[א-ת]))?(?P<m>{_SCRIPT_MONTH})(?: ماه)?[,،]? ?"
        rf"(?:{_BUDDHIST_ERA}|ค\.ศ\. ?)?"
        rf"(?P<y>{_ANY_YEAR}|(?<=[\u0e01-\u0e4e.] )\d\d(?!:))",
        rf"(?P<m>{_SCRIPT_MONTH}) (?P<d>{_DAY})[,،] ?(?P<y>{_ANY_YEAR})",
        rf"(?P<m>{_SCRIPT_MONTH})[,،]? (?:{_BUDDHIST_ERA})?(?P<y>{_ANY_YEAR})",
        rf"(?P<d>{_DAY}) (?P<m>{_SCRIPT_MONTH})(?![\w\u0900-\u0e4e.]| \d\d(?!:))",
        rf"{_BUDDHIST_ERA}(?P<y>2[45]\d\d)",
    ),
}
_DIGIT = re.compile(r"[\d年]")
_YEAR_PATTERN = re.compile(_ANY_YEAR)
_SEPARATED_NUMBERS = re.compile(rf"[0-9] ?{_GAP} ?[0-9]")
_WORD_PATTERN = re.compile(r"[^\W\d_]{3,}")


@cache
def _compile_format(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE)


@cache
def _select_formats(has_year: bool, has_month: bool, has_separator: bool) -> list[str]:
    available = set("y" * has_year + "m" * has_month + "s" * has_separator)
    return [pattern for required, pattern in _FORMATS if available >= set(required)]


def _iter_formats(text: str) -> Iterator[str]:
    for hint, patterns in _REGIONAL_FORMATS.items():
        if hint.search(text):
            yield from patterns
    yield from _select_formats(
        _YEAR_PATTERN.search(text) is not None,
        has_month_name(_WORD_PATTERN.findall(normalize_name(text))),
        _SEPARATED_NUMBERS.search(text) is not None,
    )


def _iter_matches(text: str) -> Iterator[re.Match[str]]:
    text = normalize_digits(text)
    for pattern in map(_compile_format, _iter_formats(text)):
        for match in pattern.finditer(text):
            if "m" in pattern.groupindex and not _parse_month(match["m"] or "1"):
                continue
            if "weekday" in pattern.groupindex and not is_weekday(match["weekday"]):
                continue
            yield match
            start, end = match.span()
            text = text[:start] + "\0" * (end - start) + text[end:]


def _parse_month(text: str, language: str = "") -> int | None:
    if _is_cjk_number(text):
        number = _parse_number(text)
        return number if 1 <= number <= 12 else None
    return get_month_number(text, language)


def _parse_number(text: str) -> int:
    """Return 0 for a malformed number, such as "十十"."""
    try:
        return parse_cjk_number(text)
    except ValueError:
        return 0


@lru_cache(maxsize=4096)
def match_dates(text: str) -> list[re.Match[str]]:
    """Return the absolute dates in `text`, the most precise first."""
    return list(_iter_matches(text)) if _DIGIT.search(text) else []


@lru_cache(maxsize=4096)
def find_dates(text: str) -> list[str]:
    cropped = crop_to_digits(text)
    spans = sorted(match.span() for match in match_dates(cropped))
    return find_relative_dates(text) + [cropped[start:end] for start, end in spans]


def infer_day_first(texts: Iterable[str]) -> bool | None:
    """Whether a site writes 01/02/2024 day first, if `texts` show one order only."""
    orders = {
        int(match["a"]) > 12
        for text in texts
        for pattern in map(_compile_format, _NUMERIC_FORMATS)
        for match in pattern.finditer(normalize_digits(text))
        if (int(match["a"]) > 12) != (int(match["b"]) > 12)
    }
    return orders.pop() if len(orders) == 1 else None


def is_day_first(match: re.Match[str], context: ParseContext) -> bool:
    for day_first in (infer_day_first([match[0]]), context.day_first):
        if day_first is not None:
            return day_first
    is_american = context.country in ("", "us") and context.language[:2] in ("", "en")
    return match["gap"] == "." or not is_american


def parse_date(text: str, context: ParseContext) -> str | None:
    if not (matches := match_dates(text)):
        return parse_relative_date(text, context)
    match = matches[0]
    parts = {name: part for name, part in match.groupdict().items() if part}
    if "gap" in parts:
        order = "dm" if is_day_first(match, context) else "md"
        parts |= dict(zip(order, (parts["a"], parts["b"]), strict=True))
    year = _get_year(parts, context)
    if "m" not in parts:
        return str(year) if year >= _MIN_GREGORIAN_YEAR else None
    if (month := _parse_month(parts["m"], context.language[:2])) is None:
        return None
    is_gregorian = year >= _MIN_GREGORIAN_YEAR and not (
        parts["m"] in HIJRI_MONTHS or parts["m"] in PERSIAN_MONTHS
    )
    if "d" not in parts:  # a month of another calendar spans two Gregorian months
        return f"{year}-{month:02}" if is_gregorian else None
    day_number = _parse_number(parts["d"])
    day_number = min(day_number, int(parts.get("first", day_number)))
    try:
        if not is_gregorian:
            convert = _get_converter(parts["m"], context)
            if convert is None or year >= _MIN_GREGORIAN_YEAR:
                return None
            return convert(year, month, day_number).isoformat()
        day = date(year, month, day_number)
        # Pages omit the year of recent dates. One day of tolerance covers time zones.
        if "y" not in parts and day > context.now.date() + timedelta(days=1):
            day = day.replace(year=year - 1)
    except ValueError:
        return None
    return day.isoformat()


def _get_year(parts: dict[str, str], context: ParseContext) -> int:
    """Return the Gregorian year or, for a Hijri or Persian date, its own."""
    current_year = context.now.year
    if "y" not in parts:
        return current_year
    year = _parse_number(parts["y"])
    if "era" in parts:
        return year and year + ERA_OFFSETS[parts["era"]]
    if year >= _MIN_BUDDHIST_YEAR:
        return year - BUDDHIST_ERA_OFFSET
    if len(parts["y"]) > 2:
        return year
    if 2000 + year <= current_year + 5:
        return 2000 + year
    is_thai = context.language[:2] == "th" or "\u0e01" <= parts["m"][0] <= "\u0e4e"
    if is_thai and 2500 + year - BUDDHIST_ERA_OFFSET <= current_year + 5:
        return 2500 + year - BUDDHIST_ERA_OFFSET
    return 1900 + year


def _get_converter(
    month: str, context: ParseContext
) -> Callable[[int, int, int], date] | None:
    """Select the calendar by the month's name or, for a number, by the language."""
    language = context.language[:2] if month.isdecimal() else ""
    if month in PERSIAN_MONTHS or language == "fa":
        return convert_persian_date
    if month in HIJRI_MONTHS or language == "ar":
        return convert_hijri_date
    return None


DATE = ValueType("date", parse_date, find_dates)
