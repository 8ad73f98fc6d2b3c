"""Detecting values that are unlike the rest of their column in one site's items."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median

from scrapy_structor.labelling.page_state import PageState, join_values
from scrapy_structor.schema.field_spec import FieldSpec

type Outliers = dict[PageState, dict[str, str]]  # a description, by page and field
type _Reasons = Iterator[tuple[PageState, str]]

_MIN_PAGES = 4
_MAJORITY_SHARE = 0.75
_MAX_NUMBER_RATIO = 10
_MAX_LENGTH_RATIO = 3
_LENGTH_SMOOTHING = 5  # characters; short texts vary by more than the ratio
_CHARACTER_CLASSES = {
    "digits": re.compile(r"\d"),
    "letters": re.compile(r"[^\W\d_]"),
    "a colon": re.compile("[:：]"),
}


def find_outliers(pages: Sequence[PageState]) -> Outliers:
    pages_by_site = defaultdict(list)
    for page in pages:
        if page.is_detail:
            pages_by_site[page.sample.page.site].append(page)
    outliers: Outliers = defaultdict(dict)
    for site_pages in pages_by_site.values():
        for spec in (
            site_pages[0].schema.fields if len(site_pages) >= _MIN_PAGES else ()
        ):
            for page, reason in _check_column(site_pages, spec):
                if page.fields[spec.name].status == "predicted":
                    outliers[page].setdefault(spec.name, reason)
    return outliers


def _check_column(pages: list[PageState], spec: FieldSpec) -> _Reasons:
    values = {page: typed for page in pages if (typed := page.fields[spec.name].typed)}
    if len(values) >= _MAJORITY_SHARE * len(pages):
        yield from (
            (page, "Most pages have one") for page in pages if page not in values
        )
    if len(values) < _MIN_PAGES:
        return
    if all(isinstance(typed[0], int | float | Decimal) for typed in values.values()):
        numbers = {page: abs(float(typed[0])) for page, typed in values.items()}
        yield from _check_ratio(numbers, _MAX_NUMBER_RATIO, "higher", "lower")
        return
    texts = {page: join_values(typed) for page, typed in values.items()}
    if spec.is_name or spec.is_long_text:  # they may have any characters
        [(mode, count)] = Counter(texts.values()).most_common(1)
        if count > len(texts) / 2:
            yield from (
                (p, "The same on most pages") for p in texts if texts[p] == mode
            )
    else:
        yield from _check_characters(texts)
    if not spec.is_long_text:
        lengths = {p: len(texts[p]) / len(values[p]) + _LENGTH_SMOOTHING for p in texts}
        yield from _check_ratio(lengths, _MAX_LENGTH_RATIO, "longer", "shorter")


def _check_characters(texts: dict[PageState, str]) -> _Reasons:
    for name, pattern in _CHARACTER_CLASSES.items():
        matching = {page for page, text in texts.items() if pattern.search(text)}
        for group, verb in ((matching, "Has"), (texts.keys() - matching, "Lacks")):
            if len(group) <= (1 - _MAJORITY_SHARE) * len(texts):
                yield from ((page, f"{verb} {name}, unlike most") for page in group)


def _check_ratio(
    sizes: dict[PageState, float], max_ratio: int, above: str, below: str
) -> _Reasons:
    middle = median(sizes.values())
    for page, size in sizes.items():
        if max(size, middle) > max_ratio * min(size, middle):
            yield page, f"Far {above if size > middle else below} than most"
