from datetime import datetime

import pytest
from babel.dates import format_date, format_time

from tests.support.values import parse_field, parse_values


@pytest.mark.parametrize(
    "locale",
    [
        "en",
        "de",
        "fr",
        "es",
        "pl",
        "ru",
        "uk",
        "da",
        "fi",
        "hu",
        "tr",
        "el",
        "hr",
        "id",
        "ar",
        "fa",
        "bg",
        "ja",
        "ko",
        "zh_TW",
    ],
)
def test_localized_date_and_time(locale):
    moment = datetime(2024, 3, 14, 15, 30)
    time = format_time(moment, "short", locale=locale)
    text = f"{format_date(moment, 'full', locale)} {time}"
    values = parse_values("timestamp", " ".join(text.split()), language=locale[:2])
    assert values == ["2024-03-14T15:30"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-14T15:30:05.120-08:00", "2024-03-14T15:30:05-08:00"),
        ("2024-03-14T15:30Z", "2024-03-14T15:30+00:00"),
        ("14/03/2024 - 15:30 GMT+1", "2024-03-14T15:30+01:00"),
        ("March 14, 2024 (12:05 AM ET)", "2024-03-14T00:05"),
        ("2024年3月14日（木） 15時30分", "2024-03-14T15:30"),
        ("3:30 pm, March 14, 2024", "2024-03-14T15:30"),
        ("вчера в 16:19", "2024-06-14T16:19"),
        ("14 Donnerstag März 2024", "2024-03-14"),
        ("March 14, 2024, 7-9pm", "2024-03-14"),
        ("March 14, 2024 12.50 €", "2024-03-14"),
        ("March 2024", "2024-03"),
    ],
)
def test_timestamp_has_the_precision_of_the_text(text, expected):
    assert parse_values("timestamp", text) == [expected]


def test_repeated_date_keeps_each_of_its_times():
    values = parse_values("timestamp", "14.03.2024, 18:00 und 14.03.2024, 21:00")
    assert values == ["2024-03-14T18:00", "2024-03-14T21:00"]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Nov 14", "en", ["2024-11-14"]),
        ("Jan 10", "en", ["2025-01-10"]),
        ("May 20", "en", ["2024-05-20"]),
        ("Tuesday, May 20", "en", ["2025-05-20"]),
        ("Sunday, May 20", "en", []),
        ("Samstag, 14.09. / 19.00 Uhr", "de", ["2024-09-14T19:00"]),
        ("03.10.", "de", ["2024-10-03"]),
        ("7/3（水）", "ja", ["2024-07-03"]),
        ("2.5 GHz or 2.9 GHz", "en", []),
    ],
)
def test_start_date_without_a_year_is_upcoming(text, language, expected):
    assert parse_field("event", "start_date", text, language=language) == expected


def test_publication_date_without_a_year_is_past():
    assert parse_values("timestamp", "Nov 14") == ["2023-11-14"]
