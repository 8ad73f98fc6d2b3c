"""The metadata that labelled pages add to a field, for use on other sites."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from scrapy_structor.schema.field_spec import FieldSpec

_MAX_CAPTIONS = 60
_MAX_EXAMPLES = 24
_MAX_SHAPE_TOKENS = 12
_WORD = r"[^\W\d_]+"
_TOKEN = re.compile(rf"{_WORD}|\d+|\S")


@dataclass(frozen=True)
class Vocabulary:
    """What one template's labels show about one field."""

    examples: Sequence[str] = ()
    captions: Sequence[str] = ()
    names: Sequence[str] = ()  # the words in its elements' classes and ids
    markup: Sequence[str] = ()


def enrich_field(field: FieldSpec, learned: Sequence[Vocabulary]) -> FieldSpec:
    interleaved = chain.from_iterable(
        zip_longest(*(vocabulary.examples for vocabulary in learned))
    )
    examples = list(dict.fromkeys(filter(None, interleaved)))[:_MAX_EXAMPLES]
    # One site's class names mean nothing on another.
    names = _list_most_common(
        (vocabulary.names for vocabulary in learned), max(2, len(learned) / 10)
    )
    captions = _list_most_common(vocabulary.captions for vocabulary in learned) + names
    markup = _list_most_common(vocabulary.markup for vocabulary in learned)
    return replace(
        field,
        captions=tuple(dict.fromkeys([*field.captions, *captions[:_MAX_CAPTIONS]])),
        markup=tuple(dict.fromkeys([*field.markup, *markup[:3]])),
        examples=tuple(dict.fromkeys([*field.examples, *examples])),
        patterns=field.patterns or induce_patterns(examples),
    )


def induce_patterns(examples: Sequence[str]) -> tuple[re.Pattern[str], ...]:
    """Return patterns for the examples' shapes, and for the words that they share."""
    if len(examples) < 2:
        return ()
    words = (re.findall(_WORD, example.lower()) for example in examples)
    shared = _list_most_common(words, max(2, 0.3 * len(examples)))
    shapes = dict.fromkeys(
        _build_shape_pattern(example, shared) for example in examples
    )
    patterns = [f"^(?:{'|'.join(shapes)})"]
    if keywords := [word for word in shared if len(word) > 1]:
        patterns.insert(0, rf"(?i)(?<![a-z])(?:{'|'.join(keywords)})\b")
    return tuple(map(re.compile, patterns))


def _build_shape_pattern(example: str, shared: list[str]) -> str:
    parts: list[str] = []
    tokens = _TOKEN.findall(example)
    for token in tokens[:_MAX_SHAPE_TOKENS]:
        if token.isdecimal():
            min_length = len(token) - (len(token) in (2, 3))
            parts.append(rf"\d{{{min_length},{max(len(token), 2)}}}+")
        elif token.isalpha() and token.lower() not in shared:
            parts.append(r"(?![a-z])" * token[0].isupper() + _WORD + "+")
        else:
            parts.append(f"(?i:{re.escape(token)})")
    return " ?".join(parts) + "$" * (len(tokens) <= _MAX_SHAPE_TOKENS)


def _list_most_common(
    lists: Iterable[Iterable[str]], min_count: float = 1
) -> list[str]:
    counts = Counter(entry for entries in lists for entry in dict.fromkeys(entries))
    return [entry for entry, count in counts.most_common() if count >= min_count]
