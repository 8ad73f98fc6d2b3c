"""Dates in other scripts and calendars, relative dates and times of day."""

import pytest

from tests.support.values import parse_values


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("ngày 4 tháng 3 năm 2024", "vi"),
        ("04 Th03 2024", "vi"),
        ("4 thg 3, 2024", "vi"),
        ("4 มีนาคม พ.ศ. 2567", "th"),
        ("๔ มี.ค. ๒๕๖๗", "th"),
        ("4 มี.ค. 67", ""),
        ("04/03/2567", "th"),
        ("04/03/67", "th"),
        ("令和6年3月4日", "ja"),
        ("令和六年三月四日", "ja"),
        ("令和６年（2024年）３月４日", "ja"),
        ("2024年（令和6年）3月4日", "ja"),
        ("R6.3.4", "ja"),
        ("民國113年3月4日", "zh-tw"),
        ("２０２４／０３／０４", "ja"),
        ("3月4日", "ja"),
        ("٤ آذار ٢٠٢٤", "ar"),
        ("٠٤/٠٣/٢٠٢٤", "ar"),
        ("23 شعبان 1445", "ar"),
        ("۱۴ اسفند ۱۴۰۲", "fa"),
        ("1402/12/14", "fa"),
        ("৪ মার্চ ২০২৪", "bn"),
        ("४ मार्च २०२४", "hi"),
        ("4 במרץ 2024", "he"),
        ("4.–6. März 2024", "de"),
    ],
)
def test_date_becomes_gregorian(text, language):
    assert parse_values("date", text, language=language) == ["2024-03-04"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("平成元年", ["1989"]),
        ("昭和58年11月", ["1983-11"]),
        ("tháng 7 năm 2019", ["2019-07"]),
        ("พ.ศ. 2560", ["2017"]),
        ("2560", []),
        ("رمضان 1445", []),
        ("1402/12/14", []),
        ("30 اسفند 1402", []),
        ("30 اسفند 1403", ["2025-03-20"]),
    ],
)
def test_precision_is_kept_and_unknown_calendars_give_none(text, expected):
    assert parse_values("date", text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Active 14+ days ago",
        "over a month ago",
        "More than 30 days ago",
        "vor 30+ Tagen",
        "il y a plus de 30 jours",
        "hace más de 30 días",
        "più di 30 giorni fa",
        "30+日前",
        "Hier",
    ],
)
def test_bound_is_no_date(text):
    assert parse_values("date", text) == []


@pytest.mark.parametrize("text", ["1 ngày trước", "1일 전", "вчера в 16:19", "Ieri"])
def test_relative_dates_in_more_languages(text):
    assert parse_values("date", text) == ["2024-06-14"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-04T19:30:00+0100", "2024-03-04T19:30:00+01:00"),
        ("2024-03-04T19:30:05.120Z", "2024-03-04T19:30:05+00:00"),
        ("2024-03-04 19:30", "2024-03-04T19:30"),
        ("March 4, 2024 at 7:30 p.m.", "2024-03-04T19:30"),
        ("March 4, 2024, 12am", "2024-03-04T00:00"),
        ("4. März 2024 um 19.30 Uhr", "2024-03-04T19:30"),
        ("19:30, 4 March 2024", "2024-03-04T19:30"),
        ("4 March 2024 10:00-12:00", "2024-03-04T10:00"),
        ("March 4, 2024, 7:00-9:00 pm", "2024-03-04"),
        ("March 4, 2024 | 12 comments", "2024-03-04"),
        ("March 2024", "2024-03"),
    ],
)
def test_timestamp_keeps_the_stated_time(text, expected):
    assert parse_values("timestamp", text) == [expected]
