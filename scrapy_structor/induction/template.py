"""A layout that detail pages share, with the selectors that they elected."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from scrapy_structor.dom.page import Page
from scrapy_structor.induction.known_features import KnownFeatures
from scrapy_structor.induction.page_features import (
    HIDDEN_ELEMENTS,
    PAGE_QUERIES,
    is_volatile,
)
from scrapy_structor.induction.selection import Selection
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.evaluator import SelectorEvaluator
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.selectors.scan import Scanner, get_scanner
from scrapy_structor.selectors.selector import Selector

MIN_PAGES_TO_COMPILE = 5
_PAGES_PER_AUDIT = 5  # that go to the model from a failed audit on


@dataclass(frozen=True, eq=False)
class Template:
    dom_fingerprint: frozenset[int] = frozenset()
    # The stored pages by digest, each with the kind of page that it is an example of.
    samples: dict[str, frozenset[str]] = field(default_factory=dict)
    selectors: dict[str, list[Selector]] = field(default_factory=dict)
    known: KnownFeatures = field(default_factory=KnownFeatures)
    min_value_count: int = 0  # of any sample
    day_first: bool | None = None
    # The words of the fields that are found by position.
    typical_words: dict[str, list[str]] = field(default_factory=dict)
    is_compiled: bool = False  # whether its selectors may replace the model
    passed_classifier: bool = False  # else it serves only declared detail pages
    detail_probability: float = 1  # the mean of its layout
    # For each page since a failed audit, whether the model disagreed. While there are
    # any, the selectors serve no page.
    audit_failures: tuple[bool, ...] = ()
    _scanners: dict[ItemSchema, Scanner] = field(default_factory=dict, init=False)

    def select(self, page: Page, schema: ItemSchema) -> Selection:
        evaluator = SelectorEvaluator(page, self._get_scanner(schema), self.day_first)
        return Selection(page, schema, evaluator, self.selectors, self.typical_words)

    def extract(self, page: Page, schema: ItemSchema) -> ExtractedValues | None:
        """The page's values, or None unless the model has checked its structure."""
        if (
            not self.is_compiled
            or self.audit_failures
            or not (self.passed_classifier or page.is_detail)
        ):
            return None
        selection = self.select(page, schema)
        is_fit = self.has_enough_values(selection) and self.is_known(selection)
        return selection.extracted_values if is_fit else None

    def is_known(self, selection: Selection) -> bool:
        """Whether the page has no new feature, and lacks no required one."""
        features = selection.features
        return self.known.has_required(features) and self.known.covers(features)

    def has_enough_values(self, selection: Selection) -> bool:
        # One value, such as a heading, is on every kind of page.
        minimum = max(self.min_value_count, 1 if selection.page.is_detail else 2)
        return len(selection.extracted_values) >= minimum

    def record_audit(self, failures: Iterable[bool]) -> Template:
        """Adds these pages' outcomes to a failed audit, and ends it if it has enough.

        One disagreement may be the model's error. If most pages disagree, the result
        has no selectors and no samples.
        """
        failures = (*self.audit_failures, *failures)
        if len(failures) < _PAGES_PER_AUDIT:
            return replace(self, audit_failures=failures)
        if 2 * sum(failures) > len(failures):
            return Template(
                self.dom_fingerprint, passed_classifier=self.passed_classifier
            )
        return replace(self, audit_failures=())

    def _get_scanner(self, schema: ItemSchema) -> Scanner:
        if schema not in self._scanners:
            selectors = [self.selectors.get(spec.name, ()) for spec in schema.fields]
            regions = [s.locator.region for group in selectors for s in group]
            # If every page needs the page features, one pass is faster than two.
            if regions and (not all(selectors) or any(map(is_volatile, schema.fields))):
                regions += PAGE_QUERIES
            elif regions:
                regions.append(HIDDEN_ELEMENTS)
            self._scanners[schema] = get_scanner(tuple(regions))
        return self._scanners[schema]


def extract_with_templates(
    templates: Iterable[Template], page: Page, schema: ItemSchema
) -> tuple[ExtractedValues, Template] | None:
    """The page's values from the first template that fits it, and that template."""
    for template in templates:
        if values := template.extract(page, schema):
            return values, template
    return None
