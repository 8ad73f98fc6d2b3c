"""Lengths of time, in whole minutes."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from scrapy_structor.values.digits import normalize_digits
from scrapy_structor.values.number_words import NUMBER_WORD, NUMERAL, parse_quantity
from scrapy_structor.values.value_type import ParseContext, ValueType

_UNITS = {
    10080: r"weeks?|wks?|wochen?|semaines?|semanas?|settiman[ae]|weken|недел\w|週間",
    1440: r"days?|d|tage?n?|jours?|d[ií]as?|giorn[oi]|dag(?:en|ar)?|dni|дн\w{1,2}|天"
    r"|ngày|hari|gün",
    60: r"hours?|hrs?|h|stunden?|std|heures?|horas?|or[ae]|u(?:ur|ren)?|t"
    r"|tim(?:m?e|mar|er)|godz\w{0,4}|hod\w{0,4}|óra|saat|tuntia?|ώρ(?:α|ες)|час\w{0,2}"
    r"|ч|год\w{0,3}|時間|个?小时|個?小時|시간|giờ|tiếng|jam|ชั่วโมง|ساعات|ساع[ةت]|שע(?:ה|ות)"
    r"|घंट[ाे]",
    1: r"min\w{0,5}|mn|m|perc|dakika|dk|мин\w{0,3}|м|хв\w{0,5}|分钟|分鐘|分|분|λεπτά"
    r"|phút|menit|นาที|دقيقة|دقائق|دقیقه|דקות|मिनट",
}
# A number word needs a whole unit: "a m" and "one t" are no durations.
_WHOLE_UNIT = (
    r"hour|minut|mins\b|days?\b|week|stunde|woche|heure|jour|hora|días?\b"
    r"|or(?<![a-z]or)[ae]\b|uur\b|godzin|часа"
)
_PHRASES = {
    15: r"(?:a )?quarter(?: of an)?[ -]hour|(?:eine )?viertelstunde"
    r"|(?:un )?quart d['’]heure|(?:un )?cuarto de hora|(?:un )?quarto d['’]ora"
    r"|(?:een )?kwartier|kwadrans",
    30: r"полчаса|半個?小[时時]|半个小时",
    45: r"three[ -]quarters of an hour|(?:eine )?dreiviertelstunde|drie kwartier"
    r"|trois quarts d['’]heure|tres cuartos de hora|tre quarti d['’]ora",
}
# After a unit, these add a fraction of it: "an hour and a half".
_FRACTION_SUFFIXES = {
    0.5: r"半| (?:and a half|et demie?|y medi[ao]|e mezz[ao]|e meia|rưỡi)\b| 반",
    0.25: r" (?:and a quarter|et quart|y cuarto|e un quarto)\b",
}
_END = r"(?![a-zà-ÿа-я])"
_ISO_AMOUNT = r"\d{1,7}(?:[.,]\d{1,9})?"
_ISO = re.compile(
    rf"P(?=[T\d])(?:0+Y)?(?:0+M)?(?:({_ISO_AMOUNT})W)?(?:({_ISO_AMOUNT})D)?"
    rf"(?:T(?:({_ISO_AMOUNT})H)?(?:({_ISO_AMOUNT})M)?(?:({_ISO_AMOUNT})S)?)?",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(?i)tota|gesamt|ready|celk|razem|всего|合計")
_RANGE = re.compile(r"(?i) ?(?:[-–~]|to|or|bis|oder|[aào]u?|tot|do) ?")
_TRAILING_MINUTES = re.compile(rf"(?:{_UNITS[60]})\.? ?([0-5]\d)$", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_WORDED_HINT = re.compile(rf"{_WHOLE_UNIT}|kwa|半")


def _build_part_pattern(*, with_words: bool, with_groups: bool) -> str:
    """Return a pattern for one amount with its unit, or for one phrase."""
    group = "(" if with_groups else "(?:"

    def join(patterns: Iterable[str]) -> str:
        return "|".join(f"{group}{pattern})" for pattern in patterns)

    amount = rf"\d{{1,4}}:[0-5]\d(?= ?h)|{NUMERAL}"
    if with_words:
        amount += rf"|{NUMBER_WORD}(?=[ '’-](?:{_WHOLE_UNIT}))"
    # Screen readers get the unit twice: "1 hour hr 5 minutes mins".
    part = (
        rf"{group}{amount})(?: ?|['’-](?={_WHOLE_UNIT}))"
        rf"(?:{join(_UNITS.values())}){_END}\.?"
        rf"(?:{join(_FRACTION_SUFFIXES.values())}"
        rf"| ?(?:{'|'.join(_UNITS.values())}){_END}\.?)?"
    )
    return f"(?:{join(_PHRASES.values())}|{part})" if with_words else part


@cache
def _get_part_pattern() -> re.Pattern[str]:
    pattern = _build_part_pattern(with_words=True, with_groups=True)
    return re.compile(pattern, re.IGNORECASE)


@cache
def _get_duration_pattern(*, with_words: bool) -> re.Pattern[str]:
    part = _build_part_pattern(with_words=with_words, with_groups=False)
    return re.compile(
        rf"(?<![\d.,/])(?<!\d:){part}"
        rf"(?:,? ?(?:(?:and|und|et|en|[eyiи&]) |و ?)?{part}){{0,2}}"
        r"(?:(?<=h) ?[0-5]\d\b| [0-5]\d$)?",
        re.IGNORECASE,
    )


@lru_cache(maxsize=4096)  # called again for each transform
def find_durations(text: str) -> list[str]:
    if all(map(_ISO.fullmatch, text.split(" + "))) or (
        len(text) <= 3 and text.isdecimal()
    ):
        return [text]
    with_words = _WORDED_HINT.search(text.lower()) is not None
    if not (with_words or _DIGIT.search(text)):
        return []
    matches = _get_duration_pattern(with_words=with_words).finditer(
        normalize_digits(text)
    )
    return [text[match.start() : match.end()] for match in matches]


def find_duration_parts(text: str) -> list[str]:
    """Return two durations that may be summed, such as preparation and cooking."""
    durations = find_durations(text)
    if len(durations) != 2 or _TOTAL.search(text):
        return []
    between = text.partition(durations[0])[2].partition(durations[1])[0]
    return [] if _RANGE.fullmatch(between) else durations


def _parse_part(part: re.Match[str]) -> float:
    """Return the minutes of a match of `_get_part_pattern`."""
    groups = iter(part.groups())

    def select_key(table: Iterable[float]) -> float:
        """Consume one group for each key, and return the key whose group matched."""
        return sum(key for key in table if next(groups))

    phrase_minutes, amount = select_key(_PHRASES), next(groups)
    if phrase_minutes:
        return phrase_minutes
    if ":" in amount:
        return 60 * int(amount[:-3]) + int(amount[-2:])
    return select_key(_UNITS) * (
        parse_quantity(amount) + select_key(_FRACTION_SUFFIXES)
    )


def parse_duration(text: str, context: ParseContext) -> int | None:
    text = normalize_digits(text)
    minutes: float
    if " + " in text:
        minutes = sum(parse_duration(part, context) or 0 for part in text.split(" + "))
    elif text.isdecimal():
        minutes = float(text)
    elif iso := _ISO.fullmatch(text):
        parts = zip(iso.groups("0"), (*_UNITS, 1 / 60), strict=True)
        minutes = sum(
            float(amount.replace(",", ".")) * scale for amount, scale in parts
        )
    else:
        minutes = sum(map(_parse_part, _get_part_pattern().finditer(text)))
        if trailing := _TRAILING_MINUTES.search(text):
            minutes += int(trailing[1])
    return round(minutes) or None


DURATION = ValueType("duration", parse_duration, find_durations)
