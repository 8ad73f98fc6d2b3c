"""From a few labels to selectors, and how they correct the model on other pages."""

import json
import re
from dataclasses import dataclass, replace
from decimal import Decimal

import pytest

from scrapy_structor.dom.document import Document
from scrapy_structor.extraction.site import Site
from scrapy_structor.induction.rule_match import RuleMatch
from scrapy_structor.induction.template_rules import (
    TemplateRules,
    enrich_schema,
)
from scrapy_structor.labels.label import Label, LabelledPage
from scrapy_structor.labels.reader import LabelRow
from scrapy_structor.labels.validation import validate_rows
from scrapy_structor.model.predictor import PagePrediction
from scrapy_structor.storage.factory import open_store
from scrapy_structor.storage.serializers import deserialize_rules, serialize_rules
from scrapy_structor.training.rule_learner import RuleLearner, group_by_template
from scrapy_structor.training.trainer import merge_rules
from scrapy_structor.verticals import Book, load_vertical
from tests.support.books import BOOK, build_book, build_document, build_predictions


class StubPredictor:
    """Replaces the model with fixed probabilities for each page's HTML."""

    def __init__(self, value_probabilities=lambda html: {}):
        self._get_probabilities = value_probabilities

    def prepare(self, page, peers, vertical):
        return page, vertical

    def predict(self, prepared_pages):
        for page, vertical in prepared_pages:
            empty = {spec.name: [] for spec in vertical.fields}
            predicted = build_predictions(
                page, **self._get_probabilities(page.page.html)
            )
            yield page, PagePrediction(1, empty | predicted)


def label_page(page, **labels):
    lists = {k: [v] if isinstance(v, str) else v for k, v in labels.items()}
    return LabelledPage(page.page, {k: Label(v) for k, v in lists.items()})


def learn_rules(pages, model=None, vertical=BOOK):
    """Through JSON, as a saved model gives it."""
    rules = RuleLearner(pages, vertical, model or StubPredictor()).learn()
    return deserialize_rules(json.loads(json.dumps(serialize_rules(rules))))


def extract_values(rules, page, vertical=BOOK, **predicted):
    predictions = {spec.name: [] for spec in vertical.fields} | build_predictions(
        page, **predicted
    )
    corrected = RuleMatch.find_best([rules], page, vertical).correct_predictions(
        predictions
    )
    return {
        name: " | ".join(candidates[0].value.texts)
        for name, candidates in corrected.items()
        if candidates and candidates[0].confidence > 0.5
    }


def build_edition(number, **facts):
    rows = {"Series": f"Trees {number}", "Haus": f"Press {number}"} | facts
    return build_book(f"Book {number}", **rows)


@pytest.fixture(scope="module")
def rules():
    return learn_rules(
        [
            label_page(build_edition(n), title=f"Book {n}", publisher=f"Press {n}")
            for n in (1, 2)
        ]
    )


def test_labels_override_the_model_on_other_pages(rules):
    found = extract_values(rules, build_edition(9), publisher="Trees 9")
    assert found == {"title": "Book 9", "publisher": "Press 9"}


def test_shifted_row_is_followed_and_missing_row_stays_empty(rules):
    assert (
        extract_values(rules, build_book("Elm", Haus="Fern", Printer="Oak"))[
            "publisher"
        ]
        == "Fern"
    )
    assert "publisher" not in extract_values(
        rules, build_book("Elm", Series="A", Printer="Oak")
    )


def test_unlabelled_field_is_left_to_the_model(rules):
    assert (
        extract_values(rules, build_edition(9, By="Ann Roe"), author="Ann Roe")[
            "author"
        ]
        == "Ann Roe"
    )


def test_unlabelled_pages_disambiguate_occurrences():
    def page(publisher):
        return build_document(f"<nav><p>Birch</p></nav><main><p>{publisher}</p></main>")

    peers = [label_page(page(publisher)) for publisher in ("Cedar", "Elm", "Fir")]
    rules = learn_rules([label_page(page("Birch"), publisher="Birch"), *peers])
    assert extract_values(rules, page("Larch")) == {"publisher": "Larch"}


def test_value_is_trimmed_from_a_sentence():
    def page(publisher, year):
        return build_document(
            f"<p>It was printed for {publisher} during {year}, on paper</p>"
        )

    pages = {"Birch Press": 1990, "Elm": 2004}
    rules = learn_rules(
        [label_page(page(*pair), publisher=pair[0]) for pair in pages.items()]
    )
    assert extract_values(rules, page("The Old Fir House", 1871)) == {
        "publisher": "The Old Fir House"
    }


def test_list_generalizes_from_single_entry_labels():
    def page(*names):
        return build_document(
            "<p>" + ", ".join(f"<a>{name}</a>" for name in names) + "</p>"
        )

    rules = learn_rules([label_page(page(name), author=name) for name in ("Ann", "Bo")])
    assert extract_values(rules, page("Cy", "Di"))["author"] == "Cy | Di"


def test_wrong_prediction_of_an_absent_field_is_vetoed():
    model = StubPredictor(lambda html: {"publisher": "Works"})
    pages = [
        label_page(build_book(f"Book {n}", Printer="Works"), publisher=[])
        for n in (1, 2)
    ]
    rules = learn_rules(pages, model)
    assert (
        extract_values(rules, build_book("Elm", Printer="Mill"), publisher="Mill") == {}
    )


def test_one_correction_among_many_rows_is_learned():
    pages = [label_page(build_edition(n), publisher=f"Press {n}") for n in range(60)]
    pages.append(label_page(build_edition(60, Imprint="Fern"), publisher="Fern"))
    assert (
        extract_values(learn_rules(pages), build_edition(70, Imprint="Moss"))[
            "publisher"
        ]
        == "Moss"
    )


def test_learned_exception_is_compiled_without_a_sample():
    pages = [label_page(build_edition(n), publisher=f"Press {n}") for n in (1, 2)]
    rules = learn_rules(
        [*pages, label_page(build_edition(3, Imprint="Fern"), publisher="Fern")]
    )
    store = open_store()
    site = Site(store, "shop.example", BOOK, "model", [rules])
    voters = {build_edition(n): f"Book {n}" for n in range(8)}
    site.learn(
        {
            page: RuleMatch(rules, page, BOOK).correct_predictions(
                build_predictions(page, title=title)
            )
            for page, title in voters.items()
        }
    )
    extracted_values = (
        site.templates[0]
        .select(build_edition(9, Imprint="Moss").page, BOOK)
        .extracted_values
    )
    store.close()
    assert extracted_values["publisher"].value.texts == ("Moss",)


def learn_from_feed(corrections):
    """The model took each series for the publisher."""
    pages = [
        label_page(
            build_edition(n),
            publisher=f"Press {n}" if n < corrections else f"Trees {n}",
        )
        for n in range(30)
    ]
    model = StubPredictor(lambda html: {"publisher": re.search(r"Trees \d+", html)[0]})
    return learn_rules(
        [replace(p, origin=f"row {n}") for n, p in enumerate(pages)], model
    )


def test_two_corrections_outweigh_unedited_rows():
    assert (
        extract_values(learn_from_feed(2), build_edition(99))["publisher"] == "Press 99"
    )


def test_single_conflicting_label_is_overruled_and_logged(caplog):
    assert (
        extract_values(learn_from_feed(1), build_edition(99))["publisher"] == "Trees 99"
    )
    assert "publisher" in caplog.text
    assert "overruled: row 0." in caplog.text


def test_heading_alone_does_not_make_a_detail_page():
    chrome = "".join(f'<p class="menu{n}">Link</p>' for n in range(30))
    details = [
        build_document(f"{chrome}<h1>{t}</h1><dl><dd>1</dd></dl>") for t in "ABC"
    ]
    rules = learn_rules(
        [label_page(details[0], title="A"), label_page(details[1], title="B")]
    )
    listing = build_document(f"{chrome}<h1>All</h1><ul><li>A</li></ul>")
    assert RuleMatch.find_best([rules], details[2], BOOK).is_detail
    assert RuleMatch.find_best([rules], listing, BOOK).is_detail is None


def test_new_rules_replace_only_their_fields_and_page_type(rules):
    title = learn_rules([label_page(build_edition(1), title="Trees 1")])
    other = TemplateRules(
        "shop.example", ["book"], [frozenset([*rules.dom_fingerprints[0], 1])], {}
    )
    merged, _ = merge_rules([rules], [title, other])
    assert merged.fields == rules.fields | title.fields
    assert merge_rules([rules], [other]) == [rules, other]


@pytest.mark.parametrize("label", ["/docs/1.pdf", "https://shop.example/docs/1.pdf"])
def test_link_is_learned_and_made_absolute(label):
    @dataclass
    class Sheet:
        sheet_url: str | None = None

    def page(number):
        return build_document(
            f'<a href="/">Home</a><p><a href="/docs/{number}.pdf">PDF</a></p>'
        )

    vertical, problems = load_vertical(Sheet), []
    rows = {LabelRow("row 2", "", texts={"sheet_url": [label]}): page(1).page}
    pages = list(validate_rows(rows, vertical, problems, problems))
    match = RuleMatch(learn_rules(pages, vertical=vertical), page(2), vertical)
    [value] = match.correct_predictions({"sheet_url": []})["sheet_url"]
    assert value.value.typed == ("https://shop.example/docs/2.pdf",)


def test_template_is_matched_by_structure_not_by_host(rules):
    moved = Document(replace(build_edition(9).page, url="file:///saved/9.html"))
    assert RuleMatch.find_best([rules], moved, BOOK).is_detail
    other = build_document("<div><h2>Books</h2><ul><li><a>Elm</a></li></ul></div>")
    assert RuleMatch.find_best([rules], other, BOOK) is None


def test_rules_apply_to_their_vertical_and_its_subclasses(rules):
    @dataclass
    class PricedBook(Book):
        price: Decimal | None = None

    extended, movie = load_vertical(PricedBook), load_vertical("movie")
    assert extract_values(rules, build_edition(9), extended)["publisher"] == "Press 9"
    assert "haus" in enrich_schema(extended, [rules], [rules]).fields[3].captions
    assert enrich_schema(extended, [rules]) is extended  # on another site
    assert RuleMatch.find_best([rules], build_edition(9), movie) is None
    assert enrich_schema(movie, [rules]) is movie


@pytest.mark.parametrize("convert_case", [str.title, str.lower])
def test_occurrence_in_the_label_case_is_learned(convert_case):
    def page(name):
        return build_document(
            f"<main><h2>{name.title()}</h2><p><b>About:</b> <i>{name}</i></p></main>"
        )

    names = "blue pan", "red pot", "1984"
    rules = learn_rules([label_page(page(n), title=convert_case(n)) for n in names])
    assert extract_values(rules, page("green jug")) == {
        "title": convert_case("green jug")
    }


@pytest.mark.parametrize("statement", ["In stock", "Made of steel"])
def test_constant_text_is_not_learned_as_availability(statement):
    def page(text):
        return build_document(f"<h1>Pan</h1><p><b>Details</b></p><div>{text}</div>")

    vertical, problems = load_vertical("product"), []
    row = LabelRow("row 2", "", texts={"name": ["Pan"], "availability": ["InStock"]})
    rows = {row: page(statement).page}
    pages = list(validate_rows(rows, vertical, problems, problems))
    rules = learn_rules(pages, vertical=vertical)
    assert problems == []
    assert (
        extract_values(rules, page("Sold out"), vertical).get("availability")
        != "InStock"
    )


FORMAT_1 = """{
  "site": "shop.example", "verticals": ["book"], "skeletons": [[1, 2]],
  "day_first": null,
  "fields": {"publisher": {
    "committees": [[
      [["table > tr", "tr", [["td", ""]], "node", "one", "Haus"],
       [["before", "("]], 0, 1, 1.0]
    ]],
    "exceptions": [], "vetoes": [], "trust": 0.5,
    "vocabulary": {"examples": ["Elm"], "captions": ["haus"], "names": [], "markup": []}
  }}
}"""


def test_format_1_rules_still_give_their_values():
    stored = deserialize_rules(json.loads(FORMAT_1))
    assert extract_values(stored, build_book("A", Haus="Fir (2014)")) == {
        "publisher": "Fir"
    }


def test_each_template_of_a_site_is_a_separate_group():
    card = build_document("<div><h2>Elm</h2><ul><li><a>Fern</a></li></ul></div>")
    pages = [
        label_page(page, title="Elm")
        for page in (build_book("Elm"), card, build_book("Elm"))
    ]
    peer, stray = (
        label_page(build_book("Oak")),
        label_page(build_document("<pre>Oak</pre>")),
    )
    assert group_by_template([peer, stray, *pages]) == [
        [pages[0], pages[2], peer],
        [pages[1]],
    ]
