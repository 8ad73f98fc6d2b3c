"""A long text compiles like any field, and its blocks are checked."""

from contextlib import closing

import pytest

from scrapy_structor.dom.blocks import fit_source, list_lines
from scrapy_structor.dom.candidates import Candidate, Value
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import read_spans
from scrapy_structor.extraction.export import generate_module_source
from scrapy_structor.extraction.site import Site
from scrapy_structor.model.prediction import build_extracted_value
from scrapy_structor.storage.factory import open_store
from scrapy_structor.verticals import load_vertical

SCHEMA = load_vertical("article").select_fields(["body"])
[BODY] = SCHEMA.fields
ADVERT = '<div class="promo"><p>Buy a subscription.</p></div>'
SHARE_BOX = '<ul class="share"><li>Buy a reprint.</li></ul>'


def list_paragraphs(number):
    return [
        f"Story {number}, part {part}. " + "It rained. " * 9 + "End."
        for part in range(8)
    ]


def build_article(number, insertion="", phrase="It rained."):
    paragraphs = [f"<p>{text}</p>" for text in list_paragraphs(number)]
    paragraphs[3] = paragraphs[3].replace("It rained.", phrase, 1) + insertion
    html = (
        f"<main><h1>Story {number}</h1><p>By a reporter</p>"
        f'<div class="story">{"".join(paragraphs)}</div></main><footer>Contact</footer>'
    )
    return Document(Page(f"https://news.example/{number}", html, is_detail=True))


def predict_body(document, omitted="Buy"):
    """The lines of the story, less those that start with `omitted`."""
    tree = document.tree
    [story] = (element for element in tree.elements if "story" in element.classes)
    lines = [
        line
        for line in list_lines(tree, range(story.start, story.end))
        if not tree.get_text(line.start, line.stop).startswith(omitted)
    ]
    [span] = read_spans(tree, *fit_source(tree, lines))
    texts = [tree.get_text(line.start, line.stop) for line in lines]
    candidate = Candidate(
        span, [()], Value.parse(texts, BODY, document.page.create_context())
    )
    return {"body": [build_extracted_value(candidate, 0.9, tree, BODY)]}


def learn_articles(site, documents, **options):
    with site.edit():
        return site.learn({d: predict_body(d, **options) for d in documents})


def extract_lines(site, document):
    values = site.extract(document.page)
    return values and values["body"].value.texts[0].split("\n")


@pytest.fixture
def site():
    with closing(open_store()) as store:
        site = Site(store, "news.example", SCHEMA, "model")
        insertions = ["", ADVERT, "", SHARE_BOX, "", ""]
        learn_articles(site, [build_article(*pair) for pair in enumerate(insertions)])
        yield site


def test_one_selector_omits_what_any_page_omitted(site):
    assert len(site.templates[0].selectors["body"]) == 1
    article = build_article(20, ADVERT + SHARE_BOX)
    assert extract_lines(site, article) == list_paragraphs(20)


@pytest.mark.parametrize("tag", ["b", "a href='/x'", "span class='term'"])
def test_inline_tags_need_no_model(site, tag):
    article = build_article(20, phrase=f"<{tag}>It</{tag.split()[0]}> rained.")
    assert extract_lines(site, article) == list_paragraphs(20)


@pytest.mark.parametrize(
    "insertion",
    [
        "<aside><p>Buy the sequel.</p></aside>",
        '<p class="sponsor">Buy an umbrella.</p>',
        '<p><a href="/other">Buy the next story.</a></p>',
        "<p hidden>Buy now.</p>",
    ],
)
def test_new_block_needs_the_model_which_omits_it(site, insertion):
    article = build_article(20, insertion)
    assert extract_lines(site, article) is None
    [values] = learn_articles(site, [article]).values()
    assert values["body"].value.texts[0].split("\n") == list_paragraphs(20)
    assert extract_lines(site, build_article(21, insertion)) in (
        None,
        list_paragraphs(21),
    )


def test_new_block_that_the_model_keeps_becomes_known(site):
    quote = "<blockquote>So they said.</blockquote>"
    assert extract_lines(site, build_article(20, quote)) is None
    learn_articles(site, [build_article(20, quote)])
    assert "So they said." in extract_lines(site, build_article(21, quote))


def test_blocks_never_become_variable(site):
    boxes = [f'<p class="{name}">A note.</p>' for name in "abcdefghijkl"]
    learn_articles(site, [build_article(*pair) for pair in enumerate(boxes, 10)])
    assert extract_lines(site, build_article(30, '<p class="ad">Buy.</p>')) is None


def test_site_compiles_although_the_model_drops_a_line_of_every_page():
    with closing(open_store()) as store:
        site = Site(store, "news.example", SCHEMA, "model")
        for number in range(6):
            omitted = f"Story {number}, part {number + 1}"
            learn_articles(site, [build_article(number)], omitted=omitted)
    assert extract_lines(site, build_article(20)) == list_paragraphs(20)


def test_exported_module_gives_the_body(site):
    module = {}
    source = generate_module_source(site.name, SCHEMA, site.compiled_templates)
    exec(source.replace("passed_gate=True", "passed_gate=False"), module)
    page = build_article(20, ADVERT).page
    assert module["extract"](page.url, page.html).body == "\n".join(list_paragraphs(20))
