"""The page classifier on unseen sites: python -m benchmarks.page_types CORPUS MODELS

It counts the detail pages that get their own vertical among several, and the
non-detail pages that give an item. MODELS holds one model for each fold.
"""

import argparse
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pretraining.corpus import read_sites
from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page

VERTICALS = ("product", "article", "job", "recipe", "event")


def classify_pages(
    pages: Sequence[Page], verticals: Sequence[str], model: Path
) -> Iterator[str]:
    """Yield the vertical of each page's item, or "none"."""
    with Extractor(verticals, model=model) as extractor:
        jobs = {job.origin: job for job, _ in extractor.process_pages(pages)}
    return (jobs[page].vertical.name if page in jobs else "none" for page in pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="unpacked")
    parser.add_argument("models", type=Path)
    parser.add_argument("--sites", type=int, help="at most, of a vertical and fold")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    counts: dict[str, Counter[str]] = defaultdict(Counter)

    def read_pages(part: str, fold: str) -> list[Page]:
        sites = read_sites(options.corpus / part, 1)
        return [site.pages[0].page for site in sites if str(site.fold) == fold]

    for model in sorted(options.models.glob("[0-9]")):
        for vertical in VERTICALS:
            pages = read_pages(f"wide/{vertical}", model.name)[: options.sites]
            counts[f"{vertical} pages"].update(classify_pages(pages, VERTICALS, model))
        pages = read_pages("negatives", model.name)
        for vertical in ("product", "article"):
            results = classify_pages(pages, [vertical], model)
            counts[f"non-detail pages as {vertical}"].update(results)
    for name, counter in counts.items():
        print(f"{name}: {dict(counter.most_common())}")


if __name__ == "__main__":
    main()
