"""Matching short texts against several lists of phrases at once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from scrapy_structor.dom.words import split_words
from scrapy_structor.model.arrays import Floats, RowCache, group_sums, to_integers

_UNSPACED_SCRIPT = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_MIN_STEM_LENGTH = 5
_MAX_PHRASE_LENGTH = 3  # words
# What a letter counts in a whole word, and in a stem. Whole numbers add up exactly.
_WORD_WEIGHT, _STEM_WEIGHT = 10, 7


class Lexicon:
    """Scores a text, for each list, by the share of it that the phrases cover."""

    def __init__(self, lists: Sequence[Iterable[str]]) -> None:
        self._count = len(lists)
        columns: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for column, phrases in enumerate(lists):
            for phrase in filter(None, map(split_words, phrases)):
                columns[phrase].append(column)
        self._columns = dict(columns)
        self._first_words = {phrase[0] for phrase in columns if len(phrase) > 1}
        # These also count inside a longer word: "productprice", "Gesamtpreis".
        stems = [
            word
            for word, *other_words in columns
            if not other_words
            and (len(word) >= _MIN_STEM_LENGTH or _UNSPACED_SCRIPT.match(word))
        ]
        self._stems: dict[str, list[tuple[int, str]]] = {}  # numbered, by their head
        for number, stem in enumerate(stems):
            head = stem[: 1 if _UNSPACED_SCRIPT.match(stem) else _MIN_STEM_LENGTH]
            self._stems.setdefault(head, []).append((number, stem))
        self._word_coverage = RowCache(self._compute_coverage, self._count)
        self.scores = RowCache(self._score, self._count)  # gives [texts, lists]

    def _score(self, texts: list[str]) -> Floats:
        split = list(map(split_words, texts))
        tokens, sizes = list(chain.from_iterable(split)), to_integers(map(len, split))
        whole = _WORD_WEIGHT * to_integers(map(len, tokens))
        covered = self._word_coverage(tokens)
        for words, first in zip(split, (sizes.cumsum() - sizes).tolist(), strict=True):
            if not self._first_words.isdisjoint(words):
                for start, end, columns in self._find_phrases(words):
                    span = slice(first + start, first + end)
                    covered[span, columns] = whole[span, None]
        totals = np.maximum(group_sums(whole, sizes), 1)
        return (group_sums(covered, sizes) / totals[:, None]).astype(np.float32)

    def _find_phrases(self, words: tuple[str, ...]) -> list[tuple[int, int, list[int]]]:
        """Those of several words: where each starts and ends, and its lists."""
        return [
            (start, end, columns)
            for start, word in enumerate(words)
            if word in self._first_words
            for end in range(start + 2, min(start + _MAX_PHRASE_LENGTH, len(words)) + 1)
            if (columns := self._columns.get(words[start:end]))
        ]

    def _compute_coverage(self, tokens: list[str]) -> Floats:
        """[words, lists]: how much of each word a list has, whole or as a stem."""
        covered = np.zeros((len(tokens), self._count), np.float32)
        for row, word in enumerate(tokens):
            for stem in reversed(self._find_stems(word)):  # a list's first stem counts
                for column in self._columns[stem,]:
                    covered[row, column] = _STEM_WEIGHT * len(stem)
            for column in self._columns.get((word,), ()):
                covered[row, column] = _WORD_WEIGHT * len(word)
        return covered

    def _find_stems(self, word: str) -> list[str]:
        starts = range(len(word) - _MIN_STEM_LENGTH + 1)
        parts = [word[offset : offset + _MIN_STEM_LENGTH] for offset in starts]
        if not word.isascii():
            parts += word
        if not (heads := self._stems.keys() & parts):
            return []
        stems = sorted(chain.from_iterable(self._stems[head] for head in heads))
        return [stem for _, stem in stems if stem in word]
