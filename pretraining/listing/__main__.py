"""Retrains the listing model: python -m pretraining.listing CORPUS -o DIRECTORY"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import torch

from pretraining.listing.evaluation import score_page
from pretraining.listing.examples import Example, ExampleBuilder
from pretraining.listing.fitting import train_model
from pretraining.listing.pages import SavedPage, list_pages
from pretraining.recipe import open_corpus
from scrapy_structor.errors import StructorError
from scrapy_structor.model.files import VECTORS_FILE, get_shipped_directory
from scrapy_structor.model.listing.predictor import LISTING_FILE, ListingPredictor
from scrapy_structor.model.weights import save_ensemble
from scrapy_structor.model.word_vectors import WordVectors, load_word_vectors


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m pretraining.listing", description=__doc__
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIRECTORY")
    parser.add_argument(
        "--folds",
        action="store_true",
        help="write DIRECTORY/0, 1, ..., each without that fold, and score it there",
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # the matrices are small, and the result is repeatable
    vectors = load_word_vectors(get_shipped_directory() / VECTORS_FILE)
    with open_corpus(options.corpus) as corpus:
        pages = list(list_pages(corpus))
        builder = ExampleBuilder(pages, vectors, options.seed)
        examples = [e for page in pages for e in builder.build_examples(page)]
        if options.folds:
            cross_validate(pages, examples, vectors, options.seed, options.output)
        else:
            save_model(examples, vectors, options.seed, options.output)


def save_model(
    examples: list[Example], vectors: WordVectors, seed: int, directory: Path
) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    save_ensemble(train_model(examples, vectors, seed), directory / LISTING_FILE)
    return directory / LISTING_FILE


def cross_validate(
    pages: list[SavedPage],
    examples: list[Example],
    vectors: WordVectors,
    seed: int,
    directory: Path,
) -> None:
    scores = defaultdict(list)
    for fold in sorted({page.fold for page in pages}):
        held_out = [page for page in pages if page.fold == fold]
        sites = {page.site for page in held_out}  # a site may be in two folds
        training = [example for example in examples if example.site not in sites]
        predictor = ListingPredictor(
            save_model(training, vectors, seed, directory / str(fold))
        )
        for page in held_out:
            for metric, score in score_page(predictor, page).items():
                scores[metric].append(score)
    for metric, values in sorted(scores.items()):
        print(f"{metric}: {mean(values):.1%} of {len(values)} pages")


if __name__ == "__main__":
    try:
        main()
    except StructorError as error:
        sys.exit(str(error))
