"""The benchmark commands, on two tiny sites in each layout that they read."""

import json
import re
import shutil
import sys
from dataclasses import asdict

import pytest
from demo_shop import build_catalog, render_site

from benchmarks import accuracy, few_labels, page_types, paper
from benchmarks.swde import read_swde
from scrapy_structor.storage.checkpoint import Checkpoint

BOOKS = dict(list(build_catalog().items())[:8])


def list_shop_pages():
    pages = render_site()
    return [(f"http://shop.example{path}", pages[path], BOOKS[path]) for path in BOOKS]


def list_plain_pages():
    return [
        (
            f"http://plain.example{path}",
            f"<title>{book.title}</title><h1>{book.title}</h1>"
            f"<p>Publisher: {book.publisher or 'n/a'}</p><p>Welcome</p>",
            book,
        )
        for path, book in BOOKS.items()
    ]


@pytest.fixture(scope="module")
def swde(tmp_path_factory):
    root = tmp_path_factory.mktemp("swde")
    label_directory = root / "groundtruth" / "book"
    label_directory.mkdir(parents=True)
    for name, pages, lead in (
        ("shop", list_shop_pages(), ""),
        ("plain", list_plain_pages(), "Publisher: "),
    ):
        directory = root / "book" / f"book-{name}({len(pages)})"
        directory.mkdir(parents=True)
        for number, (url, html, _) in enumerate(pages):
            (directory / f"{number:04}.htm").write_text(
                f'<base href="{url}"/>\n{html}', "utf-8"
            )
        for field, prefix in ("title", ""), ("publisher", lead):
            values = [asdict(book)[field] for *_, book in pages]
            rows = (
                f"{number:04}\t1\t{prefix}{value}"
                if value
                else f"{number:04}\t0\t<NULL>"
                for number, value in enumerate(values)
            )
            text = "\r\n".join([f"book\t{name}\t{field}", "8\t8\t8\t8", *rows])
            (label_directory / f"book-{name}-{field}.txt").write_text(text, "utf-8-sig")
    return root


def run_benchmark(module, monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["benchmark", *map(str, arguments)])
    module.main()
    return capsys.readouterr().out


def test_swdes_node_labels_are_read_as_bare_values(swde):
    plain, shop = read_swde(swde, 100)
    assert (plain.name, shop.name, shop.vertical) == ("plain", "shop", "book")
    assert {page.page.url: page.labels["publisher"].shown for page in plain.pages} == {
        url: [book.publisher] if book.publisher else []
        for url, _, book in list_plain_pages()
    }


def test_every_ablation_trains_and_is_scored(swde, monkeypatch, capsys):
    options = "--steps=16", "--seed-pages=4", "--test-pages=3", "--permutations=1"
    printed = run_benchmark(paper, monkeypatch, capsys, swde, *options)
    table = [line.split() for line in printed.split("\n\n")[-1].splitlines()[1:]]
    assert [row[0] for row in table] == list(paper.ABLATIONS)
    assert float(table[0][1]) > 0


def test_seeds_take_turns_and_are_never_scored(swde):
    sites = list(read_swde(swde, 100))
    options = paper.argparse.Namespace(
        seed_sites=1, seed_pages=3, test_pages=100, permutations=None
    )
    assert [
        (seed.name, len(seed.pages), test.name, len(test.pages))
        for [seed], [test] in paper.iter_splits(sites, options)
    ] == [("plain", 3, "shop", 8), ("shop", 3, "plain", 8)]


@pytest.fixture
def directories(tmp_path):
    """A corpus of one site, and the shipped model as every starting model."""
    site = tmp_path / "corpus" / "web" / "book" / "plain"
    site.mkdir(parents=True)
    (site / "FOLD").write_text("0")
    with (site / "labels.jsonl").open("w") as labels:
        for number, (url, html, book) in enumerate(list_plain_pages()):
            stated = f'<meta property="og:title" content="{book.title}">'
            byline = f"<p>Author: {book.author[0]}</p><p>Paperback, 320 pages</p>"
            page = stated * (number % 2) + html + byline
            (site / f"{number}.html").write_text(page, "utf-8")
            row = {
                "file": f"{number}.html",
                "url": url,
                "fields": {"title": [book.title]},
            }
            print(json.dumps(row), file=labels)
    (tmp_path / "models").mkdir()
    for name in ("book", "0"):
        (tmp_path / "models" / name).symlink_to(Checkpoint.find().directory)
    return tmp_path / "corpus", tmp_path / "models"


def test_three_labels_are_scored_on_a_sites_other_pages(
    directories, monkeypatch, capsys
):
    printed = run_benchmark(few_labels, monkeypatch, capsys, *directories, "same-site")
    assert printed.endswith("web: F1 100.0 over 1\n")


def test_accuracy_is_given_beside_the_markup_alone(directories, monkeypatch, capsys):
    arguments = *directories, *accuracy.CASES, "--parts=web"
    printed = run_benchmark(accuracy, monkeypatch, capsys, *arguments)
    for case in accuracy.CASES:
        f1 = 66.7 if case == "markup" else 100.0  # half of the pages have any
        assert f"{case}, web: 1 sites, F1 {f1}, precision 100.0" in printed


def test_page_types_are_counted_by_vertical(directories, monkeypatch, capsys):
    corpus, models = directories
    shutil.copytree(corpus / "web" / "book", corpus / "wide" / "job")
    printed = run_benchmark(page_types, monkeypatch, capsys, corpus, models)
    assert re.search(r"job pages: \{'(?!job)\w+': 1\}", printed)
