"""Validating a label on the open page, and finding what to highlight for it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from lxml import etree

from scrapy_structor.dom.blocks import BLOCKS, select_lines
from scrapy_structor.dom.candidates import Candidate
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import MAX_SPAN_LENGTH, ONE, Span
from scrapy_structor.labels.label import Label
from scrapy_structor.labels.text_matching import find_text_range
from scrapy_structor.labels.validation import LabelNotFoundError, LabelResolver
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values.text import normalize_key

# {"node", "start", "end"}, {"element"} or {"property"}: indexes, and text offsets.
type Highlight = dict[str, int]


class Location(NamedTuple):
    highlights: list[Highlight]
    property_name: str = ""  # if the value is not from visible text


class PageInspector:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._resolver = LabelResolver(page)
        self.document = self._resolver.finder.document
        self.tree = self.document.tree

    @cached_property
    def properties(self) -> list[Span]:
        """The values in structured data and `<meta>` tags."""
        return [
            span
            for span in self.document.spans
            if span.property_path and span.end == span.start and span.extent == ONE
        ]

    def resolve_label(self, spec: FieldSpec, texts: list[str]) -> Label:
        """Raise ValueError for a label that training would not find on the page."""
        try:
            return self._resolver.resolve(spec, texts)
        except LabelNotFoundError as error:
            if len(texts) == 1 and (
                value := self._find_enclosing_value(spec, texts[0])
            ):
                raise ValueError(
                    f"{texts[0]!r} is only part of {value!r}, and a label takes the "
                    "whole value"
                ) from error
            raise

    def find_candidates(self, spec: FieldSpec, label: Label) -> list[Candidate]:
        return self._resolver.finder.find(spec, label)

    def locate_label(
        self, spec: FieldSpec, label: Label, xpath: str = "", node_index: int = -1
    ) -> Location:
        """Of several occurrences, the one at `node_index` or `xpath` is preferred."""
        results = self.tree.elements[0].source.xpath(xpath) if xpath else ()
        targets = {r if etree.iselement(r) else r.getparent() for r in results}

        def get_priority(candidate: Candidate) -> tuple[bool, ...]:
            span = candidate.span
            return (
                span.start <= node_index < span.end,
                span.element.source in targets,
                any(e.source in targets for e in span.element.iter_ancestors()),
                span.is_visible,
            )

        candidates = self.find_candidates(spec, label)
        if not (candidates := sorted(candidates, key=get_priority, reverse=True)):
            return Location([])
        best = candidates[0]
        if best.span.source.startswith(BLOCKS):
            return Location(list(self._highlight_lines(best, label)))
        chosen = [next((c for c in candidates if c.span.is_visible), best), best]
        if not label.accepts(best.value, spec):  # a partial or scattered list
            chosen = [self._find_entry(spec, text, best.span) for text in label.shown]
        highlights = [h for c in dict.fromkeys(chosen) for h in self._highlight(c)]
        return Location(
            highlights, "" if best.is_shown else get_property_name(best.span)
        )

    def _find_enclosing_value(self, spec: FieldSpec, text: str) -> str | None:
        """Return a date or number on the page that has `text` as a part."""
        values = (
            value
            for node in self.tree.nodes
            if spec.kind.find
            and text in node.text
            and len(node.text) <= MAX_SPAN_LENGTH
            for value in spec.kind.find(node.text)
            if value != text and text in value
        )
        return next(values, None)

    def _find_entry(self, spec: FieldSpec, text: str, list_span: Span) -> Candidate:
        """Return its occurrence within `list_span`, else its first."""
        candidates = self.find_candidates(spec, self.resolve_label(spec, [text]))
        return max(
            candidates, key=lambda c: list_span.start <= c.span.start < list_span.end
        )

    def _highlight_lines(
        self, candidate: Candidate, label: Label
    ) -> Iterator[Highlight]:
        """The candidate may have lines that the label lacks, or parts of lines."""
        span, label_key = candidate.span, normalize_key("".join(label.shown))
        for line in select_lines(self.tree, span.element, span.source):
            key = normalize_key(self.tree.get_text(line.start, line.stop))
            if key in label_key or label_key in key:
                texts = [] if key in label_key else label.shown
                yield from self._highlight_text(line, texts)

    def _highlight(self, candidate: Candidate) -> Iterator[Highlight]:
        for span in candidate.span.entries or [candidate.span]:
            if span.end > span.start:
                indexes = range(span.start, span.end)
                yield from self._highlight_text(indexes, candidate.value.texts)
            elif span in self.properties:
                yield {"property": self.properties.index(span)}
            else:
                yield {"element": self.tree.elements.index(span.element)}

    def _highlight_text(
        self, indexes: range, texts: Sequence[str]
    ) -> Iterator[Highlight]:
        """Highlight `texts` in the nodes at `indexes`, or all of them if not found."""
        node_texts = [self.tree.nodes[index].text for index in indexes]
        joined = " ".join(node_texts)
        ranges = list(filter(None, (find_substring(joined, text) for text in texts)))
        for start, end in ranges or [(0, len(joined))]:
            for index, text in zip(indexes, node_texts, strict=True):
                if max(start, 0) < min(end, len(text)):
                    yield {
                        "node": index,
                        "start": max(start, 0),
                        "end": min(end, len(text)),
                    }
                start, end = start - len(text) - 1, end - len(text) - 1


def get_property_name(span: Span) -> str:
    """Embedded JSON has no type before the dot."""
    return span.property_path.removeprefix(".")


def find_substring(text: str, value: str) -> tuple[int, int] | None:
    """Like `find_text_range`, but falls back to a match within a token."""
    start = text.find(value)
    fallback = (start, start + len(value)) if start >= 0 else None
    return find_text_range(value, text) or fallback
