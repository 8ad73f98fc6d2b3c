"""Any page is either read whole, or refused by the name of a limit."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_structor.dom import tree
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page, decode_html
from scrapy_structor.dom.spans import MAX_SPAN_LENGTH
from scrapy_structor.verticals import load_vertical
from tests.support.books import BOOK, build_document
from tests.support.networks import predict_page

FEW_EXAMPLES = settings(max_examples=40, derandomize=True, deadline=None, database=None)
MEGABYTE = 1_000_000
LD = '<script type="application/ld+json">{}</script>'
PAGE = (
    "<html><head><title>Amber | Shop</title><meta property='og:title' content='Amber'>"
    + LD.format('{"@type": "Book", "name": "Amber", "offers": [{"price": 5.5}]}')
    + '<script>state = {"title": "Amber", "sku": 7, "inStock": true}</script></head>'
    "<body><h1 itemprop=name>Ämber <i>Road</i></h1><p>By <a href=/a>Ann Roe</a>, "
    "<a href=/b>Bo Li</a><table><tr><th>Price:<td><del>$9</del> $5.50<tr><th>Date"
    "<td>3 March 2014</table><img src=a.png alt=Amber width=90><ul><li>価格<li>2</ul>"
).encode()
FRAGMENTS = [
    *(b"</html>", b"<html>", b"<!--", b"<svg>", b"<script>", b"</p>", b"<td>", b"<b>"),
    *(b"\0", b"\xff\xfe", b"&#xD800;", b"&nbsp;", b"'", b'"', b"[", b"{", b"\\ud800"),
]
OVER_LIMIT = {
    "levels of nested elements": "<div>" * 10_000,
    "elements": "<br>" * tree.MAX_ELEMENTS,
    "text nodes": "a<br>" * (tree.MAX_NODES + 1),
    "tags": "</p>" * (tree.MAX_TAGS + 1),
    "attributes": f"<p {' '.join(f'a{n}' for n in range(tree.MAX_ATTRIBUTES + 1))}>",
}
EXTREME_PAGES = {
    "deep": "<div>x" * (tree.MAX_DEPTH - 2),
    "long text": f"<p>{'word ' * (MEGABYTE // 5)}",
    "long number": f"<p>{'1' * MEGABYTE}{'<img alt=a>' * 300}",
    "piled accents": "<p>a" + "\u0301\u0316" * (MEGABYTE // 20),
    "long rule": f"<b>a</b>{'-' * MEGABYTE}x<b>b</b>",
    "long link": f"<a href={'a' * MEGABYTE}>{'<i>x</i>' * 300}",
    "nested json-ld": LD.format("[" * MEGABYTE),
    "wide json-ld": LD.format(json.dumps([{"name": "x"}] * 50_000)),
    "long json-ld key": LD.format(json.dumps({"k" * MEGABYTE: [{"a": 1}] * 999})),
    "many scripts": LD.format(json.dumps({str(n): n for n in range(999)})) * 30,
}


def parse_html(html):
    return Document(Page("https://shop.example/", html))


def list_node_texts(html):
    return [node.text for node in parse_html(html).tree.nodes]


@pytest.mark.parametrize(("limit_name", "html"), OVER_LIMIT.items(), ids=OVER_LIMIT)
def test_a_page_past_a_limit_is_refused_by_its_name(limit_name, html):
    with pytest.raises(ValueError, match=rf"more than [\d,]+ {limit_name}"):
        parse_html(html)


@pytest.mark.parametrize("html", EXTREME_PAGES.values(), ids=EXTREME_PAGES)
def test_an_extreme_page_within_the_limits_gives_few_and_short_spans(html):
    page = build_document(f"<h1>Amber</h1>{html}")
    assert page.spans[0].text == "Amber"
    assert len(page.spans) < 6000
    assert all(
        len(p.texts[0]) <= MAX_SPAN_LENGTH >= len(p.property_path) for p in page.spans
    )
    assert 0 <= predict_page(page).detail_probability <= 1


@pytest.mark.parametrize(
    "html",
    [
        "<html><p>Amber</p></html><html><p>Birch</p></html>",
        "<html><p>Amber</p></html>Birch",
        "<p>Amber<p>Birch<a href='/cut",
    ],
    ids=["html twice", "text after it", "truncated"],
)
def test_no_text_is_lost_to_broken_markup(html):
    assert list_node_texts(html) == ["Amber", "Birch"]


@st.composite
def damaged_pages(draw):
    """The page with ranges cut out or overwritten, or any bytes at all."""
    body = PAGE
    for _ in range(draw(st.integers(0, 5))):
        start = draw(st.integers(0, len(body)))
        end = start + draw(st.sampled_from([0, 1, 9, 90, len(body)]))
        fragment = draw(st.sampled_from(FRAGMENTS) | st.binary(max_size=4))
        body = body[:start] + fragment + body[end:]
    return decode_html(body)


@FEW_EXAMPLES
@given(damaged_pages() | st.binary(max_size=60).map(decode_html))
def test_a_damaged_page_is_read_like_any_other(html):
    page = parse_html(html)
    for vertical in (BOOK, load_vertical("product")):
        prediction = predict_page(page, [parse_html(PAGE.decode())], vertical)
        assert 0 <= prediction.detail_probability <= 1
        for candidates in prediction.candidates.values():
            assert all(0 <= candidate.confidence <= 1 for candidate in candidates)


@FEW_EXAMPLES
@given(damaged_pages())
def test_each_element_holds_its_own_nodes_within_its_parents(html):
    page_tree = parse_html(html).tree
    for index, node in enumerate(page_tree.nodes):
        assert node.text == " ".join(node.text.split()) != ""
        assert all(
            element.start <= index < element.end
            for element in node.element.iter_ancestors()
        )
    for element in page_tree.elements:
        assert element.depth == len(element.list_lineage()) - 1
