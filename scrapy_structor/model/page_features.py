"""The network's inputs that depend on the page and its peers, and on no field."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.peers import Peers
from scrapy_structor.dom.spans import ALL, ELEMENT, RUN, Span
from scrapy_structor.dom.tree import Tree
from scrapy_structor.dom.words import split_words
from scrapy_structor.model.arrays import Integers, number_values, to_flags, to_integers
from scrapy_structor.model.bags import Bags
from scrapy_structor.model.features import (
    Columns,
    FeatureTable,
    describe_shapes,
    measure_nesting,
    scale_count,
    select_rows,
    stack_columns,
)
from scrapy_structor.model.tokens import PageTokens, make_key
from scrapy_structor.model.word_vectors import WordVectors
from scrapy_structor.model.xpath_features import XPaths

PEERS_PER_NODE = 2
NEIGHBOURS = ("first", "last", "label", "next", "section")


@dataclass(slots=True)
class PageInputs:
    token_features: FeatureTable
    token_words: Bags
    token_steps: Integers  # [tokens, XPATH_DEPTH]
    token_groups: Integers  # [tokens, 3]: two sizes of container, and equal texts
    step_tags: Integers
    step_words: Bags
    peer_words: Bags
    peer_owners: Integers  # [peers]: the token whose position each peer takes
    span_features: FeatureTable
    span_members: Bags  # of tokens
    span_neighbours: Integers  # [spans, NEIGHBOURS]: tokens


class PageFeatures:
    def __init__(self, document: Document, peers: Peers, vectors: WordVectors) -> None:
        self.document, self.peers, self.vectors = document, peers, vectors
        self._page = page = PageTokens(document)
        self.tokens, self.spans = page.tokens, page.spans
        self.value_spans = page.spans[: page.value_span_count]
        self.text_spans, self.lines = to_integers(page.text_spans), page.lines
        self.xpaths, self.context = XPaths(page), document.page.create_context()
        self.row_sets: dict[Hashable, Any] = {}  # by value type, for all verticals
        # Tokens come first; most spans are one of them.
        numbers = {token: index for index, token in enumerate(self.tokens)}
        self.span_indices = to_integers(
            numbers.setdefault(span, len(numbers)) for span in self.spans
        )
        self._entries = list(numbers)
        self.texts = [span.text for span in self._entries]
        self.keys = list(map(make_key, self.texts))
        self.words = vectors.encode(self.texts)
        self._index_keys()
        self.inputs = self._build_inputs()

    def describe_texts(self, texts: Sequence[str], keys: Sequence[str]) -> Columns:
        """Their shapes, and where else the page has them."""
        columns = describe_shapes(texts)
        for name, reference in self._references.items():
            columns[f"in_{name}"], columns[f"around_{name}"] = measure_nesting(
                keys, reference
            )
        for name, counts in self._key_counts.items():
            columns[f"{name}_copies"] = scale_count([counts.get(k, 0) for k in keys], 2)
        heading_key, heading_words = self._references["heading"], self._heading_words
        shared = to_integers(
            len(heading_words.intersection(split_words(t[:160]))) for t in texts
        )
        return columns | {
            "starts_heading": to_flags(k and heading_key.startswith(k) for k in keys),
            "heading_word_share": shared / max(len(heading_words), 1),
        }

    def measure_owner_similarity(self, span: Span) -> float:
        """How like the heading the name of the entity that a script describes is."""
        if span.owner not in self._owner_similarities:
            pairs = set(pairwise(make_key(span.owner)))
            smaller_count = min(len(pairs), len(self._heading_pairs))
            self._owner_similarities[span.owner] = (
                len(pairs & self._heading_pairs) / smaller_count
                if smaller_count
                else 0.5
            )
        return self._owner_similarities[span.owner]

    def _index_keys(self) -> None:
        page, url = self._page, urlsplit(self.document.page.url)
        keyed = list(zip(self.tokens, self.keys, strict=False))
        self.stated_keys = stated = {
            token.property_path.lstrip("."): key for token, key in reversed(keyed)
        }
        self._references = {
            "heading": make_key(page.heading_text),
            "title": page.title_key,
            "og_title": stated.get("og:title", ""),
            "site_name": stated.get("og:site_name") or stated.get("WebSite.name", ""),
            "host": make_key(
                (url.hostname or "").removeprefix("www.").rpartition(".")[0]
            ),
            "url": make_key(unquote(f"{url.path} {url.query}")),
        }
        self._key_counts = {
            "visible": Counter(key for token, key in keyed if token.is_visible),
            "markup": Counter(key for token, key in keyed if not token.is_visible),
        }
        self._heading_words = set(split_words(page.heading_text))
        self._heading_pairs = set(
            pairwise(self._references["heading"] or page.title_key)
        )
        self._owner_similarities: dict[str, float] = {}

    def _build_inputs(self) -> PageInputs:
        page, xpaths, token_count = self._page, self.xpaths, len(self.tokens)
        shared = self.describe_texts(self.texts, self.keys) | self._describe_peers()
        own = select_rows(shared, slice(token_count))
        self.token_columns = own | xpaths.describe_tokens() | self._describe_tokens()
        spans = select_rows(shared, self.span_indices) | self._describe_spans()
        is_variable = (own["peer_presence"] > 0) & (own["peer_equality"] < 1)
        peers = [
            (index, text)
            for index in np.flatnonzero(is_variable).tolist()
            for text in self.peers.list_texts(self.tokens[index])[:PEERS_PER_NODE]
        ]
        groups = [*xpaths.group_by_container(), number_values(self.keys[:token_count])]
        sizes = self.words.sizes[:token_count]
        return PageInputs(
            stack_columns(self.token_columns, token_count),
            Bags(self.words.indices[: sizes.sum()], sizes),
            xpaths.steps.astype(np.int16),
            np.stack(groups, 1).astype(np.int16),
            xpaths.step_tags,
            self.vectors.encode(xpaths.step_names),
            self.vectors.encode([text for _, text in peers]),
            to_integers(index for index, _ in peers),
            stack_columns(spans, len(self.spans)),
            Bags.from_lists(page.members),
            self._find_neighbours().astype(np.int16),
        )

    def _describe_peers(self) -> Columns:
        presence, equality, peer_count = np.zeros((3, len(self._entries)), np.float32)
        if self.peers:
            slots = [span.slot for span in self._entries]
            presence += self.peers.compute_presences(slots)
            equality += self.peers.compute_equalities(slots, self.texts)
            peer_count += len(self.peers)
        return {
            "peer_count": scale_count(peer_count, 1.5),
            "peer_presence": presence,
            "peer_equality": equality,
            "peer_difference": presence - equality,
        }

    def _describe_tokens(self) -> Columns:
        tokens, nodes = self.tokens, self.document.tree.nodes
        is_node = to_flags(token.end > token.start for token in tokens)
        indices = [token.start for token in tokens if token.end > token.start]
        starts_line, ends_line, is_attached, links_home = np.zeros(
            (4, len(tokens)), bool
        )
        lines = to_integers(nodes[index].line for index in indices)
        starts_line[is_node] = np.diff(lines, prepend=-1) != 0
        ends_line[is_node] = np.diff(lines, append=-1) != 0
        is_attached[is_node] = [not nodes[index].spaced for index in indices]
        links_home[is_node] = self.lines.is_home_link[indices]
        widths = (
            token.element.get("width") if token.element.tag == "img" else ""
            for token in tokens
        )
        line_numbers = self.lines.lines[indices]
        starts, ends = np.zeros((2, len(tokens)), np.intp)
        starts[is_node] = self.lines.bounds[line_numbers]
        ends[is_node] = self.lines.bounds[line_numbers + 1]
        line = self.lines.describe_ranges(starts, ends)
        return {
            "line_length": line["text_length"],
            "line_link_density": line["link_density"],
            **self.lines.measure_prose_before(to_integers(t.start for t in tokens)),
            "is_node": is_node,
            "starts_line": starts_line,
            "ends_line": ends_line,
            "is_attached": is_attached,
            "links_home": links_home,
            "position": np.arange(len(tokens)) / max(self._page.flow_length, 1),
            "has_property": to_flags(token.property_path for token in tokens),
            "owner_similarity": [
                2 * self.measure_owner_similarity(token) - 1 for token in tokens
            ],
            "image_width": scale_count(
                [
                    int(width) if width.isdecimal() and len(width) < 5 else 0
                    for width in widths
                ]
            ),
            "run_length": scale_count([token.siblings - 1 for token in tokens], 2),
        }

    def _describe_spans(self) -> Columns:
        spans = self.spans
        entry_counts = to_integers(len(span.texts) for span in spans)
        node_counts = to_integers(span.end - span.start for span in spans)
        member_counts = to_integers(map(len, self._page.members))
        lists = np.zeros((len(spans), 3), np.float32)
        for index in np.flatnonzero(entry_counts > 1).tolist():
            lists[index] = _describe_list(spans[index], self.document.tree)
        return {
            "parent_count": scale_count(lists[:, 0], 1.5),
            "skips_label": lists[:, 1],
            "last_gap": scale_count(lists[:, 2], 1.5),
            "is_visible": to_flags(span.is_visible for span in spans),
            "is_element": to_flags(span.source == ELEMENT for span in spans),
            "is_run": to_flags(span.extent == RUN for span in spans),
            "is_whole_list": to_flags(span.extent == ALL for span in spans),
            "entry_count": scale_count(entry_counts - 1, 2),
            "node_count": scale_count(node_counts, 2),
            "skipped_node_count": scale_count((node_counts - member_counts).clip(0), 2),
            "entry_length": scale_count(
                to_integers(map(len, self.texts))[self.span_indices] / entry_counts, 3
            ),
            "run_length": scale_count([span.siblings - 1 for span in spans], 2),
        }

    def _find_neighbours(self) -> Integers:
        page, tree = self._page, self.document.tree
        first = to_integers(members[0] for members in page.members)
        last = to_integers(members[-1] for members in page.members)
        labels = to_integers(
            max(token - 1, 0) if label is None else label
            for span, token in zip(self.spans, first.tolist(), strict=True)
            for label in [
                page.find_token(tree.find_label_node(span.start))
                if span.is_visible
                else None
            ]
        )
        following = np.minimum(last + 1, len(self.tokens) - 1)
        sections = self.xpaths.find_section_headings()[first]
        return np.stack([first, last, labels, following, sections], 1)


def _describe_list(span: Span, tree: Tree) -> tuple[int, bool, int]:
    """Signs that it runs on into another row: parents, a label, a wider last gap."""
    gaps = [range(left.end, right.start) for left, right in pairwise(span.entries)]
    return (
        len({entry.element.parent for entry in span.entries}) - 1,
        any(tree.nodes[gap[-1]].text.endswith((":", "：")) for gap in gaps if gap),
        max(len(gaps[-1]) - len(gaps[0]), 0),
    )
