"""The metadata that a user's field inherits from the built-in field of its name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.annotations import (
    TEXT_ANNOTATIONS,
    humanize_name,
    split_annotation,
)
from scrapy_structor.schema.field_spec import FieldSpec

type Declarations = Mapping[str, tuple[Any, Mapping[str, Any]]]  # annotation, metadata

_SUBJECT_WORDS = frozenset({"name", "title", "headline", "model"})
# These mean something else for a house, a parcel or a song, so they are inherited only
# from a vertical that shares `_MIN_SHARED_NAMES` with the class.
_AMBIGUOUS_NAMES = _SUBJECT_WORDS | {"type", "height", "weight", "team", "genre"}
_MIN_SHARED_NAMES = 3
# Pages of any vertical have these, so sharing them says nothing about a class.
_UNIVERSAL_NAMES = frozenset({"description", "breadcrumbs", "rating", "review_count"})
# Their `price`, `address` and `author` are special cases of other verticals' fields.
_SPECIALIZED_VERTICALS = frozenset({"article", "event", "property"})
# The type of these is not inherited: as a `str`, each is the text that the page shows.
_OWN_TYPE_NAMES = frozenset(
    {"breadcrumbs", "review_count", "bedrooms", "date_published", "start_date"}
)
_DEFAULT_SUBJECT = FieldSpec.from_declaration(
    "name", str, common_fields.declare_heading("", "", "").metadata
)


def create_field_specs(
    declarations: Declarations, fields_by_vertical: Mapping[str, Sequence[FieldSpec]]
) -> list[FieldSpec]:
    parents = _find_parents(declarations, fields_by_vertical)
    fields = []
    for name, (annotation, metadata) in declarations.items():
        if parent := parents.get(name):
            metadata = inherit_metadata(metadata, parent)
            if parent.name in _OWN_TYPE_NAMES:
                parent = None
        parent_type = parent.field_type if parent else None
        fields.append(
            FieldSpec.from_declaration(name, annotation, metadata, parent_type)
        )
    return fields


def inherit_metadata(metadata: Mapping[str, Any], parent: FieldSpec) -> dict[str, Any]:
    """`never` is not inherited: a user's field may hold more than the built-in one."""
    keys = "description", "captions", "unlike", "markup", "examples", "patterns"
    inherited = {key: getattr(parent, key) for key in keys}
    return {**inherited, "optional": parent.is_optional, **metadata}


def _find_parents(
    declarations: Declarations, fields_by_vertical: Mapping[str, Sequence[FieldSpec]]
) -> dict[str, FieldSpec]:
    names = {_stem_name(name): name for name in reversed(list(declarations))}
    names |= {_normalize_name(name): name for name in declarations}
    vertical_counts = Counter(
        field.name for fields in fields_by_vertical.values() for field in fields
    )
    candidates = []
    for vertical, fields in fields_by_vertical.items():
        shared = {
            names[key]: field
            for field in fields
            if (key := _normalize_name(field.name)) in names
        }
        specific = {field.name for field in shared.values()} - _UNIVERSAL_NAMES
        has_unique_name = any(vertical_counts[name] == 1 for name in specific)
        if vertical not in _SPECIALIZED_VERTICALS or (
            has_unique_name and len(specific) > 1
        ):
            candidates.append((len(specific), shared))
    candidates.sort(key=lambda candidate: candidate[0])  # so that the closest wins
    parents = {
        name: field
        for shared_count, shared in candidates
        for name, field in shared.items()
        if _can_inherit(name, *declarations[name], field, shared_count)
    }
    if fields_by_vertical and (subject := _find_subject(declarations)):
        parents.setdefault(subject, _DEFAULT_SUBJECT)
    return parents


def _can_inherit(
    name: str,
    annotation: Any,
    metadata: Mapping[str, Any],
    parent: FieldSpec,
    shared_count: int,
) -> bool:
    container, entry_type = split_annotation(name, annotation)
    if parent.is_long_text:
        if kind := metadata.get("kind"):
            return bool(kind == "long_text")
        is_short = metadata.get("examples") or metadata.get("patterns")
        is_one_text = not container and entry_type in TEXT_ANNOTATIONS
        return is_one_text and not is_short and shared_count > 1
    if parent.name == "rating":  # as text, it may be an age rating or a grade
        return entry_type in (Decimal, float, int)
    return shared_count >= _MIN_SHARED_NAMES or parent.name not in _AMBIGUOUS_NAMES


def _find_subject(declarations: Declarations) -> str | None:
    """Return the field that names the page's entity: `title`, or a first `job_name`."""
    for name in declarations:
        if humanize_name(name) in _SUBJECT_WORDS - {"model"}:
            return name
    for name, (_, metadata) in list(declarations.items())[:1]:
        description = (metadata.get("description") or "").lower()
        words = [humanize_name(name).split()[-1], *description.split()[:3]]
        if not _SUBJECT_WORDS.isdisjoint(words):
            return name
    return None


def _normalize_name(name: str) -> str:
    return humanize_name(name).replace(" ", "")


def _stem_name(name: str) -> str:
    """`authors`, `company_name` and `phone_number` match the built-in fields too."""
    words = humanize_name(name).removesuffix("s").split()
    return "".join(words[:-1] if words[1:] in (["name"], ["number"]) else words)
