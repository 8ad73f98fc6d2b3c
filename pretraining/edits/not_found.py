"""Turning a detail page into its site's status-200 error page."""

import random
from typing import Any

from pretraining.edits import dom
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import create_styled
from pretraining.edits.related import create_product_cards
from pretraining.edits.structured_data import SCRIPT_TYPE, get_site_name
from scrapy_structor.labels.label import LabelledPage

_LANDMARKS = (
    ".//*[self::{0} or contains(@id, '{0}') or (self::div and contains(@class, '{0}'))]"
)
_MAX_SCRIPT_LENGTH = 500  # a longer inline script may hold the item's data


def _replace_content(editor: PageEditor, content: dom.Element) -> None:
    """Replace everything from the heading's container to the footer by `content`."""
    lineage = dom.get_lineage(editor.heading)[:-2]
    headers, footers = (
        [e for e in editor.body.xpath(_LANDMARKS.format(name)) if e not in lineage]
        for name in ("header", "footer")
    )
    landmarks = headers[:1] + footers[-1:]
    main = next((node for node in lineage if node.tag == "main"), None)
    chrome = {
        node
        for landmark in landmarks
        if main not in landmark.iterancestors()
        for node in dom.get_lineage(landmark)
    }
    container: Any = [editor.heading, *(e for e in lineage if e not in chrome)][-1]
    for node in lineage[lineage.index(container) :]:
        for sibling in list(node.itersiblings()):
            if sibling in chrome:
                break
            node.getparent().remove(sibling)
    container.getparent().replace(container, content)


def make_not_found_page(
    labelled: LabelledPage, rng: random.Random
) -> LabelledPage | None:
    """Return the site's "not found" page, or None if the item cannot be removed."""
    if (editor := PageEditor.from_page(labelled, rng)) is None:
        return None
    title, site_name = editor.choose_phrase("not_found"), get_site_name(editor)
    tag = rng.choice(("h1", "h1", "h1", "h2", "div"))
    heading = create_styled(editor, "name", title, tag=tag)
    message = create_styled(editor, "any", editor.choose_phrase("not_found_advice"))
    content = create_styled(editor, "any", heading, message, tag="div")
    if editor.money and editor.chance(0.5):
        content.append(create_product_cards(editor))
    fields = ("name", "title", "headline", "model", "price", "sku", "gtin")
    copies = editor.find_all(text for f in fields for text in editor.get_shown(f))
    _replace_content(editor, content)
    for element in copies:
        if element not in dom.get_lineage(content):
            dom.remove_element(element)
    if any(map(editor.is_visible, editor.find_all(editor.get_shown("name"), 10_000))):
        return None
    for element in list(editor.root.iter("script", "meta", "link", "title")):
        if element.tag == "title":
            element.text = rng.choice((title, f"{title} | {site_name}", site_name))
        elif element.tag == "script":
            is_long = len(element.text or "") > _MAX_SCRIPT_LENGTH
            if is_long or element.get("type") == SCRIPT_TYPE:
                dom.remove_element(element)
        elif element.get("property") != "og:site_name":
            dom.remove_element(element)
    for element in editor.root.xpath("//*[@itemtype]"):
        del element.attrib["itemtype"]
    return editor.build_page(labels={}, is_detail=False)
