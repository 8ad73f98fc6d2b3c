"""Every detail page gives one item, whatever the sites' sizes and the event loop."""

from contextlib import ExitStack
from itertools import count

import pytest
from demo_shop import build_catalog, render_site
from scrapy.settings import Settings

from scrapy_structor import Addon
from tests.support.crawling import (
    PAGES,
    PATHS,
    MockResponse,
    NeverIdleSpider,
    get_expected_fields,
    get_extracted_fields,
    get_url_path,
    run_crawl,
    serve_pages,
)


def test_a_site_of_one_page(tmp_path, shop):
    result = run_crawl(tmp_path, [shop + PATHS[0]])
    assert get_extracted_fields(result) == get_expected_fields(PATHS[:1])
    assert len(result.find_log_lines("Learned 127.0.0.1")) == 1


def test_a_site_of_two_thousand_pages(tmp_path):
    books = build_catalog(2000)
    with serve_pages(render_site(2000)) as url:
        result = run_crawl(tmp_path, (url + path for path in books))
    items = get_extracted_fields(result)
    assert items.keys() == books.keys()
    assert result.stats["structor/pages/model"] < 100
    assert (
        sum(items[path] != book.get_expected_item() for path, book in books.items())
        <= 20
    )


def test_many_sites_with_one_item_processed_at_a_time(tmp_path):
    sizes = {f"127.0.0.{n}": size for n, size in enumerate((1, 1, 2, 2, 3, 6, 20), 2)}
    with ExitStack() as stack:
        try:
            sites = {
                stack.enter_context(serve_pages(PAGES, h)): n for h, n in sizes.items()
            }
        except OSError:
            pytest.skip("this system has one loopback address")
        urls = [site + path for site, size in sites.items() for path in PATHS[:size]]
        result = run_crawl(tmp_path, urls, CONCURRENT_ITEMS=1)
    assert result.urls == sorted(urls)
    assert [len(result.find_log_lines(f"Learned {host} ")) for host in sizes] == [
        1
    ] * len(sizes)
    assert result.stats["structor/sites/learned"] == len(sizes)


@pytest.mark.parametrize(
    "settings",
    [
        {"TWISTED_REACTOR_ENABLED": False},
        {"TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor"},
    ],
    ids=["no reactor", "a reactor without asyncio"],
)
def test_other_event_loops(tmp_path, shop, settings):
    # One page is fetched twice, and none has enough peers: the end releases them.
    result = run_crawl(
        tmp_path, [shop + path for path in PATHS[:6] + PATHS[:1]], **settings
    )
    assert get_extracted_fields(result) == get_expected_fields(PATHS[:6])
    assert result.find_log_lines("ERROR") == []


@pytest.fixture(scope="module")
def revisits(module_directory, warm_store):
    same, redirected, with_token = PATHS[:3]
    tokens = count()
    pages = PAGES | {
        "/short-link": MockResponse("", 301, location=redirected),
        with_token: lambda: PAGES[with_token].replace(
            "<button>", f'<input type="hidden" value="{next(tokens)}"><button>'
        ),
    }
    paths = [same, same, "/short-link", redirected, with_token, with_token]
    with serve_pages(pages) as url:
        result = run_crawl(
            module_directory, (url + path for path in paths), store=warm_store
        )
    assert len(result.book_response_urls) == 6
    return [get_url_path(url) for url in result.urls]


def test_a_page_that_is_fetched_twice(revisits):
    assert revisits.count(PATHS[0]) == 1


def test_a_page_that_a_redirect_also_leads_to(revisits):
    assert revisits.count(PATHS[1]) == 1


def test_a_page_that_is_fetched_twice_with_a_fresh_form_token(revisits):
    assert revisits.count(PATHS[2]) == 1


def test_a_page_stops_waiting_for_peers_while_the_crawl_goes_on(tmp_path, shop):
    # Only an item ends this crawl before the timeout, which the default wait outlasts.
    result = run_crawl(
        tmp_path,
        [shop + PATHS[0]],
        NeverIdleSpider,
        STRUCTOR_MAX_WAIT=0.3,
        CLOSESPIDER_ITEMCOUNT=1,
        CLOSESPIDER_TIMEOUT=29,
    )
    assert result.stats["finish_reason"] == "closespider_itemcount"
    assert result.urls == [shop + PATHS[0]]


def test_the_wait_is_thirty_seconds_by_default():
    settings = Settings()
    Addon().update_settings(settings)
    assert settings["STRUCTOR_MAX_WAIT"] == 30
