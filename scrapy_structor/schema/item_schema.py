"""An item class as a set of fields to extract."""

import copy
import hashlib
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from itemadapter import ItemAdapter

from scrapy_structor.errors import SettingError
from scrapy_structor.schema.annotations import split_annotation
from scrapy_structor.schema.field_spec import FieldSpec, split_entries
from scrapy_structor.schema.inheritance import create_field_specs
from scrapy_structor.schema.item_classes import (
    EMPTY_VALUES,
    construct_item,
    extend_item_class,
    get_field_names,
    read_declarations,
)
from scrapy_structor.values.variant import Variant

__all__ = ["ItemSchema", "ItemSource", "construct_item", "get_field_names"]

logger = logging.getLogger(__name__)

_COMPUTED_FIELDS = ("url", "currency", "evidence", "scraped_at")
EXTRA_FIELDS = ("vertical", "scraped_at", "evidence")  # in their order in an item


@dataclass(frozen=True, slots=True)
class ItemSource:
    """Where an item's values come from, for item classes that record it."""

    fetched_at: datetime
    probability: float  # that the page is of the vertical
    texts: Mapping[str, Sequence[str]]  # by field name, as the page shows them


class ItemSchema:
    """`parents` are the verticals from whose fields `item_class` inherits metadata."""

    def __init__(self, item_class: type, parents: Iterable[ItemSchema] = ()) -> None:
        self.item_class = item_class
        self.output_class = item_class  # of the items; a subclass may convert them
        self.name: str = vars(item_class).get(
            "vertical_name", item_class.__name__.lower()
        )
        self.reference = self.path  # what `load_vertical` resolves to this schema
        self.schema_types = {
            name.lower() for name in getattr(item_class, "schema_types", [self.name])
        }
        self.cues = split_entries(getattr(item_class, "page_cues", ()))
        declarations = {
            name: (annotation, metadata)
            for name, (annotation, metadata) in read_declarations(item_class).items()
            if metadata.get("structor", True) and name not in _COMPUTED_FIELDS
        }
        # Variants are read from structured data, so the network has no such field.
        annotation, _ = declarations.get("variants", (None, None))
        self.has_variants = split_annotation("variants", annotation) == (list, Variant)
        if self.has_variants:
            del declarations["variants"]
        self.fields: list[FieldSpec] = create_field_specs(
            declarations, {parent.name: parent.fields for parent in parents}
        )
        if not self.fields:
            raise SettingError(f"{item_class.__name__} has no field to extract.")
        self._empty_values: dict[str, Any] = {
            field.name: field.field_type.to_item_value(()) for field in self.fields
        } | {"url": None, **({"variants": []} if self.has_variants else {})}
        self.check_constructor()

    def check_constructor(self) -> None:
        item_class = self.output_class
        try:
            construct_item(item_class, self._get_empty_values(item_class))
        except (TypeError, ValueError) as error:
            raise SettingError(
                f"{item_class.__name__} cannot be made empty. Give each of its fields "
                f"a default: {error}"
            ) from None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that could change the model's output."""
        fields = [
            [field.name, field.is_list, field.kind.name, field.field_type.label]
            + [field.description, field.captions, field.unlike, field.markup]
            + [field.examples]
            + [pattern.pattern for pattern in field.patterns + field.never]
            for field in self.fields
        ]
        content = [self.name, sorted(self.schema_types), self.cues, fields]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:12]

    @property
    def path(self) -> str:
        """The import path of the items' class."""
        return f"{self.output_class.__module__}.{self.output_class.__qualname__}"

    @property
    def field_names(self) -> list[str]:
        """The names that `select_fields` accepts."""
        return [field.name for field in self.fields] + ["variants"] * self.has_variants

    @cached_property
    def subject(self) -> int:
        """The index of the field that names the page's entity: by default 0."""
        return next((i for i, field in enumerate(self.fields) if field.is_name), 0)

    @cached_property
    def ordered_columns(self) -> list[tuple[int, int]]:
        """Pairs of field indices, of which the second has the greater value."""
        indices = {f.name: i for i, f in enumerate(self.fields) if f.is_price}
        if "price" in indices and "regular_price" in indices:
            return [(indices["price"], indices["regular_price"])]
        return []

    @cached_property
    def lineage(self) -> list[str]:
        """Its name, and those of the verticals that it extends."""
        classes = filter(ItemAdapter.is_item_class, self.item_class.__mro__)
        return [cls.__name__.lower() for cls in classes if get_field_names(cls)]

    @cached_property
    def is_listing(self) -> bool:
        """Whether the listing model fills its items, and not the network."""
        return getattr(self.item_class, "is_listing", None) is True

    def with_fields(self, fields: Iterable[FieldSpec]) -> Self:
        schema = copy.copy(self)
        for cached_name in "fingerprint", "subject", "ordered_columns":
            vars(schema).pop(cached_name, None)
        schema.fields = list(fields)
        return schema

    def select_fields(
        self, names: Collection[str], extra_fields: Collection[FieldSpec] = ()
    ) -> Self:
        """Return a schema that extracts only `names` and `extra_fields`."""
        selected = self._resolve_names(names)
        schema = self.with_fields(
            f for f in self.fields if f.name in selected or f in extra_fields
        )
        schema.has_variants = self.has_variants and "variants" in selected
        return schema

    def _resolve_names(self, names: Collection[str]) -> set[str]:
        """Return the extracted fields that the item's fields `names` need."""
        return {*names, "price"} if "currency" in names else {*names}

    def create_item(
        self,
        values: Mapping[str, Any],
        partial: Any = None,
        extra_names: Collection[str] = (),
        source: ItemSource | None = None,
    ) -> Any:
        """Return an item with `values`. Non-empty values of `partial` take precedence.

        The class gains those of `extra_names` that it lacks. Other values for which it
        has no field are ignored.
        """
        item_class = self.output_class if partial is None else type(partial)
        if extra_names or "evidence" in values:
            added = {*extra_names, *values.keys() & {"evidence"}}
            item_class = extend_item_class(
                item_class, tuple(name for name in EXTRA_FIELDS if name in added)
            )
        names = get_field_names(item_class)
        values = {name: value for name, value in values.items() if name in names}
        given = {} if partial is None else dict(ItemAdapter(partial))
        if kept := {name for name, value in given.items() if value not in EMPTY_VALUES}:
            if "price" in kept:  # the extracted currency belongs to another amount
                kept |= {"currency", "currencyRaw"}
            if evidence := values.get("evidence"):
                values["evidence"] = {k: evidence[k] for k in evidence if k not in kept}
            values = {name: value for name, value in values.items() if name not in kept}
        try:
            return construct_item(item_class, given | values)
        except TypeError, ValueError:
            defaults = self._get_empty_values(item_class) | given
            return _construct_with_valid_values(item_class, defaults, values)

    def _get_empty_values(self, item_class: type) -> dict[str, Any]:
        names = get_field_names(item_class)
        return {k: copy.copy(v) for k, v in self._empty_values.items() if k in names}


def _construct_with_valid_values(
    item_class: type, valid_values: dict[str, Any], values: Mapping[str, Any]
) -> Any:
    """A value that fails the class's validation leaves only its own field empty."""
    for name, value in values.items():
        try:
            construct_item(item_class, valid_values | {name: value})
            valid_values[name] = value
        except (TypeError, ValueError) as error:
            logger.warning("Left %s of %s empty: %s", name, values.get("url"), error)
    return construct_item(item_class, valid_values)
