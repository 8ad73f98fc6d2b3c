"""Rendering an untrusted page as sanitized HTML.

Each text node and element carries its index in the model's tree, so a click means the
same node on both sides, however the browser repairs the HTML.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from importlib.resources import files
from urllib.parse import urljoin

import nh3

from scrapy_structor.dom.tree import Element, normalize_text
from scrapy_structor.labelling.inspector import PageInspector, get_property_name

_PAGE_TAG_NAMES = (
    "a abbr address article aside b bdi big blockquote br caption center cite code dd "
    "del div dl dt em figcaption figure font footer h1 h2 h3 h4 h5 h6 header hr i img "
    "ins li main nav ol p pre s section small span strike strong sub sup table tbody "
    "td tfoot th thead time tr u ul"
)
_PAGE_TAGS = frozenset(_PAGE_TAG_NAMES.split())
_INLINE_TAGS = ("button", "input", "label", "mark", "nobr", "picture", "q", "wbr")
_UNWRAPPED_TAGS = ("html", "head", "body", "title", "meta", "base", "col", "colgroup")
_VOID_TAGS = ("br", "hr", "img", "link")
_VISIBLE_EMPTY_TAGS = ("br", "hr", "td", "th")
_CUSTOM_TAGS = {"s-text", "s-image", "s-properties"}
_BASIC_ATTRIBUTES = {
    *("data-node", "data-element", "data-property"),
    *("alt", "colspan", "rowspan", "dir", "lang"),
}
_STYLE_ATTRIBUTES = {
    *("class", "id", "style", "hidden", "width", "height", "align", "valign"),
    *("bgcolor", "color", "size", "cellpadding", "cellspacing", "media"),
}
_MAX_IMAGE_NAME_LENGTH = 40


def build_security_policy(with_styles: bool) -> str:
    """Return the Content-Security-Policy, which holds even if the sanitizer fails."""
    schemes = " http: https:" if with_styles else ""
    return (
        f"default-src 'none'; style-src 'unsafe-inline'{schemes}; "
        f"img-src data:{schemes}; font-src data:{schemes}; "
        f"base-uri {schemes or "'none'"}; form-action 'none'; frame-ancestors 'self'; "
        "sandbox allow-same-origin"  # the parent page's script handles the clicks
    )


class PageRenderer:
    def __init__(
        self, inspector: PageInspector, with_styles: bool, with_images: bool
    ) -> None:
        """`with_styles` loads the page's style sheets and images instead of plain.css.

        Without it, `with_images` shows each image's name.
        """
        self._inspector, self._tree = inspector, inspector.tree
        self._with_styles, self._with_images = with_styles, with_images
        self._pending_nodes: dict[Element, deque[int]] = defaultdict(deque)
        for index, node in enumerate(self._tree.nodes):
            self._pending_nodes[node.element].append(index)

    def render(self) -> str:
        names = ["highlights.css", *([] if self._with_styles else ["plain.css"])]
        static = files(__package__) / "static"
        css = "".join((static / name).read_text("utf-8") for name in names)
        base = (
            f'<base href="{escape(self._get_base_url())}">' if self._with_styles else ""
        )
        body = self._sanitize(
            "".join([*self._render_body(), *self._render_properties()])
        )
        return (
            f"<!DOCTYPE html><html{self._format_root_attributes('html')}><head>"
            f'<meta charset="utf-8">{base}<style>{css}</style></head>'
            f"<body{self._format_root_attributes('body')}>{body}</body></html>"
        )

    def _sanitize(self, html: str) -> str:
        tags, attributes = {*_PAGE_TAGS, *_CUSTOM_TAGS}, {"*": {*_BASIC_ATTRIBUTES}}
        if self._with_styles:
            tags |= {"link", "style"}
            attributes["*"] |= _STYLE_ATTRIBUTES
            attributes |= {"img": {"src"}, "link": {"href"}}
        return nh3.clean(
            html,
            tags=tags,
            clean_content_tags={"script"},
            attributes=attributes,
            set_tag_attribute_values={"link": {"rel": "stylesheet"}},
            url_schemes={"http", "https", "data"},
            link_rel=None,
        )

    def _render_body(self) -> Iterator[str]:
        stack: list[tuple[Element, str]] = []  # open elements, with their end tags

        def close_elements(parent: Element | None) -> Iterator[str]:
            while stack and stack[-1][0] is not parent:
                element, end_tag = stack.pop()
                yield end_tag
                if element.parent:
                    yield self._render_text(element.source.tail, element.parent)

        for index, element in enumerate(self._tree.elements):
            yield from close_elements(element.parent)
            if tag := self._choose_tag(element):
                yield f'<{tag} data-element="{index}"{_format_attributes(element)}>'
            if tag == "style":
                yield element.source.text or ""
            elif tag == "s-image":
                yield escape(_get_image_name(element))
            elif _is_number_input(element):
                yield escape(element.get("value"))
            elif element.tag != "title":
                yield self._render_text(element.source.text, element)
            stack.append(
                (element, f"</{tag}>" if tag and tag not in _VOID_TAGS else "")
            )
        yield from close_elements(None)

    def _render_properties(self) -> Iterator[str]:
        """Values in the title, `<meta>` tags and scripts can be picked too."""
        yield "<s-properties><h2>Not shown on the page</h2><dl>"
        for element in self._tree.elements:
            if element.tag == "title":
                title = self._render_text(element.source.text, element)
                yield f"<dt>title</dt><dd>{title}</dd>"
        for index, span in enumerate(self._inspector.properties):
            yield f"<dt>{escape(get_property_name(span))}</dt>"
            yield f'<dd><span data-property="{index}">{escape(span.text)}</span></dd>'
        yield "</dl></s-properties>"

    def _render_text(self, raw_text: str | None, element: Element) -> str:
        if not (raw_text and normalize_text(raw_text) and self._pending_nodes[element]):
            return ""
        node = self._tree.nodes[index := self._pending_nodes[element].popleft()]
        space = " " if node.spaced else ""
        return f'{space}<s-text data-node="{index}">{escape(node.text)}</s-text>'

    def _choose_tag(self, element: Element) -> str:
        """Return "" to render only the element's content."""
        tag, with_styles = element.tag, self._with_styles
        if tag in ("link", "style"):
            is_style = tag == "style" or "stylesheet" in element.get("rel").lower()
            return tag if with_styles and is_style else ""
        if tag == "img":
            return tag if with_styles else "s-image" if self._with_images else ""
        has_content = element.end > element.start or _is_number_input(element)
        if tag in _PAGE_TAGS:
            return (
                tag if has_content or with_styles or tag in _VISIBLE_EMPTY_TAGS else ""
            )
        if tag in _UNWRAPPED_TAGS or not has_content:
            return ""
        return "span" if tag in _INLINE_TAGS else "div"

    def _find_attribute(self, xpath: str) -> str:
        roots = self._tree.elements[:1]
        return "".join(root.source.xpath(f"string({xpath})") for root in roots)

    def _format_root_attributes(self, tag: str) -> str:
        """The sanitizer takes a fragment, so it would drop them."""
        names = ("lang", "dir", "class", "id") if self._with_styles else ("lang", "dir")
        values = {name: self._find_attribute(f"//{tag}/@{name}") for name in names}
        return "".join(f' {name}="{escape(v)}"' for name, v in values.items() if v)

    def _get_base_url(self) -> str:
        url = self._inspector.page.url
        if url.startswith("file:"):
            url = self._find_attribute("//link[@rel='canonical']/@href") or url
        with suppress(ValueError):
            url = urljoin(url, self._find_attribute("//base/@href"))
        # With any other base, relative URLs would point at our server.
        return url if url.startswith(("http://", "https://")) else "about:blank"


def _format_attributes(element: Element) -> str:
    """The sanitizer filters them."""
    attributes = {k: v for k, v in element.source.items() if re.fullmatch("[a-z]+", k)}
    if element.tag == "img":
        attributes |= {"src": _get_image_url(element), "alt": _get_image_name(element)}
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())


def _get_image_url(image: Element) -> str:
    return image.get("data-src") or image.get("src")  # no lazy loader will run


def _get_image_name(image: Element) -> str:
    file_name = _get_image_url(image).partition("?")[0].rpartition("/")[2]
    return (image.get("alt") or file_name or "image")[:_MAX_IMAGE_NAME_LENGTH]


def _is_number_input(element: Element) -> bool:
    return element.tag == "input" and element.get("type") == "number"
