"""Where a page's prose is: statistics of its lines and of their containers."""

import re

import numpy as np

from scrapy_structor.dom.tree import Tree
from scrapy_structor.model.arrays import Integers, to_integers
from scrapy_structor.model.features import Columns, scale_count

MIN_PROSE_LENGTH = 80  # characters of a line, outside links
_HOME_URL = re.compile(
    r"(?:(?:https?:)?//[^/]++|(?=/))/?(?:[a-z]{2}(?:[-_]\w\w)?/?)?(?:index\.\w+)?"
)


class LineStatistics:
    """Arrays by text node. Sums over node ranges come from cumulative sums."""

    def __init__(self, tree: Tree) -> None:
        nodes = tree.nodes
        self.lengths = to_integers([len(node.text) for node in nodes])
        self.is_link, self.is_home_link = np.zeros((2, len(nodes)), bool)
        for element in tree.elements:
            if element.tag == "a":
                self.is_link[element.start : element.end] = True
                if _HOME_URL.fullmatch(element.get("href")):
                    self.is_home_link[element.start : element.end] = True
        is_first = np.diff(to_integers([node.line for node in nodes]), prepend=-1) != 0
        self.lines = is_first.cumsum() - 1  # each node's line
        self.bounds = np.append(np.flatnonzero(is_first), len(nodes))  # by line
        unlinked = self.lengths * ~self.is_link
        self.line_lengths = np.bincount(self.lines, unlinked)  # by line
        prose = unlinked * (self.line_lengths >= MIN_PROSE_LENGTH)[self.lines]
        table = np.stack([self.lengths, self.lengths - unlinked, prose, is_first])
        self._sums = np.pad(table.cumsum(1), ((0, 0), (1, 0)))
        self.prose_length = int(prose.sum())

    def describe_ranges(self, starts: Integers, ends: Integers) -> Columns:
        """Describe the text of each `nodes[start:end]`."""
        before, after = (self._sums.take(i, 1, mode="clip") for i in (starts, ends))
        length, link_length, prose_length, line_count = after - before
        return {
            "text_length": scale_count(length, 4) - 1,
            "link_density": link_length / np.maximum(length, 1),
            "prose_density": prose_length / np.maximum(length, 1),
            "prose_share": np.sqrt(prose_length / max(self.prose_length, 1)),
            "line_count": scale_count(line_count, 3),
        }

    def measure_prose_before(self, indices: Integers) -> Columns:
        """The prose before each node, as a share of the page's and as a length."""
        lengths = self._sums[2].take(indices, mode="clip")
        return {
            "prose_share_before": lengths / max(self.prose_length, 1),
            "prose_length_before": scale_count(lengths / 100, 3),
        }
