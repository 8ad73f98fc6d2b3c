"""A template's pages vote on where each field is."""

import pytest

from scrapy_structor.extraction.site import Site
from scrapy_structor.induction.template import MIN_PAGES_TO_COMPILE
from scrapy_structor.induction.voting import vote
from scrapy_structor.model.prediction import PageSample
from scrapy_structor.storage.factory import open_store
from tests.support.books import BOOK, build_book, build_document, build_predictions


@pytest.fixture
def site():
    store = open_store()
    yield Site(store, "shop.example", BOOK, "model")
    store.close()


def build_edition(number):
    facts = {"Series": "Trees", "Publisher": "Press", "Printer": "Works"}
    return build_book(
        f"Book {number}", **{k: f"{v} {number}" for k, v in facts.items()}
    )


def predict_editions(count=MIN_PAGES_TO_COMPILE + 3):
    return {
        page: build_predictions(
            page, title=f"Book {number}", publisher=f"Press {number}"
        )
        for number in range(count)
        for page in [build_edition(number)]
    }


def get_texts(extracted_values):
    return {
        name: extracted.value.texts[0] for name, extracted in extracted_values.items()
    }


@pytest.mark.parametrize("publisher", [{"Works 99": 0.8}, {}], ids=["wrong", "missed"])
def test_the_majority_corrects_a_page(site, publisher):
    outlier = build_edition(99)
    predictions = predict_editions() | {
        outlier: build_predictions(outlier, title="Book 99", publisher=publisher)
    }
    assert get_texts(site.learn(predictions)[outlier])["publisher"] == "Press 99"


def test_pages_of_an_earlier_batch_vote_too(site):
    site.learn(predict_editions())
    site.save()
    outlier = build_edition(99)
    learned = site.learn(
        {outlier: build_predictions(outlier, publisher={"Works 99": 0.8})}
    )
    assert get_texts(learned[outlier]) == {"title": "Book 99", "publisher": "Press 99"}


def test_a_label_wins_over_a_position_that_fits_the_samples_as_well(site):
    site.learn(predict_editions())
    moved = build_book("Elm", Publisher="Fern Press", Printer="Delta", Series="Oaks")
    assert get_texts(site.extract(moved.page)) == {
        "title": "Elm",
        "publisher": "Fern Press",
    }


def test_a_label_wins_even_when_it_is_proposed_last():
    samples = [
        PageSample.from_predictions(page.page, predictions)
        for page, predictions in predict_editions().items()
    ]
    for sample in samples:
        sample.proposals["publisher"].reverse()
    [elected] = vote(samples, BOOK)["publisher"]
    assert elected.locator.label_text == "Publisher"


def test_a_missing_field_stays_empty_although_another_row_has_its_position(site):
    bare = build_book("Elm", Series="Oaks", Printer="Delta", Format="Audio")
    learned = site.learn(
        predict_editions() | {bare: build_predictions(bare, title="Elm")}
    )
    assert get_texts(learned[bare]) == {"title": "Elm"}


def test_a_field_that_every_page_doubts_stays_empty(site):
    predictions = {
        page: build_predictions(page, title=f"Book {n}", publisher={f"Works {n}": 0.18})
        for n in range(8)
        for page in [build_edition(n)]
    }
    assert {name for values in site.learn(predictions).values() for name in values} == {
        "title"
    }


def test_a_single_page_keeps_the_models_values_and_compiles_nothing(site):
    [extracted_values] = site.learn(predict_editions(1)).values()
    assert get_texts(extracted_values) == {"title": "Book 0", "publisher": "Press 0"}
    assert site.extract(build_edition(1).page) is None


def test_a_page_that_the_selectors_do_not_fit_is_left_to_the_model(site):
    site.learn(predict_editions())
    assert site.extract(build_edition(99).page)
    assert (
        site.extract(build_document("<div><h2>Elm</h2><p>Fern Press</p></div>").page)
        is None
    )


def build_list_page(number, swapped=False):
    """The publisher has no label of its own."""
    rows = [
        f"<li>{['Elm', 'Oak', 'Ash'][number % 3]} Press</li>",
        f"<li>{number} g</li>",
    ]
    rows = "".join(rows[::-1] if swapped else rows)
    return build_document(
        f"<h1>Book {number}</h1><div><h2>Facts</h2><ul>{rows}</ul></div>"
    )


def learn_list_pages(site, numbers, swapped=False):
    pages = {n: build_list_page(n, swapped) for n in numbers}
    names = {n: f"{['Elm', 'Oak', 'Ash'][n % 3]} Press" for n in numbers}
    site.learn(
        {
            p: build_predictions(p, title=f"Book {n}", publisher=names[n])
            for n, p in pages.items()
        }
    )


def test_rows_with_no_label_that_swap_give_no_wrong_value(site):
    learn_list_pages(site, range(9))
    assert site.extract(build_list_page(30, swapped=True).page) is None
    learn_list_pages(site, range(9, 18), swapped=True)
    for swapped in False, True:
        assert (
            get_texts(site.extract(build_list_page(30, swapped).page))["publisher"]
            == "Elm Press"
        )


def test_pages_that_agree_with_a_settled_template_hold_no_new_vote(site, monkeypatch):
    site.learn(predict_editions(16))
    monkeypatch.delattr("scrapy_structor.induction.compiling.vote")
    page = build_edition(99)
    learned = site.learn(
        {page: build_predictions(page, title="Book 99", publisher="Press 99")}
    )
    assert get_texts(learned[page]) == {"title": "Book 99", "publisher": "Press 99"}


def test_a_label_wins_over_a_position_that_alone_serves_two_layouts(site):
    def wrap_table(page, box):
        return build_document(
            page.page.html.replace("<table>", f'<div class="{box}"><table>')
        )

    pages = {n: wrap_table(build_edition(n), "ab"[n % 2]) for n in range(8)}
    site.learn(
        {
            p: build_predictions(p, title=f"Book {n}", publisher=f"Press {n}")
            for n, p in pages.items()
        }
    )
    [template] = site.templates
    assert {
        selector.locator.label_text for selector in template.selectors["publisher"]
    } == {"Publisher"}


def test_one_doubtful_page_adds_no_selector_for_a_field_shown_elsewhere(
    site,
):
    outlier = build_document("<main><h1>Elm</h1><table></table></main><p>Pages</p>")
    outlier.dom_fingerprint = build_edition(0).dom_fingerprint
    predictions = predict_editions() | {
        outlier: build_predictions(outlier, title="Elm", publisher={"Pages": 0.6})
    }
    assert get_texts(site.learn(predictions)[outlier]) == {"title": "Elm"}


def test_a_title_that_every_page_shares_loses_a_near_tie(site):
    pages = {n: build_document(f"<h1>The Shop</h1><h2>Book {n}</h2>") for n in range(6)}
    value_probabilities = {n: {"The Shop": 0.6, f"Book {n}": 0.5} for n in pages}
    learned = site.learn(
        {
            p: build_predictions(p, title=value_probabilities[n])
            for n, p in pages.items()
        }
    )
    assert get_texts(learned[pages[0]]) == {"title": "Book 0"}
