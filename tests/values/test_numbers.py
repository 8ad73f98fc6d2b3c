import pytest

from tests.support.values import parse_values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Serves 4", [4]),
        ("4-6 Portionen", [4, 6]),
        ("４人分", [4]),
        ("1,200", [1200]),
        ("1.200", [1200]),
        ("-5 degrees", [-5]),
        ("4 -6", [4, 6]),
        ("4.5", []),
        ("1/2", []),
    ],
)
def test_whole_numbers_are_read_and_fractions_are_not_split(text, expected):
    assert parse_values("integer", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4.5 stars", [4.5]),
        ("4,5 kg", [4.5]),
        ("1,234.5", [1234.5]),
        ("1.234,5", [1234.5]),
        ("1,000", [1000]),
        ("-3.2", [-3.2]),
        ("−3.2", [-3.2]),
        ("0.125", [0.125]),
        ("1.125 kg", [1.125]),
        ("0,001", [0.001]),
        ("10-20", [10, 20]),
        ("1.2.3.4", []),
    ],
)
def test_numbers_are_read_with_either_decimal_separator(text, expected):
    assert parse_values("number", text) == expected


def test_three_digits_after_a_separator_are_read_by_the_pages_language():
    assert parse_values("number", "1.125 or 1,125", language="de") == [1125, 1.125]
