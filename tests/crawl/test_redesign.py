"""A site changes its design in the middle of a crawl."""

from demo_shop import build_catalog, render_site

from benchmarks.redesign import rename_classes, swap_rows, wrap_elements
from tests.support.crawling import (
    get_expected_fields,
    get_extracted_fields,
    run_crawl,
    serve_pages,
)

BOOKS, PAGES = build_catalog(160), render_site(160)
PATHS = list(BOOKS)


def test_each_design_in_turn_and_then_two_at_once(tmp_path, warm_store):
    changes = [
        change
        for change in (str, rename_classes, swap_rows, wrap_elements)
        for _ in range(32)
    ]
    changes += [str, lambda html: wrap_elements(rename_classes(html))] * 16
    pages = {
        path: change(PAGES[path]) for path, change in zip(PATHS, changes, strict=True)
    }
    with serve_pages(pages) as url:
        result = run_crawl(tmp_path, (url + path for path in PATHS), store=warm_store)
    assert get_extracted_fields(result) == get_expected_fields(PATHS, BOOKS)
    assert (
        result.stats["structor/sites/relearned"]
        == len(result.find_log_lines("(book) again"))
        > 0
    )
    assert result.stats["structor/pages/model"] <= 64
