"""Evaluation of selectors on one page."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import (
    ALL,
    ONE,
    Span,
    group_runs,
    join_as_list,
    read_spans,
)
from scrapy_structor.dom.transforms import TextTransform, apply_transform
from scrapy_structor.dom.tree import Element, Tree
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.selectors.scan import (
    EMBEDDED_JSON_SCRIPTS,
    JSON_LD_SCRIPTS,
    Scanner,
)
from scrapy_structor.selectors.selector import Locator, Match, Selector

_PLAIN_WORD = re.compile(r"[A-Za-z0-9]+(?:-[0-9]+)?")


class SelectorEvaluator:
    """Memoizes matches and values. `scanner` must have the selectors' regions."""

    def __init__(
        self, page: Page, scanner: Scanner, day_first: bool | None = None
    ) -> None:
        self.scan = scanner.scan(page.utf8)
        self._context = page.create_context(day_first)
        self._matches: dict[Locator, list[Match]] = {}
        self._values: dict[
            tuple[Locator, TextTransform, FieldSpec], list[ExtractedValue]
        ] = {}
        # Many paths lead to one fragment, and many spans have one text.
        self._spans: dict[tuple[object, ...], list[tuple[Span, Element]]] = {}
        self._parsed: dict[tuple[object, ...], Value | None] = {}

    def evaluate(self, selector: Selector, field: FieldSpec) -> ExtractedValue | None:
        """The value at the selector's position, with the selector's confidence."""
        if not selector.accepts_count(len(values := self.find_values(selector, field))):
            return None
        value, _, match, _ = values[selector.position]
        return ExtractedValue(value, selector.confidence, match, (selector,))

    def find_values(self, selector: Selector, field: FieldSpec) -> list[ExtractedValue]:
        """The values at all positions, with a confidence of 0."""
        key = selector.locator, selector.transform, field
        if (values := self._values.get(key)) is None:
            values = self._values[key] = []
            for match in self.find_matches(selector.locator):
                if value := self._parse_value(match.span, selector.transform, field):
                    values.append(ExtractedValue(value, 0, match))
        return values

    def find_matches(self, locator: Locator) -> list[Match]:
        if (matches := self._matches.get(locator)) is None:
            matches = list(self._iter_matches(locator))
            if locator.extent == ALL and matches:
                span = join_as_list([match.span for match in matches], ALL)
                matches = [matches[0]._replace(span=span, parts=matches)]
            self._matches[locator] = matches
        return matches

    def _parse_value(
        self, span: Span, transform: TextTransform, field: FieldSpec
    ) -> Value | None:
        if (key := (field, transform, *span.texts)) not in self._parsed:
            texts = apply_transform(transform, span.texts, field)
            self._parsed[key] = Value.parse(texts, field, self._context)
        return self._parsed[key]

    def _iter_matches(self, locator: Locator) -> Iterator[Match]:
        scan, region = self.scan, locator.region
        if region in (JSON_LD_SCRIPTS, EMBEDDED_JSON_SCRIPTS):
            read = scan.iter_json_ld if region else scan.iter_embedded_json
            for number, span in read(locator.source):
                yield Match(locator, span, span.element, number)
            return
        pattern = _build_label_pattern(locator.label_text)
        for number, tree in scan.parse_regions(region, pattern):
            if (key := (tree, *locator[1:])) not in self._spans:
                self._spans[key] = list(_iter_spans(locator, tree))
            for span, element in self._spans[key]:
                yield Match(locator, span, element, number, tree)


def iter_positioned_selectors(
    selector: Selector,
    keys_by_page: Sequence[Sequence[str]],
    expected_by_page: Sequence[Collection[str]],
) -> Iterator[Selector]:
    """The selector at each position where some page has an expected value key."""
    hits = {
        (position, len(keys))
        for keys, expected in zip(keys_by_page, expected_by_page, strict=True)
        for position, key in enumerate(keys)
        if key in expected
    }
    with_any_count = {(position, None) for position, _ in hits}
    for position, count in [*sorted(hits), *sorted(with_any_count)]:
        yield Selector(
            selector.locator, selector.transform, position, count, selector.confidence
        )


def _iter_spans(locator: Locator, tree: Tree) -> Iterator[tuple[Span, Element]]:
    """Each with the element of the region, which `tree` is the fragment of."""
    for region in tree.elements:
        if region.tag == locator.tag:
            break
    else:
        return
    elements = {region: None}
    for tag, class_name in locator.steps:
        elements = {
            element: None
            for element in tree.elements
            if element.tag == tag
            and element.parent in elements
            and (not class_name or class_name in element.classes)
        }
    spans = []
    for element in elements:
        spans += read_spans(tree, element, locator.source)
    if locator.extent not in (ONE, ALL):
        spans = [join_as_list(run, locator.extent) for run in group_runs(tree, spans)]
    for span in spans:
        if locator.label_text is None or (
            (index := tree.find_label_node(span.start)) is not None
            and tree.nodes[index].text == locator.label_text
        ):
            yield span, region


@lru_cache(maxsize=1024)
def _build_label_pattern(label_text: str | None) -> re.Pattern[str] | None:
    """Rules out unparsed rows, by the parts of `label_text` that need no entity."""
    if not (words := _PLAIN_WORD.findall(label_text or "")):
        return None
    if (word := max(reversed(words), key=len)) != words[-1]:
        return re.compile(word)
    return re.compile(rf"{word}(?:&#?\w+;?|[^<A-Za-z0-9]){{0,2000}}+(?![A-Za-z0-9])")
