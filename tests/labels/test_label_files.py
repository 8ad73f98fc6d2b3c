"""Labels files as people save them, and a crawl's own feeds."""

import csv
import json
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Literal

import pydantic
import pytest

from scrapy_structor.errors import LabelError
from scrapy_structor.labels.csv_cells import join_label_entries
from scrapy_structor.labels.reader import read_rows
from scrapy_structor.values.text import escape_formula, unescape_formula
from scrapy_structor.verticals import Book, load_vertical
from tests.support.books import BOOK
from tests.support.labels import (
    export_item,
    label_page,
    read_labels,
    vertical_of,
    write_page,
)

URL = "https://shop.example/1"
AMBER = {"title": ["Amber, Too"], "author": ["Roe, Ann", "Bo Li"]}
ROW = f'{URL},"Amber, Too","Roe, Ann | Bo Li"'
RECORD = {"url": URL, "title": "Amber, Too", "author": ["Roe, Ann", "Bo Li"]}


def parse_rows(directory, text, vertical=BOOK):
    (directory / "labels").write_bytes(text.encode())
    problems = []
    return read_rows(directory / "labels", vertical, problems), problems


@pytest.mark.parametrize(
    "text",
    [
        f"url,title,author\n{ROW}",
        f"\ufeffURL, Title ,AUTHOR\r\n{ROW}\r\n",
        f"My books\n\nurl,title,author,,\n,,\n{ROW},,\nurl,title,author,,\n{ROW}\n",
        f"url;title;author\n{URL};Amber, Too;Roe, Ann|Bo Li\n",
        f'url\ttitle\tauthor\n{URL}\t Amber,  Too\t"Roe, Ann\nBo Li"\n',
        f"url,title,author,#title,#\n{ROW},check,1\n",
        json.dumps(RECORD | {"publisher": None, "isbn_13": float("nan")}) + "\n\n",
        json.dumps(RECORD | {"author": "Roe, Ann | Bo&nbsp;Li"}),
        json.dumps([RECORD], indent=2),
    ],
)
def test_row_is_read_from_each_file_format(tmp_path, text):
    [row], problems = parse_rows(tmp_path, text)
    assert (row.url, row.texts, problems) == (URL, AMBER, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"url,titel\n{URL},A",
            "'titel' is not a field of book. Did you mean 'title'?",
        ),
        (f"url,title,title\n{URL},A,B", "'title' occurs twice"),
        ("title\nA", "no header row with a url or file column"),
        ("url,title\n", "no rows"),
        ("[\n]", "no rows"),
        ("url,title\n,A", "row 2: it has neither a url nor a file"),
        (f"url,title\n{URL},Amber, Too", "row 2: 'Too' has no heading"),
        (f'url,#\n{URL},a\n{URL}2,"b\n{URL}3,c\n', "row 3: a double quote is left"),
        (f"url,title\n{URL},A\n{URL},B", "row 3, title: row 2 gives this page another"),
        (f'{{"url": "{URL}"}}\n{{"url": ', "row 2: it is not valid JSON"),
        (f'{{"url": "{URL}"}}\n3', "row 2: it is not a JSON object"),
        (json.dumps({"url": URL, "title": ["A", "B"]}), "title: it takes one value"),
        (json.dumps({"url": URL, "author": [{"name": "A"}]}), "author: it takes text"),
    ],
)
def test_invalid_file_reports_its_problem(tmp_path, text, message):
    [problem] = parse_rows(tmp_path, text)[1]
    assert message in problem


def test_invalid_first_line_of_json_lines_is_reported(tmp_path):
    (tmp_path / "labels.jsonl").write_text(f"# My books\n{json.dumps(RECORD)}")
    problems = []
    assert len(read_rows(tmp_path / "labels.jsonl", BOOK, problems)) == 1
    assert [text[:27] for text in problems] == ["row 1: it is not valid JSON"]


def test_unreadable_file_reports_the_cause(tmp_path):
    with pytest.raises(LabelError, match="No such file"):
        read_labels(tmp_path / "labels.csv", "book")
    (tmp_path / "labels.csv").write_text("url,title\nx,Café", "cp1252")
    with pytest.raises(LabelError, match="CSV UTF-8"):
        read_labels(tmp_path / "labels.csv", "book")


def test_file_column_is_relative_to_the_labels_file(tmp_path):
    rows, _ = parse_rows(tmp_path, "file\npages\\1.html\n~draft.html")
    assert [row.file for row in rows] == [
        tmp_path / "pages/1.html",
        tmp_path / "~draft.html",
    ]


def test_url_keeps_parameters_that_resemble_entities(tmp_path):
    image = "https://shop.example/a.jpg?w=1&copy=2&region=3"
    [row], _ = parse_rows(
        tmp_path, f"url,image_url\n{URL},{image}", load_vertical("product")
    )
    assert row.texts == {"image_url": [image]}


@pytest.mark.parametrize("marker", ["(none)", "(None)", "-", "N/A"])
def test_empty_cell_is_unlabelled_and_marker_is_absent(tmp_path, marker):
    page, problems = label_page(
        tmp_path, "book", "Elm", title="Elm", author="", isbn_13=marker
    )
    assert {k: v.is_none for k, v in page.labels.items()} == {
        "title": False,
        "isbn_13": True,
    }
    assert page.is_detail
    assert not problems


def test_row_with_all_fields_absent_is_not_a_detail_page(tmp_path):
    cells = {spec.name: "(none)" for spec in BOOK.fields}
    assert not label_page(tmp_path, "book", "About us", **cells)[0].is_detail


@pytest.mark.parametrize(("cell", "typed"), [("none", ["none"]), ("(none)", [])])
def test_absent_marker_may_be_a_choice(tmp_path, cell, typed):
    vertical = vertical_of(parking=Literal["none", "street"])
    page, problems = label_page(tmp_path, vertical, "Parking: None", parking=cell)
    assert (page.labels["parking"].typed, problems) == (typed, [])


def test_all_problems_are_reported_together(tmp_path):
    for number in (1, 2):
        write_page(tmp_path / f"{number}.html", "<h1>Amber Road</h1><p>Bo Li</p>")
    (tmp_path / "labels.csv").write_text(
        "file,title,author,isbn_13,colour\n"
        "1.html,Amber Raod,Bo Li,9.78E+12,red\n"
        "2.html,Amber Road,Bo Li | Bo Lee,,\n"
        "3.html,Birch,,,\n"
    )
    column, file, title, isbn, author = read_labels(tmp_path / "labels.csv", "book")[1]
    assert "'colour' is not a field" in column
    assert file.startswith("row 4: cannot read")
    assert isbn.startswith("row 2, isbn_13: a spreadsheet has rounded")
    template = "{}: {!r} is not on the page; the nearest text is {!r}."
    assert title == template.format("row 2, title", "Amber Raod", "Amber Road")
    assert author == template.format("row 3, author", "Bo Lee", "Bo Li")


def test_unambiguous_date_sets_the_column_date_order(tmp_path):
    write_page(tmp_path / "1.html", "<p>1 Feb 2024</p><p>2 Jan 2024</p>")
    write_page(tmp_path / "2.html", "<p>25 Feb 2024</p>")
    path = tmp_path / "labels.csv"
    path.write_text("file,date_posted\n1.html,01/02/2024\n2.html,25/02/2024")
    pages, problems = read_labels(path, "job")
    assert (pages[0].labels["date_posted"].typed, problems) == (["2024-02-01"], [])


class Cover(Enum):
    HARD = 1
    SOFT = 2


class Offer(pydantic.BaseModel):
    url: str | None = None
    title: str | None = None
    author: list[str] = []
    price: Decimal | None = None
    currency: str | None = None
    phone: str | None = None
    pages: int | None = None
    change: float | None = None
    signed: bool | None = None
    printed: date | None = None
    listed: datetime | None = None
    reading: timedelta | None = None
    cover: Cover | None = None
    tags: frozenset[str] = frozenset()
    website: pydantic.HttpUrl | None = None
    series: str | None = None


# What the page shows, and what that parses to.
OFFER = {
    "title": ('=Salt, "Pine" &amp; Café', ['=Salt, "Pine" & Café']),
    "author": ("<a>Roe, Ann</a> and <a>Bo Li</a>", ["Roe, Ann", "Bo Li"]),
    "price": ("1.299,50 €", [Decimal("1299.50")]),
    "phone": ("+44 20 7946 0321", ["+44 20 7946 0321"]),
    "pages": ("1,200 pages", [1200]),
    "change": ("-2.5 points", [-2.5]),
    "signed": ("Signed: No", ["false"]),
    "printed": ("June 29th, 2010", ["2010-06-29"]),
    "listed": ("1 Feb 2024", ["2024-02-01"]),
    "reading": ("26 hours 5 min", [1565]),
    "cover": ("Soft", ["SOFT"]),
    "tags": ("Elm, Oak", ["Elm", "Oak"]),
    "website": ("www.kite.example", ["www.kite.example"]),
}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json"])
def test_feed_round_trips_every_value_type(tmp_path, suffix):
    body = "".join(f"<p class={name}>{html}</p>" for name, (html, _) in OFFER.items())
    parsed = {name: values for name, (_, values) in OFFER.items()}
    vertical = load_vertical(Offer)
    values = {
        e.name: e.field_type.to_item_value(parsed.get(e.name, ()))
        for e in vertical.fields
    }
    values |= {
        "url": write_page(tmp_path / "1.html", body).as_uri(),
        "currency": "EUR",
        "evidence": {"price": {"text": "1.299,50 €", "confidence": 0.9}},
    }
    feed = export_item(tmp_path / f"items.{suffix}", vertical.create_item(values))
    [page], problems = read_labels(feed, vertical)
    assert problems == []
    assert {k: v.typed or v.shown for k, v in page.labels.items()} == parsed
    assert ("'+44" in feed.read_text("utf-8")) == (suffix == "csv")


def test_feed_list_entries_may_contain_the_separator(tmp_path):
    authors = ["Roe | Sons", "| Bo |", "|", "Li &#124; Co", "R&D"]
    feed = export_item(tmp_path / "items.csv", Book(url=URL, author=authors))
    [row], _ = parse_rows(tmp_path, feed.read_text())
    assert row.texts["author"] == authors

    export_item(feed, Book(url=URL, author=[*authors, "AC|DC", "&#38;"]))
    [cells] = csv.DictReader(feed.read_text().splitlines())
    entries = cells["author"].split(" | ")
    assert entries[-3:-1] == ["R&D", "AC|DC"]
    decoded = [e.replace("&#124;", "|").replace("&#38;", "&") for e in entries]
    assert decoded == [*authors, "AC|DC", "&#38;"]


def test_label_list_entries_may_contain_any_bar(tmp_path):
    authors = ["Roe | Sons", "AC|DC", "a\\|b", "Li &amp; Co"]
    [row], _ = parse_rows(tmp_path, f"url,author\n{URL},{join_label_entries(authors)}")
    assert row.texts["author"] == authors


def test_other_items_are_exported_as_by_scrapy(tmp_path):
    @dataclass
    class Other:
        tags: list

    assert (
        export_item(tmp_path / "a.csv", Other(["=a", "b"])).read_text()
        == 'tags\n"=a,b"\n'
    )


@pytest.mark.parametrize("text", ["=cmd()", "'-tis", "''=x", "'tis", "plain"])
def test_formula_escaping_is_reversible(text):
    assert not escape_formula(text).startswith("=")
    assert unescape_formula(escape_formula(text)) == text


def test_non_detail_row_needs_no_marker_for_newer_fields(tmp_path):
    names = "title", "company", "location", "date_posted"
    page, _ = label_page(tmp_path, "job", "About us", **dict.fromkeys(names, "(none)"))
    assert not page.is_detail
    page, _ = label_page(tmp_path, "job", "Cook", title="(none)", company="(none)")
    assert page.is_detail


def test_rows_and_columns_of_other_verticals_are_skipped(tmp_path):
    text = f"url,vertical,title,headline\n{URL},book,Elm,\n{URL}2,article,,Rain\n"
    [row], problems = parse_rows(tmp_path, text)
    assert (row.texts, problems) == ({"title": ["Elm"]}, [])
    assert parse_rows(tmp_path, text, load_vertical("job")) == (
        [],
        ["It has no rows whose vertical is 'job'."],
    )


def test_feed_of_a_converted_class_names_the_columns_to_use(tmp_path):
    schema = load_vertical("zyte_common_items.Product")
    record = {"url": URL, "brand": {"name": "Birch"}, "metadata": {"probability": 1}}
    [problem] = parse_rows(tmp_path, json.dumps(record), schema)[1]
    assert "-s STRUCTOR_VERTICAL=product" in problem
    [row], problems = parse_rows(tmp_path, f"url,regular_price\n{URL},5", schema)
    assert (row.texts, problems) == ({"regular_price": ["5"]}, [])
