"""The `product_list` vertical, with the shipped model."""

from dataclasses import asdict
from decimal import Decimal

import pytest
from parsel import Selector
from zyte_common_items import ProductList as ZyteProductList

from scrapy_structor import Extractor
from scrapy_structor.verticals import ListedProduct
from tests.support.crawling import run_crawl, run_scrapy, serve_pages

URL = "https://teas.example/green-tea"
NAMES = [
    f"{style} {tea}"
    for style in ("Organic", "Roasted", "Spring Harvest")
    for tea in ("Sencha Leaves", "Jasmine Pearls", "Matcha Powder", "Gunpowder Tea")
]
ACCESSORIES = ["Cast Iron Teapot", "Bamboo Whisk", "Glass Tea Cup"]
PAGINATION = """<nav class="pagination"><span class="current">1</span>
<a href="?page=2">2</a> <a href="?page=3">3</a> <a href="?page=2">Next</a></nav>"""


def get_slug(name):
    return name.lower().replace(" ", "-")


def render_card(name, prices):
    slug = get_slug(name)
    return f"""<li class="product">
    <a href="/tea/{slug}"><img src="/blank.gif" data-src="/img/{slug}.jpg" alt=""></a>
    <a class="brand" href="/brands/hillside">Hillside</a>
    <h3><a href="/tea/{slug}">{name}</a></h3><div class="prices">{prices}</div>
    <a class="button" href="/cart?add={slug}">Add to cart</a></li>"""


def render_cards(names, prices="<span>£{0}.50</span>"):
    return "".join(
        render_card(name, prices.format(amount, amount + 4))
        for amount, name in enumerate(names, 10)
    )


def render_page(content):
    return f"""<html lang="en"><body><header><nav><a href="/">Home</a>
    <a href="/green-tea">Green tea</a> <a href="/cart">Cart £0.00</a></nav></header>
    <main>{content}</main>
    <aside class="recently-viewed carousel"><h2>Recently viewed</h2>
    <ul>{render_cards(ACCESSORIES)}</ul></aside>
    <footer><a href="/about">About us</a></footer></body></html>"""


def render_listing(cards=None, pagination=PAGINATION):
    return render_page(
        '<h1>Green tea</h1><div class="toolbar">Sort by</div>'
        f'<ul class="products">{cards or render_cards(NAMES)}</ul>{pagination}'
    )


DETAIL_PAGE = render_page(
    """<script type="application/ld+json">{"@type": "Product",
    "name": "Organic Sencha Leaves 100 g",
    "offers": {"@type": "Offer", "price": "8.50", "priceCurrency": "GBP"}}</script>
    <h1>Organic Sencha Leaves 100 g</h1><img src="/img/sencha.jpg">
    <p class="price">£8.50</p><p>In stock</p><p>SKU: TEA-1042</p>
    <form><input name="quantity"><button>Add to cart</button></form>
    <h2>Description</h2><p>Steamed leaves from the first harvest of the year, with a
    sweet and grassy taste. Brew them for one minute in water at 70 degrees.</p>"""
)


def extract_items(html, vertical="product_list", url=URL, **options):
    with Extractor(vertical, workers=0, **options) as extractor:
        return list(extractor.extract([(url, html)]))


def test_extracts_only_the_main_list():
    [item] = extract_items(render_listing())
    assert item.products == [
        ListedProduct(
            f"https://teas.example/tea/{get_slug(name)}",
            name,
            Decimal(f"{amount}.50"),
            "GBP",
            f"https://teas.example/img/{get_slug(name)}.jpg",
        )
        for amount, name in enumerate(NAMES, 10)
    ]
    assert item.next_page_url == f"{URL}?page=2"


@pytest.mark.parametrize(
    "prices",
    [
        "<del>£{1}.00</del> <span>£{0}.50</span>",
        '<span class="price">£{0}.50</span> <span class="old-price">£{1}.00</span>',
        '<span>{0},50 €</span> <small class="unit">{1}0,00 € / kg</small>',
        "<span>${0}.50</span> <p>or 4 payments of $3.10</p>",
        "<span>${0}<sup>50</sup></span>",
    ],
)
def test_extracts_the_current_price(prices):
    [item] = extract_items(render_listing(render_cards(NAMES, prices)))
    expected = [Decimal(f"{amount}.50") for amount in range(10, 22)]
    assert [product.price for product in item.products] == expected


def test_merges_cards_across_rows():
    rows = (render_cards(NAMES[start : start + 4]) for start in (0, 4, 8))
    html = render_listing("".join(f'<div class="row">{row}</div>' for row in rows))
    [item] = extract_items(html)
    assert [product.name for product in item.products] == NAMES


def test_last_page_has_no_next_page():
    pagination = """<nav class="pagination"><a href="?page=2">Previous</a>
    <a href="?page=1">1</a> <a href="?page=2">2</a> <span>3</span></nav>"""
    [item] = extract_items(render_listing(pagination=pagination), url=f"{URL}?page=3")
    assert item.next_page_url is None


@pytest.mark.parametrize(
    "html",
    [
        DETAIL_PAGE,
        "<h1>Blog</h1>"
        + "".join(
            f'<article><a href="/blog/{get_slug(name)}"><img src="/{n}.jpg">'
            f"<h2>How to brew {name}</h2></a><time>3 May 2025</time></article>"
            for n, name in enumerate(NAMES)
        ),
        "<h1>Sign in</h1><form><input type=password><button>Sign in</button></form>",
        "",
        "<a href='http://['>$5.00</a>",
    ],
    ids=["detail page", "blog index", "login page", "empty page", "malformed link"],
)
def test_other_pages_give_no_item(html):
    with Extractor("product_list", workers=0) as extractor:
        assert list(extractor.extract([(URL, html)])) == []
        assert extractor.stats.counts["pages/not_detail"] == 1


def test_allow_declares_a_listing():
    [item] = extract_items(DETAIL_PAGE, allow="green-tea")
    assert [product.name for product in item.products] == ACCESSORIES


def test_evidence_locates_the_list_and_the_next_page():
    [item] = extract_items(html := render_listing(), evidence=True)
    select = Selector(html).xpath
    assert select(item.evidence["products"]["xpath"]).attrib["class"] == "products"
    assert select(item.evidence["next_page_url"]["xpath"]).get() == "?page=2"


def test_min_confidence_applies_to_each_product():
    assert extract_items(render_listing(), min_confidence=0.8)[0].products
    assert extract_items(render_listing(), min_confidence=1) == []


def test_fills_the_zyte_class():
    [item] = extract_items(render_listing(), ZyteProductList)
    assert [product.name for product in item.products] == NAMES
    assert item.paginationNext.url == f"{URL}?page=2"


def test_worker_process_gives_the_same_item():
    with Extractor("product_list", workers=1) as extractor:
        [item] = extractor.extract([(URL, render_listing())])
    assert asdict(item) == asdict(extract_items(render_listing())[0])


def test_crawl_chooses_the_vertical_of_each_page(tmp_path):
    pages = {"/green-tea": render_listing(), "/tea/sencha": DETAIL_PAGE}
    with serve_pages(pages) as base_url:
        urls = [base_url + path for path in pages]
        result = run_crawl(
            tmp_path, urls, STRUCTOR_VERTICAL=["product_list", "product"]
        )
    listing, product = map(result.items_by_path.get, pages)
    assert (listing["vertical"], product["vertical"]) == ("product_list", "product")
    assert [row["name"] for row in listing["products"]] == NAMES
    assert result.stats["structor/fields/products"] == 1
    assert "torch" not in result.modules


def test_extract_command_prints_the_products(tmp_path):
    (tmp_path / "listing.html").write_text(render_listing(), encoding="utf-8")
    result = run_scrapy(
        tmp_path, "structor-extract", "listing.html", STRUCTOR_VERTICAL="product_list"
    )
    assert all(name in result.stdout for name in NAMES)
