"""Edits of a book's contributors and publisher."""

from pretraining.edits import dom
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import (
    add_row,
    create_inline,
    create_styled,
    generate_name,
)
from scrapy_structor.labels.label import Label


def add_contributor(editor: PageEditor) -> bool:
    """Add a translator, illustrator or narrator or, as a contrast, a co-author."""
    authors, person = editor.get_shown("author"), editor.choose_phrase("person")
    if (anchor := editor.find_field("author")) is None or person in authors:
        return False
    is_author = editor.chance(0.25)
    role = editor.choose_phrase("author" if is_author else "contributor")
    if dom.get_text(anchor) == authors[-1] and anchor.tag in ("a", "span"):
        name = dom.create_element(
            anchor.tag, person, **{"class": anchor.get("class", "")}
        )
        dom.insert_sibling(anchor, name, before=False)
        name.tail, anchor.tail = f" ({role}){name.tail or ''}", ", "
    else:
        add_row(editor, anchor, role, person)
    if is_author:
        editor.labels["author"] = Label([*authors, person])
    return True


def merge_publisher_and_date(editor: PageEditor) -> bool:
    """Replace the publisher's and the date's rows by one sentence."""
    fields = ("publisher", "publication_date")
    anchors = [editor.find_field(field, max_extra=25) for field in fields]
    if None in anchors or any(map(editor.contains_anchor, anchors)):
        return False
    publisher, day = (editor.get_shown(field)[0] for field in fields)
    if editor.chance(0.3):
        publisher = create_inline(editor, "any", publisher)
    template = editor.choose_phrase("published_by").replace("{date}", day)
    prefix, _, suffix = template.partition("{}")
    sentence = create_styled(editor, "any", prefix, publisher, suffix)
    others = [editor.find_field(field) for field in ("author", "isbn_13")]
    kept = {e for other in others if other is not None for e in dom.get_lineage(other)}
    editor.insert_near(anchors[0], sentence)
    kept.update(dom.get_lineage(sentence), dom.get_lineage(editor.heading))
    for anchor in anchors:
        max_length = len(dom.get_text(anchor)) + 25
        rows = [e for e in dom.get_lineage(anchor)[:3] if e not in kept]
        if rows := [e for e in rows if len(dom.get_text(e)) <= max_length]:
            dom.remove_element(rows[-1])
    return True


def add_byline(editor: PageEditor) -> bool:
    """Replace the authors by a byline, and add another contributor's in its style."""
    rng, tag = editor.rng, editor.rng.choice(("span", "span", "a", "b"))
    anchors = editor.find_all(editor.get_shown("author"), max_extra=10_000)
    if not anchors or editor.labels["author"].hidden:
        return False
    if any(editor.contains_anchor(e) or len(dom.get_text(e)) > 80 for e in anchors):
        return False
    for anchor in filter(editor.is_attached, anchors):
        dom.remove_element(anchor)
    for element in editor.root.xpath("//script|//meta"):
        dom.remove_element(element)
    people = [f"{generate_name(editor)} {generate_name(editor)}" for _ in range(4)]
    authors = people[: rng.choice((1, 1, 2, 2, 3))]
    parts: list[dom.Element | str] = [rng.choice(("by ", "By ", "Written by ", ""))]
    for number, author in enumerate(authors, 1):
        gap = rng.choice((" and ", " & ", ", ")) if number == len(authors) else ", "
        parts += [gap * (number > 1), dom.create_element(tag, author)]
    byline = create_styled(editor, "any", *parts, tag=rng.choice(("p", "div")))
    if editor.chance(0.5):
        byline.set("class", rng.choice(("byline", "author", "contributors", "credits")))
    editor.insert_near(editor.heading, byline, max_levels=0)
    if editor.chance(0.6):
        role = editor.choose_phrase("contributor")
        role += " " if " " in role else ": "
        person = dom.create_element(tag, people[-1])
        other = dom.create_element(byline.tag, role, person, **byline.attrib)
        if editor.chance(0.4):  # in the same line
            other.tag, other.text = "span", f", {role[0].lower()}{role[1:]}"
            byline.append(other)
        else:
            dom.insert_sibling(byline, other, before=False)
    editor.labels["author"] = Label(authors)
    return True
