"""The classes of zyte-common-items as verticals."""

import csv
import json
from datetime import UTC, datetime
from decimal import Decimal

import attrs
import pytest
import zyte_common_items as zyte
from zyte_common_items.serialization import ZCEItemAdapter

from scrapy_structor.errors import SettingError
from scrapy_structor.schema.item_schema import ItemSource
from scrapy_structor.verticals import ListedProduct, Variant, load_vertical
from tests.support.articles import build_article, list_paragraphs
from tests.support.crawling import run_crawl, serve_pages
from tests.support.shop_pages import build_product, render_job_page, render_product_page

URL = "https://shop.example/a"
DOWNLOADED = {"dateDownloaded": "2024-06-15T12:00:00Z"}
METADATA = DOWNLOADED | {"probability": 0.9}


def convert(reference, texts=None, **values):
    source = ItemSource(datetime(2024, 6, 15, 12, 0, 0, 5, UTC), 0.9, texts or {})
    item = load_vertical(reference).create_item({"url": URL, **values}, source=source)
    return ZCEItemAdapter(item).asdict()


def test_product_formats():
    assert convert(
        "zyte_common_items.Product",
        {"price": ["KD 8.125"]},
        price=Decimal("8.125"),
        currency="KWD",
        regular_price=Decimal(10),
        brand="Elm",
        gtin="036000291452",
        availability="PreOrder",
        image_url=f"{URL}.jpg",
        breadcrumbs=["Toys"],
        rating=Decimal("4.5"),
        variants=[Variant("S", price=Decimal(9), availability="OutOfStock")],
    ) == {
        "url": URL,
        "price": "8.125",
        "currency": "KWD",
        "currencyRaw": "KD",
        "regularPrice": "10.00",
        "brand": {"name": "Elm"},
        "gtin": [{"type": "upc", "value": "036000291452"}],
        "mainImage": {"url": f"{URL}.jpg"},
        "breadcrumbs": [{"name": "Toys"}],
        "aggregateRating": {"ratingValue": 4.5},
        "variants": [
            {
                "name": "S",
                "price": "9.00",
                "currency": "KWD",
                "availability": "OutOfStock",
            }
        ],
        "metadata": METADATA,
    }


@pytest.mark.parametrize(
    ("timestamp", "expected"),
    [
        ("2024-03-14", "2024-03-14T00:00:00"),
        ("2024-03-14T15:30+00:00", "2024-03-14T15:30:00Z"),
        ("2024-03-14T15:30:05-08:00", "2024-03-14T15:30:05-08:00"),
        ("2024-03", None),
    ],
)
def test_article_formats(timestamp, expected):
    texts = {"date_published": ["March"]}
    item = convert(zyte.Article, texts, date_published=timestamp, author=["Ann Roe"])
    assert (item.get("datePublished"), item["datePublishedRaw"]) == (expected, "March")
    assert item["authors"] == [{"name": "Ann Roe"}]


def test_job_posting_formats():
    values = {"title": "Cook", "company": "Elm", "location": "Bath", "salary": "£12/h"}
    assert convert(zyte.JobPosting, **values) == {
        "url": URL,
        "jobTitle": "Cook",
        "hiringOrganization": {"name": "Elm"},
        "jobLocation": {"raw": "Bath"},
        "baseSalary": {"raw": "£12/h"},
        "metadata": METADATA,
    }


def test_product_list_formats():
    products = [ListedProduct(f"{URL}/1", "Mug", Decimal("4.5"), "EUR")]
    assert convert(zyte.ProductList, products=products, next_page_url=f"{URL}?p=2") == {
        "url": URL,
        "products": [
            {"url": f"{URL}/1", "name": "Mug", "price": "4.50", "currency": "EUR"}
        ],
        "paginationNext": {"url": f"{URL}?p=2"},
        "metadata": DOWNLOADED,
    }


@attrs.define(kw_only=True)
class Appliance(zyte.Product):
    warranty: str | None = None
    shelf: str | None = attrs.field(default=None, metadata={"structor": False})


def test_subclass_adds_fields():
    schema = load_vertical(Appliance)
    assert schema.field_names[-2:] == ["variants", "warranty"]
    item = schema.create_item({"url": URL, "brand": "Elm", "warranty": "2 years"})
    assert item == Appliance(url=URL, brand=zyte.Brand("Elm"), warranty="2 years")


def test_fields_are_selected_by_their_own_names():
    schema = load_vertical(zyte.Product).select_fields(["aggregateRating", "mainImage"])
    assert [f.name for f in schema.fields] == ["image_url", "rating", "review_count"]


def test_vertical_name_keeps_the_exact_class():
    item = load_vertical(zyte.Product).create_item({"url": URL}, None, ["vertical"])
    assert type(item) is zyte.Product
    assert ZCEItemAdapter(item)["vertical"] == "product"


def test_unsupported_class_is_rejected():
    with pytest.raises(SettingError, match="RealEstate cannot be a vertical"):
        load_vertical(zyte.RealEstate)


def test_crawl_passes_the_packages_pipeline_and_the_feeds(tmp_path):
    sizes = '<select name="size"><option>1 L</option><option>2 L</option></select>'
    goods = {f"/p/{number}": build_product(number) for number in range(3)}
    pages = {
        path: render_product_page(entry, below=sizes) for path, entry in goods.items()
    }
    pipeline = "zyte_common_items.pipelines.DropLowProbabilityItemPipeline"
    with serve_pages(pages) as origin:
        run = run_crawl(
            tmp_path,
            [origin + path for path in pages],
            STRUCTOR_VERTICAL=[
                "zyte_common_items.Product",
                "zyte_common_items.ProductList",
            ],
            ITEM_PIPELINES={pipeline: 500},
            FEEDS={"feed.json": {"format": "json"}, "feed.csv": {"format": "csv"}},
        )
    assert run.stats["drop_low_probability_item/kept/Product"] == 3
    items = zyte.Product.from_list(json.loads((tmp_path / "feed.json").read_text()))
    for item in items:
        assert item.price == str(goods[item.url.removeprefix(origin)].price)
        assert [variant.name for variant in item.variants] == ["1 L", "2 L"]
        assert item.metadata.get_date_downloaded_parsed() <= datetime.now(UTC)
    assert [item["vertical"] for item in run.items] == ["product"] * 3
    with (tmp_path / "feed.csv").open() as file:
        assert [row["vertical"] for row in csv.DictReader(file)] == ["product"] * 3


def test_articles_and_job_postings_pass_a_worker_and_a_redis_store(tmp_path, redis_url):
    pages = {
        "/news/1": build_article(1).html,
        "/jobs/1": render_job_page("Posted 2024-03-14"),
    }
    with serve_pages(pages) as origin:
        run = run_crawl(
            tmp_path,
            [origin + path for path in pages],
            ADDONS={"zyte_common_items.Addon": 400, "scrapy_structor.Addon": 500},
            STRUCTOR_VERTICAL="zyte_common_items.Article,zyte_common_items.JobPosting",
            STRUCTOR_ALLOW=".",
            STRUCTOR_STORE=redis_url,
            STRUCTOR_WORKERS=1,
            STRUCTOR_DEVICE="cpu",
        )
    assert run.stats["structor/batches/in_workers"]
    article = zyte.Article.from_dict(run.items_by_path["/news/1"])
    assert article.headline == "Pier 1 is closed"
    assert list_paragraphs(1)[-1] in article.articleBody
    job = zyte.JobPosting.from_dict(run.items_by_path["/jobs/1"])
    assert job.jobTitle == "Senior Data Engineer"
    assert job.hiringOrganization.name == "Halden Logistics"
    assert job.datePublished == "2024-03-14T00:00:00"
