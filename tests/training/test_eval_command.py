"""`scrapy structor-eval`"""

import shutil

import pytest

from tests.support.crawling import (
    BOOKS,
    PATHS,
    TORCH_IMPORT_STATUS,
    get_default_store,
    make_project,
    run_scrapy,
)
from tests.support.labelling import (
    NON_DETAIL_CELLS,
    parse_score_table,
    read_files,
    save_page,
    write_labels,
)

EVAL = ("structor-eval", "labels.csv")
SAMPLE = PATHS[:4]


def build_title_rows(site, paths):
    return [{"url": site + path, "title": BOOKS[path].title} for path in paths]


@pytest.fixture(scope="module")
def result(module_directory, shop, warm_store):
    """The model is correct on the shop, so each miss comes from a wrong label."""
    make_project(module_directory, STRUCTOR_ALLOW="/book/")
    shutil.copytree(warm_store, get_default_store(module_directory))
    rows = build_title_rows(shop, SAMPLE)
    for row, path in zip(rows, SAMPLE, strict=True):
        row["isbn_13"] = BOOKS[path].isbn_13
    rows[0]["title"] = "Reader reviews"
    rows[1]["isbn_13"] = "(none)"
    rows[2]["author"] = BOOKS[SAMPLE[2]].author[0]  # of two
    rows[3]["publisher"] = "Bygone Préss"
    rows.append({"url": f"{shop}/about", "title": "About us"})
    rows.append({"url": f"{shop}/"} | NON_DETAIL_CELLS)
    write_labels(module_directory / "labels.csv", rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONIOENCODING", "ascii")  # as in an ASCII locale
        return run_scrapy(module_directory, *EVAL)


def test_precision_recall_and_f1_are_printed(result):
    assert parse_score_table(result) == {
        "title": ["6", "75.0", "60.0", "66.7"],
        "author": ["2", "50.0", "100.0", "66.7"],
        "isbn_13": ["5", "75.0", "100.0", "85.7"],
        "publisher": ["2", "0.0", "0.0", "0.0"],
        "publication_date": ["1", "-", "-", "-"],
        "mean": ["50.0", "65.0", "54.8"],
    }


def test_each_miss_has_its_row_field_values_and_url(result, shop):
    a, b, c, d = (BOOKS[path] for path in SAMPLE)
    misses = [
        ("row 2", f"title: {a.title!r}, not 'Reader reviews'  {shop}{a.path}"),
        ("row 3", f"isbn_13: {b.isbn_13!r}, not (none)  {shop}{b.path}"),
        (
            "row 4",
            f"author: {' | '.join(c.author)!r}, not {c.author[0]!r}  {shop}{c.path}",
        ),
        ("row 5", f"publisher: {d.publisher!r}, not 'Bygone Préss'  {shop}{d.path}"),
        ("row 6", f"title: no item, not 'About us'  {shop}/about"),
    ]
    lines = result.stdout.partition("Misses:\n")[2].splitlines()
    assert [(line[:5], line.partition(", ")[2]) for line in lines] == [
        (row, text.encode("ascii", "backslashreplace").decode()) for row, text in misses
    ]


def test_unmatchable_labels_give_a_warning(result, shop):
    absent, excluded = result.find_log_lines("Warning: row")
    assert r"'Bygone Pr\xe9ss' is not on the page" in absent
    assert excluded == f"Warning: row 6: STRUCTOR_ALLOW excludes {shop}/about."


@pytest.mark.usefixtures("result")
def test_store_is_unchanged(module_directory, warm_store):
    assert read_files(get_default_store(module_directory)) == read_files(warm_store)


def test_stored_selectors_do_not_replace_the_model(
    tmp_path, shop, warm_store, no_torch
):
    make_project(tmp_path)
    shutil.copytree(warm_store, get_default_store(tmp_path))
    write_labels(tmp_path / "labels.csv", build_title_rows(shop, SAMPLE))
    assert not run_scrapy(
        tmp_path, *EVAL, status=TORCH_IMPORT_STATUS, **no_torch
    ).stdout


def test_allow_is_ignored_for_files_and_no_store_is_created(tmp_path, shop):
    make_project(tmp_path, STRUCTOR_ALLOW="/book/")
    rows = [
        {"file": save_page(tmp_path, p), "title": BOOKS[p].title} for p in PATHS[:3]
    ]
    write_labels(tmp_path / "labels.csv", rows + build_title_rows(shop, PATHS[:3]))
    run = run_scrapy(tmp_path, *EVAL)
    assert parse_score_table(run)["title"] == ["6", "100.0", "100.0", "100.0"]
    assert "Misses" not in run.stdout
    assert run.find_log_lines("STRUCTOR_ALLOW is ignored")
    assert not get_default_store(tmp_path).exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "No row has a value"), ({"STRUCTOR_MODEL": "typo"}, "no such")],
    ids=["no labels", "no model"],
)
def test_invalid_input_is_reported_outside_a_project(
    tmp_path, no_torch, settings, message
):
    write_labels(tmp_path / "labels.csv", [{"file": save_page(tmp_path, PATHS[0])}])
    run = run_scrapy(
        tmp_path, *EVAL, status=1, STRUCTOR_VERTICAL="book", **settings, **no_torch
    )
    assert run.find_log_lines(message)
    assert "Traceback" not in run.log
