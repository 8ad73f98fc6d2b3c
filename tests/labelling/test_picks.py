"""What a click means, what is highlighted, and what the sanitizer allows."""

import re

import pytest

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.page import Page
from scrapy_structor.labelling.editor import LabelEditor
from scrapy_structor.labelling.inspector import PageInspector
from scrapy_structor.labelling.labels_file import LabelsFile
from scrapy_structor.labelling.page_state import PageState
from scrapy_structor.labelling.picker import Picker
from scrapy_structor.labelling.prediction_job import Prediction
from scrapy_structor.labelling.rendering import PageRenderer
from scrapy_structor.labelling.samples import Sample
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.verticals import load_vertical
from tests.support.articles import ADVERT, RELATED, build_article, get_body

FIELDS = {
    spec.name: spec
    for name in ("product", "recipe", "book")
    for spec in load_vertical(name).fields
}


def create_inspector(html):
    return PageInspector(Page("http://shop.example/a", html))


def find_point(inspector, text):
    nodes = enumerate(inspector.tree.nodes)
    return next([n, node.text.index(text)] for n, node in nodes if text in node.text)


@pytest.mark.parametrize(
    ("name", "html", "clicked", "expected"),
    [
        ("title", "<h1>Dune: Messiah</h1>", "Messiah", ["Dune: Messiah"]),
        ("publisher", "<p>Publisher: Zebra</p>", "Zebra", ["Zebra"]),
        ("publisher", "<p>Kustantaja: Roe, Li Oy</p>", "Roe", ["Roe, Li Oy"]),
        ("price", "<p>Was $20, now $15</p>", "15", ["$15"]),
        ("price", "<p>$<b>19</b><sup>.99</sup></p>", "19", ["$19.99"]),
        ("price", "<p><b>$19</b> <i>20 reviews</i></p>", "19", ["$19"]),
        ("author", "<p>by Ann Roe and Bo Li</p>", "Bo", ["Ann Roe", "Bo Li"]),
        ("author", "<p>by <a>Roe, A</a>, <a>Li</a></p>", "Li", ["Roe, A", "Li"]),
        ("author", "<table><tr><td>Kirjailija<td>Ann Roe", "Ann", ["Ann Roe"]),
        ("ingredients", "<ul><li>1 <b>egg</b><li>Salt</ul>", "egg", ["1 egg", "Salt"]),
        ("author", "<ul><li>Ann Roe<li>May 3, 2020</ul>", "Ann", ["Ann Roe"]),
        (
            "total_time",
            "<p>Total: <b>1</b> hour <b>5</b> min",
            "hour",
            ["1 hour 5 min"],
        ),
        ("image_url", '<a href="big.jpg">Zoom</a>', "Zoom", ["big.jpg"]),
    ],
)
def test_click_gives_the_whole_value_without_label_text(name, html, clicked, expected):
    page, spec = create_inspector(html), FIELDS[name]
    assert (
        Picker(page, spec).list_options({"point": find_point(page, clicked)})[0]
        == expected
    )
    assert page.locate_label(spec, page.resolve_label(spec, expected)).highlights


def test_prediction_is_not_an_alternative(tmp_path):
    book, spec, text = load_vertical("book"), FIELDS["author"], "Ann Roe, Bo Li"
    sample = Sample(create_inspector(f"<p>{text}</p>").page)
    editor = LabelEditor(LabelsFile(tmp_path / "labels.csv", book))

    def get_alternatives(values):
        page = PageState(sample, book, {}, Prediction(values))
        return editor.apply_pick(page, spec, {"point": [0, 0]})

    value = ExtractedValue(Value((text,), (text,), text), 0.5, "")
    assert [text] in get_alternatives({})
    assert [text] not in get_alternatives({"author": value})


def label_page(tmp_path, html, vertical_name, labels):
    vertical = load_vertical(vertical_name)
    labels_file = LabelsFile(tmp_path / "labels.csv", vertical)
    sample = Sample(create_inspector(html).page)
    labels_file.save(sample, labels)
    return labels_file, PageState(sample, vertical, labels, None)


TABLE = "<table><tr><td>2<td>eggs<tr><td>1 tsp<td>salt<tr><td>2 tsp<td>sea salt</table>"
ROWS = ["2 eggs", "1 tsp salt", "2 tsp sea salt"]


@pytest.mark.parametrize(
    ("html", "entries", "clicked", "expected"),
    [
        (TABLE, ROWS, "eggs", ROWS[1:]),
        (TABLE, ROWS, "2 tsp", ROWS[:2]),
        (TABLE, ROWS[::2], "1 tsp", ROWS),
        (TABLE, ["eggs", "salt"], "sea", ["eggs", "salt", "sea salt"]),
        (TABLE, ["eggs", "salt", "sea salt"], "sea", ["eggs", "salt"]),
        ("<ul><li>Oil, Rice, Tea</ul>", ["Oil", "Rice", "Tea"], "Rice", ["Oil", "Tea"]),
        ("<ul><li>Oil, Rice, Tea</ul>", ["Oil", "Tea"], "Rice", ["Oil", "Rice", "Tea"]),
        ("<p>1 <b>egg</b><br>Salt", ["1 egg", "Salt"], "egg", ["Salt"]),
        (
            "<p>Salt</p><div>Salt flakes</div>",
            ["Salt"],
            "Salt f",
            ["Salt", "Salt flakes"],
        ),
        ("<p><b>Oil</b>, <i>hot</i><br>Tea", ["Oil, hot", "Tea"], ",", ["Tea"]),
        ("<p>Salt</p>", ["Salt"], "Salt", []),
    ],
)
def test_shift_click_toggles_a_whole_entry(tmp_path, html, entries, clicked, expected):
    labels_file, page = label_page(tmp_path, html, "recipe", {"ingredients": entries})
    pick = {"point": find_point(create_inspector(html), clicked), "toggle": True}
    LabelEditor(labels_file).apply_pick(page, FIELDS["ingredients"], pick)
    assert labels_file.get_labels(page.sample) == {"ingredients": expected}


@pytest.mark.parametrize(
    ("name", "html", "selected", "expected"),
    [
        ("publication_date", "<p>June 29, 2006<p>© 2006", "2006", "June 29, 2006"),
        ("publication_date", "<p>On 29.06.2006", "06.", "29.06.2006"),
        ("price", "<p>Was $25, now $19.99", "19", "$19.99"),
        ("total_time", "<p>Takes 1 hour 5 min", "5 min", "1 hour 5 min"),
        ("total_time", "<p><b>1</b> hour <b>5</b> min", "hour", "1 hour 5 min"),
        ("publisher", "<p>Birch Press 2006", "Birch", "Birch"),
    ],
)
def test_drag_over_part_of_a_typed_value_takes_all_of_it(
    tmp_path, name, html, selected, expected
):
    vertical_name = {"price": "product", "total_time": "recipe"}.get(name, "book")
    labels_file, page = label_page(tmp_path, html, vertical_name, {name: []})
    node_index, start = find_point(create_inspector(html), selected)
    pick = {"range": [[node_index, start], [node_index, start + len(selected)]]}
    LabelEditor(labels_file).apply_pick(page, FIELDS[name], pick)
    assert labels_file.get_labels(page.sample) == {name: [expected]}


@pytest.mark.parametrize(
    ("name", "predicted", "label", "status"),
    [
        ("author", ["Ann Roe", "Bo Li"], ["Ann Roe", "Bo Li"], "confirmed"),
        ("author", ["Ann Roe", "Bo Li"], ["Bo Li", "Ann Roe"], "corrected"),
        ("author", ["Ann Roe", "Bo Li"], ["Ann Roe"], "corrected"),
        ("publication_date", ["June 29, 2006"], ["2006-06-29"], "confirmed"),
    ],
)
def test_labelled_field_shows_its_label(name, predicted, label, status):
    page = create_inspector("").page
    value = ExtractedValue(
        Value.parse(predicted, FIELDS[name], page.create_context()), 0.5, ""
    )
    prediction = Prediction({name: value})
    page_state = PageState(
        Sample(page), load_vertical("book"), {name: label}, prediction
    )
    assert (page_state.fields[name].texts, page_state.fields[name].status) == (
        label,
        status,
    )


def test_drag_over_lines_gives_one_entry_per_line():
    page = create_inspector("<p>You need: 1 egg, beaten<br>Salt<br>Oil to serve")
    values = Picker(page, FIELDS["ingredients"]).list_options(
        {"range": [[0, 10], [2, 3]]}
    )
    assert values[0] == ["1 egg, beaten", "Salt", "Oil"]


def test_image_is_picked_by_its_name():
    page = create_inspector('<img src="/i/kettle.jpg?w=9"><p>Kettle')
    html = PageRenderer(page, with_styles=False, with_images=True).render()
    index = re.search(r'data-element="(\d+)"[^>]*>kettle.jpg<', html)[1]
    values = Picker(page, FIELDS["image_url"]).list_options({"element": int(index)})
    assert values[0] == ["/i/kettle.jpg?w=9"]


def test_highlight_is_at_the_predicted_xpath():
    page, spec = (
        create_inspector("<p>Zebra</p><div>From Zebra</div>"),
        FIELDS["publisher"],
    )
    location = page.locate_label(
        spec, page.resolve_label(spec, ["Zebra"]), "(//div)[1]"
    )
    assert location.highlights == [{"node": 1, "start": 5, "end": 10}]


@pytest.mark.parametrize("with_styles", [False, True])
@pytest.mark.parametrize(
    "html",
    [
        "",
        "<title>T</title><table>a<tr>b<td>c</table></html>d<o:p>e\x0b\x01f</o:p>",
        '<s-text data-node="9" onclick="x()">a</s-text><xmp><script>x()</script></xmp>',
        '<body class=\'"><script>x()\'><base href="javascript:x()"><p>a<script>x()',
        '<style>a{}</style ><img src="javascript:x()"><noscript><p>b</noscript>c',
        "<div>" * 900 + "deep",
    ],
    ids=range(6),
)
def test_rendered_page_has_each_text_node_once_and_no_script(html, with_styles):
    page = create_inspector(html)
    rendered = PageRenderer(page, with_styles, with_images=True).render()
    indexes = sorted(map(int, re.findall(r'data-node="(\d+)"', rendered)))
    assert indexes == list(range(len(page.tree.nodes)))
    assert not re.search('<script|onclick|(src|href)="javascript:', rendered)


def test_long_text_is_picked_by_its_container_and_edited_by_block(tmp_path):
    html = build_article(1, ADVERT + RELATED).html
    labels_file, page = label_page(tmp_path, html, "article", {"body": []})
    editor, inspector = LabelEditor(labels_file), create_inspector(html)

    def click(text, **options):
        labels = labels_file.get_labels(page.sample)
        state = PageState(page.sample, page.schema, labels, None)
        pick = {"point": find_point(inspector, text), **options}
        editor.apply_pick(state, page.schema.fields[-1], pick)
        return labels_file.get_labels(page.sample)["body"][0]

    assert len(click("Engineers").splitlines()) == 7
    assert "lighthouse" not in click("Ferry", toggle=True)  # the whole related list
    assert click("Subscribe", toggle=True) == get_body(1)
    assert click("Engineers", toggle=True).count("\n") == 2  # not every paragraph
    assert click("Engineers", toggle=True) == get_body(1)
