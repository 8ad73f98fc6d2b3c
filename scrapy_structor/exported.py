"""What a module from `scrapy structor-sites --export` runs on: no model, no store.

Exported modules are stored data. The names and arguments here are their format: add
arguments with defaults, and change none.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from w3lib.html import replace_entities, replace_tags

from scrapy_structor.dom.page import Page, decode_html
from scrapy_structor.extraction.items import build_item, filter_by_confidence
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.induction import template as template_module
from scrapy_structor.induction.known_features import KnownFeatures
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors import selector as selector_module
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.selectors.scan import Scanner
from scrapy_structor.storage.migrations import upgrade_selector
from scrapy_structor.values.price import find_prices
from scrapy_structor.verticals import load_vertical

__all__ = ["Locator", "Selector", "Template", "item_of"]


@dataclass(frozen=True)
class Locator:
    region: str
    tag: str
    inner: tuple[tuple[str, str], ...]
    source: str
    extent: str
    caption: str | None = None


@dataclass(frozen=True)
class Selector:
    locator: Locator
    cut: tuple[tuple[str, str], ...]
    position: int = 0
    among: int | None = None
    confidence: float = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Template:
    selectors: Mapping[str, Sequence[Selector]]
    is_compiled: bool = True
    passed_gate: bool = True
    day_first: bool | None = None
    typical: Mapping[str, Sequence[str]] = field(default_factory=dict)
    least_filled: int = 0
    detail_probability: float = 1
    # Format 2: the structure of the pages that the model has checked.
    features: Collection[str] | None = None
    required_features: Collection[str] | None = None
    # Format 1: the fields' outcomes on those pages. `horizon` has no effect.
    checked: Collection[str] = ()
    horizon: str = ""

    @cached_property
    def _converted(self) -> template_module.Template:
        return _convert_template(self)


def item_of(
    templates: Sequence[Template],
    vertical: str | type,
    url: str,
    html: str | bytes,
    evidence: bool = False,
    min_confidence: float = 0,
    fields: Collection[str] | None = None,
) -> Any:
    """The page's item from the first template that fits it, else None.

    Only `fields` are filled, by default those of the selectors: the vertical may have
    gained others since the export.
    """
    text = decode_html(html) if isinstance(html, bytes) else html
    # If the crawl had to be told which pages are detail pages, so must this be.
    is_declared = not any(template.passed_gate for template in templates)
    page = Page(url, text, is_detail=is_declared)
    for template in templates:
        if not template.is_compiled or not (template.passed_gate or is_declared):
            continue
        names = tuple(template.selectors)
        schema, item_schema = _load_schemas(vertical, names, tuple(fields or names))
        if template.features is None:
            values = _extract_format_1(template, page, schema)
        else:
            values = template._converted.extract(page, schema)
        if values:
            job = ExtractionJob(page, item_schema)
            job.extracted_values = filter_by_confidence(values, min_confidence)
            job.detail_probability = template.detail_probability
            return build_item(job, evidence)
    return None


@cache
def _load_schemas(
    vertical: str | type, selected_names: tuple[str, ...], item_names: tuple[str, ...]
) -> tuple[ItemSchema, ItemSchema]:
    """The schema that the selectors were compiled for, and that of the item."""
    schema = load_vertical(vertical)
    fields = [field for field in schema.fields if field.name in selected_names]
    names = [name for name in item_names if name in schema.field_names]
    return schema.with_fields(fields), schema.select_fields(names, fields)


def _convert_template(template: Template) -> template_module.Template:
    required = template.required_features

    def convert(selector: Selector) -> selector_module.Selector:
        converted = _convert_selector(selector)
        return upgrade_selector(converted) if template.features is None else converted

    return template_module.Template(
        selectors={
            name: list(map(convert, selectors))
            for name, selectors in template.selectors.items()
        },
        known=KnownFeatures(
            seen=frozenset([*(template.features or ()), *(required or ())]),
            required=None if required is None else frozenset(required),
        ),
        min_value_count=template.least_filled,
        day_first=template.day_first,
        is_compiled=True,
        passed_classifier=True,
        typical_words={name: list(words) for name, words in template.typical.items()},
    )


def _convert_selector(selector: Selector) -> selector_module.Selector:
    locator = selector.locator
    return selector_module.Selector(
        locator=selector_module.Locator(
            region=locator.region,
            tag=locator.tag,
            steps=locator.inner,
            source=locator.source,
            extent=locator.extent,
            label_text=locator.caption,
        ),
        transform=selector.cut,
        position=selector.position,
        value_count=selector.among,
        confidence=selector.confidence,
    )


def _extract_format_1(
    template: Template, page: Page, schema: ItemSchema
) -> ExtractedValues | None:
    """Format 1 has no structure, so a page fits by its fields' outcomes alone."""
    selection = template._converted.select(page, schema)
    for field_spec in schema.fields:
        outcome = selection.outcomes[name := field_spec.name]
        if field_spec.is_price and outcome == "found":
            region = selection.matches[name][0].locator.region
            outcome = f"among {_count_prices_in_parent(page, region)} prices"
        if f"{name} {outcome}" not in template.checked:
            return None
    is_filled = template._converted.has_enough_values(selection)
    return selection.extracted_values if is_filled else None


def _count_prices_in_parent(page: Page, region: str) -> int:
    parent = region.rpartition(" > ")[0] or region
    fragments = Scanner([parent]).scan(page.utf8).results.get(parent, [])
    text = replace_entities(replace_tags("".join(fragments[:1])[:4000], " "))
    return min(len(set(find_prices(" ".join(text.split())))), 6)
