"""Edits of the price and of the amounts around it."""

import re
from decimal import Decimal

from pretraining.edits import dom, elements
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import create_amount, create_phrase, create_styled

# The range of each distractor's amount, as a multiple of the price.
_FACTORS = {
    "instalment": (0.04, 0.34),
    "unit_price": (0.05, 4.0),
    "shipping": (0.05, 2.5),
    "saving": (0.05, 0.4),
    "add_on": (0.05, 0.5),
    "other_offer": (0.55, 0.95),
}
_TAX = re.compile(r"(?i)\b(?:vat|tax\w*|mwst|ust|ht|ttc|tva|iva|btw|gst|netto)\b")


def _replace_price(editor: PageEditor, *children: dom.Element | str) -> bool:
    """Replace the price element's content, if the price is all that it shows."""
    if editor.price is None or len(editor.parse_amounts(editor.price)) != 1:
        return False
    if len(dom.get_text(editor.price)) > len(editor.get_shown("price")[0]) + 3:
        return False
    if editor.price.tag in ("tr", "table", "tbody", "ul", "dl"):
        return False
    dom.set_content(editor.price, *children)
    return True


def _label_price(editor: PageEditor, key: str, split: float = 0.12) -> bool:
    amount = create_amount(editor, editor.get_money().amount, split=split)
    phrase = create_phrase(editor, "price", editor.choose_phrase(key), amount)
    phrase.tag = "span"
    return _replace_price(editor, phrase)


def restyle_price(editor: PageEditor) -> bool:
    """Render the true price as the distractors are rendered, often split."""
    if editor.price is None:
        return False
    if editor.chance(0.4):
        return _label_price(editor, "price", split=0.3)
    return _replace_price(
        editor, create_amount(editor, editor.get_money().amount, split=0.9)
    )


def add_other_amount(editor: PageEditor) -> bool:
    if editor.price is None:
        return False
    key = editor.rng.choice(list(_FACTORS))
    template = editor.choose_phrase(key)
    factor = editor.rng.uniform(*_FACTORS[key])
    if key == "instalment" and (count := re.search(r"\d+", template)):
        factor = 1 / int(count[0])
    elif key == "unit_price" and editor.chance(0.5):  # of a small pack
        factor = editor.rng.uniform(1.3, 20)
    amount = create_amount(editor, editor.get_money().scale_amount(factor))
    phrase = create_phrase(editor, editor.rng.choice((key, "price")), template, amount)
    editor.insert_near(editor.price, elements.wrap_randomly(editor, phrase))
    if editor.chance(0.3):  # so that the true price is not the only one without a label
        _label_price(editor, "price")
    return True


def add_tax_price(editor: PageEditor) -> bool:
    """Add the net price or, as a contrast, mark the only price as net."""
    if editor.price is None:
        return False
    if any(
        _TAX.search(t) and editor.get_distance(e) < 80 for e, t in editor.text_nodes
    ):
        return False
    if editor.chance(0.15):
        return _label_price(editor, "excluding_tax")
    if not _label_price(editor, "including_tax"):
        return False
    net = editor.get_money().scale_amount(
        1 / editor.rng.choice((1.19, 1.2, 1.21, 1.23))
    )
    template = editor.choose_phrase("excluding_tax")
    phrase = create_phrase(editor, "price", template, create_amount(editor, net))
    editor.insert_near(editor.price, phrase, max_levels=1)
    return True


def add_price_range(editor: PageEditor) -> bool:
    if editor.price is None or not editor.is_absent("regular_price"):
        return False
    money = editor.get_money()
    amounts = [money.amount, money.scale_amount(editor.rng.uniform(1.2, 2.5))]
    if has_selection := editor.chance(0.45):  # the selected variant's price follows
        amounts[0] = money.scale_amount(editor.rng.uniform(0.4, 0.9))
    low, high = (
        (money.format_amount(amount) for amount in amounts)
        if editor.chance(0.4)
        else (create_amount(editor, amount) for amount in amounts)
    )
    if not _replace_price(editor, low, editor.rng.choice((" – ", " - ", "–")), high):
        return False
    if has_selection:
        template = editor.rng.choice(("{}", editor.choose_phrase("price")))
        selected = create_phrase(
            editor, "price", template, create_amount(editor, money.amount)
        )
        sizes = editor.choose_phrase("sizes").split(",")
        options = (dom.create_element("option", size) for size in sizes)
        picker = dom.create_element("select", *options)
        form = create_styled(editor, "variant", picker, selected, tag="div")
        editor.insert_near(editor.price, form, max_levels=1)
    return True


def create_old_price(editor: PageEditor, amount: Decimal) -> dom.Element:
    """Create a price that is struck, labelled as the former price, or both."""
    element = create_amount(editor, amount, editor.rng.choice(("old_price", "price")))
    if is_struck := editor.chance(0.75):
        elements.strike_element(editor, element)
    if is_struck and editor.chance(0.65):
        return element
    prefix, _, suffix = editor.choose_phrase("old_price").partition("{}")
    return create_styled(editor, "old_price", prefix, element, suffix)


def add_discount(editor: PageEditor) -> bool:
    if editor.price is None or not editor.is_absent("regular_price"):
        return False
    money = editor.get_money()
    amount = money.scale_amount(editor.rng.uniform(1.1, 1.9))
    element = create_old_price(editor, amount)
    if is_plain := editor.chance(0.3):  # only a stylesheet would strike it out
        element = create_amount(editor, amount, editor.rng.choice(("price", "any")))
    if editor.chance(0.55 if is_plain else 0.3):
        percent = f"-{1 - money.amount / amount:.0%}"
        element = create_styled(
            editor, "any", element, " ", create_styled(editor, "saving", percent)
        )
    editor.insert_near(editor.price, elements.wrap_randomly(editor, element), 1)
    editor.set_label("regular_price", money.format_amount(amount), amount)
    return True


def add_sale_price(editor: PageEditor) -> bool:
    """Put a lower price beside the price, and leave the structured data stale."""
    if editor.price is None or not editor.is_absent("regular_price"):
        return False
    money = editor.get_money()
    amount = money.scale_amount(editor.rng.uniform(0.35, 0.92))
    former = create_amount(
        editor, money.amount, editor.rng.choice(("old_price", "price"))
    )
    if is_struck := editor.chance(0.55):
        elements.strike_element(editor, former)
    sale = create_amount(editor, amount, editor.rng.choice(("sale_price", "price")))
    if is_struck and former.tag == "del":
        sale = dom.create_element("ins", sale)
    elif editor.chance(0.25):
        sale = create_phrase(editor, "sale_price", editor.choose_phrase("price"), sale)
    parts = [former, " ", sale][:: editor.rng.choice((1, 1, -1))]
    if editor.chance(0.35):
        percent = f"{1 - amount / money.amount:.0%}"
        parts += (
            " ",
            create_styled(editor, "saving", editor.rng.choice(("-", "")) + percent),
        )
    if is_replaced := _replace_price(editor, *parts):
        editor.set_label(
            "regular_price", money.format_amount(money.amount), money.amount
        )
        editor.set_label("price", money.format_amount(amount), amount)
    return is_replaced


def add_false_discount(editor: PageEditor) -> bool:
    """Add a former price that is hidden, zero or equal to the price."""
    if editor.price is None:
        return False
    money = editor.get_money()
    higher = money.scale_amount(editor.rng.uniform(1.1, 1.9))
    amount = editor.rng.choice((higher, higher, Decimal(0), money.amount))
    element = elements.wrap_randomly(editor, create_old_price(editor, amount))
    if amount or editor.chance(0.5):
        elements.hide_element(editor, element)
    editor.insert_near(editor.price, element, max_levels=1)
    return True


def add_notice(editor: PageEditor) -> bool:
    """Add a harmless remark, visible or hidden."""
    role = editor.rng.choice(("any", "badge"))
    element = create_styled(editor, role, editor.choose_phrase("notice"))
    element = elements.wrap_randomly(editor, element)
    if editor.chance(0.15):
        elements.hide_element(editor, element)
    editor.insert_near(editor.choose_anchor(), element)
    return True


def merge_discount(editor: PageEditor) -> bool:
    """Write the former price and the price as one text."""
    if editor.price is None or not editor.is_absent("regular_price"):
        return False
    money = editor.get_money()
    amount = money.scale_amount(editor.rng.uniform(1.1, 1.9))
    parts = [
        editor.choose_phrase(key).replace("{}", money.format_amount(value))
        for key, value in [("old_price", amount), ("price", money.amount)]
    ]
    editor.rng.shuffle(parts)
    text = editor.rng.choice((" ", ", ", " – ", " | ")).join(parts)
    if is_replaced := _replace_price(editor, text):
        editor.set_label("regular_price", money.format_amount(amount), amount)
    return is_replaced


def add_distant_discount(editor: PageEditor) -> bool:
    """Strike the price out in a bar at the page's end, beside a new one."""
    if editor.price is None or not editor.is_absent("regular_price"):
        return False
    money = editor.get_money()
    amount = money.scale_amount(editor.rng.uniform(0.5, 0.9))
    former = elements.strike_element(editor, create_amount(editor, money.amount))
    template = editor.choose_phrase("price")
    sale = create_phrase(editor, "price", template, create_amount(editor, amount))
    bar = create_styled(editor, "any", former, " ", sale, tag="div")
    editor.body.append(elements.wrap_randomly(editor, bar))
    editor.set_label("regular_price", money.format_amount(money.amount), money.amount)
    editor.set_label("price", money.format_amount(amount), amount)
    return True
