"""Fitting a span to a long-text label."""

from collections import Counter
from itertools import accumulate

from scrapy_structor.dom.blocks import Line, fit_source, join_lines, list_lines
from scrapy_structor.dom.spans import Span, read_spans
from scrapy_structor.dom.tree import Element, Tree
from scrapy_structor.labels.shingles import (
    MIN_LONG_TEXT_F1,
    list_shingles,
    split_words,
)

_MAX_ANCHORS = 3  # a page may repeat the text, as in a tab for small screens


def fit_long_text(tree: Tree, text: str) -> list[Span]:
    """Return the spans that approximate `text`, or none if the page lacks it."""
    word_counts = _count_matching_words(tree, text)
    # Outside the true container, lines match by chance or as an excerpt.
    line_sets: dict[tuple[Line, ...], None] = {}
    for anchor in sorted(word_counts, key=lambda x: -word_counts[x])[:_MAX_ANCHORS]:
        for element in tree.nodes[anchor.start].element.iter_ancestors():
            start, end = element.start, element.end
            lines = tuple(x for x in word_counts if start <= x.start and x.stop <= end)
            line_sets[lines] = None
    expected = Counter(split_words(text))
    spans = {}
    for lines in line_sets:
        actual = Counter(split_words(join_lines(tree, lines)))
        if lines and (actual & expected).total() >= MIN_LONG_TEXT_F1 * expected.total():
            container, source = fit_source(tree, lines)
            for span in read_spans(tree, _widen_container(container), source):
                spans[span.element, source] = span
    return list(spans.values())


def _count_matching_words(tree: Tree, text: str) -> dict[Line, int]:
    """Return the lines whose words are mostly in shingles of `text`, with the count."""
    lines = list_lines(tree)
    line_words = [split_words(tree.get_text(line.start, line.stop)) for line in lines]
    page_words = [word for words in line_words for word in words]
    expected = list_shingles(split_words(text))
    size, expected_set = len(expected[0]), set(expected)
    is_matched = [False] * len(page_words)
    for index, shingle in enumerate(list_shingles(page_words, size)):
        if shingle in expected_set:
            is_matched[index : index + size] = [True] * size
    expected_lines = {tuple(split_words(line)) for line in text.splitlines()}
    counts = {}
    ends = accumulate(map(len, line_words))
    for line, words, end in zip(lines, line_words, ends, strict=True):
        if 2 * (count := sum(is_matched[end - len(words) : end])) > len(words):
            counts[line] = count
        elif words and tuple(words) in expected_lines:  # too short for a shingle
            counts[line] = len(words)
    return counts


def _widen_container(element: Element) -> Element:
    """On other pages, the parent of a sole paragraph has several."""
    while (
        not element.classes
        and (parent := element.parent)
        and parent.tag != "body"
        and (parent.start, parent.end) == (element.start, element.end)
    ):
        element = parent
    return element
