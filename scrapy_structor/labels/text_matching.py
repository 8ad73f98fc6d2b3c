"""Comparing a label with page text, ignoring case, spacing and most punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from scrapy_structor.values.text import normalize_key

PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}(?:[.,'’ ]\d{3})+(?:[.,]\d\d?)?")

_DIGIT_GROUPS = re.compile(r"\d+(?:[\W_]{1,3}\d+)*")
_MIN_IDENTIFIER_DIGITS = 7
_SUFFIX_SIGNS = r"[+#]+(?!\w| \d)"  # C++, A+
# A label can neither start nor end inside a token.
_TOKEN = re.compile(
    r"(?:[A-Za-z]+\d+[A-Za-z]|\d+[A-Za-z]+\d)[A-Za-z\d]*"
    r"|(?<!\d[.,])(?:\d{1,3}(?:[.,]\d{3})+|\d+)(?:[.,]\d+)?(?![.,]?\d)|\d+"
    # The excluded scripts, such as Thai and Chinese, have no spaces between words.
    rf"|[^\W\d_\u0e00-\u1cff\u2e80-\uffff]+(?:{_SUFFIX_SIGNS})?"
)
_normalize_character = lru_cache(maxsize=8192)(normalize_key)


@lru_cache(maxsize=1024)
def get_strict_key(text: str) -> tuple[str, ...]:
    """Return `normalize_key` plus significant punctuation: 4.5 is not 45 or 4/5."""
    text = unicodedata.normalize("NFKC", re.sub(r"(?=[¼-¾⅐-⅞])", " ", text))
    numbers = map(_normalize_number, _DIGIT_GROUPS.findall(text))
    signs = re.findall(rf"(?<=\w){_SUFFIX_SIGNS}", text)
    return normalize_key(text), *filter(None, numbers), *signs


def has_same_case(texts: Iterable[str], labels: Iterable[str]) -> bool:
    """Whether both have the same upper-case letters, in any order."""

    def get_upper_case(strings: Iterable[str]) -> list[str]:
        decomposed = unicodedata.normalize("NFKD", "".join(strings))
        return sorted(filter(str.isupper, decomposed))

    return get_upper_case(texts) == get_upper_case(labels)


def find_text_range(
    label: str, text: str, is_joined: bool = True
) -> tuple[int, int] | None:
    """Return the offsets of the first occurrence of `label` as whole tokens.

    If `text` `is_joined` from several nodes, a capital letter may start a token.
    """
    if not (key := normalize_key(label)) or key not in normalize_key(text):
        return None
    character_keys = list(map(_normalize_character, text))
    offsets = [offset for offset, part in enumerate(character_keys) for _ in part]
    inner_offsets = {
        offset
        for token in _TOKEN.finditer(text)
        for offset in range(token.start() + 1, token.end())
        if not (is_joined and text[offset - 1].islower() and text[offset].isupper())
    }
    # The label's own outer punctuation is included: `6' 11"`, "(212) 555-0142".
    prefix = re.split(r"\w", label, maxsplit=1)[0]
    suffix = re.split(r"\w", label[::-1], maxsplit=1)[0][::-1]
    index = (text_key := "".join(character_keys)).find(key)
    while index >= 0:
        start, end = offsets[index], offsets[index + len(key) - 1] + 1
        start -= len(prefix) if text.endswith(prefix, 0, start) else 0
        end += len(suffix) if text.startswith(suffix, end) else 0
        is_whole = inner_offsets.isdisjoint((start, end))
        if is_whole and get_strict_key(text[start:end]) == get_strict_key(label):
            return start, end
        index = text_key.find(key, index + 1)
    return None


def _normalize_number(number: str) -> str:
    """Return "" if the punctuation only groups digits, as in a phone number."""
    if GROUPED_NUMBER.fullmatch(number):
        number = re.sub(r"\D(?=\d{3})", "", number)
    is_identifier = len(normalize_key(number)) >= _MIN_IDENTIFIER_DIGITS
    if number.isdecimal() or (is_identifier and not PLAIN_NUMBER.fullmatch(number)):
        return ""
    number = re.sub(r"\D*[-‐-―−]\D*", "-", re.sub(r"\D*[/⁄]\D*", "/", number))
    return re.sub(r"[^\d/-]+", ".", number)
