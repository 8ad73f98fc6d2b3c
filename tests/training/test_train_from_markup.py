"""`scrapy structor-train --from-markup`"""

import dataclasses
from html import escape

import pytest

from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from scrapy_structor.labels.label import LabelledPage
from scrapy_structor.labels.structured_data import add_structured_data_labels
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.verticals import load_vertical
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    TORCH_IMPORT_STATUS,
    get_url_path,
    make_project,
    run_scrapy,
    serve_pages,
)
from tests.support.labelling import (
    add_json_ld,
    list_library_pages,
    parse_score_table,
    read_files,
    render_json_ld,
    render_library_page,
    save_page,
    write_labels,
)

TRAIN = ("structor-train", "--from-markup", "-o", "model")
PATH = PATHS[2]  # it has two authors
BOOK = BOOKS[PATH]


@dataclasses.dataclass
class Holding:
    """A vertical of the user's own."""

    url: str | None = None
    title: str | None = None
    isbn: str | None = dataclasses.field(
        default=None, metadata={"description": "the ISBN of the book", "kind": "isbn"}
    )
    shelf_mark: str | None = None


def render_microdata(book):
    authors = " and ".join(
        '<span itemprop="author" itemscope itemtype="https://schema.org/Person">'
        f'<span itemprop="name">{escape(name)}</span></span>'
        for name in book.author
    )
    return (
        '<div itemscope itemtype="https://schema.org/Book">'
        f'<h2 itemprop="name">{escape(book.title)}</h2><p>by {authors}</p>'
        f'<p>ISBN: <span itemprop="isbn">{book.isbn_13}</span></p>'
        '<meta itemprop="publisher" content="Unseen Press"></div>'
    )


def label_from_markup(html):
    page = LabelledPage(Page("http://shop.test/", html), {})
    return add_structured_data_labels([page], load_vertical("book"))[0]


def get_label_texts(html):
    return {name: label.shown for name, label in label_from_markup(html).labels.items()}


@pytest.fixture(scope="module")
def two_runs(module_directory):
    """The same training in two processes, from a directory, outside any project."""
    for path in PATHS[:3]:
        save_page(
            module_directory,
            path,
            render_library_page(BOOKS[path], render_json_ld(BOOKS[path])),
        )
    save_page(module_directory, "/about")
    vertical = f"{__name__}.Holding"
    return [
        run_scrapy(
            module_directory, *TRAIN[:-1], name, "pages", STRUCTOR_VERTICAL=vertical
        )
        for name in ("model", "again")
    ]


def test_markup_labels_are_reported_and_scored(two_runs):
    assert two_runs[0].find_log_lines("Found labels on 3 of 4 pages.")
    assert two_runs[0].find_log_lines("The markup gave no label for shelf_mark.")
    table = parse_score_table(two_runs[0])
    assert table["title"] == table["isbn"] == ["1", "100.0", "100.0", "100.0"]
    assert table["shelf_mark"] == ["0", "-", "-", "-"]


def test_training_is_deterministic(two_runs, module_directory):
    assert Checkpoint.find(module_directory / "model").rule_sets
    assert read_files(module_directory / "model") == read_files(
        module_directory / "again"
    )
    assert parse_score_table(two_runs[0]) == parse_score_table(two_runs[1])


@pytest.mark.usefixtures("two_runs")
@pytest.mark.parametrize("is_trained", [False, True], ids=["untrained", "trained"])
def test_custom_vertical_is_extracted_from_pages_without_markup(
    module_directory, is_trained
):
    paths, model = PATHS[5:11], module_directory / "model" if is_trained else None
    with Extractor(Holding, model=model, allow="/book/") as extractor:
        items = list(extractor.extract(list_library_pages(paths)))
    assert {get_url_path(item.url): (item.title, item.isbn) for item in items} == {
        path: (BOOKS[path].title, BOOKS[path].isbn_13) for path in paths
    }


def test_labels_file_may_have_only_urls(tmp_path, no_torch):
    make_project(tmp_path)
    pages = {"/a": add_json_ld(PATH), "/b": render_microdata(BOOK), "/": PAGES["/"]}
    with serve_pages(pages) as site:
        write_labels(tmp_path / "urls.csv", [{"url": site + path} for path in pages])
        run = run_scrapy(
            tmp_path, *TRAIN, "urls.csv", status=TORCH_IMPORT_STATUS, **no_torch
        )
    assert run.find_log_lines("Found labels on 2 of 3 pages.")
    assert run.find_log_lines("no label for publisher, publication_date.")


def test_default_source_is_each_stored_page_once(tmp_path, no_torch):
    make_project(tmp_path, STRUCTOR_STORE="store")
    pages = [(f"http://shop.test{path}", add_json_ld(path)) for path in PATHS[:3]]
    for vertical in ("book", Holding):  # each keeps its own copy of the pages
        with Extractor(vertical, store=tmp_path / "store", allow="/book/") as extractor:
            list(extractor.extract(pages))
    run = run_scrapy(tmp_path, *TRAIN, status=TORCH_IMPORT_STATUS, **no_torch)
    assert run.find_log_lines("Found labels on 3 of 3 pages.")


@pytest.mark.parametrize(
    ("sources", "messages"),
    [
        ([], ["Cannot use the store", "Crawl first"]),
        (["pages"], ["None of its 2 pages", "JSON-LD or microdata"]),
        (["nowhere", "empty"], ["nowhere is not a file", "empty holds no .html"]),
    ],
    ids=["no store", "no markup", "bad sources"],
)
def test_missing_training_data_is_reported(tmp_path, no_torch, sources, messages):
    (tmp_path / "empty").mkdir()
    for path in PATHS[:2]:
        save_page(tmp_path, path)
    run = run_scrapy(
        tmp_path, *TRAIN, *sources, status=1, STRUCTOR_VERTICAL="book", **no_torch
    )
    assert [text for text in messages if text not in run.log] == []
    assert "Traceback" not in run.log
    assert {path.name for path in tmp_path.iterdir()} == {"empty", "pages"}


@pytest.mark.parametrize(
    "html", [add_json_ld(PATH), render_microdata(BOOK)], ids=["JSON-LD", "microdata"]
)
def test_visible_values_are_labelled_and_markup_is_removed(html):
    assert get_label_texts(html) == {
        "title": [BOOK.title],
        "author": BOOK.author,
        "isbn_13": [BOOK.isbn_13],
    }
    assert get_label_texts(label_from_markup(html).page.html) == {}


def test_stale_markup_gives_no_label():
    stale = {"isbn": BOOKS[PATHS[0]].isbn_13, "publisher": "Bygone Press"}
    assert get_label_texts(add_json_ld(PATH, **stale)).keys() == {"title", "author"}


def test_markup_sets_the_page_date_order():
    html = add_json_ld(PATH, datePublished="1990-02-01")
    page = label_from_markup(html.replace("</h1>", "</h1><p>Published: 01/02/1990</p>"))
    assert page.labels["publication_date"].typed == ["1990-02-01"]
    assert page.day_first is True


@pytest.mark.parametrize(
    "entry",
    [
        render_microdata,
        lambda book: f"{render_json_ld(book)}<h2>{book.title}</h2>{book.author[0]}",
    ],
    ids=["microdata", "JSON-LD"],
)
def test_listing_gives_no_label(entry):
    first, second = (entry(BOOKS[path]) for path in PATHS[:2])
    assert "title" in get_label_texts(first)
    assert get_label_texts(first + second) == {}
