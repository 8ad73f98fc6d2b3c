"""Labels taken from a page's own JSON-LD and microdata."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tqdm import tqdm

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.spans import JSON
from scrapy_structor.dom.structured_data import (
    get_property_path,
    remove_structured_data,
)
from scrapy_structor.dom.tree import normalize_text
from scrapy_structor.labels.label import LabelledPage
from scrapy_structor.labels.validation import LabelResolver
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema

type _Entity = dict[str, list[str]]  # texts by lower-case property name

_MAX_PAGES_PER_SITE = 200  # one directory of saved pages may have many templates
_SITE_TYPES = {"", "website", "webpage", "breadcrumblist", "itemlist", "imageobject"}


def add_structured_data_labels(
    pages: Sequence[LabelledPage], schema: ItemSchema
) -> list[LabelledPage]:
    """Return `pages`, with up to `_MAX_PAGES_PER_SITE` of each site labelled."""
    page_counts: Counter[str] = Counter()
    result = []
    for page in tqdm(pages, "Reading the structured data", delay=2):
        is_full = page_counts[page.page.site] >= _MAX_PAGES_PER_SITE
        result.append(page if is_full else _label_page(page, schema))
        page_counts[page.page.site] += result[-1] is not page
    return result


def _label_page(original: LabelledPage, schema: ItemSchema) -> LabelledPage:
    """Return the page without its structured data, labelled with the visible values.

    Structured data is often stale, so a value that is not visible gives no label.
    """
    entity = _find_main_entity(Document(original.page), schema)
    if not entity or not original.is_detail:
        return original
    page = replace(original.page, html=remove_structured_data(original.page.html))
    resolver, labels = LabelResolver(page), {}
    for spec in schema.fields:
        with suppress(ValueError):
            label = resolver.resolve(spec, _get_texts(entity, spec))
            if label.shown and any(
                (candidate.span.is_visible or candidate.span.element.tag == "img")
                and label.accepts(candidate.value, spec)
                for candidate in resolver.finder.find(spec, label)
            ):
                labels[spec.name] = label
    if not labels:
        return original
    day_first = resolver.day_first if original.day_first is None else original.day_first
    origin = original.origin if original.labels else page.url
    return LabelledPage(page, labels | original.labels, True, origin, day_first)


def _find_main_entity(document: Document, schema: ItemSchema) -> _Entity:
    entities: dict[tuple[str, str], _Entity] = defaultdict(lambda: defaultdict(list))
    for syntax, path, text in _iter_properties(document):
        type_name, _, name = path.lower().partition(".")
        if text and text not in entities[syntax, type_name][name]:
            entities[syntax, type_name][name].append(text)
    has_types = hasattr(schema.item_class, "schema_types")
    options = [
        entity
        for (_, type_name), entity in entities.items()
        if len(entity.get("name", ())) <= 1  # several are a listing or related items
        and (
            type_name in schema.schema_types
            or (not has_types and type_name not in _SITE_TYPES)
        )
    ]

    def count_fields(entity: _Entity) -> int:
        return sum(bool(_get_texts(entity, spec)) for spec in schema.fields)

    best = max(options, key=count_fields, default={})
    return best if count_fields(best) >= min(2, len(schema.fields)) else {}


def _iter_properties(document: Document) -> Iterator[tuple[str, str, str]]:
    """Yield the syntax, property path and text of each value."""
    for span in document.spans:
        if span.source.startswith(JSON) and len(span.texts) == 1:
            yield "json-ld", span.property_path, span.text
    for element in document.tree.elements:
        if element.get("itemprop") and element.source.get("itemscope") is None:
            url = element.get("href" if element.tag == "link" else "src")
            attribute = element.get("content") or element.get("datetime") or url
            text = attribute or document.tree.get_text(element.start, element.end)
            yield "microdata", get_property_path(element), normalize_text(text)


def _get_texts(entity: _Entity, spec: FieldSpec) -> list[str]:
    """Return no text if a single-valued field has several, such as variant prices."""
    for name in map(str.lower, spec.markup):
        if texts := entity.get(f"{name}.name") or entity.get(name):
            return texts if spec.is_list or len(texts) == 1 else []
    return []
