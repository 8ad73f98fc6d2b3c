"""Long text: the lines of a container element, less some of its descendants.

A source such as "blocks:aside. div.share" names the steps that are left out, each a tag
and its first class.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from scrapy_structor.dom.tree import Element, Tree

BLOCKS = "blocks:"
_MIN_REPEATED_LENGTH = 60  # a shorter line may recur in one text, as in a table

type Line = range  # of text nodes


def list_lines(tree: Tree, indices: Iterable[int] | None = None) -> list[Line]:
    """Group the text nodes at `indices`, by default all, into lines."""
    nodes = tree.nodes
    indices = range(len(nodes)) if indices is None else indices
    groups = (list(group) for _, group in groupby(indices, lambda i: nodes[i].line))
    return [range(group[0], group[-1] + 1) for group in groups]


def join_lines(tree: Tree, lines: Iterable[Line]) -> str:
    """Return one line of text a block. A copy, as for small screens, is dropped."""
    seen: set[str] = set()
    texts = []
    for line in lines:
        if (text := tree.get_text(line.start, line.stop)) not in seen:
            texts.append(text)
            if len(text) >= _MIN_REPEATED_LENGTH:
                seen.add(text)
    return "\n".join(texts)


def select_lines(tree: Tree, container: Element, source: str) -> list[Line]:
    """Return the lines of `container` that `source` does not leave out."""
    excluded_steps = set(source.removeprefix(BLOCKS).split())
    lines = list_lines(tree, range(container.start, container.end))
    return [
        line
        for line in lines
        if not excluded_steps
        or excluded_steps.isdisjoint(_iter_steps(tree, line, container))
    ]


def fit_source(tree: Tree, lines: Sequence[Line]) -> tuple[Element, str]:
    """Return the container and source whose text is nearest to these sorted lines."""
    first, last = lines[0].start, lines[-1].stop
    container = tree.nodes[first].element.find_container(first, last)
    expected = set(lines)
    gains: dict[Line, int] = {}  # characters, if the line is left out
    lines_by_step: dict[str, set[Line]] = defaultdict(set)
    for line in list_lines(tree, range(container.start, container.end)):
        length = sum(len(tree.nodes[index].text) for index in line)
        gains[line] = -length if line in expected else length
        for step in _iter_steps(tree, line, container):
            lines_by_step[step].add(line)

    def sum_gains(removed: Collection[Line]) -> int:
        return sum(gains.get(line, 0) for line in removed)

    # Of equal gains, a step with a class is the less likely to hide text elsewhere.
    steps = sorted(
        lines_by_step, key=lambda s: (-sum_gains(lines_by_step[s]), s.endswith("."))
    )
    excluded_steps = []
    for step in steps:
        if sum_gains(lines_by_step[step]) > 0:
            excluded_steps.append(step)
            gains |= dict.fromkeys(lines_by_step[step], 0)
    return container, BLOCKS + " ".join(sorted(excluded_steps))


def _iter_steps(tree: Tree, line: Line, container: Element) -> Iterator[str]:
    """Yield the steps of the elements below `container` that hold the whole line."""
    owner = tree.nodes[line.start].element.find_container(line.start, line.stop)
    for element in owner.iter_ancestors(container):
        if element.is_plain:
            yield f"{element.tag}.{''.join(element.classes[:1])}"
