"""Variants in the option lists of the product's purchase form."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from itertools import product as iter_combinations

import lxml.html

from scrapy_structor.dom.variants.option_buttons import (
    find_button_list,
    iter_button_lists,
)
from scrapy_structor.dom.variants.product_page import ProductPage
from scrapy_structor.dom.variants.records import OPTION_SEPARATOR
from scrapy_structor.dom.variants.search import iter_positions
from scrapy_structor.values.availability import parse_availability
from scrapy_structor.values.currency import find_signs
from scrapy_structor.values.price import find_prices, parse_price
from scrapy_structor.values.variant import Variant

type Element = lxml.html.HtmlElement
type _Options = list[tuple[str, bool]]  # each text, and whether it is disabled

_CONTROL_LITERALS = "<select", '="radio"'
_QUANTITY = re.compile(r"qty|quantit")
_CART_BUTTON = re.compile(
    r"<(?:button|input)\b[^<>]{0,600}?(?:add.{0,4}(?:cart|bag|basket)|tobasket|buy)",
    re.IGNORECASE,
)
_FORM_TAG = re.compile(r"</?form\b")
# These four patterns take lower-case text.
_VARIANT_WORDS = re.compile(
    r"varia[nt]|attrib|attrval|swatch|option.?\d|options?\[|\bgroup[_\[]\d|\bid\[\d"
    r"|eigenschaft|ausführung|size|colou?r|flavou?r|scent|material|length|width"
    r"|gr(?:ö|oe)(?:ß|ss)e|farbe|taille|couleur|talla|tamanho|\bcor\b|taglia|\bmaat"
    r"|kleur|rozmiar|kolor|veliko|ve[lľ]kos|barva|storlek|størrelse|färg|farve|\bkoko"
    r"|méret|beden|renk|размер|розмір|цвет|колір|サイズ|カラー|尺码|颜色|사이즈|색상"
)
_OTHER_WORDS = re.compile(
    r"qty|quantit|menge|anzahl|cantidad|countr|currenc|langu|sort|filter|search|rating"
    r"|review|vote|page.?size|font.?size|caption|chart|guide|warrant|garant|гарант|insur"
    r"|protect|subscri|frequen|deliver|shipping|pickup|instal|gift.?wrap|engrav|servic"
)
_FOREIGN_CONTAINER = re.compile(
    r"related|recommend|similar|up.?sell|cross.?sell|accessor|bundle|product.?card"
    r"|quick.?(?:view|add|buy|shop)|footer|in_loop|add.?ons?\b"
)
_PLACEHOLDER = re.compile(
    r"\W*$|.*(?:select|choose|please|wähl|choisi|sélection|selecc?ion|elige|elij|escolh"
    r"|scegli|selezion|kies|wybierz|vyber|välj|vælg|velg|valitse|seçin|выб[ер]|виб[ер]|обрати|оберіть"
    r"|選択|选择|선택)"
)
# A first option that names the list: "Size:", "Other variants".
_PROMPT = re.compile(
    r"\D{0,30}varia[nt]\D{0,12}|(?:" + _VARIANT_WORDS.pattern + r")\W*"
)
_SURCHARGE = re.compile(r"\s*[(\[]\s*(?:[+-]|add\b)[^()\[\]]*\d[^()\[\]]*[)\]]", re.I)
_PART_SEPARATOR = re.compile(r"( [-–—|:] |\s*[()\[\]]\s*)")
_MAX_FORM_DISTANCE = 100_000  # characters of HTML from the heading
_MAX_BUTTON_DISTANCE = 30_000
_MAX_SEARCHED = 30  # controls of one type, before the page is parsed
_MAX_CONTROLS = 400
_MAX_CONTEXT_LENGTH = 300  # of HTML around a control, in which its label is expected
_MAX_NAME_LENGTH = 100
_MAX_COMBINATIONS = 250  # more make a configurator


def read_option_lists(product: ProductPage) -> list[Variant]:
    """Return the options of one list, or each combination of several lists' options."""
    lists: list[dict[str, Variant]] = []  # each by name
    for options in _find_option_lists(product):
        variants = {}
        for text, is_disabled in options:
            variant = split_option_text(text, product)
            if is_disabled:
                variant.availability = "OutOfStock"
            variants[variant.name or text] = variant
        # Pages repeat a list for small screens.
        if len(variants) > 1 and all(map(variants.keys().isdisjoint, lists)):
            lists.append(variants)
    for variants in lists:  # a list of "Red / M" already combines the others
        names = "\n".join(variants)
        others = (other for other in lists if other is not variants)
        if all(name in names for other in others for name in other):
            return list(variants.values())
    if not lists or math.prod(map(len, lists)) > _MAX_COMBINATIONS:
        return []
    return [
        Variant(OPTION_SEPARATOR.join(names)) for names in iter_combinations(*lists)
    ]


def _find_option_lists(product: ProductPage) -> list[_Options]:
    """Buttons count only without form controls, which they often repeat or extend."""
    if not product.heading:
        return []
    html, start = product.page.html, product.heading.start()
    end = start + _MAX_FORM_DISTANCE
    position = min(
        _find_control(html, literal, start, end) for literal in _CONTROL_LITERALS
    )
    fragment = _parse_purchase_form(html, start, position, end)
    if fragment is not None and (lists := list(_iter_control_lists(fragment))):
        return lists
    end = start + _MAX_BUTTON_DISTANCE
    fragment = _parse_purchase_form(
        html, start, find_button_list(html, start, end), end
    )
    return [
        options
        for container, options in (
            [] if fragment is None else iter_button_lists(fragment)
        )
        if all(_is_option(text) for text, _ in options)
        and not _is_in_foreign_container(container[0])
    ]


def _parse_purchase_form(
    html: str, start: int, list_position: int, end: int
) -> Element | None:
    """Parse from `start` to the first cart button's form, if that has the list."""
    if list_position == end:
        return None
    if button := _CART_BUTTON.search(html, start, end):
        form_tag = _FORM_TAG.search(html, button.end(), end)
        end = form_tag.end() if form_tag and "/" in form_tag[0] else button.end()
    if list_position > end:
        return None
    utf8 = html[start:end].encode(errors="replace")
    return lxml.html.document_fromstring(utf8, lxml.html.HTMLParser(encoding="utf-8"))


def _find_control(html: str, literal: str, start: int, end: int) -> int:
    """Return the position of the first control that may select a variant, or `end`."""
    for position in islice(iter_positions(html, literal, start, end), _MAX_SEARCHED):
        tag = html[
            position : html.find(">", position, position + _MAX_CONTEXT_LENGTH) + 1
        ]
        context_start = max(position - _MAX_CONTEXT_LENGTH, start)
        context = html[context_start : position + _MAX_CONTEXT_LENGTH]
        if not _QUANTITY.search(tag.lower()) and _VARIANT_WORDS.search(context.lower()):
            return position
    return end


def _iter_control_lists(fragment: Element) -> Iterator[_Options]:
    labels = {label.get("for"): label for label in fragment.iter("label")}
    labels.pop(None, None)
    groups = defaultdict(list)
    for control in fragment.xpath("//select | //input[@type='radio']")[:_MAX_CONTROLS]:
        groups[control if control.tag == "select" else control.get("name")].append(
            control
        )
    for controls in groups.values():
        first = controls[0]
        if first.tag == "select":
            options = [
                (_get_text(option), option)
                for option in first.iter("option")
                if option.get("value") not in ("", "-1")
            ]
            first_text = _get_text(first.find("option"))
            caption = f"{_get_text(labels.get(first.get('id')))} {first_text}"
            if _PROMPT.fullmatch(first_text.lower()):
                options = [option for option in options if option[0] != first_text]
        else:
            options = [(_get_radio_label(radio, labels), radio) for radio in controls]
            legends = first.xpath("ancestor::fieldset[1]/legend")
            caption = _get_text(legends[0] if legends else None)
        if _is_variant_control(first, caption):
            yield [
                (text, "disabled" in option.attrib)
                for text, option in options
                if _is_option(text)
            ]


def _is_variant_control(control: Element, caption: str) -> bool:
    # A radio button's classes are mostly for its style: "size-4".
    names = ["name", "id", "aria-label", "title"] + ["class"] * (
        control.tag == "select"
    )
    description = " ".join(
        [*(control.get(name, "") for name in names), caption]
    ).lower()
    return bool(
        _VARIANT_WORDS.search(description)
        and not _OTHER_WORDS.search(description)
        and not _is_in_foreign_container(control)
    )


def _is_in_foreign_container(element: Element) -> bool:
    return any(
        _FOREIGN_CONTAINER.search(f"{e.tag} {e.get('class')} {e.get('id')}".lower())
        for e in element.iterancestors()
    )


def _get_text(element: Element | None) -> str:
    return "" if element is None else " ".join(" ".join(element.itertext()).split())


def _get_radio_label(radio: Element, labels: dict[str, Element]) -> str:
    label = labels.get(radio.get("id"), next(radio.iterancestors("label"), None))
    elements = [radio] if label is None else [radio, *label.iter("*")]
    titles = (e.get(name) for e in elements for name in ("aria-label", "title", "alt"))
    value = radio.get("value", "")
    return (
        _get_text(label)
        or next(filter(None, titles), "")
        or ("" if value.isdecimal() else value)
    )


def _is_option(text: str) -> bool:
    text = text.lower()
    return len(text) <= _MAX_NAME_LENGTH and not (
        _PLACEHOLDER.match(text) or _OTHER_WORDS.search(text)
    )


def split_option_text(text: str, product: ProductPage) -> Variant:
    """Split "Large - $24.00 - Sold out" into the name, price and availability."""
    variant = Variant()
    name = _SURCHARGE.sub("", text)
    first, *rest = _PART_SEPARATOR.split(name)
    for separator, part in zip(rest[::2], rest[1::2], strict=True):
        if availability := parse_availability(part):
            variant.availability = availability
        elif find_signs(part) and (prices := find_prices(part)):
            if "+" not in part:  # else a surcharge
                variant.price = parse_price(prices[0], product.context)
        else:
            continue
        name = name.replace(separator + part + ")" * ("(" in separator), "")
    variant.name = name.strip(" -–—|:") or first
    return variant
