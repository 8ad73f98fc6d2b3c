"""`Extractor(overrides=)`, and saving an override to its file."""

import logging
import tomllib
from decimal import Decimal

import pytest

from scrapy_structor import Extractor, StructorError
from scrapy_structor.extraction.overrides_file import save_override
from tests.support.shop_pages import (
    build_product,
    render_product_markup,
    render_product_page,
)

PRODUCT = build_product(0)
SITE = '["shop.example"]\n'
EXTRA = """<p>Part <span class="code">ZX-9 <i>new</i></span></p>
<p class="trade">Trade: <b>€</b>19<sup>95</sup></p><meta name="unit" content="chf">
<p class="state">Sold out</p><ol class="path"><li>Home<li>Pots<li>Pots &amp; pans</ol>
<div class="story"><p>First <b>bold</b>ly.</p><ul><li>Second</ul>
<script>x()</script></div>
<a class="zoom" href="../big.jpg">Zoom</a><script id="data">{"stars": 4.5}</script>"""
HTML = render_product_page(PRODUCT, head=render_product_markup(PRODUCT)).replace(
    "</main>", f"{EXTRA}</main>"
)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A store that remembers the page, so that no test needs the model."""
    directory = tmp_path_factory.mktemp("store")
    hosts = ("shop.example", "other.example", "xn--mnchen-3ya.example")
    with Extractor("product", store=directory, allow=".") as extractor:
        list(extractor.extract((f"https://{host}/p/1", HTML) for host in hosts))
    return directory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "overrides.toml"


@pytest.fixture
def extract(store, path):
    def extract_item(text, host="shop.example", encoding="utf-8", **options):
        path.write_text(text, encoding)
        with Extractor(
            "product", store=store, allow=".", overrides=path, **options
        ) as extractor:
            [item] = extractor.extract([(f"https://{host}/p/1", HTML)])
        assert "pages/model" not in extractor.stats.counts
        return item

    return extract_item


@pytest.mark.parametrize(
    ("field", "entry", "expected"),
    [
        ("sku", 'css = "span.code::text"', "ZX-9"),
        ("sku", 'css = "span.code"', "ZX-9 new"),
        ("sku", r"""xpath = "//span[@class='code']", regex = '-(\d+)'""", "9"),
        ("sku", """xpath = "concat('A', //span[@class='code']/i)" """, "Anew"),
        ("price", 'css = ".trade"', Decimal("19.95")),
        ("availability", 'css = ".state"', "OutOfStock"),
        ("image_url", 'css = ".zoom::attr(href)"', "https://shop.example/big.jpg"),
        ("breadcrumbs", 'css = ".path li + li"', ["Pots", "Pots & pans"]),
        ("description", 'css = ".story"', "First boldly.\nSecond"),
        ("description", 'css = ".story li, .state"', "Sold out\nSecond"),
        ("currency", 'css = "meta[name=unit]::attr(content)"', "CHF"),
        ("rating", r"""css = "#data", regex = 'stars": ([\d.]+)'""", Decimal("4.5")),
        ("review_count", """xpath = "count(//ol[@class='path']/li)" """, 3),
        ("brand", 'value = "Own Label"', "Own Label"),
        ("brand", 'value = "Unknown"', "Unknown"),
        ("sku", "value = 1200", "1200"),
        ("price", "value = 12.500", Decimal("12.5")),
        ("price", 'value = "£1,200.50"', Decimal("1200.50")),
        ("currency", 'value = "eur"', "EUR"),
        ("availability", 'value = "PreOrder"', "PreOrder"),
        ("breadcrumbs", 'value = ["A", "B"]', ["A", "B"]),
        ("name", "disabled = true", None),
        ("currency", "disabled = true", None),
        ("breadcrumbs", "disabled = true", []),
    ],
)
def test_an_override_gives_a_typed_value(extract, field, entry, expected):
    value = getattr(extract(f"{SITE}{field} = {{ {entry} }}"), field)
    assert (value, type(value)) == (expected, type(expected))


def test_other_fields_and_sites_are_unchanged(extract):
    text = f'{SITE}brand = {{ value = "Own Label" }}'
    assert vars(extract(text)) == vars(extract("")) | {"brand": "Own Label"}
    assert extract(text, "other.example").brand == PRODUCT.brand


def test_the_currency_follows_an_overridden_price_that_has_one(extract):
    assert extract(f'{SITE}price = {{ css = ".trade" }}').currency == "EUR"
    assert extract(f"{SITE}price = {{ value = 5 }}").currency == "GBP"


def test_evidence_names_the_override(extract):
    text = """sku = { css = "span.code" }
brand = { value = "Own Label" }
gtin = { disabled = true }"""
    evidence = extract(SITE + text, evidence=True, min_confidence=1).evidence
    assert evidence.keys() == {"sku", "brand"}
    assert evidence["sku"]["override"] == {"css": "span.code"}
    assert evidence["sku"]["xpath"].endswith("/span")
    assert evidence["brand"] == {
        "text": "Own Label",
        "confidence": 1,
        "xpath": None,
        "override": {"value": "Own Label"},
    }


@pytest.mark.parametrize(
    ("header", "host"),
    [
        ('["WWW.Shop.Example"]', "shop.example"),
        ('["https://www.shop.example/p/7?x=1"]', "shop.example"),
        ('["shop.example:8443/"]', "www.shop.example"),
        ("[www.shop.example]", "shop.example"),
        ('["münchen.example"]', "xn--mnchen-3ya.example"),
    ],
)
def test_a_site_is_named_by_any_spelling(extract, header, host):
    assert extract(f'{header}\nbrand = {{ value = "Own" }}', host).brand == "Own"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_a_byte_order_mark_is_read(extract, encoding):
    text = '["shop.example".brand]\r\nvalue = "Käse"\r\n'
    assert extract(text, encoding=encoding).brand == "Käse"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('prise = { css = "b" }', "Did you mean price?"),
        ('sku = { css = "b[" }', "invalid css"),
        ('sku = { css = "b::txt" }', "invalid css"),
        ('sku = { xpath = "//b[" }', "invalid xpath"),
        ('sku = { xpath = "nothing(//b)" }', "invalid xpath"),
        ("""sku = { xpath = "//b[ends-with(., 'x')]" }""", "ends-with"),
        ('sku = { xpath = "//b[@id and (contains(@class))]" }', "number of arguments"),
        ('sku = { xpath = "//b[@id = $code]" }', "Undefined variable"),
        ('sku = { css = "b", regex = "(" }', "invalid regex"),
        ('sku = { css = "" }', "non-empty"),
        ('sku = { ccs = "b" }', "'ccs' is no key"),
        ('sku = { css = "b", value = "1" }', "one of"),
        ('sku = { value = ["a", "b"] }', "one value"),
        ('sku = "A-1"', "value ="),
        ('price = { value = "cheap" }', "no valid price"),
        ('currency = { value = "money" }', "no valid currency"),
        ("review_count = { value = 1.5 }", "no valid integer"),
    ],
)
def test_an_invalid_entry_names_the_file_site_and_field(path, line, problem):
    path.write_text(SITE + line)
    with pytest.raises(StructorError) as raised:
        Extractor("product", overrides=path)
    for part in (str(path), "'shop.example'", repr(line.split()[0]), problem):
        assert part in str(raised.value)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (None, "No such file"),
        ("[shop", "not valid TOML"),
        ('brand = { value = "A" }', "site's table"),
        (f'{SITE}sku.value = "A"\n["www.shop.example"]\nsku.value = "B"', "has it too"),
    ],
)
def test_an_invalid_file_is_named(path, text, problem):
    if text:
        path.write_text(text)
    with pytest.raises(StructorError, match=problem) as raised:
        Extractor("product", overrides=path)
    assert str(path) in str(raised.value)


def test_a_selector_that_matches_nothing_is_reported(extract, caplog):
    with caplog.at_level(logging.WARNING):
        assert extract(f'{SITE}sku = {{ css = ".gone" }}').sku is None
    first, summary = caplog.messages
    assert "site 'shop.example', field 'sku'" in first
    assert "https://shop.example/p/1" in first
    assert "1 of 1 pages" in summary


def test_an_override_of_an_unselected_field_is_ignored(path):
    path.write_text(f'{SITE}brand = {{ value = "Own" }}\nsku = {{ value = "1" }}')
    with Extractor("product", allow=".", overrides=path, fields=["sku"]) as extractor:
        [item] = extractor.extract([("https://shop.example/p/1", HTML)])
    assert (item.brand, item.sku) == (None, "1")


def test_a_zyte_item_is_overridden_by_its_own_field_names(path, store):
    path.write_text(f"{SITE}regularPrice = {{ value = 99 }}")
    vertical = "zyte_common_items.Product"
    with Extractor(vertical, store=store, allow=".", overrides=path) as extractor:
        [item] = extractor.extract([("https://shop.example/p/1", HTML)])
    assert item.regularPrice == "99.00"


def test_a_raw_zyte_field_is_no_name_for_its_source(path):
    path.write_text(f"{SITE}currencyRaw = {{ disabled = true }}")
    with pytest.raises(StructorError, match="Did you mean currency"):
        Extractor("zyte_common_items.Product", overrides=path)


@pytest.mark.parametrize(
    "xpath",
    [
        "//span[has-class('code') and (position() = last() or @a = 'f(x) $y')]/text()",
        "(//p[re:test(., '^Part')]/child::span/node())[1]",
        "normalize-space(substring-before(//span[@class='code'], ' '))",
    ],
)
def test_an_xpath_may_call_functions(extract, xpath):
    assert extract(f'{SITE}sku = {{ xpath = "{xpath}" }}').sku == "ZX-9"


@pytest.mark.parametrize("field", ["variants", "products"])
def test_a_nested_field_takes_no_selector(path, field):
    path.write_text(f'{SITE}{field} = {{ css = "li" }}')
    with pytest.raises(StructorError, match="takes only"):
        Extractor(["product", "product_list"], overrides=path)


def test_saving_keeps_comments_and_the_spelling_of_the_site(path):
    path.write_text(
        '# Reviewed in May\n["https://www.Shop.example/"]  # our supplier\n'
        'brand = { value = "Old" }  # they have one brand\n'
        "gtin = { disabled = true }\n\n# Next\n[other.example]\nsku.css = 'b'\n"
    )
    save_override(path, "shop.example", "brand", {"value": 'New "one"'})
    save_override(path, "shop.example", "gtin", None)
    save_override(path, "other.example", "sku", {"xpath": "//i", "regex": r"\d+"})
    save_override(path, "third.example", "gtin", {"disabled": True})
    text = path.read_text()
    assert tomllib.loads(text) == {
        "https://www.Shop.example/": {"brand": {"value": 'New "one"'}},
        "other": {"example": {"sku": {"xpath": "//i", "regex": r"\d+"}}},
        "third.example": {"gtin": {"disabled": True}},
    }
    for comment in ("Reviewed in May", "our supplier", "they have one brand", "Next"):
        assert f"# {comment}" in text


def test_saving_creates_the_file_and_leaves_an_invalid_one_alone(path, extract):
    save_override(path, "shop.example", "sku", {"css": "span.code::text"})
    assert extract(path.read_text()).sku == "ZX-9"
    path.write_text("[broken")
    with pytest.raises(StructorError, match="not valid TOML"):
        save_override(path, "shop.example", "sku", {"css": "b"})
    assert path.read_text() == "[broken"
