"""Generated listings, and pages that resemble them, inside real shops' layouts."""

import json
import re
from html import escape
from itertools import pairwise
from typing import NamedTuple

from lxml import etree

from pretraining.listing.card_generator import format_money, render_card, render_prices
from pretraining.listing.pages import Row
from pretraining.listing.style import ShopStyle
from scrapy_structor.dom.page import Page

_PLACEHOLDER = "structor-content"
EMPTY_LAYOUT = f"<body>{_PLACEHOLDER}</body>"
_CARD_COUNTS = (1, 2, 3, 4, 5, 6, 8, 9, 12, 12, 15, 16, 20, 24, 24, 36, 48)
_PAGE_LINK = re.compile(r' href="(?!#|javascript)[^"#]+')


class GeneratedPage(NamedTuple):
    page: Page
    rows: list[Row]  # empty unless it is a product listing
    next_page_url: str | None


def extract_layout(html: str) -> str:
    """A detail page's HTML with a placeholder for the region around its <h1>."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True)
    root = etree.fromstring(html.encode(errors="replace"), parser)
    etree.strip_elements(root, "head", "script", "style", "svg", with_tail=False)
    etree.strip_attributes(root, "itemtype")
    if not (titles := root.findall(".//h1")):
        return EMPTY_LAYOUT
    region, link_count = titles[-1], len(root.findall(".//a"))
    for ancestor in region.iterancestors():
        if ancestor.tag == "body" or len(ancestor.findall(".//a")) > 0.6 * link_count:
            break
        region = ancestor
    region.clear()
    region.tag, region.text = "div", _PLACEHOLDER
    return str(etree.tostring(root, method="html", encoding="unicode"))


def generate_listing(
    style: ShopStyle, layout: str, real_cards: list[str]
) -> GeneratedPage:
    """With `real_cards`, copies of their HTML replace the generated cards.

    The links of a copy end in the fragment that its row has under "fragment".
    """
    count = style.random.choice(_CARD_COUNTS)
    if layout == EMPTY_LAYOUT:
        count = min(count, 9)
    cards, rows = [], []
    for number in range(count):
        if real_cards:
            row: Row = {"fragment": f"card-{number}"}
            card = real_cards[number % len(real_cards)]
            card = _PAGE_LINK.sub(rf"\g<0>#{row['fragment']}", card)
        else:
            card, row = render_card(style)
        cards.append(card)
        rows.append(row)
    if count > 5 and style.has("banner", 0.15):
        cards.insert(
            3, _render_teaser(style, "card", style.format_phrase("shipping", "$50"))
        )
    is_paginated = style.has("pagination", 0.75 if count > 6 else 0.2)
    page_count = style.random.choice((2, 2, 3, 4, 5, 9, 30)) if is_paginated else 1
    current = style.random.choice(
        (1, 1, page_count, style.random.randint(1, page_count))
    )
    pagination = _render_pagination(style, current, page_count) if is_paginated else ""
    next_page_url = _get_page_url(style, current + 1) if current < page_count else None
    head = _render_structured_data(style, count)
    if next_page_url and style.has("rel next", 0.3):
        head += f'<link rel="next" href="{next_page_url}">'
        pagination *= style.has("no infinite scroll", 0.7)
    title = _render_title(style, style.random.choice(style.categories))
    optional_parts = [
        (head, 1),
        (_render_carousel(style, count), 0.1),
        (title, 0.93),
        (style.render_prose(), 0.3),
        (_render_categories(style), 0.15),
        (_render_filters(style), 0.45),
        (_render_carousel(style, count), 0.15),
        (_render_toolbar(style), 0.7),
        (pagination, 0.25),
        (_render_grid(style, cards), 1),
        (pagination, 1),
        (title, 0.06),
        (style.render_prose(12), 0.3),
        (_render_carousel(style, count + 4), 0.3),
    ]
    parts = [part for part, share in optional_parts if style.random.random() < share]
    url = _get_page_url(style, current if style.has("page in url", 0.85) else 1)
    if style.has("rewritten url", 0.15):
        url = f"https://shop.example/view/{style.random.randint(0, 40)}"
    return GeneratedPage(_assemble_page(style, url, layout, parts), rows, next_page_url)


def generate_negative(style: ShopStyle, layout: str) -> GeneratedPage:
    """A detail page, an article, a blog index or a list of categories."""
    draw = style.random.random()
    titles = style.names if draw < 0.6 else style.categories
    parts = [_render_title(style, style.random.choice(titles))]
    if draw < 0.5:
        parts += [
            f'<img src="/main.jpg">{render_prices(style)[0]}',
            f"<input name=quantity><button>{style.format_phrase('buy')}</button>",
            style.render_prose() * style.has("description", 0.7),
            _render_carousel(style, 13),
        ]
    elif draw < 0.6:
        parts += [style.render_prose(20), _render_carousel(style, 7)]
    elif draw < 0.8:
        names = style.random.choices(style.names, k=style.random.randint(3, 16))
        posts = [_render_teaser(style, "post", name) for name in names]
        parts += [_render_grid(style, posts), _render_pagination(style, 1, 4)]
    else:
        parts.append(_render_categories(style))
    page = _assemble_page(style, _get_page_url(style, 1), layout, parts)
    return GeneratedPage(page, [], None)


def _assemble_page(style: ShopStyle, url: str, layout: str, parts: list[str]) -> Page:
    content = style.render_element("div|main|section", "main", "".join(parts))
    return Page(url, layout.replace(_PLACEHOLDER, content))


def _render_structured_data(style: ShopStyle, card_count: int) -> str:
    types = ["ItemList"] * style.has("ItemList", 0.15)
    types += ["CollectionPage"] * style.has("CollectionPage", 0.12)
    if style.has("Product", 0.25):  # some shops mark up a whole category as one
        types += ["Product", "Offer"] * (
            1 if style.has("one Product", 0.15) else card_count
        )
    script = json.dumps([{"@type": name} for name in types])
    meta = '<meta property="og:type" content="product">' * style.has("og:type", 0.06)
    return f'{meta}<script type="application/ld+json">{script}</script>'


def _render_title(style: ShopStyle, text: str) -> str:
    return style.render_element("h1|h1|h1|h1|h1|h1|h1|h2|div", "heading", escape(text))


def _render_toolbar(style: ShopStyle) -> str:
    texts = style.random.choices(style.phrases["sort"].split("|"), k=2)
    content = "".join(f"<span>{text.replace('{n}', '6')}</span>" for text in texts)
    if style.has("page sizes", 0.3):
        content += "".join(f'<a href="?limit={n}">{n}</a>' for n in (12, 24, 48))
    return style.render_element("div", "toolbar", f"{content}<select></select>")


def _render_filters(style: ShopStyle) -> str:
    count = style.random.choice((4, 10, 30, 80))
    labels = list(map(escape, style.random.choices(style.categories, k=count)))
    if style.has("price filter", 0.5):
        limits = [
            format_money(style, 25 * n)[0] for n in range(style.random.randint(2, 7))
        ]
        labels += map(" - ".join, pairwise(limits))
    items = [
        f'<li><a href="?filter={number}">{label}</a> ({number % 40 + 1})</li>'
        for number, label in enumerate(labels)
    ]
    return style.render_element("ul", "toolbar", "".join(items))


def _render_grid(style: ShopStyle, cards: list[str], role: str = "grid") -> str:
    if style.has("rows", 0.25):
        width = int(style.choose_option("row width", "2|3|4|6|8"))
        has_headings = role == "grid" and style.has("sections", 0.25)
        cards = [
            f"<h2>{escape(style.random.choice(style.categories))}</h2>" * has_headings
            + style.render_element("div", "row", "".join(cards[start : start + width]))
            for start in range(0, len(cards), width)
        ]
    return style.render_element("div|ul", role, "".join(cards))


def _render_carousel(style: ShopStyle, max_count: int) -> str:
    count = style.random.randint(2, min(max(max_count - 1, 3), 10))
    card_style = style
    if style.has("other cards", 0.45):
        card_style = ShopStyle(style.random.random(), style.names, style.categories)
    grid = _render_grid(
        style, [render_card(card_style)[0] for _ in range(count)], "track"
    )
    title = style.render_element(
        "h2|h2|h3|h4|div",
        "label",
        style.format_phrase("related" if style.has("related", 0.6) else "featured"),
    )
    return style.render_element("div|section|aside", "carousel", title + grid)


def _render_categories(style: ShopStyle) -> str:
    names = style.random.choices(style.categories, k=style.random.randint(3, 12))
    tiles = [_render_teaser(style, "category", name) for name in names]
    return _render_grid(style, tiles, "categories")


def _render_teaser(style: ShopStyle, role: str, title: str) -> str:
    number = style.random.getrandbits(20)
    heading = style.render_element("h2|h3|span", "name", escape(title))
    content = f'<a href="/c/{number}"><img src="/t/{number}.jpg">{heading}</a>'
    if role == "post":
        content += style.render_element(
            "time|span", "date", f"{number % 28 + 1}.03.2024"
        )
        content += style.render_prose(1)
    return style.render_element("div|li|article", role, content)


def _get_page_url(style: ShopStyle, number: int) -> str:
    template = style.choose_option("page_url")
    value = 24 * (number - 1) if re.search("start|offset", template) else number
    path = style.choose_option("listing_path")
    return f"https://shop.example{path}{template.format(value) * (number > 1)}"


def _render_pagination(style: ShopStyle, current: int, page_count: int) -> str:
    def render_step(role: str, number: int) -> list[str]:
        arrow = escape(style.choose_option("arrows").split()[role == "next"])
        word = style.format_phrase(role)
        content = style.choose_option("step", f"{word}|{word} {arrow}|{arrow}|<i></i>")
        attributes = f'href="{_get_page_url(style, number)}"'
        attributes += f' rel="{role[:4]}"' * style.has("rel", 0.2)
        if content == "<i></i>" or style.has("step label", 0.3):
            attributes += f' aria-label="{word}"'
        is_shown = has_steps and 1 <= number <= page_count
        return [style.render_element("a", role, content, attributes)] * is_shown

    has_steps = style.has("steps", 0.75)
    items = render_step("previous", current - 1)
    has_numbers = not has_steps or style.has("numbers", 0.85)
    for number in range(1, page_count + 1) if has_numbers else ():
        text = (
            f"{24 * number - 23}-{24 * number}" if style.has("ranges", 0.06) else number
        )
        anchor = f'<a href="{_get_page_url(style, number)}">{text}</a>'
        if number == current:
            content = anchor if style.has("current link", 0.25) else str(text)
            items.append(style.render_element("span|b", "current", content))
        elif abs(number - current) <= 2 or number in (1, page_count):
            items.append(anchor)
    items += render_step("next", current + 1)
    if current < page_count and style.has("last page", 0.25):
        text = style.choose_option(
            "last text", f"»|&gt;&gt;|{style.format_phrase('last')}"
        )
        items.append(f'<a href="{_get_page_url(style, page_count)}">{text}</a>')
    template = "<li>{}</li>" if style.has("list items", 0.6) else "{} "
    return style.render_element(
        "div|nav|ul", "pagination", "".join(map(template.format, items))
    )
