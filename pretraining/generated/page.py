"""A page, and the chrome and widgets that all pages of a site share."""

from dataclasses import dataclass
from html import escape
from random import Random

from .facts import LINES, render_caption, render_facts
from .formats import Writer
from .records import Record, make_image_path, make_record
from .style import Style
from .values import Row
from .widgets import render_dialogs, render_padding


@dataclass(frozen=True)
class GeneratedPage:
    """`fields` has each field and extra as shown; `typed` the parsed values."""

    url: str
    html: str
    fields: dict[str, list[str]]
    typed: dict[str, list[str]]


def render_heading(style: Style, key: str) -> str:
    name = style.pick("heading", ("h2", "h3", "h4", "b" if style.old else "div"))
    return style.tag(name, "heading", escape(style.translate(style.word(key))))


def render_prose(writer: Writer, paragraphs: int, is_description: bool = False) -> str:
    """A description has its own sentences, so its label matches no other text."""
    sentences = writer.style.words("prose")[is_description::2]
    texts = (
        writer.fill(" ".join(writer.rng.choices(sentences, k=writer.rng.randint(1, 4))))
        for _ in range(paragraphs)
    )
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def render_links(writer: Writer, role: str, texts: list[str]) -> str:
    tag = writer.style.tag
    items = [tag("a", "link", escape(t), href=writer.fill("/c/####")) for t in texts]
    if writer.style.chance(f"{role}/flat", 0.6 if writer.style.old else 0.15):
        return tag(
            "div", role, writer.style.pick(role, (" | ", "<br>", " ")).join(items)
        )
    return tag("ul", role, "".join(f"<li>{item}</li>" for item in items))


def choose_topics(writer: Writer, count: int) -> list[str]:
    patterns = writer.rng.choices(writer.style.spec["topic"].split("|"), k=count)
    return list(dict.fromkeys(map(writer.fill, patterns)))


def render_cards(
    writer: Writer,
    rows: list[Row],
    section: str,
    count: int,
    skip: str = "",
    shared: Record | None = None,
) -> str:
    """Other things, each with its name and the same few facts; none named `skip`."""
    style, tag, section = writer.style, writer.style.tag, f"card/{section}"
    keys = style.order(section, list(style.fields)[1:])[
        : style.pick(section, (1, 2, 3))
    ]
    if "price" in style.fields:
        keys = [*(key for key in keys if "price" not in key), "price"]
    keys = [key for key in keys if key not in ("image_url", "ingredients", "gtin")]
    kind = style.pick(f"{section}/kind", ("div", "div", "li", "article", "tr"))
    items = []
    for record in (make_record(writer, rows) | (shared or {}) for _ in range(count)):
        if (name := record[style.name_field].values[0]) == skip:
            continue
        link = tag(
            "a", "link", escape(name), href=writer.fill(choose_detail_path(style))
        )
        facts: Record = {key: record[key] for key in keys}
        if kind == "tr":
            cells = [link, *(escape(", ".join(f.values)) for f in facts.values())]
            html = "".join(f"<td>{cell}</td>" for cell in cells)
        else:
            if "price" in facts and "regular_price" in record:
                facts["regular_price"] = record["regular_price"]
            html = tag("img", "thumb", src=make_image_path(writer), alt=name)
            html += tag(style.pick(f"{section}/h", ("h2", "h3", "div")), "name", link)
            html += render_facts(style, section, LINES, facts)
            html += render_prose(writer, 1) * style.chance(f"{section}/blurb", 0.25)
        items.append(tag(kind, "card", html))
    if kind == "tr":
        heads = "".join(
            f"<th>{render_caption(style, k, section)}</th>" for k in ("name", *keys)
        )
        items.insert(0, f"<tr>{heads}</tr>")
    return tag({"li": "ul", "tr": "table"}.get(kind, "div"), "grid", "".join(items))


def choose_detail_path(style: Style) -> str:
    paths = ("/p/######", f"/{style.vertical}/#####.html", "/view.php?id=#####")
    return style.pick("path", (*paths, "/{stem}-{ending}-####/", "/item/^^####"))


def title(style: Style, text: str) -> str:
    forms = (
        "{0} | {1}",
        "{0} - {1}",
        "{1}: {0}",
        "{0}",
        "{0} - {2} - {1}",
        "{0} at {1}",
    )
    form = "{1}" if style.chance("fixed title", 0.12) else style.pick("title", forms)
    return form.format(text, style.site, style.word("details"))


def render_main_heading(style: Style, inner: str) -> str:
    names = ("h2", "div", "font") if style.old else ("h2", "h2", "h3", "div")
    demoted = style.chance("site h1", 0.12) or style.chance("no h1", 0.2)
    return style.tag(style.pick("h1", names) if demoted else "h1", "name", inner)


def render_document(
    style: Style, text: str, head: str, main: str | None, aside: str = ""
) -> str:
    """Without `main`, it is the empty shell that a script would fill."""
    # A fresh generator with a fixed seed gives every page the same chrome.
    writer, tag = Writer(style, Random(f"{style.seed}/chrome")), style.tag

    def render_region(name: str, inner: str) -> str:
        semantic = not style.old and style.chance("html5", 0.7)
        return tag(name if semantic else "div", name, inner)

    def render_owner(key: str, pattern: str) -> str:
        line = f"{render_caption(style, key, 'owner')} {escape(writer.fill(pattern))}"
        is_shown = writer.rng.random() < 0.45 and style.owner_field != "name"
        return tag("p", key, line) if is_shown else ""

    menu = style.order("menu", map(style.translate, style.words("menu")))
    logo = tag("img", "logo", src=writer.fill("/static/logo#.png"), alt=style.site)
    name = "h1" if style.chance("site h1", 0.12) else "div"
    top = tag(name, "logo", tag("a", "", logo + style.site, href="/"))
    top += render_links(
        writer, "top-links", [style.translate(style.word("login")), *menu[:4]]
    )
    top += f'<form><input name="q"><button>{style.word("search")}</button></form>'
    top += render_owner("phone", "{phone}")
    if style.vertical in ("product", "camera", "book") and writer.rng.random() < 0.5:
        total = tag("span", "price", escape(writer.amount(0, True).values[0]))
        top += tag("div", "cart", f"{style.word('cart')} {total}")
    is_small = style.chance("small site", 0.4)
    topic_count = writer.rng.randint(0, 5) if is_small else writer.rng.randint(6, 25)
    top += render_region(
        "nav", render_links(writer, "menu", choose_topics(writer, topic_count))
    )
    if not is_small and writer.rng.random() < 0.65:
        aside += render_heading(style, "search") + render_links(
            writer, "categories", choose_topics(writer, 18)
        )
    bottom = render_links(writer, "footer-links", menu[:3] if is_small else menu)
    bottom += (
        "" if is_small else render_links(writer, "popular", choose_topics(writer, 12))
    )
    bottom += render_owner("address", "{postal}") + render_owner("phone", "{phone}")
    for icon in ("facebook", "instagram", "visa")[: writer.rng.randint(0, 3)]:
        bottom += tag("img", "icon", src=f"/static/{icon}.svg", alt=icon, width="24")
    if style.chance("footer name", 0.3):
        bottom = (
            tag(style.pick("footer h", ("h2", "h3", "h4")), "name", style.site) + bottom
        )
    firm = style.site if style.chance("own copyright", 0.6) else "{firm}"
    bottom += tag("p", "copyright", escape(writer.fill("© {2008-2025} " + firm)))
    top, bottom = (
        top + render_padding(writer, "top"),
        render_padding(writer, "bottom") + bottom,
    )
    if style.chance("dialogs first", 0.5):
        top = render_dialogs(writer) + top
    else:
        bottom += render_dialogs(writer)
    columns = [render_region("main", main or ""), render_region("aside", aside)]
    columns = columns[:: style.pick("aside side", (1, -1))]
    top, bottom = render_region("header", top), render_region("footer", bottom)
    if style.old and style.chance("table page", 0.7):
        cells = "".join(f'<td valign="top">{column}</td>' for column in columns)
        wide = '<tr><td colspan="2">{}</td></tr>'.format
        body = f'<table width="960">{wide(top)}<tr>{cells}</tr>{wide(bottom)}</table>'
    else:
        body = top + tag("div", "columns", "".join(columns)) + bottom
    for depth in range(writer.rng.randint(0, 3)):
        body = tag("div", f"wrap{depth}", body)
    head = f'<meta charset="utf-8"><title>{escape(title(style, text))}</title>{head}'
    if main is None:
        body = '<div id="root"></div><script src="/app.js"></script>'
    inner = f"<head>{head}</head><body>{body}</body>"
    return "<!DOCTYPE html>" + tag("html", "", inner, lang=style.locale)
