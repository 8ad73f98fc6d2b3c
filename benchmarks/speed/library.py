"""`Extractor` alone, against parsel."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any

from parsel import Selector

from benchmarks.speed.sites import SavedSite
from benchmarks.speed.spider import extract_by_hand
from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.page_queue import ExtractionJob

type Pages = Sequence[tuple[str, str]]


def time_known_site(site: SavedSite, rounds: int) -> tuple[float, float, float]:
    """Returns parsel's and our seconds a page, and the share that selectors fit."""
    with TemporaryDirectory() as store:
        options: dict[str, Any] = {"model": site.model, "store": store, "workers": 0}
        with Extractor(site.vertical, **options) as extractor:
            list(extractor.extract(site.pages))
        with Extractor(site.vertical, **options) as extractor:
            pages = [page for page in site.pages if has_selectors(extractor, page)]
        results = [
            _run_in_new_process(_time_second_half, site, pages, options)
            for _ in range(rounds)
        ]
    parsel, ours = map(min, zip(*results, strict=True))
    return parsel, ours, len(pages) / len(site.pages)


def has_selectors(extractor: Extractor, page: tuple[str, str]) -> bool:
    job = ExtractionJob(Page(*page), extractor.vertical)
    return extractor.prepare_job(job) and bool(extractor.extract_with_selectors(job))


def time_model(sites: Sequence[SavedSite], device: str) -> str:
    pages = [page for site in sites for page in site.pages]
    seconds = _run_in_new_process(_time_predictions, sites, device)
    parsing_seconds = _run_in_new_process(_time_parsing, pages)
    return (
        f"{len(pages)} pages on {device}: {1000 * seconds / len(pages):.0f} ms a page, "
        f"{seconds / parsing_seconds:.0f} times an lxml parse"
    )


def _run_in_new_process[T](function: Callable[..., T], *arguments: Any) -> T:
    """No cache has seen the pages there."""
    initializer = partial(logging.disable, logging.WARNING)
    with ProcessPoolExecutor(1, initializer=initializer, max_tasks_per_child=1) as pool:
        return pool.submit(function, *arguments).result()


def _time_second_half(
    site: SavedSite, pages: Pages, options: dict[str, Any]
) -> tuple[float, float]:
    """Returns parsel's and our CPU seconds a page. The first half is the warm-up."""
    middle = len(pages) // 2
    with Extractor(site.vertical, **options) as extractor:
        for half in pages[:middle], pages[middle:]:
            start = process_time()
            for _, html in half:
                extract_by_hand(Selector(html), site.xpaths)
            split = process_time()
            list(extractor.extract(half))
            end = process_time()
    return (split - start) / len(half), (end - split) / len(half)


def _time_predictions(sites: Sequence[SavedSite], device: str) -> float:
    """Returns the seconds for all pages in one process, once the model is loaded."""
    seconds = 0.0
    for vertical, model in dict.fromkeys((s.vertical, s.model) for s in sites):
        own = (s for s in sites if (s.vertical, s.model) == (vertical, model))
        with Extractor(
            vertical, compile=False, model=model, device=device, workers=0
        ) as extractor:
            extractor.preload_model()
            start = perf_counter()
            list(extractor.extract(page for site in own for page in site.pages))
            seconds += perf_counter() - start
    return seconds


def _time_parsing(pages: Pages) -> float:
    start = perf_counter()
    for _, html in pages:
        Selector(html)
    return perf_counter() - start
