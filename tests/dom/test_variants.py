"""A product's variants, from each source."""

import json
from dataclasses import astuple, dataclass
from decimal import Decimal
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.variants import ProductPage, extract_variants
from scrapy_structor.verticals import Product
from tests.support.shop_pages import build_product, render_product_page

URL = "https://shop.example/products/trail-shoe"
GTIN = "4006381333931"
CART_BUTTON = '<button name="add-to-cart">Add</button>'


def extract(body, price="20", currency="USD"):
    html = f"<html><body><h1>Trail Shoe</h1>{body}</body></html>"
    price = price and Decimal(price)
    product = ProductPage(Page(URL, html), "Trail Shoe", None, price, currency)
    return extract_variants(product)


def extract_names(body):
    return [variant.name for variant in extract(body)]


def render_json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def render_state(data):
    return f"<script>window.state = {json.dumps(data)};</script>"


def render_select(attributes, *texts):
    options = "".join(f"<option>{text}</option>" for text in texts)
    return f"<select {attributes}>{options}</select>"


def create_product(title="Trail Shoe", prices=(2000, 2500), **extra):
    variants = [
        {"id": 900000 + index, "title": size, "price": price, **extra}
        for index, (size, price) in enumerate(zip("SM", prices, strict=False))
    ]
    return {"title": title, "variants": variants}


def create_offer(price, availability="InStock", **extra):
    availability = f"https://schema.org/{availability}"
    return {"@type": "Offer", "price": price, "availability": availability, **extra}


def test_product_group():
    small = {"name": "Trail Shoe - S", "sku": "T-S", "gtin13": GTIN}
    large = {"name": "Trail Shoe - L", "sku": "T-L", "gtin13": "123"}
    members = [
        small | {"offers": create_offer(20)},
        large | {"offers": [create_offer("22.5", "OutOfStock")]},
    ]
    group = {"@type": "ProductGroup", "name": "Trail Shoe", "hasVariant": members}
    assert list(map(astuple, extract(render_json_ld({"@graph": [group]})))) == [
        ("S", "T-S", GTIN, Decimal("20.00"), "InStock"),
        ("L", "T-L", None, Decimal("22.50"), "OutOfStock"),
    ]


def test_products_that_refer_to_their_group():
    group = {"@type": "ProductGroup", "@id": "#shoe", "name": "Trail Shoe"}
    member = {"@type": "Product", "name": "Trail Shoe", "isVariantOf": {"@id": "#shoe"}}
    nodes = [group, member | {"size": "S"}, member | {"size": "M"}]
    assert extract_names(render_json_ld(nodes)) == ["S", "M"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"sku": "A"}, {"sku": "B"}, ["A", "B"]),
        ({"sku": "A", "seller": "Elm"}, {"sku": "B", "seller": "Oak"}, []),
        ({"sku": "A"}, {"sku": "B", "itemCondition": "UsedCondition"}, []),
        ({"sku": "A"}, {"sku": "A", "priceCurrency": "EUR"}, []),
    ],
)
def test_offers_are_variants_if_they_are_for_different_goods(first, second, expected):
    offers = [create_offer(20, **first), create_offer(25, **second)]
    product = {"@type": "Product", "name": "Trail Shoe", "offers": offers}
    assert [variant.sku for variant in extract(render_json_ld(product))] == expected


def test_microdata_offers():
    offers = "".join(
        '<p itemprop="offers" itemscope itemtype="https://schema.org/Offer">'
        f'<b itemprop="name">{name}</b><meta itemprop="price" content="{price}"></p>'
        for name, price in [("S", "20.00"), ("M", "25.00")]
    )
    variants = extract(
        '<div itemscope itemtype="https://schema.org/Product">'
        f'<b itemprop="name">Trail Shoe</b>{offers}</div>'
    )
    assert [(v.name, v.price) for v in variants] == [("S", 20), ("M", 25)]


@pytest.mark.parametrize(
    ("currency", "price", "amounts", "expected"),
    [
        ("USD", "20", (2000, 2550), ["20.00", "25.50"]),
        ("USD", "20", (20, 25), ["20.00", "25.00"]),
        ("USD", "20", ("20.00", "$25.50"), ["20.00", "25.50"]),
        ("JPY", "2000", (2000, 2500), ["2000", "2500"]),
        ("JPY", "2000", (200000, 250000), ["2000", "2500"]),
        ("KWD", "8.750", (8750, 9125), ["8.750", "9.125"]),
        ("KWD", "8.750", (875, 950), ["8.750", "9.500"]),
        ("USD", None, (2000, 2500), ["None", "None"]),
        ("USD", "20", (2400, 3000), ["None", "None"]),  # before a discount
        ("USD", None, [{"centAmount": 2000, "fractionDigits": 2}] * 2, ["20.00"] * 2),
        ("USD", "20", [{"amount": "20", "currencyCode": "EUR"}] * 2, ["None"] * 2),
    ],
)
def test_price_unit(currency, price, amounts, expected):
    variants = extract(render_state(create_product(prices=amounts)), price, currency)
    assert [str(variant.price) for variant in variants] == expected


def test_shopify_prices_are_hundredths_without_a_price_to_compare():
    variants = extract(render_state(create_product(option1="S")), price=None)
    assert [variant.price for variant in variants] == [20, 25]


@pytest.mark.parametrize(
    "render",
    [
        lambda text: f'<script type="application/json">{text}</script>',
        lambda text: f'<div data-product="{escape(text)}"></div>',
        lambda text: f"<script>stream.push([1, {json.dumps(text)}])</script>",
    ],
)
def test_escaped_json(render):
    assert extract_names(render(json.dumps(create_product()))) == ["S", "M"]


def test_lone_surrogate_is_replaced():
    product = create_product()
    product["variants"][0]["title"] = "S\ud83d"
    assert extract_names(render_state(product)) == ["S?", "M"]


def test_graphql_connection():
    nodes = [
        {"sku": size, "selectedOptions": [{"name": "Size", "value": size}]}
        for size in "SM"
    ]
    product = {
        "handle": "trail-shoe",
        "variants": {"edges": [{"node": n} for n in nodes]},
    }
    assert extract_names(render_state(product)) == ["S", "M"]


def test_two_lists_complete_each_other():
    offers = [
        create_offer(20, url="?variant=900000", gtin=GTIN),
        create_offer(25, "OutOfStock", url="?variant=900001"),
    ]
    product = {"@type": "Product", "name": "Trail Shoe", "offers": offers}
    variants = extract(render_json_ld(product) + render_state(create_product()))
    assert [(v.name, v.gtin, v.availability) for v in variants] == [
        ("S", GTIN, "InStock"),
        ("M", None, "OutOfStock"),
    ]


@pytest.mark.parametrize(
    "other",
    [
        create_product("Wool Socks"),
        create_product("Trail Shoe Pro"),
        create_product("Trail Shoe") | {"handle": "trail-shoe-red"},
        {"variants": [{"name": "control", "weight": 1}, {"name": "b", "weight": 1}]},
    ],
)
def test_another_products_variants_are_not_read(other):
    own = create_product(prices=[2000]) | {"handle": "trail-shoe"}
    assert extract(render_state([other, own])) == []


@pytest.mark.parametrize("title", ["Wool Socks", "Trail Shoe Pro"])
def test_another_products_variants_are_not_read_in_place_of_missing_ones(title):
    assert extract(render_state(create_product(title))) == []


def render_woocommerce_form(product_id, *colours):
    variations = [
        {"attributes": {"attribute_pa_colour": colour.lower()}, "display_price": 20}
        | {"sku": f"T-{colour}", "is_in_stock": colour == "Red"}
        for colour in colours
    ]
    options = "".join(f'<option value="{c.lower()}">{c}</option>' for c in colours)
    return (
        f'<form data-product_id="{product_id}" data-product_variations='
        f'"{escape(json.dumps(variations))}"><select>{options}</select></form>'
    )


def test_woocommerce():
    forms = render_woocommerce_form(8, "Tan", "Ash")
    forms += render_woocommerce_form(7, "Red", "Blue")
    assert list(map(astuple, extract(f'<div class="postid-7">{forms}</div>'))) == [
        ("Red", "T-Red", None, 20, "InStock"),
        ("Blue", "T-Blue", None, 20, "OutOfStock"),
    ]


@pytest.mark.parametrize(
    "prices",
    [
        {"basePrice": "20"},
        {"optionPrices": {c: {"finalPrice": {"amount": int(c)}} for c in ("20", "25")}},
    ],
)
def test_magento(prices):
    options = [
        {"label": "S", "price": "0", "products": ["20"]},
        {"label": "M", "price": "5", "products": ["25"]},
    ]
    config = {"attributes": {"93": {"id": "93", "options": options}}, "productId": "7"}
    state = render_state({"jsonConfig": config | prices})
    variants = extract(f'<input name="product" value="7">{state}')
    assert [(v.name, v.price) for v in variants] == [("S", 20), ("M", 25)]
    assert extract(f'<input name="product" value="8">{state}') == []


def test_a_negative_price_is_no_price():
    variants = extract(render_state(create_product(prices=(2000, -1))))
    assert [variant.price for variant in variants] == [20, None]


def test_select_options():
    select = render_select(
        'name="size"', "Choose one", "S - $20.00", "M (Sold out)", "L (+$2.00)"
    )
    assert [(v.name, v.price, v.availability) for v in extract(select)] == [
        ("S", 20, None),
        ("M", None, "OutOfStock"),
        ("L", None, None),
    ]


def test_several_option_lists_are_combined():
    radios = "".join(
        f'<label><input type="radio" name="colour" value="{index}">{colour}</label>'
        for index, colour in enumerate(["Red", "Blue"])
    )
    names = extract_names(radios + render_select('id="size"', "S", "M"))
    assert names == ["Red / S", "Red / M", "Blue / S", "Blue / M"]


def render_row(attributes, template, *texts):
    return f"<div {attributes}>{''.join(map(template.format, texts))}</div>"


def test_buttons_and_links_are_option_lists():
    sizes = """<div class="sizeList"><button class="disabled:opacity-50">S</button>
    <button disabled>M</button></div>"""
    assert [(v.name, v.availability) for v in extract(sizes)] == [
        ("S", None),
        ("M", "OutOfStock"),
    ]
    colours = """<ul class="colours"><li class="selected"><a title="Colour: Red"></a>
    <li><a href="/blue"><img alt="Blue"></a></ul>"""
    names = extract_names(colours + sizes + CART_BUTTON)
    assert names == ["Red / S", "Red / M", "Blue / S", "Blue / M"]


@pytest.mark.parametrize(
    "body",
    [
        render_row('class="text-size-14"', "<button>{}</button>", "Stock", "Questions"),
        render_row('class="sizes"', "<a>{}</a>", "Men", "Women"),
        render_row('class="variant"', "<button>{}</button>", "Add to bag", "Wishlist"),
        render_row('class="variant"', "<button>{}</button>", "-", "+"),
        render_row('class="variations"', '<a class="selected">{}</a>', "DVD", "Used"),
        render_row('class="related swatches"', "<a>{}</a>", "Red", "Blue"),
        CART_BUTTON + render_row('class="swatches"', "<a>{}</a>", "Red", "Blue"),
        render_select('name="quantity" class="size-large"', "1", "2"),
        render_select('name="options[country]"', "Chile", "Peru"),
        render_select('name="sort"', "Size", "Price"),
        render_select('name="option[4]"', "1-year warranty", "2-year warranty"),
        render_select('name="size"', "Choose one", "One size"),
        f"""<div class="related">{render_select('name="size"', "S", "M")}</div>""",
        f"<form>{CART_BUTTON}</form>" + render_select('name="size"', "S", "M"),
    ],
)
def test_other_lists_are_no_variants(body):
    assert extract(body) == []


KEYS = st.sampled_from(
    [
        "variants",
        "hasVariant",
        "offers",
        "isVariantOf",
        "@id",
        "@graph",
        "sku",
        "name",
        "price",
        "options",
        "amount",
        "attributes",
        "products",
        "edges",
        "node",
        "available",
        "itemOffered",
        "optionPrices",
    ]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text("a1.-$", max_size=5),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(KEYS, values),
    max_leaves=8,
)


@settings(max_examples=60, deadline=None)
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=4), max_size=3))
def test_malformed_entries_give_several_variants_or_none(entries):
    product = {"@type": "Product", "name": "Trail Shoe", "productId": 7}
    product |= dict.fromkeys(["variants", "hasVariant", "offers"], entries)
    product["attributes"] = {"1": {"id": 1, "options": entries}}
    form = f'<form data-product_variations="{escape(json.dumps(entries))}">'
    assert len(extract(render_json_ld(product) + form)) != 1


@dataclass
class Appliance(Product):
    guarantee: str | None = None


@pytest.mark.parametrize(
    ("vertical", "fields", "expected"),
    [(Appliance, None, ["1 L", "2 L"]), ("product", ["name", "sku"], [])],
)
def test_extractor_fills_variants_unless_fields_omits_them(vertical, fields, expected):
    html = render_product_page(
        build_product(1), below=render_select('name="size"', "1 L", "2 L")
    )
    with Extractor(vertical, fields=fields, allow=".", workers=0) as extractor:
        [item] = extractor.extract([(URL, html)])
    assert [variant.name for variant in item.variants] == expected


def test_prices_in_another_currency_are_dropped_also_if_fields_omits_currency():
    product = build_product(1)
    offer = {"price": str(product.price), "priceCurrency": "SEK"}
    variants = [{"name": name, "offers": offer} for name in "SM"]
    group = {"@type": "ProductGroup", "url": URL, "hasVariant": variants}
    html = render_product_page(product, head=render_json_ld(group))
    results = []
    for fields in ("variants", "variants,price"):
        with Extractor("product", fields=fields, allow=".") as extractor:
            results += (item.variants for item in extractor.extract([(URL, html)]))
    assert len(results[0]) == 2
    assert results[0] == results[1]
