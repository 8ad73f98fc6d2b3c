"""Accuracy on unseen sites, with no labels: python -m benchmarks.accuracy CORPUS MODELS

MODELS holds one model for each fold, from `python -m pretraining --folds`.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import mean

from benchmarks.ablations import (
    ABLATIONS,
    AblatedExtractor,
    AblatedPredictor,
    Mechanisms,
)
from benchmarks.markup_only import extract_stated_values
from pretraining.corpus import read_sites
from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.structured_data import remove_structured_data
from scrapy_structor.induction.template import MIN_PAGES_TO_COMPILE
from scrapy_structor.labels.label import LabelledPage, LabelledSite
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.training.scoring import Scores, get_extracted_values
from scrapy_structor.verticals import load_vertical

_BANDS = (0.9, 0.7, 0.5, 0)  # of confidence
_MIN_PAGE_COUNT = 8


@dataclass
class Result:
    site: LabelledSite
    extracted_values: dict[Page, ExtractedValues]
    compiled: int = 0  # the pages that selectors served

    def compute_scores(self) -> Scores:
        scores = Scores(load_vertical(self.site.vertical).fields)
        for labelled in self.site.details:
            scores.add(labelled, self.extracted_values.get(labelled.page))
        return scores


class Benchmark:
    def __init__(self, models: Path) -> None:
        self._models = models
        self._predictor = cache(AblatedPredictor)

    def run_model(self, site: LabelledSite) -> Result:
        return self._extract(site, [site.pages])

    def run_ablated(self, site: LabelledSite, mechanisms: Mechanisms) -> Result | None:
        """The same weights, with a mechanism switched off."""
        if len(site.details) < _MIN_PAGE_COUNT:
            return None
        predictor = self._predictor(self._models / str(site.fold), mechanisms)
        with AblatedExtractor(load_vertical(site.vertical), predictor) as extractor:
            return Result(site, get_extracted_values(extractor, site.details))

    def run_stripped(self, site: LabelledSite) -> Result:
        pages = [
            replace(
                labelled,
                page=replace(
                    labelled.page, html=remove_structured_data(labelled.page.html)
                ),
            )
            for labelled in site.pages
        ]
        return self.run_model(replace(site, pages=pages))

    def run_markup(self, site: LabelledSite) -> Result:
        vertical = load_vertical(site.vertical)
        stated = {
            labelled.page: extract_stated_values(labelled.page, vertical)
            for labelled in site.pages
        }
        return Result(site, {page: values for page, values in stated.items() if values})

    def run_compiled(self, site: LabelledSite, compile: bool = True) -> Result | None:
        """It learns on half of the pages, and is scored on the rest."""
        if len(pages := site.details) < _MIN_PAGE_COUNT:
            return None
        half = max(len(pages) // 2, MIN_PAGES_TO_COMPILE)
        first, rest = pages[:half], pages[half:]
        return self._extract(replace(site, pages=rest), [first, rest], compile=compile)

    def run_uncompiled(self, site: LabelledSite) -> Result | None:
        return self.run_compiled(site, compile=False)

    def _extract(
        self,
        site: LabelledSite,
        crawls: Iterable[Sequence[LabelledPage]],
        compile: bool = True,
    ) -> Result:
        directory = self._models / str(site.fold)
        with Extractor(
            site.vertical, model=directory, compile=compile, workers=0
        ) as extractor:
            extractor.processor.predictor = self._predictor(directory, Mechanisms())
            for pages in crawls:
                before = extractor.stats.counts.get("pages/compiled", 0)
                extracted_values = get_extracted_values(
                    extractor, random.Random(0).sample(pages, len(pages))
                )
        return Result(
            site,
            extracted_values,
            extractor.stats.counts.get("pages/compiled", 0) - before,
        )


CASES: dict[str, Callable[[Benchmark, LabelledSite], Result | None]] = {
    "model": Benchmark.run_model,
    "stripped": Benchmark.run_stripped,
    "markup": Benchmark.run_markup,
    "compiled": Benchmark.run_compiled,
    "uncompiled": Benchmark.run_uncompiled,
    **{
        name: partial(Benchmark.run_ablated, mechanisms=mechanisms)
        for name, mechanisms in ABLATIONS.items()
    },
}


def format_accuracy(results: Sequence[Result], by_field: bool) -> Iterator[str]:
    """F1 is a mean over fields, then over sites. Precision is over sites' fields."""
    scored = [s for result in results if (s := result.compute_scores()).means]
    field_scores = [
        (name, t) for scores in scored for name, t in scores.by_field.items()
    ]
    precisions = [t.metrics[0] for _, t in field_scores if t.emitted_count]
    yield (
        f"{len(scored)} sites, F1 {mean([s.means[-1] for s in scored] or [0]):.1f}, "
        f"precision {mean(precisions or [0]):.1f}"
    )
    fields = defaultdict(list)
    for name, score in field_scores:
        if score.is_scored and by_field:
            fields[name].append(score.metrics[-1])
    yield from (f"    {name}: F1 {mean(f1s):.1f}" for name, f1s in fields.items())


def format_reliability(results: Sequence[Result]) -> Iterator[str]:
    right: dict[float, list[float]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for result in results:
        others = result.site.others
        counts["compiled"] += result.compiled
        counts["details"] += len(result.site.details)
        counts["others"] += len(others)
        counts["false items"] += sum(
            labelled.page in result.extracted_values for labelled in others
        )
        for labelled in result.site.details:
            extracted_values = result.extracted_values.get(labelled.page, {})
            for field in load_vertical(result.site.vertical).fields:
                label, actual = (
                    labelled.labels.get(field.name),
                    extracted_values.get(field.name),
                )
                if label and actual:
                    band = next(edge for edge in _BANDS if actual.confidence >= edge)
                    right[band].append(label.match(actual.value, field))
                if label and actual and actual.value.typed == ("OutOfStock",):
                    counts["false alarms"] += not label.match(actual.value, field)
                if label and label.typed == ["OutOfStock"]:
                    counts["sold out"] += 1
                    counts["detected"] += bool(
                        actual and label.match(actual.value, field)
                    )
    for band in filter(right.__contains__, _BANDS):
        share = 100 * mean(right[band])
        yield f"confidence from {band}: {share:.1f}% of {len(right[band])} are right"
    yield f"{counts['false items']} of {counts['others']} non-detail pages give an item"
    yield f"{counts['detected']} of {counts['sold out']} sold-out pages say so"
    yield f"{counts['false alarms']} other pages say so too"
    yield f"{counts['compiled']} of {counts['details']} pages were served by selectors"


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.accuracy", description=__doc__
    )
    parser.add_argument("corpus", type=Path, help="unpacked")
    parser.add_argument("models", type=Path)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--parts", nargs="+", default=["swde", "web"])
    parser.add_argument("--pages", type=int, default=100, help="at most, of a site")
    options = parser.parse_args()
    benchmark = Benchmark(options.models)
    for part in options.parts:
        sites = list(read_sites(options.corpus / part, options.pages))
        for case in options.cases:
            results = [
                result for site in sites if (result := CASES[case](benchmark, site))
            ]
            lines = [*format_accuracy(results, False), *format_reliability(results)]
            for vertical in sorted({result.site.vertical for result in results}):
                own = [r for r in results if r.site.vertical == vertical]
                lines.append(f"{vertical}: " + "\n  ".join(format_accuracy(own, True)))
            print(f"{case}, {part}: " + "\n  ".join(lines), flush=True)


if __name__ == "__main__":
    main()
