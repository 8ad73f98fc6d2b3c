"""Randomly styled elements. Answers and distractors share these factories."""

from decimal import Decimal

from pretraining.edits import dom
from pretraining.edits.dom import Element, create_element
from pretraining.edits.editor import PageEditor

_BLOCK_TAGS = ("div", "div", "div", "p", "span", "span", "small")
_INLINE_TAGS = ("span", "span", "span", "span", "strong", "b", "em", "bdi")


def generate_class_name(editor: PageEditor) -> str:
    prefix = editor.rng.choice(("css-", "sc-", "_", "jsx-", "x", "s"))
    return f"{prefix}{editor.rng.getrandbits(28):x}"


def add_rule(editor: PageEditor, element: Element, declaration: str) -> None:
    """Style `element` inline, or through a new class and a <style> rule."""
    if editor.chance(0.45):
        element.set("style", f"{element.get('style', '')};{declaration}".lstrip(";"))
        return
    name = generate_class_name(editor)
    if editor.chance(0.5):
        name = f"{editor.choose_phrase('class_any')}-{editor.rng.randrange(1000)}"
    dom.add_class(element, name)
    selector = editor.rng.choice(("", "", element.tag, "body ")) + f".{name}"
    head = editor.root.find("head")
    parent = editor.body if head is None else head
    parent.append(create_element("style", f"{selector} {{ {declaration} }}"))


def create_styled(
    editor: PageEditor, role: str, *children: Element | str, tag: str = ""
) -> Element:
    """Create an element whose class is meaningful for `role`, hashed or absent."""
    element = create_element(tag or editor.rng.choice(_BLOCK_TAGS), *children)
    draw = editor.rng.random()
    if draw < 0.4:
        dom.add_class(element, editor.choose_phrase(f"class_{role}"))
    elif draw < 0.6:
        dom.add_class(element, generate_class_name(editor))
    elif draw < 0.75 and editor.price is not None:
        neighbour = editor.rng.choice(dom.get_lineage(editor.price)[:2])
        dom.add_class(element, neighbour.get("class", ""))
    if editor.chance(0.12):
        add_rule(editor, element, editor.choose_phrase("harmless_style"))
    return element


def create_inline(editor: PageEditor, role: str, *children: Element | str) -> Element:
    return create_styled(editor, role, *children, tag=editor.rng.choice(_INLINE_TAGS))


def create_phrase(
    editor: PageEditor, role: str, template: str, value: Element | str
) -> Element:
    """Create an element from `template`, whose `{}` stands for `value`."""
    if not isinstance(value, str) and not len(value) and editor.chance(0.35):
        value = value.text
    prefix, _, suffix = template.partition("{}")
    parts = [
        create_inline(editor, "any", text) if text and editor.chance(0.4) else text
        for text in (prefix, suffix)
    ]
    return create_styled(editor, role, parts[0], value, parts[1])


def wrap_randomly(editor: PageEditor, element: Element) -> Element:
    for _ in range(editor.rng.choice((0, 0, 1, 1, 2))):
        element = create_styled(editor, "any", element, tag="div")
    return element


def hide_element(editor: PageEditor, element: Element) -> Element:
    draw = editor.rng.random()
    if draw < 0.2:
        element.set("hidden", "")
    elif draw < 0.45:
        dom.add_class(element, editor.rng.choice(dom.HIDING_CLASSES))
    else:
        add_rule(editor, element, editor.choose_phrase("hiding_style"))
    return element


def strike_element(editor: PageEditor, element: Element) -> Element:
    if editor.chance(0.5):
        element.tag = editor.rng.choice(("del", "s", "s", "strike"))
    else:
        add_rule(editor, element, editor.choose_phrase("striking_style"))
    return element


def create_amount(
    editor: PageEditor, amount: Decimal, role: str = "price", split: float = 0.12
) -> Element:
    """Create a price, split into several elements with probability `split`."""
    money = editor.get_money()
    if not editor.chance(split):
        return create_inline(editor, role, money.format_amount(amount))

    def create_part(part_role: str, text: str) -> Element | str:
        is_element = text and editor.chance(0.65)
        return create_inline(editor, part_role, text) if is_element else text

    whole, cents = money.split_amount(amount)
    number = [create_part("whole", whole)]
    if money.decimal_mark:
        tag = editor.rng.choice(("sup", "sup", "span", "small"))
        mark = "" if tag == "sup" and editor.chance(0.7) else money.decimal_mark
        if editor.chance(0.5):
            number.append(create_part("any", mark))
            mark = ""
        number.append(create_styled(editor, "cents", mark + cents, tag=tag))
    if editor.chance(0.3):
        number = [create_inline(editor, "price", *number)]
    prefix, suffix = (create_part("sign", s) for s in (money.prefix, money.suffix))
    return create_inline(editor, role, prefix, *number, suffix)


def add_row(editor: PageEditor, anchor: Element, label: str, value: str) -> None:
    """Insert a label and its value, in the layout of the table around `anchor`."""
    lineage = dom.get_lineage(anchor)[:3]
    row = next((node for node in lineage if node.tag in ("tr", "dd")), None)
    label += editor.rng.choice((":", ":", ""))
    if row is not None and row.tag == "dd":
        dom.insert_sibling(row, create_element("dd", value), before=False)
        dom.insert_sibling(row, create_element("dt", label), before=False)
    elif row is not None and len(row) == 2:
        cells = [
            create_element(cell.tag, text, **{"class": cell.get("class", "")})
            for cell, text in zip(row, (label, value), strict=True)
        ]
        dom.insert_sibling(row, create_element("tr", *cells), editor.chance(0.5))
    else:
        inline = create_inline(editor, "any", value)
        editor.insert_near(anchor, create_phrase(editor, "any", label + " {}", inline))


def generate_name(editor: PageEditor) -> str:
    """Invent a capitalized word, for a brand or a company."""
    count = editor.rng.randint(2, 3)
    return "".join(editor.choose_phrase("syllable") for _ in range(count)).title()


def create_section(editor: PageEditor, key: str, cards: list[Element]) -> Element:
    """Group `cards` under a heading from the phrases of `key`."""
    tag = editor.rng.choice(("h2", "h3", "h4", "div"))
    heading = create_styled(editor, "any", editor.choose_phrase(key), tag=tag)
    list_tag, card_tag = editor.rng.choice((("ul", "li"), ("div", "div")))
    for card in cards:
        card.tag = card_tag
    grid = create_styled(editor, "any", *cards, tag=list_tag)
    tag = editor.rng.choice(("div", "div", "section", "aside"))
    return create_styled(editor, "related", heading, grid, tag=tag)


def insert_section(editor: PageEditor, anchor: Element, section: Element) -> None:
    """Insert `section` next to one of the containers around `anchor`."""
    lineage = dom.get_lineage(anchor)[1:-2]
    containers = [e for e in lineage if e.tag in ("div", "section", "form", "table")]
    if containers:
        container = editor.rng.choice(containers[:5])
        before = editor.chance(0.2) and len(dom.get_text(container)) > 100
        dom.insert_sibling(container, section, before)
    else:
        editor.body.append(section)
