import random
from copy import deepcopy
from dataclasses import replace
from decimal import Decimal

import pytest

from pretraining.edits import EDITS, dom, edit_page, hash_names, make_not_found_page
from pretraining.edits.editor import PHRASES, PageEditor
from pretraining.edits.jobs import add_relative_date
from pretraining.edits.money import MoneyFormat
from scrapy_structor.dom.page import Page
from scrapy_structor.labels.label import Label, LabelledPage
from scrapy_structor.values.text import normalize_key
from tests.support import shop_pages

PRODUCT = shop_pages.build_product(1)


def create_page(html, **labels):
    return LabelledPage(Page("https://shop.example/p/1", html), labels)


PAGES = {
    "product": create_page(
        shop_pages.render_product_page(PRODUCT, rows={"Product code": PRODUCT.sku}),
        name=Label([PRODUCT.name]),
        price=Label([f"£{PRODUCT.price}"], typed=[str(PRODUCT.price)]),
        regular_price=Label([]),
        brand=Label([]),
        rating=Label([]),
        review_count=Label([]),
        sku=Label([PRODUCT.sku]),
        availability=Label(["In stock"], typed=["InStock"]),
        image_url=Label([], typed=[f"https://shop.example{PRODUCT.image}"]),
    ),
    "job": create_page(
        shop_pages.render_job_page("Posted 4 May 2021"),
        title=Label(["Senior Data Engineer"]),
        company=Label(["Halden Logistics"]),
        date_posted=Label(["4 May 2021"], typed=["2021-05-04"]),
    ),
    "book": create_page(
        shop_pages.render_book_detail_page(),
        title=Label(["The Tidal Atlas"]),
        author=Label(["Imogen Tarrant"]),
        publisher=Label(["Greywater Press"]),
        publication_date=Label(["14 March 2021"], typed=["2021-03-14"]),
    ),
    "article": create_page(
        "<h1>Pier closes</h1><p>By <a>Ann Roe</a></p><p>4 May 2021</p><p>Old.</p>",
        headline=Label(["Pier closes"]),
        author=Label(["Ann Roe"]),
        date_published=Label(["4 May 2021"], typed=["2021-05-04"]),
    ),
    "recipe": create_page(
        shop_pages.render_recipe_page(),
        title=Label(["Red Lentil Soup"]),
        total_time=Label(["45 mins"], typed=["45"]),
        servings=Label(["4"], typed=["4"]),
        ingredients=Label(shop_pages.INGREDIENTS),
    ),
}


def get_visible_key(html):
    root = dom.parse_html(html)
    selectors = dom.find_hiding_selectors(root)
    for element in list(root.find("body").iter()):
        if element.tag == "script" or dom.is_hidden(element, selectors):
            dom.remove_element(element)
    return normalize_key(dom.get_text(root.find("body")))


@pytest.mark.parametrize("vertical", PAGES)
def test_shown_labels_are_visible_after_edits(vertical):
    original = PAGES[vertical]
    labels = deepcopy(original.labels)
    for seed in range(200):
        edited = edit_page(original, vertical, random.Random(seed))
        key = get_visible_key(edited.page.html)
        for field, label in edited.labels.items():
            assert all(normalize_key(text) in key for text in label.shown), (
                seed,
                field,
            )
    assert original.labels == labels


@pytest.mark.parametrize(
    ("vertical", "edit"), [(name, edit) for name in EDITS for edit in EDITS[name]]
)
def test_every_edit_applies(vertical, edit):
    page = PAGES[vertical]
    if edit is add_relative_date:
        page = replace(page, labels=page.labels | {"date_posted": Label([])})
    assert any(
        edit(PageEditor(page, dom.parse_html(page.page.html), random.Random(seed)))
        for seed in range(10)
    )


def test_edits_are_reproducible():
    first, second = (
        edit_page(PAGES["product"], "product", random.Random(3)) for _ in range(2)
    )
    assert (first.page.html, first.labels) == (second.page.html, second.labels)


def test_page_without_its_heading_is_not_edited():
    page = create_page(shop_pages.render_app_shell(), name=Label([PRODUCT.name]))
    assert edit_page(page, "product", random.Random(0)) is None
    assert make_not_found_page(page, random.Random(0)) is None


def test_not_found_page_keeps_only_the_header_and_footer():
    page = make_not_found_page(PAGES["product"], random.Random(0))
    assert (page.is_detail, page.labels) == (False, {})
    assert "Tableware" in page.page.html
    assert "About us" in page.page.html
    assert PRODUCT.name not in page.page.html
    assert PRODUCT.sku not in page.page.html


def test_hashed_names_match_their_style_rules():
    html = """<style>@media (min-width:1.5em){.badge{display:none;color:#fff}}</style>
    <p class="badge">Sold out</p><p class="d-none">Gone</p><p id="stock">In stock</p>"""
    hashed = hash_names(html, random.Random(0))
    assert "badge" not in hashed
    assert '"stock"' not in hashed
    assert "(min-width:1.5em)" in hashed
    assert "color:#fff" in hashed
    assert get_visible_key(hashed) == "instock"


@pytest.mark.parametrize(
    ("text", "amount", "expected"),
    [
        ("£19.99", "19.99", "£1,234.00"),
        ("1 299,50 zł", "1299.50", "1 234,00 zł"),
        ("$64.990", "64990.00", "$1.234"),
    ],
)
def test_amounts_follow_the_page_format(text, amount, expected):
    money = MoneyFormat.from_price(text, Decimal(amount), "")
    assert money.format_amount(Decimal(1234)) == expected


def test_languages_have_the_same_phrase_keys():
    for language in PHRASES.keys() - {"common"}:
        assert PHRASES[language].keys() == PHRASES["en"].keys()


def test_serialization_keeps_image_urls():
    html = '<img src="/café crème.jpg">'
    assert html in dom.serialize_html(dom.parse_html(html))
