"""Adds a list for a field that no vertical declares, as a user's class may have."""

import random

from pretraining.edits import dom, elements
from pretraining.edits.editor import PageEditor
from scrapy_structor.labels.label import Label, LabelledPage

LIST_FIELD_NAMES = [
    "amenities",
    "cast",
    "colours",
    "exhibitors",
    "hosts",
    "languages",
    "materials",
    "partners",
    "skills",
    "speakers",
    "sponsors",
    "topics",
    "tracks",
]


def add_custom_list(
    labelled: LabelledPage, name: str, rng: random.Random
) -> LabelledPage | None:
    """Return a copy with a list under the heading `name`, labelled as that field."""
    if (editor := PageEditor.from_page(labelled, rng)) is None:
        return None
    word_count = rng.choice((1, 2, 2))
    entries = [
        editor.choose_phrase("person")
        if word_count == 2 and editor.chance(0.5)
        else " ".join(elements.generate_name(editor) for _ in range(word_count))
        for _ in range(rng.choice((1, 2, 2, 3, 3, 4, 6)))
    ]
    entries = list(dict.fromkeys(entries))
    heading = dom.create_element(rng.choice(("h2", "h2", "h3", "h4")), name.title())
    listing = dom.create_element("ul", *(dom.create_element("li", e) for e in entries))
    if editor.chance(0.5):
        listing.set("class", name)
    section = dom.create_element("div", heading, listing)
    elements.insert_section(editor, editor.heading, section)
    if editor.chance(0.5) and section.getparent() is not None:
        section.addprevious(heading)
        section.addprevious(listing)
    editor.labels[name] = Label(entries)
    return editor.build_page()
