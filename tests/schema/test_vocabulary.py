"""What labelled pages add to a field's declaration."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_structor.labels.label import Label
from scrapy_structor.labels.search import LabelFinder
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.vocabulary import Vocabulary, enrich_field, induce_patterns
from scrapy_structor.training.occurrences import build_vocabulary
from tests.support.books import build_document

MAKER = FieldSpec.from_declaration("maker", str, {})


def learn_vocabulary(template, values=("Birch Works", "Cedar Mills", "Elm Forge")):
    pages = {value: build_document(template.format(value)) for value in values}
    return build_vocabulary(
        [(page, LabelFinder(page).find(MAKER, Label([v]))) for v, page in pages.items()]
    )


def test_caption_is_learned_from_its_own_node_or_from_the_values():
    assert learn_vocabulary("<dl><dt>Hersteller</dt><dd>{}</dd></dl>").captions == [
        "hersteller"
    ]
    assert learn_vocabulary("<p>Made by: {}</p>").captions == ["made by"]


def test_link_that_happens_to_precede_the_value_is_no_caption():
    assert learn_vocabulary("<nav><a>Home</a><span>{}</span></nav>").captions == []


def test_examples_and_markup_are_learned():
    vocabulary = learn_vocabulary('<p><span itemprop="brand">{}</span></p>')
    assert vocabulary.examples == ["Birch Works", "Cedar Mills", "Elm Forge"]
    assert vocabulary.markup == ["brand"]


def test_value_that_is_the_heading_is_looked_for_as_the_name():
    assert "name" in learn_vocabulary("<h1>{}</h1>").markup


def test_class_name_counts_only_once_two_sites_share_it():
    one, other = Vocabulary(names=["vendor", "fancy"]), Vocabulary(names=["vendor"])
    assert enrich_field(MAKER, [one]).captions == ("maker",)
    assert enrich_field(MAKER, [one, other]).captions == ("maker", "vendor")


def test_declared_patterns_are_not_replaced():
    field = FieldSpec.from_declaration("size", str, {"patterns": ["cm$"]})
    enriched = enrich_field(field, [Vocabulary(examples=["3 in", "4 in"])])
    assert enriched.patterns == field.patterns


def test_patterns_follow_the_examples_units_and_shapes():
    patterns = induce_patterns(["220 lbs", "185 lbs", "250 lbs"])
    hits = {
        text: sum(bool(pattern.search(text)) for pattern in patterns)
        for text in ("199 lbs", "heavy, in lbs", "Birch Works")
    }
    assert hits == {"199 lbs": 2, "heavy, in lbs": 1, "Birch Works": 0}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("aZé7 .*+?()[\\|$^", min_size=1), min_size=2, max_size=5))
def test_page_text_in_a_pattern_stays_text(examples):
    examples = [" ".join(example.split()) for example in examples]
    shapes = induce_patterns(examples)[-1]
    assert all(re.search(shapes, example) for example in examples)
