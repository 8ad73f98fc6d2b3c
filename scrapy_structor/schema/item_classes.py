"""Reads and instantiates item classes: dataclasses, attrs, pydantic and scrapy.Item."""

import dataclasses
from annotationlib import Format
from collections.abc import Mapping
from functools import cache
from typing import Any, get_type_hints

import attrs
from itemadapter import ItemAdapter

EMPTY_VALUES: Any = (None, "", [], (), set())


@cache
def get_field_names(item_class: type) -> list[str]:
    return ItemAdapter.get_field_names_from_class(item_class) or []


def read_declarations(item_class: type) -> dict[str, tuple[Any, dict[str, Any]]]:
    """Return each field's annotation and metadata."""
    # An undefined name is an error only in the annotation of an extracted field.
    hints = get_type_hints(item_class, format=Format.FORWARDREF)
    if attrs.has(item_class):  # attrs.field(type=int)
        hints = {field.name: field.type for field in attrs.fields(item_class)} | hints
    return {
        name: (hints.get(name), _read_metadata(item_class, name))
        for name in get_field_names(item_class)
    }


def _read_metadata(item_class: type, name: str) -> dict[str, Any]:
    metadata = dict(ItemAdapter.get_field_meta_from_class(item_class, name))
    extra = metadata.get("json_schema_extra")  # pydantic
    return metadata | extra if isinstance(extra, dict) else metadata


def construct_item(item_class: type, values: dict[str, Any]) -> Any:
    if model_fields := getattr(item_class, "model_fields", None):
        return _construct_pydantic_item(item_class, model_fields, values)
    if not (non_init_names := _get_non_init_names(item_class)):
        return item_class(**values)
    item = item_class(**{k: v for k, v in values.items() if k not in non_init_names})
    for name in non_init_names & values.keys():
        object.__setattr__(item, name, values[name])
    return item


def _construct_pydantic_item(
    model: Any, fields: Mapping[str, Any], values: dict[str, Any]
) -> Any:
    """Empty fields keep their defaults, as only `X | None` accepts None."""
    values = {
        name: value
        for name, value in values.items()
        if value not in EMPTY_VALUES or name not in fields or fields[name].is_required()
    }
    if any(field.validation_alias for field in fields.values()):
        return model.model_validate(values, by_name=True)
    return model(**values)


@cache
def _get_non_init_names(item_class: type) -> frozenset[str]:
    fields: Any = ()
    if dataclasses.is_dataclass(item_class):
        fields = dataclasses.fields(item_class)
    elif attrs.has(item_class):
        fields = attrs.fields(item_class)
    return frozenset(field.name for field in fields if not field.init)


@cache
def extend_item_class(item_class: type, names: tuple[str, ...]) -> type:
    """Return a subclass that adds those of `names` that `item_class` lacks."""
    names = tuple(name for name in names if name not in get_field_names(item_class))
    if not names:
        return item_class
    namespace: dict[str, Any] = {
        "__module__": item_class.__module__,
        # Pickle would look the subclass up by name, and find its base.
        "__reduce__": lambda item: (
            _restore_item,
            (item_class, names, dict(ItemAdapter(item))),
        ),
    }
    if isinstance(fields := getattr(item_class, "fields", None), dict):  # scrapy.Item
        namespace["fields"] = fields | {name: {} for name in names}
    else:
        namespace |= dict.fromkeys(names)
        namespace["__annotations__"] = dict.fromkeys(names, Any)
    subclass = type(item_class)(item_class.__name__, (item_class,), namespace)
    if dataclasses.is_dataclass(item_class):
        frozen = item_class.__dataclass_params__.frozen  # type: ignore[attr-defined]
        return dataclasses.dataclass(subclass, frozen=frozen)
    return attrs.define(subclass) if attrs.has(item_class) else subclass


def _restore_item(base: type, names: tuple[str, ...], values: dict[str, Any]) -> Any:
    return construct_item(extend_item_class(base, names), values)
