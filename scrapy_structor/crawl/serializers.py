"""The stored form of the journal's entries. Its keys and type tags are format 1."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from operator import attrgetter
from typing import Any

from itemadapter import ItemAdapter

from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.schema.item_classes import construct_item, extend_item_class
from scrapy_structor.schema.item_schema import EXTRA_FIELDS, ItemSchema
from scrapy_structor.verticals import load_vertical

_CONTAINERS = {cls.__name__: cls for cls in (list, tuple, set, frozenset)}
# By type name: the encoder and the decoder.
_SCALARS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "bytes": (bytes.hex, bytes.fromhex),
    "Decimal": (str, Decimal),
    "date": (date.isoformat, date.fromisoformat),
    "datetime": (datetime.isoformat, datetime.fromisoformat),
    "time": (time.isoformat, time.fromisoformat),
    "timedelta": (timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
}


@dataclass(eq=False)
class UnwrittenItem:
    """An item that has passed the pipelines, and that a feed could not write."""

    item: Any
    written_feeds: list[str]  # the keys of `FEEDS` that do contain it
    entry_id: str = ""


type JournalEntry = ExtractionJob | UnwrittenItem


def serialize_entry(
    entry: JournalEntry, default_vertical: ItemSchema
) -> dict[str, Any]:
    """Raises TypeError for an item that `deserialize_entry` could not rebuild."""
    if isinstance(entry, UnwrittenItem):
        return {"item": _encode(entry.item), "written_feeds": entry.written_feeds}
    page = entry.page
    is_default = entry.vertical is default_vertical and not entry.is_vertical_fixed
    return {
        "page": [page.url, page.html, page.fetched_at.isoformat(), page.is_detail],
        "vertical": None if is_default else entry.vertical.reference,
        "partial": _encode(entry.partial),
    }


def deserialize_entry(
    record: dict[str, Any], default_vertical: ItemSchema
) -> JournalEntry:
    if "item" in record:
        return UnwrittenItem(_decode(record["item"]), record["written_feeds"])
    vertical = load_vertical(record["vertical"] or default_vertical)
    return ExtractionJob(
        _deserialize_page(record),
        vertical,
        _decode(record["partial"]),
        is_vertical_fixed=bool(record["vertical"]),
    )


def deserialize_entry_without_classes(
    record: dict[str, Any], default_vertical: ItemSchema
) -> JournalEntry:
    """For a record that names a class which the project no longer has."""
    if "item" in record:
        item = _decode(record["item"], with_classes=False)
        return UnwrittenItem(item, record["written_feeds"])
    return ExtractionJob(_deserialize_page(record), default_vertical)


def _deserialize_page(record: dict[str, Any]) -> Page:
    url, html, fetched_at, is_detail = record["page"]
    return Page(url, html, datetime.fromisoformat(fetched_at), is_detail)


def _encode(value: Any) -> Any:
    """Every value but a JSON scalar becomes `[type tag, content]`."""
    cls = type(value)
    if isinstance(value, Enum):
        return [_get_class_path(cls), value.name]
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return ["dict", [[_encode(k), _encode(v)] for k, v in value.items()]]
    if cls.__name__ in _SCALARS:
        return [cls.__name__, _SCALARS[cls.__name__][0](value)]
    for tag, container in _CONTAINERS.items():
        if isinstance(value, container):
            return [tag, list(map(_encode, value))]
    if ItemAdapter.is_item(value):
        return [_get_class_path(cls), _encode(dict(ItemAdapter(value)))]
    raise TypeError(f"it contains a value of type {cls.__name__}")


def _decode(encoded: Any, with_classes: bool = True) -> Any:
    """Without classes, an item becomes a dict and an enum member its name."""
    if not isinstance(encoded, list):
        return encoded
    tag, content = encoded
    if tag == "dict":
        return {_decode(k, with_classes): _decode(v, with_classes) for k, v in content}
    if tag in _SCALARS:
        return _SCALARS[tag][1](content)
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](_decode(value, with_classes) for value in content)
    if not with_classes:
        return _decode(content, with_classes)
    cls = _resolve_class(tag)
    if issubclass(cls, Enum):
        return cls[content]
    values = _decode(content)
    # A class that has gained these fields has the import path of its base.
    if extra_names := tuple(name for name in EXTRA_FIELDS if name in values):
        cls = extend_item_class(cls, extra_names)
    return construct_item(cls, values)


def _get_class_path(cls: type) -> str:
    path = f"{cls.__module__}:{cls.__qualname__}"
    _resolve_class(path)
    return path


def _resolve_class(path: str) -> Any:
    """Only an item class or an enum, from a module that the project has imported."""
    module, _, name = path.partition(":")
    try:
        cls = attrgetter(name)(sys.modules[module])
        if issubclass(cls, Enum) or ItemAdapter.is_item_class(cls):
            return cls
    except KeyError, AttributeError:
        pass
    raise TypeError(f"{path} is not an item class or enum at the top level of a module")
