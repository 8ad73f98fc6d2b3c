"""The ways in which sites lay out captions and values."""

import re
from html import escape
from urllib.parse import quote_plus

from .formats import Fact, Writer
from .markup import get_markup_values, itemprop
from .records import Record
from .style import Style, table

BLOCKS = ("rows", "rows", "columns", "header", "dl", "li", "text", "br", "pairs")
LINES = ("inline", "bare", "bare", "text", "pairs", "li", "strip", "icons")
# A reader knows these without a caption. A lone SKU or translator would be a guess.
_UNLABELLED_FIELDS = re.compile(
    "price|brand|manufacturer|availability|author|publisher|publication_date|engine"
    "|company|location|date_posted|genre|mpaa_rating|team|height|address|phone"
    "|cuisine|website|type|total_time|format|contract|position|runtime|hours|released|country|language"
    "|department|director|salary|pages|date_published|start_date|venue|bedrooms|bathrooms"
    "|floor_area"
)
_INLINE_LAYOUTS = ("text", "br", "inline", "strip")
_COMPACT_LAYOUTS = ("bare", "inline", "strip", "icons")
_PUBLISHED = (
    "{0} ({1})",
    "{0}, {1}",
    "{0}; 1st edition ({1})",
    "{1} by {0}",
    "{0} · {1}",
)
_LINKED = re.compile(
    "author|director|genre|cuisine|brand|manu.*|publisher|comp.*|team|translator|series"
    "|country|writer|department"
)


def render_facts(
    style: Style, section: str, kinds: tuple[str, ...], record: Record
) -> str:
    """The record's facts in the layout that the site uses at `place`."""
    kind, tag = style.pick(f"{section}/layout", kinds), style.tag
    # These layouts often leave a caption and its value in a single text node.
    plain = kind in _INLINE_LAYOUTS and style.chance(f"{section}/plain", 0.6)
    cells = {
        k: _render_value(style, section, k, fact, plain) for k, fact in record.items()
    }
    if {"publisher", "publication_date"} <= set(cells) and style.chance("joined", 0.35):
        form = style.pick("joined form", _PUBLISHED)
        both = cells["publisher"], cells.pop("publication_date")
        cells["publisher"] = form.format(*both)
    if {"author", "translator"} <= set(cells) and style.chance("roles", 0.5):
        role = f" ({escape(style.word('author'))})" * style.chance("own role", 0.5)
        other = f"{cells.pop('translator')} ({escape(style.word('translator'))})"
        cells["author"] += f"{role}, {other}"
    if not cells:
        return ""
    rows = [
        (key, render_caption(style, key, section), cell) for key, cell in cells.items()
    ]
    if kind in ("rows", "columns", "header"):
        head = style.pick(f"{section}/head", ("th", "td"))
        heads = [tag(head, "caption", text) for _, text, _ in rows]
        data = [tag("td", "value", cell) for cell in cells.values()]
        lines = [a + b for a, b in zip(heads, data, strict=True)]
        if kind == "columns":
            lines = ["".join(lines[i : i + 2]) for i in range(0, len(lines), 2)]
        elif kind == "header":
            lines = ["".join(heads), "".join(data)]
        return tag("table", "facts", "".join(f"<tr>{line}</tr>" for line in lines))
    if kind == "dl":
        lines = [tag("dt", "caption", a) + tag("dd", "value", b) for _, a, b in rows]
        return tag("dl", "facts", "".join(lines))
    bold = style.pick(f"{section}/bold", ("b", "strong", "span", "label"))
    lines = []
    for key, text, cell in rows:
        struck = key == "regular_price" and _choose_strike_tag(style) != "span"
        if kind == "bare" and key == "author":
            line = f"{style.word('by')} {cell}"
        elif kind == "icons" and key in table("sites")["icons"]:
            line = _render_icon(style, key) + cell
        elif kind in _COMPACT_LAYOUTS and (struck or _is_evident(key, record[key])):
            short = kind != "inline" or style.chance(f"{section}/short", 0.5)
            line = cell if short else f"{text} {cell}"
        elif kind == "pairs":
            line = tag("div", "caption", text) + tag("div", "value", cell)
        else:
            line = f"{text if plain else tag(bold, 'caption', text)} {cell}"
        if kind not in ("br", "inline", "strip"):
            role = key if style.chance(f"{section}/row class", 0.4) else "row"
            line = tag("li" if kind == "li" else "div", role, line)
        lines.append(line)
    gap = style.pick("gap", (" | ", " · ", " &bull; "))
    gaps = {"br": "<br>", "inline": gap, "strip": gap}
    if not plain and style.chance(f"{section}/drawn gaps", 0.5):  # by the style sheet
        lines = (
            [tag("span", "item", line) for line in lines] if kind == "strip" else lines
        )
        gaps["strip"] = " "
    return tag("ul" if kind == "li" else "div", "facts", gaps.get(kind, "").join(lines))


def _is_evident(key: str, fact: Fact) -> bool:
    is_bare_count = key.endswith("rooms") and fact.values[0].isdigit()
    return bool(_UNLABELLED_FIELDS.fullmatch(key)) and not is_bare_count


def render_caption(style: Style, key: str, section: str) -> str:
    text = style.word("msrp" if (style.vertical, key) == ("auto", "price") else key)
    if key == "publisher" and style.english and style.chance("joined", 0.35):
        text = "Published" if style.pick("joined form", _PUBLISHED)[1] == "1" else text
    text = style.translate(text)
    marks = {"zh": "\uff1a", "ja": "\uff1a", "fr": " :"}
    colon = marks.get(style.locale, ":") * style.chance(f"{section}/colon", 0.7)
    return escape(text.upper() if style.chance("capitals", 0.08) else text) + colon


def _render_icon(style: Style, key: str) -> str:
    name = style.pick(f"icon/{key}", table("sites")["icons"][key].split("|"))
    forms = (
        '<i class="fa fa-{}"></i>',
        '<svg><use href="#icon-{}"></use></svg>',
        '<span class="icon icon-{}"></span>',
        "<svg></svg>",
    )
    return style.pick("icon form", forms).format(name) + " "


def _choose_strike_tag(style: Style) -> str:
    return style.pick("strike", ("del", "s", "strike" if style.old else "del", "span"))


def _render_value(style: Style, section: str, key: str, fact: Fact, plain: bool) -> str:
    tag, texts = style.tag, [escape(value) for value in fact.values]
    # Cards describe other things, so they stay out of the page's microdata.
    prop = "" if section.startswith("card") else itemprop(style, key)
    is_amount = key.endswith("price") and any(map(str.isdigit, texts[0]))
    if fact.lines and style.chance("address lines", 0.65 if key == "address" else 0.3):
        lines = [escape(line) for line in fact.lines]
        comma = "," * (fact.values[0] != " ".join(fact.lines))
        if key != "address" or style.chance("address spans", 0.5):
            texts = [f"{comma} ".join(tag("span", "line", line) for line in lines)]
        else:
            texts = [f"{comma}<br> ".join(lines)]
    elif is_amount and not plain and style.chance("split price", 0.3):
        parts = re.split(r"(\d(?:[\d., ]*?\d)??)([.,]\d\d)?(?![., ]?\d)", texts[0])
        small = style.pick("cents tag", ("sup", "span", ""))
        sign, units, cents, tail = (part or "" for part in parts)
        if not (small and cents):
            units, cents = units + cents, ""
        pieces = (("currency", sign), ("units", units), ("", cents), ("currency", tail))
        texts = ["".join(tag("span" if r else small, r, t) for r, t in pieces if t)]
    name, attributes = "span", {"itemprop": prop}
    if prop and fact.typed:
        attributes["content"] = get_markup_values(key, fact)[0]
    if key == "regular_price" and _choose_strike_tag(style) != "span":
        name = _choose_strike_tag(style)
    elif key == "website" and style.chance("link/website", 0.8):
        name, attributes["href"] = "a", "http://" + fact.values[0].split("//")[-1]
    elif key == "phone" and not style.old and style.chance("link/phone", 0.4):
        name, attributes["href"] = "a", "tel:" + re.sub(r"\D", "", fact.values[0])
    elif _LINKED.fullmatch(key) and not plain and style.chance(f"link/{key}", 0.55):
        name, attributes["href"] = "a", "/browse?q=" + quote_plus(fact.values[0])
    elif not prop and (plain or style.chance(f"{section}/unwrapped", 0.4)):
        name = ""
    if name:
        role = key if style.chance(f"{section}/named", 0.65) else "value"
        texts = [tag(name, role, text, **attributes) for text in texts]
    gaps = (", ", ", ", " / ", " | ", " ")[: 5 if name == "a" else 4]
    # "Doe, Jane, Roe, Ann" could not be taken apart by anyone.
    commas = any("," in value for value in fact.values)
    gap = "; " if commas else style.pick("list gap", gaps)
    if (
        key == "author"
        and len(texts) > 1
        and style.english
        and style.chance("and", 0.4)
    ):
        texts[-2:] = [f"{texts[-2]} and {texts[-1]}"]
    return gap.join(texts) + escape(fact.note)


def render_ingredients(writer: Writer, fact: Fact) -> str:
    style, tag = writer.style, writer.style.tag
    kind = style.pick("ingredient layout", ("li", "li", "li", "div", "p", "tr", "br"))
    prop, lines = itemprop(style, "ingredients"), []
    for value in fact.values:
        line = escape(value)
        if kind == "tr" or style.chance("ingredient spans", 0.45):
            found = re.fullmatch(r"([\d½/ ]+) (\S+) (.+)", value)
            parts = found.groups() if found else value.split(" ", 1)
            roles = ("amount", "unit", "ingredient-name") if found else ("food", "rest")
            cell = "td" if kind == "tr" else "span"
            pairs = zip(roles, parts, strict=False)
            line = " ".join(tag(cell, role, escape(part)) for role, part in pairs)
        if style.chance("ingredient boxes", 0.15):
            line = f"<label>▢</label> {line}"
        if kind == "br":
            lines.append(
                (tag("span", "", line, itemprop=prop) if prop else line) + "<br>"
            )
        else:
            lines.append(tag(kind, "ingredient", line, itemprop=prop))
    groups = [lines[:2], lines[2:]] if writer.rng.random() < 0.3 else [lines]
    titles = writer.rng.sample(style.words("sections"), 2)
    html = tag(style.pick("h", ("h2", "h3")), "heading", style.word("ingredients"))
    for title, group in zip(titles, groups, strict=False):
        if len(groups) > 1:
            html += tag(
                style.pick("sub", ("h4", "strong", "p")), "group", escape(title)
            )
        html += tag(
            {"li": "ul", "tr": "table"}.get(kind, "div"), "list", "".join(group)
        )
    return tag("div", "ingredients", html)
