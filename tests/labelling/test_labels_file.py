"""Saving labels into files as users keep them."""

import csv
import json
from decimal import Decimal

import pytest

from scrapy_structor.dom.page import Page
from scrapy_structor.errors import LabelError
from scrapy_structor.labelling.labels_file import LabelsFile
from scrapy_structor.labelling.samples import (
    Sample,
    deduplicate_samples,
    load_samples,
    sample_by_site,
)
from scrapy_structor.labels.reader import read_rows
from scrapy_structor.values.variant import Variant
from scrapy_structor.verticals import load_vertical
from scrapy_structor.verticals.product_list import ListedProduct
from tests.support.labels import export_item

BOOK = load_vertical("book")
A, B = "http://shop.example/a", "http://shop.example/b"


def open_labels_file(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    return LabelsFile(path, BOOK)


def create_sample(directory, url, name):
    (directory / name).write_text("<h1>Elm</h1>")
    return Sample(Page(url or (directory / name).as_uri(), ""), directory / name)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "windows.csv",
            f'\ufeffBooks\r\n\r\nURL;Title;#n\r\n"{B}"; Fir;"x\ny"\r\n{A};Old;007\r\n',
            "\ufeffBooks\r\n\r\nURL;Title;#n;file;author\r\n"
            f'"{B}"; Fir;"x\ny";;\r\n{A};Elm;007;a.html;Roe, A | Li\r\n',
        ),
        (
            "appended-feed.csv",
            f"url|title\n{A}|Old\nurl|title\n{A}|Old",
            f'url|title|file|author\n{A}|Elm|a.html|"Roe, A | Li"\n' * 2,
        ),
        (
            "header-only.tsv",
            "file\turl\tauthor\ttitle",
            f"file\turl\tauthor\ttitle\na.html\t{A}\tRoe, A | Li\tElm\n",
        ),
        (
            "lines.jsonl",
            f'{{"url":"{B}","#n":1.50}}\n\n{{"URL":"{A}","Title":"Old","#n":2}}',
            f'{{"url":"{B}","#n":1.50}}\n\n{{"URL": "{A}", "Title": "Elm", "#n": 2, '
            '"file": "a.html", "author": ["Roe, A", "Li"]}\n',
        ),
        (
            "array.json",
            f'[\n  {{"url":"{B}"}}\n]\n',
            f'[\n  {{"url":"{B}"}},\n{{"url": "{A}", "file": "a.html", '
            '"title": "Elm", "author": ["Roe, A", "Li"]}\n]\n',
        ),
    ],
)
def test_only_the_changed_cells_are_rewritten(tmp_path, name, before, after):
    labels = open_labels_file(tmp_path / name, before)
    changes = {"title": ["Elm"], "author": ["Roe, A", "Li"]}
    labels.save(sample := create_sample(tmp_path, A, "a.html"), changes)
    assert labels.path.read_bytes().decode() == after
    assert open_labels_file(labels.path).get_labels(sample) == changes


@pytest.mark.parametrize("name", ["new.csv", "new.jsonl", "new.jl", "deep/new.json"])
def test_stored_page_is_copied_and_round_trips(tmp_path, name):
    page = Page("http://../%2e%2e/../=é", '<meta charset="koi8-r"><p>Žluť\r\n')
    labels, sample = open_labels_file(tmp_path / name), Sample(page)
    labels.save(sample, {"title": ["@home"], "author": [], "publisher": ["Birch"]})
    labels.save(sample, {"publisher": None, "isbn_13": ['1"\u2028']})
    labels.save(sample, {"isbn_13": None})

    [row] = read_rows(labels.path, BOOK, problems := [])
    assert row.texts == {"title": ["@home"], "author": []}
    assert row.file.parent.parent == labels.path.with_name("new-pages")
    [copy] = load_samples([row], problems)
    assert (copy.page.url, copy.page.html, problems) == (page.url, page.html, [])
    assert deduplicate_samples([copy, Sample(page)]) == [copy]
    if name.endswith(".json"):
        assert json.loads(labels.path.read_text())[0]["title"] == "@home"


@pytest.mark.parametrize("name", ["labels.csv", "labels.jsonl", "labels.json"])
@pytest.mark.parametrize("removal_order", ["abc", "cba", "bac"])
def test_row_is_removed_with_its_last_label(tmp_path, name, removal_order):
    labels = open_labels_file(tmp_path / name)
    samples = {
        key: create_sample(tmp_path, f"{A}{key}", f"{key}.html") for key in "abc"
    }
    for key, sample in samples.items():
        labels.save(sample, {"title": [key], "author": []})
    for key in removal_order:
        labels.save(samples.pop(key), {"title": None, "author": None})
        rows = open_labels_file(labels.path).rows
        assert [row.texts["title"] for row in rows] == [[key] for key in samples]
    labels.save(sample, {"title": ["Elm"]})
    assert open_labels_file(labels.path).get_labels(sample) == {"title": ["Elm"]}


def test_formulas_are_escaped(tmp_path):
    labels = open_labels_file(tmp_path / "labels.csv")
    labels.save(
        create_sample(tmp_path, "", "=a.html"), {"title": ["+1"], "author": ["=A", "B"]}
    )
    assert labels.path.read_text().splitlines()[1] == ",./=a.html,'+1,'=A | B,,,"


def test_external_changes_are_kept_or_reported(tmp_path):
    labels, sample = (
        open_labels_file(tmp_path / "l.csv"),
        create_sample(tmp_path, A, "a.html"),
    )
    labels.save(sample, {"title": ["Elm"]})
    labels.path.write_text(labels.path.read_text() + f"{B},,Fir\n")
    labels.save(sample, {"title": ["Ash"]})
    assert [row.texts["title"] for row in labels.rows] == [["Ash"], ["Fir"]]

    labels.path.write_text(broken := f'url,title\n{B},"Fir\n')
    with pytest.raises(LabelError, match="a double quote is left open"):
        labels.save(sample, {"title": ["Oak"]})
    assert labels.path.read_text() == broken


def test_full_disk_leaves_the_file_intact(tmp_path, monkeypatch):
    def fail_fsync(_):
        raise OSError(28, "No space left on device")

    labels = open_labels_file(tmp_path / "l.csv", text := f"url,title\n{A},Old\n")
    monkeypatch.setattr("os.fsync", fail_fsync)
    with pytest.raises(LabelError, match="not saved: No space left"):
        labels.save(sample := create_sample(tmp_path, A, "a.html"), {"title": ["Elm"]})
    assert labels.path.read_text() == text
    assert labels.get_labels(sample) == {"title": ["Old"]}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.html", "l.csv"]


def test_sampling_includes_a_small_site():
    pages = [f"a{number}" for number in range(100)] + ["b0", "b1"]
    chosen = sample_by_site(pages, lambda page: page[0], 6)
    assert len(chosen) == 6
    assert chosen[-2:] == ["b0", "b1"]


NESTED_VALUES = {
    "product": {
        "description": "Cast iron.\nOven safe.",
        "breadcrumbs": ["Home, garden", "Pans"],
        "variants": [Variant(name='Red | 10", deep', price=Decimal("19.90"))],
    },
    "product_list": {"products": [ListedProduct(B, "Pan", Decimal("19.90"))]},
}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json"])
@pytest.mark.parametrize(
    ("vertical", "changes", "expected"),
    [
        (
            "product",
            {"name": ["Pan"]},
            {
                "description": ["Cast iron.\nOven safe."],
                "breadcrumbs": ["Home, garden", "Pans"],
            },
        ),
        ("product_list", {"next_page_url": [B]}, {}),
    ],
)
def test_edited_feed_keeps_its_nested_values(
    tmp_path, suffix, vertical, changes, expected
):
    def read_record():
        with path.open(newline="") as file:
            if suffix == "csv":
                return next(csv.DictReader(file))
            return json.load(file)[0] if suffix == "json" else json.load(file)

    schema, path = load_vertical(vertical), tmp_path / f"items.{suffix}"
    values = NESTED_VALUES[vertical] | {
        "url": A,
        "vertical": vertical,
        "scraped_at": "2026-01-02T03:04:05+00:00",
        "evidence": {"name": {"text": "Pan", "confidence": 0.9}},
    }
    export_item(path, schema.create_item(values, None, ("vertical", "scraped_at")))
    before = read_record()
    LabelsFile(path, schema).save(
        sample := create_sample(tmp_path, A, "a.html"), changes
    )
    assert LabelsFile(path, schema).get_labels(sample) == expected | changes
    edited = {name: texts[0] for name, texts in changes.items()} | {"file": "a.html"}
    assert read_record() == before | edited
    assert "19.90" in str(before)
