"""What the spider yields or raises, and the responses that are no detail pages."""

from dataclasses import dataclass

import pytest
from scrapy import Request

from tests.support.crawling import (
    PAGES,
    PATHS,
    MockResponse,
    UrlListSpider,
    get_expected_fields,
    get_extracted_fields,
    get_url_path,
    run_crawl,
    serve_pages,
)

LINKING, LINKED, RAISING, RAISING_LATE, RAISING_ASYNC = PATHS[:5]
BOOK = PAGES[PATHS[5]]
# Each holds a book page that the selectors fit, or nothing at all.
NOT_PAGES = {
    "/gone": MockResponse(BOOK, 404),
    "/handled-error": MockResponse(BOOK, 500),
    "/source.txt": MockResponse(BOOK, media_type="text/plain"),
    "/feed.xml": MockResponse(BOOK, media_type="application/xml"),
    "/data.json": MockResponse('{"title": "Cold Type"}', media_type="application/json"),
    "/empty": MockResponse(""),
}


@dataclass
class Note:
    text: str


class MixedOutputSpider(UrlListSpider):
    name = "mixed-output"

    async def start(self):
        yield {"from": "start"}
        async for request in super().start():
            yield request

    def request(self, url):
        callbacks = {
            LINKING: self.parse_linking,
            RAISING: self.fail,
            RAISING_LATE: self.fail_late,
            RAISING_ASYNC: self.fail_async,
        }
        meta = {"handle_httpstatus_list": [500]}
        return Request(
            url, callbacks.get(get_url_path(url)), meta=meta, errback=self.handle_error
        )

    def parse_linking(self, response):
        yield {"from": "callback", "title": ["kept", "as is"]}
        yield Note("a class of the spider's own")
        yield response.follow(
            LINKED, self.parse_linked, cb_kwargs={"a": 1}, meta={"b": 2}
        )

    def parse_linked(self, response, a):
        yield {"from": "link", "a": a, "b": response.meta["b"]}

    def handle_error(self, failure):
        yield {"from": "errback"}

    def fail(self, response):
        raise ZeroDivisionError

    def fail_late(self, response):
        yield {"from": "before the error"}
        raise ZeroDivisionError

    async def fail_async(self, response):
        raise ZeroDivisionError


@pytest.fixture(scope="module")
def result(module_directory, warm_store):
    paths = [LINKING, RAISING, RAISING_LATE, RAISING_ASYNC, *NOT_PAGES]
    with serve_pages(PAGES | NOT_PAGES) as url:
        urls = [url + path for path in paths]
        return run_crawl(
            module_directory,
            urls,
            MixedOutputSpider,
            store=warm_store,
            RETRY_ENABLED=False,
        )


def test_other_items_and_requests_pass_untouched(result):
    others = [item for item in result.items if "url" not in item]
    assert sorted(others, key=str) == [
        {"from": "before the error"},
        {"from": "callback", "title": ["kept", "as is"]},
        {"from": "errback"},
        {"from": "link", "a": 1, "b": 2},
        {"from": "start"},
        {"text": "a class of the spider's own"},
    ]


def test_a_page_gives_its_item_whatever_the_callback_yields_or_raises(result):
    assert get_extracted_fields(result) == get_expected_fields(PATHS[:5])


def test_a_callbacks_error_is_still_reported(result):
    assert result.stats["spider_exceptions/ZeroDivisionError"] == 3


@pytest.mark.parametrize("path", NOT_PAGES)
def test_errors_and_other_media_give_no_item(result, path):
    assert path in map(get_url_path, result.response_urls)
    assert path not in result.items_by_path
