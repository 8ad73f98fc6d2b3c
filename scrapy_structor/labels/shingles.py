"""Comparing long texts by their word shingles."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

SHINGLE_SIZE = 4
MIN_LONG_TEXT_F1 = 0.9  # of a long text that counts as equal to its label

# Thai, Chinese and Japanese have no spaces, so each character is a word.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\u9fff]+|\w")

type Shingle = tuple[str, ...]


def split_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def list_shingles(words: list[str], size: int = SHINGLE_SIZE) -> list[Shingle]:
    """Fewer than `size` words make one shingle."""
    shingles = zip(*(words[index:] for index in range(size)), strict=False)
    return list(shingles) or [tuple(words)]


def compare_shingles(actual: str, expected: str) -> tuple[float, float]:
    """Return the precision and recall of the shingles of `actual`."""
    actual_counts, expected_counts = map(_count_shingles, (actual, expected))
    overlap = (actual_counts & expected_counts).total()
    return overlap / actual_counts.total(), overlap / expected_counts.total()


@lru_cache(maxsize=64)
def _count_shingles(text: str) -> Counter[Shingle]:
    return Counter(list_shingles(split_words(text)))
