"""Smaller pages: the labelled elements, with less of the page around them.

They cost a fraction of a whole page, and stand for small and hand-written sites.
"""

import random
from collections import defaultdict
from dataclasses import replace

from pretraining.edits import dom
from pretraining.edits.dom import Element
from pretraining.edits.editor import PageEditor
from pretraining.edits.structured_data import SCRIPT_TYPE
from pretraining.examples import BUY_BUTTON
from scrapy_structor.labels.label import LabelledPage

_MAX_LABEL_LENGTH = 40
_MAX_ANCHORS_PER_FIELD = 30


def crop_page(
    labelled: LabelledPage, rng: random.Random, context_length: int
) -> LabelledPage | None:
    """Keep whole the containers with up to `context_length` characters of text."""
    if (root := dom.parse_html(labelled.page.html)) is None:
        return None
    editor = PageEditor(labelled, root, rng)
    anchors = _find_values(editor) if labelled.is_detail else _find_list(editor)
    if not anchors:
        return None
    kept = dict.fromkeys(node for anchor in anchors for node in dom.get_lineage(anchor))
    kept_share = rng.choice((0, 0.15, 0.4))
    for parent in kept:
        if parent is root or any(node in anchors for node in dom.get_lineage(parent)):
            continue
        if len(dom.get_text(parent)) <= context_length:
            continue
        for child in list(parent):
            length = len(dom.get_text(child))
            is_label = child.getnext() in kept and length <= _MAX_LABEL_LENGTH
            is_spared = length <= 4 * context_length and editor.chance(kept_share)
            if not (child in kept or is_label or is_spared or _is_metadata(child)):
                dom.remove_element(child)
    _simplify(editor)
    return replace(editor.build_page(), origin="cropped")


def _is_metadata(element: Element) -> bool:
    return bool(element.tag == "style" or element.get("type") == SCRIPT_TYPE)


def _find_values(editor: PageEditor) -> list[Element]:
    if editor.heading is None:
        return []
    anchors = [editor.heading, editor.price]
    for name, label in editor.labels.items():
        if name in ("description", "breadcrumbs") and editor.chance(0.3):
            continue
        texts = [line for text in label.shown for line in text.split("\n")]
        if name in ("description", "body"):
            lines = [line[:60] for line in texts if len(line) > _MAX_LABEL_LENGTH]
            anchors += editor.find_all(lines[: editor.rng.randint(1, 8)], 2000)[:12]
        else:
            for text in texts[:_MAX_ANCHORS_PER_FIELD]:
                found = editor.find_all([text], 100)
                anchors.append(next(filter(editor.is_visible, found), None))
    buttons = [e for e, text in editor.text_nodes if BUY_BUTTON.search(text.strip())]
    anchors += sorted(buttons, key=editor.get_distance)[:1]
    if file_name := editor.get_typed("image_url").partition("?")[0].split("/")[-1]:
        query = ".//img[@*[contains(., $name)]]"
        anchors += editor.body.xpath(query, name=dom.strip_controls(file_name))[:1]
    return [anchor for anchor in anchors if anchor is not None]


def _find_list(editor: PageEditor) -> list[Element]:
    """Return the heading, and some entries of the list that has most text."""
    lists: dict[tuple[Element, str], list[Element]] = defaultdict(list)
    for element in editor.body.iter("li", "div", "article", "tr", "p"):
        lists[element.getparent(), element.tag + element.get("class", "")[:12]].append(
            element
        )
    entries = max(
        (entries for entries in lists.values() if len(entries) >= 3),
        key=lambda entries: sum(min(len(dom.get_text(e)), 120) for e in entries[:12]),
        default=[],
    )
    headings = editor.body.xpath(".//h1")[:1] if entries else []
    return [*headings, *entries[: editor.rng.randint(3, 7)]]


def _simplify(editor: PageEditor) -> None:
    """Drop most scripts and <meta> tags and, on some pages, all class names."""
    tags = ["script"] * editor.chance(0.75) + ["meta", "link"] * editor.chance(0.5)
    for element in list(editor.root.iter("svg", *tags)):
        if not (_is_metadata(element) or element.get("itemprop")):
            dom.remove_element(element)
    if editor.chance(0.15):
        hidden = [e for e, _ in editor.text_nodes if not editor.is_visible(e)]
        for element in hidden:
            dom.remove_element(element)
        for element in editor.body.iter():
            element.attrib.pop("class", None)
            element.attrib.pop("id", None)
