import json

import pytest

from scrapy_structor.dom.embedded_json import iter_embedded_entities

NAME = "Walnut Chopping Board"
BOARD = {"title": NAME, "sku": "HK-1", "brand": {"name": "Kestrel"}}
MILL = {"title": "Ceramic Pepper Mill", "sku": "HK-2", "price": "9.00"}
VALUES = {".title": [NAME], ".sku": ["HK-1"], ".brand.name": ["Kestrel"]}
EMBEDDED_JSON = json.dumps({"menu": [MILL], "page": {"product": BOARD}})


def entities(script, heading=NAME):
    script = script if isinstance(script, str) else json.dumps(script)
    return list(iter_embedded_entities(script, [heading]))


@pytest.mark.parametrize(
    "script",
    [
        EMBEDDED_JSON,
        f"\n  {EMBEDDED_JSON}\n",
        f"[{EMBEDDED_JSON}]",
        f"window.__STATE__ = {EMBEDDED_JSON};",
        f'var a={{"b":1}},c={{d:2}};window.S={EMBEDDED_JSON};start()',
        f"hydrate({EMBEDDED_JSON})",
        f"window.S = JSON.parse({json.dumps(EMBEDDED_JSON)});",
        f'window.A = {{"a": undefined}}; window.S = {EMBEDDED_JSON}',
    ],
)
def test_the_object_with_the_page_s_name_is_found_however_it_is_embedded(script):
    assert entities(script) == [VALUES]


@pytest.mark.parametrize(
    "script", ["", "start()", EMBEDDED_JSON[:-5], 'JSON.parse("{oops")']
)
def test_a_script_without_whole_json_gives_nothing(script):
    assert entities(script) == []


def test_a_heading_may_add_a_little_to_the_name():
    assert entities(BOARD, f"{NAME.upper()}, Large") == [VALUES]
    assert entities(BOARD | {"title": "Walnut"}) == []
    assert entities(BOARD, "") == []


def test_a_breadcrumb_with_the_name_is_no_subject():
    assert entities({"trail": [{"name": NAME, "url": "/p/board"}]}) == []


@pytest.mark.parametrize(
    "key", ["relatedProducts", "similar", "recommendations", "upsells", "reviews"]
)
def test_other_products_inside_the_subject_are_left_out(key):
    assert entities(BOARD | {key: [MILL]}) == [VALUES]


def test_a_price_keeps_its_digits():
    [values] = entities(f'{{"name": "{NAME}", "id": 1, "price": 19.90}}')
    assert values[".price"] == ["19.90"]


@pytest.mark.parametrize(
    ("key", "flag", "stock"),
    [
        ("available", True, ["InStock"]),
        ("isInStock", False, ["OutOfStock"]),
        ("sold_out", True, ["OutOfStock"]),
        ("outOfStock", False, ["InStock"]),
        ("featured", True, None),
        ("availableForPickup", False, None),
        ("soldIndividually", True, None),
    ],
)
def test_only_a_stock_flag_becomes_an_availability(key, flag, stock):
    [values] = entities(BOARD | {key: flag})
    assert values.get(f".{key}") == stock


def test_huge_state_gives_a_bounded_number_of_values():
    subject = BOARD | {"tags": list(range(100_000))}
    found = entities({"products": [subject] + [BOARD] * 100 + [MILL] * 100_000})
    assert len(found) == 3
    assert found[0][".sku"] == ["HK-1"]
    assert len(found[0][".tags"]) < 200


@pytest.mark.parametrize(
    "junk",
    ['{"a":' * 100_000, '={"' * 100_000, "=" + " " * 500_000, 'JSON.parse("{' * 50_000],
    ids=["deep", "many starts", "spaces", "many quoted starts"],
)
def test_state_that_cannot_be_read_costs_nothing_that_came_before(junk):
    assert entities(junk) == []
    assert entities(f"window.S = {EMBEDDED_JSON}; window.T = {junk}") == [VALUES]


def test_a_subject_is_found_at_depth():
    assert entities('{"a":' * 300 + json.dumps(BOARD) + "}" * 300) == [VALUES]
