"""Site-level voting: the selectors that agree best with the model over many pages.

The paper counts each page's one XPath. Here a selector's *support* on a page is the
probability that the model gave to the value which the selector finds there.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scrapy_structor.dom.blocks import BLOCKS
from scrapy_structor.dom.spans import ELEMENT, NODE
from scrapy_structor.dom.transforms import SEPARATORS
from scrapy_structor.induction.template import MIN_PAGES_TO_COMPILE
from scrapy_structor.model.prediction import MIN_PROPOSING_CONFIDENCE, PageSample
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.evaluator import (
    SelectorEvaluator,
    iter_positioned_selectors,
)
from scrapy_structor.selectors.scan import Scanner
from scrapy_structor.selectors.selector import Locator, Selector

MIN_VOTE_CONFIDENCE = 0.3  # of a value that the vote gives
HIGH_CONFIDENCE_THRESHOLD = 0.8  # to fill a field that the vote would leave empty
_MAX_SELECTORS = 6
_MAX_PROPOSALS = 150
_MAX_PROPOSALS_PER_PAGE = 8  # that are tried even if no other page makes them
# The support that a further selector must gain. One page cannot overrule the others,
# unless it has an element that they lack, such as a sale price.
_NOVELTY_COST = 0.4
_OVERRULING_COST = 1.6
_FIXED_NAME_PENALTY = 0.2  # a name that is the same on every page is often the site's
_ANCHOR_MARGIN = 0.1  # the share of its support that a labelled selector may lose
_PARSING_PENALTY = 0.01  # for a region of `_LARGE_REGION_LENGTH` or more
_LARGE_REGION_LENGTH = 4000


@dataclass
class _Candidate:
    selector: Selector
    support: list[float]  # by page; NaN where it finds no value
    has_element: list[bool]  # by page: whether its path matches, under any label
    robustness: float  # breaks near ties
    is_positional: bool
    is_anchored: bool  # by a label that several pages have, or by a unique path


def vote(
    samples: Sequence[PageSample], schema: ItemSchema
) -> dict[str, list[Selector]]:
    """By field name: the selectors to try in order."""
    proposals = {field: _collect_proposals(samples, field) for field in schema.fields}
    scanner = Scanner(
        selector.locator.region for group in proposals.values() for selector in group
    )
    evaluators = [SelectorEvaluator(sample.page, scanner) for sample in samples]
    return {
        field.name: _FieldVote(field, samples, evaluators).elect(selectors)
        for field, selectors in proposals.items()
    }


def compute_robustness(selector: Selector, field: FieldSpec) -> float:
    """A label survives a missing row, and a position does not.

    A split at " by " or a comma fails on the first value that contains one. Structured
    data goes stale, and the visible text is then right.
    """
    locator = selector.locator
    prefixes = [text for operation, text in selector.transform if operation == "after"]
    label_text = " ".join([locator.label_text or "", *prefixes])
    is_visible = locator.source in (NODE, ELEMENT) or locator.source.startswith(BLOCKS)
    return (
        0.015 * any(map(str.isalpha, label_text))
        + 0.015 * bool(field.inline_caption_pattern.search(label_text))
        + 0.005 * (selector.value_count == 1)
        - 0.02 * any(text in SEPARATORS for _, text in selector.transform)
        - 0.025 * (not is_visible and field.kind.name != "image")
        - 0.04 * (selector.position > 0 or "nth-of-type" in locator.region)
    )


def _collect_proposals(
    samples: Sequence[PageSample], field: FieldSpec
) -> list[Selector]:
    """The proposals with the most total confidence, and each page's first ones."""
    if all(s.get_max_probability(field.name) <= MIN_VOTE_CONFIDENCE for s in samples):
        return []
    # Each page's own exclusions would multiply the proposals for a long text.
    counts = _count_exclusions(samples, field)
    common = [step for step, count in counts.items() if 2 * count >= len(samples)]
    totals: dict[Selector, float] = {}
    kept = set()
    for sample in samples:
        for index, proposal in enumerate(sample.proposals[field.name]):
            selector = Selector(proposal.locator, proposal.transform)
            if field.is_long_text and selector.locator.source.startswith(BLOCKS):
                selector = _set_exclusions(selector, common)
            totals[selector] = totals.get(selector, 0) + proposal.confidence
            if index < _MAX_PROPOSALS_PER_PAGE:
                kept.add(selector)
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)
    return [s for rank, s in enumerate(ranked) if rank < _MAX_PROPOSALS or s in kept]


class _FieldVote:
    def __init__(
        self,
        field: FieldSpec,
        samples: Sequence[PageSample],
        evaluators: Sequence[SelectorEvaluator],
    ) -> None:
        self._field, self._samples, self._evaluators = field, samples, evaluators

    def elect(self, proposals: list[Selector]) -> list[Selector]:
        candidates = self._list_candidates(proposals)
        elected, score = _elect_greedily(candidates)
        # One position may serve two layouts, where labels need a selector for each.
        if any(candidate.is_positional for candidate in elected):
            anchored, anchored_score = _elect_greedily(
                [candidate for candidate in candidates if candidate.is_anchored]
            )
            if anchored_score >= (1 - _ANCHOR_MARGIN) * score:
                elected = anchored
        return [self._fit_exclusions(candidate.selector) for candidate in elected]

    def _list_candidates(self, proposals: list[Selector]) -> list[_Candidate]:
        """Evaluates the most robust proposals first, until no other could win."""
        priors = {s: -self._compute_parsing_penalty(s.locator) for s in proposals}
        bounds = {
            selector: prior
            + compute_robustness(selector._replace(value_count=1), self._field)
            for selector, prior in priors.items()
        }
        candidates = []
        best_robustness = -np.inf  # of the candidates that always agree with the model
        for selector in sorted(bounds, key=bounds.__getitem__, reverse=True):
            if bounds[selector] <= best_robustness:
                break
            for candidate in self._iter_candidates(selector, priors[selector]):
                candidates.append(candidate)
                if not candidate.is_positional and self._always_agrees(candidate):
                    best_robustness = max(best_robustness, candidate.robustness)
        return candidates

    def _iter_candidates(
        self, proposal: Selector, prior: float
    ) -> Iterator[_Candidate]:
        field, locator = self._field, proposal.locator
        values = [
            evaluator.find_values(proposal, field) for evaluator in self._evaluators
        ]
        keys = [[extracted.value.key for extracted in found] for found in values]
        supports = [
            {v.value.key: sample.get_support(field.name, v.value) for v in found}
            for sample, found in zip(self._samples, values, strict=True)
        ]
        expected = [
            {key for key in by_key if by_key[key] >= MIN_PROPOSING_CONFIDENCE}
            for by_key in supports
        ]
        # Any text that happens to precede the value can pass for a label.
        is_label_doubtful = locator.label_text is not None and not (
            field.inline_caption_pattern.search(locator.label_text)
        )
        path = locator._replace(label_text=None) if is_label_doubtful else locator
        has_element = [
            "nth-of-type" in locator.region or bool(evaluator.find_matches(path))
            for evaluator in self._evaluators
        ]
        is_positional = locator.is_positional(max(map(len, keys)))
        for selector in iter_positioned_selectors(proposal, keys, expected):
            selected = [
                found[selector.position] if selector.accepts_count(len(found)) else None
                for found in keys
            ]
            page_count = len(selected) - selected.count(None)
            is_fixed = page_count > 2 and len({*selected} - {None}) == 1
            is_common = page_count >= max(3, len(selected) / 4)
            yield _Candidate(
                selector,
                [
                    np.nan if key is None else by_key[key]
                    for key, by_key in zip(selected, supports, strict=True)
                ],
                has_element,
                prior
                + compute_robustness(selector, field)
                - _FIXED_NAME_PENALTY * (field.is_name and is_fixed),
                is_positional,
                not is_positional and (is_common or not is_label_doubtful),
            )

    def _always_agrees(self, candidate: _Candidate) -> bool:
        return all(
            support == best if best > MIN_VOTE_CONFIDENCE else np.isnan(support)
            for sample, support in zip(self._samples, candidate.support, strict=True)
            for best in [sample.get_max_probability(self._field.name)]
        )

    def _compute_parsing_penalty(self, locator: Locator) -> float:
        fragments = self._evaluators[-1].scan.results.get(locator.region)
        if fragments is None:  # all scripts
            return _PARSING_PENALTY
        length = sum(map(len, fragments))
        return _PARSING_PENALTY * min(length / _LARGE_REGION_LENGTH, 1)

    def _fit_exclusions(self, selector: Selector) -> Selector:
        """Toggles each step that a page left out of its long text, if support rises."""
        if not selector.locator.source.startswith(BLOCKS):
            return selector

        def list_supports(trial: Selector) -> list[float]:
            return [
                sample.get_support(self._field.name, extracted.value)
                for sample, evaluator in zip(
                    self._samples, self._evaluators, strict=True
                )
                if (extracted := evaluator.evaluate(trial, self._field))
            ]

        supports = list_supports(selector)
        for step, _ in _count_exclusions(self._samples, self._field).most_common(30):
            trial = _set_exclusions(selector, {*_get_exclusions(selector)} ^ {step})
            if sum(trial_supports := list_supports(trial)) > sum(supports):
                confidence = round(sum(trial_supports) / len(trial_supports), 3)
                selector = trial._replace(
                    confidence=max(confidence, selector.confidence)
                )
                supports = trial_supports
        return selector


def _elect_greedily(candidates: list[_Candidate]) -> tuple[list[_Candidate], float]:
    """Appends or prepends the best candidate while one gains more than it costs.

    Also returns the total support, above the minimum that each value needs.
    """
    if not candidates:
        return [], 0
    support = np.array([c.support for c in candidates])  # [candidates, pages]
    has_element = np.array([c.has_element for c in candidates])
    robustness = np.array([c.robustness for c in candidates])
    has_value = ~np.isnan(support)
    current = np.full(support.shape[1], np.nan)  # the support of `elected`
    elected: list[_Candidate] = []
    while len(elected) < _MAX_SELECTORS:
        is_empty = np.isnan(current)
        fills, coexists = has_value & is_empty, has_element & ~is_empty
        # What is next to the field on other pages, such as a review's date, is seldom
        # the field where that is missing.
        is_neighbour = (coexists & ~(support >= current - 0.1)).sum(1) > 1
        floor = np.where(is_neighbour, HIGH_CONFIDENCE_THRESHOLD, MIN_VOTE_CONFIDENCE)
        gains = support - np.where(is_empty, floor[:, None], current)
        is_alone = (fills.sum(1) == 1) & (len(current) >= MIN_PAGES_TO_COMPILE)
        append_cost = _NOVELTY_COST * (is_alone & ~is_neighbour & bool(elected))
        is_novel = ~(coexists & ~(gains > 0)).any(1)
        prepend_cost = np.where(is_novel, _NOVELTY_COST, _OVERRULING_COST)
        changes = np.stack([fills, has_value])  # [append or prepend, candidates, pages]
        net_gain = np.where(changes, gains, 0).sum(2) - [append_cost, prepend_cost]
        score = net_gain + robustness * (changes & (gains > 0)).sum(2)
        if not (is_valid := (net_gain > 0) & ((score > 0) | (not elected))).any():
            break
        best = int(np.where(is_valid, score, -np.inf).argmax())
        is_prepended, index = divmod(best, len(candidates))
        winner, changed = candidates[index], changes[is_prepended, index]
        current = np.where(changed, support[index], current)
        confidence = round(float(support[index, changed].mean()), 3)
        selector = winner.selector._replace(confidence=confidence)
        position = 0 if is_prepended else len(elected)
        elected.insert(position, replace(winner, selector=selector))
    return elected, float(np.nansum(current - MIN_VOTE_CONFIDENCE))


def _count_exclusions(samples: Sequence[PageSample], field: FieldSpec) -> Counter[str]:
    """By step: the number of pages whose long text leaves it out."""
    return Counter(
        step
        for sample in (samples if field.is_long_text else ())
        for proposal in sample.proposals[field.name][:1]
        for step in _get_exclusions(proposal)
    )


def _get_exclusions(selector: Selector) -> list[str]:
    return selector.locator.source.partition(BLOCKS)[2].split()


def _set_exclusions(selector: Selector, steps: Iterable[str]) -> Selector:
    source = BLOCKS + " ".join(sorted(steps))
    return selector._replace(locator=selector.locator._replace(source=source))
