"""The Structor paper's protocol: python -m benchmarks.paper DIRECTORY --seed-pages 10

Each site of a vertical is the seed in turn. A network is trained on the seeds alone,
from random weights and the static word vectors, and scored on the other sites.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.ablations import (
    ABLATIONS,
    AblatedExtractor,
    AblatedPredictor,
    Mechanisms,
    create_network,
    remove_patterns,
)
from benchmarks.swde import read_swde, use_node_labels
from pretraining.corpus import read_sites
from pretraining.declarations import strip_metadata
from pretraining.examples import build_example
from pretraining.fitting import Schedule, fit_weights
from pretraining.recipe import VECTORS_PATH, save_model
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.peers import find_peers
from scrapy_structor.labels.label import LabelledSite
from scrapy_structor.model.field_features import FieldFeatures
from scrapy_structor.model.page_features import PageFeatures
from scrapy_structor.model.word_vectors import load_word_vectors
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.training.scoring import Scores, get_extracted_values
from scrapy_structor.verticals import load_vertical

# One site cannot teach how sure to be on another, so the likeliest value always counts.
_PERMISSIVE_CALIBRATION = (0.5, 3.0)


def iter_splits(
    sites: list[LabelledSite], options: argparse.Namespace
) -> Iterator[tuple[list[LabelledSite], list[LabelledSite]]]:
    """Seed sites and test sites, in the paper's cyclic permutations."""
    count = options.seed_sites
    for vertical in dict.fromkeys(site.vertical for site in sites):
        own = [site for site in sites if site.vertical == vertical]
        for turn in range(len(own) * (len(own) > count))[: options.permutations]:
            order = own[turn:] + own[:turn]
            yield (
                [
                    replace(s, pages=s.details[: options.seed_pages])
                    for s in order[:count]
                ],
                [
                    replace(s, pages=s.details[: options.test_pages])
                    for s in order[count:]
                ],
            )


def declare_patterns_only(name: str) -> ItemSchema:
    """As in the paper, an expert gives regular expressions, and no captions."""
    full = load_vertical(name)
    return full.with_fields(
        replace(
            strip_metadata(field), field_type=field.field_type, patterns=field.patterns
        )
        for field in full.fields
    )


def train_on_seeds(
    seeds: list[LabelledSite],
    vertical: ItemSchema,
    mechanisms: Mechanisms,
    step_count: int,
    directory: Path,
) -> None:
    vectors, examples = load_word_vectors(VECTORS_PATH), []
    vertical = vertical if mechanisms.regex else remove_patterns(vertical)
    for site in seeds:
        documents = [Document(labelled.page) for labelled in site.pages]
        for labelled, document in zip(site.pages, documents, strict=True):
            peers = find_peers(document, documents * mechanisms.peers)
            features = FieldFeatures(PageFeatures(document, peers, vectors), vertical)
            examples.append(build_example(features, labelled)[0])
    *_, weights = fit_weights(
        examples,
        vectors,
        Schedule(step_count, batch_size=2, learning_rate=0.015),
        directory.with_suffix(".checkpoint"),
        create_network=partial(create_network, mechanisms),
    )
    save_model([weights], directory, _PERMISSIVE_CALIBRATION)


def score_site(
    predictor: AblatedPredictor, vertical: ItemSchema, site: LabelledSite
) -> tuple[float, float]:
    """F1 of the bare value, and of the node."""
    with AblatedExtractor(vertical, predictor) as extractor:
        extracted_values = get_extracted_values(extractor, site.pages)
    value, node = Scores(vertical.fields), Scores(vertical.fields)
    for labelled in site.pages:
        value.add(labelled, extracted_values.get(labelled.page))
        node.add(use_node_labels(labelled), extracted_values.get(labelled.page))
    return value.means[-1], node.means[-1]


def run_protocol(sites: list[LabelledSite], options: argparse.Namespace) -> None:
    results: dict[str, dict[str, list[tuple[float, float]]]] = {
        name: defaultdict(list) for name in options.ablations
    }
    for seeds, tests in iter_splits(sites, options):
        vertical = declare_patterns_only(seeds[0].vertical)
        models: dict[Mechanisms, Path] = {}
        with TemporaryDirectory() as scratch:
            for name in options.ablations:
                trained = replace(ABLATIONS[name], voting=True)
                if trained not in models:
                    models[trained] = Path(scratch, name)
                    train_on_seeds(
                        seeds, vertical, trained, options.steps, models[trained]
                    )
                predictor = AblatedPredictor(models[trained], ABLATIONS[name])
                rows = [score_site(predictor, vertical, site) for site in tests]
                value, node = map(mean, zip(*rows, strict=True))
                results[name][vertical.name].append((value, node))
                label = f"{vertical.name}/{seeds[0].name}, {name}"
                print(f"{label}: value {value:.1f}, node {node:.1f}", flush=True)
    print(f"\n{'':18}{'value F1':>10}{'node F1':>10}")
    for name, by_vertical in results.items():
        means = [
            list(map(mean, zip(*rows, strict=True))) for rows in by_vertical.values()
        ]
        value, node = map(mean, zip(*means, strict=True))
        print(f"{name:18}{value:10.1f}{node:10.1f}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    add = parser.add_argument
    add("directory", type=Path, help="SWDE in its own layout, or a part of the corpus")
    add("--seed-pages", type=int, default=10, metavar="K", help="of each seed site")
    add("--seed-sites", type=int, default=1, metavar="K")
    add("--test-pages", type=int, default=2000, metavar="N", help="of each test site")
    add("--permutations", type=int, metavar="N", help="at most, of each vertical")
    add("--verticals", nargs="+")
    add("--ablations", nargs="+", choices=ABLATIONS, default=list(ABLATIONS))
    add("--steps", type=int, default=60, help="of two pages each")
    options = parser.parse_args()
    is_swde = (options.directory / "groundtruth").is_dir()
    read = read_swde if is_swde else read_sites
    sites = [
        site
        for site in read(options.directory, max(options.seed_pages, options.test_pages))
        if site.vertical in (options.verticals or [site.vertical])
    ]
    if not any(iter_splits(sites, options)):
        parser.error(f"no vertical in {options.directory} has a site beyond its seeds")
    run_protocol(sites, options)


if __name__ == "__main__":
    main()
