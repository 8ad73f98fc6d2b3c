"""Reading a text as a page's node is read: find the parts, then parse each."""

from datetime import UTC, datetime

from scrapy_structor.values import VALUE_TYPES, ParseContext
from scrapy_structor.verticals import load_vertical

NOW = datetime(2024, 6, 15, 12, tzinfo=UTC)


def parse_values(kind, text, **context):
    kind, context = VALUE_TYPES[kind], ParseContext(now=NOW, **context)
    parsed = (kind.parse(part, context) for part in kind.find(text))
    return [value for value in parsed if value is not None]


def parse_field(vertical, name, text, **context):
    """Return the item value of each part of `text` that the field accepts."""
    [field] = (field for field in load_vertical(vertical).fields if field.name == name)
    context = ParseContext(now=NOW, **context)
    parsed = (field.kind.parse(part, context) for part in field.kind.find(text))
    return [field.field_type.convert(value) for value in parsed if value is not None]
