"""Parsing and validation of `Extractor`'s arguments."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any

from scrapy_structor.errors import SettingError
from scrapy_structor.schema.item_schema import ItemSchema, get_field_names
from scrapy_structor.verticals import load_vertical

logger = logging.getLogger(__name__)

type VerticalSpec = str | type | ItemSchema

_ALWAYS_FILLED = ("url", "vertical", "scraped_at", "evidence")
_NAME_SEPARATORS = re.compile(r"""[\s,\[\]()"']+""")


def load_verticals(value: VerticalSpec | Iterable[VerticalSpec]) -> list[ItemSchema]:
    """Takes one vertical, a list, or text with commas or in JSON or Python syntax."""
    specs = _split_list(value) or [value]
    schemas = list(dict.fromkeys(map(load_vertical, specs)))
    names = [schema.name for schema in schemas]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SettingError(
            f"STRUCTOR_VERTICAL has two item classes named {repeated[0]!r}. Rename one."
        )
    if [str(spec).lower() for spec in specs] == ["auto"]:
        logger.warning(
            "STRUCTOR_VERTICAL 'auto' means cars, not automatic detection. To choose "
            "among verticals for each page, list them: "
            "STRUCTOR_VERTICAL = ['product', 'article']. To extract cars without this "
            "message, use 'scrapy_structor.verticals.Auto'."
        )
    return schemas


def parse_field_names(
    value: str | Iterable[str] | None, schemas: Sequence[ItemSchema]
) -> frozenset[str] | None:
    """Returns None if all fields are to be extracted."""
    if value is None or value in ("", [], ()):
        return None
    names = _split_list(value)
    if not names or not all(isinstance(name, str) for name in names):
        raise SettingError(f"STRUCTOR_FIELDS takes a list of names, not {value!r}.")
    known_names = [name for schema in schemas for name in list_output_fields(schema)]
    for name in names:
        if name not in (*known_names, *_ALWAYS_FILLED):
            problem = describe_unknown_field(name, schemas, known_names)
            raise SettingError(f"STRUCTOR_FIELDS: {problem}.")
    for schema in schemas:
        if set(names).isdisjoint(list_output_fields(schema)):
            raise SettingError(
                f"STRUCTOR_FIELDS has no field of the vertical {schema.name}. Add one "
                f"of {', '.join(list_output_fields(schema))}."
            )
    return frozenset(names)


def describe_unknown_field(
    name: str, schemas: Sequence[ItemSchema], known_names: Collection[str]
) -> str:
    return (
        f"{name!r} is not a field of {' or '.join(s.name for s in schemas)}."
        f"{suggest_name(name, known_names)} "
        f"The fields are {', '.join(dict.fromkeys(known_names))}"
    )


def suggest_name(name: str, known_names: Collection[str]) -> str:
    matches = get_close_matches(name, known_names, 1)
    return f" Did you mean {matches[0]}?" if matches else ""


def list_output_fields(schema: ItemSchema) -> list[str]:
    """Returns the names of the item's fields whose values come from the page."""
    has_currency = "currency" in get_field_names(schema.output_class)
    return schema.field_names + ["currency"] * has_currency


@cache
def select_fields(schema: ItemSchema, names: frozenset[str] | None) -> ItemSchema:
    """Returns the schema of the fields in `names`, or `schema` if it has none."""
    own_names = (names or frozenset()).intersection(list_output_fields(schema))
    return schema.select_fields(own_names) if own_names else schema


@cache  # other caches are keyed by a schema's identity
def narrow_schema(schema: ItemSchema, names: frozenset[str] | None) -> ItemSchema:
    """Returns the schema of the fields in `names` and those that give them context.

    The network locates other fields relative to the subject field and the price, and
    recognizes a detail page by them.
    """
    selected = select_fields(schema, names)
    fields = {*selected.fields, schema.fields[schema.subject]}
    fields.update(field for field in schema.fields if field.name == "price")
    narrowed = selected.with_fields(f for f in schema.fields if f in fields)
    is_whole = (narrowed.fields, narrowed.has_variants) == (
        schema.fields,
        schema.has_variants,
    )
    return schema if is_whole else narrowed


def compile_url_patterns(allow: Any) -> list[re.Pattern[str]]:
    patterns: Any = [allow] if isinstance(allow, str | re.Pattern) else allow
    try:
        return list(map(re.compile, patterns))
    except (re.error, TypeError) as error:
        raise SettingError(
            f"STRUCTOR_ALLOW takes a regular expression or a list of them, "
            f"not {allow!r}: {error}."
        ) from None


def parse_worker_count(value: Any) -> int | None:
    if value is None or value == "":
        return None
    if not str(value).isdecimal():
        raise SettingError(
            f"STRUCTOR_WORKERS takes a number of processes, 0 or more, not {value!r}."
        )
    return int(value)


def _split_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        return list(filter(None, _NAME_SEPARATORS.split(value)))
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    is_list = isinstance(value, Iterable) and not isinstance(value, type)
    return list(value) if is_list else []
