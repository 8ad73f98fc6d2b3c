"""Small book pages, and readings of them as a model might give."""

from html import escape

from scrapy_structor.dom.candidates import can_hold_field, list_candidates
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.model.prediction import build_extracted_value
from scrapy_structor.verticals import load_vertical

BOOK = load_vertical("book")
FIELDS = {field.name: field for field in BOOK.fields}


def build_document(body, head=""):
    html = f"<html><head>{head}</head><body>{body}</body></html>"
    return Document(Page("https://shop.example/book", html))


def build_book(title, **facts):
    """A heading, and a table with a row for each fact."""
    rows = "".join(
        f"<tr><th>{escape(caption)}</th><td>{escape(value)}</td></tr>"
        for caption, value in facts.items()
    )
    return build_document(f"<main><h1>{title}</h1><table>{rows}</table></main>")


def find_span(page, text):
    """The first span that holds the text."""
    return next(span for span in page.spans if text in span.text)


def list_field_candidates(page, field):
    return [
        candidate
        for span in page.spans
        if can_hold_field(span, field)
        for candidate in list_candidates(span, field, page.page.create_context())
    ]


def build_predictions(page, **probabilities):
    """For each field named: a text, or texts with their probabilities."""
    candidates = {name: [] for name in FIELDS}
    for name, texts in probabilities.items():
        found = list_field_candidates(page, FIELDS[name])
        value_probabilities = {texts: 0.9} if isinstance(texts, str) else texts
        for text, probability in value_probabilities.items():
            candidate = next(
                candidate for candidate in found if candidate.value.texts == (text,)
            )
            candidates[name].append(
                build_extracted_value(candidate, probability, page.tree, FIELDS[name])
            )
    return candidates
