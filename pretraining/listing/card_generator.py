"""Generated product cards."""

import re
from decimal import Decimal
from html import escape

from pretraining.listing.pages import Row
from pretraining.listing.style import ShopStyle

_PART_RANKS = {"badge": 0, "brand": 0.5, "name": 1, "price": 2.5, "button": 4}


def render_card(style: ShopStyle) -> tuple[str, Row]:
    name = style.random.choice(style.names)
    if style.has("short names", 0.15):
        name = " ".join(name.split()[-style.random.randint(1, 2) :])
    name = name.upper() if style.has("capitals", 0.07) else name
    slug = code = str(style.random.getrandbits(24))
    if style.has("slug", 0.65):
        slug = "-".join([*re.findall("[a-z0-9]+", name.lower()), code[:3]])
    href = style.format_phrase("product_url", slug)
    is_wrapped, is_name_linked = (
        style.has("wrapping link", 0.2),
        style.has("name link", 0.85),
    )

    def render_link(content: str, target: str = href, attributes: str = "") -> str:
        return (
            content if is_wrapped else f'<a href="{target}" {attributes}>{content}</a>'
        )

    title = f'title="{escape(name)}"' * style.has("title attribute", 0.3)
    heading = escape(name)
    if is_name_linked:
        if len(name) > 35 and title and not is_wrapped and style.has("ellipsis", 0.4):
            heading = f"{escape(name[:30])}..."
        elif style.has("search highlight", 0.08):
            heading = re.sub(r"^\w+ ", r"<b>\g<0></b>", heading)
        heading = render_link(heading, href, title)
    prices, price = render_prices(style)
    brand = escape(style.random.choice(style.names[:6]).split()[0])
    summary = escape(", ".join(style.random.choices(style.names, k=3)))
    rating = style.format_phrase("rating", f"{style.random.uniform(3, 5):.1f}")
    buy, sizes = style.format_phrase("buy"), style.choose_option("sizes").split(",")
    action_url = f"{href}|/wishlist/add/{code}|/compare?id={code}"
    optional_parts = {
        "brand": render_link(brand, f"/brand/{brand}")
        if style.has("brand link", 0.5)
        else brand,
        "summary": summary[: 40 + int(200 * style.draw_number("summary length"))],
        "rating": render_link(rating, f"{href}#reviews")
        if style.has("review link", 0.3)
        else rating,
        "stock": style.format_phrase("InStock" if price else "OutOfStock"),
        "sku": f"{style.format_phrase('sku')}: {code}",
        "badge": style.choose_option(
            "badge", f"-{code[:2]}%|{style.format_phrase('notice')}"
        ),
        "button": render_link(buy, f"/cart?add={code}"),
        "form": f"<input name=qty><button>{buy}</button>",
        "action": render_link(
            style.format_phrase("action"), style.choose_option("action url", action_url)
        ),
        "variant": "".join(
            render_link(s, f"{href}?variant={n}") for n, s in enumerate(sizes)
        ),
    }
    parts = {
        role: style.render_element("div|span|p", role, content)
        for role, content in optional_parts.items()
        if style.has(role, 0.27)
    }
    if style.has("attribute list", 0.1):
        labels = style.random.choices(style.categories, k=style.random.randint(3, 20))
        parts["attributes"] = "".join(f"<li>{escape(label)}</li>" for label in labels)
    name_tags = "h2|h3|h4|h5|div|div|p|span|strong"
    parts |= {"name": style.render_element(name_tags, "name", heading), "price": prices}
    ranks = {
        p: _PART_RANKS.get(p, 2) + 2 * style.draw_number(f"{p} rank") for p in parts
    }
    content = "".join(parts[role] for role in sorted(parts, key=ranks.__getitem__))
    if style.has("details wrapper", 0.6):
        content = style.render_element("div", "details", content)
    alt = style.choose_option("alt", "{}|{}|{}||Image|{} - 1|Photo: {}").format(name)
    image, image_urls = _render_image(style, code, alt)
    if style.has("scripted images", 0.1) and style.random.random() < 0.8:
        image, image_urls = "", None
    if is_name_linked and style.has("image links to variant", 0.12):
        image = render_link(image, f"{href}-{code[:4]}")
    elif style.has("image link", 0.8) or not is_name_linked:
        image = render_link(image)
    content = style.render_element("div|figure", "image", image) + content
    if is_wrapped:
        content = f'<a href="{href}">{content}</a>'
    if style.has("card wrapper", 0.5):
        content = style.render_element("div", "inner", content)
    row = {"url": href, "name": name, "price": price, "image_url": image_urls}
    return style.render_element("div|div|li|article", "card", content), row


def _render_image(
    style: ShopStyle, code: str, alt: str
) -> tuple[str, list[str] | None]:
    """Returns the HTML, and the URLs that show the product's first image."""
    url, large, other = (
        style.format_phrase("image_url", code + suffix) for suffix in ("", "-800", "_2")
    )
    template = style.choose_option("image_markup")
    options = {
        key: style.choose_option(key) for key in ("placeholder", "lazy_attribute")
    }
    alt = f'alt="{escape(alt)}"'
    html = template.format(url=url, large=large, other=other, alt=alt, **options)
    if style.has("only placeholder", 0.05):
        return f'<img src="{options["placeholder"]}" {alt}>', None
    if style.has("second image", 0.25):
        second = template.format(url=other, large=other, other=other, alt="", **options)
        html += style.render_element("span|div", "second_image", second)
    if style.has("icon", 0.35) and style.random.random() < 0.6:
        icon = '<img src="{}" alt="{}">'.format(
            *map(style.format_phrase, ("icon", "notice"))
        )
        html = icon + html if style.has("icon first", 0.5) else html + icon
    return html, [url, large]


def format_money(style: ShopStyle, amount: float) -> tuple[str, Decimal]:
    """Returns the HTML, and the amount that it shows."""
    has_comma = style.has("decimal comma", 0.5)
    template = style.choose_option("comma_money" if has_comma else "money")
    has_cents = ".2f" in template
    amount = round(amount, 2) if has_cents else round(amount * 20) + 1
    text = template.format(amount)
    if has_comma:
        marks = {",": style.choose_option("separator", ".|.| "), ".": ","}
        text = re.sub(r"(?<=\d)[.,](?=\d)", lambda mark: marks[mark[0]], text)
    if has_cents and style.has("split cents", 0.15):
        mark = r"\1" * style.has("decimal mark", 0.6)
        text = re.sub(r"([.,])(\d\d)(?!\d)", rf"<sup>{mark}\2</sup>", text)
    elif style.has("split sign", 0.25):
        text = re.sub(r"\d[\d., ]*\d|\d", r"<span>\g<0></span>", text, count=1)
    return text, Decimal(str(amount))


def render_prices(style: ShopStyle) -> tuple[str, Decimal | None]:
    """The current price among old, unit and instalment prices."""
    if style.random.random() < 0.04:
        return "", None
    amount = style.random.lognormvariate(
        2.5 + 3 * style.draw_number("price level"), 0.6
    )
    text, price = format_money(style, amount)

    def format_amount(key: str, html: str) -> str:
        if style.has(f"{key} in own element", 0.4):
            html = f"<span>{html}</span>"
        is_foreign = f"foreign_{key}" in style.phrases and style.has("foreign", 0.35)
        return style.format_phrase(f"foreign_{key}" if is_foreign else key, html)

    def render_other(role: str, factor: float) -> str:
        content = format_amount(role, format_money(style, amount * factor)[0])
        return style.render_element("div|span|small|p", role, content)

    label = style.choose_option("label", "|||||||price|from|including_tax|range")
    if label == "range" and style.random.random() < 0.5:
        text += f" – {format_money(style, amount * 1.5)[0]}"
    elif label not in ("", "range"):
        text = format_amount(label, text)
    is_sale = style.random.random() < 1.4 * style.draw_number("sale share") - 0.3
    role = "sale_price" if is_sale else "price"
    parts = [style.render_element("span|span|div|strong|ins|p", role, text)]
    if style.has("screen reader copy", 0.15):
        parts.append(f'<span class="sr-only">{format_amount("price", text)}</span>')
    if is_sale:
        factor = 1.02 + style.random.random() ** 2 * 1.5
        old = format_money(style, amount * factor)[0]
        old = format_amount("old_price", old) if style.has("old label", 0.35) else old
        old = style.render_element("del|s|span|span|div", "old_price", old)
        parts.insert(style.has("old price last", 0.45), old)
        if style.has("saving", 0.3):
            parts.insert(
                3 * style.has("saving last", 0.7), render_other("save", factor - 1)
            )
    for role, factor in (
        ("instalment", 1 / style.random.choice((3, 4, 6, 10, 12))),
        ("unit_price", style.random.choice((0.1, 0.25, 0.5, 1.33, 2, 4, 10))),
        ("shipping", 4.9 / amount),
        ("other_offer", style.random.uniform(0.75, 0.97)),
        ("excluding_tax", 1 / (1.1 + 0.17 * style.draw_number("tax rate"))),
    ):
        is_likely = label == "including_tax" and role == "excluding_tax"
        if style.has(role, 0.7 if is_likely else 0.1):
            position = 0 if style.has(f"{role} first", 0.15) else len(parts)
            parts.insert(position, render_other(role, factor))
    return style.render_element("div|div|p", "price", " ".join(parts)), price
