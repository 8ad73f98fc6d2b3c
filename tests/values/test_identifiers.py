import pytest

from tests.support.values import parse_values

ISBN = "9780141439518"


@pytest.mark.parametrize(
    "text",
    [
        ISBN,
        "978-0-14-143951-8",
        "978 0 14 143951 8",
        "978‑0‑14‑143951‑8",
        "ISBN-13: 978-0141439518",
        f"0141439513 / {ISBN}",
    ],
)
def test_isbn_is_13_digits_however_it_is_grouped(text):
    assert parse_values("isbn", text) == [ISBN]


@pytest.mark.parametrize(
    "text", ["9780141439519", "0141439514", "4006381333931", f"{ISBN}1", f"1{ISBN}"]
)
def test_wrong_check_digit_prefix_or_length_gives_no_isbn(text):
    assert parse_values("isbn", text) == []


@pytest.mark.parametrize("code", ["96385074", "036000291452", ISBN, "10036000291459"])
def test_gtin_keeps_its_digits_and_needs_a_valid_check_digit(code):
    assert parse_values("gtin", f"EAN: {code}") == [code]
    for at, digit in enumerate(code):
        wrong = f"{code[:at]}{(int(digit) + 1) % 10}{code[at + 1 :]}"
        assert parse_values("gtin", wrong) == []


def test_placeholder_of_zeros_is_no_gtin():
    assert parse_values("gtin", "0000000000000") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ISBN-10: 0141439513", [ISBN]),
        ("ISBN 0-8044-2957-X", ["9780804429573"]),
        ("０１４１４３９５１３", [ISBN]),
        ("01 41 43 95 13", []),
        ("cover.jpg?v=0141439513", []),
        ("1111111111", []),
    ],
)
def test_isbn_10_becomes_its_isbn_13(text, expected):
    assert parse_values("isbn", text) == expected


def test_gtin_may_be_grouped_as_under_its_barcode():
    assert parse_values("gtin", "4 006381 333931") == ["4006381333931"]
