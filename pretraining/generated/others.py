"""The pages of a site that describe no single thing."""

from html import escape

from .facts import BLOCKS, render_facts
from .formats import Fact, Writer
from .markup import open_graph, render_schema, render_site_markup
from .page import (
    GeneratedPage,
    choose_detail_path,
    choose_topics,
    render_cards,
    render_document,
    render_heading,
    render_links,
    render_main_heading,
    render_prose,
    title,
)
from .records import make_record
from .values import Row
from .widgets import render_buttons

_MAKERS = ("author", "director", "company", "brand", "manufacturer", "team")
# Served at a detail page's address, so a user may declare them detail pages.
_PLACEHOLDER_TYPES = ("missing", "wall", "shell")
_LISTINGS = ("category", "last page", "search")
PAGE_TYPES = [
    *("category", "category", "last page", "search", "search", "home", "home", "about"),
    *("story", "article", "missing", "index", "login", "wall", "shell", "profile"),
    "profile",
]


def render_other_page(writer: Writer, rows: list[Row], kind: str) -> GeneratedPage:
    style, tag, text = writer.style, writer.style.tag, choose_topics(writer, 1)[0]
    path = writer.fill(
        writer.rng.choice(("/c/####", f"/{kind[:4]}", f"/{kind[:4]}/###.html"))
    )
    if kind in _LISTINGS:
        if kind == "search":
            text, path = (
                f"{style.word('search')}: {text}",
                writer.fill("/search?q={stem}"),
            )
        main = render_links(
            writer, "filters", choose_topics(writer, 8)
        ) * writer.rng.randint(0, 1)
        main += render_prose(writer, writer.rng.randint(0, 1))
        fewest, most = (1, 3) if kind == "last page" else (3, 12)
        main += render_cards(writer, rows, "listing", writer.rng.randint(fewest, most))
        main += render_links(writer, "pagination", [*"12345", "»"]) * (
            writer.rng.random() < 0.6
        )
    elif kind == "home":
        text, path = style.site, "/"
        main = render_cards(writer, rows, "hero", 1) * style.chance("hero", 0.5)
        main += render_prose(writer, 2) + render_cards(
            writer, rows, "featured", writer.rng.randint(2, 6)
        )
        main += render_heading(style, "related") + render_cards(
            writer, rows, "related", 6
        )
    elif kind == "wall":
        text = style.word("cookie")
        main = f"<p>{escape(writer.fill_any('consent'))}</p>{render_buttons(writer, 3)}"
    elif kind == "profile":  # of an author, a brand or a firm
        maker = next((maker for maker in _MAKERS if maker in style.fields), "seller")
        text = (
            writer.fill("{person}") if maker in _MAKERS[:2] else writer.fill_any("firm")
        )
        record = {
            "born": writer.date(),
            "birthplace": Fact([writer.fill_any("cities")]),
        }
        main = render_facts(style, "card/owner", BLOCKS, record) + render_prose(
            writer, writer.rng.randint(1, 4)
        )
        main += render_cards(
            writer,
            rows,
            "listing",
            writer.rng.randint(2, 8),
            shared={maker: Fact([text])},
        )
    elif kind == "about":
        text = writer.rng.choice(style.words("menu")[:2])
        facts = {
            "company": "firm",
            "address": "postal",
            "phone": "phone",
            "fax": "phone",
        }
        record = {
            key: Fact([writer.fill(f"{{{token}}}")]) for key, token in facts.items()
        }
        main = render_prose(writer, 4) + render_facts(
            style, "card/owner", BLOCKS, record
        )
    elif kind == "story":
        text = writer.rng.choice(style.words("menu"))
        dated = writer.fill("{prose} {person}, {date}. {prose}")
        main = tag("p", "", escape(dated)) + render_prose(
            writer, writer.rng.randint(0, 3)
        )
    elif kind == "article":
        text = writer.fill_any("prose").rstrip(".")
        byline = escape(writer.fill("{by} {person}, {date}"))
        main = tag("p", "author", byline) + render_prose(
            writer, writer.rng.randint(5, 14)
        )
    elif kind == "index":
        records = (make_record(writer, rows) for _ in range(writer.rng.randint(20, 60)))
        main = render_links(
            writer, "index", sorted(r[style.name_field].values[0] for r in records)
        )
    elif kind == "login":
        text = style.word("login")
        inputs = f'<label>{style.word("email")}</label><input><input type="password">'
        main = tag("form", "login", inputs + tag("button", "", escape(text)))
    else:
        text = style.word("missing")
        main = render_prose(writer, 1) + render_cards(writer, rows, "related", 4) * (
            writer.rng.random() < 0.5
        )
    if kind == "shell":
        text = style.site
    if kind in _PLACEHOLDER_TYPES:
        path = writer.fill(choose_detail_path(style))
    head = open_graph(style, title(style, text), {}) + render_site_markup(writer, text)
    if style.markup == "json-ld" and kind in _LISTINGS and style.chance("listed", 0.3):
        head += "".join(
            render_schema(style, make_record(writer, rows), {}) for _ in range(3)
        )
    top = render_main_heading(style, escape(text)) * (writer.rng.random() < 0.8)
    html = render_document(style, text, head, None if kind == "shell" else top + main)
    return GeneratedPage(
        style.origin + path,
        html,
        {f: [] for f in style.fields if kind in _PLACEHOLDER_TYPES},
        {},
    )
