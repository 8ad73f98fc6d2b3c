"""HTML as flat lists of elements and visible text nodes."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from zlib import crc32

from lxml import etree

# Several times what the largest real pages need.
MAX_TAGS = 250_000  # counted before parsing, as "<"
MAX_ATTRIBUTES = 5000  # of one element
MAX_DEPTH = 1000
MAX_ELEMENTS = 50_000
MAX_NODES = 30_000

_CHUNK_LENGTH = 2000  # characters: far more than any value has
_SKIPPED_TAGS = frozenset(
    {"script", "style", "svg", "template", "select", "textarea", "iframe", "noscript"}
)
INLINE_TAGS = frozenset(
    [
        "a",
        "abbr",
        "acronym",
        "b",
        "bdi",
        "big",
        "cite",
        "code",
        "dfn",
        "em",
        "font",
        "i",
        "ins",
        "kbd",
        "mark",
        "nobr",
        "q",
        "samp",
        "small",
        "span",
        "strong",
        "sub",
        "sup",
        "tt",
        "u",
        "var",
    ]
)
_VOID_TAGS = ("source", "track", "embed", "keygen")  # that libxml2 leaves open
_ANNOTATION_TAGS = ("rt", "rp", "rtc")
_TRANSPARENT_TAGS = ("wbr", "ruby", "rb")  # no break in a text node
# libxml2 nests their children in a <source>. An XPath that steps to a descendant, not
# to a child, works both in parsel and in a browser.
MEDIA_TAGS = ("picture", "video", "audio")
_NEEDS_NORMALIZING = re.compile(
    f"<(?:{'|'.join(_VOID_TAGS + _ANNOTATION_TAGS + _TRANSPARENT_TAGS)})", re.I
)
# Those that can hide, disable or strike out an element.
PRESENTATION_ATTRIBUTES = frozenset(
    {"class", "style", "hidden", "disabled", "aria-hidden", "aria-disabled"}
)
_INVISIBLE_CHARACTERS = re.compile(
    "[\u00ad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]"
)
_STABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*\d{0,2}")
_PLAIN_TAG = re.compile(r"[a-z][a-z0-9-]*")
_LONG_TAG = re.compile(rb"<[a-zA-Z][^<>]{%d}" % (3 * MAX_ATTRIBUTES))
_local = threading.local()


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    parent: Element | None
    source: Any  # the lxml element
    position: int  # among the siblings with this tag, from 1
    depth: int
    path: int  # hashes the tags and first classes from the root, without positions
    classes: tuple[str, ...]
    start: int  # it holds nodes[start:end]
    end: int = 0

    def get(self, attribute: str) -> str:
        return self.source.get(attribute) or ""

    @property
    def is_plain(self) -> bool:
        """Whether the tag can be written as it is in a selector."""
        return _PLAIN_TAG.fullmatch(self.tag) is not None

    def iter_ancestors(self, below: Element | None = None) -> Iterator[Element]:
        """This element and its ancestors, up to the root or the child of `below`."""
        element: Element | None = self
        while element is not None and element is not below:
            yield element
            element = element.parent

    def list_lineage(self, below: Element | None = None) -> list[Element]:
        """The same elements, from the top down."""
        return list(self.iter_ancestors(below))[::-1]

    def xpath(self, below: Element | None = None) -> str:
        return "".join(
            f"/{ancestor._format_xpath_step()}" for ancestor in self.list_lineage(below)
        )

    def _format_xpath_step(self) -> str:
        if self.is_plain:
            axis = "/" if self.parent and self.parent.tag in MEDIA_TAGS else ""
            return f"{axis}{self.tag}[{self.position}]"
        return f"*[{self.source.getparent().index(self.source) + 1}]"

    def find_container(self, start: int, end: int) -> Element:
        """The nearest element, from this one up, that holds nodes[start:end]."""
        element = self
        while element.parent and not element.start <= start <= end <= element.end:
            element = element.parent
        return element


@dataclass(slots=True)
class TextNode:
    text: str
    element: Element
    spaced: bool  # whether a reader sees a gap before it
    line: int  # blocks and <br> start a new one


class Tree:
    def __init__(self, html: str) -> None:
        """Raises ValueError for a page that is past one of the limits."""
        self.elements: list[Element] = []
        self.nodes: list[TextNode] = []
        self._captions: dict[int, int | None] = {}
        if (root := _parse(html)) is not None:
            # libxml2 puts what follows </html> into further roots.
            for sibling in (root, *root.itersiblings()):
                if len(html) > _CHUNK_LENGTH or _NEEDS_NORMALIZING.search(html):
                    _normalize_elements(sibling)
                self._read(sibling)

    def get_text(self, start: int, end: int) -> str:
        """nodes[start:end] as a reader sees them. Digits in two tags stay apart."""
        joined = ""
        for node in self.nodes[start:end]:
            needs_space = node.spaced or (
                joined[-1:].isdigit() and node.text[0].isdigit()
            )
            joined += " " + node.text if joined and needs_space else node.text
        return joined

    def find_label_node(self, start: int) -> int | None:
        """The nearest node with a letter before nodes[start], past any colon."""
        if start not in self._captions:
            self._captions[start] = None
            for index in range(start - 1, max(start - 4, -1), -1):
                if any(map(str.isalpha, self.nodes[index].text)):
                    self._captions[start] = index
                    break
        return self._captions[start]

    def _read(self, root: Any) -> None:
        """One loop with no helper, as every page and scanned region passes here."""
        elements, nodes = self.elements, self.nodes
        element: Element | None = None  # the innermost open one
        tag_counts: list[dict[str, int]] = [{}]
        has_space = is_new_line = True
        line = nodes[-1].line if nodes else 0
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, source in walk:
            if event == "start":
                tag, siblings, depth = source.tag, tag_counts[-1], len(tag_counts) - 1
                if depth > MAX_DEPTH:
                    raise _create_limit_error(MAX_DEPTH, "levels of nested elements")
                if len(elements) == MAX_ELEMENTS:
                    raise _create_limit_error(MAX_ELEMENTS, "elements")
                position = siblings[tag] = siblings.get(tag, 0) + 1
                tag_counts.append({})
                # The classes of <html> and <body> often name the page itself.
                names = source.get("class") if depth > 1 else None
                classes = get_stable_names(names) if names else ()
                step = f"/{tag}.{classes[0] if classes else ''}".encode()
                path = crc32(step, element.path if element else 0)
                element = Element(
                    tag, element, source, position, depth, path, classes, len(nodes)
                )
                elements.append(element)
                if tag in _SKIPPED_TAGS:
                    walk.skip_subtree()
                    continue
                raw = source.text
            elif element:
                tag_counts.pop()
                element.end = len(nodes)
                tag, element, raw = element.tag, element.parent, source.tail
            if tag not in INLINE_TAGS:
                has_space = is_new_line = True
            if raw and element:
                if not raw.isspace() and (text := normalize_text(raw)):
                    if len(nodes) == MAX_NODES:
                        raise _create_limit_error(MAX_NODES, "text nodes")
                    line, is_new_line = line + is_new_line, False
                    spaced = has_space or raw[0].isspace()
                    nodes.append(TextNode(text, element, spaced, line))
                has_space = raw[-1].isspace()


def normalize_text(text: str) -> str:
    if not text.isascii():
        shown = _INVISIBLE_CHARACTERS.sub("", text)
        text = "".join(
            [unicodedata.normalize("NFC", block) for block in _split_chunks(shown)]
        )
    return " ".join(text.split())


def _split_chunks(text: str) -> list[str]:
    """To normalise one at a time, as a run of accents takes quadratic time."""
    return [
        text[offset : offset + _CHUNK_LENGTH]
        for offset in range(0, len(text), _CHUNK_LENGTH)
    ]


@lru_cache(maxsize=4096)
def get_stable_names(attribute: str) -> tuple[str, ...]:
    """The class names or id that are safe in a selector and not a serial number."""
    return tuple(filter(_STABLE_NAME.fullmatch, attribute.split()))


def _parse(html: str) -> Any:
    source = html.encode(errors="replace")
    if source.count(b"<") > MAX_TAGS:
        raise _create_limit_error(MAX_TAGS, "tags")
    if _LONG_TAG.search(source):
        counter = _AttributeCounter()
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=counter)
        etree.fromstring(source, parser)
    return etree.fromstring(source, _get_parser())


def _normalize_elements(root: Any) -> None:
    """Closes void elements as HTML does, and removes ruby annotations and <wbr>."""
    elements = list(root.iter(*_VOID_TAGS, *_ANNOTATION_TAGS, *_TRANSPARENT_TAGS))
    if not elements:
        return
    for element in elements:
        if element.tag in _VOID_TAGS and (element.text or len(element)):
            # An empty copy takes its position, and stripping it keeps its content.
            copy = element.makeelement(element.tag)
            for name, value in element.items():
                with suppress(ValueError):  # lxml parses names that it cannot set
                    copy.set(name, value)
            element.addprevious(copy)
            element.tag = _TRANSPARENT_TAGS[0]
    etree.strip_elements(root, *_ANNOTATION_TAGS, with_tail=False)
    etree.strip_tags(root, *_TRANSPARENT_TAGS)


class _AttributeCounter:
    """Builds no tree, in which an element takes quadratic time in its attributes."""

    def start(self, _: str, attributes: Sized) -> None:
        if len(attributes) > MAX_ATTRIBUTES:
            raise _create_limit_error(MAX_ATTRIBUTES, "attributes on one element")

    def close(self) -> None:
        pass


def _create_limit_error(limit: int, what: str) -> ValueError:
    return ValueError(f"it has more than {limit:,} {what}")


def _get_parser() -> Any:
    if not hasattr(_local, "parser"):  # threads that share one take turns on its lock
        _local.parser = etree.HTMLParser(
            encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
        )
    return _local.parser
