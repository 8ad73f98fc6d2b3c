"""Active learning: ranking the pages by how useful their labels would be."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrapy_structor.labelling.outliers import Outliers
from scrapy_structor.labelling.page_state import PageState
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.values.text import normalize_key

MIN_TRAINING_PAGES = 3  # per template
UNCERTAINTY_THRESHOLD = 0.8
_MIN_DISAGREEMENT_CONFIDENCE = 0.5


class Reason(NamedTuple):
    weight: float
    text: str


def rank_pages(
    pages: Sequence[PageState], outliers: Outliers
) -> dict[PageState, list[Reason]]:
    """Return the pages in the order to label them, each with its sorted reasons."""
    templates = defaultdict(list)
    for page in pages:
        if page.prediction:
            templates[page.sample.page.site, page.prediction.template_index].append(
                page
            )
    reasons: dict[PageState, list[Reason]] = {page: [] for page in pages}

    def sum_weights(page: PageState) -> float:
        return sum(reason.weight for reason in reasons[page])

    for members in templates.values():
        complete = [page for page in members if page.is_complete]
        pending = [page for page in members if not page.is_complete]
        has_items = any(page.is_detail for page in members)
        for page in pending:
            reasons[page] += _iter_uncertainties(
                page, outliers.get(page, {}), has_items
            )
        if seen_cases := {case for page in complete for case in _iter_cases(page)}:
            for page in sorted(pending, key=sum_weights, reverse=True):
                cases = [case for case in _iter_cases(page) if case not in seen_cases]
                reasons[page] += (Reason(0.4, f"First page {case}") for case in cases)
                seen_cases.update(cases)
        pending.sort(key=lambda page: (not page.is_detail, -sum_weights(page)))
        if any(page.is_detail and page.is_corrected for page in members):
            missing_count = MIN_TRAINING_PAGES - sum(p.is_detail for p in complete)
            for page in pending[: max(missing_count, 0)]:
                reasons[page].append(Reason(5, "Same template as your correction"))
        elif not complete:
            reasons[pending[0]].append(Reason(1 if has_items else 0.2, "New template"))
    ranked = sorted(
        pages, key=lambda p: (p.is_complete, not p.prediction, -sum_weights(p))
    )
    return {page: sorted(reasons[page], reverse=True) for page in ranked}


def find_disagreement(page: PageState, name: str) -> ExtractedValue | None:
    """Return the field's standalone prediction if the vote gave another value."""
    standalone = page.prediction.standalone.get(name) if page.prediction else None
    if not standalone or standalone.confidence < _MIN_DISAGREEMENT_CONFIDENCE:
        return None
    if not (voted := page.fields[name].predicted):
        return standalone
    # A standalone page has another host, so its relative URLs have other keys.
    text_keys = {normalize_key("".join(v.value.texts)) for v in (voted, standalone)}
    is_equal = voted.value.key == standalone.value.key or len(text_keys) == 1
    return None if is_equal else standalone


def _iter_uncertainties(
    page: PageState, outliers: dict[str, str], has_items: bool
) -> Iterator[Reason]:
    if not page.is_detail:
        yield (
            Reason(1.2, "No item, unlike its template")
            if has_items
            else Reason(0, "No item")
        )
        return
    for name, state in page.fields.items():
        if state.status != "predicted":
            continue
        if standalone := find_disagreement(page, name):
            yield Reason(standalone.confidence, f"Disagrees with the vote on {name}")
        if state.predicted and state.predicted.confidence < UNCERTAINTY_THRESHOLD:
            margin = UNCERTAINTY_THRESHOLD - state.predicted.confidence
            yield Reason(0.2 + 2 * margin, f"Uncertain {name}")
        if name in outliers:
            yield Reason(0.5, f"{'Unusual' if state.texts else 'No'} {name}")


def _iter_cases(page: PageState) -> Iterator[str]:
    """Training needs an example of each case, such as a sale or a second author."""
    for name, state in page.fields.items() if page.is_detail else ():
        yield f"with {name}" if state.texts else f"without {name}"
        if len(state.texts) > 1:
            yield f"with more than one {name}"
