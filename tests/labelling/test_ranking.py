"""The order in which pages are offered, and outlier detection."""

import pytest

from scrapy_structor import Extractor
from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.page import Page
from scrapy_structor.labelling.outliers import find_outliers
from scrapy_structor.labelling.page_state import PageState
from scrapy_structor.labelling.prediction_job import Prediction, PredictionJob
from scrapy_structor.labelling.ranking import rank_pages
from scrapy_structor.labelling.samples import Sample
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.values import ParseContext
from scrapy_structor.verticals import load_vertical
from tests.support.crawling import BOOKS, PAGES, PATHS
from tests.support.labelling import render_library_page

CAMERA = load_vertical("camera")
DEFAULT_TEXTS = {"model": "Zoom 100", "price": "$90", "manufacturer": "Birch"}
ACCEPTED = {name: [text] for name, text in DEFAULT_TEXTS.items()}


def build_values(changes, confidence=0.95):
    texts = DEFAULT_TEXTS | changes
    return {
        spec.name: ExtractedValue(Value.parse([text], spec, ParseContext()), confidence)
        for spec in CAMERA.fields
        if (text := texts[spec.name])
    }


def build_page(labels=None, template=0, confidence=0.95, standalone=None, **changes):
    voted = build_values(changes, confidence)
    prediction = Prediction(
        voted, build_values(standalone) if standalone else voted, template
    )
    return PageState(
        Sample(Page("http://a.example/", "")), CAMERA, labels or {}, prediction
    )


@pytest.mark.parametrize(
    ("informative", "reason"),
    [
        (build_page(confidence=0.5), "Uncertain price"),
        (build_page(template=1), "New template"),
        (build_page(standalone={"price": "$70"}), "Disagrees with the vote on price"),
        (build_page(price=None), "First page without price"),
    ],
)
def test_informative_page_is_ranked_first(informative, reason):
    complete, typical = (
        build_page(ACCEPTED),
        build_page(standalone={"price": "90.00 USD"}),
    )
    ranking = rank_pages([complete, typical, informative], {})
    assert list(ranking) == [informative, typical, complete]
    assert ranking[informative][0].text == reason
    assert ranking[typical] == []


def test_correction_promotes_two_more_pages_of_its_template():
    other, peers = (
        build_page(template=1, confidence=0.5),
        [build_page() for _ in range(3)],
    )
    corrected = build_page(ACCEPTED | {"price": ["$70"]})
    assert list(rank_pages([other, corrected, *peers], {}))[:3] == [*peers[:2], other]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("price", "$9000", "Far higher than most"),
        ("price", None, "Most pages have one"),
        ("manufacturer", "4 offers", "Has digits, unlike most"),
        ("manufacturer", "Add this camera to your wish list", "Far longer than most"),
    ],
)
def test_outlier_is_detected(name, text, reason):
    typical = [build_page(model=f"Zoom {n}", price=f"${n}0") for n in range(3, 9)]
    outlier = build_page(**{name: text})
    assert find_outliers([*typical, outlier]) == {outlier: {name: reason}}


@pytest.mark.parametrize("site", ["http://www.a.example", "file:///pages"])
def test_pages_get_a_standalone_prediction_and_a_template(site):
    paths = PATHS[:3]
    htmls = [PAGES[paths[0]], render_library_page(BOOKS[paths[1]]), PAGES[paths[2]]]
    samples = [Sample(Page(f"{site}/{n}", html)) for n, html in enumerate(htmls)]
    job = PredictionJob(samples, lambda: Extractor("book", workers=0))
    job.run()
    predictions = [job.predictions[sample] for sample in samples]
    assert [prediction.template_index for prediction in predictions] == [0, 1, 0]
    titles = [prediction.standalone["title"].value.texts for prediction in predictions]
    assert titles == [(BOOKS[path].title,) for path in paths]
