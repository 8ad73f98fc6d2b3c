"""The syntax of labels files: CSV, JSON Lines and JSON arrays.

An update rewrites only the rows that it changes.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from scrapy_structor.errors import LabelError
from scrapy_structor.values.text import normalize_key

MAX_FILE_BYTES = 200_000_000
BYTE_ORDER_MARK = "\ufeff"
PAGE_COLUMNS = ("url", "file")

_DELIMITERS = ",;\t|"
_MAX_HEADER_ROW_NUMBER = 20
_MAX_HEADER_OFFSET = 50_000  # characters
_NEWLINE = re.compile(r"\r\n?|\n")
_ARRAY_SEPARATOR = re.compile(r"[\s,]*")
# Numbers keep their spelling, and NaN is a data frame's empty cell.
_JSON_DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None)

type Cells = Mapping[str, Any]  # by heading


class _CsvRow(NamedTuple):
    source: str  # without its line ending
    cells: list[str]


def read_labels_text(path: Path) -> str:
    """Return the file's text with its own line endings and byte order mark."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LabelError([f"It is larger than {MAX_FILE_BYTES // 10**6} MB."], path)
        return path.read_bytes().decode()
    except OSError as error:
        raise LabelError([f"{error.strerror}."], path) from None
    except UnicodeDecodeError:
        problem = 'It is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
        raise LabelError([problem], path) from None


def parse_table(text: str, path: Path) -> CsvTable | JsonTable:
    text, suffix = text.removeprefix(BYTE_ORDER_MARK), path.suffix.lower()
    if "json" in suffix or suffix == ".jl" or re.match(r"\s*(\[\s*)?[{\]]", text):
        return JsonTable(text if text.strip() or suffix != ".json" else "[\n]\n")
    return CsvTable(text)


class CsvTable:
    def __init__(self, text: str) -> None:
        self._newline = _detect_newline(text)
        self._header_number, self._delimiter = _find_header(text[:_MAX_HEADER_OFFSET])
        self._rows = list(_iter_csv_rows(text, self._delimiter))
        number = self._header_number
        self._header = self._rows[number - 1].cells if number else []

    def iter_records(self, problems: list[str]) -> Iterator[tuple[int, Cells]]:
        """Yield each row's number and cells, and add syntax errors to `problems`."""
        if not self._header:
            problems.append("It has no header row with a url or file column.")
            return
        if self._rows[-1].cells:  # the sentinel row is inside a cell
            problems.append(f"row {len(self._rows)}: a double quote is left open.")
            return
        headings = [name for name in self._header if name and name[0] != "#"]
        counts = Counter(map(normalize_key, headings))
        problems += (
            f"The column {name!r} occurs twice."
            for name in dict.fromkeys(headings)
            if counts[normalize_key(name)] > 1
        )
        for number, (_, cells) in enumerate(self._rows, 1):
            # Appending to a feed repeats its header.
            if number < self._header_number or not any(cells) or cells == self._header:
                continue
            pairs = list(zip_longest(self._header, cells, fillvalue=""))
            if extra_cells := [cell for name, cell in pairs if cell and not name]:
                problems.append(
                    f"row {number}: {extra_cells[0]!r} has no heading. A value that "
                    f"contains {self._delimiter!r} needs double quotes around it."
                )
            else:
                yield number, {name: cell for name, cell in pairs if name}

    def update(self, numbers: Sequence[int], cells: Cells, drop_empty: bool) -> str:
        """Return the text with `cells` set in the rows `numbers`, or in a new row.

        With `drop_empty`, a row that is left with no label is removed.
        """
        changes = _match_headings(cells, self._header)
        new_headings = [name for name in changes if name not in self._header]
        headings = self._header + new_headings

        def format_row(old_cells: list[str]) -> list[str]:
            pairs = zip_longest(headings, old_cells[: len(headings)], fillvalue="")
            row = [changes.get(name, cell) for name, cell in pairs]
            if drop_empty and _is_empty_row(zip(headings, row, strict=True)):
                return []
            buffer = io.StringIO()
            csv.writer(buffer, delimiter=self._delimiter).writerow(row)
            return [buffer.getvalue().removesuffix("\r\n")]

        lines = []
        for number, (source, old_cells) in enumerate(self._rows[:-1], 1):
            if number in numbers:
                lines += format_row(old_cells)
            elif old_cells == self._header:
                lines.append(self._delimiter.join([source, *new_headings]))
            elif new_headings and number > self._header_number and any(old_cells):
                lines.append(
                    source + self._delimiter * (len(headings) - len(old_cells))
                )
            else:
                lines.append(source)
        if not numbers:
            lines += format_row([])
        return "".join(line + self._newline for line in lines)


class JsonTable:
    """It has the methods of `CsvTable`."""

    def __init__(self, text: str) -> None:
        self._text, self._newline = text, _detect_newline(text)
        self._is_array = text.lstrip().startswith("[")

    def iter_records(self, problems: list[str]) -> Iterator[tuple[int, Cells]]:
        sources = [self._text] if self._is_array else self._split_lines()
        for line_number, source in enumerate(sources, 1):
            try:
                parsed = _JSON_DECODER.decode(source) if source.strip() else {}
            except (ValueError, RecursionError) as error:
                # A line of JSON Lines is always the decoder's line 1.
                cause = error if self._is_array else str(error).replace("line 1 ", "")
                problems.append(f"row {line_number}: it is not valid JSON: {cause}.")
                continue
            records = parsed if self._is_array else [parsed]
            for number, record in enumerate(records, line_number):
                if not isinstance(record, dict):
                    problems.append(f"row {number}: it is not a JSON object.")
                elif record:
                    yield number, record

    def update(self, numbers: Sequence[int], cells: Cells, drop_empty: bool) -> str:
        def format_record(source: str) -> str | None:
            record = json.loads(source)
            record |= _match_headings(cells, record)
            if drop_empty and _is_empty_row(record.items()):
                return None
            return json.dumps(record, ensure_ascii=False)

        if self._is_array:
            head, entries, tail = self._split_array()
        else:
            head, entries, tail = "", [("", line) for line in self._split_lines()], ""
        if not numbers:
            entries.append(("," + self._newline if self._is_array else "", "{}"))
            numbers = [len(entries)]
        parts: list[str] = []
        for number, (separator, source) in enumerate(entries, 1):
            if (text := format_record(source) if number in numbers else source) is None:
                continue
            if self._is_array:
                parts.append(
                    (separator if parts else separator.replace(",", "")) + text
                )
            else:
                parts.append(text + self._newline)
        return head + "".join(parts) + tail

    def _split_lines(self) -> list[str]:
        lines = io.StringIO(self._text.rstrip(), newline=None)
        return [line.removesuffix("\n") for line in lines]

    def _split_array(self) -> tuple[str, list[tuple[str, str]], str]:
        """Return the opening, each record with its separator, and the closing."""
        text, entries = self._text, []
        start = end = text.index("[") + 1
        while (gap := _ARRAY_SEPARATOR.match(text, end)) and text[gap.end()] != "]":
            _, end = _JSON_DECODER.raw_decode(text, gap.end())
            entries.append((gap[0], text[gap.end() : end]))
        return text[:start], entries, text[end:]


def _iter_csv_rows(text: str, delimiter: str) -> Iterator[_CsvRow]:
    """The last row is an empty sentinel, unless a quote is left open."""
    csv.field_size_limit(MAX_FILE_BYTES)  # an article may exceed the default
    lines = [*io.StringIO(text, newline=""), "\n"]
    offsets = [0, *accumulate(map(len, lines))]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    for cells in reader:
        source = text[start : (start := offsets[reader.line_num])]
        yield _CsvRow(source.rstrip("\r\n"), [cell.strip() for cell in cells])


def _find_header(text: str) -> tuple[int, str]:
    """Return the row number and delimiter of the widest header; 0 if there is none."""
    headers = [
        (-sum(map(bool, row.cells)), number, _DELIMITERS.index(delimiter))
        for delimiter in _DELIMITERS
        for number, row in enumerate(
            islice(_iter_csv_rows(text, delimiter), _MAX_HEADER_ROW_NUMBER), 1
        )
        if any(normalize_key(cell) in PAGE_COLUMNS for cell in row.cells)
    ]
    _, number, delimiter_index = min(headers, default=(0, 0, 0))
    return number, _DELIMITERS[delimiter_index]


def _detect_newline(text: str) -> str:
    return match[0] if (match := _NEWLINE.search(text)) else "\n"


def _match_headings(cells: Cells, headings: Iterable[str]) -> Cells:
    """Key `cells` by the file's headings. An empty cell adds no column."""
    by_key = {normalize_key(name): name for name in headings if name[:1] != "#"}
    return {
        by_key.get(normalize_key(name), name): cell
        for name, cell in cells.items()
        if cell or normalize_key(name) in by_key
    }


def _is_empty_row(cells: Iterable[tuple[str, Any]]) -> bool:
    return all(
        cell in ("", None) or normalize_key(heading) in (*PAGE_COLUMNS, "vertical")
        for heading, cell in cells
    )
