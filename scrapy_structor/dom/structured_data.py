"""The values and property names in JSON-LD, microdata and <meta> tags."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import islice
from typing import Any

from w3lib.html import replace_tags
lazy from json_repair import repair_json

from scrapy_structor.dom.tree import Element, normalize_text

type Entity = dict[str, list[str]]  # by property: {"Product.offers.price": ["9.99"]}
type Node = dict[str, Any]  # a JSON-LD object

JSON_LD = "application/ld+json"
_MAX_DEPTH = 5
_MAX_VALUES = 2000
_MAX_RAW_TEXT = 2000  # far longer than any value
_MAX_LONG_TEXT = 100_000
_LONG_TEXT_PROPERTIES = ("description", "articleBody")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_BLOCK_TAG = re.compile(r"</?(?:p|br|div|li|h[1-6]|t[dhr]|d[dt])\b[^<>]*>", re.I)
_MAX_SCOPE_DEPTH = 64
_MAX_NAME = 200  # a name is repeated in the path of each value below it
_MARKUP = re.compile(
    r"""<script\b.*?(?:</script\s*>|\Z)|<meta\b[^<>]*>|\sitemscope\b(?:="\w*")?"""
    r"""|\s(?:item(?:prop|type)|property|typeof)=(?:"[^"<]*"|'[^'<]*'|[^\s>]*)""",
    re.DOTALL | re.IGNORECASE,
)
_ADDRESS_PARTS = ("streetAddress", "addressLocality", "addressRegion", "postalCode")
_MAX_TYPES = 3  # of one object
_MAX_REPAIR_LENGTH = 20_000  # json_repair is pure Python
_MAX_REPAIR_OBJECTS = 300
_DECODER = json.JSONDecoder(strict=False, parse_float=str)
_ESCAPED_START = re.compile(r"\{\s*+&(?:quot|#0?34|#x22);")
_WRAPPER = re.compile(r"<!\[CDATA\[|\]\]>|<!--(?=\s*+[{\[/])|-->(?=\s*+\Z)")
_COMMENT = r"(?<!:)//[^\n{]*+|/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)"
# Strings are matched so that the comments and trailing commas in them are kept.
_STRING_OR_INVALID_TOKEN = re.compile(
    rf'"(?:[^"\\]|\\.)*+"?|{_COMMENT}|,(?=\s*+[,}}\]])', re.DOTALL
)
_ESCAPE = re.compile(r"""(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\(['&])|\\""")
_ZERO_FIELD = re.compile(r"(?<=[A-Z])0+(?:\.0+)?[YMDHS]")  # "P0Y0M0DT0H15M0.000S"
_DOCUMENT_START = re.compile(r"[{\[]")
_VOCABULARY = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)")
_LIST_PRICE_TYPE = re.compile(r"ListPrice|Strikethrough|RegularPrice|MSRP|SRP")
_PART_PROPERTIES = (
    ".offers",
    ".priceSpecification",
    ".hasVariant",
    ".aggregateRating",
    ".address",
    ".location",
    ".jobLocation",
    ".baseSalary",
    ".image",
)


def remove_structured_data(html: str) -> str:
    """The same page, with nothing left that names a property."""
    return _MARKUP.sub("", html)


def is_json_ld(element: Element) -> bool:
    """Whether it is a JSON-LD script, whatever its type's case and parameters."""
    if element.tag != "script":
        return False
    media_type = element.get("type").lower()
    return "ld+json" in media_type or "json+ld" in media_type


def parse_json_ld_entities(script: str) -> list[Entity]:
    documents = decode_json_ld(script)
    return get_entities(documents, index_nodes(documents))


def decode_json_ld(script: str) -> list[Any]:
    """Return the documents in a script, repairing the syntax errors that sites make."""
    try:
        return [_DECODER.decode(script.strip().rstrip(";"))]
    except RecursionError:
        return []
    except ValueError:
        pass
    if _ESCAPED_START.search(script, 0, 200):
        script = unescape(script)
    script = _STRING_OR_INVALID_TOKEN.sub(_repair_token, _WRAPPER.sub("", script))
    documents = []
    end = 0
    with suppress(ValueError, RecursionError):
        while start := _DOCUMENT_START.search(script, end):
            try:
                document, end = _DECODER.raw_decode(script, start.start())
            except ValueError:  # unescaped quotes, missing commas, single quotes
                remainder = script[start.start() :]
                if _is_repairable(remainder):
                    documents.append(_DECODER.decode(repair_json(remainder)))
                break
            documents.append(document)
    return documents


def _is_repairable(script: str) -> bool:
    """A truncated script is not, because its last value would be wrong."""
    return (
        len(script) <= _MAX_REPAIR_LENGTH
        and script.count("{") <= _MAX_REPAIR_OBJECTS
        and script.rstrip("; \t\r\n").endswith(("}", "]"))
    )


def _repair_token(token: re.Match[str]) -> str:
    if not token[0].startswith('"'):
        return ""
    return _ESCAPE.sub(lambda escape: escape[1] or escape[2] or "\\\\", token[0])


def index_nodes(documents: list[Any]) -> dict[str, Node]:
    """Return the objects by `@id`, each with the properties of all its definitions."""
    nodes_by_id: dict[str, Node] = defaultdict(dict)
    pending = list(documents)
    for value in islice(pending, _MAX_VALUES):
        if isinstance(value, dict):
            if isinstance(node_id := value.get("@id"), str):
                node = nodes_by_id[node_id]
                node.update({key: value[key] for key in value if key not in node})
            value = value.values()
        elif not isinstance(value, list):
            continue
        pending += (child for child in value if isinstance(child, dict | list))
    return nodes_by_id


def get_entities(documents: list[Any], nodes_by_id: dict[str, Node]) -> list[Entity]:
    """Return one entity for each type of each top-level object."""
    entities: list[Entity] = []
    remaining_count = _MAX_VALUES
    for node in _iter_top_nodes(documents, _MAX_DEPTH):
        for type_name in _get_type_names(node):
            by_path = defaultdict(list)
            values = iter_leaves(node, type_name, nodes_by_id, _MAX_DEPTH)
            for path, text in islice(values, remaining_count):
                remaining_count -= 1
                if text:
                    by_path[path].append(text)
            _add_total_time(by_path)
            entities.append(by_path)
            if not remaining_count:
                return entities
    return entities


def _iter_top_nodes(value: Any, depth: int) -> Iterator[Node]:
    if isinstance(value, list) and depth:
        for entry in value:
            yield from _iter_top_nodes(entry, depth - isinstance(entry, list))
    elif isinstance(value, dict) and depth:
        yield value
        for key in ("@graph", "mainEntity"):
            yield from _iter_top_nodes(value.get(key), depth - 1)


def _get_type_names(node: Node) -> list[str]:
    declared = node.get("@type") or node.get("type")
    types = declared[:_MAX_TYPES] if isinstance(declared, list) else [declared]
    return list(dict.fromkeys(map(_get_type_name, types))) or [""]


def get_property_path(element: Element) -> str:
    """What microdata or a <meta> tag calls the element's value, in the same form."""
    names: list[str] = []
    scope_type = ""
    for ancestor in islice(element.iter_ancestors(), _MAX_SCOPE_DEPTH):
        name = ancestor.get("itemprop") or ancestor.get("property")
        is_scope = ancestor.source.get("itemscope") is not None or ancestor.get(
            "itemtype"
        )
        if name.strip() and (is_scope or not names):
            names.append(name.split(maxsplit=1)[0][:_MAX_NAME])
        elif is_scope and names:
            scope_type = _get_type_name(ancestor.get("itemtype"))
            break
    if not names and element.tag == "meta":
        names.append(element.get("name")[:_MAX_NAME])
    return ".".join([scope_type, *names[::-1]]) if names else ""


def _add_total_time(values: dict[str, list[str]]) -> None:
    """Many recipes give only the parts of schema.org's totalTime."""
    parts = [*values.get("Recipe.prepTime", ()), *values.get("Recipe.cookTime", ())]
    if len(parts) == 2:
        values.setdefault("Recipe.totalTime", [_ZERO_FIELD.sub("", " + ".join(parts))])


def _join_address(postal: dict[str, Any], path: str) -> str:
    """A street alone is no address. A job's location is its town and region."""
    names = _ADDRESS_PARTS[1:3] if ".jobLocation" in path else _ADDRESS_PARTS
    if not path.endswith(".address"):
        return ""
    stated = (postal.get(name) for name in names)
    texts = (str(part) for part in stated if isinstance(part, str | int))
    parts = (part.strip() for text in texts for part in text.split(","))
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _get_type_name(declared: Any) -> str:
    return _strip_vocabulary(str(declared or "").rstrip("/").rpartition("/")[2])


def _strip_vocabulary(term: str) -> str:
    """Return "name" for "schema:name" and "https://schema.org/name"."""
    return (_VOCABULARY.sub("", term) if ":" in term else term)[:_MAX_NAME]


def _resolve_reference(node: Node, path: str, nodes_by_id: dict[str, Node]) -> Node:
    """Add the target's name and URL or, for a part such as an offer, all of it."""
    target = nodes_by_id.get(str(node["@id"]), {})
    if "." not in path:
        return node
    if path.endswith(_PART_PROPERTIES):
        return target | node
    return {key: target[key] for key in ("name", "url") if key in target} | node


def _rename_list_price(node: Node) -> Node:
    """Keep a specification's price before the discount apart from the current one."""
    if not _LIST_PRICE_TYPE.search(str(node["priceType"])[:_MAX_NAME]):
        return node
    return {"listPrice" if key == "price" else key: node[key] for key in node}


def is_long_text_property(path: str) -> bool:
    return path.partition(".")[2] in _LONG_TEXT_PROPERTIES


def _clean_text(raw: str, is_long_text: bool) -> str:
    """Remove tags and entities. Long text keeps a newline between its blocks."""
    text = raw[: _MAX_LONG_TEXT if is_long_text else _MAX_RAW_TEXT]
    text = unescape(unescape(text))  # many sites escape twice
    if not is_long_text:
        return normalize_text(replace_tags(text, " ") if "<" in text else text)
    if "<" in text:
        text = _TAG.sub("", _BLOCK_TAG.sub("\n", text.replace("\n", " ")))
    return "\n".join(filter(None, map(normalize_text, text.splitlines())))


def iter_leaves(
    value: Any, path: str, by_id: dict[str, Any], depth: int
) -> Iterator[tuple[str, str]]:
    """Every step yields, so that the caller's count also bounds circular references."""
    if isinstance(value, str | int) and not isinstance(value, bool):
        yield path, _clean_text(str(value), is_long_text_property(path))
        return
    yield path, ""
    if isinstance(value, list) and depth:
        for entry in value:
            yield from iter_leaves(entry, path, by_id, depth - isinstance(entry, list))
    elif isinstance(value, dict) and depth:
        for keyword in ("@value", "@list", "@set"):
            if keyword in value:
                yield from iter_leaves(value[keyword], path, by_id, depth - 1)
                return
        if "@id" in value:
            value = _resolve_reference(value, path, by_id)
            # An enumeration member or an image may be given as a node's identifier.
            if len(value) == 1 and path.endswith((".availability", ".image")):
                yield from iter_leaves(value["@id"], path, by_id, depth - 1)
        if "priceType" in value:
            value = _rename_list_price(value)
        if address := _join_address(value, path):
            yield from iter_leaves(address, path, by_id, depth)
        for key, child in value.items():
            if not key.startswith("@") and key != "mainEntity":
                child_path = f"{path}.{_strip_vocabulary(key)}"
                yield from iter_leaves(child, child_path, by_id, depth - 1)
