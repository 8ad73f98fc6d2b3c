"""What a site's first pages happen to show does not limit what its later ones give."""

from dataclasses import asdict, replace
from itertools import count

import pytest

from scrapy_structor import Extractor
from tests.support.shop_pages import (
    build_product,
    get_attributes,
    hash_name,
    render_next_data,
    render_product_markup,
    render_product_page,
)

FIRST = [build_product(number) for number in range(6)]
LATE = [build_product(number) for number in (20, 21)]
ORDINARY = [build_product(number) for number in range(30, 34)]
HOSTS = (f"https://shop{number}.example" for number in count())


@pytest.fixture(scope="module")
def extractor():
    with Extractor("product") as extractor:
        yield extractor


def extract_singly(extractor, host, render, products):
    """One page at a time, so that each meets the selectors that the last one left."""
    pages = ([(host + product.path, render(product))] for product in products)
    return [item for page in pages for item in extractor.extract(page)]


def extract_compiled(extractor, host, render, products):
    before = extractor.stats.counts.get("pages/compiled", 0)
    items = extract_singly(extractor, host, render, products)
    assert extractor.stats.counts.get("pages/compiled", 0) - before == len(products)
    return items


def learn_site(extractor, render, first=FIRST):
    host = next(HOSTS)
    items = list(
        extractor.extract((host + product.path, render(product)) for product in first)
    )
    assert len(items) == len(first)
    return host


def extract_late_items(extractor, usual, changed):
    """The changed pages' items. Usual ones stay as they were, and need no model."""
    host = learn_site(extractor, usual)
    before = extract_compiled(extractor, host, usual, ORDINARY)
    assert get_column(before, "price") == get_column(ORDINARY, "price")
    items = extract_singly(extractor, host, changed, LATE)
    assert extract_compiled(extractor, host, usual, ORDINARY) == before
    return items


def get_column(items, name):
    return [getattr(item, name) for item in items]


def omit_row(label, **parts):
    def render(product):
        rows = {
            key: value for key, value in get_attributes(product).items() if key != label
        }
        return render_product_page(
            product, rows=rows, **{k: part(product) for k, part in parts.items()}
        )

    return render


def render_with_markup(product):
    return render_product_page(product, head=render_product_markup(product))


def test_a_brand_that_the_first_pages_share_is_still_their_brand(extractor):
    host = next(HOSTS)
    first = [replace(product, brand="Norvale") for product in FIRST]
    items = extractor.extract(
        (host + product.path, render_product_page(product)) for product in first
    )
    assert get_column(items, "brand") == ["Norvale"] * len(first)
    # The brand is near the stock line, so it is a fixed text until three pages differ.
    later = extract_singly(extractor, host, render_product_page, ORDINARY[:3])
    later += extract_compiled(extractor, host, render_product_page, ORDINARY[3:])
    assert get_column(later, "brand") == get_column(ORDINARY, "brand")


LATE_FIELDS = {
    "a row": ("gtin", "EAN", render_product_page),
    "a label": (
        "sku",
        "Product code",
        omit_row("Product code", below=lambda product: f"<p>SKU: {product.sku}</p>"),
    ),
    "a class name": (
        "brand",
        "Brand",
        omit_row(
            "Brand",
            above=lambda product: f'<p class="product-brand">{product.brand}</p>',
        ),
    ),
    "markup": (
        "gtin",
        "EAN",
        omit_row(
            "EAN",
            head=lambda product: render_product_markup(product, gtin13=product.gtin),
        ),
    ),
    "embedded JSON": (
        "sku",
        "Product code",
        omit_row(
            "Product code",
            head=lambda product: render_next_data(
                product={"id": 7, "name": product.name, "sku": product.sku}
            ),
        ),
    ),
}


@pytest.mark.parametrize("source", LATE_FIELDS)
def test_a_field_that_first_appears_late_is_found(extractor, source):
    name, label, changed = LATE_FIELDS[source]
    items = extract_late_items(extractor, omit_row(label), changed)
    assert get_column(items, name) == get_column(LATE, name)


def test_a_missing_row_leaves_its_field_empty_and_shifts_no_other(extractor):
    items = extract_late_items(extractor, render_product_page, omit_row("Brand"))
    assert [(item.brand, item.sku, item.gtin) for item in items] == [
        (None, product.sku, product.gtin) for product in LATE
    ]


def render_sale_banner(product):
    text = f"Sale price: <b>£{product.price - 10}</b>"
    banner = f'<div class="{hash_name("deal")}">{text}</div>'
    return render_product_page(
        product, price=f"<del>£{product.price}</del>", above=banner
    )


def render_sale_below_price(product):
    banner = f'<div class="special-price">Now only £{product.price - 10}</div>'
    return render_product_page(product, below=banner)


@pytest.mark.parametrize("sale", [render_sale_banner, render_sale_below_price])
def test_a_sale_price_elsewhere_than_the_usual_price_is_the_price(extractor, sale):
    items = extract_late_items(extractor, render_product_page, sale)
    assert get_column(items, "price") == [product.price - 10 for product in LATE]


def render_sold_out(product, head=""):
    notice = f'<div class="{hash_name("alert")}">Sold out</div>'
    return render_product_page(product, head=head, stock="", above=notice, button="")


@pytest.mark.parametrize(
    ("usual", "changed"),
    [
        (render_product_page, render_sold_out),
        (lambda product: render_product_page(product, stock=""), render_sold_out),
        (
            render_with_markup,
            lambda product: render_sold_out(product, render_product_markup(product)),
        ),
    ],
    ids=["after in stock", "after nothing", "against the markup"],
)
def test_a_sold_out_notice_that_first_appears_late_is_extracted(
    extractor, usual, changed
):
    items = extract_late_items(extractor, usual, changed)
    assert get_column(items, "availability") == ["OutOfStock"] * len(LATE)


@pytest.mark.parametrize(
    "stale",
    [
        lambda product: replace(product, price=product.price + 7),
        lambda product: build_product(product.number + 3),
    ],
    ids=["an old price", "another product"],
)
def test_markup_that_goes_stale_late_loses_to_the_page(extractor, stale):
    def changed(product):
        return render_product_page(product, head=render_product_markup(stale(product)))

    items = extract_late_items(extractor, render_with_markup, changed)
    for name in ("name", "price", "brand", "sku"):
        assert get_column(items, name) == get_column(LATE, name)


def test_a_price_that_is_stale_in_every_page_s_markup_loses_the_vote(extractor):
    def stale(product):
        return render_product_page(
            product,
            head=render_product_markup(replace(product, price=product.price + 7)),
        )

    items = extract_compiled(extractor, learn_site(extractor, stale), stale, ORDINARY)
    assert get_column(items, "price") == get_column(ORDINARY, "price")


def test_compiled_selectors_give_what_the_model_would(extractor):
    renderers = [
        render_product_page,
        omit_row("EAN"),
        render_sale_banner,
        render_sold_out,
        omit_row("Brand"),
    ]
    products = [build_product(number) for number in range(10, 20)]

    def render_mixed(product):
        return renderers[product.number % len(renderers)](product)

    host = learn_site(extractor, render_product_page)
    before = extractor.stats.counts.get("pages/compiled", 0)
    compiled = extract_singly(extractor, host, render_mixed, products)
    assert extractor.stats.counts["pages/compiled"] - before >= len(renderers)
    with Extractor("product", compile=False) as model:
        items = model.extract(
            (host + product.path, render_mixed(product)) for product in products
        )
        by_model = {item.url: asdict(item) for item in items}
        assert "pages/compiled" not in model.stats.counts
    assert {item.url: asdict(item) for item in compiled} == by_model
