"""The rows of a labels file, matched to a vertical's fields."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from scrapy_structor.dom.tree import normalize_text
from scrapy_structor.labels.csv_cells import decode_references, split_label_entries
from scrapy_structor.labels.tables import (
    PAGE_COLUMNS,
    Cells,
    parse_table,
    read_labels_text,
)
from scrapy_structor.schema.annotations import NESTED_ITEM
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema, get_field_names
from scrapy_structor.values import ParseContext
from scrapy_structor.values.text import normalize_key, unescape_formula

ABSENT_MARKER = "(none)"

_ABSENT_MARKERS = (ABSENT_MARKER, "none", "n/a", "-")
_FEED_COLUMNS = ("currency", "vertical", "scraped_at", "evidence")
_EMPTY_CELLS: Any = ("", None, [])

# By field name. An empty list labels the field as absent from the page.
type LabelTexts = dict[str, list[str]]


@dataclass(eq=False)
class LabelRow:
    origin: str  # for messages, such as "row 4"
    url: str
    file: Path | None = None
    texts: LabelTexts = field(default_factory=dict)
    numbers: list[int] = field(default_factory=list)  # a page may have several rows


def is_non_detail(texts: Mapping[str, list[str]], schema: ItemSchema) -> bool:
    """Whether `texts` has no value, and marks the name and most fields as absent.

    Not all fields, since a vertical may gain some after a file is written.
    """
    is_majority = len(texts) > max(1, len(schema.fields) / 2)
    has_name = schema.fields[schema.subject].name in texts
    return is_majority and has_name and not any(texts.values())


def read_rows(
    path: Path, schema: ItemSchema, problems: list[str], origin_prefix: str = ""
) -> list[LabelRow]:
    """Return one row per page, and add each invalid column or row to `problems`."""
    problem_count = len(problems)
    records = list(parse_table(read_labels_text(path), path).iter_records(problems))
    rows = parse_records(records, path, schema, problems, origin_prefix)
    if not rows and len(problems) == problem_count:
        suffix = f" whose vertical is {schema.name!r}" if records else " of labels"
        problems.append(f"It has no rows{suffix}.")
    return rows


def parse_records(
    records: list[tuple[int, Cells]],
    path: Path,
    schema: ItemSchema,
    problems: list[str],
    origin_prefix: str = "",
) -> list[LabelRow]:
    if has_vertical_column(records, schema):
        records = _select_records(records, schema)
    headings = dict.fromkeys(heading for _, cells in records for heading in cells)
    converted_names = set(get_field_names(schema.output_class))
    if (
        converted_names.difference(get_field_names(schema.item_class), _FEED_COLUMNS)
        & headings.keys()
    ):
        problems.append(
            f"It has the columns of {schema.path}, but labels use those of "
            f"{schema.name}: {', '.join(spec.name for spec in schema.fields)}. Export "
            f"a feed with -s STRUCTOR_VERTICAL={schema.name}, or use structor-label. "
            "The trained model serves both."
        )
        return []
    columns = _match_columns(headings, schema, problems)
    rows: dict[tuple[str, Path | None], LabelRow] = {}
    for number, record in records:
        origin = f"{origin_prefix}row {number}"
        cells = {columns.get(heading): cell for heading, cell in record.items()}
        url, file = (str(cells.get(name) or "").strip() for name in PAGE_COLUMNS)
        file = re.sub("^~/", lambda _: f"{Path.home()}/", file.replace("\\", "/"))
        if not (url or file):
            problems.append(f"{origin}: it has neither a url nor a file.")
            continue
        page_path = path.parent / file if file else None
        row = rows.setdefault((url, page_path), LabelRow(origin, url, page_path))
        row.numbers.append(number)
        for spec in schema.fields:
            try:
                texts = parse_cell(cells.get(spec.name), spec)
                if (
                    texts is not None
                    and row.texts.setdefault(spec.name, texts) != texts
                ):
                    raise ValueError(f"{row.origin} gives this page another value")
            except ValueError as error:
                problems.append(f"{origin}, {spec.name}: {error}.")
    return list(rows.values())


def parse_cell(cell: Any, spec: FieldSpec) -> list[str] | None:
    """Return the cell's entries, `[]` if it is marked absent, or None if unlabelled.

    Nested items, like `variants`, stay in the file but are not labels.
    """
    if cell in _EMPTY_CELLS or spec.kind is NESTED_ITEM:
        return None
    values = cell if isinstance(cell, list) else [cell]
    if any(isinstance(value, list | dict) for value in values):
        raise ValueError("it takes text or a number, or a list of them")
    texts = [unescape_formula(str(value)) for value in values if value is not None]
    if spec.is_list and not isinstance(cell, list):
        texts = split_label_entries(texts[0])
    normalize = _normalize_lines if spec.is_long_text else normalize_text
    entries = [normalize(decode_references(text)) for text in texts]
    entries = list(dict.fromkeys(filter(None, entries)))
    if len(entries) > 1 and not spec.is_list:
        raise ValueError("it takes one value, not a list")
    if len(entries) == 1 and entries[0].lower() in _ABSENT_MARKERS:
        is_choice = spec.field_type.choices and spec.kind.parse(
            entries[0], ParseContext()
        )
        return entries if is_choice else []
    return entries or None


def has_vertical_column(records: list[tuple[int, Cells]], schema: ItemSchema) -> bool:
    """Whether rows name their vertical, as the feed of several verticals does."""
    is_field = any(spec.name == "vertical" for spec in schema.fields)
    return not is_field and any("vertical" in cells for _, cells in records)


def _select_records(
    records: list[tuple[int, Cells]], schema: ItemSchema
) -> list[tuple[int, Cells]]:
    """Drop the rows of other verticals, and the empty cells of their columns."""
    keys = {"", *map(normalize_key, [schema.name, *schema.lineage])}
    return [
        (number, {name: c for name, c in cells.items() if c not in _EMPTY_CELLS})
        for number, cells in records
        if normalize_key(str(cells.get("vertical") or "")) in keys
    ]


def _match_columns(
    headings: Iterable[str], schema: ItemSchema, problems: list[str]
) -> dict[str, str]:
    """Map each heading to its column name, ignoring case and spacing."""
    names = [*PAGE_COLUMNS, *(spec.name for spec in schema.fields)]
    skipped_names = [*_FEED_COLUMNS, *get_field_names(schema.item_class)]
    names_by_key = {normalize_key(name): name for name in [*skipped_names, *names]}
    columns = {}
    for heading in headings:
        if heading.startswith("#"):
            continue
        name = heading if heading in names else names_by_key.get(normalize_key(heading))
        if name:
            columns[heading] = name
            continue
        suggestions = get_close_matches(heading.lower(), names, 1)
        problems.append(
            f"The column {heading!r} is not a field of {schema.name}."
            + "".join(f" Did you mean {name!r}?" for name in suggestions)
            + f" The columns are {', '.join(names)}; one that starts with # is skipped."
        )
    return columns


def _normalize_lines(text: str) -> str:
    return "\n".join(filter(None, map(normalize_text, text.splitlines())))
