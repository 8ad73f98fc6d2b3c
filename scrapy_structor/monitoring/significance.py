"""A one-sided test of whether a proportion has dropped over a series of crawls.

A crawl's pages are not independent, and its true rate varies from day to day. So each
crawl counts for its effective sample size, in a beta-binomial model.
"""

from collections.abc import Sequence
from math import exp, lgamma
from typing import NamedTuple

SIGNIFICANCE_THRESHOLD = 0.0005  # small, since many fields of many sites are tested
_MAX_BASELINE_LENGTH = 10
_MIN_CORRELATION = 0.02
# Allowed for while too few crawls show the real variation, except in a collapse.
_PRIOR_CORRELATION = 0.6
_COLLAPSE_RATIO = 0.1
_JEFFREYS_PRIOR = 0.5


class Proportion(NamedTuple):
    successes: float
    trials: int  # more than 0
    has_regressed: bool = False  # if so, it is a part of no baseline

    @property
    def rate(self) -> float:
        return min(self.successes / self.trials, 1)


def detect_drop(
    series: Sequence[Proportion], max_ratio: float, has_prior: bool = True
) -> float | None:
    """Returns the baseline's rate if the last one is at most `max_ratio` times that.

    Each run of low rates that ends the series is tested against the crawls before it,
    so small crawls that are not significant alone add up.
    """
    if not series or series[-1].rate >= max_ratio * max(p.rate for p in series):
        return None
    for start in reversed(range(1, len(series))):
        baseline = [p for p in series[:start] if not p.has_regressed]
        baseline, recent = baseline[-_MAX_BASELINE_LENGTH:], series[start:]
        if not any(p.successes for p in baseline):
            break
        # As one crawl, since a run of low rates is selected, and is no random sample.
        run = _pool(recent, 0)
        is_collapse = run.rate < _COLLAPSE_RATIO * _pool(baseline, 0).rate
        correlation = _estimate_correlation(baseline, has_prior and not is_collapse)
        expected = _pool(baseline, correlation)
        if any(p.rate > max_ratio * expected.rate for p in recent):
            continue
        observed = _pool([run], correlation)
        if _compute_p_value(expected, observed) < SIGNIFICANCE_THRESHOLD:
            return expected.rate
    return None


def _estimate_correlation(baseline: Sequence[Proportion], has_prior: bool) -> float:
    """The intraclass correlation of a crawl's trials, by the method of moments."""
    rate, degrees = _pool(baseline, 0).rate, len(baseline) - 1
    sizes = [p.trials for p in baseline]
    scale = sum(sizes) - sum(size**2 for size in sizes) / sum(sizes) - degrees
    estimate = 0.0
    if rate < 1 and scale >= 1:
        squares = sum(p.trials * (p.rate - rate) ** 2 for p in baseline)
        estimate = (squares / (rate * (1 - rate)) - degrees) / scale
    # A rate of 1 is a property of the template. A lower one depends on the content.
    prior = _PRIOR_CORRELATION * (1 - rate) / len(baseline) if has_prior else 0
    # Times the rate, so that the variation of a small rate is relative to it.
    return min(max(estimate, rate * (_MIN_CORRELATION + prior)), 1)


def _pool(series: Sequence[Proportion], correlation: float) -> Proportion:
    """Sums the effective sample sizes, which are the trials over the design effect."""
    sizes = [p.trials / (1 + (p.trials - 1) * correlation) for p in series]
    rate = sum(p.rate * n for p, n in zip(series, sizes, strict=True)) / sum(sizes)
    trials = round(sum(sizes))
    return Proportion(rate * trials, trials)


def _compute_p_value(expected: Proportion, observed: Proportion) -> float:
    """The posterior predictive probability of at most the observed successes."""
    alpha = expected.successes + _JEFFREYS_PRIOR
    beta = max(expected.trials - expected.successes, 0) + _JEFFREYS_PRIOR
    n = observed.trials
    return sum(
        exp(
            _log_beta(k + alpha, n - k + beta)
            - _log_beta(alpha, beta)
            - _log_beta(k + 1, n - k + 1)
        )
        / (n + 1)
        for k in range(round(observed.successes) + 1)
    )


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
