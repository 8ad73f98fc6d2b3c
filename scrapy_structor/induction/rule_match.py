"""How the rules learned from labels correct the model on one page."""

from collections.abc import Sequence

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.peers import MIN_TEMPLATE_OVERLAP
from scrapy_structor.induction.template_rules import (
    MIN_RULES_OVERLAP,
    FieldRules,
    SelectorEnsemble,
    TemplateRules,
    select_rules,
)
from scrapy_structor.model.prediction import FieldPredictions, get_value_probabilities
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.evaluator import SelectorEvaluator
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.selectors.selector import Selector

_MAX_TRIED_RULE_SETS = 3
_MIN_NON_DETAIL_OVERLAP = 0.9
_MIN_COVERAGE = 0.75  # the share of the labelled fields that a page must have
_MIN_DISTINCTIVENESS = 3
_MAJORITY = 0.5  # of an ensemble's weight
_MAX_CONFIDENCE = 0.99
# The weight of a value that the model, or the ensemble, does not give.
_UNPREDICTED_WEIGHT = 0.15
_UNSELECTED_WEIGHT = 0.01
_UNSELECTED_VARIANT_WEIGHT = 0.3  # a few labelled pages may show no sale price


class RuleMatch:
    """The result of one template's rules on one page."""

    def __init__(
        self, rules: TemplateRules, document: Document, vertical: ItemSchema
    ) -> None:
        self.rules = rules
        self._fields = [f for f in vertical.fields if f.name in rules.fields]
        evaluator = SelectorEvaluator(document.page, rules.scanner)
        self._selected: dict[str, list[ExtractedValue]] = {}
        self._vetoed_keys: dict[str, set[str]] = {}
        for field in self._fields:
            field_rules = rules.fields[name := field.name]
            if field_rules.ensembles:  # the first with a majority, else the nearest
                self._selected[name] = max(
                    (
                        _run_ensemble(ensemble, field, evaluator)
                        for ensemble in field_rules.ensembles
                    ),
                    key=lambda values: min(_sum_confidences(values), _MAJORITY),
                )
            vetoed = _run_ensemble(field_rules.vetoes, field, evaluator)
            self._vetoed_keys[name] = {v.value.key for v in vetoed} - {
                v.value.key for v in self._selected.get(name, ())
            }
        self._found = [
            values
            for values in self._selected.values()
            if _sum_confidences(values) >= _MAJORITY
        ]
        self._is_covered = len(self._found) >= _MIN_COVERAGE * (
            len(self._selected) or 1
        )
        self._overlap = rules.compute_similarity(document)
        self._is_same_site = rules.is_from(document.page.site)

    @classmethod
    def find_best(
        cls,
        rule_sets: Sequence[TemplateRules],
        document: Document,
        vertical: ItemSchema,
    ) -> RuleMatch | None:
        """A template is identified by its structure too: saved pages have no host."""
        site = document.page.site
        scores = {
            rules: rules.compute_similarity(document) + rules.is_from(site)
            for rules in select_rules(rule_sets, site, vertical)
        }
        nearest = sorted(scores, key=lambda rules: -scores[rules])
        matches = (
            cls(rules, document, vertical)
            for rules in nearest[:_MAX_TRIED_RULE_SETS]
            if scores[rules] >= MIN_RULES_OVERLAP
        )
        # A page that has the values is a detail page, whatever else it resembles.
        return max(
            filter(cls._is_applicable, matches),
            key=lambda match: bool(match.is_detail),
            default=None,
        )

    @property
    def is_detail(self) -> bool | None:
        """None leaves it to the model."""
        if not self.rules.fields:
            return False
        # A listing has the heading too, and shares the site's header and footer.
        min_overlap = MIN_RULES_OVERLAP
        if sum(map(_rate_distinctiveness, self._found)) < _MIN_DISTINCTIVENESS:
            min_overlap = max(min_overlap, self.rules.cohesion)
        return (self._is_covered and self._overlap >= min_overlap) or None

    def correct_predictions(self, predictions: FieldPredictions) -> FieldPredictions:
        corrected = dict(predictions)
        for field in self._fields:
            vetoed_keys = self._vetoed_keys[name := field.name]
            corrected[name] = _combine_values(
                self._selected.get(name, []),
                [v for v in predictions[name] if v.value.key not in vetoed_keys],
                self.rules.fields[name],
                field,
            )
        return corrected

    def _is_applicable(self) -> bool:
        if not self.rules.fields:
            return self._is_same_site and self._overlap >= _MIN_NON_DETAIL_OVERLAP
        is_same_template = self._is_same_site and self._overlap >= MIN_TEMPLATE_OVERLAP
        return is_same_template or self._is_covered


def _run_ensemble(
    ensemble: SelectorEnsemble, field: FieldSpec, evaluator: SelectorEvaluator
) -> list[ExtractedValue]:
    """Each value that it finds, with the total weight of the selectors that do."""
    values: dict[str, ExtractedValue] = {}
    for selector in ensemble:
        if extracted := evaluator.evaluate(selector, field):
            key = extracted.value.key
            total = values.get(key) or extracted._replace(confidence=0, selectors=())
            proposal = Selector(selector.locator, selector.transform)
            values[key] = total._replace(
                confidence=total.confidence + selector.confidence,
                selectors=(*total.selectors, proposal),
            )
    return list(values.values())


def _sum_confidences(values: list[ExtractedValue]) -> float:
    return sum(extracted.confidence for extracted in values)


def _rate_distinctiveness(values: list[ExtractedValue]) -> int:
    """From 0 to 2: how unlikely a page of another type is to have this value."""
    selector, *_ = max(values, key=lambda extracted: extracted.confidence).selectors
    locator = selector.locator
    return 2 if locator.label_text else int(locator.tag not in ("h1", "title", "meta"))


def _combine_values(
    selected: list[ExtractedValue],
    predicted: list[ExtractedValue],
    rules: FieldRules,
    field: FieldSpec,
) -> list[ExtractedValue]:
    """The model breaks an ensemble's ties, and decides where that finds nothing."""
    values = {v.value.key: v for v in [*reversed(predicted), *selected]}
    probabilities = get_value_probabilities(predicted)
    shares = get_value_probabilities(selected)
    total_share = sum(shares.values())
    dissent = total_share - max(shares.values(), default=0)
    are_labels_whole = not any(map(_is_truncated, rules.vocabulary.examples))
    scores = {}
    for key, extracted in values.items():
        weight = _UNSELECTED_WEIGHT
        if rules.model_accuracy == 1 and (
            field.is_price or any(_are_nested(key, other) for other in shares)
        ):
            weight = _UNSELECTED_VARIANT_WEIGHT
        probability = probabilities.get(key, 0)
        share = max(shares.get(key, 0), max(weight, dissent / 2) * probability)
        scores[key] = share * (probability + _UNPREDICTED_WEIGHT)
        if are_labels_whole and _is_truncated(extracted.value.texts[-1]):
            scores[key] /= 100
    rule_weight = (
        _MAX_CONFIDENCE * total_share**2 / (total_share**2 + (1 - total_share) ** 2)
    )
    model_weight = (1 - rule_weight) * (1 + rules.model_accuracy) / 2
    total_score = sum(scores.values()) or 1
    combined = (
        extracted._replace(
            confidence=rule_weight * scores[key] / total_score
            + model_weight * probabilities.get(key, 0)
        )
        for key, extracted in values.items()
    )
    return sorted(combined, key=lambda extracted: -extracted.confidence)


def _is_truncated(text: str) -> bool:
    return text.endswith(("...", "…"))


def _are_nested(first_key: str, second_key: str) -> bool:
    first, second = first_key.replace("|", ""), second_key.replace("|", "")
    return first in second or second in first
