"""Article bodies against trafilatura, on unseen and on known sites."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from time import process_time

lazy import trafilatura

from benchmarks.speed.library import Pages, has_selectors
from benchmarks.speed.sites import SavedSite
from scrapy_structor import Extractor

_KNOWN_SITE_STEP = 10  # between the sites that are also learned
_LEARNED_PAGE_COUNT = _TIMED_PAGE_COUNT = 8
_PARAGRAPH_TEXT = re.compile(r"(<p\b[^<>]*>)([^<>]{80,})")


def compare_with_trafilatura(sites: Sequence[SavedSite]) -> Iterator[str]:
    """Each of `sites` has one page. A known site consists of variants of that page."""
    warm_up, *pages = [site.pages[0] for site in sites]
    with Extractor("article", workers=0) as extractor:

        def extract_items(batch: Pages) -> int:
            return sum(bool(item.body) for item in extractor.extract(batch))

        _extract_texts([warm_up])
        extract_items([warm_up])
        theirs, their_count = _measure_seconds(_extract_texts, pages)
        ours, our_count = _measure_seconds(extract_items, pages)
        yield (
            f"{len(pages)} unseen sites: trafilatura {1000 * theirs:.0f} ms a page "
            f"({their_count} bodies), the model {1000 * ours:.0f} ms ({our_count}), "
            f"{theirs / ours:.2f} times as fast"
        )
        speedups = []
        for index, (_, html) in enumerate(known := pages[::_KNOWN_SITE_STEP]):
            variants = [
                (f"https://site-{index}.example/{seed}", _shuffle_words(html, seed))
                for seed in range(_LEARNED_PAGE_COUNT + _TIMED_PAGE_COUNT + 1)
            ]
            extract_items(variants[:_LEARNED_PAGE_COUNT])
            if has_selectors(extractor, variants[_LEARNED_PAGE_COUNT]):
                timed = variants[-_TIMED_PAGE_COUNT:]
                ours, body_count = _measure_seconds(extract_items, timed)
                if body_count:
                    speedups.append(_measure_seconds(_extract_texts, timed)[0] / ours)
    yield (
        f"{len(speedups)} of {len(known)} known sites have selectors for the body: "
        f"median {median(speedups or [0]):.1f} times as fast as trafilatura"
    )


def _extract_texts(pages: Pages) -> int:
    texts = (trafilatura.extract(html, include_comments=False) for _, html in pages)
    return sum(map(bool, texts))


def _measure_seconds(
    extract: Callable[[Pages], int], pages: Pages
) -> tuple[float, int]:
    """Returns the CPU seconds a page, and the number of bodies."""
    start = process_time()
    body_count = extract(pages)
    return (process_time() - start) / len(pages), body_count


def _shuffle_words(html: str, seed: int) -> str:
    rng = random.Random(seed)

    def shuffle_match(match: re.Match[str]) -> str:
        first, *words = match[2].split(" ")
        return match[1] + " ".join([first, *rng.sample(words, len(words))])

    return _PARAGRAPH_TEXT.sub(shuffle_match, html)
