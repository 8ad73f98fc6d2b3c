import pytest

from scrapy_structor.values.date import infer_day_first
from tests.support.books import build_document
from tests.support.networks import get_best_values, predict_page
from tests.support.values import parse_values


@pytest.mark.parametrize(
    "text",
    [
        "March 4, 2014",
        "Mar. 4th, 2014",
        "4th of March, 2014",
        "Tue, 04 Mar 2014 10:00:00 GMT",
        "Birch Press; 2 edition (March 4, 2014)",
        "2014-03-04T23:10:00-08:00",
        "2014. 03. 04.",
        "04.03.2014",
        "3/4/14",
        "4. März 2014",
        "4 de marzo de 2014",
        "4 mars 2014",
        "4 marca 2014",
        "4 марта 2014 г.",
        "4 Μαρτίου 2014",
        "2014. március 4.",
        "2014年3月4日",
        "2014년 3월 4일",
    ],
)
def test_full_date_is_read_in_many_spellings(text):
    assert parse_values("date", text) == ["2014-03-04"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1998", "1998"),
        ("Vol. 3, 1998", "1998"),
        ("June 1998", "1998-06"),
        ("06/1998", "1998-06"),
        ("1998年6月", "1998-06"),
        ("6/29/98", "1998-06-29"),
    ],
)
def test_date_keeps_the_pages_precision(text, expected):
    assert parse_values("date", text) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 days ago", "2024-06-12"),
        ("2w ago", "2024-06-01"),
        ("Posted yesterday", "2024-06-14"),
        ("vor 2 Tagen", "2024-06-13"),
        ("hace 3 días", "2024-06-12"),
        ("il y a 2 jours", "2024-06-13"),
        ("3天前", "2024-06-12"),
        ("1 Mar", "2024-03-01"),
        ("Dec 25", "2023-12-25"),
    ],
)
def test_relative_date_counts_from_the_fetch(text, expected):
    assert parse_values("date", text) == [expected]


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ({"url": "https://shop.com/", "language": "en"}, "2020-03-04"),
        ({"url": "https://shop.co.uk/"}, "2020-04-03"),
        ({"language": "en-au"}, "2020-04-03"),
        ({"language": "fr"}, "2020-04-03"),
        ({"language": "en-us", "day_first": True}, "2020-04-03"),
        ({"language": "fr", "day_first": False}, "2020-03-04"),
    ],
)
def test_date_order_comes_from_the_site_then_its_country(context, expected):
    assert parse_values("date", "03/04/2020", **context) == [expected]
    assert parse_values("date", "13/04/2020", **context) == ["2020-04-13"]


@pytest.mark.parametrize(
    ("texts", "day_first"),
    [
        (["03/04/2020", "25/04/2020"], True),
        (["03/04/2020", "4/25/20"], False),
        (["03/04/2020", "2020-04-25"], None),
        (["25/04/2020", "04/25/2020"], None),
    ],
)
def test_date_order_is_inferred_only_from_dates_that_agree(texts, day_first):
    assert infer_day_first(texts) is day_first


@pytest.mark.parametrize(
    "text",
    ["Feb 30, 2020", "13/13/2020", "1920x1080", "$1999", "9780141439518", "4 out of 5"],
)
def test_other_texts_give_no_date(text):
    assert parse_values("date", text) == []


@pytest.mark.parametrize(
    "text",
    [
        "March 4 , 2014",
        "4 de marzo del 2014",
        "marzo 4 de 2014",
        "Tue Mar 04 10:00:00 UTC 2014",
        "March 4-6, 2014",
        "4 Mar 14",
        "Mar/04/2014",
    ],
)
def test_ambiguous_date_is_right_or_less_precise_but_never_wrong(text):
    assert set(parse_values("date", text)) <= {"2014-03-04", "2014-03", "2014"}


@pytest.mark.parametrize(("language", "month"), [("pl", "11"), ("hr", "10")])
def test_month_name_that_languages_share_follows_the_page(language, month):
    found = parse_values("date", "4 listopada 2019", language=language)
    assert found == [f"2019-{month}-04"]


def test_reviews_date_is_not_the_books():
    review = '<div class="review"><p>June 2024</p><p>A fine read.</p></div>'
    facts = "<h1>The Amber Road</h1><p>by Ann Roe</p><p>Publisher: Birch Press</p>"
    for shown, expected in ("<p>Published: May 2010</p>", ("May 2010",)), ("", None):
        page = build_document(f"{facts}{shown}<h2>Reviews</h2>{review}")
        assert get_best_values(predict_page(page)).get("publication_date") == expected
