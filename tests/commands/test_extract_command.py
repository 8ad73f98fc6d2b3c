"""`scrapy structor-extract`"""

import json
import shutil

import pytest

from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    get_book_fields,
    get_default_store,
    get_expected_fields,
    get_extracted_fields,
    make_project,
    run_scrapy,
)

SAVED = {
    "pages/a.html": PATHS[0],
    "pages/b c#1.HTM": PATHS[2],
    "pages/latin.html": PATHS[1],
    "pages/deeper/d.html": PATHS[3],
    "alone.html": PATHS[5],
    "no-suffix": PATHS[6],
}


def run_extract(directory, *arguments, **settings):
    return run_scrapy(directory, "structor-extract", *arguments, **settings)


@pytest.fixture(scope="module")
def saved(module_directory):
    """Two runs over files and a directory, outside any project."""
    (module_directory / "pages" / "deeper").mkdir(parents=True)
    for name, path in SAVED.items():
        encoding = "cp1252" if "latin" in name else "utf-8"
        html = PAGES[path].replace('charset="utf-8"', f'charset="{encoding}"')
        (module_directory / name).write_text(html, encoding)
    (module_directory / "pages" / "listing.html").write_text(PAGES["/"], "utf-8")
    (module_directory / "pages" / "notes.txt").write_text(PAGES[PATHS[7]], "utf-8")
    (module_directory / "pages" / "empty.html").touch()
    (module_directory / "pages" / "junk.html").write_bytes(bytes(range(256)) * 20)
    arguments = [
        "pages",
        "alone.html",
        "no-suffix",
        "pages/a.html",
        "-O",
        "items.jsonl",
    ]
    return [
        run_extract(module_directory, *arguments, STRUCTOR_VERTICAL="book")
        for _ in range(2)
    ]


def test_each_saved_book_page_gives_one_item(saved, module_directory):
    uris = {(module_directory / name).as_uri(): path for name, path in SAVED.items()}
    assert saved[0].urls == sorted(uris)
    items = {uris[item["url"]]: get_book_fields(item) for item in saved[0].items}
    assert items == get_expected_fields(SAVED.values())


def test_a_second_run_writes_the_same_feed_without_numpy(saved):
    first, second = saved
    assert first.items
    assert (second.urls, second.items_by_path) == (first.urls, first.items_by_path)
    assert "numpy" not in second.modules


def test_urls_in_a_project_use_its_settings_and_store(tmp_path, shop, warm_store):
    # New projects have this FEED_MODE, under which a feed's file must not exist.
    make_project(tmp_path, FEED_MODE="create", STRUCTOR_EVIDENCE=True)
    shutil.copytree(warm_store, get_default_store(tmp_path))
    urls = [shop + path for path in PATHS[:3]]
    for _ in range(2):
        run = run_extract(tmp_path, *urls, "-O", "items.jsonl")
        assert get_extracted_fields(run) == get_expected_fields(PATHS[:3])
    assert sorted(run.response_urls) == urls  # no link is followed
    assert "evidence" in run.items[0]
    assert "numpy" not in run.modules


def test_without_a_feed_items_are_printed_and_a_dead_url_is_named(
    tmp_path, shop, warm_store
):
    run = run_extract(
        tmp_path,
        f"{shop}/no-such-page",
        shop + PATHS[0],
        STRUCTOR_VERTICAL="book",
        STRUCTOR_STORE=shutil.copytree(warm_store, tmp_path / "store"),
    )
    assert (
        json.loads(run.stdout)
        == {"url": shop + PATHS[0]} | BOOKS[PATHS[0]].get_expected_item()
    )
    assert run.find_log_lines(f"404 {shop}/no-such-page")


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([], "SOURCE..."),
        (["page.html", "missing.html"], "missing.html is not a file, a directory or"),
        (["page.html", "empty"], "empty holds no .html"),
    ],
    ids=["none", "missing file", "empty directory"],
)
def test_a_bad_source_is_a_usage_error_that_spares_the_feed(tmp_path, sources, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "page.html").write_text(PAGES[PATHS[0]], "utf-8")
    (tmp_path / "items.jsonl").write_text('{"from": "an earlier run"}\n')
    run = run_extract(
        tmp_path, *sources, "-O", "items.jsonl", status=2, STRUCTOR_VERTICAL="book"
    )
    assert message in run.stdout + run.log
    assert "Traceback" not in run.log
    assert run.items == [{"from": "an earlier run"}]


def test_without_a_vertical_it_fails_and_names_the_verticals(tmp_path):
    (tmp_path / "page.html").write_text(PAGES[PATHS[0]], "utf-8")
    run = run_extract(tmp_path, "page.html", status=1)
    assert run.find_log_lines("STRUCTOR_VERTICAL takes one of article, auto, book")
