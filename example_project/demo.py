"""Serve the demo shop, run ``scrapy crawl`` on it and print the items.

Arguments go to ``scrapy crawl``: ``python demo.py -s STRUCTOR_COMPILE=False``.
"""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from demo_shop import DEFAULT_PORT, FIELDS, build_catalog, serve

PROJECT_DIRECTORY = Path(__file__).resolve().parent
FEED_PATH = PROJECT_DIRECTORY / "items.jsonl"

type Item = dict[str, Any]


def run_crawl(arguments: list[str]) -> list[Item]:
    """Crawl the shop as a user would from a shell, and return the feed's items."""
    FEED_PATH.unlink(missing_ok=True)
    with ExitStack() as stack:
        # The default port keeps the items' URLs the same from run to run.
        try:
            url = stack.enter_context(serve(port=DEFAULT_PORT))
        except OSError:
            url = stack.enter_context(serve())
        command = [
            "scrapy",
            "crawl",
            "books",
            "-a",
            f"url={url}/",
            "-O",
            FEED_PATH.name,
        ]
        command += arguments
        print("$", *command, flush=True)
        result = subprocess.run([sys.executable, "-m", *command], cwd=PROJECT_DIRECTORY)
    if result.returncode or not FEED_PATH.exists():
        sys.exit("The crawl failed: see its log above.")
    with FEED_PATH.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def format_table(items: list[Item]) -> str:
    """Return the items in aligned columns, with a dash for a missing value."""
    rows = [list(FIELDS)]
    for item in sorted(items, key=lambda item: item["url"]):
        values = (item.get(name) or "-" for name in FIELDS)
        rows.append([" | ".join(v) if isinstance(v, list) else v for v in values])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows
    )


def format_summary(items: list[Item]) -> str:
    """Compare the items with the catalog."""
    books = build_catalog()
    items_by_path = {urlsplit(item["url"]).path: item for item in items}
    correct_count = sum(
        path in items_by_path and items_by_path[path].get(name) == value
        for path, book in books.items()
        for name, value in book.get_expected_item().items()
    )
    return (
        f"{len(items)} items from a shop of {len(books)} books, saved in {FEED_PATH}\n"
        f"{correct_count} of {len(books) * len(FIELDS)} fields match the catalog."
    )


def main() -> None:
    items = run_crawl(sys.argv[1:])
    if not items:
        sys.exit("The crawl gave no items: see its log above.")
    print(f"\n{format_table(items)}\n\n{format_summary(items)}")


if __name__ == "__main__":
    main()
