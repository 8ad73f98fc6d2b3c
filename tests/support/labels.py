"""Labels files and their pages, read as the commands read them."""

import csv
from dataclasses import field, make_dataclass

from scrapy_structor.crawl.exporter import EXPORTERS
from scrapy_structor.labels.pages import load_saved_pages
from scrapy_structor.labels.reader import read_rows
from scrapy_structor.labels.validation import validate_rows
from scrapy_structor.verticals import load_vertical


def vertical_of(metadata=None, **types):
    """Return the schema of a user's dataclass with these fields."""
    fields = [
        (name, annotation, field(default=None, metadata=metadata or {}))
        for name, annotation in {"url": str, **types}.items()
    ]
    return load_vertical(make_dataclass("Thing", fields))


def write_page(path, body):
    path.write_text(f"<html><meta charset=utf-8><body>{body}</body></html>", "utf-8")
    return path


def read_labels(path, vertical):
    """Return the labelled pages and the problems."""
    schema, problems = load_vertical(vertical), []
    pages = load_saved_pages(read_rows(path, schema, problems), problems)
    return list(validate_rows(pages, schema, problems, problems)), problems


def label_page(directory, vertical, body, /, **cells):
    """Label one page through a CSV file."""
    write_page(directory / "page.html", body)
    with (directory / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["file", *cells], ["page.html", *cells.values()]])
    [page], problems = read_labels(directory / "labels.csv", vertical)
    return page, problems


def export_item(path, item):
    with path.open("wb") as file:
        exporter = EXPORTERS[path.suffix[1:]](file, encoding="utf-8")
        exporter.start_exporting()
        exporter.export_item(item)
        exporter.finish_exporting()
    return path
