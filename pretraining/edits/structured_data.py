"""Edits of JSON-LD, microdata and <meta> tags. The visible page overrides them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pretraining.edits import dom
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import generate_name
from scrapy_structor.labels.label import Label

SCRIPT_TYPE = "application/ld+json"
_META_PROPERTIES = {
    "price": ("product:price:amount", "og:price:amount"),
    "availability": ("product:availability", "og:availability"),
}


def _iter_objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _iter_objects(child)


def update_entity(editor: PageEditor, schema_type: str, **properties: Any) -> None:
    """Set `properties` on the first JSON-LD entity of the type, or on a new one."""
    for script in editor.root.iter("script"):
        if script.get("type") != SCRIPT_TYPE or schema_type not in (script.text or ""):
            continue
        try:
            data = json.loads(script.text, strict=False)
        except ValueError:
            continue
        for entity in _iter_objects(data):
            if schema_type in str(entity.get("@type")):
                entity.update(properties)
                script.text = _dump_json(data)
                return
    name = (editor.get_shown("name") or editor.get_shown("title"))[:1]
    entity = {"@context": "https://schema.org", "@type": schema_type}
    entity |= {"name": name[0]} if name else {}
    text = _dump_json(entity | properties)
    script = dom.create_element("script", text, type=SCRIPT_TYPE)
    editor.rng.choice(editor.root.xpath("head|body")).append(script)


def _dump_json(data: Any) -> str:
    text = json.dumps(data, ensure_ascii=False).replace("</", "<\\/")
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "", text)


def set_meta(editor: PageEditor, name: str, content: str) -> None:
    for meta in editor.root.xpath("//meta[@property=$name]", name=name):
        dom.remove_element(meta)
    meta = dom.create_element("meta", property=name, content=content)
    editor.root.xpath("head|body")[0].append(meta)


def get_site_name(editor: PageEditor) -> str:
    names = editor.root.xpath("//meta[@property='og:site_name']/@content")
    return str(names[0]) if names else editor.labelled.page.site.split(".")[0].title()


def replace_availability(editor: PageEditor, state: str | None) -> None:
    """Replace InStock by `state` in the markup and scripts; None removes it."""
    for script in editor.root.iter("script"):
        text = script.text or ""
        if "InStock" in text or '"available"' in text:
            text = re.sub(r'(?<=[/"])InStock(?=\\?"(?!:))', state or "", text)
            if state != "PreOrder":
                flag = '"available":' + ("false" if state else "null")
                text = re.sub(r'"available":\s*true', flag, text)
            script.text = dom.strip_controls(text)
    for element in list(editor.root.iter("meta", "link")):
        if "availability" in element.get("itemprop", element.get("property", "")):
            if state is None:
                dom.remove_element(element)
            else:
                attribute = "href" if element.tag == "link" else "content"
                element.set(attribute, f"https://schema.org/{state}")


def _create_offer(editor: PageEditor, **overrides: str) -> dict[str, str]:
    state = editor.get_typed("availability")
    offer = {
        "@type": "Offer",
        "price": editor.get_typed("price"),
        "priceCurrency": editor.get_typed("currency"),
        "availability": state and f"https://schema.org/{state}",
    }
    return {key: value for key, value in (offer | overrides).items() if value}


def _can_replace_offers(editor: PageEditor) -> bool:
    """Return False if a label may exist only in the offers."""
    fields = [editor.labels[f] for f in ("sku", "gtin") if f in editor.labels]
    return editor.price is not None and not any(label.hidden for label in fields)


def add_stale_offer(editor: PageEditor) -> bool:
    """Contradict the visible price or availability or, as a contrast, confirm it."""
    if not _can_replace_offers(editor):
        return False
    key, value = "price", editor.get_typed("price")
    if editor.chance(0.5) and editor.find_field("availability") is not None:
        is_in_stock = editor.get_typed("availability") == "InStock"
        key, value = "availability", "OutOfStock" if is_in_stock else "InStock"
    elif editor.get_shown("regular_price") and editor.chance(0.7):
        value = editor.get_typed("regular_price")
    elif editor.chance(0.65):
        value = str(editor.get_money().scale_amount(editor.rng.uniform(0.7, 1.35)))
    if editor.chance(0.35):
        set_meta(editor, editor.rng.choice(_META_PROPERTIES[key]), value)
    else:
        value = value if key == "price" else f"https://schema.org/{value}"
        update_entity(editor, "Product", offers=_create_offer(editor, **{key: value}))
    return True


def add_list_price(editor: PageEditor) -> bool:
    """State the former price in a priceSpecification, whether or not it is shown."""
    if not _can_replace_offers(editor) or "regular_price" not in editor.labels:
        return False
    if not (amount := editor.get_typed("regular_price")):
        amount = str(editor.get_money().scale_amount(editor.rng.uniform(1.1, 1.9)))
        editor.labels["regular_price"] = Label([], [amount], [amount])
    price_type = editor.rng.choice(("ListPrice", "StrikethroughPrice"))
    specifications = [
        {"priceType": f"https://schema.org/{price_type}", "price": amount}
    ]
    offer: dict[str, Any] = _create_offer(editor)
    if editor.chance(0.5):
        specifications.insert(editor.rng.randrange(2), {"price": offer.pop("price")})
    offer["priceSpecification"] = specifications
    update_entity(editor, "Product", offers=offer)
    return True


def add_variant_offers(editor: PageEditor) -> bool:
    """List other variants' offers around the one whose price the page shows."""
    if not _can_replace_offers(editor):
        return False
    skus = editor.get_shown("sku")
    if editor.is_absent("sku") and editor.chance(0.7):
        skus = [f"{generate_name(editor)[:3].upper()}-{editor.rng.randrange(10, 9999)}"]
        editor.labels["sku"] = Label([], skus)
    offers = [_create_offer(editor, sku=skus[0] if skus else "")]
    for _ in range(editor.rng.randint(1, 4)):
        state = editor.rng.choice(("InStock", "OutOfStock"))
        suffix = str(editor.rng.randrange(10, 100))
        factor = editor.rng.uniform(1.1, 1.8) ** editor.rng.choice((1, 1, -1))
        offer = _create_offer(
            editor,
            price=str(editor.get_money().scale_amount(factor)),
            availability=f"https://schema.org/{state}",
            sku=skus[0][:-2] + suffix if skus else "",
        )
        offers.insert(editor.rng.randint(0, len(offers)), offer)
    update_entity(editor, "Product", offers=offers)
    return True


def add_markup_brand(editor: PageEditor) -> bool:
    """Give the shop's name as the brand or, as a contrast, a real brand."""
    name = get_site_name(editor)
    if editor.is_absent("brand") and editor.chance(0.35):
        name = generate_name(editor)
        editor.labels["brand"] = Label([], [name])
    elif not editor.is_absent("brand") and editor.find_field("brand") is None:
        return False
    brand = editor.rng.choice((name, {"@type": "Brand", "name": name}))
    update_entity(editor, "Product", brand=brand)
    return True
