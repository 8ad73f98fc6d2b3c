"""Retrains the shipped model: python -m pretraining CORPUS -o DIRECTORY"""

import argparse
import logging
import sys
from pathlib import Path

from pretraining.fitting import Schedule
from pretraining.recipe import (
    build_examples,
    exclude_fold,
    exclude_verticals,
    open_corpus,
    train_model,
)
from scrapy_structor.errors import StructorError
from scrapy_structor.model.device import choose_device


def main() -> None:
    parser = argparse.ArgumentParser("python -m pretraining", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path)
    add("-o", "--output", type=Path, required=True, metavar="DIRECTORY")
    add(
        "--folds",
        action="store_true",
        help="write DIRECTORY/0, 1, ..., each without that fold",
    )
    add(
        "--without",
        action="append",
        default=[],
        metavar="A,B",
        help="write DIRECTORY/A,B, trained without those verticals",
    )
    add(
        "--held-out",
        type=Path,
        metavar="DIRECTORY",
        help="also write the second network before it meets fold 0",
    )
    add("--steps", type=int, default=Schedule.step_count)
    add("--seed", type=int, default=Schedule.seed)
    add("--device", help="by default CUDA if there is one, else the CPU")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("pretraining").setLevel(logging.INFO)
    device = choose_device(options.device)
    with open_corpus(options.corpus) as corpus:
        examples = build_examples(corpus, seed=options.seed)
    folds = {e.fold for e in examples if options.folds and e.fold is not None}
    subsets = {str(fold): exclude_fold(examples, fold) for fold in sorted(folds)}
    subsets |= {
        names: exclude_verticals(examples, names.split(","))
        for names in options.without
    }
    schedule = Schedule(options.steps, seed=options.seed)
    for name, subset in (subsets or {"": examples}).items():
        train_model(subset, options.output / name, schedule, device, options.held_out)


if __name__ == "__main__":
    try:
        main()
    except StructorError as error:
        sys.exit(str(error))
