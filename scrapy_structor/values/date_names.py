"""Names of months and weekdays, from dateparser's tables.

dateparser's own search is too slow to run on every text of a page.
"""

import unicodedata
from calendar import Day, Month
from functools import cache
from importlib import import_module

from scrapy_structor.values.calendars import HIJRI_MONTHS, PERSIAN_MONTHS

_LANGUAGES = (
    "de es pt fr it nl pl cs sk ru uk sv da nb fi is hu ro tr el hr sl id ca "
    "ar fa ur he hi bn ta th bg sr-Cyrl mk be kk ka hy"
)
# Their abbreviations are words of other languages, so only long names are read.
_FULL_NAME_LANGUAGES = "sq et lt lv ms sr-Latn az eu gl"
_WEEKDAY_LANGUAGES = f"en {_LANGUAGES} {_FULL_NAME_LANGUAGES} ja zh ko vi"
_MIN_FULL_NAME_LENGTH = 5
_ENGLISH_MONTHS = {
    month.name.lower()[:length]: month.value for month in Month for length in (3, 4, 9)
}
_ARABIC_MONTHS = {
    name: number
    for number, names in enumerate(
        [
            "كانون الثاني|جانفي",
            "شباط|فيفري",
            "آذار|اذار",
            "نيسان|ابريل|إبريل|أفريل",
            "أيار|ايار|ماي",
            "حزيران|جوان|يونيه",
            "تموز|جويلية|يوليوز",
            "آب|اغسطس|أوت|غشت",
            "أيلول|ايلول|شتنبر",
            "تشرين الأول|تشرين الاول|اكتوبر",
            "تشرين الثاني|نونبر",
            "كانون الأول|كانون الاول|دجنبر",
        ],
        1,
    )
    for name in names.split("|")
}
# The names that need no table.
COMMON_MONTHS = _ENGLISH_MONTHS | _ARABIC_MONTHS | HIJRI_MONTHS | PERSIAN_MONTHS


def normalize_name(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


def _load_names(language: str, key: Month | Day) -> list[str]:
    table = import_module(f"dateparser.data.date_translation_data.{language}").info
    return [normalize_name(name) for name in table[key.name.lower()]]


@cache
def _load_months(preferred_language: str) -> dict[str, int]:
    months: dict[str, int] = {}
    languages = f"{_LANGUAGES} {_FULL_NAME_LANGUAGES}".split()
    # "Listopad" is November in Polish and October in Croatian.
    for language in sorted(languages, key=preferred_language.__ne__):
        is_restricted = language in _FULL_NAME_LANGUAGES.split()
        for month in Month:
            for name in _load_names(language, month):
                if not is_restricted or len(name) >= _MIN_FULL_NAME_LENGTH:
                    months.setdefault(name, month.value)
    return months


def has_month_name(normalized_words: list[str]) -> bool:
    return bool(normalized_words) and not (
        COMMON_MONTHS.keys().isdisjoint(normalized_words)
        and _load_months("").keys().isdisjoint(normalized_words)
    )


def get_month_number(name: str, language: str = "") -> int | None:
    name = normalize_name(name)
    if "." in name:  # a Thai abbreviation
        name = name.replace(".", "").replace(" ", "")
    return COMMON_MONTHS.get(name) or _load_months(language).get(name)


@cache
def _load_weekdays() -> dict[str, dict[str, Day]]:
    """Return the weekdays by name, then by language."""
    weekdays: dict[str, dict[str, Day]] = {}
    for language in _WEEKDAY_LANGUAGES.split():
        for day in Day:
            for name in _load_names(language, day):
                weekdays.setdefault(name, {})[language] = day
    return weekdays


def is_weekday(name: str) -> bool:
    return normalize_name(name) in _load_weekdays()


def get_weekday(name: str, language: str) -> Day | None:
    """A short Latin name counts only in English or `language`: "to" is also Danish."""
    days = _load_weekdays().get(normalize_name(name), {})
    languages = [language, "en"]
    if len(name) >= _MIN_FULL_NAME_LENGTH or not name.isascii():
        languages += days
    return next((days[key] for key in languages if key in days), None)
