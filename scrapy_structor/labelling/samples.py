"""The pages that are offered for labelling."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from random import Random

from w3lib.url import canonicalize_url

from scrapy_structor.dom.page import Page
from scrapy_structor.labels.pages import load_saved_pages
from scrapy_structor.labels.reader import LabelRow


@cache
def get_page_key(url: str, file: Path | None = None) -> str:
    """Identify a page by its file if it has one, else by its URL."""
    return canonicalize_url(file.resolve().as_uri() if file else url)


class Sample:
    def __init__(self, page: Page, file: Path | None = None) -> None:
        """A stored page has no `file` until it is labelled."""
        self.page, self.file = page, file
        self.id = hashlib.sha256(self.keys[0].encode()).hexdigest()[:12]

    @property
    def keys(self) -> list[str]:
        """The page keys of the rows that label it, the most specific first."""
        keys = get_page_key(self.page.url, self.file), get_page_key(self.page.url)
        return list(dict.fromkeys(keys))


def load_samples(rows: Sequence[LabelRow], problems: list[str]) -> list[Sample]:
    """Nothing is fetched, so a row without a file gives no sample."""
    pages = load_saved_pages(rows, problems)
    return [Sample(page, row.file) for row, page in pages.items() if page]


def deduplicate_samples(samples: Iterable[Sample]) -> list[Sample]:
    """A labelled copy must come first. It replaces the stored page of its URL."""
    unique, seen_keys = [], set[str]()
    for sample in samples:
        if sample.keys[0] not in seen_keys:
            unique.append(sample)
            seen_keys.update(sample.keys)
    return unique


def sample_by_site[T](
    pages: Sequence[T], get_site: Callable[[T], str], max_count: int
) -> list[T]:
    """Return up to `max_count` random pages, taken round-robin from their sites."""
    indexes_by_site = defaultdict(list)
    for index in Random(0).sample(range(len(pages)), len(pages)):
        indexes_by_site[get_site(pages[index])].append(index)
    interleaved = chain.from_iterable(zip_longest(*indexes_by_site.values()))
    indexes = [index for index in interleaved if index is not None]
    return [pages[index] for index in sorted(indexes[:max_count])]
