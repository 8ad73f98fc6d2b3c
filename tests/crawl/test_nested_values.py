"""Several item classes and nested values, in each feed format and across a resume."""

import csv
import gzip
import io
import json
import resource
from dataclasses import dataclass, field
from decimal import Decimal
from xml.etree import ElementTree

import pytest
import zyte_common_items as zyte

from scrapy_structor.values.variant import Variant
from scrapy_structor.verticals import Book, Product, load_vertical
from scrapy_structor.verticals.product_list import ListedProduct, ProductList
from tests.support.crawling import (
    BOOKS,
    PATHS,
    UrlListSpider,
    read_json_lines,
    run_crawl,
)

TEXT = 'First, "quoted" | <b>&amp;\n\nZweiter Absatz: größer\n' + "long " * 30_000
FORMATS = ("jsonl", "json", "xml", "csv")
# By URL, some fields of the spider's items as JSON has them.
EXPECTED = {
    "product": {
        "vertical": "product",
        "description": TEXT,
        "variants": [
            {
                "name": "S | red",
                "sku": None,
                "gtin": None,
                "price": "9.50",
                "availability": None,
            }
        ],
    },
    "list": {
        "products": [
            {
                "url": "/1",
                "name": '=1+1\n"',
                "price": "2.00",
                "currency": None,
                "image_url": None,
            }
        ]
    },
    "zyte": {"brand": {"name": "Norvale"}, "images": [{"url": "https://a.example/1"}]},
    "stocked": {"stock": {"Leeds": ["1.5"]}},
}


@dataclass
class StockedBook(Book):
    stock: dict = field(default_factory=dict)


class NestedItemSpider(UrlListSpider):
    name = "nested-item"

    def parse(self, response):
        if size := self.settings.getint("MAX_FILE_SIZE"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        yield from [
            load_vertical("product").create_item(
                {
                    "url": "product",
                    "vertical": "product",
                    "description": TEXT,
                    "variants": [Variant("S | red", price=Decimal("9.50"))],
                },
                extra_names=["vertical"],
            ),
            ProductList("list", [ListedProduct("/1", '=1+1\n"', Decimal("2.00"))]),
            zyte.Product(
                url="zyte",
                brand=zyte.Brand(name="Norvale"),
                images=[zyte.Image(url="https://a.example/1")],
            ),
            StockedBook("stocked", title="a\x0bb", stock={"Leeds": [Decimal("1.5")]}),
        ]


def read_csv(text):
    limit = csv.field_size_limit(len(text))
    rows = list(csv.DictReader(io.StringIO(text)))
    csv.field_size_limit(limit)
    assert all(None not in (*row, *row.values()) for row in rows), "a ragged row"
    return rows


def convert_element(element):
    if not len(element):
        return element.text
    if element[0].tag in ("value", "item"):
        return list(map(convert_element, element))
    return {child.tag: convert_element(child) for child in element}


def read_feed(path):
    """Returns the items by URL."""
    text = path.read_text("utf-8", newline="")
    match path.suffix:
        case ".jsonl":
            items = read_json_lines(path)
        case ".json":
            items = json.loads(text)
        case ".xml":
            items = convert_element(ElementTree.fromstring(text))
        case ".csv":
            items = [
                {k: json.loads(v) if v[:1] in ("[", "{") else v for k, v in row.items()}
                for row in read_csv(text)
            ]
    assert len({item["url"] for item in items}) == len(items)
    return {item["url"]: item for item in items}


def check_nested_values(path):
    items = read_feed(path)
    for url, expected in EXPECTED.items():
        assert {name: items[url][name] for name in expected} == expected


def build_settings(mode):
    return {
        "FEEDS": {f"feed.{name}": {"format": name, "mode": mode} for name in FORMATS},
        "STRUCTOR_VERTICAL": ["product_list", "zyte_common_items.Product"],
    }


@pytest.fixture(scope="module")
def result(module_directory):
    return run_crawl(
        module_directory, ["data:,"], NestedItemSpider, **build_settings("create")
    )


@pytest.mark.parametrize("extension", FORMATS)
def test_nested_values_and_long_text_survive(result, extension):
    check_nested_values(result.directory / f"feed.{extension}")


def test_xml_has_no_invalid_character_and_no_text_for_none(result):
    item = read_feed(result.directory / "feed.xml")["stocked"]
    assert (item["title"], item["publisher"]) == ("a\ufffdb", None)


def test_a_resumed_crawl_writes_them_from_the_journal(tmp_path):
    """Every feed is too full for the first item, so all come from the journal."""
    size = 1_000_000
    padding = " " * (size - 1000)
    (tmp_path / "feed.jsonl").write_text(f'{{"url": "earlier"}}{padding}\n')
    (tmp_path / "feed.json").write_text(f'[{padding}{{"url": "earlier"}}]')
    (tmp_path / "feed.csv").write_text(f"url,note\r\nearlier,{padding}\r\n")
    (tmp_path / "feed.xml").write_text(
        f'<?xml version="1.0"?><items>{padding}<item><url>earlier</url></item></items>'
    )
    settings = build_settings("append") | {"JOBDIR": "job"}
    run_crawl(
        tmp_path,
        ["data:,"],
        NestedItemSpider,
        options={"status": 1},
        MAX_FILE_SIZE=size,
        **settings,
    )
    result = run_crawl(tmp_path, [], NestedItemSpider, **settings)
    assert result.find_log_lines("Took over 4 items")
    assert result.find_log_lines("ERROR") == []
    for extension in FORMATS:
        check_nested_values(tmp_path / f"feed.{extension}")
        assert "earlier" in read_feed(tmp_path / f"feed.{extension}")


class TwoVerticalSpider(UrlListSpider):
    name = "two-vertical"

    def request(self, url):
        vertical = "book" if PATHS[0] in url else "product"
        return super().request(url).replace(meta={"structor": vertical})


def test_a_csv_stream_has_the_columns_of_every_vertical(tmp_path, shop, warm_store):
    gzip_plugin = "scrapy.extensions.postprocessing.GzipPlugin"
    result = run_crawl(
        tmp_path,
        [shop + path for path in PATHS[:2]],
        TwoVerticalSpider,
        store=warm_store,
        STRUCTOR_VERTICAL=["book", "product"],
        FEEDS={
            "all.csv.gz": {"format": "csv", "postprocessing": [gzip_plugin]},
            "products.csv": {
                "format": "csv",
                "item_classes": [f"{Product.__module__}.Product"],
            },
        },
    )
    text = gzip.decompress((tmp_path / "all.csv.gz").read_bytes()).decode()
    rows = {row["vertical"]: row for row in read_csv(text)}
    assert rows["book"]["isbn_13"] == BOOKS[PATHS[0]].isbn_13
    assert rows["product"]["name"] == BOOKS[PATHS[1]].title
    assert rows["book"].keys() == {name for item in result.items for name in item}
    [product] = read_feed(tmp_path / "products.csv").values()
    assert "isbn_13" not in product
