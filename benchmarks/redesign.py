"""Values after a site's redesign: python -m benchmarks.redesign CORPUS MODELS

Each site of eight pages or more is learned, changed, and read again with its store.
MODELS holds one model for each fold.
"""

import argparse
import logging
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from lxml import html as lxml_html

from pretraining.corpus import read_sites
from pretraining.edits import hash_names
from scrapy_structor import Extractor
from scrapy_structor.extraction.rule_predictor import RulePredictor
from scrapy_structor.labels.label import LabelledPage, LabelledSite
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.training.scoring import get_extracted_values
from scrapy_structor.verticals import load_vertical

_MIN_PAGE_COUNT = 8
_ROW_TEXT = 200


def _on_html(edit: Callable[[Any], None]) -> Callable[[str], str]:
    def apply_edit(html: str) -> str:
        parser = lxml_html.HTMLParser(encoding="utf-8", huge_tree=True)
        edit(root := lxml_html.document_fromstring(html.encode(), parser))
        return str(lxml_html.tostring(root, encoding="unicode"))

    return apply_edit


@_on_html
def rename_classes(root: Any) -> None:
    for element in root.xpath("//*[@class or @id]"):
        for name in "class", "id":
            if names := element.get(name, "").split():
                element.set(name, " ".join(f"new-{name}" for name in names))


@_on_html
def swap_rows(root: Any) -> None:
    """Short rows of one kind change places, two by two. Column headings stay on top."""
    for parent in root.xpath("//body//*[*[2] and not(tr[th[2]])]"):
        for (tag, _), run in groupby(list(parent), lambda e: (e.tag, e.get("class"))):
            rows = list(run) if tag in ("tr", "li", "div", "p") else []
            for first, second in zip(rows[::2], rows[1::2], strict=False):
                texts = (row.text_content().split() for row in (first, second))
                if all(0 < len(" ".join(text)) < _ROW_TEXT for text in texts):
                    first.addprevious(second)


@_on_html
def wrap_elements(root: Any) -> None:
    """The page's parts, its headings, tables and lists each get a box."""
    for element in root.xpath("//body/div | //h1 | //h2 | //table | //ul | //dl"):
        if element.getparent() is not None:
            element.addprevious(box := root.makeelement("div", {"class": "box"}))
            box.tail, element.tail = element.tail, None
            box.append(element)


# By name: a page's HTML, given its number.
CHANGES: dict[str, Callable[[str, int], str]] = {
    "renamed": lambda html, _: rename_classes(html),
    "swapped": lambda html, _: swap_rows(html),
    "wrapped": lambda html, _: wrap_elements(html),
    "two layouts": lambda html, n: (
        wrap_elements(swap_rows(rename_classes(html))) if n % 2 else html
    ),
    "hashed": lambda html, _: hash_names(html, Random(0)),
}


@cache
def _load_predictor(model: Path) -> RulePredictor:
    return RulePredictor(Checkpoint.find(model))


def _read(
    site: LabelledSite, pages: Sequence[LabelledPage], models: Path, store: Path
) -> tuple[list[ExtractedValues], dict[str, int]]:
    model = models / str(site.fold)
    with Extractor(site.vertical, model=model, store=store, workers=0) as extractor:
        extractor.processor.predictor = _load_predictor(model)
        found = get_extracted_values(extractor, pages)
    return [found.get(page.page, {}) for page in pages], extractor.stats.counts


def iter_outcomes(
    site: LabelledSite, models: Path, changes: Sequence[str]
) -> Iterator[tuple[str, str, str]]:
    """For each change and each value that was right: its fate, and a description."""
    with TemporaryDirectory() as scratch:
        learned = Path(scratch, "learned")
        before, _ = _read(site, site.details, models, learned)
        for change in changes:
            # Under new addresses, as the store must not help by knowing the page.
            pages = [
                replace(
                    labelled, page=replace(labelled.page, html=html, url=f"{url}#new")
                )
                for number, labelled in enumerate(site.details)
                for url, html in [
                    (labelled.page.url, CHANGES[change](labelled.page.html, number))
                ]
            ]
            store = shutil.copytree(learned, Path(scratch, change))
            after, counts = _read(site, pages, models, store)
            if "sites/relearned" in counts:
                yield change, "sites relearned", ""
            for page, old, new in zip(pages, before, after, strict=True):
                for outcome, text in _compare_values(site, page, old, new):
                    yield change, outcome, f"{site.name} {text}"


def _compare_values(
    site: LabelledSite, page: LabelledPage, old: ExtractedValues, new: ExtractedValues
) -> Iterator[tuple[str, str]]:
    for field in load_vertical(site.vertical).fields:
        if (label := page.labels.get(field.name)) is None:
            continue
        old_value, new_value = (
            e[field.name].value if field.name in e else None for e in (old, new)
        )
        texts = [value and value.texts for value in (old_value, new_value)]
        text = f"{field.name}: {texts[0]} to {texts[1]}"
        if old_value and label.match(old_value, field) == 1:
            is_right = new_value and label.match(new_value, field) == 1
            yield "right" if is_right else "wrong" if new_value else "empty", text
        elif new_value and not old_value and not label.match(new_value, field):
            yield "wrong where it was empty", text


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.redesign", description=__doc__
    )
    parser.add_argument("corpus", type=Path, help="unpacked")
    parser.add_argument("models", type=Path)
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--pages", type=int, default=12, help="at most, of a site")
    parser.add_argument("--misses", action="store_true", help="print each")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    outcome_counts: dict[str, Counter[str]] = defaultdict(Counter)
    sites = read_sites(options.corpus, options.pages)
    for site in (site for site in sites if len(site.details) >= _MIN_PAGE_COUNT):
        for change, outcome, text in iter_outcomes(
            site, options.models, options.changes
        ):
            outcome_counts[change][outcome] += 1
            if options.misses and text and outcome != "right":
                print(f"{change}, {outcome}: {text[:200]}", flush=True)
    for change, counts in outcome_counts.items():
        share = counts["right"] / sum(counts[e] for e in ("right", "wrong", "empty"))
        print(f"{change}: {100 * share:.1f}% stay right; {dict(counts)}")


if __name__ == "__main__":
    main()
