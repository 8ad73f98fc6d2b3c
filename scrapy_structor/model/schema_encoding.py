"""A vertical's declarations as vectors, and how well a text matches each of them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from zlib import crc32

import numpy as np

from scrapy_structor.dom.words import split_words
from scrapy_structor.model.arrays import Floats
from scrapy_structor.model.bags import Bags
from scrapy_structor.model.features import Columns, scale_count, stack_columns
from scrapy_structor.model.lexicon import Lexicon
from scrapy_structor.model.word_vectors import WordVectors, normalize_rows
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema

_MAX_QUERIES = 16  # of captions, of look-alikes and of examples
_QUERY_GROUPS = ("name", "caption", "unlike", "keyword", "examples", "example")
# A further type needs a retraining. Until then it counts as none of these.
_VALUE_TYPE_NAMES = [
    "text",
    "price",
    "date",
    "isbn",
    "gtin",
    "duration",
    "integer",
    "number",
    "availability",
    "phone",
    "website",
    "image",
    "age_rating",
    "long_text",
]
_SHAPE_SIZE = 256
_SHAPE_SYMBOLS = [
    (re.compile(r"[^\W\d_a-z]{2,}"), "U"),
    (re.compile(r"[^\W\d_a-z][^\W\d_]+"), "C"),
    (re.compile(r"[^\W\d_A-Z]+"), "w"),
    (re.compile(r"\d"), "9"),
]
# A trigram's CRC is the XOR of the CRCs of each of its bytes among zeros.
_TRIGRAM_HASHES = np.array(
    [
        [crc32((code << shift).to_bytes(3)) % _SHAPE_SIZE for code in range(256)]
        for shift in (16, 8, 0)
    ]
)


class SchemaEncoding:
    """The network knows a field by its declaration, so a new one needs no training."""

    def __init__(self, vertical: ItemSchema, vectors: WordVectors) -> None:
        self._vectors, fields = vectors, vertical.fields
        self._field_count = len(fields)
        groups, summaries = [], []
        for field, keywords in zip(fields, _list_keywords(fields), strict=True):
            name, examples = (
                self._embed(field.captions[:1]),
                self._embed(field.examples),
            )
            typical = normalize_rows(examples.mean(0, keepdims=True))
            groups += [name, self._embed(field.captions), self._embed(field.unlike)]
            groups += [self._embed(keywords), typical, examples]
            summaries.append(
                np.hstack([name, self._embed([" ".join(keywords)]), typical])
            )
        self._queries = _QueryGroups(groups)
        self._example_shapes = _QueryGroups(
            [_hash_shapes(field.examples[:_MAX_QUERIES] or [""]) for field in fields]
        )
        self._has_examples = np.array([bool(field.examples) for field in fields])
        self._lexicon = Lexicon(
            [*(f.captions for f in fields), *(f.unlike for f in fields), vertical.cues]
        )
        # [fields, 3 * VECTOR_SIZE]: of the name, the description and the examples
        self.field_vectors: Floats = np.vstack(summaries)
        self.field_features = stack_columns(_describe_fields(vertical), len(fields))

    def match_words(self, texts: Sequence[str], words: Bags) -> Columns:
        """[texts, fields] each: the declared phrases that a text has, or nearly has."""
        exact, count = self._lexicon.scores(texts), self._field_count
        ids, inverse = np.unique(words.indices, return_inverse=True)
        by_word = self._find_nearest(self._vectors.table[ids])[..., :4]
        best = Bags(inverse, words.sizes).max_rows(np.ascontiguousarray(by_word))
        return {
            "caption_share": np.sqrt(exact[:, :count]),
            "unlike_share": np.sqrt(exact[:, count:-1]),
            **{
                f"word_like_{name}": best[..., index]
                for index, name in enumerate(_QUERY_GROUPS[:4])
            },
        }

    def match_meanings(self, words: Bags) -> Columns:
        """[texts, fields] each: cosines of whole texts."""
        cosines = self._find_nearest(self._vectors.embed(words))
        return {
            f"text_like_{name}": cosines[..., _QUERY_GROUPS.index(name)]
            for name in ("name", "caption", "examples", "example")
        }

    def match_shapes(self, texts: Sequence[str]) -> Floats:
        """[texts, fields]: similarity to an example in digits, capitals and marks."""
        scores = self._example_shapes.find_nearest(_hash_shapes(texts))
        return np.asarray(scores * self._has_examples)

    def match_cues(self, texts: Sequence[str]) -> Floats:
        return self._lexicon.scores(texts)[:, -1]

    def _find_nearest(self, vectors: Floats) -> Floats:
        cosines = self._queries.find_nearest(vectors)
        return cosines.reshape(len(vectors), self._field_count, len(_QUERY_GROUPS))

    def _embed(self, texts: Sequence[str]) -> Floats:
        return self._vectors.embed(self._vectors.encode(texts[:_MAX_QUERIES] or [""]))


encode_schema = lru_cache(maxsize=32)(SchemaEncoding)


class _QueryGroups:
    def __init__(self, groups: list[Floats]) -> None:
        self._matrix = np.concatenate(groups)
        self._bounds = np.cumsum([0, *map(len, groups)]).tolist()

    def find_nearest(self, vectors: Floats) -> Floats:
        """[vectors, groups]: the cosine of each group's nearest member."""
        cosines, bounds = self._matrix @ vectors.T, self._bounds
        return np.stack([cosines[a:b].max(0) for a, b in pairwise(bounds)], 1)


def _describe_fields(vertical: ItemSchema) -> Columns:
    fields = vertical.fields
    lengths = [sum(map(len, f.examples)) / max(len(f.examples), 1) for f in fields]
    kinds = ["date" if f.kind.name == "timestamp" else f.kind.name for f in fields]
    higher = {column for _, column in vertical.ordered_columns}
    return {
        **{
            f"is_{kind}": [name == kind for name in kinds] for kind in _VALUE_TYPE_NAMES
        },
        "is_choice": [bool(field.field_type.choices) for field in fields],
        "is_list": [field.is_list for field in fields],
        "is_name": [field.is_name for field in fields],
        "is_subject": np.arange(len(fields)) == vertical.subject,
        "is_regular_price": [column in higher for column in range(len(fields))],
        "may_name_the_site": [field.may_name_the_site for field in fields],
        "caption_count": scale_count([len(f.captions) - 1 for f in fields]),
        "has_unlike": [bool(field.unlike) for field in fields],
        "has_patterns": [bool(field.patterns) for field in fields],
        "example_length": scale_count(lengths, 3),
    }


def _list_keywords(fields: Sequence[FieldSpec]) -> list[list[str]]:
    """Each description's own words. "Of the book" says nothing if most have it."""
    described = [
        dict.fromkeys(split_words(f"{field.captions[0]} {field.description}"))
        for field in fields
    ]
    counts = Counter(chain.from_iterable(described))
    max_count = max(1, len(fields) / 2)
    return [
        [word for word in words if counts[word] <= max_count and len(word) > 3]
        for words in described
    ]


def _hash_shapes(texts: Sequence[str]) -> Floats:
    """[texts, _SHAPE_SIZE]: the hashed trigrams of each text's shape."""
    joined = "\n".join(["^" + text[:40].replace("\n", " ") + "$" for text in texts])
    for pattern, symbol in _SHAPE_SYMBOLS:
        joined = pattern.sub(symbol, joined)
    codes = np.frombuffer(joined.encode(errors="replace"), np.uint8)
    is_break = codes == ord("\n")
    is_inside = ~(is_break[:-2] | is_break[1:-1] | is_break[2:])
    first, second, third = _TRIGRAM_HASHES
    hashes = first[codes[:-2]] ^ second[codes[1:-1]] ^ third[codes[2:]]
    vectors = np.zeros((len(texts), _SHAPE_SIZE), np.float32)
    vectors[is_break.cumsum()[:-2][is_inside], hashes[is_inside]] = 1
    return normalize_rows(vectors)
