"""Labels files, saved pages and second sites for the commands that read labels."""

import csv
import json
from html import escape

from demo_shop import FIELDS

from tests.support.crawling import BOOKS, PAGES

NON_DETAIL_CELLS = dict.fromkeys(FIELDS, "(none)")


def write_labels(path, rows):
    columns = dict.fromkeys(name for row in rows for name in row)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def save_page(directory, path, html=None):
    """Save a page, by default the shop's. Return the row's `file`."""
    file = f"pages/{path.rpartition('/')[2]}.html"
    (directory / "pages").mkdir(exist_ok=True)
    (directory / file).write_text(html or PAGES[path], "utf-8")
    return file


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }


def parse_score_table(run):
    """The printed cells by field: pages, precision, recall and F1."""
    lines = run.stdout[run.stdout.index("field ") :].partition("\n\n")[0].splitlines()
    return {name: cells for name, *cells in map(str.split, lines[1:])}


def render_library_page(book, head=""):
    """A book in a template that shares nothing with the shop's."""
    rows = {
        "Author": book.author[0],
        "Publisher": book.publisher,
        "ISBN": book.isbn_13,
        "Binding": book.binding,
        "Length": f"{book.page_count} pages",
    }
    facts = "".join(f"<dt>{k}</dt><dd>{escape(v)}</dd>" for k, v in rows.items() if v)
    title = escape(book.title)
    return (
        f'<html lang="en"><head><title>{title} - Town Library</title>{head}</head>'
        '<body><div id="top"><a href="/">Town Library</a></div>'
        f'<div id="record"><h1>{title}</h1><dl>{facts}</dl>'
        f"<blockquote>{escape(book.description)}</blockquote></div></body></html>"
    )


def list_library_pages(paths):
    return [(f"http://library.test{p}", render_library_page(BOOKS[p])) for p in paths]


def render_json_ld(book, **changes):
    properties = {
        "@type": "Book",
        "name": book.title,
        "author": [{"@type": "Person", "name": name} for name in book.author],
        "isbn": book.isbn_13,
    }
    content = json.dumps(properties | changes)
    return f'<script type="application/ld+json">{content}</script>'


def add_json_ld(path, **changes):
    """Return the shop's page with JSON-LD."""
    script = render_json_ld(BOOKS[path], **changes)
    return PAGES[path].replace("</head>", f"{script}</head>")
