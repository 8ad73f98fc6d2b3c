"""A page's candidates include the typed value."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.values import VALUE_TYPES, ParseContext
from scrapy_structor.values.recipe_yield import RECIPE_YIELD
from scrapy_structor.verticals import load_vertical
from tests.support.books import FIELDS, list_field_candidates


def get_values(vertical, field_name, html):
    fields = {field.name: field for field in load_vertical(vertical).fields}
    document = Document(Page("https://shop.example/a/b.html", html))
    candidates = list_field_candidates(document, fields[field_name])
    return {candidate.value.typed for candidate in candidates}


@pytest.mark.parametrize(
    ("html", "path"),
    [
        ('<base href="/static/"><img src="m.jpg">', "static/m.jpg"),
        ("<BASE target=_top HREF=../><img src=m.jpg>", "m.jpg"),
        ('<!-- <base href="/old/"> --><img src="m.jpg">', "a/m.jpg"),
        ('<base href="http://["><img src="m.jpg">', "a/m.jpg"),
        ('<img src="data:image/gif;base64,R0l" data-lazy-src="/m.jpg">', "m.jpg"),
        ('<img data-src="/m_{width}x.jpg">', "m_1024x.jpg"),
        ('<img srcset="/w_9,h_9/m.jpg 900w,/s.jpg 90w">', "w_9,h_9/m.jpg"),
        ('<picture><source data-srcset="/s.jpg, /m.jpg 2x"></picture>', "m.jpg"),
    ],
)
def test_image_urls_follow_the_base_and_lazy_attributes(html, path):
    expected = {(f"https://shop.example/{path}",)}
    assert get_values("product", "image_url", html) == expected


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("Makes 2 dozen rolls", [24]),
        ("Makes about a dozen", [12]),
        ("half a dozen", [6]),
        ("1 1/2 dozen", [18]),
        ("Serves six", [6]),
        ("Für vier Personen", [4]),
        ("Makes 2 quarts (8 servings)", [8]),
        ("One 9-inch pie, 10 slices", [10]),
        ("2-3 cups", []),
        ("Ergibt 500 g", []),
        ("Makes a cake", []),
        ("4 large bowls", [4]),
    ],
)
def test_servings_count_dozens_and_no_measures(text, counts):
    expected = {(count,) for count in counts}
    assert get_values("recipe", "servings", f"<p>{text}</p>") == expected


def build_list(*entries):
    return "<ul>" + "".join(f"<li>{entry}</li>" for entry in entries) + "</ul>"


def test_only_ingredients_repeat():
    entries = ("1 egg", "50 g sugar", "1 egg")
    assert entries in get_values("recipe", "ingredients", build_list(*entries))
    authors = get_values("recipe", "author", build_list("Ann Lee", "Bo Ek", "Ann Lee"))
    assert ("Ann Lee", "Bo Ek") in authors


def test_a_copy_of_the_whole_list_and_its_headings_are_removed():
    html = build_list("Dough:", "1 egg", "50 g sugar") * 2
    lists = {entry for entry in get_values("recipe", "ingredients", html) if entry[1:]}
    assert ("1 egg", "50 g sugar") in lists
    assert ("1 egg", "50 g sugar") * 2 not in lists


@pytest.mark.parametrize(
    "groups",
    [
        f"{build_list('1 egg', 'Salt')}<div><h3>Top</h3>{build_list('Jam', 'Nuts')}",
        "<p><b>Base</b><br>1 egg<br>Salt</p><p><b>Top</b><br>Jam<br>Nuts</p>",
    ],
)
def test_the_groups_under_one_heading_form_a_list(groups):
    html = f"<h2>You need</h2>{groups}<h2>Steps</h2><p>Mix.</p>{build_list('Bake.')}"
    assert ("1 egg", "Salt", "Jam", "Nuts") in get_values("recipe", "ingredients", html)


def test_times_in_neighbouring_nodes_add_up():
    html = "<ul><li>Prep: 10 min</li><li>Bake: 25 min</li></ul>"
    assert (35,) in get_values("recipe", "total_time", html)


def test_a_name_is_cut_from_a_sentence():
    html = "<p>Das Buch wurde bei Hahn & Sohn gedruckt und gebunden.</p>"
    assert ("Hahn & Sohn",) in get_values("book", "publisher", html)


TOKENS = (  # noqa: SIM905
    "0|1|12|31|99|500|1445|2024|2567|٣|９|½|十|元|⁹⁹|.|,|:|/|-|+|'|٫|$|€|R|KD|p|万|年|月"
    "|日|令和|tháng|มี.ค.|رمضان|مهر|March|T|Z|pm|h|hour|half|dozen|ſix|İ| | | |P|M|X"
    "| and a half| days ago|serves "
).split("|")


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=9).map("".join))
def test_found_parts_are_substrings_and_parsing_never_raises(text):
    for kind in (*VALUE_TYPES.values(), RECIPE_YIELD):
        parts = kind.find(text) if kind.find else []
        assert all(part in text for part in parts)
        for part in (text, *parts):
            kind.parse(part, ParseContext(language="ar"))


@pytest.mark.parametrize("date", ["June 9, 2014", "9. Juni 2014", "9 de junio de 2014"])
def test_fragment_of_a_date_is_no_text_value(date):
    page = Document(Page("", f"<p>Elm Press; {date}</p>"))
    candidates = list_field_candidates(page, FIELDS["publisher"])
    texts = {candidate.value.texts[0] for candidate in candidates}
    assert "Elm Press" in texts
    assert not any(text in date for text in texts)
