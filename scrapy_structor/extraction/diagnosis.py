"""Why a page gave no item. Each reason completes "Pages such as URL ..."."""

import re
from collections.abc import Collection, Sequence

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.tree import Tree
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.verticals import load_built_in_verticals

EXCLUDED = (
    "were left out by STRUCTOR_ALLOW or meta['structor']. Check that the pattern "
    "matches the URLs of the detail pages"
)
NOT_HTML = "were empty or not HTML. Only HTML is read"
FAILED = "could not be read. An error in this log names each"
_NEEDS_JAVASCRIPT = (
    "have almost no text, and seem to be rendered by JavaScript. Fetch them with a "
    "browser, as scrapy-playwright does"
)
_BLOCKED = (
    "are a cookie wall, a login or a robot check. Send the cookies that the site asks "
    "for, or crawl more slowly"
)
_NOT_DETAIL = (
    "look like listings or other pages, and not like one {}. Follow the links to the "
    "detail pages or, if these are detail pages, declare them with STRUCTOR_ALLOW"
)
_NOT_LISTING = (
    "show no main list of products. Follow the links to the shop's categories or, if "
    "these are listings, declare them with STRUCTOR_ALLOW"
)
_BLOCK_PAGE_HEADING = re.compile(
    r"cookie (?:settings|consent|policy)|use\w* cookies|your (?:consent|privacy)"
    r"|captcha"
    r"|before you continue|just a moment|access denied|are you a (?:robot|human)"
    r"|robot check|^(?:log|sign) ?in\b",
    re.IGNORECASE,
)
_MAX_BLOCK_PAGE_NODES = 100
_MAX_APP_SHELL_CHARACTERS = 300


def describe_bad_status(status: int) -> str:
    advice = "The site refuses the crawler" if status in (401, 403, 429) else ""
    return f"had the HTTP status {status}. {advice or 'Only status 200 is read'}"


def explain_no_item(document: Document, verticals: Sequence[ItemSchema]) -> str:
    tree, names = document.tree, " or ".join(schema.name for schema in verticals)
    if _is_block_page(tree, ("title", "h1")):
        return _BLOCKED
    types = {span.entity for span in document.spans}
    if all(types.isdisjoint(schema.schema_types) for schema in verticals):
        for other in load_built_in_verticals():
            if types & {other.name, f"{other.name}posting"}:
                return (
                    f"have markup of the vertical {other.name}, not of {names}. "
                    f"Set STRUCTOR_VERTICAL to {other.name!r}"
                )
    text_length = sum(len(node.text) for node in tree.nodes)
    if text_length < _MAX_APP_SHELL_CHARACTERS and any(
        element.tag == "script" for element in tree.elements
    ):
        return _NEEDS_JAVASCRIPT
    if _is_block_page(tree, ("h2",)):
        return _BLOCKED
    is_listing = all(schema.is_listing for schema in verticals)
    return _NOT_LISTING if is_listing else _NOT_DETAIL.format(names)


def _is_block_page(tree: Tree, heading_tags: Collection[str]) -> bool:
    headings = (node.text for node in tree.nodes if node.element.tag in heading_tags)
    return len(tree.nodes) < _MAX_BLOCK_PAGE_NODES and any(
        map(_BLOCK_PAGE_HEADING.search, headings)
    )
