"""Accuracy with few or no labels: python -m benchmarks.few_labels CORPUS MODELS CASE...

MODELS holds the starting models, from `python -m pretraining` with
`--without` and `--folds`.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import make_dataclass, replace
from functools import cache
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import get_type_hints

from pretraining.corpus import read_sites
from scrapy_structor import Extractor
from scrapy_structor.dom.structured_data import remove_structured_data
from scrapy_structor.labels.label import LabelledPage, LabelledSite
from scrapy_structor.labels.reader import LabelRow
from scrapy_structor.labels.structured_data import add_structured_data_labels
from scrapy_structor.labels.validation import validate_rows
from scrapy_structor.schema.field_spec import describe
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.training.scoring import score_pages
from scrapy_structor.training.trainer import Trainer
from scrapy_structor.verticals import load_built_in_verticals, load_vertical

type Result = tuple[str, LabelledSite, float]  # a row of the summary, and one site's F1


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._parts: dict[str, list[LabelledSite]] = {
            part.name: list(read_sites(part, options.pages))
            for part in sorted(options.corpus.iterdir())
            if part.name in options.parts
        }
        self._sites = [
            site
            for sites in self._parts.values()
            for site in sites
            if site.vertical in (options.verticals or [site.vertical])
        ]

    def run_same_site(self) -> Iterator[Result]:
        """3 labelled pages of a site; its other pages."""
        for site in self._sites:
            # Generated sites of the other verticals use their sites' real values.
            has_no_values = site.vertical in ("product", "recipe")
            start = (
                self._get_fold_model(site)
                if has_no_values
                else self._find_model_without(site.vertical)
            )
            if start and len(site.details) >= 8:
                pages = self._shuffle_pages(site)
                peers = [LabelledPage(labelled.page, {}) for labelled in pages[3:15]]
                training_pages = self._validate_labels(pages[:3], site.vertical) + peers
                rest = replace(site, pages=pages[3:])
                for _, f1 in self._train_and_score(training_pages, start, [rest]):
                    yield "3 labelled pages of the site", site, f1

    def run_no_labels(self) -> Iterator[Result]:
        """The vertical left out of the starting model."""
        for site in self._sites:
            if start := self._find_model_without(site.vertical):
                yield from (
                    ("no labels", site, f) for _, f in self._score(start, [site])
                )

    def run_other_sites(self) -> Iterator[Result]:
        """The same, with 10 labelled pages of one SWDE site."""
        for seed in self._list_seed_sites():
            if start := self._find_model_without(seed.vertical):
                training_pages = self._validate_labels(
                    self._shuffle_pages(seed)[:10], seed.vertical
                )
                for site, f1 in self._train_and_score(
                    training_pages, start, self._list_other_sites(seed)
                ):
                    yield "10 labelled pages of another site", site, f1

    def run_interference(self) -> Iterator[Result]:
        """What training on one site does to the others that the model has not seen."""
        for seed in self._list_seed_sites():
            start = self._get_fold_model(seed)
            others = [
                site for site in self._list_other_sites(seed) if site.fold == seed.fold
            ]
            training_pages = self._validate_labels(
                self._shuffle_pages(seed)[:10], seed.vertical
            )
            if others:
                yield from (("before", *pair) for pair in self._score(start, others))
                yield from (
                    ("after", *pair)
                    for pair in self._train_and_score(training_pages, start, others)
                )

    def run_markup(self) -> Iterator[Result]:
        """Labels from the markup of some sites; other sites, with their markup cut."""
        for name in dict.fromkeys(site.vertical for site in self._sites):
            own = [site for site in self._sites if site.vertical == name]
            sources = [p for site in own if site.fold for p in site.details[:2]]
            pages = [LabelledPage(labelled.page, {}) for labelled in sources]
            training_pages = add_structured_data_labels(pages, self._get_schema(own[0]))
            bare = [_strip_site(site) for site in own if not site.fold]
            start = self._find_model_without(name) or self._options.models / "0"
            yield from (("before", *pair) for pair in self._score(start, bare))
            yield from (
                ("after", *pair)
                for pair in self._train_and_score(training_pages, start, bare)
            )

    def get_part(self, site: LabelledSite) -> str:
        key = site.vertical, site.name
        return next(
            part
            for part, sites in self._parts.items()
            if key in [(other.vertical, other.name) for other in sites]
        )

    def _train_and_score(
        self, pages: list[LabelledPage], start: Path, sites: Sequence[LabelledSite]
    ) -> Iterator[tuple[LabelledSite, float]]:
        if sites:
            with TemporaryDirectory() as name:
                trainer = Trainer(self._get_schema(sites[0]), Checkpoint.find(start))
                trainer.train(pages, Path(name, "model"))
                yield from self._score(Path(name, "model"), sites)

    def _score(
        self, model: Path, sites: Sequence[LabelledSite]
    ) -> Iterator[tuple[LabelledSite, float]]:
        for site in sites:
            with Extractor(self._get_schema(site), model=model) as extractor:
                scores = score_pages(extractor, site.details)
            for miss in scores.misses[: self._options.misses]:
                print("       ", miss[:200])
            if scores.means:
                yield site, scores.means[-1]

    def _get_schema(self, site: LabelledSite) -> ItemSchema:
        full = load_vertical(site.vertical)
        if not self._options.descriptions_only:
            return full
        return _declare_descriptions_only(
            full, with_markup="markup" in self._options.cases
        )

    def _validate_labels(
        self, pages: list[LabelledPage], name: str
    ) -> list[LabelledPage]:
        """Through the checks that a user's file goes through."""
        vertical = self._get_schema(LabelledSite("", name, []))
        rows = {_build_row(labelled, vertical): labelled.page for labelled in pages}
        problems: list[str] = []
        checked = list(validate_rows(rows, vertical, problems, problems))
        for problem in problems:
            print("  not learned:", problem)
        return checked

    def _list_seed_sites(self) -> list[LabelledSite]:
        return [other for other in self._sites if self.get_part(other) == "swde"]

    def _list_other_sites(self, seed: LabelledSite) -> list[LabelledSite]:
        own = (other for other in self._sites if other.vertical == seed.vertical)
        return [other for other in own if other is not seed]

    def _shuffle_pages(self, site: LabelledSite) -> list[LabelledPage]:
        return random.Random(self._options.seed).sample(site.details, len(site.details))

    def _find_model_without(self, vertical: str) -> Path | None:
        directories: list[Path] = sorted(self._options.models.iterdir())
        return next(
            (path for path in directories if vertical in path.name.split(",")), None
        )

    def _get_fold_model(self, site: LabelledSite) -> Path:
        return Path(self._options.models, str(site.fold))


@cache
def _declare_descriptions_only(full: ItemSchema, with_markup: bool) -> ItemSchema:
    """A user's class with the same names, types and descriptions, and nothing else.

    It inherits metadata by field name, but not from this vertical. To take labels from
    markup, it also needs each field's kind and properties.
    """
    types = get_type_hints(full.item_class)
    fields = [
        (
            spec.name,
            types[spec.name],
            describe(spec.description, is_list=spec.is_list, **metadata),
        )
        for spec in full.fields
        for metadata in [
            {"kind": spec.kind.name, "markup": spec.markup} if with_markup else {}
        ]
    ]
    parents = [other for other in load_built_in_verticals() if other is not full]
    return ItemSchema(make_dataclass(full.name, fields), parents)


def _build_row(labelled: LabelledPage, vertical: ItemSchema) -> LabelRow:
    texts = {
        spec.name: (label.shown or label.hidden)[: None if spec.is_list else 1]
        for spec in vertical.fields
        if (label := labelled.labels.get(spec.name))
    }
    return LabelRow(labelled.origin, labelled.page.url, texts=texts)


def _strip_site(site: LabelledSite) -> LabelledSite:
    pages = [
        replace(
            labelled,
            page=replace(
                labelled.page, html=remove_structured_data(labelled.page.html)
            ),
        )
        for labelled in site.details
    ]
    for labelled in pages:  # what was only in the markup is no longer there
        labelled.labels = {
            name: t for name, t in labelled.labels.items() if t.shown or t.is_none
        }
    return replace(site, pages=pages)


CASES: dict[str, Callable[[Benchmark], Iterator[Result]]] = {
    "same-site": Benchmark.run_same_site,
    "no-labels": Benchmark.run_no_labels,
    "other-sites": Benchmark.run_other_sites,
    "cost": Benchmark.run_interference,
    "markup": Benchmark.run_markup,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.few_labels", description=__doc__
    )
    parser.add_argument("corpus", type=Path, help="unpacked")
    parser.add_argument("models", type=Path)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--parts", nargs="+", default=["swde", "web"])
    parser.add_argument("--verticals", nargs="+")
    parser.add_argument("--pages", type=int, default=100, help="at most, of a site")
    parser.add_argument("--seed", type=int, default=0, help="picks the labelled pages")
    parser.add_argument("--misses", type=int, default=0, help="to show, of a site")
    parser.add_argument(
        "--descriptions-only",
        action="store_true",
        help="give each field only its name, type and description",
    )
    options = parser.parse_args()
    benchmark = Benchmark(options)
    summary = defaultdict(list)
    for case in options.cases:
        for row, site, f1 in CASES[case](benchmark):
            print(f"{f1:5.1f}  {row}: {site.vertical}/{site.name}", flush=True)
            summary[case, row, benchmark.get_part(site)].append(f1)
    for (case, row, part), figures in summary.items():
        print(f"{case}, {row}, {part}: F1 {mean(figures):.1f} over {len(figures)}")


if __name__ == "__main__":
    main()
