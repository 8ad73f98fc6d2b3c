"""The locators that could find one page's span on the template's other pages."""

import re
from collections.abc import Iterator

from scrapy_structor.dom.spans import (
    ALL,
    ELEMENT,
    EMBEDDED_JSON,
    JSON,
    NODE,
    ONE,
    RUN,
    Span,
)
from scrapy_structor.dom.tree import Element, Tree, get_stable_names
from scrapy_structor.selectors.scan import EMBEDDED_JSON_SCRIPTS, JSON_LD_SCRIPTS
from scrapy_structor.selectors.selector import Locator

_MAX_ROW_NODES = 40  # a region is a label's row, or the few rows that share a parent
_MAX_LABEL_LENGTH = 40
_SAFE_NAME = re.compile(r"[\w:.-]{1,60}", re.ASCII)


def iter_locators(tree: Tree, span: Span, is_list: bool) -> Iterator[Locator]:
    """The most robust first. A list field's locators take any number of entries."""
    if span.source.startswith((JSON, EMBEDDED_JSON)):
        is_json_ld = span.source.startswith(JSON)
        region = JSON_LD_SCRIPTS if is_json_ld else EMBEDDED_JSON_SCRIPTS
        yield Locator(region, "script", (), span.source, ALL if is_list else ONE)
        return
    # On another page, the only node of an element may have siblings or children.
    targets = [(element := span.element, span.source)]
    if span.source == NODE and element.end - element.start == 1:
        targets.append((element, ELEMENT))
    if targets[-1][1] == ELEMENT and (wrapper := _find_wrapper(element)) is not element:
        targets.append((wrapper, ELEMENT))
    extent = RUN if is_list else ONE
    index = tree.find_label_node(span.start) if span.is_visible else None
    for target, source in targets:
        if index is not None:
            label_text, row = (
                tree.nodes[index].text,
                target.find_container(index, span.end),
            )
            if (
                len(label_text) <= _MAX_LABEL_LENGTH
                and row.end - row.start <= _MAX_ROW_NODES
            ):
                yield from _iter_in_region(row, target, source, extent, label_text)
        yield from _iter_in_region(target, target, source, ALL if is_list else ONE)
        if is_list and target.parent and span.extent != ALL:
            row = target.parent.find_container(span.start, span.end)
            yield from _iter_in_region(row, target, source, extent)


def _find_wrapper(element: Element) -> Element:
    """The outermost element with the same text nodes."""
    bounds = element.start, element.end
    while element.parent and (element.parent.start, element.parent.end) == bounds:
        element = element.parent
    return element


def _iter_in_region(
    region: Element,
    target: Element,
    source: str,
    extent: str,
    label_text: str | None = None,
) -> Iterator[Locator]:
    # With <body> as its region, a selector would parse the whole page.
    is_whole_page = region.tag == "body" and target is not region
    if not region.is_plain or not region.parent or is_whole_page:
        return
    path = target.list_lineage(region)
    with_classes = tuple((step.tag, "".join(step.classes[:1])) for step in path)
    without_classes = tuple((step.tag, "") for step in path)
    for css in _list_css_paths(region):
        for steps in dict.fromkeys([with_classes, without_classes]):
            yield Locator(css, region.tag, steps, source, extent, label_text)


def _list_css_paths(element: Element) -> list[str]:
    """Paths that depend on different things: ids, classes, the last steps, indices."""
    if element.tag in ("meta", "title", "link") and not element.classes:
        return [element.tag + _format_property(element)]
    # A scan sees <html> and <body> only where the source has their tags.
    *ancestors, last = element.list_lineage()[2:] or [element]
    by_id = [_format_step(ancestor, with_id=True) for ancestor in ancestors]
    by_class = [_format_step(ancestor) for ancestor in ancestors]
    by_index = [
        f"{_format_tag(step)}:nth-of-type({step.position})"
        for step in (*ancestors[-2:], last)
    ]
    last_by_id = _format_step(last, with_id=True)
    exact = last_by_id + "".join(f".{name}" for name in last.classes[1:])
    paths = [
        [*by_id, exact if last.get("class") else f"{exact}:not([class])"],
        [*by_class, _format_step(last)],
        [*by_class, _format_tag(last)],
        [*by_id[-2:], last_by_id],
        [*by_class[:-2], *by_index],
    ]
    return list(dict.fromkeys(" > ".join(path) for path in paths))


def _format_step(element: Element, with_id: bool = False) -> str:
    ids = get_stable_names(element.get("id")) if with_id else ()
    name = f"#{ids[0]}" if ids else "".join(f".{name}" for name in element.classes[:1])
    return _format_tag(element) + name + _format_property(element)


def _format_tag(element: Element) -> str:
    return element.tag if element.is_plain else "*"


def _format_property(element: Element) -> str:
    names = ["itemprop", "property", "data-testid"] + ["name"] * (element.tag == "meta")
    for name in names:
        if (value := element.get(name)) and _SAFE_NAME.fullmatch(value):
            return f'[{name}="{value}"]'
    return ""
