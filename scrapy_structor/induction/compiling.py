"""From the predictions for a template's pages to its selectors and their values."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.page import Page
from scrapy_structor.induction.comparison import (
    LIKELY_THRESHOLD,
    MIN_SETTLED_SAMPLES,
    Comparison,
)
from scrapy_structor.induction.known_features import KnownFeatures
from scrapy_structor.induction.selection import ATYPICAL, BY_POSITION
from scrapy_structor.induction.template import MIN_PAGES_TO_COMPILE, Template
from scrapy_structor.induction.template_rules import TemplateRules
from scrapy_structor.induction.typical_words import find_typical_words, is_typical
from scrapy_structor.induction.voting import (
    HIGH_CONFIDENCE_THRESHOLD,
    MIN_VOTE_CONFIDENCE,
    vote,
)
from scrapy_structor.model.prediction import FieldPredictions, PageSample
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValue, ExtractedValues
from scrapy_structor.selectors.selector import Selector
from scrapy_structor.values.date import infer_day_first

MAX_SAMPLES = 24
_MAX_MISSED_SHARE = 0.25  # of the pages, on which the selectors miss one field
_MIN_OUTDATED_PAGES = 3

# Both by page digest.
type Samples = Mapping[str, PageSample]
type _Comparisons = Mapping[str, Comparison]


def compile_template(
    old: Template,
    samples: Samples,
    schema: ItemSchema,
    rules: TemplateRules | None = None,
) -> Template:
    """The template after a vote of `samples`."""
    if rules and rules.day_first is not None:
        old = replace(old, day_first=rules.day_first)
    if len(samples) == 1:
        return replace(old, samples=dict.fromkeys(samples, frozenset()))
    selectors = vote(list(samples.values()), schema)
    for name, field_rules in rules.fields.items() if rules else ():
        if name in selectors:
            selectors[name][:0] = field_rules.exceptions
    comparisons = _compare_pages(Template(selectors=selectors), samples, schema)
    if _is_settled(old) and (replaced := _find_replaced(old.selectors, selectors)):
        # Near ties change winners, and each change would discard the known features.
        previous = _compare_pages(old, samples, schema)
        selectors |= {
            name: old.selectors[name]
            for name in replaced
            if all(
                c.get_key(name) == previous[d].get_key(name)
                for d, c in comparisons.items()
            )
        }
        comparisons = _compare_pages(Template(selectors=selectors), samples, schema)
    pages = comparisons.values()
    known = KnownFeatures() if _find_replaced(old.selectors, selectors) else old.known
    missed_counts = Counter(
        name
        for comparison in pages
        for name in comparison.find_disputed_fields()
        if name not in comparison.values
    )
    day_first = _infer_day_first(pages, schema)
    template = Template(
        old.dom_fingerprint,
        samples=_keep_most_varied(
            {d: c.classify_sample() for d, c in comparisons.items()}
        ),
        selectors=selectors,
        known=known.add(_find_common_features(pages)),
        min_value_count=min(len(comparison.values) for comparison in pages),
        day_first=old.day_first if day_first is None else day_first,
        typical_words=_collect_typical_words(pages),
        is_compiled=len(samples) >= MIN_PAGES_TO_COMPILE
        and max(missed_counts.values(), default=0) <= _MAX_MISSED_SHARE * len(samples),
    )
    return _add_confirmed_features(template, pages)


def confirm_template(
    template: Template, samples: Samples, schema: ItemSchema
) -> Template | None:
    """The template with the features of `samples` added, or None if it needs a vote."""
    if not _is_settled(template):
        return None
    comparisons = _compare_pages(template, samples, schema)
    kinds, min_value_count = dict(template.samples), template.min_value_count
    for digest, comparison in comparisons.items():
        if (
            ATYPICAL in comparison.selection.outcomes.values()  # a vote adds its words
            or comparison.find_disputed_fields()
            or comparison.find_overruled_fields(template)
        ):
            return None
        min_value_count = min(min_value_count, len(comparison.values))
        if not template.is_known(comparison.selection):
            kinds[digest] = comparison.classify_sample()
    template = replace(
        template, samples=_keep_most_varied(kinds), min_value_count=min_value_count
    )
    return _add_confirmed_features(template, comparisons.values())


def find_disputed_fields(
    template: Template, sample: PageSample, schema: ItemSchema
) -> list[str]:
    return Comparison(template, sample, schema).find_disputed_fields()


def is_outdated(template: Template, samples: Samples, schema: ItemSchema) -> bool:
    """Whether its compiled selectors have lost a field on most of `samples`."""
    if not template.is_compiled or len(samples) < _MIN_OUTDATED_PAGES:
        return False
    lost_counts = Counter(
        name
        for sample in samples.values()
        for name in find_disputed_fields(template, sample, schema)
        if template.selectors.get(name)
    )
    page_count = max(lost_counts.values(), default=0)
    return page_count >= _MIN_OUTDATED_PAGES and 2 * page_count > len(samples)


def has_moved_rows(
    template: Template, page: Page, schema: ItemSchema, predictions: FieldPredictions
) -> bool:
    """Whether a position has an atypical value, and the model finds a typical one."""
    outcomes = template.select(page, schema).outcomes if template.typical_words else {}
    return any(
        best.confidence >= MIN_VOTE_CONFIDENCE
        and is_typical(best.value.texts[0], words)
        for name, words in template.typical_words.items()
        if outcomes.get(name) == ATYPICAL
        for best in predictions[name][:1]
    )


def get_voted_values(
    template: Template, page: Page, schema: ItemSchema, predictions: FieldPredictions
) -> ExtractedValues:
    """The selectors' values, except where the model overrules them or adds one."""
    sample = PageSample.from_predictions(page, predictions, with_proposals=False)
    comparison = Comparison(template, sample, schema)
    overruled = comparison.find_overruled_fields(template) if template.selectors else []
    values = {k: v for k, v in comparison.values.items() if k not in overruled}
    has_many_samples = len(template.samples) >= MIN_PAGES_TO_COMPILE
    default_threshold = (
        HIGH_CONFIDENCE_THRESHOLD if has_many_samples else MIN_VOTE_CONFIDENCE
    )
    context = page.create_context(template.day_first)
    for field in schema.fields:
        if field.name in values or not predictions[field.name]:
            continue
        threshold, best = default_threshold, predictions[field.name][0]
        if field.name in overruled:
            threshold = MIN_VOTE_CONFIDENCE
        elif comparison.selection.is_ambiguous(field.name):
            threshold = min(threshold, LIKELY_THRESHOLD)
        if best.confidence >= threshold and (
            value := Value.parse(best.value.texts, field, context)
        ):
            confidence = round(best.confidence, 3)
            values[field.name] = ExtractedValue(value, confidence, best.xpath)
    return values


def _is_settled(template: Template) -> bool:
    return (
        template.is_compiled
        and len(template.samples) >= MIN_SETTLED_SAMPLES
        and bool(template.known.seen)
    )


def _compare_pages(
    template: Template, samples: Samples, schema: ItemSchema
) -> _Comparisons:
    return {d: Comparison(template, sample, schema) for d, sample in samples.items()}


def _find_replaced(
    old: Mapping[str, list[Selector]], new: Mapping[str, list[Selector]]
) -> list[str]:
    """The fields that lost a selector."""

    def strip_confidences(selectors: Iterable[Selector]) -> set[Selector]:
        return {selector._replace(confidence=0) for selector in selectors}

    return [
        name
        for name, selectors in old.items()
        if strip_confidences(selectors) - strip_confidences(new.get(name, ()))
    ]


def _add_confirmed_features(
    template: Template, pages: Iterable[Comparison]
) -> Template:
    for comparison in sorted(pages, key=lambda page: len(page.differing_fields)):
        template = replace(template, known=comparison.add_confirmed_features(template))
    return template


def _find_common_features(pages: Collection[Comparison]) -> list[str]:
    """The value features of most pages, for which the vote itself is the check."""
    counts = Counter(
        feature
        for comparison in pages
        for features in comparison.selection.value_features.values()
        for feature in features
    )
    return [feature for feature, count in counts.items() if 2 * count > len(pages)]


def _infer_day_first(pages: Iterable[Comparison], schema: ItemSchema) -> bool | None:
    return infer_day_first(
        [
            comparison.values[field.name].value.texts[0]
            for comparison in pages
            for field in schema.fields
            if field.kind.name == "date" and field.name in comparison.values
        ]
    )


def _collect_typical_words(pages: Iterable[Comparison]) -> dict[str, list[str]]:
    texts_by_field = defaultdict(list)
    for comparison in pages:
        for name, extracted in comparison.values.items():
            if comparison.selection.outcomes[name] == BY_POSITION:
                texts_by_field[name].append(extracted.value.texts[0])
    return {
        name: words
        for name, texts in texts_by_field.items()
        if (words := find_typical_words(texts))
    }


def _keep_most_varied(kinds: dict[str, frozenset[str]]) -> dict[str, frozenset[str]]:
    """At most `MAX_SAMPLES`: the oldest page of the commonest kind goes first."""
    while len(kinds) > MAX_SAMPLES:
        [(commonest, _)] = Counter(kinds.values()).most_common(1)
        del kinds[next(digest for digest, kind in kinds.items() if kind == commonest)]
    return kinds
