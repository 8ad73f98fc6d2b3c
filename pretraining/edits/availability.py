"""Edits of stock statements and buy buttons."""

import re

from pretraining.edits import dom, elements
from pretraining.edits.dom import Element, create_element
from pretraining.edits.editor import PHRASES, PageEditor
from pretraining.edits.elements import create_styled
from pretraining.edits.related import create_product_cards
from pretraining.edits.structured_data import replace_availability
from scrapy_structor.labels.label import Label
from scrapy_structor.values.availability import parse_availability

_BUY_PHRASES = "|".join(table["buy"] for table in PHRASES.values() if "buy" in table)
_BUY = re.compile(rf"(?i){_BUY_PHRASES}|add.?to.?(?:cart|bag|basket)|в корзину")
_SUMMARY_DISTANCE = 150  # in text nodes from the heading


def _find_buy_buttons(editor: PageEditor) -> list[Element]:
    """Return the product's own buy buttons, nearest first."""
    buttons = []
    for element in editor.body.iter("button", "input", "a"):
        if element.tag == "input" and element.get("type") not in ("submit", "image"):
            continue
        if element.tag == "a" and len(element) > 2:
            continue
        text = dom.get_text(element) or element.get("value") or element.get("alt", "")
        # A link such as "How to buy" only mentions a buy phrase.
        match = _BUY.fullmatch if element.tag == "a" else _BUY.search
        if len(text) < 40 and match(text):
            buttons.append(element)
    buttons = [b for b in buttons if not editor.contains_anchor(b)]
    buttons = sorted(filter(editor.is_visible, buttons), key=editor.get_distance)
    return buttons if len(buttons) <= 3 else buttons[:2]


def _create_statement(editor: PageEditor, key: str) -> tuple[Element, str]:
    """Return an element that states the availability `key`, and its text."""
    text = editor.choose_phrase(key)
    role = editor.rng.choice(
        ("stock", "badge", "stock" if key != "OutOfStock" else key)
    )
    if editor.chance(0.25):  # prefer a question and its answer, as in "In stock: no"
        phrases = (editor.choose_phrase(key) for _ in range(30))
        text = next((phrase for phrase in phrases if ": " in phrase), text)
    if ": " in text and editor.chance(0.7):
        label, _, answer = text.partition(": ")
        value = elements.create_inline(editor, "any", answer)
        return create_styled(editor, role, f"{label}: ", value), text
    if ":" not in text and editor.chance(0.25):
        value = elements.create_inline(editor, role, text)
        template = editor.choose_phrase("availability")
        return elements.create_phrase(editor, "stock", template, value), text
    element = create_styled(editor, role, text)
    if key == "notify":
        field = create_element("input", type="email", name="email")
        button = create_element("button", editor.choose_phrase("submit"))
        element = create_styled(editor, "stock", element, field, button, tag="form")
    return element, text


def _create_button(editor: PageEditor, text: str, is_disabled: bool) -> Element:
    button = create_styled(editor, "button", text, tag="button")
    if is_disabled:
        button.set("disabled", editor.rng.choice(("", "disabled")))
    return button


def _clear_statements(editor: PageEditor) -> bool:
    """Remove or hide every in-stock statement; return False if one cannot be."""
    labelled = editor.find_all(editor.get_shown("availability"), max_extra=60)
    if editor.get_shown("availability") and not labelled:
        return False
    statements = labelled + [
        element
        for element, text in editor.text_nodes
        if len(text.strip()) < 60
        and editor.get_distance(element) < _SUMMARY_DISTANCE
        and parse_availability(text) == "InStock"
    ]
    statements = list(dict.fromkeys(statements))
    values = [editor.find_field(field) for field in ("sku", "brand", "gtin")]
    kept = {e for value in values if value is not None for e in dom.get_lineage(value)}
    if any(editor.contains_anchor(e) or e in kept for e in statements):
        return False
    for element in statements:
        if editor.chance(0.25):
            elements.hide_element(editor, element)
            element.attrib.pop("itemprop", None)
            editor.hiding_selectors = dom.find_hiding_selectors(editor.root)
        else:
            dom.remove_element(element)
    return True


def change_availability(editor: PageEditor, state: str = "") -> bool:
    """Restate an in-stock product's availability as `state`, by default random."""
    rng = editor.rng
    if editor.get_typed("availability") != "InStock":
        return False
    state = state or rng.choice(("OutOfStock",) * 6 + ("InStock",) * 3 + ("PreOrder",))
    buttons = _find_buy_buttons(editor)
    if not _clear_statements(editor):
        return False
    editor.labels["availability"] = Label([], [], [state])
    buttons = list(filter(editor.is_attached, buttons))
    anchor = buttons[0] if buttons and editor.chance(0.4) else editor.choose_anchor()
    shown = []
    uses_button = bool(buttons) and state != "InStock" and editor.chance(0.6)
    if not uses_button or editor.chance(0.5):
        key = "notify" if state == "OutOfStock" and editor.chance(0.15) else state
        element, text = _create_statement(editor, key)
        editor.insert_near(anchor, elements.wrap_randomly(editor, element))
        shown.append(text)
    is_bare = False  # a disabled buy button is the only evidence
    if uses_button:
        key = "PreOrder" if state == "PreOrder" else "sold_out_badge"
        key = "buy" if state == "OutOfStock" and editor.chance(0.25) else key
        is_bare = key == "buy" and not shown
        text = editor.choose_phrase(key)
        shown += [text] if key != "buy" or is_bare else []
        for button in buttons:
            replacement = _create_button(editor, text, state == "OutOfStock")
            if editor.chance(0.6):
                replacement.set("class", button.get("class", ""))
            dom.insert_sibling(button, replacement, before=True)
    if uses_button or (state == "OutOfStock" and editor.chance(0.85)):
        for button in buttons:
            dom.remove_element(button)
    if state != "InStock" and (is_bare or editor.chance(0.65)):
        replace_availability(editor, rng.choice((state, state, None)))
    editor.labels["availability"] = Label(shown, [], [state])
    return True


def remove_price(editor: PageEditor) -> bool:
    """Make a sold-out page that shows only other products' prices."""
    if editor.price is None or "regular_price" not in editor.labels:
        return False
    copies = editor.find_amounts("price") + editor.find_amounts("regular_price")
    if any(copy in dom.get_lineage(editor.heading) for copy in copies):
        return False
    if not change_availability(editor, "OutOfStock"):
        return False
    elements.insert_section(editor, editor.price, create_product_cards(editor))
    for element in (editor.price, *copies):
        dom.remove_element(element)
    whole, cents = f"{editor.get_money().amount:.2f}".split(".")
    fraction = f"[.,]?{cents}" if int(cents) else "(?:[.,]?00?)?"
    digits = "[., ]?".join(whole)
    amount = re.compile(rf"(?<![\w.]){digits}{fraction.rstrip('0')}0*(?!\w)")
    for element in list(editor.root.iter("script", "meta")):
        if amount.search(element.text or element.get("content", "")):
            dom.remove_element(element)
    editor.price = None
    editor.labels |= {"price": Label([]), "regular_price": Label([])}
    hidden = [name for name, label in editor.labels.items() if label.hidden]
    editor.drop_labels("currency", "image_url", *hidden)
    if any(amount.search(t) and editor.is_attached(e) for e, t in editor.text_nodes):
        editor.drop_labels("price", "regular_price")
    return True


def add_hidden_statement(editor: PageEditor) -> bool:
    """Add a hidden badge, button or form that contradicts the label."""
    if not (state := editor.get_typed("availability")):
        return False
    keys = ("OutOfStock", "sold_out_badge", "sold_out_badge", "notify", "PreOrder")
    key = editor.rng.choice(keys if state == "InStock" else ("InStock", "buy"))
    if key == "buy" or (key == "sold_out_badge" and editor.chance(0.4)):
        element = _create_button(editor, editor.choose_phrase(key), key != "buy")
    else:
        element, _ = _create_statement(editor, key)
    element = elements.hide_element(editor, elements.wrap_randomly(editor, element))
    editor.insert_near(editor.choose_anchor(), element)
    return True


def add_store_pickup(editor: PageEditor) -> bool:
    """State the stock of a physical store, which is not the availability."""
    if not editor.get_typed("availability"):
        return False
    element = create_styled(editor, "stock", editor.choose_phrase("pickup"))
    editor.insert_near(editor.choose_anchor(), elements.wrap_randomly(editor, element))
    return True
