"""Selectors read JSON-LD as the model does, and as format 1 did."""

import json
from decimal import Decimal

import pytest
from lxml import html as lxml_html

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import JSON
from scrapy_structor.exported import Locator, Selector, Template, item_of
from scrapy_structor.induction.rule_match import RuleMatch
from scrapy_structor.selectors import selector as selector_module
from scrapy_structor.selectors.evaluator import SelectorEvaluator
from scrapy_structor.selectors.scan import JSON_LD_SCRIPTS, Scanner
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.verticals import load_vertical

URL = "https://shop.example/pan"
PRICE_SOURCE = f"{JSON}Product.offers.priceSpecification.price"
SPECIFICATIONS = [
    {"price": "30.00", "priceType": "https://schema.org/ListPrice"},
    {"price": "24.00"},
]
PRICE_POSITIONS = {"regular_price": 0, "price": 1}


def build_script(data, media_type="application/ld+json"):
    return f'<script type="{media_type}">{json.dumps(data)}</script>'


SALE_HTML = "<h1>Pan</h1>" + build_script(
    {"@type": "Product", "offers": {"priceSpecification": SPECIFICATIONS}}
)


@pytest.mark.parametrize(
    "media_type",
    ["application/ld+json", "Application/LD+JSON; charset=utf-8", "text/json+ld"],
)
def test_a_selector_follows_references_across_scripts_of_any_type(media_type):
    html = (
        build_script({"@type": "WebSite", "name": "Shop"})
        + build_script({"@id": "#offer", "price": "24.00"}, media_type)
        + build_script({"@type": "Product", "offers": {"@id": "#offer"}}, media_type)
    )
    source = f"{JSON}Product.offers.price"
    locator = selector_module.Locator(JSON_LD_SCRIPTS, "script", (), source, "one")
    evaluator = SelectorEvaluator(Page(URL, html), Scanner([JSON_LD_SCRIPTS]))
    [match] = evaluator.find_matches(locator)
    spans = Document(Page(URL, html)).spans
    assert [span.text for span in spans if span.source == source] == [match.span.text]
    [script] = lxml_html.document_fromstring(html).xpath(match.xpath)
    assert "Product" in script.text


def test_a_format_1_export_reads_a_list_price():
    locator = Locator(JSON_LD_SCRIPTS, "script", (), PRICE_SOURCE, "one")
    selectors = {
        name: [Selector(locator, (), position, among=2, confidence=0.4)]
        for name, position in PRICE_POSITIONS.items()
    }
    checked = [f"{name} among {n} prices" for name in selectors for n in range(3)]
    item = item_of(
        [Template(selectors=selectors, checked=checked)], "product", URL, SALE_HTML
    )
    assert (item.price, item.regular_price) == (Decimal(24), Decimal(30))


def test_a_format_1_rule_reads_a_list_price(tmp_path):
    document = Document(Page(URL, SALE_HTML))
    locator = [JSON_LD_SCRIPTS, "script", [], PRICE_SOURCE, "one", None]
    fields = {
        name: {
            "committees": [[[locator, [], position, 2, 1.0]]],
            "exceptions": [],
            "vetoes": [],
            "trust": 0,
            "vocabulary": {"examples": [], "captions": [], "names": [], "markup": []},
        }
        for name, position in PRICE_POSITIONS.items()
    }
    rules = {
        "site": "shop.example",
        "verticals": ["product"],
        "skeletons": [sorted(document.dom_fingerprint)],
        "fields": fields,
        "day_first": None,
    }
    (tmp_path / "lessons.json").write_text(json.dumps([rules]))
    (tmp_path / "structor.json").write_text('{"format": 1, "fingerprint": ""}')
    rule_sets = Checkpoint.find(tmp_path).rule_sets
    match = RuleMatch.find_best(rule_sets, document, load_vertical("product"))
    predictions = match.correct_predictions({name: [] for name in fields})
    assert {name: values[0].value.texts for name, values in predictions.items()} == {
        "price": ("24.00",),
        "regular_price": ("30.00",),
    }
