"""Dates that count back from the time of the response: "3 days ago"."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from string import punctuation

lazy import dateparser

from scrapy_structor.values.value_type import ParseContext

_LANGUAGES = "en zh ja ko vi tr id de es pt fr it nl pl cs sk ru uk sv"
_DAYS_AGO = {
    0: "today|just now|just posted|heute|hoy|hoje|aujourd'hui|aujourd’hui|oggi|vandaag"
    "|dzisiaj|dziś|dnes|idag|i dag|сегодня|сьогодні|bugün|hôm nay|今天|今日|오늘",
    1: "yesterday|gestern|ayer|ontem|hier|ieri|gisteren|wczoraj|včera|igår|i går|вчера"
    "|вчора|dün|hôm qua|昨天|昨日|어제",
}
_DAYS_AGO_BY_WORD = {
    word: days for days, words in _DAYS_AGO.items() for word in words.split("|")
}
_DAY_WORD = re.compile(
    rf"(?:posted |listed |\d\d?:\d\d,? )?({'|'.join(_DAYS_AGO_BY_WORD)})"
    r"(?:,? (?:\w{1,2} )?\d\d?:\d\d(?: ?[ap]m)?)?",
    re.IGNORECASE,
)
# "30+ days ago" and "over a month ago" give a bound, which is no date.
_BOUND = (
    r"(?:[>+] ?|\b(?:over|more than|at least|über|mehr als|plus de|más de|mais de"
    r"|più di|oltre|meer dan|ponad|więcej niż|более|больше|понад|hơn|mer än) "
    r"|超过|超過)"
)
_BOUND_PATTERN = re.compile(rf"{_BOUND}|\+", re.IGNORECASE)
_RELATIVE = re.compile(
    rf"(?:{_BOUND}|\b)(?:\d{{1,3}}\+?|an?) ?[^\W\d_]{{1,10}} "
    r"(?:ago|geleden|fa|temu|назад|тому|atrás|sedan|siden|trước|önce|yang lalu|전)\b"
    rf"|\b(?:vor|hace|há|il y a|před) {_BOUND}?(?:\d{{1,3}}\+?|ein\w\w|un[ae]?|uma?) "
    r"[^\W\d_]{3,10}"
    rf"|{_BOUND}?\d{{1,3}}\+? ?(?:天|日|小时|時間|周|週間|分钟|分)前",
    re.IGNORECASE,
)
# Every match of `_RELATIVE` has one of these, and they are many times faster to find.
_AGO_WORDS = frozenset(
    [
        "ago",
        "geleden",
        "fa",
        "temu",
        "назад",
        "тому",
        "atrás",
        "sedan",
        "siden",
        "trước",
        "önce",
        "lalu",
        "전",
        "vor",
        "hace",
        "há",
        "před",
    ]
)
_PUNCTUATION = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))


def _has_ago_word(text: str) -> bool:
    utf8 = text.lower().encode(errors="replace").translate(_PUNCTUATION)
    words = utf8.decode().split()
    return "前" in text or b"il y a" in utf8 or not _AGO_WORDS.isdisjoint(words)


def is_day_word(text: str) -> bool:
    """Whether `text` is "today" or "yesterday", with or without a time."""
    return _DAY_WORD.fullmatch(text) is not None


def find_relative_dates(text: str) -> list[str]:
    if is_day_word(text):
        return [text]
    return _RELATIVE.findall(text) if _has_ago_word(text) else []


def parse_relative_date(text: str, context: ParseContext) -> str | None:
    if text.lower() == "hier" and context.language[:2] != "fr":  # German "here"
        return None
    if word := _DAY_WORD.fullmatch(text):
        days = _DAYS_AGO_BY_WORD.get(word[1].lower())
        return None if days is None else str(context.now.date() - timedelta(days))
    if not _RELATIVE.search(text) or _BOUND_PATTERN.search(text):
        return None
    return _subtract_interval(text, context.now.replace(second=0, microsecond=0))


@lru_cache(maxsize=4096)
def _subtract_interval(text: str, now: datetime) -> str | None:
    result = dateparser.parse(
        re.sub(r"(?i)^(posted|listed) ", "", text),
        languages=_LANGUAGES.split(),
        settings={"RELATIVE_BASE": now, "PARSERS": ["relative-time"]},
    )
    return result.date().isoformat() if result else None
