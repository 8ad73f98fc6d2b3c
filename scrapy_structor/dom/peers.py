"""Peer nodes: the texts at the same XPath on other pages of the template."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from scrapy_structor.dom.document import MAX_PEER_TEXT_LENGTH, Document, Outline
from scrapy_structor.dom.spans import Span

MIN_TEMPLATE_OVERLAP = 0.5  # of DOM fingerprints
MAX_PEER_PAGES = 6
_DUPLICATE_THRESHOLD = 0.97


def compute_overlap(first: frozenset[int], second: frozenset[int]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


class Peers:
    """One page's view of its template's other pages."""

    def __init__(self, document: Document, outlines: Iterable[Outline] = ()) -> None:
        self._document = document
        self._outlines: list[Outline] = []
        self._page_counts: Counter[tuple[str, str]] = Counter()  # by slot and text
        own = None  # a lone page needs no outline
        for outline in outlines:
            if len(self._outlines) == MAX_PEER_PAGES:
                break
            own, texts = (
                own or _list_slot_texts(document.outline),
                _list_slot_texts(outline),
            )
            # This page under another address would make every node look fixed.
            if len(own - texts) > min(2, (1 - _DUPLICATE_THRESHOLD) * len(own)):
                self._outlines.append(outline)
                self._page_counts.update(texts)

    def __len__(self) -> int:
        return len(self._outlines)

    def compute_presences(self, slots: Sequence[str]) -> list[float]:
        """For each slot, the share of the other pages that have it."""
        counts = Counter(chain.from_iterable(self._outlines))
        return self._to_shares([counts.get(slot, 0) for slot in slots])

    def compute_equalities(
        self, slots: Sequence[str], texts: Sequence[str]
    ) -> list[float]:
        """For each slot, the share of the other pages with the same text in it."""
        keys = zip(slots, [text[:MAX_PEER_TEXT_LENGTH] for text in texts], strict=True)
        return self._to_shares([self._page_counts.get(key, 0) for key in keys])

    def list_texts(self, span: Span) -> list[str]:
        """A peer from each page: after the same caption, else at the same index."""
        if not self._outlines:
            return []
        own = self._document.get_outline_entry(span)
        entries = self._document.outline.get(span.slot, [])
        index = entries.index(own) if own in entries else 0
        found = []
        for outline in self._outlines:
            if peer_entries := outline.get(span.slot):
                rotated = peer_entries[index:] + peer_entries[:index]
                captioned = (text for caption, text in rotated if caption == own[0])
                found.append(next(captioned, rotated[0][1]))
        return found

    def _to_shares(self, counts: list[int]) -> list[float]:
        pages = len(self) or float("nan")
        return [count / pages for count in counts]


def iter_peer_outlines(
    document: Document, others: Iterable[Document]
) -> Iterator[Outline]:
    """Of the other pages that have its template."""
    for other in others:
        if (
            compute_overlap(other.dom_fingerprint, document.dom_fingerprint)
            >= MIN_TEMPLATE_OVERLAP
        ):
            yield other.outline


def find_peers(document: Document, others: Iterable[Document]) -> Peers:
    return Peers(document, iter_peer_outlines(document, others))


def _list_slot_texts(outline: Outline) -> set[tuple[str, str]]:
    return {(slot, text) for slot, entries in outline.items() for _, text in entries}
