"""Edits of a recipe's ingredients, times and servings."""

import re
from collections import Counter
from copy import deepcopy

from pretraining.edits import dom
from pretraining.edits.dom import Element, create_element
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import add_row, create_styled, wrap_randomly
from pretraining.edits.structured_data import update_entity
from scrapy_structor.values.duration import find_durations, parse_duration
from scrapy_structor.values.text import normalize_key

_SERVINGS = re.compile(r"(?i)serv|yield|por[tczç]|person|racion|rendimento")


def _find_entries(editor: PageEditor) -> list[Element]:
    """Return the visible ingredients of the longest list that holds nothing else."""
    shown = editor.get_shown("ingredients")
    keys = set(map(normalize_key, shown))
    entries = [
        entry
        for entry in editor.body.iter("li", "p")
        if normalize_key("".join(entry.itertext())) in keys and editor.is_visible(entry)
    ]
    for parent, count in Counter(e.getparent() for e in entries).most_common(1):
        if count == len(parent) >= 4 and parent is not editor.body:
            return list(parent)
    return []


def group_ingredients(editor: PageEditor) -> bool:
    """Split the list with subheadings, in one list or in separate containers."""
    if not (entries := _find_entries(editor)):
        return False
    rng, parent = editor.rng, entries[0].getparent()
    starts = [0, *sorted(rng.sample(range(2, len(entries)), rng.randint(1, 2)))]
    layout = rng.choice(("entries", "lists", "containers", "sections"))
    tag = rng.choice(("h3", "h4", "strong", "b", "p", "span"))
    colon, skips_first = rng.choice(("", ":")), editor.chance(0.3)
    for start, end in zip(starts, [*starts[1:], len(entries)], strict=True):
        text = editor.choose_phrase("ingredient_group") + colon
        heading = create_styled(editor, "name", text, tag=tag)
        headings = [] if skips_first and not start else [heading]
        if layout == "entries":
            for heading in headings:
                entry = create_element(
                    entries[0].tag, heading, **_get_class(entries[0])
                )
                dom.insert_sibling(entries[start], entry, before=True)
            continue
        group = create_element(parent.tag, *entries[start:end], **_get_class(parent))
        parts = [*headings, group]
        if layout == "sections" and start:  # unlike the first group in every wrapper
            group.attrib.clear()
            parts = [
                wrap_randomly(editor, create_styled(editor, "any", *parts, tag="div"))
            ]
        for part in parts if layout == "lists" else [create_element("div", *parts)]:
            dom.insert_sibling(parent, part, before=True)
    if layout != "entries":
        dom.remove_element(parent)
    return True


def _get_class(element: Element) -> dict[str, str]:
    return {"class": element.get("class")} if element.get("class") else {}


def truncate_markup_ingredients(editor: PageEditor) -> bool:
    """List some of the visible ingredients in JSON-LD or, as a contrast, all."""
    shown = editor.get_shown("ingredients")
    if len(shown) < 4 or not all(editor.find_all([text]) for text in shown):
        return False
    count = len(shown) if editor.chance(0.25) else editor.rng.randrange(2, len(shown))
    update_entity(editor, "Recipe", recipeIngredient=shown[:count])
    return True


def add_partial_times(editor: PageEditor) -> bool:
    """Add preparation and cooking times, and the total if the page has none."""
    anchor, typed = editor.heading, editor.get_typed("total_time")
    total = int(typed) if typed.isdigit() else editor.rng.randrange(15, 120, 5)
    preparation = max(5, int(total * editor.rng.uniform(0.15, 0.5)) // 5 * 5)
    rows = {"prep_time": preparation, "cook_time": total - preparation}
    unit = editor.choose_phrase("minutes")
    if editor.is_absent("total_time"):
        rows["total_time"] = total
        editor.set_label("total_time", f"{total} {unit}", total)
    else:
        anchors = (
            element
            for element, text in editor.text_nodes
            if len(text.strip()) < 40
            for duration in find_durations(text)
            if parse_duration(duration, editor.context) == total
        )
        anchor = next(filter(editor.is_visible, anchors), None)
        if anchor is None or not typed or total < 10:
            return False
    for key, minutes in rows.items():
        add_row(editor, anchor, editor.choose_phrase(key), f"{minutes} {unit}")
    return True


def add_yield_measure(editor: PageEditor) -> bool:
    """Add a volume or weight beside the servings, and those if the page has none."""
    anchor, typed = editor.heading, editor.get_typed("servings")
    if editor.is_absent("servings"):
        count = str(editor.rng.choice((2, 4, 4, 6, 8, 12)))
        add_row(editor, anchor, editor.choose_phrase("servings"), count)
        editor.set_label("servings", count, count)
    else:
        anchors = (
            element
            for element in editor.find_all([typed], max_extra=20)
            if typed in re.findall(r"\d+", dom.get_text(element))
            and _SERVINGS.search(dom.get_text(element.getparent())[:150])
        )
        if (anchor := next(filter(editor.is_visible, anchors), None)) is None:
            return False
    measure = editor.choose_phrase("measure")
    add_row(editor, anchor, editor.choose_phrase("yield"), measure)
    return True


def duplicate_ingredients(editor: PageEditor) -> bool:
    """Repeat the list, as a page does for another screen size."""
    if not (entries := _find_entries(editor)):
        return False
    original = entries[0].getparent()
    duplicate = deepcopy(original)
    duplicate.tail = None
    wrapper = create_styled(editor, "any", duplicate, tag="div")
    dom.insert_sibling(original, wrapper, before=False)
    if editor.chance(0.7):
        wrapper.addprevious(first := create_styled(editor, "any", tag="div"))
        first.append(original)
    return True
