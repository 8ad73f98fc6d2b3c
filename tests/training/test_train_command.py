"""`scrapy structor-train` in a project: one site, and then another."""

import dataclasses
import shutil
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import pytest
from demo_shop import FIELDS

from scrapy_structor import Extractor
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.storage.factory import open_store
from scrapy_structor.storage.records import load_stored_pages
from scrapy_structor.verticals.book import Book
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    get_default_store,
    get_url_path,
    make_project,
    run_crawl,
    run_scrapy,
    serve_pages,
)
from tests.support.labelling import (
    NON_DETAIL_CELLS,
    list_library_pages,
    parse_score_table,
    read_files,
    render_library_page,
    save_page,
    write_labels,
)

TRANSLATED = [path for path in PATHS if BOOKS[path].translator]
SAVED, FETCHED, UNSEEN = TRANSLATED[:2], TRANSLATED[2:4], TRANSLATED[4:]
# They look like detail pages, so only a label can exclude them.
PREVIEWS = {f"/preview/{n}": render_library_page(BOOKS[PATHS[n]]) for n in (0, 1)}


@dataclasses.dataclass
class BoundBook(Book):
    binding: str | None = dataclasses.field(
        default=None,
        metadata={
            "description": "how the book is bound",
            "examples": ["Paperback", "Hardback"],
        },
    )


class MarkerPipeline:
    """A pipeline that creates a file, and an add-on that installs it."""

    def update_settings(self, settings):
        settings["ITEM_PIPELINES"][MarkerPipeline] = 200

    def open_spider(self):
        Path("pipeline-ran").touch()

    def process_item(self, item):
        return item


def build_row(site, path):
    """The translator is the author, which no model would guess."""
    book = BOOKS[path]
    return {"url": site + path, "title": book.title, "author": book.translator}


@pytest.fixture(scope="module")
def first_training(module_directory, warm_store):
    """Trains on the shop. STRUCTOR_MODEL names a directory that does not exist yet."""
    make_project(
        module_directory,
        ADDONS={"scrapy_structor.Addon": 500, f"{__name__}.MarkerPipeline": 600},
        ITEM_PIPELINES={f"{__name__}.MarkerPipeline": 100},
        USER_AGENT="the-projects-own",
        FEEDS={"feed.csv": {"format": "csv", "overwrite": True}},
        JOBDIR="job",
        CLOSESPIDER_PAGECOUNT=1,
        CONCURRENT_REQUESTS=1,
        STRUCTOR_MODEL="models/shop",
    )
    (module_directory / "feed.csv").write_text("an earlier crawl")
    store = open_store(shutil.copytree(warm_store, get_default_store(module_directory)))
    urls = [page.url for page in load_stored_pages(store, None)]
    store.close()
    stored = next(url for url in urls if get_url_path(url) in BOOKS.keys() - TRANSLATED)
    request_log = []
    with serve_pages(PAGES | PREVIEWS, request_log=request_log) as site:
        preview = save_page(module_directory, "/preview/0", PREVIEWS["/preview/0"])
        rows = [
            *(
                build_row(site, path) | {"file": save_page(module_directory, path)}
                for path in SAVED
            ),
            *(build_row(site, path) for path in FETCHED),
            {"url": stored, "title": BOOKS[get_url_path(stored)].title},
            {"url": f"{site}/preview/0", "file": preview} | NON_DETAIL_CELLS,
        ]
        write_labels(module_directory / "labels.csv", rows)
        run = run_scrapy(
            module_directory, "structor-train", "labels.csv", "-o", "models/shop"
        )
        yield SimpleNamespace(
            run=run,
            site=site,
            request_log=list(request_log),
            model=module_directory / "models" / "shop",
        )


@pytest.fixture(scope="module")
def next_crawl(first_training, warm_store, tmp_path_factory):
    return run_crawl(
        tmp_path_factory.mktemp("next"),
        [first_training.site + path for path in [*PATHS, *PREVIEWS]],
        store=warm_store,
        STRUCTOR_MODEL=str(first_training.model),
    )


@pytest.fixture(scope="module")
def second_training(first_training, tmp_path_factory):
    """Trains a copy of that model on another site and a new field, in place."""
    project = make_project(
        tmp_path_factory.mktemp("second"),
        STRUCTOR_VERTICAL=f"{__name__}.BoundBook",
        STRUCTOR_MODEL="model",
    )
    model = shutil.copytree(first_training.model, project / "model")
    (model / "README.md").write_text("Mine")
    url, html = list_library_pages(PATHS[:1])[0]
    book = BOOKS[PATHS[0]]
    cells = {"url": url, "file": save_page(project, url, html), "title": book.title}
    write_labels(project / "labels.csv", [cells | {"binding": book.binding}])
    run = run_scrapy(project, "structor-train", "labels.csv", "-o", "model")
    return SimpleNamespace(run=run, model=model)


def test_only_pages_that_are_neither_saved_nor_stored_are_fetched(first_training):
    assert sorted(first_training.run.response_urls) == [
        first_training.site + path for path in FETCHED
    ]


def test_fetch_uses_the_project_user_agent(first_training):
    assert sorted(first_training.request_log) == [
        (path, "the-projects-own") for path in FETCHED
    ]


@pytest.mark.usefixtures("first_training")
def test_fetch_skips_the_project_feeds_pipelines_and_jobdir(module_directory):
    assert (module_directory / "feed.csv").read_text() == "an earlier crawl"
    assert not (module_directory / "pipeline-ran").exists()
    assert not (module_directory / "job").exists()


def test_progress_and_holdout_scores_are_printed(first_training):
    assert first_training.run.find_log_lines("Learning templates: 100%")
    assert "On 1 of the 6 labelled pages, held out" in first_training.run.stdout
    table = parse_score_table(first_training.run)
    assert list(table) == [*FIELDS, "mean"]
    pages, _, recall, _ = table["title"]
    assert (pages, recall) == ("1", "100.0")


def test_output_ends_with_the_model_setting(first_training):
    settings = {}
    exec(first_training.run.stdout.splitlines()[-1], settings)
    assert Path(settings["STRUCTOR_MODEL"]) == first_training.model
    assert list(first_training.model.parent.iterdir()) == [first_training.model]


def test_output_names_the_affected_sites(first_training, second_training):
    assert "For 127.0.0.1 only: title, author" in first_training.run.stdout
    assert (
        "Other sites keep their items and are not relearned."
        in first_training.run.stdout
    )
    assert "For library.test only: title." in second_training.run.stdout
    assert (
        "For every site, as fields of your own: binding." in second_training.run.stdout
    )


def test_model_has_no_copy_of_the_shipped_network(first_training):
    assert read_files(first_training.model).keys() == {"structor.json", "lessons.json"}


def test_label_applies_on_a_site_that_the_store_knows(first_crawl, next_crawl):
    for path in TRANSLATED:
        assert first_crawl.items_by_path[path]["author"] == BOOKS[path].author
        assert next_crawl.items_by_path[path]["author"] == [BOOKS[path].translator]


def test_unlabelled_fields_are_still_extracted(next_crawl):
    isbns = {path: next_crawl.items_by_path[path]["isbn_13"] for path in PATHS}
    assert isbns == {path: BOOKS[path].isbn_13 for path in PATHS}


def test_non_detail_row_excludes_similar_pages(next_crawl):
    assert set(map(get_url_path, next_crawl.response_urls)) >= PREVIEWS.keys()
    assert next_crawl.items_by_path.keys() == set(PATHS)


def test_single_page_has_no_holdout_score(second_training):
    assert "too few pages to hold one out" in second_training.run.stdout


def test_replaced_model_keeps_the_user_files(first_training, second_training):
    files = read_files(second_training.model)
    assert files.pop("README.md") == b"Mine"
    assert files.keys() == read_files(first_training.model).keys()
    assert files != read_files(first_training.model)


def test_training_on_another_site_keeps_earlier_rules(second_training):
    sites = {rules.site for rules in Checkpoint.find(second_training.model).rule_sets}
    assert sites == {"127.0.0.1", "library.test"}
    pages = [(f"http://127.0.0.1{path}", PAGES[path]) for path in UNSEEN]
    with Extractor(BoundBook, model=second_training.model) as extractor:
        authors = {
            get_url_path(item.url): item.author for item in extractor.extract(pages)
        }
    assert authors == {path: [BOOKS[path].translator] for path in UNSEEN}


@pytest.mark.parametrize("is_trained", [False, True], ids=["untrained", "trained"])
def test_new_field_of_a_built_in_vertical_is_extracted(second_training, is_trained):
    paths, model = PATHS[1:7], second_training.model if is_trained else None
    with Extractor(BoundBook, model=model, allow="/book/") as extractor:
        items = list(extractor.extract(list_library_pages(paths)))
    assert {get_url_path(item.url): (item.title, item.binding) for item in items} == {
        path: (BOOKS[path].title, BOOKS[path].binding) for path in paths
    }


def test_long_feed_with_two_corrections_is_learned(tmp_path):
    paths = [path for path in PATHS if path not in UNSEEN]
    rows = [
        {
            "url": f"http://shop.test{path}?copy={number}",
            "file": save_page(tmp_path, f"{path}-{number}", PAGES[path]),
            "title": BOOKS[path].title,
            "publisher": BOOKS[path].publisher if number > 1 else BOOKS[path].binding,
        }
        for number, path in zip(range(50), cycle(paths), strict=False)
    ]
    write_labels(tmp_path / "labels.csv", rows)
    arguments = "structor-train", "labels.csv", "-o", "model"
    run_scrapy(tmp_path, *arguments, STRUCTOR_VERTICAL="book")
    pages = [(f"http://shop.test{path}", PAGES[path]) for path in UNSEEN]
    with Extractor("book", model=tmp_path / "model", workers=0) as extractor:
        publishers = sorted(item.publisher for item in extractor.extract(pages))
    assert publishers == sorted(BOOKS[path].binding for path in UNSEEN)
