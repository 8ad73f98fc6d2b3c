"""How sites are laid out in a store: a group for each site and vertical."""

from collections.abc import Collection, Mapping, Sequence
from urllib.parse import quote

from scrapy_structor.dom.page import Page
from scrapy_structor.induction.site_state import SiteCounters
from scrapy_structor.induction.template import Template
from scrapy_structor.induction.template_rules import TemplateRules
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.revision import compute_revision
from scrapy_structor.storage.serializers import (
    deserialize_counters,
    deserialize_sample_page,
    deserialize_site_state,
    deserialize_template,
    serialize_counters,
)
from scrapy_structor.storage.store import Store
from scrapy_structor.verticals import BUILT_IN, load_vertical

_SITE = "site/"
# A group's keys. A page's digest follows the last two.
STATE_KEY, SELECTORS_KEY, COUNTERS_KEY = "learned", "selectors", "tally"
SAMPLE_PREFIX, PEERS_PREFIX = "ballot ", "peers "


def get_group(site: str, vertical: ItemSchema) -> str:
    """The same under any declaration of the class. A field subset has its own."""
    item_class = vertical.item_class
    names = sorted(field.name for field in vertical.fields)
    is_subset = len(names) < len(load_vertical(item_class).fields)
    name = f"{vertical.name}/{','.join(names)}" if is_subset else vertical.name
    return format_group(site, name, item_class in BUILT_IN.values())


def format_group(site: str, vertical_name: str, is_built_in: bool) -> str:
    origin = "built-in" if is_built_in else "custom"
    return f"{_SITE}{origin}/{quote(vertical_name, safe='/,')} {site}"


def get_site_name(group: str) -> str:
    return group.partition(" ")[2]


def list_site_groups(store: Store, sites: Collection[str] | None = None) -> list[str]:
    """Under any vertical."""
    return [
        group
        for group in store.groups(_SITE)
        if sites is None or get_site_name(group) in sites
    ]


def load_templates(
    store: Store,
    site: str,
    vertical: ItemSchema,
    model: str,
    rule_sets: Sequence[TemplateRules],
) -> list[Template] | None:
    """None unless the site was learned with this declaration, network and rules."""
    if (stored := store.get(group := get_group(site, vertical), SELECTORS_KEY)) is None:
        return None

    def load_fingerprints() -> list[frozenset[int]]:
        state = store.get(group, STATE_KEY)
        return deserialize_site_state(state).dom_fingerprints if state else []

    revision = compute_revision(model, rule_sets, site, vertical, load_fingerprints)
    if stored["revision"] != revision:
        return None
    return list(map(deserialize_template, stored["templates"]))


def load_stored_pages(store: Store, sites: Collection[str] | None) -> list[Page]:
    """The sites' pages that have voted, oldest first."""
    pages = (
        deserialize_sample_page(stored)
        for group in list_site_groups(store, sites)
        for stored in store.items(group, SAMPLE_PREFIX).values()
    )
    return sorted(pages, key=lambda page: page.fetched_at)


def load_counters(store: Store, group: str) -> SiteCounters:
    return deserialize_counters(store.get(group, COUNTERS_KEY) or {})


def add_counters(store: Store, counters_by_group: Mapping[str, SiteCounters]) -> None:
    """Adds these counts, by group, to those of earlier crawls."""
    with store.locked(COUNTERS_KEY):
        store.write(
            {
                (group, COUNTERS_KEY): serialize_counters(
                    load_counters(store, group) + counts
                )
                for group, counts in counters_by_group.items()
            }
        )
