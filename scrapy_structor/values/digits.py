"""Digits of any script, and the parts of a text that are near one."""

import re
import unicodedata

_NON_ASCII_DIGIT = re.compile(r"(?![0-9])\d")
_DIGIT = re.compile(r"[\d年]")  # a year may be in CJK numerals
_MARGIN = 40  # no part of a date or a price is further from a digit
_LONG_GAP = re.compile(rf"[\d年][^\d年]{{{3 * _MARGIN},}}")
_NON_ASCII_NUMERIC = re.compile(r"[^\x00-\x7f](?<=[\d٫٬．，／：－⁄])")
_SEPARATORS = str.maketrans("٫٬．，／：－⁄", ".,.,/:-/")


def normalize_digits(text: str) -> str:
    """Return `text` with ASCII digits and separators. Its length is unchanged."""
    if text.isascii() or not _NON_ASCII_NUMERIC.search(text):
        return text
    return _NON_ASCII_DIGIT.sub(
        lambda digit: str(unicodedata.decimal(digit[0])), text.translate(_SEPARATORS)
    )


def crop_to_digits(text: str) -> str:
    """Remove what is far from any digit, so that slow patterns have less to search."""
    if not (digit := _DIGIT.search(text)):
        return ""
    if len(text) <= 3 * _MARGIN:
        return text
    text = text[max(digit.start() - _MARGIN, 0) :]
    return _LONG_GAP.sub(lambda gap: f"{gap[0][:_MARGIN]}\n{gap[0][-_MARGIN:]}", text)
