"""Counts a running crawl's pages, items and values for each site."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import urlsplit

from scrapy_structor.dom.page import Page
from scrapy_structor.monitoring.records import (
    REDIRECT_FAILURE,
    Coverage,
    CrawlRecord,
    CrawlRecords,
    FieldRecord,
    HistoryKey,
    ValueSample,
)
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValues

_MAX_SAMPLE_LENGTH = 200


class CrawlRecorder:
    def __init__(
        self,
        verticals: Iterable[ItemSchema],
        list_ignored_fields: Callable[[str, ItemSchema], Collection[str]],
    ) -> None:
        self._verticals = list(verticals)
        self._list_ignored_fields = list_ignored_fields
        self._start_hashes: dict[str, int] = defaultdict(int)
        self._request_counts: Counter[str] = Counter()
        self._response_counts: Counter[str] = Counter()
        self._failure_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._redirect_sites: dict[str, set[str]] = defaultdict(set)
        self._records: CrawlRecords = {}

    def record_start_url(self, url: str) -> None:
        """A sum of hashes, so that the order of the start URLs does not matter."""
        if site := _get_site(url):
            parts = urlsplit(url)
            self._start_hashes[site] += int(compute_digest(parts.path, parts.query), 16)

    def record_request(self, url: str) -> None:
        self._request_counts[_get_site(url)] += 1

    def record_redirect(self, first_url: str, url: str) -> None:
        source, target = _get_site(first_url), _get_site(url)
        if source != target and source in self._start_hashes:
            self._redirect_sites[source].add(target)

    def record_response(self, request_url: str, url: str, status: int) -> None:
        site = _get_site(request_url)
        self._response_counts[site] += 1
        if status != 200:
            self._failure_counts[site][f"HTTP {status}"] += 1
        elif url != request_url and _get_site(url) != site:
            self._failure_counts[site][REDIRECT_FAILURE] += 1

    def record_item(
        self, page: Page, vertical: ItemSchema, values: ExtractedValues
    ) -> None:
        record = self._get_record(page.site, vertical)
        record.item_count += 1
        for name, value in values.items():
            if (field := record.fields.get(name)) is None:
                field = record.fields[name] = FieldRecord()
            field.value_count += 1
            field.confidence_sum += (confidence := float(value.confidence))
            if field.accepts_sample(confidence):
                text = " | ".join(value.value.texts)[:_MAX_SAMPLE_LENGTH]
                url = _remove_credentials(page.url)
                field.add_samples(ValueSample(confidence, text, url))

    def finish(
        self, spider_digest: str, arguments: object, coverage: Coverage
    ) -> CrawlRecords:
        """Returns a record for each site that was requested, with or without items."""
        page_counts = self._request_counts | self._response_counts  # a cache needs none
        for site in filter(None, page_counts.keys() | self._start_hashes):
            for vertical in self._verticals:
                self._get_record(site, vertical)
        finished_at = datetime.now(UTC).isoformat(timespec="seconds")
        for (site, _), record in self._records.items():
            record.finished_at, record.coverage = finished_at, coverage
            record.spider_digest = spider_digest
            if site in self._start_hashes:
                record.start_digest = compute_digest(
                    self._start_hashes[site], arguments
                )
            if len(targets := self._redirect_sites.get(site, set())) == 1:
                [record.redirect_site] = targets
            record.page_count = max(page_counts[site], record.item_count)
            record.failure_counts = self._failure_counts[site] + Counter(
                {"no response": page_counts[site] - self._response_counts[site]}
            )
        return self._records

    def _get_record(self, site: str, vertical: ItemSchema) -> CrawlRecord:
        if (
            record := self._records.get(key := HistoryKey(site, vertical.name))
        ) is None:
            ignored = self._list_ignored_fields(site, vertical)
            fields = {
                f.name: FieldRecord(f.is_optional)
                for f in vertical.fields
                if f.name not in ignored
            }
            record = self._records[key] = CrawlRecord(fields=fields)
        return record


def compute_digest(*values: object) -> str:
    return blake2b(repr(values).encode(), digest_size=8).hexdigest()


def _get_site(url: str) -> str:
    """Only the origin of a web URL is parsed, so that most calls hit the cache."""
    is_web_url = url.startswith("http")
    return _parse_site("/".join(url.split("/", 3)[:3]) if is_web_url else url)


@lru_cache(maxsize=4096)
def _parse_site(url: str) -> str:
    try:
        return Page(url, "").site
    except ValueError:
        return ""


def _remove_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
