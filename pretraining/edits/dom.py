"""Parsing, serializing and mutating an lxml tree."""

import re
from typing import Any

from lxml import etree

type Element = Any  # lxml ships no type information

HIDING_CLASSES = ("hidden", "d-none", "hide", "is-hidden", "u-hidden", "ng-hide")
_HIDING_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_RAW_PREFIX = "structor-raw-"
_PARSER = etree.HTMLParser(
    encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
)


def parse_html(html: str) -> Element | None:
    """Return the root element, or None if `html` has no <body>."""
    root = etree.fromstring(html.encode(errors="replace") or b" ", _PARSER)
    return None if root is None or root.find("body") is None else root


def serialize_html(root: Element) -> str:
    """Return the HTML of `root`, with its URLs as the page wrote them."""
    # libxml2 percent-encodes src and href, which would falsify an image's label.
    renamed = [
        (element, name)
        for element in root.iter("img", "a", "link")
        for name in ("src", "href")
        if not (url := element.get(name, "")).isascii() or " " in url
    ]
    for element, name in renamed:
        element.set(_RAW_PREFIX + name, strip_controls(element.attrib.pop(name)))
    html = etree.tostring(root, method="html", encoding="unicode")
    for element, name in renamed:
        element.set(name, element.attrib.pop(_RAW_PREFIX + name))
    return str(html).replace(_RAW_PREFIX, "")


def strip_controls(text: str) -> str:
    """Replace the characters that lxml parses but refuses to assign."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)


def create_element(tag: str, *children: Element | str, **attributes: str) -> Element:
    element = etree.Element(tag, {k: v for k, v in attributes.items() if v})
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def get_text(element: Element) -> str:
    return " ".join(" ".join(element.itertext()).split())


def get_lineage(element: Element) -> list[Element]:
    """Return `element` and its ancestors, innermost first."""
    return [element, *element.iterancestors()]


def set_content(element: Element, *children: Element | str) -> None:
    content = create_element("span", *children)
    element.text, element[:] = content.text, list(content)


def insert_sibling(anchor: Element, element: Element, before: bool) -> None:
    parent = anchor.getparent()
    element.tail = " "
    if not before:
        element.tail, anchor.tail = anchor.tail, " "
    parent.insert(parent.index(anchor) + (not before), element)


def remove_element(element: Element) -> None:
    """Remove `element` but keep its tail text."""
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return
    if previous is None:
        parent.text = strip_controls((parent.text or "") + (element.tail or ""))
    else:
        previous.tail = strip_controls((previous.tail or "") + (element.tail or ""))
    parent.remove(element)


def add_class(element: Element, name: str) -> None:
    if name:
        element.set("class", f"{element.get('class', '')} {name}".strip())


def find_hiding_selectors(root: Element) -> set[str]:
    """Return the selectors that a <style> rule or a utility class hides."""
    selectors = {f".{name}" for name in (*HIDING_CLASSES, "visually-hidden", "sr-only")}
    for style in root.iter("style"):
        css = style.text or ""
        for match in _HIDING_STYLE.finditer(css):
            end = css.rfind("{", 0, match.start())
            prelude = re.split("[{}]", css[max(end - 300, 0) : max(end, 0)])[-1]
            selectors.update(selector.strip() for selector in prelude.split(","))
    return selectors


def is_hidden(element: Element, hiding_selectors: set[str]) -> bool:
    return any(
        node.tag in ("template", "noscript", "select", "textarea", "svg", "dialog")
        or node.get("hidden") is not None
        or _HIDING_STYLE.search(node.get("style", ""))
        or f"#{node.get('id')}" in hiding_selectors
        or any(f".{name}" in hiding_selectors for name in node.get("class", "").split())
        for node in get_lineage(element)
        if node.tag not in ("body", "html")
    )
