"""How a field's type annotation selects its value type."""

import re
from annotationlib import ForwardRef
from collections.abc import Callable, Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial
from types import NoneType
from typing import (
    Annotated,
    Any,
    Literal,
    NewType,
    TypeAliasType,
    Union,
    get_args,
    get_origin,
)

from scrapy_structor.errors import SettingError
from scrapy_structor.values import VALUE_TYPES, ValueType
from scrapy_structor.values.choice import ANSWER, NO, YES, create_choice_type
from scrapy_structor.values.text import TEXT, parse_text

# Entries that are items themselves, and that no parser reads from a text.
NESTED_ITEM = ValueType("item", lambda text, context: None)
TEXT_ANNOTATIONS = (None, Any, str)

_CONTAINERS: dict[Any, type] = {
    list: list,
    Sequence: list,
    tuple: tuple,
    set: set,
    AbstractSet: set,
    frozenset: frozenset,
}
_NUMERIC_KINDS = ("price", "duration", "integer", "number")
_KIND_BY_NUMBER_TYPE = {Decimal: "price", int: "integer", float: "number"}
# For a field that declares no kind, by the last word of its name.
_KIND_BY_LAST_WORD = {
    word: kind
    for kind, words in {
        "phone": "phone telephone tel fax",
        "website": "website homepage",
        "image": "image photo picture thumbnail poster logo",
        "date": "date",
        "price": "price",
        "duration": "minutes duration runtime",
    }.items()
    for word in words.split()
}
_GENERIC_WORDS = ("number", "url", "link", "src")
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


def humanize_name(name: str) -> str:
    """Return "release date" for `release_date` or `releaseDate`."""
    return _WORD_BREAK.sub(" ", name).lower()


def _identity(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class FieldType:
    kind: ValueType
    container: type | None = None  # for a field with several entries
    convert: Callable[[Any], Any] = _identity  # from a parsed entry; None drops it
    label: str = ""  # distinguishes the field types of one kind in a fingerprint
    choices: tuple[str, ...] = ()  # for a closed set

    def to_item_value(self, parsed: Iterable[Any]) -> Any:
        entries = [entry for entry in map(self.convert, parsed) if entry is not None]
        return self.container(entries) if self.container else next(iter(entries), None)


def split_annotation(name: str, annotation: Any) -> tuple[type | None, Any]:
    """Return the container type, if any, and the type of an entry."""
    try:
        annotation = _unwrap(annotation)
        if container := _CONTAINERS.get(get_origin(annotation) or annotation):
            return container, _unwrap(next(iter(get_args(annotation)), str))
    except NameError as error:
        raise SettingError(
            f"Cannot read the type of field {name!r}: {error}. Define or import that "
            "name at the top level of the class's module."
        ) from None
    return None, annotation


def resolve_field_type(
    name: str,
    annotation: Any,
    declared_kind: str | ValueType | None,
    inherited_kind: ValueType | None = None,
) -> FieldType:
    if declared_kind is not None and not isinstance(declared_kind, ValueType):
        if declared_kind not in VALUE_TYPES:
            raise SettingError(
                f"Field {name!r} has kind {declared_kind!r}; the kinds are "
                f"{', '.join(VALUE_TYPES)}."
            )
        declared_kind = VALUE_TYPES[declared_kind]
    container, entry_type = split_annotation(name, annotation)
    kind = declared_kind or inherited_kind
    if (
        kind
        and kind.name == "long_text"
        and (container or entry_type not in TEXT_ANNOTATIONS)
    ):
        raise SettingError(
            f"Field {name!r} has kind 'long_text', which gives one text, and type "
            f"{annotation!r}. Make it a str, or remove the kind."
        )
    field_type = _resolve_entry_type(name, entry_type, kind, declared_kind is not None)
    label = f"{entry_type} {field_type.label}"
    return replace(field_type, container=container, label=label)


def _resolve_entry_type(
    name: str, annotation: Any, known_kind: ValueType | None, is_declared: bool
) -> FieldType:
    kind = known_kind or _infer_kind(name)
    if kind is NESTED_ITEM:
        return FieldType(kind)
    if annotation in _KIND_BY_NUMBER_TYPE:
        return _resolve_number_type(name, annotation, kind, is_declared)
    if annotation in (date, datetime):
        has_time = annotation is datetime and is_declared and kind.name == "timestamp"
        kind = kind if has_time else VALUE_TYPES["date"]
        return FieldType(kind, convert=partial(_convert_date, annotation))
    if annotation is timedelta:
        kind = VALUE_TYPES["duration"]
        return FieldType(kind, convert=lambda minutes: timedelta(minutes=minutes))
    if annotation is bool:
        return FieldType(ANSWER, convert=YES.__eq__, choices=(YES, NO))
    if choices := _get_choices(annotation):
        return _resolve_choice_type(choices)
    if is_url(annotation):
        kind = kind if kind.name in ("image", "website") else VALUE_TYPES["link"]
        return FieldType(
            kind, convert=lambda url: url if "://" in url else f"http://{url}"
        )
    if annotation not in TEXT_ANNOTATIONS:
        raise SettingError(
            f"Field {name!r} has type {annotation!r}, which cannot be read from a page."
            " Use str, int, float, Decimal, bool, date, timedelta, an Enum or a list "
            "of one, or give the field the metadata structor=False."
        )
    is_numeric = kind.name in _NUMERIC_KINDS
    if (annotation is str and is_numeric and not is_declared) or (
        known_kind is None and (is_numeric or kind.name == "date")
    ):
        # Found by its format, and kept as the page writes it.
        return FieldType(replace(kind, parse=parse_text), label="as shown")
    return FieldType(kind, convert=str if annotation is str else _identity)


def _resolve_number_type(
    name: str, number_type: type, kind: ValueType, is_declared: bool
) -> FieldType:
    is_compatible = kind.name in _NUMERIC_KINDS or (
        number_type is int and kind.name in ("isbn", "gtin")
    )
    if is_declared and not is_compatible:
        raise SettingError(
            f"Field {name!r} has kind {kind.name!r}, which gives text, and type "
            f"{number_type.__name__}. Make it a str, or remove the kind."
        )
    is_integer_price = number_type is int and kind.name == "price" and not is_declared
    if is_integer_price or not is_compatible:
        kind = VALUE_TYPES[_KIND_BY_NUMBER_TYPE[number_type]]
    return FieldType(kind, convert=partial(_convert_number, number_type))


def _resolve_choice_type(choices: dict[str, Any]) -> FieldType:
    """A page may show an enum's member by its name or by its value."""
    keys = {m.name: key for key, m in choices.items() if isinstance(m, Enum)}
    kind = create_choice_type(keys | {key: key for key in choices})
    return FieldType(kind, None, choices.get, str(list(choices)), tuple(choices))


def is_url(annotation: Any) -> bool:
    is_pydantic = getattr(annotation, "__module__", "").startswith("pydantic")
    return is_pydantic and getattr(annotation, "__name__", "").endswith("Url")


def _unwrap(annotation: Any) -> Any:
    """Remove `type` aliases, NewTypes, `Annotated` and `| None`."""
    origin = get_origin(annotation)
    if isinstance(annotation, TypeAliasType):
        return _unwrap(annotation.__value__)
    if isinstance(origin, TypeAliasType):
        return _unwrap(_substitute_parameters(origin, get_args(annotation)))
    if origin in (Union, Annotated):
        return _unwrap(next(arg for arg in get_args(annotation) if arg is not NoneType))
    if isinstance(annotation, NewType):
        return _unwrap(annotation.__supertype__)
    if isinstance(annotation, ForwardRef):
        raise NameError(f"name {annotation.__forward_arg__!r} is not defined")
    return annotation


def _substitute_parameters(alias: TypeAliasType, arguments: tuple[Any, ...]) -> Any:
    by_parameter = dict(zip(alias.__type_params__, arguments, strict=False))
    value = alias.__value__
    if parameters := getattr(value, "__parameters__", ()):
        return value[tuple(by_parameter.get(name, Any) for name in parameters)]
    return by_parameter.get(value, value)


def _infer_kind(name: str) -> ValueType:
    words = humanize_name(name).split()
    specific_words = [word for word in words if word not in _GENERIC_WORDS] or [""]
    if specific_words[0] == "date":
        return VALUE_TYPES["date"]
    if kind := _KIND_BY_LAST_WORD.get(specific_words[-1]):
        return VALUE_TYPES[kind]
    return VALUE_TYPES["link"] if words[-1] in ("url", "link", "href") else TEXT


def _get_choices(annotation: Any) -> dict[str, Any]:
    choices: Iterable[Any] = ()
    if get_origin(annotation) is Literal:
        choices = get_args(annotation)
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        choices = annotation
    return {get_choice_name(choice): choice for choice in choices if choice is not None}


def get_choice_name(choice: Any) -> str:
    """Return the text for `choice` in feeds and labels."""
    if isinstance(choice, Enum):
        return choice.value if isinstance(choice.value, str) else choice.name
    return str(choice)


def _convert_number(number_type: type, value: Any) -> Any:
    """Return None for a fraction that an `int` would truncate."""
    number = Decimal(str(value))
    return None if number_type is int and number != int(number) else number_type(number)


def _convert_date(date_type: type[date], iso: str) -> date | None:
    """Return None for a year or a month alone: any day would be a wrong value."""
    return date_type.fromisoformat(iso) if iso.count("-") >= 2 else None
