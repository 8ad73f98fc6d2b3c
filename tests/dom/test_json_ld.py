"""JSON-LD as sites write it."""

import json

import pytest

from tests.support.books import build_document

LAMP = (
    '{"@type": "Product", "name": "Lamp", "url": "https://a.example/l", "sku": "L-1"}'
)


def read_markup(*scripts, media_type="application/ld+json"):
    html = "".join(f'<script type="{media_type}">{text}</script>' for text in scripts)
    spans = build_document(html).spans
    return {(span.property_path, span.text) for span in spans if len(span.texts) == 1}


@pytest.mark.parametrize(
    "script",
    [
        f"/* <![CDATA[ */{LAMP}/* ]]> */",
        f"//<![CDATA[\n{LAMP}\n//]]>",
        f"<![CDATA[{LAMP}]]>",
        f"<!--\n{LAMP}\n//-->",
        f"<!-- generated -->{LAMP}<!-- end -->",
        f"\ufeff{LAMP};;",
        f"{LAMP}}}",
        f'{{"@type": "WebSite"}},\n{LAMP}',
        f"[[null, {LAMP}],]",
        f'{{"@graph": [{{"@type": "ItemPage", "mainEntity": [{LAMP}]}}]}}',
        LAMP.replace('"', "&quot;"),
        LAMP.replace('"', "'"),
        LAMP.replace('"Lamp",', '"Lamp", // the title {h1}\n'),
        LAMP.replace('"Lamp",', '"Lamp",,'),
        LAMP.replace('"Lamp",', '"Lamp"'),
        LAMP.replace('"Lamp"', '"Lamp \\d"'),
        LAMP.replace('"Lamp"', '"The "Arc" Lamp"'),
        LAMP.replace('"L-1"', '[{"@value": "L-1", "@language": "en"}]'),
        LAMP.replace('"Product"', '["Thing", "Product"]'),
        LAMP.replace('"Product"', '"schema:Product"').replace("sku", "schema:sku"),
        LAMP.replace("sku", "http://schema.org/sku"),
    ],
)
def test_malformed_and_unusual_scripts_keep_their_values(script):
    expected = {("Product.sku", "L-1"), ("Product.url", "https://a.example/l")}
    assert expected <= read_markup(script)


@pytest.mark.parametrize(
    "media_type", ["application/LD+JSON", " application/ld+json; charset=utf-8"]
)
def test_the_type_attribute_may_vary(media_type):
    assert ("Product.sku", "L-1") in read_markup(LAMP, media_type=media_type)


def test_a_repair_leaves_strings_alone():
    script = r'{"@type": "Product", "name": "Bob\'s /* A */ // B, ]",}'
    assert read_markup(script) == {("Product.name", "Bob's /* A */ // B, ]")}


def test_a_truncated_script_gives_no_values():
    assert read_markup('{"@type": "Product", "offers": {"price": "12') == set()


def test_references_resolve_across_scripts():
    product = {
        "@type": "Product",
        "brand": {"@type": "Brand", "@id": "#brand"},
        "offers": [{"@id": "#offer"}],
    }
    targets = [
        {"@id": "#brand", "name": "Acme"},
        {"@id": "#offer", "price": 4.5, "offers": {"@id": "#offer"}},
    ]
    expected = {("Product.brand.name", "Acme"), ("Product.offers.price", "4.5")}
    assert expected <= read_markup(json.dumps(product), json.dumps(targets))


def test_a_list_price_has_its_own_property():
    specifications = [{"price": 9, "priceType": "StrikethroughPrice"}, {"price": 7}]
    offer = {"@type": "Offer", "priceSpecification": specifications}
    assert {
        ("Offer.priceSpecification.listPrice", "9"),
        ("Offer.priceSpecification.price", "7"),
    } <= read_markup(json.dumps(offer))
