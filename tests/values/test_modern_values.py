"""Values that today's pages write in ways that mislead."""

from dataclasses import make_dataclass

import pytest

from scrapy_structor.dom.embedded_json import iter_embedded_entities
from scrapy_structor.dom.structured_data import parse_json_ld_entities
from scrapy_structor.values.duration import find_duration_parts
from scrapy_structor.verticals import load_vertical
from tests.support.books import build_document, list_field_candidates


def list_values(vertical, name, html):
    [field] = (field for field in load_vertical(vertical).fields if field.name == name)
    candidates = list_field_candidates(build_document(html), field)
    # Any short text may imply a stock state; that is the network's judgement.
    return {c.value.typed for c in candidates if "means" not in dict(c.transforms[0])}


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Availability: In stock", "InStock"),
        ("In stock, ships today when ordered by 2pm", "InStock"),
        ("In stock: no more than 5 per customer", "InStock"),
        ("In stock - free click &amp; collect", "InStock"),
        ("In stock: no", "OutOfStock"),
        ("Ei varastossa", "OutOfStock"),
        ("Nu este în stoc", "OutOfStock"),
        ("Tell me when it is back in stock", None),
        ("Pickup not available", None),
    ],
)
def test_statement_of_stock_is_about_ordering_it_now(text, state):
    expected = {(state,)} if state else set()
    assert list_values("product", "availability", f"<p>{text}</p>") == expected


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Prep 5 min, cook 30 min", ["5 min", "30 min"]),
        ("Prep 5 min, total 40 min", []),
        ("30 minutes to 45 minutes", []),
    ],
)
def test_only_the_parts_of_a_total_add_up(text, parts):
    assert find_duration_parts(text) == parts


def test_postal_address_is_given_whole_and_in_parts():
    [entity] = parse_json_ld_entities(
        """{"@type": "Restaurant", "address": {"streetAddress": "10 New York Ave",
        "addressLocality": "New York", "postalCode": 10001}}"""
    )
    assert entity["Restaurant.address"] == ["10 New York Ave, New York, 10001"]
    assert entity["Restaurant.address.addressLocality"] == ["New York"]


@pytest.mark.parametrize("key", ["related", "others"])
def test_product_with_a_shorter_name_is_not_the_pages_own(key):
    script = f"""{{"{key}": [{{"name": "Phone 15", "sku": "A1", "id": 1}}],
        "page": {{"item": {{"name": "Phone 15 Pro", "sku": "B2", "id": 2}}}}}}"""
    assert [e[".sku"] for e in iter_embedded_entities(script, ["Phone 15 Pro"])] == [
        ["B2"]
    ]


def test_never_is_not_inherited():
    html, whole = "<p>Italian, Pizza</p>", ("Italian, Pizza",)
    assert whole not in list_values("restaurant", "cuisine", html)
    assert whole in list_values(
        make_dataclass("Cafe", [("cuisine", str, "")]), "cuisine", html
    )
