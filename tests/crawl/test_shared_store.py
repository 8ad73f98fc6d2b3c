"""Crawls and workers that share one store."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.crawling import (
    PATHS,
    UrlListSpider,
    get_expected_fields,
    get_extracted_fields,
    run_crawl,
)
from tests.support.redis_server import PASSWORD


def test_two_crawls_at_once_learn_a_site_once_for_a_third(
    tmp_path, shop, store_setting
):
    def crawl_paths(name, paths):
        urls = (shop + path for path in paths)
        options = {"LOG_LEVEL": "DEBUG"}
        return run_crawl(
            tmp_path / name, urls, options=options, STRUCTOR_STORE=store_setting
        )

    halves = PATHS[:20], PATHS[20:]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(crawl_paths, "ab", halves))
    assert list(map(get_extracted_fields, results)) == list(
        map(get_expected_fields, halves)
    )
    assert sum(result.stats.get("structor/sites/learned", 0) for result in results) == 1
    late = crawl_paths("late", PATHS)
    assert get_extracted_fields(late) == get_expected_fields(PATHS)
    assert "numpy" not in late.modules
    assert PASSWORD not in late.log


class AsProductsSpider(UrlListSpider):
    name = "as-products"

    def request(self, url):
        return super().request(url).replace(meta={"structor": "product"})

    async def start(self):
        async for request in super().start():
            yield request
            yield request.replace(meta={})


def test_two_verticals_share_a_site(tmp_path, shop, warm_store):
    result = run_crawl(
        tmp_path,
        (shop + path for path in PATHS[:6]),
        AsProductsSpider,
        store=warm_store,
    )
    assert sum("isbn_13" in item for item in result.items) == 6
    assert sum(bool(item.get("price")) for item in result.items) == 6
    assert result.stats["structor/pages/compiled"] == 6
