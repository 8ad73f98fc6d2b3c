"""What holds for any text and any HTML."""

import json
from contextlib import closing
from datetime import date
from html import escape

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lxml import etree

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.transforms import apply_transform, iter_transforms
from scrapy_structor.dom.tree import normalize_text
from scrapy_structor.extraction.site import Site
from scrapy_structor.selectors.locators import iter_locators
from scrapy_structor.storage.factory import open_store
from scrapy_structor.values import VALUE_TYPES
from scrapy_structor.verticals import load_vertical
from tests.support.books import BOOK, build_document, build_predictions, find_span
from tests.support.values import parse_values

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)
FIELDS = [*BOOK.fields, *load_vertical("product").fields]


def generate_texts(pieces, size=12):
    """Pieces that reach the interesting branches, among arbitrary text."""
    piece = st.sampled_from(pieces.split("|"))
    return st.lists(piece | piece | st.text(max_size=3), max_size=size).map("".join)


TEXTS = generate_texts(
    "0|1|12|29|000|2014|9780141439518|٣|²|½| 1/2| | |.|,|-|/|:|(|)|;| + |$|€|kr|万|h"
    "|min|PT|M|Feb|März|年|月| days ago|by |Publisher: | and |www.|http://|[|in stock"
).map(normalize_text)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["@type", "@id", "@graph", "mainEntity", "name", "url"]),
            inner,
            max_size=3,
        )
    ),
    max_leaves=8,
)
HTML = generate_texts(
    "<p>|</p>|<div class=a>|</div>|<b>|<br>|<li>|<table>|<tr>|<td>|</html>|<title>"
    "|<o:p>|<!--|-->|<?x?>|<script>|<a itemprop=' ' itemscope>|<img src=a alt=' '>"
    "|<svg>|<meta content=a>|<i itemprop=a>|&#0;|&amp|\0|\ud800|Amber|, |12|<|>",
    size=20,
)
AWKWARD = generate_texts("""'|"|\\|]|[|)|,|*|>|#|.|:not(| or 1=1|$x|{|}""", size=5)


@pytest.mark.parametrize("kind", VALUE_TYPES.values(), ids=VALUE_TYPES)
@QUICK
@given(text=TEXTS)
def test_a_parser_takes_any_text_and_finds_only_parts_of_it(kind, text):
    context = Page("https://shop.example/", "").create_context()
    parts = kind.find(text) if kind.find else []
    assert all(part in text for part in parts)
    for other_part in (text, *parts):
        assert kind.parse(other_part, context) != ""


@QUICK
@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)))
def test_a_written_date_reads_back(day):
    for form in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%B %d, %Y", "%d %b %Y"):
        assert parse_values("date", day.strftime(form)) == [day.isoformat()]


@QUICK
@given(st.decimals(0, 9_999_999, places=2))
def test_a_written_price_reads_back(amount):
    english = f"{amount:,}"
    for marks in (",.", ".,", " ,", "'."):
        written = english.translate(str.maketrans(",.", marks))
        assert parse_values("price", f"€{written}") == [amount]
        assert parse_values("price", f"{written} €") == [amount]


@QUICK
@given(TEXTS.filter(bool), TEXTS)
def test_a_cut_from_one_page_leaves_only_parts_of_any_other_text(text, other):
    for field in FIELDS:
        for transform in iter_transforms([text], field):
            for entry in (text, other):
                assert all(
                    part in entry for part in apply_transform(transform, [entry], field)
                )


@QUICK
@given(HTML)
def test_any_html_gives_places_with_text_and_a_valid_xpath(html):
    page = Document(Page("https://shop.example/", html))
    assert page.digest == Document(page.page).digest
    assert set(page.outline) == {span.slot for span in page.spans}
    for span in page.spans:
        assert all(span.texts)
        etree.XPath(span.xpath())


@QUICK
@given(JSON_VALUES)
@example({"name": f"&#{'1' * 5000};"})
def test_any_json_ld_leaves_the_rest_of_the_page_readable(data):
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    assert build_document("<h1>Amber</h1>", script).spans[0].text == "Amber"


def generate_page(number, name, caption):
    attributes = " ".join(
        f'{clas}="{escape(name)}"'
        for clas in ("class", "id", "itemprop", "data-testid")
    )
    return build_document(
        f"<h1>Book {number}</h1><div {attributes}><b>{escape(caption)}</b>"
        f"<i {attributes}>Press {number}</i><b>Printer</b><i>Works {number}</i></div>"
    )


@QUICK
@given(AWKWARD, AWKWARD)
def test_quotes_in_names_and_captions_do_not_change_a_selector(name, caption):
    def regions(page):
        span = find_span(page, "Press 1")
        return {
            locator.region for locator in iter_locators(page.tree, span, is_list=False)
        }

    quoted = "".join(name.split()) + "'\""
    assert regions(generate_page(1, quoted, f"By{caption}")) == regions(
        generate_page(1, "'", f"By{'x' * len(caption)}")
    )


@settings(QUICK, max_examples=15)
@given(AWKWARD, AWKWARD)
def test_a_site_with_awkward_names_still_gets_selectors_that_work(name, caption):
    pages = [generate_page(number, name, f"By{caption}") for number in range(6)]
    with closing(open_store()) as store:
        site = Site(store, "shop.example", BOOK, "model")
        site.learn(
            {
                page: build_predictions(page, title=f"Book {n}", publisher=f"Press {n}")
                for n, page in enumerate(pages[:5])
            }
        )
    found = site.extract(pages[5].page)["publisher"]
    assert found.value.texts == ("Press 5",)
    [element] = etree.HTML(pages[5].page.html).xpath(found.xpath)
    assert element.text == "Press 5"
