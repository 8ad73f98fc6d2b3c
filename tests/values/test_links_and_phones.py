import pytest

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.verticals import load_vertical
from tests.support.books import list_field_candidates
from tests.support.values import parse_values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Visit www.reed.example.", ["www.reed.example"]),
        ("(http://reed.example/about)", ["http://reed.example/about"]),
        ("See reed.example/about.", ["reed.example/about"]),
        ("www.uni-münchen.example", ["www.uni-münchen.example"]),
        ("ann.roe@reed.example", []),
        ("ann.roe-li@reed.example", []),
    ],
)
def test_website_is_whole_and_is_not_part_of_an_email_address(text, expected):
    assert parse_values("website", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.jpg", ["https://shop.example/p/a.jpg"]),
        ("/img/a.jpg?w=800", ["https://shop.example/img/a.jpg?w=800"]),
        ("//cdn.example/a.jpg", ["https://cdn.example/a.jpg"]),
        ("data:image/gif;base64,R0lG", []),
        ("javascript:gallery.open()", []),
        ("http://[broken/a.jpg", []),
    ],
)
def test_image_is_an_absolute_url(text, expected):
    assert parse_values("image", text, url="https://shop.example/p/1") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call (212) 555-0142 now", ["(212) 555-0142"]),
        ("+44 20 7946 0321", ["+44 20 7946 0321"]),
        ("Tel: 415.555.0199 Fax: 415.555.0100", ["415.555.0199", "415.555.0100"]),
        ("New York, NY 10001 (212) 555-0142", ["(212) 555-0142"]),
        ("Open 9-17", []),
    ],
)
def test_phone_number_stays_as_the_page_writes_it(text, expected):
    assert parse_values("phone", text) == expected


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("/i/1.jpg", "https://shop.example/i/1.jpg"),
        ("//cdn.example/1.jpg", "https://cdn.example/1.jpg"),
    ],
)
def test_images_leading_slashes_are_kept(source, url):
    [field] = (f for f in load_vertical("product").fields if f.name == "image_url")
    page = Document(Page("https://shop.example/p/1/", f'<img src="{source}">'))
    assert [
        candidate.value.typed for candidate in list_field_candidates(page, field)
    ] == [(url,)]
