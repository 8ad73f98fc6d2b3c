"""Several verticals, selected fields, timestamps and `extract_item`."""

import logging
import pickle
from dataclasses import field, make_dataclass
from datetime import UTC, date, datetime

import pytest
from scrapy.http import HtmlResponse, TextResponse

from scrapy_structor import Extractor, StructorError, extract_item
from scrapy_structor.dom.page import Page
from scrapy_structor.verticals import Book, Job, Product
from tests.support.shop_pages import (
    build_product,
    render_job_page,
    render_listing_page,
    render_product_markup,
    render_product_page,
)

PRODUCTS = list(map(build_product, range(8)))
PRODUCT_PAGES = [
    (
        f"https://shop.example{p.path}",
        render_product_page(p, head=render_product_markup(p)),
    )
    for p in PRODUCTS
]
JOB_PAGE = ("https://shop.example/careers/1", render_job_page())
LISTING_PAGE = ("https://shop.example/c/cookware", render_listing_page())
FETCHED_AT = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)


def extract_all(vertical, pages, **options):
    with Extractor(vertical, **options) as extractor:
        items = {item.url: item for item in extractor.extract(pages)}
    return items, extractor.stats.counts


def test_each_page_gives_the_item_of_its_vertical_and_a_recrawl_needs_no_model(
    tmp_path,
):
    pages = [*PRODUCT_PAGES, JOB_PAGE, LISTING_PAGE]
    items, _ = extract_all(["job", "product"], pages, store=tmp_path)
    assert {url: item.vertical for url, item in items.items()} == {
        **{url: "product" for url, _ in PRODUCT_PAGES},
        JOB_PAGE[0]: "job",
    }
    job = pickle.loads(pickle.dumps(items[JOB_PAGE[0]]))
    assert isinstance(job, Job)
    assert (job.title, job.vertical) == ("Senior Data Engineer", "job")
    assert [items[url].price for url, _ in PRODUCT_PAGES] == [p.price for p in PRODUCTS]
    with Extractor("job, product", store=tmp_path) as extractor:
        assert {item.url: item for item in extractor.extract(pages)} == items
        assert extractor.processor.predictor is None
        assert extractor.stats.counts["pages/compiled"] == len(PRODUCTS)


def test_a_declared_detail_page_gives_one_item():
    items, counts = extract_all(["product", "job"], [JOB_PAGE], allow=".")
    assert [item.vertical for item in items.values()] == ["job"]
    assert counts["items"] == 1


@pytest.mark.parametrize(
    "value", ["product,job", '["product", "job"]', "[product, JOB]", (Product, "job")]
)
def test_a_list_of_verticals_has_several_spellings(value):
    with Extractor(value) as extractor:
        assert [schema.name for schema in extractor.verticals] == ["product", "job"]
        assert {"price", "company", "vertical"} <= set(extractor.column_names)


def test_a_list_of_one_vertical_gives_plain_items():
    items, _ = extract_all(["product", "product"], PRODUCT_PAGES[:1])
    assert list(map(type, items.values())) == [Product]


@pytest.mark.parametrize(
    ("vertical", "options", "message"),
    [
        ([], {}, "STRUCTOR_VERTICAL takes"),
        (["product", "artcle"], {}, "'artcle' is not a vertical"),
        ("product", {"fields": ["name", "prise"]}, "'prise'.*Did you mean price"),
        ("product", {"fields": 3}, "STRUCTOR_FIELDS takes a list"),
        ("product,job", {"fields": "price"}, "no field of the vertical job"),
        ("product", {"workers": -1}, "STRUCTOR_WORKERS takes"),
        ("product", {"overrides": {}}, "STRUCTOR_OVERRIDES takes"),
    ],
)
def test_an_invalid_option_is_named(vertical, options, message):
    with pytest.raises(StructorError, match=message):
        Extractor(vertical, **options)


def test_auto_is_explained(caplog):
    Extractor("auto").close()
    [message] = caplog.messages
    assert "cars" in message
    assert "['product', 'article']" in message


def test_only_the_selected_fields_are_filled_or_logged(caplog):
    caplog.set_level(logging.INFO)
    items, counts = extract_all("product", PRODUCT_PAGES, fields="sku", evidence=True)
    for product, (url, _) in zip(PRODUCTS, PRODUCT_PAGES, strict=True):
        assert items[url].sku == product.sku
        filled = {name for name, value in vars(items[url]).items() if value}
        assert filled == {"url", "sku", "evidence"}
        assert items[url].evidence.keys() == {"sku"}
    assert [name for name in counts if name.startswith("fields/")] == ["fields/sku"]
    assert caplog.messages == [
        "Learned shop.example (product): found sku; missing nothing"
    ]


def test_selecting_fields_leaves_a_known_site_known(tmp_path):
    expected, _ = extract_all("product", PRODUCT_PAGES, store=tmp_path)
    items, _ = extract_all("product", PRODUCT_PAGES, store=tmp_path, fields=["price"])
    assert {(item.price, item.currency, item.name) for item in items.values()} == {
        (product.price, "GBP", None) for product in PRODUCTS
    }
    items, counts = extract_all("product", PRODUCT_PAGES, store=tmp_path)
    assert items == expected
    assert counts["pages/compiled"] == len(PRODUCTS)


def add_scraped_at(annotation, **metadata):
    declaration = "scraped_at", annotation, field(default=None, metadata=metadata)
    return make_dataclass("TimedProduct", [declaration], bases=(Product,))


@pytest.mark.parametrize(
    ("vertical", "timestamp", "expected"),
    [
        ("product", True, "2026-03-04T05:06:07+00:00"),
        (add_scraped_at(datetime | None), False, FETCHED_AT),
        (add_scraped_at(date | None), False, date(2026, 3, 4)),
        (add_scraped_at(int), False, 1_772_600_767),
        (add_scraped_at(str, structor=False), False, None),
    ],
)
def test_scraped_at_is_the_time_of_the_response(vertical, timestamp, expected):
    with Extractor(vertical, timestamp=timestamp, allow=".") as extractor:
        [(_, item)] = extractor.process_pages([Page(*PRODUCT_PAGES[0], FETCHED_AT)])
    assert item.scraped_at == expected


def test_extract_item_gives_an_item_or_none():
    url, html = PRODUCT_PAGES[0]
    response = HtmlResponse(url, body=html, encoding="utf-8")
    assert extract_item(response, "product").price == PRODUCTS[0].price
    assert extract_item(response.replace(body=LISTING_PAGE[1]), Book) is None
    assert extract_item(response.replace(status=404), "product") is None
    assert extract_item(TextResponse(url, body=b"{}"), "product") is None
    with pytest.raises(TypeError, match="takes a Scrapy response"):
        extract_item(html, "product")
