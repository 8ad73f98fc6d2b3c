import pytest

from tests.support.values import parse_values


@pytest.mark.parametrize(
    "text",
    [
        "90",
        "Ready in 90 minutes",
        "1 hr 30 mins",
        "1 hour hr 30 minutes mins",
        "1h30",
        "1½ hours",
        "1 1/2 hours",
        "1,5 Std.",
        "1 Stunde und 30 Minuten",
        "1 hora y 30 minutos",
        "1 ora e 30 minuti",
        "1 godz. 30 min",
        "1 час 30 минут",
        "1時間30分",
        "1小时30分钟",
        "PT1H30M",
        "P0DT0H90M",
        "PT5400S",
        "PT20M + PT1H10M",
    ],
)
def test_hour_and_a_half_is_read_in_many_spellings(text):
    assert parse_values("duration", text) == [90]


@pytest.mark.parametrize("text", ["PT0S", "350 ml", "2 tomatoes", "overnight"])
def test_other_texts_give_no_duration(text):
    assert parse_values("duration", text) == []


def test_two_times_in_one_text_are_not_added_up():
    assert parse_values("duration", "Prep 10 mins Cook 1 day") == [10, 1440]


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("1/2 hour", 30),
        ("1 1/3 hours", 80),
        ("1:30 h", 90),
        ("1 hr 30", 90),
        ("1 heure 30", 90),
        ("1 ч 30 м", 90),
        ("1時間半", 90),
        ("1 ώρα 30 λεπτά", 90),
        ("1 tunti 30 min", 90),
    ],
)
def test_ambiguous_duration_is_right_or_empty(text, minutes):
    assert parse_values("duration", text) in ([], [minutes])


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("About an hour and ten minutes", 70),
        ("an hour and a half", 90),
        ("two and a half hours", 150),
        ("1-1/2 hours", 90),
        ("1⅓ hrs", 80),
        ("forty-five minutes", 45),
        ("a half-hour", 30),
        ("three quarters of an hour", 45),
        ("eine halbe Stunde", 30),
        ("anderthalb Stunden", 90),
        ("une heure et quart", 75),
        ("una hora y media", 90),
        ("mezz'ora", 30),
        ("1時間半", 90),
        ("٤٥ دقيقة", 45),
        ("1 giờ 5 phút", 65),
        ("3 weeks", 30240),
        ("P3D", 4320),
        ("P1W", 10080),
        ("PT0,5H", 30),
        ("pt20m", 20),
    ],
)
def test_words_scripts_and_iso_variants_give_minutes(text, minutes):
    assert parse_values("duration", text) == [minutes]
