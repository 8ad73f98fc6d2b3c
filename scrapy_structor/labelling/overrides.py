"""Proposing and previewing an entry of the `STRUCTOR_OVERRIDES` file."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from cssselect import HTMLTranslator
from parsel import Selector, css2xpath

from scrapy_structor.dom.blocks import BLOCKS
from scrapy_structor.dom.candidates import Candidate, Value
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import EMBEDDED_JSON, JSON, NODE, Span
from scrapy_structor.dom.tree import Tree
from scrapy_structor.extraction.overrides import Override
from scrapy_structor.labelling.editor import ActionError
from scrapy_structor.labelling.inspector import PageInspector
from scrapy_structor.labelling.page_state import PageState
from scrapy_structor.labels.label import Label
from scrapy_structor.labels.parsing import parse_label
from scrapy_structor.labels.reader import parse_cell
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.selectors.locators import iter_locators
from scrapy_structor.training.occurrences import has_label_text
from scrapy_structor.training.scoring import get_item_value

type Entry = dict[str, Any]  # as in the TOML file

_MAX_PAGES = 12
_MAX_RATED_PAGES = 6
_MAX_CANDIDATES = 4
_SPECIFIC_STEP = re.compile(r"[.#@=]|h1")  # in CSS or XPath
_PREFIX = re.compile(r"(?:[^\W\d_]+ ?){1,3}\W*$|[^\w\s]+ ?$")
_SUFFIX = re.compile(r" ?(?:[^\W\d_]+|[^\w\s])")


class OverrideTester:
    """Evaluates entries for one field on the open page and others of its site."""

    def __init__(
        self, page: PageState, others: Sequence[PageState], spec: FieldSpec
    ) -> None:
        peers = [p for p in others if p.is_detail and p.sample is not page.sample]
        peers.sort(key=lambda peer: spec.name not in peer.labels)
        self._page, self._spec = page, spec
        self._pages = [page, *peers][:_MAX_PAGES]
        self._parse_page = cache(lambda page: Selector(text=page.html, type="html"))

    def parse_entry(self, entry: Entry) -> Entry:
        """Split a constant into entries. Raise ActionError if `entry` is invalid."""
        if "value" in entry:
            texts = parse_cell(entry["value"], self._spec) or []
            entry = {"value": texts[0] if texts and not self._spec.is_list else texts}
        try:
            value = self._evaluate(entry, self._page.sample.page)
        except ValueError as error:
            raise ActionError(f"{self._spec.name}: {error}.") from None
        if "value" in entry and value is None:
            raise ActionError(f"{entry['value']!r} is not a valid {self._spec.name}.")
        return entry

    def preview_entry(self, entry: Entry) -> dict[PageState, Value | None]:
        return {page: self._evaluate(entry, page.sample.page) for page in self._pages}

    def propose_selector(self, inspector: PageInspector) -> Entry | None:
        """Return the best selector of those that give the open page's value."""
        page, spec = self._page, self._spec
        try:
            label = inspector.resolve_label(spec, page.fields[spec.name].texts)
        except ValueError:
            return None
        candidates = [] if label.is_none else inspector.find_candidates(spec, label)
        entries = {
            repr(entry): entry
            for candidate in candidates[:_MAX_CANDIDATES]
            for entry in _iter_entries(inspector.tree, candidate, spec)
            if label.accepts(self._evaluate(entry, inspector.page), spec)
        }
        return max(entries.values(), key=self._rate_entry, default=None)

    def _evaluate(self, entry: Entry, page: Page) -> Value | None:
        override = Override.parse(page.site, self._spec.name, entry)
        if override.is_disabled:
            return None
        value = override.extract(
            self._spec, page.create_context(), lambda: self._parse_page(page)
        )
        return get_item_value({self._spec.name: value}, self._spec) if value else None

    def _rate_entry(self, entry: Entry) -> tuple[float, ...]:
        """Prefer matching the labels, then robustness, coverage and brevity."""
        spec, pages = self._spec, self._pages[:_MAX_RATED_PAGES]
        values = {page: self._evaluate(entry, page.sample.page) for page in pages}
        filled_count = sum(value is not None for value in values.values())
        label_score = 0.0
        for page, value in values.items():
            if texts := page.labels.get(spec.name):
                typed = parse_label(texts[0], spec, page.sample.page.create_context())
                label = Label(texts, typed=[] if spec.is_list else typed)
                label_score += label.match(value, spec) if value else 0
            elif texts == []:
                label_score += value is None
        query = entry.get("css") or entry["xpath"]
        root = self._parse_page(self._page.sample.page)
        matches = root.css(query) if "css" in entry else root.xpath(query)
        is_unique = (
            len(matches) == 1 or spec.is_list or spec.is_long_text or "regex" in entry
        )
        return (
            label_score,
            is_unique and "nth-of-type" not in query,
            len({value.key for value in values.values() if value}) > 1,
            # A label text is on most pages, unlike another field's value.
            "following::" in query
            and 2 * filled_count > len(pages)
            and not spec.is_name,
            bool(_SPECIFIC_STEP.search(query.partition(":not(")[0])),
            filled_count,
            -len(str(entry)),
        )


def _iter_entries(tree: Tree, candidate: Candidate, spec: FieldSpec) -> Iterator[Entry]:
    span = candidate.span
    if span.source.startswith((JSON, EMBEDDED_JSON)):
        *parents, key = map(re.escape, span.property_path.split(".")[1:])
        regex = "".join(rf'"{parent}"[^}}]*?' for parent in parents[-1:])
        css = (
            'script[type*="json"]::text'
            if span.source.startswith(JSON)
            else "script::text"
        )
        yield {"css": css, "regex": rf'{regex}"{key}"\s*:\s*(?:"([^"]+)"|([\d.]+))'}
        return
    regex = _build_regex(span.texts[0], candidate.value.texts)
    for language, query in _iter_queries(tree, span, spec):
        yield {language: query}
        if regex:
            yield {language: query, "regex": regex}


def _iter_queries(tree: Tree, span: Span, spec: FieldSpec) -> Iterator[tuple[str, str]]:
    """Yield CSS and XPath queries, each with its language."""
    element, source = span.element, span.source
    is_text_node = source == NODE and element.end - element.start > 1
    suffix = (
        "::text"
        if is_text_node
        else f"::attr({source[1:]})"
        if source[0] == "@"
        else ""
    )
    for locator in iter_locators(tree, span, spec.is_list):
        steps = locator.region.split(" > ")
        steps += (f"{tag}.{name}".rstrip(".") for tag, name in locator.steps)
        for length in (1, 2, 3, len(steps)):
            yield "css", (css := " > ".join(steps[-length:])) + suffix
            if source.startswith(BLOCKS) and source != BLOCKS:
                excluded = (
                    step.rstrip(".") for step in source.removeprefix(BLOCKS).split()
                )
                yield "css", f"{css} > *{''.join(f':not({step})' for step in excluded)}"
            if len(span.texts) > 1:  # a breadcrumb trail, without its ends
                xpath = (
                    f"({css2xpath(css + suffix).replace('descendant-or-self::', '//')})"
                )
                for condition in ("> 1", "< last()", "> 1 and position() < last()"):
                    yield "xpath", f"{xpath}[position() {condition}]"
    index = tree.find_label_node(span.start)
    if index is not None and span.is_visible and has_label_text(tree, span):
        node = tree.nodes[index]
        literal = HTMLTranslator.xpath_literal(node.text)
        anchor = f"//text()[normalize-space() = {literal}]/following::"
        tag, parent_tag = (
            e.tag if e and e.is_plain else "*" for e in (element, element.parent)
        )
        paths = ["text()[normalize-space()][1]", f"{tag}[1]"]
        if spec.is_list:  # another page may have more entries
            paths = [f"{tag}[1]/../{tag}", f"{parent_tag}[1]/{tag}"]
        yield from (("xpath", anchor + path) for path in paths)


def _build_regex(text: str, values: Sequence[str]) -> str:
    """Return a pattern that trims `text` at the words on each side of the value."""
    before, value, after = text.partition(values[0])
    if not value or len(values) > 1 or not (before or after):
        return ""
    prefix, suffix = _PREFIX.search(before[-40:]), _SUFFIX.match(after)
    start = re.escape(prefix[0].strip()) + r"\s*" if prefix else "^"
    end = re.escape(suffix[0]) if suffix else "$"
    flags = "(?s)" if "\n" in text else ""
    return f"{flags}{start}(.+?){end}".replace("\\ ", " ")
