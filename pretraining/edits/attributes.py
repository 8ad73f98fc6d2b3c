"""Edits of a product's name, image, brand, sku and gtin."""

import json
import re
from urllib.parse import urljoin

from stdnum import ean

from pretraining.edits import dom, elements
from pretraining.edits.editor import PageEditor
from pretraining.edits.structured_data import SCRIPT_TYPE, set_meta, update_entity
from scrapy_structor.labels.label import Label
from scrapy_structor.values.text import normalize_key

_FIELDS = ("brand", "sku", "gtin")
_META_PROPERTIES = {
    "brand": ("product:brand", "og:brand"),
    "sku": ("product:retailer_item_id",),
    "gtin": ("product:ean", "product:upc"),
}


def _generate_value(editor: PageEditor, key: str) -> str:
    rng = editor.rng
    if key in ("brand", "seller"):
        return elements.generate_name(editor)
    if key == "gtin":
        digits = str(rng.randrange(3 * 10**11, 9 * 10**11))
        return digits + ean.calc_check_digit(digits)
    alphabets = {"#": "0123456789", "A": "ABCDEFGHKLMNPRSTVWXZ"}
    pattern = editor.choose_phrase("code_pattern")
    return "".join(rng.choice(alphabets.get(symbol, symbol)) for symbol in pattern)


def add_attribute(editor: PageEditor) -> bool:
    """Add a brand, sku or gtin row, or a seller or part number as a distractor."""
    keys = [f for f in _FIELDS if f in editor.labels and not editor.get_shown(f)]
    key = editor.rng.choice([*keys, *keys, "seller", "part_number"])
    anchors = [e for f in _FIELDS if (e := editor.find_field(f)) is not None]
    anchor = editor.rng.choice([*anchors, editor.choose_anchor()])
    hidden = editor.labels[key].hidden if key in keys else []
    value = hidden[0] if hidden else _generate_value(editor, key)
    if key in keys and not hidden and not editor.is_absent(key):
        return False
    elements.add_row(editor, anchor, editor.choose_phrase(key), value)
    if key in keys:
        editor.labels[key] = Label([value], hidden[1:], editor.labels[key].typed)
    return True


def remove_attribute(editor: PageEditor) -> bool:
    return _remove_rows(editor, editor.rng.choice(_FIELDS))


def move_attributes(editor: PageEditor) -> bool:
    """Move the brand, sku and gtin into plain lines, into one line or into markup."""
    truths = {f: editor.labels[f] for f in _FIELDS if editor.get_shown(f)}
    values = {f: t.shown[0] for f, t in truths.items() if _remove_rows(editor, f)}
    if not values:
        return False
    editor.labels |= {field: truths[field] for field in values}
    if editor.chance(0.3):
        editor.labels |= {
            f: Label([], truths[f].shown, truths[f].typed) for f in values
        }
        if editor.chance(0.3):
            update_entity(editor, "Product", **values)
            return True
        for field, value in values.items():
            set_meta(editor, editor.rng.choice(_META_PROPERTIES[field]), value)
        return True
    lines = [
        editor.choose_phrase(field) + editor.rng.choice((": ", ": ", " ")) + value
        for field, value in values.items()
    ]
    editor.rng.shuffle(lines)
    if editor.chance(0.35):
        lines = [editor.rng.choice((" | ", " · ", " / ", " • ")).join(lines)]
    anchor = editor.choose_anchor()
    for line in lines:
        editor.insert_near(anchor, elements.create_styled(editor, "any", line))
    return True


def replace_brand(editor: PageEditor) -> bool:
    """Give the page a brand that only one labelled line states."""
    if editor.get_shown("brand"):
        old = re.compile(re.escape(editor.get_shown("brand")[0]), re.IGNORECASE)
        if not _remove_rows(editor, "brand"):
            return False
        for element in editor.root.xpath("//script|//meta"):
            if old.search(element.text or element.get("content", "")):
                dom.remove_element(element)
                editor.drop_labels("availability", "image_url", *_FIELDS[1:])
    elif not editor.is_absent("brand"):
        return False
    brand, label = elements.generate_name(editor), editor.choose_phrase("brand")
    anchors = [e for f in _FIELDS[1:] if (e := editor.find_field(f)) is not None]
    line = elements.create_styled(editor, "any", f"{label}: {brand}")
    editor.insert_near(editor.rng.choice([*anchors, editor.choose_anchor()]), line)
    editor.set_label("brand", brand)
    return True


def add_foreign_markup(editor: PageEditor) -> bool:
    """Add JSON-LD about another product, whose values this one may lack."""
    if editor.chance(0.6):
        for field in _FIELDS:
            _remove_rows(editor, field)
    brand = _generate_value(editor, "brand")
    name = f"{editor.choose_phrase('product_name')} {elements.generate_name(editor)}"
    entity = {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": name,
        "brand": {"@type": "Brand", "name": brand},
        "sku": _generate_value(editor, "sku"),
        "gtin13": _generate_value(editor, "gtin"),
    }
    if editor.money:
        price = editor.money.scale_amount(editor.rng.uniform(0.5, 2))
        entity["offers"] = {"@type": "Offer", "price": str(price)}
    script = dom.create_element("script", json.dumps(entity), type=SCRIPT_TYPE)
    editor.rng.choice(editor.root.xpath("head|body")).append(script)
    return True


def _remove_rows(editor: PageEditor, field: str) -> bool:
    shown = editor.get_shown(field)
    copies = editor.find_all(shown, max_extra=10_000)
    if not copies or editor.labels[field].hidden:
        return False
    others = [editor.find_field(f) for f in (*_FIELDS, "availability") if f != field]
    kept = {e for other in others if other is not None for e in dom.get_lineage(other)}
    max_length = max(map(len, shown)) + 25

    def is_row(element: dom.Element) -> bool:
        is_short = len(dom.get_text(element)) <= max_length
        return is_short and element not in kept and not editor.contains_anchor(element)

    if not all(is_row(e) and editor.heading not in e.iterancestors() for e in copies):
        return False
    for row in copies:
        while row.getparent() is not None and is_row(row.getparent()):
            row = row.getparent()
        if row.tag == "dd" and row.getprevious() is not None:
            dom.remove_element(row.getprevious())
        dom.remove_element(row)
    editor.labels[field] = Label([])
    editor.drop_labels("breadcrumbs")
    # The value may remain in markup, a script or a URL.
    html = dom.serialize_html(editor.root).lower()
    if any(text.lower() in html or normalize_key(text) in html for text in shown):
        editor.drop_labels(field)
    return True


def format_name(editor: PageEditor) -> bool:
    """Split the heading's text with inline tags."""
    if editor.heading is None:
        return False
    words = (editor.heading.text or "").split()
    if len(editor.heading) or len(words) < 2:
        return False
    index = editor.rng.randrange(1, len(words))
    head, tail = " ".join(words[:index]), " ".join(words[index:])
    tag = editor.rng.choice(("b", "br", "br", "sup", "sup", "span", "em", "small"))
    if tag in ("br", "sup"):
        mark = dom.create_element(tag, "®" if tag == "sup" else "")
        dom.set_content(editor.heading, head, mark, " ", tail)
        if tag == "sup" and editor.get_shown("name"):
            names = editor.get_shown("name")
            marked = [name.replace(head, f"{head}®", 1) for name in names]
            editor.labels["name"] = Label(marked)
    elif editor.chance(0.5):
        dom.set_content(editor.heading, dom.create_element(tag, head), " ", tail)
    else:
        dom.set_content(editor.heading, head, " ", dom.create_element(tag, tail))
    return True


def defer_image(editor: PageEditor) -> bool:
    """Move the main image's URL to a lazy-loading attribute."""
    urls = editor.labels["image_url"].typed if "image_url" in editor.labels else []
    attribute = editor.choose_phrase("lazy_attribute")
    placeholder = editor.choose_phrase("placeholder")
    is_edited = False
    for image in editor.body.iter("img") if urls else ():
        source = image.get("src", "")
        is_candidate = source and any(url.endswith(source[-12:]) for url in urls)
        if is_candidate and urljoin(editor.context.url, source) in urls:
            image.attrib.update({attribute: source, "src": placeholder})
            if srcset := image.attrib.pop("srcset", None):
                image.set("data-srcset", srcset)
            is_edited = True
    return is_edited
