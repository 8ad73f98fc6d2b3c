"""Shift-click, which adds or removes a list's entry or a long text's block."""

from collections.abc import Callable, Iterable

from scrapy_structor.dom.blocks import Line, join_lines, list_lines
from scrapy_structor.dom.tree import Tree
from scrapy_structor.labelling.inspector import Highlight, PageInspector
from scrapy_structor.labelling.picker import Pick, Picker, Point
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values.text import normalize_key


def toggle_block(tree: Tree, highlights: list[Highlight], node_index: int) -> list[str]:
    """Return the highlighted text with or without the line at `node_index`.

    Lines with its tag path are removed with it, unless they are most of the text.
    """

    def get_path(line: Line) -> int:
        return tree.nodes[line.start].element.find_container(line.start, line.stop).path

    node_indexes = {highlight.get("node") for highlight in highlights}
    all_lines = list_lines(tree)
    lines = [line for line in all_lines if not node_indexes.isdisjoint(line)]
    clicked = next(line for line in all_lines if node_index in line)
    if clicked in lines:
        rest = [line for line in lines if get_path(line) != get_path(clicked)]
        is_minor = 2 * len(join_lines(tree, rest)) > len(join_lines(tree, lines))
        lines = rest if is_minor else [line for line in lines if line != clicked]
    else:
        lines = sorted([*lines, clicked], key=lambda line: line.start)
    return [join_lines(tree, lines)] if lines else []


def toggle_entry(
    inspector: PageInspector,
    spec: FieldSpec,
    entries: list[str],
    highlights: list[Highlight],
    pick: Pick,
    choose_option: Callable[[list[list[str]]], list[str]],
) -> list[str]:
    """Return `entries` with or without the entry at `pick`.

    `choose_option` returns the first of its options that is valid as a label.
    """
    picker, keys = Picker(inspector, spec), set(map(normalize_key, entries))
    # The page's list that shares most with `entries` shows what one entry is: a
    # table row, a cell, or a name between commas.
    page_list = max(
        [[], *picker.iter_enclosing_lists(pick)],
        key=lambda texts: len(keys.intersection(map(normalize_key, texts))),
    )
    options = picker.list_options(pick)
    if point := pick.get("point"):
        if any(
            h.get("node") == point[0] and h["start"] <= point[1] <= h["end"]
            for h in highlights
        ):
            page_list = entries
        if entry := _find_entry_at(inspector.tree, page_list, point):
            options.insert(0, [entry])
    picked = choose_option(options)
    picked_keys = set(map(normalize_key, picked))
    if keys & picked_keys:
        return [entry for entry in entries if normalize_key(entry) not in picked_keys]
    index = _find_insertion_index(entries, picked[0], page_list)
    return [*entries[:index], *picked, *entries[index:]]


def _find_entry_at(tree: Tree, entries: Iterable[str], point: Point) -> str | None:
    """Return the longest entry that covers `point`. It may span several nodes."""
    node_index, offset = point
    node_keys = [normalize_key(node.text) for node in tree.nodes]
    page_key, node_start = "".join(node_keys), sum(map(len, node_keys[:node_index]))
    text = tree.nodes[node_index].text
    # The indexes in `page_key` of the first and last letter that the entry must cover.
    first = last = node_start + len(normalize_key(text[:offset]))
    if not node_keys[node_index]:  # punctuation, which needs a letter on each side
        first -= 1
    elif first > node_start and not normalize_key(text[offset : offset + 1]):
        first = last = first - 1  # the point is at the end of a word
    for entry in sorted(entries, key=len, reverse=True):
        key = normalize_key(entry)
        if key in page_key[max(last - len(key) + 1, 0) : first + len(key)]:
            return entry
    return None


def _find_insertion_index(entries: list[str], entry: str, page_list: list[str]) -> int:
    """Before the first of `entries` that follows `entry` in `page_list`, else last."""
    page_keys, key = list(map(normalize_key, page_list)), normalize_key(entry)
    later_keys = page_keys[page_keys.index(key) :] if key in page_keys else []
    indexes = (i for i, text in enumerate(entries) if normalize_key(text) in later_keys)
    return next(indexes, len(entries))
