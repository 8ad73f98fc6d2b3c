"""Finding the lists that a clicked text node may be an entry of."""

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.spans import Span
from scrapy_structor.dom.tree import Tree
from scrapy_structor.schema.field_spec import FieldSpec

_MAX_LENGTH_RATIO = 5  # of an entry to the field's longest example


def find_lists(
    document: Document, node_index: int, spec: FieldSpec
) -> dict[Span, bool]:
    """Return the lists, the likeliest first, and whether each is plausible."""
    plausibility = {
        span: _has_list_layout(document.tree, span) and _resembles_examples(span, spec)
        for span in (document.spans if spec.is_list else ())
        if any(entry.start <= node_index < entry.end for entry in span.entries)
    }

    def get_rank(span: Span) -> tuple[bool, bool, int]:
        # Items with a class are one list, even under several subheadings.
        size = -len(span.entries) if _has_classed_items(span) else len(span.entries)
        return not plausibility[span], span.element.tag != "li", size

    return {span: plausibility[span] for span in sorted(plausibility, key=get_rank)}


def _has_classed_items(span: Span) -> bool:
    return span.element.tag == "li" and bool(span.element.classes)


def _has_list_layout(tree: Tree, span: Span) -> bool:
    """Whether similar entries are adjacent, on one line or on a whole line each."""
    entries = span.entries
    is_adjacent = all(entry.siblings >= len(entries) for entry in entries)
    is_key_value = 2 * sum(":" in text for text in span.texts) >= len(entries)
    if is_key_value or span.element.tag in ("td", "th"):
        return False
    if span.element.tag == "li":
        return is_adjacent or _has_classed_items(span)
    if not is_adjacent or len({entry.element.classes for entry in entries}) > 1:
        return False
    is_one_line = tree.nodes[span.start].line == tree.nodes[span.end - 1].line
    return is_one_line or all(_fills_line(tree, entry) for entry in entries)


def _fills_line(tree: Tree, entry: Span) -> bool:
    line = tree.nodes[entry.start].line
    nearby = tree.nodes[max(entry.start - 1, 0) : entry.end + 1]
    node_count = sum(node.line == line for node in nearby)
    return entry.element.tag == "tr" or node_count == entry.end - entry.start


def _resembles_examples(span: Span, spec: FieldSpec) -> bool:
    """A date next to an author's name is not a second author."""
    if not spec.examples:
        return True
    has_digits, allows_digits = (
        any(map(str.isdigit, "".join(texts))) for texts in (span.texts, spec.examples)
    )
    max_length = _MAX_LENGTH_RATIO * max(map(len, spec.examples))
    return max(map(len, span.texts)) <= max_length and (allows_digits or not has_digits)
