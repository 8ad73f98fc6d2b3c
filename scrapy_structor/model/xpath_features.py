"""Each token's path from the root: the input of the XPath embedding."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from scrapy_structor.dom.spans import EMBEDDED_JSON, JSON, Span
from scrapy_structor.dom.tree import Element
from scrapy_structor.dom.visibility import Appearance, Stylesheet
from scrapy_structor.dom.words import get_name_text
from scrapy_structor.model.arrays import Flags, Integers, number_values, to_integers
from scrapy_structor.model.features import Columns, scale_count
from scrapy_structor.model.tokens import PageTokens

XPATH_DEPTH = 20
TAGS = [
    "padding",
    "other",
    "json",
    "state",
    "attribute",
    "html",
    "head",
    "title",
    "meta",
    "link",
    "script",
    "body",
    "main",
    "article",
    "section",
    "aside",
    "nav",
    "header",
    "footer",
    "dialog",
    "details",
    "div",
    "p",
    "span",
    "a",
    "b",
    "strong",
    "i",
    "em",
    "small",
    "font",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "ul",
    "ol",
    "li",
    "dl",
    "dt",
    "dd",
    "table",
    "tbody",
    "tr",
    "td",
    "th",
    "form",
    "label",
    "button",
    "input",
    "img",
    "picture",
    "figure",
    "figcaption",
    "time",
    "address",
    "del",
    "s",
    "strike",
    "ins",
    "sup",
    "sub",
    "fieldset",
    "legend",
    "summary",
    "blockquote",
]
_TAG_IDS = {tag: index for index, tag in enumerate(TAGS)}
_CONTAINER_SIZES = (5, 24)  # text nodes
_HEADING_TAGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6", "legend", "summary"])


class XPaths:
    """A step is a tag with its naming attributes. Equal steps share a number."""

    def __init__(self, page: PageTokens) -> None:
        self._page, self._stylesheet = page, Stylesheet(page.document.tree)
        self._step_numbers = {("padding", ""): 0}
        # Element 0 is padding. By element: parent, step, appearance, start and end.
        self._rows = [(0, 0, 0, 0, len(page.document.tree.nodes) + 1)]
        self._elements: dict[Element, int] = {}
        own = to_integers(map(self._add_token, page.tokens))
        parents, steps, appearances, starts, ends = np.array(self._rows).T
        levels = [own]
        for _ in range(XPATH_DEPTH - 1):
            levels.append(parents[levels[-1]])
        # All [tokens, XPATH_DEPTH], from the token's element up:
        self._ancestors = np.stack(levels, 1)
        self._starts, self._ends = starts[self._ancestors], ends[self._ancestors]
        self.steps = steps[self._ancestors]
        self._appearances = appearances[own]
        self.step_tags = to_integers(_TAG_IDS.get(t, 1) for t, _ in self._step_numbers)
        self.step_names = [names for _, names in self._step_numbers]

    def has_ancestor(self, *tags: str, levels: int = XPATH_DEPTH) -> Integers:
        is_tag = np.isin(self.step_tags, [_TAG_IDS[tag] for tag in tags])
        return np.asarray(is_tag[self.steps[:, :levels]].any(1))

    def find_section_headings(self) -> Integers:
        """For each token, the last heading token before it."""
        positions = np.arange(len(self.steps))
        is_heading = self.has_ancestor(*_HEADING_TAGS, levels=3)
        last = np.maximum.accumulate(np.where(is_heading, positions, 0))
        return np.concatenate([[0], last[:-1]])[: len(positions)]

    def group_by_container(self) -> list[Integers]:
        """For each of `_CONTAINER_SIZES`, the tokens numbered by their container."""
        page, groups = self._page, []
        scripted = page.tokens[page.flow_length :]
        # The n-th values of sibling properties belong to one object, such as an offer.
        objects, counts = [], Counter[str]()
        for token in scripted:
            counts[path := token.property_path] += 1
            objects.append((token.owner, path.rpartition(".")[0], counts[path]))
        for size in _CONTAINER_SIZES:
            levels = ((self._ends - self._starts <= size).sum(1) - 1).clip(0)
            elements = self._ancestors[
                np.arange(page.flow_length), levels[: page.flow_length]
            ]
            is_small = size == min(_CONTAINER_SIZES)
            keys = objects if is_small else [token.owner for token in scripted]
            groups.append(number_values([*elements.tolist(), *keys]))
        return groups

    def find_containers(
        self, tokens: Integers, sizes: Integers, level_count: int
    ) -> Iterator[tuple[Integers, Integers, Integers]]:
        """Yield each token's ever larger ancestors, of more than `sizes` text nodes.

        An ancestor is its number, its first node and its end.
        """
        all_sizes = (self._ends - self._starts)[tokens]
        for _ in range(level_count):
            levels = (all_sizes <= sizes[:, None]).sum(1).clip(max=XPATH_DEPTH - 1)
            starts, ends = self._starts[tokens, levels], self._ends[tokens, levels]
            yield self._ancestors[tokens, levels], starts, ends
            sizes = ends - starts

    def find_ancestors(
        self, tokens: Integers, is_match: Flags
    ) -> tuple[Integers, Integers, Integers]:
        """Return each nearest ancestor whose step `is_match`, or zeros."""
        matches = is_match[self.steps[tokens]]
        levels, is_found = matches.argmax(1), matches.any(1)
        tables = self._ancestors, self._starts, self._ends
        numbers, starts, ends = (table[tokens, levels] * is_found for table in tables)
        return numbers, starts, ends

    def describe_tokens(self) -> Columns:
        page = self._page
        tokens, heading = page.tokens, page.heading_node
        in_flow = np.arange(len(tokens)) < page.flow_length
        holds_heading = (self._starts <= heading) & (heading < self._ends)
        sizes = self._ends - self._starts
        shared_size = np.where(holds_heading, sizes, sizes[:, -1:]).min(1)
        offsets = to_integers(token.start for token in tokens) - heading
        path_counts = Counter(token.element.path for token in tokens)
        same_path = to_integers(path_counts[token.element.path] for token in tokens)
        positions = to_integers(token.element.position for token in tokens)
        return {
            "is_hidden": self._appearances & Appearance.HIDDEN > 0,
            "is_struck": self._appearances & Appearance.STRUCK > 0,
            "is_disabled": self._appearances & Appearance.DISABLED > 0,
            "in_h1": self.has_ancestor("h1"),
            "in_link": self.has_ancestor("a"),
            "in_button": self.has_ancestor("button", "input"),
            "in_form": self.has_ancestor("form"),
            "in_chrome": self.has_ancestor("nav", "footer", "aside", "dialog"),
            "heading_offset": scale_count(offsets) * in_flow,
            "is_heading": (offsets == 0) & in_flow,
            "is_after_heading": (offsets > 0) & in_flow,
            "size_shared_with_heading": (2 - scale_count(shared_size, 3)) * in_flow,
            "levels_to_heading": (~holds_heading).sum(1) / 10 * in_flow,
            "same_path_count": scale_count(same_path - 1, 2) * in_flow,
            "is_first_of_tag": positions == 1,
            "subscript": scale_count(positions - 1, 2),
            "element_size": scale_count(sizes[:, 0], 2),
            "parent_size": scale_count(sizes[:, 1], 3),
        }

    def _add_token(self, token: Span) -> int:
        if token.source.startswith((JSON, EMBEDDED_JSON)):
            # The keys of its path stand for elements.
            tag, parent = "json" if token.source.startswith(JSON) else "state", 0
            for key in token.property_path.split("."):
                parent = self._add_row(parent, tag, key, 0, 0, 0)
            return parent
        parent = self._add_element(token.element)
        if token.end > token.start:
            return parent
        names = f"{token.source} {token.property_path}"
        return self._add_row(parent, "attribute", names, 0, token.start, token.start)

    def _add_element(self, element: Element) -> int:
        new: list[Element] = []
        ancestor: Element | None = element
        while ancestor is not None and ancestor not in self._elements:
            new.append(ancestor)
            ancestor = ancestor.parent
        row = 0 if ancestor is None else self._elements[ancestor]
        for added in reversed(new):
            # A page may be hidden whole until its scripts have loaded.
            flags = self._stylesheet.compute_appearance(added) * (added.depth > 1)
            row = self._elements[added] = self._add_row(
                row, added.tag, get_name_text(added), flags, added.start, added.end
            )
        return row

    def _add_row(
        self, parent: int, tag: str, names: str, flags: int, start: int, end: int
    ) -> int:
        step = self._step_numbers.setdefault((tag, names), len(self._step_numbers))
        self._rows.append((parent, step, flags | self._rows[parent][2], start, end))
        return len(self._rows) - 1
