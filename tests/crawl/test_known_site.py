"""What a crawl takes from the store, and when it goes back to the model."""

import re
from html import escape

import pytest

from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    get_default_store,
    get_expected_fields,
    get_extracted_fields,
    run_crawl,
    serve_pages,
)


def redesign_page(html):
    """The same book, with other class names and a list for the table."""
    html = re.sub(r"<th>(.*?)</th><td>(.*?)</td>", r"<b>\1:</b> <span>\2</span>", html)
    for old, new in (("table", "ul"), ("tr", "li"), ("article", "div")):
        html = re.sub(rf"(</?){old}\b", rf"\1{new}", html)
    return html.replace('class="', 'class="new-')


def test_a_second_crawl_gives_the_same_items_without_the_model(
    tmp_path, shop, first_crawl, warm_store
):
    result = run_crawl(tmp_path, (shop + path for path in PAGES), store=warm_store)
    assert result.items_by_path == first_crawl.items_by_path
    assert result.urls == first_crawl.urls
    assert "numpy" in first_crawl.modules
    assert "numpy" not in result.modules  # not even for its listings
    assert result.find_log_lines("Learned") == []


def test_new_pages_of_a_known_site_need_no_model(tmp_path, warm_store):
    old, new = BOOKS[PATHS[0]].title, "A Title Never Seen"
    page = PAGES[PATHS[0]].replace(escape(old), new)
    with serve_pages({"/new": page}) as url:
        result = run_crawl(tmp_path, [f"{url}/new"], store=warm_store)
    assert get_extracted_fields(result) == {
        "/new": BOOKS[PATHS[0]].get_expected_item() | {"title": new}
    }
    assert "numpy" not in result.modules


@pytest.fixture(scope="module")
def small_site(module_directory, shop):
    """Two crawls of two pages that lack an ISBN, by two projects with one store."""
    urls = [shop + PATHS[4], shop + PATHS[13]]
    store = str(module_directory / "made" / "if missing")
    return [
        run_crawl(module_directory / name, urls, STRUCTOR_STORE=store) for name in "ab"
    ]


def test_a_second_crawl_of_two_pages_needs_no_model(small_site):
    first, second = small_site
    assert (
        get_extracted_fields(first)
        == get_extracted_fields(second)
        == get_expected_fields([PATHS[4], PATHS[13]])
    )
    assert "numpy" in first.modules
    assert "numpy" not in second.modules


def test_the_store_is_in_the_given_directory_only(small_site, module_directory):
    assert (module_directory / "made" / "if missing" / "sites.sqlite3").is_file()
    assert not get_default_store(small_site[0].directory).exists()


def test_the_log_names_a_field_that_the_site_lacks(small_site):
    [line] = small_site[0].find_log_lines("Learned")
    assert line.endswith("missing isbn_13")


@pytest.fixture(scope="module")
def changed_site(tmp_path_factory, warm_store):
    """Three pages have a new design, and the fourth a new label for one row."""
    pages = PAGES | {path: redesign_page(PAGES[path]) for path in PATHS[:3]}
    pages[PATHS[3]] = PAGES[PATHS[3]].replace("ISBN-13", "EAN")
    with serve_pages(pages) as url:
        urls = [url + path for path in PATHS[:10]]
        return run_crawl(tmp_path_factory.mktemp("changed"), urls, store=warm_store)


def test_pages_that_the_selectors_do_not_fit_go_back_to_the_model(changed_site):
    items = get_extracted_fields(changed_site)
    del items[PATHS[3]]
    assert items == get_expected_fields(PATHS[:3] + PATHS[4:10])
    assert changed_site.stats["structor/pages/model"] >= 3
    assert changed_site.stats["structor/pages/compiled"] >= 6


def test_a_stat_and_the_log_say_that_the_site_has_changed(changed_site):
    assert changed_site.stats["structor/sites/relearned"] == 1
    assert changed_site.find_log_lines("Learning 127.0.0.1 (book) again")


def test_a_renamed_label_is_not_taken_for_a_missing_value(changed_site):
    assert (
        get_extracted_fields(changed_site)[PATHS[3]]
        == BOOKS[PATHS[3]].get_expected_item()
    )


def test_without_compiling_every_page_goes_to_the_model(tmp_path, shop, warm_store):
    urls = [shop + path for path in PATHS[:18]]
    result = run_crawl(tmp_path, urls, store=warm_store, STRUCTOR_COMPILE=False)
    assert get_extracted_fields(result) == get_expected_fields(PATHS[:18])
    assert result.stats["structor/pages/model"] == 18
    assert "structor/pages/compiled" not in result.stats
