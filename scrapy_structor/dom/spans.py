"""The spans of a page that may hold a value: nodes, elements, lists and markup."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from scrapy_structor.dom.blocks import BLOCKS, join_lines, select_lines
from scrapy_structor.dom.embedded_json import iter_embedded_entities
from scrapy_structor.dom.structured_data import (
    Entity,
    decode_json_ld,
    get_entities,
    get_property_path,
    index_nodes,
    is_json_ld,
    is_long_text_property,
    parse_json_ld_entities,
)
from scrapy_structor.dom.tree import Element, Tree, normalize_text
from scrapy_structor.values.text import normalize_key

# A span's source: one of these or "@attribute". The last two precede a property.
NODE, ELEMENT, JSON, EMBEDDED_JSON = "node", "element", "json:", "state:"
PASSAGE = "passage"  # an element of any length. Only a label leads to one.
# Its extent: one entry, neighbouring entries, or all the like entries of the page.
ONE, RUN, ALL = "one", "run", "all"

MAX_SPAN_LENGTH = 500
MAX_PASSAGE = 50_000
_MAX_JOINED_NODES = 14
_MAX_ENTRIES = 80
_MAX_STATE_PLACES = 300
_MAX_JSON_LD_PLACES = 4000
_MIN_NAME_SIMILARITY = 0.4  # by character bigrams
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NAME_PROPERTIES = ("name", "title")
_TITLE_PARTS = re.compile(r" [|–—·-] ")
# Lazy loaders and zoom widgets keep the real URL outside `src`.
_IMAGE_ATTRIBUTES = (
    "src",
    "data-src",
    "data-original",
    "data-original-src",
    "data-lazy",
    "data-lazy-src",
    "data-lazyload",
    "data-echo",
    "data-url",
    "data-image",
    "data-img",
    "data-zoom",
    "data-zoom-image",
    "data-zoom-src",
    "data-large",
    "data-large_image",
    "data-full",
    "data-old-hires",
    "data-flickity-lazyload",
    "data-splide-lazy",
    "nitro-lazy-src",
    "srcset",
    "data-srcset",
    "data-lazy-srcset",
)
IMAGE_SOURCES = frozenset(f"@{name}" for name in _IMAGE_ATTRIBUTES)
_SRCSET_ENTRY = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|\s*+(\d{1,5}(?:\.\d+)?)?[^,]*+)")
_ATTRIBUTES = {
    "meta": ("content",),
    "img": (*_IMAGE_ATTRIBUTES, "alt"),
    "amp-img": ("src", "alt"),
    "source": ("srcset", "data-srcset"),
    "time": ("datetime",),
    "input": (),  # unless it is for a number
}
_SEPARATOR = re.compile(
    r"[^\w:：]*+|[^\w:：]*(?:and|und|et|en|och|[yeiaи]|\([^()]{1,24}\))[^\w:：]*+",
    re.IGNORECASE,
)


@dataclass(slots=True, eq=False)
class Span:
    element: Element  # of its first entry
    source: str
    start: int  # it spans nodes[start:end], which is empty for markup
    end: int
    texts: Sequence[str]
    extent: str = ONE
    property_path: str = ""  # its property name, if it has one
    owner: str = ""  # in a script: the name of the entity that it belongs to
    parts: Sequence[str] = ()  # of an element that joins several nodes: their texts
    entries: Sequence[Span] = ()  # of a list
    siblings: int = 1  # the length of the longest run that it is an entry of

    @property
    def text(self) -> str:
        return ", ".join(self.texts)

    @property
    def is_visible(self) -> bool:
        return self.end > self.start and self.element.tag != "title"

    @property
    def slot(self) -> str:
        """Its XPath without positions, which shift from page to page, hashed."""
        if self.source.startswith((JSON, EMBEDDED_JSON)):
            return self.source
        named = self.property_path if self.element.tag == "meta" else ""
        return f"{self.element.path:x}{self.source[:2]}{self.extent[0]}{named}"

    @property
    def entity(self) -> str:
        """The type of the entity that its markup describes, in lower case."""
        return self.property_path.partition(".")[0].lower()

    def describes_other_entity(self, name: str, types: Collection[str]) -> bool:
        """Whether it belongs to an entity of one of `types` that is not `name`."""
        if not self.owner or self.entity not in types:
            return False
        own, other = (set(pairwise(normalize_key(text))) for text in (self.owner, name))
        return len(own & other) < _MIN_NAME_SIMILARITY * min(len(own), len(other))

    def xpath(self, below: Element | None = None, start: str = "") -> str:
        """Of the elements or attributes that hold it. `start` is that of `below`."""
        attribute = f"/{self.source}" if self.source.startswith("@") else ""
        elements = dict.fromkeys(entry.element for entry in self.entries or [self])
        return " | ".join(
            start + element.xpath(below) + attribute for element in elements
        )


def read_spans(tree: Tree, element: Element, source: str) -> list[Span]:
    """What one element holds in one source."""
    start, end = element.start, element.end
    if source == NODE:
        return [
            Span(element, source, index, index + 1, [node.text])
            for index, node in enumerate(tree.nodes[start:end], start)
            if node.element is element and len(node.text) <= MAX_SPAN_LENGTH
        ]
    if source.startswith(JSON):
        return [span for span in iter_script_spans(element) if span.source == source]
    if source.startswith(BLOCKS):
        text = join_lines(tree, select_lines(tree, element, source))
        return [Span(element, source, start, end, [text])] if text else []
    if source == PASSAGE:
        text = tree.get_text(start, end)
        return [Span(element, source, start, end, [text])] * (
            0 < len(text) <= MAX_PASSAGE
        )
    if source == ELEMENT:
        text = tree.get_text(start, end) if end - start <= _MAX_JOINED_NODES else ""
    elif source.endswith("srcset"):
        text, end = get_largest_image(element.get(source[1:])), start
    else:
        text, end = normalize_text(element.get(source[1:])), start
    return [Span(element, source, start, end, [text])] * (
        0 < len(text) <= MAX_SPAN_LENGTH
    )


def get_largest_image(srcset: str) -> str:
    entries = _SRCSET_ENTRY.findall(srcset.rstrip(", \t\r\n"))
    url, _ = max(entries, key=lambda entry: float(entry[1] or 1), default=("", ""))
    return "" if srcset.startswith("data:") else url.rstrip(",")


def iter_script_spans(script: Element) -> Iterator[Span]:
    return _iter_entity_spans(
        script, JSON, parse_json_ld_entities(script.source.text or "")
    )


def iter_json_ld_spans(tree: Tree) -> Iterator[Span]:
    """An `@id` may refer to an object in another of the page's scripts."""
    documents_by_script = {
        element: decode_json_ld(element.source.text or "")
        for element in tree.elements
        if element.tag == "script" and is_json_ld(element)
    }
    nodes_by_id = index_nodes(list(documents_by_script.values()))
    for script, documents in documents_by_script.items():
        yield from _iter_entity_spans(
            script, JSON, get_entities(documents, nodes_by_id)
        )


def list_embedded_json_spans(tree: Tree) -> list[Span]:
    headings = [element for element in tree.elements if element.tag in ("h1", "title")][
        :4
    ]
    texts = [
        tree.get_text(e.start, min(e.end, e.start + 5))[:MAX_SPAN_LENGTH]
        for e in headings
    ]
    names = [*texts, *(_TITLE_PARTS.split(text)[0] for text in texts)]
    spans = (
        span
        for element in tree.elements
        if element.tag == "script" and not is_json_ld(element) and element.source.text
        for span in _iter_entity_spans(
            element, EMBEDDED_JSON, iter_embedded_entities(element.source.text, names)
        )
    )
    return list(islice(spans, _MAX_STATE_PLACES))


def _iter_entity_spans(
    script: Element, source: str, entities: Iterable[Entity]
) -> Iterator[Span]:
    index = script.start
    for entity in entities:
        names = (
            e[0] for p, e in entity.items() if p.partition(".")[2] in _NAME_PROPERTIES
        )
        owner = next(names, "")
        yield from (
            Span(
                script,
                source + path,
                index,
                index,
                [text],
                property_path=path,
                owner=owner,
            )
            for path, texts in entity.items()
            for text in texts[:_MAX_ENTRIES]
            if len(text) <= MAX_SPAN_LENGTH or is_long_text_property(path)
        )


def group_runs(tree: Tree, entries: Iterable[Span]) -> list[list[Span]]:
    """The entries, grouped wherever only a comma or an "and" stands between them."""
    found: list[list[Span]] = []
    for entry in entries:
        if found and _are_neighbours(tree, found[-1][-1].end, entry.start):
            found[-1].append(entry)
        else:
            found.append([entry])
    return found


def _are_neighbours(tree: Tree, end: int, start: int) -> bool:
    if start - end > 3:
        return False
    for node in tree.nodes[end:start]:
        if len(node.text) > MAX_SPAN_LENGTH or not _SEPARATOR.fullmatch(node.text):
            return False
    return True


def join_as_list(entries: Sequence[Span], extent: str) -> Span:
    first = entries[0]
    texts = [text for entry in entries for text in entry.texts]
    bounds = first.start, entries[-1].end
    named = first.property_path, first.owner
    return Span(
        first.element, first.source, *bounds, texts, extent, *named, entries=entries
    )


def find_spans(tree: Tree) -> list[Span]:
    nodes = [
        Span(node.element, NODE, index, index + 1, [node.text])
        for index, node in enumerate(tree.nodes)
        if len(node.text) <= MAX_SPAN_LENGTH and any(map(str.isalnum, node.text))
    ]
    elements = _list_element_spans(tree)
    properties = _find_property_paths(tree)
    attributes = [
        span
        for element in tree.elements
        if element.tag in _ATTRIBUTES or element in properties
        for span in _iter_attribute_spans(tree, element)
    ]
    stated = iter_json_ld_spans(tree)
    scripted = [*islice(stated, _MAX_JSON_LD_PLACES), *list_embedded_json_spans(tree)]
    if properties:
        for span in chain(nodes, elements, attributes):
            span.property_path = properties.get(span.element, "")
    # Of wrappers with the same text, the innermost stands for all.
    joined = {(p.start, p.end): p for p in elements if p.end - p.start > 1}
    for span in joined.values():
        span.parts = [node.text for node in tree.nodes[span.start : span.end]]
    named = [span for span in attributes if span.property_path]
    lists = _find_lists(
        tree, [*elements[::-1], *nodes[::-1], *named[::-1], *scripted[::-1]]
    )
    lists += _get_section_lists(tree, elements, nodes, lists)
    in_runs = {
        (element.start, element.end): element.siblings
        for element in elements
        if element.siblings > 1
    }
    for span in (*nodes, *joined.values()):
        span.siblings = max(span.siblings, in_runs.get((span.start, span.end), 1))
    return [*nodes, *joined.values(), *attributes, *scripted, *lists]


def _list_element_spans(tree: Tree) -> list[Span]:
    """Wrappers hold the same nodes, whose text is joined once."""
    spans = []
    bounds, found = (0, 0), list[Span]()
    for element in tree.elements:
        if element.start == element.end:
            continue
        if bounds != (bounds := (element.start, element.end)):
            found = read_spans(tree, element, ELEMENT)
            spans += found
        elif found:
            spans.append(Span(element, ELEMENT, *bounds, found[0].texts))
    return spans


def _iter_attribute_spans(tree: Tree, element: Element) -> Iterator[Span]:
    names = _ATTRIBUTES.get(element.tag, ())
    if element.tag == "input" and element.get("type") == "number":
        names = ("value",)  # shown in a box, as a recipe's servings often are
    if element.get("itemprop") or element.get("property"):
        names = ("content", "href", "value", *(n for n in names if n != "content"))
    present_names = set(element.source.keys())
    image_urls: set[str] = set()
    for name in filter(present_names.__contains__, names):
        for span in read_spans(tree, element, f"@{name}"):
            if span.source in IMAGE_SOURCES:
                if span.text in image_urls:
                    continue
                image_urls.add(span.text)
            yield span


def _find_property_paths(tree: Tree) -> dict[Element, str]:
    """Of the elements that name one, and of those inside them."""
    named: dict[Element, str] = {}
    for element in tree.elements:
        source = element.source
        if source.get("itemprop") or source.get("property") or element.tag == "meta":
            named[element] = get_property_path(element)
        elif (parent := element.parent) and parent in named:
            named[element] = named[parent]
    return named


def _find_lists(tree: Tree, reversed_entries: list[Span]) -> list[Span]:
    groups: dict[tuple[object, ...], list[Span]] = defaultdict(list)
    for entry in reversed_entries:
        element = entry.element
        groups[element.path, entry.source, entry.property_path].append(entry)
        if entry.source == ELEMENT and element.parent:  # rows alternate their classes
            groups[element.parent.path, element.tag].append(entry)
            if element.tag == "li" and (element.classes or element.parent.classes):
                # A list's groups may have wrappers that differ.
                groups[element.parent.classes[:1], element.classes[:1]].append(entry)
    found: dict[tuple[object, ...], Span] = {}
    for entries in groups.values():
        if len(entries) < 2:
            continue
        entries.reverse()
        neighbours = group_runs(tree, entries)
        for run in neighbours:
            for entry in run if len(run) > 1 else ():
                entry.siblings = max(entry.siblings, len(run))
        for group in [entries, *neighbours]:
            if 2 <= len(group) <= _MAX_ENTRIES:
                span = join_as_list(group, ALL if group is entries else RUN)
                found.setdefault((span.start, span.end, *span.texts), span)
    return list(found.values())


def _get_section_lists(
    tree: Tree, elements: list[Span], nodes: list[Span], known_lists: list[Span]
) -> list[Span]:
    """Return the list items, and the `<br>` lines, under each heading as one list.

    The groups of one list often have unrelated wrappers, and so unrelated paths.
    """
    items = [span for span in elements if span.element.tag == "li"]
    blocks = {element.parent for element in tree.elements if element.tag == "br"}
    lines = [span for span in nodes if span.element in blocks]
    known_keys = {(span.start, span.end, *span.texts) for span in known_lists}
    lists = []
    for start, end in _iter_sections(tree):
        for entries in (items, lines):
            first, last = (
                bisect_left(entries, index, key=lambda entry: entry.start)
                for index in (start, end)
            )
            if not 2 <= last - first <= _MAX_ENTRIES:
                continue
            group = entries[first:last]
            if any(left.end > right.start for left, right in pairwise(group)):
                continue  # nested lists
            span = join_as_list(group, ALL)
            if (key := (span.start, span.end, *span.texts)) not in known_keys:
                known_keys.add(key)
                lists.append(span)
    return lists


def _iter_sections(tree: Tree) -> Iterator[tuple[int, int]]:
    """Yield the node range from each heading to the next of at least its rank."""
    open_headings: list[Element] = []
    for element in tree.elements:
        if element.tag in _HEADINGS:
            while open_headings and open_headings[-1].tag >= element.tag:
                yield open_headings.pop().end, element.start
            if element.tag != "h1":  # its section is the whole page
                open_headings.append(element)
    yield from ((heading.end, len(tree.nodes)) for heading in open_headings)
