"""Pages as today's sites write them, each read with no labels and no peers."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count

import pytest

from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from tests.support.shop_pages import (
    COOKIE_WALL,
    INGREDIENTS,
    TOPPING,
    build_product,
    hash_name,
    render_book_detail_page,
    render_german_page,
    render_home_page,
    render_job_page,
    render_json_ld,
    render_list,
    render_listing_page,
    render_next_data,
    render_outlet_page,
    render_price,
    render_product_markup,
    render_product_page,
    render_recipe_markup,
    render_recipe_page,
    render_soft_404,
    render_split_price,
)

POT, OTHER = build_product(0), build_product(4)
OLD_PRICE = POT.price + 20
HOSTS = (f"https://site{number}.example" for number in count())
OTHER_PAGES = {
    "/c/cookware": render_listing_page(),
    "/c/baking": render_listing_page(
        "Baking", 20, render_product_markup(build_product(20))
    ),
    "/search?q=pan": render_listing_page("Search results for “pan”", 5),
    "/": render_home_page(),
    "/p/gone": render_soft_404(),
    "/consent": COOKIE_WALL,
    "/recipes/red-lentil-soup": render_recipe_page(head=render_recipe_markup()),
    "/careers/senior-data-engineer": render_job_page(),
}


def module_extractor(vertical):
    @pytest.fixture(scope="module")
    def extractor():
        with Extractor(vertical) as extractor:
            yield extractor

    return extractor


products, recipes = module_extractor("product"), module_extractor("recipe")
books, jobs = module_extractor("book"), module_extractor("job")


def read_site(extractor, pages):
    host = next(HOSTS)
    items = extractor.extract((host + path, html) for path, html in pages.items())
    return {item.url.removeprefix(host): item for item in items}


def read(extractor, html, path=POT.path):
    items = read_site(extractor, {path: html})
    assert items, "the page gave no item"
    return items[path]


def core(of):
    return of.name, of.price, of.brand, of.sku


def state_of(of, **more):
    own = {"title": of.name, "brand": of.brand, "sku": of.sku, "gtin": of.gtin}
    return {"id": 9000 + of.number} | own | more


def assigned(**state):
    return f"<script>window.__INITIAL_STATE__ = {json.dumps(state)};</script>"


@pytest.mark.parametrize(
    "head", ["", render_product_markup(POT)], ids=["bare", "marked"]
)
def test_a_lone_detail_page_gives_every_field_with_or_without_markup(products, head):
    item = read(products, render_product_page(POT, head=head))
    assert core(item) == core(POT)
    assert (item.gtin, item.currency, item.availability) == (POT.gtin, "GBP", "InStock")
    assert item.image_url.endswith(f".example{POT.image}")


def test_a_product_with_one_price_has_no_regular_price(products):
    assert read(products, render_product_page(POT)).regular_price is None


WRONG_MARKUP = {
    "stale price": render_product_markup(replace(POT, price=OLD_PRICE)),
    "price of zero": render_product_markup(replace(POT, price=Decimal("0.00"))),
    "shop as brand": render_product_markup(replace(POT, brand="Hearth & Kettle")),
    "another product": render_product_markup(OTHER),
    "another product first": render_product_markup(OTHER) + render_product_markup(POT),
    "cut short": render_product_markup(OTHER)[:-60] + "</script>",
    "stale open graph": f'<meta property="product:price:amount" content="{OLD_PRICE}">',
    "stale state": render_next_data(product=state_of(POT, price=str(OLD_PRICE))),
}


@pytest.mark.parametrize("fault", WRONG_MARKUP)
def test_the_page_wins_over_its_markup(products, fault):
    assert core(
        read(products, render_product_page(POT, head=WRONG_MARKUP[fault]))
    ) == core(POT)


HIDDEN = {
    "json-ld": render_product_markup(POT, gtin13=POT.gtin),
    "open graph": (
        f'<meta property="product:brand" content="{POT.brand}">'
        f'<meta property="product:retailer_item_id" content="{POT.sku}">'
        f'<meta property="product:ean" content="{POT.gtin}">'
    ),
    "next data": render_next_data(related=[state_of(OTHER)], product=state_of(POT)),
    "assigned state": assigned(viewed=[state_of(OTHER)], product=state_of(POT)),
}


@pytest.mark.parametrize("source", HIDDEN)
def test_markup_and_state_fill_what_the_page_does_not_show(products, source):
    item = read(products, render_product_page(POT, head=HIDDEN[source], rows={}))
    assert (*core(item), item.gtin) == (*core(POT), POT.gtin)


ABOUT_OTHERS = {
    "json-ld": render_product_markup(OTHER, gtin13=OTHER.gtin),
    "beside": render_next_data(recommendations=[state_of(OTHER)]),
    "related": assigned(
        product={"id": 1, "title": POT.name, "relatedProducts": [state_of(OTHER)]}
    ),
    "accessory": assigned(
        product={"id": 1, "title": POT.name, "accessories": [state_of(OTHER)]}
    ),
}


@pytest.mark.parametrize("source", ABOUT_OTHERS)
def test_another_product_fills_nothing(products, source):
    item = read(products, render_product_page(POT, head=ABOUT_OTHERS[source], rows={}))
    assert (*core(item), item.gtin) == (POT.name, POT.price, None, None, None)


@pytest.mark.parametrize("is_shown", [True, False])
def test_a_price_in_cents_is_not_taken_for_whole_units(products, is_shown):
    head = assigned(product=state_of(POT, price=int(POT.price * 100)))
    item = read(
        products, render_product_page(POT, head=head, price=None if is_shown else " ")
    )
    assert item.price == POT.price or (item.price is None and not is_shown)
    assert item.regular_price != POT.price * 100


@pytest.mark.parametrize(
    "price",
    [
        render_split_price(POT.price),
        "<span>£</span><span>31</span><span>.95</span>",
        "<span>£<!-- -->31<!-- -->.<!-- -->95</span>",
    ],
    ids=["raised pence", "three spans", "react comments"],
)
def test_a_price_in_pieces_is_one_price(products, price):
    item = read(products, render_product_page(POT, price=price))
    assert (item.price, item.currency) == (Decimal("31.95"), "GBP")


@pytest.mark.parametrize(
    "price",
    [
        f"<del>£{OLD_PRICE}</del> {render_price(POT.price)}",
        f"{render_split_price(POT.price)} <s>£{OLD_PRICE}</s> <span>Save £20.00</span>",
        f"<span>Was £{OLD_PRICE}, now £{POT.price}</span>",
    ],
    ids=["struck first", "struck last", "one node"],
)
def test_the_earlier_price_is_the_regular_price(products, price):
    item = read(products, render_product_page(POT, price=price))
    assert (item.price, item.regular_price) == (POT.price, OLD_PRICE)


@pytest.mark.parametrize("where", ["above", "below"])
@pytest.mark.parametrize(
    "aside",
    [
        "<p>Pay in 3 interest-free instalments of <b>£10.65</b></p>",
        "<p>Standard delivery <b>£4.95</b>, free on orders over <b>£75.00</b></p>",
    ],
    ids=["instalment", "postage"],
)
def test_instalments_and_postage_are_no_price(products, aside, where):
    item = read(products, render_product_page(POT, **{where: aside}))
    assert (item.price, item.regular_price) == (POT.price, None)


@pytest.mark.parametrize(
    "line",
    [
        f"<p>Brand: {POT.brand}</p><p>Item no. {POT.sku}</p><p>EAN {POT.gtin}</p>",
        f"<p>Brand: {POT.brand} | SKU: {POT.sku} | EAN: {POT.gtin}</p>",
    ],
    ids=["captions", "neighbours"],
)
def test_captions_and_neighbours_are_cut_off(products, line):
    item = read(products, render_product_page(POT, rows={}, above=line))
    assert (item.brand, item.sku, item.gtin) == (POT.brand, POT.sku, POT.gtin)


@pytest.mark.parametrize(
    "parts",
    [
        {"stock": "Out of stock", "button": "<button>Email me when in stock</button>"},
        {"stock": "", "button": "<button disabled>Sold out</button>"},
        {"stock": "Currently unavailable", "button": ""},
        {"stock": "Out of stock", "button": "", "head": render_product_markup(POT)},
        {"stock": "", "button": "", "head": render_product_markup(POT, "OutOfStock")},
        {
            "stock": "",
            "button": "",
            "head": assigned(product=state_of(POT, available=False)),
        },
    ],
    ids=["notice", "button", "unavailable", "stale markup", "markup", "state"],
)
def test_a_product_that_is_out_of_stock_says_so(products, parts):
    assert (
        read(products, render_product_page(POT, **parts)).availability == "OutOfStock"
    )


def test_a_sold_out_card_in_the_carousel_is_about_another_product(products):
    html = render_product_page(POT).replace(
        "</h3></a>", "</h3></a><span>Sold out</span>", 1
    )
    assert read(products, html).availability == "InStock"


@pytest.mark.parametrize(
    ("shown", "price"), [("1.249,90 €", "1249.90"), ("1.249,– €", "1249")]
)
def test_a_german_price_has_a_decimal_comma(products, shown, price):
    item = read(products, render_german_page(shown), "/siebtraegermaschine-classica")
    assert (item.price, item.currency) == (Decimal(price), "EUR")
    assert (item.sku, item.brand) == ("704418", "Tavola")


IN_PIECES = [
    "<input type='checkbox'><span>{}</span> <span>{}</span>".format(*each.split(" ", 1))
    for each in INGREDIENTS
]
INGREDIENT_LISTS = {
    "plain": (render_recipe_page(), INGREDIENTS),
    "also in markup": (render_recipe_page(head=render_recipe_markup()), INGREDIENTS),
    "fewer in markup": (
        render_recipe_page(head=render_recipe_markup(INGREDIENTS[:4])),
        INGREDIENTS,
    ),
    "in pieces": (render_recipe_page(render_list(IN_PIECES)), INGREDIENTS),
    "again for phones": (
        render_recipe_page(
            f"<div class='{hash_name('wide')}'>{render_list(INGREDIENTS)}</div>"
            f"<div class='{hash_name('narrow')}'>{render_list(INGREDIENTS)}</div>"
        ),
        INGREDIENTS,
    ),
    "in groups": (
        render_recipe_page(
            f"<h3>For the soup</h3>{render_list(INGREDIENTS)}"
            f"<h3>To serve</h3>{render_list(TOPPING)}"
        ),
        INGREDIENTS + TOPPING,
    ),
}


@pytest.mark.parametrize("layout", INGREDIENT_LISTS)
def test_every_ingredient_is_there_in_order_once(recipes, layout):
    html, ingredients = INGREDIENT_LISTS[layout]
    assert read(recipes, html, "/recipes/red-lentil-soup").ingredients == ingredients


def test_a_recipe_without_markup_gives_bare_values(recipes):
    item = read(recipes, render_recipe_page(), "/recipes/red-lentil-soup")
    assert (item.title, item.author) == ("Red Lentil Soup", ["Marta Ellingham"])
    assert (item.total_time, item.servings) == (45, 4)


def test_every_author_is_there_in_order_once(books):
    authors = ["Rufus Okonedo", "Imogen Tarrant", "Anneliese Vogt"]
    item = read(
        books, render_book_detail_page(authors=authors), "/book/the-tidal-atlas"
    )
    assert (item.author, item.publisher) == (authors, "Greywater Press")


@pytest.mark.parametrize(
    ("language", "date"), [("en-GB", "2021-03-04"), ("en-US", "2021-04-03")]
)
def test_a_doubtful_date_is_read_by_the_page_s_language(books, language, date):
    html = render_book_detail_page(published="04/03/2021", language=language)
    assert read(books, html, "/book/the-tidal-atlas").publication_date == date


def test_the_site_s_habit_with_dates_outweighs_its_language(books):
    dates = {"Salt Roads": "25/11/2019", "Low Water": "04/03/2021", "Eel": "30/01/2018"}
    pages = {
        f"/book/{number}": render_book_detail_page(
            title, published=date, language="en-US"
        )
        for number, (title, date) in enumerate(dates.items())
    }
    assert read_site(books, pages)["/book/1"].publication_date == "2021-03-04"


def test_days_ago_count_from_the_time_of_the_response():
    fetched_at = datetime(2024, 3, 2, 12, tzinfo=UTC)
    page = Page(
        f"{next(HOSTS)}/job/senior-data-engineer", render_job_page(), fetched_at
    )
    # The model is unsure of a relative date; this tests how it is counted.
    with Extractor("job", min_confidence=0.3) as jobs:
        [(_, item)] = jobs.process_pages([page])
    assert item.date_posted == "2024-02-28"
    assert (item.title, item.company) == ("Senior Data Engineer", "Halden Logistics")


def test_a_date_in_markup_fills_in_for_one_that_the_page_lacks(jobs):
    head = render_json_ld(
        {
            "@type": "JobPosting",
            "title": "Senior Data Engineer",
            "datePosted": "2024-02-19",
            "validThrough": "2024-04-01",
        }
    )
    item = read(jobs, render_job_page("Permanent", head), "/job/senior-data-engineer")
    assert item.date_posted == "2024-02-19"


@pytest.mark.parametrize("path", OTHER_PAGES)
def test_a_lone_page_that_is_no_product_gives_no_item(products, path):
    assert read_site(products, {path: OTHER_PAGES[path]}) == {}


def test_a_product_is_no_recipe_book_or_job(recipes, books, jobs):
    page = {POT.path: render_product_page(POT, head=render_product_markup(POT))}
    assert [read_site(each, page) for each in (recipes, books, jobs)] == [{}, {}, {}]


def test_a_site_with_two_templates_gives_its_products_and_nothing_else(products):
    goods = [build_product(number) for number in range(12)]
    pages = {
        of.path: (render_product_page, render_outlet_page)[of.number % 2](of)
        for of in goods
    }
    items = read_site(products, pages | OTHER_PAGES)
    assert {path: core(item) for path, item in items.items()} == {
        of.path: core(of) for of in goods
    }
