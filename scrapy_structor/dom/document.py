"""A parsed page: its spans, and what tells its template and content apart."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from zlib import crc32

from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import EMBEDDED_JSON, Span, find_spans
from scrapy_structor.dom.tree import PRESENTATION_ATTRIBUTES, Tree

# A page's texts by slot, each with its caption: what the site's other pages see of it.
type Outline = dict[str, list[tuple[str, str]]]

MAX_PEER_TEXT_LENGTH = 80
_PEER_TEXTS_PER_SLOT = 150


class Document:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.tree = Tree(page.html)

    def __del__(self) -> None:
        """Running Python code lets other threads in while a whole batch is freed."""

    @cached_property
    def spans(self) -> list[Span]:
        return find_spans(self.tree)

    @cached_property
    def digest(self) -> str:
        """Equal for pages that show the same, whatever their tracking code."""
        texts = (
            span.text
            for span in self.spans
            if span.end > span.start
            or (span.property_path and not span.source.startswith(EMBEDDED_JSON))
        )
        content = "\n".join(chain(texts, self._iter_presentation()))
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:20]

    def _iter_presentation(self) -> Iterator[str]:
        """Yields what can hide, disable or strike out a text."""
        for element in self.tree.elements:
            if element.tag == "style":
                yield element.source.text or ""
            elif element.end > element.start:
                yield f"{element.tag} {element.start} {element.end}"
                for name, value in element.source.items():
                    if name in PRESENTATION_ATTRIBUTES:
                        yield f"{name}={value}"

    @cached_property
    def dom_fingerprint(self) -> frozenset[int]:
        """Hashes of each parent and child pair. Pages of one template share most."""
        pairs = {
            (
                element.parent.tag,
                element.parent.classes[:1],
                element.tag,
                element.classes[:1],
            )
            for element in self.tree.elements
            if element.parent and element.end > element.start
        }
        return frozenset(crc32(repr(pair).encode()) for pair in pairs)

    @cached_property
    def outline(self) -> Outline:
        outline: Outline = defaultdict(list)
        for span in self.spans:
            if len(entries := outline[span.slot]) < _PEER_TEXTS_PER_SLOT:
                entries.append(self.get_outline_entry(span))
        return dict(outline)

    def get_outline_entry(self, span: Span) -> tuple[str, str]:
        return self.get_label_text(span)[:MAX_PEER_TEXT_LENGTH], span.text[
            :MAX_PEER_TEXT_LENGTH
        ]

    def get_label_text(self, span: Span) -> str:
        """The text of the node that precedes the span."""
        index = self.tree.find_label_node(span.start)
        in_body = span.is_visible or span.element.tag in ("img", "time")
        return self.tree.nodes[index].text if index is not None and in_body else ""
