"""The model's predictions for one page, and what the vote keeps of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scrapy_structor.dom.candidates import Candidate, Value
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.tree import Tree
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.selectors.locators import iter_locators
from scrapy_structor.selectors.selector import Selector

_MAX_PROPOSING_VALUES = 3
MIN_PROPOSING_CONFIDENCE = 0.15
_MAX_TRANSFORMS = 3
_MAX_SIMILAR_SUPPORT = 0.95  # so that the exact text wins, however short an advert is

# By field name, the most confident first.
type FieldPredictions = dict[str, list[ExtractedValue]]


@dataclass(slots=True)
class _CandidateSelectors:
    """Lazy, because few candidates take part in a vote."""

    candidate: Candidate
    tree: Tree
    is_list: bool

    def __iter__(self) -> Iterator[Selector]:
        for locator in iter_locators(self.tree, self.candidate.span, self.is_list):
            for transform in self.candidate.transforms[:_MAX_TRANSFORMS]:
                yield Selector(locator, transform)


def build_extracted_value(
    candidate: Candidate, probability: float, tree: Tree, field: FieldSpec
) -> ExtractedValue:
    selectors = _CandidateSelectors(candidate, tree, field.is_list)
    xpath = candidate.span.xpath()
    return ExtractedValue(candidate.value, probability, xpath, selectors)


def get_value_probabilities(predictions: Sequence[ExtractedValue]) -> dict[str, float]:
    """By value key: the confidence of the value's first prediction."""
    return {entry.value.key: entry.confidence for entry in reversed(predictions)}


@dataclass
class PageSample:
    """One page's part in its template's vote. Its dicts are by field name."""

    page: Page
    value_probabilities: dict[str, dict[str, float]]  # then by value key
    proposals: dict[str, list[Selector]]  # each with the confidence of its value
    long_texts: dict[str, str]  # the likeliest values that have several lines

    @classmethod
    def from_predictions(
        cls, page: Page, predictions: FieldPredictions, with_proposals: bool = True
    ) -> PageSample:
        probabilities = {
            name: get_value_probabilities(values)
            for name, values in predictions.items()
        }
        proposals = {
            name: [
                Selector(selector.locator, selector.transform, 0, None, confidence)
                for _, confidence, _, selectors in values[:_MAX_PROPOSING_VALUES]
                if with_proposals and confidence >= MIN_PROPOSING_CONFIDENCE
                for selector in selectors
            ]
            for name, values in predictions.items()
        }
        long_texts = {
            name: text
            for name, values in predictions.items()
            if values and "\n" in (text := values[0].value.texts[0])
        }
        return cls(page, probabilities, proposals, long_texts)

    def get_max_probability(self, name: str) -> float:
        return max(self.value_probabilities[name].values(), default=0)

    def get_support(self, name: str, value: Value) -> float:
        """The model's probability of `value`, or a share of it for a similar text."""
        support = self.value_probabilities[name].get(value.key, 0)
        if name not in self.long_texts:
            return support
        own, other = (
            set(self.long_texts[name].split("\n")),
            set(value.texts[0].split("\n")),
        )
        overlap = sum(map(len, own & other)) / sum(map(len, own | other))
        share = _MAX_SIMILAR_SUPPORT * overlap
        return max(support, share * self.get_max_probability(name))
