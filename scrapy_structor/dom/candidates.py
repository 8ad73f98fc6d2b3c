"""Candidate values: a span, transformed for a field."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scrapy_structor.dom.spans import (
    EMBEDDED_JSON,
    IMAGE_SOURCES,
    MAX_SPAN_LENGTH,
    NODE,
    ONE,
    Span,
)
from scrapy_structor.dom.transforms import (
    TextTransform,
    apply_transform,
    imply_stock_states,
    iter_transforms,
)
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values import ParseContext
from scrapy_structor.values.availability import AVAILABILITY
from scrapy_structor.values.date import find_dates
from scrapy_structor.values.duration import find_duration_parts
from scrapy_structor.values.text import normalize_key

_LINKS = ("http://", "https://", "//", "./")
_MAX_STATEMENT_LENGTH = 70
# Descriptions and addresses in the markup are full of these by chance.
_COMMON_SHAPES = ("integer", "number", "date", "duration", "age_rating")
_SHORT_MARKUP = 40
_IMAGE = re.compile("image|thumbnail", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Value:
    texts: tuple[str, ...]  # as the page shows them
    typed: tuple[Any, ...]
    key: str  # equal for equal values, however they are written

    @classmethod
    def parse(
        cls, texts: Sequence[str], field: FieldSpec, context: ParseContext
    ) -> Value | None:
        if field.is_long_text and texts:
            text = "\n".join(texts)
            digest = hashlib.blake2b(normalize_key(text).encode(), digest_size=10)
            return cls((text,), (text,), digest.hexdigest())
        if not texts or _has_caption(texts[0], field):
            return None
        parsed = [
            (text, value)
            for text in texts
            if (value := field.kind.parse(text, context)) is not None
        ]
        if not parsed:
            return None
        parsed_texts, typed = zip(*parsed, strict=True)
        return cls(parsed_texts, typed, "|".join(map(make_value_key, typed)))


@dataclass(slots=True, eq=False)
class Candidate:
    span: Span
    transforms: list[TextTransform]  # all that give this value here
    value: Value

    @property
    def is_shown(self) -> bool:
        return self.span.is_visible or self.span.source == "@value"


def can_hold_field(span: Span, field: FieldSpec) -> bool:
    kind, text = field.kind, span.texts[0]
    if span.extent != ONE and not field.is_list:
        return False
    if field.is_long_text or len(text) > MAX_SPAN_LENGTH:
        return False  # long text is chosen line by line
    if kind.name == "link":
        return False  # a page has hundreds, so only a label can pick one
    if kind.name == "image":
        named = (
            span.property_path
            and not span.is_visible
            and _IMAGE.search(span.property_path)
        )
        if not (named or span.source in IMAGE_SOURCES):
            return False
    elif span.source in IMAGE_SOURCES:
        return False
    if span.end == span.start and _is_unfit_markup(span, field):
        return False
    if kind.find is None:
        return not text.startswith(_LINKS)
    if _may_imply_availability(span, field):
        return True
    if kind.name == "duration" and find_duration_parts(text):
        return True  # their sum is in none of its nodes
    return any(not _is_in_one_node([part], span) for part in kind.find(text))


def _may_imply_availability(span: Span, field: FieldSpec) -> bool:
    """As a buy button does, or a statement in a wording that the parser lacks."""
    return (
        field.kind is AVAILABILITY
        and (span.source == NODE or span.element.tag == "input")
        and 1 < len(span.texts[0]) <= _MAX_STATEMENT_LENGTH
    )


def _is_unfit_markup(span: Span, field: FieldSpec) -> bool:
    if field.is_list and span.siblings > 1:
        return True  # one entry of a list
    if field.kind.name == "price":
        return _is_no_price(span)
    return field.kind.name in _COMMON_SHAPES and len(span.texts[0]) > _SHORT_MARKUP


def list_candidates(
    span: Span, field: FieldSpec, context: ParseContext
) -> list[Candidate]:
    found: dict[tuple[str, ...], Candidate] = {}
    transforms = list(iter_transforms(span.texts, field))
    if _may_imply_availability(span, field):
        if _is_ruled_out(span.texts, field):
            return []
        transforms += imply_stock_states(span.texts[0])
    for transform in transforms:
        texts = tuple(apply_transform(transform, span.texts, field))
        if texts in found:
            found[texts].transforms.append(transform)
        elif not (
            _is_in_one_node(texts, span)
            or _is_ruled_out(texts, field)
            or _splits_date(texts, span, field)
        ) and (value := Value.parse(texts, field, context)):
            found[texts] = Candidate(span, [transform], value)
    return list(found.values())


def _is_no_price(markup_span: Span) -> bool:
    """Markup says 0 for "not set". Embedded JSON may count in cents, and not say so."""
    text = markup_span.texts[0]
    return not text.strip("0.,") or (
        markup_span.source.startswith(EMBEDDED_JSON) and text.isdecimal()
    )


def _has_caption(text: str, field: FieldSpec) -> bool:
    if text.startswith(("by ", "By ")) and "by" in field.captions:
        return True
    if ":" not in text and "：" not in text:
        return False
    caption = field.caption_pattern.match(text)
    return caption is not None and caption[0].endswith((":", "："))


def _is_ruled_out(texts: Sequence[str], field: FieldSpec) -> bool:
    if any(pattern.search(text) for pattern in field.never for text in texts):
        return True
    # An item may well be named "Film". Its brand is never "Brand".
    if field.is_name or field.kind.name != "text":
        return False
    captions = filter(field.caption_pattern.fullmatch, texts[:1])
    return any(caption not in field.examples for caption in captions)


def _splits_date(texts: Sequence[str], span: Span, field: FieldSpec) -> bool:
    """Whether a text value is a fragment of a date, as "June 9" of "June 9, 2014"."""
    if field.kind.find or field.is_name or len(texts) != 1 or len(span.texts) != 1:
        return False
    text, whole = texts[0], span.texts[0]
    return whole.count(text) == 1 and any(
        text in date and text != date for date in find_dates(whole)
    )


def _is_in_one_node(texts: Sequence[str], span: Span) -> bool:
    """Whether a joined element's value is better taken from one of its nodes."""
    return any(all(text in part for text in texts) for part in span.parts)


def make_value_key(typed: Any) -> str:
    return normalize_key(typed) if isinstance(typed, str) else f"{float(typed):.15g}"
