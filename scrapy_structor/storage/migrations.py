"""Conversion of the data that earlier formats stored."""

from collections import Counter
from dataclasses import replace
from typing import Any

from scrapy_structor.dom.spans import JSON
from scrapy_structor.induction.template_rules import FieldRules, TemplateRules
from scrapy_structor.selectors.scan import ANY_PRICE
from scrapy_structor.selectors.selector import Selector
from scrapy_structor.storage.records import (
    COUNTERS_KEY,
    SELECTORS_KEY,
    STATE_KEY,
    format_group,
)
from scrapy_structor.storage.store import FORMAT, FORMAT_ADDRESS, Store
from scrapy_structor.verticals import BUILT_IN, load_vertical

# The group prefix of formats 1 to 3, and the number of words before the site's name.
_OLD_PREFIXES = {"site ": 3, "site:": 1}
# The fields that the built-in verticals have gained since format 1.
_ADDED_FIELDS = {
    *("description", "breadcrumbs", "rating", "review_count", "variants"),
    *("salary", "employment_type"),
}


def upgrade_store(store: Store) -> None:
    """Formats 1 to 3 have a group for each declaration of a vertical, or each model.

    The merged group has an outdated revision, so the next crawl relearns it from its
    stored pages. Each group moves in one transaction, so an upgrade can resume.
    """
    if store.get(*FORMAT_ADDRESS) == FORMAT:
        return
    with store.locked("setup"):
        for prefix, word_count in _OLD_PREFIXES.items():
            for group in store.groups(prefix):
                _move_group(store, group, group.split(" ", word_count)[-1])
        store.write({FORMAT_ADDRESS: FORMAT})


def _move_group(store: Store, old_group: str, site: str) -> None:
    entries = store.items(old_group)
    if (state := entries.get(STATE_KEY)) is None:  # the counters of a forgotten site
        store.delete(old_group)
        return
    deletions = {(old_group, key): None for key in entries}
    name = state["vertical"]
    group = format_group(site, name, _is_built_in(name, state["fields"]))
    entries.pop(SELECTORS_KEY, None)
    if counts := store.get(group, COUNTERS_KEY):
        entries[COUNTERS_KEY] = Counter(counts) + Counter(entries.get(COUNTERS_KEY))
    if other_state := store.get(group, STATE_KEY):
        entries[STATE_KEY] = _merge_states(other_state, state)
    store.write(deletions | {(group, key): entries[key] for key in entries})


def _is_built_in(vertical_name: str, field_names: list[str]) -> bool:
    """Only its fields tell a user's class from the built-in one of the same name."""
    return vertical_name in BUILT_IN and _ADDED_FIELDS.issuperset(
        {field.name for field in load_vertical(vertical_name).fields} ^ {*field_names}
    )


def _merge_states(*states: dict[str, Any]) -> dict[str, Any]:
    """The newer state, with the older one's templates for their stored pages."""
    older, newer = sorted(states, key=lambda state: state["saved_at"])
    digests = {d for template in newer["templates"] for d in template["samples"]}
    others = [t for t in older["templates"] if not digests.issuperset(t["samples"])]
    return newer | {"templates": newer["templates"] + others}


def upgrade_selector(selector: Selector) -> Selector:
    """In format 1, a JSON-LD `price` includes those with a list price's `priceType`."""
    source = selector.locator.source
    if not (source.startswith(JSON) and source.endswith(".price")):
        return selector
    source = source.removesuffix(".price") + ANY_PRICE
    return selector._replace(locator=selector.locator._replace(source=source))


def upgrade_rules(rule_sets: list[TemplateRules]) -> list[TemplateRules]:
    """Converts the rules of a format 1 model."""

    def upgrade_field(field: FieldRules) -> FieldRules:
        return replace(
            field,
            ensembles=[list(map(upgrade_selector, c)) for c in field.ensembles],
            exceptions=list(map(upgrade_selector, field.exceptions)),
            vetoes=list(map(upgrade_selector, field.vetoes)),
        )

    return [
        replace(rules, fields={k: upgrade_field(v) for k, v in rules.fields.items()})
        for rules in rule_sets
    ]
