"""The pages of a corpus, and what their labels say about listings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapy_structor.dom.page import Page, decode_html

type Row = dict[str, Any]  # a product's values by field; an unlabelled one is absent


@dataclass
class SavedPage:
    path: Path
    url: str
    site: str
    fold: int
    # "listing" (labelled), "shop" (unlabelled), "index" (other listings), "other",
    # "product" or "detail" (of another vertical)
    page_type: str
    rows: list[Row] = field(default_factory=list)
    next_page_url: str | None = None
    product_name: str = ""
    categories: list[str] = field(default_factory=list)

    def load_page(self) -> Page:
        body = self.path.read_bytes()
        try:  # saving a page often makes it UTF-8, whatever its <meta> says
            return Page(self.url, body.decode())
        except UnicodeDecodeError:
            return Page(self.url, decode_html(body))


def list_pages(corpus: Path) -> Iterator[SavedPage]:
    """Each site's first detail page and all its other pages."""
    for fold_path in sorted(corpus.rglob("FOLD")):
        directory, fold = fold_path.parent, int(fold_path.read_text())
        site, part = directory.name, directory.parent.name
        is_shop = part in ("product", "camera", "shop")
        for row in _read_rows(directory / "labels.jsonl")[:1]:
            page_type = "product" if is_shop else "detail"
            page = SavedPage(directory / row["file"], row["url"], site, fold, page_type)
            page.product_name = next(iter(row["fields"].get("name") or []), "")
            page.categories = row["fields"].get("breadcrumbs") or []
            yield page
        for row in _read_rows(directory / "other" / "urls.jsonl"):
            if "rows" in row:
                page_type = "listing"
            elif is_shop or part == "book":
                page_type = "shop"
            else:
                page_type = "other" if part == "other" else "index"
            path = directory / "other" / row["file"]
            labels = row.get("rows", []), row.get("next_page")
            yield SavedPage(path, row["url"], site, fold, page_type, *labels)


def _read_rows(path: Path) -> list[dict[str, Any]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
