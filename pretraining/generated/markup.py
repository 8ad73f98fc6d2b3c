"""JSON-LD, microdata, Open Graph and page state for a record."""

import json
from collections.abc import Mapping
from typing import Any
from zlib import crc32

from .formats import Fact, Writer
from .records import Record
from .style import Style, table

_TYPES = {
    "offers": "Offer",
    "brand": "Brand",
    "author": "Person",
    "director": "Person",
    "jobLocation": "Place",
    "location": "Place",
    "vehicleEngine": "EngineSpecification",
}
_POSTAL = ("streetAddress", "addressLocality", "addressRegion")


def get_markup_values(field: str, fact: Fact) -> list[str]:
    forms = {"availability": "https://schema.org/{}", "total_time": "PT{}M"}
    return [forms.get(field, "{}").format(fact.typed)] if fact.typed else fact.values


def itemprop(style: Style, field: str) -> str:
    """The property for the element that shows the field, if that is where it goes."""
    if style.markup != "microdata" or not style.is_marked(field):
        return ""
    name = style.fields[field].split(".")[0]
    return "" if name == "offers" else name


def render_schema(
    style: Style,
    record: Record,
    shown: Record,
    extras: Mapping[str, str] = frozendict(),
) -> str:
    """A JSON-LD script, or the microdata that no visible element carries."""
    data: dict[str, Any] = {}
    for field, path in style.fields.items():
        inline = field in shown and itemprop(style, field)
        if field not in record or not style.is_marked(field) or inline:
            continue
        values: list[Any] = get_markup_values(field, record[field])
        if (
            record[field].lines
            and field in shown
            and style.chance("postal address", 0.7)
        ):
            parts = _POSTAL[field == "location" :]
            named = zip(parts, record[field].lines, strict=False)
            values = [{"@type": "PostalAddress", **dict(named)}]
        name, _, inner = path.partition(".")
        if inner:
            kind = {"@type": _TYPES.get(name, "Organization")}
            values = [data.get(name, kind) | {inner: value} for value in values]
        data[name] = values if len(values) > 1 else values[0]
    if "price" in data.get("offers", ()):
        data["offers"]["priceCurrency"] = style.word("currency")
    if style.markup != "json-ld":
        return "".join(_render_microdata(style, *pair) for pair in data.items())
    return _render_script(style, {"@type": style.schema_type, **data, **extras})


def render_site_markup(writer: Writer, title: str) -> str:
    """What a publishing system says of every page, and not of its thing."""
    style, html = writer.style, ""
    is_post = style.vertical in ("article", "job", "recipe")  # there, it would be right
    when = writer.fill("20{15-25}-0{1-9}-1#T09:30:00+00:00")
    if not style.old and style.chance("graph", 0.35):
        firm = {"@type": "Organization", "name": style.site, "url": style.origin}
        page = {
            "@type": style.pick("page type", ("WebPage", "ItemPage")),
            "name": title,
        }
        page |= {} if is_post else {"datePublished": when, "dateModified": when}
        site = {"@type": "WebSite", "name": style.site, "publisher": firm}
        html += _render_script(style, {"@graph": [page, site, firm]})
    if not is_post and style.chance("meta author", 0.25):
        html += style.tag("meta", "", name="author", content=style.site)
        html += style.tag("meta", "", property="article:published_time", content=when)
    if style.chance("meta description", 0.6):
        translate = f"{title}. {writer.fill_any('prose')} {writer.fill_any('prose')}"
        html += style.tag("meta", "", name="description", content=translate)
    return html


def state(style: Style, record: Record, related: list[Record]) -> str:
    """The data that a JavaScript framework leaves in the page."""
    data = {
        "site": {"name": style.site, "locale": style.locale},
        "related": [_build_state_object(style, other) for other in related],
        style.pick("state key", ("product", "item", "data")): _build_state_object(
            style, record
        ),
    }
    text = _dump_json({"props": {"pageProps": data}})
    if style.chance("assigned state", 0.4):
        return f"<script>window.__STATE__ = {text};</script>"
    return f'<script id="__NEXT_DATA__" type="application/json">{text}</script>'


def _build_state_object(style: Style, record: Record) -> dict[str, Any]:
    name = record[style.name_field].values[0]
    data: dict[str, Any] = {"id": crc32(name.encode()), "slug": name.lower()[:12]}
    data["createdAt"] = f"20{10 + len(name) % 14}-03-1{len(name) % 9}"
    for key, fact in record.items():
        named = "name" if key == style.name_field else key
        keys: str = table("sites")["state"].get(named, named)
        *parents, last = style.pick(f"state/{key}", keys.split("|")).split(".")
        holder = data.setdefault(parents[0], {}) if parents else data
        if isinstance(holder, dict):
            values = get_markup_values(key, fact)
            holder[last] = values if len(values) > 1 else values[0]
    return data


def _render_script(style: Style, data: dict[str, Any]) -> str:
    text = _dump_json({"@context": "https://schema.org", **data})
    return style.tag("script", "", text, type="application/ld+json")


def _dump_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False).replace("<", "\\u003c")


def _render_microdata(style: Style, name: str, value: object) -> str:
    if isinstance(value, list):
        return "".join(_render_microdata(style, name, entry) for entry in value)
    if not isinstance(value, dict):
        return style.tag("meta", "", itemprop=name, content=str(value))
    inner = "".join(
        _render_microdata(style, k, v) for k, v in value.items() if k != "@type"
    )
    kind = f"https://schema.org/{value['@type']}"
    return style.tag("div", "", inner, itemprop=name, itemtype=kind)


def open_graph(style: Style, title: str, record: Record) -> str:
    if not style.open_graph:
        return ""
    tags = {"og:site_name": style.site, "og:title": title, "og:type": "website"}
    if "image_url" in record:
        tags |= {"og:type": "product", "og:image": record["image_url"].typed}
        if "price" in record and style.chance("og price", 0.5):
            tags["product:price:amount"] = record["price"].typed
            tags["product:price:currency"] = style.word("currency")
    return "".join(
        style.tag("meta", "", property=k, content=v) for k, v in tags.items()
    )
