"""A description or an article's body, with the boxes that sites put inside one."""

from html import escape

from .formats import Writer
from .page import choose_topics, render_links, render_prose
from .records import make_image_path
from .widgets import render_buttons, render_duties


def render_long_text(writer: Writer) -> tuple[str, str]:
    """Return the HTML of the text with its boxes, and of the text alone."""
    style, rng = writer.style, writer.rng
    is_article = style.vertical == "article"
    blocks = []
    for index in range(rng.randint(2, 9) if is_article else rng.choice((1, 1, 2, 3))):
        if index and rng.random() < 0.2:
            tag = style.pick("subheading", ("h2", "h3", "h4"))
            blocks.append(f"<{tag}>{escape(writer.fill_any('product'))}</{tag}>")
        blocks.append(render_prose(writer, 1, is_description=True))
        if rng.random() < (0.1 if is_article else 0.3):
            patterns = rng.choices(style.words("bullets"), k=rng.randint(2, 5))
            items = (f"<li>{escape(writer.fill(text))}</li>" for text in patterns)
            blocks.append(f"<ul>{''.join(items)}</ul>")
    if style.vertical == "job":
        blocks.append(render_duties(writer))
    text = "".join(blocks)
    for _ in range(rng.randint(0, 3 if is_article else 1)):
        blocks.insert(rng.randint(1, len(blocks)), _render_box(writer))
    return style.tag("div", "prose", "".join(blocks)), text


def _render_box(writer: Writer) -> str:
    style, tag = writer.style, writer.style.tag
    match writer.rng.choice(
        ("share", "share", "advert", "related", "figure", "signup")
    ):
        case "share":
            return tag("div", "share", render_buttons(writer, 3))
        case "advert":
            return tag("div", "advert", escape(style.word("advert")))
        case "related":
            heading = tag("strong", "heading", escape(style.word("related")))
            links = render_links(writer, "links", choose_topics(writer, 3))
            return tag(style.pick("box", ("aside", "div")), "related", heading + links)
        case "figure":
            credit = escape(f"{style.word('photo')}: {writer.fill('{person}')}")
            image = tag("img", "", src=make_image_path(writer))
            return f"<figure>{image}<figcaption>{credit}</figcaption></figure>"
    form = (
        f"<p>{escape(style.word('newsletter'))}</p><input>{render_buttons(writer, 1)}"
    )
    return tag("form", "newsletter", form)
