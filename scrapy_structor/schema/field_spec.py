"""A field's declaration, as the model reads it."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapy_structor.errors import SettingError
from scrapy_structor.schema.annotations import (
    FieldType,
    humanize_name,
    resolve_field_type,
)
from scrapy_structor.values import ValueType
from scrapy_structor.values.number import INTEGER, NUMBER, RATING
from scrapy_structor.values.recipe_yield import RECIPE_YIELD
from scrapy_structor.values.timestamp import TIMESTAMP, UPCOMING_TIMESTAMP

MAX_PATTERNS = 5  # the paper's n_r
# A schema.org property narrows how a value type is parsed.
_REFINED_TYPES = {
    (INTEGER, "recipeYield"): RECIPE_YIELD,
    (NUMBER, "ratingValue"): RATING,
    (TIMESTAMP, "startDate"): UPCOMING_TIMESTAMP,
}


@dataclass(frozen=True, eq=False)
class FieldSpec:
    name: str
    field_type: FieldType
    description: str
    captions: tuple[str, ...]  # words that stand before the value, or in its class
    unlike: tuple[str, ...]  # the same for look-alikes, such as a translator's name
    markup: tuple[str, ...]  # schema.org and Open Graph properties, the best first
    examples: tuple[str, ...]
    patterns: tuple[re.Pattern[str], ...]
    never: tuple[re.Pattern[str], ...]  # a text that matches one is no value
    is_optional: bool = False  # many sites never show it

    @classmethod
    def from_declaration(
        cls,
        name: str,
        annotation: Any,
        metadata: Mapping[str, Any],
        parent_type: FieldType | None = None,
    ) -> FieldSpec:
        """`parent_type` is that of the built-in field from which this one inherits."""
        kind = metadata.get("kind")
        if parent_type and annotation is None and not kind:
            field_type = parent_type
        else:
            inherited_kind = parent_type.kind if parent_type else None
            field_type = resolve_field_type(name, annotation, kind, inherited_kind)
        markup = split_entries(metadata.get("markup"))
        for property_name in markup:
            if refined := _REFINED_TYPES.get((field_type.kind, property_name)):
                field_type = dataclasses.replace(field_type, kind=refined)
        readable_name = humanize_name(name)
        return cls(
            name=name,
            field_type=field_type,
            description=metadata.get("description") or readable_name,
            captions=split_entries(
                [readable_name, *split_entries(metadata.get("captions"))]
            ),
            unlike=split_entries(metadata.get("unlike")),
            markup=markup or (name.replace("_", ""),),
            examples=split_entries(metadata.get("examples")),
            patterns=_compile_patterns(name, metadata.get("patterns") or ()),
            never=_compile_patterns(name, metadata.get("never") or ()),
            is_optional=bool(metadata.get("optional")),
        )

    @cached_property
    def kind(self) -> ValueType:
        return self.field_type.kind

    @cached_property
    def is_list(self) -> bool:
        return self.field_type.container is not None

    @cached_property
    def is_price(self) -> bool:
        return self.kind.name == "price"

    @cached_property
    def is_long_text(self) -> bool:
        return self.kind.name == "long_text"

    @cached_property
    def is_name(self) -> bool:
        """Whether it is declared as the name of the page's entity."""
        return not {"name", "title", "headline"}.isdisjoint(self.markup)

    @cached_property
    def may_name_the_site(self) -> bool:
        """As a company does on its own careers page."""
        return "og:site_name" in self.markup

    @cached_property
    def caption_pattern(self) -> re.Pattern[str]:
        """One of the captions, before a colon or the end."""
        return re.compile(
            rf"({self._caption_alternation})\.? ?(?:[:：]|$)", re.IGNORECASE
        )

    @cached_property
    def inline_caption_pattern(self) -> re.Pattern[str]:
        """One of the captions anywhere in a text, with the punctuation after it."""
        return re.compile(rf"\b(?:{self._caption_alternation})\b[.:]* ?", re.IGNORECASE)

    @property
    def _caption_alternation(self) -> str:
        longest_first = sorted(self.captions, key=len, reverse=True)
        return "|".join(
            re.escape(caption).replace("\\ ", "[ -]") for caption in longest_first
        )


def describe(description: str, *, is_list: bool = False, **metadata: Any) -> Any:
    """Return a dataclass field that is empty by default and has `metadata`."""
    metadata["description"] = description
    if is_list:
        return dataclasses.field(default_factory=list, metadata=metadata)
    return dataclasses.field(default=None, metadata=metadata)


def not_extracted() -> Any:
    """Return a dataclass field that is not extracted."""
    return dataclasses.field(default=None, metadata={"structor": False})


def split_entries(value: str | Sequence[Any] | None) -> tuple[str, ...]:
    entries = value.split("|") if isinstance(value, str) else value or ()
    return tuple(dict.fromkeys(filter(None, (str(entry).strip() for entry in entries))))


def _compile_patterns(
    name: str, patterns: str | Sequence[str]
) -> tuple[re.Pattern[str], ...]:
    patterns = [patterns] if isinstance(patterns, str | re.Pattern) else patterns
    if len(patterns) > MAX_PATTERNS:
        raise SettingError(f"Field {name!r} has more than {MAX_PATTERNS} patterns.")
    try:
        return tuple(map(re.compile, patterns))
    except re.error as error:
        raise SettingError(
            f"Field {name!r} has an invalid pattern, {error.pattern!r}: {error}."
        ) from None
