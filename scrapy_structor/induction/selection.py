"""The result of a template's selectors on one page, and the structure around it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import cast

from scrapy_structor.dom.page import Page
from scrapy_structor.induction.known_features import Features
from scrapy_structor.induction.page_features import (
    REQUIRED_PREFIXES,
    extract_page_features,
    is_volatile,
)
from scrapy_structor.induction.region_features import (
    RegionFeatureExtractor,
    describe_blocks,
)
from scrapy_structor.induction.typical_words import is_typical
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.evaluator import SelectorEvaluator
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.selectors.selector import Match, Selector
from scrapy_structor.values.text import TEXT

# Outcomes of a field's selectors. Stores and exported modules contain these strings.
ABSENT, FOUND = "absent", "found"
BY_POSITION, ATYPICAL = "found by position", "strange at its position"

_LIST_SEPARATOR = re.compile(r"[,;/&]| and ")


class Selection:
    """Its dicts are by field name. Features are computed on demand."""

    def __init__(
        self,
        page: Page,
        schema: ItemSchema,
        evaluator: SelectorEvaluator,
        selectors: Mapping[str, Sequence[Selector]],
        typical_words: Mapping[str, Sequence[str]],
    ) -> None:
        self.page, self._schema, self._evaluator = page, schema, evaluator
        self._typical_words = typical_words
        self._value_counts: dict[str, int] = {}
        self.extracted_values: ExtractedValues = {}
        self.matches: dict[str, tuple[Selector, Match]] = {}
        self.outcomes = {
            field.name: self._select_field(field, selectors.get(field.name, ()))
            for field in schema.fields
        }
        for name in self._find_contradictory_fields():
            del self.extracted_values[name]
            self.outcomes[name] = "contradictory"
        # The fields whose value could be anywhere on the page.
        self.unanchored_fields = tuple(
            field
            for field in schema.fields
            if field.name not in self.extracted_values or is_volatile(field)
        )

    def is_ambiguous(self, name: str) -> bool:
        """Whether a selector found values, but another number than it expects."""
        return name not in self.matches and name in self._value_counts

    @property
    def value_features(self) -> dict[str, Features]:
        """The outcome, and the structure of the elements read."""
        return self._region_features[0]

    @property
    def surroundings(self) -> dict[str, Features]:
        """The tags before and after the elements read."""
        return self._region_features[1]

    @cached_property
    def page_features(self) -> Features:
        if not (fields := self.unanchored_fields):
            return frozenset()
        return extract_page_features(self.page, fields, self._evaluator.scan)

    @cached_property
    def features(self) -> Features:
        return self.page_features.union(
            *self.value_features.values(), *self.surroundings.values()
        )

    @property
    def requirable_features(self) -> Features:
        """Those whose absence from a later page could change an unanchored field."""
        return frozenset(
            feature
            for feature in self.page_features
            if feature.startswith(REQUIRED_PREFIXES)
        ).union(*(self.surroundings.get(f.name, ()) for f in self.unanchored_fields))

    def find_shared_features(self, name: str, other_text: str) -> Features:
        """A long text's value features, less those of blocks not in `other_text`."""
        blocks = list(describe_blocks(self.matches[name][1]))
        shared = {feature for feature, text in blocks if text in other_text}
        return self.value_features[name].difference(
            f"{name}: {feature}" for feature, _ in blocks if feature not in shared
        )

    @cached_property
    def _region_features(self) -> tuple[dict[str, Features], dict[str, Features]]:
        matches = (match for _, match in self.matches.values())
        extractor = RegionFeatureExtractor(
            self.page.html, self._evaluator.scan, matches
        )
        by_field = {}
        for field in self._schema.fields:
            features = [self.outcomes[name := field.name]]
            if extracted := self.extracted_values.get(name):
                selector, match = self.matches[name]
                features.append(f"value count {min(self._value_counts[name], 3)}")
                features += extractor.extract_features(
                    field, selector, match, extracted.value
                )
            by_field[name] = frozenset([f"{name}: {feature}" for feature in features])
        return by_field, extractor.surroundings

    def _select_field(self, field: FieldSpec, selectors: Sequence[Selector]) -> str:
        """Records the value of the first selector that has one. Returns the outcome."""
        outcome, evaluator = ABSENT, self._evaluator
        for selector in selectors:
            if value_count := len(evaluator.find_values(selector, field)):
                self._value_counts[field.name] = value_count
            if extracted := evaluator.evaluate(selector, field):
                match = cast(Match, extracted.location)
                self.matches[field.name] = selector, match
                self.extracted_values[field.name] = extracted
                texts = extracted.value.texts
                if field.is_list:
                    has_separator = any(map(_LIST_SEPARATOR.search, texts))
                    return "with separators" if has_separator else FOUND
                if field.kind is not TEXT or not _is_positional(match, value_count):
                    return FOUND
                words = self._typical_words.get(field.name)
                return (
                    BY_POSITION
                    if not words or is_typical(texts[0], words)
                    else ATYPICAL
                )
            if outcome == ABSENT and evaluator.find_matches(selector.locator):
                outcome = f"with {min(value_count, 9)} values"
        return outcome

    def _find_contradictory_fields(self) -> set[str]:
        """Structured data of another entity, and a regular price that is no higher."""
        schema, values = self._schema, self.extracted_values
        names = set()
        if schema.fields and (
            subject := values.get(schema.fields[schema.subject].name)
        ):
            names = {
                name
                for name, (_, match) in self.matches.items()
                if match.span.describes_other_entity(
                    subject.value.texts[0], schema.schema_types
                )
            }
        for columns in schema.ordered_columns:
            lower, higher = (schema.fields[column].name for column in columns)
            if (
                lower in values
                and higher in values
                and values[higher].value.typed[0] <= values[lower].value.typed[0]
            ):
                names.add(higher)
        return names


def _is_positional(match: Match, value_count: int) -> bool:
    if match.locator.label_text is None:
        return match.locator.is_positional(value_count)
    # A list's heading, or the previous entry, is not the label of an entry.
    span = match.span
    return any(
        element is not None and element.tag == "li" and element.start == span.start
        for element in (span.element, span.element.parent)
    )
