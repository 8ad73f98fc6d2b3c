"""Learning the selector ensembles that give one field's labels on one template."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations

from scrapy_structor.dom.blocks import BLOCKS
from scrapy_structor.dom.candidates import Candidate, Value
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.transforms import TextTransform
from scrapy_structor.induction.template_rules import FieldRules, SelectorEnsemble
from scrapy_structor.induction.voting import (
    HIGH_CONFIDENCE_THRESHOLD,
    MIN_VOTE_CONFIDENCE,
    compute_robustness,
)
from scrapy_structor.labels.label import Label
from scrapy_structor.labels.text_matching import has_same_case
from scrapy_structor.model.prediction import get_value_probabilities
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.vocabulary import Vocabulary
from scrapy_structor.selectors.evaluator import (
    SelectorEvaluator,
    iter_positioned_selectors,
)
from scrapy_structor.selectors.extracted_value import ExtractedValue, ExtractedValues
from scrapy_structor.selectors.locators import iter_locators
from scrapy_structor.selectors.selector import Locator, Selector
from scrapy_structor.training.occurrences import build_vocabulary, has_label_text

_MAX_COMMON_LOCATORS = 60
_MAX_LOCATORS_PER_PAGE = 12
_MAX_TRANSFORMS_PER_LOCATOR = 16
_MAX_ENSEMBLES = 4
_MAX_ENSEMBLE_SIZE = 20
_MAX_VETOES = 3
_MIN_CORRECTIONS = 2  # one may be a mistake
_SPLIT_TRANSFORMS: list[TextTransform] = [(("split", "marks"),), (("split", "words"),)]

type _Examples = frozenset[Example]


@dataclass(eq=False)
class Example:
    """One field on one page."""

    document: Document
    predictions: list[ExtractedValue]  # the model's, the most confident first
    label: Label | None = None  # None for an unlabelled peer
    candidates: Sequence[Candidate] = ()  # that match the label

    @property
    def prediction(self) -> ExtractedValue | None:
        confident = (p for p in self.predictions if p.confidence >= MIN_VOTE_CONFIDENCE)
        return next(confident, None)


class FieldLearner:
    def __init__(self, spec: FieldSpec, examples: Sequence[Example]) -> None:
        self._spec = spec
        self._peers = [example for example in examples if not example.label]
        self._label_keys = {e: self._parse_keys(e) for e in examples if e.label}
        self._mistakes = [
            e for e in self._label_keys if not self._is_correct(e.prediction, e)
        ]
        self._proposals = list(_propose_selectors(spec, examples))
        self._wrong_selectors = [
            selector
            for example in self._mistakes
            if example.prediction
            for selector in example.prediction.selectors
        ]

    @property
    def regions(self) -> list[str]:
        """The regions that the evaluators of `learn` must scan."""
        return [s.locator.region for s in self._proposals + self._wrong_selectors]

    def learn(
        self,
        get_evaluator: Callable[[Page], SelectorEvaluator],
        get_voted_values: Callable[[Page], ExtractedValues],
    ) -> FieldRules:
        """`get_voted_values` returns what a crawl with the starting model gives."""
        self._get_evaluator, self._get_voted_values = get_evaluator, get_voted_values
        selectors = self._add_positions(self._proposals, self._label_keys)
        ensembles = [
            self._weigh_selectors(self._filter_most_exact(group))
            for group in self._iter_decision_list(selectors)
        ]
        occurrences = [(e.document, [*e.candidates]) for e in self._label_keys]
        occurrences = [occurrence for occurrence in occurrences if occurrence[1]]
        return FieldRules(
            ensembles,
            list(self._iter_exceptions([ensemble[0] for ensemble in ensembles])),
            self._find_vetoes(),
            1 - len(self._mistakes) / len(self._label_keys),
            build_vocabulary(occurrences) if occurrences else Vocabulary(),
        )

    def _parse_keys(self, example: Example) -> set[str]:
        """Selectors parse dates without the label's date order, and so does this."""
        context = example.document.page.create_context()
        texts = (candidate.value.texts for candidate in example.candidates)
        return {v.key for t in texts if (v := Value.parse(t, self._spec, context))}

    def _is_correct(self, extracted: ExtractedValue | None, example: Example) -> bool:
        if extracted is None:
            return not self._label_keys[example]
        if self._spec.is_long_text and example.label:
            return example.label.accepts(extracted.value, self._spec)
        return extracted.value.key in self._label_keys[example]

    def _evaluate(self, selector: Selector, example: Example) -> ExtractedValue | None:
        return self._get_evaluator(example.document.page).evaluate(selector, self._spec)

    def _classify(
        self, selector: Selector, examples: Iterable[Example]
    ) -> tuple[_Examples, _Examples]:
        """Return the examples where `selector` gives a correct and a wrong value."""
        values = {e: value for e in examples if (value := self._evaluate(selector, e))}
        correct = frozenset(e for e in values if self._is_correct(values[e], e))
        return correct, frozenset(values.keys() - correct)

    def _add_positions(
        self, selectors: Iterable[Selector], expected_keys: dict[Example, set[str]]
    ) -> list[Selector]:
        evaluators = [self._get_evaluator(e.document.page) for e in expected_keys]
        positioned: list[Selector] = []
        for selector in dict.fromkeys(selectors):
            keys = [
                [v.value.key for v in evaluator.find_values(selector, self._spec)]
                for evaluator in evaluators
            ]
            expected = list(expected_keys.values())
            positioned += iter_positioned_selectors(selector, keys, expected)
        return positioned

    def _find_vetoes(self) -> list[Selector]:
        """Return selectors of the model's wrong values that never give a label."""
        wrong_keys = {e: {p.value.key} for e in self._mistakes if (p := e.prediction)}
        vetoes = [
            selector
            for selector in self._add_positions(self._wrong_selectors, wrong_keys)
            if not self._classify(selector, self._label_keys)[0]
        ]
        vetoes.sort(key=lambda selector: -compute_robustness(selector, self._spec))
        return vetoes[:_MAX_VETOES]

    def _find_unedited(self, selectors: list[Selector]) -> _Examples:
        """Return the examples that equal the starting model's feed, if labels conflict.

        The user may not have read those rows, so together they weigh as one.
        """
        labelled = self._label_keys
        if any(
            all(self._is_correct(self._evaluate(selector, e), e) for e in labelled)
            for selector in selectors
        ):
            return frozenset()
        unedited = frozenset(
            example
            for example in labelled
            for values in [self._get_voted_values(example.document.page)]
            if self._is_correct(values.get(self._spec.name), example)
        )
        has_corrections = len(labelled) - len(unedited) >= _MIN_CORRECTIONS
        return unedited if has_corrections else frozenset()

    def _iter_decision_list(
        self, selectors: list[Selector]
    ) -> Iterator[list[Selector]]:
        """Yield groups, each correct on pages where the earlier ones find nothing."""
        if not selectors:
            return
        unedited = self._find_unedited(selectors)

        def weigh(examples: _Examples) -> float:
            unedited_share = len(examples & unedited) / (len(unedited) or 1)
            return len(examples - unedited) + unedited_share

        remaining = frozenset(self._label_keys)
        for _ in range(_MAX_ENSEMBLES):
            groups = defaultdict(list)
            for selector in selectors:
                correct, wrong = self._classify(selector, remaining)
                if correct:
                    groups[correct, wrong].append(selector)
            if not groups:
                return
            scores = {
                (correct, wrong): weigh(correct)
                - 0.3 * weigh(wrong)
                + 10 * max(compute_robustness(s, self._spec) for s in group)
                for (correct, wrong), group in groups.items()
            }
            precise = [key for key in groups if not key[1]]
            fixable = frozenset().union(*(correct for correct, _ in precise))
            correct, wrong = max(
                scores, key=lambda k: scores[k] - weigh(k[1] - fixable)
            )
            # An exception, such as a sale price, precedes the rule that it breaks.
            exceptions = [
                k for k in precise if k[0] & wrong - unedited or k[0] >= wrong
            ]
            if wrong and exceptions:
                correct, wrong = max(exceptions, key=scores.__getitem__)
            if weigh(wrong) > weigh(correct):
                return
            yield groups[correct, wrong]
            remaining -= correct | wrong

    def _filter_most_exact(self, selectors: list[Selector]) -> list[Selector]:
        """Keep those that best match the labels' letter case, or their long text."""
        spec, scores = self._spec, dict.fromkeys(selectors, 0.0)
        for example in self._label_keys:
            if not (label := example.label) or label.is_typed(spec):
                continue
            for selector in selectors:
                if extracted := self._evaluate(selector, example):
                    scores[selector] += (
                        label.match(extracted.value, spec)
                        if spec.is_long_text
                        else has_same_case(extracted.value.texts, label.shown)
                    )
        best_score = max(scores.values())
        return [selector for selector in selectors if scores[selector] == best_score]

    def _iter_exceptions(self, selectors: list[Selector]) -> Iterator[Selector]:
        """Yield those that are correct on a page where a later one is wrong."""
        for index, selector in enumerate(selectors):
            correct, _ = self._classify(selector, self._label_keys)
            if any(
                self._classify(later, correct)[1] for later in selectors[index + 1 :]
            ):
                yield selector._replace(confidence=HIGH_CONFIDENCE_THRESHOLD)

    def _weigh_selectors(self, selectors: list[Selector]) -> SelectorEnsemble:
        """The labels do not distinguish these selectors, so unlabelled peers do."""
        get_probabilities = cache(lambda e: get_value_probabilities(e.predictions))

        def score_selector(selector: Selector) -> float:
            values = {peer: self._evaluate(selector, peer) for peer in self._peers}
            keys = {peer: value.value.key for peer, value in values.items() if value}
            support = sum(1 + 3 * get_probabilities(p).get(keys[p], 0) for p in keys)
            return float(
                (support + len(set(keys.values()))) / (len(self._peers) + 1)
                + 30 * compute_robustness(selector, self._spec)
                - 0.1 * len(selector.transform)
            )

        scores = {selector: score_selector(selector) for selector in selectors}
        counts: Counter[object] = Counter()
        weights: dict[Selector, float] = {}
        for selector in sorted(scores, key=lambda selector: -scores[selector]):
            # Many selectors differ only in their path to one element or transform.
            locator = selector.locator
            target = locator.tag, locator.label_text, selector.position
            limits = {
                (): _MAX_ENSEMBLE_SIZE,
                target: 6,
                (*target, selector.transform): 3,
                (*target, selector.transform, locator.region): 1,
            }
            if all(counts[key] < limit for key, limit in limits.items()):
                counts.update(limits.keys())
                weights[selector] = math.exp(2 * scores[selector])
        total = sum(weights.values())
        return [
            selector._replace(confidence=round(weight / total, 4))
            for selector, weight in weights.items()
            if weight > total / 500
        ]


def _propose_selectors(
    spec: FieldSpec, examples: Sequence[Example]
) -> Iterator[Selector]:
    """Yield the most common locators, each with the transforms that any page needs."""
    text_counts = Counter(
        text for e in examples for text in {n.text for n in e.document.tree.nodes}
    )
    page_locators = [
        {
            locator: candidate.transforms
            for candidate in example.candidates
            for locator in iter_locators(tree, candidate.span, spec.is_list)
            # Another field's value would separate these pages from others by chance.
            if locator.label_text is None
            or text_counts[locator.label_text] > len(examples) / 2
            or has_label_text(tree, candidate.span)
        }
        for example in examples
        for tree in [example.document.tree]
    ]
    page_counts = Counter(locator for page in page_locators for locator in page)
    locators = [locator for locator, _ in page_counts.most_common(_MAX_COMMON_LOCATORS)]
    for page in page_locators:  # its layout may be unique
        locators += sorted(page, key=lambda x: -page_counts[x])[:_MAX_LOCATORS_PER_PAGE]
    merged_source = _merge_block_sources(page_counts)
    for locator in dict.fromkeys(locators):
        page_transforms = [page[locator] for page in page_locators if locator in page]
        for transform in _propose_transforms(page_transforms, spec.is_list):
            if locator.source.startswith(BLOCKS):
                yield Selector(locator._replace(source=merged_source), transform)
            yield Selector(locator, transform)


def _propose_transforms(
    page_transforms: list[list[TextTransform]], is_list: bool
) -> list[TextTransform]:
    counts = Counter(transform for page in page_transforms for transform in page)
    transforms = [t for t, _ in counts.most_common(_MAX_TRANSFORMS_PER_LOCATOR)]
    # One page ends the value at ";" and another at "(".
    simplest = list(dict.fromkeys(page[0] for page in page_transforms))
    transforms += (
        (*first, second[-1])
        for first, second in permutations(simplest[:4], 2)
        if first and second and second[-1][0].startswith("before")
    )
    if is_list:  # each labelled page may have a single entry by chance
        transforms += [(*transforms[0], *split) for split in _SPLIT_TRANSFORMS]
    return transforms


def _merge_block_sources(locators: Iterable[Locator]) -> str:
    """Return the source that excludes the blocks that any page's label excludes."""
    sources = (x.source for x in locators if x.source.startswith(BLOCKS))
    steps = {step for source in sources for step in source.removeprefix(BLOCKS).split()}
    return BLOCKS + " ".join(sorted(steps))
