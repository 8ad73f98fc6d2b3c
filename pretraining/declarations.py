"""The built-in verticals as users would have declared them.

A network that has met only full caption lists is lost without them. So it also trains
on fields that have just a name, a type and a description, and on such fields as
another site's labels would enrich them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from random import Random
from typing import Any

from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.schema.vocabulary import Vocabulary, enrich_field

type SiteVocabulary = Mapping[str, Vocabulary]  # one site's, by field
# By label key: names for the field, its description, and its type's name.
type ExtraFields = Mapping[str, tuple[list[str], str, str]]

_BUILT_IN_NAMES = {"contract": "employment_type", "score": "rating"}
_TYPES = {
    "price": Decimal,
    "date": date,
    "timestamp": date,
    "number": float,
    "integer": int,
    "duration": int,
}
_NAMED_TYPES: dict[str, Any] = {
    type_.__name__: type_ for type_ in (str, int, float, date, Decimal, list)
}


def strip_metadata(
    field: FieldSpec, name: str = "", description: str = ""
) -> FieldSpec:
    """The field with its type and description, and no other metadata."""
    annotation = _TYPES.get(field.kind.name, str)
    metadata = {"description": description or field.description}
    if field.kind.name in (
        "duration",
        "image",
        "long_text",
    ):  # `int` and `str` cannot say that
        metadata["kind"] = field.kind.name
    declared = FieldSpec.from_declaration(
        name or field.name, list[str] if field.is_list else annotation, metadata
    )
    return replace(declared, name=field.name)


def declare_like_user(
    vertical: ItemSchema,
    vocabularies: Sequence[SiteVocabulary],
    extras: ExtraFields,
    rng: Random,
) -> ItemSchema:
    """Fewer or more fields, in any order, and most of them poorly declared."""
    full_share = rng.choice((0, 0, 0, 0.4, 1))
    fields = [
        field if rng.random() < full_share else _declare_minimally(field, rng)
        for field in vertical.fields
    ]
    if rng.random() < 0.3:
        kept = [field for field in fields[1:] if rng.random() < 0.6]
        fields = fields[:1] * (not kept or rng.random() < 0.8) + kept
    if extras:
        for key in rng.sample(sorted(extras), min(len(extras), rng.randint(1, 4))):
            if any(field.name == _BUILT_IN_NAMES.get(key, key) for field in fields):
                continue
            names, description, type_name = extras[key]
            name = rng.choice(names)
            annotation = _NAMED_TYPES[type_name]
            if type_name != "list" and rng.random() < 0.3:
                annotation = str
            text = description if rng.random() < 0.8 else ""
            declared = FieldSpec.from_declaration(
                name, annotation, {"description": text}
            )
            fields.append(replace(declared, name=key))
    if rng.random() < 0.1:
        rng.shuffle(fields)
    if vocabularies and (full_share == 1 or rng.random() < 0.5):
        sources = rng.choices(vocabularies, k=rng.choice((1, 1, 1, 3)))
        fields = [
            enrich_field(
                field,
                [source[field.name] for source in sources if field.name in source],
            )
            for field in fields
        ]
    declared_vertical = vertical.with_fields(fields)
    declared_vertical.cues = vertical.cues if full_share == 1 else ()
    return declared_vertical


def _declare_minimally(field: FieldSpec, rng: Random) -> FieldSpec:
    name = field.name
    if rng.random() < 0.3:
        name = rng.choice(field.captions[:3]).replace(" ", "_")
    minimal = strip_metadata(field, name, name * (rng.random() < 0.15))
    if rng.random() < 0.15:
        minimal = replace(minimal, examples=field.examples[: rng.randint(1, 3)])
    if rng.random() < 0.1:
        minimal = replace(minimal, patterns=field.patterns[:1])
    return minimal
