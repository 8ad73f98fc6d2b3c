"""Converting a click or a drag on the page to the values that it may mean."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from scrapy_structor.dom.blocks import BLOCKS, list_lines
from scrapy_structor.dom.candidates import list_candidates
from scrapy_structor.dom.spans import ELEMENT, NODE, PASSAGE, Span, read_spans
from scrapy_structor.dom.tree import Element, normalize_text
from scrapy_structor.labelling.inspector import PageInspector, find_substring
from scrapy_structor.labelling.list_detection import find_lists
from scrapy_structor.labels.search import URL_KINDS
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values.text import normalize_key

type Options = Iterator[list[str]]  # values as lists of entries, the likeliest first
type Point = tuple[int, int]  # a text node's index, and an offset in it
# One of "point", "range" (two points), "element" and "property", and maybe "toggle".
type Pick = Mapping[str, Any]

_URL_ATTRIBUTES = ("src", "data-src", "href")
_TEXT_ATTRIBUTES = ("value", "alt")
_LABEL_TEXT = re.compile(r"[^:：]{1,30}(?:: |：)")
_PARAGRAPH_TAGS = ("p", "li", "ul", "ol", "blockquote", "h2", "h3", "h4", "h5", "h6")
_MAX_ANCESTORS = 3
_MAX_OPTIONS = 8


class Picker:
    def __init__(self, inspector: PageInspector, spec: FieldSpec) -> None:
        self._inspector, self._tree, self._spec = inspector, inspector.tree, spec

    def list_options(self, pick: Pick) -> list[list[str]]:
        is_single = bool(pick.get("toggle"))  # one entry of a list
        if "range" in pick:
            options = self._pick_range(*pick["range"])
        elif "property" in pick:
            options = self._pick_property(pick["property"], is_single)
        elif self._spec.is_long_text:
            options = self._pick_container(pick)
        elif "point" in pick:
            options = self._pick_point(pick["point"], is_single)
        else:
            options = self._read_attributes([self._tree.elements[pick["element"]]])
        unique = dict.fromkeys(tuple(texts) for texts in options if any(texts))
        return list(map(list, unique))[:_MAX_OPTIONS]

    def iter_enclosing_lists(self, pick: Pick) -> Options:
        if "point" in pick:
            index = pick["point"][0]
            for span in find_lists(self._inspector.document, index, self._spec):
                yield from self._list_values(span)[:1]
            yield from (v for v in self._list_node_values(index) if len(v) > 1)
        elif "property" in pick:
            yield from self._pick_property(pick["property"], is_single=False)

    def _pick_container(self, pick: Pick) -> Options:
        """Yield the text of the clicked container, its ancestors, and the paragraph."""
        if "point" in pick:
            index = pick["point"][0]
            line = next(line for line in list_lines(self._tree) if index in line)
            element = self._tree.nodes[index].element.find_container(
                line.start, line.stop
            )
        else:
            element = self._tree.elements[pick["element"]]
        ancestors = list(element.iter_ancestors())
        containers = {
            (e.start, e.end): e for e in ancestors if e.tag not in _PARAGRAPH_TAGS
        }
        nearest, *outer = list(containers.values())[:_MAX_ANCESTORS]
        for container in (nearest, element, *outer):
            yield from ([s.text] for s in read_spans(self._tree, container, BLOCKS))

    def _pick_point(self, point: Point, is_single: bool) -> Options:
        index, offset = point
        node, spec = self._tree.nodes[index], self._spec
        ancestors = list(islice(node.element.iter_ancestors(), _MAX_ANCESTORS))
        node_values = self._list_node_values(index)
        line_values = [
            (span.text, value)
            for element in ancestors
            if element.end - element.start > 1 and self._is_one_line(element)
            for span in read_spans(self._tree, element, ELEMENT)
            for value in self._list_values(span)[:1]
        ]
        lists = {} if is_single else find_lists(self._inspector.document, index, spec)
        if spec.kind.name in URL_KINDS:
            yield from self._read_attributes(ancestors)
        if is_single:
            # A whole ingredient, although its amount and name each have a tag.
            for item in [element for element in ancestors if element.tag == "li"][:1]:
                spans = read_spans(self._tree, item, ELEMENT)
                yield from ([span.text] for span in spans if ":" not in span.text)
            entries = (text for texts in node_values for text in texts)
            yield from ([e] for e in entries if _covers_offset(node.text, [e], offset))
        for span in filter(lists.get, lists):
            yield from self._list_values(span)[:1]
        if spec.kind.find:
            # "$19" and ".99" may each have a tag, but so may "$19" and "20 sold".
            for text, value in sorted(line_values, key=lambda pair: -len(pair[1][0])):
                key = normalize_key(value[0])
                is_whole = not spec.is_price or key == normalize_key(text)
                if is_whole and normalize_key(node.text) in key:
                    yield value
            # In "Was $20, now $15", the price under the pointer is first.
            node_values.sort(key=lambda v: not _covers_offset(node.text, v, offset))
        yield from node_values[:1]
        for span in list(lists)[:2]:
            yield from self._list_values(span)[:1]
        yield from node_values[1:2]
        yield from (value for _, value in line_values)
        yield [node.text]
        for element in () if spec.kind.find else ancestors[:2]:
            yield from (
                [span.text] for span in read_spans(self._tree, element, PASSAGE)
            )
        yield from node_values[2:]

    def _pick_property(self, index: int, is_single: bool) -> Options:
        span = self._inspector.properties[index]
        if self._spec.is_list and not is_single:
            for list_span in self._inspector.document.spans:
                if span in list_span.entries:
                    yield from self._list_values(list_span)[:1]
        yield from () if self._spec.is_long_text else self._list_values(span)
        yield list(span.texts)

    def _pick_range(self, first: Point, last: Point) -> Options:
        tree, spec = self._tree, self._spec
        first_text, last_text = tree.nodes[first[0]].text, tree.nodes[last[0]].text
        if first[0] == last[0]:
            yield from self._complete_value(first_text, first[1], last[1])
        # The exact range, then the range extended to whole words.
        affixes = first_text[: first[1]], last_text[last[1] :]
        word_affixes = re.sub(r"\w*$", "", affixes[0]), re.sub(r"^\w*", "", affixes[1])
        ranges = list_lines(tree, range(first[0], last[0] + 1))
        joined = "\n".join(tree.get_text(line.start, line.stop) for line in ranges)
        for prefix, suffix in (affixes, word_affixes):
            selection = joined[len(prefix) : len(joined) - len(suffix)]
            text = selection.strip() if spec.is_long_text else normalize_text(selection)
            if spec.is_list and len(ranges) > 1:
                lines = map(normalize_text, selection.split("\n"))
                yield list(filter(normalize_key, lines))
            if spec.is_list or spec.kind.find:
                yield from self._list_node_values(first[0], text)[:1]
            yield [text]
        if spec.kind.find:  # the rest of the value may be in other nodes
            for value in islice(self._pick_point(first, is_single=False), 1):
                if normalize_key(text) in normalize_key("".join(value)):
                    yield value

    def _complete_value(self, text: str, start: int, end: int) -> Options:
        """Yield the date or number that `text[start:end]` is a part of."""
        find, key = self._spec.kind.find, normalize_key(text[start:end])
        for value in find(text) if find and key else ():
            matches = re.finditer(re.escape(value), text)
            overlaps = any(m.start() < end and start < m.end() for m in matches)
            if overlaps and key in normalize_key(value):
                yield [value]

    def _is_one_line(self, element: Element) -> bool:
        nodes = self._tree.nodes
        return nodes[element.start].line == nodes[element.end - 1].line

    def _read_attributes(self, elements: Iterable[Element]) -> Options:
        is_url = self._spec.kind.name in URL_KINDS
        for element in elements:
            for name in _URL_ATTRIBUTES if is_url else _TEXT_ATTRIBUTES:
                for span in read_spans(self._tree, element, f"@{name}"):
                    yield from self._list_values(span)[:1]

    def _list_node_values(self, index: int, text: str | None = None) -> list[list[str]]:
        node = self._tree.nodes[index]
        texts = [node.text if text is None else text]
        return self._list_values(Span(node.element, NODE, index, index + 1, texts))

    def _list_values(self, span: Span) -> list[list[str]]:
        """For free text, the first is the whole text without its label text."""
        spec = self._spec
        candidates = list_candidates(span, spec, self._inspector.page.create_context())
        values = [list(candidate.value.texts) for candidate in candidates]
        if spec.kind.find or len(span.texts) > 1:
            return values
        match = None if spec.is_name else _LABEL_TEXT.match(span.text)
        rest = span.text[match.end() if match else 0 :]
        # A label text without a colon, such as "by", leaves a proper suffix.
        has_prefix = not spec.is_name and bool(spec.inline_caption_pattern.match(rest))
        rest_key = normalize_key(rest)
        suffixes = (
            texts[0]
            for texts in values
            if len(texts) == 1
            and rest_key.endswith(key := normalize_key(texts[0]))
            and (key != rest_key) == has_prefix
        )
        text = max(suffixes, key=len, default=rest)
        splits = [v for v in values if len(v) > 1 and all(entry in text for entry in v)]
        return [*sorted(splits, key=len, reverse=True)[:1], [text], *values]


def _covers_offset(text: str, entries: list[str], offset: int) -> bool:
    ranges = filter(None, (find_substring(text, entry) for entry in entries))
    return any(start <= offset <= end for start, end in ranges)
