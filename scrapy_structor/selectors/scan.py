"""One streaming pass over a page, which parses only the regions that selectors need."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import batched

import frostwork

from scrapy_structor.dom.spans import Span, iter_json_ld_spans, list_embedded_json_spans
from scrapy_structor.dom.structured_data import JSON_LD
from scrapy_structor.dom.tree import Tree

# Regions. The first stands for all scripts, and for the page's title and headings.
EMBEDDED_JSON_SCRIPTS = ""
JSON_LD_SCRIPTS = f'script[type="{JSON_LD}"]'
# The query for that region: the types that `is_json_ld` accepts.
_JSON_LD_QUERY = 'script[type*="ld+json" i], script[type*="json+ld" i]'
# The end of a JSON-LD source that takes current and list prices, in the page's order.
ANY_PRICE = ".price|listPrice"
_PRICE_TYPE_KEY = re.compile(r"\bpriceType\b")
_EMBEDDED_JSON_QUERIES = _SCRIPTS, _TITLES, _HEADINGS = "script", "title", "h1"

_MAX_QUERIES_PER_PASS = 100  # frostwork takes 128
_MAX_MATCHES = 100  # more are a menu or a listing
# Short rows, such as a publisher's or a date's, recur from page to page.
_MAX_CACHED_FRAGMENT_LENGTH = 120
_parse_short_fragment = lru_cache(maxsize=512)(Tree)

type _SpansBySource = dict[str, list[tuple[int, Span]]]


class Scanner:
    def __init__(self, regions: Iterable[str]) -> None:
        queries = dict.fromkeys(
            query
            for region in regions
            for query in ([region] if region else _EMBEDDED_JSON_QUERIES)
        )
        self._passes: list[frostwork.Page] = []
        for batch in batched(queries, _MAX_QUERIES_PER_PASS, strict=False):
            # Not strict: an unsupported query matches nothing, and so loses the vote.
            self._passes.append(scan_pass := frostwork.Page(strict=False))
            for query in batch:
                css = _JSON_LD_QUERY if query == JSON_LD_SCRIPTS else query
                scan_pass.field_all(query, css)

    def scan(self, utf8: bytes) -> Scan:
        results: dict[str, list[str]] = {}
        for scan_pass in self._passes:
            results |= scan_pass.extract(utf8, "utf-8").to_dict()
        return Scan(results)


get_scanner = lru_cache(maxsize=64)(Scanner)


class Scan:
    def __init__(self, results: dict[str, list[str]]) -> None:
        self.results = results  # by query; a region's are HTML fragments
        self._trees: dict[str, Tree] = {}
        self._embedded_json: dict[int, list[Span]] = {}  # by script number
        self._json_ld: dict[tuple[str, ...], _SpansBySource] = {}

    def parse_regions(
        self, region: str, pattern: re.Pattern[str] | None = None
    ) -> list[tuple[int, Tree]]:
        """The matches whose HTML contains `pattern`, each with its number from 1."""
        fragments = self.results[region]
        if len(fragments) > _MAX_MATCHES:
            return []
        return [
            (number, self._trees.get(fragment) or self._parse_fragment(fragment))
            for number, fragment in enumerate(fragments, 1)
            if pattern is None or pattern.search(fragment)
        ]

    def get_fragment(self, region: str, number: int) -> str:
        return self.results[region or _SCRIPTS][number - 1]

    def iter_json_ld(self, source: str) -> Iterator[tuple[int, Span]]:
        """The property's values, each with its script's number within its `type`."""
        entity = source.partition(":")[2].partition(".")[0]
        scripts = self.results[JSON_LD_SCRIPTS]
        if not any(entity in script for script in scripts):
            return
        # Any script with an `@id` may define an object that the entity refers to.
        needed = tuple(
            script if entity in script or "@id" in script else _remove_content(script)
            for script in scripts
        )
        if source.endswith(ANY_PRICE):
            source = source.removesuffix(ANY_PRICE) + ".price"
            needed = tuple(_PRICE_TYPE_KEY.sub("_", script) for script in needed)
        if needed not in self._json_ld:
            self._json_ld[needed] = _read_json_ld(needed)
        yield from self._json_ld[needed].get(source, ())

    def iter_embedded_json(self, source: str) -> Iterator[tuple[int, Span]]:
        """The property's values, each with the number of its script."""
        names = "".join(self.results[_TITLES][:1] + self.results[_HEADINGS][:3])
        key = source.partition(".")[2].partition(".")[0]
        for number, script in enumerate(self.results[_SCRIPTS], 1):
            if key not in script:
                continue
            if (spans := self._embedded_json.get(number)) is None:
                spans = list_embedded_json_spans(Tree(names + script))
                self._embedded_json[number] = spans
            yield from ((number, span) for span in spans if span.source == source)

    def _parse_fragment(self, fragment: str) -> Tree:
        is_short = len(fragment) < _MAX_CACHED_FRAGMENT_LENGTH
        tree = (_parse_short_fragment if is_short else Tree)(fragment)
        self._trees[fragment] = tree
        return tree


def _remove_content(script: str) -> str:
    return script.partition(">")[0] + "></script>"


def _read_json_ld(scripts: Iterable[str]) -> _SpansBySource:
    """Reads the scripts as one page, as the model does."""
    tree = Tree("".join(scripts))
    counts_by_type: Counter[str] = Counter()
    numbers = {}
    for element in tree.elements:
        counts_by_type[media_type := element.get("type")] += 1
        numbers[element] = counts_by_type[media_type]
    by_source = defaultdict(list)
    for span in iter_json_ld_spans(tree):
        by_source[span.source].append((numbers[span.element], span))
    return by_source
