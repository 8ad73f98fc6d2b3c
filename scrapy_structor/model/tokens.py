"""A page as a sequence with one token a node, and the spans that may hold a value."""

from bisect import bisect_right
from collections import Counter
from itertools import groupby

import numpy as np

from scrapy_structor.dom.blocks import BLOCKS
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.spans import (
    ELEMENT,
    EMBEDDED_JSON,
    JSON,
    NODE,
    ONE,
    Span,
    read_spans,
)
from scrapy_structor.dom.tree import Tree
from scrapy_structor.model.lines import MIN_PROSE_LENGTH, LineStatistics
from scrapy_structor.values.text import normalize_key

# A page with more text nodes loses the middle of its menus and of its paragraphs, and
# then the nodes farthest from its heading, except those that start a line of prose.
_MAX_UNPRUNED_NODES = 250
_MAX_NODES, _MAX_NODES_BEFORE_HEADING = 900, 200
_MIN_MENU_LENGTH, _MENU_HEAD, _MENU_TAIL = 14, 4, 6
_MAX_ATTRIBUTE_TOKENS, _MAX_SCRIPT_TOKENS = 160, 260
_MAX_TOKENS_PER_PROPERTY = 6
_MAX_KEY_LENGTH = 200
_HEADING_BONUS = {"h1": 0.7, "h2": 0.15}
_MAX_DISTANT_LINES = 400
_LONG_LINE_LENGTH, _MIN_MEAN_NODE_LENGTH = 300, 30
_LONG_TEXT_SUFFIXES = ("description", "articlebody")
_BUTTON_TYPES = ("submit", "button", "image")


class PageTokens:
    """Text nodes and attributes in document order, then the leaves of JSON."""

    def __init__(self, document: Document) -> None:
        self.document, tree = document, document.tree
        spans = [*document.spans, *_read_input_buttons(tree)]
        titles = (node.text for node in tree.nodes[:3] if node.element.tag == "title")
        self.title_key = make_key(next(titles, ""))
        self.heading_node, self.heading_text = _find_heading(tree, self.title_key)
        self.lines = LineStatistics(tree)
        kept_nodes = _select_nodes(self.lines, self.heading_node)

        by_node = {
            span.start: span
            for span in spans
            if span.source == NODE and span.extent == ONE
        }
        in_flow = [
            by_node.get(index)
            or Span(node.element, NODE, index, index + 1, [node.text])
            for index in kept_nodes
            for node in [tree.nodes[index]]
        ]
        attributes, scripted = self._select_markup(spans)
        in_flow += attributes
        in_flow.sort(key=lambda span: (span.start, span.end))
        self.tokens: list[Span] = [*in_flow, *scripted]
        self.flow_length = len(in_flow)

        self._token_of = {token: index for index, token in enumerate(self.tokens)}
        self._token_of_node = {
            token.start: index
            for index, token in enumerate(in_flow)
            if token.end > token.start
        }
        members = {span: self._list_members(span) for span in spans}
        self.spans = [span for span in spans if members[span]]
        self.members = [members[span] for span in self.spans]  # their tokens
        self.value_span_count = len(self.spans)  # the rest serve only long text
        self.text_spans = self._add_text_spans(kept_nodes)

    def find_token(self, node: int | None) -> int | None:
        return None if node is None else self._token_of_node.get(node)

    def _add_text_spans(self, kept_nodes: list[int]) -> list[int]:
        """Return the spans of the lines, then of long texts in structured data."""
        tree, bounds = self.document.tree, self.lines.bounds.tolist()
        known = {
            (span.start, span.end): index
            for index, span in enumerate(self.spans)
            if span.source in (NODE, ELEMENT) and span.extent == ONE
        }
        indices = []
        for line in dict.fromkeys(self.lines.lines[kept_nodes].tolist()):
            start, end = bounds[line : line + 2]
            if tree.nodes[start].element.tag == "title":
                continue
            if (start, end) not in known:
                element = tree.nodes[start].element.find_container(start, end)
                span = Span(element, BLOCKS, start, end, [tree.get_text(start, end)])
                if end - start == 1:
                    span = self.tokens[self._token_of_node[start]]
                self.spans.append(span)
                self.members.append(self._list_members(span))
            indices.append(known.get((start, end), len(self.spans) - 1))
        return indices + [
            index
            for index, span in enumerate(self.spans)
            if span.start == span.end
            and span.extent == ONE
            and span.property_path.lower().endswith(_LONG_TEXT_SUFFIXES)
        ]

    def _list_members(self, span: Span) -> list[int]:
        if (index := self._token_of.get(span)) is not None:
            return [index]
        if span.entries:
            return [i for entry in span.entries for i in self._list_members(entry)]
        nodes = map(self._token_of_node.get, range(span.start, span.end))
        return [index for index in nodes if index is not None]

    def _select_markup(self, spans: list[Span]) -> tuple[list[Span], list[Span]]:
        attributes, scripted = [], []
        counts: Counter[str] = Counter()
        for span in spans:
            if span.end > span.start or span.extent != ONE:
                continue
            if span.source.startswith((JSON, EMBEDDED_JSON)):
                counts[span.source] += 1
                if counts[span.source] <= _MAX_TOKENS_PER_PROPERTY:
                    scripted.append(span)
            else:
                attributes.append(span)

        def measure_distance(span: Span) -> int:
            return (
                0 if span.element.tag == "meta" else abs(span.start - self.heading_node)
            )

        attributes.sort(key=measure_distance)
        return attributes[:_MAX_ATTRIBUTE_TOKENS], scripted[:_MAX_SCRIPT_TOKENS]


def make_key(text: str) -> str:
    return normalize_key(text[:_MAX_KEY_LENGTH])


def _read_input_buttons(tree: Tree) -> list[Span]:
    return [
        span
        for element in tree.elements
        if element.tag == "input" and element.get("type").lower() in _BUTTON_TYPES
        for source in ("@value", "@alt")
        for span in read_spans(tree, element, source)
    ]


def _find_heading(tree: Tree, title_key: str) -> tuple[int, str]:
    """The node that distances are measured from: an `<h1>`, or most like `<title>`."""
    best = 0.0, 0, ""
    for element in tree.elements:
        if element.tag in _HEADING_BONUS and element.end > element.start:
            text = tree.get_text(element.start, min(element.end, element.start + 6))
            key = make_key(text)
            share = len(key) / len(title_key) if title_key and key in title_key else 0
            if (score := share + _HEADING_BONUS[element.tag]) > best[0]:
                best = score, element.start, text
    if best[0] < _HEADING_BONUS["h1"]:
        for index, node in enumerate(tree.nodes):
            if node.element.tag != "title" and 3 < len(node.text) < _MAX_KEY_LENGTH:
                key = make_key(node.text)
                if key and key in title_key and len(key) / len(title_key) > best[0]:
                    best = len(key) / len(title_key), index, node.text
    return best[1:]


def _select_nodes(lines: LineStatistics, heading_node: int) -> list[int]:
    indices = np.arange(len(lines.lengths))
    if len(indices) <= _MAX_UNPRUNED_NODES:
        return list(range(len(indices)))
    is_menu_entry = lines.is_link & (np.abs(indices - heading_node) > 20)
    offsets = indices - lines.bounds[lines.lines]
    is_paragraph = lines.line_lengths > np.maximum(
        _LONG_LINE_LENGTH, _MIN_MEAN_NODE_LENGTH * np.diff(lines.bounds)
    )
    is_kept = (offsets < 3) | ~is_paragraph[lines.lines]
    kept: list[int] = []
    for is_menu, group in groupby(
        indices[is_kept].tolist(), is_menu_entry.tolist().__getitem__
    ):
        run = list(group)
        if is_menu and len(run) >= _MIN_MENU_LENGTH:
            del run[_MENU_HEAD:-_MENU_TAIL]
        kept += run
    start = bisect_right(kept, heading_node) - _MAX_NODES_BEFORE_HEADING
    start = max(1, min(start, len(kept) - _MAX_NODES))
    near = {kept[0], *kept[start : start + _MAX_NODES]}  # the first is the <title>
    is_prose = lines.line_lengths >= MIN_PROSE_LENGTH
    is_near_prose = np.convolve(is_prose, np.ones(7))[3:-3] > 0
    first_nodes = lines.bounds[:-1][is_near_prose].tolist()
    distant = [index for index in first_nodes if index not in near]
    return sorted(near.union(distant[:_MAX_DISTANT_LINES]))
