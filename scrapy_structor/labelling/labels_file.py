"""The labels file, which is saved on each change, and the copies of its pages."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy_structor.errors import LabelError
from scrapy_structor.labelling.samples import Sample, get_page_key
from scrapy_structor.labels.csv_cells import join_label_entries
from scrapy_structor.labels.reader import (
    ABSENT_MARKER,
    LabelRow,
    LabelTexts,
    has_vertical_column,
    parse_records,
)
from scrapy_structor.labels.tables import (
    BYTE_ORDER_MARK,
    PAGE_COLUMNS,
    CsvTable,
    parse_table,
    read_labels_text,
)
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.files import write_atomically
from scrapy_structor.values.text import escape_formula

type LabelChanges = Mapping[str, list[str] | None]  # None removes a label

_MAX_SLUG_LENGTH = 60


class LabelsFile:
    """It is read again whenever another program has changed it."""

    def __init__(self, path: Path, schema: ItemSchema) -> None:
        self.path = path.parent.resolve() / path.name
        self._schema = schema
        self._version: tuple[int, ...] | None = None
        self._content = _Content("", self.path, schema)
        # Their rows listed a page before it was labelled, and so are never removed.
        self._listed_samples: set[Sample] = set()

    @property
    def rows(self) -> list[LabelRow]:
        return [row for rows in self._load().rows_by_key.values() for row in rows]

    def get_labels(self, sample: Sample) -> LabelTexts:
        return {k: v for row in self._get_rows(sample) for k, v in row.texts.items()}

    def format_cell(self, spec: FieldSpec, texts: list[str] | None) -> Any:
        is_csv = isinstance(self._content.table, CsvTable)
        if not texts:
            return ABSENT_MARKER if texts == [] else "" if is_csv else None
        if is_csv:
            return escape_formula(format_entries(spec, texts))
        return texts if spec.is_list else texts[0]

    def save(self, sample: Sample, changes: LabelChanges) -> None:
        """A row that is left with only its url and file is removed."""
        rows, content = self._get_rows(sample), self._content
        if rows and not any(row.texts for row in rows):
            self._listed_samples.add(sample)
        file = sample.file or self._get_copy_path(sample)
        cells = {}
        if not rows and sample.page.url != file.resolve().as_uri():
            cells["url"] = sample.page.url
        if not (rows and all(row.file for row in rows)):
            cells["file"] = self._format_path(file)
        if not rows and content.has_vertical_column:
            cells["vertical"] = self._schema.name
        for spec in self._schema.fields:
            if spec.name in changes:
                cells[spec.name] = self.format_cell(spec, changes[spec.name])
        numbers = [number for row in rows for number in row.numbers]
        drop_empty = sample not in self._listed_samples
        text = content.prefix + content.table.update(numbers, cells, drop_empty)
        content = _Content(text, self.path, self._schema)  # validates before writing
        try:
            if not sample.file:
                # The mark overrides any charset that the page declares.
                html = BYTE_ORDER_MARK + sample.page.html
                write_atomically(file, html.encode(errors="replace"))
            write_atomically(self.path, text.encode(errors="backslashreplace"))
        except OSError as error:
            problem = f"The change was not saved: {error.strerror}."
            raise LabelError([problem], self.path) from None
        sample.file, self._content, self._version = file, content, self._read_version()

    def _get_rows(self, sample: Sample) -> list[LabelRow]:
        rows_by_key = self._load().rows_by_key
        return [row for key in sample.keys for row in rows_by_key.get(key, ())]

    def _read_version(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_mtime_ns, status.st_size
        return None

    def _load(self) -> _Content:
        if (version := self._read_version()) != self._version:
            text = read_labels_text(self.path) if version else ""
            self._content = _Content(text, self.path, self._schema)
            self._version = version
        return self._content

    def _get_copy_path(self, sample: Sample) -> Path:
        """One directory per site, as training uses a file's siblings as its peers."""
        page = sample.page
        digest = hashlib.sha256((page.url + page.html).encode(errors="replace"))
        name = f"{_slugify(urlsplit(page.url).path)}-{digest.hexdigest()[:10]}.html"
        return (
            self.path.with_name(f"{self.path.stem}-pages") / _slugify(page.site) / name
        )

    def _format_path(self, file: Path) -> str:
        with suppress(ValueError):  # on Windows, it may be on another drive
            file = Path(os.path.relpath(file.resolve(), self.path.parent))
        # A leading "=" would make it a formula, and a "~" the home directory.
        return re.sub(r"^(?![\w.])", "./", file.as_posix())


class _Content:
    """One version of the file, parsed."""

    def __init__(self, text: str, path: Path, schema: ItemSchema) -> None:
        self.prefix = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
        self.table = parse_table(text, path)
        if isinstance(self.table, CsvTable) and not text.lstrip(self.prefix).strip():
            names = [*PAGE_COLUMNS, *(spec.name for spec in schema.fields)]
            self.table = CsvTable(",".join(names))
        problems: list[str] = []
        records = list(self.table.iter_records(problems))
        self.has_vertical_column = has_vertical_column(records, schema)
        self.rows_by_key: dict[str, list[LabelRow]] = defaultdict(list)
        for row in parse_records(records, path, schema, problems):
            try:
                self.rows_by_key[get_page_key(row.url, row.file)].append(row)
            except ValueError as error:
                problems.append(f"{row.origin}: {error}.")
        if problems:
            raise LabelError(problems, path)


def format_entries(spec: FieldSpec, texts: list[str]) -> str:
    """Return one text, which `parse_cell` splits into `texts` again."""
    return join_label_entries(texts) if spec.is_list else "".join(texts)


def _slugify(text: str) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9]+", text[-_MAX_SLUG_LENGTH:])) or "page"
