"""Compiled selectors serve only pages of a structure that the model has checked."""

from contextlib import closing

import pytest
from parsel import Selector

from scrapy_structor.dom.spans import ELEMENT, ONE
from scrapy_structor.dom.tree import Tree
from scrapy_structor.extraction.site import Site
from scrapy_structor.induction.template import Template
from scrapy_structor.selectors import selector
from scrapy_structor.storage.factory import open_store
from tests.support.books import BOOK, build_document, build_predictions

FILLER = "<p>Readers also liked something else.</p>" * 30


@pytest.fixture
def site():
    with closing(open_store()) as store:
        yield Site(store, "shop.example", BOOK, "model")


def make_page(number, heading="<h1>{}</h1>", footer=""):
    return build_document(
        f'<main class="post-{number}x">{heading.format(f"Book {number}")}'
        f"<p><b>Publisher:</b> <i>Press {number}</i></p></main>{FILLER}{footer}"
    )


def learn_pages(site, pages, audited=(), title="Book {}"):
    predictions = {
        page: build_predictions(
            page, title=title.format(number), publisher=f"Press {number}"
        )
        for number, page in pages.items()
    }
    with site.edit():
        return site.learn(predictions, audited=audited)


@pytest.mark.parametrize(
    "change",
    [
        {"heading": "<h1>{} <b>Two</b></h1>"},
        {"heading": "<h1 hidden>{}</h1>"},
        {"heading": "<h1 style='DISPLAY: none'>{}</h1>"},
        {"heading": "<h1>{}</h1><span>Two</span>"},
        {"footer": "<p>ISBN: 9780141439518</p>"},
        {"footer": "<p>Undeclared label: 2014</p>"},
        {"footer": "<p class='author'>Ann Leaf</p>"},
        {"footer": "<meta itemprop='isbn' content='9780141439518'>"},
        {"footer": '<script type="application/ld+json">{"isbn": "97801"}</script>'},
    ],
    ids=lambda change: next(iter(change.values())),
)
def test_page_with_a_new_feature_needs_the_model(site, change):
    learn_pages(site, {number: make_page(number) for number in range(6)})
    assert site.extract(make_page(9).page)
    assert site.extract(make_page(9, **change).page) is None


@pytest.mark.parametrize(
    ("region", "position"), [("main.book > h1", 0), ("main#book > h1", 0), ("h1", 1)]
)
def test_surroundings_are_not_those_of_an_earlier_identical_element(region, position):
    locator = selector.Locator(region, "h1", (), ELEMENT, ONE)
    template = Template(selectors={"title": [selector.Selector(locator, (), position)]})
    page = build_document(
        f"<header><h1>Book</h1></header>{FILLER}"
        f'<main id="book" class="book"><h1>Book</h1><sup>Two</sup></main>{FILLER}'
    ).page
    surroundings = template.select(page, BOOK).surroundings["title"]
    assert any(feature.startswith("near sup") for feature in surroundings)


def test_class_name_that_differs_on_every_page_becomes_variable(site):
    def make_tagged_page(number):
        return make_page(number, f"<h1 class='title {'x' * (number + 1)}'>{{}}</h1>")

    learn_pages(site, {number: make_tagged_page(number) for number in range(12)})
    assert site.extract(make_tagged_page(30).page)


def test_selectors_resume_if_only_the_audited_page_disagrees(site):
    learn_pages(site, {number: make_page(number) for number in range(16)})
    audited = make_page(20)
    learn_pages(site, {20: audited}, [audited], title="Press {}")
    assert site.extract(make_page(30).page) is None
    learn_pages(site, {number: make_page(number) for number in range(21, 25)})
    assert site.extract(make_page(30).page)["title"].value.texts == ("Book 30",)
    assert not site.has_changed


@pytest.mark.parametrize(
    "heading",
    [
        "<picture><source srcset='a'><source srcset='b'><h1>{}</h1></picture>",
        "<div><wbr><h1>{}</h1></div>",
    ],
)
def test_site_with_a_void_element_before_the_value_compiles(site, heading):
    learn_pages(site, {number: make_page(number, heading) for number in range(6)})
    assert site.extract(make_page(9, heading).page)["title"].value.texts == ("Book 9",)


def test_xpath_below_a_picture_works_in_parsel():
    html = "<picture><source srcset='a'><source srcset='b'><img src='c'></picture>"
    xpath = Tree(html).elements[-1].xpath()
    assert Selector(html).xpath(f"{xpath}/@src").getall() == ["c"]


def test_tiny_page_does_not_compile_its_body_as_a_region(site):
    html = "<h1>Book {0}</h1><h2>Publisher</h2><p>Press {0}</p>"
    learn_pages(
        site, {number: build_document(html.format(number)) for number in range(6)}
    )
    [elected] = site.templates[0].selectors["publisher"]
    assert elected.locator.tag == "p"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>駅",
            "東京駅",
        ),
        ("Donau<wbr>dampf<WBR/>schiff 12<wbr>34", "Donaudampfschiff 1234"),
    ],
)
def test_ruby_annotations_and_word_breaks_are_not_in_the_text(html, text):
    assert [node.text for node in Tree(f"<h1>{html}</h1>").nodes] == [text]
