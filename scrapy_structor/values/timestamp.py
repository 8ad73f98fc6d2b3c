"""Dates with their time of day and UTC offset, where the page gives them."""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache, partial

from scrapy_structor.values.date import is_day_first, match_dates, parse_date
from scrapy_structor.values.date_names import get_weekday, is_weekday
from scrapy_structor.values.digits import crop_to_digits, normalize_digits
from scrapy_structor.values.relative_date import find_relative_dates, is_day_word
from scrapy_structor.values.value_type import ParseContext, ValueType

_AM_PREFIXES, _PM_PREFIXES = "午前|上午|早上|凌晨|오전", "午後|下午|晚上|오후"
_PERIOD = r" ?(?:[ap]\.? ?m|[πμ]\.μ|[صم]|pg|ptg)\b\.?"
_PM = re.compile(rf"{_PM_PREFIXES}| ?(?:p(?!g)|μ|م)", re.IGNORECASE)
_TIME = (
    rf"(?:(?P<prefix>{_AM_PREFIXES}|{_PM_PREFIXES}) ?)?(?<![\d:.])(?P<hour>[0-2]?\d)"
    # "15.30" could also be an amount, so it must end the text or have a unit.
    r"(?:(?:[:h]|[時时시] ?|\.(?=\d\d(?:$| ?(?:uhr|uur|wib|h\b|[ap]\.?m))))"
    r"(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d{1,9})?)?(?!\d)[分분]?"
    rf"|[時时시](?![間间간半\d]| \d)|(?={_PERIOD}| uhr))"
    rf"(?P<period>{_PERIOD})?(?: uhr)?"
    r"(?P<offset>z\b| ?(?:utc|gmt)(?:[+-][01]?\d(?::?[0-5]\d)?)?(?![\d+-])"
    r"|(?:(?<=:\d\d:\d\d)|(?<=\.\d{3})|(?<=\.\d{6})|(?<=T\d\d:\d\d))"
    r" ?[+-][01]\d:?[0-5]\d)?"
)
_SEPARATOR = r"[ ,،|·•@/–-]{1,3}"
_CONNECTOR = r"at|um|ab|à|às|a las|alle|ore|om|o|od|v|u|в|о|klo?\.?|pukul|ساعت|godz\.?"
_TIME_PATTERN = re.compile(_TIME, re.IGNORECASE)
_TIME_AFTER = re.compile(
    rf"(?:T|(?<=[日일)）])|{_SEPARATOR}\(?(?:(?:{_CONNECTOR}) )?){_TIME}", re.IGNORECASE
)
_TIME_BEFORE = re.compile(rf"{_TIME}[ ,|·–-]{{1,3}}$", re.IGNORECASE)
# In "7-9pm" the period of the start is not stated.
_RANGE_WITH_PERIOD = re.compile(
    rf" ?(?:[–-]|to) ?[\d:.]{{1,5}}{_PERIOD}", re.IGNORECASE
)
_DATE_SUFFIX = re.compile(r"\.(?=[ ,])| [гр]\.| [dr]\.|")
_WEEKDAY_BEFORE = re.compile(r"\b([^\W\d_]{2,14})\.?,? (?:den |the )?$")
_WEEKDAY_AFTER = re.compile(r",? ?[(（]?([^\W\d_]{1,14})(?:\.?[)）])?")
_DAY_AND_MONTH = re.compile(
    r"(?<![\d.,/])(?P<a>[0-3]?\d)(?P<gap>[./])(?P<b>[0-3]?\d)(?![.,/]?\d)(?P<end>\.)?"
)
_SEPARATED_NUMBERS = re.compile(r"[0-9][./][0-9]")
_ISO_TIME = re.compile(r"(?<=\d)T\d")
_MAX_PREFIX_LENGTH = 24
_FULL_DATE_LENGTH = len("2000-01-01")
_LEAP_YEAR = 2000
_MONTH_FIRST_LOCALES = frozenset({"ja", "jp", "zh", "cn", "tw", "ko", "kr"})
# How far ahead of the response a date without a year may lie.
_MAX_DAYS_AHEAD = 1  # covers time zones
_MAX_UPCOMING_DAYS_AHEAD = 275  # an event's page stays online for some months after it


def _match_weekday_before(text: str, start: int) -> re.Match[str] | None:
    match = _WEEKDAY_BEFORE.search(text, max(start - _MAX_PREFIX_LENGTH, 0), start)
    return match if match and is_weekday(match[1]) else None


def _match_weekday_after(text: str, end: int) -> re.Match[str] | None:
    match = _WEEKDAY_AFTER.match(text, end)
    # A lone letter is a weekday only in CJK: "u" and "v" are connectors.
    is_word = match and (len(match[1]) > 2 or match[1] > "\u3000")
    return match if match and is_word and is_weekday(match[1]) else None


def _match_weekday(text: str, day: re.Match[str]) -> re.Match[str] | None:
    return _match_weekday_before(text, day.start()) or _match_weekday_after(
        text, day.end()
    )


def _has_year(day: re.Match[str]) -> bool:
    return "y" in day.re.groupindex


@lru_cache(maxsize=4096)
def _match_days(text: str) -> list[re.Match[str]]:
    """Return the dates, and numbers that are one only by their form or weekday."""
    days = match_dates(text)
    if not _SEPARATED_NUMBERS.search(text):
        return days
    return days + [
        match
        for match in _DAY_AND_MONTH.finditer(text)
        if not any(day.start() <= match.start() < day.end() for day in days)
        and _is_day_and_month(text, match)
    ]


def _is_day_and_month(text: str, numbers: re.Match[str]) -> bool:
    """Accept "03.10." and "Sa 3.10", but not "or 2.9"."""
    if numbers["end"] and len(numbers[0]) == len("01.01."):
        return True
    weekday = _match_weekday(text, numbers)
    return weekday is not None and (len(weekday[1]) > 3 or not weekday[1].islower())


def _match_time(text: str, day: re.Match[str]) -> re.Match[str] | None:
    iso_time = _ISO_TIME.search(text, *day.span())
    end = iso_time.start() if iso_time else day.end()
    if suffix := _DATE_SUFFIX.match(text, end):
        end = suffix.end()
    if weekday := _match_weekday_after(text, end):
        end = weekday.end()
    if time := _TIME_AFTER.match(text, end):
        is_ambiguous = not time["period"] and _RANGE_WITH_PERIOD.match(text, time.end())
        return None if is_ambiguous else time
    start = day.start()
    return _TIME_BEFORE.search(text, max(start - _MAX_PREFIX_LENGTH, 0), start)


@lru_cache(maxsize=4096)
def find_timestamps(text: str) -> list[str]:
    timestamps = find_relative_dates(text)
    if not (text := crop_to_digits(text)):
        return timestamps
    normalized = normalize_digits(text)
    spans = []
    for day in _match_days(normalized):
        # The weekday determines a missing year.
        weekday = None if _has_year(day) else _match_weekday(normalized, day)
        parts = list(filter(None, (day, weekday, _match_time(normalized, day))))
        spans.append(
            (min(part.start() for part in parts), max(part.end() for part in parts))
        )
    return timestamps + [text[start:end] for start, end in sorted(spans)]


def parse_timestamp(
    text: str, context: ParseContext, max_days_ahead: int = _MAX_DAYS_AHEAD
) -> str | None:
    text = normalize_digits(text)
    if days := _match_days(text):
        time = _match_time(text, days[0])
        if _has_year(days[0]):
            day = parse_date(text, context)
        else:
            day = _infer_year(text, days[0], context, max_days_ahead)
    else:
        time = _TIME_PATTERN.search(text) if is_day_word(text) else None
        day = parse_date(text, context)
    if day and time and len(day) == _FULL_DATE_LENGTH:
        return day + _format_time(time)
    return day


def _infer_year(
    text: str, match: re.Match[str], context: ParseContext, max_days_ahead: int
) -> str | None:
    """Return the date within a year of the response that has the stated weekday."""
    name = _match_weekday(text, match)
    weekday = get_weekday(name[1], context.language[:2]) if name else None
    today = context.now.date()
    latest = today + timedelta(max_days_ahead)
    for month, day in _list_month_days(match, context, weekday is not None):
        dates = []
        for year in range(today.year - 1, today.year + 2):
            with suppress(ValueError):
                dates.append(date(year, month, day))
        dates = [option for option in dates if weekday in (None, option.weekday())]
        if weekday is None or max_days_ahead == _MAX_DAYS_AHEAD:
            dates = [option for option in dates if option <= latest]
        if dates:
            return dates[-1].isoformat()
    return None


def _list_month_days(
    match: re.Match[str], context: ParseContext, has_weekday: bool
) -> list[tuple[int, int]]:
    """Return the possible (month, day) pairs, the most probable first."""
    if "gap" not in match.re.groupindex:
        end_of_leap_year = context.now.replace(_LEAP_YEAR, 12, 31)
        day = parse_date(match[0], ParseContext("", context.language, end_of_leap_year))
        return [(int(day[5:7]), int(day[8:]))] if day else []
    first, second = int(match["a"]), int(match["b"])
    pairs = [(first, second), (second, first)]
    is_cjk = bool({context.language[:2], context.country} & _MONTH_FIRST_LOCALES)
    if not is_cjk and is_day_first(match, context):
        pairs.reverse()
    return pairs if has_weekday else pairs[:1]


def _format_time(time: re.Match[str]) -> str:
    hour = int(time["hour"])
    if (period := time["prefix"] or time["period"]) and hour <= 12:
        hour = hour % 12 + (12 if _PM.match(period) else 0)
    if hour > 23:
        return ""
    seconds = f":{time['second']}" if time["second"] else ""
    return f"T{hour:02}:{time['minute'] or '00'}{seconds}{_format_offset(time)}"


def _format_offset(time: re.Match[str]) -> str:
    if not time["offset"]:
        return ""
    parts = re.search(r"([+-])(\d\d??):?(\d\d)?$", time["offset"])
    return f"{parts[1]}{parts[2]:0>2}:{parts[3] or '00'}" if parts else "+00:00"


TIMESTAMP = ValueType("timestamp", parse_timestamp, find_timestamps)
# For a start date. The name is that of `TIMESTAMP`, as it is an input of the network.
UPCOMING_TIMESTAMP = ValueType(
    "timestamp",
    partial(parse_timestamp, max_days_ahead=_MAX_UPCOMING_DAYS_AHEAD),
    find_timestamps,
)
