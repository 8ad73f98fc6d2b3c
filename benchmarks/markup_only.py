"""The baseline: what JSON-LD, microdata and Open Graph state, with no model."""

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import EMBEDDED_JSON, ONE, Span
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValue, ExtractedValues


def extract_stated_values(page: Page, vertical: ItemSchema) -> ExtractedValues:
    spans = [
        span
        for span in Document(page).spans
        if span.property_path
        and span.extent == ONE
        and not span.source.startswith(EMBEDDED_JSON)
    ]
    values = (
        (
            field.name,
            Value.parse(
                _list_stated_texts(spans, field, vertical), field, page.create_context()
            ),
        )
        for field in vertical.fields
    )
    return {name: ExtractedValue(value, 1, "") for name, value in values if value}


def _list_stated_texts(
    spans: list[Span], field: FieldSpec, vertical: ItemSchema
) -> list[str]:
    """Of the first of the field's properties that the page has."""
    for name in map(str.lower, field.markup):
        types = {""} if ":" in name else vertical.schema_types
        paths = {
            f"{type_name}.{name}{end}" for type_name in types for end in ("", ".name")
        }
        found = [span for span in spans if span.property_path.lower() in paths]
        if not found:
            continue
        # An attribute, else a whole element, else a node.
        best = min(found, key=lambda each: (each.is_visible, not each.parts))
        alike = (match for match in found if match.source == best.source)
        return list(dict.fromkeys(span.text for span in alike))[
            : None if field.is_list else 1
        ]
    return []
