"""Compiled selectors against the model: python -m benchmarks.compiled CORPUS

Each site of eight pages or more is learned from up to 40 pages. Its other pages show
how many use the selectors. Then mutated pages are extracted in three ways: with
selectors, with `compile=False`, and each alone on a host, with no peers and no vote.
"""

import argparse
import logging
import random
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.mutations import MUTATIONS, mutate_page
from pretraining.corpus import read_sites
from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.rule_predictor import RulePredictor
from scrapy_structor.labels.label import LabelledPage, LabelledSite
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.verticals import load_vertical

_MIN_PAGE_COUNT = 8
_MAX_PAGE_COUNT = 200
_LEARNING_PAGE_COUNT = 40
_BATCH_SIZE = 4
_BASELINES = "compile=False", "alone"


@cache
def _load_predictor(model: Path | None) -> RulePredictor:
    return RulePredictor(Checkpoint.find(model))


def _extract(
    site: LabelledSite,
    batches: Iterable[Sequence[Page]],
    model: Path | None,
    store: Path | None,
    compile: bool = True,
) -> tuple[dict[Page, ExtractedValues], Counter[str]]:
    """Returns each page's values, and the stats. All pages count as detail pages."""
    with Extractor(
        site.vertical, model=model, store=store, compile=compile, allow=".", workers=0
    ) as extractor:
        extractor.processor.predictor = _load_predictor(model)
        extracted_values = {
            job.origin: job.extracted_values
            for batch in batches
            for job, _ in extractor.process_pages(batch)
        }
    return extracted_values, Counter(extractor.stats.counts)


def _mutate_pages(
    pages: Sequence[LabelledPage], count: int, rng: random.Random
) -> Iterator[LabelledPage]:
    for mutation in rng.sample(MUTATIONS * count, count):
        labelled = rng.choice(pages)
        values = [
            text for label in labelled.labels.values() for text in label.shown[:1]
        ]
        html = mutate_page(labelled.page.html, values, mutation, rng)
        page = replace(labelled.page, html=html)
        yield replace(labelled, page=page, origin=mutation.__name__)


def _compare_values(
    site: LabelledSite,
    labelled: LabelledPage,
    actual: ExtractedValues,
    baseline: ExtractedValues,
) -> Iterator[tuple[str, str]]:
    """Yields each labelled field's outcome, and a description."""
    for field in load_vertical(site.vertical).fields:
        if (label := labelled.labels.get(field.name)) is None:
            continue
        values = [
            extracted_values[field.name].value
            if field.name in extracted_values
            else None
            for extracted_values in (actual, baseline)
        ]
        is_right, is_baseline_right = (
            label.match(value, field) == 1 if value else label.is_none
            for value in values
        )
        outcome = "same"
        if is_right != is_baseline_right:
            outcome = "better" if is_right else "worse"
        texts = [value and value.texts for value in values]
        yield outcome, f"{labelled.origin}, {field.name}: {texts[0]} for {texts[1]}"


def measure_site(
    site: LabelledSite, model: Path | None, options: argparse.Namespace
) -> Counter[tuple[str, str]]:
    """Returns the number of values by baseline and outcome."""
    pages = [labelled.page for labelled in site.details]
    rng = random.Random(f"{options.seed} {site.name}")
    mutated = list(_mutate_pages(site.details, options.mutations, rng))
    batches = list(batched((m.page for m in mutated), _BATCH_SIZE, strict=False))
    with TemporaryDirectory() as directory:
        store = Path(directory, "compiled")
        _extract(site, [pages[:_LEARNING_PAGE_COUNT]], model, store)
        if later := pages[_LEARNING_PAGE_COUNT:]:
            share = _extract(site, [later], model, store)[1]["pages/compiled"] / len(
                later
            )
            print(f"{site.name}: {share:.1%} of {len(later)} pages use selectors")
        copy = shutil.copytree(store, Path(directory, "copy"))
        actual, stats = _extract(site, batches, model, store)
        uncompiled, _ = _extract(site, batches, model, copy, compile=False)
    lone_pages = {
        labelled.page: replace(labelled.page, url=url.replace("//", f"//p{index}.", 1))
        for index, labelled in enumerate(mutated)
        for url in [labelled.page.url]
    }
    alone, _ = _extract(site, [list(lone_pages.values())], model, None)
    counts = Counter({("pages", "all"): len(mutated)})
    counts["pages", "compiled"] = stats["pages/compiled"]
    for labelled in mutated:
        page = labelled.page
        baselines = uncompiled.get(page, {}), alone.get(lone_pages[page], {})
        for name, baseline in zip(_BASELINES, baselines, strict=True):
            for outcome, text in _compare_values(
                site, labelled, actual.get(page, {}), baseline
            ):
                counts[name, outcome] += 1
                if options.misses and outcome == "worse":
                    print(f"{site.name}, against {name}: {text[:200]}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.compiled", description=__doc__
    )
    parser.add_argument("corpus", type=Path, help="unpacked, or a part of it")
    parser.add_argument("--models", type=Path, help="one a fold; else the shipped one")
    parser.add_argument("--mutations", type=int, default=12, help="pages of each site")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print each")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    counts: Counter[tuple[str, str]] = Counter()
    for site in read_sites(options.corpus, _MAX_PAGE_COUNT):
        if len(site.details) >= _MIN_PAGE_COUNT:
            model = options.models / str(site.fold) if options.models else None
            counts += measure_site(site, model, options)
    print(
        f"{counts['pages', 'compiled']} of {counts['pages', 'all']} mutated pages "
        "used selectors"
    )
    for name in _BASELINES:
        worse, better = counts[name, "worse"], counts[name, "better"]
        total = worse + better + counts[name, "same"]
        print(
            f"against {name}: of {total} values, {worse} ({worse / total:.2%}) are "
            f"worse and {better} better"
        )


if __name__ == "__main__":
    main()
