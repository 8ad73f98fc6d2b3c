"""Groups one page's links into classes, and gives each group its prior."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from scrapy_structor.spiders.database import Outcome
from scrapy_structor.spiders.link_classes import (
    DEFAULT_PRIOR,
    ENTRY_PRIOR,
    PAGINATION_PRIOR,
    REFINEMENT_PRIOR,
    LinkClassTable,
)
from scrapy_structor.spiders.links import Link
from scrapy_structor.spiders.urls import ParsedUrl

_MIN_LIST_LENGTH = 3
_YEAR_AND_MONTH = re.compile(r"\b20\d\d\D{1,8}(?:0?[1-9]|1[0-2])\b")

# By DOM context, URL pattern, and whether they are pagination.
type LinkGroups = dict[tuple[str, str, bool], list[Link]]


@dataclass
class SourcePage:
    """The page on which links were found."""

    url: ParsedUrl
    stem: str  # of its listing's first page
    is_start: bool
    is_refined: bool  # reached through a refinement
    has_item_list: bool = False
    is_full_listing: bool = False  # so it may have a next page

    def group_links(self, links: list[Link], table: LinkClassTable) -> LinkGroups:
        groups = defaultdict(list)
        pattern_counts = Counter(url.pattern for url in {link.url for link in links})
        for link in links:
            url = link.url
            is_slug = len(url.segments) == 1 and pattern_counts[url.pattern] == 1
            pattern = self._get_relative_pattern(link)
            pattern = pattern or table.get_pattern(url, link.context, is_slug)
            # "Next" and the page numbers are styled differently, but are one class.
            context = "" if link.is_pagination else link.context
            groups[context, pattern, link.is_pagination].append(link)
        return groups

    def _get_relative_pattern(self, link: Link) -> str | None:
        """For a link that only modifies this page's URL, such as `./*?sort`.

        It leaves out the page's own path, so that all listings share their classes.
        """
        url = link.url
        if url.path == self.url.path or (self.stem and url.stem == self.stem):
            path_pattern = "."
        elif link.is_pagination or self._is_parent_of(url):
            path_pattern = "." + "/*" * (url.stem.count("/") - self.stem.count("/"))
        else:
            return None
        changes = set(url.parameters).difference(self.url.parameters)
        return f"{path_pattern}?{'&'.join(sorted(dict(changes)))}"

    def get_prior(self, group: list[Link]) -> float:
        link = group[0]
        if link.is_pagination:
            is_calendar = _YEAR_AND_MONTH.search(link.url.text.split("/", 3)[-1])
            if self.is_refined or is_calendar:
                return REFINEMENT_PRIOR
            return PAGINATION_PRIOR if self.is_full_listing else DEFAULT_PRIOR
        is_home_page = self.is_start and not self.url.segments
        if not is_home_page and (self.is_refined or self._is_refined_by(link)):
            return REFINEMENT_PRIOR
        return ENTRY_PRIOR if self.is_start and is_link_list(group) else DEFAULT_PRIOR

    def may_be_subcategory(self, link: Link) -> bool:
        return (
            (self.has_item_list or self.is_refined)
            and self._is_parent_of(link.url)
            and not link.is_pagination
        )

    def _is_parent_of(self, url: ParsedUrl) -> bool:
        return bool(self.stem) and url.stem.startswith(f"{self.stem}/")

    def _is_refined_by(self, link: Link) -> bool:
        """Whether it probably leads to a subset or another order of this page."""
        url = link.url
        if url.stem not in (self.stem, self.url.stem):
            return self._is_parent_of(url) and self.has_item_list and not link.image
        dropped = set(self.url.parameters).difference(url.parameters)
        is_extended = dict(url.parameters).keys() - dict(self.url.parameters).keys()
        return bool(is_extended) and all(value.isdecimal() for _, value in dropped)


def is_link_list(group: list[Link]) -> bool:
    return len({link.url.id for link in group}) >= _MIN_LIST_LENGTH


def find_item_list(
    groups: LinkGroups, table: LinkClassTable, outcomes: Mapping[int, str]
) -> tuple[set[int], int]:
    """The page ids of the longest list of items, and the longest untested length."""
    item_ids: set[int] = set()
    untested_length = 0
    for key, group in groups.items():
        ids = {x.url.id for x in group if not (x.is_pagination or x.card_link)}
        link_class = table.find_class(key)
        if not link_class or (group[0].is_card and not link_class.outcome_count):
            untested_length = max(untested_length, len(ids - outcomes.keys()))
        if not (link_class and link_class.is_item_class):
            ids = {page_id for page_id in ids if outcomes.get(page_id) == Outcome.ITEM}
        item_ids = max(item_ids, ids, key=len)
    return item_ids, untested_length
