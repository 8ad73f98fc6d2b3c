"""Feed exporters that take every field type, and continue an appended file.

The spider's other items are serialized as Scrapy serializes them.
"""

import csv
import dataclasses
import json
import logging
import re
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exporters import (
    BaseItemExporter,
    CsvItemExporter,
    JsonItemExporter,
    JsonLinesItemExporter,
    XmlItemExporter,
)
from scrapy.extensions.feedexport import FeedExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from scrapy_structor.crawl.feed_files import FeedFile, feed_failed
from scrapy_structor.crawl.pipeline import StructorPipeline
from scrapy_structor.labels.csv_cells import join_feed_entries
from scrapy_structor.schema.annotations import get_choice_name, is_url
from scrapy_structor.values.text import escape_formula
from scrapy_structor.verticals import BUILT_IN, is_vertical_item

logger = logging.getLogger(__name__)

_BUILT_IN = tuple(BUILT_IN.values())
# XML 1.0 has no escape for these.
_INVALID_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _VerticalExporter(BaseItemExporter):
    _crawler: Crawler | None = None
    _is_vertical_item = False  # of the item that is being exported

    def __init__(self, file: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(file, *args, **kwargs)  # type: ignore[call-arg]
        self._file = file

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        exporter = cls(*args, **kwargs)
        exporter._crawler = crawler
        return exporter

    def export_item(self, item: Any) -> None:
        # An item from the journal may be of a vertical that this crawl has not loaded.
        self._is_vertical_item = is_vertical_item(item) or isinstance(item, _BUILT_IN)
        try:
            self._prepare_file(item)
            super().export_item(item)  # type: ignore[safe-super]
            # The page is removed from the journal next, and a kill loses a buffer.
            self._file.flush()
        except OSError as error:  # Scrapy would log it for each item, and "finish"
            if not self._crawler:
                raise
            self._crawler.signals.send_catch_log(
                feed_failed, component=self, error=error
            )

    def get_serialized_fields(
        self, item: Any, *args: Any, **kwargs: Any
    ) -> Iterable[tuple[str, Any]]:
        """Scrapy's own look-up of the fields takes as long as extracting them."""
        item_class: type = type(item)
        if (
            self._is_vertical_item
            and self.fields_to_export is None
            and (fields := _list_dataclass_fields(item_class))
        ):
            return [
                (name, self.serialize_field(metadata, name, getattr(item, name)))
                for name, metadata in fields
            ]
        # A zyte-common-items item has `vertical` there, which ItemAdapter omits.
        if self._is_vertical_item and (
            unknown_fields := getattr(item, "_unknown_fields_dict", None)
        ):
            item = {**ItemAdapter(item), **unknown_fields}
        return super().get_serialized_fields(item, *args, **kwargs)

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        if self._is_vertical_item and "serializer" not in field:
            return self._format_value(_to_builtin(value))
        return super().serialize_field(field, name, value)

    def _prepare_file(self, item: Any) -> None:
        pass

    def _format_value(self, value: Any) -> Any:
        return value

    def _get_appended_file(self) -> FeedFile | None:
        """Returns the file if it is a local one with content that can be continued."""
        file = self._file
        is_ascii_compatible = b"]\n" in "]\n".encode(self.encoding or "utf-8")
        if is_ascii_compatible and isinstance(file, FeedFile) and file.has_content:
            return file
        return None


class JsonExporter(_VerticalExporter, JsonItemExporter):
    def start_exporting(self) -> None:
        """Continues the array in an appended file, whether or not it was closed."""
        if (file := self._get_appended_file()) and file.starts_with(b"["):
            offset, tail = file.read_tail()
            tail = tail.rstrip().removesuffix(b"]").rstrip(b", \t\r\n")
            is_empty = not offset and tail.strip() == b"["
            if is_empty or tail.endswith(b"}"):
                file.truncate(offset + len(tail))
                self.first_item = is_empty
                return
        super().start_exporting()


class JsonLinesExporter(_VerticalExporter, JsonLinesItemExporter):
    def start_exporting(self) -> None:
        """Ends the last line of an appended file, or removes it if it is incomplete."""
        if not (file := self._get_appended_file()):
            return
        offset, tail = file.read_tail(including=b"\n")
        last_line = tail.rpartition(b"\n")[2]
        if _is_truncated_object(last_line):
            logger.warning("Removed the incomplete last line of the feed %s", file.name)
            file.truncate(offset + len(tail) - len(last_line))
        elif last_line:
            file.write(b"\n")


class XmlExporter(_VerticalExporter, XmlItemExporter):
    def start_exporting(self) -> None:
        """Continues the document in an appended file, after its last whole item."""
        if (file := self._get_appended_file()) and file.starts_with(b"<?xml"):
            for tag in (f"</{self.item_element}>", f"<{self.root_element}>"):
                offset, tail = file.read_tail(including=tag.encode())
                if (index := tail.rfind(tag.encode())) >= 0:
                    file.truncate(offset + index + len(tag.encode()))
                    self.xg.characters("\n")
                    return
        super().start_exporting()

    def _format_value(self, value: Any) -> Any:
        """Scrapy would write None as the text "None"."""
        match value:
            case None:
                return ""
            case str():
                return _INVALID_IN_XML.sub("\ufffd", value)
            case date() | time():
                return value.isoformat()
            case list():
                return list(map(self._format_value, value))
            case dict():
                return {key: self._format_value(v) for key, v in value.items()}
        return value


class CsvExporter(_VerticalExporter, CsvItemExporter):
    """Unless `fields` is set, the columns are those of every item class in the feed."""

    def __init__(self, file: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(file, *args, **kwargs)
        self._has_fixed_columns = bool(self.fields_to_export)
        self._columns: list[str] = []
        self._item_classes: set[type] = set()
        self._has_header = False  # at the start of the file, so that it can be replaced

    def _prepare_file(self, item: Any) -> None:
        if type(item) in self._item_classes:
            return
        is_first_item = not self._item_classes
        self._item_classes.add(type(item))
        if is_first_item:
            self._start_table(item)
        if self._has_fixed_columns:
            return
        names = self._list_columns(item)
        if not (added := [name for name in names if name not in self._columns]):
            return
        if self._has_header and self._is_rewritable:
            self._file.rewrite(
                lambda source, target: self._add_columns(source, target, added)
            )
            self._columns += added
        elif self.include_headers_line:
            logger.warning(
                "A CSV feed has no columns %s, and only an uncompressed local file can "
                "gain columns. List them all in FEED_EXPORT_FIELDS.",
                ", ".join(added),
            )
        else:
            self._columns += added

    def _start_table(self, item: Any) -> None:
        """Starts on a new line, and omits a header that an appended file has."""
        if not self._has_fixed_columns:
            self._columns = self._list_columns(item)
        fields = self.fields_to_export or self._columns
        header = list(fields.values() if isinstance(fields, Mapping) else fields)
        self._has_header = self.include_headers_line
        if file := self._get_appended_file():
            ending = self.csv_writer.dialect.lineterminator
            if ending.endswith("\n") and not file.read_tail()[1].endswith(b"\n"):
                self.stream.write(ending)
            existing = self._read_header(Path(file.name))
            if self._has_fixed_columns:
                self._has_header &= existing == header
            else:
                self._has_header &= not set(header).isdisjoint(existing)
            if self._has_header:
                self.include_headers_line, self._columns = False, existing
        if not self._has_fixed_columns:
            self.fields_to_export = self._columns

    def _list_columns(self, item: Any) -> list[str]:
        """With several verticals, those of the others too: a stream cannot gain any."""
        names = list(ItemAdapter(item).field_names())
        if not (self._crawler and self._is_vertical_item) or self._has_class_filter:
            return names
        extractor = StructorPipeline.from_crawler(self._crawler).extractor
        shared = extractor.column_names if len(extractor.verticals) > 1 else ()
        return list(dict.fromkeys([*shared, *names]))

    @property
    def _has_class_filter(self) -> bool:
        """Whether the feed's options select or change its items."""
        extension = self._crawler and self._crawler.get_extension(FeedExporter)
        return any(
            slot.exporter is self and slot.feed_options.get(option)
            for slot in (extension.slots if extension else ())
            for option in ("item_classes", "item_processor")
        )

    @property
    def _is_rewritable(self) -> bool:
        return isinstance(self._file, FeedFile) and self._file.has_content

    def _read_header(self, path: Path) -> list[str]:
        with path.open(encoding=self.encoding, errors="replace", newline="") as file:
            line = file.readline().removeprefix("\ufeff")
        try:
            return next(csv.reader([line], self.csv_writer.dialect), [])
        except csv.Error:
            return []

    def _add_columns(
        self, source: Path, target: Path, added_columns: list[str]
    ) -> None:
        options: dict[str, Any] = {"errors": "surrogateescape", "newline": ""}
        dialect = self.csv_writer.dialect
        size_limit = csv.field_size_limit(2**31 - 1)  # a long text exceeds the default
        try:
            with (
                source.open(encoding=self.encoding, **options) as old_file,
                target.open("w", encoding=self.encoding, **options) as new_file,
            ):
                rows, writer = (
                    csv.reader(old_file, dialect),
                    csv.writer(new_file, dialect),
                )
                writer.writerow(next(rows) + added_columns)
                padding = [""] * len(added_columns)
                writer.writerows(row + padding for row in rows if row)
        finally:
            csv.field_size_limit(size_limit)

    def _format_value(self, value: Any) -> Any:
        if isinstance(value, list) and not _is_nested(value):
            value = join_feed_entries(map(str, value))
        return value.isoformat() if isinstance(value, date) else _format_cell(value)


EXPORTERS: dict[str, type] = {
    "csv": CsvExporter,
    "json": JsonExporter,
    "xml": XmlExporter,
} | dict.fromkeys(("jsonl", "jsonlines", "jl"), JsonLinesExporter)


def _format_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = ScrapyJSONEncoder(ensure_ascii=False).encode(value)
    return escape_formula(value) if isinstance(value, str) else value


def _is_nested(entries: list[Any]) -> bool:
    return any(isinstance(entry, list | dict) for entry in entries)


def _is_truncated_object(line: bytes) -> bool:
    try:
        json.JSONDecoder().raw_decode(line.decode("latin-1"))
    except ValueError:
        return line.startswith(b"{")
    return False


@cache
def _list_dataclass_fields(item_class: type) -> list[tuple[str, Mapping[str, Any]]]:
    if not dataclasses.is_dataclass(item_class):
        return []
    return [(field.name, field.metadata) for field in dataclasses.fields(item_class)]


def _to_builtin(value: Any) -> Any:
    """Scrapy's JSON encoder knows no enum, timedelta, frozenset or pydantic URL."""
    if value is None or type(value) is str:
        return value
    if isinstance(value, set | frozenset):
        return sorted(map(_to_builtin, value), key=str)
    if isinstance(value, list | tuple):
        return list(map(_to_builtin, value))
    if isinstance(value, Enum):
        return get_choice_name(value)
    if isinstance(value, timedelta) or is_url(type(value)):
        return str(value)
    if ItemAdapter.is_item(value):
        adapter = ItemAdapter(value)
        return {
            name: adapter.get_field_meta(name).get("serializer", _to_builtin)(entry)
            for name, entry in adapter.items()
        }
    return value
