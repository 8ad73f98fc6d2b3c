"""What sites put around a page's facts: dialogs, buttons, counters and offers."""

from html import escape

from .formats import Writer

_POSTAGE = {"fee": (2.95, 3.99, 4.9, 6.5), "free from": (25, 39, 50, 75, 100)}


def render_dialogs(writer: Writer) -> str:
    """Boxes that a script opens. Each has a heading, and none is the page's."""
    style, tag, html = writer.style, writer.style.tag, ""
    for role in ("cookie", "newsletter", "cart", "login"):
        if style.old or not style.chance(f"dialog/{role}", 0.35):
            continue
        level = style.pick(f"dialog/{role}/h", ("h1", "h2", "h3", "h4", "h5", "div"))
        inner = tag(level, "name", escape(style.translate(style.word(role))))
        inner += (
            f"<p>{escape(writer.fill_any('consent'))}</p>{render_buttons(writer, 2)}"
        )
        html += tag("div", "modal", inner)
    return html


def render_buttons(writer: Writer, count: int) -> str:
    style = writer.style
    name = style.pick("button", ("a", "button", "span", "p"))
    texts = style.order("actions", style.words("actions"))[:count]
    return style.tag(
        "div",
        "actions",
        "".join(style.tag(name, "button", style.translate(t)) for t in texts),
    )


def render_badges(writer: Writer) -> str:
    """Short texts by the heading, which look like a genre, a brand or a rating."""
    style, tag, parts = writer.style, writer.style.tag, []
    if style.chance("tags", 0.4):
        labels = writer.rng.sample(style.words("badges"), writer.rng.randint(1, 2))
        role = style.pick("tag role", ("tag", "category", "badge", "label"))
        parts += [
            tag("a", role, style.translate(t), href=writer.fill("/t/###"))
            for t in labels
        ]
    if style.chance("counters", 0.4):
        count = tag(
            "span",
            "count",
            writer.fill(writer.rng.choice(("{3-18}", "{20-900}", "1.#K"))),
        )
        stars = tag(
            "span", "rating", writer.fill(writer.rng.choice(("{3-4}.#", "{6-9}")))
        )
        parts.append(tag("div", "rating", f"{stars} {count} {style.word('reviews')}"))
    if style.chance("share", 0.45):
        parts.append(render_buttons(writer, style.pick("share count", (1, 2, 4))))
    return "".join(parts)


def render_other_offers(writer: Writer, dollars: float, is_sold_out: bool) -> str:
    """Prices and words of stock that are not the product's own."""
    style, tag, html = writer.style, writer.style.tag, ""
    if style.chance("notify", 0.25):
        hidden = "" if is_sold_out else "display:none"
        text = f"<p>{escape(writer.fill_site_pattern('OutOfStock'))}</p>" * (
            not is_sold_out
        )
        html += tag("div", "notify", text + escape(style.word("notify")), style=hidden)
    if style.chance("postage", 0.35):
        name = style.pick("postage tag", ("b", "strong", "span"))
        amounts = (
            writer.amount(style.pick(k, v) * int(style.word("rate")), True)
            for k, v in _POSTAGE.items()
        )
        marked = (f"<{name}>{escape(amount.values[0])}</{name}>" for amount in amounts)
        html += tag("p", "shipping", style.word("postage").format(*marked))
    if style.chance("add-ons", 0.3):
        for _ in range(writer.rng.randint(1, 3)):
            price = escape(
                writer.money(dollars * writer.rng.uniform(0.05, 0.6) + 1).values[0]
            )
            name = escape(writer.fill_any("goods"))
            row = f'<input type="checkbox"><label>{name}</label> '
            row += tag("span", "price", price)
            row += tag(
                "span", "availability", escape(writer.fill_site_pattern("InStock"))
            ) * style.chance("add-on stock", 0.3)
            html += tag("div", "option", row)
    return html


def render_padding(writer: Writer, section: str) -> str:
    """Real pages are long. Nodes with no words make one so, and cost little to rank."""
    count = writer.style.pick(f"distance/{section}", (0, 0, 0, 10, 40, 120, 350))
    return f"<div>{'•<br>' * count}</div>" * bool(count)


def render_showtimes(writer: Writer) -> str:
    tag, html = writer.style.tag, ""
    for _ in range(writer.rng.randint(1, 5)):
        day = tag(
            writer.style.pick("day", ("h3", "h4", "div")), "day", writer.fill("{date}")
        )
        times = (writer.fill("{12-22}:{1-4}5") for _ in range(writer.rng.randint(1, 3)))
        html += day + "".join(tag("a", "time", t, href="/book") for t in times)
        html += tag(
            "span", "format", writer.rng.choice(("2D", "3D", "35mm", "VOSE", "4K"))
        )
    return tag("div", "showtimes", html)


def render_duties(writer: Writer) -> str:
    """The body of a job advertisement."""
    style, html = writer.style, ""
    for section in style.words("duties")[: writer.rng.randint(1, 4)]:
        level = style.pick("duty h", ("h2", "h3", "strong"))
        sentences = writer.rng.choices(
            style.words("prose")[1::2], k=writer.rng.randint(2, 7)
        )
        lines = map(escape, map(writer.fill, sentences))
        html += f"<{level}>{escape(style.translate(section))}</{level}>"
        html += "<ul>" + "".join(f"<li>{line}</li>" for line in lines) + "</ul>"
    return html
