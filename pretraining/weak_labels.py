"""Labels from structured data and class names, for fields that the corpus lacks."""

import re
from dataclasses import replace
from itertools import islice

from scrapy_structor.dom.blocks import join_lines, list_lines
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.tree import Element, Tree
from scrapy_structor.dom.words import get_name_text
from scrapy_structor.labels.label import Label, LabelledPage

RATING_PROPERTIES = {
    "rating": (".aggregateRating.ratingValue",),
    "review_count": (".aggregateRating.reviewCount", ".aggregateRating.ratingCount"),
}
_MIN_STATED_LENGTH = 250  # a shorter description is often a summary
_MIN_NAMED_LENGTH = 100
_DESCRIPTION_NAME = re.compile("(?i)descri|beschreib|opis")
_NUMBER = re.compile(r"[1-9]\d*(?:\.\d+)?")
_REVIEW_WORDS = (
    r"(?<![a-z])(?:rating|review|stars?\b|vote|bewert|avis\b|opini|avalia|recen|ocen"
    r"|hodnoc|valora|отзыв|відгук|レビュー|评)"
)
_RATING_NAME = re.compile(f"(?i){_REVIEW_WORDS}|score")
_RATING_TEXT = re.compile(
    rf"(?i)[1-9]\d*\)? ?\w* ?{_REVIEW_WORDS}|{_REVIEW_WORDS}\w*\W{{1,3}}[1-9]"
    r"|(?:/|of|von|sur|de) ?5\b|[★☆]|^[1-4][.,]\d$"
)


def add_weak_labels(
    labelled: LabelledPage, document: Document, vertical: str
) -> LabelledPage:
    entity = {"product": "Product", "job": "JobPosting"}.get(vertical)
    if not entity or not labelled.is_detail:
        return labelled

    def list_stated(*suffixes: str) -> list[str]:
        paths = [entity + suffix for suffix in suffixes]
        texts = (span.text for span in document.spans if span.property_path in paths)
        return list(dict.fromkeys(texts))

    labels = {}
    stated = [
        span.text
        for span in document.spans
        if span.property_path in (f"{entity}.description", ".description")
        and span.start == span.end
        and len(span.text) >= _MIN_STATED_LENGTH
        and not span.text.endswith(("...", "…"))
    ]
    named = _list_named_descriptions(document.tree) if vertical == "product" else []
    if texts := named if len(named) == 1 else stated:
        labels["description"] = Label(texts[:1])
    for name, suffixes in RATING_PROPERTIES.items() if vertical == "product" else ():
        numbers = list(filter(_NUMBER.fullmatch, list_stated(*suffixes)))
        if 0 < len(numbers) <= len(suffixes):
            # Only a distinctive number can be recognised without its markup.
            is_distinctive = len(numbers[0].removesuffix(".0")) > 1
            labels[name] = Label(numbers * is_distinctive, numbers, numbers)
        elif not numbers and not _may_show_rating(document):
            labels[name] = Label([])
    return replace(labelled, labels=labels | labelled.labels)


def _list_named_descriptions(tree: Tree) -> list[str]:
    """Return the distinct texts of the innermost elements named as a description."""
    named: list[tuple[Element, str]] = []
    for element in tree.elements:
        if element.depth > 2 and _DESCRIPTION_NAME.search(get_name_text(element)):
            text = join_lines(tree, list_lines(tree, range(element.start, element.end)))
            if len(text) >= _MIN_NAMED_LENGTH:
                if named and element.start < named[-1][0].end:
                    named.pop()
                named.append((element, text))
    return list(dict.fromkeys(text for _, text in named))


def _may_show_rating(document: Document) -> bool:
    return any(
        _RATING_TEXT.search(node.text)
        or (
            _NUMBER.search(node.text)
            and any(
                _RATING_NAME.search(get_name_text(element))
                for element in islice(node.element.iter_ancestors(), 3)
            )
        )
        for node in document.tree.nodes
        if len(node.text) < 40
    )
