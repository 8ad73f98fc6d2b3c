"""A page that differs from the checked ones gives the model's values."""

import logging
import random
import shutil
from contextlib import closing
from decimal import Decimal
from itertools import batched

import pytest

from benchmarks.mutations import MUTATIONS, mutate_page
from scrapy_structor import Extractor
from scrapy_structor.induction import audit
from scrapy_structor.induction.audit import (
    MIN_AUDIT_INTERVAL,
    MODEL_LOADING_INTERVAL,
    AuditSchedule,
)
from scrapy_structor.induction.site_state import SiteCounters
from scrapy_structor.storage.factory import open_store
from scrapy_structor.storage.records import add_counters, list_site_groups
from tests.support.shop_pages import build_product, render_next_data

LEARNED_PAGE_COUNT = 24
IN_STOCK = '<p class="stock">In stock</p>'
REVIEW = "<p>{}</p>".format("A reader found it sturdy and easy to clean. " * 1100)
EMPTY_STATE = render_next_data(product={"gtin": None})
SALE = '<div><del>$85.00</del> <span class="now">Sale price: $59.00</span></div>'


def render_page(
    number,
    *,
    name=None,
    price=None,
    stock=IN_STOCK,
    button="<button>Add to cart</button>",
    footer=EMPTY_STATE,
    host="shop.example",
):
    product = build_product(number)
    title = "Indigo Stool Pro" if name else product.name
    return (
        f"https://{host}/p/{number}",
        f"""<html lang="en"><head><title>{title} | Kitchen Shop</title></head>
<body>
<nav><a href="/">Home</a> <a href="/cart">Cart</a></nav><main class="product">
<h1>{name or product.name}</h1><div class="prices">
<span class="price">{price or f"${product.price}"}</span></div>{stock}<form>{button}
</form><table><tr><th>Brand</th><td>{product.brand}</td></tr>
<tr><th>SKU</th><td>{product.sku}</td></tr></table></main>
<section><h2>Reviews</h2>{REVIEW}</section><div>{footer}</div></body></html>""",
    )


@pytest.fixture(scope="module")
def learned_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("learned")
    with Extractor("product", store=store, workers=0) as extractor:
        list(extractor.extract(map(render_page, range(LEARNED_PAGE_COUNT))))
        assert extractor.stats.counts["pages/compiled"] > 0
    return store


@pytest.fixture(scope="module")
def uncompiled(learned_store, tmp_path_factory):
    store = shutil.copytree(learned_store, tmp_path_factory.mktemp("copy") / "store")
    with Extractor("product", store=store, compile=False, workers=0) as extractor:
        yield extractor


@pytest.fixture
def extractor(learned_store, tmp_path):
    store = shutil.copytree(learned_store, tmp_path / "store")
    with Extractor("product", store=store, workers=0) as extractor:
        yield extractor


def extract_item(extractor, page):
    [item] = extractor.extract([page])
    return item


# The changed parts of a page, and the expected values.
CHANGES = {
    "raised cents": ({"price": "$85<sup>50</sup>"}, {"price": Decimal("85.50")}),
    "cents in a span": ({"price": "$85<span>.50</span>"}, {"price": Decimal("85.50")}),
    "bold word": ({"name": "Indigo <b>Stool</b> Pro"}, {"name": "Indigo Stool Pro"}),
    "line break": ({"name": "Indigo<br>Stool Pro"}, {"name": "Indigo Stool Pro"}),
    "trademark": (
        {"name": "Indigo<sup>®</sup> Stool Pro"},
        {"name": "Indigo® Stool Pro"},
    ),
    "hidden attribute": (
        {"stock": '<p class="stock" hidden>In stock</p><p>Out of stock</p>'},
        {"availability": "OutOfStock"},
    ),
    "display none": (
        {
            "stock": '<p class="stock" style="display:none">In stock</p>'
            "<p>Out of stock</p>"
        },
        {"availability": "OutOfStock"},
    ),
    "negation": (
        {"stock": '<p class="stock">In stock: <b>no</b></p>'},
        {"availability": "OutOfStock"},
    ),
    "disabled button": (
        {"stock": "", "button": "<button disabled>Sold out</button>"},
        {"availability": "OutOfStock"},
    ),
    "distant sale price": (
        {"price": "$85.00", "footer": SALE},
        {"price": Decimal("59.00")},
    ),
    "distant new field": (
        {"footer": "<p>EAN: 4006381333931</p>"},
        {"gtin": "4006381333931"},
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_first_changed_page_goes_to_the_model_and_is_right(extractor, change):
    parts, expected = CHANGES[change]
    item = extract_item(extractor, render_page(40, **parts))
    assert extractor.stats.counts["pages/model"] == 1
    assert {name: getattr(item, name) for name in expected} == expected


def test_mutated_pages_give_the_same_items_without_selectors(extractor, uncompiled):
    rng = random.Random(0)
    pages = []
    for number, mutation in enumerate(MUTATIONS * 3, 100):
        url, html = render_page(number)
        product = build_product(number)
        values = product.name, f"${product.price}", "In stock", product.sku
        pages.append((url, mutate_page(html, values, mutation, rng)))
    for batch in batched(pages, len(MUTATIONS), strict=True):
        actual = {item.url: item for item in extractor.extract(batch)}
        assert actual == {item.url: item for item in uncompiled.extract(batch)}


def test_new_structure_goes_to_the_model_once(extractor):
    pages = [
        render_page(n, footer='<p class="gift">Gift wrap</p>') for n in range(40, 60)
    ]
    assert len(list(extractor.extract(pages))) == len(pages)
    assert extractor.stats.counts["pages/model"] == 1


def test_recrawled_page_that_differs_only_in_visibility_goes_to_the_model(extractor):
    for attribute in "", " hidden":
        stock = f"{IN_STOCK}<p{attribute}>Out of stock</p>"
        extract_item(extractor, render_page(40, stock=stock))
    assert extractor.stats.counts["pages/model"] == 2


def test_short_recrawls_add_up_to_one_audit(learned_store, tmp_path):
    store_path = shutil.copytree(learned_store, tmp_path / "store")
    earlier = SiteCounters(MODEL_LOADING_INTERVAL - LEARNED_PAGE_COUNT - 150)
    with closing(open_store(store_path)) as store:
        add_counters(store, dict.fromkeys(list_site_groups(store), earlier))
    audit_counts = []
    for _ in range(3):
        with Extractor("product", store=store_path, workers=0) as extractor:
            list(extractor.extract([render_page(40)] * 60))
            audit_counts.append(extractor.stats.counts.get("audits/total", 0))
    assert audit_counts == [0, 0, 1]


def test_slow_crawl_loads_the_model_for_audits(monkeypatch):
    schedule = AuditSchedule()
    assert not any(schedule.count_page(False) for _ in range(MIN_AUDIT_INTERVAL))
    monkeypatch.setattr(audit, "MODEL_LOADING_DELAY", 0)
    assert schedule.count_page(False)


def test_audit_relearns_a_site_that_changed_in_no_feature(extractor, caplog):
    """A value for a key that a script's JSON already had is no feature."""

    def render_page_with_gtin(number):
        product = build_product(number)
        state = {"title": product.name, "sku": product.sku, "gtin": product.gtin}
        return render_page(number, footer=render_next_data(product=state))

    extractor.preload_model()
    numbers = range(100, 100 + MIN_AUDIT_INTERVAL + 24)
    with caplog.at_level(logging.INFO):
        items = list(extractor.extract(map(render_page_with_gtin, numbers)))
    counts = extractor.stats.counts
    assert len(items) == len(numbers)
    assert (counts["audits/failed"], counts["sites/relearned"]) == (1, 1)
    assert "disagree on gtin" in caplog.text
    expected = [build_product(number).gtin for number in numbers[MIN_AUDIT_INTERVAL:]]
    assert [item.gtin for item in items[MIN_AUDIT_INTERVAL:]] == expected
