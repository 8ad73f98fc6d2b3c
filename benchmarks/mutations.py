"""Seeded edits of a page, at the elements that hold its values."""

import random
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

from lxml import html as lxml_html

type Mutation = Callable[[Any, random.Random], None]

_ROW_TAGS = ("tr", "li", "p", "div", "dd", "h1", "h2")
_BADGES = ("Sold out", "New", "Sale: $12.34", "Pre-order", "Bestseller")
_HIDING_ATTRIBUTES = (("hidden", ""), ("style", "display:none"))


def _find_row(element: Any) -> Any:
    rows = (e for e in (element, *element.iterancestors()) if e.tag in _ROW_TAGS)
    return next(rows, element)


def _copy_element(element: Any) -> Any:
    copy = deepcopy(element)
    copy.tail = None
    return copy


def _scramble_text(element: Any, rng: random.Random) -> None:
    for descendant in element.iter("*"):
        words = (descendant.text or "").split()
        descendant.text = " ".join(
            "".join(str(rng.randint(1, 9)) if c.isdigit() else c for c in word)
            if any(map(str.isdigit, word))
            else rng.choice(("Lorem", "Ipsum", "Dolor"))
            for word in words
        )


def insert_inline_tag(element: Any, rng: random.Random) -> None:
    """Moves the last word of the text, or a price's cents, into a child element."""
    text = (element.text or "").rstrip()
    index = max(text.rfind(" "), text.rfind(".", 0, -1))
    child = element.makeelement(rng.choice(("b", "span", "sup", "em")))
    element.text, child.text = text[: max(index, 0)], text[max(index, 0) :]
    element.insert(0, child)


def hide_stale_value(element: Any, rng: random.Random) -> None:
    """Hides the element with another text, and shows the value in a new element."""
    visible = element.makeelement("strong")
    visible.text = element.text_content()
    element.addnext(visible)
    _scramble_text(element, rng)
    element.set(*rng.choice(_HIDING_ATTRIBUTES))


def insert_row(element: Any, rng: random.Random) -> None:
    row = _find_row(element)
    _scramble_text(copy := _copy_element(row), rng)
    row.addprevious(copy)


def remove_row(element: Any, rng: random.Random) -> None:
    """Removes the value's row, or the one before it."""
    row = _find_row(element)
    rng.choice([row, next(row.itersiblings("*", preceding=True), row)]).drop_tree()


def swap_rows(element: Any, rng: random.Random) -> None:
    row = _find_row(element)
    if (previous := next(row.itersiblings("*", preceding=True), None)) is not None:
        previous.addprevious(row)
    elif (following := next(row.itersiblings("*"), None)) is not None:
        row.addprevious(following)


def insert_badge(element: Any, rng: random.Random) -> None:
    badge = element.makeelement("span", {"class": "badge"})
    badge.text = rng.choice(_BADGES)
    rng.choice((element.addprevious, element.addnext))(badge)


def insert_wrapper(element: Any, rng: random.Random) -> None:
    wrapper = element.makeelement("span" if element.tag == "td" else "div")
    if element.tag == "td":
        wrapper.text, element.text = element.text, None
        wrapper.extend(list(element))
        element.append(wrapper)
    else:
        element.addprevious(wrapper)
        wrapper.tail, element.tail = element.tail, None
        wrapper.append(element)


MUTATIONS: list[Mutation] = [
    insert_inline_tag,
    hide_stale_value,
    insert_row,
    remove_row,
    swap_rows,
    insert_badge,
    insert_wrapper,
]


def mutate_page(
    html: str, values: Iterable[str], mutation: Mutation, rng: random.Random
) -> str:
    """Applies `mutation` to the first element that shows a random one of `values`."""
    parser = lxml_html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml_html.document_fromstring(html.encode(errors="replace"), parser)
    query = "//body//*[not(self::script or self::style)][text()[contains(., $value)]]"
    targets = [e for value in values for e in root.xpath(query, value=value)[:1]]
    if targets:
        mutation(rng.choice(targets), rng)
    return str(lxml_html.tostring(root, encoding="unicode"))
