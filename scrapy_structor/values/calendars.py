"""Conversion of other calendars' dates to the Gregorian calendar."""

import re
from datetime import date

lazy from hijridate import Hijri

BUDDHIST_ERA_OFFSET = 543
# The Gregorian year before each era's first.
ERA_OFFSETS = {
    "令和": 2018, "R": 2018, "平成": 1988, "H": 1988, "昭和": 1925, "S": 1925,
    "大正": 1911, "明治": 1867, "民國": 1911, "民国": 1911,
}  # fmt: skip
PERSIAN_MONTHS = {
    "فروردین": 1, "اردیبهشت": 2, "خرداد": 3, "تیر": 4, "مرداد": 5, "شهریور": 6,
    "مهر": 7, "آبان": 8, "آذر": 9, "دی": 10, "بهمن": 11, "اسفند": 12,
}  # fmt: skip
HIJRI_MONTHS = {
    name: number
    for number, names in enumerate(
        [
            "محرم",
            "صفر",
            "ربيع الأول|ربيع الاول",
            "ربيع الآخر|ربيع الاخر|ربيع الثاني",
            "جمادى الأولى|جمادى الاولى|جمادى الأول",
            "جمادى الآخرة|جمادى الاخرة|جمادى الثانية",
            "رجب",
            "شعبان",
            "رمضان",
            "شوال",
            "ذو القعدة|ذي القعدة",
            "ذو الحجة|ذي الحجة",
        ],
        1,
    )
    for name in names.split("|")
}
_PERSIAN_EPOCH_ORDINAL = 226_895
_CJK_DIGITS = str.maketrans("〇零一元二三四五六七八九", "001123456789")
_CJK_TENS = re.compile(r"(\d?)十(\d?)")


def parse_cjk_number(text: str) -> int:
    """Return the value of digits such as "7", "元", "二十三" or "二〇二五"."""
    digits = text.translate(_CJK_DIGITS)
    if tens := _CJK_TENS.fullmatch(digits):
        return 10 * int(tens[1] or 1) + int(tens[2] or 0)
    return int(digits)


def convert_persian_date(year: int, month: int, day: int) -> date:
    """Use the 33-year leap cycle. Raises ValueError for a day that does not exist."""
    day_index = 30 * (month - 1) + min(month - 1, 6) + day - 1
    ordinal = _get_persian_new_year(year) + day_index
    if not 1 <= day <= 30 + (month <= 6) or ordinal >= _get_persian_new_year(year + 1):
        raise ValueError(f"day {day} is out of range for month {month} of {year}")
    return date.fromordinal(ordinal)


def _get_persian_new_year(year: int) -> int:
    return _PERSIAN_EPOCH_ORDINAL + 365 * (year - 1) + (8 * year + 21) // 33


def convert_hijri_date(year: int, month: int, day: int) -> date:
    """Use the Umm al-Qura calendar. Raises ValueError outside its range."""
    try:
        return date(*Hijri(year, month, day).to_gregorian().datetuple())
    except OverflowError as error:
        raise ValueError(f"year {year} is outside the Umm al-Qura tables") from error
