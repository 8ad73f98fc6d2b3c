"""The words of a field's values, for fields that only a position identifies.

When such rows swap, the words are the only evidence of it.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from scrapy_structor.model.prediction import get_value_probabilities
from scrapy_structor.selectors.extracted_value import ExtractedValue

_TOKEN = re.compile(r"[^\W\d_]+|\S")
_DIGITS = re.compile(r"\d+")
_TYPICAL_SHARE_THRESHOLD = 1 / 3  # of a value's words
_TYPICAL_ODDS = 30  # of a value with only typical words
_MIN_TYPICAL_VALUE_SHARE = 0.75  # each value is compared with the others


def is_typical(text: str, words: Collection[str]) -> bool:
    return _compute_typical_share(text, words) > _TYPICAL_SHARE_THRESHOLD


def reweight_by_words(
    predictions: list[ExtractedValue], words: Collection[str]
) -> list[ExtractedValue]:
    """Favours the values with typical words. The probability of no value stays."""

    def compute_weight(extracted: ExtractedValue) -> float:
        share = _compute_typical_share(extracted.value.texts[0], words)
        return extracted.confidence * (1 + _TYPICAL_ODDS * share**6)

    def sum_probabilities(values: list[ExtractedValue]) -> float:
        return sum(get_value_probabilities(values).values())

    weighted = [p._replace(confidence=compute_weight(p)) for p in predictions]
    scale = min(sum_probabilities(predictions), 1) / (sum_probabilities(weighted) or 1)
    scaled = (p._replace(confidence=p.confidence * scale) for p in weighted)
    return sorted(scaled, key=lambda extracted: -extracted.confidence)


def find_typical_words(texts: Sequence[str]) -> list[str]:
    """Empty for values such as names, which share too few words."""
    counts = Counter(word for text in texts for word in _split_words(text))
    shared = {word for word, count in counts.items() if count > 1}
    typical_count = sum(is_typical(text, shared) for text in texts)
    is_enough = typical_count >= _MIN_TYPICAL_VALUE_SHARE * len(texts)
    return sorted(counts) if is_enough else []


def _compute_typical_share(text: str, typical_words: Collection[str]) -> float:
    words = _split_words(text)
    return sum(word in typical_words for word in words) / (len(words) or 1)


def _split_words(text: str) -> set[str]:
    return set(_TOKEN.findall(_DIGITS.sub("9", text.lower())))
