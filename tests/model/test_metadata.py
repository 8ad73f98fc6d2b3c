"""Each documented key of field metadata, and each class variable, has its effect."""

from dataclasses import field, make_dataclass

from scrapy_structor.verticals import load_vertical
from tests.support.books import build_document
from tests.support.networks import get_best_values, get_probability, predict_page
from tests.support.shop_pages import render_json_ld

FACTS = {"Vorb": "Harlow", "Quen": "Marden", "Zilt": "KX-4471"}


def predict(metadata=None, head="", below="", **class_variables):
    """The field's name and the page's labels are made up: only metadata links them."""
    fields = [
        ("name", str | None, field(default=None)),
        ("grommel", str | None, field(default=None, metadata=metadata or {})),
    ]
    vertical = load_vertical(make_dataclass("Thing", fields, namespace=class_variables))
    rows = "".join(f"<tr><th>{k}:</th><td>{v}</td></tr>" for k, v in FACTS.items())
    body = f"<main><h1>Amber Lantern</h1><table>{rows}</table>{below}</main>"
    return predict_page(
        build_document(body, f"<title>Amber Lantern</title>{head}"), (), vertical
    )


def test_captions_choose_the_value():
    for caption in "Vorb", "Quen":
        assert get_best_values(predict({"captions": [caption]}))["grommel"] == (
            FACTS[caption],
        )


def test_unlike_counts_against_a_look_alike():
    below = "<p><b>Drell grommel:</b> Ashby</p><p><b>Tosk grommel:</b> Corfe</p>"
    named, unnamed = (
        get_probability(predict({"unlike": [word]}, below=below), "grommel", "Ashby")
        for word in ("drell", "tosk")
    )
    assert named < unnamed


def test_patterns_favour_the_value_that_matches():
    metadata = {"captions": ["Vorb", "Quen"]}
    for pattern, expected in ("^Har", "Harlow"), ("^Mar", "Marden"):
        prediction = predict(metadata | {"patterns": [pattern]})
        assert prediction.candidates["grommel"][0].value.texts == (expected,)


def test_never_excludes_a_value():
    prediction = predict({"captions": ["Vorb"], "never": ["Harlow"]})
    assert not any(
        "Harlow" in pick.value.texts[0] for pick in prediction.candidates["grommel"]
    )


def test_markup_names_a_property():
    head = render_json_ld(
        {"@type": "Thing", "name": "Amber Lantern", "aa": "Ashby", "bb": "Corfe"}
    )
    for name, expected in ("aa", "Ashby"), ("bb", "Corfe"):
        assert get_best_values(predict({"markup": [name]}, head))["grommel"] == (
            expected,
        )


def test_page_cues_mark_a_detail_page():
    below = "<h2>Line-up</h2><h2>Tickets</h2><h2>Doors</h2>"
    shown = predict(below=below, page_cues=("line-up", "tickets", "doors"))
    missing = predict(below=below, page_cues=("engine", "mileage", "gearbox"))
    assert shown.detail_probability > missing.detail_probability


def test_schema_types_mark_a_detail_page():
    head = render_json_ld({"@type": "Lantern", "name": "Amber Lantern"})
    own, other = (
        predict(head=head, schema_types=(name,)) for name in ("Lantern", "Boat")
    )
    assert own.detail_probability > other.detail_probability
