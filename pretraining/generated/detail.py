"""A detail page, labelled with exactly what went onto it."""

import re
from html import escape, unescape

from w3lib.html import replace_tags

from .claims import make_claims
from .facts import BLOCKS, LINES, render_facts, render_ingredients
from .formats import Writer
from .long_text import render_long_text
from .markup import (
    get_markup_values,
    itemprop,
    open_graph,
    render_schema,
    render_site_markup,
    state,
)
from .page import (
    GeneratedPage,
    choose_detail_path,
    choose_topics,
    render_cards,
    render_document,
    render_heading,
    render_main_heading,
    render_prose,
    title,
)
from .records import Record, make_image_path, make_record
from .style import list_extra_fields
from .values import Row
from .widgets import (
    render_badges,
    render_other_offers,
    render_padding,
    render_showtimes,
)

_REQUIRED_FIELDS = ("image_url", "ingredients", "regular_price")
_LONG_TEXT = {"article": ("body", "articleBody")}  # the field and its property
_OFFER = ("price", "regular_price", "invoice", "saving", "instalment", "shipping")
# What a site may repeat in its <title> and its breadcrumbs.
_SECONDARY_FIELDS = (
    "author",
    "brand",
    "manufacturer",
    "company",
    "team",
    "genre",
    "cuisine",
)
# The share of sites that never give a field.
_SHARE_WITHOUT = {
    "gtin": 0.48,
    "brand": 0.35,
    "price": 0.03,
    "genre": 0.3,
    "mpaa_rating": 0.35,
    "date_posted": 0.3,
    "cuisine": 0.25,
    "bedrooms": 0.05,
    "start_date": 0,
    "date_published": 0,
    "total_time": 0.25,
}
_SHARE_IN_LEAD = {
    "author": 0.65,
    "publisher": 0.12,
    "location": 0.6,
    "total_time": 0.4,
    "start_date": 0.6,
    "bedrooms": 0.6,
    "genre": 0.5,
    "address": 0.5,
}
# Facts that tend to stand together.
_ADJACENT_FIELDS = {
    "publication_date": "publisher",
    "translator": "author",
    "phone": "address",
    "venue": "address",
    **dict.fromkeys(("bathrooms", "floor_area"), "bedrooms"),
    **dict.fromkeys(("prep_time", "cook_time", "servings"), "total_time"),
    **dict.fromkeys(("runtime", "mpaa_rating", "released", "country"), "genre"),
    **dict.fromkeys(("contract", "department", "date_posted"), "location"),
}
_SUFFIXES = {
    "auto": "{reviews}|- {details}",
    "book": "({formats})|({formats})|({1950-2024})|[{formats}]",
    "movie": "({1950-2024})",
    "nbaplayer": "{0-55}|({1975-2004})|- {details}",
    "restaurant": "{reviews}|({cities})|- {cities}",
    "university": "({cities})|- {details}",
}


def render_detail_page(
    writer: Writer, rows: list[Row], record: Record
) -> GeneratedPage:
    style = writer.style
    record = _drop_facts(writer, record)
    shown = {
        key: fact for key, fact in record.items() if not _is_markup_only(writer, key)
    }
    is_shell = (style.state or style.markup == "json-ld") and style.chance(
        "shell", 0.07
    )
    if is_shell:
        record = {k: f for k, f in record.items() if style.state or style.is_marked(k)}
        shown = {}
    name = text = record[style.name_field].values[0]
    if not is_shell and style.chance("suffix in title", 0.6):
        text = f"{text} {_make_suffix(writer)}".strip()
    second = next(
        (shown[key].values[0] for key in _SECONDARY_FIELDS if key in shown), ""
    )
    if second and style.chance("second in title", 0.35):
        forms = ("{0} - {1}", "{0} ({1})", "{0}, {1}", "{1}: {0}", "{0} | {1}")
        text = style.pick("second form", forms).format(text, second)
    claims = make_claims(writer, record, shown)
    head = open_graph(style, style.pick("og:title", (name, title(style, text))), claims)
    head += render_site_markup(writer, title(style, text))
    description, bare_text = render_long_text(writer)
    if style.vertical == "product" and style.chance("no text", 0.3):
        description = bare_text = ""
    text_field, text_property = _LONG_TEXT.get(style.vertical, ("description",) * 2)
    stated = (
        {text_property: bare_text}
        if style.chance("stated text", 0.5) or is_shell
        else {}
    )
    head += _render_scripts(writer, rows, claims, shown, stated)
    main = "" if is_shell else _render_main(writer, rows, shown, description)
    trail: list[str] = []
    if style.markup == "microdata":
        kind = f"https://schema.org/{style.schema_type}"
        main = style.tag(
            "div", "", main + render_schema(style, claims, shown), itemtype=kind
        )
    if (
        not is_shell
        and style.owner_field != "name"
        and style.chance("breadcrumbs", 0.6)
    ):
        trail = [second] if second and style.chance("crumb", 0.4) else []
        trail = choose_topics(writer, writer.rng.randint(1 - len(trail), 3)) + trail
        main = _render_breadcrumbs(writer, name, trail) + main
    related = render_heading(style, "related")
    related += render_cards(
        writer, rows, "related", writer.rng.randint(2, 6), skip=name
    )
    related = style.tag("div", "related", related) * style.chance("related", 0.65)
    aside = style.chance("related aside", 0.35)
    body: str | None = main + related * (not aside)
    if is_shell:
        body = "" if style.chance("shell in chrome", 0.5) else None
    html = render_document(style, text, head, body, related * aside)
    if is_shell:  # whatever the site's other titles
        html = re.sub("<title>.*?<", lambda _: f"<title>{escape(name)}<", html, count=1)
    extras = list_extra_fields(style.vertical)
    labelled = [*style.fields, *extras]
    fields: dict[str, list[str]] = {field: [] for field in labelled}
    typed = {}
    for key in (field for field in fields if field in record):
        fact = record[key]
        fields[key] = fact.values if key in shown else get_markup_values(key, fact)
        if fact.typed:
            typed[key] = [fact.typed]
        elif key in extras and extras[key][2] == "list":
            fields[key] = fact.values[0].split(", ")
        elif key in extras and extras[key][2] in ("int", "float"):
            fields[key] = [*fact.values, *re.findall(r"[\d.]+", fact.values[0])[:1]]
    has_counters = style.chance("counters", 0.4)  # with another rating
    fields["breadcrumbs"] = list(dict.fromkeys(trail))
    has_text = bool(bare_text) and (not is_shell or style.markup == "json-ld")
    fields[text_field] = [unescape(replace_tags(bare_text, "\n"))] * has_text
    if style.vertical == "job":
        fields["employment_type"] = fields["contract"]
    if style.vertical == "product" and "score" in record and not has_counters:
        fields["rating"] = typed["rating"] = record["score"].values
    path = (
        "/" if style.owner_field == "name" else writer.fill(choose_detail_path(style))
    )
    return GeneratedPage(style.origin + path, html, fields, typed)


def _render_scripts(
    writer: Writer,
    rows: list[Row],
    claims: Record,
    shown: Record,
    stated: dict[str, str],
) -> str:
    """JSON-LD and page state, which may also, or only, be about other things."""
    style = writer.style
    others = [make_record(writer, rows) for _ in range(writer.rng.randint(1, 3))]
    html = state(style, claims, others) if style.state else ""
    if style.markup != "json-ld":
        return html
    own = render_schema(style, claims, shown, stated)
    is_all_shown = claims.keys() == shown.keys() and style.vertical != "job"
    if is_all_shown and style.chance("wrong thing", 0.1):
        return html + render_schema(style, others[0], {})
    if style.chance("marked cards", 0.12) and not style.owner_field:
        cards_markup = "".join(render_schema(style, other, {}) for other in others)
        return html + style.pick("own first", (own + cards_markup, cards_markup + own))
    return html + own


def _render_breadcrumbs(writer: Writer, name: str, categories: list[str]) -> str:
    style = writer.style
    home = style.pick("first crumb text", (style.word("home"),) * 4 + (style.site,))
    trail = [f'<a href="/">{escape(home)}</a>'] * style.chance("first crumb", 0.85)
    trail += [f'<a href="/c/{len(text)}">{escape(text)}</a>' for text in categories]
    trail += [f"<span>{escape(name)}</span>"] * style.chance("last crumb", 0.6)
    if style.chance("crumb list", 0.4):
        return style.tag("ol", "breadcrumbs", "".join(f"<li>{a}</li>" for a in trail))
    gap = style.pick("crumb gap", (" &gt; ", " / ", " » ", " "))
    return style.tag("div", "breadcrumbs", gap.join(trail))


def _drop_facts(writer: Writer, full: Record) -> Record:
    """The record without what the site never gives or this page lacks."""
    style, record = writer.style, dict(full)
    for key in full:
        if key in (style.name_field, style.owner_field, *_REQUIRED_FIELDS):
            continue
        share = _SHARE_WITHOUT.get(key, 0.15)
        never = key in style.fields and style.chance(f"never/{key}", share)
        if never or writer.rng.random() < (0.01 if key == "price" else 0.05):
            del record[key]
    if style.chance("no image", 0.12):
        record.pop("image_url", None)
    if "price" not in record:
        record = {key: fact for key, fact in record.items() if key not in _OFFER}
    if style.vertical == "movie" and style.chance("credits only", 0.2):
        record = {k: v for k, v in record.items() if k not in ("genre", "mpaa_rating")}
    if "total_time" not in record:  # its parts would give it away
        record.pop("cook_time", None)
    if "mpaa_rating" in record and style.english and style.chance("reason", 0.3):
        record["mpaa_rating"].note = writer.fill_any("reason")
    name = record[style.name_field].values
    if "brand" in record and style.chance("brand in name", 0.5):
        name[0] = f"{record['brand'].values[0]} {name[0]}"
    if "manufacturer" in full and "manufacturer" not in record:
        # Left in the name, the maker would be on the page yet labelled absent.
        maker = re.escape(full["manufacturer"].values[0])
        name[0] = re.sub(rf"^{maker}\s+", "", name[0], flags=re.I)
    return record


def _is_markup_only(writer: Writer, key: str) -> bool:
    style = writer.style
    in_markup = style.is_marked(key) or (style.state and key in style.fields)
    if (
        key in (style.name_field, style.owner_field, "price", *_REQUIRED_FIELDS)
        or not in_markup
    ):
        return False
    return style.chance(f"hidden/{key}", 0.4 if key in ("gtin", "sku") else 0.12)


def _render_main(
    writer: Writer, rows: list[Row], shown: Record, description: str
) -> str:
    style, tag = writer.style, writer.style.tag
    name = shown[style.name_field].values[0]
    sections: dict[str, Record] = {"lead": {}, "offer": {}, "facts": {}, "more": {}}
    for key in style.order("facts", shown):
        if key in (style.name_field, style.owner_field, "image_url", "ingredients"):
            continue
        lead = (
            (0.65 if key in _SECONDARY_FIELDS else 0.3) if key in style.fields else 0.1
        )
        beside = (
            _ADJACENT_FIELDS.get(key, key)
            if style.chance(f"beside/{key}", 0.7)
            else key
        )
        lead = 0.9 if style.vertical == "article" else _SHARE_IN_LEAD.get(beside, lead)
        section = "more" if style.chance(f"more/{beside}", 0.2) else "facts"
        section = "lead" if style.chance(f"lead/{beside}", lead) else section
        if key in (*_OFFER, "availability") and style.chance("offer box", 0.85):
            section = "offer"
        sections[section][key] = shown[key]
    inner = escape(name)
    if prop := itemprop(style, style.name_field):
        inner = tag("span", "", inner, itemprop=prop)
    if suffix := escape(_make_suffix(writer)):
        is_separate = style.chance("suffix apart", 0.6)
        inner += " " + (tag("span", "suffix", suffix) if is_separate else suffix)
    if style.owner_field == "name" and style.chance("slogan", 0.6):
        inner = escape(writer.fill_any("prose"))
    lead_facts = render_facts(style, "lead", LINES, sections["lead"])
    if style.chance("twice", 0.1):  # once more for small screens
        lead_facts += tag("div", "mobile", lead_facts)
    lead_parts = [lead_facts, render_badges(writer)][
        :: style.pick("badges first", (1, -1))
    ]
    top = [render_main_heading(style, inner), "".join(lead_parts)]
    offer = render_facts(
        style, "offer", (*LINES, "bare", "bare", "rows"), sections["offer"]
    )
    is_sold_out = (
        "availability" in shown and shown["availability"].typed == "OutOfStock"
    )
    if not is_sold_out and style.vertical in ("product", "camera", "book"):
        offer += tag("button", "buy", escape(style.word("buy")))
    if "price" in shown and "price" in style.fields:
        dollars = float(shown["price"].typed) / int(style.word("rate"))
        offer += render_other_offers(writer, dollars, is_sold_out)
    facts = render_heading(style, "details") * style.chance("facts heading", 0.5)
    facts += render_facts(style, "facts", BLOCKS, sections["facts"])
    first = [
        tag("div", "intro", "".join(top[:: -1 if style.chance("kicker", 0.1) else 1]))
    ]
    first.insert(style.pick("gallery", (0, 1)), _render_gallery(writer, shown, name))
    is_article = style.vertical == "article"
    has_text_heading = (
        bool(description) and not is_article and style.chance("text heading", 0.7)
    )
    blocks = {
        "facts": facts,
        "description": render_heading(style, "description") * has_text_heading
        + description,
        "more": render_facts(style, "more", BLOCKS, sections["more"]),
    }
    if style.chance("shipping text", 0.35):
        blocks["shipping"] = render_heading(style, "shipping") + render_prose(writer, 1)
    if style.vertical == "job":
        label = style.translate(style.word("apply"))
        blocks["apply"] = tag("a", "button", label, href="/apply")
    if "ingredients" in shown:
        steps = (
            escape(writer.fill_any("step")) for _ in range(writer.rng.randint(3, 8))
        )
        blocks["recipe"] = render_ingredients(writer, shown["ingredients"])
        blocks["recipe"] += render_heading(style, "method")
        blocks["recipe"] += tag("ol", "steps", "".join(f"<li>{s}</li>" for s in steps))
    if style.vertical == "movie" and style.chance("cinema", 0.4):
        blocks["showtimes"] = render_showtimes(writer)
    if style.vertical == "nbaplayer":
        row = "<tr><td>{2001-2020}</td>" + "<td>{0-30}.#</td><td>{40-290}</td>" * 2
        heads = "".join(f"<th>{text}</th>" for text in ("", "PPG", "REB", "MIN", "AST"))
        seasons = "".join(
            writer.fill(row + "</tr>") for _ in range(writer.rng.randint(1, 8))
        )
        blocks["stats"] = f"<table><tr>{heads}</tr>{seasons}</table>"
    if style.chance("carousel first", 0.25):
        blocks["related"] = render_heading(style, "related") + render_cards(
            writer, rows, "also", 4, name
        )
    rest = [
        tag("div", key, blocks[key]) + render_padding(writer, key)
        for key in style.order("blocks", blocks)
    ]
    return "".join(
        [*first, tag("div", "buy-box", offer), *rest, _render_reviews(writer)]
    )


def _make_suffix(writer: Writer) -> str:
    """What a site adds to a name in its heading, and is no part of the name."""
    forms = _SUFFIXES.get(writer.style.vertical)
    if not forms or writer.style.owner_field or not writer.style.chance("suffix", 0.45):
        return ""
    return writer.fill(writer.style.pick("suffix form", forms.split("|")))


def _render_gallery(writer: Writer, shown: Record, name: str) -> str:
    style, tag = writer.style, writer.style.tag
    if style.chance("no image", 0.12):
        return ""
    source = (
        shown["image_url"].values[0]
        if "image_url" in shown
        else make_image_path(writer)
    )
    attributes = {
        "src": source,
        "alt": name * style.chance("alt", 0.7),
        "width": style.pick("width", ("", "", "300", "600")),
        "itemprop": itemprop(style, "image_url"),
    }
    if not (style.old or attributes["itemprop"]) and style.chance("lazy", 0.15):
        attributes |= {"src": "/static/blank.gif", "data-src": source}
    html = tag("img", "badge", src="/static/new.png") * (writer.rng.random() < 0.15)
    html += tag("img", "image_url", **attributes)
    for _ in range(writer.rng.randint(1, 4) * style.chance("thumbnails", 0.5)):
        html += tag("img", "thumb", src=make_image_path(writer), alt=attributes["alt"])
    return tag("div", "gallery", html)


def _render_reviews(writer: Writer) -> str:
    style, tag = writer.style, writer.style.tag
    if style.vertical in ("job", "event", "property") or style.chance(
        "no reviews", 0.35
    ):
        return ""
    html = render_heading(style, "reviews")
    if style.chance("bare reviews", 0.4):
        return tag("section", "", html + render_prose(writer, writer.rng.randint(1, 3)))
    for _ in range(writer.rng.randint(1, 6)):
        by = f"{style.word('by')} " * style.chance("review by", 0.5)
        by += tag("span", "author", escape(writer.fill("{person}")))
        date = tag("span", "date", escape(writer.fill("{date}")))
        html += tag("div", "review", f"{by} {date}{render_prose(writer, 1)}")
    return tag("div", "reviews", html)
