"""Classes of similar links, and the priority that each has earned by its yield."""

from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf, sqrt
from typing import Any

from scrapy_structor.spiders.database import Outcome, compute_id
from scrapy_structor.spiders.urls import ParsedUrl

# A class's prior is about the number of unproductive requests that it may make.
REQUIRED_PRIOR = inf  # start URLs and sitemaps
PAGINATION_PRIOR = 15.0
ENTRY_PRIOR = 5.0  # the lists of a start page, and sitemaps
DEFAULT_PRIOR = 2.0
REFINEMENT_PRIOR = 1.0  # facets, sort orders, and whatever is reached through them

INITIAL_FAILURE_BUDGET = 200  # consecutive requests without a new item
MIN_ITEMS_FOR_BUDGET = 10
MIN_FAILURE_BUDGET = 30
FAILURE_BUDGET_PER_ITEM = 0.2

_INITIAL_MIN_SCORE = 0.05
_MAX_PENDING_PROBES = 20  # a batch of the extractor, and the requests in flight
_MAX_CLASSES = 1000
_MAX_PREFIXES = 8  # in one context; any more are category names
_ALIAS_PRIOR_FACTOR = 0.6
_DUPLICATE_PENALTY = 3
_MIN_PROVEN_COUNT = 2
_YIELD_HALVING_FAILURES = 5
_MAX_ITEM_CLASS_FAILURES = 3
# Subcategories resemble facets, so they get more attempts while requests are spare.
_CATEGORY_SCORE_FACTOR = 8
_SPARE_REQUEST_SHARE = 0.4  # of the item count
_MIN_SPARE_REQUESTS = 25


@dataclass
class LinkClass:
    """Links with one URL pattern and one position in the DOM.

    A request is productive if its page, or a page that was discovered through it,
    gives a new item.
    """

    id: int
    prior: float
    base_id: int  # differs from `id` for links that resemble the URL of a known item
    is_pagination: bool = False
    is_sitemap: bool = False
    may_be_category: bool = False
    has_queued_urls: bool = False
    pending_count: int = 0  # requests that have no outcome yet
    outcome_count: int = 0
    item_count: int = 0
    productive_count: int = 0
    reward: int = 0  # about the number of items that its pages gave or linked to
    failure_count: int = 0  # since the last productive request
    # Whether its links belong to a record, as "Add to cart" does, or to the site.
    record_vote_count: int = 0
    site_vote_count: int = 0
    has_productive_pattern: bool = False

    @property
    def score(self) -> float:
        """Decides when to stop. It falls with each unproductive request."""
        weight = self.prior + sqrt(self.reward)
        return weight / (1 + self.failure_count + self.pending_count)

    @property
    def expected_yield(self) -> float:
        """Items for each request: optimistic at first, and lower after failures."""
        mean = (self.reward + self.prior**2) / (
            1 + self.outcome_count + self.pending_count
        )
        return mean / (1 + self.failure_count / _YIELD_HALVING_FAILURES)

    @property
    def is_item_class(self) -> bool:
        return 2 * self.item_count > self.outcome_count

    @property
    def gives_items(self) -> bool:
        """Whether its latest requests have, too."""
        return self.is_item_class and self.failure_count < _MAX_ITEM_CLASS_FAILURES

    @property
    def is_safe(self) -> bool:
        return (
            self.prior == REQUIRED_PRIOR
            or self.has_productive_pattern
            or self.site_vote_count > self.record_vote_count
        )

    @property
    def is_promising(self) -> bool:
        """Whether it is untried, or was productive last time."""
        return not (self.failure_count or self.pending_count)

    @property
    def is_refinement(self) -> bool:
        is_proven = self.productive_count > max(
            _MIN_PROVEN_COUNT, self.outcome_count / 2
        )
        return self.prior <= REFINEMENT_PRIOR and not is_proven

    def add_vote(self, outcome: str) -> None:
        """`outcome` is that of the page to which one of its links is attached."""
        self.site_vote_count += outcome == Outcome.NO_ITEM
        self.record_vote_count += outcome in (Outcome.ITEM, Outcome.DUPLICATE)


@dataclass
class LinkClassTable:
    """One site's link classes, and the policy that selects among them."""

    site: str
    classes: dict[int, LinkClass] = field(default_factory=dict)
    prefixes: dict[str, list[str]] = field(default_factory=dict)  # by DOM context
    failure_count: int = 0  # since the last new item

    def find_class(self, key: object) -> LinkClass | None:
        return self.classes.get(compute_id(self.site, key))

    def get_class(self, key: object, prior: float, **attributes: Any) -> LinkClass:
        """Creates the class if it is new, and otherwise raises its prior to `prior`."""
        class_id = compute_id(self.site, key)
        if class_id not in self.classes and len(self.classes) >= _MAX_CLASSES:
            class_id = compute_id(self.site, prior, attributes)
        if not (link_class := self.classes.get(class_id)):
            attributes.setdefault("base_id", class_id)
            link_class = LinkClass(class_id, prior, **attributes)
            self.classes[class_id] = link_class
        link_class.prior = max(link_class.prior, prior)
        return link_class

    def get_alias_class(self, base: LinkClass, positions: list[str]) -> LinkClass:
        """For the URLs of `base` that equal an item's URL at these token positions."""
        prior = max(base.prior, DEFAULT_PRIOR) * _ALIAS_PRIOR_FACTOR
        return self.get_class((base.id, positions), prior, base_id=base.id)

    def get_pattern(self, url: ParsedUrl, context: str, is_slug: bool = False) -> str:
        """`url.pattern`, with a wildcard for a first segment that varies."""
        prefixes = self.prefixes.get(context, [])
        if url.prefix and url.prefix not in prefixes:
            is_full = (
                len(prefixes) == _MAX_PREFIXES or len(self.classes) >= _MAX_CLASSES
            )
            if is_slug or is_full:
                return url.pattern.replace(url.prefix, "*", 1)
            self.prefixes[context] = [*prefixes, url.prefix]
        return url.pattern

    def record_failure(
        self, link_class: LinkClass, is_duplicate: bool, item_count: int
    ) -> None:
        # A large site has hundreds of classes, and each may fail once for free.
        self.failure_count += bool(link_class.failure_count or not item_count)
        is_alias = is_duplicate and link_class.base_id != link_class.id
        link_class.failure_count += _DUPLICATE_PENALTY if is_alias else 1

    def select_class(
        self, item_count: int, request_count: int, pending: Collection[LinkClass]
    ) -> LinkClass | None:
        """`pending` has the class of each request that has no outcome yet."""
        candidates = self._list_open_classes(item_count, request_count, len(pending))
        if any(c.prior == PAGINATION_PRIOR for c in candidates):
            # A sort order would seem productive while its listing is partly read.
            candidates = [c for c in candidates if c.gives_items or not c.is_refinement]
        best = max(
            candidates, key=lambda c: (c.gives_items, c.expected_yield), default=None
        )
        if not best or best.gives_items or best.prior == REQUIRED_PRIOR:
            return best
        must_wait = len(pending) >= _MAX_PENDING_PROBES or (
            best.is_refinement and not all(c.is_refinement for c in pending)
        )
        return None if must_wait else best

    def _list_open_classes(
        self, item_count: int, request_count: int, pending_count: int
    ) -> list[LinkClass]:
        budget, min_score = INITIAL_FAILURE_BUDGET, _INITIAL_MIN_SCORE
        if item_count >= MIN_ITEMS_FOR_BUDGET:
            budget = MIN_FAILURE_BUDGET + int(FAILURE_BUDGET_PER_ITEM * item_count)
            min_score = 1 / (1 + sqrt(item_count) / 20)
        has_budget = self.failure_count + pending_count < budget
        spare_count = max(_SPARE_REQUEST_SHARE * item_count, _MIN_SPARE_REQUESTS)
        has_spare_requests = request_count < item_count + spare_count

        def is_open(link_class: LinkClass) -> bool:
            if link_class.gives_items or link_class.prior == REQUIRED_PRIOR:
                return True
            if has_budget and has_spare_requests and link_class.may_be_category:
                return link_class.score * _CATEGORY_SCORE_FACTOR >= min_score
            if has_budget:
                return link_class.score >= min_score
            return item_count > 0 and link_class.is_promising

        return [
            link_class
            for link_class in self.classes.values()
            if link_class.has_queued_urls
            and self.classes[link_class.base_id].is_safe
            and is_open(link_class)
        ]
