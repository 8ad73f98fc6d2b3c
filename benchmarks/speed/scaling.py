"""Whether time grows linearly with the input: on large pages, and in patterns."""

import gc
import json
from collections.abc import Callable, Iterator
from functools import partial
from time import process_time

from scrapy_structor import Extractor
from scrapy_structor.values import VALUE_TYPES
from scrapy_structor.verticals import BUILT_IN, load_vertical

SMALL_COUNT, LARGE_COUNT = 90, 900
MAX_TIME_RATIO = 25  # of the large page to the small one
NOISE_SECONDS = 0.2
TEXT_LENGTH = 500  # of the longest text that is searched for a value
MAX_PATTERN_SECONDS = 0.05
REPEATED_UNITS = ("1", "1 ", "1,", "1,11", "1 m ", "a", "a.", "Aa, ")


def _repeat_html(template: str, count: int) -> str:
    return "".join(template.format(number) for number in range(count))


def _build_json_ld_references(count: int) -> str:
    graph = [
        {"@id": "a", "name": "x &amp; " * 8 * count},
        *[{"b": {"@id": "a"}}] * count,
    ]
    data = json.dumps({"@graph": graph})
    return f'<h1>Amber</h1><script type="application/ld+json">{data}</script>'


PAGE_BUILDERS: dict[str, Callable[[int], str]] = {
    "rows": lambda n: f"<table>{_repeat_html('<tr><th>Key<td>Value {}', n)}</table>",
    "lines": lambda n: f"<p>{_repeat_html('Line {}<br>', 2 * n)}</p>",
    "unclosed tags": partial(_repeat_html, "<font>Line {}"),
    "unclosed microdata": partial(_repeat_html, "<font itemprop=a>Line {}"),
    "long title": lambda n: (
        f"<title>{'word ' * 200 * n}</title>{_repeat_html('<p>x{}', n)}"
    ),
    "JSON-LD references": _build_json_ld_references,
}


def _measure_seconds(function: Callable[[str], object], text: str) -> float:
    """CPU time, which other processes and the garbage collector do not add to."""
    gc.disable()
    try:
        start = process_time()
        function(text)
        return process_time() - start
    finally:
        gc.enable()


def _extract_page(host: str, extractor: Extractor, html: str) -> None:
    list(extractor.extract([(f"http://{host}.example/book", html)]))


def measure_large_pages() -> Iterator[tuple[str, bool]]:
    """Yield a line for each page structure, and whether it is within the limit."""
    # STRUCTOR_ALLOW makes each a detail page, so that its fields are extracted.
    with Extractor("book", compile=False, allow="/book", workers=0) as extractor:
        _extract_page("warm-up", extractor, PAGE_BUILDERS["rows"](SMALL_COUNT))
        for index, (name, build_page) in enumerate(PAGE_BUILDERS.items()):
            small, large = (
                _measure_seconds(
                    partial(_extract_page, f"site-{index}-{count}", extractor),
                    build_page(count),
                )
                for count in (SMALL_COUNT, LARGE_COUNT)
            )
            line = (
                f"{name}: {1000 * small:.0f} ms, and {1000 * large:.0f} ms at "
                f"{LARGE_COUNT // SMALL_COUNT} times the size"
            )
            yield line, large < MAX_TIME_RATIO * small + NOISE_SECONDS


def measure_patterns() -> Iterator[tuple[str, bool]]:
    """The same for the slowest pattern on each text that invites backtracking."""
    searches: dict[str, Callable[[str], object]] = {
        f"the {name} type": kind.find for name, kind in VALUE_TYPES.items() if kind.find
    }
    for vertical_name in BUILT_IN:
        for field in load_vertical(vertical_name).fields:
            for index, pattern in enumerate(field.patterns):
                name = f"pattern {index} of {vertical_name}.{field.name}"
                searches[name] = pattern.search
    for unit in REPEATED_UNITS:
        text = (unit * TEXT_LENGTH)[: TEXT_LENGTH - 1] + "!"
        # Two different texts, because `find` may cache its result.
        seconds, name = max(
            (min(_measure_seconds(search, text[start:]) for start in (0, 1)), name)
            for name, search in searches.items()
        )
        line = f"{unit!r} repeated: at most {1000 * seconds:.1f} ms, in {name}"
        yield line, seconds < MAX_PATTERN_SECONDS
