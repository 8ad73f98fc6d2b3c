"""Finding a label on its page: other spellings match, and similar values do not."""

import re
from datetime import date
from decimal import Decimal
from html import escape
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_structor.dom.transforms import apply_transform
from scrapy_structor.labels.validation import LabelNotFoundError, LabelResolver
from scrapy_structor.verticals import load_vertical
from tests.support.books import build_document
from tests.support.labels import label_page, vertical_of

HYPOTHESIS_SETTINGS = settings(
    max_examples=60, derandomize=True, deadline=None, database=None
)
FIELDS = {
    spec.name: spec
    for spec in vertical_of(
        note=str,
        tags=list[str],
        price=Decimal,
        count=int,
        score=float,
        day=date,
        days=list[date],
        isbn_13=str,
        gtin=str,
        availability=str,
        total_time=int,
        phone=str,
        website=str,
        image_url=str,
        signed=bool,
        grade=Literal["A", "A+"],
    ).fields
}
ISBN = "9780141439518"
LONG_TEXT = " ".join(f"Sentence {number} of a long account." for number in range(40))


def find_candidates(name, html, text):
    resolver = LabelResolver(build_document(html).page)
    resolved = resolver.resolve(FIELDS[name], text.split(" | "))
    return resolver.finder.find(FIELDS[name], resolved)


@pytest.mark.parametrize(
    ("html", "text", "shown"),
    [
        ("<h1>THE AMBER ROAD</h1>", "the amber road", "THE AMBER ROAD"),
        ("<p>J.R.R.\n   Roe</p>", "J. R. R. Roe", "J.R.R. Roe"),
        ("<p>Salt&nbsp;&amp; Pine&#8217;s</p>", "Salt & Pine's", "Salt & Pine’s"),
        ("<p>Publisher: Zebra</p>", "Zebra", "Zebra"),
        ("<p>Sold through Zebra Books since May</p>", "zebra books", "Zebra Books"),
        ("<h1>The <i>Am</i>ber Road</h1>", "The Amber Road", "The Amber Road"),
        ("<p><b>Title</b>The <i>Amber</i></p>", "The Amber", "The Amber"),
        ("<p>出版社人民文学出版</p>", "人民文学", "人民文学"),
        ("<p>Height 6' 11\" tall</p>", "6' 11\"", "6' 11\""),
        ("<p>from 4.5 up to 45 or so</p>", "45", "45"),
        ("<p>4,5 kg</p>", "4.5 kg", "4,5 kg"),
        ("<p>1,299 miles</p>", "1299 miles", "1,299 miles"),
        ("<p>1½ cups</p>", "1 1/2 cups", "1½ cups"),
        ("<p>SKU20417</p>", "20417", "20417"),
        ("<p>Written in C++ today</p>", "C++", "C++"),
        ('<p class="stars Three"></p>', "Three", "Three"),
        ('<div data-code="AB-12">x</div>', "AB-12", "AB-12"),
        ('<a href="mailto:ann@b.example">Mail</a>', "ann@b.example", "ann@b.example"),
        ("<p>June 29th, 2010</p>", "2010-06-29", "June 29th, 2010"),
        ("<p>Now $1,299.00</p>", "1299", "$1,299.00"),
        ("<p>978-0-14-143951-8</p>", ISBN, "978-0-14-143951-8"),
        pytest.param(f"<p>{LONG_TEXT}</p>", LONG_TEXT, LONG_TEXT, id="long"),
        pytest.param(
            f"<p>About: {LONG_TEXT}</p>",
            LONG_TEXT,
            LONG_TEXT,
            id="long, with label text",
        ),
        pytest.param(
            f"<div><p>{LONG_TEXT.replace('. ', '.</p><p>')}</p></div>",
            LONG_TEXT,
            LONG_TEXT,
            id="paragraphs",
        ),
    ],
)
def test_text_is_found_in_the_page_spelling(html, text, shown):
    first = find_candidates("note", html, text)[0]
    assert first.value.texts == (shown,)
    assert apply_transform(first.transforms[0], first.span.texts, FIELDS["note"]) == [
        shown
    ]


@pytest.mark.parametrize(
    ("name", "html", "text", "value"),
    [
        ("price", "Now 1.299,50 €", "1299.5", Decimal("1299.50")),
        ("price", "$1,299.50", "1 299,50 €", Decimal("1299.50")),
        ("price", "$<b>19</b><sup>99</sup>", "19.99", Decimal("19.99")),
        ("price", "1.234,00 €", "1.234", 1234),
        ("price", '<i data-price="7.50">Buy</i>', "$7.5", Decimal("7.5")),
        ("day", "June 29th, 2010", "2010-06-29", "2010-06-29"),
        ("day", "2010-06-29", "29 June 2010", "2010-06-29"),
        ("day", "June 29, 2010", "2010-06-29 00:00:00", "2010-06-29"),
        ("day", "1 February 2024", "01/02/2024", "2024-02-01"),
        ("day", "2 January 2024", "01/02/2024", "2024-01-02"),
        ("isbn_13", "ISBN: 978-0-14-143951-8", ISBN, ISBN),
        ("isbn_13", ISBN, "0-14-143951-3", ISBN),
        ("isbn_13", ISBN, "141439513", ISBN),
        ("isbn_13", ISBN, "9.780141439518E+12", ISBN),
        ("gtin", "UPC 036000291452", "36000291452", "036000291452"),
        ("gtin", "036000291452<br>0036000291452", "036000291452", "036000291452"),
        ("availability", "Only 3 left in stock", "InStock", "InStock"),
        ("availability", "Ausverkauft", "OutOfStock", "OutOfStock"),
        ("total_time", "1 hr 30 mins", "90", 90),
        ("total_time", "90 minutes", "PT1H30M", 90),
        ("total_time", "90 minutes", "1:30:00", 90),
        ("count", "1,200 pages", "1200.0", 1200),
        ("count", "1 copy, 1,200 pages", "1 200", 1200),
        ("score", "1 copy, 1200.5 g", "1 200,5", 1200.5),
        ("price", "$12.50", "１２．５", Decimal("12.5")),
        ("isbn_13", ISBN, "9,780,141,439,518", ISBN),
        ("score", "4,5 von 5", "4.50", 4.5),
        ("signed", "Signed: yes", "TRUE", "true"),
        ("signed", "Signed: no", "0", "false"),
        ("grade", "Class A+ rated", "a+", "A+"),
        ("phone", "Call (212) 555-0142", "212.555.0142", "(212) 555-0142"),
        ("website", "www.kite.example", "http://www.kite.example/", "www.kite.example"),
        ("image_url", '<img src="/a.jpg">', "/a.jpg", "https://shop.example/a.jpg"),
    ],
)
def test_typed_value_is_found_in_another_spelling(name, html, text, value):
    assert find_candidates(name, f"<p>{html}</p>", text)[0].value.typed == (value,)


@pytest.mark.parametrize(
    "html",
    [
        "<p>By <a>Ann Roe</a> and <a>Bo Li</a></p>",
        "<ul><li>Bo Li</li><li>Ann Roe</li></ul>",
        "<p>Authors: Ann Roe, Bo Li</p>",
        "<p>With Ann Roe + Bo Li on stage</p>",
    ],
)
def test_list_is_found_whole(html):
    first = find_candidates("tags", html, "Ann Roe | Bo Li")[0]
    assert sorted(first.value.texts) == ["Ann Roe", "Bo Li"]


def test_commas_separate_entries_only_in_separate_elements():
    candidates = find_candidates(
        "tags", "<p><a>Ann Roe</a>, <a>Bo Li</a></p>", "Ann Roe, Bo Li"
    )
    assert candidates[0].value.texts == ("Ann Roe", "Bo Li")
    assert find_candidates("tags", "<p>Roe, Ann</p>", "Roe, Ann")[0].value.texts == (
        "Roe, Ann",
    )


def test_ambiguous_dates_in_a_list_follow_the_page():
    html = "<ul><li>Jan 2, 2024</li><li>Mar 4, 2024</li></ul>"
    first = find_candidates("days", html, "01/02/2024 | 03/04/2024")[0]
    assert first.value.typed == ("2024-01-02", "2024-03-04")


def test_every_occurrence_is_returned():
    found = find_candidates("note", "<h1>4.5</h1><p>45</p><div>Rated: 4.5</div>", "4.5")
    assert [candidate.span.element.tag for candidate in found] == ["h1", "div"]


@pytest.mark.parametrize(
    ("name", "html", "text"),
    [
        ("note", "4.5", "45"),
        ("note", "45", "4.5"),
        ("note", "Rated 4/5", "4.5"),
        ("note", "1/2 cup", "12 cup"),
        ("note", "2-4 players", "24 players"),
        ("note", "Rated 4.5 stars", "5 stars"),
        ("note", "1,299 miles", "299 miles"),
        ("note", "Code 120417", "2041"),
        ("note", "Code AB12C", "AB12"),
        ("note", "Smart Books", "art"),
        ("note", "HarperCollins", "Collins"),
        ("note", "Примирение", "мир"),
        ("note", "Żółwie", "wie"),
        ("note", "C++", "C"),
        ("note", "C++", "C#"),
        ("tags", "<a>1/2 cup</a>, <a>1 egg</a>", "12 cup | 1 egg"),
        ("price", "$119.99", "19.99"),
        ("price", "$19.99", "1999"),
        ("score", "4.5", "45"),
        ("count", "4.5", "5"),
        ("count", "B00X12Y", "12"),
        ("count", '<img width="320">300 pages', "320"),
        ("day", "June 29, 2010", "2010-06-28"),
        ("availability", "Not in stock", "InStock"),
        ("grade", "Class A+", "A"),
    ],
)
def test_similar_value_does_not_match(name, html, text):
    with pytest.raises(LabelNotFoundError, match="is not on the page"):
        find_candidates(name, f"<p>{html}</p>", text)


@pytest.mark.parametrize(
    ("name", "html", "text", "message"),
    [
        ("day", "1 Feb 2024<br>2 Jan 2024", "01/02/2024", "2024-02-01 or 2024-01-02"),
        ("note", "1 Feb 2024<br>2 Jan 2024", "01/02/2024", "1 Feb 2024 or 2 Jan 2024"),
        ("price", "$1500<br>$1.50", "1,500", "1500 or 1.5, and the page has both"),
        ("price", "$0.00", "#DIV/0!", "a spreadsheet's error"),
        ("day", "© 2010", "Jnue 29, 2010", "is not a date"),
        ("day", "June 29, 2010", "40358", "a spreadsheet's day number"),
        ("count", "4", "4.5", "is not a whole number"),
        ("isbn_13", ISBN, "9780141439519", "valid check digit"),
        ("isbn_13", ISBN, "9.78E+12", "a spreadsheet has rounded"),
        ("note", ISBN, "9,78014E+12", "a spreadsheet has rounded"),
        ("availability", "In stock", "plenty", "InStock, OutOfStock or PreOrder"),
        ("grade", "A", "B", "is not one of A, A+"),
        ("note", "Amber Road<br>Birch", "Amber Raod", "nearest text is 'Amber Road'"),
        ("day", "May 1, 1999<br>June 29, 2010", "2010-06-28", "'June 29, 2010'"),
        ("tags", "Ann Roe<br>x<br>Bo Li", "Bo Li; Ann Roe", "' | ' separates"),
        ("note", 'x<script>a = "Elm"</script>', "Elm", "A script contains it"),
        ("note", "", "Elm", "rendered by JavaScript"),
        pytest.param(
            "note",
            f"Elm<br>{LONG_TEXT}",
            f"{LONG_TEXT} More.",
            "is 'Sentence 0",
            id="long",
        ),
    ],
)
def test_invalid_label_reports_the_cause(name, html, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        find_candidates(name, f"<p>{html}</p>", text)


def test_label_sets_the_page_date_order(tmp_path):
    page, problems = label_page(tmp_path, "job", "01/02/2024", date_posted="2024-02-01")
    assert (page.day_first, problems) == (True, [])


WORDS = st.lists(st.text("abcéжß", min_size=2, max_size=6), min_size=1, max_size=4)


@HYPOTHESIS_SETTINGS
@given(WORDS, st.sampled_from([" ", "\n ", "&nbsp;", " <b></b>"]), st.booleans())
def test_words_are_found_in_any_case_and_spacing(words, gap, has_label_text):
    html = f"<p>{'Told by: ' * has_label_text}{gap.join(map(escape, words))}</p>"
    found = find_candidates("note", html, " ".join(words).upper())
    assert found[0].value.texts == (" ".join(words),)


@HYPOTHESIS_SETTINGS
@given(st.integers(1, 999), st.integers(1, 99), st.sampled_from(["note", "score"]))
def test_part_of_a_decimal_does_not_match(whole, part, name):
    html = f"<p>Rated {whole}.{part} stars</p>"
    assert find_candidates(name, html, f"{whole}.{part}")
    for wrong in (f"{whole}{part}", f"{whole}", f"{part}"):
        with pytest.raises(LabelNotFoundError):
            find_candidates(name, html, wrong)


@pytest.mark.parametrize(
    ("vertical", "html", "cells"),
    [
        (
            "article",
            '<time datetime="2021-03-03T09:15:00+02:00">Today</time>',
            {"date_published": "2021-03-03"},
        ),
        (
            "event",
            "<p>March 3, 2031 at 7:30 pm</p>",
            {"start_date": "2031-03-03T19:30:00"},
        ),
        ("event", "<p>Free admission</p>", {"price": "0"}),
        (
            "product",
            "<p>4,5 von 5 (1.204)</p>",
            {"rating": "4.5", "review_count": "1204"},
        ),
        (
            "product",
            "<ol><li>Home<li>Kitchen<li>Pans<li>Skillet</ol>",
            {"breadcrumbs": "Kitchen | Pans"},
        ),
        (
            "property",
            "<p>3 bedrooms, 80 m²</p>",
            {"bedrooms": "3", "floor_area": "80 m²"},
        ),
    ],
)
def test_feed_spelling_of_a_field_is_found(tmp_path, vertical, html, cells):
    page, problems = label_page(tmp_path, vertical, html, **cells)
    assert problems == []
    finder = LabelResolver(page.page).finder
    for spec in load_vertical(vertical).fields:
        if label := page.labels.get(spec.name):
            assert label.accepts(finder.find(spec, label)[0].value, spec)
