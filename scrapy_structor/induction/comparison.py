"""Where a template's selectors and the model disagree on a page, and which prevails."""

from scrapy_structor.induction.known_features import KnownFeatures
from scrapy_structor.induction.selection import ABSENT
from scrapy_structor.induction.template import Template
from scrapy_structor.induction.voting import (
    HIGH_CONFIDENCE_THRESHOLD,
    MIN_VOTE_CONFIDENCE,
)
from scrapy_structor.model.prediction import PageSample
from scrapy_structor.schema.item_schema import ItemSchema

LIKELY_THRESHOLD = 0.5
MIN_SETTLED_SAMPLES = 16  # from this many on, a template votes only on a disagreement
_MIN_SIMILAR_SUPPORT = 0.75  # of a long text, as a share of the model's probability


class Comparison:
    def __init__(
        self, template: Template, sample: PageSample, schema: ItemSchema
    ) -> None:
        self.sample = sample
        self.selection = template.select(sample.page, schema)
        self.values = self.selection.extracted_values
        # The fields in which the model alone would give another value, or none.
        self.differing_fields = [
            name
            for name, probabilities in sample.value_probabilities.items()
            for key in [max(probabilities, key=probabilities.__getitem__, default="")]
            for is_given in [probabilities.get(key, 0) >= MIN_VOTE_CONFIDENCE]
            if self.get_key(name) != (key if is_given else None)
        ]

    def get_key(self, name: str) -> str | None:
        return self.values[name].value.key if name in self.values else None

    def get_support(self, name: str) -> float:
        extracted = self.values.get(name)
        return self.sample.get_support(name, extracted.value) if extracted else 0

    def find_disputed_fields(
        self, threshold: float = HIGH_CONFIDENCE_THRESHOLD
    ) -> list[str]:
        """The fields with a value of at least `threshold` that the selectors lack."""
        return [
            name
            for name in self.differing_fields
            if self.sample.get_max_probability(name) >= threshold
            and not self._is_similar_text(name)
        ]

    def find_overruled_fields(self, template: Template) -> list[str]:
        """The fields in which the model's value replaces that of the selectors.

        Other pages outvote the model only on known structure. The closer a new feature
        is to the value, and the more pages have voted without it, the lower the
        probability that the model needs.
        """
        selection, known = self.selection, template.known
        has_many_samples = len(template.samples) > MIN_SETTLED_SAMPLES
        overruled = []
        for name in self.differing_fields:
            is_value_known = known.covers(selection.value_features[name])
            if not is_value_known and selection.outcomes[name] != ABSENT:
                threshold = 0 if has_many_samples else LIKELY_THRESHOLD
            elif not (is_value_known and self._is_context_known(name, known)):
                threshold = (
                    LIKELY_THRESHOLD if has_many_samples else HIGH_CONFIDENCE_THRESHOLD
                )
            elif template.audit_failures:
                threshold = HIGH_CONFIDENCE_THRESHOLD
            else:
                continue
            if self.sample.get_max_probability(name) >= threshold:
                overruled.append(name)
        return overruled

    def add_confirmed_features(self, template: Template) -> KnownFeatures:
        """`template.known`, and the features under which the model agrees with it."""
        selection, known = self.selection, template.known
        rejected = {
            *self.find_overruled_fields(template),
            *self.find_disputed_fields(LIKELY_THRESHOLD),
        }
        features: set[str] = set()
        for name, value_features in selection.value_features.items():
            if self._is_similar_text(name):
                features |= selection.surroundings.get(name, frozenset())
                model_text = self.sample.long_texts[name]
                features |= selection.find_shared_features(name, model_text)
            elif name not in rejected:
                features |= selection.surroundings.get(name, frozenset())
                if self._is_confirmed(name):
                    features |= value_features
        if rejected.isdisjoint(field.name for field in selection.unanchored_fields):
            features |= selection.page_features
            known = known.require(selection.requirable_features)
        return known.add(features)

    def classify_sample(self) -> frozenset[str]:
        """What tells kinds of pages apart: outcomes, selectors used and disputes."""
        selection = self.selection
        return frozenset(
            [
                *(f"{name} {outcome}" for name, outcome in selection.outcomes.items()),
                *(
                    f"{name} from {match.locator.region} {match.locator.source}"
                    for name, (_, match) in selection.matches.items()
                ),
                *(f"{name} disputed" for name in self.find_disputed_fields()),
            ]
        )

    def _is_confirmed(self, name: str) -> bool:
        """Whether the model backs the field's value, or its absence."""
        if name not in self.values:
            return name not in self.differing_fields
        # An unlikely value stays empty, and must not keep its pages from the selectors.
        is_unlikely = self.values[name].confidence < LIKELY_THRESHOLD
        return is_unlikely or self.get_support(name) >= LIKELY_THRESHOLD

    def _is_similar_text(self, name: str) -> bool:
        """Whether the field is a long text that differs only in a few lines."""
        return (
            name in self.sample.long_texts
            and name in self.differing_fields
            and self.get_support(name)
            >= _MIN_SIMILAR_SUPPORT * self.sample.get_max_probability(name)
        )

    def _is_context_known(self, name: str, known: KnownFeatures) -> bool:
        selection = self.selection
        if not known.covers(selection.surroundings.get(name, frozenset())):
            return False
        return all(field.name != name for field in selection.unanchored_fields) or (
            known.covers(selection.page_features)
            and known.has_required(selection.features)
        )
