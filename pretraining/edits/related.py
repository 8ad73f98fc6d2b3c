"""Other products and other variants, with their own prices and availability."""

from pretraining.edits import elements
from pretraining.edits.dom import Element, create_element
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import create_amount, create_styled
from pretraining.edits.prices import create_old_price
from pretraining.edits.ratings import create_rating


def _create_card(editor: PageEditor) -> Element:
    rng = editor.rng
    words = [editor.choose_phrase("product_name"), editor.choose_phrase("model_name")]
    name = " ".join([elements.generate_name(editor)] * rng.randint(0, 1) + words)
    path = f"/{name.lower().replace(' ', '-')}"
    tag = rng.choice(("h3", "h4", "div", "span"))
    link = create_element("a", create_styled(editor, "name", name, tag=tag), href=path)
    if editor.chance(0.65):
        link.insert(0, create_element("img", src=f"/images{path}.jpg", alt=name))
    parts = []
    if money := editor.money:
        factor = rng.uniform(0.3, 2)
        parts.append(create_amount(editor, money.scale_amount(factor)))
        if editor.chance(0.45):
            parts.append(create_old_price(editor, money.scale_amount(factor * 1.4)))
    if editor.chance(0.6):
        key = rng.choice(("OutOfStock", "OutOfStock", "InStock", "PreOrder", "buy"))
        tag = "button" if key == "buy" or editor.chance(0.25) else ""
        parts.append(create_styled(editor, "stock", editor.choose_phrase(key), tag=tag))
        if tag and key == "OutOfStock":
            parts[-1].set("disabled", "")
    if editor.chance(0.25):
        parts.append(create_rating(editor)[0])
    rng.shuffle(parts)
    for part in parts:
        part.tail = " "
    return create_styled(editor, "card", link, *parts)


def create_product_cards(editor: PageEditor) -> Element:
    cards = [_create_card(editor) for _ in range(editor.rng.choice((1, 1, 2, 3, 4)))]
    return elements.create_section(editor, "related", cards)


def add_related_products(editor: PageEditor) -> bool:
    anchor = editor.heading if editor.price is None else editor.price
    elements.insert_section(editor, anchor, create_product_cards(editor))
    return True


def add_variants(editor: PageEditor) -> bool:
    """Add a size picker in which only the selected size has the labelled state."""
    rng, state = editor.rng, editor.get_typed("availability")
    if state not in ("InStock", "OutOfStock"):
        return False
    sizes = editor.choose_phrase("sizes").split(",")
    selected = rng.randrange(len(sizes))
    has_prices = editor.price is not None and editor.chance(0.4)
    layout = rng.choice(("select", "button", "radio"))
    options = []
    for index, size in enumerate(sizes):
        is_selected = index == selected
        is_sold_out = state == "OutOfStock" if is_selected else editor.chance(0.5)
        parts = [size]
        if has_prices:
            amount = editor.get_money().scale_amount(1.2 ** (index - selected))
            amount = editor.get_money().amount if is_selected else amount
            parts.append(editor.get_money().format_amount(amount))
        if is_sold_out:
            parts.append(editor.choose_phrase("sold_out_badge"))
        if layout == "select":
            option = control = create_element("option", " - ".join(parts), value=size)
        else:
            spans = [create_element("span", f"{part} ") for part in parts]
            tag = "button" if layout == "button" else "label"
            option = control = create_styled(editor, "variant", *spans, tag=tag)
            if layout == "radio":
                control = create_element("input", type="radio", name="size", value=size)
                option.insert(0, control)
        if is_selected:
            names = {"select": "selected", "radio": "checked", "button": "aria-pressed"}
            control.set(names[layout], "true")
        elif is_sold_out and editor.chance(0.7):
            control.set("disabled", "")
        options.append(option)
    tag = "select" if layout == "select" else "div"
    picker = create_styled(editor, "variant", *options, tag=tag)
    label = create_element("label", editor.choose_phrase("size"))
    group = create_styled(editor, "variant", label, picker, tag="div")
    editor.insert_near(editor.choose_anchor(), group)
    return True
