"""With the shipped model, bodies and descriptions compile on whole sites."""

import random

import pytest

from scrapy_structor import Extractor

SUBJECTS = ["The council", "A local engineer", "The harbour board", "Our team"]
PREDICATES = [
    "said that the work would be finished before the winter",
    "tested the design for months under heavy daily use",
    "expects the materials to last for at least twenty years",
    "found that most people preferred the simpler version",
    "has promised to publish the full results next spring",
]
INLINE_TAGS = ["b", "em", "a href='/topic'", "strong", "code"]
NEW_BOX = (
    '<aside class="related"><h3>Related</h3><ul><li><a href="/a">Ten more stories</a>'
    '</li><li><a href="/b">Sign up for our newsletter</a></li></ul></aside>'
)
LEARNED_PAGE_COUNT = 16


def list_paragraphs(number):
    rng = random.Random(number)
    return [
        " ".join(
            f"{rng.choice(SUBJECTS)} {text}." for text in rng.sample(PREDICATES, 3)
        )
        for _ in range(3 + number % 5)
    ]


def render_text(number, box):
    """Pages after the learned ones have inline tags."""
    first, *others = (f"<p>{text}</p>" for text in list_paragraphs(number))
    if number >= LEARNED_PAGE_COUNT:
        tag = INLINE_TAGS[number % len(INLINE_TAGS)]
        first = first.replace(" the ", f" <{tag}>the</{tag.split()[0]}> ", 1)
    return first + box + "".join(others)


def render_page(number, title, content):
    html = (
        f'<html lang="en"><head><title>{title} | Harbour</title></head><body><nav>'
        '<a href="/">Home</a> <a href="/about">About</a></nav>'
        f"<main>{content}</main><footer>Contact us</footer></body></html>"
    )
    return f"https://harbour.example/page/{number}", html


def render_article(number, box=""):
    title = f"Pier {number + 2} reopens after repairs"
    content = (
        f'<article><h1>{title}</h1><p class="byline">By <a>Ann Leaf</a></p>'
        f'<time datetime="2026-03-{number + 1:02}">{number + 1} March 2026</time>'
        f'<div class="article-body">{render_text(number, box)}</div></article>'
    )
    return render_page(number, title, content)


def render_product(number, box=""):
    title = f"Steel Kettle K{number + 100}"
    content = (
        f'<h1>{title}</h1><span class="price">${number + 40}.99</span>'
        "<button>Add to cart</button><h2>Description</h2>"
        f'<div class="product-description">{render_text(number, box)}</div>'
    )
    return render_page(number, title, content)


@pytest.mark.parametrize(
    ("vertical", "field_name", "render"),
    [("article", "body", render_article), ("product", "description", render_product)],
)
def test_long_text_uses_selectors_until_a_new_box_appears(vertical, field_name, render):
    with Extractor(vertical, allow="/page/", workers=0) as extractor:
        list(extractor.extract(map(render, range(LEARNED_PAGE_COUNT))))
        model_page_count = extractor.stats.counts["pages/model"]
        for number in range(LEARNED_PAGE_COUNT, LEARNED_PAGE_COUNT + len(INLINE_TAGS)):
            [item] = extractor.extract([render(number)])
            assert getattr(item, field_name) == "\n".join(list_paragraphs(number))
        assert extractor.stats.counts["pages/model"] == model_page_count
        list(extractor.extract([render(25, NEW_BOX)]))
        assert extractor.stats.counts["pages/model"] == model_page_count + 1
