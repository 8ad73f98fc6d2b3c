"""Each site's last crawls, in a store: a group for a site, and a key for a vertical."""

from collections.abc import Iterable
from itertools import batched

from scrapy_structor.monitoring.records import (
    REDIRECT_FAILURE,
    Coverage,
    CrawlRecord,
    CrawlRecords,
    HistoryKey,
)
from scrapy_structor.monitoring.regressions import find_regressions
from scrapy_structor.storage.store import Store

MAX_HISTORY_LENGTH = 30
_GROUP_PREFIX = "history:"
_REDIRECTS_GROUP = "redirects"  # by start site: the site that gave its items
_SITES_PER_TRANSACTION = 200

type History = list[CrawlRecord]  # oldest first


def append_crawl(history: History, record: CrawlRecord) -> History:
    """Sets the record's regressions, and returns the history with it."""
    history = [*history, record][-MAX_HISTORY_LENGTH:]
    record.regressions = find_regressions(history)
    for crawl in history[-2:-1]:  # only the last crawl keeps page text
        for field in crawl.fields.values():
            field.least_confident = []
    return history


class HistoryStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def list_sites(self) -> list[str]:
        groups = self._store.groups(_GROUP_PREFIX)
        return [group.removeprefix(_GROUP_PREFIX) for group in groups]

    def load(self, sites: Iterable[str]) -> dict[HistoryKey, History]:
        return {
            HistoryKey(site, vertical): list(map(CrawlRecord.from_dict, stored))
            for site in sites
            for vertical, stored in self._store.items(_GROUP_PREFIX + site).items()
        }

    def add(self, records: CrawlRecords) -> None:
        """Appends each record to its history, and sets its regressions."""
        self._follow_redirects(records)
        for keys in batched(records, _SITES_PER_TRANSACTION, strict=False):
            with self._store.locked(_GROUP_PREFIX):
                histories = self.load({key.site for key in keys})
                self._save(
                    {
                        key: append_crawl(histories.get(key, []), records[key])
                        for key in keys
                        if _is_relevant(records[key], histories.get(key, []))
                    }
                )

    def accept_last_crawl(self, site: str) -> None:
        """Clears its regressions, and starts a new baseline with it."""
        with self._store.locked(_GROUP_PREFIX):
            histories = self.load([site])
            for *_, last in histories.values():
                last.is_accepted, last.regressions = True, []
            self._save(histories)

    def delete(self, site: str) -> None:
        with self._store.locked(_GROUP_PREFIX):
            self._store.delete(_GROUP_PREFIX + site)

    def _follow_redirects(self, records: CrawlRecords) -> None:
        """Moves the record of a start site that only redirects to its target's key.

        If the start site then fails, its target has regressed without being requested.
        """
        redirects = self._store.items(_REDIRECTS_GROUP)
        for key, source in list(records.items()):
            site = source.redirect_site or redirects.get(key.site)
            if not site or source.item_count or key in self.load([key.site]):
                continue
            target = records.setdefault(key._replace(site=site), records.pop(key))
            source.failure_counts.pop(REDIRECT_FAILURE, None)
            if target is not source:
                target.start_digest = target.start_digest or source.start_digest
                target.page_count = max(target.page_count, source.page_count)
            if target.item_count and redirects.get(key.site) != site:
                self._store.write({(_REDIRECTS_GROUP, key.site): site})

    def _save(self, histories: dict[HistoryKey, History]) -> None:
        self._store.write(
            {
                (_GROUP_PREFIX + site, vertical): [crawl.to_dict() for crawl in history]
                for (site, vertical), history in histories.items()
            }
        )


def _is_relevant(record: CrawlRecord, history: History) -> bool:
    """No items are normal in an interrupted crawl, or if the spider never gets any."""
    if record.item_count or record.coverage == Coverage.PARTIAL:
        return record.item_count > 0
    is_reached = record.page_count > 0 or record.coverage == Coverage.COMPLETE
    return is_reached and any(
        crawl.spider_digest == record.spider_digest for crawl in history
    )
