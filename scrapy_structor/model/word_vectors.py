"""Static multilingual word vectors. `pretraining.distill` makes their file."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from scrapy_structor.dom.words import split_words
from scrapy_structor.model.arrays import Floats
from scrapy_structor.model.bags import Bags

VECTOR_SIZE = 96
UNKNOWN_WORD = 0
_MAX_DIGITS = 15  # numbers have the ids 1 to 15, by their length
_MAX_WORDS_PER_TEXT = 14
_MAX_TEXT_LENGTH = 160
_MIN_PIECE_LENGTH = 4
_MAX_PIECE_LENGTH = 16
_MAX_PIECES = 6


class WordVectors:
    def __init__(self, path: Path) -> None:
        stored = load_file(path)
        words = stored["words"].tobytes().decode().split("\n")
        self._ids = {word: index for index, word in enumerate(words, _MAX_DIGITS + 1)}
        vectors = normalize_rows(stored["vectors"].astype(np.float32))
        self.table: Floats = np.pad(vectors, ((_MAX_DIGITS + 1, 0), (0, 0)))
        self._encode_word = lru_cache(maxsize=30_000)(self._split_word)
        self._encode_text = lru_cache(maxsize=12_000)(self._split_text)

    def encode(self, texts: Sequence[str]) -> Bags:
        """One bag of word ids for each text."""
        return Bags.from_lists([self._encode_text(t[:_MAX_TEXT_LENGTH]) for t in texts])

    def embed(self, words: Bags) -> Floats:
        """[bags, VECTOR_SIZE]: unit vectors, or zeros for a bag with no known word."""
        return normalize_rows(words.sum_rows(self.table))

    def _split_text(self, text: str) -> tuple[int, ...]:
        words = split_words(text)[:_MAX_WORDS_PER_TEXT]
        return (*chain.from_iterable(map(self._encode_word, words)),)

    def _split_word(self, word: str) -> tuple[int, ...]:
        """An unknown word becomes its longest known parts, as compounds need."""
        if word in self._ids:
            return (self._ids[word],)
        if word.isdecimal():
            return (min(len(word), _MAX_DIGITS),)
        min_length = 1 if word[0] >= "\u3040" else _MIN_PIECE_LENGTH
        pieces: list[int] = []
        start = 0
        while start + min_length <= len(word) and len(pieces) < _MAX_PIECES:
            longest_end = min(start + _MAX_PIECE_LENGTH, len(word))
            for end in range(longest_end, start + min_length - 1, -1):
                if piece := self._ids.get(word[start:end]):
                    pieces.append(piece)
                    start = end
                    break
            else:
                start += 1
        return (UNKNOWN_WORD, *pieces)


load_word_vectors = lru_cache(maxsize=2)(WordVectors)


def normalize_rows(vectors: Floats) -> Floats:
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / (norms[:, None] + 1e-9), np.float32)
