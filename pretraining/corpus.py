"""Reading a corpus of labelled sites. The layout is in models/README.md."""

import json
import random
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pretraining.generated import Values, generate_site
from scrapy_structor.dom.page import Page, decode_html
from scrapy_structor.labels.label import Label, LabelledPage, LabelledSite

GENERATED_VERTICALS = (
    "article",
    "auto",
    "book",
    "camera",
    "event",
    "property",
    "job",
    "movie",
    "nbaplayer",
    "product",
    "recipe",
    "restaurant",
    "university",
)
PAGES_PER_SITE = 6  # further pages of a template teach little
# The verticals whose sites vary most get several times as many generated ones.
_SITE_COUNT_FACTORS = {
    "book": 3,
    "job": 4,
    "movie": 3,
    "product": 4,
    "restaurant": 2,
    "article": 2,
    "event": 2,
    "property": 2,
}


def read_sites(
    directory: Path, max_pages: int = PAGES_PER_SITE
) -> Iterator[LabelledSite]:
    for site in list_site_directories(directory):
        yield read_site(site, max_pages)


def list_site_directories(corpus: Path) -> list[Path]:
    return sorted(path.parent for path in corpus.rglob("FOLD"))


def read_site(site: Path, max_pages: int = PAGES_PER_SITE) -> LabelledSite:
    labels = site / "labels.jsonl"
    rows = _read_rows(labels) if labels.exists() else []
    rows = random.Random(0).sample(rows, min(len(rows), max_pages))
    pages = [
        LabelledPage(_read_page(site, row), _read_labels(row), origin=row["file"])
        for row in rows
    ]
    if (others := site / "other" / "urls.jsonl").exists():
        pages += [
            LabelledPage(_read_page(others.parent, row), {}, is_detail=False)
            for row in _read_rows(others)
        ]
    fold = int((site / "FOLD").read_text())
    return LabelledSite(site.name, site.parent.name, pages, fold)


def _read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _read_page(directory: Path, row: dict[str, Any]) -> Page:
    body = (directory / row["file"]).read_bytes()
    try:  # saving a page often makes it UTF-8, whatever its <meta> says
        return Page(row["url"], body.decode())
    except UnicodeDecodeError:
        return Page(row["url"], decode_html(body))


def _read_labels(row: dict[str, Any]) -> dict[str, Label]:
    hidden, typed = row.get("hidden", {}), row.get("typed", {})
    return {
        name: Label(shown, hidden.get(name, []), typed.get(name, []))
        for name, shown in row["fields"].items()
        if shown is not None
    }


def list_generated_seeds(per_vertical: int) -> list[tuple[str, int]]:
    return [
        (vertical, seed)
        for vertical in GENERATED_VERTICALS
        for seed in range(per_vertical * _SITE_COUNT_FACTORS.get(vertical, 1))
    ]


def generate_labelled_site(vertical: str, seed: int, values: Values) -> LabelledSite:
    site = generate_site(vertical, seed, values, pages=(2, 3, 5)[seed % 3])
    pages = [
        LabelledPage(Page(page.url, page.html), _read_labels(asdict(page)), is_detail)
        for is_detail, generated in [(True, site.details), (False, site.others)]
        for page in generated
    ]
    for labelled in pages:
        # Its typed value is for the day of posting, not for the time of reading.
        if (label := labelled.labels.get("date_posted")) and " ago" in str(label.shown):
            label.typed = []
        # Such a page has a buy button, which says that it is in stock.
        if (label := labelled.labels.get("availability")) and label.is_none:
            labelled.labels["availability"] = Label([], typed=["InStock"])
    return LabelledSite(f"{vertical}-{seed}", vertical, pages)
