"""The example project's first crawl of a site: its items, stats and log."""

from demo_shop import FIELDS

from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    get_book_fields,
    get_default_store,
    get_expected_fields,
    get_url_path,
)


def test_each_book_page_gives_one_item(first_crawl, shop):
    books = [url for url in first_crawl.urls if get_url_path(url) in BOOKS]
    assert books == sorted(shop + path for path in BOOKS)


def test_values_match_the_catalogue_and_missing_ones_are_null(first_crawl):
    extracted = {
        path: get_book_fields(first_crawl.items_by_path[path]) for path in BOOKS
    }
    assert extracted == get_expected_fields(PATHS)
    assert any(item["isbn_13"] is None for item in extracted.values())


def test_an_item_has_the_url_and_then_the_fields_of_the_vertical(first_crawl):
    assert {tuple(item) for item in first_crawl.items} == {("url", *FIELDS)}


def test_the_home_page_and_listings_give_no_item(first_crawl):
    listings = {"/", *(path for path in PAGES if path.startswith("/category/"))}
    assert listings <= set(map(get_url_path, first_crawl.response_urls))
    assert not listings & first_crawl.items_by_path.keys()


def test_a_page_of_prose_gives_no_item(first_crawl, shop):
    assert f"{shop}/about" in first_crawl.response_urls
    assert "/about" not in first_crawl.items_by_path


def test_later_pages_of_a_template_skip_the_model(first_crawl):
    assert first_crawl.stats["structor/pages/model"] >= 5
    assert first_crawl.stats["structor/pages/compiled"] >= 10


def test_stats_account_for_every_page_and_field(first_crawl):
    stats, items = first_crawl.stats, first_crawl.items
    pages = sum(n for name, n in stats.items() if name.startswith("structor/pages/"))
    assert pages == len(PAGES)
    assert stats["structor/items"] == stats["item_scraped_count"] == len(items)
    assert stats["structor/pages/not_detail"] == len(PAGES) - len(items)
    assert stats["structor/sites/learned"] == 1
    for name in FIELDS:
        assert stats[f"structor/fields/{name}"] == sum(bool(i[name]) for i in items)


def test_one_log_line_names_the_site_and_its_fields(first_crawl):
    [line] = first_crawl.find_log_lines("Learned")
    assert line.endswith(
        f"Learned 127.0.0.1 (book): found {', '.join(FIELDS)}; missing nothing"
    )


def test_the_log_has_no_warning_or_error(first_crawl):
    assert (
        first_crawl.find_log_lines("WARNING") + first_crawl.find_log_lines("ERROR")
        == []
    )
    assert first_crawl.stats["finish_reason"] == "finished"


def test_the_store_is_in_the_projects_data_directory_by_default(first_crawl):
    assert (get_default_store(first_crawl.directory) / "sites.sqlite3").is_file()
