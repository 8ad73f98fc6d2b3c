"""Real names, titles and addresses, read from label files and made bare."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

type Row = dict[str, list[str]]

LISTS = ("author", "director", "genre", "cuisine", "ingredients")

# Numbers, dates and codes are invented instead, so their typed values are known.
_BORROWED = {
    "auto": ("model", "engine"),
    "book": ("title", "author", "publisher"),
    "camera": ("model", "manufacturer"),
    "job": ("title", "company", "location"),
    "movie": ("title", "director", "genre"),
    "nbaplayer": ("name", "team"),
    "restaurant": ("name", "address", "cuisine"),
    "university": ("name", "website"),
}
_CAPTION = re.compile(r"[\w ]{2,25}[:=] ")
_INVALID_VALUE = re.compile(
    r"[\ufffd|<>]|&#?\w+;|:$|^others?$|(specs|highlights)$", re.I
)
_ADDRESS = re.compile(r"(\d[^,]+),+ ([^,]+), ([A-Z]{2})\b.*?(\d{5})")


@dataclass(frozen=True)
class Values:
    """Complete rows by vertical. An address has one entry a line."""

    rows: dict[str, list[Row]]

    @classmethod
    def read(cls, directory: Path) -> Values:
        """Read the files named ``<vertical>-<site>.jsonl``, one row a page."""
        if not directory.is_dir():
            raise FileNotFoundError(f"{directory} is not a folder of values")
        rows: dict[str, list[Row]] = {}
        for vertical in _BORROWED:
            for path in sorted(directory.glob(f"{vertical}-*.jsonl")):
                rows.setdefault(vertical, []).extend(_read(path, vertical))
        return cls(rows)

    def of(self, vertical: str) -> list[Row]:
        """The vertical's rows; none for one that is made from word lists."""
        if vertical in _BORROWED and not self.rows.get(vertical):
            raise ValueError(f"no usable rows in any {vertical}-<site>.jsonl")
        return self.rows.get(vertical, [])


def _read(path: Path, vertical: str) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    bare: list[Row] = [{} for _ in rows]
    for field in _BORROWED[vertical]:
        column = [row.get(field) or [] for row in rows]
        # A caption recurs down the column; the "Dune: " of a title does not.
        starts = Counter(m[0] for c in column for t in c if (m := _CAPTION.match(t)))
        captions = [s for s, n in starts.items() if n > max(1, len(rows) / 5)]
        for row, texts in zip(bare, column, strict=True):
            for render_caption in captions:
                texts[:] = [text.removeprefix(render_caption) for text in texts]
            row[field] = _clean_texts(vertical, field, texts)
    return [row for row in bare if all(row.values())]


def _clean_texts(vertical: str, field: str, texts: list[str]) -> list[str]:
    texts = [" ".join(text.split()).lstrip("> ") for text in texts]
    if field == "address":
        found = _ADDRESS.match(texts[0]) if texts else None
        return [found[1], f"{found[2]}, {found[3]} {found[4]}"] if found else []
    if field in ("cuisine", "genre"):
        texts = [part.strip() for text in texts for part in re.split("[,/]", text)]
    elif field in ("author", "director"):
        texts = [text for text in texts if " " in text]
    elif field == "title":  # A film's year, or a job's place.
        texts = [re.sub(r" \(\d{4}\)$| - [\w ]+, [A-Z]{2}$", "", t) for t in texts]
    elif vertical == "nbaplayer":  # A shirt number.
        texts = [re.sub(r" #?\d+$", "", text) for text in texts]
    kept = [
        t
        for t in dict.fromkeys(texts)
        if 1 < len(t) < 120 and not _INVALID_VALUE.search(t)
    ]
    return kept[: 4 if field in LISTS else 1]
