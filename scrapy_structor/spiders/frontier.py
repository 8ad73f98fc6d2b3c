"""Decides which URL of a site to request next, and when to stop.

It does no I/O but to its database, and tolerates outcomes that arrive late.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from itemadapter import ItemAdapter
from lxml.html import HtmlElement

from scrapy_structor.spiders.actions import is_action_url
from scrapy_structor.spiders.database import (
    FrontierDatabase,
    Outcome,
    PageRecord,
    QueueEntry,
)
from scrapy_structor.spiders.item_index import IndexStats, ItemIndex
from scrapy_structor.spiders.link_classes import (
    ENTRY_PRIOR,
    REQUIRED_PRIOR,
    LinkClass,
    LinkClassTable,
)
from scrapy_structor.spiders.links import Link, extract_canonical_url, extract_links
from scrapy_structor.spiders.source_page import SourcePage, find_item_list, is_link_list
from scrapy_structor.spiders.urls import (
    ParsedUrl,
    find_session_names,
    join_url,
    mask_numbers,
    parse_url,
    remove_parameters,
)

_MAX_SITEMAP_DEPTH = 4
# A listing may have a next page if it is about as long as the site's full pages.
_MIN_FULL_LENGTH = 5
_MIN_FULL_PAGE_SHARE = 0.6


class FrontierRequest(NamedTuple):
    url: str
    is_sitemap: bool


@dataclass
class FrontierState:
    """What a frontier keeps in memory. It is saved as JSON."""

    table: LinkClassTable
    index_stats: IndexStats = field(default_factory=IndexStats)
    item_count: int = 0
    duplicate_count: int = 0
    request_count: int = 0
    page_size: int = 0  # the most items on a page whose next page was productive
    session_names: list[str] = field(default_factory=list)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        table = values.pop("table")
        classes = [c | {"pending_count": 0} for c in table.pop("classes").values()]
        return cls(
            LinkClassTable(classes={c["id"]: LinkClass(**c) for c in classes}, **table),
            IndexStats(**values.pop("index_stats")),
            **values,
        )


class Frontier:
    """Each URL from `pop_request` must get one `record_item` or `record_outcome`."""

    def __init__(
        self,
        database: FrontierDatabase,
        site: str,
        should_follow: Callable[[str], bool] = lambda url: True,
        max_depth: int = 0,
    ) -> None:
        self.site, self._database = site, database
        self._should_follow, self._max_depth = should_follow, max_depth
        saved = database.load_state(site)
        self.state = (
            FrontierState.from_dict(saved)
            if saved
            else FrontierState(LinkClassTable(site))
        )
        self._table, self._classes = self.state.table, self.state.table.classes
        self._session_names = frozenset(self.state.session_names)
        self._index = ItemIndex(database.connection, site, self.state.index_stats)
        self._pending: dict[int, LinkClass] = {}  # by page id
        # An earlier run's requests are repeated last, as Scrapy may have saved them.
        self._interrupted = {
            page.id: page
            for page in (database.load_pending_pages() if saved else ())
            if page.class_id in self._classes
        }

    @property
    def pending_count(self) -> int:
        return len(self._pending)

    def find_pending_url(self) -> str | None:
        page = self._database.load_page(next(iter(self._pending), None))
        return page.url if page else None

    def is_start(self, url: str) -> bool:
        page, start_class = self._find_page(url), self._table.find_class("start")
        return bool(page and start_class and page.class_id == start_class.id)

    def save(self) -> None:
        self._database.save_state(self.site, asdict(self.state))

    def remove_session_id(self, url: str) -> str:
        return remove_parameters(url, self._session_names)

    # Discovery.

    def add_start_url(self, url: str) -> None:
        if parsed := self._parse_url(url):
            self._enqueue(
                self._table.get_class("start", REQUIRED_PRIOR), [parsed], None
            )

    def add_sitemap_url(self, url: str, parent: PageRecord | None = None) -> None:
        if (parsed := self._parse_url(url)) and parsed.site == self.site:
            link_class = self._table.get_class(
                "sitemap", REQUIRED_PRIOR, is_sitemap=True
            )
            self._enqueue(link_class, [parsed], parent)

    def add_sitemap_entries(
        self, url: str, entries: Iterable[tuple[str, bool]]
    ) -> None:
        """Each entry is a URL, and whether it is another sitemap."""
        if not (page := self._find_page(url)):
            return
        context = mask_numbers(page.url)
        for location, is_sitemap in entries:
            if is_sitemap:
                if page.depth < _MAX_SITEMAP_DEPTH:
                    self.add_sitemap_url(join_url(url, location), page)
            elif (parsed := self._parse_url(location)) and self._is_allowed(parsed):
                key = (context, self._table.get_pattern(parsed, context))
                link_class = self._table.get_class(key, ENTRY_PRIOR, site_vote_count=1)
                self._enqueue(link_class, [parsed], page)

    def add_page(self, url: str, root: HtmlElement) -> None:
        """Queues the links of a downloaded page."""
        page, page_url = self._find_page(url), self._parse_url(url)
        if not (page and page_url):
            return
        links = extract_links(root, page_url, self._parse_url)
        if not page.depth and (names := find_session_names([x.url for x in links])):
            self._session_names |= names - dict(page_url.parameters).keys()
            self.state.session_names = sorted(self._session_names)
            links = extract_links(root, page_url, self._parse_url)
        if canonical_url := extract_canonical_url(root, page_url, self._parse_url):
            self._database.update_page(page.id, canonical_url=canonical_url.text)
        if not self._max_depth or page.depth < self._max_depth:
            links = [link for link in links if self._should_follow(link.url.text)]
            self._index.add_thumbnails(links)
            self._add_links(page, page_url, links)

    def redirect_request(self, url: str, target_url: str) -> bool:
        """Returns whether to follow it. If so, the target replaces the request."""
        page, target = self._find_page(url), self._parse_url(target_url)
        if not page or page.outcome != Outcome.PENDING:
            return False
        if not (target and self._can_redirect(page, target)):
            self.record_outcome(url, Outcome.FAILED)
            return False
        self.state.request_count += 1
        self._database.update_page(page.id, outcome=Outcome.SKIPPED)
        self._database.save_page(page._replace(id=target.id, url=target.text))
        self._interrupted.pop(page.id, None)
        if link_class := self._pending.pop(page.id, None):
            self._pending[target.id] = link_class
        for class_id in self._database.pop_guards(page.id):
            self._database.add_guard(target.id, class_id)
        return True

    def _can_redirect(self, page: PageRecord, target: ParsedUrl) -> bool:
        known = self._database.load_page(target.id)
        # A site that sets a cookie may redirect back to an earlier URL of the chain.
        if known and known.id != page.id and known.outcome != Outcome.SKIPPED:
            return False
        if self._classes[page.class_id].prior == REQUIRED_PRIOR:
            return target.site == self.site and not is_action_url(target)
        return self._is_allowed(target)

    def _is_allowed(self, url: ParsedUrl) -> bool:
        return (
            url.site == self.site
            and not (url.is_file or is_action_url(url))
            and self._should_follow(url.text)
        )

    def _add_links(self, page: PageRecord, url: ParsedUrl, links: list[Link]) -> None:
        own_class = self._classes[page.class_id]
        stem = url.unpaged_stem if own_class.is_pagination else url.stem
        source = SourcePage(url, stem, not page.depth, own_class.is_refinement)
        links = [x for x in links if not self._is_requested(x.unpaged_id)]
        groups = source.group_links(links, self._table)
        outcomes = self._database.load_outcomes(link.url.id for link in links)
        item_ids, untested_length = find_item_list(groups, self._table, outcomes)
        self._database.update_page(page.id, list_length=len(item_ids))
        source.is_full_listing = self._is_full_listing(url, item_ids, untested_length)
        source.has_item_list = bool(
            source.is_full_listing or item_ids or own_class.is_pagination
        )
        # A page that lists unknown items is no subset of another.
        source.is_refined = source.is_refined and not any(
            link.url.id in item_ids
            and link.url.id not in outcomes
            and not self._index.find_shared_positions(link.url)
            for link in links
        )
        for key, group in groups.items():
            if not (new_links := [x for x in group if x.url.id not in outcomes]):
                continue
            link, prior = new_links[0], source.get_prior(group)
            class_key = (key, prior) if link.is_pagination else key
            link_class = self._table.get_class(
                class_key, prior, is_pagination=link.is_pagination
            )
            link_class.may_be_category |= source.may_be_subcategory(link)
            self._enqueue(link_class, [link.url for link in new_links], page)
            is_home_page = not (page.depth or url.segments)
            if link.card_link:
                self._database.add_fingerprint(link_class.id, link.text)
                self._guard_class(link_class, link, link.card_link.url.id)
            elif (
                is_home_page
                or is_link_list(group)
                or any(x.is_page_number for x in group)
            ):
                link_class.site_vote_count += 1
            # A button stays one on a page that has a single card.
            elif not self._database.has_fingerprint(link_class.id, link.text):
                self._guard_class(link_class, link, page.id)

    def _is_requested(self, page_id: int | None) -> bool:
        return page_id is not None and self._database.load_page(page_id) is not None

    def _is_full_listing(
        self, url: ParsedUrl, item_ids: set[int], untested_length: int
    ) -> bool:
        min_length = max(_MIN_FULL_PAGE_SHARE * self.state.page_size, _MIN_FULL_LENGTH)
        if len(item_ids) < min_length:
            return untested_length >= min_length
        # A page number past the end may repeat an earlier page.
        return self._database.add_fingerprint(mask_numbers(url.key), sorted(item_ids))

    def _guard_class(self, link_class: LinkClass, link: Link, page_id: int) -> None:
        """A lone link on a detail page, or on its card, is an action on that record.

        So the class waits until the outcome of the page `page_id` is known.
        """
        if self._database.has_fingerprint(self.site, link.url.pattern):
            link_class.has_productive_pattern = True
        page = self._database.load_page(page_id)
        if page and page.outcome != Outcome.PENDING:
            link_class.add_vote(page.outcome)
        else:
            self._database.add_guard(page_id, link_class.id)

    def _enqueue(
        self, link_class: LinkClass, urls: list[ParsedUrl], parent: PageRecord | None
    ) -> None:
        origin = (parent.id, parent.depth + 1) if parent else (None, 0)
        position = self.state.request_count
        entries = (QueueEntry(url.id, position, url.text, *origin) for url in urls)
        self._database.push_entries(link_class.id, entries)
        link_class.has_queued_urls = True

    # Selection.

    def pop_request(self) -> FrontierRequest | None:
        """None is final only if `pending_count` is 0."""
        counts = self.state.item_count, self.state.request_count
        while link_class := self._table.select_class(*counts, self._pending.values()):
            if page := self._pop_page(link_class):
                return self._start_request(page)
        if self._interrupted and not self._pending:
            return self._start_request(self._interrupted.popitem()[1])
        return None

    def _pop_page(self, link_class: LinkClass) -> PageRecord | None:
        """The first URL that is not yet requested, and that stays in this class."""
        while entry := self._database.pop_entry(link_class.id):
            url = self._parse_url(entry.url)
            if not url or self._is_requested(url.id):
                continue
            if (partition := self._get_partition(link_class, url)) is not link_class:
                self._database.push_entries(partition.id, [entry])
                partition.has_queued_urls = True
                continue
            if link_class.gives_items:
                self._index.reserve_tokens(url.id, url)
            page = PageRecord(
                url.id, link_class.id, url.text, entry.parent_id, entry.depth
            )
            self._database.save_page(page)
            return page
        link_class.has_queued_urls = False
        return None

    def _get_partition(self, link_class: LinkClass, url: ParsedUrl) -> LinkClass:
        """URLs that share an identifying part with an item's URL are judged apart."""
        base = self._classes[link_class.base_id]
        if base.is_pagination or base.prior == REQUIRED_PRIOR:
            return base
        positions = self._index.find_shared_positions(url)
        return self._table.get_alias_class(base, positions) if positions else base

    def _start_request(self, page: PageRecord) -> FrontierRequest:
        self._pending[page.id] = link_class = self._classes[page.class_id]
        link_class.pending_count += 1
        self.state.request_count += 1
        return FrontierRequest(page.url, link_class.is_sitemap)

    # Feedback.

    def record_item(self, url: str, item: Mapping[str, Any]) -> bool:
        """Returns False if the item repeats that of another URL."""
        page, page_url = self._find_page(url), self._parse_url(url)
        if not (page and page_url) or page.outcome != Outcome.PENDING:
            return not page or page.outcome != Outcome.DUPLICATE
        if rows := _get_listed_records(item):
            is_new = self._database.add_fingerprint(self.site, sorted(rows))
            new_rows = [r for r in rows if self._database.add_fingerprint(self.site, r)]
            is_productive, outcome = bool(new_rows), Outcome.NO_ITEM
        else:
            canonical_url = self._parse_url(page.canonical_url or "")
            is_new = self._index.add_item(page.id, page_url, canonical_url, item)
            is_productive = is_new
            outcome = Outcome.ITEM if is_new else Outcome.DUPLICATE
        self.state.item_count += is_new
        self.state.duplicate_count += not is_new
        if is_productive:
            self._table.failure_count = 0
            self._classes[page.class_id].item_count += 1
            self._credit_ancestors(page)
        self.record_outcome(url, outcome)
        return is_new

    def record_outcome(self, url: str, outcome: Outcome) -> None:
        page = self._find_page(url)
        if not page or page.outcome != Outcome.PENDING:
            return
        link_class = self._classes[page.class_id]
        self.postpone_request(url)
        self._database.update_page(page.id, outcome=outcome)
        if outcome != Outcome.SKIPPED:
            link_class.outcome_count += 1
            if not page.is_productive:
                is_duplicate = outcome == Outcome.DUPLICATE
                self._table.record_failure(
                    link_class, is_duplicate, self.state.item_count
                )
        for class_id in self._database.pop_guards(page.id):
            self._classes[class_id].add_vote(outcome)

    def postpone_request(self, url: str) -> None:
        """Stops waiting for the outcome. A resumed crawl requests the URL again."""
        if parsed := self._parse_url(url):
            self._interrupted.pop(parsed.id, None)
            if link_class := self._pending.pop(parsed.id, None):
                link_class.pending_count -= 1

    def abandon_pending_requests(self) -> None:
        """For requests that will never get an outcome."""
        for page_id in list(self._pending):
            if page := self._database.load_page(page_id):
                self.record_outcome(page.url, Outcome.NO_ITEM)
            if link_class := self._pending.pop(page_id, None):
                link_class.pending_count -= 1

    def _credit_ancestors(self, page: PageRecord | None) -> None:
        """Stops at the first ancestor that an earlier item has credited."""
        while page:
            link_class = self._classes[page.class_id]
            link_class.reward += 1
            if page.is_productive:
                return
            self._database.update_page(page.id, is_productive=True)
            link_class.productive_count += 1
            link_class.failure_count = 0
            if url := self._parse_url(page.url):
                self._database.add_fingerprint(self.site, url.pattern)
            page = self._database.load_page(page.parent_id)
            if page and link_class.is_pagination:
                self.state.page_size = max(self.state.page_size, page.list_length)

    def _parse_url(self, url: str) -> ParsedUrl | None:
        return parse_url(url, self._session_names)

    def _find_page(self, url: str) -> PageRecord | None:
        parsed = self._parse_url(url)
        return self._database.load_page(parsed.id) if parsed else None


def _get_listed_records(item: Mapping[str, Any]) -> list[str]:
    """The names and prices of a listing's item, which has no values of its own."""
    rows: Iterable[Any] = item.get("products") or ()
    records = [ItemAdapter(row) for row in rows if ItemAdapter.is_item(row)]
    return [f"{record.get('name')} {record.get('price')}" for record in records]
